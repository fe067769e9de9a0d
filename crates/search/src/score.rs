//! Scores matches with BM25, twice: each passage by itself, and each session as a whole.
//!
//! A passage is one event, or two messages in a row, since a question and its answer share a topic.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use segue_session::Liveness;
use serde::{Deserialize, Serialize};

use crate::document::{BITS, each};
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
pub trait Scope {
    fn extents(&self) -> impl Iterator<Item = Extent>;
    fn extent(&self, session: u32) -> Extent;
    fn liveness(&self, document: &DocumentMetadata) -> Liveness;
}

pub(crate) struct Passage {
    /// Indexes of matches: the better one, and its neighbour if that adds to the score.
    pub(crate) best: usize,
    pub(crate) beside: Option<usize>,
    /// From 0 to 1, for the best passage and the best session.
    pub(crate) own: f32,
    pub(crate) session: f32,
    /// The terms that name its date.
    pub(crate) dated: Terms,
}

/// One passage for each match. The matches are in order of session and event.
pub(crate) fn passages(
    query: &Query,
    matches: &[Match],
    left_out: &TermStatistics,
    scope: &impl Scope,
) -> Vec<Passage> {
    let totals = Totals::of(scope);
    let dates: Vec<Terms> = matches.iter().map(|found| dated(query, &found.document)).collect();
    let weights: Vec<f32> = matches
        .iter()
        .map(|found| totals.weight(&found.document, scope.liveness(&found.document)))
        .collect();
    let mut start = 0;
    let sessions =
        matches.chunk_by(|a, b| a.document.session == b.document.session).map(|session| {
            start += session.len();
            start - session.len()..start
        });
    let sessions: Vec<_> = sessions.collect();

    let held = |index: usize| matches[index].held[0] | dates[index];
    let in_events = rarities((0..matches.len()).map(held), left_out.events, totals.events);
    let in_sessions =
        sessions.iter().map(|session| session.clone().fold(0, |all, at| all | held(at)));
    let in_sessions = rarities(in_sessions, left_out.sessions, totals.sessions);
    let amount = |index: usize, term: usize| {
        let count: u64 = matches[index].held.iter().map(|held| held >> term & 1).sum();
        weights[index] * count as f32
    };
    let score = |indexes: &[usize]| -> f32 {
        let of_term = |term: usize| {
            let said: f32 = indexes.iter().map(|index| amount(*index, term)).sum();
            let dated = (dates[indexes[0]] >> term & 1) as f32 * weights[indexes[0]];
            in_events[term] * saturate(said + dated)
        };
        let terms = indexes.iter().fold(0, |all, index| all | held(*index));
        // Holding all that was asked for makes up for being tool output.
        let covered = each(terms).map(|term| in_events[term]).sum::<f32>().sqrt();
        covered * each(terms).map(of_term).sum::<f32>()
    };

    let mut passages: Vec<Passage> = Vec::with_capacity(matches.len());
    for session in sessions {
        let (mut said, mut noise, mut dated) = ([0.0; BITS], [0.0; BITS], 0);
        let mut previous: Option<(usize, f32)> = None;
        for index in session.clone() {
            let document = &matches[index].document;
            let sums = if document.event_kind.is_message() { &mut said } else { &mut noise };
            each(matches[index].held[0]).for_each(|term| sums[term] += amount(index, term));
            dated |= dates[index];
            let own = score(&[index]);
            passages.push(Passage {
                best: index,
                beside: None,
                own,
                session: 0.0,
                dated: dates[index],
            });
            if document.event_kind.is_message()
                && let Some((before, theirs)) = previous.replace((index, own))
                && matches[before].document.message + 1 == document.message
            {
                let (best, beside) = if own > theirs { (index, before) } else { (before, index) };
                let both = score(&[best, beside]);
                if both > passages[best].own {
                    (passages[best].own, passages[best].beside) = (both, Some(beside));
                }
            }
        }
        let length = size(scope.extent(matches[session.start].document.session)) as f32
            / totals.session_size;
        let of_term = |term: usize| {
            let amount =
                (said[term] + noise[term].min(MAX_NOISE)) / penalty(length, SESSION_LENGTH);
            in_sessions[term] * saturate(amount + (dated >> term & 1) as f32)
        };
        let whole = (0..query.terms().len()).map(of_term).sum();
        passages[session].iter_mut().for_each(|passage| passage.session = whole);
    }
    let most = |of: fn(&Passage) -> f32| passages.iter().map(of).fold(f32::MIN_POSITIVE, f32::max);
    let (own, session) = (most(|passage| passage.own), most(|passage| passage.session));
    for passage in &mut passages {
        (passage.own, passage.session) = (passage.own / own, passage.session / session);
    }
    passages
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
    fn of(scope: &impl Scope) -> Self {
        let extents: Vec<Extent> = scope.extents().collect();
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
        let penalty = match document.event_kind.is_message() {
            true => penalty(document.length as f32 / self.message_bytes, MESSAGE_LENGTH).min(2.0),
            false => penalty(document.length as f32 / self.other_bytes, OTHER_LENGTH).min(4.0),
        };
        event_kind / penalty * if liveness == Liveness::Live { 1.0 } else { 0.5 }
    }
}

fn size(extent: Extent) -> u64 {
    extent.message_bytes + (extent.bytes - extent.message_bytes) / 20
}

/// `length` is 1 for the mean.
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
    holders.flat_map(each).for_each(|term| counts[term] += 1);
    counts.map(|count| rarity(count, total))
}

pub(crate) fn rarity(count: u32, total: f32) -> f32 {
    (1.0 + ((total - count as f32).max(0.0) + 0.5) / (count as f32 + 0.5)).ln()
}

fn dated(query: &Query, document: &DocumentMetadata) -> Terms {
    let time = (query.names_dates() && document.time > 0)
        .then(|| Timestamp::from_second(document.time.into()));
    time.and_then(Result::ok).map_or(0, |time| query.naming(TimeZone::UTC.to_datetime(time).date()))
}
