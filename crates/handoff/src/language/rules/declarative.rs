//! Clauses that direct although they have a subject: "Handlers must …", "Every route needs …".

use super::mood::{Directive, Mood};
use super::object::{Object, is_bare_plural, names_practice};
use super::words::{can_command, is_agent_name, is_determiner, is_quantifier, until_comma};

/// A verb further into a clause than this belongs to a clause within it.
const MAX_SUBJECT_WORDS: usize = 7;

/// `words` run from the start of the clause to the end of the sentence.
pub(super) fn of(words: &[&str]) -> Option<Directive> {
    let clause = until_comma(words);
    // An aside may stand between the subject and its verb: "every file, even a script, must …".
    if let (["every", ..], [",", "including" | "even" | "except", rest @ ..]) =
        (clause, &words[clause.len()..])
    {
        return (1..rest.len().min(MAX_SUBJECT_WORDS + 1))
            .find_map(|at| with_modal(clause, &rest[at..]));
    }
    (1..clause.len().min(MAX_SUBJECT_WORDS + 1)).find_map(|at| {
        let (subject, predicate) = clause.split_at(at);
        with_modal(subject, predicate).or_else(|| timeless(subject, predicate))
    })
}

fn with_modal(subject: &[&str], predicate: &[&str]) -> Option<Directive> {
    let is_about_work = names_practice(subject)
        || matches!(subject, [name] if is_agent_name(name))
        || is_about_handling(predicate);
    let is_general = is_about_work || Object::of_subject(subject) == Object::Generic;
    let (mood, is_about_conduct) = match predicate {
        // "The cache must have expired" is a guess.
        ["must", "have", verb, ..] if !can_command(verb) && !is_determiner(verb) => return None,
        ["must" | "shall", "never" | "always", ..] => (Mood::Habit, is_about_work),
        ["should", "never" | "always", ..] if is_general => (Mood::Habit, is_about_work),
        ["should", "not", rest @ ..] | ["shouldnt", rest @ ..]
            if is_general && rest.contains(&"ever") =>
        {
            (Mood::Habit, is_about_work)
        }
        ["must" | "shall", "not" | "stay" | "remain", ..]
        | ["has" | "have" | "need" | "needs", "to", "stay" | "remain", ..]
        | ["mustnt", ..] => (Mood::Obligation, true),
        ["must" | "shall", ..] => (Mood::Obligation, false),
        // "All tests should pass" says when the task is done.
        ["should", "pass" | "work", ..] | ["should", "still" | "now" | "already", ..] => {
            (Mood::Wish, false)
        }
        ["should", ..] if is_universal(subject) => (Mood::Obligation, false),
        // "All icons need to be redrawn" only says what is left to do.
        ["needs", ..] | ["has", "to", ..] if is_universal(subject) => (Mood::Obligation, false),
        ["should" | "shouldnt", ..] => (Mood::Wish, names_practice(subject)),
        ["need" | "needs", ..] | ["has" | "have", "to", ..] => {
            let is_quantified = subject.first().is_some_and(|word| is_quantifier(word));
            (Mood::Wish, is_quantified && (subject.contains(&"new") || names_practice(subject)))
        }
        _ => return None,
    };
    Some(Directive {
        mood,
        object: Object::of_subject(subject),
        is_about_conduct,
        has_subject: true,
    })
}

/// Whether it ends by saying what may be done to a file: "should not be edited by hand".
fn is_about_handling(predicate: &[&str]) -> bool {
    let Some(at) = predicate.iter().position(|word| *word == "be") else { return false };
    matches!(
        predicate[at + 1..],
        ["touched" | "edited" | "modified" | "changed" | "altered" | "updated" | "committed", ref rest @ ..]
            if matches!(rest, [] | ["ever" | "directly" | "manually"] | ["by", "hand"])
    )
}

/// Whether it takes in a whole kind. "Each" and "all the" go through things that are at hand.
fn is_universal(subject: &[&str]) -> bool {
    match subject {
        ["every", noun, ..] => *noun != "time",
        ["all", kind @ ..] => kind.first() != Some(&"of") && is_bare_plural(kind),
        _ => false,
    }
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
