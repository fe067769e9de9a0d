//! How well a memory answers a query, and why.

use segue_search::{Matcher, Query, Terms};
use segue_session::text::head;

use crate::{Freshness, Memory, Status};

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
const LEAST_MEMORIES: usize = 30;

/// Scores memories for one query.
pub(crate) struct Ranker<'a> {
    query: &'a Query,
    matcher: Matcher<'a>,
    /// For each of the query's terms.
    weights: Vec<f32>,
}

#[derive(Debug, Default)]
pub struct Fit {
    pub score: f32,
    /// How much of the query it holds, from 0 to 1, with rare words counting for more.
    pub share: f32,
    /// How many of the query's words it holds.
    pub words: usize,
    pub names_symbol: bool,
    /// Nothing that was searched is much nearer in meaning.
    pub is_meant: bool,
    pub reasons: Vec<String>,
}

impl<'a> Ranker<'a> {
    /// `counts` says how many of the `total` memories have each of the query's terms.
    pub(crate) fn new(query: &'a Query, counts: &[usize], total: usize) -> Self {
        let total = total.max(LEAST_MEMORIES) as f32;
        // A word that no memory has may only be the asker's own way to put it.
        let rarity = |count: &usize| {
            (1.0 + total / if *count == 0 { total / 6.0 } else { *count as f32 }).ln()
        };
        Self { query, matcher: Matcher::new(query), weights: counts.iter().map(rarity).collect() }
    }

    /// What these terms are worth, which is enough to choose the memories to look at.
    pub(crate) fn weight(&self, terms: Terms) -> f32 {
        self.worth(terms).map(|(_, weight)| weight).sum()
    }

    /// Each of the terms that counts. A typed word counts once, by itself or else through one synonym.
    fn worth(&self, terms: Terms) -> impl Iterator<Item = (Terms, f32)> {
        let mut covered = terms;
        let all = self.weights.iter().enumerate().map(|(index, weight)| (1 << index, *weight));
        all.filter(move |(term, _)| terms & term != 0).filter_map(move |(term, weight)| match self
            .query
            .typed_for(term)
        {
            None => Some((term, weight)),
            Some(typed) if covered & typed != 0 => None,
            Some(typed) => {
                covered |= typed;
                Some((term, SYNONYM * weight))
            }
        })
    }

