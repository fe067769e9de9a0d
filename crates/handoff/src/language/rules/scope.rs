//! What a sentence says about when it holds.

use std::sync::LazyLock;

use super::topic::names_practice;
use super::words::{is_authoring_verb, is_form_of, is_publishing_verb, opens_subject};
use crate::language::phrases::Phrases;

/// The cues in a sentence for when it holds.
pub(super) struct TimeScope {
    /// "From now on"
    pub(super) is_lasting: bool,
    /// "In future", which as often opens a plan or a forecast.
    pub(super) is_future: bool,
    /// A subject follows either of those, or opens the sentence.
    pub(super) has_subject: bool,
    /// "Rule: …"
    pub(super) is_declared: bool,
    /// "Whenever you …", "before every commit"
    pub(super) is_recurring: bool,
    /// "No matter what"
    pub(super) is_unconditional: bool,
    /// "Without asking"
    pub(super) needs_consent: bool,
    /// "Yet", "for now"
    pub(super) is_momentary: bool,
    /// "Maybe"
    pub(super) is_tentative: bool,
}

#[rustfmt::skip]
const LASTING: &[&str] = &[
    "^ from now|here on", "from now|here on $", "from now|here on !the|a|an|it|this|that|my|our", "henceforth", "until further notice", "in|for all? future sessions", "make it a habit to",
    "^^ new? standing|house|ground|golden rule|rules|order|orders|instruction|instructions|item|request|policy , _", "^^ remember ,|to always|never",
];

#[rustfmt::skip]
const FUTURE: &[&str] = &[
    "^ going|moving forward !with|to|on", "^ going|moving forward $", "going forward $", "^ in the? future", "in future $",
];

const DECLARED: &[&str] = &[
    "^^ ..1 rule|policy|convention|constraint , _",
    "^^ as a rule",
    "when|if in doubt",
    "^^ if|when youre? unsure",
];

#[rustfmt::skip]
const RECURRING: &[&str] = &[
    "whenever|anytime", "every|each|any time", "at all times", "as you|we go $", "^^ next time", "^^ in general ,",
    "before|after|for every|each|any ..1 commit|push|merge|change|edit|release|pr|step|task|phase",
    "run|lint|format|test ..5 before committing|pushing|merging $", "run|lint|format|test ..5 before you commit|push|merge|finish $",
    "^^ before committing|pushing|merging ,? run|lint|format|test", "^^ before you commit|push|merge ,? run|lint|format|test",
    "for|to|in|on|with|sure|ensure that? every|each|any|all new|future _", "^^ when you !get|have a|an|any|*s", "^^ when *ing a|an|any|*s",
    "^^ for|in this repo|project|codebase ,? use", "for the rest of this|the session|project|conversation",
    "at the start|beginning|end of every|each ..1 session|task|turn|step|phase",
];

const UNCONDITIONAL: &[&str] =
    &["no matter what $", "without exception", "under any circumstances"];

const CONSENT: &[&str] =
    &["without asking|permission|approval", "without my", "unless i", "no need to ask before"];

#[rustfmt::skip]
const MOMENTARY: &[&str] = &[
    "yet|today|tonight", "until|till !i", "for|right|just now", "this one|single? time|once|turn|round", "at|for the|this moment|point|stage",
    "for|in this|that one|task|step|fix|change|case|commit", "^ just|only answer|tell|explain|show|list|report|plan|investigate|review|look",
    "^^ if it|this|that|so|not|there", "i ..6 first $", "it fails|crashes|hangs",
];

const TENTATIVE: &[&str] =
    &["maybe|perhaps|might|probably", "i wonder|guess|thought", "not sure", "what if"];

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    Phrases::new([
        LASTING,
        FUTURE,
        DECLARED,
        RECURRING,
        UNCONDITIONAL,
        CONSENT,
        MOMENTARY,
        TENTATIVE,
    ])
});

impl TimeScope {
    pub(super) fn of(words: &[&str]) -> Self {
        let found = PHRASES.find_in(words);
        let [
            is_lasting,
            is_future,
            is_declared,
            is_recurring,
            is_unconditional,
            needs_consent,
            is_momentary,
            is_tentative,
        ] = std::array::from_fn(|group| found.has(group));
        Self {
            is_lasting,
            is_future,
            has_subject: is_lasting && has_subject(words),
            is_declared,
            // "Every time the page loads" is an occasion in the life of the product.
            is_recurring: is_recurring && speaks_of_work(words),
            is_unconditional,
            needs_consent,
            is_momentary,
            is_tentative,
        }
    }
}

fn speaks_of_work(words: &[&str]) -> bool {
    let is_stage = |word: &&str| {
        is_form_of(word, is_publishing_verb)
            || matches!(
                *word,
                "session" | "conversation" | "task" | "step" | "phase" | "change" | "edit"
            )
    };
    names_practice(words)
        || words.iter().any(is_stage)
        || words
            .windows(2)
            .any(|two| two[0] == "you" && is_authoring_verb(two[1]) && two[1] != "open")
}

/// Whether the words begin with a subject. "We" and "you" do not count, since a rule may be put
/// that way: "From now on we squash."
fn has_subject(words: &[&str]) -> bool {
    let mut rest = words.iter().filter(|word| {
        !matches!(**word, "," | "from" | "now" | "here" | "on" | "out" | "henceforth")
    });
    rest.next().is_none_or(|word| opens_subject(word) && !matches!(*word, "we" | "you"))
}
