//! Turns a session's events into a handoff. Pure functions: no I/O, no clock, no agent's name.
//!
//! 1. A [`Fold`] takes the events one by one and keeps small [`Facts`] about each.
//! 2. [`Digest::of`] works out from the live facts what still holds: open requests, rules, checks.
//! 3. [`write()`] fits the digest, and what git says ([`WorkingTree`]), into a token budget.
//!
//! A [`Link`] leads to the session that this one took over from. [`brief()`] and the reminders are what
//! hooks say unasked.
//!
//! [`read_back`] recovers the quotations and statements from a written handoff, to check them again.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod chain;
mod digest;
mod document;
mod facts;
mod finding;
mod fixes;
mod fold;
mod history;
mod language;
mod notes;
mod report;
mod shell;
mod title;
mod working_tree;

pub use chain::{Citation, Citations, Earlier, Link, WITHHELD_TEXT, is_same_rule, rule_key};
pub use digest::{ChangedPath, Digest, Verdict};
pub use document::brief::{Mention, SessionState, brief, recap, short_brief};
pub use document::pieces::{Piece, pieces};
pub use document::readback::{Quotation, ReadBack, read_back};
pub use document::reminder::{Passage, Restored, earlier_fix, earlier_work, restored};
pub use document::{Budget, Context, DEFAULT_BUDGET, MIN_BUDGET, Remark};
pub use facts::{Facts, Status};
pub use finding::Finding;
pub use fixes::{Fix, cause_of};
pub use fold::{DIGEST_VERSION, Fold};
pub use history::{Edited, Reply, Request};
pub use language::pasted::typed;
pub use language::requests::is_substantive;
pub use notes::{Note, NoteKind, Refinement, Rejection, Usage};
pub use report::{Handoff, Launch, Quote, Rule, rules_of, write, write_with_notes};
pub use title::{PlanningTitle, TitleFinder, title_of};
pub use working_tree::{FileState, Repository, WorkingTree};

/// Prose analysis, shared with memory.
pub mod prose {
    pub use crate::language::phrases::Phrases;
    pub use crate::language::rules::Strength;
    pub use crate::language::sentences::{is_question, normalise, split as sentences};
    pub use crate::language::withdrawals::{Stance, choice, turned_down};
}

/// Safe quoting of transcript text, shared with other documents.
pub mod quote {
    pub use crate::document::brief::ago;
    pub use crate::document::quote::{command, name, opening, output};
}
