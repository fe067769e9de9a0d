//! Cuts text into the pieces that o200k encodes separately.
//!
//! This follows `tiktoken_rs::O200K_BASE_PAT_STR`, one function per alternative. The pattern itself
//! needs look-ahead, and compiling its Unicode classes would cost every run several milliseconds.

/// A character's class in o200k's splitting pattern.
#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Caseless,
    Mark,
    Number,
    Space,
    Other,
}

static CLASSES: &[(u32, u32, Class)] = include!(concat!(env!("OUT_DIR"), "/classes.rs"));

pub(super) fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let length =
            word(text).or_else(|| number(text)).or_else(|| signs(text)).or_else(|| space(text))?;
        let (piece, rest) = text.split_at(length);
        text = rest;
        Some(piece)
    })
}

fn class(c: char) -> Class {
    match c {
        'a'..='z' => Class::Lower,
        ' ' => Class::Space,
        _ => {
            let index = CLASSES.partition_point(|&(_, last, _)| last < c as u32);
            CLASSES
                .get(index)
                .filter(|range| range.0 <= c as u32)
                .map_or(Class::Other, |range| range.2)
        }
    }
}

/// The length of the run of characters that pass, from the start.
fn run(text: &str, passes: impl Fn(char) -> bool) -> usize {
    text.find(|c| !passes(c)).unwrap_or(text.len())
}

fn is_capital(c: char) -> bool {
    matches!(class(c), Class::Upper | Class::Caseless | Class::Mark)
}

fn is_small(c: char) -> bool {
    matches!(class(c), Class::Lower | Class::Caseless | Class::Mark)
}

/// An optional sign or space, capitals, small letters, and an optional English contraction.
fn word(text: &str) -> Option<usize> {
    let first = text.chars().next()?;
    let leads = matches!(class(first), Class::Mark | Class::Space | Class::Other)
        && !matches!(first, '\r' | '\n');
    let starts = [if leads { Some(first.len_utf8()) } else { None }, Some(0)];
    let ending_small = |start: usize| {
        let capitals = start + run(&text[start..], is_capital);
        match run(&text[capitals..], is_small) {
            // Caseless letters and marks count as both, so the last of them can end the word.
            0 => {
                let (at, c) = text[start..capitals].char_indices().rfind(|(_, c)| is_small(*c))?;
                Some(start + at + c.len_utf8())
            }
            small => Some(capitals + small),
        }
    };
    let all_capitals =
        |start| Some(start + run(&text[start..], is_capital)).filter(|&end| end > start);
    let end = (starts.into_iter().flatten().find_map(ending_small))
        .or_else(|| starts.into_iter().flatten().find_map(all_capitals))?;
    Some(end + contraction(&text[end..]))
}

fn contraction(text: &str) -> usize {
    let opens =
        |suffix: &&str| text.get(..suffix.len()).is_some_and(|s| s.eq_ignore_ascii_case(suffix));
    // The long s is a case of "s" in Unicode.
    ["'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'ſ"].into_iter().find(opens).map_or(0, str::len)
}

fn number(text: &str) -> Option<usize> {
    let digits = text.chars().take(3).take_while(|&c| class(c) == Class::Number);
    Some(digits.map(char::len_utf8).sum()).filter(|&length| length > 0)
}

fn signs(text: &str) -> Option<usize> {
    let start = usize::from(text.starts_with(' '));
    let end = start + run(&text[start..], |c| matches!(class(c), Class::Mark | Class::Other));
    if end == start {
        return None;
    }
    Some(end + run(&text[end..], |c| matches!(c, '\r' | '\n' | '/')))
}

/// Space up to its last line break, or else all but the character that will lead the next word.
fn space(text: &str) -> Option<usize> {
    let space = &text[..run(text, |c| class(c) == Class::Space)];
    let (last, _) = space.char_indices().next_back()?;
    Some(match space.rfind(['\r', '\n']) {
        Some(line_break) => line_break + 1,
        None if last > 0 && space.len() < text.len() => last,
        None => space.len(),
    })
}
