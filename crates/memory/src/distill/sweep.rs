//! Chooses the sessions to distil.

use std::time::Instant;

use jiff::SignedDuration;
use schemars::JsonSchema;
use segue_handoff::{Rejection, Usage};
use segue_history::activity::heartbeat;
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::{Budget, Error, History, Result, Selection, Sessions, View};
use segue_session::Schema;
use segue_store::{Store, StoredSession};
use serde::Serialize;

use super::session::{distill_session, mark};
use crate::Memory;
use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::shown::ShownMemory;
use crate::storage::writing;

/// The silence after which a session counts as ended, although no hook saw it end.
const SILENCE: SignedDuration = SignedDuration::from_mins(30);

/// The sessions to distil.
pub struct DistillRequest<'a> {
    /// As on the command line. With none, every session that has gone on since it was last distilled.
    pub sessions: &'a [String],
    /// Those of every project.
    pub all: bool,
}

/// The reply of `distill`.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Distilled {
    /// How many sessions were gone through.
    pub sessions: usize,
    /// Those that are new.
    pub memories: Vec<ShownMemory>,
    /// With `--llm`: what it cost, its items that failed a check, and why it stopped if it did.
    pub usage: Option<Usage>,
    pub rejected: Vec<Rejection>,
    pub failure: Option<String>,
}

impl Schema for Distilled {
    const NAME: &'static str = "segue.distill/1";
}

/// Proposes memories from the sessions, without a model.
pub fn distill(history: &History, request: &DistillRequest<'_>) -> Result<Distilled> {
    writing(history, |access, store| {
        let view = access.view;
        let mut added = Vec::new();
        for query in request.sessions {
            added.push(distill_session(access, store, &select(history, query)?)?);
        }
        if request.sessions.is_empty() {
            let selection = view.selection(request.all);
            history.refresh(&selection, &Budget::unlimited())?.require_stored()?;
            for stored in pending(&view.sessions(&selection)?, store)? {
                added.extend(distill_stored(access, store, stored)?);
            }
        }
        let memories = FreshnessChecker::new(view).show_all(added.iter().flatten());
        Ok(Distilled { sessions: added.len(), memories, ..Distilled::default() })
    })
}

/// Distils the project's sessions that have ended, until the deadline.
pub fn distill_ended(history: &History, deadline: Instant) -> Result<()> {
    writing(history, |access, store| {
        let view = access.view;
        let sessions = view.sessions(&Selection::Project(view.here().clone()))?;
        for stored in pending(&sessions, store)? {
            if Instant::now() < deadline && has_ended(view, stored) {
                distill_stored(access, store, stored)?;
            }
        }
        Ok(())
    })
}

/// Only a session that hooks have seen counts: what was said before the project was set up is not acted on unasked.
fn has_ended(view: &View, stored: &StoredSession) -> bool {
    let Some(heartbeat) = heartbeat(view, &stored.name) else { return false };
    let is_silent = |updated| view.invocation.now.duration_since(updated) > SILENCE;
    !heartbeat.is_open || stored.metadata.updated.is_some_and(is_silent)
}

/// The sessions that have gone on since they were distilled. The oldest come first, so that a later one can
/// take back an earlier one's rule.
fn pending<'a>(sessions: &'a Sessions, store: &Store) -> Result<Vec<&'a StoredSession>> {
    let mut pending = Vec::new();
    for stored in sessions.conversations() {
        // The machine that a session was worked on distils it, and its memories come along.
        if stored.source.machine.is_none()
            && store.distilled_mark(&stored.name)? != Some(mark(stored))
        {
            pending.push(stored);
        }
    }
    pending.sort_by_key(|stored| stored.metadata.started);
    Ok(pending)
}

/// The new memories of a session that nobody named. `None` if it is passed over.
fn distill_stored(
    access: Access<'_>,
    store: &Store,
    stored: &StoredSession,
) -> Result<Option<Vec<Memory>>> {
    let view = access.view;
    let Some(source) = view.source(&stored.name)? else { return Ok(None) };
    let added = source.header().and_then(|header| {
        // A session that only changed files here is distilled in the project that it began in.
        if !access.may_read_project(&project_of_session(view, &source, &header)) {
            return Ok(None);
        }
        Ok(Some(distill_session(access, store, &source)?))
    });
    if let Err(error @ Error::Read(_)) = added {
        view.invocation.warn(error);
        return Ok(None);
    }
    added
}
