//! What the remote has of excluded projects. It is remembered, so that it is not fetched at every sync.

use std::hash::Hash;

use foldhash::HashMap;
use segue_history::Result;
use segue_session::hash;
use segue_store::Store;

use super::syncer::Syncer;

/// A stored set of the names that were not taken in. It starts empty whenever the exclusions change.
pub(super) struct Declined {
    list: u64,
    names: HashMap<u64, u64>,
    has_grown: bool,
}

impl Declined {
    pub(super) fn sessions(syncer: &Syncer<'_>) -> Result<Self> {
        Self::load(syncer, "sessions")
    }

    pub(super) fn memories(syncer: &Syncer<'_>) -> Result<Self> {
        Self::load(syncer, "memories")
    }

    pub(super) fn contains(&self, name: &impl Hash) -> bool {
        self.names.contains_key(&hash(name))
    }

    pub(super) fn insert(&mut self, name: &impl Hash) {
        self.has_grown |= self.names.insert(hash(name), 0).is_none();
    }

    pub(super) fn save(self, store: &Store) -> Result<()> {
        if self.has_grown {
            store.set_declined(self.list, &self.names)?;
        }
        Ok(())
    }

    fn load(syncer: &Syncer<'_>, kind: &str) -> Result<Self> {
        let list = hash(&("sync", kind, &syncer.excluded.patterns.patterns));
        Ok(Self { list, names: syncer.store.declined(list)?, has_grown: false })
    }
}
