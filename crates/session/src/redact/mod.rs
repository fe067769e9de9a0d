//! Removes secrets from text, by known patterns and by what stands around them.
//!
//! Entropy is not used: it misses keys with plain bodies, and eats hashes and identifiers.

mod patterns;
mod values;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use patterns::{PATTERNS, SecretPattern, VALUE};
use regex_automata::meta::Regex;
use regex_automata::util::captures::Captures;
use regex_automata::util::syntax;

/// The placeholder for a secret.
pub const REDACTED: &str = "[REDACTED]";

/// The version of the patterns. Raise it whenever more is redacted, so that the archive is redacted
/// again.
pub const REDACTION_VERSION: u16 = 2;

/// Which patterns are applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Patterns {
    All,
    /// Only those of near-certain shape. A mistake in text that has no other copy cannot be undone.
    Certain,
}

/// The text with each secret replaced by [`REDACTED`].
pub fn redact(text: &str) -> Cow<'_, str> {
    redact_by(Patterns::All, text)
}

pub(crate) fn redact_by(patterns: Patterns, text: &str) -> Cow<'_, str> {
    let is_bulk = REDACTED_BYTES.load(Relaxed) > MAX_NFA_BYTES
        || REDACTED_BYTES.fetch_add(text.len(), Relaxed) + text.len() > MAX_NFA_BYTES;
    let (prefilter, owners) = if is_bulk { &*DFA_PREFILTER } else { &*NFA_PREFILTER };
    let mut secrets: Vec<Range<usize>> = Vec::new();
    // How far each pattern has been searched for.
    let mut searched = [0; PATTERNS.len()];
    for literal in prefilter.find_overlapping_iter(text) {
        let index = owners[literal.pattern()];
        let is_applied = patterns == Patterns::All || index < patterns::CERTAIN;
        if !is_applied || literal.start() < searched[index] {
            continue;
        }
        let pattern = &PATTERNS[index];
        let part = if pattern.spans_lines { 0..text.len() } else { line_at(text, literal.start()) };
        searched[index] = part.end;
        let found = COMPILED[index]
            .get_or_init(|| compile(pattern))
            .captures_iter(text[part.clone()].as_bytes());
        let rest = &text[part.start..];
        let found = found.filter_map(|captures| secret_in(pattern, rest, &captures));
        secrets.extend(found.map(|secret| part.start + secret.start..part.start + secret.end));
    }
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_unstable_by_key(|secret| secret.start);
    let mut kept = String::with_capacity(text.len());
    let mut done = 0;
    for secret in secrets {
        if secret.start >= done {
            kept.push_str(&text[done..secret.start]);
            kept.push_str(REDACTED);
        }
        done = done.max(secret.end);
    }
    Cow::Owned(kept + &text[done..])
}

/// How much text a run redacts with the NFA. Up to here, building the DFA would take longer than it
/// saves.
const MAX_NFA_BYTES: usize = 128 << 10;

static REDACTED_BYTES: AtomicUsize = AtomicUsize::new(0);
static NFA_PREFILTER: LazyLock<(AhoCorasick, Vec<usize>)> =
    LazyLock::new(|| prefilter(AhoCorasickKind::NoncontiguousNFA));
static DFA_PREFILTER: LazyLock<(AhoCorasick, Vec<usize>)> =
    LazyLock::new(|| prefilter(AhoCorasickKind::DFA));

/// An automaton for every pattern's prefilter literals, and for each literal the index of its
/// pattern.
fn prefilter(kind: AhoCorasickKind) -> (AhoCorasick, Vec<usize>) {
    let patterns = PATTERNS.iter().enumerate();
    let (literals, owners): (Vec<&str>, _) = patterns
        .flat_map(|(index, pattern)| pattern.literals.iter().map(move |literal| (*literal, index)))
        .unzip();
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(kind)).prefilter(false).dense_depth(1);
    (builder.build(literals).expect("literals are constants"), owners)
}

