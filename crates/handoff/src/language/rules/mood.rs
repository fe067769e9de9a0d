//! The forms in which an English clause directs the listener.

use super::topic::{Object, is_work, names_practice, names_work};
use super::words::{
    can_command, clause, is_authoring_verb, is_deictic, is_form_of, is_mental_verb, is_preposition,
    is_project, is_publishing_verb, is_symptom, is_task_verb, is_tool, is_working_verb,
    opens_subject, points_at_something, without_adverbs,
};
use super::{conventions, declarative};

/// The grammatical form of a directive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mood {
    /// "Add a test.", "You can restart the server."
    Order,
    /// "Errors should be typed.", "I want a summary."
    Wish,
    /// "Use pnpm, not npm.", "Keep commits small."
    Convention,
    /// "Handlers must be idempotent."
    Requirement,
    /// "Don't add dependencies."
    Ban,
    /// "Always squash.", "Never push."
    Habit,
}

/// A clause that directs: its form, and what it is about.
#[derive(Clone, Copy, Debug)]
pub(super) struct Directive {
    pub(super) mood: Mood,
    pub(super) object: Object,
    /// It is about how the agent works, and not about what the product does.
    pub(super) is_about_work: bool,
}

impl Directive {
    /// One that is about the work, and about a kind of thing.
    pub(super) fn of_work(mood: Mood) -> Self {
        Self { mood, object: Object::Kind, is_about_work: true }
    }

    /// One that is about the noun phrase with which the words begin.
    pub(super) fn about(mood: Mood, words: &[&str]) -> Self {
        let thing = clause(words);
        let is_at_hand = points_at_something(thing);
        Self {
            mood,
            object: Object::of(thing),
            is_about_work: names_practice(thing) && !is_at_hand,
        }
    }
}

/// The directive in a clause. `words` run from the start of the clause to the end of the sentence.
pub(super) fn of(words: &[&str]) -> Option<Directive> {
    habit(words)
        .or_else(|| ban(words))
        .or_else(|| conventions::of(words))
        .or_else(|| declarative::of(words))
        .or_else(|| request(words))
}

fn habit(words: &[&str]) -> Option<Directive> {
    let act = match words {
        ["never" | "always" | "dont" | "only", "ever", act @ ..]
        | ["never", ",", "ever", act @ ..]
        | ["do", "not", "ever", act @ ..]
        | ["under", "no", "circumstances", "should" | "may", "you", act @ ..]
        | ["under", "no", "circumstances", act @ ..]
        | ["never" | "always", act @ ..]
        | ["you" | "we", "need" | "have", "to", "never" | "always", act @ ..]
        | ["you" | "we", "must" | "should" | "can", "never" | "always", act @ ..] => act,
        // "We never call it" describes the code, and "we never force-push" the team.
        ["we", "never" | "always", verb, ..] if is_publishing_verb(verb) || *verb == "use" => {
            &words[2..]
        }
        ["i" | "we", "never" | "always", "want", thing @ ..] => {
            return Some(Directive::about(Mood::Habit, thing));
        }
        ["ask", "me", "first" | "before", ..]
        | ["ask", "first", ..]
        | ["check" | "confirm", "with", "me", "first" | "before", ..] => {
            return Some(Directive::of_work(Mood::Habit));
        }
        ["wait", "for", "my", _, "before", ..] => return Some(Directive::of_work(Mood::Habit)),
        ["ask", "before", act @ ..] => return forbidden(act),
        [verb, rest @ .., "always"] if is_task_verb(verb) && names_practice(rest) => words,
        _ => return None,
    };
    let (verb, rest) = clause(act).split_first().filter(|(verb, _)| can_command(verb))?;
    let object = match rest {
        // "Never do that again" names nothing, but "never run this in production" does.
        [word] | [word, "again"] if is_deictic(word) => Object::Deictic,
        ["the", ..] => Object::One,
        _ => Object::Kind,
    };
    let is_about_work = is_work(verb, rest) || is_authoring_verb(verb) || names_work(rest);
    Some(Directive { mood: Mood::Habit, object, is_about_work })
}

