//! Finds the summary line that belongs to a check, where several commands may share one output.

use segue_session::{Outcome, text};

use super::{CheckRun, Sign};
use crate::fold::trace::Exit;
use crate::shell::summaries::{Meaning, SUMMARIES, SummaryPattern};
use crate::shell::{CheckKinds, Command, signs};

/// How much of an output's end is searched for a summary, if the exit code was 0.
const SUMMARY_BYTES: usize = 1500;

/// The most checks in one section of the output for which a summary is attributed to one of them.
const MAX_PEERS: usize = 8;

/// Among how many last lines a script that may run anything must report a pass.
const CLOSING_LINES: usize = 4;

impl<'a> CheckRun<'_, 'a> {
    /// The line that speaks for this check: a failure if there is one, and otherwise its last pass.
    pub(super) fn sign(&self) -> Option<Sign<'a>> {
        let mut output = self.trace.section(self.index);
        if self.exit() == Exit::Zero {
            output = text::tail(output, SUMMARY_BYTES);
        } else if self.kinds == CheckKinds::CI {
            // While it watches, `gh` prints the whole table again and again.
            output = output.rsplit("Refreshing ").next().unwrap_or(output);
        }
        if output.is_empty() || self.peers().count() > MAX_PEERS {
            return None;
        }
        let has_company = self.trace.neighbours(self.index).any(|(other, command)| {
            command.check.is_none()
                && !command.flow.reads_pipe
                && self.trace.exit(other) != Exit::Zero
        });
        let mut error: Option<Option<Sign<'a>>> = None;
        let has_passed = self.exit() == Exit::Zero;
        for summary in SUMMARIES.iter().filter(|summary| !has_passed || summary.meaning.is_pass()) {
            let authors = self.authors(summary);
            let Some(nth) = authors.iter().position(|author| *author == self.index) else {
                continue;
            };
            let mut signs = summary.lines(output).map(|(line, end)| Sign { line, end, summary });
            if summary.meaning.is_pass() {
                let signs: Vec<Sign<'a>> = signs.collect();
                let pass = match authors.len() {
                    1 => signs.last(),
                    count if count == signs.len() && summary.meaning == Meaning::Passed => {
                        signs.get(nth)
                    }
                    _ => None,
                };
                match (pass.filter(|pass| self.is_final(pass, output)), error) {
                    (Some(pass), None) => return Some(*pass),
                    (Some(pass), Some(Some(error))) if self.outlives(pass, &error, output) => {
                        return Some(*pass);
                    }
                    _ => continue,
                }
            }
            let Some(sign) = signs.next() else { continue };
            if authors.len() > 1 && self.is_named_in(sign.line) {
                return Some(sign);
            }
            // Any program can print these, so they are a check's only where nothing else may have failed.
            let is_generic = matches!(summary.meaning, Meaning::TaskFailed | Meaning::NotStarted);
            let is_own = authors.len() == 1 && !(is_generic && has_company);
            match summary.meaning {
                Meaning::NotStarted if !is_own || self.has_started(output) => {}
                Meaning::Error if is_own => error = Some(Some(sign)),
                Meaning::Error => error = Some(None),
                _ if is_own => return Some(sign),
                _ => error = error.or(Some(None)),
            }
        }
        error.flatten()
    }

    /// The checks that print in the same section, this one included.
    pub(super) fn peers(&self) -> impl Iterator<Item = (usize, &'a Command, CheckKinds)> {
        let neighbours = self.trace.neighbours(self.index);
        neighbours.filter_map(|(index, command)| Some((index, command, command.check?)))
    }

    /// The peers that may have printed such a line.
    fn authors(&self, summary: &SummaryPattern) -> Vec<usize> {
        let is_possible = |index: usize, kinds: CheckKinds| {
            let has_passed = kinds != CheckKinds::CI && self.trace.exit(index) == Exit::Zero;
            (kinds == CheckKinds::CI) == (summary.about == CheckKinds::CI)
                && !(summary.meaning.is_failure() && has_passed)
        };
        let possible = || self.peers().filter(|(index, _, kinds)| is_possible(*index, *kinds));
        let is_likely = |command: &Command, kinds: CheckKinds| {
            let compiles = summary.meaning.is_failure() && command.compiles();
            kinds.has(summary.about.and(CheckKinds::UNSTATED))
                || (compiles && summary.about.has(CheckKinds::BUILD))
        };
        let likely: Vec<usize> = possible()
            .filter(|(_, command, kinds)| is_likely(command, *kinds))
            .map(|(index, ..)| index)
            .collect();
        // A task may run more than its name says, and fails if any of that does.
        if likely.is_empty() && summary.meaning.is_failure() {
            return possible().map(|(index, ..)| index).collect();
        }
        likely
    }

    /// Whether a task runner has labelled the line with this check's task, and no peer runs the same.
    fn is_named_in(&self, line: &str) -> bool {
        let label = line.strip_prefix('[').and_then(|rest| rest.split_once("] "));
        let Some((task, _)) = label else { return false };
        let mut named = self.peers().filter(|(_, command, _)| command.has(&[task]));
        named.next().is_some_and(|(index, ..)| index == self.index) && named.next().is_none()
    }

    /// Whether the check got as far as running. Tests print "not found" of their own, so it counts
    /// only where no runner reports a result.
    fn has_started(&self, output: &str) -> bool {
        let results = SUMMARIES.iter().filter(|summary| {
            matches!(summary.meaning, Meaning::Failed | Meaning::Passed | Meaning::PartPassed)
        });
        results.into_iter().any(|summary| summary.lines(output).next().is_some())
    }

    /// Whether a pass is the run's last word, and no filter can have hidden a failure beside it.
    fn is_final(&self, pass: &Sign<'_>, output: &str) -> bool {
        let filter = self.command.flow.filter;
        let is_partial = pass.summary.meaning == Meaning::PartPassed;
        let may_have_gone_on = self.run.outcome() == Some(Outcome::Unknown);
        // Cargo itself says that it has finished only when all has compiled.
        let is_cargos_last_word = self.command.words[0] == "cargo"
            && pass.summary.about == CheckKinds::STATIC
            && !pass.line.contains("`test` profile");
        if self.exit() == Exit::Zero || is_cargos_last_word {
            true
        } else if self.kinds == CheckKinds::CI {
            filter.shows_all(self.trace.section(self.index))
        } else if self.kinds.has(CheckKinds::UNSTATED) || (is_partial && may_have_gone_on) {
            filter.shows_end(output)
                && signs::telling_lines(&output[pass.end..]).count() <= CLOSING_LINES
        } else {
            !is_partial
                || (filter.shows_end(output) && self.run.output.len() <= 2 * signs::THOROUGH)
        }
    }

    /// Whether tests went on to pass after an error, which one of them then printed on purpose.
    fn outlives(&self, pass: &Sign<'_>, error: &Sign<'_>, output: &str) -> bool {
        pass.summary.about == CheckKinds::TEST
            && error.summary.lines(&output[pass.end..]).next().is_none()
    }
}
