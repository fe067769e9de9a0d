//! One function per use case, shared by every face of segue.
//!
//! A face builds a [`Segue`] from its environment, calls a method such as [`list`](Segue::list),
//! [`handoff`](Segue::handoff) or [`search`](Segue::search), and presents the reply with
//! [`Segue::take_warnings`]. Nothing here prints, or reads the environment or the time of day.
//!
//! Each use case first brings what it needs into the store (`archive`), and answers from the
//! transcripts where it cannot.
//!
//! This crate is a part of the `segue` binary and offers no API of its own.

mod archive;
mod bench;
mod blame;
mod boundary;
mod brief;
mod caller;
mod carry;
mod catalog;
mod chain;
mod changed;
mod choices;
mod config;
mod dismiss;
mod embed;
mod error;
mod forget;
mod glance;
mod handoff;
mod hook;
mod install;
mod journal;
mod launch;
mod linked;
mod list;
mod llm;
mod manifest;
mod memory;
mod nearby;
mod paginator;
mod passage;
mod projects;
mod reach;
mod saved;
mod scan;
mod schema;
mod search;
mod select;
mod show;
mod source;
mod status;
mod subagents;
mod sync;
mod text_file;
mod timeline;
mod title;
mod unfinished;
mod verify;
mod wiring;
mod working_tree;
mod workspace;

use std::cell::{Cell, OnceCell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use segue_agents::{Discovery, Transcript};
use segue_session::text::counted;
use segue_session::{Diagnostics, SessionName};

pub use archive::{Progress, Unread};
pub use bench::{Bench, BenchRequest};
pub use blame::{Basis, Blame, BlamedChange, BlamedSession};
pub use brief::Brief;
pub use carry::{CarriedFile, Changes, Packed, Unpacked};
pub use dismiss::Dismissed;
pub use embed::{Calibration, Embedding, EmbeddingStatus, ModelCache};
pub use error::{Error, ErrorKind, Result};
pub use forget::{ForgetRequest, Forgetting};
pub use handoff::{HandoffReply, HandoffRequest};
pub use hook::{HookLog, HookReply, hooks_are_off};
pub use install::Update;
pub use journal::{JournalSize, Journaled};
pub use list::{List, ListRequest, ListedSession};
pub use llm::{Estimate, Llm, LlmRequest};
pub use manifest::Manifest;
pub use memory::{
    Conflict, Conflicts, Curated, Curation, DistillRequest, Distilled, Draft, MemoryDetails,
    MemoryError, MemoryFilter, MemoryList, MemoryStats, PruneRequest, Remembered, ShownMemory,
    named, statuses,
};
pub use paginator::{Continuation, Paginator};
pub use passage::{Passage, PassageRequest};
pub use saved::save;
pub use scan::{Scan, ScanRequest};
pub use schema::{Schema, Served, Tagged};
pub use search::{Filter, Hit, Mode, Only, Search, SearchRequest};
pub use segue_agents::{
    AGENTS, Agent, Caller, Checked, Environment, HookCall, Moment, Reach, Site, agent, calling,
    is_in_shell, manifest, path_of_uri, plugin_hooks,
};
pub use segue_handoff::{DEFAULT_BUDGET, Handoff, MIN_BUDGET, Usage};
pub use segue_search::EventKind;
pub use show::{Excerpt, Show, ShowRequest, ShownEvent};
pub use status::{AgentStatus, Status};
pub use sync::{Exchanged, LeavingProject, SkippedBundle, SyncRequest, Synced};
pub use text_file::read_text;
pub use timeline::KnownProject;
pub use verify::{Finding, Verification};
pub use wiring::{
    AgentWiring, Check, Diagnosis, DisconnectRequest, FileEdit, GIT, GUIDANCE, Rewiring, SKILL,
    SetupRequest, WiringMode, WiringPlan, WiringStatus,
};
pub use workspace::{MemberOverview, Overview, Suggestion, Suggestions, Workspaces};

use archive::Access;
use boundary::Relations;
use config::Config;

/// Where segue keeps its own files.
#[derive(Clone, Debug)]
pub struct Folders {
    pub config: PathBuf,
    pub store: PathBuf,
}

/// Who is asking, which decides what may be seen and how long that may take.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Face {
    /// A person or a script, who may read every project.
    Command,
    /// An agent, or work on its behalf. It sees and archives one enabled project.
    Tool,
    /// Like a tool, and the agent is waiting. It never waits for the store, and does not mend it.
    Hook,
}

