//! What was forgotten anywhere is forgotten everywhere.

use crate::remote::Item;
use segue_session::SessionName;
use segue_store::records::MemoryId;

use super::Run;
use segue_history::Sessions;
use segue_history::{Error, Result};

pub(super) struct Forgettings {
    /// Those that only the remote knows of.
    sessions: Vec<SessionName>,
    memories: Vec<MemoryId>,
    outgoing: Vec<Item>,
}

impl Forgettings {
    pub(super) fn incoming(&self) -> usize {
        self.sessions.len() + self.memories.len()
    }

    pub(super) fn outgoing(&self) -> usize {
        self.outgoing.len()
    }
}

impl Run<'_> {
    pub(super) fn compare_forgettings(&self) -> Result<Forgettings> {
        let (held, sessions, memories) =
            (&self.holdings, self.store.forgotten()?, self.store.forgotten_memories()?);
        let unsent = sessions
            .iter()
            .filter(|name| !held.forgotten.contains_key(name))
            .cloned()
            .map(Item::Forgotten);
        let unsent_memories =
            memories.iter().filter(|id| !held.forgotten_memories.contains_key(id));
        Ok(Forgettings {
            outgoing: unsent.chain(unsent_memories.cloned().map(Item::ForgottenMemory)).collect(),
            sessions: held
                .forgotten
                .keys()
                .filter(|name| !sessions.contains(name))
                .cloned()
                .collect(),
            memories: held
                .forgotten_memories
                .keys()
                .filter(|id| !memories.contains(id))
                .cloned()
                .collect(),
        })
    }

    /// Those of the incoming that are here.
    pub(super) fn going(
        &self,
        forgettings: &Forgettings,
        catalog: &Sessions,
    ) -> Result<Vec<String>> {
        let sessions = forgettings.sessions.iter().filter(|name| catalog.get(name).is_some());
        let mut going = Vec::from_iter(sessions.map(ToString::to_string));
        for id in &forgettings.memories {
            going.extend(self.store.revisions(id)?.memory().map(|_| id.to_string()));
        }
        going.sort();
        Ok(going)
    }

    /// The machine that forgot a session may not have known all its subagents.
    pub(super) fn forget_sessions(&self, forgettings: &Forgettings) -> Result<()> {
        let (mut going, mut forgotten) = (forgettings.sessions.clone(), self.store.forgotten()?);
        let mut parents = Vec::from_iter(
            self.holdings
                .sessions
                .iter()
                .filter_map(|(name, held)| Some((name.clone(), held.parent.clone()?))),
        );
        for stored in self.store.sessions()? {
            let parent =
                stored.metadata.parent.as_ref().map(|id| SessionName::new(stored.name.agent(), id));
            parents.extend(parent.map(|parent| (stored.name, parent)));
        }
        loop {
            forgotten.extend(going.iter().cloned());
            let orphans = parents
                .iter()
                .filter(|(name, parent)| forgotten.contains(parent) && !forgotten.contains(name));
            let before = going.len();
            going.extend(orphans.map(|(name, _)| name.clone()));
            if going.len() == before {
                break;
            }
        }
        if !going.is_empty() {
            self.store.forget(&going, self.history.view().invocation.now)?;
        }
        Ok(())
    }

    /// Only once the memories have been taken is it known which of their other wordings have been edited, and stay.
    pub(super) fn forget_memories(&self, forgettings: &Forgettings) -> Result<()> {
        self.store.revise(|all| {
            Ok::<_, Error>(
                forgettings
                    .memories
                    .iter()
                    .try_for_each(|id| all.forget(id, self.history.view().invocation.now))?,
            )
        })
    }

    pub(super) fn send_forgettings(&mut self) -> Result<()> {
        let outgoing = self.compare_forgettings()?.outgoing;
        Ok(outgoing.into_iter().try_for_each(|item| self.exchange.add(item, b""))?)
    }
}
