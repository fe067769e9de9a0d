//! Finds the memories that say the same twice, or the opposite.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use segue_handoff::prose;
use segue_search::topical_terms;
use serde::Serialize;

use crate::{Freshness, Memory, Named, Status};

/// Each memory is compared with those that share one of its rarest terms.
const RAREST: usize = 4;
/// And for each of those terms with at most so many, the newest, which keeps the work linear.
const MAX_PARTNERS: usize = 24;

/// The share of their words that near-duplicates have in common.
const DUPLICATE: f32 = 0.65;
/// And that two statements must, for a "not" or another number to make them opposites.
const SAME_SUBJECT: f32 = 0.55;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Sort {
    Duplicate,
    Contradiction,
}

/// Two memories, by their places in the list.
#[derive(Debug, PartialEq)]
pub struct Conflict {
    pub sort: Sort,
    pub pair: [usize; 2],
    pub reason: String,
}

struct Gist {
    words: HashSet<String>,
    numbers: HashSet<String>,
    stance: std::cell::OnceCell<prose::Stance>,
}

impl Gist {
    fn of(memory: &Memory) -> Self {
        let (numbers, words) = topical_terms(&memory.text)
            .into_iter()
            .partition(|term| term.starts_with(|c: char| c.is_ascii_digit()));
        Self { words, numbers, stance: Default::default() }
    }
}

/// `meet` says whether two memories hold in the same place. The list is oldest first.
pub fn find(memories: &[Memory], meet: impl Fn(&Memory, &Memory) -> bool) -> Vec<Conflict> {
    let gists: Vec<Gist> = memories.iter().map(Gist::of).collect();
    let mut having: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, gist) in gists.iter().enumerate() {
        gist.words.iter().for_each(|word| having.entry(word).or_default().push(index));
    }
    let mut conflicts = Vec::new();
    for (later, gist) in gists.iter().enumerate() {
        let mut shared: Vec<&Vec<usize>> =
            gist.words.iter().map(|word| &having[&**word]).filter(|all| all[0] < later).collect();
        shared.sort_by_key(|all| (all.len(), all[0]));
        let before = shared.iter().take(RAREST).flat_map(|all| {
            all[..all.partition_point(|index| *index < later)].iter().rev().take(MAX_PARTNERS)
        });
        let mut partners: Vec<usize> = before.copied().collect();
        partners.sort_by_key(|index| Reverse(*index));
        partners.dedup();
        let found = partners.into_iter().filter_map(|earlier| {
            let (a, b) = (&memories[earlier], &memories[later]);
            let (sort, reason) = meet(a, b).then(|| compare((a, &gists[earlier]), (b, gist)))??;
            Some(Conflict { sort, pair: [earlier, later], reason })
        });
        // A chain of pairs leads through a whole group.
        conflicts.extend(found.take(3));
    }
    conflicts
}

