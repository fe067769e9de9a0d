//! The failed commands that are not checks.

use foldhash::{HashMap, HashSet};
use segue_session::Line;

use crate::facts::{Facts, Failure};

/// How many later calls a failure in a finished turn stays relevant for.
const CALLS_A_FAILURE_MATTERS: usize = 30;

/// A failed command that the next agent should know of.
pub(crate) struct Unresolved<'a> {
    pub(crate) failure: &'a Failure,
    /// The next success of the same or a similar command.
    pub(crate) retry: Option<Retry>,
}

/// The line at which a failed command later succeeded.
pub(crate) enum Retry {
    /// In the very same words.
    Same(Line),
    /// With the same program and subcommand.
    Similar(Line),
}

/// The failures of the open turn, and recent ones of finished turns that nothing like them has passed since.
pub(super) fn unresolved(facts: &Facts, finished_at: Line) -> Vec<Unresolved<'_>> {
    let mut successes = facts.successes.iter().rev().peekable();
    let mut next_same = HashMap::default();
    let mut next_similar = HashMap::default();
    let recent = facts.calls.iter().rev().nth(CALLS_A_FAILURE_MATTERS).copied().unwrap_or_default();
    let mut seen = HashSet::default();
    let mut unresolved = Vec::new();
    for failure in facts.failures.iter().rev() {
        while let Some(success) = successes.next_if(|success| success.line > failure.line) {
            next_same.insert(success.likeness.same, success.line);
            next_similar.insert(success.likeness.similar, success.line);
        }
        let same = next_same.get(&failure.likeness.same).copied().map(Retry::Same);
        let similar = || next_similar.get(&failure.likeness.similar).copied().map(Retry::Similar);
        let retry = same.or_else(similar);
        let still_stands = retry.is_none() && failure.line >= recent;
        if seen.insert(failure.likeness.same) && (still_stands || failure.line > finished_at) {
            unresolved.push(Unresolved { failure, retry });
        }
    }
    unresolved
}
