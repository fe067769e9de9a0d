//! One function per use case, shared by every face of segue.
//!
//! A face builds a [`Segue`] from its environment, calls [`list`](Segue::list),
//! [`handoff`](Segue::handoff), [`show`](Segue::show) or [`verify`](Segue::verify), and presents
//! the reply with [`Segue::take_warnings`]. Nothing here prints or reads the environment or clock.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod error;
mod glance;
mod handoff;
mod list;
mod pager;
mod saved;
mod select;
mod show;
mod verify;
mod working_tree;

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::{Surprises, Transcript};
use segue_session::text::counted;
use serde::{Deserialize, Serialize};

pub use error::{Error, ErrorKind, Result};
pub use handoff::{HandoffReply, HandoffRequest};
pub use list::{List, ListRequest, ListedSession};
pub use pager::{Continuation, Pager};
pub use saved::save;
pub use segue_agents::{AGENTS, Agent, Environment, agent};
pub use segue_handoff::{DEFAULT_BUDGET, Handoff, MIN_BUDGET};
pub use show::{Excerpt, Show, ShowRequest, ShownEvent};
pub use verify::{Finding, Verification};

/// One run of segue: where it was started, and when.
pub struct Segue {
    environment: Environment,
    cwd: PathBuf,
    now: Timestamp,
    transcripts: OnceCell<Vec<Transcript>>,
    warnings: RefCell<Vec<String>>,
}

impl Segue {
    pub fn new(environment: Environment, cwd: PathBuf, now: Timestamp) -> Self {
        Self { environment, cwd, now, transcripts: OnceCell::new(), warnings: RefCell::default() }
    }

    pub fn cwd(&self) -> &std::path::Path {
        &self.cwd
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// What went wrong since the last call without stopping the work.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    fn warn(&self, warning: impl ToString) {
        self.warnings.borrow_mut().push(warning.to_string());
    }

    fn warn_of(&self, session: &str, surprises: &Surprises) {
        if let Some(first) = surprises.first_damaged {
            let lines = counted(surprises.damaged_lines, "damaged line");
            self.warn(format!("{session}: {lines} skipped or mended, the first at {first}"));
        }
        for gap in &surprises.gaps {
            self.warn(format!("{session}: could not read {gap}"));
        }
    }

    /// Every transcript in the agents' stores, in order of name.
    fn transcripts(&self) -> &[Transcript] {
        self.transcripts.get_or_init(|| {
            let discovery = segue_agents::discover(&self.environment);
            discovery.problems.iter().for_each(|problem| self.warn(problem));
            discovery.transcripts
        })
    }
}

/// A result that can be printed as JSON.
pub trait Schema: Serialize + JsonSchema {
    /// The value of its `schema` field. The number changes only if a field is renamed or removed.
    const NAME: &'static str;
}

/// A result with its `schema` field.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Tagged<T> {
    /// Names the kind of result and its version.
    pub schema: String,
    #[serde(flatten)]
    pub result: T,
}

impl<'a, T: Schema> Tagged<&'a T> {
    pub fn new(result: &'a T) -> Self {
        Self { schema: T::NAME.to_owned(), result }
    }
}
