//! A memory's history, as a set of revisions. Any machines that have the same set give the same memory.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Memory, MemoryId, Status, wording};

/// It is stored as JSON, which also reads as its memory.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Revision {
    /// It stays when the text is redacted again.
    pub hash: u64,
    /// One more than that of any revision that its writer had.
    clock: u32,
    /// A bit for each of [`PARTS`] that it set.
    changed: u16,
    /// For each of [`WORDS`], the revision whose words its writer saw.
    saw: [Option<u64>; 2],
    #[serde(flatten)]
    pub memory: Memory,
}

/// The parts that are changed together. Each copies its part from the second to the first. The order is stored.
const PARTS: [fn(&mut Memory, Memory); 9] = [
    |to, from| (to.text, to.author) = (from.text, from.author),
    |to, from| to.reason = from.reason,
    |to, from| to.kind = from.kind,
    |to, from| (to.status, to.superseded_by) = (from.status, from.superseded_by),
    |to, from| to.pinned = from.pinned,
    |to, from| to.confidence = from.confidence,
    |to, from| to.scope = from.scope,
    |to, from| (to.project, to.anchors, to.commit) = (from.project, from.anchors, from.commit),
    |to, from| (to.source, to.created) = (from.source, from.created),
];

/// The first two parts, which are words that someone wrote.
const WORDS: [fn(&Memory) -> Option<&str>; 2] =
    [|memory| Some(&memory.text), |memory| memory.reason.as_deref()];

/// Oldest first.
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

    /// Each part is as the latest revision that set it left it.
    pub fn memory(&self) -> Option<Memory> {
        let mut memory = self.0.first()?.memory.clone();
        for revision in &self.0[1..] {
            let set = PARTS.iter().enumerate().filter(|(bit, _)| revision.changed >> bit & 1 == 1);
            set.for_each(|(_, copy)| copy(&mut memory, revision.memory.clone()));
            memory.updated = revision.memory.updated;
        }
        Some(memory)
    }

    /// The revision that leads to this memory, unless it is so already.
    pub fn next(&self, memory: &Memory) -> Option<Revision> {
        let before = self.memory();
        let differs = |copy: fn(&mut Memory, Memory)| {
            before.as_ref().is_none_or(|before| {
                let mut after = before.clone();
                copy(&mut after, memory.clone());
                after != *before
            })
        };
        let clock = self.0.last().map_or(1, |last| last.clock.saturating_add(1));
        let body = serde_json::to_vec(&(clock, memory)).expect("its keys are strings");
        (before.as_ref() != Some(memory)).then(|| Revision {
            hash: xxh3_64(&body),
            clock,
            changed: (0..).zip(PARTS).map(|(bit, copy)| u16::from(differs(copy)) << bit).sum(),
            saw: [0, 1].map(|part| self.setting(part).next_back().map(|revision| revision.hash)),
            memory: memory.clone(),
        })
    }

    /// For each text or reason that lost to one written elsewhere in ignorance of it, a new memory that waits for review.
    pub fn displaced(&self) -> Vec<Revision> {
        let mut lost: Vec<&Revision> = Vec::new();
        for (part, words) in WORDS.into_iter().enumerate() {
            let wording = |revision: &Revision| words(&revision.memory).map(wording);
            let is_replaced =
                |old: &&Revision| self.setting(part).any(|new| new.saw[part] == Some(old.hash));
            let settled =
                self.setting(part).filter(is_replaced).chain(self.setting(part).next_back());
            let mut known = Vec::from_iter(settled.map(wording).chain([None]));
            for revision in self.setting(part) {
                lost.extend(
                    (!known.contains(&wording(revision)) && !lost.contains(&revision))
                        .then_some(revision),
                );
                known.push(wording(revision));
            }
        }
        let proposal = |revision: &Revision| Revision {
            hash: revision.hash,
            clock: 1,
            changed: u16::MAX,
            saw: [None; 2],
            memory: Memory {
                id: MemoryId::of(&format!("{} {}", revision.memory.id, revision.hash)),
                status: Status::Proposed,
                pinned: false,
                superseded_by: None,
                ..revision.memory.clone()
            },
        };
        lost.into_iter().map(proposal).collect()
    }

    fn setting(&self, part: usize) -> impl DoubleEndedIterator<Item = &Revision> {
        self.0.iter().filter(move |revision| revision.changed >> part & 1 == 1)
    }
}

impl Revision {
    /// Redacted by today's rules.
    #[must_use]
    pub fn cleaned(self) -> Self {
        Self { memory: self.memory.cleaned(), ..self }
    }
}
