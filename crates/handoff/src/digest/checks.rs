//! The latest result of each check, and whether the agent's claims of success hold.

use foldhash::HashSet;
use schemars::JsonSchema;
use segue_session::{Line, paths};
use serde::{Deserialize, Serialize};

use super::{ChangedFile, Turn};
use crate::facts::{Check, Facts, Place, Status};
use crate::language::claims;
use crate::shell::CheckKinds;

/// Claims are looked for in this many turns from the end. Older ones are history.
const CLOSING_TURNS: usize = 3;

/// A run is compared with only this many of the newest distinct checks, which keeps the search linear.
const REACH: usize = 200;

pub(crate) struct LatestCheck<'a> {
    pub(crate) check: &'a Check,
    /// Relative to the session's folder if it lies in it.
    pub(crate) folder: String,
    /// The newest change to anything but prose, as a phrase and its place, if it came after this run.
    pub(crate) edited_since: Option<(String, &'a Place)>,
    /// Where the same check last failed before this run.
    pub(crate) failed_before: Option<&'a Check>,
    /// A check that covers this one has passed since.
    pub(crate) superseded: bool,
}

/// What the transcript shows of a claim, from best to worst.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// The check passed, and no edit came after it.
    Confirmed,
    /// The check passed, but files were edited after it.
    Outdated,
    /// No run shows it.
    Unsupported,
    /// The check's latest run failed.
    Contradicted,
}

impl Verdict {
    pub const ALL: [Self; 4] =
        [Self::Confirmed, Self::Outdated, Self::Unsupported, Self::Contradicted];

    pub fn describe(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Outdated => "outdated",
            Self::Unsupported => "unsupported",
            Self::Contradicted => "contradicted",
        }
    }
}

pub(crate) struct Claim<'a> {
    pub(crate) line: Line,
    pub(crate) text: &'a str,
    pub(crate) verdict: Verdict,
    /// The check that shows the verdict, as an index among the latest.
    pub(crate) shown_by: Option<usize>,
}

/// The last run of each distinct check, newest first.
pub(super) fn latest<'a>(
    facts: &'a Facts,
    files: &[ChangedFile<'a>],
    cwd: &str,
) -> Vec<LatestCheck<'a>> {
    let mut runs: Vec<&Check> = facts.checks.iter().collect();
    runs.sort_by_key(|check| &check.place);
    let edit = files
        .iter()
        .find(|file| !file.is_prose())
        .map(|file| (&file.last.place, "edited", &file.path));
    let upheavals = facts.upheavals.iter().map(|(place, command)| (place, "ran", command));
    let newest_change = upheavals.chain(edit).max();
    let mut latest: Vec<LatestCheck<'_>> = Vec::new();
    let mut seen = HashSet::default();
    for check in runs.into_iter().rev() {
        let folder = paths::shown(cwd, &check.folder);
        // A failure under other flags or variables is not undone by a run without them.
        let is_rerun = |later: &&mut LatestCheck<'_>| {
            later.folder == folder
                && later.check.scope.has_same_target(&check.scope)
                && (check.status != Status::Failed || later.check.scope.covers(&check.scope))
        };
        let is_new = seen.insert((folder.clone(), &check.scope));
        if let Some(later) = latest.iter_mut().take(REACH).find(is_rerun) {
            later.failed_before =
                later.failed_before.or((check.status == Status::Failed).then_some(check));
            continue;
        }
        if !is_new {
            continue;
        }
        let superseded = latest.iter().take(REACH).any(|later| {
            later.check.status == Status::Passed
                && later.folder == folder
                && covers(later.check, check)
        });
        let later = newest_change.filter(|(place, ..)| **place > check.place);
        let edited_since = later.map(|(place, verb, object)| (format!("{verb} {object}"), place));
        latest.push(LatestCheck { check, folder, edited_since, failed_before: None, superseded });
    }
    latest
}

fn covers(broad: &Check, narrow: &Check) -> bool {
    broad.kinds.has(narrow.kinds) && broad.scope.covers(&narrow.scope)
}

/// The last claim about each kind of check in the closing turns, oldest first.
pub(super) fn claims<'a>(
    facts: &'a Facts,
    turns: &[Turn<'_>],
    checks: &[LatestCheck<'_>],
) -> Vec<Claim<'a>> {
    let since = turns.iter().rev().nth(CLOSING_TURNS - 1).map_or(Line(0), |turn| turn.request.line);
    let closing = facts.messages.iter().rev().take_while(|message| message.line >= since);
    let (mut claimed, mut found) = (CheckKinds::default(), Vec::new());
    for message in closing.filter(|message| message.is_assistant()) {
        for (text, kinds) in claims::find(&message.text).into_iter().rev() {
            let each = || CheckKinds::EACH.into_iter().filter(|kind| kinds.has(*kind));
            if each().all(|kind| claimed.has(kind)) {
                continue;
            }
            claimed = claimed.and(kinds);
            let worst = each()
                .rev()
                .map(|kind| judge(kind, text, checks))
                .max_by_key(|(verdict, _)| *verdict);
            found.extend(worst.map(|(verdict, shown_by)| Claim {
                line: message.line,
                text,
                verdict,
                shown_by,
            }));
        }
    }
    found.reverse();
    found
}

fn judge(kind: CheckKinds, claim: &str, checks: &[LatestCheck<'_>]) -> (Verdict, Option<usize>) {
    // A script called `check` nearly always lints and checks types, and seldom builds.
    let is_implied = matches!(kind, CheckKinds::LINT | CheckKinds::TYPES);
    let is_about = |LatestCheck { check, .. }: &LatestCheck<'_>| {
        kind == CheckKinds::UNSTATED
            || check.kinds.has(kind)
            || (is_implied && check.kinds.has(CheckKinds::UNSTATED))
    };
    let mut relevant =
        checks.iter().enumerate().filter(|(_, latest)| is_about(latest) && !latest.superseded);
    let Some((index, newest)) = relevant.next() else { return (Verdict::Unsupported, None) };
    let says_all = claim
        .to_lowercase()
        .split(' ')
        .any(|word| matches!(word, "all" | "full" | "every" | "everything"));
    // A pass of one test, or of another suite, does not undo a failure.
    let still_failing = relevant.clone().find(|(_, older)| {
        let is_broader = covers(older.check, newest.check);
        older.check.status == Status::Failed
            && if is_broader { says_all } else { older.edited_since.is_none() }
    });
    // Nor does it speak for all, so that is left to the last run that tried to.
    let whole = relevant.find(|(_, older)| !older.check.scope.is_handpicked);
    let (index, newest) = match whole {
        _ if !says_all
            || !newest.check.scope.is_handpicked
            || newest.check.status == Status::Failed
            || still_failing.is_some() =>
        {
            (index, newest)
        }
        Some(whole) => whole,
        None => return (Verdict::Unsupported, Some(index)),
    };
    match (newest.check.status, still_failing) {
        (Status::Failed, _) => (Verdict::Contradicted, Some(index)),
        (_, Some((index, older))) if older.edited_since.is_none() => {
            (Verdict::Contradicted, Some(index))
        }
        (_, Some((index, _))) => (Verdict::Unsupported, Some(index)),
        (Status::Unknown, None) => (Verdict::Unsupported, Some(index)),
        (Status::Passed, None) if newest.edited_since.is_some() => (Verdict::Outdated, Some(index)),
        (Status::Passed, None) => (Verdict::Confirmed, Some(index)),
    }
}
