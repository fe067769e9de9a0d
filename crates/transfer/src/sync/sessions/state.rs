//! How a stored session stands in the remote's terms.

use std::ops::ControlFlow;

use segue_history::{Result, Titles};
use segue_session::{Event, ParseResult, SessionName};
use segue_store::{Archived, Error as StoreError, Store, StoredSession, wire};
use serde::{Deserialize, Serialize};

use crate::remote::{EventsHash, Rank};
use crate::sync::syncer::{Syncer, stable_hash};

/// What a sync compares of a session. It takes reading all events, so the store keeps it until the session changes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct SyncState {
    pub(super) events: EventsHash,
    pub(super) rank: Rank,
    /// A hash of the remote's superseded events, as they were when they were last taken in.
    #[serde(default)]
    pub(super) superseded: u64,
}

impl SyncState {
    pub(super) fn new(
        syncer: &Syncer<'_>,
        stored: &StoredSession,
        events: EventsHash,
        parsed: &ParseResult,
    ) -> Self {
        let source = &stored.source;
        let is_unpacked = source.is_carried() && source.machine.is_none();
        let rank = Rank {
            updated: parsed.header.updated.map_or(0, |time| time.as_microsecond()),
            last_line: parsed.last_line.0,
            // A copy from a pack has had its paths moved, and gives way to the original.
            versions: if is_unpacked { 0 } else { source.versions.packed() },
            is_first_hand: is_first_hand(syncer, stored),
            state: stable_hash(&(events, wire::ParseResult::from(parsed.clone()))),
        };
        Self { events, rank, superseded: 0 }
    }

    /// Works it out for a stored session, and has the store keep it.
    pub(super) fn compute(
        syncer: &Syncer<'_>,
        name: &SessionName,
        titles: &mut Titles,
    ) -> Result<Self> {
        let Archived { stored, parsed } = with_title(syncer, name, titles)?;
        let state =
            Self::new(syncer, &stored, hash_events(syncer.store, &stored, |_| ())?, &parsed);
        syncer.store.keep_mark(&stored, &state)?;
        Ok(state)
    }
}

/// Whether a session was read from a transcript that is still here.
pub(super) fn is_first_hand(syncer: &Syncer<'_>, stored: &StoredSession) -> bool {
    !stored.source.is_carried()
        && syncer.local.get(&stored.name).is_some_and(|session| session.transcript.is_some())
}

/// An archived session, with any title that its agent keeps outside the transcript.
pub(super) fn with_title(
    syncer: &Syncer<'_>,
    name: &SessionName,
    titles: &mut Titles,
) -> Result<Archived> {
    let mut archived = syncer.store.archived(name)?.ok_or(StoreError::WriteConflict)?;
    archived.parsed = archived.stored.redacted(archived.parsed).into_inner();
    if let Some(title) = titles.given(syncer.view, name) {
        archived.parsed.header.title = Some(title);
    }
    Ok(archived)
}

/// The hash of all of a session's events. `each` gets the hash after each one.
pub(super) fn hash_events(
    store: &Store,
    stored: &StoredSession,
    mut each: impl FnMut(EventsHash),
) -> Result<EventsHash> {
    let mut hash = EventsHash::START;
    store.read(stored, 0, &mut |event: Event<'_>| {
        hash = hash_after(hash, &stored.redacted(event));
        each(hash);
        ControlFlow::Continue(())
    })?;
    Ok(hash)
}

pub(super) fn hash_after(before: EventsHash, event: &Event<'_>) -> EventsHash {
    EventsHash(wire::digest_after(before.0, event))
}
