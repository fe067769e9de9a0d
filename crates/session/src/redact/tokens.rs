//! Finds the tokens that have a vendor's [format](super::formats), or look as if they had one.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use super::formats::{FORMATS, Format, Mark};
use super::shape::{has_both_cases, is_among, is_hex, is_masked, is_random, runs};
use super::values::escape_letters;
use super::vocabulary::{ID_PREFIXES, PLACEHOLDERS, SECRET_PREFIXES};
use super::{Secret, compile};

/// Every token has a run of this many letters, digits, hyphens and underscores.
const SHORTEST_CORE: usize = 16;

/// A prefix, with the index of its format.
type Prefix = (&'static [u8], usize);

/// The prefixes, by their first byte.
static PREFIXES: LazyLock<[Vec<Prefix>; 128]> = LazyLock::new(|| {
    let mut by_first_byte = [const { Vec::new() }; 128];
    for (index, format) in FORMATS.iter().enumerate() {
        let Mark::Prefixes(prefixes) = format.mark else { continue };
        for prefix in prefixes.iter().map(|prefix| prefix.as_bytes()) {
            by_first_byte[usize::from(prefix[0])].push((prefix, index));
        }
    }
    by_first_byte
});

static COMPILED: [OnceLock<Regex>; FORMATS.len()] = [const { OnceLock::new() }; FORMATS.len()];

pub(super) fn find(text: &str) -> Vec<Secret> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(mut word) = next_candidate(text.as_bytes(), from) {
        from = word.end;
        word.start += escape_letters(text, word.start);
        find_prefixed(text, word.clone(), &mut found);
        find_marked(text, word, &mut found);
    }
    found
}

/// Which bytes a core is made of. Looking that up takes no branch.
const IS_IN_CORE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        byte += 1;
    }
    table
};

fn is_in_core(byte: &u8) -> bool {
    IS_IN_CORE[usize::from(*byte)]
}

/// The next word that may hold a token: one with a long core that is not plain.
fn next_candidate(text: &[u8], from: usize) -> Option<Range<usize>> {
    let extended = |range: Range<usize>, is_inside: fn(&u8) -> bool| {
        let before = text[from..range.start].iter().rev().take_while(|byte| is_inside(byte));
        let after = text[range.end..].iter().take_while(|byte| is_inside(byte));
        range.start - before.count()..range.end + after.count()
    };
    let mut at = from;
    loop {
        at += end_of_long_run(&text[at..])?;
        let range = extended(at..at, is_in_core);
        let core = &text[range.clone()];
        if core.len() >= SHORTEST_CORE && !is_plain(core) {
            return Some(extended(range, |byte| is_in_core(byte) || b"+/=.~:|%".contains(byte)));
        }
        at = range.end;
    }
}

/// A position in the first run that may be as long as a core. Wherever a core begins, it fills three
/// blocks in a row, and few other words do.
fn end_of_long_run(text: &[u8]) -> Option<usize> {
    const BLOCK: usize = SHORTEST_CORE / 4;
    let mut full_blocks = 0;
    let last = text.as_chunks::<BLOCK>().0.iter().position(|block| {
        let is_full = block.iter().fold(true, |all, byte| all & is_in_core(byte));
        full_blocks = (full_blocks + 1) * u32::from(is_full);
        full_blocks == 3
    })?;
    Some((last + 1) * BLOCK)
}

/// Whether a core is short words, with no digit and not the capitals that a random text would have.
fn is_plain(core: &[u8]) -> bool {
    let capitals = core.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    !core.iter().any(u8::is_ascii_digit)
        && (capitals < 6 || !core.iter().any(u8::is_ascii_lowercase))
        && core.split(|byte| matches!(byte, b'_' | b'-')).all(|run| run.len() < 20)
}

/// Tries each place in a word at which a token could begin.
fn find_prefixed(text: &str, word: Range<usize>, found: &mut Vec<Secret>) {
    // A prefix may recur all through a hostile word, and a match that fails may have read to its end.
    const MAX_FAILURES: u8 = 16;
    let bytes = &text.as_bytes()[..word.end];
    let mut failures = [0; FORMATS.len()];
    let mut done = word.start;
    for start in word.start..word.end.saturating_sub(SHORTEST_CORE - 1) {
        if start < done || !may_begin_token(&bytes[..start]) {
            continue;
        }
        let is_here = |(prefix, _): &&Prefix| {
            prefix[1] == bytes[start + 1] && bytes[start..].starts_with(prefix)
        };
        for (prefix, index) in PREFIXES[usize::from(bytes[start])].iter().filter(is_here) {
            if failures[*index] == MAX_FAILURES {
                continue;
            }
            let body = Input::new(bytes).range(start + prefix.len()..).anchored(Anchored::Yes);
            if let Some(body) = compiled(*index).find(body)
                && is_genuine(&text[body.range()])
            {
                found.push(FORMATS[*index].at(start..body.end()));
                done = body.end();
                break;
            }
            failures[*index] += 1;
        }
        if start >= done
            && (start == word.start || matches!(bytes[start - 1], b'=' | b':'))
            && !follows_id(&text[..start])
            && let Some(length) = unlisted_token(&text[start..word.end])
        {
            found.push(Secret { kind: "token", range: start..start + length, is_certain: false });
        }
    }
}

