//! A memory travels with all its revisions, and those from every machine are merged.

use crate::remote::{Item, Position};
use segue_session::Redacted;
use segue_session::SessionName;
use segue_store::records::{Memory, MemoryId, Revision, Revisions, Status};

use super::Run;
use segue_history::{Error, Result};

pub(super) struct Memories {
    pub(super) incoming: Vec<(MemoryId, Vec<Revision>)>,
    pub(super) outgoing: Vec<Memory>,
}

impl Run<'_> {
    /// What quotes a withheld session stays with it.
    pub(super) fn compare_memories(&mut self) -> Result<Memories> {
        let (own, forgotten) = (self.store.revision_hashes()?, self.store.forgotten_memories()?);
        let mut outgoing = Vec::new();
        for (id, hashes) in &own {
            if self.holdings.has_revisions(id, hashes)
                || self.holdings.forgotten_memories.contains_key(id)
            {
                continue;
            }
            let history = self.store.revisions(id)?;
            let is_private = |Revision { memory, .. }: &Revision| {
                self.is_withheld(&memory.project)
                    || quoted(memory).is_some_and(|name| self.withheld.contains(name))
            };
            outgoing
                .extend(history.memory().filter(|_| !history.revisions().iter().any(is_private)));
        }
        let mut wanted: Vec<(MemoryId, Position)> = Vec::new();
        for (id, held) in self.holdings.memories.iter().filter(|(id, _)| !forgotten.contains(id)) {
            let known = own.get(id).map_or(&[][..], Vec::as_slice);
            let news =
                held.iter().filter(|held| held.revisions.iter().any(|hash| !known.contains(hash)));
            wanted.extend(news.map(|held| (id.clone(), held.position)));
        }
        let (mut declined, mut incoming) =
            (self.declined("memories")?, Vec::<(MemoryId, Vec<Revision>)>::new());
        for (id, position) in
            wanted.into_iter().filter(|(id, _)| !declined.has(id)).collect::<Vec<_>>()
        {
            let mut revisions: Vec<Revision> = self.read(position)?.unwrap_or_default();
            revisions.retain(|revision| revision.memory.id == id);
            match incoming.last_mut() {
                _ if revisions.iter().any(|found| self.excluded.covers(&found.memory.project)) => {
                    declined.add(&id)
                }
                Some((last, known)) if *last == id => known.extend(revisions),
                _ if revisions.is_empty() => {}
                _ => incoming.push((id, revisions)),
            }
        }
        declined.keep(self.store)?;
        // Memories are listed in the order in which they were stored.
        incoming.sort_by_key(|(id, revisions)| {
            (revisions.iter().map(|found| found.memory.updated).max(), id.clone())
        });
        outgoing.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(Memories { incoming, outgoing })
    }

    /// Returns how many are new or have changed.
    pub(super) fn take_memories(&self, incoming: &[(MemoryId, Vec<Revision>)]) -> Result<usize> {
        let (forgotten, mut taken) = (self.store.forgotten()?, 0);
        self.store.revise(|all| {
            for (id, revisions) in incoming {
                let quotes_forgotten = |found: &Revision| quoted(&found.memory).is_some_and(|name| forgotten.contains(name));
                if revisions.iter().any(quotes_forgotten) {
                    all.forget(id, self.history.view().invocation.now)?;
                    continue;
                }
                let known = all.revisions(id)?.displaced();
                let history = all.merge(id, revisions.iter().cloned().map(Redacted::new))?;
                taken += usize::from(history.is_some());
                for displaced in history.iter().flat_map(Revisions::displaced).filter(|new| !known.contains(new)) {
                    let other = displaced.memory.id.clone();
                    all.merge(&other, [Redacted::new(displaced)])?;
                    if all.get(&other)?.is_some_and(|other| other.status == Status::Proposed) {
                        self.history.view().invocation.warn(format!("{id} was reworded on two machines; the other wording is now {other}, for `segue memory review`"));
                    }
                }
            }
            Ok::<_, Error>(taken)
        })
    }

    pub(super) fn send_memories(&mut self, outgoing: &[Memory]) -> Result<()> {
        for Memory { id, .. } in outgoing {
            let mut revisions = self.store.revisions(id)?.revisions().to_vec();
            revisions
                .iter_mut()
                .for_each(|found| found.memory.project = self.leaving(&found.memory.project));
            let hashes = revisions.iter().map(|revision| revision.hash).collect();
            self.send(Item::Memory { id: id.clone(), revisions: hashes }, &revisions)?;
        }
        Ok(())
    }
}

fn quoted(memory: &Memory) -> Option<&SessionName> {
    memory.source.session.as_ref().filter(|_| memory.quotes_session())
}
