//! What one sync notes for the next, so that nothing is fetched twice. Losing it costs only a download.

use std::hash::Hash;

use foldhash::HashSet;
use segue_history::Result;
use segue_session::hash;
use segue_store::Store;

use super::syncer::Syncer;

/// A stored set of hashes.
pub(super) struct Noted {
    list: u64,
    hashes: HashSet<u64>,
    has_changed: bool,
}

impl Noted {
    /// The sessions that were not taken in because they are excluded. It starts empty whenever the exclusions change.
    pub(super) fn declined_sessions(syncer: &Syncer<'_>) -> Result<Self> {
        Self::load(syncer.store, &("sessions", &syncer.excluded.patterns.patterns))
    }

    /// The same for memories.
    pub(super) fn declined_memories(syncer: &Syncer<'_>) -> Result<Self> {
        Self::load(syncer.store, &("memories", &syncer.excluded.patterns.patterns))
    }

    /// The states of sessions that have been compared with this machine's, event by event.
    pub(super) fn compared_states(syncer: &Syncer<'_>) -> Result<Self> {
        Self::load(syncer.store, &("states", syncer.exchange.address()))
    }

    pub(super) fn contains(&self, key: &impl Hash) -> bool {
        self.hashes.contains(&hash(key))
    }

    pub(super) fn insert(&mut self, key: &impl Hash) {
        self.has_changed |= self.hashes.insert(hash(key));
    }

    /// Drops all but these keys.
    pub(super) fn retain(&mut self, keys: impl IntoIterator<Item = impl Hash>) {
        let kept = HashSet::from_iter(keys.into_iter().map(|key| hash(&key)));
        let before = self.hashes.len();
        self.hashes.retain(|hash| kept.contains(hash));
        self.has_changed |= self.hashes.len() < before;
    }

    pub(super) fn save(self, store: &Store) -> Result<()> {
        if self.has_changed {
            store.set_sync_list(self.list, &self.hashes)?;
        }
        Ok(())
    }

    fn load(store: &Store, purpose: &impl Hash) -> Result<Self> {
        let list = hash(purpose);
        Ok(Self { list, hashes: store.sync_list(list)?, has_changed: false })
    }
}
