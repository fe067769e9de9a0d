//! Finds the events that match a query: in the segments, and then straight in the text of the backlog.
//! The answer is the same wherever an event happens to be.

use std::ops::ControlFlow;
use std::time::Instant;

use foldhash::{HashMap, HashSet};
use segue_search::{
    DocumentMetadata, Match, Matcher, Posting, Query, TermStatistics, Terms, shortlist,
};
use tantivy::DocId;

use super::files::unless_panic;
use super::postings::{Held, PostingUnion};
use super::schema::TermField;
use super::snapshot::{IndexSnapshot, OpenPart};
use super::tables::EventRun;
use crate::{Error, Result, SessionId, Store};

pub struct Lookup<'a> {
    pub query: &'a Query,
    /// Only what the user and the agent said is wanted, which is much quicker.
    pub only_messages: bool,
    /// How many hits are wanted, if matches that have no chance of being among them may be left out.
    pub limit: Option<usize>,
    pub backlog: BacklogLimit,
}

/// How much of the text that the index lacks is read. The newest comes first.
#[derive(Clone, Copy)]
pub struct BacklogLimit {
    /// So much is read whatever the clock says.
    pub bytes: u64,
    /// More is read until this time.
    pub until: Option<Instant>,
}

#[derive(Default)]
pub struct Found {
    pub matches: Vec<Match>,
    /// What the matches that were left out add to the rarity of each term.
    pub left_out: TermStatistics,
    /// How many sessions have text beyond the [`BacklogLimit`].
    pub unsearched: usize,
    /// A segment could not be read, so its events were treated as backlog.
    pub is_damaged: bool,
    pub work: Work,
}

/// What a lookup cost, in units that do not depend on the machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Work {
    pub segments: usize,
    pub postings: u64,
    pub backlog_bytes: u64,
}

/// The matching events so far. A question of common words has a great many, so the metadata of an
/// indexed one is read only if it makes the shortlist.
#[derive(Default)]
struct Candidates {
    /// Those from segments, and after them those from the backlog.
    postings: Vec<Posting>,
    /// Where each of those from segments is.
    locations: Vec<Location>,
    /// For the few of those that repeat a term, the terms held twice and three times.
    repeats: HashMap<usize, [Terms; 2]>,
    from_backlog: Vec<Match>,
    /// How many events were searched, matching or not.
    searched: u32,
}

#[derive(Clone, Copy)]
struct Location {
    /// An index into the snapshot's parts.
    part: u32,
    document: DocId,
}

impl IndexSnapshot<'_> {
    /// The events of the snapshot's sessions that match, in no particular order.
    pub fn matches(&self, lookup: &Lookup<'_>) -> Result<Found> {
        let mut candidates = Candidates::default();
        let mut work = Work { segments: self.parts.len(), ..Work::default() };
        let mut unreadable = Vec::new();
        for (part, number) in self.parts.iter().zip(0..) {
            let before = candidates.postings.len();
            match unless_panic(|| candidates.add_part(part, number, lookup)) {
                Ok(steps) => work.postings += steps,
                Err(_) => {
                    candidates.truncate(before);
                    unreadable.extend(part.part.runs());
                }
            }
        }

        let mut matcher = Matcher::new(lookup.query);
        let runs = self.backlog.iter().rev().chain(&unreadable);
        let unsearched = read_runs(self.store, runs, lookup.backlog, |document, text| {
            work.backlog_bytes += text.len() as u64;
            candidates.searched += 1;
            if (document.event_kind.is_message() || !lookup.only_messages)
                && let Some(found) = matcher.matching(document, text)
            {
                candidates.add_from_backlog(found);
            }
        })?;

        let (kept, left_out) = match lookup.limit {
            Some(limit) => {
                let event_of = |index| candidates.metadata(index, &self.parts).event;
                shortlist(&candidates.postings, event_of, candidates.searched, limit)
            }
            None => ((0..candidates.postings.len()).collect(), TermStatistics::default()),
        };
        Ok(Found {
            matches: kept.into_iter().map(|index| candidates.get(index, &self.parts)).collect(),
            left_out,
            unsearched: unsearched.len(),
            is_damaged: self.is_damaged || !unreadable.is_empty(),
            work,
        })
    }
}

impl Candidates {
    /// Returns how many postings it read.
    fn add_part(
        &mut self,
        open: &OpenPart,
        number: u32,
        lookup: &Lookup<'_>,
    ) -> tantivy::Result<u64> {
        let fields: &[TermField] =
            if lookup.only_messages { &[TermField::Messages] } else { &TermField::ALL };
        let mut union = PostingUnion::open(&open.segment.reader, lookup.query.terms(), fields)?;
        let mut spans = &open.part.spans[..];
        for range in open.document_ranges() {
            union.each_in(range, |document, Held { terms: [held, twice, thrice], is_message }| {
                if !lookup.query.accepts(held) {
                    return;
                }
                while spans[0].documents.end <= document {
                    spans = &spans[1..];
                }
                if twice != 0 {
                    self.repeats.insert(self.postings.len(), [twice, thrice]);
                }
                self.postings.push(Posting { held, session: spans[0].run.session.0, is_message });
                self.locations.push(Location { part: number, document });
            });
        }
        self.searched += open.document_count();
        Ok(union.steps)
    }

    /// Takes back what a segment gave before it turned out to be damaged.
    fn truncate(&mut self, length: usize) {
        self.postings.truncate(length);
        self.locations.truncate(length);
        self.repeats.retain(|index, _| *index < length);
    }

    fn add_from_backlog(&mut self, found: Match) {
        self.postings.push(Posting {
            held: found.held[0],
            session: found.document.session,
            is_message: found.document.event_kind.is_message(),
        });
        self.from_backlog.push(found);
    }

    fn metadata(&self, index: usize, parts: &[OpenPart]) -> DocumentMetadata {
        let Some(&Location { part, document }) = self.locations.get(index) else {
            return self.from_backlog[index - self.locations.len()].document;
        };
        parts[part as usize].segment.documents.metadata(document, self.postings[index].session)
    }

    fn get(&self, index: usize, parts: &[OpenPart]) -> Match {
        if let Some(at) = index.checked_sub(self.locations.len()) {
            return self.from_backlog[at];
        }
        let [twice, thrice] = self.repeats.get(&index).copied().unwrap_or_default();
        let held = [self.postings[index].held, twice, thrice];
        Match { document: self.metadata(index, parts), held }
    }
}

/// Passes on the searchable events of these runs as far as the limit allows, and returns the sessions
/// that have more.
pub(super) fn read_runs<'a>(
    store: &Store,
    runs: impl Iterator<Item = &'a EventRun>,
    limit: BacklogLimit,
    mut sink: impl FnMut(DocumentMetadata, &str),
) -> Result<HashSet<SessionId>> {
    let has_time = || limit.until.is_some_and(|until| Instant::now() < until);
    let mut unread = HashSet::default();
    let mut bytes = 0;
    for run in runs {
        bytes += run.bytes;
        let may_go_on = || bytes <= limit.bytes || has_time();
        if !may_go_on() {
            unread.insert(run.session);
            continue;
        }
        let read = store.read_documents(run.session, run.events.clone(), |document, text| {
            if !may_go_on() {
                unread.insert(run.session);
                return ControlFlow::Break(());
            }
            sink(document, text);
            ControlFlow::Continue(())
        });
        match read {
            Ok(()) => {}
            // Another process removed the session, or replaced it with one that the caller has not seen.
            Err(Error::WriteConflict) => _ = unread.insert(run.session),
            Err(error) => return Err(error),
        }
    }
    Ok(unread)
}
