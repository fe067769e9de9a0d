//! What a directive is about. Only one about a kind of thing is sure to apply again.

use super::words::{
    ends_in_s, is_auxiliary, is_deictic, is_determiner, is_personal, is_practice_noun,
    is_preposition, is_project, is_quantifier, opens_subject,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Object {
    /// A kind of thing, or a name: "dependencies", "any warning", "main".
    Generic,
    /// One thing: "the sidebar", "a tooltip".
    Specific,
    /// Whatever was being talked of: "that", "those files".
    Deictic,
    /// The work itself: "anything", "any code". A ban on all work cannot be meant to last.
    Work,
}

impl Object {
    /// Of the noun phrase with which the words begin. With no words, it is whatever is in hand.
    pub(super) fn of(words: &[&str]) -> Self {
        match words {
            [] | [",", ..] => Self::Deictic,
            ["this", noun, ..] if is_project(noun) => Self::Generic,
            // "This file: src/old.rs"
            ["this" | "these", _, ",", _] => Self::Generic,
            _ if is_all_work(words) => Self::Work,
            [word, ..] if is_deictic(word) || word.starts_with(|c: char| c.is_ascii_digit()) => {
                Self::Deictic
            }
            [word, ..] if is_determiner(word) => Self::Specific,
            ["all" | "any", "of", rest @ ..] => Self::of(rest),
            ["all", word, ..] if is_deictic(word) => Self::Deictic,
            [word, rest @ ..] if is_preposition(word) => Self::of(rest),
            _ => Self::Generic,
        }
    }

    /// Of the words before a modal verb. Only a plural or a quantifier makes them a kind.
    pub(super) fn of_subject(words: &[&str]) -> Self {
        let is_clause = words.iter().any(|word| is_personal(word) || is_auxiliary(word));
        let is_kind = words.iter().any(|word| is_quantifier(word))
            || words.last().is_some_and(|word| ends_in_s(word));
        match Self::of(words) {
            Self::Deictic => Self::Deictic,
            _ if is_clause => Self::Deictic,
            _ if is_kind => Self::Generic,
            _ => Self::Specific,
        }
    }
}

/// Whether the noun phrase with which the words begin is about how software is made.
pub(super) fn names_practice(words: &[&str]) -> bool {
    noun_phrase(words).any(is_practice_noun)
}

/// Whether the words begin with a plural that has no article, and so names a whole kind.
pub(super) fn is_bare_plural(words: &[&str]) -> bool {
    let mut phrase = noun_phrase(words).take_while(|word| !opens_subject(word));
    Object::of(words) == Object::Generic && phrase.any(ends_in_s)
}

/// The first words, as far as they can be one noun and its modifiers.
fn noun_phrase<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    const MAX_WORDS: usize = 3;
    words.iter().copied().take_while(|word| *word != "," && !is_preposition(word)).take(MAX_WORDS)
}

fn is_all_work(words: &[&str]) -> bool {
    let ends_phrase = |word: &&&str| {
        matches!(**word, "," | "and" | "or" | "but" | "just" | "without" | "unless" | "until")
    };
    words.iter().take_while(|word| !ends_phrase(word)).all(|word| {
        matches!(*word, "any" | "the" | "other" | "more" | "else" | "please")
            || matches!(*word, "anything" | "code" | "file" | "files" | "changes" | "edits")
            || matches!(*word, "modifications" | "alterations")
    })
}
