//! Finds the memories that say the same twice, or the opposite.

use std::cell::OnceCell;
use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use schemars::JsonSchema;
use segue_handoff::prose::{self, Stance};
use segue_search::topical_terms;
use serde::Serialize;

use crate::{Anchor, Freshness, Kind, Memory, Named, Status};

/// Each memory is compared with those that share one of so many of its rarest terms.
const RAREST_TERMS: usize = 4;

/// For each of those terms it is compared with only the newest, which keeps the work linear.
const MAX_PARTNERS: usize = 24;

/// The most pairs that one memory is the later of. A chain of pairs leads through a whole group.
const MAX_PAIRS: usize = 3;

/// The share of their words that near-duplicates have in common.
const DUPLICATE: f32 = 0.65;

/// The share that two statements need, for a "not" or another number to make them opposites.
const SAME_SUBJECT: f32 = 0.55;

/// The share that two rules or decisions need to be compared at all.
const RELATED_CHOICES: f32 = 0.2;

/// How two memories conflict.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Sort")]
pub enum ConflictKind {
    Duplicate,
    Contradiction,
}

/// Two memories that conflict, by their indexes in a list.
#[derive(Debug, PartialEq)]
pub struct ConflictingPair {
    pub earlier: usize,
    pub later: usize,
    pub kind: ConflictKind,
    pub reason: String,
}

/// A memory, analysed for comparison.
pub(super) struct Gist<'a> {
    pub(super) memory: &'a Memory,
    /// The stems of its topical words.
    words: HashSet<String>,
    numbers: HashSet<String>,
    stance: OnceCell<Stance>,
}

/// The conflicts in a list that is oldest first. `meet` says whether two memories hold in the same place.
pub fn conflicting_pairs(
    memories: &[Memory],
    meet: impl Fn(&Memory, &Memory) -> bool,
) -> Vec<ConflictingPair> {
    let gists = Vec::from_iter(memories.iter().map(Gist::of));
    // By a word, the indexes of the memories that have it, in order.
    let mut having: HashMap<&str, Vec<usize>> = HashMap::default();
    for (index, gist) in gists.iter().enumerate() {
        for word in &gist.words {
            having.entry(word).or_default().push(index);
        }
    }
    let mut pairs = Vec::new();
    for (later, gist) in gists.iter().enumerate() {
        let found = partners(gist, later, &having).into_iter().filter_map(|earlier| {
            if !meet(&memories[earlier], &memories[later]) {
                return None;
            }
            let (kind, reason) = compare(&gists[earlier], gist)?;
            Some(ConflictingPair { earlier, later, kind, reason })
        });
        pairs.extend(found.take(MAX_PAIRS));
    }
    pairs
}

/// The indexes of the earlier memories that are worth comparing with the one at `own`, newest first.
fn partners(gist: &Gist<'_>, own: usize, having: &HashMap<&str, Vec<usize>>) -> Vec<usize> {
    let mut lists = Vec::from_iter(gist.words.iter().map(|word| &having[&**word]));
    lists.retain(|list| list[0] < own);
    lists.sort_by_key(|list| (list.len(), list[0]));
    let mut partners = Vec::new();
    for list in lists.into_iter().take(RAREST_TERMS) {
        let earlier = &list[..list.partition_point(|index| *index < own)];
        partners.extend(earlier.iter().rev().take(MAX_PARTNERS));
    }
    partners.sort_by_key(|index| Reverse(*index));
    partners.dedup();
    partners
}

impl<'a> Gist<'a> {
    pub(super) fn of(memory: &'a Memory) -> Self {
        let (numbers, words) = topical_terms(&memory.text)
            .into_iter()
            .partition(|term| term.starts_with(|c: char| c.is_ascii_digit()));
        Self { memory, words, numbers, stance: OnceCell::new() }
    }

    pub(super) fn has_half_the_words_of(&self, other: &Gist<'_>) -> bool {
        let shared = self.words.intersection(&other.words).count();
        shared > 0 && 2 * shared >= other.words.len()
    }

    fn stance(&self) -> &Stance {
        self.stance.get_or_init(|| Stance::of(&self.memory.text))
    }

    /// Whether it picks one way to do something.
    fn is_choice(&self) -> bool {
        self.memory.kind.is_directive() || self.memory.kind == Kind::Decision
    }

    /// Its word that the other lacks, if there is just one.
    fn only_word_beyond(&self, other: &Gist<'_>) -> Option<String> {
        let mut beyond = self.words.difference(&other.words);
        let word = beyond.next()?;
        if beyond.next().is_some() { None } else { Some(word.clone()) }
    }
}

