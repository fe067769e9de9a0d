//! Parses the clauses of an English sentence that direct the listener.

use super::object::Object;
use super::words::{
    can_command, ends_in_s, is_auxiliary, is_conjunction, is_deictic, is_determiner, is_filler,
    is_gerund_of, is_handling_verb, is_mental_verb, is_personal, is_practice_noun, is_preposition,
    is_project, is_publishing_verb, is_quantifier, is_task_verb, opens_subject,
};

/// A modal verb further into a clause than this belongs to a clause within it.
const MAX_SUBJECT_WORDS: usize = 7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mood {
    /// "Add a test."
    Order,
    /// "Errors should be typed.", "I want a summary."
    Wish,
    /// "You can restart the server."
    Permission,
    /// "Handlers must be idempotent.", "Keep amounts in cents."
    Obligation,
    /// "Use pnpm, not npm.", "I prefer tabs."
    Choice,
    /// "Don't add dependencies."
    Prohibition,
    /// "Always squash.", "Never push."
    Habit,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Directive {
    pub(super) mood: Mood,
    pub(super) object: Object,
    /// It is about how the agent works, and not about what the product does.
    pub(super) is_about_conduct: bool,
}

impl Directive {
    fn new(mood: Mood, object: Object) -> Self {
        Self { mood, object, is_about_conduct: false }
    }
}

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
    let mut found: Vec<Directive> = Vec::new();
    // In "they load but don't render", the second verb shares the first one's subject.
    let mut has_subject = false;
    for (at, pair) in words.windows(2).enumerate() {
        let (joint, next) = (pair[0], pair[1]);
        if joint == "," {
            has_subject = opens_subject(next);
        } else if !is_conjunction(joint) || (has_subject && !opens_subject(next)) {
            has_subject |= is_auxiliary(joint) || matches!(joint, "i" | "they" | "which");
            continue;
        }
        if next == "," || is_conjunction(next) {
            continue;
        }
        let Some(directive) = parse(without_fillers(&words[at + 1..])) else { continue };
        // "Don't change the theme, look at the footer" only steers the step in hand.
        if let Some(last) = found.last_mut()
            && (last.mood, directive.mood, joint) == (Mood::Prohibition, Mood::Order, ",")
        {
            last.is_about_conduct = false;
        }
        found.push(directive);
    }
    found
}

fn without_fillers<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    let is_idle = |word: &&&str| **word == "," || is_filler(word) || is_conjunction(word);
    &words[words.iter().take_while(is_idle).count()..]
}

fn until_comma<'a, 'b>(words: &'a [&'b str]) -> &'a [&'b str] {
    words.split(|word| *word == ",").next().unwrap_or(words)
}

