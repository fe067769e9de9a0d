//! The best of what a remote's bundles hold. It depends only on them, so every machine comes to the same.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use segue_session::{REDACTION_VERSION, SessionName};
use segue_store::records::MemoryId;

use crate::remote::bundle::Entry;
use crate::remote::{Digest, Item, Rank};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub(crate) bundle: usize,
    pub(crate) entry: usize,
}

#[derive(Default)]
pub struct Holdings {
    /// The greatest state of each whose events are all there.
    pub sessions: HashMap<SessionName, HeldSession>,
    /// Each session's entries of superseded events, without those that others have all of.
    pub superseded: HashMap<SessionName, Vec<HeldSuperseded>>,
    /// Each memory's entries that no other has all of.
    pub memories: HashMap<MemoryId, Vec<HeldMemory>>,
    pub facts: HashMap<u64, ((u32, bool, u64), Position)>,
    pub forgotten: HashMap<SessionName, Position>,
    pub forgotten_memories: HashMap<MemoryId, Position>,
    /// By the digest that they start from.
    steps: HashMap<SessionName, HashMap<Digest, Vec<(Digest, Position)>>>,
    /// States that are greater than the one that holds, and still lack some of their events.
    awaited: HashMap<SessionName, Vec<Position>>,
}

pub struct HeldSession {
    pub parent: Option<SessionName>,
    pub events: Digest,
    pub rank: Rank,
    pub position: Position,
}

/// An entry of superseded events.
#[derive(Clone)]
pub struct HeldSuperseded {
    pub fingerprints: Vec<u64>,
    pub redaction: u32,
    pub position: Position,
}

pub struct HeldMemory {
    pub revisions: HashSet<u64>,
    redaction: u32,
    pub position: Position,
}

