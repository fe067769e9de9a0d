//! Whether the agent's claims of success held when it made them, and whether they still do.

use schemars::JsonSchema;
use segue_session::Line;
use serde::{Deserialize, Serialize};

use super::checks::{Change, newest_change};
use super::resolution::{Resolution, Runs};
use super::{ChangedFile, Turn};
use crate::facts::{Basis, Check, Facts, Message, Order, Status};
use crate::language::claims::{self, Claimed};
use crate::shell::CheckKinds;

/// How many turns from the end are searched for claims.
const CLOSING_TURNS: usize = 3;

/// How many of the runs before a claim it is compared with.
const REACH: usize = 50;

/// What the transcript shows of a claim, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The check passed, and no edit came after it.
    Confirmed,
    /// The check had passed, but code was changed or the check failed after that.
    Outdated,
    /// Code was edited, and nothing that could have checked it was run before the claim.
    Unsupported,
    /// The check's last run before the claim had failed, and nothing was done in between.
    Contradicted,
}

impl Verdict {
    /// Every verdict, from best to worst.
    pub const ALL: [Self; 4] =
        [Self::Confirmed, Self::Outdated, Self::Unsupported, Self::Contradicted];

    /// The word for the verdict in a handoff.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Outdated => "outdated",
            Self::Unsupported => "unsupported",
            Self::Contradicted => "contradicted",
        }
    }
}

/// A claim of success, with its verdict and the evidence for that.
pub(crate) struct Claim<'a> {
    pub(crate) line: Line,
    pub(crate) text: &'a str,
    pub(crate) verdict: Verdict,
    /// The run before the claim that shows the verdict.
    pub(crate) shown_by: Option<&'a Check>,
    /// What has outdated it, if that is a change to the code.
    pub(crate) changed_since: Option<Change<'a>>,
    /// What has outdated it, if that is a later run.
    pub(crate) failed_since: Option<&'a Check>,
}

/// The last claim about each kind of check in the closing turns, oldest first. One that the
/// transcript neither bears out nor refutes is left out.
pub(super) fn closing<'a>(
    facts: &'a Facts,
    turns: &[Turn<'_>],
    files: &[ChangedFile<'a>],
    cwd: &str,
) -> Vec<Claim<'a>> {
    let own = turns.iter().filter(|turn| !turn.is_carried());
    let since = own.rev().nth(CLOSING_TURNS - 1).map_or(Line(0), |turn| turn.request.line);
    let closing = facts.messages.iter().rev().take_while(|message| message.line >= since);
    let runs = Runs::of(facts, cwd);
    let change = newest_change(facts, files);
    let mut claimed = CheckKinds::default();
    let mut found = Vec::new();
    for message in closing.filter(|message| message.is_assistant()) {
        for claim in claims::find(&message.text).into_iter().rev() {
            let each = || CheckKinds::EACH.into_iter().filter(|kind| claim.kinds.has(*kind));
            if each().all(|kind| claimed.has(kind)) {
                continue;
            }
            claimed = claimed.and(claim.kinds);
            let case = Case { facts, runs: &runs, change: &change, message, claim: &claim };
            let judged: Vec<Option<Claim<'a>>> =
                each().rev().map(|kind| case.judge(kind)).collect();
            let is_whole = judged.iter().all(Option::is_some);
            let worst = judged.into_iter().flatten().max_by_key(|claim| claim.verdict);
            found.extend(worst.filter(|claim| is_whole || claim.verdict > Verdict::Outdated));
        }
    }
    found.reverse();
    found
}

/// A claim, and what it is judged by.
struct Case<'c, 'a> {
    facts: &'a Facts,
    runs: &'c Runs<'a>,
    change: &'c Option<Change<'a>>,
    message: &'a Message,
    claim: &'c Claimed<'a>,
}