/// `words` run from the start of the clause to the end of the sentence.
fn parse(words: &[&str]) -> Option<Directive> {
    match words {
        // These only wrap a command.
        ["can" | "could" | "would" | "will", "you", rest @ ..]
        | ["id", "like", "you", "to", rest @ ..]
        | ["i", "want" | "need", "you", "to", rest @ ..]
        | ["remember" | "try", "to", rest @ ..]
        | ["dont", "forget", "to", rest @ ..]
        | ["be" | "make", "sure", "to" | "you" | "we", rest @ ..]
        | ["be" | "make", "sure", "that", "you" | "we", rest @ ..] => {
            parse(without_fillers(rest)).or(Some(Directive::new(Mood::Order, Object::of(rest))))
        }
        ["lets", "not", rest @ ..]
        | ["be" | "make", "sure", "not", "to", rest @ ..]
        | ["i" | "we", "dont", "want", "you", "to", rest @ ..]
        | ["you", "are", "not", "allowed", "to", rest @ ..] => prohibition(rest),
        ["lets", rest @ ..] | ["can" | "could", "we", rest @ ..] => match parse(rest) {
            Some(directive) if directive.mood != Mood::Order => Some(directive),
            _ => Some(Directive::new(Mood::Wish, Object::Specific)),
        },
        // An opening phrase of scope needs no comma after it.
        ["from", "now" | "here", "on", rest @ ..]
        | ["going" | "moving", "forward", rest @ ..]
        | ["in", "the", "future", rest @ ..]
        | ["in", "future" | "general", rest @ ..]
        | ["by", "default", rest @ ..]
        | ["in", "this", "repo" | "project" | "codebase", rest @ ..] => {
            parse(without_fillers(rest))
        }

        ["never" | "always", "ever", rest @ ..]
        | ["dont" | "only", "ever", rest @ ..]
        | ["do", "not", "ever", rest @ ..]
        | ["never" | "always", rest @ ..] => habit(rest),
        ["i" | "we", "never" | "always", "want", rest @ ..] => {
            Some(Directive::new(Mood::Habit, Object::of(rest)))
        }
        ["ask", "me", "first" | "before", ..]
        | ["ask", "first" | "before", ..]
        | ["check" | "confirm", "with", "me", "first" | "before", ..] => {
            Some(Directive::new(Mood::Habit, Object::Generic))
        }

        ["dont", rest @ ..] | ["do", "not", rest @ ..] => prohibition(rest),
        ["avoid" | "stop", verb, ..] if verb.ends_with("ing") => prohibition(&words[1..]),
        ["avoid", rest @ ..] | ["no", "more", rest @ ..]
            if words[0] == "avoid" || names_practice(rest) =>
        {
            Some(Directive::new(Mood::Prohibition, Object::of(rest)))
        }
        ["i" | "we", "dont", "want", rest @ ..] | ["i" | "we", "do", "not", "want", rest @ ..] => {
            Some(wish(rest))
        }
        ["you", "can" | "may", _, rest @ ..]
        | ["you", "are", "allowed", "to", _, rest @ ..]
        | ["feel", "free", "to", _, rest @ ..] => {
            Some(Directive::new(Mood::Permission, Object::of(rest)))
        }
        ["no", "need", "to", "ask", "before", rest @ ..] => {
            Some(Directive::new(Mood::Permission, Object::of(rest)))
        }
        ["no", rest @ ..] => verbless_ban(until_comma(rest)),
        ["leave", rest @ ..] if matches!(until_comma(rest), [.., "alone" | "untouched"]) => {
            Some(Directive {
                is_about_conduct: true,
                ..Directive::new(Mood::Prohibition, Object::of(rest))
            })
        }

        ["only", "use", rest @ ..]
        | ["use", "only", rest @ ..]
        | ["prefer", rest @ ..]
        | ["i" | "we", "prefer", rest @ ..]
        | ["stick" | "default", "to" | "with", rest @ ..]
        | ["we", "only" | "always" | "never", "use", rest @ ..] => {
            Some(Directive::new(Mood::Choice, Object::of(rest)))
        }
        ["use", rest @ ..] | ["we", "use" | "follow", rest @ ..] if is_exclusive(rest) => {
            Some(Directive::new(Mood::Choice, Object::of(rest)))
        }
        ["follow" | "match", rest @ ..] if names_standard(rest) => {
            Some(Directive::new(Mood::Obligation, Object::Generic))
        }
        ["keep" | "write", rest @ ..] if prescribes_manner(words) => {
            Some(Directive::new(Mood::Obligation, Object::of(rest)))
        }

        [verb, rest @ ..] if is_task_verb(verb) => {
            // An order with no object is about the work, not about something said before.
            let object = if rest.is_empty() { Object::Generic } else { Object::of(rest) };
            Some(Directive::new(Mood::Order, object))
        }
        ["i" | "we" | "id", "want" | "need" | "like" | "prefer" | "rather" | "use", ..]
        | ["i" | "we", "would", "like" | "prefer" | "rather", ..] => {
            Some(Directive::new(Mood::Wish, Object::Specific))
        }
        _ => with_modal(until_comma(words)),
    }
}

/// `words` follow "always" or "never".
fn habit(words: &[&str]) -> Option<Directive> {
    let (verb, rest) = words.split_first()?;
    if !can_command(verb) && !matches!(*verb, "forget" | "remember" | "work" | "think" | "look") {
        return None;
    }
    // "Never do that again" names nothing, but "never run this in production" does.
    let object = match until_comma(rest) {
        [word] | [word, "again"] if is_deictic(word) && *verb == "do" => Object::Deictic,
        _ => Object::Generic,
    };
    Some(Directive::new(Mood::Habit, object))
}

/// `words` follow "don't".
fn prohibition(words: &[&str]) -> Option<Directive> {
    let is_adverb = |word: &&&str| {
        matches!(**word, "just" | "even") || (word.ends_with("ly") && !word.ends_with("ply"))
    };
    let (verb, rest) = words[words.iter().take_while(is_adverb).count()..].split_first()?;
    if is_mental_verb(verb) || opens_subject(verb) || *verb == "," {
        return None;
    }
    let is_in = |class: fn(&str) -> bool| class(verb) || is_gerund_of(verb, class);
    let object = match Object::of(rest) {
        // Work can go on without a commit, so that ban can last.
        Object::Work if is_in(is_publishing_verb) => Object::Generic,
        Object::Deictic if is_in(is_publishing_verb) && until_comma(rest).is_empty() => {
            Object::Generic
        }
        object => object,
    };
    let is_about_conduct = is_in(is_handling_verb) || is_in(is_publishing_verb);
    Some(Directive { mood: Mood::Prohibition, object, is_about_conduct })
}

/// `words` follow "no". Most such clauses report an absence: "no errors in the console".
fn verbless_ban(words: &[&str]) -> Option<Directive> {
    let is_report = words.iter().any(|word| {
        is_auxiliary(word)
            || is_personal(word)
            || (word.ends_with("ed") && *word != "allowed")
            || *word == "found"
    });
    let has_exception = words.iter().any(|word| {
        matches!(*word, "allowed" | "ever" | "except" | "unless" | "outside" | "without")
    });
    let is_noun_phrase =
        words.first().is_some_and(|word| !opens_subject(word) && !is_task_verb(word));
    if is_noun_phrase && !is_report && (has_exception || names_practice(words)) {
        return Some(Directive::new(Mood::Prohibition, Object::Generic));
    }
    None
}

