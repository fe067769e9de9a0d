//! Finds where the agent says that something did not work, or that it went back on it.

use std::sync::LazyLock;

use super::outline::split_line;
use super::phrases::Phrases;
use super::sentences::{normalise, span};

const SETBACKS: &[&str] = &[
    "reverted|reverting|abandoned|abandoning|backfired",
    "ill|will|me revert|undo",
    "rolled|rolling|backed|backing ..2 back|out",
    "dead end",
    "didnt|doesnt|wont|not ..1 work|help|compile|allow|support",
    "made ..2 worse",
    "no effect|difference|luck",
    "i|we cant|cannot|couldnt",
    "i|we could|can not",
    "cant|cannot|couldnt be? use|used|run|start|reach|access|find|install|push|merge",
    "isnt|arent|not available|installed|supported|allowed|permitted|possible",
    "is|are|was|were unavailable|unsupported|unstable|blocked|rejected|protected|denied",
    "different|another|other approach",
    "im|ill|am|will fall|falling back",
];

static PHRASES: LazyLock<Phrases> = LazyLock::new(|| Phrases::new([SETBACKS]));

/// The first sentence that tells of a setback, with the rest of its line, which says what was done about it.
pub(crate) fn find(message: &str) -> Option<&str> {
    message.lines().find_map(|line| {
        let sentence =
            split_line(line).find(|sentence| PHRASES.find(&normalise(sentence)).has(0))?;
        Some(line[span(line, sentence).start..].trim_end())
    })
}
