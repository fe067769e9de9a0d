//! A made-up world in one folder, in which the real binary is run from outside.
//!
//! A [`World`] is a home with three repositories. [`ACTS`] write what its agents did, in their own formats, and
//! return what segue then printed.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod backstory;
mod story;
mod transcript;
mod world;

use schemars::JsonSchema;
use serde::Serialize;
pub use story::ACTS;
pub use world::World;

#[derive(Serialize, JsonSchema)]
pub struct Demo {
    /// The made-up home, if it was kept.
    pub home: Option<String>,
    pub acts: Vec<Act>,
}

impl segue_core::Schema for Demo {
    const NAME: &'static str = "segue.demo/1";
}

#[derive(Serialize, JsonSchema)]
pub struct Act {
    pub title: &'static str,
    pub narration: &'static str,
    /// A command, or a call to the MCP server.
    pub command: String,
    /// What that really gave.
    pub output: String,
}
