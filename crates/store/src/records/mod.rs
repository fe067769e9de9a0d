//! The records that memories and workspaces are stored as. `segue-memory` holds their use cases.

mod memory;
mod revision;
mod rights;
mod terms;
mod vocabulary;
mod workspace;

pub use memory::{MAX_TEXT_BYTES, Memory, MemoryId, Origin, Scope, Source, wording};
pub use revision::{Revision, Revisions};
pub use terms::{term_of_file, terms};
pub use vocabulary::{Author, Freshness, Kind, Named, RelationType, Status};
pub use workspace::{Member, Relation, Tie, Workspace};
