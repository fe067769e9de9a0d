//! A memory travels with all its revisions, and those from every machine are merged.

use std::collections::BTreeMap;

use segue_history::Result;
use segue_session::{Redacted, SessionName};
use segue_store::records::{Memory, MemoryId, Revision, Status};

use super::noted::Noted;
use super::syncer::Syncer;
use crate::remote::Item;

/// A memory of which the remote has revisions that this machine lacks.
pub(super) struct IncomingMemory {
    id: MemoryId,
    revisions: Vec<Revision>,
}

/// The memories of which this machine has revisions that the remote lacks, and that may be sent.
pub(super) fn outgoing(syncer: &Syncer<'_>) -> Result<Vec<Memory>> {
    let remote = &syncer.remote;
    // What quotes a withheld session stays with it.
    let is_withheld = |Revision { memory, .. }: &Revision| {
        syncer.withholds(&memory.project)
            || quoted(memory).is_some_and(|name| syncer.withheld.contains(name))
    };
    let mut outgoing = Vec::new();
    for (id, mut hashes) in syncer.store.revision_hashes()? {
        let id = &id;
        hashes.retain(|hash| !remote.is_forgotten(id, *hash));
        if remote.has_revisions(id, &hashes) {
            continue;
        }
        let merged = syncer.store.revisions(id)?;
        if !merged.revisions().iter().any(is_withheld) {
            outgoing.extend(merged.memory());
        }
    }
    outgoing.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(outgoing)
}

/// Fetches the revisions that this machine lacks, but for those of excluded projects.
pub(super) fn incoming(syncer: &mut Syncer<'_>) -> Result<Vec<IncomingMemory>> {
    let own = syncer.store.revision_hashes()?;
    let mut declined = Noted::declined_memories(syncer)?;
    let mut fetched = BTreeMap::<MemoryId, Vec<Revision>>::new();
    for (id, items) in &syncer.remote.memories {
        if declined.contains(id) {
            continue;
        }
        let known = own.get(id).map_or(&[][..], Vec::as_slice);
        for item in
            items.iter().filter(|item| item.revisions.iter().any(|hash| !known.contains(hash)))
        {
            let mut revisions: Vec<Revision> =
                syncer.exchange.read_json(item.id)?.unwrap_or_default();
            revisions.retain(|it| it.memory.id == *id && item.revisions.contains(&it.hash));
            if revisions.iter().any(|revision| syncer.excluded.covers(&revision.memory.project)) {
                declined.insert(id);
            } else if !revisions.is_empty() {
                fetched.entry(id.clone()).or_default().extend(revisions);
            }
        }
    }
    declined.save(syncer.store)?;
    let mut incoming =
        Vec::from_iter(fetched.into_iter().map(|(id, revisions)| IncomingMemory { id, revisions }));
    // Memories are listed in the order in which they were stored.
    incoming.sort_by_key(|memory| {
        memory.revisions.iter().map(|revision| revision.memory.updated).max()
    });
    Ok(incoming)
}

/// Merges the revisions into the store. Returns how many memories are new or have changed.
pub(super) fn take(syncer: &Syncer<'_>, incoming: &[IncomingMemory]) -> Result<usize> {
    // A machine forgets the quotations that it has of a session. Of the others, those stay that somebody has taken up.
    let goes_with_session = |memory: &Memory| {
        quoted(memory).is_some_and(|name| syncer.forgotten.contains(name)) && !memory.is_curated()
    };
    syncer.store.revise(|memories| {
        let mut taken = 0;
        for IncomingMemory { id, revisions } in incoming {
            let displaced_before = memories.revisions(id)?.displaced();
            memories.revive(id)?;
            let Some(merged) = memories.merge(id, revisions.iter().cloned().map(Redacted::again))? else {
                continue;
            };
            if merged.memory().as_ref().is_some_and(goes_with_session) {
                memories.forget(id, syncer.view.invocation.now)?;
                continue;
            }
            taken += 1;
            // A wording that lost to another machine's becomes a memory of its own.
            for displaced in merged.displaced().into_iter().filter(|new| !displaced_before.contains(new)) {
                let other = displaced.memory.id.clone();
                memories.merge(&other, [Redacted::again(displaced)])?;
                if memories.get(&other)?.is_some_and(|other| other.status == Status::Proposed) {
                    syncer.warn(format!(
                        "{id} was reworded on two machines; the other wording is now {other}, for `segue memory review`"
                    ));
                }
            }
        }
        Ok(taken)
    })
}

pub(super) fn send(syncer: &mut Syncer<'_>, outgoing: &[Memory]) -> Result<()> {
    for Memory { id, .. } in outgoing {
        let mut revisions = syncer.store.revisions(id)?.revisions().to_vec();
        for revision in &mut revisions {
            revision.memory.project = syncer.portable(&revision.memory.project);
        }
        let hashes = revisions.iter().map(|revision| revision.hash).collect();
        syncer.exchange.add_json(Item::Memory { id: id.clone(), revisions: hashes }, &revisions)?;
    }
    Ok(())
}

/// The session whose words a memory holds.
fn quoted(memory: &Memory) -> Option<&SessionName> {
    if memory.quotes_session() { memory.source.session.as_ref() } else { None }
}
