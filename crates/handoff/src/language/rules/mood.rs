//! The forms in which an English clause directs the listener.

use super::declarative;
use super::object::{Object, is_bare_plural, names_practice};
use super::words::{
    can_command, ends_in_s, is_agent_name, is_auxiliary, is_deictic, is_environment, is_gerund_of,
    is_handling_verb, is_mental_verb, is_personal, is_practice_noun, is_preposition, is_project,
    is_publishing_verb, is_quantifier, is_symptom, is_task_verb, is_working_verb, opens_subject,
    until_comma, without_adverbs,
};

/// A tool and its rival are soon named. A longer choice describes a piece of the product.
const MAX_CHOICE_WORDS: usize = 8;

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
    /// It speaks of something, and not to the listener: "Handlers must …".
    pub(super) has_subject: bool,
}

impl Directive {
    pub(super) fn new(mood: Mood, object: Object) -> Self {
        Self { mood, object, is_about_conduct: false, has_subject: false }
    }
}

/// `words` run from the start of the clause to the end of the sentence.
pub(super) fn of(words: &[&str]) -> Option<Directive> {
    habit(words)
        .or_else(|| prohibition(words))
        .or_else(|| choice(words))
        .or_else(|| manner(until_comma(words)))
        .or_else(|| permission(words))
        .or_else(|| request(words))
        .or_else(|| declarative::of(words))
}

/// What follows "let's", "make sure" or "it's better", if it begins with "not".
pub(super) fn negated(words: &[&str]) -> Option<Directive> {
    match words {
        // With no object, the verb names a whole activity: "let's not refactor".
        ["not", verb] if can_command(verb) && !is_task_verb(verb) && !is_working_verb(verb) => {
            forbidden(&[verb]).map(|ban| Directive { object: Object::Generic, ..ban })
        }
        ["not", "to", act @ ..] | ["to", "not", act @ ..] | ["not", act @ ..] => forbidden(act),
        _ => None,
    }
}

fn habit(words: &[&str]) -> Option<Directive> {
    match words {
        ["never" | "always" | "dont" | "only", "ever", act @ ..]
        | ["never", ",", "ever", act @ ..]
        | ["do", "not", "ever", act @ ..]
        | ["under", "no", "circumstances", "should" | "may", "you", act @ ..]
        | ["under", "no", "circumstances", act @ ..]
        | ["never" | "always", act @ ..]
        | ["you" | "we", "need" | "have", "to", "never" | "always", act @ ..]
        | ["you" | "we", "must" | "should", "never" | "always", act @ ..] => habitual(act),
        [name, "must" | "should", "ask", ..] if is_agent_name(name) => {
            Some(Directive::new(Mood::Habit, Object::Generic))
        }
        ["you", "must" | "should", act @ ..] => habit(act),
        ["we", "never" | "always", verb, ..] if is_publishing_verb(verb) || *verb == "use" => {
            habitual(&words[2..])
        }
        ["i" | "we", "never" | "always", "want", thing @ ..] => {
            Some(Directive::new(Mood::Habit, Object::of(thing)))
        }
        ["ask", "me", "first" | "before", ..]
        | ["ask", "first" | "before", ..]
        | ["check" | "confirm", "with", "me", "first" | "before", ..] => {
            Some(Directive::new(Mood::Habit, Object::Generic))
        }
        // The adverb may also follow the verb, or close the clause.
        [verb, "always", thing @ ..] | [verb, thing @ .., "always"]
            if (is_task_verb(verb) || *verb == "have")
                && !thing.iter().any(|w| is_auxiliary(w)) =>
        {
            Some(Directive::new(Mood::Habit, Object::of(thing)))
        }
        _ => None,
    }
}

/// `act` is the verb after "always" or "never", and all that follows it.
fn habitual(act: &[&str]) -> Option<Directive> {
    let (verb, rest) = act.split_first()?;
    // "Never do that again" names nothing, but "never run this in production" does.
    let object = match (*verb, until_comma(rest)) {
        ("do", [word] | [word, "again"]) if is_deictic(word) => Object::Deictic,
        ("have" | "get", [word, ..]) if !matches!(*word, "to" | "been" | "the" | "this") => {
            Object::Generic
        }
        _ if can_command(verb) => Object::Generic,
        _ => return None,
    };
    Some(Directive::new(Mood::Habit, object))
}

