//! The slow work that hooks and the MCP server leave to a detached process.

use std::fs::File;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use segue_history::{Budget, History, Result, Sessions, View};
use segue_memory::{check_in_advance, distill_ended};
use segue_store::{SessionSet, Store};

/// Time limit for reading, and again for indexing. The next run goes on from there.
const LONG_STAGE: Duration = Duration::from_secs(20);

/// Time limit for judging memories, and again for distilling.
const SHORT_STAGE: Duration = Duration::from_secs(5);

/// How long the record of what a session was told is kept.
const TOLD_RETENTION: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The lock that the background process holds, unless one is at work or none is wanted.
pub fn claim_background(view: &View) -> Option<File> {
    if !view.invocation.archives_unasked() || !view.invocation.is_enabled() {
        return None;
    }
    view.folder().create().ok()?;
    view.folder().background_lock()
}

/// Archives, indexes and distils what is new in the project, for a bounded time.
pub fn catch_up_in_background(history: &History) -> Result<()> {
    let view = history.view();
    view.require_enabled()?;
    crate::launch::remove_old_handoff_files(view);
    history.with_store(|| {
        let store = history.store_to_write()?;
        let project = view.selection(false);
        history.sweep()?;
        history.refresh(&project, &Budget::until(Instant::now() + LONG_STAGE))?.require_stored()?;
        let now = view.invocation.now;
        store.prune_heartbeats(now.checked_sub(TOLD_RETENTION).unwrap_or(now))?;

        check_in_advance(view, Instant::now() + SHORT_STAGE)?;
        index(history, &store, &view.sessions(&project)?)?;
        // Last, since a session that ends while this process is at work can start no other.
        distill_ended(history, Instant::now() + SHORT_STAGE)
    })
}

fn index(history: &History, store: &Store, sessions: &Sessions) -> Result<()> {
    let ids = Vec::from_iter(sessions.stored().map(|stored| stored.id));
    history.index(store, SessionSet::Only(&ids), &Budget::until(Instant::now() + LONG_STAGE))
}
