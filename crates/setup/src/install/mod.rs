//! How this copy of segue got here, and how it is upgraded. That is told from where it lies, and never by the network.

mod cargo;
mod kept;
mod node;
mod route;
mod update;

pub(crate) use kept::lasting_path;
pub use kept::{keep_program, renew_program, renew_program_before_migration};
pub use update::{Update, command_to_update, plan_to_update};
