//! Each subagent's task, state and report.

use segue_session::Outcome;

use super::order::ALL;
use super::page::Section::Subagents;
use super::{Writer, offer_each, quote};
use crate::facts::Delegation;

/// The item number of the first unfinished subagent, whose last words are printed after the calls.
const FIRST_UNFINISHED: u64 = 1 << 32;

impl Writer<'_> {
    /// Offers the task's subagents, and earlier ones that have not ended, newest first. The rest
    /// come last.
    pub(super) fn subagents(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Subagents, "## Subagents");
        let facts = self.digest.facts;
        let mut delegations: Vec<&Delegation> = facts.delegations.iter().collect();
        delegations.sort_by_key(|delegation| &delegation.position);
        let since = self.task_start();
        let is_current = |delegation: &Delegation| match &delegation.report {
            Some(report) if delegation.position.within.is_none() => {
                report.line >= since || report.outcome == Outcome::Running
            }
            _ => delegation.position.line >= since,
        };
        let numbered = delegations.into_iter().enumerate().rev();
        let wanted = numbered.filter(|(_, delegation)| count == ALL || is_current(delegation));
        offer_each(wanted.take(count), |(index, delegation)| {
            self.offer_subagent(index as u64, delegation, limit)
        });
        let unfinished = (FIRST_UNFINISHED..).zip(&facts.unfinished_subagents);
        offer_each(unfinished.take(count), |(index, said)| {
            let item = format!(
                "- One did not finish, and last said {} {}",
                quote::name(&said.session),
                said.line
            );
            self.page.offer_excerpt((Subagents, index, 0), &said.text, limit, |limit| {
                format!("{item}{}", quote::report(&said.text, limit))
            })
        });
    }

    fn offer_subagent(&mut self, index: u64, delegation: &Delegation, limit: usize) -> bool {
        let Delegation { position, task, report, .. } = delegation;
        let state = match report.as_ref().map(|report| report.outcome) {
            None | Some(Outcome::Running) => "has not reported",
            Some(Outcome::Succeeded | Outcome::Unknown) => "returned",
            Some(Outcome::Failed(_)) => "failed",
            Some(Outcome::Interrupted) => "was stopped",
            Some(Outcome::Refused) => "was not started",
        };
        let task_bytes = (limit / 3).clamp(80, 600);
        let fits = self.page.offer_excerpt((Subagents, index, 0), task, task_bytes, |limit| {
            format!("- {} {} {state}", quote::pointer(position), quote::opening(task, limit))
        });
        let Some(report) = report
            .as_ref()
            .filter(|report| report.outcome != Outcome::Running && !report.text.is_empty())
        else {
            return fits;
        };
        let item = format!("  → {}", quote::pointer_beside(position, report.line));
        self.page.offer_excerpt((Subagents, index, 1), &report.text, limit, |limit| {
            format!("{item}{}", quote::report(&report.text, limit))
        })
    }
}
