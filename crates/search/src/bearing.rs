//! Finds the few earlier messages that clearly bear on a prompt. Usually there are none.

use std::collections::VecDeque;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use crate::{DocumentMetadata, Match, Matcher, Query, Terms};

/// The shared words must stand within this many bytes of each other.
const WINDOW_BYTES: usize = 240;

/// So many words must be shared, with this share of the prompt's weight. The more, the less it takes.
const THRESHOLDS: [(usize, f32); 3] = [(3, 0.6), (4, 0.45), (6, 0.3)];

/// Words meet by chance, and phrases seldom: so many must follow each other as they do in the prompt.
const LEAST_PAIRS: usize = 2;

/// Room for "of the" between two words of a phrase.
const MAX_GAP_BYTES: usize = 8;

/// What came up in more sessions than this is routine.
const MAX_SESSIONS: usize = 3;

/// How many messages are read.
const MAX_CHECKED: usize = 12;

/// A guess at the mean. Counting them would mean loading every session, and only the logarithm matters.
const MESSAGES_PER_SESSION: f32 = 50.0;

/// In a small project, a word is rare among at least this many messages.
const LEAST_MESSAGES: f32 = 200.0;

/// An earlier message that bears on a prompt.
pub struct Bearing {
    pub document: DocumentMetadata,
    /// The sentences that hold the shared words.
    pub passage: String,
}

/// The messages that bear on the query, the best first. `matches` are the messages of so many `sessions`, and `prose` gives the parts of one that count.
pub fn bearing<E>(
    query: &Query,
    matches: &[Match],
    sessions: usize,
    mut prose: impl FnMut(&DocumentMetadata) -> Result<Vec<String>, E>,
) -> Result<Vec<Bearing>, E> {
    let mut sets: HashMap<Terms, u32> = HashMap::default();
    for found in matches {
        *sets.entry(found.held[0]).or_default() += 1;
    }
    let mut counts: HashMap<&str, u32> = HashMap::default();
    for (held, count) in &sets {
        for word in query.words_in(*held) {
            *counts.entry(word).or_default() += count;
        }
    }
    let weight = |word: &str| {
        let rarity = (sessions as f32 * MESSAGES_PER_SESSION + LEAST_MESSAGES)
            .max(matches.len() as f32 * 2.0)
            / (counts.get(word).copied().unwrap_or(0) + 1) as f32;
        rarity.ln() * if is_name(word) { 2.0 } else { 1.0 }
    };
    let total: f32 = query.words_in(Terms::MAX).map(weight).sum();
    let score = |held: Terms| {
        let words = query.words_in(held).map(|word| 1 + usize::from(is_name(word))).sum::<usize>();
        let share = query.words_in(held).map(weight).sum::<f32>() / total;
        let is_enough =
            THRESHOLDS.iter().any(|(least, needed)| words >= *least && share >= *needed);
        if is_enough { Some(share) } else { None }
    };

    let scores: HashMap<Terms, f32> =
        sets.keys().filter_map(|held| Some((*held, score(*held)?))).collect();
    let mut likely: Vec<(f32, DocumentMetadata)> = matches
        .iter()
        .filter_map(|found| Some((*scores.get(&found.held[0])?, found.document)))
        .collect();
    // A long message has many words by chance.
    let density = |(share, document): &(f32, DocumentMetadata)| {
        share / (document.length.max(WINDOW_BYTES as u32) as f32).ln()
    };
    likely.sort_by(|a, b| density(b).total_cmp(&density(a)).then(b.1.time.cmp(&a.1.time)));

    let mut matcher = Matcher::new(query);
    let mut found = Vec::new();
    for (_, document) in likely.into_iter().take(MAX_CHECKED) {
        let parts = prose(&document)?;
        let windows =
            parts.iter().filter_map(|text| Some((best_window(text, &mut matcher, score)?, text)));
        if let Some(((share, window), text)) = windows.max_by(|a, b| a.0.0.total_cmp(&b.0.0)) {
            found.push((
                share,
                Bearing { document, passage: sentences_around(text, window).to_owned() },
            ));
        }
    }
    if found.iter().map(|(_, found)| found.document.session).collect::<HashSet<_>>().len()
        > MAX_SESSIONS
    {
        return Ok(Vec::new());
    }
    found.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.document.time.cmp(&a.1.document.time)));
    Ok(found.into_iter().map(|(_, found)| found).collect())
}

/// Whether it is an identifier or a path, which two texts seldom share by chance. A bare `README.md` is neither.
fn is_name(word: &str) -> bool {
    let has_hump =
        word.chars().zip(word.chars().skip(1)).any(|(a, b)| a.is_lowercase() && b.is_uppercase());
    word.len() >= 8 && (has_hump || word.contains(['_', '/']) || word.matches('.').count() > 1)
}

/// The best score of any stretch of the text that echoes the prompt, and where that is.
fn best_window(
    text: &str,
    matcher: &mut Matcher<'_>,
    score: impl Fn(Terms) -> Option<f32>,
) -> Option<(f32, Range<usize>)> {
    let query = matcher.query;
    let mut window = VecDeque::<(Range<usize>, Terms)>::new();
    let mut best = None;
    matcher.each_found(text, |word, terms| {
        window.push_back((word.clone(), terms));
        window.retain(|(earlier, _)| word.end - earlier.start <= WINDOW_BYTES);
        let held = window.iter().fold(0, |all, (_, terms)| all | terms);
        let is_echo = || {
            let neighbours = window
                .iter()
                .zip(window.iter().skip(1))
                .filter(|(a, b)| b.0.start.saturating_sub(a.0.end) <= MAX_GAP_BYTES);
            // Terms are numbered in the order of the prompt.
            let pairs = neighbours.fold(0, |pairs: Terms, (a, b)| pairs | (a.1 << 1 & b.1 & !a.1));
            pairs.count_ones() as usize
                + LEAST_PAIRS * query.words_in(held).filter(|word| is_name(word)).count()
                >= LEAST_PAIRS
        };
        if let (Some(share), Some((first, _))) = (score(held), window.front())
            && best.as_ref().is_none_or(|(known, _)| share > *known)
            && is_echo()
        {
            best = Some((share, first.start..word.end));
        }
    });
    best
}

/// The whole sentences that the window is in. Half a sentence can say the opposite of the whole.
fn sentences_around(text: &str, window: Range<usize>) -> &str {
    const ENDS: [&str; 5] = [". ", "? ", "! ", "。", "\n"];
    let start =
        ENDS.iter().filter_map(|end| Some(text[..window.start].rfind(end)? + end.len())).max();
    let end = ENDS
        .iter()
        .filter_map(|end| Some(window.end + text[window.end..].find(end)? + end.len()))
        .min();
    text[start.unwrap_or(0)..end.unwrap_or(text.len())].trim()
}
