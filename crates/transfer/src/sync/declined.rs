//! What the remote has of excluded projects. It is remembered, so that it is not fetched at every sync.

use std::hash::Hash;

use foldhash::HashMap;
use segue_store::Store;

use super::Run;
use segue_history::Result;
use segue_session::hash;

pub(super) struct Declined {
    scope: u64,
    keys: HashMap<u64, u64>,
    has_grown: bool,
}

impl Run<'_> {
    /// It starts afresh whenever the exclusions change.
    pub(super) fn declined(&self, kind: &str) -> Result<Declined> {
        let scope = hash(&("sync", kind, &self.history.view().invocation.config.exclude.patterns));
        Ok(Declined { scope, keys: self.store.passed_over(scope)?, has_grown: false })
    }
}

impl Declined {
    pub(super) fn has(&self, name: &impl Hash) -> bool {
        self.keys.contains_key(&hash(name))
    }

    pub(super) fn add(&mut self, name: &impl Hash) {
        self.has_grown |= self.keys.insert(hash(name), 0).is_none();
    }

    pub(super) fn keep(self, store: &Store) -> Result<()> {
        Ok(if self.has_grown { store.set_passed_over(self.scope, &self.keys) } else { Ok(()) }?)
    }
}
