//! Finds the documents in some ranges of a segment that hold any of a query's terms. What lies between
//! the ranges is skipped, so the cost follows the number of postings inside them.

use std::ops::Range;

use segue_search::Terms;
use tantivy::postings::{Postings, SegmentPostings};
use tantivy::{DocId, DocSet, SegmentReader, Term};

use super::schema::TermField;

/// So many consecutive documents are gathered at a time, which fit the processor's cache.
const WINDOW: usize = 1024;

/// What one document holds of the query.
#[derive(Clone, Copy, Default)]
pub(super) struct Held {
    /// The terms that it holds at least once, twice and three times.
    pub(super) terms: [Terms; 3],
    pub(super) is_message: bool,
}

/// The union of the posting lists of a query's terms. It only moves forwards.
pub(super) struct PostingUnion {
    lists: Vec<PostingList>,
    window: Vec<Held>,
    /// How many postings it has stepped over one by one.
    pub(super) steps: u64,
}

struct PostingList {
    postings: SegmentPostings,
    /// The term's bit.
    term: Terms,
    is_message: bool,
}

impl PostingUnion {
    pub(super) fn open(
        reader: &SegmentReader,
        terms: &[String],
        fields: &[TermField],
    ) -> tantivy::Result<Self> {
        let mut lists = Vec::new();
        for &field in fields {
            let inverted = reader.inverted_index(field.field())?;
            for (number, text) in terms.iter().enumerate() {
                let term = Term::from_field_text(field.field(), text);
                if let Some(postings) = inverted.read_postings(&term, field.detail())? {
                    let is_message = field == TermField::Messages;
                    lists.push(PostingList { postings, term: 1 << number, is_message });
                }
            }
        }
        Ok(Self { lists, window: vec![Held::default(); WINDOW], steps: 0 })
    }

    /// Passes on, in order, each document in the range that holds a term.
    pub(super) fn each_in(&mut self, range: Range<DocId>, mut sink: impl FnMut(DocId, Held)) {
        for list in &mut self.lists {
            skip_to(&mut list.postings, range.start);
        }
        while let Some(start) = self.lists.iter().map(|list| list.postings.doc()).min()
            && start < range.end
        {
            let filled = self.fill_window(start..range.end.min(start + WINDOW as DocId));
            for (word, mut bits) in filled.into_iter().enumerate() {
                while bits != 0 {
                    let at = 64 * word + bits.trailing_zeros() as usize;
                    sink(start + at as DocId, std::mem::take(&mut self.window[at]));
                    bits &= bits - 1;
                }
            }
        }
    }

    /// Returns a bit for each of these documents, which is set if it holds a term.
    fn fill_window(&mut self, documents: Range<DocId>) -> [u64; WINDOW / 64] {
        let mut filled = [0; WINDOW / 64];
        for PostingList { postings, term, is_message } in &mut self.lists {
            while postings.doc() < documents.end {
                let at = (postings.doc() - documents.start) as usize;
                filled[at / 64] |= 1 << (at % 64);
                let held = &mut self.window[at];
                held.is_message = *is_message;
                let repeats = if *is_message { postings.term_freq() } else { 1 };
                for terms in held.terms.iter_mut().take(repeats as usize) {
                    *terms |= *term;
                }
                postings.advance();
                self.steps += 1;
            }
        }
        filled
    }
}

/// Moves to the first posting at or after a document, without decoding the blocks on the way.
pub(super) fn skip_to(postings: &mut SegmentPostings, document: DocId) {
    if postings.doc() < document {
        postings.seek(document);
    }
}
