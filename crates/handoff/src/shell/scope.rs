//! How much a check covers, so that one run can be compared with another.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::checks::Ecosystem;
use super::program::program;

/// Flags and variables that change how a check reports or runs, and not what it looks at.
const INCIDENTAL: [&str; 31] = [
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
    "--no-header",
    "--nocapture",
    "--no-fail-fast",
    "--exit-status",
    "--watch",
    "--run",
    "--offline",
    "--locked",
    "--noEmit",
    "--pretty",
    "--fix",
    "--write",
    "-y",
    "CI",
    "NO_COLOR",
    "FORCE_COLOR",
    "RUST_BACKTRACE",
    "RUST_LOG",
    "DEBUG",
    "GOCACHE",
];

/// Incidental flags that take a value.
const INCIDENTAL_WITH_VALUE: [&str; 13] = [
    "--reporter",
    "--tb",
    "--timeout",
    "-timeout",
    "-count",
    "--message-format",
    "--output-format",
    "--test-threads",
    "--workers",
    "--interval",
    "--json",
    "--jq",
    "-j",
];

/// Flags that pick some of the packages or files.
const PARTS: [&str; 9] =
    ["-p", "--package", "--filter", "-w", "--lib", "--doc", "--test", "--changed", "-short"];

/// Flags that pick tests by name.
const NAMES: [&str; 7] = ["-k", "-run", "-t", "--grep", "--lf", "--testNamePattern", "-Dtest"];

/// How many operands are treated as paths. Further ones are compared whole, like any other operand.
const MAX_PATHS: usize = 12;

/// What one run of a check covers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct CheckScope {
    /// Hashes of the program, its other operands and its filters. Each one more makes it narrower.
    limits: Vec<u32>,
    /// The files and folders that it is confined to, if any.
    paths: Vec<String>,
    /// Hashes of its other flags and variables, any of which may bring out a failure of its own.
    conditions: Vec<u32>,
    /// It runs only the tests with certain names.
    pub(crate) is_handpicked: bool,
    /// It is a task for one of a project's languages.
    is_subtask: bool,
    pub(crate) ecosystem: Ecosystem,
}

impl CheckScope {
    pub(super) fn of(words: &[String], assignments: &[String]) -> Self {
        let hash = |word: &str| xxh3_64(word.as_bytes()) as u32;
        let mut scope = Self { ecosystem: Ecosystem::of(words), ..Self::default() };
        scope.is_subtask = Ecosystem::of_task(words).is_some();
        scope.limits.push(hash(&program(words)));
        let mut rest = words.iter().skip(1).map(String::as_str);
        while let Some(word) = rest.next() {
            let is_by_name = NAMES.contains(&name(word)) || word.contains("::");
            scope.is_handpicked |= is_by_name;
            if INCIDENTAL_WITH_VALUE.contains(&word) {
                rest.next();
            } else if matches!(word, "run" | "." | "./..." | "true" | "false")
                || is_incidental(word)
            {
                continue;
            } else if is_path(word) && scope.paths.len() < MAX_PATHS {
                let path = word.trim_start_matches("./").trim_end_matches("...");
                scope.paths.push(path.trim_end_matches('/').replace("::", "/"));
            } else if !word.starts_with('-') || is_by_name || PARTS.contains(&name(word)) {
                scope.limits.push(hash(word));
            } else {
                scope.conditions.push(hash(word));
            }
        }
        let variables = assignments.iter().filter(|word| !is_incidental(word));
        scope.conditions.extend(variables.map(|word| hash(word)));
        scope
    }

    /// Whether it names anything beyond its program and subcommand to confine it.
    pub(crate) fn is_partial(&self) -> bool {
        self.is_handpicked || self.is_subtask || !self.paths.is_empty() || self.limits.len() > 2
    }

    /// Whether both name the same things, under whatever conditions.
    pub(crate) fn has_same_target(&self, other: &CheckScope) -> bool {
        self.limits == other.limits && self.paths == other.paths
    }

    pub(crate) fn has_same_conditions(&self, other: &CheckScope) -> bool {
        self.conditions == other.conditions
    }

    pub(crate) fn has_same_program(&self, other: &CheckScope) -> bool {
        self.limits.first() == other.limits.first()
    }

    /// Whether they name a file or a folder in common.
    pub(crate) fn shares_path(&self, other: &CheckScope) -> bool {
        let is_shared = |own: &String| {
            other
                .paths
                .iter()
                .any(|path| own.ends_with(path.as_str()) || path.ends_with(own.as_str()))
        };
        self.paths.iter().any(is_shared)
    }

    /// Whether both are confined to files or folders, and none of one's lies in the other's.
    pub(crate) fn is_apart_from(&self, other: &CheckScope) -> bool {
        let overlaps = |own: &String| {
            other
                .paths
                .iter()
                .any(|path| own.contains(path.as_str()) || path.contains(own.as_str()))
        };
        !self.paths.is_empty() && !other.paths.is_empty() && !self.paths.iter().any(overlaps)
    }

    /// Whether it runs all that the other does, as `cargo test` does for `cargo test parser`.
    pub(crate) fn covers(&self, other: &CheckScope) -> bool {
        let is_within = |path: &String| {
            let mut rests = self.paths.iter().filter_map(|own| path.strip_prefix(own.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.limits.iter().all(|limit| other.limits.contains(limit))
            && (self.paths.is_empty()
                || (!other.paths.is_empty() && other.paths.iter().all(is_within)))
            && other.conditions.iter().all(|condition| self.conditions.contains(condition))
    }
}

/// A flag or a variable without its value.
pub(super) fn name(word: &str) -> &str {
    word.split('=').next().unwrap_or_default()
}

pub(super) fn is_incidental(word: &str) -> bool {
    INCIDENTAL.contains(&name(word)) || INCIDENTAL_WITH_VALUE.contains(&name(word))
}

fn is_path(word: &str) -> bool {
    (word.contains(['/', '.']) || matches!(word, "tests" | "src")) && !word.starts_with(['-', '@'])
}
