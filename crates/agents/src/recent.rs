//! A small map for what a reader is waiting to hear more of.

use serde::{Deserialize, Serialize};

/// The map's capacity: more calls, processes or subagents than any session has open at once.
const MAX_ENTRIES: usize = 128;

/// A map that keeps only its latest entries, so that a file in which nothing ever ends cannot fill
/// memory.
#[derive(Serialize, Deserialize)]
pub(crate) struct Recent<K, V>(Vec<(K, V)>);

impl<K, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq, V> Recent<K, V> {
    pub(crate) fn insert(&mut self, key: K, value: V) {
        self.take(&key);
        if self.0.len() == MAX_ENTRIES {
            self.0.remove(0);
        }
        self.0.push((key, value));
    }

    pub(crate) fn get(&self, key: &K) -> Option<&V> {
        self.0.iter().rfind(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub(crate) fn get_mut(&mut self, key: &K) -> Option<&mut V> {
        self.0.iter_mut().rfind(|(known, _)| known == key).map(|(_, value)| value)
    }

    pub(crate) fn take(&mut self, key: &K) -> Option<V> {
        self.take_where(|known, _| known == key).map(|(_, value)| value)
    }

    /// Takes the latest entry that is wanted.
    pub(crate) fn take_where(&mut self, is_wanted: impl Fn(&K, &V) -> bool) -> Option<(K, V)> {
        let index = self.0.iter().rposition(|(key, value)| is_wanted(key, value))?;
        Some(self.0.remove(index))
    }
}
