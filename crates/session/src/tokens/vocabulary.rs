//! Looks tokens up in the tables that `build.rs` wrote.

/// Every token's bytes, in order of rank.
static BYTES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_bytes"));
/// Where each rank starts in `BYTES`, and where the last one ends.
static STARTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_starts"));
/// A hash table of ranks with linear probing. An empty slot holds `u32::MAX`.
static SLOTS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/token_slots"));

pub(super) fn rank(token: &[u8]) -> Option<u32> {
    let slots = SLOTS.as_chunks().0;
    let starts = STARTS.as_chunks().0;
    let start = |rank: u32| u32::from_le_bytes(starts[rank as usize]) as usize;
    let home = xxhash_rust::xxh3::xxh3_64(token) as usize % slots.len();
    (home..)
        .map(|slot| u32::from_le_bytes(slots[slot % slots.len()]))
        .take_while(|&rank| rank != u32::MAX)
        .find(|&rank| &BYTES[start(rank)..start(rank + 1)] == token)
}
