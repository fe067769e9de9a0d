//! Lists the terms that begin with a prefix, for completing a word that is being typed.

use std::collections::BTreeMap;
use std::ops::Range;

use segue_search::Lexicon;
use tantivy::postings::SegmentPostings;
use tantivy::schema::IndexRecordOption;
use tantivy::{DocId, DocSet};

use super::files::unless_panic;
use super::lookup::{BacklogLimit, read_runs};
use super::postings::skip_to;
use super::schema::TermField;
use super::snapshot::{IndexSnapshot, MAX_UNINDEXED_BYTES, OpenPart};
use crate::Result;

/// Too many of the words that tools print share a shorter prefix, so then only messages count.
const LEAST_PREFIX_FOR_OTHERS: usize = 4;

/// How many events hold a term.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TermCount {
    pub messages: u32,
    pub others: u32,
}

type TermCounts = BTreeMap<String, TermCount>;

impl IndexSnapshot<'_> {
    /// The terms in the snapshot's sessions that begin with the prefix. Of a large backlog, only the newest
    /// text counts.
    pub fn terms_from(&self, prefix: &str) -> Result<BTreeMap<String, TermCount>> {
        let with_others = prefix.len() >= LEAST_PREFIX_FOR_OTHERS;
        let fields: &[TermField] =
            if with_others { &TermField::ALL } else { &[TermField::Messages] };
        let mut counts = TermCounts::new();
        for part in &self.parts {
            for &field in fields {
                // The search that follows meets the same damage, and has it repaired.
                _ = unless_panic(|| count_indexed(part, field, prefix, &mut counts));
            }
        }

        let mut lexicon = Lexicon::default();
        let limit = BacklogLimit { bytes: MAX_UNINDEXED_BYTES, until: None };
        read_runs(self.store, self.backlog.iter().rev(), limit, |document, text| {
            let field = TermField::of(document.event_kind);
            if fields.contains(&field) {
                for term in lexicon.terms(text, 1).filter(|term| term.starts_with(prefix)) {
                    counts.entry(term.to_owned()).or_default().add(field, 1);
                }
            }
        })?;
        Ok(counts)
    }
}

impl TermCount {
    fn add(&mut self, field: TermField, events: u32) {
        match field {
            TermField::Messages => self.messages += events,
            TermField::Others => self.others += events,
        }
    }
}

fn count_indexed(
    open: &OpenPart,
    field: TermField,
    prefix: &str,
    counts: &mut TermCounts,
) -> tantivy::Result<()> {
    let is_whole_segment = open.document_count() == open.part.segment.documents;
    let ranges: Vec<_> = open.document_ranges().collect();
    let inverted = open.segment.reader.inverted_index(field.field())?;
    let mut terms = inverted.terms().range().ge(prefix).into_stream()?;
    while let Some((term, info)) = terms.next()
        && term.starts_with(prefix.as_bytes())
    {
        // A segment's dictionary also has the words of the other sessions in it.
        let events = if is_whole_segment {
            info.doc_freq
        } else {
            count_in(inverted.read_postings_from_terminfo(info, IndexRecordOption::Basic)?, &ranges)
        };
        if events > 0 {
            counts
                .entry(String::from_utf8_lossy(term).into_owned())
                .or_default()
                .add(field, events);
        }
    }
    Ok(())
}

fn count_in(mut postings: SegmentPostings, mut ranges: &[Range<DocId>]) -> u32 {
    let mut count = 0;
    loop {
        // Most terms are rare, and have no posting in most of the ranges.
        ranges = &ranges[ranges.partition_point(|range| range.end <= postings.doc())..];
        let Some(range) = ranges.first() else { return count };
        skip_to(&mut postings, range.start);
        while postings.doc() < range.end {
            count += 1;
            postings.advance();
        }
    }
}
