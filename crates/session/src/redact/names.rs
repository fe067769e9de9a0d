//! Tells the name of a credential from other names.

use super::shape::{has_any, is_among, words};
use super::vocabulary::{
    ATTRIBUTES, HARMLESS_KINDS, KINDS_OF_KEY, PASSWORD_ENDINGS, PASSWORD_TRANSLATIONS, QUALIFIERS,
    TALK_OF_CREDENTIALS, WEAK_NAMES, Words,
};

/// What a name says of its value. The surer it is, the less the value has to look like a credential.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sense {
    /// A person may have chosen it, so it can be anything.
    Password,
    /// Like a password in a setting. In a sentence, what follows the word is usually a secret's name.
    Secret,
    /// It was generated.
    Key,
    /// It may be a credential, as with `key`, `salt` or `TOKEN_FOR_CI`.
    Weak,
}

/// The name of a credential, as it stands in a text.
#[derive(Clone, Copy)]
pub(super) struct Name<'a> {
    pub(super) text: &'a str,
    pub(super) sense: Sense,
    /// The word that gives it that sense.
    pub(super) head: &'a str,
    /// The name is often followed by something else, as `pass` and `errors.password` are.
    pub(super) is_doubtful: bool,
}

impl<'a> Name<'a> {
    /// The name in an identifier or a label, if it is a credential's. `word_before` may qualify it,
    /// as in "API key".
    pub(super) fn parse(text: &'a str, word_before: &str) -> Option<Self> {
        let without_number = |word: &'a str| word.trim_end_matches(|c: char| c.is_ascii_digit());
        let mut parts = Vec::from_iter(words(text));
        while parts.pop_if(|last| is_among(QUALIFIERS, without_number(last))).is_some() {}
        let head = without_number(parts.pop()?);
        if parts.last() == Some(&"1") || head == "1password" {
            return None;
        }
        let kind = parts.last().copied().unwrap_or(word_before);
        let Some(sense) = sense_of(kind, head) else {
            let is_credential = |(index, word): (usize, &&str)| {
                let kind = parts[..index].last().copied().unwrap_or_default();
                sense_of(kind, word).is_some_and(|sense| sense != Sense::Weak)
            };
            if is_among(ATTRIBUTES, head) || !parts.iter().enumerate().any(is_credential) {
                return None;
            }
            return Some(Self { text, sense: Sense::Weak, head, is_doubtful: true });
        };
        let is_doubtful = (parts.is_empty() && is_among(&["pass", "pw"], head))
            || has_any(TALK_OF_CREDENTIALS, text);
        Some(Self { text, sense, head, is_doubtful })
    }

    /// Whether it is in capitals, as the name of an environment variable is.
    pub(super) fn is_variable(&self) -> bool {
        let own = self.text.rsplit('.').next().unwrap_or(self.text);
        own.is_ascii() && !own.contains(char::is_lowercase)
    }

    /// Whether it is `pass` alone, which is more often a verb.
    pub(super) fn is_verb(&self) -> bool {
        self.text.eq_ignore_ascii_case("pass")
    }

    /// What it says of the values near it, when it has none of its own.
    pub(super) fn sense_nearby(&self) -> Option<Sense> {
        let is_of_several =
            || is_among(&["keys", "tokens"], self.head) && has_any(KINDS_OF_KEY, self.text);
        match self.sense {
            _ if self.is_verb() => None,
            Sense::Weak if is_among(&["passwords", "secrets"], self.head) => Some(Sense::Password),
            // A doubtful name of this sense has a surer word inside it, as `BASIC_AUTH_USERS` does.
            Sense::Weak if self.is_doubtful || is_of_several() => Some(Sense::Key),
            sense => Some(sense),
        }
    }

    /// Whether it names several words, such as those that restore a wallet.
    pub(super) fn is_of_phrase(&self) -> bool {
        ends_with_any(&["phrase", "mnemonic"], self.head)
    }

    /// Whether a value of plain words repeats the name, as `password: "current-password"` does.
    pub(super) fn is_repeated_by(&self, value: &str) -> bool {
        let has_head = words(value).any(|word| word.eq_ignore_ascii_case(self.head));
        if self.is_variable() && !value.contains(' ') {
            let is_own = |word: &&str| words(self.text).any(|own| own.eq_ignore_ascii_case(word));
            return has_head && 2 * words(value).filter(is_own).count() > words(value).count();
        }
        has_head
            || has_any(&["pass", "pwd", "password"], value)
            || has_any(PASSWORD_TRANSLATIONS, value)
    }

    /// Whether it may stand for this identifier and no secret, as a compiler's pass or a design token does.
    pub(super) fn may_be_of(&self, identifier: &str) -> bool {
        let is_its_type = words(identifier).skip(1).last().is_some_and(|last| {
            last.starts_with(char::is_uppercase) && last.eq_ignore_ascii_case(self.head)
        });
        let is_any_token = is_among(&["token"], self.head) && !has_any(KINDS_OF_KEY, self.text);
        !self.is_variable() && (is_its_type || is_any_token)
    }

    /// What its value is called in a report.
    pub(super) fn kind(&self) -> &'static str {
        match self.sense {
            Sense::Password if self.is_of_phrase() => "passphrase",
            Sense::Password => "password",
            Sense::Secret => "secret",
            Sense::Key | Sense::Weak if ends_with_any(&["token"], self.head) => "token",
            Sense::Key | Sense::Weak => "key",
        }
    }
}

/// The sense of a word, given the one before it.
fn sense_of(kind: &str, word: &str) -> Option<Sense> {
    let is_phrase = is_among(&["phrase"], word)
        && is_among(&["seed", "recovery", "pass", "secret", "mnemonic"], kind);
    if ends_with_any(PASSWORD_ENDINGS, word) || is_phrase {
        return Some(Sense::Password);
    }
    if ends_with_any(&["secret"], word) {
        return Some(Sense::Secret);
    }
    let sense = if is_among(&["pass", "pw"], word) {
        Sense::Password
    } else if let Some(joined) = without_ending(word, "key")
        && let kind = if joined.is_empty() { kind } else { joined }
        && is_among(KINDS_OF_KEY, kind)
    {
        if is_among(&["secret"], kind) { Sense::Secret } else { Sense::Key }
    } else if ends_with_any(&["token", "apikey", "credential", "credentials"], word)
        || is_among(&["auth", "oauth", "creds"], word)
    {
        Sense::Key
    } else if is_among(WEAK_NAMES, word) {
        Sense::Weak
    } else {
        return None;
    };
    if is_among(HARMLESS_KINDS, kind) { None } else { Some(sense) }
}

fn ends_with_any(endings: Words, word: &str) -> bool {
    // The last letter rules out nearly every ending, at little cost.
    let last = |word: &str| word.bytes().last().map(|byte| byte | 0x20);
    endings
        .iter()
        .any(|ending| last(ending) == last(word) && without_ending(word, ending).is_some())
}

fn without_ending<'a>(word: &'a str, ending: &str) -> Option<&'a str> {
    let (start, own) = word.split_at_checked(word.len().checked_sub(ending.len())?)?;
    if own.eq_ignore_ascii_case(ending) { Some(start) } else { None }
}
