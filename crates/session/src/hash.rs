//! A hash that is the same in every run.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::Xxh3;

/// Hashes a value, with the same result in every run.
pub fn hash(value: &impl Hash) -> u64 {
    let mut hasher = Xxh3::new();
    value.hash(&mut hasher);
    hasher.finish()
}
