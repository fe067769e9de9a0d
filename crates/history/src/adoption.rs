//! Gives a project the sessions whose folder was gone before segue saw it, by the commits that they made.
//!
//! A project's own refresh adopts such a session as it archives it. One that another refresh archived is
//! recorded as lost, and each project looks at that record once. From then on an adopted session has an
//! ordinary checkout, so no query pays for any of this.

use std::path::Path;
use std::sync::LazyLock;

use memchr::memmem::Finder;
use segue_agents::{Transcript, search_bytes};
use segue_handoff::Facts;
use segue_repo::{Adopter, Checkout, PrintedCommit};
use segue_session::hash;
use segue_store::{Error as StoreError, LostWork, SessionUpdate, Store};

use crate::{Budget, History, Result};

/// How many of a session's commits are kept, the latest first. Earlier ones are the likelier to be amended away.
const MAX_COMMITS: usize = 8;

/// How many lost sessions are looked at between two looks at the clock.
const SESSIONS_PER_STEP: u32 = 1000;

/// More than the length of a whole id with the space before it and the bracket after.
const OVERLAP_BYTES: usize = 80;

/// What follows the id in `[main 1a2b3c4] Fix the total`.
static AFTER_ID: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("] "));

/// A quiet commit prints no such line, though a `git log` after it may show the id.
static QUIET_COMMIT: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("commit -q"));

/// Whether a transcript may show a commit that the repository has, beyond its first `known` bytes.
/// False is certain, and saves reading its records.
pub(crate) fn may_adopt(adopter: &Adopter<'_>, transcript: &Transcript, known: u64) -> bool {
    let shows_commit = |bytes: &[u8]| {
        let mut ids = AFTER_ID.find_iter(bytes).filter_map(|end| digits_ending(&bytes[..end]));
        ids.any(|id| adopter.has_object(id)) || QUIET_COMMIT.find(bytes).is_some()
    };
    search_bytes(transcript, known, OVERLAP_BYTES, &shows_commit).unwrap_or(true)
}

/// Places a session that is about to be stored, if it is lost: in the adopter's project, or else among the lost.
pub(crate) fn place_if_lost(
    update: &mut SessionUpdate,
    facts: &Facts,
    adopter: Option<&Adopter<'_>>,
) {
    // The folders of another machine were never here.
    if update.source.machine.is_some() {
        return;
    }
    let Some(home) = update.checkout.as_ref().filter(|home| home.is_lost()) else { return };
    let printed = facts.commits().filter_map(|(_, _, line)| line);
    let printed: Vec<&str> = printed.filter(|line| PrintedCommit::parse(line).is_some()).collect();
    if printed.is_empty() {
        return;
    }
    let commits = printed.iter().rev().take(MAX_COMMITS).map(|line| (*line).to_owned()).collect();
    let work = LostWork { folder: home.root.clone(), commits };
    let edited: Vec<&str> = update.files.iter().map(|file| file.path.as_str()).collect();
    let adopted = adopter.and_then(|adopter| adopter.adopt(home.root(), &parse(&work), &edited));
    let Some(checkout) = adopted else {
        update.lost = Some(work);
        return;
    };
    for file in update.files.iter_mut().filter(|file| file.within.is_none()) {
        let relative = checkout.relative(Path::new(&file.path));
        file.within = relative.map(|relative| (checkout.clone(), relative));
    }
    update.checkout = Some(checkout);
}

impl History {
    /// Adopts the archived sessions that a project has not looked at yet, as far as the budget goes.
    pub(crate) fn adopt_lost(&self, project: &Checkout, budget: &Budget<'_>) -> Result<()> {
        let view = self.view();
        let Some(store) = view.store()? else { return Ok(()) };
        if view.is_agent_waiting() || store.lost_sessions(hash(project), 1)?.is_empty() {
            return Ok(());
        }
        let (Some(adopter), Some(store)) = (Adopter::new(project), self.store_to_refresh()?) else {
            return Ok(());
        };
        match adopt_stored(&adopter, hash(project), &store, budget) {
            Err(damage @ StoreError::Damaged(_)) => Err(damage.into()),
            // A store that is busy or full is tried again by the next refresh.
            _ => Ok(()),
        }
    }
}

fn adopt_stored(
    adopter: &Adopter<'_>,
    project: u64,
    store: &Store,
    budget: &Budget<'_>,
) -> segue_store::Result<()> {
    loop {
        let sessions = store.lost_sessions(project, SESSIONS_PER_STEP)?;
        let Some(last) = sessions.last() else { return Ok(()) };
        for session in &sessions {
            let commits = parse(&session.work);
            if !commits.iter().any(|commit| adopter.has_object(commit.id)) {
                continue;
            }
            let files = store.files(session.id)?;
            let edited: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
            if let Some(checkout) =
                adopter.adopt(Path::new(&session.work.folder), &commits, &edited)
            {
                store.adopt(session.id, &checkout)?;
            }
        }
        store.mark_lost_checked(project, last)?;
        if !budget.has_time() {
            return Ok(());
        }
    }
}

fn parse(work: &LostWork) -> Vec<PrintedCommit<'_>> {
    work.commits.iter().filter_map(|line| PrintedCommit::parse(line)).collect()
}

/// The hexadecimal digits that these bytes end in.
fn digits_ending(bytes: &[u8]) -> Option<&str> {
    let count = bytes.iter().rev().take_while(|byte| byte.is_ascii_hexdigit()).count();
    str::from_utf8(&bytes[bytes.len() - count..]).ok()
}
