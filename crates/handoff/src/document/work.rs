//! The section on failed commands, and the count of the work that did not fit.

use foldhash::HashSet;
use segue_session::Line;

use super::order::Subset;
use super::page::Section::{Checks, Effects, Failures};
use super::{Writer, offer_each, quote};
use crate::digest::{Retry, Unresolved};
use crate::facts::EffectOutcome;

/// How many later calls a failed look at a file stays relevant for.
const CALLS_A_LOOK_MATTERS: usize = 10;

impl<'a> Writer<'a> {
    /// The failures worth listing. A failed side effect is listed among the side effects instead.
    fn relevant_failures(&self) -> impl Iterator<Item = &'a Unresolved<'a>> + use<'a> {
        let recent = self
            .digest
            .facts
            .calls
            .iter()
            .rev()
            .nth(CALLS_A_LOOK_MATTERS)
            .copied()
            .unwrap_or_default();
        let failed = self
            .digest
            .facts
            .effects
            .iter()
            .filter(|effect| effect.outcome == EffectOutcome::Failed);
        let as_effects: HashSet<Line> = failed.map(|effect| effect.position.line).collect();
        self.digest.failures.iter().filter(move |Unresolved { failure, .. }| {
            (!failure.only_looked || failure.line >= recent) && !as_effects.contains(&failure.line)
        })
    }

    pub(super) fn failures(&mut self, subset: Subset, count: usize, limit: usize) {
        self.page.set_heading(Failures, "## Failed commands");
        let finished_at = self.digest.finished_at;
        let failures = self.relevant_failures().filter(|found| {
            subset == Subset::All || (found.failure.line > finished_at && found.retry.is_none())
        });
        offer_each(failures.take(count), |Unresolved { failure, retry }| {
            let error = failure
                .error
                .as_ref()
                .map(|(line, error)| format!(", {line} {}", quote::output(error, limit + 20)));
            let retry = match retry {
                Some(Retry::Same(line)) => format!("; succeeded at {line}"),
                Some(Retry::Similar(line)) => format!("; a similar command succeeded at {line}"),
                None => String::new(),
            };
            let command = quote::command(&failure.command, limit);
            let text = format!(
                "- {} {command} {}{}{retry}",
                failure.line,
                failure.outcome.describe(),
                error.unwrap_or_default()
            );
            self.page.offer((Failures, failure.result.0.into(), 0), text)
        });
    }

    pub(super) fn work_left_out(&self) -> [(usize, &'static str); 4] {
        let missing = |section, index: u64| !self.page.has((section, index, 0));
        let checks = self.current_checks().filter(|(index, _)| missing(Checks, *index));
        let effects =
            self.current_effects().into_iter().filter(|(index, ..)| missing(Effects, *index));
        let failures = self
            .relevant_failures()
            .filter(|found| missing(Failures, found.failure.result.0.into()));
        [
            (checks.count(), "check"),
            (self.files_left_out(), "file"),
            (effects.count(), "side effect"),
            (failures.count(), "failure"),
        ]
    }
}
