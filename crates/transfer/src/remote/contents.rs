//! The best of what a remote's bundles hold. It depends only on them, so every machine comes to the same.

use std::cmp::Reverse;
use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use segue_session::{REDACTION_VERSION, SessionName};
use segue_store::records::MemoryId;

use super::bundle::ItemHeader;
use super::item::{EventsHash, FactVersion, Item, Rank};

/// Where an item is: the number of its bundle in this run, and its own number there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ItemId {
    pub(crate) bundle: usize,
    pub(crate) index: usize,
}

/// An index of a remote's items, without those that are outdated or forgotten.
#[derive(Default)]
pub struct RemoteContents {
    /// The greatest state of each session whose events are all there.
    pub sessions: HashMap<SessionName, RemoteSession>,
    /// Each session's items of superseded events, without those that others have all of.
    pub superseded: HashMap<SessionName, Vec<RemoteSuperseded>>,
    /// Each memory's items, without those that another has all of.
    pub memories: HashMap<MemoryId, Vec<RemoteMemory>>,
    /// The greatest version of each fact, by its key.
    pub facts: HashMap<u64, RemoteFact>,
    pub forgotten: HashMap<SessionName, ItemId>,
    pub forgotten_memories: HashMap<MemoryId, ItemId>,
    /// Each session's chunks of events, by the hash that they start from.
    chunks: HashMap<SessionName, HashMap<EventsHash, Vec<Chunk>>>,
    /// States that are greater than the one that holds, and still lack some of their events.
    awaited: HashMap<SessionName, Vec<ItemId>>,
}

/// One state of a session.
pub struct RemoteSession {
    pub parent: Option<SessionName>,
    pub events: EventsHash,
    pub rank: Rank,
    pub id: ItemId,
}

/// Some superseded events of a session.
#[derive(Clone)]
pub struct RemoteSuperseded {
    pub fingerprints: Vec<u64>,
    pub redaction: u32,
    pub id: ItemId,
}

/// Some revisions of a memory.
pub struct RemoteMemory {
    pub revisions: HashSet<u64>,
    redaction: u32,
    pub id: ItemId,
}

/// One state of a fact.
#[derive(Clone, Copy)]
pub struct RemoteFact {
    pub version: FactVersion,
    pub id: ItemId,
}

/// Some events in a row. A session's chunks are the edges of a graph whose nodes are hashes.
#[derive(Clone, Copy)]
struct Chunk {
    before: EventsHash,
    after: EventsHash,
    id: ItemId,
}

