//! Tells a standing instruction from a step of the task.
//!
//! A rule is a directive that outlasts the moment. That is so of one that restricts how the agent
//! works, of one that holds for every case, and of one that says it is to last.
//!
//! | Feature | Asks | In |
//! |---|---|---|
//! | Mood | Does a clause forbid, prescribe a habit or a convention, or only order? | [`mood`] |
//! | Topic | Is it about the work or the product, and about a kind of thing or one? | [`topic`] |
//! | Scope | Does the sentence say how long it holds? | [`scope`] |
//! | Setting | Is the message a turn of conversation, a long brief, or not a person's? | [`setting`] |
//!
//! Mood and topic are parsed in English only. [`languages`] has the set forms of the others.

mod clauses;
mod conventions;
mod declarative;
mod languages;
mod lists;
mod mood;
mod quotations;
mod scope;
mod setting;
mod topic;
mod words;

pub(crate) use lists::{Lead, list_at};
use mood::{Directive, Mood};
pub(crate) use quotations::quotations;
use quotations::without_mentions;
use scope::TimeScope;
use serde::{Deserialize, Serialize};
pub(crate) use setting::Setting;
use topic::Object;
pub(super) use words::{is_preposition, opens_clause};

use super::sentences::{is_question, normalise};

/// The longest sentence that is parsed. A longer run of text with no full stop is a paste.
const MAX_SENTENCE_BYTES: usize = 1200;

/// The longest sentence that can be a rule. A longer one says much besides.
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
    /// A ban or a convention: "Don't push to main."
    Plain,
    /// It covers every occasion: "Never push to main."
    Universal,
    /// It says that it is to last: "From now on, sign your commits."
    Lasting,
}

impl Strength {
    /// The strength of a sentence by itself, wherever it stands.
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

    /// Whether a sentence of this strength is listed as a rule.
    pub fn is_rule(self) -> bool {
        self >= Self::Plain
    }
}

/// How much a sentence is like an instruction that is worth keeping.
pub(crate) fn directiveness(sentence: &str) -> Strength {
    Strength::of(sentence)
}

/// A sentence's strength. `normal` is the sentence as [`normalise`] gives it.
pub(crate) fn strength(sentence: &str, normal: &str) -> Strength {
    strength_in(Setting::Turn, sentence, normal)
}

/// A sentence's strength in a message of this kind.
pub(crate) fn strength_in(setting: Setting, sentence: &str, normal: &str) -> Strength {
    let strength = judge(setting, sentence, normal, TimeScope::of);
    match setting {
        Setting::Turn | Setting::Briefing => strength,
        Setting::Specification if strength >= Strength::Universal => strength,
        Setting::Specification | Setting::Template => strength.min(Strength::Doubtful),
    }
}

/// A sentence's strength as an item of a list that is headed "Rules:".
pub(crate) fn strength_as_declared(sentence: &str, normal: &str) -> Strength {
    judge(Setting::Turn, sentence, normal, |words| TimeScope {
        is_declared: true,
        ..TimeScope::of(words)
    })
}

fn judge(
    setting: Setting,
    sentence: &str,
    normal: &str,
    scope_of: fn(&[&str]) -> TimeScope,
) -> Strength {
    let is_json = sentence.contains("\":\"") || sentence.contains("\"}");
    if sentence.len() > MAX_SENTENCE_BYTES || is_json {
        return Strength::None;
    }
    let own_words = without_mentions(sentence).map(|own| normalise(&own));
    let normal = own_words.as_deref().unwrap_or(normal);
    let words: Vec<&str> = normal.split_ascii_whitespace().collect();
    let words = clauses::without_inquiry(&words, is_question(sentence));
    if words.is_empty() {
        return Strength::None;
    }
    let scope = scope_of(words);
    let mut directives = clauses::directives(words);
    if setting != Setting::Turn {
        // The rest of a long message describes what is to be built.
        directives.retain(|directive| directive.is_about_work);
    }
    let english = directives.iter().map(|directive| weigh(directive, &scope)).max();
    let found = english.unwrap_or(Strength::None).max(languages::strength(normal, words));
    // "Moving forward, let's fix the tests" only turns to the next step.
    let is_command = |one: &Directive| {
        one.mood == Mood::Ban || (one.mood == Mood::Order && !words.contains(&"lets"))
    };
    let commands = found.is_rule() || directives.iter().any(is_command);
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

/// The grammar: what each mood makes of each topic and object.
fn weigh(directive: &Directive, scope: &TimeScope) -> Strength {
    use Mood::{Ban, Convention, Habit, Order, Requirement, Wish};
    use Object::{AllWork, Deictic, Every, Kind, One};

    let &Directive { mood, object, is_about_work } = directive;
    match (mood, object) {
        // The sentence says that it covers every occasion.
        (Habit | Ban | Order, AllWork | Every | Kind) | (Ban, One) if scope.needs_consent => {
            Strength::Universal
        }
        (Order | Ban | Convention, _) if scope.is_recurring => Strength::Universal,
        (Order, _) => Strength::Step,
        (_, Deictic | AllWork) => Strength::Doubtful,
        (Ban | Convention | Requirement | Wish, _) if scope.is_unconditional => Strength::Universal,
        // It restricts how the work is done.
        (Habit, _) if is_about_work => Strength::Universal,
        (Ban | Convention | Requirement, _) if is_about_work => Strength::Plain,
        // It is an invariant of the product.
        (Habit, Every | Kind) => Strength::Universal,
        (Ban | Requirement, Every) | (Requirement, Kind) => Strength::Plain,
        _ => Strength::Doubtful,
    }
}
