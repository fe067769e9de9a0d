//! Cuts an English sentence into clauses, and finds those that direct the listener.

use super::mood::{self, Directive, Mood};
use super::topic::Object;
use super::words::{
    clause, ends_in_s, is_agent_name, is_attribution, is_auxiliary, is_conjunction, is_filler,
    is_personal, is_publishing_verb, is_task_verb, opens_subject,
};

/// The length of an opening such as "one more thing:", its comma included.
const MAX_OPENING_WORDS: usize = 4;

/// The words of the sentence that are no question. People often leave out the question mark.
pub(super) fn without_inquiry<'a, 'b>(
    words: &'a [&'b str],
    has_question_mark: bool,
) -> &'a [&'b str] {
    match without_fillers(words) {
        ["can" | "could" | "would" | "will", "you" | "we", ..] => words,
        _ if has_question_mark => &[],
        // "How often must I say it, don't push" goes on to direct.
        asked @ (["why" | "what" | "how" | "where" | "does" | "did" | "is" | "are", ..]
        | ["do" | "dont" | "should" | "shouldnt", "i" | "we", ..]) => {
            &asked[asked.iter().position(|word| *word == ",").unwrap_or(asked.len())..]
        }
        _ => words,
    }
}

/// A directive for each clause that directs, in order.
pub(super) fn directives(words: &[&str]) -> Vec<Directive> {
    let words = before_reported_speech(words);
    let mut found: Vec<Directive> = Vec::new();
    // In "they load but don't render", the second verb shares the first one's subject.
    let mut is_description = false;
    for at in 1..words.len() {
        let joint = words[at - 1];
        let rest = &words[at..];
        let starts_clause = joint == ","
            || (rest[0] == "just" && !matches!(joint, "dont" | "not" | "never"))
            || (is_conjunction(joint)
                && (!is_description || joint == "so" || opens_subject(rest[0])));
        if !starts_clause {
            is_description |= is_auxiliary(joint) || matches!(joint, "i" | "we" | "they" | "which");
            continue;
        }
        let Some(first) = without_fillers(rest).first() else { break };
        if rest[0] == "," || is_conjunction(rest[0]) {
            continue;
        }
        let directive = parse(rest);
        if joint == "," {
            is_description = opens_subject(first) || (directive.is_none() && ends_in_s(first));
        }
        let Some(directive) = directive else { continue };
        match (found.last_mut(), directive.mood) {
            // "No retries" forbids by itself. After an order or a description, it belongs to that.
            (None, _) if *first == "no" && at > MAX_OPENING_WORDS => continue,
            (Some(Directive { mood: Mood::Order, .. }), _) if *first == "no" => continue,
            // "Commit but don't push" says how far to go this time.
            (_, Mood::Ban)
                if at > 2
                    && joint != ","
                    && is_publishing_verb(words[at - 2])
                    && clause(rest).last().is_some_and(|verb| is_publishing_verb(verb)) =>
            {
                continue;
            }
            // "Don't change the parser, look at the lexer" only steers the step in hand.
            (Some(last @ Directive { mood: Mood::Ban, .. }), Mood::Order)
                if !is_conjunction(joint) && (last.object == Object::One || rest[0] == "just") =>
            {
                last.object = Object::Deictic;
            }
            _ => {}
        }
        found.push(directive);
    }
    found
}

/// The words up to any "the reviewer wrote:". "Like I said," and "as the guide says," go on in the user's voice.
fn before_reported_speech<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let reports = |three: &[&str]| three[0] != "i" && is_attribution(three[1]) && three[2] == ",";
    match words.windows(3).position(reports) {
        Some(at) if !matches!(without_fillers(words), ["as" | "like", ..]) => &words[..=at],
        _ => words,
    }
}

