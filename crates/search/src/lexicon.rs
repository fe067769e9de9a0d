//! Turns bulk text into terms, working each distinct word out only once.

use std::ops::Range;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::words::{each_term, each_word};

/// Past this many words it is emptied, which keeps it small.
const MAX_WORDS: usize = 110_000;

/// A cache from words to their terms.
#[derive(Clone, Default)]
pub struct Lexicon {
    /// The known words, by their [`key`].
    words: HashMap<u64, Word>,
    /// The terms of one word after another, as indexes into `terms`.
    links: Vec<u32>,
    /// By a term's hash, its index in `terms`.
    indexes: HashMap<u64, u32>,
    terms: Vec<Term>,
    /// The text of all terms, end to end.
    spellings: String,
    /// How many texts it has been given.
    texts: u16,
    /// The current text's terms, as ranges of `spellings`.
    found: Vec<Range<u32>>,
}

#[derive(Clone)]
struct Word {
    /// Where its terms are in `links`.
    first_link: u32,
    link_count: u8,
    seen: Seen,
}

#[derive(Clone)]
struct Term {
    spelling: Range<u32>,
    seen: Seen,
}

/// The last text that had something, and how often. Packed, since a word's entry is what is read most.
#[derive(Clone, Copy, Default)]
struct Seen {
    text: [u8; 2],
    count: u8,
}

impl Seen {
    /// False if this text has had it `most` times already.
    fn add(&mut self, text: u16, most: u8) -> bool {
        if self.text != text.to_ne_bytes() {
            *self = Self { text: text.to_ne_bytes(), count: 0 };
        }
        let has_room = self.count < most;
        self.count += u8::from(has_room);
        has_room
    }
}

impl Word {
    /// The range of `links` with its terms, which is empty once this text has had it `most` times.
    fn links(&mut self, text: u16, most: u8) -> Range<usize> {
        let count = if self.seen.add(text, most) { self.link_count } else { 0 };
        self.first_link as usize..self.first_link as usize + usize::from(count)
    }
}

impl Lexicon {
    /// The text's terms in order, each at most `most` times.
    pub fn terms<'a>(
        &'a mut self,
        text: &str,
        most: u8,
    ) -> impl Iterator<Item = &'a str> + use<'a> {
        if self.texts == u16::MAX || self.words.len() > MAX_WORDS {
            *self = Self::default();
        }
        self.texts += 1;
        self.found.clear();
        each_word(text, |word| {
            let (spelling, hash) = (&text[word.clone()], key(text.as_bytes(), word));
            let texts = self.texts;
            let links = match self.words.get_mut(&hash) {
                Some(word) => word.links(texts, most),
                None => self.learn(spelling, hash).links(texts, most),
            };
            for index in &self.links[links] {
                let term = &mut self.terms[*index as usize];
                if term.seen.add(texts, most) {
                    self.found.push(term.spelling.clone());
                }
            }
        });
        self.found
            .iter()
            .map(|spelling| &self.spellings[spelling.start as usize..spelling.end as usize])
    }

    #[cold]
    fn learn(&mut self, word: &str, hash: u64) -> &mut Word {
        let first_link = self.links.len();
        each_term(word, |term| {
            let index = *self.indexes.entry(xxh3_64(term.as_bytes())).or_insert_with(|| {
                let start = self.spellings.len() as u32;
                self.spellings.push_str(term);
                self.terms.push(Term {
                    spelling: start..self.spellings.len() as u32,
                    seen: Seen::default(),
                });
                self.terms.len() as u32 - 1
            });
            self.links.push(index);
        });
        let link_count = (self.links.len() - first_link) as u8;
        self.words.entry(hash).or_insert(Word {
            first_link: first_link as u32,
            link_count,
            seen: Seen::default(),
        })
    }
}

/// A short word is its own key, which spares most words a hash whose branches depend on their length.
fn key(text: &[u8], word: Range<usize>) -> u64 {
    match text[word.start..].first_chunk() {
        Some(bytes) if word.len() <= 8 => u64::from_le_bytes(*bytes) << (64 - 8 * word.len()),
        _ => xxh3_64(&text[word]),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_text_is_counted_apart() {
        let mut lexicon = Lexicon::default();
        assert_eq!(
            lexicon.terms("run ran running runTest", 2).collect::<Vec<_>>(),
            ["run", "run", "test", "runtest"]
        );
        assert_eq!(lexicon.terms("tests ran, test", 1).collect::<Vec<_>>(), ["test", "run"]);
    }
}