/// How a later memory conflicts with an earlier one, and why.
fn compare(earlier: &Gist<'_>, later: &Gist<'_>) -> Option<(ConflictKind, String)> {
    if are_about_different_code(&earlier.memory.anchors, &later.memory.anchors) {
        return None;
    }
    let shared = earlier.words.intersection(&later.words).count();
    let likeness = shared as f32 / (earlier.words.len() + later.words.len() - shared) as f32;
    let are_choices = earlier.is_choice() && later.is_choice();
    let is_one_word_apart = shared + 1 >= earlier.words.len().max(later.words.len());
    let min_likeness = if are_choices { RELATED_CHOICES } else { SAME_SUBJECT };
    if shared == 0 || (!is_one_word_apart && likeness < min_likeness) {
        return None;
    }

    let contradiction = |reason: &str| Some((ConflictKind::Contradiction, reason.to_owned()));
    let earlier_choice = prose::choice(&earlier.memory.text);
    let is_turned_down = earlier.is_choice()
        && !earlier.stance().is_negative()
        && earlier_choice.is_some()
        && prose::turned_down(&later.memory.text) == earlier_choice;
    if is_turned_down || later.stance().reverses(earlier.stance(), None) {
        return contradiction("one takes back what the other lays down");
    }
    let swapped_word = earlier.only_word_beyond(later).zip(later.only_word_beyond(earlier));
    if swapped_word.as_ref().is_some_and(|(one, other)| are_opposites(one, other)) {
        return contradiction("they differ in one word, and its opposite");
    }
    let is_same_subject = likeness >= SAME_SUBJECT;
    if is_same_subject && earlier.stance().is_negative() != later.stance().is_negative() {
        return contradiction("one denies what the other says");
    }
    if !earlier.numbers.is_subset(&later.numbers) && !later.numbers.is_subset(&earlier.numbers) {
        // It is another number for another thing.
        if swapped_word.is_some() {
            return None;
        }
        if is_same_subject {
            return contradiction("they give different numbers");
        }
    }
    if swapped_word.is_some()
        && (is_same_subject || are_choices)
        && let Some((one, other)) = earlier_choice.zip(prose::choice(&later.memory.text))
        && one != other
    {
        return contradiction("they choose different things for the same job");
    }
    if likeness < DUPLICATE {
        return None;
    }
    Some((ConflictKind::Duplicate, format!("{:.0}% of their words are the same", likeness * 100.0)))
}

/// Whether both name code, and none of it is the same.
fn are_about_different_code(these: &[Anchor], those: &[Anchor]) -> bool {
    let overlap = |a: &Anchor, b: &Anchor| {
        a.path == b.path && (a.symbol == b.symbol || a.symbol.is_none() || b.symbol.is_none())
    };
    !these.is_empty()
        && !those.is_empty()
        && !these.iter().any(|a| those.iter().any(|b| overlap(a, b)))
}

/// Whether two stems mean the opposite.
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
pub(crate) fn contradicts(earlier: &Memory, later: &Memory) -> bool {
    says_opposite(&Gist::of(earlier), &Gist::of(later))
}

pub(super) fn says_opposite(earlier: &Gist<'_>, later: &Gist<'_>) -> bool {
    matches!(compare(earlier, later), Some((ConflictKind::Contradiction, _)))
}

/// Which of two memories should supersede the other, as its index, and why. The earlier comes first.
pub fn keeper(
    [(earlier, of_earlier), (later, of_later)]: [(&Memory, Freshness); 2],
) -> (usize, String) {
    let is_fresh = |freshness| freshness != Freshness::Stale;
    let is_active = |memory: &Memory| memory.status == Status::Active;
    let most_trusted = earlier.author.min(later.author).name();
    // Each ordering is greater if it favours the earlier.
    let grounds = [
        (is_fresh(of_earlier).cmp(&is_fresh(of_later)), "the other is stale".to_owned()),
        (earlier.pinned.cmp(&later.pinned), "it is pinned".to_owned()),
        (later.author.cmp(&earlier.author), format!("it is the {most_trusted}'s word")),
        (is_active(earlier).cmp(&is_active(later)), "the other is only proposed".to_owned()),
    ];
    match grounds.into_iter().find(|(order, _)| order.is_ne()) {
        Some((order, reason)) => (usize::from(order.is_lt()), reason),
        None => (1, "it is newer".into()),
    }
}
