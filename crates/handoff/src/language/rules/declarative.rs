//! Clauses that direct although they have a subject: "Handlers must …", "Every commit needs …".

use super::mood::{Directive, Mood};
use super::topic::{Object, names_practice, names_work};
use super::words::{
    can_command, clause, is_deictic, is_determiner, is_form_of, is_handling_verb,
    is_publishing_verb, is_task_verb, points_at_something,
};

/// The most words in a subject. A verb further on belongs to a clause within it.
const MAX_SUBJECT_WORDS: usize = 7;

/// The directive in a clause with a subject. `words` run from the start of the clause to the end of
/// the sentence.
pub(super) fn of(words: &[&str]) -> Option<Directive> {
    let own = clause(words);
    // An aside may stand between the subject and its verb: "every file, even a script, must …".
    if let [",", "including" | "even" | "except", rest @ ..] = &words[own.len()..]
        && !own.is_empty()
    {
        return (1..rest.len().min(MAX_SUBJECT_WORDS)).find_map(|at| predicated(own, &rest[at..]));
    }
    // "Commit messages should …" has a subject, and "check that tests must …" a command.
    let longest = if is_task_verb(own.first()?) { 2 } else { MAX_SUBJECT_WORDS };
    (1..own.len().min(longest + 1)).find_map(|at| predicated(&own[..at], &own[at..]))
}

fn predicated(subject: &[&str], predicate: &[&str]) -> Option<Directive> {
    if !matches!(
        predicate[0],
        "must" | "mustnt" | "shall" | "should" | "shouldnt" | "need" | "needs" | "has" | "have"
    ) {
        return None;
    }
    let object = Object::of_subject(subject);
    let is_general = match object {
        // "Each" mostly goes through things that are at hand.
        Object::Every => subject[0] != "each" || predicate[0] != "should",
        Object::Kind => !points_at_something(subject),
        _ => false,
    };
    let is_duty = object == Object::Every && predicate[0] == "needs" && names_practice(predicate);
    let is_practice =
        is_general && (names_practice(subject) || subject.contains(&"new") || is_duty);
    let (mood, is_about_work) = match predicate {
        ["must" | "should", "never", rest @ ..] if is_about_handling(rest) => (Mood::Habit, true),
        ["must" | "should", "not", rest @ ..] | ["mustnt" | "shouldnt", rest @ ..]
            if is_about_handling(rest) =>
        {
            (Mood::Ban, true)
        }
        ["must" | "shall", "never" | "always", ..] => (Mood::Habit, is_practice),
        ["should", "never" | "always", ..] if is_general => (Mood::Habit, is_practice),
        ["must", "not", ..] | ["mustnt", ..] if names_work(subject) => (Mood::Ban, true),
        ["must" | "shall", "stay" | "remain", ..]
        | ["has" | "have" | "need" | "needs", "to", "stay" | "remain", ..] => {
            (Mood::Convention, names_work(subject))
        }
        // "The cache must have expired" is a guess.
        ["must", "have", verb, ..] if !can_command(verb) && !is_determiner(verb) => return None,
        // These say what is left to do, or when the task is done.
        [_, "be", verb, ..] | [_, "to", "be", verb, ..]
            if is_form_of(verb, is_task_verb) && !is_passive_of_manner(predicate) =>
        {
            (Mood::Wish, false)
        }
        ["should", "pass" | "work" | "still" | "already", ..]
        | ["need", ..]
        | [.., "now" | "green"] => (Mood::Wish, false),
        _ if predicate
            .iter()
            .any(|word| is_deictic(word) && !matches!(*word, "that" | "which")) =>
        {
            (Mood::Wish, false)
        }
        ["must" | "shall" | "mustnt", ..] => (Mood::Requirement, is_practice),
        ["should" | "shouldnt" | "needs", ..] | ["has" | "have", "to", ..] => {
            let is_at_hand = object != Object::Every && predicate.contains(&"the");
            (if is_practice && !is_at_hand { Mood::Convention } else { Mood::Wish }, is_practice)
        }
        _ => return None,
    };
    Some(Directive { mood, object, is_about_work })
}

/// Whether a passive says how a thing is done, as "be stored in UTC" does and "be updated" does
/// not.
fn is_passive_of_manner(predicate: &[&str]) -> bool {
    predicate.iter().any(|word| matches!(*word, "in" | "as" | "with"))
}

/// Whether the words say only what may be done to a file: "be edited by hand".
fn is_about_handling(words: &[&str]) -> bool {
    let ["be", verb, rest @ ..] = words else { return false };
    let is_handled = |verb: &str| is_handling_verb(verb) || is_publishing_verb(verb);
    let is_for_good = matches!(rest, ["ever" | "directly" | "manually"] | ["by", "hand"]);
    verb.ends_with("ed") && (is_for_good || (rest.is_empty() && is_form_of(verb, is_handled)))
}
