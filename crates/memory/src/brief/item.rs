//! A memory that is ready to be told.

use std::cell::OnceCell;

use jiff::Timestamp;
use segue_handoff::quote;
use segue_session::{hash, tokens};

use crate::line::MemoryLine;
use crate::verdict::Verdict;
use crate::{Author, Freshness, Memory, MemoryId, Named, Status};

/// Where a text is cut.
const TEXT_BYTES: usize = 360;

/// Where a pin's is, which is meant to be read whole.
const PIN_BYTES: usize = 1200;

/// One memory's line in a brief or a reminder.
pub struct BriefItem {
    pub id: MemoryId,
    pub line: String,
    pub(super) freshness: Freshness,
    /// A hash of what a session would want to hear again if it changed.
    pub(super) state: u64,
    pub(super) is_pinned: bool,
    /// It goes under the journal's heading.
    pub(super) is_from_journal: bool,
    is_correction: bool,
    /// The start of its text, as any quotation of it has that.
    opening: String,
    /// Counted only if there may be room for it.
    tokens: OnceCell<usize>,
}

impl BriefItem {
    /// `project` names the project that it is about, if that is another.
    pub fn new(memory: &Memory, verdict: &Verdict, project: Option<&str>, now: Timestamp) -> Self {
        let max_bytes = if memory.pinned { PIN_BYTES } else { TEXT_BYTES };
        let is_active = memory.status == Status::Active;
        let is_outgrown = is_active && verdict.freshness == Freshness::Stale;
        Self {
            id: memory.id.clone(),
            line: MemoryLine { memory, verdict, project, now }.write(max_bytes),
            freshness: verdict.freshness,
            state: hash(&(&memory.text, &memory.reason, memory.status.name(), is_outgrown)),
            is_pinned: memory.pinned && is_active,
            is_from_journal: memory.author == Author::Repository && !memory.pinned,
            is_correction: false,
            opening: quote::opening(&memory.text, 400),
            tokens: OnceCell::new(),
        }
    }

    /// The item for a session that was told of the memory as it stood before.
    pub(super) fn into_correction(self, memory: &Memory) -> Self {
        let change = match (memory.status, &memory.superseded_by) {
            (Status::Active, _) => "Changed".into(),
            (Status::Superseded, Some(successor)) => format!("Superseded by {successor}"),
            (status, _) => format!("No longer holds ({})", status.name()),
        };
        let line = self.line.replacen("- ", &format!("- **{change}:** "), 1);
        Self { line, is_correction: true, tokens: OnceCell::new(), ..self }
    }

    /// Whether a document makes it needless, by quoting the same words.
    pub(super) fn is_quoted_in(&self, document: &str) -> bool {
        !self.is_pinned && !self.is_correction && document.contains(&self.opening)
    }

    pub(super) fn tokens(&self) -> usize {
        *self.tokens.get_or_init(|| tokens::count(&self.line))
    }
}