fn prohibition(words: &[&str]) -> Option<Directive> {
    let ban = |object, is_about_conduct| {
        Some(Directive { is_about_conduct, ..Directive::new(Mood::Prohibition, object) })
    };
    if let ["i" | "we", predicate @ ..] = words
        && let ["dont", "want", wanted @ ..] | ["do", "not", "want", wanted @ ..] =
            without_adverbs(predicate)
    {
        return match wanted {
            ["you", "to", act @ ..] => forbidden(act),
            ["to", ..] => Some(Directive::new(Mood::Wish, Object::Specific)),
            thing => ban(Object::of(thing), names_practice(thing)),
        };
    }
    match words {
        ["dont", act @ ..]
        | ["do", "not", act @ ..]
        | ["refrain", "from", act @ ..]
        | ["id", "prefer" | "rather", "you" | "we", "didnt" | "dont" | "not", act @ ..]
        | ["id" | "i", "prefer", "not", "to", act @ ..]
        | ["id", "rather", "not", act @ ..]
        | ["you" | "we", "must" | "should" | "may", "not", act @ ..]
        | ["you" | "we", "mustnt" | "shouldnt", act @ ..]
        | ["you", "are", "not", "allowed", "to", act @ ..] => forbidden(act),
        ["we", "dont", "use", thing @ ..] if is_local_custom(thing) => ban(Object::of(thing), true),
        // "We don't release the lock" reports a bug.
        ["we", "dont", verb, thing @ ..] | ["we", "do", "not", verb, thing @ ..]
            if is_publishing_verb(verb) && Object::of(thing) == Object::Generic =>
        {
            ban(Object::Generic, true)
        }
        // To allow only some things is to forbid the rest.
        ["only", "edit" | "touch" | "modify" | "change", thing @ ..]
        | ["you", "may" | "can", "only", "edit" | "touch" | "modify" | "change", thing @ ..]
        | ["stay", "out" | "away", "of" | "from", thing @ ..] => ban(Object::of(thing), true),
        ["avoid", verb, ..] if verb.ends_with("ing") => forbidden(&words[1..]),
        // It corrects something that the agent keeps doing.
        ["stop", verb, thing @ ..] if verb.ends_with("ing") => ban(Object::of(thing), true),
        ["avoid", thing @ ..] => ban(Object::of(thing), names_practice(thing)),
        ["no", thing @ ..] if is_verbless_ban(until_comma(thing)) => ban(Object::Generic, true),
        _ => match until_comma(words) {
            ["leave", thing @ .., "alone" | "untouched"]
            | [thing @ .., "is" | "are", "off-limits" | "banned" | "forbidden"]
            | [thing @ .., "is" | "are", "off", "limits"] => ban(Object::of(thing), true),
            _ => None,
        },
    }
}

/// "We don't use X" is mostly news. It is a rule where it speaks for the project.
fn is_local_custom(words: &[&str]) -> bool {
    names_practice(words) || words.iter().any(|word| *word == "here" || is_project(word))
}

/// `act` is the verb after "don't", and all that follows it.
fn forbidden(act: &[&str]) -> Option<Directive> {
    let (verb, rest) = without_adverbs(act).split_first()?;
    if is_mental_verb(verb) || opens_subject(verb) || *verb == "," {
        return None;
    }
    // In "don't move or rename it", two verbs share the object.
    let (other, rest) = match rest {
        ["or", other, object @ ..] => (Some(*other), object),
        _ => (None, rest),
    };
    let is_in = |class: fn(&str) -> bool| {
        verb.split('/').chain(other).any(|verb| class(verb) || is_gerund_of(verb, class))
    };
    let object = match Object::of(rest) {
        // It turns down the attempt in hand.
        _ if *verb == "try" => Object::Deictic,
        Object::Specific if until_comma(rest).last() == Some(&"here") => Object::Deictic,
        // Work can go on with no commit and no deletion, so those bans can last.
        Object::Work if !is_in(is_working_verb) => Object::Generic,
        _ if is_in(is_publishing_verb) && until_comma(rest).is_empty() => Object::Generic,
        object => object,
    };
    let is_about_conduct = is_in(is_handling_verb)
        || is_in(is_publishing_verb)
        || names_practice(rest)
        || until_comma(rest).iter().any(|word| is_environment(word));
    Some(Directive { is_about_conduct, ..Directive::new(Mood::Prohibition, object) })
}

