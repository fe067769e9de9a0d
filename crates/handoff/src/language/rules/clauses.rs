//! Cuts an English sentence into clauses, and finds those that direct the listener.

use super::mood::{self, Directive, Mood};
use super::object::Object;
use super::words::{
    is_agent_name, is_attribution, is_auxiliary, is_conjunction, is_filler, is_publishing_verb,
    is_symptom, is_task_verb, opens_subject, until_comma,
};

/// The length of an opening such as "one more thing:", its comma included.
const MAX_OPENING_WORDS: usize = 4;

/// Whether the sentence asks for information. People often leave out the question mark.
pub(super) fn is_inquiry(words: &[&str], has_question_mark: bool) -> bool {
    match without_fillers(words) {
        ["can" | "could" | "would" | "will", "you" | "we", ..] => false,
        ["why" | "what" | "how" | "where" | "does" | "did" | "is" | "are", ..] => true,
        ["do" | "dont" | "should" | "shouldnt", "i" | "we", ..] => true,
        _ => has_question_mark,
    }
}

/// One for each clause that directs, in order.
pub(super) fn directives(words: &[&str]) -> Vec<Directive> {
    let words = before_reported_speech(words);
    let mut found: Vec<Directive> = Vec::new();
    // In "they load but don't render", the second verb shares the first one's subject.
    let mut has_subject = false;
    for (at, pair) in words.windows(2).enumerate() {
        let (joint, next) = (pair[0], pair[1]);
        if joint == "," {
            has_subject = opens_subject(next);
        } else if !is_conjunction(joint) || (has_subject && joint != "so" && !opens_subject(next)) {
            has_subject |= is_auxiliary(joint) || matches!(joint, "i" | "we" | "they" | "which");
            continue;
        }
        if next == "," || is_conjunction(next) {
            continue;
        }
        // "No retries" forbids at the start or after a command. After a description, it describes.
        let follows_description = found.is_empty() && at > MAX_OPENING_WORDS;
        // So it does in "with no title and no borders".
        let lists_absences =
            || joint == "and" && words[..at].windows(2).any(|two| two == ["with", "no"]);
        if next == "no" && (follows_description || lists_absences()) {
            continue;
        }
        // "Commit but don't push" says how far to go this time.
        if joint == "but"
            && is_publishing_verb(words[at.saturating_sub(1)])
            && matches!(until_comma(&words[at + 1..]), ["dont", _] | ["do", "not", _])
        {
            continue;
        }
        let Some(directive) = parse(&words[at + 1..]) else { continue };
        // "Don't change the parser, look at the lexer" only steers the step in hand.
        if let Some(last) = found.last_mut()
            && (last.mood, directive.mood, joint) == (Mood::Prohibition, Mood::Order, ",")
        {
            last.is_about_conduct = false;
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

/// Looks through whatever only wraps a directive. `words` run to the end of the sentence.
fn parse(words: &[&str]) -> Option<Directive> {
    match without_fillers(words) {
        // A state to be avoided. Looking for errors is only a step.
        ["be" | "make", "sure", "we", "dont" | "never", "have", thing @ ..]
            if !thing.iter().any(|word| is_symptom(word)) =>
        {
            Some(Directive::new(Mood::Prohibition, Object::of(thing)))
        }
        // A request.
        ["can" | "could" | "would" | "will", "you", rest @ ..]
        | ["id", "like", "you", "to", rest @ ..]
        | ["i", "want" | "need", "you", "to", rest @ ..]
        | ["remember" | "try", "to", rest @ ..]
        | ["dont", "forget", "to", rest @ ..]
        | ["be" | "make", "sure", "to" | "you" | "we", rest @ ..]
        | ["be" | "make", "sure", "that", "you" | "we", rest @ ..] => {
            parse(rest).or(Some(Directive::new(Mood::Order, Object::of(rest))))
        }
        ["make", "sure", "that", rest @ ..] | ["make", "sure", rest @ ..]
            if rest.first().is_some_and(|word| is_agent_name(word)) =>
        {
            mood::of(rest).or(Some(Directive::new(Mood::Order, Object::Specific)))
        }
        // A suggestion.
        ["lets", rest @ ..] | ["can" | "could", "we", rest @ ..] => match parse(rest) {
            Some(directive) if directive.mood != Mood::Order => Some(directive),
            _ => mood::negated(rest).or(Some(Directive::new(Mood::Wish, Object::Specific))),
        },
        ["remember" | "try", rest @ ..] | ["be" | "make", "sure", rest @ ..]
            if rest.first() == Some(&"not") =>
        {
            mood::negated(rest)
        }
        // Advice.
        ["its", "better" | "best", rest @ ..]
        | ["it", "is", "better" | "best", rest @ ..]
        | ["better" | "best", rest @ ..] => mood::negated(rest),
        // An opening phrase with no comma after it.
        ["from", "now" | "here", "on", rest @ ..]
        | ["going" | "moving", "forward", rest @ ..]
        | ["in", "the", "future", rest @ ..]
        | ["in", "future" | "general", rest @ ..]
        | ["by", "default", rest @ ..]
        | ["next", "time", rest @ ..]
        | ["i", "think", rest @ ..]
        | ["remember" | "note", "that", rest @ ..]
        | ["keep" | "bear", "in", "mind", "that", rest @ ..]
        | ["in" | "for", "this", "repo" | "project" | "codebase", rest @ ..] => parse(rest),
        ["no", rest @ ..] if opens_command(rest) => parse(rest),
        words => mood::of(words),
    }
}

fn opens_command(words: &[&str]) -> bool {
    matches!(words, ["dont" | "do" | "never" | "always" | "please" | "just" | "use", ..])
        || matches!(words, [verb, next, ..] if is_task_verb(verb) && opens_subject(next))
}

fn without_fillers<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_idle = |word: &&&str| **word == "," || is_filler(word) || is_conjunction(word);
    &words[words.iter().take_while(is_idle).count()..]
}
