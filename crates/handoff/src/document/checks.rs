//! The section on checks, and on the agent's claims about them.

use super::order::Subset;
use super::page::Section::Checks;
use super::{Writer, offer_each, quote};
use crate::WorkingTree;
use crate::digest::{Claim, LatestCheck, Verdict};
use crate::facts::{Basis, Check, Status};

/// The item number of the first claim. Claims are printed after the checks.
const FIRST_CLAIM: u64 = 1 << 32;

/// Among how many of the newest checks a doubtful failure is still mentioned.
const DOUBT_MATTERS: usize = 4;

/// How many unresolved failures are offered beside the newest checks, however old they are.
const OLDER_FAILURES: usize = 2;

impl<'a> Writer<'a> {
    /// The checks worth listing, newest first, each with its item's number.
    pub(super) fn current_checks(
        &self,
    ) -> impl Iterator<Item = (u64, &'a LatestCheck<'a>)> + use<'a> {
        let checks = &self.digest.checks;
        let current = checks.iter().enumerate().filter(|(age, latest)| match latest.check.status {
            _ if latest.is_doubtful => *age < DOUBT_MATTERS,
            _ if latest.superseded => false,
            // An old run with no known result says nothing about the code as it is.
            Status::Unknown => latest.edited_since.is_none() || *age == 0,
            Status::Passed | Status::Failed => true,
        });
        current.map(|(age, latest)| ((checks.len() - 1 - age) as u64, latest))
    }

    /// Offers the newest checks: those of the code as it is first, and failures before passes.
    /// `limit` is for the line of output, and 0 leaves it out.
    pub(super) fn checks(&mut self, count: usize, limit: usize) {
        let has_moved_on = matches!(self.context.working_tree, WorkingTree::Checked(repository) if repository.has_moved_on());
        let caution = if has_moved_on {
            "; git shows changes since the session, so run them again"
        } else {
            ""
        };
        self.page.set_heading(Checks, format!("## Checks (latest run of each{caution})"));
        let is_failing =
            |latest: &LatestCheck<'_>| latest.check.status == Status::Failed && !latest.is_doubtful;
        let mut current = self.current_checks();
        let mut checks: Vec<_> = current.by_ref().take(count.max(6)).collect();
        checks.extend(current.filter(|(_, latest)| is_failing(latest)).take(OLDER_FAILURES));
        checks.sort_by_key(|(_, latest)| {
            (latest.is_doubtful, latest.edited_since.is_some(), !is_failing(latest))
        });
        offer_each(checks.into_iter().take(count), |(index, latest)| {
            self.page.offer(
                (Checks, index, 0),
                check_item(latest, self.telling_variables(latest.check), limit),
            )
        });
    }

    /// A check's variables, if only they tell it from another that is listed.
    fn telling_variables<'c>(&self, check: &'c Check) -> &'c [String] {
        let is_twin =
            |other: &Check| other.command == check.command && other.variables != check.variables;
        let has_twin = || self.current_checks().any(|(_, other)| is_twin(other.check));
        if !check.variables.is_empty() && has_twin() { &check.variables } else { &[] }
    }

    pub(super) fn claims(&mut self, subset: Subset, limit: usize) {
        for (index, claim) in (FIRST_CLAIM..).zip(&self.digest.claims) {
            if subset == Subset::All || claim.verdict > Verdict::Outdated {
                self.page.offer((Checks, index, 0), claim_item(claim, limit));
            }
        }
    }
}

fn check_item(latest: &LatestCheck<'_>, variables: &[String], limit: usize) -> String {
    let check = latest.check;
    let mut text = format!(
        "- {} {}",
        quote::pointer(&check.position),
        quote::command(&check.command, limit.max(70))
    );
    if !latest.folder.is_empty() {
        text += &format!(" in {}", quote::name(&latest.folder));
    }
    if !variables.is_empty() {
        text += &format!(" with {} set", quote::name(&variables.join(", ")));
    }
    text += &format!(" {}", status(check));
    if let Some(earlier) = latest.failed_before
        && limit > 0
        && check.status != Status::Failed
    {
        text += &format!(", after failing at {}", quote::pointer(&earlier.position));
    }
    if let Some(first) = latest.failing_since
        && limit > 0
    {
        text += &format!(", as it has since {}", quote::pointer(&first.position));
    }
    text += &match &latest.edited_since {
        _ if latest.is_doubtful => " at the time; later work may have fixed it".to_owned(),
        Some((_, position)) => format!("; code changed after it ({})", quote::pointer(position)),
        None if check.status == Status::Unknown => String::new(),
        None => "; no later edit".to_owned(),
    };
    if let Some((line, evidence)) = &check.evidence
        && limit > 0
    {
        let pointer = quote::pointer_beside(&check.position, *line);
        text += &format!(". {pointer} {}", quote::output(evidence, limit));
    }
    text
}

fn claim_item(claim: &Claim<'_>, limit: usize) -> String {
    let run = |check: &Check| {
        let command = quote::command(&check.command, 60);
        format!("{} {command} {}", quote::pointer(&check.position), status(check))
    };
    let before = claim.shown_by.map_or("no check had been run".to_owned(), run);
    let after = match (&claim.changed_since, claim.failed_since) {
        (Some((change, position)), _) => {
            format!(", then {} {}", quote::pointer(position), quote::name(change))
        }
        (None, Some(failed)) => format!(", then {}", run(failed)),
        (None, None) if claim.verdict == Verdict::Unsupported && claim.shown_by.is_some() => {
            ", and was not run again before the claim".to_owned()
        }
        (None, None) => String::new(),
    };
    let words = quote::opening(claim.text, limit);
    let verdict = claim.verdict.describe();
    format!("- Claim {} {words} is **{verdict}**: {before}{after}", claim.line)
}

fn status(check: &Check) -> String {
    let word = if check.status == Status::Passed { "passed" } else { "failed" };
    match check.basis {
        Basis::ExitCode(Some(0) | None) => word.to_owned(),
        Basis::ExitCode(Some(code)) => format!("{word} (exit {code})"),
        Basis::Output => format!("{word} (by its output)"),
        Basis::Silence => "passed (it reported nothing)".to_owned(),
        Basis::NotStarted => "failed to start".to_owned(),
        Basis::HiddenExitCode => "has an unknown result (exit code hidden)".to_owned(),
        Basis::SharedExitCode => "has an unknown result (something on its line failed)".to_owned(),
        Basis::NoTestRan => "ran no test".to_owned(),
        Basis::StillRunning => "was still running".to_owned(),
        Basis::Interrupted => "was interrupted".to_owned(),
        Basis::NoResult => "has no result recorded".to_owned(),
    }
}
