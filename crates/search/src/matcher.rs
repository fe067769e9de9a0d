//! Finds a query's terms straight in a text, exactly as an index of that text would.

use std::ops::Range;

use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64;

use crate::words::{each_term, each_word};
use crate::{DocumentMetadata, Match, Query, Terms};

/// How many words it remembers.
const MAX_WORDS: usize = 200_000;

/// A query, with a cache of which of its terms each word gives.
pub struct Matcher<'a> {
    pub(crate) query: &'a Query,
    /// The query's terms in each word, by the word's hash.
    known: HashMap<u64, Terms>,
}

impl<'a> Matcher<'a> {
    pub fn new(query: &'a Query) -> Self {
        Self { query, known: HashMap::default() }
    }

    /// The event as a match, if its text holds enough of the query.
    pub fn matching(&mut self, document: DocumentMetadata, text: &str) -> Option<Match> {
        let mut held = [0; 3];
        self.each_found(text, |_, terms| {
            held = [held[0] | terms, held[1] | held[0] & terms, held[2] | held[1] & terms];
        });
        held[usize::from(document.event_kind.most_repeats())..].fill(0);
        if self.query.accepts(held[0]) { Some(Match { document, held }) } else { None }
    }

    /// The query's terms that the text has.
    pub fn held(&mut self, text: &str) -> Terms {
        let mut held = 0;
        self.each_found(text, |_, terms| held |= terms);
        held
    }

    /// Passes on each word that has some of the terms.
    pub(crate) fn each_found(&mut self, text: &str, mut found: impl FnMut(Range<usize>, Terms)) {
        if self.known.len() > MAX_WORDS {
            self.known.clear();
        }
        each_word(text, |range| {
            let word = &text[range.clone()];
            let terms = *self.known.entry(xxh3_64(word.as_bytes())).or_insert_with(|| {
                let mut terms = 0;
                each_term(word, |term| {
                    let index = self.query.terms().iter().position(|wanted| wanted == term);
                    terms |= index.map_or(0, |index| 1 << index);
                });
                terms
            });
            if terms != 0 {
                found(range, terms);
            }
        });
    }
}
