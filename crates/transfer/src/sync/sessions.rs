//! A session travels as runs of events and a closing. Only the events that the other side lacks are sent.
//!
//! A session that was read on this machine is never replaced. Once its transcript is gone, it can be added to.

use std::ops::ControlFlow;

use crate::remote::bundle::Fault;
use crate::remote::{Digest, Item, Position, Rank};
use foldhash::{HashMap, HashSet};
use segue_repo::Checkout;
use segue_session::{Event, Line, ParseResult, SessionName, Sink};
use segue_store::{Archived, Error as StoreError, File, SessionId, StoredSession, wire};
use serde::{Deserialize, Serialize};

use super::{Run, hashed};
use segue_config::machine_name;
use segue_history::Titles;
use segue_history::archive::{Arrival, Ingest, Pace};
use segue_history::{Error, Result};

/// A run of events ends once it has this much.
pub(super) const RUN_BYTES: usize = 2 << 20;

/// How a stored session stands in the remote's terms. It is stored.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Mark {
    pub(super) events: Digest,
    pub(super) rank: Rank,
    /// A hash of the remote's superseded events, as they were when they were last taken in.
    #[serde(default)]
    pub(super) superseded: u64,
}

/// All that is sent of a session but its events.
#[derive(Serialize, Deserialize)]
struct Closing {
    machine: String,
    #[serde(rename = "reading")]
    parsed: wire::ParseResult,
    #[serde(rename = "place")]
    checkout: Option<Checkout>,
    files: Vec<File>,
}

pub(super) struct Sessions<'a> {
    pub(super) incoming: Vec<SessionName>,
    pub(super) outgoing: Vec<&'a StoredSession>,
    pub(super) marks: HashMap<SessionId, Mark>,
}

