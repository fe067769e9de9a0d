//! How well a memory answers a query, and why.

use segue_search::{Matcher, Query, Terms};
use segue_session::text::head;

use crate::{Anchor, Memory, Status};

/// What a word counts for in each part of a memory, beside the same word in its text.
const IN_REASON: f32 = 0.7;
const IN_SYMBOL: f32 = 0.9;
const IN_PATH: f32 = 0.7;
const IN_PROJECT: f32 = 0.8;

/// What a synonym counts for, beside the word that was typed.
const SYNONYM: f32 = 0.6;

/// What it gains by holding the whole query as typed, and by being about a symbol or file that the query names.
const AS_TYPED: f32 = 0.4;
const NAMES_SYMBOL: f32 = 0.5;
const NAMES_FILE: f32 = 0.25;

/// What meaning counts for beside words, and from which score it makes a close answer by itself.
const MEANING: f32 = 0.5;
const NEAREST: f32 = 0.9;

/// A text of this length is neither favoured nor held back.
const USUAL_BYTES: f32 = 160.0;

/// In a small store, a word is rare among at least this many memories.
const MIN_MEMORIES: usize = 30;

/// How many memories are searched, and how many of them have each of a query's terms.
pub(super) struct TermStatistics {
    pub(super) total: usize,
    pub(super) counts: Vec<usize>,
}

/// Scores memories for one query.
pub(super) struct Ranker<'a> {
    query: &'a Query,
    matcher: Matcher<'a>,
    /// The rarity of each of the query's terms.
    weights: Vec<f32>,
}

/// How well a memory answers a query.
#[derive(Debug, Default)]
pub struct Fit {
    pub score: f32,
    /// Why it was found, as phrases.
    pub reasons: Vec<String>,
    /// How much of the query it holds, from 0 to 1, with rare words counting for more.
    share: f32,
    /// How many of the query's words it holds.
    words: usize,
    names_symbol: bool,
    /// Nothing that was searched is much nearer in meaning.
    is_nearest: bool,
}

/// The query's terms that one part of a memory has, and what a term counts for there.
struct Part {
    terms: Terms,
    worth: f32,
}

impl TermStatistics {
    pub(super) fn new(query: &Query) -> Self {
        Self { total: 0, counts: vec![0; query.terms().len()] }
    }

    /// Counts one memory, which has these terms.
    pub(super) fn add(&mut self, terms: Terms) {
        self.total += 1;
        for (index, count) in self.counts.iter_mut().enumerate() {
            *count += (terms >> index & 1) as usize;
        }
    }
}

impl<'a> Ranker<'a> {
    pub(super) fn new(query: &'a Query, statistics: &TermStatistics) -> Self {
        let total = statistics.total.max(MIN_MEMORIES) as f32;
        let rarity = |&count: &usize| {
            // A word that no memory has may only be the asker's own way to put it.
            let count = if count == 0 { total / 6.0 } else { count as f32 };
            (1.0 + total / count).ln()
        };
        let weights = statistics.counts.iter().map(rarity).collect();
        Self { query, matcher: Matcher::new(query), weights }
    }

    /// What these terms are worth, which is enough to choose the memories to look at.
    pub(super) fn weight(&self, terms: Terms) -> f32 {
        self.counted(terms).map(|(_, weight)| weight).sum()
    }

    /// Each of the terms that counts, with its weight. A typed word counts once, by itself or through one synonym.
    fn counted(&self, terms: Terms) -> impl Iterator<Item = (Terms, f32)> {
        let mut covered = terms;
        self.weights.iter().enumerate().filter_map(move |(index, &weight)| {
            let term = 1 << index;
            if terms & term == 0 {
                return None;
            }
            let Some(typed) = self.query.typed_for(term) else { return Some((term, weight)) };
            if covered & typed != 0 {
                return None;
            }
            covered |= typed;
            Some((term, SYNONYM * weight))
        })
    }

