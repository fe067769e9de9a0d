//! What kind of message a sentence stands in, which tells who wrote it and for what.

use segue_session::prefiltered;

use crate::language::sentences::{is_heading, is_list_item};

/// The longest message that counts as a turn of conversation. People seldom type more.
const MAX_TURN_BYTES: usize = 1500;

/// How many particulars tie a message to one session. A template's arguments may bring in one or
/// two.
const MIN_PARTICULARS: usize = 3;

/// The kind of message that a sentence stands in.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    /// A turn of conversation.
    Turn,
    /// A long message that was written for this session.
    Briefing,
    /// A long message that does not show whom it was written for.
    Specification,
    /// A long message that was written for any session: a command's template, or a program's.
    Template,
}

impl Setting {
    /// Classifies a message. `typed` are the stretches of the message that are not pastes.
    pub(crate) fn of(typed: &[&str]) -> Self {
        if typed.iter().map(|stretch| stretch.len()).sum::<usize>() <= MAX_TURN_BYTES {
            return Self::Turn;
        }
        let words = typed.iter().flat_map(|stretch| stretch.split_ascii_whitespace());
        if words.filter(|word| is_particular(word)).nth(MIN_PARTICULARS - 1).is_some() {
            return Self::Briefing;
        }
        // A template gives the agent a role, or speaks of "the user".
        let addresses_any_agent = prefiltered!(
            "you are|the user|$arguments",
            r"(?im-u)^you are (?:an?|the) |\b(?:ask|tell|inform|prompt|report to|confirm with) the user\b|\$ARGUMENTS",
        );
        let mut lines = typed.iter().flat_map(|stretch| stretch.lines());
        let is_laid_out = lines.any(|line| is_heading(line) || is_list_item(line));
        if is_laid_out && typed.iter().any(|stretch| addresses_any_agent.is_match(stretch)) {
            Self::Template
        } else {
            Self::Specification
        }
    }
}

/// Whether the word ties a text to one occasion: it names an issue, a commit or a folder on one
/// machine, or its writer's own situation. A template's examples stand in quotes or backticks.
fn is_particular(word: &str) -> bool {
    let word = word.trim_start_matches('(').trim_end_matches(['.', ',', ';', ':', ')']);
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let is_commit = matches!(word.len(), 7..=12 | 40)
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.contains(char::is_alphabetic)
        && word.contains(char::is_numeric);
    let is_issue =
        word.strip_prefix('#').is_some_and(|number| number.len() > 1 && is_number(number))
            || word.rsplit_once('/').is_some_and(|(before, number)| {
                is_number(number) && (before.ends_with("/pull") || before.ends_with("/issues"))
            });
    let is_home = ["/home/", "/Users/", r"C:\Users\"].iter().any(|home| word.starts_with(home));
    is_commit || is_issue || is_home || matches!(word, "I" | "i" | "I'm" | "I've" | "my" | "My")
}
