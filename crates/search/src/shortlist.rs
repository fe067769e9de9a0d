//! Narrows the events that hold a query's terms down to those worth ranking.
//!
//! A question of common words matches a third of a history, and ranking costs fifty times what
//! finding does. The terms alone say well enough which sessions and events have a chance.

use std::ops::Range;

use foldhash::HashMap;

use crate::Terms;
use crate::document::{BITS, count_terms, each};
use crate::score::rarity;

/// Up to this many matches are all ranked.
const ALWAYS_RANKED: usize = 4000;

/// Beyond that, only the best sessions are ranked: this many, and more for a higher limit.
const SESSIONS: usize = 100;

/// Of each of those, at least so many messages and so many other events are ranked.
const PER_SESSION: usize = 16;

/// An event, as far as an index knows it without reading its metadata.
#[derive(Clone, Copy)]
pub struct Posting {
    pub held: Terms,
    pub session: u32,
    pub is_message: bool,
}

/// For each term, how many events and how many sessions hold it.
#[derive(Clone, PartialEq)]
pub struct TermStatistics {
    pub(crate) events: [u32; BITS],
    pub(crate) sessions: [u32; BITS],
}

impl Default for TermStatistics {
    fn default() -> Self {
        Self { events: [0; BITS], sessions: [0; BITS] }
    }
}

/// One session's postings, and what they promise.
#[derive(Default)]
struct Prospect {
    session: u32,
    /// The worth of its best event.
    best: f32,
    /// The terms in all of its events.
    held: Terms,
    /// Where its postings are among all.
    runs: Vec<Range<usize>>,
}

/// How rare each term is.
struct Rarities([f32; BITS]);

/// The indexes of the postings to rank, in order, and the statistics of those that are left out.
///
/// `events` is how many events were searched, matching or not. `event_of` gives a posting's position in
/// its session: of equals the later are kept, in whatever order the index holds them.
pub fn shortlist(
    postings: &[Posting],
    event_of: impl Fn(usize) -> u32,
    events: u32,
    limit: usize,
) -> (Vec<usize>, TermStatistics) {
    let mut left_out = TermStatistics::default();
    if postings.len() <= ALWAYS_RANKED {
        return ((0..postings.len()).collect(), left_out);
    }
    for posting in postings {
        count_terms(&mut left_out.events, posting.held);
    }
    let rarities = Rarities(left_out.events.map(|count| rarity(count, events as f32)));
    let prospects = best_first(postings, &rarities);

    let wanted = SESSIONS.max(limit.saturating_mul(2));
    let per_session = PER_SESSION
        .max(ALWAYS_RANKED / 2 / prospects.len().min(wanted))
        .max(limit.min(ALWAYS_RANKED));
    // An error message is likeliest to be in the one event with all its words, whatever its session.
    let most_terms = postings.iter().map(|posting| posting.held.count_ones()).max().unwrap_or(0);
    let has_most_terms = |index: usize| postings[index].held.count_ones() == most_terms;
    let mut extra_sessions = 0;
    let mut kept = Vec::new();
    for (position, prospect) in prospects.iter().enumerate() {
        if position >= wanted {
            if extra_sessions >= wanted / 2 || !prospect.indexes().any(has_most_terms) {
                count_terms(&mut left_out.sessions, prospect.held);
                continue;
            }
            extra_sessions += 1;
        }
        for is_message in [true, false] {
            let own = prospect.indexes().filter(|index| postings[*index].is_message == is_message);
            if own.clone().count() <= per_session {
                kept.extend(own);
                continue;
            }
            let mut own: Vec<(f32, u32, usize)> = own
                .map(|index| (rarities.worth(postings[index].held), event_of(index), index))
                .collect();
            own.select_nth_unstable_by(per_session, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            kept.extend(own[..per_session].iter().map(|(.., index)| *index));
        }
    }
    kept.sort_unstable();
    for term in kept.iter().flat_map(|index| each(postings[*index].held)) {
        left_out.events[term] -= 1;
    }
    (kept, left_out)
}

/// The sessions that have postings, the most promising first.
fn best_first(postings: &[Posting], rarities: &Rarities) -> Vec<Prospect> {
    let mut prospects = HashMap::<u32, Prospect>::default();
    let mut start = 0;
    for run in postings.chunk_by(|a, b| a.session == b.session) {
        let session = run[0].session;
        let prospect =
            prospects.entry(session).or_insert(Prospect { session, ..Prospect::default() });
        for posting in run {
            let weight = if posting.is_message { 2.0 } else { 1.0 };
            prospect.best = prospect.best.max(rarities.worth(posting.held) * weight);
            prospect.held |= posting.held;
        }
        prospect.runs.push(start..start + run.len());
        start += run.len();
    }
    let mut scored: Vec<(f32, Prospect)> = prospects
        .into_values()
        .map(|prospect| (prospect.best + rarities.worth(prospect.held) / 2.0, prospect))
        .collect();
    scored.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.session.cmp(&b.1.session)));
    scored.into_iter().map(|(_, prospect)| prospect).collect()
}

impl Prospect {
    fn indexes(&self) -> impl Iterator<Item = usize> + Clone {
        self.runs.iter().flat_map(Clone::clone)
    }
}

impl Rarities {
    fn worth(&self, held: Terms) -> f32 {
        each(held).map(|term| self.0[term]).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_term_survives_among_any_number_of_common_ones() {
        let common = |number: u32| Posting {
            held: 0b11,
            session: number / 50,
            is_message: number.is_multiple_of(2),
        };
        let mut postings: Vec<Posting> = (0..50_000).map(common).collect();
        postings[31_001].held = 0b100;
        postings[47_001].held = 0b1011;
        let (kept, left_out) = shortlist(&postings, |index| index as u32, 100_000, 10);
        assert!(kept.len() < 7000 && kept.contains(&31_001) && kept.contains(&47_001));
        assert_eq!(left_out.events[0] as usize + kept.len(), 50_000);
    }

    #[test]
    fn of_equal_events_the_latest_are_kept_wherever_the_index_has_them() {
        let postings = vec![Posting { held: 0b1, session: 1, is_message: true }; 5000];
        for turn in [0, 1, 2500] {
            let event_of = |index: usize| ((index + turn) % 5000) as u32;
            let (kept, _) = shortlist(&postings, event_of, 5000, 10);
            let mut events: Vec<u32> = kept.into_iter().map(event_of).collect();
            events.sort_unstable();
            assert_eq!(events, Vec::from_iter(3000..5000));
        }
    }
}
