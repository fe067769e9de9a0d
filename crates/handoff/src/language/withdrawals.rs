//! Finds the later words in which a user takes a rule back.
//!
//! A rule that is wrongly shown as withdrawn is lost, so the later sentence must both reverse
//! something and name what the rule was about.

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::phrases::Phrases;
use super::rules::{self, Strength};
use super::sentences::{is_question, normalise, topics};

/// How a sentence reverses something, the plainest first.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reversal {
    /// "Forget what I said about…"
    Retraction,
    /// "Scratch that", which may be about anything just said.
    SecondThought,
    /// "You can … now"
    Permission,
    /// "Actually, …"
    Correction,
    /// "Push it", which reverses only a plain ban on that very act.
    Order,
}

#[rustfmt::skip]
const REVERSALS: [(Reversal, &[&str]); 5] = [
    (Reversal::Retraction, &[
        "forget|ignore|disregard|scratch|drop|lift|lifting|cancel|revoke|withdraw ..6 rule|restriction|constraint|instruction|ban",
        "forget|ignore|disregard|scratch ..3 i said|told", "no longer appl*|hold*", "doesnt|not apply", "gilt nicht mehr",
        "vergiss|olvida|oublie|esquece|забудь", "~取消之前|取消刚才|撤回|忘掉|ルールは取り消",
    ]),
    (Reversal::SecondThought, &["scratch that", "never mind", "nevermind", "changed my mind", "i take that|it back", "i was wrong"]),
    (Reversal::Permission, &[
        "you can|may", "we can|may ..6 now", "its|is|are now? ok|okay|fine|allowed", "feel free", "go ahead", "no longer", "any more", "no need",
        "anymore|darfst|kannst|puedes|peux|pode|можно|можешь", "~可以|てもいい|ても良い|도 돼",
    ]),
    (Reversal::Correction, &["actually", "after all", "on second thought*", "switch|switching back? to"]),
    (Reversal::Order, &[
        "^ commit|push|merge|deploy|publish|release $",
        "^ commit|push|merge|deploy|publish|release|delete|run|edit it|this|that|them|these|the|and|to|now|all|everything|please",
        "^ lets commit|push|merge|deploy|publish|release", "^ can|could you commit|push|merge|deploy|publish|release",
    ]),
];
const NEGATIONS: &[&str] = &[
    "never|dont|not|no|avoid|stop|nie|niemals|nicht|kein|keine|nunca|jamais|pas|не|никогда",
    "~不|禁止|ないで",
];
/// Phrases that insist on a rule, such as "don't forget the rule".
const INSISTENCE: &[&str] =
    &["dont|not|never forget|ignore|disregard|drop", "vergiss ..2 nicht", "no olvides"];
const NEGATION: usize = REVERSALS.len();
const INSISTING: usize = NEGATION + 1;

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| {
    Phrases::new(REVERSALS.iter().map(|(_, phrases)| *phrases).chain([NEGATIONS, INSISTENCE]))
});

/// How a sentence reverses something, if it does. `normal` is the sentence as [`normalise`] gives
/// it.
pub(crate) fn reversal(sentence: &str, normal: &str) -> Option<Reversal> {
    let found = PHRASES.find(normal);
    let (_, (kind, _)) = REVERSALS.iter().enumerate().find(|(group, _)| found.has(*group))?;
    let is_request = *kind == Reversal::Order && normal.contains(" you ");
    // "If I say so, you can push" leaves the rule as it is.
    let is_conditional = [" , if ", " , only ", " , when ", " , once "]
        .iter()
        .any(|opening| normal.starts_with(opening));
    if found.has(INSISTING)
        || (is_conditional && *kind == Reversal::Permission)
        || (is_question(sentence) && !is_request)
    {
        return None;
    }
    Some(*kind)
}

/// The word after "use", "prefer" or the like.
pub fn choice(sentence: &str) -> Option<String> {
    const VERBS: [&str; 10] =
        ["use", "uses", "using", "prefer", "chose", "choose", "picked", "with", "in", "as"];
    let normal = normalise(sentence);
    let after = |verb: &&str| {
        let mut rest = normal.split(' ').skip_while(|word| word != verb).skip(1);
        rest.find(|word| !matches!(*word, "a" | "an" | "the" | "only"))
            .filter(|word| word.len() > 1)
    };
    VERBS.iter().find_map(after).map(str::to_owned)
}

/// The word after "instead of" or "rather than".
pub fn turned_down(sentence: &str) -> Option<String> {
    let normal = normalise(sentence);
    let (_, rest) =
        [" instead of ", " rather than "].iter().find_map(|words| normal.split_once(words))?;
    rest.split(' ').find(|word| !matches!(*word, "a" | "an" | "the")).map(str::to_owned)
}

