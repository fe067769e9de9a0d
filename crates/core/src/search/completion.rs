//! Guesses the end of a word that is still being typed, from the words of the sessions that would be searched.

use std::collections::BTreeMap;

use segue_history::{History, Result, Selection, View};
use segue_search::Query;
use segue_store::SessionSet;

use super::sessions::SearchedSessions;

/// The most that a word can be longer than its stem, as "migratio" is than "migrat".
const MAX_ENDING: usize = 4;

/// A word in a message counts for so many in tools' output.
const MESSAGE_WEIGHT: u64 = 50;

/// A shorter word is not completed.
const LEAST_TYPED: usize = 2;

/// Stems are looked for from so many letters on.
const LEAST_STEM: usize = 4;

/// A query as far as it has been typed.
pub struct CompletionRequest<'a> {
    pub typed: &'a str,
    /// Every project is searched, not only the current one.
    pub all: bool,
    /// The user is still typing its last word.
    pub is_partial: bool,
}

/// The query, with the most common word that starts with its last. One that is a word by itself stands,
/// and has the other beside it only while it is partial.
pub fn completed(history: &History, request: &CompletionRequest<'_>) -> Result<String> {
    let typed = request.typed;
    let (before, last) = typed.split_at(typed.rfind(' ').map_or(0, |space| space + 1));
    let word = last.to_ascii_lowercase();
    let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase()) && !typed.contains('"');
    if !is_plain || word.len() < LEAST_TYPED {
        return Ok(typed.into());
    }
    let query = Query::parse(&word);
    let Some(stem) = query.terms().first() else { return Ok(typed.into()) };
    let prefix = &word[..word.len().saturating_sub(MAX_ENDING).max(LEAST_STEM).min(word.len())];
    let counts = history.with_store(|| terms_from(history.view(), prefix, request.all))?;

    let own_count = counts.get(stem);
    let fitting = counts.iter().filter(|(term, _)| {
        term.starts_with(&word) || *term == stem || (word.starts_with(*term) && own_count.is_none())
    });
    let best = fitting.max_by_key(|(term, count)| (term.len().min(word.len()), **count));
    Ok(match (best, own_count) {
        (Some((term, _)), None) => format!("{before}{term}"),
        (Some((term, count)), Some(own)) if request.is_partial && count > own => {
            format!("{typed} {term}")
        }
        _ => typed.into(),
    })
}

/// The terms with a prefix, each with how common it is.
fn terms_from(view: &View, prefix: &str, all: bool) -> Result<BTreeMap<String, u64>> {
    let Some(store) = view.store()? else { return Ok(BTreeMap::new()) };
    let index = match view.selection(all) {
        // Listing every session would take longer than all the rest.
        Selection::All if view.invocation.config.exclude.patterns.is_empty() => {
            store.index(SessionSet::All)?
        }
        selection => {
            store.index(SessionSet::Only(&SearchedSessions::of(view, &selection)?.ids()))?
        }
    };
    let mut weights = BTreeMap::new();
    for (term, count) in index.terms_from(prefix)? {
        weights.insert(term, MESSAGE_WEIGHT * u64::from(count.messages) + u64::from(count.others));
    }
    Ok(weights)
}
