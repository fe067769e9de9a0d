//! Which sessions exist, who may see them, and keeping the archive up to date.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

pub mod archive;
pub mod boundary;
pub mod caller;
pub mod catalog;
pub mod chain;
pub mod choices;
mod error;
pub mod glance;
pub mod indexing;
pub mod linked;
pub mod machine;
pub mod nearby;
pub mod projects;
pub mod reach;
pub mod select;
pub mod source;
pub mod subagents;
pub mod title;
pub mod unfinished;

use std::cell::{Cell, OnceCell};

use segue_agents::Discovery;
use segue_config::Invocation;
use segue_store::Folder;

use archive::Access;
pub use archive::Progress;
use boundary::Relations;
pub use error::{Error, ErrorKind, Fault, Result};
pub use glance::ListRequest;

/// Which projects the caller may read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    /// All that are not excluded, as a person or a script may.
    Everything,
    /// The project in hand and those of its workspaces, as an agent may.
    Workspace,
}

/// How long the caller can wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urgency {
    Normal,
    /// An agent is waiting for a hook, so nothing waits for the store or repairs it.
    AgentWaiting,
}

/// The history as one run may change it.
pub struct History {
    view: View,
}

/// The history as one run may read it.
pub struct View {
    pub invocation: Invocation,
    visibility: Visibility,
    urgency: Urgency,
    access: Access,
    pub discovery: OnceCell<Discovery>,
    spent: Cell<Vec<catalog::Entry>>,
    pub relations: Relations,
}

impl History {
    pub fn new(mut invocation: Invocation, visibility: Visibility, urgency: Urgency) -> Self {
        invocation.environment.is_hurried = urgency == Urgency::AgentWaiting;
        let view = View {
            access: Access::new(invocation.folders.store.clone()),
            invocation,
            visibility,
            urgency,
            discovery: OnceCell::new(),
            spent: Cell::default(),
            relations: Relations::default(),
        };
        Self { view }
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// Closes the store, and leaves the rest for the process's end, which frees it far more quickly.
    pub fn close(self) {
        drop(self.view.access);
        std::mem::forget((self.view.discovery, self.view.spent));
    }
}

impl View {
    /// Whether the caller is an agent, which sees only its project and that one's workspaces.
    pub fn is_confined(&self) -> bool {
        self.visibility == Visibility::Workspace
    }

    pub fn is_agent_waiting(&self) -> bool {
        self.urgency == Urgency::AgentWaiting
    }

    /// The store's folder, which need not exist.
    pub fn folder(&self) -> &Folder {
        &self.access.folder
    }
}
