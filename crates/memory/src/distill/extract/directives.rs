//! The user's rules that reach beyond the task in hand. Most of a session's rules do not.

use std::sync::LazyLock;

use segue_handoff::prose::{Phrases, Strength, is_question, normalise};
use segue_handoff::{Facts, Rule};
use segue_session::Header;

use super::Proposal;
use crate::{Author, Kind};

const MAX_BYTES: usize = 400;

/// It states how the project does things.
const CONVENTION: &[&str] =
    &["in this repo|repository|project|codebase", "^ we only? use|follow _"];

/// It says what the user likes better.
const PREFERENCE: &[&str] = &["i|we|id *ly|would|much? prefer|rather"];

/// It settles a choice, and names what was turned down.
const CHOICE: &[&str] = &["^ lets use|stick ..5 instead|rather|over", "^ lets use|stick ..4 , not"];

/// It leans on what came before it.
#[rustfmt::skip]
const BOUND: &[&str] = &[
    "above|below", "^ from? now? on? ,? always|never? do|use|keep it|that|this|them|those|these $", "do|doing that|this|it|so",
    "like that|this", "^^ it|that|this|they|these|those !repo|project|codebase",
];

/// It ends with the session or the piece of work.
#[rustfmt::skip]
const PASSING: &[&str] = &[
    "this session|conversation|chat|task|pr|branch|turn|step", "rest of the session|conversation", "for now", "today|tomorrow",
    "next week|month|sprint",
];

/// The words with which a lasting rule opens.
const OPENING: &[&str] = &["^^ from now|here on", "^^ going|moving forward", "^^ in the? future"];

static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new([CONVENTION, PREFERENCE, CHOICE, BOUND, PASSING]));
static OPENINGS: LazyLock<Phrases> = LazyLock::new(|| Phrases::new([OPENING]));

/// The proposals among a session's rules.
pub(super) fn find(header: &Header, facts: &Facts, rules: &[Rule]) -> Vec<Proposal> {
    // What a subagent is told was written by its parent.
    if header.parent.is_some() {
        return Vec::new();
    }
    let standing = rules.iter().filter(|rule| rule.withdrawn.is_none());
    standing.filter_map(|rule| proposal(rule, header, facts)).collect()
}

fn proposal(rule: &Rule, header: &Header, facts: &Facts) -> Option<Proposal> {
    let text = without_request(&rule.text);
    let found = PHRASES.find(&normalise(text));
    let [is_convention, is_preference, is_choice, is_bound, is_passing] =
        std::array::from_fn(|group| found.has(group));
    let strength = Strength::of(text);
    let is_general = strength == Strength::Universal || is_convention || is_preference || is_choice;
    let is_kept = strength == Strength::Lasting || (is_general && !is_bound);
    if !is_kept || is_passing || text.len() > MAX_BYTES || text.ends_with(':') {
        return None;
    }
    // A script's prompt may have come from anywhere, and nobody was there to mean it.
    let is_lasting =
        strength == Strength::Lasting && !is_bound && !is_question(text) && !header.scripted;
    let kind = if is_preference {
        Kind::Preference
    } else if is_choice && strength != Strength::Lasting {
        Kind::Decision
    } else {
        Kind::Rule
    };
    Some(Proposal {
        kind,
        text: text.to_owned(),
        reason: None,
        line: rule.line,
        time: facts.time_of(rule.line),
        author: Author::User,
        confidence: if is_lasting { 0.95 } else { 0.7 },
        is_lasting,
    })
}

/// A rule without the request before it. Of "Fix the test, and from now on run the linter", only the second half is to last.
fn without_request(sentence: &str) -> &str {
    let joints = [" and ", " but ", "; ", ", then "];
    let halves = joints.iter().filter_map(|joint| sentence.split_once(joint));
    for (request, rule) in halves {
        if Strength::of(request) < Strength::Plain && OPENINGS.find(&normalise(rule)).has(0) {
            return rule;
        }
    }
    sentence
}
