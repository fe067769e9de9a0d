//! Reads backwards from a value, for what introduces it.

use super::shape::{is_among, words};
use super::vocabulary::{ATTRIBUTES, COPULAS, HARMLESS_KINDS, PUBLIC_THINGS};

/// How much of the text before a value is looked at.
const MAX_LEAD_BYTES: usize = 120;

/// What stands before a value on its line.
#[derive(Clone, Copy)]
pub(super) struct Lead<'a> {
    pub(super) line: &'a str,
    /// The last identifier or flag, passing over a word such as "is", and the `W/` of an entity tag.
    pub(super) label: &'a str,
    /// What parts the label from the value.
    pub(super) joint: &'a str,
    /// The joint has a word such as "is".
    pub(super) has_copula: bool,
}

impl<'a> Lead<'a> {
    /// The lead of the value that follows this text.
    pub(super) fn at_end_of(text: &'a str) -> Self {
        let near = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_LEAD_BYTES))..];
        let line = &near[near.rfind('\n').map_or(0, |newline| newline + 1)..];
        let (mut rest, mut label) = split_last_word(line);
        let has_copula = is_among(COPULAS, label);
        if has_copula || (label.len() == 1 && line[rest.len() + 1..].starts_with('/')) {
            (rest, label) = split_last_word(rest);
        }
        Self { line, label, joint: &line[rest.len() + label.len()..], has_copula }
    }

    /// Whether the label says that the value is an id, a digest or something else that is no secret.
    pub(super) fn is_of_public_value(&self) -> bool {
        let is_public = |word: &str| {
            let is_listed = |word| is_among(ATTRIBUTES, word) || is_among(PUBLIC_THINGS, word);
            is_listed(word) || word.strip_suffix('s').is_some_and(is_listed)
        };
        let is_in_list = self.joint.contains(',');
        !is_in_list
            && (words(self.label).last().is_some_and(is_public)
                || words(self.label).any(|word| is_among(HARMLESS_KINDS, word)))
    }

    /// Whether the label is a flag of one letter, such as `-t`.
    pub(super) fn is_short_flag(&self) -> bool {
        matches!(self.label.as_bytes(), [b'-', letter] if letter.is_ascii_alphabetic())
            && self.joint.trim_end_matches(['"', '\'']) == " "
    }

    /// Whether the value is assigned to the label.
    pub(super) fn is_assignment(&self) -> bool {
        matches!(self.joint.trim_matches(['"', '\'', '\\', ' ']), "=" | ":" | "=>" | ":=" | "?=")
    }

    /// Whether a bare value stands by itself: on its line, after "is", or with a user's name.
    pub(super) fn sets_value_off(&self) -> bool {
        self.label.is_empty()
            || self.joint == ":"
            || self.has_copula
            || (self.is_short_flag() && [" -u", " -U"].iter().any(|flag| self.line.contains(flag)))
    }

    /// The function to which the value is passed as a string, by position.
    pub(super) fn callee(&self) -> Option<&'a str> {
        let before = self.line.strip_suffix(['"', '\''])?.trim_end_matches(['\\', ' ', '@']);
        let (callee, arguments) = before.rsplit_once('(')?;
        let is_argument = arguments.is_empty() || arguments.ends_with(',');
        if !is_argument || arguments.contains([')', '[']) {
            return None;
        }
        let is_in_path = |c: char| c.is_ascii_alphanumeric() || "_.:".contains(c);
        Some(&callee[callee.trim_end_matches(is_in_path).len()..])
    }
}

/// The text before its last identifier, and that identifier.
fn split_last_word(text: &str) -> (&str, &str) {
    let text = text.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
    let rest = text.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    text.split_at(rest.len())
}
