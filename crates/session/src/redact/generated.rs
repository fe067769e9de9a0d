//! Finds the long random values that have neither a vendor's format nor a credential's name, by where
//! they stand: near a [mention](super::mentions), or where programs are given their keys.

use std::ops::Range;

use super::Secret;
use super::lead::Lead;
use super::mentions::Mention;
use super::shape::{
    Shape, has_any, has_both_cases, is_among, is_fingerprint, is_hex, is_identifier, runs, words,
};
use super::values::{Value, without_gutter};
use super::vocabulary::{CLIENT_WORDS, HARMLESS_KINDS, KEY_SEGMENTS, PUBLIC_THINGS, VALUE_FIELDS};

/// Shorter values are too often ids, and longer ones data.
const LENGTHS: Range<usize> = 16..200;

const WALLET_KEY_LENGTH: usize = "0x".len() + 64;

/// How far after a word about logging in, which is weak evidence, a key is looked for.
const MAX_LOGIN_GAP_BYTES: usize = 32;

/// Looks at each value in a word such as `user:value`, `name=value` or a URL.
pub(super) fn find_in(text: &str, word: &str, mentions: &[Mention], found: &mut Vec<Secret>) {
    if word.len() > 2 * LENGTHS.end || !word.bytes().any(|byte| byte.is_ascii_digit()) {
        return;
    }
    // A word is all ASCII, and splitting it as bytes is quicker.
    let mut start = 0;
    for bytes in word.as_bytes().split(|byte| matches!(byte, b'=' | b':' | b'|')) {
        let piece = word[start..][..bytes.len()].trim_end_matches('.');
        start += bytes.len() + 1;
        if let Some(address) = piece.strip_prefix("//") {
            found.extend(
                key_in_path(address).map(|key| Secret::in_context("key in a URL", text, key)),
            );
        } else if is_opaque(piece) {
            let mut secret = Secret::in_context("key", text, piece);
            let rest = &text[secret.range.end..];
            secret.range.end += rest.bytes().take(2).take_while(|byte| *byte == b'=').count();
            if is_key(text, &secret.range, mentions) {
                found.push(secret);
            }
        }
    }
}

/// The segment of a URL's path that is a key. An id follows a noun, and never the version of an API.
fn key_in_path(address: &str) -> Option<&str> {
    let is_version = |segment: &str| matches!(segment.as_bytes(), [b'v', b'0'..=b'9']);
    let mut pairs = address.split('/').zip(address.split('/').skip(1));
    let (_, key) = pairs.find(|(before, own)| {
        is_opaque(own)
            && (is_version(before) || has_any(KEY_SEGMENTS, before))
            && Shape::of(own) == Shape::Random
    })?;
    Some(key)
}

/// Whether the value is all of a piece, as a path, a file's name and an id with a prefix are not.
fn is_opaque(value: &str) -> bool {
    let has_prefix = || {
        let letters = value.bytes().take_while(u8::is_ascii_lowercase).count();
        letters >= 2 && value[letters..].starts_with(['_', '-', '/', '.']) && !is_hex(value)
    };
    let is_path = || value.contains('/') && value.contains(['.', '-', '_', '%']);
    let is_file = || value.rsplit_once('.').is_some_and(|(_, ending)| ending.len() < 8);
    // In a name with a hash at its end, the long run is in one case.
    let is_body = |run: &str| {
        run.len() == value.len() || (run.len() >= 12 && has_both_cases(run) && !is_identifier(run))
    };
    LENGTHS.contains(&value.len())
        && !value.starts_with(['-', '/'])
        && !has_prefix()
        && value.bytes().any(|byte| byte.is_ascii_digit())
        && (is_hex(value) || (!is_path() && !is_file() && runs(value).any(is_body)))
}

fn is_key(text: &str, range: &Range<usize>, mentions: &[Mention]) -> bool {
    let lead = Lead::at_end_of(&text[..range.start]);
    let value = Value::of_length(&text[range.start..], range.len());
    let (before, after) =
        mentions.split_at(mentions.partition_point(|own| own.range.end <= range.start));
    let is_near = |own: &&Mention| own.surroundings(text).contains(&range.start);
    let is_expected = is_given_to_program(&lead, value.text)
        || is_offered(&lead, &value)
        || before.iter().rev().take(4).filter(is_near).any(|mention| {
            // A long name may run into the value.
            let Some(gap) = text.get(mention.range.end..range.start) else { return false };
            (mention.sense.is_some() || (gap.len() <= MAX_LOGIN_GAP_BYTES && !gap.contains('\n')))
                && is_meant(mention.is_sure(), gap, &lead, &value)
        })
        || after.first().filter(is_near).is_some_and(|mention| {
            let gap = &text[range.end.min(mention.range.start)..mention.range.start];
            mention.is_sure()
                && has_both_cases(value.text)
                && !lead.is_assignment()
                && !gap.contains(['.', ';'])
        });
    is_expected
        && !lead.is_of_public_value()
        && !is_public(value.text)
        && !value.after.starts_with("...")
        && Shape::of(value.text) == Shape::Random
}

