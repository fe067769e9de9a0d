//! Finds the passwords that are near a [mention](super::mentions), whatever the syntax or the language
//! between the two. With so loose a link, only a value that could be little else is taken.

use std::ops::RangeInclusive;

use super::lead::Lead;
use super::mentions::Mention;
use super::names::Sense;
use super::shape::{
    Shape, has_any, has_both_cases, is_among, is_hex, is_identifier, pronounced_bytes, runs, words,
};
use super::values::{Value, escape_letters};
use super::vocabulary::TECHNICAL_TERMS;
use super::{Secret, range_in};

const LENGTHS: RangeInclusive<usize> = 8..=32;

pub(super) fn find(text: &str, mentions: &[Mention], found: &mut Vec<Secret>) {
    // How far the text has been searched, around words about logging in and around names.
    let mut searched = [0, 0];
    // Code is full of `key`, but seldom has a word after it, as a configuration file or a sentence does.
    let is_telling = |mention: &&Mention| {
        mention.sense != Some(Sense::Weak)
            || matches!(
                text.as_bytes()[mention.range.end..],
                [b' ', b'\'' | b'"' | b'0'..=b'9' | b'A'..=b'Z', ..]
            )
    };
    for mention in mentions.iter().filter(is_telling) {
        let done = &mut searched[usize::from(mention.is_sure())];
        let near = mention.surroundings(text);
        let mut from = near.start.max(*done);
        while let Some(word) = next_word_with_digit(text, from, near.end) {
            from = range_in(text, word).end;
            if word.len() >= *LENGTHS.start()
                && let value = password_in(word)
                && is_password(text, value, mention)
            {
                found.push(Secret::in_context("password", text, value));
            }
        }
        *done = from.max(near.end);
    }
}

/// The next word with a digit in this part of the text. A long word is cut, but stays too long for a password.
fn next_word_with_digit(text: &str, from: usize, to: usize) -> Option<&str> {
    let is_in_word = |byte: &&u8| {
        byte.is_ascii_alphanumeric()
            || matches!(byte, b'!' | b'#'..=b'&' | b'*' | b'+' | b'-'..=b'/' | b'?' | b'@' | b'^' | b'_' | b'~')
    };
    let bytes = text.as_bytes();
    let digit = from + bytes.get(from..to)?.iter().position(u8::is_ascii_digit)?;
    let most = 2 * LENGTHS.end();
    let start = digit - bytes[..digit].iter().rev().take(most).take_while(is_in_word).count();
    let end = digit + bytes[digit..].iter().take(most).take_while(is_in_word).count();
    Some(&text[start + escape_letters(text, start)..end])
}

/// The word without the flag, the user or the punctuation that may touch a password.
fn password_in(word: &str) -> &str {
    let word = word.trim_end_matches(['.', '?']).trim_matches('*');
    let word = word.strip_prefix("-p").unwrap_or(word);
    match word.split_once(['/', '%']) {
        Some((user, password))
            if user.len() >= 2
                && user.bytes().all(|byte| byte.is_ascii_lowercase())
                && password.starts_with(char::is_uppercase) =>
        {
            password
        }
        _ => word,
    }
}

/// The ways in which people make passwords.
#[derive(Clone, Copy)]
enum Style {
    /// `falcon551`, which may be the name of a host.
    NumberedWord,
    /// `x7Kq2mZp`, which may be an id.
    Scrambled,
    /// `Falcon-x7Kq2` or `Falcon!22`, which is hardly anything else.
    Decorated,
}

fn is_password(text: &str, value: &str, mention: &Mention) -> bool {
    let Some(style) = style_of(value) else { return false };
    let start = range_in(text, value).start;
    let lead = Lead::at_end_of(&text[..start]);
    let value = Value::of_length(&text[start..], value.len());
    // Tokens and keys are generated, so a word near one is something else, such as a design token.
    let is_of_generated = || has_any(&["token", "key"], &text[mention.range.clone()]);
    let is_set_off = if lead.line.ends_with(['"', '\'']) {
        value.after.starts_with(['"', '\'', '\\']) && (mention.is_sure() || !lead.is_assignment())
    } else {
        let is_last_word =
            lead.joint.ends_with([' ', '\'']) && !lead.is_assignment() && value.ends_line();
        (lead.sets_value_off() && mention.range.start < start)
            || (is_last_word && matches!(mention.sense, Some(Sense::Password | Sense::Secret)))
    };
    let is_assigned_to_mention =
        lead.is_assignment() && range_in(text, lead.label).contains(&mention.range.start);
    let is_likely = match style {
        Style::NumberedWord => is_set_off && !is_of_generated(),
        Style::Scrambled => mention.is_sure() || is_set_off || is_assigned_to_mention,
        Style::Decorated => true,
    };
    let is_label = value.after.trim_start_matches(['"', '\'']).starts_with([':', '=']);
    is_likely
        && !is_label
        && !value.after.starts_with(['(', '[', '{'])
        && !lead.joint.ends_with("::")
        && !lead.line.ends_with("\u{1b}[")
        && !lead.is_of_public_value()
        && value.shape() >= Shape::Mixed
}