impl Run<'_> {
    pub(super) fn compare_sessions<'a>(
        &self,
        catalog: &'a segue_history::Sessions,
    ) -> Result<Sessions<'a>> {
        let (mut marks, declined, mut titles) =
            (self.store.marks::<Mark>()?, self.declined("sessions")?, Titles::default());
        let (mut outgoing, mut settled) = (Vec::new(), HashSet::default());
        for entry in catalog.iter() {
            let stored = entry.stored.as_deref().filter(|stored| stored.metadata.ending.is_some());
            let (is_behind, is_ahead) = match (stored, self.holdings.sessions.get(&entry.name)) {
                (Some(stored), Some(held)) => {
                    let Mark { rank, events, .. } = match marks.get(&stored.id) {
                        Some(mark) => *mark,
                        None => *marks
                            .entry(stored.id)
                            .insert_entry(self.mark(&stored.name, &mut titles)?)
                            .get(),
                    };
                    let differs = rank.state != held.rank.state;
                    let may_follow = || {
                        stored.source.is_carried()
                            || self.holdings.way(&stored.name, events, held.events).is_some()
                    };
                    (differs && rank < held.rank && may_follow(), differs && rank > held.rank)
                }
                (stored, _) => (stored.is_none(), stored.is_some()),
            };
            settled.extend((!is_behind || entry.transcript.is_some()).then_some(&entry.name));
            let is_sent = is_ahead && !self.withheld.contains(&entry.name) && entry.skip.is_none();
            outgoing.extend(
                stored.filter(|stored| {
                    is_sent && !self.holdings.forgotten.contains_key(&stored.name)
                }),
            );
        }
        let forgotten = self.store.forgotten()?;
        let is_wanted = |name: &&SessionName| {
            !settled.contains(name)
                && !forgotten.contains(name)
                && !declined.has(name)
                && segue_agents::agent(name.agent()).is_some_and(|agent| agent.name == name.agent())
        };
        let mut incoming = Vec::from_iter(self.holdings.sessions.keys().filter(is_wanted).cloned());
        incoming.sort_by_key(|name| {
            (
                self.holdings.sessions[name].parent.is_some(),
                std::cmp::Reverse(self.holdings.sessions[name].rank),
            )
        });
        outgoing.sort_by_key(|stored| std::cmp::Reverse(stored.metadata.updated));
        Ok(Sessions { incoming, outgoing, marks })
    }

    /// Returns how many were stored, without subagents.
    pub(super) fn take_sessions(
        &mut self,
        incoming: &[SessionName],
        marks: &HashMap<SessionId, Mark>,
    ) -> Result<usize> {
        let (history, store, forgotten) = (self.history, self.store, self.store.forgotten()?);
        let (triage, mut declined, mut taken) =
            (history.view().triage(None)?, self.declined("sessions")?, 0);
        let ingest = Ingest { store, triage: &triage, pace: &Pace::WHOLE };
        let mut planned = Vec::new();
        for name in incoming.iter().filter(|name| !forgotten.contains(name)) {
            let (known, held) = (store.stored(name)?, &self.holdings.sessions[name]);
            let own = known.as_ref().and_then(|known| marks.get(&known.id));
            let append = own.and_then(|own| self.holdings.way(name, own.events, held.events));
            let is_append = append.is_some();
            let way = append
                .or_else(|| self.holdings.way(name, Digest::default(), held.events))
                .unwrap_or_default();
            planned.push((name, known, is_append, way));
        }
        let total = planned
            .iter()
            .flat_map(|(.., way)| way)
            .map(|position| self.exchange.bytes(*position))
            .sum();
        self.progress.begin("Storing", total);
        for (name, known, is_append, way) in planned {
            let held = &self.holdings.sessions[name];
            let (mark, parent) =
                (Mark { events: held.events, rank: held.rank, superseded: 0 }, held.parent.clone());
            let Some(Closing { machine, parsed, checkout, files }) = self.read(held.position)?
            else {
                continue;
            };
            let parsed = ParseResult::from(parsed);
            let mut checkouts =
                files.iter().filter_map(|file| Some(&file.within.as_ref()?.0)).chain(&checkout);
            if checkouts.any(|checkout| self.excluded.covers(checkout))
                || self.excluded.patterns.cover_session(parsed.header.cwd.as_deref(), &files)
                || parent.iter().any(|parent| declined.has(parent))
            {
                declined.add(name);
                continue;
            }
            let mut draft = match &known {
                Some(known) if is_append => ingest.draft_after(known)?,
                known => ingest.draft(name, known.as_ref()),
            };
            if self.replay(&way, parsed.last_line, &mut draft)? {
                let arrival = Arrival { machine: machine_name(&machine), parsed, checkout, files };
                store.keep_mark(&draft.commit_synced(arrival)?, &mark)?;
                taken += usize::from(parent.is_none());
            }
        }
        declined.keep(store).map(|()| taken)
    }

    pub(super) fn send_sessions(&mut self, outgoing: &[&StoredSession]) -> Result<()> {
        let (forgotten, mut titles) = (self.store.forgotten()?, Titles::default());
        self.progress.begin("Sending", outgoing.iter().map(|stored| stored.extent.bytes).sum());
        for stored in outgoing.iter().filter(|stored| !forgotten.contains(&stored.name)) {
            self.send_session(&stored.name, &mut titles)?;
            self.progress.advance(stored.extent.bytes);
        }
        Ok(())
    }

    fn send_session(&mut self, name: &SessionName, titles: &mut Titles) -> Result<()> {
        let Archived { stored, parsed } = self.archived(name, titles)?;
        let (store, reached) = (self.store, self.holdings.reached(name));
        // How many of its events the remote has, and their digest.
        let (mut first, mut before) = (0, Digest::default());
        if reached.len() > 1 {
            self.digest(&stored, |count, digest| {
                if reached.contains(&digest) {
                    (first, before) = (count, digest);
                }
            })?;
        }
        let (mut after, mut run, mut sent) = (before, Vec::new(), Ok(()));
        let mut close = |run: &mut Vec<u8>, after: Digest| {
            let item = Item::Events {
                session: name.clone(),
                before: std::mem::replace(&mut before, after),
                after,
            };
            self.exchange.add(item, run).map(|()| run.clear())
        };
        store.read(&stored, first, &mut |event: Event<'_>| {
            after = digested(after, &event);
            add_to_run(&mut run, &event);
            if run.len() >= RUN_BYTES {
                sent = close(&mut run, after);
            }
            if sent.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        match sent.and_then(|()| if run.is_empty() { Ok(()) } else { close(&mut run, after) }) {
            Err(crate::remote::Error::TooLarge) => {
                self.history.view().invocation.warn(format!(
                    "{name} was not sent: one of its events is larger than a bundle may be"
                ));
                return Ok(());
            }
            sent => sent?,
        }

        let (mark, mut files) = (Mark::of(&stored, after, &parsed), store.files(stored.id)?);
        files
            .iter_mut()
            .filter_map(|file| file.within.as_mut())
            .for_each(|(checkout, _)| *checkout = self.leaving(checkout));
        let checkout = stored
            .checkout
            .map(|id| store.checkout(id))
            .transpose()?
            .flatten()
            .map(|checkout| self.leaving(&checkout));
        let parent = parsed
            .header
            .parent
            .as_ref()
            .filter(|id| !id.is_empty())
            .map(|id| SessionName::new(name.agent(), id));
        let machine = stored
            .source
            .machine
            .clone()
            .unwrap_or_else(|| self.history.view().invocation.machine());
        let item =
            Item::Session { session: name.clone(), parent, events: mark.events, rank: mark.rank };
        self.send(item, &Closing { machine, parsed: parsed.into(), checkout, files })?;
        Ok(store.keep_mark(&stored, &mark)?)
    }

    /// False if some of the events could not be had.
    fn replay(&mut self, way: &[Position], last_line: Line, sink: &mut dyn Sink) -> Result<bool> {
        let mut line = Line(0);
        for position in way {
            let Some(run) = self.exchange.payload(*position)? else { return Ok(false) };
            for event in serde_json::Deserializer::from_slice(&run).into_iter::<wire::Event<'_>>() {
                let Some(event) = event
                    .ok()
                    .map(Event::from)
                    .filter(|event| (line..=last_line).contains(&event.line))
                else {
                    self.exchange.refuse(*position, Fault::Damaged);
                    return Ok(false);
                };
                line = event.line;
                let _ = sink.event(event);
            }
            self.progress.advance(self.exchange.bytes(*position));
        }
        Ok(true)
    }

    pub(super) fn mark(&self, name: &SessionName, titles: &mut Titles) -> Result<Mark> {
        let Archived { stored, parsed } = self.archived(name, titles)?;
        let mark = Mark::of(&stored, self.digest(&stored, |_, _| ())?, &parsed);
        self.store.keep_mark(&stored, &mark)?;
        Ok(mark)
    }

    /// With any title that its agent keeps outside the transcript.
    fn archived(&self, name: &SessionName, titles: &mut Titles) -> Result<Archived> {
        let mut archived =
            self.store.archived(name)?.ok_or(Error::from(StoreError::WriteConflict))?;
        let title = &mut archived.parsed.header.title;
        *title = titles.given(self.history.view(), name).or(title.take());
        Ok(archived)
    }

    /// `each` gets the digest after each event, with the number of events so far.
    fn digest(&self, stored: &StoredSession, mut each: impl FnMut(u32, Digest)) -> Result<Digest> {
        let (mut count, mut digest) = (0, Digest::default());
        self.store.read(stored, 0, &mut |event: Event<'_>| {
            (count, digest) = (count + 1, digested(digest, &event));
            each(count, digest);
            ControlFlow::Continue(())
        })?;
        Ok(digest)
    }
}

impl Mark {
    fn of(stored: &StoredSession, events: Digest, parsed: &ParseResult) -> Self {
        let source = &stored.source;
        let rank = Rank {
            updated: parsed.header.updated.map_or(0, |time| time.as_microsecond()),
            last_line: parsed.last_line.0,
            // A copy from a pack has had its paths moved, and gives way to the original.
            versions: if source.is_carried() && source.machine.is_none() {
                0
            } else {
                source.versions.packed()
            },
            is_first_hand: !source.is_carried(),
            state: hashed(&(events, wire::ParseResult::from(parsed.clone()))),
        };
        Self { events, rank, superseded: 0 }
    }
}

fn digested(before: Digest, event: &Event<'_>) -> Digest {
    Digest(wire::digest_after(before.0, event))
}

/// Adds an event to an item's payload, as a line of JSON.
pub(super) fn add_to_run(run: &mut Vec<u8>, event: &Event<'_>) {
    serde_json::to_writer(&mut *run, &wire::Event::from(event))
        .expect("an event's keys are strings");
    run.push(b'\n');
}
