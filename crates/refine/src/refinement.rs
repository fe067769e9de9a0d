//! Sets a model's notes beside the rules that were found without it.

use segue_handoff::{Digest, Note, NoteKind, Refinement, Rule, rules_of};
use segue_history::{Error, History, Result, Source};
use segue_session::text::one_line;

use crate::fold::fold;
use crate::llm::Llm;

/// A model's notes for a handoff. Notes on a part of a session would pass an old step off as the current one,
/// so a failure leaves none.
pub fn refine(
    history: &History,
    source: &Source,
    digest: &Digest<'_>,
    llm: &Llm<'_>,
) -> Result<Refinement> {
    let view = history.view();
    let notebook = match fold(history, source, llm) {
        Ok(folded) => folded.notebook,
        Err(Error::Model(error)) => {
            let usage = llm.usage();
            view.invocation.warn(format!(
                "{} failed, so this handoff was written without a model: {error}. {}",
                usage.backend, error.hint
            ));
            return Ok(Refinement {
                usage,
                failure: Some(error.to_string()),
                ..Refinement::default()
            });
        }
        Err(error) => return Err(error),
    };
    let rules = rules_of(digest, &source.name);
    let mut notes = notebook.notes();
    let is_same = |note: &Note, rule: &Rule| {
        let text = one_line(&rule.text);
        note.kind == NoteKind::Rule
            && note.line == rule.line
            && rule.session == source.name.as_str()
            && (text.contains(&note.quote) || note.quote.contains(&text))
    };
    let standing = rules.iter().filter(|rule| rule.withdrawn.is_none());
    let rules_found = standing.clone().count();
    let rules_kept = standing.filter(|rule| notes.iter().any(|note| is_same(note, rule))).count();
    // The user's own words are there already, with any withdrawal.
    notes.retain(|note| !rules.iter().any(|rule| is_same(note, rule)));
    Ok(Refinement {
        usage: llm.usage(),
        failure: None,
        notes,
        rejected: notebook.rejected,
        rules_found,
        rules_kept,
        rules_restored: rules_found - rules_kept,
    })
}
