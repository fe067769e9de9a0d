//! Clauses that choose a tool or a manner: "Use pnpm, not npm", "Keep commits small".

use super::mood::{Directive, Mood};
use super::topic::{Object, names_occasion, names_practice, names_work};
use super::words::{
    clause, ends_in_s, is_deictic, is_language, is_package_manager, is_preposition, is_project,
    is_quantifier, is_task_verb, points_at_something, without_adverbs,
};

/// The convention that a clause lays down. `words` run from the start of the clause to the end of
/// the sentence.
pub(super) fn of(words: &[&str]) -> Option<Directive> {
    let own = clause(words);
    if names_occasion(own) { None } else { choice(words).or_else(|| manner(own)) }
}

fn choice(words: &[&str]) -> Option<Directive> {
    let chosen = match words {
        ["use", thing @ ..]
        | ["we", "use" | "follow", thing @ ..]
        | ["were", "using", thing @ ..]
        | ["this" | "our", "repo" | "project", "uses", thing @ ..]
            if is_for_good(thing) =>
        {
            return Some(Directive::of_work(Mood::Convention));
        }
        ["only", "use", thing @ ..]
        | ["use", "only", thing @ ..]
        | ["we", "only", "use", thing @ ..]
        | ["stick" | "default", "to", thing @ ..] => thing.strip_prefix(&["the"]).unwrap_or(thing),
        ["prefer", thing @ ..]
        | ["id", "prefer" | "rather", "you", "use" | "used", thing @ ..]
        | ["i" | "we" | "id", "only", "want", thing @ ..]
        | ["i" | "we", "would", "only", "want", thing @ ..]
        | ["i" | "we", "would", "prefer", thing @ ..]
        | ["id", "prefer", thing @ ..] => thing,
        ["id", "rather", rest @ ..] | ["i" | "we", "would", "rather", rest @ ..] => {
            &rest[rest.iter().position(|word| *word == "than")? + 1..]
        }
        ["i" | "we", predicate @ ..] => {
            match without_adverbs(predicate).strip_prefix(&["prefer"])? {
                // A taste for a whole kind, unlike "I'd prefer", is not about the thing in hand.
                [kind] | [_, kind] | [kind, "to" | "over", _]
                    if ends_in_s(kind) && !points_at_something(words) =>
                {
                    return Some(Directive::of_work(Mood::Convention));
                }
                [kind, "in" | "for", position @ ..]
                    if ends_in_s(kind) && names_work(position) && !points_at_something(words) =>
                {
                    return Some(Directive::of_work(Mood::Convention));
                }
                thing => thing,
            }
        }
        _ => match clause(words) {
            [first, .., "only"] if !is_task_verb(first) => words,
            [thing @ .., "is" | "are", "preferred"] => thing,
            _ => return None,
        },
    };
    let chosen = chosen.strip_suffix(&["here"]).unwrap_or(chosen);
    Some(Directive::about(Mood::Convention, chosen))
}

/// Whether the words after "use" choose for the project, and do not give the means for one step
/// or one place, as "use gh to list them" and "use icons in the menu" do.
fn is_for_good(words: &[&str]) -> bool {
    let own = clause(words);
    let is_general = |two: &[&str]| match two {
        ["instead", "of"]
        | ["rather", "than"]
        | ["as", "the" | "our"]
        | [_, "only" | "everywhere"] => true,
        [word, next] => {
            matches!(*word, "not" | "no" | "never" | "dont")
                || (*word == "for" && is_quantifier(next))
        }
        _ => false,
    };
    let is_for_one_step = own.iter().any(|word| matches!(*word, "to" | "and") || is_deictic(word))
        || own.windows(2).any(|two| matches!(two, ["in" | "on" | "for" | "from" | "of", "the"]));
    match own {
        _ if own.iter().any(|word| is_project(word)) => true,
        [tool] | [tool, "for" | "here", ..] | [tool, _, "for", ..] if is_package_manager(tool) => {
            true
        }
        [language, "for" | "in", kind @ ..] if is_language(language) => names_practice(kind),
        _ if is_for_one_step || Object::of(own) == Object::One => false,
        [_, noun] if ends_in_s(noun) && names_practice(&[noun]) => true,
        _ => names_practice(words) && words.windows(2).any(is_general),
    }
}

fn manner(words: &[&str]) -> Option<Directive> {
    let is_standard = |word: &&str| matches!(*word, "conventions" | "standards" | "guidelines");
    let prescribes = match words {
        ["follow" | "match" | "respect" | "adhere", rest @ ..] => {
            rest.iter().any(is_standard)
                || matches!(rest, [.., "existing" | "code", "patterns" | "style"])
        }
        ["answer" | "reply" | "respond" | "speak" | "talk", rest @ .., language] => {
            is_language(language) && rest.iter().all(|word| matches!(*word, "to" | "me" | "in"))
        }
        ["write", thing @ .., "in", language] => is_language(language) && names_practice(thing),
        // These states can only be kept up over time.
        ["keep", thing @ .., "compatible" | "updated" | "aligned" | "consistent"]
        | ["keep", thing @ .., "up", "to", "date"]
        | ["keep", thing @ .., "in", "sync"] => names_work(thing),
        // It holds for the things of that kind that are yet to be made too.
        ["keep", "each" | "every", kind @ ..] => kind.len() > 2 && !points_at_something(kind),
        ["keep", "your", kind @ ..] => says_how_to_keep(kind),
        ["keep", kind @ ..] => says_how_to_keep(kind) && names_practice(kind),
        _ => false,
    };
    if prescribes { Some(Directive::of_work(Mood::Convention)) } else { None }
}

fn says_how_to_keep(words: &[&str]) -> bool {
    // "Keep everything else as it is" ends with the change in hand.
    let is_remainder = |word: &&str| matches!(*word, "else" | "other" | "same" | "for" | "from");
    let names_kind_and_manner = match words {
        [first, ..] if is_preposition(first) || first.ends_with("ing") => false,
        [noun, _, ..] if ends_in_s(noun) => true,
        [_, noun, _, ..] => ends_in_s(noun),
        _ => false,
    };
    names_kind_and_manner && !points_at_something(words) && !words.iter().any(is_remainder)
}