/// `words` follow "no". Most such clauses report an absence: "no errors in the console".
fn is_verbless_ban(words: &[&str]) -> bool {
    let is_report = |word: &&str| {
        let is_participle = (word.ends_with("ed") && *word != "allowed") || *word == "found";
        is_participle || is_auxiliary(word) || is_personal(word) || *word == "need"
    };
    let insists = |word: &&str| {
        matches!(*word, "allowed" | "please" | "ever" | "except" | "unless" | "outside" | "without")
    };
    let is_noun_phrase = words.first().is_some_and(|word| !opens_subject(word));
    let is_short_plural = match words {
        [noun] => ends_in_s(noun) && !is_symptom(noun),
        [modifier, noun] => !is_task_verb(modifier) && ends_in_s(noun) && !is_symptom(noun),
        _ => false,
    };
    is_noun_phrase
        && !words.iter().any(is_report)
        && (is_short_plural || words.iter().any(insists) || names_practice(words))
}

fn choice(words: &[&str]) -> Option<Directive> {
    let chosen = match words {
        ["only", "use", thing @ ..] | ["use", "only", thing @ ..] if !is_for_one_place(thing) => {
            thing
        }
        ["we", "only", "use", thing @ ..]
        | ["prefer", thing @ ..]
        | ["id", "prefer" | "rather", "you", "use" | "used", thing @ ..]
        | ["stick" | "default", "to" | "with", thing @ ..] => thing,
        ["use", thing @ ..] | ["we", "use" | "follow", thing @ ..] if is_exclusive(thing) => thing,
        [_, "only", ",", "no" | "not", ..] => words,
        ["id", "rather", rest @ ..] | ["i" | "we", "would", "rather", rest @ ..] => {
            turned_down(until_comma(rest))?
        }
        // A wish lasts when it is for a whole kind. A plain "I want" only asks for the next thing.
        ["we", "want", thing @ ..]
        | ["i" | "we" | "id", "only", "want", thing @ ..]
        | ["i" | "we", "would", "only", "want", thing @ ..]
        | ["i" | "we", "would", "prefer", thing @ ..]
        | ["id", "prefer", thing @ ..]
            if is_bare_plural(thing) =>
        {
            thing
        }
        ["i" | "we", predicate @ ..] => without_adverbs(predicate).strip_prefix(&["prefer"])?,
        _ => match until_comma(words) {
            [_, noun, "only"] if is_practice_noun(noun) && !is_task_verb(words[0]) => words,
            [thing @ .., "is" | "are", "preferred"]
            | [thing @ .., "is" | "are", "always", "preferred"] => thing,
            _ => return None,
        },
    };
    Some(Directive {
        is_about_conduct: names_practice(chosen),
        ..Directive::new(Mood::Choice, Object::of(chosen))
    })
}

/// What follows "than", unless it is about something at hand: "than revert it".
fn turned_down<'a, 'b>(words: &'a [&'b str]) -> Option<&'a [&'b str]> {
    let rival = &words[words.iter().position(|word| *word == "than")? + 1..];
    if rival.iter().any(|word| opens_subject(word)) { None } else { Some(rival) }
}

