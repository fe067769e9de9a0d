//! Hashes of any run of a sequence, each in constant time.

use std::ops::Range;

use xxhash_rust::xxh3::xxh3_64;

const MODULUS: u128 = (1 << 61) - 1;
const BASE: u128 = 0x0123_4567_89ab_cdef;

/// The prefix hashes of a sequence.
pub(crate) struct Sequence {
    /// For each length, the polynomial hash of so many items, and the base to that power.
    prefixes: Vec<(u64, u64)>,
}

impl Sequence {
    pub(crate) fn new() -> Self {
        Self { prefixes: vec![(0, 1)] }
    }

    pub(crate) fn len(&self) -> usize {
        self.prefixes.len() - 1
    }

    pub(crate) fn push(&mut self, item: &[u8]) {
        let (hash, power) = self.prefixes[self.len()];
        let hash = (u128::from(hash) * BASE + u128::from(xxh3_64(item))) % MODULUS;
        self.prefixes.push((hash as u64, (u128::from(power) * BASE % MODULUS) as u64));
    }

    pub(crate) fn hash(&self, run: Range<usize>) -> u64 {
        let before =
            u128::from(self.prefixes[run.start].0) * u128::from(self.prefixes[run.len()].1);
        ((u128::from(self.prefixes[run.end].0) + MODULUS - before % MODULUS) % MODULUS) as u64
    }
}

/// One hash for several, in order.
pub(crate) fn combine(hashes: impl IntoIterator<Item = u64>) -> u64 {
    xxh3_64(&hashes.into_iter().flat_map(u64::to_le_bytes).collect::<Vec<_>>())
}
