//! What kind of message a sentence stands in.

use segue_session::hinted;

use super::Strength;
use crate::language::sentences::{is_heading, is_list_item};

/// People seldom type more than this in one turn of a conversation.
const MAX_TURN_BYTES: usize = 1500;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Setting {
    /// A turn of conversation.
    Turn,
    /// A long description of one task, whose dos and don'ts mostly end with it.
    Specification,
    /// A prompt that was written for any session: a command's template, or a program's.
    Template,
}

impl Setting {
    /// `typed` are the stretches of the message that are not pastes.
    pub(crate) fn of(typed: &[&str]) -> Self {
        let lines = || typed.iter().flat_map(|stretch| stretch.lines());
        let is_long = typed.iter().map(|stretch| stretch.len()).sum::<usize>() > MAX_TURN_BYTES;
        if !is_long {
            return Self::Turn;
        }
        // A person at the keyboard says "I". A template gives the agent a role, or speaks of "the user".
        let addresses_any_agent = hinted!(
            "you are|the user|$arguments",
            r"(?im-u)^you are (?:an?|the) |\b(?:ask|tell|inform|prompt|report to|confirm with) the user\b|\$ARGUMENTS",
        );
        let is_laid_out = lines().any(|line| is_heading(line) || is_list_item(line));
        if is_laid_out && typed.iter().any(|stretch| addresses_any_agent.is_match(stretch)) {
            Self::Template
        } else {
            Self::Specification
        }
    }

    /// What is left, in this setting, of the strength that a sentence has by itself.
    pub(crate) fn temper(self, strength: Strength) -> Strength {
        match self {
            Self::Turn => strength,
            Self::Specification if strength >= Strength::Universal => strength,
            Self::Specification | Self::Template => strength.min(Strength::Doubtful),
        }
    }
}
