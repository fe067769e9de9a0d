//! Finds the tokens that have a vendor's [format](super::formats), or look as if they had one.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::{Anchored, Input};

use super::formats::{FORMATS, Format, Mark};
use super::shape::{
    has_both_cases, is_among, is_hex, is_masked, is_random, pronounced_bytes, runs,
};
use super::values::escape_letters;
use super::vocabulary::{ID_PREFIXES, PLACEHOLDERS, SECRET_PREFIXES};
use super::{Secret, compile};

/// Every token has a run of this many letters, digits, hyphens and underscores.
const SHORTEST_CORE: usize = 16;

/// How many bytes are searched for a core at once.
const WINDOW: usize = u64::BITS as usize;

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

/// The words that are long and odd enough to hold a token.
pub(super) fn candidates(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let word = next_candidate(text.as_bytes(), from)?;
        from = word.end;
        Some(word.start + escape_letters(text, word.start)..word.end)
    })
}

/// Finds the tokens in one of the [`candidates`].
pub(super) fn find_in(text: &str, word: Range<usize>, found: &mut Vec<Secret>) {
    find_prefixed(text, word.clone(), found);
    find_marked(text, word, found);
}

/// The bytes of a core, of the word around it, and those after which no token begins.
const CORE: ByteSet = alphanumerics_and(b"_-");
const WORD: ByteSet = alphanumerics_and(b"_-+/=.~:|%");
const IDENTIFIER: ByteSet = alphanumerics_and(b"_");

/// Looking a byte up takes no branch, which random text would make the processor mispredict.
type ByteSet = [bool; 256];

const fn alphanumerics_and(mut marks: &[u8]) -> ByteSet {
    let mut set = [false; 256];
    let mut byte = 0_u8;
    while byte.is_ascii() {
        set[byte as usize] = byte.is_ascii_alphanumeric();
        byte += 1;
    }
    while let [mark, rest @ ..] = marks {
        set[*mark as usize] = true;
        marks = rest;
    }
    set
}

fn is_in_core(byte: &u8) -> bool {
    CORE[usize::from(*byte)]
}

/// The next word that may hold a token: one with a long core that is not plain.
fn next_candidate(text: &[u8], from: usize) -> Option<Range<usize>> {
    let is_in_word = |byte: &&u8| WORD[usize::from(**byte)];
    let mut at = from;
    loop {
        at += start_of_long_run(&text[at..])?;
        let range = at..at
            + SHORTEST_CORE
            + text[at + SHORTEST_CORE..].iter().take_while(|byte| is_in_core(byte)).count();
        let core = &text[range.clone()];
        if !is_plain(core) {
            let before = text[from..range.start].iter().rev().take_while(is_in_word);
            let after = text[range.end..].iter().take_while(is_in_word);
            return Some(range.start - before.count()..range.end + after.count());
        }
        at = range.end;
    }
}

/// Where the first run begins that is as long as a core.
fn start_of_long_run(text: &[u8]) -> Option<usize> {
    // Windows overlap, so that each such run has its start whole in one of them.
    (0..text.len()).step_by(WINDOW - SHORTEST_CORE).find_map(|start| {
        let rest = &text[start..];
        let mut starts = rest.first_chunk().map_or_else(|| core_bits(&padded(rest)), core_bits);
        for doubling in 0..SHORTEST_CORE.ilog2() {
            starts &= starts >> (1 << doubling);
        }
        if starts == 0 { None } else { Some(start + starts.trailing_zeros() as usize) }
    })
}

/// A bit for each byte that is in [`CORE`]. The compiler can vectorise arithmetic, but not a look-up.
fn core_bits(window: &[u8; WINDOW]) -> u64 {
    /// Multiplying by this gathers the lowest bits of eight bytes in the highest byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut flags = [0; WINDOW];
    for (flag, byte) in flags.iter_mut().zip(window) {
        let is_letter = (byte | 0x20).wrapping_sub(b'a') < 26;
        let is_digit = byte.wrapping_sub(b'0') < 10;
        *flag = u8::from(is_letter | is_digit | (*byte == b'_') | (*byte == b'-'));
    }
    let eights = flags.as_chunks().0.iter().rev();
    eights.fold(0, |bits, eight| bits << 8 | u64::from_le_bytes(*eight).wrapping_mul(GATHER) >> 56)
}

fn padded(text: &[u8]) -> [u8; WINDOW] {
    let mut window = [0; WINDOW];
    window[..text.len()].copy_from_slice(text);
    window
}

/// Whether a core is short words, with no digit and not the capitals that a random text would have.
fn is_plain(core: &[u8]) -> bool {
    const LONGEST_WORD: usize = 19;
    let has_short_words =
        || core.split(|byte| matches!(byte, b'_' | b'-')).all(|run| run.len() <= LONGEST_WORD);
    !core.iter().any(u8::is_ascii_digit)
        && (core.len() <= LONGEST_WORD || has_short_words())
        && (core.iter().filter(|byte| byte.is_ascii_uppercase()).count() < 6
            || !core.iter().any(u8::is_ascii_lowercase))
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
        [.., last] => !IDENTIFIER[usize::from(*last)],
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
    let is_long_with_digit = |run: &[u8]| run.len() >= 14 && run.iter().any(u8::is_ascii_digit);
    if own.len() < SHORTEST_MARKED
        || !own
            .as_bytes()
            .split(|byte| !IDENTIFIER[usize::from(*byte)] || *byte == b'_')
            .any(is_long_with_digit)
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
    // The first tag is short, and most words end this search before they are measured.
    word.bytes().take(12).find(|byte| !byte.is_ascii_alphanumeric()).filter(is_in_core)?;
    let token = &word[..word.bytes().take_while(is_in_core).count()];
    let is_tag = |run: &&str| {
        (2..=11).contains(&run.len())
            && run.starts_with(char::is_alphabetic)
            && !has_both_cases(run)
    };
    let tags = Vec::from_iter(runs(token).take(3).take_while(is_tag));
    let body = token.get(tags.iter().map(|tag| tag.len() + 1).sum::<usize>()..)?;
    let has_tag = |list| tags.iter().any(|tag| is_among(list, tag));
    if body.len() < 20 {
        return None;
    }
    let first_run = runs(body).next()?.len();
    let is_long = if tags.last()?.ends_with("key") || has_tag(SECRET_PREFIXES) {
        first_run >= 20 || (body.len() >= 32 && !is_hex(body) && has_both_cases(body))
    } else {
        let is_mixed = has_both_cases(body) && body.contains(char::is_numeric);
        // A hash follows a hyphen in the name of many a file or an image.
        let is_of_long_runs = runs(body).all(|run| run.len() >= 20)
            && !token.contains('-')
            && body.contains(char::is_numeric);
        let is_base64url =
            body.len() >= 36 && runs(body).all(|run| run.len() < 8 || has_both_cases(run));
        // Ids have a noun for a prefix more often than tokens do.
        let is_abbreviated = tags.iter().all(|tag| {
            tag.len() <= 4 && pronounced_bytes(tag) == 0 || !tag.contains(char::is_lowercase)
        });
        let shortest_of_one_case = if is_abbreviated { 32 } else { 40 };
        (is_mixed && (first_run >= 28 || is_base64url))
            || (is_of_long_runs && body.len() >= shortest_of_one_case)
    };
    if !is_long || has_tag(ID_PREFIXES) || !is_random(body) || is_masked(body) {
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
