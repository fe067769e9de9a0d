//! Forgetting a memory removes the revisions that the machine had. If there are others, the memory lives on in those.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use segue_history::Result;
use segue_store::records::{MemoryId, Revision};

use crate::remote::Item;
use crate::sync::syncer::Syncer;

/// What this machine has yet to forget of memories.
pub(in crate::sync) struct MemoryForgettings {
    /// Those with a tombstone of format 1.
    whole: Vec<MemoryId>,
    revisions: BTreeMap<MemoryId, Vec<u64>>,
    /// The memories that this machine has, and will not have.
    pub(in crate::sync) lost: Vec<MemoryId>,
    /// Those that were changed after they were forgotten, and that this machine keeps or gets back.
    pub(in crate::sync) kept: Vec<MemoryId>,
}

pub(super) fn compare(syncer: &mut Syncer<'_>) -> Result<MemoryForgettings> {
    let forgotten = syncer.store.forgotten_memories()?;
    let known = syncer.store.forgotten_revisions()?;
    let own = syncer.store.revision_hashes()?;
    let remote = &mut syncer.remote;
    let is_wholly_forgotten = |id: &MemoryId| forgotten.contains(id) && !known.contains_key(id);
    remote.memories.retain(|id, _| !is_wholly_forgotten(id));

    let mut all = remote.forgotten_revisions.clone();
    for (id, hashes) in &known {
        all.entry(id.clone()).or_default().extend(hashes);
    }
    for (proposal, hash) in proposals_of(&all) {
        let is_here = own.get(&proposal).is_some_and(|hashes| hashes.contains(&hash));
        if is_here || remote.has_revisions(&proposal, &[hash]) {
            all.entry(proposal).or_default().insert(hash);
        }
    }
    remote.drop_revisions(&all);

    let whole = remote.forgotten_memories.iter().filter(|id| !forgotten.contains(id));
    let whole = Vec::from_iter(whole.cloned());
    let mut lost = Vec::from_iter(whole.iter().filter(|id| own.contains_key(id)).cloned());
    let mut kept = Vec::new();
    let mut revisions = BTreeMap::new();
    for (id, hashes) in all {
        if is_wholly_forgotten(&id) || remote.forgotten_memories.contains(&id) {
            continue;
        }
        let known = known.get(&id).map_or(&[][..], Vec::as_slice);
        let new = Vec::from_iter(hashes.iter().copied().filter(|hash| !known.contains(hash)));
        let own = own.get(&id).map_or(&[][..], Vec::as_slice);
        let lives_on =
            remote.memories.contains_key(&id) || own.iter().any(|hash| !hashes.contains(hash));
        let is_hit = own.iter().any(|hash| new.contains(hash));
        if lives_on && (is_hit || forgotten.contains(&id)) {
            kept.push(id.clone());
        } else if is_hit {
            lost.push(id.clone());
        }
        if !new.is_empty() {
            revisions.insert(id, new);
        }
    }
    Ok(MemoryForgettings { whole, revisions, lost, kept })
}

/// The first revisions of the proposals that these would have become, had another machine's wording displaced them.
fn proposals_of(revisions: &HashMap<MemoryId, HashSet<u64>>) -> Vec<(MemoryId, u64)> {
    let mut proposals = Vec::new();
    for (id, hashes) in revisions {
        proposals.extend(hashes.iter().map(|&hash| (Revision::proposal_id(id, hash), hash)));
    }
    proposals
}

impl MemoryForgettings {
    pub(super) fn incoming(&self) -> usize {
        self.whole.len() + self.revisions.len()
    }

    /// Comes before new revisions are taken in, so that none is displaced by a forgotten one.
    pub(in crate::sync) fn forget_revisions(&self, syncer: &Syncer<'_>) -> Result<()> {
        syncer.store.revise(|memories| {
            for (id, hashes) in &self.revisions {
                memories.forget_revisions(id, hashes, syncer.view.invocation.now)?;
            }
            Ok(())
        })
    }

    /// Comes after that, when it is known which other wordings of these memories have been edited, and stay.
    pub(in crate::sync) fn forget_whole(&self, syncer: &Syncer<'_>) -> Result<()> {
        syncer.store.revise(|memories| {
            for id in &self.whole {
                memories.forget(id, syncer.view.invocation.now)?;
            }
            Ok(())
        })
    }
}

/// An item for each memory of which the remote lacks a tombstone.
pub(super) fn unsent(syncer: &Syncer<'_>) -> Result<Vec<Item>> {
    let remote = &syncer.remote;
    let known = syncer.store.forgotten_revisions()?;
    let mut items = Vec::new();
    for id in syncer.store.forgotten_memories()? {
        if !known.contains_key(&id) && !remote.forgotten_memories.contains(&id) {
            items.push(Item::ForgottenMemory(id));
        }
    }
    for (id, mut revisions) in known {
        if let Some(sent) = remote.forgotten_revisions.get(&id) {
            revisions.retain(|hash| !sent.contains(hash));
        }
        if !revisions.is_empty() && !remote.forgotten_memories.contains(&id) {
            items.push(Item::ForgottenRevisions { id, revisions });
        }
    }
    Ok(items)
}
