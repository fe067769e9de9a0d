//! How another agent is started with a handoff loaded.

mod files;
mod plan;
mod process;

pub(crate) use files::{remove_handoff_files, remove_old_handoff_files};
pub(crate) use plan::HANDED_VARIABLE;
pub use plan::{LaunchRequest, launch, resumption};
pub use process::command_for;
