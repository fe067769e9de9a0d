//! What outlasts a session: memories, the journal and workspaces, with their use cases.
//!
//! A [`Memory`] is recorded by [`remember`] or proposed by [`distill`], and changed by [`curate`]. The store keeps
//! it. The journal is Markdown that a team commits ([`note`], [`checkpoint`], [`share`]), and its entries are
//! read as memories too. A [`Workspace`] says which projects' memories concern each other.
//!
//! Memories come back in three ways. [`list_memories`] filters them, [`recall`] ranks them for a query, and
//! [`recollect`] chooses those that a session is told unasked. On each way a memory passes [`Access`], which alone
//! knows who is asking and what they may read and change, and a [`FreshnessChecker`] compares it with the code.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod access;
mod anchors;
mod brief;
mod checkpoints;
mod conflicts;
mod curate;
mod dismiss;
mod distill;
mod draft;
mod error;
mod files;
mod freshness;
mod handoff;
mod input;
mod journal;
mod line;
mod list;
mod lookup;
mod quota;
mod recall;
mod remember;
mod share;
mod shown;
mod storage;
mod summary;
mod verdict;
mod workspace;

pub use access::Access;
pub use brief::{
    BriefItem, Included, Recollection, Section, Situation, TOLD_OF_MEMORY, Totals, Wanted,
    check_in_advance, choose, corrections, recollect, reminder,
};
pub use checkpoints::{checkpoint_between, checkpoints, has_checkpoint_after};
pub use conflicts::{
    Conflict, ConflictKind, ConflictingPair, Conflicts, ConflictsRequest, conflicting_pairs,
    conflicts, keeper,
};
pub use curate::{
    Curated, Curation, Edit, PruneRequest, curate, edit_memory, memories_to_forget, prune,
    supersede,
};
pub use dismiss::{DismissRequest, Dismissed, dismiss};
pub use distill::{
    DistillRequest, Distilled, Proposal, distill, distill_ended, distill_with, estimate_distilling,
    proposals,
};
pub use draft::Draft;
pub use error::MemoryError;
pub use files::text_of;
pub use freshness::FreshnessChecker;
pub use handoff::{JOURNAL, handoff_from_journal, names_journal};
pub use input::{named, names_memory, statuses};
pub use journal::{
    JournalSize, Journaled, checkpoint, format as journal_format, journal_size, log_commit, note,
};
pub use list::{
    MemoryDetails, MemoryFilter, MemoryList, MemoryStats, filtered, key_findings, list_memories,
    memory_stats, show_memory,
};
pub use quota::quota;
pub use recall::{Fit, Nearby, RecallRequest, Recalled, recall};
pub use remember::{Remembered, remember};
pub use segue_code::Anchor;
pub use segue_store::records::{
    Author, Change, Freshness, Kind, MAX_TEXT_BYTES, Member, Memory, MemoryId, MemoryScope, Named,
    Origin, ProposedChange, Provenance, Relation, RelationType, Revision, Revisions, Status,
    Workspace, wording,
};
pub use share::{share, unshare};
pub use shown::{ShownChange, ShownMemory};
pub use summary::keep_automatic_checkpoint;
pub use verdict::Verdict;
pub use workspace::{
    RelateRequest, SuggestRequest, Suggestion, Suggestions, add_to_workspace, create_workspace,
    delete_workspace, find_workspaces, manifests, relate, remove_from_workspace, suggest_relations,
};