fn compare((a, of_a): (&Memory, &Gist), (b, of_b): (&Memory, &Gist)) -> Option<(Sort, String)> {
    let is_same_code = |x: &crate::Anchor| {
        b.anchors.iter().any(|y| {
            x.path == y.path && (x.symbol == y.symbol || x.symbol.is_none() || y.symbol.is_none())
        })
    };
    if !a.anchors.is_empty() && !b.anchors.is_empty() && !a.anchors.iter().any(is_same_code) {
        return None;
    }
    let shared = of_a.words.intersection(&of_b.words).count();
    let likeness = shared as f32 / (of_a.words.len() + of_b.words.len() - shared) as f32;
    let is_choice =
        |memory: &Memory| memory.kind.is_directive() || memory.kind == crate::Kind::Decision;
    let is_one_apart = shared + 1 >= of_a.words.len().max(of_b.words.len());
    if shared == 0
        || (!is_one_apart
            && likeness < if is_choice(a) && is_choice(b) { 0.2 } else { SAME_SUBJECT })
    {
        return None;
    }
    let [earlier, later] = [(a, of_a), (b, of_b)]
        .map(|(memory, gist)| gist.stance.get_or_init(|| prose::Stance::of(&memory.text)));
    let differ_in_number =
        !of_a.numbers.is_subset(&of_b.numbers) && !of_b.numbers.is_subset(&of_a.numbers);
    let swap = match [(of_a, of_b), (of_b, of_a)]
        .map(|(one, other)| one.words.difference(&other.words).collect::<Vec<_>>())
    {
        [one, other] if one.len() == 1 && other.len() == 1 => Some((one[0], other[0])),
        _ => None,
    };
    let choices = prose::choice(&a.text).zip(prose::choice(&b.text));
    let is_turned_down = is_choice(a)
        && !earlier.is_negative()
        && prose::turned_down(&b.text).is_some_and(|word| Some(word) == prose::choice(&a.text));
    let contradiction = |reason: &str| Some((Sort::Contradiction, reason.to_owned()));
    match swap {
        _ if is_turned_down || later.reverses(earlier, None) => {
            contradiction("one takes back what the other lays down")
        }
        Some((one, other)) if are_opposites(one, other) => {
            contradiction("they differ in one word, and its opposite")
        }
        _ if likeness >= SAME_SUBJECT && earlier.is_negative() != later.is_negative() => {
            contradiction("one denies what the other says")
        }
        None if likeness >= SAME_SUBJECT && differ_in_number => {
            contradiction("they give different numbers")
        }
        // Another number for another thing.
        Some(_) if differ_in_number => None,
        Some(_)
            if (likeness >= SAME_SUBJECT || (is_choice(a) && is_choice(b)))
                && choices.is_some_and(|(a, b)| a != b) =>
        {
            contradiction("they choose different things for the same job")
        }
        _ if likeness >= DUPLICATE => {
            Some((Sort::Duplicate, format!("{:.0}% of their words are the same", likeness * 100.0)))
        }
        _ => None,
    }
}

/// Both are stems.
fn are_opposites(one: &str, other: &str) -> bool {
    const PAIRS: [[&str; 2]; 9] = [
        ["enabl", "disabl"],
        ["true", "fals"],
        ["allow", "forbidden"],
        ["requir", "option"],
        ["includ", "exclud"],
        ["public", "privat"],
        ["accept", "reject"],
        ["pass", "fail"],
        ["first", "last"],
    ];
    let negates = |word: &str, stem: &str| {
        stem.len() > 3
            && word
                .strip_suffix(stem)
                .is_some_and(|start| ["a", "un", "in", "im", "non", "dis"].contains(&start))
    };
    negates(one, other)
        || negates(other, one)
        || PAIRS.iter().any(|pair| pair.contains(&one) && pair.contains(&other))
}

/// Whether the later of two says the opposite of the earlier.
pub fn contradicts(earlier: &Memory, later: &Memory) -> bool {
    compare((earlier, &Gist::of(earlier)), (later, &Gist::of(later)))
        .is_some_and(|(sort, _)| sort == Sort::Contradiction)
}

/// Which of two should supersede the other, and why. The earlier comes first.
pub fn keeper([(a, of_a), (b, of_b)]: [(&Memory, Freshness); 2]) -> (usize, String) {
    let is_stale = |freshness| freshness == Freshness::Stale;
    let grounds = [
        (is_stale(of_b).cmp(&is_stale(of_a)), "the other is stale".to_owned()),
        (a.pinned.cmp(&b.pinned), "it is pinned".to_owned()),
        (b.author.cmp(&a.author), format!("it is the {}'s word", a.author.min(b.author).name())),
        (
            (a.status == Status::Active).cmp(&(b.status == Status::Active)),
            "the other is only proposed".to_owned(),
        ),
    ];
    let decisive = grounds.into_iter().find(|(order, _)| order.is_ne());
    decisive
        .map_or((1, "it is newer".into()), |(order, reason)| (usize::from(order.is_lt()), reason))
}