/// One run of segue: where it was started, and when.
pub struct Segue {
    face: Face,
    environment: Environment,
    cwd: PathBuf,
    now: Timestamp,
    config: Config,
    access: Access,
    discovery: OnceCell<Discovery>,
    spent: Cell<Vec<catalog::Entry>>,
    /// How the store's places stand to this project, which takes several system calls for each.
    relations: Relations,
    warnings: RefCell<Vec<String>>,
    only_looks: Cell<bool>,
    model_cache: Arc<ModelCache>,
}

impl Segue {
    pub fn new(
        mut environment: Environment,
        folders: Folders,
        cwd: PathBuf,
        now: Timestamp,
    ) -> Result<Self> {
        let (config, warnings) = Config::load(&folders.config, &environment)?;
        (environment.folders, environment.may_ask) = (config.folders.clone(), config.ask.clone());
        environment.listings = Some(folders.store.join("listings"));
        Ok(Self {
            face: Face::Command,
            environment,
            cwd,
            now,
            config,
            access: Access::new(folders.store),
            discovery: OnceCell::new(),
            spent: Cell::default(),
            relations: Relations::default(),
            warnings: warnings.into(),
            only_looks: Cell::new(false),
            model_cache: Arc::default(),
        })
    }

    #[must_use]
    pub fn facing(mut self, face: Face) -> Self {
        self.environment.is_hurried = face == Face::Hook;
        Self { face, ..self }
    }

    /// For one of a server's many runs.
    #[must_use]
    pub fn keeping(self, model_cache: Arc<ModelCache>) -> Self {
        Self { model_cache, ..self }
    }

    /// For a face that scans on a thread of its own, so that no answer waits for the reading.
    #[must_use]
    pub fn without_reading(mut self) -> Self {
        self.config.refresh = std::time::Duration::ZERO;
        self
    }

    /// False if the user has left all archiving to `scan`.
    pub fn reads_unasked(&self) -> bool {
        !self.config.refresh.is_zero()
    }

    pub fn cwd(&self) -> &std::path::Path {
        &self.cwd
    }

    pub fn now(&self) -> Timestamp {
        self.now
    }

    /// Closes the store, and leaves the rest for the process's end, which frees it far more quickly.
    pub fn close(self) {
        drop(self.access);
        std::mem::forget((self.discovery, self.spent));
    }

    /// What went wrong since the last call without stopping the work.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take()
    }

    fn warn(&self, warning: impl ToString) {
        let (mut warnings, warning) = (self.warnings.borrow_mut(), warning.to_string());
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Does work that is only looked at, so that it archives nothing and warns of nothing.
    fn unnoticed<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.warnings.borrow().len();
        let was_looking = self.only_looks.replace(true);
        let done = work();
        self.only_looks.set(was_looking);
        self.warnings.borrow_mut().truncate(before);
        done
    }

    fn warn_of(&self, session: &SessionName, diagnostics: &Diagnostics) {
        let session = || self.short_name(session);
        if let Some(first) = diagnostics.first_damaged {
            let lines = counted(diagnostics.damaged_lines, "damaged line");
            self.warn(format!("{}: {lines} skipped or mended, the first at {first}", session()));
        }
        for gap in &diagnostics.gaps {
            self.warn(format!("{}: could not read {gap}", session()));
        }
    }

    /// Every transcript in the agents' stores, in order of name.
    fn transcripts(&self) -> &[Transcript] {
        &self.discovery(false).transcripts
    }

    /// It has stamps only if the first caller asked for them.
    fn discovery(&self, with_metadata: bool) -> &Discovery {
        self.discovery.get_or_init(|| {
            let is_archived = |name: &SessionName| {
                let store = self.store().ok().flatten();
                store.is_some_and(|store| {
                    matches!(store.stored(name), Ok(Some(_)))
                        || store.forgotten().is_ok_and(|all| all.contains(name))
                })
            };
            let discovery = segue_agents::discover(&self.environment, with_metadata, &is_archived);
            discovery.problems.iter().for_each(|(_, problem)| self.warn(problem));
            discovery
        })
    }
}
