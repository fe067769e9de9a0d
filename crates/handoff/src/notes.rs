//! What a model adds to a handoff, and the account of how it came to be there.

use schemars::JsonSchema;
use segue_session::Line;
use serde::{Deserialize, Serialize};

/// Written by a model. Its quotation stands at its line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Note {
    pub kind: NoteKind,
    pub text: String,
    pub reason: Option<String>,
    pub line: Line,
    pub quote: String,
}

/// In the order in which they are printed.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    Goal,
    Step,
    Next,
    Rule,
    Decision,
    DeadEnd,
    Finding,
}

/// An item of the model's that failed a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Rejection {
    pub text: String,
    pub line: Option<Line>,
    pub why: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Refinement {
    pub usage: Usage,
    /// Why the handoff has nothing of the model's, if the back end failed.
    pub failure: Option<String>,
    pub notes: Vec<Note>,
    pub rejected: Vec<Rejection>,
    /// The standing rules that segue found without a model.
    pub rules_found: usize,
    /// Those of them that the model gave too.
    pub rules_kept: usize,
    /// Those that it dropped, which are in the handoff all the same.
    pub rules_restored: usize,
}

/// What one run of a command spent.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// With its model and its address.
    pub backend: String,
    pub calls: usize,
    /// Those that gave no answer, and may have been charged all the same.
    pub failed_calls: usize,
    /// Chunks that an earlier run had paid for.
    pub cached_chunks: usize,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// The back end gave no counts for some call, so those are o200k tokens.
    pub estimated: bool,
}

impl NoteKind {
    /// Every kind, in the order in which they are printed.
    pub const ALL: [Self; 7] = [
        Self::Goal,
        Self::Step,
        Self::Next,
        Self::Rule,
        Self::Decision,
        Self::DeadEnd,
        Self::Finding,
    ];

    /// The label before a note of this kind.
    pub fn label(self) -> &'static str {
        ["Goal", "Current step", "Next", "Rule", "Decision", "Dead end", "Finding"][self as usize]
    }

    /// The kind's name in JSON.
    pub fn name(self) -> &'static str {
        ["goal", "step", "next", "rule", "decision", "dead_end", "finding"][self as usize]
    }
}
