//! The latest result of each check, and whether the agent's claims of success hold.

use foldhash::HashMap;
use schemars::JsonSchema;
use segue_session::{Line, paths};
use serde::{Deserialize, Serialize};

use super::{ChangedFile, Turn};
use crate::facts::{Check, Facts, Place, Status};
use crate::language::claims;
use crate::shell::CheckKinds;

/// Claims are looked for in this many turns from the end. Older ones are history.
const CLOSING_TURNS: usize = 3;

/// A pass can clear only one of this many distinct checks before it, which keeps the search linear.
const REACH: usize = 200;

pub(crate) struct LatestCheck<'a> {
    pub(crate) check: &'a Check,
    /// Relative to the session's folder if it lies in it.
    pub(crate) folder: String,
    /// The newest edit to anything but prose, if it came after this run.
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

pub(crate) struct Claim<'a> {
    pub(crate) line: Line,
    pub(crate) text: &'a str,
    pub(crate) verdict: Verdict,
    /// The check that shows the verdict, as an index among the latest.
    pub(crate) shown_by: Option<usize>,
}

/// The last run of each distinct check, newest first.
pub(super) fn latest<'a>(
    checks: &'a [Check],
    files: &[ChangedFile<'a>],
    cwd: &str,
) -> Vec<LatestCheck<'a>> {
    let mut runs: Vec<&Check> = checks.iter().collect();
    runs.sort_by_key(|check| &check.place);
    let newest_edit = files.iter().find(|file| !file.is_prose());
    let mut latest: Vec<LatestCheck<'_>> = Vec::new();
    let mut known: HashMap<(String, &[u32]), usize> = HashMap::default();
    for check in runs.into_iter().rev() {
        let folder = paths::shown(cwd, &check.folder);
        let index = *known.entry((folder.clone(), &check.scope)).or_insert(latest.len());
        if let Some(later) = latest.get_mut(index) {
            later.failed_before =
                later.failed_before.or((check.status == Status::Failed).then_some(check));
            continue;
        }
        let superseded = latest.iter().rev().take(REACH).any(|later| {
            later.check.status == Status::Passed
                && later.folder == folder
                && covers(later.check, check)
        });
        let edited_since = newest_edit
            .filter(|file| file.last.place > check.place)
            .map(|file| (file.path.clone(), &file.last.place));
        latest.push(LatestCheck { check, folder, edited_since, failed_before: None, superseded });
    }
    latest
}

/// Whether one check runs all that another does, as `cargo test` does for `cargo test parser`.
fn covers(broad: &Check, narrow: &Check) -> bool {
    broad.kinds.has(narrow.kinds) && broad.scope.iter().all(|word| narrow.scope.contains(word))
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
    // A pass of one test does not undo the failure of the whole suite.
    let still_failing = relevant.find(|(_, older)| {
        older.check.status == Status::Failed
            && (older.edited_since.is_none() || covers(older.check, newest.check))
            && (says_all || !covers(older.check, newest.check))
            && (older.check.scope.first() == newest.check.scope.first()
                || older.check.kinds != newest.check.kinds)
    });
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
