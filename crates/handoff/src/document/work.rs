//! The sections about the work: checks and claims, side effects and failures.

use std::cmp::Reverse;

use foldhash::HashSet;

use super::page::Section::{Checks, Effects, Failures};
use super::{Writer, offer_each, quote};
use crate::digest::{LatestCheck, Unresolved, Verdict};
use crate::facts::{Basis, CallText, Check, Effect, Status};
use crate::shell::EffectKind;
use crate::{Quotation, WorkingTree};

/// Checks from an earlier session are printed after its own, and claims after those.
const FIRST_INHERITED: u64 = 1 << 31;
const FIRST_CLAIM: u64 = 1 << 32;

/// The pull request is printed after the side effects.
const PULL_REQUEST: u64 = 1 << 31;

/// A failed look at a file tells the next agent nothing once this many calls have followed it.
const CALLS_A_LOOK_MATTERS: usize = 10;

impl<'a> Writer<'a> {
    fn current_checks(&self) -> impl Iterator<Item = (u64, &'a LatestCheck<'a>)> + use<'a> {
        let checks = &self.digest.checks;
        // An old run with no known result says nothing about the code as it is.
        let is_void = |latest: &LatestCheck<'_>| {
            latest.check.status == Status::Unknown && latest.edited_since.is_some()
        };
        let numbered = (0..checks.len() as u64).rev().zip(checks);
        numbered.filter(move |(index, latest)| {
            !latest.superseded && (!is_void(latest) || *index as usize + 1 == checks.len())
        })
    }

    /// The newest few, with current failures first. `limit` is for the line of output, and 0 leaves it out.
    pub(super) fn checks(&mut self, count: usize, limit: usize) {
        let has_moved_on = matches!(self.context.working_tree, WorkingTree::Checked(repository) if repository.has_moved_on());
        let caution = if has_moved_on {
            "; git shows changes since the session, so run them again"
        } else {
            ""
        };
        self.page.set_heading(Checks, format!("## Checks (latest run of each{caution})"));
        let mut checks: Vec<_> = self.current_checks().take(count.max(6)).collect();
        checks.sort_by_key(|(_, latest)| {
            latest.check.status != Status::Failed || latest.edited_since.is_some()
        });
        offer_each(checks.into_iter().take(count), |(index, latest)| {
            let check = latest.check;
            let mut text = format!(
                "- {} {}",
                quote::pointer(&check.place),
                quote::command(&check.command, limit.max(70))
            );
            if !latest.folder.is_empty() {
                text += &format!(" in {}", quote::name(&latest.folder));
            }
            text += &format!(" {}", status(check));
            if let Some(earlier) =
                latest.failed_before.filter(|_| limit > 0 && check.status != Status::Failed)
            {
                text += &format!(", after failing at {}", quote::pointer(&earlier.place));
            }
            text += &match &latest.edited_since {
                Some((_, place)) => format!("; code changed after it ({})", quote::pointer(place)),
                None if check.status == Status::Unknown => String::new(),
                None => "; no later edit".to_owned(),
            };
            if let Some((line, evidence)) = check.evidence.as_ref().filter(|_| limit > 0) {
                text += &format!(
                    ". {} {}",
                    quote::pointer_beside(&check.place, *line),
                    quote::output(evidence, limit)
                );
            }
            self.page.offer((Checks, index, 0), text)
        });
    }

    pub(super) fn inherited_failures(&mut self) {
        for (index, Quotation { session, line, text }) in
            (FIRST_INHERITED..).zip(self.digest.inherited_failures())
        {
            let text = format!(
                "- {} {line} {} failed there, and was not run here",
                quote::name(session),
                quote::command(text, 70)
            );
            self.page.offer((Checks, index, 0), text);
        }
    }

    pub(super) fn claims(&mut self, only_doubtful: bool, limit: usize) {
        let claims = (FIRST_CLAIM..).zip(&self.digest.claims);
        for (index, claim) in
            claims.filter(|(_, claim)| !only_doubtful || claim.verdict != Verdict::Confirmed)
        {
            let latest = claim.shown_by.map(|index| &self.digest.checks[index]);
            let run = latest.map_or(
                "no such check is recorded".to_owned(),
                |LatestCheck { check, .. }| {
                    format!(
                        "{} {} {}",
                        quote::pointer(&check.place),
                        quote::command(&check.command, 60),
                        status(check)
                    )
                },
            );
            let later = latest
                .and_then(|latest| latest.edited_since.as_ref())
                .filter(|_| claim.verdict == Verdict::Outdated);
            let later = later.map(|(change, place)| {
                format!(", then {} {}", quote::pointer(place), quote::name(change))
            });
            let (words, verdict) = (quote::opening(claim.text, limit), claim.verdict.describe());
            let text = format!(
                "- Claim {} {words} is **{verdict}**: {run}{}",
                claim.line,
                later.unwrap_or_default()
            );
            self.page.offer((Checks, index, 0), text);
        }
    }

    /// Newest first. Of pushes and processes that were repeated word for word, only the last is news.
    fn distinct_effects(&self) -> Vec<(u64, &'a Effect)> {
        let effects = self.digest.effects();
        let is_open_call = |effect: &Effect| {
            effect.place.line > self.digest.finished_at
                && self
                    .digest
                    .facts
                    .open_calls
                    .iter()
                    .rev()
                    .take(3)
                    .any(|open| open.line == effect.place.line)
        };
        let mut seen = HashSet::default();
        let numbered =
            effects.into_iter().enumerate().rev().map(|(index, effect)| (index as u64, effect));
        numbered
            .filter(|(_, effect)| {
                !is_open_call(effect)
                    && (!matches!(effect.kind, EffectKind::Push | EffectKind::Process)
                        || seen.insert(&effect.call))
            })
            .collect()
    }

    /// What others can see comes before commits, which git shows anyway.
    pub(super) fn effects(&mut self, only_open: bool, count: usize, limit: usize) {
        self.page.set_heading(Effects, "## Already done; do not repeat");
        let finished_at = self.digest.finished_at;
        let mut effects = self.distinct_effects();
        effects.retain(|(_, effect)| !only_open || effect.place.line > finished_at);
        let newest =
            effects.iter().map(|(index, _)| *index).nth(2).filter(|_| !only_open).unwrap_or(0);
        effects.sort_by_key(|(index, effect)| {
            Reverse((*index >= newest, effect.kind == EffectKind::Published))
        });
        offer_each(effects.into_iter().take(count), |(index, effect)| {
            // Git's confirmation holds the commit's message, so the command need not.
            let call = match (&effect.call, &effect.evidence) {
                (CallText::Command(line), Some(_))
                    if effect.kind == EffectKind::Commit && line.starts_with("git commit") =>
                {
                    "`git commit`".to_owned()
                }
                (call, Some(_)) if only_open => quote::call(call, limit / 3),
                (call, _) => quote::call(call, limit),
            };
            let outcome = match &effect.evidence {
                Some((line, evidence)) => format!(
                    " → {} {}",
                    quote::pointer_beside(&effect.place, *line),
                    quote::output(evidence, limit.max(120))
                ),
                None if !effect.certain => " (outcome not shown; check first)".to_owned(),
                None if effect.kind == EffectKind::Process => {
                    " started in the background, no end recorded".to_owned()
                }
                None => String::new(),
            };
            self.page.offer(
                (Effects, index, 0),
                format!("- {} {call}{outcome}", quote::pointer(&effect.place)),
            )
        });
    }

    /// Only the pull request that the session last opened or worked on.
    pub(super) fn pull_request(&mut self) {
        let Some((place, address)) = self.digest.pull_request() else { return };
        self.page.set_heading(Effects, "## Already done; do not repeat");
        let text =
            format!("- Pull request: {} {}", quote::pointer(place), quote::output(address, 200));
        self.page.offer((Effects, PULL_REQUEST, 0), text);
    }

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
        self.digest.failures.iter().filter(move |Unresolved { failure, .. }| {
            !failure.only_looked || failure.line >= recent
        })
    }

    pub(super) fn failures(&mut self, only_open: bool, count: usize, limit: usize) {
        self.page.set_heading(Failures, "## Failed commands");
        let finished_at = self.digest.finished_at;
        let failures = self.relevant_failures().filter(|found| {
            !only_open || (found.failure.line > finished_at && found.retry.is_none())
        });
        offer_each(failures.take(count), |Unresolved { failure, retry }| {
            let error = failure
                .error
                .as_ref()
                .map(|(line, error)| format!(", {line} {}", quote::output(error, limit + 20)));
            let retry = match retry {
                Some((line, true)) => format!("; succeeded at {line}"),
                Some((line, false)) => format!("; a similar command succeeded at {line}"),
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
        [
            (self.current_checks().filter(|(index, _)| missing(Checks, *index)).count(), "check"),
            (self.files_left_out(), "file"),
            (
                self.distinct_effects()
                    .iter()
                    .filter(|(index, _)| missing(Effects, *index))
                    .count(),
                "side effect",
            ),
            (
                self.relevant_failures()
                    .filter(|found| missing(Failures, found.failure.result.0.into()))
                    .count(),
                "failure",
            ),
        ]
    }
}

fn status(check: &Check) -> String {
    let word = if check.status == Status::Passed { "passed" } else { "failed" };
    match check.basis {
        Basis::ExitCode(Some(0) | None) => word.to_owned(),
        Basis::ExitCode(Some(code)) => format!("{word} (exit {code})"),
        Basis::Output => format!("{word} (by its output)"),
        Basis::HiddenExitCode => "has an unknown result (exit code hidden)".to_owned(),
        Basis::SharedExitCode => "has an unknown result (something on its line failed)".to_owned(),
        Basis::NoTestRan => "ran no test".to_owned(),
        Basis::StillRunning => "was still running".to_owned(),
        Basis::Interrupted => "was interrupted".to_owned(),
        Basis::NoResult => "has no result recorded".to_owned(),
    }
}