fn ban(words: &[&str]) -> Option<Directive> {
    let hands_off = |words: &[&str]| {
        let thing = clause(words);
        Some(Directive {
            mood: Mood::Ban,
            object: Object::of(thing),
            is_about_work: names_work(thing),
        })
    };
    if let ["i" | "we", predicate @ ..] = words
        && let ["dont", "want", wanted @ ..] | ["do", "not", "want", wanted @ ..] =
            without_adverbs(predicate)
    {
        return match wanted {
            ["you", "to", act @ ..] => forbidden(act),
            // It gives up a practice.
            ["to", act @ .., "anymore"] if names_practice(act) => {
                Some(Directive::of_work(Mood::Ban))
            }
            ["to", ..] => None,
            thing => Some(Directive::about(Mood::Ban, thing)),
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
        | ["you", "are", "not", "allowed", "to", act @ ..]
        | ["youre", "not", "allowed", "to", act @ ..] => forbidden(act),
        ["you", "cant" | "cannot", act @ ..] if !act.contains(&"because") => forbidden(act),
        // These object to what the agent keeps doing, or did unasked.
        ["stop", verb, thing @ ..] if verb.ends_with("ing") && names_practice(clause(thing)) => {
            hands_off(thing)
        }
        ["stop" | "avoid", verb, ..] if verb.ends_with("ing") => forbidden(&words[1..]),
        ["i", "didnt" | "never", "say" | "said" | "ask" | "asked" | "tell" | "told", rest @ ..]
        | ["i", "did", "not", "say" | "ask" | "tell", rest @ ..] => {
            let act =
                &rest[rest.iter().take_while(|word| matches!(**word, "you" | "to")).count()..];
            if is_publishing_verb(act.first()?) { forbidden(act) } else { None }
        }
        ["avoid", thing @ ..] => Some(Directive::about(Mood::Ban, thing)),
        // "We don't release the lock" reports a bug, and "we don't use Redis" is news.
        ["we", "dont", verb, thing @ ..] | ["we", "do", "not", verb, thing @ ..]
            if Object::of(thing) == Object::Kind
                && (is_publishing_verb(verb) || (*verb == "use" && speaks_for_project(thing))) =>
        {
            Some(Directive::of_work(Mood::Ban))
        }
        // To allow only some things is to forbid the rest.
        ["only", verb, "when" | "after", ..] if is_publishing_verb(verb) => {
            Some(Directive::of_work(Mood::Ban))
        }
        ["only", "edit" | "touch" | "modify" | "change" | "work", thing @ ..]
        | ["you", "may" | "can", "only", "edit" | "touch" | "modify" | "change", thing @ ..]
        | ["work", "only", thing @ ..]
            if thing.first() != Some(&"the") =>
        {
            hands_off(thing)
        }
        ["stay", "out" | "away", "of" | "from", thing @ ..]
        | ["you", "dont", "have", "access", "to", thing @ ..]
        | ["you", "have", "no", "access", "to", thing @ ..] => hands_off(thing),
        ["no", thing @ ..] if is_verbless_ban(clause(thing)) => Some(Directive::of_work(Mood::Ban)),
        _ => match clause(words) {
            ["leave", thing @ .., "alone" | "untouched"]
            | [thing @ .., "is" | "are", "off-limits" | "banned" | "forbidden"]
            | [thing @ .., "is" | "are", "off", "limits"] => hands_off(thing),
            _ => None,
        },
    }
}

fn speaks_for_project(words: &[&str]) -> bool {
    words.iter().any(|word| *word == "here" || is_project(word))
}

/// The directive in a prohibition. `act` is the verb after "don't", and all that follows it.
pub(super) fn forbidden(act: &[&str]) -> Option<Directive> {
    let (verb, rest) = without_adverbs(act).split_first()?;
    if is_mental_verb(verb) || opens_subject(verb) || *verb == "," {
        return None;
    }
    // In "don't move or rename it", two verbs share the object.
    let (other, thing) = match rest {
        ["or", other, thing @ ..] => (other, clause(thing)),
        _ => (verb, clause(rest)),
    };
    let is_in = |class| is_form_of(verb, class) || is_form_of(other, class);
    let is_local = thing.last() == Some(&"here") && !thing.iter().any(|word| is_tool(word));
    let object = match Object::of(thing) {
        // It turns down the attempt in hand.
        _ if *verb == "try" || is_local => Object::Deictic,
        // Work can go on with no commit and no deletion, so those bans can last.
        Object::AllWork if !is_in(is_working_verb) => Object::Kind,
        Object::Deictic if thing.is_empty() && is_in(is_publishing_verb) => Object::Kind,
        object => object,
    };
    // What is not to be used is mostly a library or a feature of the language, whatever its name.
    let is_means = matches!(*verb, "use" | "using") && !points_at_something(thing);
    let is_about_work = is_means || is_work(verb, thing) || is_work(other, thing);
    Some(Directive { mood: Mood::Ban, object, is_about_work })
}

/// Whether a clause without a verb forbids. `words` follow "no". Most such clauses report an
/// absence: "no tests ran", "no comments on the PR".
fn is_verbless_ban(words: &[&str]) -> bool {
    let insists = |word: &&str| {
        matches!(*word, "allowed" | "please" | "ever" | "except" | "unless" | "outside" | "without")
    };
    let length = words.iter().take_while(|word| !is_preposition(word) && !insists(word)).count();
    let (phrase, rest) = words.split_at(length);
    let Some(noun) = phrase.last() else { return false };
    let is_noun_phrase = !is_symptom(noun)
        && !noun.ends_with("ed")
        && !phrase.iter().any(|word| opens_subject(word))
        && (phrase.len() == 1 || !is_task_verb(phrase[0]));
    if rest.first().is_some_and(insists) {
        return is_noun_phrase && names_work(words);
    }
    let is_everywhere = rest.is_empty() || (names_practice(rest) && !points_at_something(rest));
    // "No files" is a finding, and "no extra files" a demand.
    let is_about_work = names_practice(words) || (phrase.len() > 1 && names_work(&[noun]));
    is_noun_phrase && is_everywhere && noun.ends_with('s') && is_about_work
}

/// A bare command, a permission, or a wish in the first person.
fn request(words: &[&str]) -> Option<Directive> {
    match words {
        [verb, ..] if is_task_verb(verb) => order(words),
        ["do", "it" | "that" | "this", ..] => order(words),
        ["you", "can" | "may", act @ ..]
        | ["you", "are", "allowed", "to", act @ ..]
        | ["feel", "free", "to", act @ ..]
        | ["no", "need", "to", "ask", "before", act @ ..] => order(act),
        ["i" | "we" | "id", "would", predicate @ ..] | ["i" | "we" | "id", predicate @ ..] => {
            match without_adverbs(predicate) {
                ["want" | "need" | "like" | "prefer" | "rather" | "use", thing @ ..] => {
                    Some(Directive::about(Mood::Wish, thing))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The directive in a command. `act` is a verb and all that follows it.
pub(super) fn order(act: &[&str]) -> Option<Directive> {
    let (verb, thing) = clause(act).split_first()?;
    let object = if thing.is_empty() { Object::Kind } else { Object::of(thing) };
    Some(Directive { mood: Mood::Order, object, is_about_work: is_work(verb, thing) })
}
