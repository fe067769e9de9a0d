//! What earlier versions of a transcript held travels as a set of events that only grows. Each is known
//! by its fingerprint, so a machine takes those that it lacks and sends those that the remote lacks.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::HashSet;
use segue_history::{Result, Titles};
use segue_session::{Event, LineRange, SessionName};
use segue_store::wire::fingerprint;
use segue_store::{Seen, StoredSession};

use super::compare::SessionDiff;
use super::payload::{EventLines, read_events};
use super::state::SyncState;
use crate::remote::{Item, ItemId, RemoteSuperseded, SyncError};
use crate::sync::syncer::{Syncer, stable_hash};

/// The most events in one item, whose fingerprints every machine keeps.
const MAX_ITEM_EVENTS: usize = 4096;

/// Exchanges the superseded events of every session that has some, here or in the remote.
/// Those that this sync has `changed` may have got some by that.
pub(in crate::sync) fn exchange_superseded(
    syncer: &mut Syncer<'_>,
    diff: &SessionDiff<'_>,
    changed: &[&SessionName],
) -> Result<()> {
    let own = syncer
        .local
        .stored()
        .filter(|stored| stored.superseded.events > 0)
        .map(|stored| &stored.name);
    let mut names = BTreeSet::from_iter(
        own.chain(changed.iter().copied()).chain(syncer.remote.superseded.keys()).cloned(),
    );
    names.retain(|name| syncer.may_exchange(name));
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
            let is_outranked = diff.outranked.iter().any(|other| other.name == name);
            stored = take(syncer, stored, &items, state, is_outranked)?;
        }
        if syncer.exchange.has_consent() {
            let store = syncer.store;
            let mut writer = SupersededWriter::new(syncer, &stored);
            store.read_superseded(&stored, LineRange::ALL, |event| writer.push(event))?;
            writer.finish()?;
        }
    }
    Ok(())
}

/// Stores the events that this machine lacks, and returns the session as it then is.
fn take(
    syncer: &mut Syncer<'_>,
    mut stored: StoredSession,
    items: &[RemoteSuperseded],
    state: SyncState,
    is_outranked: bool,
) -> Result<StoredSession> {
    // The store drops events whose words it has. Without this hash they would be fetched at each sync.
    let offered = stable_hash(&Vec::from_iter(items.iter().map(|item| &item.fingerprints)));
    if state.superseded == offered {
        return Ok(stored);
    }
    let mut own = HashSet::default();
    let mut note = |event: Event<'_>| {
        own.insert(fingerprint(&event));
        ControlFlow::Continue(())
    };
    // The remote has this machine's own continuation among the superseded events.
    if is_outranked {
        syncer.store.read(&stored, 0, &mut note)?;
    }
    syncer.store.read_superseded(&stored, LineRange::ALL, note)?;
    let mut has_all = true;
    for item in items {
        if item.fingerprints.iter().all(|fingerprint| own.contains(fingerprint)) {
            continue;
        }
        match fetch(syncer, item.id)? {
            Some(events) => stored = keep_superseded(syncer, &stored, events)?,
            None => has_all = false,
        }
    }
    if has_all {
        syncer.store.keep_mark(&stored, &SyncState { superseded: offered, ..state })?;
    }
    Ok(stored)
}

/// Stores events of another copy of a session as superseded ones, and returns the session as it then is.
pub(super) fn keep_superseded(
    syncer: &Syncer<'_>,
    stored: &StoredSession,
    events: Vec<Event<'_>>,
) -> Result<StoredSession> {
    let mut seen = Seen::default();
    for event in &events {
        seen.add(event);
    }
    let enlarged = syncer.store.add_superseded(stored, events)?;
    syncer.store.note_merged(&stored.name, seen)?;
    Ok(enlarged)
}

/// The events of an item. `None` if its bundle is gone, or is skipped.
fn fetch(syncer: &mut Syncer<'_>, id: ItemId) -> Result<Option<Vec<Event<'static>>>> {
    let mut events = Vec::new();
    let is_whole = read_events(syncer, &[id], |event| {
        events.push(event.into_owned());
        ControlFlow::Continue(())
    })?;
    Ok(if is_whole { Some(events) } else { None })
}

/// Sends events of a stored session as superseded ones, unless the remote has them as such.
pub(super) struct SupersededWriter<'a, 's> {
    syncer: &'a mut Syncer<'s>,
    stored: &'a StoredSession,
    in_remote: HashSet<u64>,
    fingerprints: Vec<u64>,
    lines: EventLines,
    /// How many events have been sent.
    sent: std::result::Result<usize, SyncError>,
}

impl<'a, 's> SupersededWriter<'a, 's> {
    pub(super) fn new(syncer: &'a mut Syncer<'s>, stored: &'a StoredSession) -> Self {
        let items = syncer.remote.superseded.get(&stored.name).into_iter().flatten();
        let in_remote = items.flat_map(|item| &item.fingerprints).copied().collect();
        let (fingerprints, lines) = Default::default();
        Self { syncer, stored, in_remote, fingerprints, lines, sent: Ok(0) }
    }

    /// Breaks once a write has failed.
    pub(super) fn push(&mut self, event: Event<'_>) -> ControlFlow<()> {
        let event = self.stored.redacted(event);
        let fingerprint = fingerprint(&event);
        if !event.text.is_empty() && !self.in_remote.contains(&fingerprint) {
            self.fingerprints.push(fingerprint);
            self.lines.push(&event);
        }
        if self.lines.is_full() || self.fingerprints.len() >= MAX_ITEM_EVENTS {
            self.send_item();
        }
        if self.sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }

    /// Returns how many events were sent.
    pub(super) fn finish(mut self) -> Result<usize> {
        if !self.lines.is_empty() {
            self.send_item();
        }
        if let Err(SyncError::TooLarge) = self.sent {
            self.syncer.warn(format!(
                "another version of {} was not sent: one of its events is larger than a bundle may be",
                self.stored.name
            ));
            return Ok(0);
        }
        Ok(self.sent?)
    }

    fn send_item(&mut self) {
        let Ok(before) = self.sent else { return };
        let fingerprints = std::mem::take(&mut self.fingerprints);
        let total = before + fingerprints.len();
        let item = Item::Superseded { session: self.stored.name.clone(), fingerprints };
        self.sent = self.syncer.exchange.add(item, &self.lines.take()).map(|()| total);
    }
}
