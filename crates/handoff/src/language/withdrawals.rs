//! Finds the later words in which a user takes a rule back.

use segue_session::pattern;
use serde::{Deserialize, Serialize};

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

pub(crate) fn reversal(sentence: &str) -> Option<Reversal> {
    let retraction = pattern!(
        r" (?:(?:forget|ignore|disregard|scratch|drop|lift|lifting|cancel|revoke|withdraw) (?:[^ ,]+ ){0,6}(?:i said|i told you|rule|restriction|constraint|instruction|ban)",
        r"|scratch that|never ?mind|changed my mind|i take (?:that|it) back|no longer (?:appl|need|matter|hold|require)[a-z]*|(?:doesnt|does not) apply|i was wrong",
        r"|vergiss|gilt nicht mehr|olvida|oublie|esquece|забудь) |取消|撤回|取り消|忘掉|취소",
    );
    let permission = pattern!(
        r" (?:(?:you|we) (?:can|may)|(?:its|is|are) (?:now )?(?:ok|okay|fine|allowed)|feel free|go ahead|actually|after all|anymore|any more|no longer|on second thought",
        r"|switch(?:ing)? (?:back )?to|darfst|kannst|puedes|peux|pode|можно|можешь) |可以|てもいい|ても良い|도 돼",
    );
    let normal = normalise(sentence);
    match () {
        () if is_question(sentence) => None,
        () if retraction.is_match(&normal) => Some(Reversal::Retraction),
        () if permission.is_match(&normal) => Some(Reversal::Permission),
        () => pattern!(" (?:,|now|and|please|then) (?:remove|delete|drop|get rid of) ")
            .is_match(&normal)
            .then_some(Reversal::Removal),
    }
}

/// What a sentence is about, and which way it points.
pub(crate) struct Stance {
    /// Sorted.
    topics: Vec<String>,
    /// It forbids, as opposed to requiring or allowing.
    is_negative: bool,
    /// For "keep the old parser around" and "delete the old parser", the topics of the object.
    kept: Vec<String>,
    removed: Vec<String>,
}

impl Stance {
    pub(crate) fn of(sentence: &str) -> Self {
        let normal = normalise(sentence);
        let negation = pattern!(
            " (?:never|dont|not|no|avoid|stop|nie|niemals|nicht|keine?|nunca|jamais|pas|не|никогда) |不|禁止|ないで"
        );
        let keeping = pattern!(
            " keep ((?:[^ ,]+ ){1,4})around | (?:preserve|(?:dont|do not) (?:remove|delete)) ((?:[^ ,]+ ){1,4})"
        );
        let removing = pattern!(" (?:remove|delete|drop|get rid of) ((?:[^ ,]+ ){1,4})");
        let object = |verb: &regex::Regex| {
            let words = verb.captures(&normal).and_then(|found| found.iter().flatten().last());
            words.map(|words| topics(words.as_str())).unwrap_or_default()
        };
        Self {
            topics: topics(sentence),
            is_negative: negation.is_match(&normal),
            kept: object(keeping),
            removed: object(removing),
        }
    }

    /// It names nothing, as "scratch that" does.
    pub(crate) fn is_vague(&self) -> bool {
        self.topics.len() <= 1
    }

    /// Whether this later sentence takes back the rule.
    pub(crate) fn reverses(&self, rule: &Stance, reversal: Option<Reversal>) -> bool {
        let shared =
            rule.topics.iter().filter(|topic| self.topics.binary_search(topic).is_ok()).count();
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
