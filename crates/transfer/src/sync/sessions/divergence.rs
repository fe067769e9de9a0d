//! A session that went on in two ways keeps both.
//!
//! A machine's own events stay those of its transcript, or else of the remote's greatest state. What any other
//! state has beyond the point where the two part ways becomes superseded events, which reach every machine.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use foldhash::HashSet;
use segue_history::{Result, Titles};
use segue_session::{Event, SessionName};
use segue_store::{Seen, StoredSession};

use super::compare::SessionDiff;
use super::payload::read_events;
use super::state::SyncState;
use super::superseded::{SupersededWriter, keep_superseded};
use crate::remote::{EventsHash, ItemId};
use crate::sync::noted::Noted;
use crate::sync::syncer::Syncer;

/// What came of comparing states event by event.
pub(in crate::sync) struct Merged {
    /// To be saved once all that was sent is on the remote.
    pub(in crate::sync) compared: Noted,
    /// The sessions that got events from another state.
    pub(in crate::sync) enlarged: Vec<SessionName>,
    /// Those of which this machine's continuation was sent beside the remote's.
    pub(in crate::sync) sent: Vec<SessionName>,
    /// Those with rival states that this machine has not made safe.
    pub(in crate::sync) unmerged: HashSet<SessionName>,
}

/// A state in the remote that this machine has compared with its own.
#[derive(Hash)]
enum Compared<'a> {
    /// This machine has all that the state has.
    Taken(&'a SessionName, EventsHash),
    /// The remote has all that this machine's state has beyond that one.
    Sent { session: &'a SessionName, own: EventsHash, theirs: EventsHash },
}

/// Comes after the better states have been taken and sent.
pub(in crate::sync) fn merge(syncer: &mut Syncer<'_>, diff: &SessionDiff<'_>) -> Result<Merged> {
    let mut merged = Merged {
        compared: Noted::compared_states(syncer)?,
        enlarged: Vec::new(),
        sent: Vec::new(),
        unmerged: syncer.remote.rivals.keys().cloned().collect(),
    };
    let exchanged = diff.outgoing.iter().chain(&diff.outranked).map(|stored| &stored.name);
    let names =
        BTreeSet::from_iter(exchanged.chain(&diff.incoming).chain(&merged.unmerged).cloned());
    let outranked = HashSet::from_iter(diff.outranked.iter().map(|stored| &stored.name));
    let states = if names.is_empty() { Default::default() } else { syncer.store.marks()? };

    let mut in_use = Vec::new();
    for name in names.iter().filter(|name| syncer.may_exchange(name)).collect::<Vec<_>>() {
        let Some(stored) = syncer.store.stored(name)? else { continue };
        let own: SyncState = match states.get(&stored.id) {
            Some(state) => *state,
            None => SyncState::compute(syncer, name, &mut Titles::default())?,
        };
        let mut is_safe = syncer.exchange.has_consent();
        if is_safe && outranked.contains(name) {
            let theirs = syncer.remote.sessions[name].events;
            let key = Compared::Sent { session: name, own: own.events, theirs };
            is_safe =
                merged.compared.contains(&key) || merged.send_rest(syncer, &stored, theirs)?;
            if is_safe {
                merged.compared.insert(&key);
                in_use.push(key);
            }
        }
        for events in syncer.remote.tips(name).into_iter().chain([own.events]) {
            let key = Compared::Taken(name, events);
            let is_new_here = syncer.local.get(name).is_none();
            let is_known = events == own.events || (merged.compared.contains(&key) && !is_new_here);
            if is_known || merged.take_rest(syncer, name, events)? {
                merged.compared.insert(&key);
                in_use.push(key);
            } else {
                is_safe = false;
            }
        }
        if is_safe {
            merged.unmerged.remove(name);
        }
    }
    let holding = syncer.remote.sessions.iter().map(|(name, it)| Compared::Taken(name, it.events));
    merged.compared.retain(holding.chain(in_use));
    Ok(merged)
}

impl Merged {
    /// Stores what a state in the remote has beyond this machine's. False if that could not be read.
    fn take_rest(
        &mut self,
        syncer: &mut Syncer<'_>,
        name: &SessionName,
        state: EventsHash,
    ) -> Result<bool> {
        let Some(stored) = syncer.store.stored(name)? else { return Ok(false) };
        let mut seen = Seen::default();
        syncer.store.read(&stored, 0, &mut |event: Event<'_>| {
            seen.add(&event);
            ControlFlow::Continue(())
        })?;
        let mut fork = Fork::new(seen);
        let mut rest = Vec::new();
        let is_whole = read_events(syncer, &chunks_of(syncer, name, state), |event| {
            if fork.is_passed_by(&event) {
                rest.push(event.into_owned());
            }
            ControlFlow::Continue(())
        })?;
        if !rest.is_empty()
            && keep_superseded(syncer, &stored, rest)?.superseded != stored.superseded
        {
            self.enlarged.push(name.clone());
        }
        Ok(is_whole)
    }

    /// Sends what this machine has beyond the remote's greatest state. False if that could not be read.
    fn send_rest(
        &mut self,
        syncer: &mut Syncer<'_>,
        stored: &StoredSession,
        theirs: EventsHash,
    ) -> Result<bool> {
        let mut seen = Seen::default();
        let is_whole = read_events(syncer, &chunks_of(syncer, &stored.name, theirs), |event| {
            seen.add(&event);
            ControlFlow::Continue(())
        })?;
        if !is_whole {
            return Ok(false);
        }
        let mut fork = Fork::new(seen);
        let store = syncer.store;
        let mut writer = SupersededWriter::new(syncer, stored);
        store.read(stored, 0, &mut |event: Event<'_>| {
            if fork.is_passed_by(&event) { writer.push(event) } else { ControlFlow::Continue(()) }
        })?;
        if writer.finish()? > 0 {
            self.sent.push(stored.name.clone());
        }
        Ok(true)
    }
}

fn chunks_of(syncer: &Syncer<'_>, name: &SessionName, state: EventsHash) -> Vec<ItemId> {
    syncer.remote.path(name, EventsHash::START, state).unwrap_or_default()
}

/// Finds the point at which one copy's events leave what another has.
struct Fork {
    other: Seen,
    is_passed: bool,
}

impl Fork {
    fn new(other: Seen) -> Self {
        Self { other, is_passed: false }
    }

    /// Whether the next event is at that point or after it.
    fn is_passed_by(&mut self, event: &Event<'_>) -> bool {
        self.is_passed = self.is_passed || !self.other.has(event);
        self.is_passed
    }
}