/// Whether the value is made as a number, a wallet's address or a public key is.
fn is_public(value: &str) -> bool {
    /// How SSH keys, certificates and the ids of IPFS begin.
    const PUBLIC_STARTS: [&str; 3] = ["AAAA", "MII", "Qm"];
    let is_number = value.starts_with("0x") && value.len() < WALLET_KEY_LENGTH;
    let is_base58 = |c: char| c.is_ascii_alphanumeric() && !"0OIl".contains(c);
    let is_address = matches!(value.len(), 34 | 43 | 44 | 46) && value.chars().all(is_base58);
    is_number
        || is_address
        || is_fingerprint(value)
        || PUBLIC_STARTS.iter().any(|start| value.starts_with(start))
}

/// Whether the value is a word of a sentence or a command, and is longer than ids of its kind are.
fn is_offered(lead: &Lead<'_>, value: &Value<'_>) -> bool {
    value.text.len() >= 40
        && lead.line.ends_with(' ')
        && (lead.joint == " " || lead.has_copula)
        && lead.label.starts_with(char::is_lowercase)
        && has_both_cases(value.text)
        && !value.text.contains(['+', '/', '=', '%'])
}

/// Whether the value is in an argument, a flag, a header or a variable that may well take a key.
fn is_given_to_program(lead: &Lead<'_>, value: &str) -> bool {
    // Ids and digests, which are given in the same ways, are mostly hexadecimal.
    let is_unlike_id = value.len() >= 20 && !is_hex(value);
    if let Some(callee) = lead.callee() {
        let own = callee.rsplit(['.', ':']).next().unwrap_or(callee);
        let is_constructor = own.starts_with(char::is_uppercase);
        let is_lookup =
            words(own).next().is_some_and(|verb| is_among(&["get", "find", "delete"], verb));
        let sets_up =
            has_any(CLIENT_WORDS, own) || (is_constructor && (is_unlike_id || value.len() == 32));
        return sets_up
            && !is_lookup
            && !has_any(PUBLIC_THINGS, own)
            && !has_any(HARMLESS_KINDS, own);
    }
    if lead.is_short_flag() {
        // Git takes a commit, and Docker a container, after nearly any flag.
        let may_be_key =
            matches!(value.len(), 32 | 36) && matches!(lead.label, "-k" | "-t" | "-a" | "-p");
        return is_unlike_id || may_be_key;
    }
    let is_header = lead.label.starts_with("x-") || lead.label.starts_with("X-");
    let is_variable = lead.label.contains('_') && !lead.label.contains(char::is_lowercase);
    let is_wallet_key = value.starts_with("0x") && value.len() == WALLET_KEY_LENGTH;
    let is_setting = (is_header || is_variable) && lead.is_assignment();
    (is_setting || lead.label == "--value") && (is_unlike_id || is_wallet_key)
}

/// Whether a mention is of the value that follows this gap. The more the value looks like a digest, the
/// closer it has to be.
fn is_meant(is_sure: bool, gap: &str, lead: &Lead<'_>, value: &Value<'_>) -> bool {
    let is_digest = is_hex(value.text);
    let is_uuid_or_commit = is_digest && matches!(value.text.len(), 36 | 40);
    if words(lead.label).last().is_some_and(|own| is_among(VALUE_FIELDS, own)) {
        return is_sure || !is_uuid_or_commit;
    }
    let Some((rest_of_line, below)) = gap.split_once('\n') else {
        let is_introduced = lead.joint.contains([':', '>']) || lead.has_copula;
        return match (is_sure, is_uuid_or_commit) {
            (true, true) => is_introduced,
            (true, false) => !is_digest || !gap.contains("\\n"),
            (false, _) => !is_digest || (lead.has_copula && value.text.len() == 32),
        };
    };
    let content = without_gutter(lead.line);
    let is_alone = !content.contains(char::is_lowercase)
        && (value.ends_line() || value.after.starts_with(['"', '\'']));
    let ends_its_line = !rest_of_line.trim_end().contains(' ') || rest_of_line.ends_with(':');
    if is_digest {
        let is_next =
            !below[..below.len().saturating_sub(lead.line.len())].contains(char::is_alphabetic);
        let is_listed = is_sure && rest_of_line.ends_with(':') && content.starts_with(' ');
        return ends_its_line
            && is_next
            && (is_alone || is_listed)
            && (is_sure || !is_uuid_or_commit);
    }
    (is_sure || ends_its_line) && (is_alone || content.starts_with([' ', '\t']))
}