/// Whether a word ends here, even if that is in an escape such as `%3D`.
fn may_begin_token(before: &[u8]) -> bool {
    match before {
        [.., b'\\', _] | [.., b'%', b'0'..=b'9', _] | [] => true,
        [.., last] => !last.is_ascii_alphanumeric() && *last != b'_',
    }
}

/// Whether the text ends in a label such as `node_id: `.
fn follows_id(before: &str) -> bool {
    let marks = before.bytes().rev().take(6).take_while(|byte| b"\"' :=\\".contains(byte)).count();
    ["id", "Id", "ID"].iter().any(|id| before[..before.len() - marks].ends_with(id))
}

/// Tries the formats that have their mark somewhere inside.
fn find_marked(text: &str, word: Range<usize>, found: &mut Vec<Secret>) {
    const SHORTEST_MARKED: usize = 32;
    let own = &text[word.clone()];
    if own.len() < SHORTEST_MARKED
        || !runs(own).any(|run| run.len() >= 14 && run.contains(char::is_numeric))
    {
        return;
    }
    for (index, format) in FORMATS.iter().enumerate() {
        if matches!(format.mark, Mark::Infix(infix) if own.contains(infix)) {
            let tokens = compiled(index).find_iter(own.as_bytes());
            let tokens = tokens.filter(|token| is_genuine(&own[token.range()]));
            found.extend(
                tokens.map(|token| format.at(word.start + token.start()..word.start + token.end())),
            );
        }
    }
}

/// Whether a token's body is no placeholder, and no identifier that happens to begin as a token does.
fn is_genuine(body: &str) -> bool {
    let is_words = runs(body).count() > 2
        && runs(body)
            .all(|run| run.len() < 16 && !has_both_cases(run) && !run.contains(char::is_numeric));
    let is_placeholder = runs(body).any(|run| is_among(PLACEHOLDERS, run)) && !is_random(body);
    !is_masked(body) && !is_words && !is_placeholder
}

/// The length of the token that a word begins with, if it is built as vendors build theirs: a short
/// prefix, and then a long random body.
fn unlisted_token(word: &str) -> Option<usize> {
    let token = &word[..word.bytes().take_while(is_in_core).count()];
    let is_tag = |run: &&str| {
        (2..=11).contains(&run.len())
            && run.starts_with(char::is_alphabetic)
            && !has_both_cases(run)
    };
    let tags = Vec::from_iter(runs(token).take(3).take_while(is_tag));
    let body = token.get(tags.iter().map(|tag| tag.len() + 1).sum::<usize>()..)?;
    let has_tag = |list| tags.iter().any(|tag| is_among(list, tag));
    let first_run = runs(body).next()?.len();
    let is_long = if has_tag(SECRET_PREFIXES) {
        first_run >= 20 || (body.len() >= 32 && !is_hex(body) && has_both_cases(body))
    } else {
        let is_mixed = has_both_cases(body) && body.contains(char::is_numeric);
        // A hash follows a hyphen in the name of many a file or an image.
        (is_mixed && first_run >= 28) || (body.len() >= 40 && is_hex(body) && !token.contains('-'))
    };
    if tags.is_empty() || !is_long || has_tag(ID_PREFIXES) || !is_random(body) || is_masked(body) {
        return None;
    }
    let rest = &word[token.len()..];
    let padding = rest.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "+/".contains(c));
    let is_file = rest.starts_with(['.', '/']) && rest.len() > 1;
    match padding {
        "=" | "==" => Some(word.len()),
        _ if is_file => None,
        _ => Some(token.len()),
    }
}

fn compiled(index: usize) -> &'static Regex {
    COMPILED[index].get_or_init(|| compile(FORMATS[index].regex, false))
}

impl Format {
    fn at(&self, range: Range<usize>) -> Secret {
        Secret { kind: self.kind, range, is_certain: true }
    }
}