impl<'a> Case<'_, 'a> {
    fn judge(&self, kind: CheckKinds) -> Option<Claim<'a>> {
        let made: Order = (self.message.line, (0, 0));
        let count = self.runs.all.partition_point(|check| check.position.order() < made);
        let before = self.runs.all[..count].iter().copied().enumerate().rev().take(REACH);
        // The agent could not know the result of a run that it had only started.
        let is_over = |check: &Check| {
            check.position.within.is_some() || check.result.is_none_or(|result| result <= made.0)
        };
        if before.clone().any(|(_, check)| check.kinds.has(kind) && !is_over(check)) {
            return None;
        }
        let bearing = |check: &Check| self.bearing(check, kind);
        let closest = before.clone().filter_map(|(_, check)| bearing(check)).max();
        let relevant = before.filter(|(_, check)| closest.is_some() && bearing(check) == closest);
        let Some((_, newest)) = relevant.clone().next() else {
            if self.is_untested(kind, made) {
                return Some(self.verdict(Verdict::Unsupported, None));
            }
            return None;
        };

        // A pass of one test, or of another suite, does not undo a failure.
        let mut unresolved = relevant.clone().filter(|(index, check)| {
            check.status == Status::Failed
                && matches!(self.runs.resolution(*index, count), Resolution::Stands)
                && (self.claim.says_all || std::ptr::eq(*check, newest))
        });
        if let Some((_, failed)) = unresolved.next() {
            let has_passed = relevant.clone().any(|(_, check)| check.status == Status::Passed);
            return self.against(failed, kind, made, has_passed);
        }
        let mut runs = relevant.map(|(_, check)| check);
        let run = runs.find(|check| !self.claim.says_all || !check.scope.is_handpicked)?;
        // Nor does a pass of some of them show that all pass, once the whole has failed.
        let whole = runs.find(|check| check.scope.covers(&run.scope));
        let is_partial = whole
            .is_some_and(|whole| whole.status == Status::Failed && !run.scope.covers(&whole.scope));
        if run.status != Status::Passed || (self.claim.says_all && is_partial) {
            return None;
        }
        let changed_since = self.change.clone().filter(|(_, position)| **position > run.position);
        let latest = self.runs.all[count..].iter().rev().find(|check| check.kinds.has(run.kinds));
        let failed_since = latest.copied().filter(|check| check.status == Status::Failed);
        let is_outdated = changed_since.is_some() || failed_since.is_some();
        let verdict = if is_outdated { Verdict::Outdated } else { Verdict::Confirmed };
        Some(Claim { changed_since, failed_since, ..self.verdict(verdict, Some(run)) })
    }

    fn bearing(&self, check: &Check, kind: CheckKinds) -> Option<Bearing> {
        if kind == CheckKinds::UNSTATED || check.kinds.has(kind) {
            return Some(if self.names(check) { Bearing::Named } else { Bearing::SameKind });
        }
        let is_implied = match kind {
            // A script called `check` nearly always lints and checks types, and seldom builds.
            CheckKinds::LINT | CheckKinds::TYPES => check.kinds.has(CheckKinds::UNSTATED),
            CheckKinds::BUILD => {
                check.kinds.has(CheckKinds::TEST) && check.scope.ecosystem.compiles()
            }
            _ => false,
        };
        if is_implied && check.status == Status::Passed { Some(Bearing::Implied) } else { None }
    }

    /// Whether the claim quotes this run's command, perhaps without a wrapper such as `env`.
    fn names(&self, check: &Check) -> bool {
        self.claim.text.split('`').any(|span| match check.command.strip_suffix(span) {
            Some(wrapper) => wrapper.is_empty() || (wrapper.ends_with(' ') && span.contains(' ')),
            None => false,
        })
    }

    /// The verdict on a claim that was made while this failure stood.
    fn against(
        &self,
        failed: &'a Check,
        kind: CheckKinds,
        made: Order,
        has_passed: bool,
    ) -> Option<Claim<'a>> {
        // The agent may be speaking of other tests than the ones that failed, above all if it owns up to those.
        let is_same_subject = (self.claim.general.has(kind) || self.names(failed))
            && (kind == CheckKinds::UNSTATED
                || failed.kinds == kind
                || (kind != CheckKinds::TEST && failed.kinds == CheckKinds::COMPILE))
            && !claims::admits_failure(&self.message.text);
        let since = failed.position.order();
        let others =
            self.runs.all.iter().filter(|check| (since..made).contains(&check.position.order()));
        let may_have_passed = self.runs.has_intervention(since, made)
            || others.clone().any(|check| check.status == Status::Unknown)
            || (failed.basis == Basis::NotStarted && has_passed);
        match (is_same_subject && !may_have_passed, self.runs.has_edit(since, made)) {
            (true, false) => Some(self.verdict(Verdict::Contradicted, Some(failed))),
            (true, true) if !has_passed => Some(self.verdict(Verdict::Unsupported, Some(failed))),
            _ => None,
        }
    }

    /// Whether the agent edited code in the claim's turn, and has not run anything that could check it.
    fn is_untested(&self, kind: CheckKinds, made: Order) -> bool {
        let mut requests = self.facts.messages.iter().filter(|message| message.is_request());
        let asked =
            requests.rfind(|request| request.line < made.0).map_or(Line(0), |request| request.line);
        let start = Order::default();
        self.claim.general.has(kind)
            && self.runs.has_edit((asked, (0, 0)), made)
            && !self.runs.has_intervention(start, made)
            && self.runs.all.first().is_none_or(|check| check.position.order() > made)
    }

    fn verdict(&self, verdict: Verdict, shown_by: Option<&'a Check>) -> Claim<'a> {
        let line = self.message.line;
        let text = self.claim.text;
        Claim { line, text, verdict, shown_by, changed_since: None, failed_since: None }
    }
}

/// How closely a run bears on a claim. Only the closest runs judge it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Bearing {
    /// Its pass implies that of the check that is claimed.
    Implied,
    SameKind,
    /// The claim quotes its command.
    Named,
}
