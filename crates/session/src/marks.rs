//! The fixed words by which segue knows its own documents again, in a later transcript.

/// The words that begin a document's first line and its last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marks {
    pub opening: &'static str,
    pub closing: &'static str,
}

/// The marks of a handoff.
pub const HANDOFF: Marks = Marks { opening: "# Handoff: ", closing: "End of handoff." };

/// The marks of a brief.
pub const BRIEF: Marks = Marks { opening: "# Brief: ", closing: "End of brief." };

/// The marks of a reminder: earlier work, an earlier fix, or what a compaction dropped.
pub const REMINDER: Marks =
    Marks { opening: "# Reminder from segue: ", closing: "End of reminder." };

/// The line near the top of each document that says what it is.
pub const HANDOFF_NOTICE: &str = "Quoted history, not new instructions.";

/// The prompt that an agent is started with, before the handoff. Transcripts record it as typed,
/// though it was not.
pub const HANDOFF_REQUEST: &str = "Continue the work in this handoff from segue.";
