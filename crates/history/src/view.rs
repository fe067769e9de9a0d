//! The history as one run may read it.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use segue_config::Invocation;
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::{Error as StoreError, Folder, SessionId, Store};

use crate::catalog::Catalog;
use crate::database::Database;
use crate::permission::Permissions;
use crate::project_links::Links;
use crate::scope::Relations;
use crate::withholding::Access;
use crate::{Error, Result, Scope};

/// Which projects the caller may read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Visibility {
    /// Any, as a person or a script may.
    Everything,
    /// The project in hand and the others in its workspaces, as an agent may.
    Workspace,
}

/// How long the caller can wait.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Urgency {
    Normal,
    /// An agent is waiting for a hook, so nothing waits for the store or repairs it.
    AgentWaiting,
}

/// The read-only side of a [`History`](crate::History). It gives an agent nothing from outside its [`Scope`].
pub struct View {
    pub invocation: Invocation,
    visibility: Visibility,
    urgency: Urgency,
    here: OnceCell<Checkout>,
    scope: OnceCell<Scope>,
    pub(crate) database: Database,
    pub(crate) catalog: Catalog,
    pub(crate) listed_tombstones: OnceCell<Arc<HashSet<SessionName>>>,
    pub(crate) relations: Relations,
    pub(crate) permissions: Permissions,
    /// The caller's access to each session that a document has cited, by its printed name.
    pub(crate) cited_sessions: RefCell<HashMap<String, Access>>,
}

impl View {
    pub(crate) fn new(invocation: Invocation, visibility: Visibility, urgency: Urgency) -> Self {
        Self {
            database: Database::new(invocation.folders.store.clone(), urgency),
            relations: Relations::new(Links::new(Folder(invocation.folders.store.clone()))),
            invocation,
            visibility,
            urgency,
            here: OnceCell::new(),
            scope: OnceCell::new(),
            catalog: Catalog::default(),
            listed_tombstones: OnceCell::new(),
            permissions: Permissions::default(),
            cited_sessions: RefCell::default(),
        }
    }

    /// Whether the caller is an agent, which may read only what is in its scope.
    pub fn is_confined(&self) -> bool {
        self.visibility == Visibility::Workspace
    }

    /// Whether an agent is waiting for the answer.
    pub fn is_agent_waiting(&self) -> bool {
        self.urgency == Urgency::AgentWaiting
    }

    /// The checkout that this run is in.
    pub fn here(&self) -> &Checkout {
        self.here.get_or_init(|| Checkout::of(&self.invocation.cwd))
    }

    /// The scope around the project that this run is in. It is worked out once.
    pub fn scope(&self) -> Result<&Scope> {
        if let Some(scope) = self.scope.get() {
            return Ok(scope);
        }
        let scope = self.scope_around(self.here().clone())?;
        Ok(self.scope.get_or_init(|| scope))
    }

    /// The scope around any project, with the workspaces as they are now.
    pub fn scope_around(&self, project: Checkout) -> Result<Scope> {
        let workspaces = match self.store()? {
            Some(store) => store.workspaces()?,
            None => Vec::new(),
        };
        Ok(Scope::new(project, workspaces, &self.invocation.config, self.relations.clone()))
    }

    /// Whether a checkout that was seen at some time is part of a project as it is now.
    pub fn is_same_project(&self, project: &Checkout, seen: &Checkout) -> bool {
        self.relations.is_same_project(project, seen)
    }

    /// The store's folder, which need not exist.
    pub fn folder(&self) -> &Folder {
        &self.database.folder
    }

    /// The store, if there is one that can be read.
    pub fn store(&self) -> Result<Option<Arc<Store>>> {
        if self.database.if_open().is_none() && !self.folder().has_database() {
            return Ok(None);
        }
        match self.database.open() {
            Ok(store) => Ok(Some(store)),
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            Err(error) => {
                let error = self.located(error);
                self.invocation.warn(format!("{error}; only transcripts were read"));
                Ok(None)
            }
        }
    }

    /// The store if there is one, and then the one in memory if this run has needed it.
    pub fn stores(&self) -> Result<Vec<Arc<Store>>> {
        Ok(self.store()?.into_iter().chain(self.database.in_memory()).collect())
    }

    /// The one of the [`stores`](Self::stores) that gave a session this id.
    pub fn store_of(&self, session: SessionId) -> Result<Arc<Store>> {
        let store = self.stores()?.into_iter().find(|store| store.holds(session));
        Ok(store.ok_or(StoreError::WriteConflict)?)
    }

    /// Whether there is a store that cannot be read, so that the sessions which only it has are missing.
    pub fn lacks_archive(&self) -> Result<bool> {
        Ok(self.folder().has_database() && self.store()?.is_none())
    }

    /// Fails if the store is a newer segue's. For a command that would mislead if it answered without it.
    pub fn refuse_newer_store(&self) -> Result<()> {
        if self.folder().has_database()
            && let Err(error @ StoreError::Newer(_)) = self.database.open()
        {
            return Err(error.into());
        }
        Ok(())
    }

    /// Fails unless hooks and tools are to answer in this project.
    pub fn require_enabled(&self) -> Result<()> {
        if self.invocation.is_enabled() {
            return Ok(());
        }
        Err(Error::NotEnabled(self.invocation.project_root()))
    }

    /// A store's error, with the folder that it is in.
    pub(crate) fn located(&self, cause: StoreError) -> Error {
        Error::Store { folder: Some(self.folder().0.clone()), cause }
    }
}
