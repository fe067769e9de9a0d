//! Finds coding agents' transcripts and reads them into events.
//!
//! Each agent has a folder here, holding its [`Agent`] description and a reader for each [`Format`], and one line in
//! [`AGENTS`]. Nothing outside that folder knows its format or branches on its name.
//!
//! An [`AgentStore`] lists an agent's [`Transcript`]s a folder at a time, and [`Transcript::at`] tells one
//! by its content. [`read()`] streams a transcript's events into a sink, and returns what could be
//! known only at the end. A [`Follower`] does the same in stretches, which later processes go on from.
//!
//! An agent's [`Hooks`], [`Wiring`] and [`Launch`] say how it calls segue and how segue starts it.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod agent;
mod agent_store;
mod antigravity;
mod appended;
mod background;
mod buffered;
mod claude;
mod codex;
mod copies;
mod copilot;
mod cursor;
mod database;
mod discover;
mod document;
mod editor;
mod file_metadata;
mod filing;
mod follow;
mod format;
mod gemini;
mod generic;
mod goal;
mod hooks;
mod hosted;
mod json;
mod kiro;
mod launch;
mod lines;
mod listing;
mod locations;
mod markup;
mod mention;
mod neighbours;
mod opencode;
mod output;
mod package;
mod patch;
mod pi;
mod prefix;
mod proposal;
mod questions;
mod read;
mod recent;
mod recognise;
mod replay;
mod services;
mod side_index;
mod speech;
mod todos;
mod tools;
mod torn;
mod transcript;
mod tree;
mod vscode;
mod walk;
mod wiring;
mod xirp;

pub use agent::{Agent, Caller, Environment};
pub use agent_store::{AgentStore, FolderContents, FolderState, TranscriptFile};
pub use copies::{Found, best_copies};
pub use discover::discover_in;
pub use editor::path_of as path_of_uri;
pub use file_metadata::FileStatus;
pub use filing::{Filing, slug};
pub use follow::{Follower, Stretch, read};
pub use format::{Checked, Format};
pub use hooks::{HookCall, HookEvent, Hooks, Injection, Moment, PROBE_EVENT, Start, calling};
pub use hosted::{HostedSessions, ask_for, hosted_sessions};
pub use launch::{FileRoute, HandoffFile, Launch, StdinRoute, TextLimits, pointing_prompt};
pub use lines::MAX_LINE_BYTES;
pub use listing::Listed;
pub use mention::{mentions, search_bytes};
pub use package::{manifest, plugin_hooks};
pub use read::{read_head, read_header, read_tail};
pub use side_index::SideIndex;
pub use transcript::{ReadError, Transcript};
pub use wiring::{Content, Instructions, Obstacle, Part, Setting, SettingScope, Site, Wiring};

/// Rises whenever a reader gives other events or keeps other state, so that transcripts are read again.
pub const READER_VERSION: u16 = 2;

/// Every agent that segue can read.
pub static AGENTS: [&Agent; 12] = [
    &claude::AGENT,
    &codex::AGENT,
    &pi::AGENT,
    &opencode::AGENT,
    &copilot::AGENT,
    &gemini::AGENT,
    &cursor::AGENT,
    &vscode::AGENT,
    &antigravity::AGENT,
    &kiro::AGENT,
    &xirp::AGENT,
    &generic::AGENT,
];

/// Whether this is a shell that an agent runs its commands in.
pub fn is_in_shell(environment: &Environment) -> bool {
    AGENTS.iter().any(|agent| agent.owns_shell(environment))
}

/// The agent with this name, in any letter case.
pub fn agent(name: &str) -> Option<&'static Agent> {
    AGENTS.into_iter().find(|agent| agent.name.eq_ignore_ascii_case(name))
}
