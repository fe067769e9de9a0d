//! Looks a query's terms up. Segments are opened directly, so no lock is taken and nothing is written.

use std::panic::{AssertUnwindSafe, catch_unwind};

use foldhash::HashMap;
use segue_search::{Match, Posting, Query, TermStatistics, Terms, shortlist};
use tantivy::{Index, IndexMeta, SegmentReader};

use super::Backlog;
use super::holders::{Held, each_holder};
use super::schema::{self, COLUMNS, DONE, SAID};
use crate::{Result, SessionId, Store};

/// Another process may merge a segment away between the reading of its name and of its files.
const ATTEMPTS: usize = 3;

/// An index of up to this many events has its checksums tested by every search.
const ALWAYS_CHECKED: u32 = 5000;

pub struct Lookup<'a> {
    pub query: &'a Query,
    pub is_wanted: &'a dyn Fn(SessionId) -> bool,
    /// Only what the user and the agent said is wanted, which is much quicker.
    pub only_messages: bool,
    /// How many hits are wanted, if matches that have no chance of being among them may be left out.
    pub limit: Option<usize>,
}

#[derive(Default)]
pub struct Found {
    pub matches: Vec<Match>,
    pub left_out: TermStatistics,
    /// What the index has not seen, and the caller has to search by itself.
    pub unindexed: Vec<Backlog>,
    /// The index could not be read, so all is unindexed.
    pub is_damaged: bool,
}

impl Store {
    /// The indexed events that match.
    pub fn matches(&self, lookup: &Lookup<'_>) -> Result<Found> {
        let mut is_damaged = false;
        for _ in 0..ATTEMPTS {
            let Some((index, meta, sequence)) = self.open_index()? else { break };
            // tantivy trusts its files, and may panic on one that was damaged in the middle.
            let attempt = catch_unwind(AssertUnwindSafe(|| look_up(&index, &meta, lookup)));
            if let Ok(Ok(found)) = attempt {
                return Ok(Found { unindexed: self.backlog_after(sequence)?, ..found });
            }
            is_damaged = true;
            if attempt.is_err() {
                break;
            }
        }
        Ok(Found { unindexed: self.backlog_after(0)?, is_damaged, ..Found::default() })
    }

    /// The indexed terms that begin so, each with a number of events that hold it, and whether those are messages.
    pub fn terms_from(&self, start: &str) -> Result<Vec<(String, u32, bool)>> {
        let Some((index, meta, _)) = self.open_index()? else { return Ok(Vec::new()) };
        let read = || -> tantivy::Result<_> {
            let mut terms = Vec::new();
            for segment in &meta.segments {
                let segment = SegmentReader::open(&index.segment(segment.clone()))?;
                // Too many of the words that tools print share a short start.
                for field in
                    [SAID, DONE].into_iter().filter(|field| *field == SAID || start.len() > 3)
                {
                    let inverted = segment.inverted_index(field)?;
                    let mut stream = inverted.terms().range().ge(start).into_stream()?;
                    while let Some((term, info)) =
                        stream.next().filter(|(term, _)| term.starts_with(start.as_bytes()))
                    {
                        terms.push((
                            String::from_utf8_lossy(term).into_owned(),
                            info.doc_freq,
                            field == SAID,
                        ));
                    }
                }
            }
            Ok(terms)
        };
        // The search that follows meets the same damage, and mends it.
        Ok(catch_unwind(AssertUnwindSafe(read))
            .ok()
            .and_then(|terms| terms.ok())
            .unwrap_or_default())
    }
}

pub(super) fn is_sound(index: &Index, meta: &IndexMeta) -> bool {
    let opens = |segment: &tantivy::SegmentMeta| {
        SegmentReader::open(&index.segment(segment.clone())).is_ok()
    };
    index.validate_checksum().is_ok_and(|damaged| damaged.is_empty())
        && meta.segments.iter().all(opens)
}

fn look_up(index: &Index, meta: &IndexMeta, lookup: &Lookup<'_>) -> tantivy::Result<Found> {
    let events: u32 = meta.segments.iter().map(|segment| segment.max_doc()).sum();
    if events <= ALWAYS_CHECKED && !is_sound(index, meta) {
        return Err(tantivy::TantivyError::InternalError("a checksum does not match".into()));
    }
    // Each glimpse has its document, and each segment the end of its glimpses.
    let (mut postings, mut documents, mut segments) = (Vec::new(), Vec::new(), Vec::new());
    // For the few glimpses that repeat any, the terms held twice and thrice.
    let mut repeats: HashMap<usize, [Terms; 2]> = HashMap::default();
    for segment in &meta.segments {
        let segment = SegmentReader::open(&index.segment(segment.clone()))?;
        let sessions = segment.fast_fields().u64(COLUMNS[0])?.values;
        let mut last = (u32::MAX, false);
        each_holder(
            &segment,
            lookup,
            |document, Held { terms: [held, more @ ..], is_message }| {
                if !lookup.query.accepts(held) || segment.is_deleted(document) {
                    return;
                }
                let session = sessions.get_val(document) as u32;
                if session != last.0 {
                    last = (session, (lookup.is_wanted)(SessionId(session)));
                }
                if last.1 {
                    repeats.extend((more[0] != 0).then_some((postings.len(), more)));
                    postings.push(Posting { held, session, is_message });
                    documents.push(document);
                }
            },
        )?;
        segments.push((segment, postings.len()));
    }
    let (kept, left_out) = match lookup.limit {
        Some(limit) => {
            let column =
                |segment: &SegmentReader| Ok(segment.fast_fields().u64(COLUMNS[1])?.values);
            let numbers = segments.iter().map(|(segment, _)| column(segment));
            let numbers: Vec<_> = numbers.collect::<tantivy::Result<_>>()?;
            let event_of = |index: usize| {
                numbers[segments.partition_point(|(_, end)| *end <= index)]
                    .get_val(documents[index])
            };
            shortlist(&postings, event_of, events, limit)
        }
        None => ((0..postings.len()).collect(), TermStatistics::default()),
    };
    let (mut matches, mut kept) = (Vec::with_capacity(kept.len()), kept.into_iter().peekable());
    for (segment, end) in segments {
        // Opening a column takes time in proportion to its segment.
        if kept.peek().is_none_or(|index| *index >= end) {
            continue;
        }
        // Every document has one value in each column, so its number is its row.
        let columns = COLUMNS.iter().map(|name| Ok(segment.fast_fields().u64(name)?.values));
        let columns: Vec<_> = columns.collect::<tantivy::Result<_>>()?;
        while let Some(index) = kept.next_if(|index| *index < end) {
            let document = schema::metadata(std::array::from_fn(|column| {
                columns[column].get_val(documents[index])
            }));
            let [twice, thrice] = repeats.get(&index).copied().unwrap_or_default();
            matches.push(Match { document, held: [postings[index].held, twice, thrice] });
        }
    }
    Ok(Found { matches, left_out, ..Found::default() })
}
