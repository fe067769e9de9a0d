//! Clauses that direct although they have a subject: "Handlers must …", "Every route needs …".

use super::mood::{Directive, Mood};
use super::object::{Object, names_practice};
use super::words::{can_command, is_determiner, is_quantifier};

/// A verb further into a clause than this belongs to a clause within it.
const MAX_SUBJECT_WORDS: usize = 7;

pub(super) fn of(clause: &[&str]) -> Option<Directive> {
    (1..clause.len().min(MAX_SUBJECT_WORDS + 1)).find_map(|at| {
        let (subject, predicate) = clause.split_at(at);
        with_modal(subject, predicate).or_else(|| timeless(subject, predicate))
    })
}

fn with_modal(subject: &[&str], predicate: &[&str]) -> Option<Directive> {
    let (mood, is_about_conduct) = match predicate {
        // "The cache must have expired" is a guess.
        ["must", "have", verb, ..] if !can_command(verb) && !is_determiner(verb) => return None,
        ["must" | "shall", "never" | "always", ..] | ["should", "never", ..] => {
            (Mood::Habit, false)
        }
        ["should", "always", ..] if Object::of_subject(subject) == Object::Generic => {
            (Mood::Habit, false)
        }
        ["must" | "shall", "not" | "stay" | "remain", ..]
        | ["has" | "have" | "need" | "needs", "to", "stay" | "remain", ..]
        | ["mustnt", ..] => (Mood::Obligation, true),
        ["must" | "shall", ..] => (Mood::Obligation, false),
        // "All tests should pass" says when the task is done.
        ["should", "pass", ..] => (Mood::Wish, false),
        ["should" | "shouldnt", ..] => (Mood::Wish, names_practice(subject)),
        ["need" | "needs", ..] | ["has" | "have", "to", ..] => {
            let is_quantified = subject.first().is_some_and(|word| is_quantifier(word));
            (Mood::Wish, is_quantified && (subject.contains(&"new") || names_practice(subject)))
        }
        _ => return None,
    };
    Some(Directive { mood, object: Object::of_subject(subject), is_about_conduct })
}

/// A convention that is stated as a fact about a whole kind: "All dates are stored in UTC."
fn timeless(subject: &[&str], predicate: &[&str]) -> Option<Directive> {
    let form = match (subject, predicate) {
        (["all", ..], ["are", form @ ..]) | (_, ["is" | "are", "always", form @ ..]) => form,
        _ => return None,
    };
    let ["stored" | "kept" | "written" | "named", "in" | "as", ..] = form else { return None };
    Some(Directive::new(Mood::Obligation, Object::of(subject)))
}