impl RemoteContents {
    /// Indexes the table of contents of each bundle.
    pub fn of<'a>(bundles: impl Iterator<Item = &'a [ItemHeader]>) -> Self {
        let mut all = Self::default();
        let mut states = HashMap::default();
        for (bundle, headers) in bundles.enumerate() {
            for (index, header) in headers.iter().enumerate() {
                all.add(header, ItemId { bundle, index }, &mut states);
            }
        }
        for (session, states) in states {
            all.choose_state(session, states);
        }
        all.superseded.values_mut().for_each(drop_covered);
        all.superseded.retain(|session, _| !all.forgotten.contains_key(session));
        all.sessions.retain(|session, _| !all.forgotten.contains_key(session));
        all.memories.retain(|id, _| !all.forgotten_memories.contains_key(id));
        all
    }

    /// The hashes that the session's chunks lead to from its start, which is among them.
    pub fn reachable(&self, session: &SessionName) -> HashSet<EventsHash> {
        self.shortest_paths(session, EventsHash::START)
            .into_keys()
            .chain([EventsHash::START])
            .collect()
    }

    /// The chunks that lead from one hash to another, in order.
    pub fn path(
        &self,
        session: &SessionName,
        from: EventsHash,
        mut to: EventsHash,
    ) -> Option<Vec<ItemId>> {
        let last_chunks = self.shortest_paths(session, from);
        let mut path = Vec::new();
        while to != from {
            let chunk = last_chunks.get(&to)?;
            path.push(chunk.id);
            to = chunk.before;
        }
        path.reverse();
        Some(path)
    }

    /// Whether the remote has these revisions, redacted by rules as good as this program's.
    pub fn has_revisions(&self, id: &MemoryId, revisions: &[u64]) -> bool {
        let items = self.memories.get(id).map_or(&[][..], Vec::as_slice);
        revisions.iter().all(|hash| {
            items.iter().any(|item| {
                item.redaction >= REDACTION_VERSION.into() && item.revisions.contains(hash)
            })
        })
    }

    /// Whether an item holds text of something that was forgotten.
    pub(crate) fn is_forgotten(&self, item: &Item) -> bool {
        match item {
            Item::Events { session, .. }
            | Item::Session { session, .. }
            | Item::Superseded { session, .. } => self.forgotten.contains_key(session),
            Item::Memory { id, .. } => self.forgotten_memories.contains_key(id),
            Item::Fact { .. } | Item::Forgotten(_) | Item::ForgottenMemory(_) => false,
        }
    }

    /// The items that are not outdated. Chunks that may belong to a state that is on its way are among them.
    pub(crate) fn needed(&self) -> HashSet<ItemId> {
        let mut needed = HashSet::from_iter(self.facts.values().map(|fact| fact.id));
        needed.extend(self.forgotten.values().chain(self.forgotten_memories.values()));
        needed.extend(self.memories.values().flatten().map(|memory| memory.id));
        needed.extend(self.sessions.values().map(|session| session.id));
        needed.extend(self.superseded.values().flatten().map(|events| events.id));
        needed.extend(self.awaited.values().flatten());
        for (name, chunks) in &self.chunks {
            match self.sessions.get(name) {
                Some(session) if !self.awaited.contains_key(name) => {
                    needed.extend(
                        self.path(name, EventsHash::START, session.events).unwrap_or_default(),
                    );
                    needed.extend(
                        self.shortest_paths(name, session.events).values().map(|chunk| chunk.id),
                    );
                }
                _ => needed.extend(chunks.values().flatten().map(|chunk| chunk.id)),
            }
        }
        needed
    }

    /// Indexes one item. A session's `states` can be judged only once all chunks are known.
    fn add(
        &mut self,
        header: &ItemHeader,
        id: ItemId,
        states: &mut HashMap<SessionName, Vec<RemoteSession>>,
    ) {
        let redaction = header.redaction;
        match header.item.clone() {
            Item::Events { session, before, after } => {
                let chunks = self.chunks.entry(session).or_default();
                chunks.entry(before).or_default().push(Chunk { before, after, id });
            }
            Item::Session { session, parent, events, rank } => {
                states.entry(session).or_default().push(RemoteSession { parent, events, rank, id });
            }
            Item::Superseded { session, fingerprints } => {
                let events = RemoteSuperseded { fingerprints, redaction, id };
                self.superseded.entry(session).or_default().push(events);
            }
            Item::Memory { id: memory, revisions } => {
                let new = RemoteMemory { revisions: HashSet::from_iter(revisions), redaction, id };
                let known = self.memories.entry(memory).or_default();
                if !known.iter().any(|known| known.covers(&new)) {
                    known.retain(|known| !new.covers(known));
                    known.push(new);
                }
            }
            Item::Fact { key, version } => {
                if self.facts.get(&key).is_none_or(|known| known.version < version) {
                    self.facts.insert(key, RemoteFact { version, id });
                }
            }
            Item::Forgotten(session) => {
                self.forgotten.entry(session).or_insert(id);
            }
            Item::ForgottenMemory(memory) => {
                self.forgotten_memories.entry(memory).or_insert(id);
            }
        }
    }

    fn choose_state(&mut self, session: SessionName, mut states: Vec<RemoteSession>) {
        states.sort_by_key(|state| Reverse(state.rank));
        let reachable = self.reachable(&session);
        for state in states {
            if reachable.contains(&state.events) {
                self.sessions.insert(session, state);
                return;
            }
            self.awaited.entry(session.clone()).or_default().push(state.id);
        }
    }

    /// For each hash that can be reached, the last chunk of a shortest path there.
    fn shortest_paths(
        &self,
        session: &SessionName,
        start: EventsHash,
    ) -> HashMap<EventsHash, Chunk> {
        let mut last_chunks = HashMap::default();
        let Some(chunks) = self.chunks.get(session) else { return last_chunks };
        let mut queue = VecDeque::from([start]);
        while let Some(hash) = queue.pop_front() {
            for chunk in chunks.get(&hash).into_iter().flatten() {
                if chunk.after != start && !last_chunks.contains_key(&chunk.after) {
                    last_chunks.insert(chunk.after, *chunk);
                    queue.push_back(chunk.after);
                }
            }
        }
        last_chunks
    }
}

impl RemoteMemory {
    fn covers(&self, other: &Self) -> bool {
        self.redaction >= other.redaction && self.revisions.is_superset(&other.revisions)
    }
}

/// Drops the items whose events are all in others that are larger or better redacted.
fn drop_covered(items: &mut Vec<RemoteSuperseded>) {
    items.sort_by_key(|item| Reverse((item.redaction, item.fingerprints.len())));
    let mut seen = HashSet::<u64>::default();
    items.retain(|item| {
        let before = seen.len();
        seen.extend(&item.fingerprints);
        seen.len() > before
    });
}
