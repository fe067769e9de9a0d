//! Makes agents call segue, tells whether they do, and undoes it.
//!
//! Each agent's description says what its files must hold: hooks, an MCP server, instructions and a skill.
//! [`plan_setup`] and [`plan_disconnect`] compare that with the files and return a [`WiringPlan`], which changes
//! nothing until it is given to [`rewire`]. [`wiring_status`] reads the same files back, and [`doctor`] also runs
//! what they name.
//!
//! Every edit goes through an [`EditPlan`], which backs the file up and records a [`Claim`] in the [`Ledger`], so
//! that it can be undone byte for byte.
//!
//! Hooks name the binary by its path. [`keep_program`] makes a copy where an upgrade would remove that path, and
//! [`plan_to_update`] says how to upgrade.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod config_edits;
mod context;
mod disconnect;
mod doctor;
mod edit;
mod error;
mod hook_log;
mod install;
mod probe;
mod requirements;
mod rewire;
mod setup;
mod skills;
mod status;

pub use context::private_files;
pub use disconnect::{DisconnectRequest, plan_disconnect};
pub use doctor::{Check, Diagnosis, doctor};
pub use edit::{
    Claim, Contents, EditError, EditPlan, FileChange, FileMode, Fragment, Ledger, Presence,
    Refusal, write_target,
};
pub use hook_log::{HookLog, hooks_are_off};
pub use install::{
    Update, command_to_update, keep_program, plan_to_update, renew_program,
    renew_program_before_migration,
};
pub use requirements::{GUIDANCE, SKILL, is_installed, server_entry};
pub use rewire::{FileEdit, Rewiring, WiringPlan, rewire};
pub use setup::{GIT, SetupRequest, plan_setup};
pub use skills::{Skill, unselected_skills};
pub use status::{AgentWiring, WiringMode, WiringStatus, wiring_status};
