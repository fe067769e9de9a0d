//! One pass over a text that finds every place worth a closer look.
//!
//! It looks each position's next four bytes up in a table. An Aho-Corasick automaton for these literals
//! takes longer to build than a hook spends on redaction, and is slower on a whole history too.

use std::ops::Range;
use std::sync::LazyLock;

use super::manifests;
use super::names::Sense;
use super::patterns::PATTERNS;
use super::vocabulary::{KEY_TRANSLATIONS, LOGIN_WORDS, PARTS_OF_NAMES, PASSWORD_TRANSLATIONS};

/// What a literal is a sign of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Cue {
    /// A match of the pattern with this index.
    Pattern(usize),
    /// The English name of a credential.
    PartOfName,
    /// The word for one in another language.
    Translation(Sense),
    /// Logging in, or connecting to a service.
    Login,
    /// A Kubernetes Secret.
    Manifest,
}

const SLOTS: usize = 1 << 13;

/// How many positions are looked up in one turn of the loop.
const BLOCK: usize = 16;

/// The literals, filed under a hash of their first three bytes.
struct Prefilter {
    /// For each slot, a bit for each fourth byte that one of its literals has.
    fourth_bytes: [u32; SLOTS],
    /// For each slot, where its literals begin.
    starts: [u16; SLOTS],
    /// In order of slot.
    literals: Vec<(usize, &'static str, Cue)>,
}

static PREFILTER: LazyLock<Prefilter> = LazyLock::new(Prefilter::new);

/// Passes on each literal in the text, whatever its ASCII case, in order.
pub(super) fn for_each_cue(text: &str, mut sink: impl FnMut(Cue, Range<usize>)) {
    let Prefilter { fourth_bytes, starts, literals } = &*PREFILTER;
    let text = text.as_bytes();
    let mut look_closer = |at: usize, slot: usize| {
        let filed = literals[usize::from(starts[slot])..].iter();
        for (_, literal, cue) in filed.take_while(|(own, ..)| *own == slot) {
            let range = at..at + literal.len();
            if text
                .get(range.clone())
                .is_some_and(|own| own.eq_ignore_ascii_case(literal.as_bytes()))
            {
                sink(*cue, range);
            }
        }
    };
    let mut from = 0;
    while let Some((at, slot)) = next_hit(fourth_bytes, text, from) {
        look_closer(at, slot);
        from = at + 1;
    }
}

/// The next position at which a literal may begin, and its slot.
fn next_hit(fourth_bytes: &[u32; SLOTS], text: &[u8], mut from: usize) -> Option<(usize, usize)> {
    let hit_in = |part: &[u8], at: usize| {
        let window = *part[at..].first_chunk()?;
        let slot = slot_of(window);
        if fourth_bytes[slot] & bit_of(window[3]) == 0 { None } else { Some((at, slot)) }
    };
    // The compiler unrolls the loop over a block, and checks no bounds in it.
    while let Some(block) = text[from..].first_chunk::<{ BLOCK + 3 }>() {
        for at in 0..BLOCK {
            if let Some((at, slot)) = hit_in(block, at) {
                return Some((from + at, slot));
            }
        }
        from += BLOCK;
    }
    (from..text.len()).find_map(|at| hit_in(text, at))
}

impl Prefilter {
    fn new() -> Self {
        let mut fourth_bytes = [0; SLOTS];
        let mut filed = Vec::new();
        for (literal, cue) in literals() {
            let bytes = literal.as_bytes();
            let slot = slot_of([bytes[0], bytes[1], bytes[2], 0]);
            fourth_bytes[slot] |= bytes.get(3).map_or(u32::MAX, |byte| bit_of(*byte));
            filed.push((slot, literal, cue));
        }
        filed.sort_unstable_by_key(|(slot, ..)| *slot);
        let mut starts = [0; SLOTS];
        for (index, (slot, ..)) in filed.iter().enumerate().rev() {
            starts[*slot] = index as u16;
        }
        Self { fourth_bytes, starts, literals: filed }
    }
}

/// Every literal with its cue. Each has at least three bytes.
fn literals() -> impl Iterator<Item = (&'static str, Cue)> {
    let of_patterns = PATTERNS.iter().enumerate();
    [
        (PARTS_OF_NAMES, Cue::PartOfName),
        (PASSWORD_TRANSLATIONS, Cue::Translation(Sense::Password)),
        (KEY_TRANSLATIONS, Cue::Translation(Sense::Key)),
        (LOGIN_WORDS, Cue::Login),
        (manifests::LITERALS, Cue::Manifest),
    ]
    .into_iter()
    .chain(of_patterns.map(|(index, pattern)| (pattern.literals, Cue::Pattern(index))))
    .flat_map(|(literals, cue)| literals.iter().map(move |literal| (*literal, cue)))
}

/// A multiplicative hash of the first three bytes, without the bit that tells a letter's case.
fn slot_of(bytes: [u8; 4]) -> usize {
    let hash = (u32::from_le_bytes(bytes) & 0x00df_dfdf).wrapping_mul(0x9e37_79b1);
    (hash >> (u32::BITS - SLOTS.ilog2())) as usize
}

fn bit_of(byte: u8) -> u32 {
    1 << (byte % 32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_literal_is_found_in_either_case() {
        for (literal, cue) in literals() {
            for text in [format!("é{literal}."), format!("é{}.", literal.to_ascii_uppercase())] {
                let mut found = Vec::new();
                for_each_cue(&text, |cue, range| found.push((cue, range)));
                assert!(found.contains(&(cue, 2..2 + literal.len())), "{text}");
            }
        }
    }
}
