//! What outlasts a session: memories, the journal and workspaces, with their use cases.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod access;
mod anchors;
mod brief;
mod conflicts;
mod curate;
mod dismiss;
mod distill;
mod error;
mod freshness;
mod journal;
mod list;
mod lookup;
mod recall;
mod remember;
mod shown;
mod summary;
mod workspace;

pub use access::{MemoryAccess, scope_ids_of};
pub use brief::items::{Item, Section, Situation, choose, lines, quota, reminder, section};
pub use brief::recollect::{Included, Recollection, Wanted, recollect};
pub use brief::told::{TOLD_OF_MEMORY, corrections, told_key};
pub use conflicts::compare::{self, Sort};
pub use conflicts::{Conflict, Conflicts, conflicts};
pub use curate::{
    Curated, Curation, PruneRequest, curate, edit_memory, memories_to_forget, prune, supersede,
};
pub use dismiss::{Dismissed, dismiss};
pub use distill::extract::{Proposal, proposals};
pub use distill::model::{distill_with, estimate_distilling};
pub use distill::{DistillRequest, Distilled, distill, distill_ended};
pub use error::MemoryError;
pub use freshness::Judge;
pub use freshness::verdict::Verdict;
pub use journal::commits::log_commit;
pub use journal::handoff::{
    JOURNAL, checkpoint_between, handoff_from_journal, has_checkpoint_after,
};
pub use journal::read::{Journal, Placed, journal, journal_size, journals_memories};
pub use journal::{
    Extent, JournalSize, Journaled, checkpoint, checkpoints, format, names_journal, note, share,
    text_of,
};
pub use list::{
    MemoryDetails, MemoryFilter, MemoryList, MemoryStats, filtered, list_memories, memory_stats,
    show_memory,
};
pub use lookup::{memory_store, named, names_memory, statuses, with_memories};
pub use recall::ranking::Fit;
pub use recall::{Nearby, Recalled, recall};
pub use remember::{Draft, Remembered, remember, require_open_to_memory};
pub use segue_code::Anchor;
pub use segue_store::records::*;
pub use shown::ShownMemory;
pub use summary::keep_automatic_checkpoint;
pub use workspace::manifests;
pub use workspace::suggest::{Suggestion, Suggestions, suggest_relations};
pub use workspace::{
    add_to_workspace, create_workspace, delete_workspace, find_workspaces, relate,
    remove_from_workspace,
};
