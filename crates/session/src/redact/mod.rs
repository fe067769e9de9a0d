//! Finds secrets in text, and removes them.
//!
//! There are four kinds of evidence. A token may have a vendor's [format](formats). A value may be
//! [labelled](labels) with a credential's [name](names), and then its [shape] decides. It may
//! stand where some program or file expects a password, which [patterns] describe. Or it may be so
//! plainly [generated] or [typed] as a password that it only has to be near a [mention](mentions).
//!
//! Randomness alone is little evidence, since hashes and ids have it too.

mod formats;
mod generated;
mod labels;
mod lead;
mod manifests;
mod mentions;
mod names;
mod patterns;
mod prefilter;
#[cfg(test)]
mod samples;
mod shape;
mod tables;
mod tokens;
mod typed;
mod values;
#[rustfmt::skip]
mod vocabulary;

use std::borrow::Cow;
use std::ops::Range;

use labels::Labels;
use mentions::Mention;
use patterns::{PATTERNS, PRIVATE_KEY};
use prefilter::Cue;
use regex_automata::meta::Regex;
use regex_automata::util::syntax;

/// The placeholder for a secret.
pub const REDACTED: &str = "[REDACTED]";

/// The version of the patterns. Raise it whenever they change, so that the archive is redacted again.
pub const REDACTION_VERSION: u16 = 3;

/// The kind of a line that only goes on with the secret on the line before it.
const CONTINUATION: &str = "continuation";

/// Which patterns are applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patterns {
    All,
    /// Only those of near-certain shape. A mistake in text that has no other copy cannot be undone.
    Certain,
}

/// A secret within a text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Secret {
    /// What it seems to be, such as "GitHub token" or "password".
    pub kind: &'static str,
    pub range: Range<usize>,
    /// Its own shape gives it away, whatever stands around it.
    pub is_certain: bool,
}

/// The text with each secret replaced by [`REDACTED`].
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_by(Patterns::All, text)
}

/// The secrets that [`redact`] removes, in order. Of one that is wrapped, this gives the first line.
pub fn secrets_in(text: &str) -> Vec<Secret> {
    let mut secrets = find(Patterns::All, text);
    secrets.retain(|secret| secret.kind != CONTINUATION);
    secrets
}

pub(crate) fn redact_by(patterns: Patterns, text: &str) -> Cow<'_, str> {
    let secrets = find(patterns, text);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for Secret { range, .. } in secrets {
        kept.extend([&text[done..range.start], REDACTED]);
        done = range.end;
    }
    Cow::Owned(kept + &text[done..])
}

/// The secrets in order, none overlapping another.
fn find(patterns: Patterns, text: &str) -> Vec<Secret> {
    let is_all = patterns == Patterns::All;
    let mut found = Vec::new();
    let mut mentions = Vec::new();
    let mut labels = Labels::new(text);
    let mut has_manifest = false;
    // How far each pattern has been searched for.
    let mut searched = [0; PATTERNS.len()];
    prefilter::for_each_cue(text, |cue, literal| match cue {
        Cue::Pattern(index) => {
            if literal.start >= searched[index] && (is_all || PATTERNS[index].is_certain) {
                searched[index] = patterns::search(index, text, literal.start, &mut found);
            }
        }
        _ if !is_all => {}
        Cue::PartOfName => mentions.extend(labels.look_around(literal.start, &mut found)),
        Cue::Translation(sense) => mentions.extend(labels.look_after(literal, sense, &mut found)),
        Cue::Login => mentions.extend(Mention::of_login(text, literal)),
        Cue::Manifest => has_manifest = true,
    });
    for word in tokens::candidates(text) {
        tokens::find_in(text, word.clone(), &mut found);
        if is_all {
            generated::find_in(text, &text[word], &mentions, &mut found);
        }
    }
    typed::find(text, &mentions, &mut found);
    if has_manifest {
        found.extend(manifests::find(text));
    }
    found.retain(|secret| is_all || secret.is_certain);
    with_continuations(patterns, text, merged(found))
}

/// Joins the secrets that overlap. The kind is that of one that is certain, if there is one.
fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.range.start < kept.range.end;
        if overlaps {
            kept.range.end = kept.range.end.max(next.range.end);
            if next.is_certain && !kept.is_certain {
                (kept.kind, kept.is_certain) = (next.kind, true);
            }
        }
        overlaps
    });
    secrets
}

/// Adds the lines onto which long secrets were wrapped. Each is replaced by itself, so that the text
/// keeps its lines.
fn with_continuations(patterns: Patterns, text: &str, secrets: Vec<Secret>) -> Vec<Secret> {
    const SHORTEST_WRAPPED: usize = 20;
    let mut all = Vec::with_capacity(secrets.len());
    let mut secrets = secrets.into_iter().peekable();
    while let Some(secret) = secrets.next() {
        let may_be_wrapped = secret.kind == PRIVATE_KEY
            || (patterns == Patterns::All && secret.range.len() >= SHORTEST_WRAPPED);
        let mut rest = &text[secret.range.end..];
        let next = secrets.peek().map_or(text.len(), |next| next.range.start);
        all.push(secret);
        while may_be_wrapped
            && let Some(line) = values::continuation(rest)
            && let range = range_in(text, line)
            && range.end <= next
        {
            rest = &text[range.end..];
            all.push(Secret { kind: CONTINUATION, range, is_certain: false });
        }
    }
    all
}

impl Secret {
    /// A `value` that is a slice of `text`, and is taken for a secret because of what stands around it.
    fn in_context(kind: &'static str, text: &str, value: &str) -> Self {
        Self { kind, range: range_in(text, value), is_certain: false }
    }
}

/// Where a slice of a text lies in it.
fn range_in(text: &str, slice: &str) -> Range<usize> {
    let start = slice.as_ptr().addr() - text.as_ptr().addr();
    start..start + slice.len()
}

fn line_at(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[at..].find('\n').map_or(text.len(), |length| at + length)
}

/// Compiles a pattern that works on bytes. As a Unicode pattern it would take a hundred times longer,
/// and with the engine's own prefilter, which only a long haystack needs, twice as long.
fn compile(pattern: &str, has_prefilter: bool) -> Regex {
    Regex::builder()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .configure(Regex::config().utf8_empty(false).auto_prefilter(has_prefilter))
        .build(pattern)
        .expect("each pattern is tested on its samples")
}
