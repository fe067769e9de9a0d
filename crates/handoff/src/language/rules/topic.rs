//! What a directive is about: the work or the product, and a kind of thing or one thing.

use super::words::{
    ends_in_s, is_artifact, is_authoring_verb, is_auxiliary, is_deictic, is_determiner,
    is_environment, is_form_of, is_handling_verb, is_personal, is_practice, is_preposition,
    is_project, is_publishing_verb, is_quantifier, is_tool,
};

/// Whether the words name a tool, or a way of making software.
pub(super) fn names_practice(words: &[&str]) -> bool {
    words.iter().any(|word| is_tool(word) || is_project(word) || is_noun_of(word, is_practice))
}

/// Whether they name that, or something that is worked on. A path or a dotted name does.
pub(super) fn names_work(words: &[&str]) -> bool {
    let is_path = |word: &str| {
        word.starts_with(char::is_alphabetic)
            && word.len() > "and/or".len()
            && word.contains(['/', '.'])
            && !word.starts_with("http")
    };
    let is_worked_on =
        |word: &&str| is_path(word) || is_noun_of(word, is_artifact) || is_environment(word);
    names_practice(words) || words.iter().any(is_worked_on)
}

fn is_noun_of(word: &str, class: fn(&str) -> bool) -> bool {
    class(word) || word.strip_suffix('s').is_some_and(class)
}

/// Whether a verb, with the rest of its clause, is something that the agent does and the product
/// does not. The verb may be a pair: "edit/delete".
pub(super) fn is_work(verb: &str, rest: &[&str]) -> bool {
    let is_in = |class| verb.split('/').any(|verb| is_form_of(verb, class));
    if names_occasion(rest) {
        return false;
    }
    // Cells are merged too, and orders shipped.
    let sends_work = is_in(is_publishing_verb)
        && (!matches!(Object::of(rest), Object::Kind | Object::One)
            || rest
                .first()
                .is_some_and(|word| is_preposition(word) || word.starts_with(char::is_numeric))
            || is_form_of(verb, |verb| {
                matches!(verb, "commit" | "rebase" | "amend" | "force-push")
            })
            || rest.iter().any(|word| matches!(*word, "until" | "unless" | "without")));
    sends_work
        || is_in(is_handling_verb)
        || ((is_in(is_authoring_verb) || is_in(is_publishing_verb)) && names_work(rest))
        || rest.iter().any(|word| is_environment(word))
}

/// Whether they say when the running product is to do it: "on startup", "if the list is empty".
pub(super) fn names_occasion(words: &[&str]) -> bool {
    words.windows(2).enumerate().any(|(at, two)| {
        matches!(two[0], "when" | "if" | "while" | "on")
            && !is_personal(two[1])
            && !names_practice(&words[at..])
            && !matches!(two, ["on", "the" | "main" | "master" | "your" | "my"])
            && !is_environment(two[1])
    })
}

/// How general the object of a directive is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Object {
    /// Every thing of a kind: "any warning", "all amounts".
    Every,
    /// A kind of thing, or a name: "dependencies", "main".
    Kind,
    /// One thing: "the sidebar", "a tooltip", "#12".
    One,
    /// Whatever was being talked of: "that", "those files".
    Deictic,
    /// The work itself: "anything", "any code". A ban on all work cannot be meant to last.
    AllWork,
}

impl Object {
    /// Classifies the noun phrase with which the words begin. With no words, it is whatever is in
    /// hand.
    pub(super) fn of(words: &[&str]) -> Self {
        match words {
            [] | [",", ..] => Self::Deictic,
            ["this", noun, ..] if is_project(noun) => Self::Kind,
            _ if is_all_work(words) => Self::AllWork,
            ["all" | "any", "of", rest @ ..] => Self::of(rest),
            ["all", word, ..] if is_deictic(word) || is_determiner(word) => Self::of(&words[1..]),
            [word, ..] if is_deictic(word) => Self::Deictic,
            [word, ..] if is_determiner(word) || word.starts_with(char::is_numeric) => Self::One,
            [word, ..] if is_quantifier(word) => Self::Every,
            [word, rest @ ..] if is_preposition(word) => Self::of(rest),
            _ => Self::Kind,
        }
    }

    /// Classifies the words before a modal verb. Only a plural or a quantifier makes them more than
    /// one thing.
    pub(super) fn of_subject(words: &[&str]) -> Self {
        match Self::of(words) {
            _ if words.iter().any(|word| is_personal(word) || is_auxiliary(word)) => Self::Deictic,
            Self::Deictic => Self::Deictic,
            Self::Every | Self::AllWork if is_quantifier(words[0]) => Self::Every,
            _ if words.last().is_some_and(|word| ends_in_s(word)) => Self::Kind,
            _ => Self::One,
        }
    }
}

fn is_all_work(words: &[&str]) -> bool {
    let ends_phrase = |word: &&&str| {
        matches!(**word, "," | "and" | "or" | "but" | "just" | "without" | "unless" | "until")
    };
    words.iter().take_while(|word| !ends_phrase(word)).all(|word| {
        matches!(*word, "any" | "the" | "other" | "more" | "else" | "please" | "rest")
            || matches!(*word, "anything" | "code" | "file" | "files" | "changes" | "edits")
            || matches!(*word, "modifications" | "alterations")
    })
}
