//! Finds words that stand together, whatever their case and whatever is between them.

use std::borrow::Cow;
use std::ops::Range;

use crate::words::{fold, is_spaced_letter, is_unspaced};

/// Of a longer phrase, only so many words are compared.
const MAX_WORDS: usize = 200;

/// Fewer words in a row than this may be chance.
const MIN_RUN: usize = 3;

/// Words in order, in lower case and without accents.
#[derive(Debug)]
pub(crate) struct Phrase(Vec<String>);

/// Some of a phrase's words in a row, which end at the current word of a text.
#[derive(Clone, Copy)]
struct Run {
    /// The index of the word in the phrase that would lengthen it.
    next: usize,
    length: usize,
    /// Its offset in the text.
    start: usize,
}

impl Phrase {
    pub(crate) fn of(text: &str) -> Option<Self> {
        let pieces: Vec<String> =
            pieces(text).take(MAX_WORDS).map(|piece| fold(&text[piece])).collect();
        if pieces.is_empty() { None } else { Some(Self(pieces)) }
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn find(&self, text: &str) -> Option<Range<usize>> {
        self.longest_run(text).filter(|(_, length)| *length == self.len()).map(|(range, _)| range)
    }

    /// Where the text has the most of its words in a row, and how many those are.
    pub(crate) fn longest_run(&self, text: &str) -> Option<(Range<usize>, usize)> {
        let mut runs: Vec<Run> = Vec::new();
        let mut longer = Vec::new();
        let mut best: Option<(Range<usize>, usize)> = None;
        // Most words are turned away by their length and first letter alone.
        let bit = |word: &str| {
            1u128 << ((word.len() * 26 + usize::from(word.bytes().next().unwrap_or(0) & 31)) % 128)
        };
        let bits = self.0.iter().fold(0, |all, word| all | bit(word));
        for piece in pieces(text) {
            let word = &text[piece.clone()];
            let word = if word.is_ascii() { word.into() } else { Cow::Owned(fold(word)) };
            if bits & bit(&word) == 0 {
                runs.clear();
                continue;
            }
            for (index, _) in
                self.0.iter().enumerate().filter(|(_, wanted)| wanted.eq_ignore_ascii_case(&word))
            {
                let Run { length, start, .. } =
                    match runs.binary_search_by_key(&index, |run| run.next) {
                        Ok(at) => Run { length: runs[at].length + 1, ..runs[at] },
                        Err(_) => Run { next: index, length: 1, start: piece.start },
                    };
                longer.push(Run { next: index + 1, length, start });
                if best.as_ref().is_none_or(|(_, most)| length > *most) {
                    best = Some((start..piece.end, length));
                }
            }
            if best.as_ref().is_some_and(|(_, most)| *most == self.len()) {
                break;
            }
            runs.clear();
            std::mem::swap(&mut runs, &mut longer);
        }
        best
    }

    /// Where the text has enough of it in a row to be no chance, and what share of it that is.
    pub(crate) fn echo(&self, text: &str) -> Option<(Range<usize>, f32)> {
        let is_enough =
            |length: usize| length == self.len() || (length >= MIN_RUN && 2 * length >= self.len());
        let (range, length) = self.longest_run(text).filter(|(_, length)| is_enough(*length))?;
        Some((range, length as f32 / self.len() as f32))
    }
}

/// Runs of letters and digits, and single characters of the scripts that have no spaces.
fn pieces(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = text.as_bytes();
    let mut at = 0;
    let wide = |at: usize| text[at..].chars().next().filter(|c| !c.is_ascii());
    std::iter::from_fn(move || {
        loop {
            at += bytes[at..]
                .iter()
                .position(|byte| byte.is_ascii_alphanumeric() || !byte.is_ascii())?;
            let start = at;
            loop {
                at += bytes[at..].iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
                let Some(letter) = wide(at).filter(|c| is_spaced_letter(*c)) else { break };
                at += letter.len_utf8();
            }
            if at > start {
                return Some(start..at);
            }
            let other = wide(at)?;
            at += other.len_utf8();
            if is_unspaced(other) {
                return Some(start..at);
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_is_its_words_in_order() {
        let find = |phrase, text: &'static str| Some(&text[Phrase::of(phrase)?.find(text)?]);
        assert_eq!(find("no such file", "no no\n  Such: FILE."), Some("no\n  Such: FILE"));
        assert_eq!(find("such file", "file such, nosuch file"), None);
        assert_eq!(find("a a b", "a a a b"), Some("a a b"));
        assert_eq!(find("都市", "この都市は"), Some("都市"));
    }
}
