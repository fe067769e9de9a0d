//! Works out how each check on a shell line went, from its exit code or else from its runner's summary.

mod summary;

use segue_session::{Outcome, paths};

use super::commands::Run;
use super::trace::{Exit, Trace};
use crate::facts::{Basis, Check, Status};
use crate::shell::summaries::{Meaning, SummaryPattern};
use crate::shell::{CheckKinds, Command, signs};

/// What `timeout` and the signals that end a process from outside leave as an exit code.
const STOPPED: [i32; 5] = [124, 130, 137, 141, 143];

/// A line in which a tool reports its own result.
#[derive(Clone, Copy)]
struct Sign<'a> {
    line: &'a str,
    /// Where it ends in its section.
    end: usize,
    summary: &'static SummaryPattern,
}

pub(super) fn on_line(run: &Run<'_>, trace: &mut Trace<'_>) -> Vec<Check> {
    let commands = run.script.commands.iter().enumerate();
    let checks: Vec<_> =
        commands.filter_map(|(index, command)| Some((index, command, command.check?))).collect();
    // Last first, since a check that spoke shows that those before its `&&` passed.
    let mut signs = Vec::with_capacity(checks.len());
    for &(index, command, kinds) in checks.iter().rev() {
        let sign = CheckRun { run, trace, index, command, kinds }.sign();
        if let Some(sign) = sign.filter(|sign| sign.summary.meaning != Meaning::NotStarted) {
            trace.note_ran(index);
            if sign.summary.meaning.is_failure() {
                trace.note_failed(index);
            }
        }
        signs.push(sign);
    }
    let judged = checks.into_iter().zip(signs.into_iter().rev());
    judged
        .filter(|((index, ..), _)| !trace.was_skipped(*index))
        .map(|((index, command, kinds), sign)| {
            CheckRun { run, trace, index, command, kinds }.check(sign)
        })
        .collect()
}

/// One check, and all that is known of its line.
struct CheckRun<'r, 'a> {
    run: &'r Run<'r>,
    trace: &'r Trace<'a>,
    index: usize,
    command: &'r Command,
    kinds: CheckKinds,
}

impl CheckRun<'_, '_> {
    fn check(&self, sign: Option<Sign<'_>>) -> Check {
        let Self { run, command, kinds, .. } = *self;
        let output = self.trace.section(self.index);
        let is_whole = command.flow.filter.keeps_all() && run.output.len() <= 2 * signs::ENDS;
        let (status, basis) = match self.status(sign) {
            (Status::Passed, _)
                if kinds == CheckKinds::TEST && signs::ran_nothing(output, is_whole) =>
            {
                (Status::Unknown, Basis::NoTestRan)
            }
            judged => judged,
        };
        let is_alone = self.peers().count() == 1;
        let has_failed_tests = sign.is_some_and(|sign| {
            sign.summary.meaning == Meaning::Failed && sign.summary.about == CheckKinds::TEST
        });
        let evidence = match (status, sign) {
            (Status::Failed, Some(sign))
                if !is_alone || sign.summary.meaning == Meaning::NotStarted =>
            {
                Some(sign.line)
            }
            (Status::Failed, Some(sign)) if kinds == CheckKinds::CI => Some(sign.line),
            (Status::Failed, Some(sign)) if has_failed_tests => {
                signs::test_failure(output).or(Some(sign.line))
            }
            (Status::Failed, Some(sign)) => signs::stated_error(output).or(Some(sign.line)),
            (Status::Failed, None) => signs::error(output),
            (Status::Passed, Some(sign)) if !sign.summary.meaning.is_failure() => Some(sign.line),
            (Status::Unknown, Some(sign)) => Some(sign.line),
            (Status::Unknown, None) if self.trace.speaks_last(self.index) => {
                signs::telling_lines(output).next_back()
            }
            _ => None,
        };
        // A script that may run anything can show that it runs tests.
        let ran_tests = sign.is_some_and(|sign| sign.summary.about == CheckKinds::TEST);
        Check {
            position: run.position_of(command),
            result: run.result.map(|(line, _)| line),
            command: run.quote(command),
            folder: paths::join(run.folder, &command.folder),
            scope: command.scope(),
            variables: command.variables(),
            searched_for: match run.script.commands.get(self.index + 1) {
                Some(filter) if filter.flow.reads_pipe => filter.searched_names(),
                _ => Vec::new(),
            },
            kinds: if ran_tests && kinds == CheckKinds::UNSTATED {
                kinds.and(CheckKinds::TEST)
            } else {
                kinds
            },
            status,
            basis,
            is_reported: sign.is_some_and(|sign| sign.summary.meaning == Meaning::Failed),
            cause: match status {
                Status::Failed if has_failed_tests => {
                    signs::test_failure(output).and_then(signs::cause)
                }
                Status::Failed => signs::cause(output),
                Status::Passed | Status::Unknown => None,
            },
            failing_tests: if status == Status::Failed {
                signs::failing_tests(output)
            } else {
                Vec::new()
            },
            evidence: evidence.and_then(|evidence| run.cite(evidence)),
        }
    }