    /// `project` is the name of the project that it is about. `None` if it does not match.
    pub(crate) fn fit(&mut self, memory: &Memory, project: &str) -> Option<Fit> {
        let (query, reason) = (self.query, memory.reason.as_deref().unwrap_or_default());
        let of_code = |part: fn(&crate::Anchor) -> &str| {
            memory.anchors.iter().map(part).collect::<Vec<_>>().join("\n")
        };
        let (symbols, paths) = (
            of_code(|anchor| anchor.symbol.as_deref().unwrap_or_default()),
            of_code(|anchor| &anchor.path),
        );
        let [text, in_reason, in_symbols, in_paths, in_project] =
            [&*memory.text, reason, &symbols, &paths, project].map(|part| self.matcher.held(part));
        let held = text | in_reason | in_symbols | in_paths;
        let whole = [&*memory.text, reason, &symbols, &paths].join("\n");
        if !query.accepts(held) || !query.is_quoted_in(&whole) {
            return None;
        }

        let length = 0.85 + 0.15 * (memory.text.len() as f32 / USUAL_BYTES).min(4.0);
        let parts = [
            (text, 1.0 / length),
            (in_symbols, IN_SYMBOL),
            (in_project, IN_PROJECT),
            (in_paths, IN_PATH),
            (in_reason, IN_REASON),
        ];
        let of_term = |(term, weight): (Terms, f32)| {
            let having =
                parts.iter().filter(|(terms, _)| terms & term != 0).map(|(_, worth)| *worth);
            let (best, sum) =
                having.fold((0.0_f32, 0.0), |(best, sum), worth| (best.max(worth), sum + worth));
            weight * (best + 0.15 * (sum - best))
        };
        let all = self.weight(Terms::MAX);
        let mut score = self.worth(held | in_project).map(of_term).sum::<f32>() / all;

        let typed: Vec<&str> = query.words_in(held).collect();
        let symbol = memory
            .anchors
            .iter()
            .filter_map(|anchor| anchor.name())
            .find(|name| typed.iter().any(|word| is_symbol(word, name)));
        let file = memory
            .anchors
            .iter()
            .map(|anchor| &*anchor.path)
            .find(|path| typed.iter().any(|word| is_file(word, path)));
        let as_typed = query.share_as_typed(&whole);
        score += AS_TYPED * as_typed * as_typed
            + symbol.map_or(0.0, |name| {
                if typed.iter().any(|word| word.ends_with(name)) {
                    NAMES_SYMBOL
                } else {
                    NAMES_SYMBOL / 2.0
                }
            })
            + file.map_or(0.0, |_| NAMES_FILE);
        score *= 0.9 + 0.1 * memory.confidence as f32 + if memory.pinned { 0.05 } else { 0.0 };
        score *= if memory.status == Status::Active { 1.0 } else { 0.7 };

        let words: Vec<&str> = query.words_in(held | in_project).collect();
        let reasons = [
            symbol.map(|name| format!("matches symbol {name}")),
            file.map(|path| format!("matches file {path}")),
            (as_typed == 1.0).then(|| "exact phrase".to_owned()),
            (words.len() > usize::from(symbol.or(file).is_some()) && as_typed < 1.0)
                .then(|| matched(&words, query.word_count())),
            memory.pinned.then(|| "pinned".to_owned()),
        ];
        Some(Fit {
            is_meant: false,
            score,
            share: self.weight(held | in_project) / all,
            words: typed.len(),
            names_symbol: symbol.is_some(),
            reasons: reasons.into_iter().flatten().collect(),
        })
    }
}

impl Fit {
    /// Adds a score for meaning, from 0 to 1, to that for words.
    pub fn with_meaning(fit: Option<Self>, meaning: Option<f32>) -> Option<Self> {
        let Some(meaning) = meaning else { return fit };
        let mut fit = fit.unwrap_or_default();
        (fit.score, fit.is_meant) = (fit.score + MEANING * meaning, meaning >= NEAREST);
        fit.reasons.push("close in meaning".into());
        Some(fit)
    }

    /// Whether it answers the query, rather than sharing a word with it.
    pub fn is_close(&self) -> bool {
        self.is_meant || self.names_symbol || self.share >= 0.4
    }

    /// Whether it is so close to a prompt that it is worth saying unasked.
    pub fn bears(&self) -> bool {
        const THRESHOLDS: [(usize, f32); 3] = [(2, 0.65), (3, 0.45), (5, 0.3)];
        self.names_symbol
            || THRESHOLDS.iter().any(|(words, share)| self.words >= *words && self.share >= *share)
    }
}

/// What a score is multiplied by. A stale memory is still worth finding, if only to be put right.
pub(crate) fn trust(freshness: Freshness) -> f32 {
    match freshness {
        Freshness::Current | Freshness::Unknown => 1.0,
        Freshness::PossiblyStale => 0.95,
        Freshness::Stale => 0.8,
    }
}

/// A symbol that is a plain word, such as `run`, is mostly typed as that word.
fn is_symbol(word: &str, name: &str) -> bool {
    let is_compound = name.contains('_') || name.chars().skip(1).any(char::is_uppercase);
    let letters = |text: &str| text.replace('_', "").to_lowercase();
    word.rsplit(['.', ':']).next().is_some_and(|last| is_compound && letters(last) == letters(name))
}

fn is_file(word: &str, path: &str) -> bool {
    word.contains(['.', '/'])
        && (word == path
            || path.ends_with(&format!("/{word}"))
            || word.ends_with(&format!("/{path}")))
}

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
