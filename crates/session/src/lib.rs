//! The types that every other part of segue shares: sessions, events and lines.
//!
//! A reader turns a transcript into a [`Header`] and a stream of [`Event`]s, each at a [`Line`].
//! Which of them are live is known only at the end, so it comes separately, as a [`Branch`].
//! [`Progress`] follows events to say how a session ended.
//!
//! Text from a transcript is untrusted: [`Redacted`] and [`text`] make it fit to store and show, and
//! [`tokens`] says what it costs. Nothing here knows an agent or touches a file.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod branch;
mod covering;
mod ending;
mod event;
mod hash;
mod marks;
mod name;
mod parsed;
pub mod paths;
mod pattern;
mod redact;
mod redacted;
mod schema;
mod sink;
pub mod text;
mod title;
pub mod tokens;

pub use branch::{Branch, Liveness};
pub use covering::covers;
pub use ending::{Ending, Progress};
pub use event::{
    Action, Actor, CallId, Change, Delivery, Event, FileChange, GOAL_COMMAND, Header, Kind,
    NO_BRANCH, Notice, Outcome, Phase, Step, StepStatus, UNKNOWN_BRANCH,
};
pub use hash::hash;
pub use marks::{BRIEF, HANDOFF, HANDOFF_NOTICE, HANDOFF_REQUEST, Marks, REMINDER};
pub use name::{Line, LineRange, LineRangeError, SessionName};
pub use parsed::{Diagnostics, FileMetadata, ParseResult};
pub use pattern::Prefiltered;
pub use redact::{Patterns, REDACTED, REDACTION_VERSION, Secret, redact, secrets_in};
pub use redacted::{Redact, Redacted};
pub use schema::{Schema, Tagged};
pub use sink::Sink;
pub use title::{InheritedTitle, Title};
