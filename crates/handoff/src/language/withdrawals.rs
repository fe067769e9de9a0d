//! Finds the later words in which a user takes a rule back.

use serde::{Deserialize, Serialize};
use std::sync::LazyLock;
use xxhash_rust::xxh3::xxh3_64;

use super::phrases::Phrases;
use super::sentences::{is_question, normalise, topics};

/// How plainly a sentence reverses something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reversal {
    /// "Forget what I said about…"
    Retraction,
    /// "You can … now", "actually, …"
    Permission,
    /// "Delete the …", which reverses only a rule to keep that thing.
    Removal,
}

const RETRACTIONS: &[&str] = &[
    "forget|ignore|disregard|scratch|drop|lift|lifting|cancel|revoke|withdraw ..6 rule|restriction|constraint|instruction|ban",
    "forget|ignore|disregard|scratch ..3 i said|told",
    "scratch that",
    "never mind",
    "changed my mind",
    "i take that|it back",
    "i was wrong",
    "no longer appl*|need*|matter*|hold*|require*",
    "doesnt|not apply",
    "gilt nicht mehr",
    "nevermind|vergiss|olvida|oublie|esquece|забудь",
    "~取消|撤回|取り消|忘掉|취소",
];
const PERMISSIONS: &[&str] = &[
    "you|we can|may",
    "its|is|are now? ok|okay|fine|allowed",
    "feel free",
    "go ahead",
    "after all",
    "any more",
    "no longer",
    "on second thought*",
    "switch|switching back? to",
    "actually|anymore|darfst|kannst|puedes|peux|pode|можно|можешь",
    "~可以|てもいい|ても良い|도 돼",
];
const REMOVALS: &[&str] = &["^ remove|delete|drop", "^ get rid of"];
const NEGATIONS: &[&str] = &[
    "never|dont|not|no|avoid|stop|nie|niemals|nicht|kein|keine|nunca|jamais|pas|не|никогда",
    "~不|禁止|ないで",
];

static PHRASES: LazyLock<Phrases> =
    LazyLock::new(|| Phrases::new([RETRACTIONS, PERMISSIONS, REMOVALS, NEGATIONS]));

/// `normal` is the sentence as [`normalise`] gives it.
pub(crate) fn reversal(sentence: &str, normal: &str) -> Option<Reversal> {
    let found = PHRASES.find(normal);
    let mut kinds =
        [Reversal::Retraction, Reversal::Permission, Reversal::Removal].into_iter().enumerate();
    kinds.find(|(group, _)| found.has(*group) && !is_question(sentence)).map(|(_, kind)| kind)
}

/// What a sentence is about, and which way it points.
pub(crate) struct Stance {
    /// Hashed, since each sentence is compared with many.
    topics: Vec<u64>,
    /// It forbids, as opposed to requiring or allowing.
    is_negative: bool,
    /// For "keep the old parser around" and "delete the old parser", the topics of the object.
    kept: Vec<String>,
    removed: Vec<String>,
}

impl Stance {
    pub(crate) fn of(sentence: &str) -> Self {
        let normal = normalise(sentence);
        let object = |verbs: &[&str]| {
            let after =
                verbs.iter().find_map(|verb| Some(&normal[normal.find(verb)? + verb.len()..]));
            let words =
                after.unwrap_or_default().split(' ').take_while(|word| *word != ",").take(4);
            topics(&words.collect::<Vec<_>>().join(" "))
        };
        let keeps = [
            " preserve ",
            " dont remove ",
            " dont delete ",
            " not remove ",
            " not delete ",
            " keep ",
        ];
        Self {
            topics: topics(sentence).iter().map(|topic| xxh3_64(topic.as_bytes())).collect(),
            is_negative: PHRASES.find(&normal).has(3),
            // Without "around", "keep" says how something is to be, not that it is to stay.
            kept: object(&keeps[..keeps.len() - usize::from(!normal.contains(" around "))]),
            removed: object(&[" remove ", " delete ", " drop ", " get rid of "]),
        }
    }

    /// It names nothing, as "scratch that" does.
    pub(crate) fn is_vague(&self) -> bool {
        self.topics.len() <= 1
    }

    /// Whether this later sentence takes back the rule.
    pub(crate) fn reverses(&self, rule: &Stance, reversal: Option<Reversal>) -> bool {
        let shared = rule.topics.iter().filter(|topic| self.topics.contains(topic)).count();
        let (fewer, more) =
            (rule.topics.len().min(self.topics.len()), rule.topics.len().max(self.topics.len()));
        shared >= 1
            && match reversal {
                Some(Reversal::Retraction) => true,
                Some(Reversal::Removal) => {
                    rule.kept.iter().any(|topic| self.removed.contains(topic))
                }
                Some(Reversal::Permission) => {
                    rule.is_negative != self.is_negative && shared * 2 >= fewer
                }
                None => rule.is_negative != self.is_negative && shared * 3 >= more * 2,
            }
    }
}
