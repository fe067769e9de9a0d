//! Failures that the agent left alone because its own work had not caused them.
//!
//! After most failures, an edit and a narrower run are likely to be the fix. After these they are
//! the agent going on with its task, and the next agent will meet the same failure.

use segue_session::paths;

use super::ChangedFile;
use super::resolution::{REACH, Runs, is_related};
use crate::facts::{Basis, Check, Facts, Message, Status};
use crate::language::claims::disowns_failure;
use crate::shell::CheckKinds;

/// How many of the agent's next messages are searched for its remark on a failure.
const MAX_MESSAGES: usize = 4;

/// The shortest word of a command that is taken for the name of a test.
const MIN_NAME_BYTES: usize = 6;

/// Detects failures that the agent said were not its doing.
pub(super) struct KnownFailures<'r, 'a> {
    runs: &'r Runs<'a>,
    files: &'r [ChangedFile<'a>],
    /// The session's own, oldest first.
    messages: Vec<&'a Message>,
}

impl<'r, 'a> KnownFailures<'r, 'a> {
    pub(super) fn of(facts: &'a Facts, runs: &'r Runs<'a>, files: &'r [ChangedFile<'a>]) -> Self {
        let messages = facts.messages.iter().filter(|message| message.carried.is_none()).collect();
        Self { runs, files, messages }
    }

    /// Whether the run at `index` is such a failure, and nothing since can have shown or made it pass.
    pub(super) fn has(&self, index: usize) -> bool {
        let run = self.runs.all[index];
        let later = &self.runs.all[index + 1..];
        run.status == Status::Failed
            && run.basis != Basis::NotStarted
            && run.kinds != CheckKinds::CI
            && run.position.within.is_none()
            && later.len() <= REACH
            && later.iter().all(|next| !is_related(next, run) || leaves_out(next, run))
            && self.is_disowned(run, later)
            && !self.was_worked_on(run)
    }

    /// Whether the agent says so before another run fails or another request comes.
    fn is_disowned(&self, run: &Check, later: &[&Check]) -> bool {
        let Some(result) = run.result else { return false };
        let rival = later.iter().find(|next| next.status != Status::Passed);
        let after = self.messages.partition_point(|message| message.line <= result);
        self.messages[after..]
            .iter()
            .take_while(|message| {
                !message.is_request()
                    && rival.is_none_or(|rival| message.line <= rival.position.line)
            })
            .filter(|message| message.is_assistant())
            .take(MAX_MESSAGES)
            .any(|message| disowns_failure(&message.text))
    }

    /// Whether the file that the failure names was edited afterwards.
    fn was_worked_on(&self, run: &Check) -> bool {
        let mut edited = self.files.iter().filter(|file| file.last.position > run.position);
        edited.any(|file| names(run, paths::name(&file.path)))
    }
}

/// Whether a later run looked only at other things than what failed.
fn leaves_out(next: &Check, run: &Check) -> bool {
    if next.basis == Basis::NoTestRan {
        return true;
    }
    if !next.searched_for.is_empty() && next.status != Status::Passed {
        return !next.searched_for.iter().any(|word| names(run, word));
    }
    let mut words = next.command.split([' ', '/', ':', '"', '\'', '|', '=']);
    next.scope.is_partial()
        && !next.scope.covers(&run.scope)
        && (next.status != Status::Passed || next.variables == run.variables)
        && !words.any(|word| word.len() >= MIN_NAME_BYTES && names(run, word))
}

/// Whether the line that shows the failure holds this word.
fn names(run: &Check, word: &str) -> bool {
    let is_in = |line: &str| line.to_lowercase().contains(&word.to_lowercase());
    run.evidence.as_ref().is_some_and(|(_, line)| is_in(line))
}
