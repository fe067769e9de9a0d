//! Regular expressions that cost nothing until they are needed. Compiling them is most of a hook's time.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use regex::{Match, Regex};

/// How much text is prefiltered, after which the compiled pattern is quicker.
const MAX_HINTED_BYTES: usize = 128 << 10;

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
macro_rules! hinted {
    ($hints:expr, $($part:expr),+ $(,)?) => {{
        static PATTERN: $crate::Hinted = $crate::Hinted::new($hints, &[$($part),+]);
        &PATTERN
    }};
}

/// A pattern that is not compiled until a text holds one of its prefilter literals.
pub struct Hinted {
    /// The prefilter literals, in lower case, with `|` between them.
    hints: &'static str,
    parts: &'static [&'static str],
    compiled: OnceLock<Regex>,
    bytes: AtomicUsize,
}

impl Hinted {
    pub const fn new(hints: &'static str, parts: &'static [&'static str]) -> Self {
        Self { hints, parts, compiled: OnceLock::new(), bytes: AtomicUsize::new(0) }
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
        let has_hint = || {
            let lowered = text.to_ascii_lowercase();
            self.hints.split('|').any(|hint| lowered.contains(hint))
        };
        debug_assert!(
            has_hint() || !compiled().is_match(text),
            "the hints {} miss {text:?}",
            self.hints
        );
        let is_due = self.compiled.get().is_some()
            || self.bytes.fetch_add(text.len(), Relaxed) + text.len() > MAX_HINTED_BYTES;
        (is_due || has_hint()).then(compiled)
    }
}
