//! What earlier versions of a transcript held travels as a set of events that only grows. Each is known
//! by its fingerprint, so a machine takes those that it lacks and sends those that the remote lacks.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::HashSet;
use segue_history::{Result, Titles};
use segue_session::{Event, LineRange, REDACTION_VERSION, Redacted, SessionName};
use segue_store::StoredSession;
use segue_store::wire::fingerprint;

use super::payload::{EventLines, events_in};
use super::state::SyncState;
use crate::remote::{Item, ItemId, RemoteSuperseded, SyncError};
use crate::sync::syncer::{Syncer, stable_hash};

/// The most events in one item, whose fingerprints every machine keeps.
const MAX_ITEM_EVENTS: usize = 4096;

/// Exchanges the superseded events of every session that has some, here or in the remote.
/// Those that have just `arrived` may have got some by that.
pub(in crate::sync) fn exchange_superseded(
    syncer: &mut Syncer<'_>,
    arrived: &[SessionName],
) -> Result<()> {
    let own = syncer
        .local
        .stored()
        .filter(|stored| stored.superseded.events > 0)
        .map(|stored| &stored.name);
    let mut names =
        BTreeSet::from_iter(own.chain(arrived).chain(syncer.remote.superseded.keys()).cloned());
    names.retain(|name| {
        !syncer.withheld.contains(name)
            && syncer.local.get(name).is_none_or(|session| session.skip.is_none())
    });
    if names.is_empty() {
        return Ok(());
    }

    let states = syncer.store.marks::<SyncState>()?;
    for name in names {
        let Some(mut stored) = syncer.store.stored(&name)? else { continue };
        let items = syncer.remote.superseded.get(&name).cloned().unwrap_or_default();
        if !items.is_empty() {
            let state = match states.get(&stored.id) {
                Some(state) => *state,
                None => SyncState::compute(syncer, &name, &mut Titles::default())?,
            };
            stored = take(syncer, stored, &items, state)?;
        }
        let mut in_remote = HashSet::default();
        for item in &items {
            in_remote.extend(&item.fingerprints);
            if item.redaction < REDACTION_VERSION.into() {
                in_remote.extend(redact_again(syncer, &name, item)?);
            }
        }
        send(syncer, &stored, &in_remote)?;
    }
    Ok(())
}

/// Stores the events that this machine lacks, and returns the session as it then is.
fn take(
    syncer: &mut Syncer<'_>,
    mut stored: StoredSession,
    items: &[RemoteSuperseded],
    state: SyncState,
) -> Result<StoredSession> {
    // The store drops events whose words it has. Without this hash they would be fetched at each sync.
    let offered = stable_hash(&Vec::from_iter(items.iter().map(|item| &item.fingerprints)));
    if state.superseded == offered {
        return Ok(stored);
    }
    let mut own = HashSet::default();
    syncer.store.read_superseded(&stored, LineRange::ALL, |event| {
        own.insert(fingerprint(&event));
        ControlFlow::Continue(())
    })?;
    let mut has_all = true;
    for item in items {
        if item.fingerprints.iter().all(|fingerprint| own.contains(fingerprint)) {
            continue;
        }
        match fetch(syncer, item.id)? {
            Some(events) => stored = syncer.store.add_superseded(&stored, events)?,
            None => has_all = false,
        }
    }
    if has_all {
        syncer.store.keep_mark(&stored, &SyncState { superseded: offered, ..state })?;
    }
    Ok(stored)
}

/// Sends an item again by today's rules, so that the old one can go. Returns its new fingerprints.
fn redact_again(
    syncer: &mut Syncer<'_>,
    name: &SessionName,
    item: &RemoteSuperseded,
) -> Result<Vec<u64>> {
    let Some(events) = fetch(syncer, item.id)? else { return Ok(Vec::new()) };
    // With the old ones among them, a machine that has not been upgraded sends nothing anew.
    let mut fingerprints = item.fingerprints.clone();
    let mut lines = EventLines::default();
    for event in events.into_iter().map(Redacted::new) {
        fingerprints.push(fingerprint(&event));
        lines.push(&event);
    }
    fingerprints.sort_unstable();
    fingerprints.dedup();
    let item = Item::Superseded { session: name.clone(), fingerprints: fingerprints.clone() };
    syncer.exchange.add(item, &lines.take())?;
    Ok(fingerprints)
}

fn send(syncer: &mut Syncer<'_>, stored: &StoredSession, in_remote: &HashSet<u64>) -> Result<()> {
    let mut send_item = |fingerprints: &mut Vec<u64>, lines: &mut EventLines| {
        let fingerprints = std::mem::take(fingerprints);
        syncer
            .exchange
            .add(Item::Superseded { session: stored.name.clone(), fingerprints }, &lines.take())
    };
    let mut fingerprints = Vec::new();
    let mut lines = EventLines::default();
    let mut sent = Ok(());
    syncer.store.read_superseded(stored, LineRange::ALL, |event| {
        let event = stored.redacted(event);
        let fingerprint = fingerprint(&event);
        if !in_remote.contains(&fingerprint) {
            fingerprints.push(fingerprint);
            lines.push(&event);
        }
        if lines.is_full() || fingerprints.len() >= MAX_ITEM_EVENTS {
            sent = send_item(&mut fingerprints, &mut lines);
        }
        if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    if !lines.is_empty() {
        sent = send_item(&mut fingerprints, &mut lines);
    }
    if let Err(SyncError::TooLarge) = sent {
        syncer.warn(format!(
            "an earlier version of {} was not sent: one of its events is larger than a bundle may be",
            stored.name
        ));
        return Ok(());
    }
    Ok(sent?)
}

/// The events of an item. `None` if its bundle is gone, or is skipped.
fn fetch(syncer: &mut Syncer<'_>, id: ItemId) -> Result<Option<Vec<Event<'static>>>> {
    let Some(payload) = syncer.exchange.payload(id)? else { return Ok(None) };
    let mut events = Vec::new();
    for event in events_in(&payload) {
        let Ok(event) = event else {
            syncer.exchange.refuse(id);
            return Ok(None);
        };
        events.push(event.into_owned());
    }
    Ok(Some(events))
}
