//! Puts into words why a hit ranks where it does.

use segue_history::Neighbour;
use segue_search::meaning::Fused;
use segue_search::{EventKind, Query, Ranked, Terms};
use segue_session::text::head;

const MAX_NAMED_WORDS: usize = 8;
const MAX_WORD_BYTES: usize = 60;

/// `neighbour` is the related project that the hit is in.
pub(super) fn reasons(query: &Query, hit: &Fused, neighbour: Option<&Neighbour>) -> Vec<String> {
    let mut reasons = match &hit.ranked {
        Some(ranked) => by_words(query, ranked),
        None => Vec::new(),
    };
    if hit.near.is_some() {
        reasons.push(
            if hit.ranked.is_some() { "close in meaning" } else { "by meaning alone" }.into(),
        );
    }
    let speaker = match hit.document().event_kind {
        EventKind::Human => "the user's own words",
        EventKind::Assistant => "the agent's words",
        _ => "not in the conversation, so it counts for less",
    };
    reasons.push(speaker.into());
    if let Some(neighbour) = neighbour {
        reasons.push(neighbour.tie.reason.clone());
    }
    reasons
}

fn by_words(query: &Query, ranked: &Ranked) -> Vec<String> {
    let held: Vec<&str> = query.words_in(ranked.terms).collect();
    let mut reasons = Vec::new();
    if ranked.as_typed == 1.0 {
        reasons.push("exact phrase".into());
    } else {
        reasons.push(match query.word_count() {
            1 => format!("matches {}", list(&held)),
            2 if held.len() == 2 => "both words".into(),
            all if all == held.len() => format!("all {all} words"),
            all => format!("{} of {all} words: {}", held.len(), list(&held)),
        });
        if ranked.as_typed > 0.0 {
            reasons.push("most of them as typed".into());
        }
    }
    let mut add_further = |label: &str, terms: Terms| {
        let further: Vec<&str> =
            query.words_in(terms).filter(|word| !held.contains(word)).collect();
        if !further.is_empty() {
            reasons.push(format!("{label}: {}", list(&further)));
        }
    };
    add_further("elsewhere in the session", ranked.in_session);
    add_further("its date", ranked.dated);
    reasons
}

/// Only words that matched redacted text are named, so none is a secret.
fn list(words: &[&str]) -> String {
    let mut named: Vec<&str> =
        words.iter().take(MAX_NAMED_WORDS).map(|word| head(word, MAX_WORD_BYTES)).collect();
    if words.len() > MAX_NAMED_WORDS {
        named.push("…");
    }
    named.join(", ")
}