fn style_of(value: &str) -> Option<Style> {
    if !LENGTHS.contains(&value.len()) || !value.starts_with(char::is_alphanumeric) {
        return None;
    }
    let word = value.trim_end_matches(|c: char| c.is_ascii_digit() || c == '!');
    if is_word(word) && !is_among(TECHNICAL_TERMS, value) {
        // The number in a name such as `Float64` is shorter.
        return match &value[word.len()..] {
            ending if ending.ends_with('!') => Some(Style::Decorated),
            ending if ending.len() >= 3 => Some(Style::NumberedWord),
            _ => None,
        };
    }
    let is_path = value.contains('/') || value.matches(['.', '-', '_']).count() > 2;
    if is_path || !has_both_cases(value) || value.starts_with("0x") {
        None
    } else if has_password_symbol(value) || is_word_and_jumble(value) {
        Some(Style::Decorated)
    } else if !value.contains(['_', '.']) && runs(value).any(is_scrambled) {
        Some(Style::Scrambled)
    } else {
        None
    }
}

/// Whether it is a capitalised word, a separator, and letters and digits that are no word or hash.
fn is_word_and_jumble(value: &str) -> bool {
    let Some((word, rest)) = value.split_once(['-', '_', '.']) else { return false };
    let is_jumble = |run: &str| {
        run.len() >= 5 && !is_hex(run) && !is_identifier(run) && Shape::of(run) >= Shape::Mixed
    };
    word.starts_with(char::is_uppercase) && is_word(word) && runs(rest).any(is_jumble)
}

fn is_word(run: &str) -> bool {
    run.len() >= 4
        && run.bytes().skip(1).all(|byte| byte.is_ascii_lowercase())
        && pronounced_bytes(run) == run.len()
}

/// Whether it has a symbol that is no part of a version, an anchor, an entity or an expression.
fn has_password_symbol(value: &str) -> bool {
    let is_notation = || {
        ["#L", "&#", "&&", "PKCS#"].iter().any(|mark| value.contains(mark))
            || (value.contains(['@', '#', '$']) && value.contains('.'))
            // Bundlers number the names that clash.
            || (value.starts_with(char::is_lowercase) && value.trim_end_matches(char::is_numeric).ends_with('$'))
    };
    value.trim_end_matches('$').contains(['!', '@', '#', '$', '^', '&']) && !is_notation()
}

/// Whether a run ends in a long capitalised word, as the name of a type such as `Crc64Reader` does.
fn is_name(run: &str) -> bool {
    words(run).last().is_some_and(|last| {
        last.len() >= 5
            && last.starts_with(char::is_uppercase)
            && last[1..].bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Whether a run has digits in the place of letters, or among letters that make no word.
fn is_scrambled(run: &str) -> bool {
    let is_stand_in =
        |three: &[u8]| matches!(three, [b'a'..=b'z', b'0' | b'1' | b'3' | b'5', b'a'..=b'z']);
    let has_stand_in = |word: &str| {
        word.as_bytes().windows(3).any(is_stand_in) && !is_among(TECHNICAL_TERMS, word)
    };
    let stem = run.trim_end_matches(|c: char| c.is_ascii_digit());
    let has_many_capitals =
        || has_both_cases(run) && run.matches(char::is_uppercase).count() * 5 >= run.len() * 2;
    run.len() >= 6
        && stem.contains(|c: char| c.is_ascii_digit())
        && !is_hex(run)
        && (words(run).any(has_stand_in)
            || (!is_name(run)
                && (pronounced_bytes(run) * 100 < run.len() * 60 || has_many_capitals())))
}
