//! Judges a value by itself: whether it could be a credential, and how much it looks like one.

use super::REDACTED;
use super::vocabulary::{
    FILE_EXTENSIONS, HARMLESS_STARTS, PLACEHOLDERS, PLAIN_WORDS, STAND_INS, TECHNICAL_TERMS, Words,
};

/// What a value is made of, from the least like a credential to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Shape {
    /// A reference, a placeholder, a location or a quantity.
    Harmless,
    /// A weak password, or an identifier.
    Words,
    Number,
    /// Letters with digits or symbols, as in a password that a person chose.
    Mixed,
    /// Long and unpronounceable, as a generated key is.
    Random,
}

impl Shape {
    pub(super) fn of(value: &str) -> Self {
        if is_reference(value) || is_masked(value) || is_location(value) || is_quantity(value) {
            return Self::Harmless;
        }
        if is_random(value) {
            Self::Random
        } else if has_any(PLACEHOLDERS, value) {
            Self::Harmless
        } else if value.bytes().all(|byte| byte.is_ascii_digit()) {
            Self::Number
        } else if is_mixed(value) {
            Self::Mixed
        } else if has_any(STAND_INS, value)
            || is_among(PLAIN_WORDS, value)
            || value.contains('/')
            || !value.is_ascii()
        {
            Self::Harmless
        } else {
            Self::Words
        }
    }
}

pub(super) fn is_among(list: Words, word: &str) -> bool {
    // The length and the first letter rule out nearly every word, at little cost.
    let outline = |word: &str| (word.len(), word.bytes().next().map(|byte| byte | 0x20));
    let own = outline(word);
    list.iter().any(|known| outline(known) == own && known.eq_ignore_ascii_case(word))
}

pub(super) fn has_any(list: Words, text: &str) -> bool {
    words(text).any(|word| is_among(list, word))
}

/// The ASCII words of an identifier in any style. Digits stay with their letters, as in `sha256`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let bytes = text.as_bytes();
    let starts_word = |at: usize| {
        bytes[at].is_ascii_uppercase()
            && (!bytes[at - 1].is_ascii_uppercase()
                || bytes.get(at + 1).is_some_and(u8::is_ascii_lowercase))
    };
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = (end..bytes.len()).find(|&at| bytes[at].is_ascii_alphanumeric())?;
        end = (start + 1..bytes.len())
            .find(|&at| !bytes[at].is_ascii_alphanumeric() || starts_word(at))
            .unwrap_or(bytes.len());
        Some(&text[start..end])
    })
}

/// The runs of ASCII letters and digits.
pub(super) fn runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
}

/// Whether the value is long, and too little of it can be pronounced for it to be an identifier.
pub(super) fn is_random(value: &str) -> bool {
    let length = value.bytes().filter(u8::is_ascii_alphanumeric).count();
    let shortest = if has_both_cases(value) { 12 } else { 16 };
    if length < shortest
        || !runs(value).any(|run| run.len() >= 8 && run.contains(char::is_alphabetic))
    {
        return false;
    }
    // About a quarter of a random text is, and nearly all of an identifier.
    let most_percent = match length {
        ..16 => 30,
        16..24 => 50,
        24.. => 62,
    };
    pronounced_bytes(value) * 100 <= length * most_percent || (length >= 32 && is_hex(value))
}

/// How much of the value is words, or terms such as `sha256`.
pub(super) fn pronounced_bytes(value: &str) -> usize {
    words(value)
        .map(|word| {
            if is_among(TECHNICAL_TERMS, word) {
                return word.len();
            }
            let letters = word.split(|c: char| c.is_ascii_digit());
            letters.filter(|letters| is_pronounceable(letters)).map(str::len).sum()
        })
        .sum()
}

/// Whether the value is words that at most end in a number, as `blue500` and `LoopUnroll2Pass` are.
pub(super) fn is_identifier(value: &str) -> bool {
    !has_symbol(value)
        && words(value).all(|word| {
            let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
            stem.is_empty() || (!stem.contains(char::is_numeric) && is_pronounceable(stem))
        })
}

fn is_pronounceable(letters: &str) -> bool {
    let is_vowel = |c: char| "aeiouy".contains(c.to_ascii_lowercase());
    letters.len() >= 3
        && letters.matches(is_vowel).count() * 5 >= letters.len()
        && letters.split(is_vowel).all(|consonants| consonants.len() <= 4)
}

/// Whether the value is hexadecimal, as a hash or a UUID is.
pub(super) fn is_hex(value: &str) -> bool {
    let digits = value.strip_prefix("0x").unwrap_or(value);
    // Without short circuits there is no branch for a random text to make the processor mispredict.
    digits.bytes().fold(true, |all, byte| all & (byte.is_ascii_hexdigit() | (byte == b'-')))
}

