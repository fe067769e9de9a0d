//! Exact o200k token counts, from tables that `build.rs` compiles in.

mod split;
mod vocabulary;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use vocabulary::rank;

/// How many o200k tokens the text takes.
pub fn count(text: &str) -> usize {
    split::pieces(text).map(|piece| count_piece(piece.as_bytes())).sum()
}

/// Whether the text takes no more than so many tokens. None is shorter than a byte.
pub fn fits(text: &str, most: usize) -> bool {
    text.len() <= most || count(text) <= most
}

/// Byte-pair encoding: joins the neighbours of lowest rank until no pair is a token.
///
/// The candidates wait in a heap, so that a word of a megabyte does not take quadratic time.
fn count_piece(piece: &[u8]) -> usize {
    if rank(piece).is_some() {
        return 1;
    }
    // A part is known by its first byte. `ends` is 0 for a byte that no longer starts one.
    let mut ends: Vec<usize> = (1..=piece.len()).collect();
    let mut previous: Vec<Option<usize>> = (0..piece.len()).map(|at| at.checked_sub(1)).collect();
    let pair = |ends: &[usize], start: usize| {
        let end = *ends.get(ends[start])?;
        Some(Reverse((rank(&piece[start..end])?, start, end)))
    };
    let mut pairs: BinaryHeap<_> =
        (0..piece.len()).filter_map(|start| pair(&ends, start)).collect();
    let mut parts = piece.len();
    while let Some(Reverse((_, start, end))) = pairs.pop() {
        let middle = ends[start];
        if middle == 0 || ends.get(middle) != Some(&end) {
            continue;
        }
        (ends[start], ends[middle]) = (end, 0);
        if let Some(after) = previous.get_mut(end) {
            *after = Some(start);
        }
        parts -= 1;
        pairs.extend(pair(&ends, start));
        pairs.extend(previous[start].and_then(|before| pair(&ends, before)));
    }
    parts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn reference(text: &str) -> usize {
        tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
    }

    #[test]
    fn hard_cases_match_the_reference() {
        let long_word = "abcdefghij".repeat(500);
        for text in [
            "",
            "I'LL say they'Re HTTPServer's, can't've it'ſ",
            "e\u{301}\u{301}A\u{301}B \u{301} 1\u{301} नमस्ते ǅʰ",
            "a  \n\n  b \t\r\n   ",
            "path/to/x.rs:12345678;\n//\n/ y",
            "<|endoftext|> 割引20 🎉👩‍💻",
            &long_word,
            include_str!("split.rs"),
        ] {
            assert_eq!(count(text), reference(text), "{text:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

        #[test]
        fn any_text_matches_the_reference(
            text in prop_oneof![r"\PC{0,40}", "[aAsStTlLrRe'ʰ割\u{301}ǅ1٣ \t\n\r/.“\u{a0}]{0,30}"],
        ) {
            prop_assert_eq!(count(&text), reference(&text));
        }
    }
}
