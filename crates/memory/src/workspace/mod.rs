//! Workspaces: sets of projects that see each other's sessions and memories.
//!
//! `members` and `relations` change one by hand. `suggest` infers relations, from what `manifests` declare and
//! from sessions that touched two projects.

mod candidates;
mod find;
pub mod manifests;
mod members;
mod relations;
mod suggest;

pub use find::find_workspaces;
pub use members::{add_to_workspace, create_workspace, delete_workspace, remove_from_workspace};
pub use relations::{RelateRequest, relate};
pub use suggest::{SuggestRequest, Suggestion, Suggestions, suggest_relations};