    fn status(&self, sign: Option<Sign<'_>>) -> (Status, Basis) {
        let exit = self.exit();
        if self.command.only_lists_faults() && self.run.outcome() == Some(Outcome::Succeeded) {
            return self.status_by_list();
        }
        match (exit, sign.map(|sign| sign.summary.meaning), self.run.outcome()) {
            (Exit::Zero, ..) => (Status::Passed, Basis::ExitCode(Some(0))),
            (_, _, None) => (Status::Unknown, Basis::NoResult),
            (_, _, Some(Outcome::Running)) => (Status::Unknown, Basis::StillRunning),
            (_, _, Some(Outcome::Interrupted))
                if sign.is_some_and(|sign| self.came_early(sign)) =>
            {
                (Status::Failed, Basis::Output)
            }
            (_, _, Some(Outcome::Interrupted | Outcome::Refused)) => {
                (Status::Unknown, Basis::Interrupted)
            }
            (_, Some(Meaning::NotStarted), _) => (Status::Failed, Basis::NotStarted),
            (Exit::Nonzero(Some(126 | 127)), None, _) => (Status::Failed, Basis::NotStarted),
            (Exit::Nonzero(Some(code)), meaning, _)
                if STOPPED.contains(&code) && meaning != Some(Meaning::Failed) =>
            {
                (Status::Unknown, Basis::Interrupted)
            }
            (Exit::Nonzero(code @ Some(_)), ..) | (Exit::Nonzero(code), None, _) => {
                (Status::Failed, Basis::ExitCode(code))
            }
            (_, Some(Meaning::Pending), _) => (Status::Unknown, Basis::StillRunning),
            (Exit::Unknown, Some(Meaning::Passed | Meaning::PartPassed), _) => {
                (Status::Passed, Basis::Output)
            }
            (_, Some(_), _) => (Status::Failed, Basis::Output),
            (_, None, Some(Outcome::Failed(_))) if self.command.flow.decides => {
                (Status::Unknown, Basis::SharedExitCode)
            }
            (_, None, _) if self.was_silent() => (Status::Passed, Basis::Silence),
            (_, None, _) => (Status::Unknown, Basis::HiddenExitCode),
        }
    }

    /// Whether a failure was reported before the run was stopped, which makes tests fail too.
    fn came_early(&self, sign: Sign<'_>) -> bool {
        let end = self.run.result.map(|(line, _)| line);
        let mut earlier = self.run.polls.iter().filter(|(line, _)| Some(*line) < end);
        sign.summary.meaning == Meaning::Failed
            && earlier.any(|(_, output)| output.contains(sign.line))
    }

    /// The status of a formatter that only names the files that it would change.
    fn status_by_list(&self) -> (Status, Basis) {
        let mut lines = signs::telling_lines(self.trace.section(self.index));
        let lists_file = lines.any(|line| line.ends_with(".go") && !line.contains(' '));
        let is_alone = self.trace.neighbours(self.index).count() == 1;
        match lists_file {
            true if is_alone => (Status::Failed, Basis::Output),
            false if self.was_silent() => (Status::Passed, Basis::Silence),
            false if self.exit() == Exit::Zero && !self.command.flow.filter.drops_lines => {
                (Status::Passed, Basis::Silence)
            }
            _ => (Status::Unknown, Basis::HiddenExitCode),
        }
    }

    /// The check's exit, as far as it shows a result. `gh` also fails while checks are pending or
    /// GitHub is out of reach, and some of its forms never do.
    fn exit(&self) -> Exit {
        let exit = self.trace.exit(self.index);
        if self.kinds != CheckKinds::CI {
            return exit;
        }
        let waits = self.command.has(&["watch"]) && self.command.has(&["--exit-status"]);
        let lists = self.command.has(&["checks"]) && !self.command.has(&["--json"]);
        if exit == Exit::Zero && (waits || lists) { exit } else { Exit::Unknown }
    }

    /// Whether it passed by printing nothing. Compilers and linters always say what they object to,
    /// so one that said nothing found nothing.
    fn was_silent(&self) -> bool {
        let flow = self.command.flow;
        let could_be_skipped = flow.is_conditional
            || self
                .trace
                .neighbours(self.index)
                .any(|(other, _)| other < self.index && self.trace.exit(other) != Exit::Zero);
        !self.kinds.has(CheckKinds::TEST.and(CheckKinds::CI).and(CheckKinds::UNSTATED))
            && self.run.outcome() == Some(Outcome::Succeeded)
            && !(self.run.was_running
                || could_be_skipped
                || flow.is_timed
                || flow.filter.drops_lines)
            && signs::telling_lines(self.trace.section(self.index)).next().is_none()
    }
}
