//! Says what segue has found and archived, and what it has not understood. It reads nothing new.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_agents::{AGENTS, read_header};
use serde::Serialize;

use crate::brief::brief_as_it_stands;
use crate::embed::embedding_status;
use crate::{Result, Schema};
use segue_history::History;
use segue_history::archive::Passed;
use segue_memory::filtered;
use segue_memory::journal_size;
use segue_memory::{JournalSize, MemoryFilter};
use segue_setup::{WiringStatus, wiring_status};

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
    pub embeddings: crate::EmbeddingStatus,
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
    /// In what has been read: lines that were skipped or mended, and records of types that segue does not know.
    pub damaged_lines: usize,
    pub unfamiliar: BTreeMap<String, usize>,
    /// Its stores and sessions that cannot be read just now, each with the reason.
    pub skipped: Vec<String>,
}

/// `program` is the segue binary.
pub fn status(history: &History, program: &Path) -> Result<Status> {
    let view = history.view();
    history.with_store(|| {
        view.refuse_newer_store()?;
        let catalog = view.catalog()?;
        let store = catalog.stores.first();
        let boundary = view.boundary(&catalog, None)?;
        let mut triage = view.triage(&catalog.forgotten, None)?;
        store.map(|store| triage.recall(store)).transpose()?;
        let parse_results = store.map(|store| store.parse_results()).transpose()?;
        let parse_results: HashMap<_, _> = parse_results.into_iter().flatten().collect();

        let mut agents = AGENTS.map(|agent| AgentStatus {
            agent: agent.name,
            stores: agent.stores(&view.invocation.environment).into_iter().map(text).collect(),
            skipped: view
                .discovery(false)
                .problems
                .iter()
                .filter(|(of, _)| of.name == agent.name)
                .map(|(_, problem)| problem.to_string())
                .collect(),
            ..AgentStatus::default()
        });
        for entry in &catalog.entries {
            let Some(status) = agents.iter_mut().find(|status| status.agent == entry.name.agent())
            else {
                continue;
            };
            let unread = entry.transcript.as_ref().filter(|_| !entry.is_current());
            let header = unread.map(read_header).transpose().unwrap_or_else(|problem| {
                let problem = problem.to_string();
                status.skipped.extend((!status.skipped.contains(&problem)).then_some(problem));
                None
            });
            let passed = unread.and_then(|_| triage.recalled(entry));
            if boundary.excludes(entry)
                || passed == Some(Passed::Excluded)
                || unread
                    .zip(header.as_ref())
                    .is_some_and(|(found, header)| triage.excludes(found, header))
            {
                status.excluded += 1;
                status.excluded_but_archived += usize::from(entry.stored.is_some());
                continue;
            }
            if passed.or(entry.passed).is_some() {
                continue;
            }
            status.unread += usize::from(unread.is_some());
            status.unread_bytes += unread.map_or(0, |_| entry.unread_bytes());
            let metadata = entry.stored.as_ref().map(|stored| &stored.metadata);
            if entry.parent().is_some() || header.is_some_and(|header| header.parent.is_some()) {
                status.subagents += 1;
            } else if unread.is_some() || metadata.is_some_and(|metadata| metadata.ending.is_some())
            {
                status.sessions += 1;
                status.archived += usize::from(metadata.is_some());
                let is_synced = segue_history::machine::machine_of(entry).is_some();
                status.synced += usize::from(is_synced);
                status.transcripts_gone += usize::from(entry.transcript.is_none() && !is_synced);
            }
            if let Some(parsed) =
                entry.stored.as_ref().and_then(|stored| parse_results.get(&stored.id))
            {
                status.damaged_lines += parsed.diagnostics.damaged_lines;
                for (name, count) in &parsed.diagnostics.unfamiliar {
                    *status.unfamiliar.entry(name.clone()).or_default() += count;
                }
            }
        }
        let folder = &view.folder();
        let (archive_bytes, index_bytes) = folder.sizes();
        let unindexed = store
            .map(|store| store.unindexed_bytes(segue_store::Sessions::All))
            .transpose()?
            .unwrap_or_default();
        let store = StoreStatus {
            path: text(folder.0.clone()),
            format: store.map(|store| store.format()).transpose()?,
            writable: store.is_some_and(|store| store.is_writable()),
            archive_bytes,
            index_bytes,
            unindexed_bytes: unindexed,
            forgotten: catalog.forgotten.len(),
            set_aside: folder.set_aside().into_iter().map(text).collect(),
        };
        let (config, exclude) = (
            text(view.invocation.config.path.clone()),
            view.invocation.config.exclude.patterns.clone(),
        );
        let (reach, memories) = (view.reach()?, filtered(history, &MemoryFilter::default())?);
        let count = |status| memories.iter().filter(|memory| memory.status == status).count();
        Ok(Status {
            embeddings: embedding_status(view, &catalog)?,
            memories: count(segue_memory::Status::Active),
            proposed: count(segue_memory::Status::Proposed),
            journal: journal_size(view, &reach.here),
            brief_tokens: view
                .invocation
                .quietly(|| {
                    brief_as_it_stands(
                        history,
                        &catalog,
                        &reach.here,
                        view.invocation.preferences().brief_budget,
                    )
                })?
                .tokens,
            workspaces: reach.workspaces.into_iter().map(|workspace| workspace.name).collect(),
            store,
            config,
            exclude,
            agents: agents.into(),
            wiring: wiring_status(&view.invocation, program)?,
        })
    })
}

fn text(path: PathBuf) -> String {
    path.to_string_lossy().into_owned()
}
