//! Makes agents call segue, tells whether they do, and undoes it.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod disconnect;
mod doctor;
mod edit;
mod git_hook;
mod hook_log;
mod install;
mod probe;
mod setup;
mod skills;
mod survey;
mod wiring;

pub use disconnect::{DisconnectRequest, plan_disconnect};
pub use doctor::{Check, Diagnosis, doctor};
pub use edit::{Change, Claim, Document, Entry, Error, Ledger, Plan, Rights, State, resolve};
pub use git_hook::GIT;
pub use hook_log::{HookLog, hooks_are_off};
pub use install::kept::{keep_program, renew_program, renew_program_before_migration};
pub use install::{Update, command_to_update, plan_to_update};
pub use setup::{SetupRequest, is_installed, plan_setup};
pub use skills::unselected_skills;
pub use survey::{AgentWiring, WiringMode, WiringStatus, wiring_status};
pub use wiring::{FileEdit, GUIDANCE, Rewiring, SKILL, WiringPlan, rewire, server_entry};
