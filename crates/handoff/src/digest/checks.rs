//! The latest result of each check.

use foldhash::HashSet;
use segue_session::paths;

use super::ChangedFile;
use super::known_failures::KnownFailures;
use super::resolution::{Resolution, Runs};
use crate::facts::{Check, Facts, Position, Status};

/// How many of the newest distinct checks a run is compared with, which keeps the search linear.
const REACH: usize = 200;

/// A change to the code, as a phrase and its position.
pub(crate) type Change<'a> = (String, &'a Position);

/// The latest run of one check, and what has happened since.
pub(crate) struct LatestCheck<'a> {
    pub(crate) check: &'a Check,
    /// Relative to the session's folder if it lies in it.
    pub(crate) folder: String,
    /// The newest change to anything but prose, if it came after this run.
    pub(crate) edited_since: Option<Change<'a>>,
    /// Where the same check last failed before this run.
    pub(crate) failed_before: Option<&'a Check>,
    /// The earliest run that failed in the way that this one still does.
    pub(crate) failing_since: Option<&'a Check>,
    /// Later work has resolved its result or put it in doubt.
    pub(crate) superseded: bool,
    /// It failed, and later work may have fixed that.
    pub(crate) is_doubtful: bool,
}

/// The last run of each distinct check and, if its result is unknown, its last pass. Newest first.
pub(super) fn latest<'a>(
    facts: &'a Facts,
    files: &[ChangedFile<'a>],
    cwd: &str,
) -> Vec<LatestCheck<'a>> {
    let runs = Runs::of(facts, cwd);
    let change = newest_change(facts, files);
    let known_failures = KnownFailures::of(facts, &runs, files);
    let mut latest: Vec<LatestCheck<'_>> = Vec::new();
    let mut seen = HashSet::default();
    let mut still_failing = HashSet::default();
    for (index, &check) in runs.all.iter().enumerate().rev() {
        let folder = paths::shown(cwd, &check.folder);
        let has_passed = check.status == Status::Passed;
        let has_failed = check.status == Status::Failed;
        let run = (folder.clone(), &check.scope, &check.searched_for, has_passed, has_failed);
        let is_new = seen.insert(run);
        let is_known_failure = is_new && known_failures.has(index);
        // A result under other flags or variables is not undone by a run without them. If those made
        // it pass, they are the way round the later failure.
        let is_workaround = |later: &Check| {
            has_passed
                && later.status == Status::Failed
                && check.variables.iter().any(|name| !later.variables.contains(name))
        };
        let is_rerun = |later: &&mut LatestCheck<'_>| {
            later.folder == folder
                && later.check.scope.has_same_target(&check.scope)
                && (!has_failed || later.check.scope.covers(&check.scope))
                && !(has_failed && runs.adds_nothing(later.check, check))
                && !is_workaround(later.check)
                && !is_known_failure
        };
        // Whatever else has passed in between, all that failed here has failed again.
        let has_recurred = !faults(check).is_empty()
            && faults(check).iter().all(|fault| still_failing.contains(fault))
            && !runs.has_passed_since(index);
        let mut was_rerun = false;
        let mut has_result_since = false;
        for later in latest.iter_mut().take(REACH).filter(is_rerun) {
            if has_failed {
                later.failed_before.get_or_insert(check);
            }
            if has_recurred && later.check.status == Status::Failed && !later.superseded {
                later.failing_since = Some(check);
            }
            was_rerun = true;
            has_result_since |= later.check.status != Status::Unknown;
        }
        let is_last_pass = has_passed && !has_result_since;
        if !is_new || (was_rerun && !is_last_pass) {
            continue;
        }
        let resolution = match runs.resolution(index, runs.all.len()) {
            _ if was_rerun => Resolution::Resolved,
            _ if has_recurred || is_known_failure => Resolution::Stands,
            Resolution::Stands if has_failed && runs.has_moved_past(index) => Resolution::Doubtful,
            resolution => resolution,
        };
        if resolution == Resolution::Stands {
            still_failing.extend(faults(check).iter().copied());
        }
        latest.push(LatestCheck {
            check,
            folder,
            edited_since: change.clone().filter(|(_, position)| **position > check.position),
            failed_before: None,
            failing_since: None,
            superseded: resolution != Resolution::Stands,
            is_doubtful: resolution == Resolution::Doubtful,
        });
    }
    latest
}

/// The hashes by which a run's failures are known again.
fn faults(check: &Check) -> &[u64] {
    if check.failing_tests.is_empty() { check.cause.as_slice() } else { &check.failing_tests }
}

/// The newest change to anything but prose.
pub(super) fn newest_change<'a>(facts: &'a Facts, files: &[ChangedFile<'a>]) -> Option<Change<'a>> {
    let edited = files.iter().find(|file| !file.is_prose());
    let edit = edited.map(|file| (&file.last.position, "edited", &file.path));
    let upheavals = facts.upheavals.iter().map(|(position, command)| (position, "ran", command));
    let (position, verb, object) = upheavals.chain(edit).max()?;
    Some((format!("{verb} {object}"), position))
}
