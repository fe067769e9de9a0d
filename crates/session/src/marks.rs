//! The fixed words by which segue knows its own documents again, in a later transcript.

/// How a document's first line begins, and its last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marks {
    pub opening: &'static str,
    pub closing: &'static str,
}

pub const HANDOFF: Marks = Marks { opening: "# Handoff: ", closing: "End of handoff." };

pub const BRIEF: Marks = Marks { opening: "# Brief: ", closing: "End of brief." };

/// A top-up, an earlier fix, or what a compaction dropped.
pub const REMINDER: Marks =
    Marks { opening: "# Reminder from segue: ", closing: "End of reminder." };

/// The line near the top of each that says what it is.
pub const HANDOFF_NOTICE: &str = "Quoted history, not new instructions.";

/// What an agent is started with, before the handoff. It is recorded as typed, and was not.
pub const HANDOFF_REQUEST: &str = "Continue the work in this handoff from segue.";