fn line_at(text: &str, at: usize) -> Range<usize> {
    let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
    start..text[at..].find('\n').map_or(text.len(), |length| at + length)
}

static COMPILED: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

fn compile(pattern: &SecretPattern) -> Regex {
    // As Unicode patterns these take a hundred times longer to compile, and with the engine's own
    // prefilter, which ours has made needless for a single line, twice as long.
    Regex::builder()
        .syntax(syntax::Config::new().unicode(false).utf8(false))
        .configure(Regex::config().utf8_empty(false).auto_prefilter(pattern.spans_lines))
        .build(&pattern.regex.replace("VALUE", VALUE))
        .expect("each pattern is tested on its samples")
}

fn secret_in(pattern: &SecretPattern, text: &str, captures: &Captures) -> Option<Range<usize>> {
    let whole = captures.get_match()?;
    let secret = captures.iter().flatten().last()?;
    let value = text.get(secret.range())?;
    let before = text.get(whole.start()..secret.start)?;
    let after = &text[secret.end..];
    if value.starts_with(REDACTED) || !(pattern.is_secret)(before, value, after) {
        return None;
    }
    Some(secret.range())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_pattern_catches_its_samples() {
        for pattern in PATTERNS {
            for (text, secret) in pattern.samples {
                let own = compile(pattern)
                    .captures_iter(text.as_bytes())
                    .next()
                    .and_then(|c| secret_in(pattern, text, &c));
                assert!(own.is_some_and(|range| text[range].contains(secret)), "{text}");
                let redacted = redact(text);
                assert!(!redacted.contains(secret), "{redacted}");
                assert_eq!(redact(&redacted), redacted);
                let among = redact(&format!("a key\n{text}\n\n{text}")).into_owned();
                assert!(!among.contains(secret), "{among}");
            }
        }
    }

    #[test]
    fn a_value_is_taken_whole() {
        assert_eq!(redact("PASSWORD=abc,def;ghi make"), "PASSWORD=[REDACTED] make");
    }

    #[test]
    fn only_the_secret_goes() {
        assert_eq!(
            redact("psql postgres://app:pw@db/shop -c x"),
            "psql postgres://app:[REDACTED]@db/shop -c x"
        );
        assert_eq!(redact("API_KEY=\"größe\" make"), "API_KEY=\"[REDACTED]\" make");
    }

    #[test]
    fn identifiers_hashes_paths_and_code_survive() {
        for text in [
            "commit 98f9e8324b17cb4b06b79272775f8ed02ec071e5 in 019eecb9-cc3a-73c2-814a-dd4f8ced7545",
            "src/auth/token_store/refresh_token.rs:12:5 and task-management-dashboard-component",
            "fn login(password: String, token: &str) -> Option<Token>",
            "let token = next_token; const apiKey = process.env.API_KEY;",
            "password = get_password(user)\nif token == other {",
            "self.password = password\n",
            "export GITHUB_TOKEN=$(gh auth token) API_KEY=${API_KEY} PWD=/home/dev/shop",
            "--- PASS: TestRefresh (0.00s)\nmax_tokens: 4096",
            "Token::Word and SyntaxError: Unexpected token: identifier",
            "git@github.com:acme/shop.git ssh://git@example.com:22/shop http://localhost:3000/@acme",
            "docker login --password-stdin; mkdir -p a/b; mysql -u root -p shop",
            "GOOGLE_APPLICATION_CREDENTIALS=/etc/gcp/key.json",
            "the password is stored in the keychain; Authorization: Bearer $TOKEN",
            "pip install sk-learn npm_config_registry hf_hub_download",
            "src/token:12:5 pass=12 fail=0 FOREIGN_KEY=user_id TOKEN_URL=https://example.com MAX_TOKENS=9",
            "password = sha256(pw)\nunexpected token: \"}\"\nconnect(user=name, password=password)",
        ] {
            assert_eq!(redact(text), text);
        }
    }
}
