//! Tells a standing instruction from a step of the task.
//!
//! A rule is a directive that outlasts the moment. Four things decide whether a sentence is one:
//!
//! | Feature | Asks | In |
//! |---|---|---|
//! | Mood | Does a clause forbid, prescribe a habit, choose, or only order? | [`mood`] |
//! | Object | Is it about a kind of thing, one thing, or whatever "that" was? | [`object`] |
//! | Scope | Does the sentence say how long it holds? | [`scope`] |
//! | Setting | Is the message a turn of conversation, a specification, or not a person's? | [`setting`] |
//!
//! Mood and object are parsed in English only. [`languages`] has the set forms of the others.

mod clauses;
mod declarative;
mod languages;
mod lists;
mod mood;
mod object;
mod quotations;
mod scope;
mod setting;
mod words;

use serde::{Deserialize, Serialize};

use super::sentences::{is_question, normalise};
pub(crate) use lists::{Lead, list_at};
use mood::{Directive, Mood};
use object::Object;
pub(crate) use quotations::quotations;
use quotations::without_mentions;
use scope::Scope;
pub(crate) use setting::Setting;
pub(super) use words::{is_preposition, opens_clause};

/// A longer run of text with no full stop is a paste.
const MAX_SENTENCE_BYTES: usize = 1200;

/// A longer sentence says much besides any rule in it.
const MAX_RULE_BYTES: usize = 600;

/// How surely a sentence is a standing instruction, the least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Strength {
    /// It directs nothing: "The build fails."
    None,
    /// A step of the task: "Add a login page."
    Step,
    /// It may or may not outlast the task: "Don't show the sidebar."
    Doubtful,
    /// A prohibition or a choice: "Don't push to main."
    Plain,
    /// It covers every occasion: "Never push to main."
    Universal,
    /// It says that it is to last: "From now on, sign your commits."
    Lasting,
}

impl Strength {
    /// Of a sentence by itself, wherever it stands.
    pub fn of(sentence: &str) -> Self {
        let normal = normalise(sentence);
        let parsed = strength(sentence, &normal);
        // The grammar passes over what it cannot parse, which may be worth keeping all the same.
        if parsed >= Self::Doubtful || !normal.split(' ').any(words::is_directive_word) {
            parsed
        } else if is_question(sentence) {
            Self::Step
        } else {
            Self::Doubtful
        }
    }

    pub fn is_rule(self) -> bool {
        self >= Self::Plain
    }
}

/// How much a sentence is like an instruction that is worth keeping.
pub(crate) fn directiveness(sentence: &str) -> Strength {
    Strength::of(sentence)
}

/// `normal` is the sentence as [`normalise`] gives it.
pub(crate) fn strength(sentence: &str, normal: &str) -> Strength {
    strength_in(Setting::Turn, sentence, normal)
}

/// The same for a sentence in a message of this kind.
pub(crate) fn strength_in(setting: Setting, sentence: &str, normal: &str) -> Strength {
    setting.temper(judge(setting, sentence, normal, Scope::of))
}

/// The same for an item of a list that is headed "Rules:".
pub(crate) fn strength_as_declared(sentence: &str, normal: &str) -> Strength {
    judge(Setting::Turn, sentence, normal, |words| Scope { is_declared: true, ..Scope::of(words) })
}

fn judge(
    setting: Setting,
    sentence: &str,
    normal: &str,
    scope_of: fn(&[&str]) -> Scope,
) -> Strength {
    let is_json = sentence.contains("\":\"") || sentence.contains("\"}");
    if sentence.len() > MAX_SENTENCE_BYTES || is_json {
        return Strength::None;
    }
    let own_words = without_mentions(sentence).map(|own| normalise(&own));
    let normal = own_words.as_deref().unwrap_or(normal);
    let words: Vec<&str> = normal.split_ascii_whitespace().collect();
    if clauses::is_inquiry(&words, is_question(sentence)) {
        return Strength::None;
    }
    let scope = scope_of(&words);
    let mut directives = clauses::directives(&words);
    if setting == Setting::Specification {
        // What it says of things describes what is to be built.
        directives.retain(|directive| directive.is_about_conduct || !directive.has_subject);
    }
    let english = directives.iter().map(|directive| weigh(directive, &scope)).max();
    let found = english.unwrap_or(Strength::None).max(languages::strength(normal, &words));
    let commands = found.is_rule()
        || directives.iter().any(|one| one.mood == Mood::Order || one.object == Object::Generic);
    if scope.is_tentative || sentence.len() > MAX_RULE_BYTES {
        found.min(Strength::Doubtful)
    } else if scope.is_lasting || (scope.is_future && commands) {
        // "From now on the build fails" only describes.
        if found == Strength::None && scope.has_subject { found } else { Strength::Lasting }
    } else if scope.is_momentary {
        found.min(Strength::Doubtful)
    } else if scope.is_declared && found != Strength::None {
        found.max(Strength::Universal)
    } else {
        found
    }
}

/// The grammar: what each mood makes of each kind of object.
fn weigh(directive: &Directive, scope: &Scope) -> Strength {
    use Mood::{Choice, Habit, Obligation, Order, Permission, Prohibition, Wish};
    use Object::{Deictic, Generic, Specific, Work};

    let &Directive { mood, object, is_about_conduct, .. } = directive;
    match (mood, object) {
        (Habit | Prohibition | Permission, Work) if scope.needs_consent => Strength::Universal,
        (Order, Deictic) if scope.is_recurring => Strength::Universal,
        (Order, Deictic | Work) => Strength::Step,
        (_, Deictic | Work) => Strength::Doubtful,
        (Habit, _) => Strength::Universal,
        (Prohibition, _) | (Permission, Generic) if scope.needs_consent => Strength::Universal,
        (Order | Permission | Prohibition | Choice, _) if scope.is_recurring => Strength::Universal,
        (Prohibition | Choice | Obligation | Wish, _) if scope.is_unconditional => {
            Strength::Universal
        }
        (Prohibition | Choice | Obligation, Generic) => Strength::Plain,
        (Prohibition | Choice | Obligation, Specific) if is_about_conduct => Strength::Plain,
        (Wish, Generic) if is_about_conduct => Strength::Plain,
        (Order, _) => Strength::Step,
        _ => Strength::Doubtful,
    }
}
