//! What earlier versions of a transcript held travels as a set of events that only grows. Each is known
//! by its fingerprint, so a machine takes those that it lacks and sends those that the remote lacks.

use std::ops::ControlFlow;

use foldhash::HashSet;
use segue_history::{Result, Sessions, Titles};
use segue_session::{Event, LineRange, REDACTION_VERSION, Redacted, SessionName};
use segue_store::StoredSession;
use segue_store::wire::{self, fingerprint};

use super::sessions::{Mark, RUN_BYTES, add_to_run};
use super::{Run, hashed};
use crate::remote::bundle::Fault;
use crate::remote::{HeldSuperseded, Item, Position};

/// The most events in one item, whose fingerprints every machine keeps.
const MAX_RUN_EVENTS: usize = 4096;

impl Run<'_> {
    /// Exchanges the superseded events of every session that has some, here or in the remote.
    /// Those that have just `arrived` may have some that `sessions` does not know of.
    pub(super) fn exchange_superseded(
        &mut self,
        sessions: &Sessions,
        arrived: &[SessionName],
    ) -> Result<()> {
        let mut names: Vec<SessionName> = self.holdings.superseded.keys().cloned().collect();
        names.extend_from_slice(arrived);
        for stored in sessions.stored() {
            if stored.superseded.events > 0 {
                names.push(stored.name.clone());
            }
        }
        names.retain(|name| {
            !self.withheld.contains(name)
                && sessions.get(name).is_none_or(|session| session.skip.is_none())
        });
        if names.is_empty() {
            return Ok(());
        }
        names.sort();
        names.dedup();

        let marks = self.store.marks::<Mark>()?;
        for name in names {
            let Some(mut stored) = self.store.stored(&name)? else { continue };
            let held = self.holdings.superseded.get(&name).cloned().unwrap_or_default();
            let mut in_remote: HashSet<u64> =
                held.iter().flat_map(|held| held.fingerprints.iter().copied()).collect();
            if !held.is_empty() {
                let mark = match marks.get(&stored.id) {
                    Some(mark) => *mark,
                    None => self.mark(&name, &mut Titles::default())?,
                };
                stored = self.take_superseded(stored, &held, mark)?;
            }
            for held in held.iter().filter(|held| held.redaction < REDACTION_VERSION.into()) {
                in_remote.extend(self.redact_again(&name, held)?);
            }
            self.send_superseded(&stored, &in_remote)?;
        }
        Ok(())
    }

    /// Returns the session as it then is.
    fn take_superseded(
        &mut self,
        mut stored: StoredSession,
        held: &[HeldSuperseded],
        mark: Mark,
    ) -> Result<StoredSession> {
        // The store drops events whose words it has. Without the mark they would be fetched at each sync.
        let state = hashed(&Vec::from_iter(held.iter().map(|held| &held.fingerprints)));
        if mark.superseded == state {
            return Ok(stored);
        }
        let mut own = HashSet::default();
        self.store.read_superseded(&stored, LineRange::ALL, |event| {
            own.insert(fingerprint(&event));
            ControlFlow::Continue(())
        })?;
        let mut has_all = true;
        for held in held {
            if held.fingerprints.iter().all(|fingerprint| own.contains(fingerprint)) {
                continue;
            }
            match self.superseded_at(held.position)? {
                Some(events) => stored = self.store.add_superseded(&stored, events)?,
                None => has_all = false,
            }
        }
        if has_all {
            self.store.keep_mark(&stored, &Mark { superseded: state, ..mark })?;
        }
        Ok(stored)
    }

    /// Sends an item again by today's rules, so that the old one can go. Returns its new fingerprints.
    fn redact_again(&mut self, name: &SessionName, held: &HeldSuperseded) -> Result<Vec<u64>> {
        let Some(events) = self.superseded_at(held.position)? else { return Ok(Vec::new()) };
        // With the old ones among them, a machine that has not been upgraded sends nothing anew.
        let mut fingerprints = held.fingerprints.clone();
        let mut run = Vec::new();
        for event in events.into_iter().map(Redacted::new) {
            fingerprints.push(fingerprint(&event));
            add_to_run(&mut run, &event);
        }
        fingerprints.sort_unstable();
        fingerprints.dedup();
        let item = Item::Superseded { session: name.clone(), fingerprints: fingerprints.clone() };
        self.exchange.add(item, &run)?;
        Ok(fingerprints)
    }

    fn send_superseded(&mut self, stored: &StoredSession, in_remote: &HashSet<u64>) -> Result<()> {
        let mut fingerprints = Vec::new();
        let mut run = Vec::new();
        let mut send = |fingerprints: &mut Vec<u64>, run: &mut Vec<u8>| {
            let fingerprints = std::mem::take(fingerprints);
            let item = Item::Superseded { session: stored.name.clone(), fingerprints };
            self.exchange.add(item, &std::mem::take(run))
        };
        let mut sent = Ok(());
        self.store.read_superseded(stored, LineRange::ALL, |event| {
            let event = Redacted::stored(event, stored.source.versions.redaction);
            if !in_remote.contains(&fingerprint(&event)) {
                fingerprints.push(fingerprint(&event));
                add_to_run(&mut run, &event);
            }
            if run.len() >= RUN_BYTES || fingerprints.len() >= MAX_RUN_EVENTS {
                sent = send(&mut fingerprints, &mut run);
            }
            if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        if sent.is_ok() && !run.is_empty() {
            sent = send(&mut fingerprints, &mut run);
        }
        if let Err(crate::remote::Error::TooLarge) = sent {
            self.history.view().invocation.warn(format!(
                "an earlier version of {} was not sent: one of its events is larger than a bundle may be",
                stored.name
            ));
            return Ok(());
        }
        Ok(sent?)
    }

    /// The events of an item. `None` if its bundle is gone, or is skipped.
    fn superseded_at(&mut self, position: Position) -> Result<Option<Vec<Event<'static>>>> {
        let Some(run) = self.exchange.payload(position)? else { return Ok(None) };
        let mut events = Vec::new();
        for event in serde_json::Deserializer::from_slice(&run).into_iter::<wire::Event<'_>>() {
            let Ok(event) = event else {
                self.exchange.refuse(position, Fault::Damaged);
                return Ok(None);
            };
            events.push(Event::from(event).into_owned());
        }
        Ok(Some(events))
    }
}
