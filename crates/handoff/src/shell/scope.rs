//! How much a check covers, so that one run can be compared with another.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Flags and variables that change how a check reports or runs, and not what it looks at.
const INCIDENTAL: [&str; 30] = [
    "--",
    "-q",
    "-v",
    "-vv",
    "-x",
    "-s",
    "--quiet",
    "--verbose",
    "--silent",
    "--color",
    "--no-color",
    "--reporter",
    "--tb",
    "--nocapture",
    "--no-fail-fast",
    "--timeout",
    "-timeout",
    "-count",
    "--run",
    "--offline",
    "--locked",
    "--noEmit",
    "--pretty",
    "--message-format",
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "DEBUG",
];

/// Flags that pick some of the packages or files.
const PARTS: [&str; 9] =
    ["-p", "--package", "--filter", "-w", "--lib", "--doc", "--test", "--changed", "-short"];

/// Flags that pick tests by name.
const NAMES: [&str; 7] = ["-k", "-run", "-t", "--grep", "--lf", "--testNamePattern", "-Dtest"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Scope {
    /// Hashes of the program, its operands and its filters. Each one more makes it narrower.
    limits: Vec<u32>,
    /// Hashes of its other flags and variables, any of which may bring out a failure of its own.
    conditions: Vec<u32>,
    /// It runs only the tests with certain names.
    pub(crate) is_handpicked: bool,
}

impl Scope {
    pub(super) fn of(words: &[String], assignments: &[String]) -> Self {
        let hash = |word: &str| xxh3_64(word.as_bytes()) as u32;
        let name = |word: &'_ str| word.split('=').next().unwrap_or_default().to_owned();
        let mut scope = Self::default();
        for word in
            words.iter().filter(|word| !matches!(word.as_str(), "run" | "." | "./..." | "--"))
        {
            let is_by_name = NAMES.contains(&&*name(word)) || word.contains("::");
            scope.is_handpicked |= is_by_name;
            if !word.starts_with('-') || is_by_name || PARTS.contains(&&*name(word)) {
                scope.limits.push(hash(word));
            } else if !INCIDENTAL.contains(&&*name(word)) {
                scope.conditions.push(hash(word));
            }
        }
        scope.conditions.extend(
            assignments
                .iter()
                .filter(|word| !INCIDENTAL.contains(&&*name(word)))
                .map(|word| hash(word)),
        );
        scope
    }

    /// Whether both name the same things, under whatever conditions.
    pub(crate) fn has_same_target(&self, other: &Scope) -> bool {
        self.limits == other.limits
    }

    /// Whether it runs all that the other does, as `cargo test` does for `cargo test parser`.
    pub(crate) fn covers(&self, other: &Scope) -> bool {
        self.limits.iter().all(|limit| other.limits.contains(limit))
            && other.conditions.iter().all(|condition| self.conditions.contains(condition))
    }
}
