//! Whether the code that a memory names is still as it was.

use schemars::JsonSchema;
use segue_code::{Anchor, Comparison};
use serde::{Deserialize, Serialize};

use crate::Freshness;

/// A freshness, with its reason.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Verdict {
    pub freshness: Freshness,
    /// Why, as a phrase.
    pub reason: String,
}

impl Verdict {
    pub fn unknown(reason: impl Into<String>) -> Self {
        Self { freshness: Freshness::Unknown, reason: reason.into() }
    }

    /// The verdict on one anchor. `moved` is the file's path, if that is no longer the anchor's.
    pub(crate) fn of(anchor: &Anchor, comparison: &Comparison, moved: Option<&str>) -> Self {
        let is_whole = anchor.symbol.is_none() && anchor.lines.is_none();
        let (freshness, state) = match comparison {
            Comparison::Same => (Freshness::Current, "is unchanged".into()),
            // There is no telling which part of the file the memory is about.
            Comparison::Changed if is_whole => (Freshness::PossiblyStale, "has changed".into()),
            Comparison::Changed => (Freshness::Stale, "has changed".into()),
            Comparison::Renamed(name) => {
                (Freshness::PossiblyStale, format!("was renamed to {name}"))
            }
            Comparison::FewerCopies => {
                (Freshness::PossiblyStale, "or a copy of those lines has changed".into())
            }
            Comparison::Gone => (Freshness::Stale, "is gone".into()),
            Comparison::Unparsable => {
                (Freshness::PossiblyStale, "is in a file that does not parse".into())
            }
            Comparison::NoGrammar => (
                Freshness::Unknown,
                "cannot be checked by a segue built without the `all-grammars` feature".into(),
            ),
            Comparison::Present => {
                (Freshness::Unknown, "is there, but how it stood then is not known".into())
            }
        };
        let moved = moved.map(|path| format!(", and is now in {path}")).unwrap_or_default();
        Self { freshness, reason: format!("{anchor} {state}{moved}") }
    }

    /// The verdict on a memory, which is as fresh as the least fresh of its anchors.
    pub(crate) fn of_all(verdicts: &[Verdict]) -> Self {
        let Some(freshness) = verdicts.iter().map(|verdict| verdict.freshness).max() else {
            return Self::unknown("it names no code");
        };
        let worst = verdicts.iter().filter(|verdict| verdict.freshness == freshness);
        Self {
            freshness,
            reason: worst.map(|verdict| &*verdict.reason).collect::<Vec<_>>().join("; "),
        }
    }
}

/// What a memory's score is multiplied by. A stale one is still worth finding, if only to be put right.
pub(crate) fn trust(freshness: Freshness) -> f32 {
    match freshness {
        Freshness::Current | Freshness::Unknown => 1.0,
        Freshness::PossiblyStale => 0.95,
        Freshness::Stale => 0.8,
    }
}