/// `words` follow "I don't want".
fn wish(words: &[&str]) -> Directive {
    Directive {
        is_about_conduct: names_practice(words),
        ..Directive::new(Mood::Wish, Object::of(words))
    }
}

/// A clause with a subject of its own: "Handlers must …", "You should never …".
fn with_modal(words: &[&str]) -> Option<Directive> {
    let is_modal = |word: &&str| {
        matches!(*word, "must" | "mustnt" | "shall" | "should" | "shouldnt")
            || matches!(*word, "need" | "needs" | "has" | "have")
    };
    let at = words.iter().take(MAX_SUBJECT_WORDS + 1).position(is_modal)?;
    let (subject, predicate) = words.split_at(at);
    if let ["you" | "we"] = subject {
        return match predicate {
            ["must" | "should", "never" | "always", rest @ ..] => habit(rest),
            ["must" | "should", "not", rest @ ..] | ["mustnt" | "shouldnt", rest @ ..] => {
                prohibition(rest)
            }
            ["has" | "have", next, ..] if *next != "to" => None,
            _ => Some(Directive::new(Mood::Wish, Object::Specific)),
        };
    }
    let is_clause = subject.iter().any(|word| is_personal(word) || is_auxiliary(word));
    let is_kind = subject.iter().any(|word| is_quantifier(word))
        || subject.last().is_some_and(|word| ends_in_s(word));
    let object = match Object::of(subject) {
        _ if is_clause => Object::Deictic,
        Object::Generic if !is_kind => Object::Specific,
        object => object,
    };
    let directive = |mood, is_about_conduct| Some(Directive { mood, object, is_about_conduct });
    match predicate {
        // "The cache must have expired" is a guess.
        ["must", "have", verb, ..] if !can_command(verb) && !is_determiner(verb) => None,
        ["must" | "shall" | "should", "never" | "always", ..] => directive(Mood::Habit, false),
        ["must" | "shall", "not" | "stay" | "remain", ..]
        | ["has" | "have" | "need" | "needs", "to", "stay" | "remain", ..]
        | ["mustnt", ..] => directive(Mood::Obligation, true),
        ["must" | "shall", ..] => directive(Mood::Obligation, false),
        ["has" | "have", next, ..] if *next != "to" => None,
        ["should" | "shouldnt", ..] => {
            directive(Mood::Wish, names_practice(subject) && !predicate.contains(&"pass"))
        }
        _ => {
            directive(Mood::Wish, matches!(subject, ["every" | "each" | "all" | "any", "new", ..]))
        }
    }
}

/// Whether the noun phrase with which the words begin is about how software is made.
fn names_practice(words: &[&str]) -> bool {
    let ends_phrase = |word: &&&str| **word == "," || is_preposition(word);
    words.iter().take_while(|word| !ends_phrase(word)).take(3).any(|word| is_practice_noun(word))
}

fn names_standard(words: &[&str]) -> bool {
    until_comma(words)
        .iter()
        .any(|word| matches!(*word, "convention" | "conventions" | "standards" | "guidelines"))
}

/// Whether the words after "use" choose for good: they rule out a rival, or cover every case.
fn is_exclusive(words: &[&str]) -> bool {
    let is_local = words.windows(2).any(|pair| {
        pair[1] == "here"
            || (is_preposition(pair[0])
                && is_deictic(pair[1])
                && !words.iter().any(|word| is_project(word)))
    });
    let excludes = words.iter().any(|word| {
        matches!(*word, "not" | "no" | "never" | "instead" | "rather" | "only" | "everywhere")
            || is_project(word)
    });
    let covers_all = words
        .windows(2)
        .any(|pair| pair[0] == "for" && (is_quantifier(pair[1]) || ends_in_s(pair[1])));
    !is_local && (excludes || covers_all || names_practice(words))
}

/// Whether a clause says how things of a kind are to be: "keep amounts in cents", "write comments in French".
fn prescribes_manner(words: &[&str]) -> bool {
    let [verb, first, rest @ ..] = until_comma(words) else { return false };
    if *verb == "write" {
        return is_practice_noun(first)
            && rest.iter().take(2).any(|word| *word == "in")
            && !rest.iter().any(|word| is_determiner(word));
    }
    let is_kind = is_quantifier(first)
        || ends_in_s(first)
        || rest.first().is_some_and(|word| ends_in_s(word));
    // "Keep everything else as it is" ends with the change in hand.
    let is_remainder =
        rest.iter().any(|word| matches!(*word, "else" | "other" | "is" | "same" | "for"));
    is_kind
        && !is_preposition(first)
        && !is_remainder
        && rest.len() > usize::from(is_quantifier(first))
}
