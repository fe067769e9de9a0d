//! The errors that the session met on its way, which the next agent may meet again.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::page::Section;
use super::{Writer, offer_each, quote};

const HEADING: &str = "## Errors on the way (each may since have been fixed)";

impl Writer<'_> {
    /// Offers the newest errors, each once, except those that a listed check or failed command
    /// already shows.
    pub(super) fn earlier_errors(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Section::Errors, HEADING);
        let digest = self.digest;
        let facts = self.digest.facts;
        let unresolved = digest
            .checks
            .iter()
            .filter(|latest| !latest.superseded || latest.is_doubtful)
            .map(|latest| latest.check.cause);
        let mut seen: HashSet<_> = unresolved
            .chain(digest.failures.iter().map(|found| found.failure.cause))
            .flatten()
            .collect();
        let checks = facts.checks.iter().filter(|check| check.position.within.is_none());
        let checks =
            checks.map(|check| (check.position.line, &check.command, &check.evidence, check.cause));
        let failures = facts.failures.iter().filter(|failure| !failure.only_looked);
        let failures =
            failures.map(|failure| (failure.line, &failure.command, &failure.error, failure.cause));
        let mut errors = Vec::from_iter(checks.chain(failures));
        errors.sort_by_key(|(line, ..)| Reverse(*line));
        let distinct = errors.into_iter().filter_map(|(line, command, error, cause)| {
            if !seen.insert(cause?) {
                return None;
            }
            Some((line, command, error.as_ref()?))
        });
        offer_each(distinct.take(count), |(line, command, (at, error))| {
            let text = format!(
                "- {line} {}, {at} {}",
                quote::command(command, 50),
                quote::output(error, limit)
            );
            self.page.offer((Section::Errors, line.0.into(), 0), text)
        });
    }
}
