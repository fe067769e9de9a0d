//! Guesses the end of a word that is still being typed.

use std::collections::BTreeMap;

use segue_search::Query;
use segue_store::{Sessions, Store, TermCount};

use crate::Result;
use segue_history::History;

/// The most that a word can be longer than its stem, as "migratio" is than "migrat".
const MAX_ENDING: usize = 4;

/// A word in a message counts for so many in tools' output.
const SAID: u64 = 50;

const LEAST_START: usize = 2;

/// The query, with the most common word that starts with its last. One that is a word by itself stands,
/// and has the other beside it only while it `is_partial`.
pub fn completed(history: &History, typed: &str, is_partial: bool) -> Result<String> {
    let view = history.view();
    let (before, last) = typed.split_at(typed.rfind(' ').map_or(0, |space| space + 1));
    let word = last.to_ascii_lowercase();
    let query = Query::parse(&word);
    let is_plain = word.bytes().all(|byte| byte.is_ascii_lowercase()) && !typed.contains('"');
    let Some(stem) = query.terms().first().filter(|_| is_plain && word.len() >= LEAST_START) else {
        return Ok(typed.into());
    };
    let shortest = word.len().saturating_sub(MAX_ENDING).max(LEAST_START + 2).min(word.len());
    let counts = history.with_store(|| {
        view.store()?.map(|store| terms_from(&store, &word[..shortest])).transpose()
    })?;
    let counts = counts.unwrap_or_default();
    let fitting = counts.iter().filter(|(term, _)| {
        term.starts_with(&word)
            || *term == stem
            || (word.starts_with(*term) && !counts.contains_key(stem))
    });
    Ok(match fitting.max_by_key(|(term, count)| (term.len().min(word.len()), **count)) {
        Some((term, _)) if !counts.contains_key(stem) => format!("{before}{term}"),
        Some((term, count)) if is_partial && *count > counts[stem] => format!("{typed} {term}"),
        _ => typed.into(),
    })
}

/// With how common each is.
fn terms_from(store: &Store, start: &str) -> Result<BTreeMap<String, u64>> {
    let counts = store.index(Sessions::All)?.terms_from(start)?.into_iter();
    let weight = |count: TermCount| SAID * u64::from(count.messages) + u64::from(count.others);
    Ok(counts.map(|(term, count)| (term, weight(count))).collect())
}
