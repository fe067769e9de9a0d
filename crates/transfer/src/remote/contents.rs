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

/// An index of a remote's items, without those that are outdated, and without the forgotten revisions of memories.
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
    /// For each session, the hashes of the events of its other whole states that no greater one goes on from.
    /// Each is an earlier version of its transcript, or another continuation.
    pub rivals: HashMap<SessionName, Vec<EventsHash>>,
    /// By session and id. Only their payloads tell whether a session is forgotten.
    pub tombstones: HashMap<(SessionName, u64), RemoteTombstone>,
    pub forgotten_revisions: HashMap<MemoryId, HashSet<u64>>,
    /// Those with a tombstone of format 1.
    pub forgotten: HashSet<SessionName>,
    pub forgotten_memories: HashSet<MemoryId>,
    /// The items that say something new of what is forgotten, but for [`tombstones`](Self::tombstones).
    forgettings: Vec<ItemId>,
    /// The states behind each session's rivals.
    rival_states: HashMap<SessionName, Vec<ItemId>>,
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
    pub id: ItemId,
}

/// Some revisions of a memory.
pub struct RemoteMemory {
    pub revisions: HashSet<u64>,
    pub id: ItemId,
}

/// One forgetting of a session.
pub struct RemoteTombstone {
    pub is_lifted: bool,
    pub item: ItemId,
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
        all.memories.retain(|id, _| !all.forgotten_memories.contains(id));
        all.drop_revisions(&all.forgotten_revisions.clone());
        all
    }

    /// Leaves out all of these sessions.
    pub(crate) fn drop_sessions(&mut self, names: &HashSet<SessionName>) {
        self.sessions.retain(|name, _| !names.contains(name));
        self.superseded.retain(|name, _| !names.contains(name));
        self.rivals.retain(|name, _| !names.contains(name));
        self.chunks.retain(|name, _| !names.contains(name));
    }

    /// Leaves out these revisions of memories, and the items that then add nothing to the others.
    pub(crate) fn drop_revisions(&mut self, forgotten: &HashMap<MemoryId, HashSet<u64>>) {
        for (id, hashes) in forgotten {
            let Some(items) = self.memories.remove(id) else { continue };
            for mut item in items {
                item.revisions.retain(|hash| !hashes.contains(hash));
                self.add_memory(id.clone(), item);
            }
        }
    }

    /// The hashes of the events of a session's greatest state and of its rivals.
    pub(crate) fn tips(&self, session: &SessionName) -> Vec<EventsHash> {
        let greatest = self.sessions.get(session).map(|state| state.events);
        greatest
            .into_iter()
            .chain(self.rivals.get(session).into_iter().flatten().copied())
            .collect()
    }

    /// Every item with events of a session, whether or not it belongs to a whole state.
    pub(crate) fn all_events(&self, session: &SessionName) -> Vec<ItemId> {
        let superseded = self.superseded.get(session).into_iter().flatten().map(|item| item.id);
        self.chunks_of(session).map(|chunk| chunk.id).chain(superseded).collect()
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

    /// Whether the remote has these revisions.
    pub fn has_revisions(&self, id: &MemoryId, revisions: &[u64]) -> bool {
        let items = self.memories.get(id).map_or(&[][..], Vec::as_slice);
        revisions.iter().all(|hash| items.iter().any(|item| item.revisions.contains(hash)))
    }

    /// Whether an item holds text that older rules redacted, or a forgotten revision of a memory.
    pub(crate) fn needs_scrub(&self, header: &ItemHeader) -> bool {
        let is_outdated = header.redaction < REDACTION_VERSION.into();
        match &header.item {
            Item::Memory { id, revisions } => {
                is_outdated || revisions.iter().any(|hash| self.is_forgotten(id, *hash))
            }
            item => is_outdated && item.text_of().is_some(),
        }
    }

    pub(crate) fn is_forgotten(&self, memory: &MemoryId, revision: u64) -> bool {
        self.forgotten_memories.contains(memory)
            || self.forgotten_revisions.get(memory).is_some_and(|hashes| hashes.contains(&revision))
    }

    /// The items that are not outdated. Chunks that may belong to a state that is on its way are among them,
    /// and so are the rivals of the `unmerged` sessions.
    pub(crate) fn needed(&self, unmerged: &HashSet<SessionName>) -> HashSet<ItemId> {
        let mut needed = HashSet::from_iter(self.facts.values().map(|fact| fact.id));
        needed.extend(&self.forgettings);
        needed.extend(self.tombstones.values().map(|tombstone| tombstone.item));
        needed.extend(self.memories.values().flatten().map(|memory| memory.id));
        needed.extend(self.sessions.values().map(|session| session.id));
        needed.extend(self.superseded.values().flatten().map(|events| events.id));
        needed.extend(self.awaited.values().flatten());
        needed.extend(unmerged.iter().filter_map(|name| self.rival_states.get(name)).flatten());
        for name in self.chunks.keys() {
            match self.sessions.get(name) {
                Some(session) if !self.awaited.contains_key(name) && !unmerged.contains(name) => {
                    needed.extend(
                        self.path(name, EventsHash::START, session.events).unwrap_or_default(),
                    );
                    needed.extend(
                        self.shortest_paths(name, session.events).values().map(|chunk| chunk.id),
                    );
                }
                _ => needed.extend(self.chunks_of(name).map(|chunk| chunk.id)),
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
        match header.item.clone() {
            Item::Events { session, before, after } => {
                let chunks = self.chunks.entry(session).or_default();
                chunks.entry(before).or_default().push(Chunk { before, after, id });
            }
            Item::Session { session, parent, events, rank } => {
                states.entry(session).or_default().push(RemoteSession { parent, events, rank, id });
            }
            Item::Superseded { session, fingerprints } => {
                let events = RemoteSuperseded { fingerprints, id };
                self.superseded.entry(session).or_default().push(events);
            }
            Item::Memory { id: memory, revisions } => {
                self.add_memory(
                    memory,
                    RemoteMemory { revisions: HashSet::from_iter(revisions), id },
                );
            }
            Item::Fact { key, version } => {
                if self.facts.get(&key).is_none_or(|known| known.version < version) {
                    self.facts.insert(key, RemoteFact { version, id });
                }
            }
            Item::Tombstone { session, id: tombstone } => {
                let standing = RemoteTombstone { is_lifted: false, item: id };
                self.tombstones.entry((session, tombstone)).or_insert(standing);
            }
            Item::Lifted { session, id: tombstone } => {
                let lifted = RemoteTombstone { is_lifted: true, item: id };
                self.tombstones.insert((session, tombstone), lifted);
            }
            Item::ForgottenRevisions { id: memory, revisions } => {
                let known = self.forgotten_revisions.entry(memory).or_default();
                if revisions.iter().any(|hash| !known.contains(hash)) {
                    known.extend(revisions);
                    self.forgettings.push(id);
                }
            }
            Item::Forgotten(session) => {
                if self.forgotten.insert(session) {
                    self.forgettings.push(id);
                }
            }
            Item::ForgottenMemory(memory) => {
                if self.forgotten_memories.insert(memory) {
                    self.forgettings.push(id);
                }
            }
        }
    }

    fn add_memory(&mut self, id: MemoryId, new: RemoteMemory) {
        if new.revisions.is_empty() {
            return;
        }
        let known = self.memories.entry(id).or_default();
        if !known.iter().any(|known| known.revisions.is_superset(&new.revisions)) {
            known.retain(|known| !new.revisions.is_superset(&known.revisions));
            known.push(new);
        }
    }

    fn choose_state(&mut self, session: SessionName, mut states: Vec<RemoteSession>) {
        states.sort_by_key(|state| Reverse(state.rank));
        let reachable = self.reachable(&session);
        let mut passed = HashSet::default();
        for state in states {
            let has_greatest = self.sessions.contains_key(&session);
            if !reachable.contains(&state.events) {
                if !has_greatest {
                    self.awaited.entry(session.clone()).or_default().push(state.id);
                }
            } else if !passed.contains(&state.events) {
                self.add_ancestors(&session, state.events, &mut passed);
                if has_greatest {
                    self.rivals.entry(session.clone()).or_default().push(state.events);
                    self.rival_states.entry(session.clone()).or_default().push(state.id);
                } else {
                    self.sessions.insert(session.clone(), state);
                }
            }
        }
    }

    /// Adds a hash to the set, with each from which the session's chunks lead to it.
    fn add_ancestors(
        &self,
        session: &SessionName,
        hash: EventsHash,
        set: &mut HashSet<EventsHash>,
    ) {
        let mut starts = HashMap::<_, Vec<_>>::default();
        for chunk in self.chunks_of(session) {
            starts.entry(chunk.after).or_default().push(chunk.before);
        }
        let mut pending = vec![hash];
        while let Some(hash) = pending.pop() {
            if set.insert(hash) {
                pending.extend(starts.get(&hash).into_iter().flatten());
            }
        }
    }

    fn chunks_of(&self, session: &SessionName) -> impl Iterator<Item = &Chunk> {
        self.chunks.get(session).into_iter().flat_map(HashMap::values).flatten()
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

/// Drops the items whose events are all in others that are larger.
fn drop_covered(items: &mut Vec<RemoteSuperseded>) {
    items.sort_by_key(|item| Reverse(item.fingerprints.len()));
    let mut seen = HashSet::<u64>::default();
    items.retain(|item| {
        let before = seen.len();
        seen.extend(&item.fingerprints);
        seen.len() > before
    });
}
