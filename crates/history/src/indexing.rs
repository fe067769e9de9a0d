//! Keeps the search index up to date with the archive, for the sessions in hand and no others.

use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

use segue_search::Query;
use segue_store::{
    BacklogLimit, Effort, Error as StoreError, Found, IndexSnapshot, Lookup, SessionId, SessionSet,
    Store,
};

use crate::{Budget, History, Result, WRITER_TIMEOUT, threads};

/// So much text that the index lacks is searched whatever the clock says.
const LEAST_BACKLOG_BYTES: u64 = 4 << 20;

const STILL_BUILDING: &str =
    "another segue is still building the index; searches are slower until it is done";

/// Some sessions' part of the index, in each store that holds any of them.
pub struct SearchIndex<'a> {
    sessions: Vec<SessionId>,
    /// The store on the disk comes first. One in memory has no segments, so all of it is backlog.
    snapshots: Vec<IndexSnapshot<'a>>,
    /// When to stop reading text that is not indexed.
    deadline: Instant,
    /// A lookup has met a damaged segment.
    is_damaged: Cell<bool>,
}

impl History {
    /// Indexes what is archived of these sessions, unless so little is missing that a search can read it.
    /// With a deadline it is background work, which takes one thread and waits for no other process.
    pub fn index(
        &self,
        store: &Store,
        sessions: SessionSet<'_>,
        budget: &Budget<'_>,
    ) -> Result<()> {
        if !budget.is_thorough && !store.is_index_behind(sessions)? {
            return Ok(());
        }
        let progress = budget.progress;
        progress.begin("Indexing", store.unindexed_bytes(sessions)?);
        let is_background = budget.deadline.is_some();
        let effort = Effort {
            until: budget.deadline,
            threads: if is_background { 1 } else { threads() },
            timeout: if is_background { Duration::ZERO } else { WRITER_TIMEOUT },
            is_thorough: budget.is_thorough,
            progress: &|bytes| progress.advance(bytes),
        };
        match store.catch_up(sessions, &effort) {
            Err(StoreError::Busy) if is_background => {}
            Err(StoreError::Busy) => self.view().invocation.warn(STILL_BUILDING),
            done => done?,
        }
        Ok(())
    }

    /// Opens these sessions' part of the index, after catching up with them until the deadline if it is behind.
    pub fn index_to_search<'a>(
        &self,
        stores: &'a [Arc<Store>],
        sessions: Vec<SessionId>,
        deadline: Instant,
    ) -> Result<SearchIndex<'a>> {
        let set = SessionSet::Only(&sessions);
        let mut snapshots = Vec::new();
        for store in stores {
            let mut snapshot = store.index(set)?;
            if snapshot.is_behind() && try_catch_up(store, set, deadline, snapshot.is_damaged())? {
                snapshot = store.index(set)?;
            }
            snapshots.push(snapshot);
        }
        // Indexing may have had all the time that there was.
        let deadline = deadline.max(Instant::now() + self.view().invocation.config.refresh / 4);
        Ok(SearchIndex { sessions, snapshots, deadline, is_damaged: Cell::new(false) })
    }

    /// Indexes again what was in the segments that a lookup found damaged, if there were any.
    pub fn repair_index(&self, index: &SearchIndex<'_>) -> Result<()> {
        if index.is_damaged.get()
            && let Some(store) = self.view().store()?
        {
            let deadline = Instant::now() + self.view().invocation.config.refresh;
            try_catch_up(&store, SessionSet::Only(&index.sessions), deadline, true)?;
        }
        Ok(())
    }
}

impl SearchIndex<'_> {
    /// The sessions' events that match. With a `limit` of hits, those that have no chance are left out.
    pub fn matches(&self, query: &Query, limit: Option<usize>) -> Result<Found> {
        let backlog = BacklogLimit { bytes: LEAST_BACKLOG_BYTES, until: Some(self.deadline) };
        let lookup = |limit| Lookup { query, only_messages: false, limit, backlog };
        let Some((first, others)) = self.snapshots.split_first() else {
            return Ok(Found::default());
        };
        let mut found = first.matches(&lookup(limit))?;
        if found.is_damaged {
            self.is_damaged.set(true);
        }
        for snapshot in others {
            let more = snapshot.matches(&lookup(None))?;
            found.matches.extend(more.matches);
            found.unsearched += more.unsearched;
        }
        Ok(found)
    }
}

/// Returns whether it could. A search answers without it if the store is read-only or full, or if another
/// process is writing to the index.
fn try_catch_up(
    store: &Store,
    sessions: SessionSet<'_>,
    deadline: Instant,
    is_thorough: bool,
) -> Result<bool> {
    if !store.is_writable() {
        return Ok(false);
    }
    let effort = Effort {
        until: Some(deadline),
        threads: threads(),
        timeout: Duration::ZERO,
        is_thorough,
        progress: &|_| {},
    };
    match store.catch_up(sessions, &effort) {
        Ok(()) => Ok(true),
        Err(error @ StoreError::Damaged(_)) => Err(error.into()),
        Err(_) => Ok(false),
    }
}

/// Lets work be left out if another process is at it.
pub fn unless_busy(error: StoreError) -> segue_store::Result<()> {
    if matches!(error, StoreError::Busy) { Ok(()) } else { Err(error) }
}
