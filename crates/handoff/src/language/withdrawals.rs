//! Finds the later words in which a user takes a rule back.

use segue_session::pattern;
use serde::{Deserialize, Serialize};

use super::sentences::{is_question, normalise};

/// How plainly a sentence reverses something.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reversal {
    /// "Forget what I said about…"
    Retraction,
    /// "You can … now", "actually, …"
    Permission,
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
        () => permission.is_match(&normal).then_some(Reversal::Permission),
    }
}

/// Whether a sentence forbids, as opposed to requiring or allowing.
pub(crate) fn is_negative(sentence: &str) -> bool {
    pattern!(" (?:never|dont|not|no|avoid|stop|nie|niemals|nicht|keine?|nunca|jamais|pas|не|никогда) |不|禁止|ないで").is_match(&normalise(sentence))
}

/// Whether a later sentence is about the same thing as a rule, given the sorted topics of both.
pub(crate) fn concerns(rule: &[String], later: &[String], reversal: Option<Reversal>) -> bool {
    let shared = rule.iter().filter(|topic| later.binary_search(topic).is_ok()).count();
    match reversal {
        Some(Reversal::Retraction) => shared >= 1,
        Some(Reversal::Permission) => {
            shared >= 1 && (shared * 2 >= rule.len() || shared * 2 >= later.len())
        }
        None => shared >= 1 && shared * 3 >= rule.len().max(later.len()) * 2,
    }
}