/// Whether the value is the id of a PGP key or the address of a contract, which are public.
pub(super) fn is_fingerprint(value: &str) -> bool {
    is_hex(value)
        && ((matches!(value.len(), 16 | 40) && !value.contains(char::is_lowercase))
            || (value.len() == 42 && value.starts_with("0x")))
}

pub(super) fn has_both_cases(value: &str) -> bool {
    value.contains(char::is_uppercase) && value.contains(char::is_lowercase)
}

/// Whether the value has a symbol that passwords have and identifiers lack.
pub(super) fn has_symbol(value: &str) -> bool {
    value.contains(['!', '@', '#', '$', '%', '^', '&', '*', '+', '~'])
}

fn is_mixed(value: &str) -> bool {
    let is_identifier = match value.matches('_').count() {
        0 => false,
        1 => !value.contains(char::is_lowercase),
        _ => !has_both_cases(value),
    };
    let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
    has_symbol(value)
        || (!is_identifier
            && words(value).any(|word| has_digit(word) && !is_among(TECHNICAL_TERMS, word)))
}

/// Whether the value says where the secret is, as `$TOKEN`, `{{ token }}` and `<password>` do.
fn is_reference(value: &str) -> bool {
    let is_variable = |name: &str| {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
        stem.chars().all(|c| c.is_ascii_alphabetic() || "_:.->?".contains(c))
            || name.chars().all(|c| c.is_ascii_uppercase() || c.is_ascii_digit() || c == '_')
    };
    let is_bracketed = |(open, close): (char, char)| {
        value.starts_with(open) && (value.ends_with(close) || is_variable(&value[1..]))
    };
    let has_start =
        |start: &&str| value.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    value.strip_prefix(['$', '@', ':', '?', '*', '&', '!', '#', '%', '.']).is_some_and(is_variable)
        || [('{', '}'), ('<', '>'), ('[', ']'), ('(', ')'), ('%', '%')]
            .into_iter()
            .any(is_bracketed)
        || ["${", "$(", "{{", "#{", "%(", "<%", "{}"].iter().any(|opening| value.contains(opening))
        || HARMLESS_STARTS.iter().any(has_start)
}

/// Whether somebody has already hidden the value, or has left a part of it out.
pub(super) fn is_masked(value: &str) -> bool {
    [REDACTED, "***", "...", "…", "•", "xxxxx", "XXXXX"].iter().any(|mask| value.contains(mask))
}

/// Whether the value is a URL, a path, or the address of a mailbox or a host. Base64 has slashes too, but
/// also both cases, and no dots.
fn is_location(value: &str) -> bool {
    let is_path = ["./", "../", "~/"].iter().any(|start| value.starts_with(start))
        || value.get(1..3).is_some_and(|drive| drive == ":\\" || drive == ":/")
        || (value.starts_with('/')
            && (value.contains('.') || !has_both_cases(value) || !is_random(value)));
    let stem = value.trim_end_matches(|c: char| c.is_ascii_digit() || ":-".contains(c));
    let has_port = value[stem.len()..].starts_with(':') && !has_both_cases(stem);
    let is_named = stem.rsplit_once('.').is_some_and(|(name, ending)| {
        let is_domain = ending.len() >= 2 && ending.bytes().all(|byte| byte.is_ascii_lowercase());
        is_among(FILE_EXTENSIONS, ending) || (is_domain && name.contains('@'))
    });
    is_path || has_port || is_named || value.contains("://")
}

/// Whether the value has no letter and is no plain number, or is a version, a colour or a measure
/// such as `30m` or `256-bit`.
fn is_quantity(value: &str) -> bool {
    let number = value.trim_start_matches(['^', '~', '>', '<', '=', 'v']);
    let unit = number.trim_start_matches(|c: char| c.is_ascii_digit() || ".,:+-".contains(c));
    let figures = &number[..number.len() - unit.len()];
    if !figures.starts_with(|c: char| c.is_ascii_digit()) {
        let is_colour = value.strip_prefix('#').is_some_and(|hex| hex.len() <= 8 && is_hex(hex));
        return is_colour || !value.contains(char::is_alphanumeric);
    }
    let is_plain_number = value.bytes().all(|byte| byte.is_ascii_digit());
    let is_unit = unit.bytes().all(|byte| byte.is_ascii_lowercase())
        && (unit.len() <= 2 || figures.ends_with('-'));
    let is_time = unit.starts_with('T') && figures.matches('-').count() == 2;
    !is_plain_number && (is_unit || is_time || figures.matches('.').count() >= 2)
}