/// Whether the words after "use" choose for good: they rule out a rival, fill a role, or cover every case.
fn is_exclusive(words: &[&str]) -> bool {
    let names_project = until_comma(words).iter().any(|word| is_project(word));
    if names_project || matches!(words, [_, "as", "the" | "our", ..]) {
        return true;
    }
    let has_pair = |test: fn(&str, &str) -> bool| words.windows(2).any(|two| test(two[0], two[1]));
    let is_local =
        has_pair(|one, next| next == "here" || (is_preposition(one) && is_deictic(next)));
    let covers_all = has_pair(|one, next| {
        (is_preposition(one) && is_quantifier(next)) || (one == "for" && ends_in_s(next))
    });
    let excludes = has_pair(|one, _| one == "instead")
        || words
            .iter()
            .any(|word| matches!(*word, "not" | "no" | "never" | "rather" | "only" | "everywhere"));
    let is_practice = names_practice(words) && Object::of(words) == Object::Generic;
    !is_local && (covers_all || is_practice || (excludes && !is_for_one_place(words)))
}

/// Whether the words after "use" are about one part of the product: "icons instead of text in the menu".
fn is_for_one_place(words: &[&str]) -> bool {
    let clause = until_comma(words);
    let names_place =
        clause.windows(2).any(|two| matches!(two, ["in" | "on" | "for" | "at", "the"]));
    let is_about_work = clause.iter().any(|word| is_practice_noun(word) || is_project(word));
    !is_about_work && (names_place || clause.len() > MAX_CHOICE_WORDS)
}

/// A clause that says how things of a kind are to be: "keep amounts in cents", "answer in French".
fn manner(words: &[&str]) -> Option<Directive> {
    let prescribes = match words {
        ["follow" | "match", rest @ ..] => rest
            .iter()
            .any(|word| matches!(*word, "convention" | "conventions" | "standards" | "guidelines")),
        ["answer" | "reply" | "respond" | "speak", "in", _] => true,
        ["write", noun, "in", _] | ["write", noun, _, "in", _] => {
            is_practice_noun(noun) || is_quantifier(noun)
        }
        ["i" | "we", "want", "all" | "every", noun, ..] => is_practice_noun(noun),
        // These states can only be kept up over time.
        ["keep", .., "compatible" | "consistent"]
        | ["keep", .., "up", "to", "date"]
        | ["keep", .., "in", "sync"] => Object::of(&words[1..]) != Object::Deictic,
        ["keep", rest @ ..] => says_how_to_keep(rest),
        _ => false,
    };
    prescribes.then_some(Directive::new(Mood::Obligation, Object::Generic))
}

fn says_how_to_keep(words: &[&str]) -> bool {
    // "Keep everything else as it is" ends with the change in hand.
    let is_remainder = |word: &&str| matches!(*word, "else" | "other" | "is" | "same" | "for");
    let names_kind_and_manner = match words {
        [first, rest @ ..] if is_quantifier(first) => rest.len() > 1,
        [first, ..] if is_preposition(first) || first.ends_with("ing") => false,
        [noun, _, ..] if ends_in_s(noun) => true,
        [_, noun, _, ..] => ends_in_s(noun),
        _ => false,
    };
    names_kind_and_manner && Object::of(words) == Object::Generic && !words.iter().any(is_remainder)
}

fn permission(words: &[&str]) -> Option<Directive> {
    match words {
        ["you", "can" | "may", _, thing @ ..]
        | ["you", "are", "allowed", "to", _, thing @ ..]
        | ["feel", "free", "to", _, thing @ ..]
        | ["no", "need", "to", "ask", "before", _, thing @ ..] => {
            Some(Directive::new(Mood::Permission, Object::of(thing)))
        }
        _ => None,
    }
}

/// A bare command, or a wish in the first person.
fn request(words: &[&str]) -> Option<Directive> {
    match words {
        [verb] if is_task_verb(verb) => Some(Directive::new(Mood::Order, Object::Generic)),
        // In "commit messages should be short", the first word is a noun.
        [_, _, "must" | "should", ..] => None,
        [verb, thing @ ..] if is_task_verb(verb) => {
            Some(Directive::new(Mood::Order, Object::of(thing)))
        }
        ["i" | "we" | "id", "would", predicate @ ..] | ["i" | "we" | "id", predicate @ ..] => {
            let verb = without_adverbs(predicate).first()?;
            matches!(*verb, "want" | "need" | "like" | "prefer" | "rather" | "use")
                .then_some(Directive::new(Mood::Wish, Object::Specific))
        }
        _ => None,
    }
}
