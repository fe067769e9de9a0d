//! Scores matches with BM25, twice: each passage by itself, and each session as a whole.
//!
//! A passage is one event, or two messages in a row, since a question and its answer share a topic.

use std::ops::Range;

use jiff::tz::TimeZone;
use segue_session::Liveness;
use serde::{Deserialize, Serialize};

use crate::document::{BITS, count_terms, each};
use crate::{DocumentMetadata, EventKind, Match, Query, TermStatistics, Terms};

/// How soon more of a term stops counting.
const SATURATION: f32 = 1.2;

/// How much length counts against a message, any other event, and a session.
const MESSAGE_LENGTH: f32 = 0.3;
const OTHER_LENGTH: f32 = 0.3;
const SESSION_LENGTH: f32 = 0.6;

/// All of a session's tool calls and output together count for less than saying the word once.
const MAX_NOISE: f32 = 0.45;

/// How large a session is, or several together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    pub events: u32,
    pub bytes: u64,
    /// Human and assistant messages, which are among the events.
    pub messages: u32,
    pub message_bytes: u64,
}

/// The sessions that are searched.
pub trait Corpus {
    fn extents(&self) -> impl Iterator<Item = Extent>;
    fn extent(&self, session: u32) -> Extent;
    fn liveness(&self, document: &DocumentMetadata) -> Liveness;
}

/// A match as a hit would show it, with its scores.
pub(crate) struct Passage {
    /// The index of the match.
    pub(crate) best: usize,
    /// The index of a neighbouring message, if that adds to the score.
    pub(crate) beside: Option<usize>,
    /// Its own score and its session's. Each is 1 for the best.
    pub(crate) own: f32,
    pub(crate) session: f32,
    /// The terms that name its date.
    pub(crate) dated: Terms,
}

/// What is known of all the matches, by which each is scored.
struct Scorer<'a> {
    matches: &'a [Match],
    /// For each match, the terms that name its date.
    dates: Vec<Terms>,
    /// For each match, what one use of a term in it is worth.
    weights: Vec<f32>,
    /// How rare each term is among events, and among sessions.
    in_events: [f32; BITS],
    in_sessions: [f32; BITS],
}

/// One passage for each match. The matches are in order of session and event.
pub(crate) fn passages(
    query: &Query,
    matches: &[Match],
    left_out: &TermStatistics,
    corpus: &impl Corpus,
) -> Vec<Passage> {
    let totals = Totals::of(corpus);
    let sessions = session_ranges(matches);
    let dates: Vec<Terms> = matches.iter().map(|found| dated(query, &found.document)).collect();
    let weight = |found: &Match| totals.weight(&found.document, corpus.liveness(&found.document));
    let held = |index: usize| matches[index].held[0] | dates[index];
    let held_in = |session: &Range<usize>| session.clone().fold(0, |all, index| all | held(index));
    let scorer = Scorer {
        matches,
        weights: matches.iter().map(weight).collect(),
        in_events: rarities((0..matches.len()).map(held), left_out.events, totals.events),
        in_sessions: rarities(sessions.iter().map(held_in), left_out.sessions, totals.sessions),
        dates,
    };

    let mut passages: Vec<Passage> = Vec::with_capacity(matches.len());
    for session in sessions {
        let extent = corpus.extent(matches[session.start].document.session);
        let length = size(extent) as f32 / totals.session_size;
        let whole = scorer.session(session.clone(), length, query.terms().len());
        scorer.push_passages(session, whole, &mut passages);
    }
    let most = |of: fn(&Passage) -> f32| passages.iter().map(of).fold(f32::MIN_POSITIVE, f32::max);
    let best_own = most(|passage| passage.own);
    let best_session = most(|passage| passage.session);
    for passage in &mut passages {
        passage.own /= best_own;
        passage.session /= best_session;
    }
    passages
}

/// The indexes of each session's matches.
fn session_ranges(matches: &[Match]) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for own in matches.chunk_by(|a, b| a.document.session == b.document.session) {
        let start = ranges.last().map_or(0, |last| last.end);
        ranges.push(start..start + own.len());
    }
    ranges
}

