//! Narrows the events that hold a query's terms down to those worth ranking.
//!
//! A question of common words matches a third of a history, and ranking costs fifty times what
//! finding does. The terms alone say well enough which sessions and events have a chance.

use foldhash::HashMap;

use crate::Terms;
use crate::document::{BITS, each};
use crate::score::rarity;

/// Up to this many matches are all ranked.
const ALWAYS_RANKED: usize = 4000;

/// Beyond that, the best sessions are: this many, and more for a higher limit.
const SESSIONS: usize = 100;

/// Of each, at least so many messages and so many other events.
const PER_SESSION: usize = 16;

/// An event, as far as an index knows it without reading its card.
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

#[derive(Default)]
struct Prospect {
    /// The worth of its best event, and the terms in all of them.
    best: f32,
    held: Terms,
    runs: Vec<std::ops::Range<usize>>,
}

/// The indexes of the glimpses to rank, in order, and a census of those that are left out.
/// `events` is how many there are in all, matching or not. `event_of` gives a glimpse's place in its
/// session: of equals the later are kept, in whatever order the index holds them.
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
    postings
        .iter()
        .flat_map(|posting| each(posting.held))
        .for_each(|term| left_out.events[term] += 1);
    let rarities = left_out.events.map(|count| rarity(count, events as f32));
    let worth = |held: Terms| each(held).map(|term| rarities[term]).sum::<f32>();

    let (mut prospects, mut start) = (HashMap::<u32, Prospect>::default(), 0);
    for run in postings.chunk_by(|a, b| a.session == b.session) {
        let prospect = prospects.entry(run[0].session).or_default();
        for posting in run {
            prospect.best =
                prospect.best.max(worth(posting.held) * if posting.is_message { 2.0 } else { 1.0 });
            prospect.held |= posting.held;
        }
        prospect.runs.push(start..start + run.len());
        start += run.len();
    }
    let mut prospects: Vec<_> = prospects
        .into_iter()
        .map(|(id, own)| (own.best + worth(own.held) / 2.0, id, own))
        .collect();
    prospects.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    // The likeliest place for an error message is the one event with all its words, in any session.
    let most = postings.iter().map(|posting| posting.held.count_ones()).max().unwrap_or(0);
    let (mut kept, mut sessions, mut fullest) = (Vec::new(), 0, 0);
    let wanted = SESSIONS.max(limit.saturating_mul(2));
    let per_session = PER_SESSION
        .max(ALWAYS_RANKED / 2 / prospects.len().min(wanted))
        .max(limit.min(ALWAYS_RANKED));
    for (.., prospect) in &prospects {
        let own = || prospect.runs.iter().flat_map(Clone::clone);
        let is_fullest = || own().any(|index| postings[index].held.count_ones() == most);
        if sessions < wanted {
            sessions += 1;
        } else if fullest < wanted / 2 && is_fullest() {
            fullest += 1;
        } else {
            each(prospect.held).for_each(|term| left_out.sessions[term] += 1);
            continue;
        }
        for is_message in [true, false] {
            let own = own().filter(|index| postings[*index].is_message == is_message);
            if own.clone().count() <= per_session {
                kept.extend(own);
                continue;
            }
            let mut own: Vec<(f32, u32, usize)> =
                own.map(|index| (worth(postings[index].held), event_of(index), index)).collect();
            own.select_nth_unstable_by(per_session, |a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
            kept.extend(own[..per_session].iter().map(|(.., index)| *index));
        }
    }
    kept.sort_unstable();
    kept.iter()
        .flat_map(|index| each(postings[*index].held))
        .for_each(|term| left_out.events[term] -= 1);
    (kept, left_out)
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