impl Holdings {
    pub fn of<'a>(bundles: impl Iterator<Item = &'a [Entry]>) -> Self {
        let (mut all, mut states) = (Self::default(), HashMap::<_, Vec<_>>::default());
        let entries = bundles.enumerate().flat_map(|(bundle, entries)| {
            entries
                .iter()
                .enumerate()
                .map(move |(entry, found)| (Position { bundle, entry }, found))
        });
        for (position, Entry { item, redaction, .. }) in entries {
            match item.clone() {
                Item::Events { session, before, after } => {
                    all.steps
                        .entry(session)
                        .or_default()
                        .entry(before)
                        .or_default()
                        .push((after, position));
                }
                Item::Session { session, parent, events, rank } => {
                    states.entry(session).or_default().push(HeldSession {
                        parent,
                        events,
                        rank,
                        position,
                    });
                }
                Item::Superseded { session, fingerprints } => {
                    let held = HeldSuperseded { fingerprints, redaction: *redaction, position };
                    all.superseded.entry(session).or_default().push(held);
                }
                Item::Memory { id, revisions } => {
                    let new = HeldMemory {
                        revisions: HashSet::from_iter(revisions),
                        redaction: *redaction,
                        position,
                    };
                    let known = all.memories.entry(id).or_default();
                    if !known.iter().any(|known| known.covers(&new)) {
                        known.retain(|known| !new.covers(known));
                        known.push(new);
                    }
                }
                Item::Fact { key, version } => {
                    let known = all.facts.entry(key).or_insert((version, position));
                    if known.0 < version {
                        *known = (version, position);
                    }
                }
                Item::Forgotten(session) => _ = all.forgotten.entry(session).or_insert(position),
                Item::ForgottenMemory(id) => {
                    _ = all.forgotten_memories.entry(id).or_insert(position)
                }
            }
        }
        for (session, mut states) in states {
            states.sort_by_key(|state| std::cmp::Reverse(state.rank));
            let reached = all.reached(&session);
            for state in states {
                if reached.contains(&state.events) {
                    all.sessions.insert(session, state);
                    break;
                }
                all.awaited.entry(session.clone()).or_default().push(state.position);
            }
        }
        all.superseded.retain(|session, _| !all.forgotten.contains_key(session));
        for entries in all.superseded.values_mut() {
            entries
                .sort_by_key(|held| std::cmp::Reverse((held.redaction, held.fingerprints.len())));
            let mut seen = HashSet::<u64>::default();
            entries.retain(|held| {
                let before = seen.len();
                seen.extend(held.fingerprints.iter().copied());
                seen.len() > before
            });
        }
        all.sessions.retain(|session, _| !all.forgotten.contains_key(session));
        all.memories.retain(|id, _| !all.forgotten_memories.contains_key(id));
        all
    }

    /// The digests that the session's events lead to from its start, which is among them.
    pub fn reached(&self, session: &SessionName) -> HashSet<Digest> {
        self.ways_from(session, Digest::default()).into_keys().chain([Digest::default()]).collect()
    }

    /// The entries whose events lead from one digest to another, in order.
    pub fn way(
        &self,
        session: &SessionName,
        from: Digest,
        mut to: Digest,
    ) -> Option<Vec<Position>> {
        let (ways, mut way) = (self.ways_from(session, from), Vec::new());
        while to != from {
            let (before, position) = ways.get(&to)?;
            way.push(*position);
            to = *before;
        }
        way.reverse();
        Some(way)
    }

    /// Whether it has these revisions, redacted by rules as good as this program's.
    pub fn has_revisions(&self, id: &MemoryId, revisions: &[u64]) -> bool {
        let held = self
            .memories
            .get(id)
            .into_iter()
            .flatten()
            .filter(|held| held.redaction >= REDACTION_VERSION.into());
        revisions.iter().all(|hash| held.clone().any(|held| held.revisions.contains(hash)))
    }

    pub(crate) fn is_forgotten(&self, item: &Item) -> bool {
        match item {
            Item::Events { session, .. }
            | Item::Session { session, .. }
            | Item::Superseded { session, .. } => self.forgotten.contains_key(session),
            Item::Memory { id, .. } => self.forgotten_memories.contains_key(id),
            Item::Fact { .. } | Item::Forgotten(_) | Item::ForgottenMemory(_) => false,
        }
    }

    /// The entries that are not outdated. Events that may belong to a state that is on its way are among them.
    pub(crate) fn needed(&self) -> HashSet<Position> {
        let mut needed = HashSet::from_iter(self.facts.values().map(|(_, position)| *position));
        needed.extend(self.forgotten.values().chain(self.forgotten_memories.values()));
        needed.extend(self.memories.values().flatten().map(|held| held.position));
        needed.extend(self.sessions.values().map(|held| held.position));
        needed.extend(self.superseded.values().flatten().map(|held| held.position));
        needed.extend(self.awaited.values().flatten());
        for (session, steps) in &self.steps {
            match self.sessions.get(session).filter(|_| !self.awaited.contains_key(session)) {
                Some(held) => {
                    needed.extend(
                        self.way(session, Digest::default(), held.events).into_iter().flatten(),
                    );
                    needed.extend(
                        self.ways_from(session, held.events).values().map(|(_, position)| position),
                    );
                }
                None => needed.extend(steps.values().flatten().map(|(_, position)| position)),
            }
        }
        needed
    }

    /// For each digest that can be reached, the last step of a shortest way there.
    fn ways_from(
        &self,
        session: &SessionName,
        start: Digest,
    ) -> HashMap<Digest, (Digest, Position)> {
        let (mut ways, mut waiting) = (HashMap::default(), VecDeque::from([start]));
        while let Some(before) = waiting.pop_front() {
            for (after, position) in
                self.steps.get(session).and_then(|steps| steps.get(&before)).into_iter().flatten()
            {
                if *after != start && !ways.contains_key(after) {
                    ways.insert(*after, (before, *position));
                    waiting.push_back(*after);
                }
            }
        }
        ways
    }
}

impl HeldMemory {
    fn covers(&self, other: &Self) -> bool {
        self.redaction >= other.redaction && self.revisions.is_superset(&other.revisions)
    }
}
