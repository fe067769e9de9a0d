//! Which transcripts the agents' stores hold.
//!
//! The store's catalog has a row for each folder and each transcript. A *sweep* compares all of them with the
//! disk. A *look* compares only those that bear on one project and a bounded number of the rest, so its cost does
//! not grow with other projects. What either finds is kept in memory until it is saved, and every query sees it,
//! so the answers are the same where there is no store, or one that is read-only or busy.

mod filing;
mod known;
mod labels;
mod look;
mod lookup;
mod mentions;
mod tables;
mod walk;

use std::path::Path;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
pub(crate) use look::{ProjectKeys, ProjectQuery, ProjectTranscripts};
pub(crate) use mentions::Unsearched;
use segue_agents::{Agent, AgentStore, Environment, Found, HostedSessions, Listed, ReadError};
use segue_session::{SessionName, hash};
use segue_store::{CwdId, FolderId, Store, TranscriptId, TranscriptRow};
use tables::Tables;

/// The transcripts as one run knows them.
pub(crate) struct Discovery {
    tables: Tables,
    /// The agents' stores that exist, by the ids of their top folders.
    stores: HashMap<FolderId, AgentStore>,
    limits: Limits,
    /// The limits for hooks apply.
    is_agent_waiting: bool,
    now: Timestamp,
    stage: Stage,
    /// What this run has compared with the disk, which it does once for each.
    examined_folders: HashSet<FolderId>,
    examined_files: HashSet<TranscriptId>,
    looked_at: Vec<ProjectKeys>,
    keyed_cwds: HashSet<CwdId>,
    /// `None` until the programs that host sessions have been asked.
    hosted: Option<HostedSessions>,
    problems: Vec<(&'static Agent, ReadError)>,
    /// How many of those, and of the hosts', have been passed on.
    problems_taken: (usize, usize),
    work: Work,
}

/// How much of the agents' stores a run has been through.
enum Stage {
    Nothing,
    /// The folders that all projects share, and the bounded samples.
    Shared,
    /// Every folder, which gave these rows.
    Swept(HashMap<TranscriptId, TranscriptRow>),
}

/// The bounds on what a command in one project does for the sake of the others.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// A catalog of at most so many folders and transcripts is swept by every command.
    pub small_catalog: usize,
    /// In a store of at most so many checkouts, each is tried, whatever its keys.
    pub few_checkouts: usize,
    /// How many of each store's most recently changed folders are examined.
    pub recent_folders: usize,
    /// How many of the most recently written transcripts are, and as many of those that hooks reported.
    pub recent_transcripts: usize,
    /// How many other folders are, chosen by the clock, and as many other transcripts.
    pub sample: usize,
    /// How many of the latest days' folders a hook examines, and as many vacant ones. A command examines all.
    pub hook_open_folders: usize,
    /// How many folders a hook lists that are not known to be its project's. The rest wait for the next command.
    pub hook_listings: usize,
    /// How many new transcripts' headers a hook reads.
    pub hook_headers: usize,
    /// How many of other projects' transcripts a best-effort refresh searches for mentions of this one,
    /// unless the catalog is small.
    pub best_effort_mentions: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            small_catalog: 256,
            few_checkouts: 24,
            recent_folders: 8,
            recent_transcripts: 16,
            sample: 32,
            hook_open_folders: 31,
            hook_listings: 128,
            hook_headers: 256,
            best_effort_mentions: 6,
        }
    }
}

/// What a run has asked of the agents' stores: a measure of work that no clock affects.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Work {
    pub folders_examined: usize,
    /// The folders, files and sessions in the folders and databases that were listed.
    pub entries_listed: usize,
    pub files_examined: usize,
    /// Transcripts that were opened to tell whose they are.
    pub files_opened: usize,
}

impl Discovery {
    pub(crate) fn new(
        environment: &Environment,
        store: Option<Arc<Store>>,
        limits: Limits,
        now: Timestamp,
    ) -> Self {
        let by_id = |store: AgentStore| (root_id(&store), store);
        let stores: HashMap<_, _> = AgentStore::all(environment).into_iter().map(by_id).collect();
        Self {
            tables: Tables::new(store, stores.keys().copied().collect()),
            stores,
            limits,
            is_agent_waiting: environment.is_agent_waiting,
            now,
            stage: Stage::Nothing,
            examined_folders: HashSet::default(),
            examined_files: HashSet::default(),
            looked_at: Vec::new(),
            keyed_cwds: HashSet::default(),
            hosted: None,
            problems: Vec::new(),
            problems_taken: (0, 0),
            work: Work::default(),
        }
    }

    /// Writes what has been found to this store, which is the one to read from then on.
    pub(crate) fn save(&mut self, store: Arc<Store>) -> segue_store::Result<()> {
        self.tables.save(store)
    }

    /// Whether any transcript is new or changed, and not saved yet.
    pub(crate) fn has_unsaved(&self) -> bool {
        self.tables.unsaved().next().is_some()
    }

    /// When every folder was last listed, by this run or another.
    pub(crate) fn last_sweep(&self) -> segue_store::Result<Option<Timestamp>> {
        if self.is_swept() { Ok(Some(self.now)) } else { self.tables.last_sweep() }
    }

    /// How many of other projects' transcripts a command may look into when its answer does not depend on them.
    pub(crate) fn affordable_mentions(&self) -> usize {
        match &self.stage {
            Stage::Swept(rows) if rows.len() <= self.limits.small_catalog => usize::MAX,
            _ => self.limits.best_effort_mentions,
        }
    }

    /// Whether this run has listed every folder.
    pub(crate) fn is_swept(&self) -> bool {
        matches!(self.stage, Stage::Swept(_))
    }

    /// What was found but could not be read.
    pub(crate) fn problems(&self) -> impl Iterator<Item = &(&'static Agent, ReadError)> {
        self.problems.iter().chain(self.hosted.iter().flat_map(|hosted| &hosted.problems))
    }

    /// The problems that have come up since the last call.
    pub(crate) fn take_new_problems(&mut self) -> impl Iterator<Item = &ReadError> {
        let of_hosts = self.hosted.as_ref().map_or(&[][..], |hosted| &hosted.problems);
        let (own, hosts) =
            std::mem::replace(&mut self.problems_taken, (self.problems.len(), of_hosts.len()));
        self.problems[own..].iter().chain(&of_hosts[hosts..]).map(|(_, problem)| problem)
    }

    pub(crate) fn work(&self) -> Work {
        self.work
    }

    /// The transcript that a row stands for.
    fn restore(&self, row: &TranscriptRow) -> Option<Found> {
        self.stores.get(&row.root)?.restore(&listed(row))
    }
}

fn root_id(store: &AgentStore) -> FolderId {
    FolderId(hash(&(store.agent.name, store.root.as_os_str())).cast_signed())
}

fn folder_id(parent: FolderId, path: &Path) -> FolderId {
    FolderId(hash(&(parent.0, path.file_name())).cast_signed())
}

fn file_id(folder: FolderId, path: &Path) -> TranscriptId {
    TranscriptId(hash(&(folder.0, path.file_name())).cast_signed())
}

fn id_in_database(database: FolderId, name: &SessionName) -> TranscriptId {
    TranscriptId(hash(&(database.0, name.as_str())).cast_signed())
}

fn listed(row: &TranscriptRow) -> Listed {
    Listed {
        name: row.name.clone(),
        path: row.path.clone(),
        status: (row.file_metadata, row.modified),
        is_draft: row.is_draft,
        details: row.details.clone(),
    }
}