impl Scorer<'_> {
    /// Adds a passage for each match of a session. `passages` has one for each earlier match.
    fn push_passages(&self, indexes: Range<usize>, session: f32, passages: &mut Vec<Passage>) {
        // The last message that matched, and its score by itself.
        let mut previous: Option<(usize, f32)> = None;
        for index in indexes {
            let document = &self.matches[index].document;
            let own = self.passage(&[index]);
            let dated = self.dates[index];
            passages.push(Passage { best: index, beside: None, own, session, dated });
            if document.event_kind.is_message()
                && let Some((before, theirs)) = previous.replace((index, own))
                && self.matches[before].document.message + 1 == document.message
            {
                let [best, beside] = if own > theirs { [index, before] } else { [before, index] };
                let both = self.passage(&[best, beside]);
                if both > passages[best].own {
                    passages[best].own = both;
                    passages[best].beside = Some(beside);
                }
            }
        }
    }

    /// The score of one match, or of two as one text.
    fn passage(&self, indexes: &[usize]) -> f32 {
        let of_term = |term: usize| {
            let said: f32 = indexes.iter().map(|index| self.amount(*index, term)).sum();
            let dated = (self.dates[indexes[0]] >> term & 1) as f32 * self.weights[indexes[0]];
            self.in_events[term] * saturate(said + dated)
        };
        let terms = indexes
            .iter()
            .fold(0, |all, index| all | self.matches[*index].held[0] | self.dates[*index]);
        // Holding all that was asked for makes up for being tool output.
        let covered = each(terms).map(|term| self.in_events[term]).sum::<f32>().sqrt();
        covered * each(terms).map(of_term).sum::<f32>()
    }

    /// The score of a session with these matches. `length` is 1 for the mean.
    fn session(&self, indexes: Range<usize>, length: f32, term_count: usize) -> f32 {
        let mut said = [0.0; BITS];
        let mut noise = [0.0f32; BITS];
        let mut dated = 0;
        for index in indexes {
            let found = &self.matches[index];
            let sums = if found.document.event_kind.is_message() { &mut said } else { &mut noise };
            for term in each(found.held[0]) {
                sums[term] += self.amount(index, term);
            }
            dated |= self.dates[index];
        }
        let of_term = |term: usize| {
            let amount =
                (said[term] + noise[term].min(MAX_NOISE)) / penalty(length, SESSION_LENGTH);
            self.in_sessions[term] * saturate(amount + (dated >> term & 1) as f32)
        };
        (0..term_count).map(of_term).sum()
    }

    /// How much of a term a match holds.
    fn amount(&self, index: usize, term: usize) -> f32 {
        let count: u64 = self.matches[index].held.iter().map(|held| held >> term & 1).sum();
        self.weights[index] * count as f32
    }
}

/// Counts and means over the sessions that are searched.
struct Totals {
    sessions: f32,
    events: f32,
    session_size: f32,
    message_bytes: f32,
    other_bytes: f32,
}

impl Totals {
    fn of(corpus: &impl Corpus) -> Self {
        let extents: Vec<Extent> = corpus.extents().collect();
        // Whole numbers add up the same in any order.
        let sum =
            |of: fn(Extent) -> u64| extents.iter().copied().map(of).sum::<u64>().max(1) as f32;
        let sessions = sum(|_| 1);
        Self {
            sessions,
            events: sum(|extent| extent.events.into()),
            session_size: sum(size) / sessions,
            message_bytes: sum(|extent| extent.message_bytes)
                / sum(|extent| extent.messages.into()),
            other_bytes: sum(|extent| extent.bytes - extent.message_bytes)
                / sum(|extent| (extent.events - extent.messages).into()),
        }
    }

    /// What one use of a term in this event is worth. A long message is worth more than any output.
    fn weight(&self, document: &DocumentMetadata, liveness: Liveness) -> f32 {
        let event_kind = match document.event_kind {
            EventKind::Human => 1.0,
            EventKind::Assistant => 0.9,
            EventKind::Call | EventKind::Plan | EventKind::Compaction => 0.3,
            EventKind::Result => 0.25,
            EventKind::Notice => 0.15,
        };
        let length = document.length as f32;
        let penalty = if document.event_kind.is_message() {
            penalty(length / self.message_bytes, MESSAGE_LENGTH).min(2.0)
        } else {
            penalty(length / self.other_bytes, OTHER_LENGTH).min(4.0)
        };
        event_kind / penalty * if liveness == Liveness::Live { 1.0 } else { 0.5 }
    }
}

/// A session's size for ranking, in which tool output counts for little.
fn size(extent: Extent) -> u64 {
    extent.message_bytes + (extent.bytes - extent.message_bytes) / 20
}

/// What a length divides a score by. `length` is 1 for the mean.
fn penalty(length: f32, strength: f32) -> f32 {
    1.0 - strength + strength * length
}

fn saturate(amount: f32) -> f32 {
    amount / (amount + SATURATION)
}

/// For each term, how rare it is among `total` things, counting these holders beside those in `counts`.
fn rarities(
    holders: impl Iterator<Item = Terms>,
    mut counts: [u32; BITS],
    total: f32,
) -> [f32; BITS] {
    for held in holders {
        count_terms(&mut counts, held);
    }
    counts.map(|count| rarity(count, total))
}

pub(crate) fn rarity(count: u32, total: f32) -> f32 {
    (1.0 + ((total - count as f32).max(0.0) + 0.5) / (count as f32 + 0.5)).ln()
}

/// The query's terms that name the event's date.
fn dated(query: &Query, document: &DocumentMetadata) -> Terms {
    if !query.names_dates() {
        return 0;
    }
    document.timestamp().map_or(0, |time| query.naming(TimeZone::UTC.to_datetime(time).date()))
}
