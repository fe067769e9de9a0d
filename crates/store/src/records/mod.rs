//! The records that memories and workspaces are stored as. `segue-memory` has their use cases.
//!
//! They are stored and synced as JSON, so a field may be added but none renamed.

mod memory;
mod revision;
mod terms;
mod vocabulary;
mod workspace;

pub use memory::{
    MAX_TEXT_BYTES, Memory, MemoryId, MemoryScope, Origin, ProposedChange, Provenance, wording,
};
pub use revision::{Revision, Revisions};
pub use terms::{term_of_file, terms};
pub use vocabulary::{Author, Change, Freshness, Kind, Named, RelationType, Status};
pub use workspace::{Member, Relation, Tie, Workspace};