/// What a sentence is about, and which way it points. Topics are hashed, since each is compared with many.
pub struct Stance {
    topics: Vec<u64>,
    /// Those of the clause that directs, without its reasons. The first is mostly the verb.
    directive: Vec<u64>,
    /// It forbids, as opposed to requiring or allowing.
    is_negative: bool,
    /// It covers every occasion, so that an order to do otherwise is only an exception.
    is_absolute: bool,
    /// What follows "instead of".
    rejected: Vec<u64>,
}

/// The one topic that stands for all the verbs of changing.
const CHANGE: u64 = 0;

/// The topics of a text, with the ways of saying one thing made the same.
fn hashed(text: &str) -> Vec<u64> {
    let mut hashes = Vec::new();
    for topic in topics(text) {
        match topic.as_str() {
            "touch" | "edit" | "modif" | "modifi" | "chang" | "alter" | "updat" => {
                if !hashes.contains(&CHANGE) {
                    hashes.push(CHANGE);
                }
            }
            // "The vendor folder" is "vendor/".
            "folder" | "director" | "dir" if hashes.last().is_some_and(|last| *last != CHANGE) => {}
            _ => hashes.push(xxh3_64(topic.as_bytes())),
        }
    }
    hashes
}

impl Stance {
    /// Parses a sentence's topics and direction.
    pub fn of(sentence: &str) -> Self {
        let normal = normalise(sentence);
        let strength = rules::strength(sentence, &normal);
        // "From now on" directs too, but names nothing.
        let directs = |clause: &&str| {
            rules::strength(clause, &format!(" , {clause} ")).is_rule()
                && !topics(clause).is_empty()
        };
        let directive = normal.split(" , ").find(directs).unwrap_or(&normal);
        let rival = [" instead of ", " rather than ", " , not "]
            .iter()
            .find_map(|words| normal.split_once(words))
            .map_or("", |(_, rest)| rest);
        let rival: Vec<&str> = rival.split(' ').take_while(|word| *word != ",").take(4).collect();
        let rejected = hashed(&rival.join(" "));
        Self {
            topics: hashed(sentence),
            directive: hashed(directive)
                .into_iter()
                .filter(|topic| !rejected.contains(topic))
                .collect(),
            is_negative: rejected.is_empty() && PHRASES.find(directive).has(NEGATION),
            is_absolute: strength >= Strength::Universal,
            rejected,
        }
    }

    /// Whether the sentence forbids, as opposed to requiring or allowing.
    pub fn is_negative(&self) -> bool {
        self.is_negative
    }

    /// It names nothing, as "scratch that" does.
    pub(crate) fn is_vague(&self) -> bool {
        self.topics.is_empty()
    }

    /// Whether this later sentence takes back the rule.
    pub fn reverses(&self, rule: &Stance, reversal: Option<Reversal>) -> bool {
        let shared = |some: &[u64], others: &[u64]| {
            some.iter().filter(|topic| others.contains(topic)).count()
        };
        let covers = |some: &[u64], others: &[u64]| {
            !some.is_empty() && shared(some, others) * 3 >= some.len() * 2
        };
        let object = if rule.directive.len() > 1 { &rule.directive[1..] } else { &rule.directive };
        let opposes = || rule.is_negative != self.is_negative;
        let is_replaced = !rule.is_negative
            && covers(object, &self.rejected)
            && shared(&rule.rejected, &self.rejected) == 0;
        is_replaced
            || match reversal {
                Some(Reversal::Retraction) => {
                    covers(object, &self.topics) || covers(&self.topics, &rule.topics)
                }
                // In a long sentence about other things, a shared word is chance.
                Some(Reversal::Permission) => {
                    // Leave to read a thing is not leave to change it.
                    let is_other_act =
                        rule.directive.first() == Some(&CHANGE) && !self.topics.contains(&CHANGE);
                    opposes()
                        && !is_other_act
                        && covers(object, &self.topics)
                        && shared(&rule.topics, &self.topics) * 5 >= self.topics.len()
                }
                Some(Reversal::Order) if !self.is_absolute => {
                    rule.is_negative
                        && !rule.is_absolute
                        && opposes()
                        && !rule.directive.is_empty()
                        && shared(&rule.directive, &self.topics) == rule.directive.len()
                }
                Some(Reversal::SecondThought | Reversal::Correction) => {
                    opposes() && covers(&rule.directive, &self.topics)
                }
                Some(Reversal::Order) | None => {
                    opposes()
                        && covers(&rule.directive, &self.directive)
                        && covers(&self.directive, &rule.directive)
                }
            }
    }
}
