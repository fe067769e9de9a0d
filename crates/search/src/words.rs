//! Cuts text into words, and a word into the terms that it is found by.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use crate::english::{is_filler, stem};

/// A longer word is data, such as base64, and is found only by its start.
const MAX_WORD_BYTES: usize = 96;

/// A hash is found by this many digits, as git abbreviates it.
const HASH_DIGITS: usize = 7;

/// Passes on each run of letters, digits and underscores. Scripts that are written without spaces
/// give each character and each pair of neighbours.
pub(crate) fn each_word(text: &str, mut found: impl FnMut(Range<usize>)) {
    let bytes = text.as_bytes();
    let mut at = 0;
    let mut previous_unspaced = 0..0;
    while at < bytes.len() {
        let start = at;
        loop {
            at += bytes[at..].iter().take_while(|byte| IN_WORD[usize::from(**byte)]).count();
            match wide_char_at(text, at) {
                Some(c) if is_spaced_letter(c) => at += c.len_utf8(),
                _ => break,
            }
        }
        if at > start {
            found(start..at);
        }
        at += bytes[at..]
            .iter()
            .take_while(|byte| byte.is_ascii() && !IN_WORD[usize::from(**byte)])
            .count();
        if let Some(c) = wide_char_at(text, at)
            && !is_spaced_letter(c)
        {
            let own = at..at + c.len_utf8();
            at = own.end;
            if is_unspaced(c) {
                if previous_unspaced.end == own.start && !previous_unspaced.is_empty() {
                    found(previous_unspaced.start..own.end);
                }
                found(own.clone());
                previous_unspaced = own;
            }
        }
    }
}

/// The character at this offset, unless it is ASCII.
#[inline]
fn wide_char_at(text: &str, at: usize) -> Option<char> {
    if text.as_bytes().get(at)?.is_ascii() { None } else { text[at..].chars().next() }
}

/// For each byte, whether it is an ASCII letter, a digit or an underscore.
static IN_WORD: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || byte == b'_';
        byte += 1;
    }
    table
};

pub(crate) fn is_spaced_letter(c: char) -> bool {
    // Arrows, boxes and other signs fill tool output, and the full tables are slow to say no.
    let is_sign =
        matches!(c, '\u{2000}'..='\u{206f}' | '\u{2190}'..='\u{245f}' | '\u{2500}'..='\u{2bff}');
    !is_sign && !is_unspaced(c) && (c.is_alphanumeric() || is_combining_mark(c))
}

/// Whether it is of a script that is searched by characters. Korean has spaces, but its particles cling to its words.
pub(crate) fn is_unspaced(c: char) -> bool {
    segue_session::text::is_unspaced(c) || matches!(c, '\u{ac00}'..='\u{d7af}')
}

/// Passes on the terms of a word: one for each part of an identifier and, if there are several,
/// a last one for the whole. `upload_image` and `uploadImage` have the same.
pub(crate) fn each_term(word: &str, mut found: impl FnMut(&str)) {
    if is_hash(word) {
        return found(&word[..HASH_DIGITS].to_ascii_lowercase());
    }
    if is_data(word) {
        return found(&fold(&word[..word.floor_char_boundary(2 * HASH_DIGITS)]));
    }
    let parts: Vec<String> = parts(word).map(fold).filter(|part| !part.is_empty()).collect();
    for part in &parts {
        found(&stem(part));
    }
    if parts.len() > 1 {
        found(&stem(&parts.concat()));
    }
}

/// One term for each word that says what a text is about.
pub fn topical_terms(text: &str) -> Vec<String> {
    let mut terms = Vec::new();
    each_word(text, |word| {
        let word = &text[word];
        if !is_filler(word)
            && !["always", "never"].iter().any(|adverb| adverb.eq_ignore_ascii_case(word))
        {
            let mut whole = String::new();
            each_term(word, |term| term.clone_into(&mut whole));
            terms.push(whole);
        }
    });
    terms
}

fn is_hash(word: &str) -> bool {
    word.len() >= HASH_DIGITS
        && word.bytes().all(|byte| byte.is_ascii_hexdigit())
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && !word.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether it is data, such as base64. Random letters change case far more often than a name's do.
fn is_data(word: &str) -> bool {
    word.len() > MAX_WORD_BYTES
        || (word.len() >= 20 && !word.starts_with('_') && word.len() < 4 * humps(word).count())
}

/// Where each part of a word in camel case begins, but the first.
fn humps(word: &str) -> impl Iterator<Item = usize> {
    let bytes = word.as_bytes();
    (1..bytes.len()).filter(move |&at| {
        // In `HTTPServer` the second part begins at the last capital, but `URLs` is one.
        let is_before_lowercase = || {
            bytes.get(at + 1..at + 3).is_some_and(|next| next.iter().all(u8::is_ascii_lowercase))
        };
        bytes[at].is_ascii_uppercase()
            && (bytes[at - 1].is_ascii_lowercase()
                || (bytes[at - 1].is_ascii_alphanumeric() && is_before_lowercase()))
    })
}

fn parts(word: &str) -> impl Iterator<Item = &str> {
    word.split('_').flat_map(|piece| {
        let ends = humps(piece).chain([piece.len()]);
        ends.scan(0, |start, end| Some(&piece[std::mem::replace(start, end)..end]))
    })
}

/// The word in lower case, without accents, and with wide letters made plain.
pub(crate) fn fold(word: &str) -> String {
    if word.is_ascii() {
        return word.to_ascii_lowercase();
    }
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_accent(c)).nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn terms(text: &str) -> String {
        let mut all = Vec::new();
        each_word(text, |word| each_term(&text[word], |term| all.push(term.to_owned())));
        all.join(" ")
    }

    #[test]
    fn an_identifier_gives_its_parts_and_its_whole_in_any_style() {
        for style in ["uploadSessionImage", "upload_session_image", "UPLOAD_SESSION_IMAGE"] {
            assert_eq!(terms(style), "upload session imag uploadsessionimag");
        }
        assert_eq!(
            terms("HTTPServer base64Url URLs __init__"),
            "http server httpserver base64 url base64url url init"
        );
    }

    #[test]
    fn unspaced_scripts_give_characters_and_pairs() {
        assert_eq!(terms("大都市、a東b"), "大 大都 都 都市 市 a 東 b");
    }

    #[test]
    fn spellings_of_one_word_meet() {
        assert_eq!(terms("Café cafe\u{301} ＣＡＦＥ"), "cafe cafe cafe");
        assert_eq!(terms("broke breaking"), "break break");
        assert_eq!(terms("98f9e8324b17cb4b 98F9E83 1766650000"), "98f9e83 98f9e83 1766650000");
    }

    #[test]
    fn random_data_is_not_taken_apart() {
        assert_eq!(terms("aBcDeFgHiJkLmNoPqRsTuV"), "abcdefghijklmn");
    }
}