    /// How well a memory about the project with this name fits. `None` if it does not match.
    pub(super) fn fit(&mut self, memory: &Memory, project: &str) -> Option<Fit> {
        let query = self.query;
        let reason = memory.reason.as_deref().unwrap_or_default();
        let symbols =
            joined(&memory.anchors, |anchor| anchor.symbol.as_deref().unwrap_or_default());
        let paths = joined(&memory.anchors, |anchor| &anchor.path);
        let [in_text, in_reason, in_symbols, in_paths, in_project] =
            [&*memory.text, reason, &symbols, &paths, project].map(|part| self.matcher.held(part));
        let held = in_text | in_reason | in_symbols | in_paths;
        let whole = [&*memory.text, reason, &symbols, &paths].join("\n");
        if !query.accepts(held) || !query.is_quoted_in(&whole) {
            return None;
        }

        let length = 0.85 + 0.15 * (memory.text.len() as f32 / USUAL_BYTES).min(4.0);
        let mut score = self.score_of_words(&[
            Part { terms: in_text, worth: 1.0 / length },
            Part { terms: in_symbols, worth: IN_SYMBOL },
            Part { terms: in_project, worth: IN_PROJECT },
            Part { terms: in_paths, worth: IN_PATH },
            Part { terms: in_reason, worth: IN_REASON },
        ]);

        let typed = Vec::from_iter(query.words_in(held));
        let mut names = memory.anchors.iter().filter_map(Anchor::name);
        let symbol = names.find(|name| typed.iter().any(|word| is_symbol(word, name)));
        let mut files = memory.anchors.iter().map(|anchor| &*anchor.path);
        let file = files.find(|path| typed.iter().any(|word| is_file(word, path)));
        let as_typed = query.share_as_typed(&whole);
        let mut bonus = AS_TYPED * as_typed * as_typed;
        let mut reasons = Vec::new();
        if let Some(name) = symbol {
            let is_exact = typed.iter().any(|word| word.ends_with(name));
            bonus += if is_exact { NAMES_SYMBOL } else { NAMES_SYMBOL / 2.0 };
            reasons.push(format!("matches symbol {name}"));
        }
        if let Some(path) = file {
            bonus += NAMES_FILE;
            reasons.push(format!("matches file {path}"));
        }
        let words = Vec::from_iter(query.words_in(held | in_project));
        let words_explained = usize::from(!reasons.is_empty());
        if as_typed == 1.0 {
            reasons.push("exact phrase".into());
        } else if words.len() > words_explained {
            reasons.push(matched(&words, query.word_count()));
        }
        if memory.pinned {
            reasons.push("pinned".into());
        }
        score += bonus;
        score *= 0.9 + 0.1 * memory.confidence as f32 + if memory.pinned { 0.05 } else { 0.0 };
        if memory.status != Status::Active {
            score *= 0.7;
        }
        Some(Fit {
            score,
            reasons,
            share: self.weight(held | in_project) / self.weight(Terms::MAX),
            words: typed.len(),
            names_symbol: symbol.is_some(),
            is_nearest: false,
        })
    }

    /// About 1 if every term is in the text. A term counts by its best part, and a little for each other.
    fn score_of_words(&self, parts: &[Part]) -> f32 {
        let held = parts.iter().fold(0, |held, part| held | part.terms);
        let mut score = 0.0;
        for (term, weight) in self.counted(held) {
            let worths = parts.iter().filter(|part| part.terms & term != 0).map(|part| part.worth);
            let best = worths.clone().fold(0.0, f32::max);
            score += weight * (best + 0.15 * (worths.sum::<f32>() - best));
        }
        score / self.weight(Terms::MAX)
    }
}

impl Fit {
    /// Adds a score for meaning, from 0 to 1, to that for words.
    pub(super) fn with_meaning(mut self, meaning: f32) -> Self {
        self.score += MEANING * meaning;
        self.is_nearest = meaning >= NEAREST;
        self.reasons.push("close in meaning".into());
        self
    }

    /// Whether it answers the query, rather than sharing a word with it.
    pub fn is_close(&self) -> bool {
        self.is_nearest || self.names_symbol || self.share >= 0.4
    }

    /// Whether it is so close to a prompt that it is worth saying unasked.
    pub fn bears(&self) -> bool {
        // The more words it holds, the smaller a share of the prompt they need to be.
        const THRESHOLDS: [(usize, f32); 3] = [(2, 0.65), (3, 0.45), (5, 0.3)];
        self.names_symbol
            || THRESHOLDS.iter().any(|(words, share)| self.words >= *words && self.share >= *share)
    }
}

/// One field of each anchor, a line each.
fn joined(anchors: &[Anchor], field: fn(&Anchor) -> &str) -> String {
    Vec::from_iter(anchors.iter().map(field)).join("\n")
}

/// Whether a word names a symbol. One that is a plain word, such as `run`, is mostly typed as that word.
fn is_symbol(word: &str, name: &str) -> bool {
    let is_compound = name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
    let letters = |text: &str| text.replace('_', "").to_lowercase();
    word.rsplit(['.', ':']).next().is_some_and(|last| is_compound && letters(last) == letters(name))
}

/// Whether a word names a file, by its path or an end of that.
fn is_file(word: &str, path: &str) -> bool {
    word.contains(['.', '/'])
        && (word == path
            || path.ends_with(&format!("/{word}"))
            || word.ends_with(&format!("/{path}")))
}

/// Says which of the query's words were found.
fn matched(words: &[&str], all: usize) -> String {
    const MAX_NAMED: usize = 8;
    let named =
        words.iter().take(MAX_NAMED).map(|word| head(word, 60)).collect::<Vec<_>>().join(", ");
    match words.len() {
        1 if all == 1 => format!("matches {named}"),
        count if count == all => format!("all {all} words"),
        count => format!("{count} of {all} words: {named}"),
    }
}
