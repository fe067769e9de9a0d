//! Sends the sessions of which this machine has a better state.

use std::ops::ControlFlow;

use segue_history::{Result, Titles};
use segue_session::{Event, ParseResult, SessionName};
use segue_store::{Archived, StoredSession};

use super::payload::{EventLines, SessionDetails};
use super::state::{SyncState, hash_after, hash_events, is_first_hand, with_title};
use crate::remote::{EventsHash, Item, SyncError};
use crate::sync::syncer::{Syncer, to_json};

/// The first events of a session, as far as the remote has them.
struct Prefix {
    events: u32,
    hash: EventsHash,
}

/// Returns how many were sent, without subagents.
pub(in crate::sync) fn send(syncer: &mut Syncer<'_>, outgoing: &[&StoredSession]) -> Result<usize> {
    let mut sent = 0;
    let mut titles = Titles::default();
    syncer.progress.begin("Sending", outgoing.iter().map(|stored| stored.extent.bytes).sum());
    for session in outgoing {
        let Archived { stored, parsed } = with_title(syncer, &session.name, &mut titles)?;
        match send_events(syncer, &stored)? {
            Some(hash) => {
                send_details(syncer, &stored, parsed, hash)?;
                sent += usize::from(stored.metadata.parent.is_none());
            }
            None => syncer.warn(format!(
                "{} was not sent: one of its events is larger than a bundle may be",
                stored.name
            )),
        }
        syncer.progress.advance(session.extent.bytes);
    }
    Ok(sent)
}

/// Sends the events that the remote lacks, and returns the hash of all. `None` if one is too large to send.
fn send_events(syncer: &mut Syncer<'_>, stored: &StoredSession) -> Result<Option<EventsHash>> {
    let prefix = prefix_in_remote(syncer, stored)?;
    let is_second_hand = !is_first_hand(syncer, stored);
    let mut before = prefix.hash;
    let mut send_chunk = |lines: &mut EventLines, after: EventsHash| {
        let item = Item::Events { session: stored.name.clone(), before, after };
        before = after;
        syncer.exchange.add_state(item, &lines.take(), is_second_hand)
    };
    let mut hash = prefix.hash;
    let mut lines = EventLines::default();
    let mut sent = Ok(());
    syncer.store.read(stored, prefix.events, &mut |event: Event<'_>| {
        let event = stored.redacted(event);
        hash = hash_after(hash, &event);
        lines.push(&event);
        if lines.is_full() {
            sent = send_chunk(&mut lines, hash);
        }
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    if !lines.is_empty() {
        sent = send_chunk(&mut lines, hash);
    }
    match sent {
        Ok(()) => Ok(Some(hash)),
        Err(SyncError::TooLarge) => Ok(None),
        Err(error) => Err(error.into()),
    }
}

fn prefix_in_remote(syncer: &Syncer<'_>, stored: &StoredSession) -> Result<Prefix> {
    let mut prefix = Prefix { events: 0, hash: EventsHash::START };
    let reachable = syncer.remote.reachable(&stored.name);
    if reachable.len() > 1 {
        let mut events = 0;
        hash_events(syncer.store, stored, |hash| {
            events += 1;
            if reachable.contains(&hash) {
                prefix = Prefix { events, hash };
            }
        })?;
    }
    Ok(prefix)
}

fn send_details(
    syncer: &mut Syncer<'_>,
    stored: &StoredSession,
    parsed: ParseResult,
    events: EventsHash,
) -> Result<()> {
    let store = syncer.store;
    let mut files = store.files(stored.id)?;
    for (checkout, _) in files.iter_mut().filter_map(|file| file.within.as_mut()) {
        *checkout = syncer.portable(checkout);
    }
    let checkout = match stored.checkout {
        Some(id) => store.checkout(id)?.map(|checkout| syncer.portable(&checkout)),
        None => None,
    };
    let (machine, machine_id) = machine_of(syncer, stored)?;
    let parent = parsed.header.parent.as_deref().filter(|id| !id.is_empty());
    let parent = parent.map(|id| SessionName::new(stored.name.agent(), id));

    let state = SyncState::new(syncer, stored, events, &parsed);
    let item = Item::Session { session: stored.name.clone(), parent, events, rank: state.rank };
    let details = SessionDetails { machine, machine_id, parsed: parsed.into(), checkout, files };
    syncer.exchange.add_state(item, &to_json(&details), !state.rank.is_first_hand)?;
    Ok(store.keep_mark(stored, &state)?)
}

/// The name of the machine that read a session, and its id if that is known.
fn machine_of(syncer: &Syncer<'_>, stored: &StoredSession) -> Result<(String, Option<u64>)> {
    let Some(label) = &stored.source.machine else {
        return Ok((syncer.machine.name.clone(), Some(syncer.machine.id)));
    };
    Ok(match syncer.store.machine_labelled(label)? {
        Some(machine) => (machine.name, Some(machine.id)),
        None => (label.clone(), None),
    })
}
