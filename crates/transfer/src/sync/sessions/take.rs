//! Stores the sessions of which the remote has a better state.

use std::ops::ControlFlow;

use segue_config::machine_name;
use segue_history::Result;
use segue_history::archive::{Arrival, Ingest, Pace};
use segue_session::{Line, ParseResult, SessionName, Sink};
use segue_store::{Machine, StoredSession};

use super::compare::SessionDiff;
use super::payload::{SessionDetails, read_events};
use super::state::SyncState;
use crate::remote::{EventsHash, ItemId, RemoteSession};
use crate::sync::noted::Noted;
use crate::sync::syncer::Syncer;

/// What is to be read for one session.
struct Download<'a> {
    name: &'a SessionName,
    /// What the store has of it.
    stored: Option<StoredSession>,
    chunks: Vec<ItemId>,
    /// The chunks follow the stored events. Otherwise they are all that the session has.
    is_append: bool,
    /// They replace events that may hold a secret which only the transcript gave away.
    is_better_redacted: bool,
}

/// Returns how many were stored, without subagents.
pub(in crate::sync) fn take(syncer: &mut Syncer<'_>, diff: &SessionDiff<'_>) -> Result<usize> {
    let downloads = plan_downloads(syncer, diff)?;
    let chunks = downloads.iter().flat_map(|download| &download.chunks);
    syncer.progress.begin("Storing", chunks.map(|id| syncer.exchange.bytes(*id)).sum());

    let store = syncer.store;
    let triage = syncer.view.triage(None)?;
    let ingest = Ingest { store, triage: &triage, pace: &Pace::WHOLE };
    let mut declined = Noted::declined_sessions(syncer)?;
    let mut taken = 0;
    for Download { name, stored, chunks, is_append, is_better_redacted } in downloads {
        let RemoteSession { ref parent, events, rank, id } = syncer.remote.sessions[name];
        let Some(details) = syncer.exchange.read_json::<SessionDetails>(id)? else { continue };
        let arrival = Arrival {
            machine: label_of(syncer, &details)?,
            parsed: ParseResult::from(details.parsed),
            checkout: details.checkout,
            files: details.files,
        };
        if is_excluded(syncer, &arrival)
            || parent.as_ref().is_some_and(|parent| declined.contains(parent))
        {
            declined.insert(name);
            continue;
        }
        let is_subagent = parent.is_some();
        let draft = match &stored {
            Some(stored) if is_append => ingest.draft_after(stored)?,
            stored => ingest.draft(name, stored.as_ref()),
        };
        let mut draft = draft.of_archived_events();
        if replay(syncer, &chunks, arrival.parsed.last_line, &mut draft)? {
            if is_better_redacted {
                store.note_redacted(name)?;
            }
            let stored = draft.commit_synced(arrival)?;
            store.keep_mark(&stored, &SyncState { events, rank, superseded: 0 })?;
            taken += usize::from(!is_subagent);
        }
    }
    declined.save(store)?;
    Ok(taken)
}

fn plan_downloads<'a>(syncer: &Syncer<'_>, diff: &'a SessionDiff<'_>) -> Result<Vec<Download<'a>>> {
    let remote = &syncer.remote;
    let mut downloads = Vec::new();
    for name in &diff.incoming {
        let stored = syncer.store.stored(name)?;
        let goal = remote.sessions[name].events;
        let own = stored.as_ref().and_then(|stored| diff.states.get(&stored.id));
        let rest = own.and_then(|own| remote.path(name, own.events, goal));
        let is_append = rest.is_some();
        let is_better_redacted = !is_append && own.is_some_and(|own| !own.rank.is_fully_redacted());
        let chunks =
            rest.or_else(|| remote.path(name, EventsHash::START, goal)).unwrap_or_default();
        downloads.push(Download { name, stored, chunks, is_append, is_better_redacted });
    }
    Ok(downloads)
}

/// What the machine that read a session is called here.
fn label_of(syncer: &Syncer<'_>, details: &SessionDetails) -> Result<String> {
    let name = machine_name(&details.machine);
    match details.machine_id {
        Some(id) => Ok(syncer.store.label(&Machine { id, name }, &syncer.machine)?),
        None => Ok(name),
    }
}

/// Whether a session began in a project that is excluded here, or changed one's files.
fn is_excluded(syncer: &Syncer<'_>, arrival: &Arrival) -> bool {
    let changed =
        arrival.files.iter().filter_map(|file| file.within.as_ref()).map(|(checkout, _)| checkout);
    changed.chain(&arrival.checkout).any(|checkout| syncer.excluded.covers(checkout))
        || syncer
            .excluded
            .patterns
            .cover_session(arrival.parsed.header.cwd.as_deref(), &arrival.files)
}

/// Passes on the events of these chunks. Returns false if some could not be had, or are out of order.
fn replay(
    syncer: &mut Syncer<'_>,
    chunks: &[ItemId],
    last_line: Line,
    sink: &mut dyn Sink,
) -> Result<bool> {
    let mut line = Line(0);
    for &id in chunks {
        let is_read = read_events(syncer, &[id], |event| {
            if !(line..=last_line).contains(&event.line) {
                return ControlFlow::Break(());
            }
            line = event.line;
            sink.event(event)
        })?;
        if !is_read {
            return Ok(false);
        }
        syncer.progress.advance(syncer.exchange.bytes(id));
    }
    Ok(true)
}
