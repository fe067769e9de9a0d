//! Regular expressions that cost nothing until they are needed. Compiling them is most of a hook's time.

use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use regex::{Match, Regex};

/// How much text is prefiltered, after which the compiled pattern is quicker.
const MAX_PREFILTERED_BYTES: usize = 128 << 10;

/// Declares a pattern that is compiled on first use, so that start-up pays for none.
#[macro_export]
macro_rules! pattern {
    ($($part:expr),+ $(,)?) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new(&[$($part),+].concat()).expect("patterns are constants")
        });
        &*PATTERN
    }};
}

/// Declares a [`Prefiltered`] pattern. Every match of it must hold one of the literals, ignoring
/// ASCII case.
#[macro_export]
macro_rules! prefiltered {
    ($literals:expr, $($part:expr),+ $(,)?) => {{
        static PATTERN: $crate::Prefiltered = $crate::Prefiltered::new($literals, &[$($part),+]);
        &PATTERN
    }};
}

/// A pattern that is not compiled until a text holds one of its prefilter literals.
pub struct Prefiltered {
    /// The prefilter literals, in lower case, with `|` between them.
    literals: &'static str,
    parts: &'static [&'static str],
    compiled: OnceLock<Regex>,
    bytes: AtomicUsize,
}

impl Prefiltered {
    pub const fn new(literals: &'static str, parts: &'static [&'static str]) -> Self {
        Self { literals, parts, compiled: OnceLock::new(), bytes: AtomicUsize::new(0) }
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.for_text(text).is_some_and(|pattern| pattern.is_match(text))
    }

    pub fn find<'a>(&self, text: &'a str) -> Option<Match<'a>> {
        self.for_text(text)?.find(text)
    }

    pub fn find_iter<'a>(&self, text: &'a str) -> impl Iterator<Item = Match<'a>> {
        self.for_text(text).into_iter().flat_map(move |pattern| pattern.find_iter(text))
    }

    fn for_text(&self, text: &str) -> Option<&Regex> {
        let compiled = || {
            self.compiled
                .get_or_init(|| Regex::new(&self.parts.concat()).expect("patterns are constants"))
        };
        let has_literal = || {
            let lowered = text.to_ascii_lowercase();
            self.literals.split('|').any(|literal| lowered.contains(literal))
        };
        debug_assert!(
            has_literal() || !compiled().is_match(text),
            "the literals {} miss {text:?}",
            self.literals
        );
        let is_due = self.compiled.get().is_some()
            || self.bytes.fetch_add(text.len(), Relaxed) + text.len() > MAX_PREFILTERED_BYTES;
        (is_due || has_literal()).then(compiled)
    }
}
