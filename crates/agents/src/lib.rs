//! Finds coding agents' transcripts and reads them into events.
//!
//! Each agent has a folder here, holding its [`Agent`] description and its reader, and one line in
//! [`AGENTS`]. Nothing outside that folder knows its format or branches on its name.
//!
//! [`discover()`] lists the [`Transcript`]s in the agents' stores, and [`Transcript::at`] tells one
//! by its content. [`read()`] streams a transcript's events into a sink, and returns what could be
//! known only at the end. A [`Follower`] does the same in stretches, which later processes go on from.
//!
//! An agent's [`Hooks`], [`Wiring`] and [`Launch`] say how it calls segue and how segue starts it.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod agent;
mod claude;
mod codex;
mod discover;
mod follow;
mod generic;
mod hooks;
mod json;
mod lines;
mod markup;
mod mention;
mod output;
mod pi;
mod prefix;
mod read;
mod stamp;
mod transcript;
mod tree;
mod wiring;

pub use agent::{Agent, Caller, Environment, Launch};
pub use discover::{Discovery, Near, discover, discover_near, files};
pub use follow::{Follower, Stretch, read};
pub use hooks::{HookCall, Hooks, Injection, Moment, PROBE_EVENT, Start};
pub use lines::MAX_LINE_BYTES;
pub use mention::mentions;
pub use read::{read_head, read_header, read_tail};
pub use stamp::stamp_of;
pub use transcript::{ReadError, Transcript};
pub use wiring::{Obstacle, Part, Reach, Setting, Site, Wiring, plugin_hooks};

/// Rises whenever a reader gives other events or keeps other state, so that transcripts are read again.
pub const READER_VERSION: u16 = 1;

/// Every agent that segue can read.
pub static AGENTS: [&Agent; 4] = [&claude::AGENT, &codex::AGENT, &pi::AGENT, &generic::AGENT];

/// The agent with this name, in any letter case.
pub fn agent(name: &str) -> Option<&'static Agent> {
    AGENTS.into_iter().find(|agent| agent.name.eq_ignore_ascii_case(name))
}