/// Parses a clause's directive, looking through whatever only wraps it. `words` run to the end of
/// the sentence.
fn parse(words: &[&str]) -> Option<Directive> {
    match without_fillers(words) {
        // A request, or one that is made again.
        ["can" | "could" | "would" | "will", "you", rest @ ..]
        | ["id", "like", "you", "to", rest @ ..]
        | ["i", "want" | "need", "you", "to", rest @ ..]
        | ["i", "told" | "asked", "you", rest @ ..]
        | ["i", "already" | "just", "told" | "asked", "you", rest @ ..]
        | ["dont", "forget", "to", rest @ ..]
        | ["be" | "make", "sure", "that", "you" | "we", rest @ ..]
        | ["be" | "make", "sure", "you" | "we", rest @ ..] => requested(rest),
        ["remember" | "try", rest @ ..] | ["be" | "make", "sure", rest @ ..]
            if matches!(rest, ["to" | "not", ..]) =>
        {
            requested(rest)
        }
        ["you", "must" | "should", rest @ ..] if rest.first() != Some(&"not") => requested(rest),
        // People name the listener when they dictate its instructions.
        ["make", "sure", "that", name, "must" | "should", rest @ ..]
        | ["make", "sure", name, "must" | "should", rest @ ..]
        | [name, "must" | "should", rest @ ..]
            if is_agent_name(name) =>
        {
            match rest {
                ["ask", ..] => Some(Directive::of_work(Mood::Habit)),
                _ => requested(rest),
            }
        }
        // A suggestion, or advice. One that settles a choice is more than a step.
        ["lets", rest @ ..] | ["can" | "could", "we", rest @ ..] => {
            match (requested(rest)?, rest) {
                (order @ Directive { mood: Mood::Order, .. }, ["use" | "switch" | "keep", ..]) => {
                    Some(Directive { mood: Mood::Wish, ..order })
                }
                (directive, _) => Some(directive),
            }
        }
        ["its", "better" | "best", rest @ ..]
        | ["it", "is", "better" | "best", rest @ ..]
        | ["better" | "best", rest @ ..] => negated(rest),
        // An opening phrase with no comma after it.
        ["from", "now" | "here", "on", rest @ ..]
        | ["going" | "moving", "forward", rest @ ..]
        | ["in", "the", "future", rest @ ..]
        | ["in", "future" | "general", rest @ ..]
        | ["next", "time", rest @ ..]
        | ["i", "think" | "said", rest @ ..]
        | ["keep" | "bear", "in", "mind", "that", rest @ ..]
        | ["remember" | "note", "that", rest @ ..]
        | ["in" | "for", "this", "repo" | "project" | "codebase", rest @ ..] => parse(rest),
        ["remember", rest @ ..] if matches!(rest, ["," | "we" | "you", ..]) => parse(rest),
        ["when" | "whenever" | "before" | "after", rest @ ..] => parse(main_clause(rest)?),
        ["no", rest @ ..] if opens_command(rest) => parse(rest),
        words => mood::of(words),
    }
}

/// The directive in a request. `act` is known to be what is asked for, so its first word is a verb
/// whatever it looks like.
fn requested(act: &[&str]) -> Option<Directive> {
    match act {
        ["to", rest @ ..] if rest.first() != Some(&"not") => requested(rest),
        _ => negated(act).or_else(|| parse(act)).or_else(|| mood::order(act)),
    }
}

fn negated(words: &[&str]) -> Option<Directive> {
    match words {
        ["not", "to", act @ ..] | ["to", "not", act @ ..] | ["not", act @ ..] => {
            mood::forbidden(act)
        }
        _ => None,
    }
}

/// The command that follows "when you …", "when …ing" or "after each …" with no comma between.
fn main_clause<'a, 'b>(words: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let first = words.first()?;
    if !matches!(*first, "you" | "every" | "each") && !first.ends_with("ing") {
        return None;
    }
    let start = (2..clause(words).len()).find(|&at| {
        !is_personal(words[at - 1]) && words[at - 1] != "to" && opens_command(&words[at..])
    })?;
    Some(&words[start..])
}

fn opens_command(words: &[&str]) -> bool {
    matches!(words, ["dont" | "do" | "never" | "always" | "please" | "just" | "use", ..])
        || matches!(words, [verb, next, ..] if is_task_verb(verb) && opens_subject(next))
}

fn without_fillers<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_idle = |word: &&&str| **word == "," || is_filler(word) || is_conjunction(word);
    &words[words.iter().take_while(is_idle).count()..]
}
