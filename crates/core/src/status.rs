//! Says what segue has found and archived, and what it has not understood. It reads nothing new.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::{AGENTS, Agent, read_header};
use segue_history::{History, Result, Selection, Session, Sessions, Skip, View};
use segue_memory::{JournalSize, MemoryFilter, filtered, journal_size};
use segue_session::{Diagnostics, Schema};
use segue_setup::{WiringStatus, wiring_status};
use segue_transfer::{SyncTarget, default_target};
use serde::Serialize;

use crate::brief::brief_as_it_stands;
use crate::embed::{EmbeddingStatus, embedding_status};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Status {
    pub store: StoreStatus,
    /// The configuration file, which need not exist.
    pub config: String,
    pub exclude: Vec<String>,
    pub agents: Vec<AgentStatus>,
    /// Of the project that this is run in.
    pub wiring: WiringStatus,
    /// How many of its memories are active, and how many wait for review.
    pub memories: usize,
    pub proposed: usize,
    pub journal: JournalSize,
    /// What a new session here is told.
    pub brief_tokens: usize,
    /// The names of its workspaces.
    pub workspaces: Vec<String>,
    pub embeddings: EmbeddingStatus,
    /// What a bare `segue sync` goes to. Null if nothing is configured, and no sync has worked yet.
    pub sync: Option<SyncTarget>,
}

impl Schema for Status {
    const NAME: &'static str = "segue.status/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoreStatus {
    pub path: String,
    /// The version of its schema. Null if there is no store that can be read.
    pub format: Option<u32>,
    pub writable: bool,
    pub archive_bytes: u64,
    pub index_bytes: u64,
    /// Archived text that searches go through without the index.
    pub unindexed_bytes: u64,
    /// How many sessions were forgotten.
    pub forgotten: usize,
    /// The folders of damaged databases that were set aside.
    pub set_aside: Vec<String>,
    /// When all of the agents' stores were last gone through, in RFC 3339. `status` does that itself.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub last_sweep: Option<Timestamp>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct AgentStatus {
    pub agent: &'static str,
    /// Those of its folders of transcripts that exist.
    pub stores: Vec<String>,
    /// Archived or not, without subagents.
    pub sessions: usize,
    pub subagents: usize,
    /// Sessions that are in the archive, and those of them whose transcript is gone.
    pub archived: usize,
    pub transcripts_gone: usize,
    /// Sessions that came from other machines. They do not count as gone.
    pub synced: usize,
    /// Transcripts, subagents' too, that are new or have changed since they were read.
    pub unread: usize,
    pub unread_bytes: u64,
    /// Transcripts and sessions that the configuration excludes, and those of them archived before it did.
    pub excluded: usize,
    pub excluded_but_archived: usize,
    /// In what has been read: lines that were skipped or repaired, and records of types that segue does not know.
    pub damaged_lines: usize,
    pub unfamiliar: BTreeMap<String, usize>,
    /// Its stores and sessions that cannot be read just now, each with the reason.
    pub skipped: Vec<String>,
}

/// The state of the store, of each agent's sessions and of this project. `program` is the segue binary.
pub fn status(history: &History, program: &Path) -> Result<Status> {
    let view = history.view();
    let invocation = &view.invocation;
    history.with_store(|| {
        view.refuse_newer_store()?;
        let scope = view.scope()?;
        let agents = agent_statuses(view, &view.inventory(&Selection::All)?)?;
        let memories = filtered(history, &MemoryFilter::default())?;
        let count = |status| memories.iter().filter(|memory| memory.status == status).count();
        let brief = invocation
            .quietly(|| brief_as_it_stands(history, invocation.preferences().brief_budget))?;
        Ok(Status {
            store: store_status(view)?,
            config: text(&invocation.config.path),
            exclude: invocation.config.exclude.patterns.clone(),
            agents,
            wiring: wiring_status(invocation, program)?,
            memories: count(segue_memory::Status::Active),
            proposed: count(segue_memory::Status::Proposed),
            journal: journal_size(view, &scope.here),
            brief_tokens: brief.tokens,
            workspaces: scope.workspaces.iter().map(|workspace| workspace.name.clone()).collect(),
            embeddings: embedding_status(view)?,
            sync: default_target(view),
        })
    })
}

fn store_status(view: &View) -> Result<StoreStatus> {
    let folder = view.folder();
    let (archive_bytes, index_bytes) = folder.sizes();
    let mut status = StoreStatus {
        path: text(&folder.0),
        format: None,
        writable: false,
        archive_bytes,
        index_bytes,
        unindexed_bytes: 0,
        forgotten: view.forgotten()?.len(),
        last_sweep: view.last_sweep()?,
        set_aside: folder.set_aside().iter().map(|folder| text(folder)).collect(),
    };
    if let Some(store) = view.store()? {
        status.format = Some(store.format()?);
        status.writable = store.is_writable();
        status.unindexed_bytes = store.unindexed_bytes(segue_store::SessionSet::All)?;
    }
    Ok(status)
}

fn agent_statuses(view: &View, sessions: &Sessions) -> Result<Vec<AgentStatus>> {
    let parsed = match view.store()? {
        Some(store) => HashMap::from_iter(store.parse_results()?),
        None => HashMap::new(),
    };
    let mut statuses = Vec::from(AGENTS.map(|agent| AgentStatus::new(view, agent)));
    for session in sessions.iter() {
        if let Some(status) =
            statuses.iter_mut().find(|status| status.agent == session.name.agent())
        {
            let parsed = session.stored.as_ref().and_then(|stored| parsed.get(&stored.id));
            status.count(session, parsed.map(|parsed| &parsed.diagnostics));
        }
    }
    Ok(statuses)
}

impl AgentStatus {
    fn new(view: &View, agent: &Agent) -> Self {
        Self {
            agent: agent.name,
            stores: agent
                .stores(&view.invocation.environment)
                .iter()
                .map(|store| text(store))
                .collect(),
            skipped: view.problems_of(agent),
            ..Self::default()
        }
    }

    fn count(&mut self, session: &Session, diagnostics: Option<&Diagnostics>) {
        if session.skip == Some(Skip::Excluded) {
            self.excluded += 1;
            self.excluded_but_archived += usize::from(session.stored.is_some());
        }
        if session.skip.is_some() {
            return;
        }
        let mut is_subagent = session.parent().is_some();
        let unread = session.unread_transcript();
        if let Some(transcript) = unread {
            self.unread += 1;
            self.unread_bytes += session.unread_bytes();
            match read_header(transcript).map_err(|problem| problem.to_string()) {
                Ok(header) => is_subagent |= header.parent.is_some(),
                Err(problem) if !self.skipped.contains(&problem) => self.skipped.push(problem),
                Err(_) => {}
            }
        }
        let metadata = session.stored.as_ref().map(|stored| &stored.metadata);
        if is_subagent {
            self.subagents += 1;
        } else if unread.is_some() || metadata.is_some_and(|metadata| metadata.ending.is_some()) {
            let is_synced = session.machine().is_some();
            self.sessions += 1;
            self.archived += usize::from(metadata.is_some());
            self.synced += usize::from(is_synced);
            self.transcripts_gone += usize::from(session.transcript.is_none() && !is_synced);
        }
        if let Some(diagnostics) = diagnostics {
            self.damaged_lines += diagnostics.damaged_lines;
            for (name, count) in &diagnostics.unfamiliar {
                *self.unfamiliar.entry(name.clone()).or_default() += count;
            }
        }
    }
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
