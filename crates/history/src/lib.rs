//! Which sessions exist, who may see them, and keeping the archive up to date.
//!
//! A front end opens one [`History`] for each run, and says once what the caller may see ([`Visibility`]) and how
//! long it can wait ([`Urgency`]). A use case then takes two steps:
//!
//! 1. [`History::refresh`] archives what is new in a [`Selection`] of sessions, within a [`Budget`].
//! 2. The [`View`] reads, and never changes the archive. [`View::sessions`] gives the selected sessions that are in
//!    the caller's [`Scope`], and [`View::source`] gives the events of one that the caller may see.
//!
//! The public modules are built on those two. [`select`] finds the session that an argument names, and [`chain`]
//! gathers a session's facts with those of its subagents and of the sessions that it continues.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

pub mod activity;
mod adoption;
pub mod archive;
mod bookkeeping;
mod budget;
pub mod caller;
mod candidates;
mod catalog;
pub mod chain;
pub mod choices;
mod database;
mod discovery;
mod error;
mod history;
pub mod indexing;
pub mod links;
mod machines;
mod membership;
pub mod names;
mod originals;
mod permission;
mod preview;
mod project_links;
pub mod projects;
mod refresh;
mod revival;
mod scope;
pub mod select;
mod selection;
mod session;
mod source;
pub mod subagents;
mod superseded;
mod titles;
mod tombstones;
mod triage;
pub mod unfinished;
mod view;
mod withholding;
mod workers;

pub use budget::{Budget, Destination, Progress, threads};
pub use database::WRITER_TIMEOUT;
pub use discovery::{Limits, Work};
pub use error::{Error, ErrorKind, Fault, Result};
pub use history::History;
pub use preview::{Preview, SessionFilter};
pub use refresh::Coverage;
pub use scope::{Neighbour, Scope};
pub use selection::Selection;
pub use session::{Session, Sessions, Skip, Unread};
pub use source::{Source, no_conversation};
pub use titles::{NO_TITLE, Titles};
pub use triage::Triage;
pub use view::{Urgency, View, Visibility};
