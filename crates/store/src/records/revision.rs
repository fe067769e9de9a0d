//! A memory's history, as a set of revisions. Any machines that have the same set give the same memory.

use segue_session::{Patterns, Redact};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Author, Memory, MemoryId, Status, wording};

/// One change to a memory, with the state that it led to. Its JSON also reads as that memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// Its identity, which stays when the text is redacted again.
    pub hash: u64,
    /// A Lamport clock: one more than that of any revision that its writer had.
    clock: u32,
    /// A bit for each of [`PARTS`] that it set.
    changed: u16,
    /// For each of [`WORDS`], the revision whose words its writer saw.
    saw: [Option<u64>; 2],
    #[serde(flatten)]
    pub memory: Memory,
}

/// A group of fields that are changed together, as the function that copies them.
type Part = fn(to: &mut Memory, from: Memory);

/// Every part of a memory. Their order is stored, in [`Revision::changed`].
const PARTS: [Part; 11] = [
    |to, from| (to.text, to.author) = (from.text, from.author),
    |to, from| to.reason = from.reason,
    |to, from| to.kind = from.kind,
    |to, from| (to.status, to.superseded_by) = (from.status, from.superseded_by),
    |to, from| to.pinned = from.pinned,
    |to, from| to.confidence = from.confidence,
    |to, from| to.scope = from.scope,
    |to, from| (to.project, to.anchors, to.commit) = (from.project, from.anchors, from.commit),
    |to, from| (to.source, to.created) = (from.source, from.created),
    |to, from| to.curator = to.curator.into_iter().chain(from.curator).min(),
    |to, from| to.proposes = from.proposes,
];

/// The first two parts, which are words that someone wrote.
const WORDS: [fn(&Memory) -> Option<&str>; 2] =
    [|memory| Some(&memory.text), |memory| memory.reason.as_deref()];

/// The revisions of one memory, oldest first.
#[derive(Debug, Default)]
pub struct Revisions(Vec<Revision>);

impl Revisions {
    pub fn new(revisions: impl IntoIterator<Item = Revision>) -> Self {
        let mut revisions = Vec::from_iter(revisions);
        revisions.sort_by_key(|revision| (revision.clock, revision.memory.updated, revision.hash));
        revisions.dedup_by_key(|revision| revision.hash);
        Self(revisions)
    }

    pub fn revisions(&self) -> &[Revision] {
        &self.0
    }

    /// The memory as each revision had it.
    pub fn into_states(self) -> Vec<Memory> {
        self.0.into_iter().map(|revision| revision.memory).collect()
    }

    /// The memory as it is now: each part as the latest revision that set it left it. An agent's change that the
    /// user had not seen when they made theirs does not count.
    pub fn memory(&self) -> Option<Memory> {
        let (first, later) = self.0.split_first()?;
        let mut memory = first.memory.clone();
        let mut set_by_agent = 0;
        for revision in later {
            let mut parts = revision.changed;
            match revision.memory.curator {
                Some(Author::User) => parts |= std::mem::take(&mut set_by_agent),
                Some(_) if memory.curator == Some(Author::User) => continue,
                Some(_) => set_by_agent |= parts,
                None => set_by_agent &= !parts,
            }
            for (part, copy) in PARTS.iter().enumerate() {
                if parts >> part & 1 == 1 {
                    copy(&mut memory, revision.memory.clone());
                }
            }
            memory.updated = revision.memory.updated;
        }
        Some(memory)
    }

    /// The revision that leads to this memory, unless it is so already.
    pub fn next(&self, memory: &Memory) -> Option<Revision> {
        let before = self.memory();
        if before.as_ref() == Some(memory) {
            return None;
        }
        let differs = |copy: Part| {
            let Some(before) = &before else { return true };
            let mut after = before.clone();
            copy(&mut after, memory.clone());
            after != *before
        };
        let clock = self.0.last().map_or(1, |last| last.clock.saturating_add(1));
        let body = serde_json::to_vec(&(clock, memory)).expect("its keys are strings");
        Some(Revision {
            hash: xxh3_64(&body),
            clock,
            changed: (0..).zip(PARTS).map(|(bit, copy)| u16::from(differs(copy)) << bit).sum(),
            saw: [0, 1].map(|part| self.current(part).map(|revision| revision.hash)),
            memory: memory.clone(),
        })
    }

    /// A new proposal for each text or reason that lost to one written elsewhere in ignorance of it.
    pub fn displaced(&self) -> Vec<Revision> {
        let mut lost: Vec<&Revision> = Vec::new();
        for (part, words) in WORDS.into_iter().enumerate() {
            let wording_of = |revision: &Revision| words(&revision.memory).map(wording);
            let was_replaced =
                |old: &&Revision| self.setting(part).any(|new| new.saw[part] == Some(old.hash));
            let replaced = self.setting(part).filter(was_replaced);
            let current = self.current(part);
            // The absence of a reason is nothing to propose.
            let mut accounted_for = vec![None];
            accounted_for.extend(replaced.chain(current).map(wording_of));
            for revision in self.setting(part) {
                if !accounted_for.contains(&wording_of(revision)) && !lost.contains(&revision) {
                    lost.push(revision);
                }
                accounted_for.push(wording_of(revision));
            }
        }
        lost.into_iter().map(Revision::as_proposal).collect()
    }

    /// The revision whose words, of one of [`WORDS`], the memory has now.
    fn current(&self, part: usize) -> Option<&Revision> {
        let memory = self.memory()?;
        self.setting(part).rfind(|revision| WORDS[part](&revision.memory) == WORDS[part](&memory))
    }

    /// The revisions that set a part.
    fn setting(&self, part: usize) -> impl DoubleEndedIterator<Item = &Revision> {
        self.0.iter().filter(move |revision| revision.sets(part))
    }
}

impl Revision {
    /// The id of the proposal that a memory's revision becomes if it is [displaced](Revisions::displaced).
    /// That proposal's first revision has the same hash.
    pub fn proposal_id(memory: &MemoryId, hash: u64) -> MemoryId {
        MemoryId::of(&format!("{memory} {hash}"))
    }

    fn sets(&self, part: usize) -> bool {
        self.changed >> part & 1 == 1
    }

    /// The first revision of a new memory with these words. Every machine makes the same one.
    fn as_proposal(&self) -> Self {
        Self {
            hash: self.hash,
            clock: 1,
            changed: u16::MAX,
            saw: [None; 2],
            memory: Memory {
                id: Self::proposal_id(&self.memory.id, self.hash),
                status: Status::Proposed,
                pinned: false,
                superseded_by: None,
                ..self.memory.clone()
            },
        }
    }
}

impl Redact for Revision {
    fn redact(&mut self, patterns: Patterns) {
        self.memory.redact(patterns);
    }
}
