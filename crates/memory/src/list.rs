//! Lists, shows and counts memories.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use schemars::JsonSchema;
use segue_history::projects::project_meant;
use segue_history::select::resolve;
use segue_history::{History, Result, Scope};
use segue_repo::Checkout;
use segue_session::Schema;
use segue_session::text::clean_output;
use segue_store::ActiveMemories;
use serde::Serialize;

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::journal::{Extent, Journal};
use crate::lookup::memory_with_id;
use crate::shown::ShownMemory;
use crate::storage::{memory_store, reading};
use crate::verdict::Verdict;
use crate::{Author, Freshness, Kind, Memory, Named, Status};

/// Which memories to list.
#[derive(Debug, Default)]
pub struct MemoryFilter<'a> {
    /// With none, all but the journal's notes, checkpoints and commits.
    pub kinds: &'a [Kind],
    /// With none, every status.
    pub statuses: &'a [Status],
    /// A folder or a name, instead of this project.
    pub project: Option<&'a str>,
    /// Those that come from this session, whatever they are about.
    pub session: Option<&'a str>,
    /// Every project.
    pub all: bool,
    pub pinned: bool,
    /// Only those that are stale, or possibly so.
    pub stale: bool,
}

/// A page of memories.
#[derive(Debug, Serialize, JsonSchema)]
pub struct MemoryList {
    /// The pinned first, and then the newest.
    pub memories: Vec<ShownMemory>,
    /// How many match, of which the limit may have let fewer through.
    pub total: usize,
}

impl Schema for MemoryList {
    const NAME: &'static str = "segue.memories/1";
}

/// One memory in full.
#[derive(Debug, Serialize, JsonSchema)]
pub struct MemoryDetails {
    #[serde(flatten)]
    pub memory: ShownMemory,
    /// One for each of its files.
    pub verdicts: Vec<Verdict>,
    /// How its commit stands to the project's HEAD, unless it is simply one of those before it.
    pub commit_note: Option<String>,
    /// What it said before it was edited, oldest first.
    pub earlier_texts: Vec<String>,
}

impl Schema for MemoryDetails {
    const NAME: &'static str = "segue.memory/1";
}

/// Counts of memories.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MemoryStats {
    pub total: usize,
    pub pinned: usize,
    pub by_status: BTreeMap<Status, usize>,
    pub by_kind: BTreeMap<Kind, usize>,
    pub by_author: BTreeMap<Author, usize>,
    /// Of those that are active.
    pub by_freshness: BTreeMap<Freshness, usize>,
}

impl Schema for MemoryStats {
    const NAME: &'static str = "segue.memory-stats/1";
}

/// One page of the memories that a filter picks.
pub fn list_memories(
    history: &History,
    filter: &MemoryFilter<'_>,
    page: Range<usize>,
) -> Result<MemoryList> {
    reading(history, |access| {
        let mut all = filtered(history, filter)?;
        all.reverse();
        all.sort_by_key(|memory| Reverse((memory.pinned, memory.created)));
        let page = all.iter().take(page.end).skip(page.start);
        Ok(MemoryList {
            memories: FreshnessChecker::new(access.view).show_all(page),
            total: all.len(),
        })
    })
}

/// The memory that an id, or the start of one, names.
pub fn show_memory(history: &History, id: &str) -> Result<MemoryDetails> {
    reading(history, |access| {
        let memory = memory_with_id(access, id)?;
        let mut checker = FreshnessChecker::new(access.view);
        let verdicts = checker.verdicts(&memory);
        let redacted =
            |verdict: &Verdict| Verdict { reason: clean_output(&verdict.reason), ..*verdict };
        Ok(MemoryDetails {
            memory: checker.shown(&memory),
            verdicts: verdicts.iter().map(redacted).collect(),
            commit_note: commit_note(&memory, &mut checker).map(str::to_owned),
            earlier_texts: earlier_texts(access, &memory)?,
        })
    })
}

fn commit_note(memory: &Memory, checker: &mut FreshnessChecker<'_>) -> Option<&'static str> {
    let commit = memory.commit.as_ref()?;
    match segue_repo::descends_from(&checker.root(&memory.project)?, commit) {
        Some(true) => None,
        Some(false) => {
            Some("not in this branch's history: it was rebased, or is on another branch")
        }
        None => {
            Some("not in this clone: it was rebased away or never pushed, or the clone is shallow")
        }
    }
}

fn earlier_texts(access: Access<'_>, memory: &Memory) -> Result<Vec<String>> {
    let Some(store) = access.view.store()? else { return Ok(Vec::new()) };
    // It may once have been about another project, and have been reworded so that it could leave that.
    let mut states = store.revisions(&memory.id)?.into_states();
    states.retain(|state| {
        access.may_read_project(&state.project) && !access.is_excluded(&state.project)
    });
    let mut texts = Vec::from_iter(states.into_iter().map(|state| state.text));
    texts.dedup();
    texts.retain(|text| *text != memory.text);
    Ok(texts)
}

/// Counts the memories that a filter picks.
pub fn memory_stats(history: &History, filter: &MemoryFilter<'_>) -> Result<MemoryStats> {
    reading(history, |access| {
        let mut checker = FreshnessChecker::new(access.view);
        let mut stats = MemoryStats::default();
        stats.by_status.extend(Status::ALL.iter().map(|status| (*status, 0)));
        for memory in filtered(history, filter)? {
            stats.total += 1;
            stats.pinned += usize::from(memory.pinned);
            *stats.by_status.entry(memory.status).or_default() += 1;
            *stats.by_kind.entry(memory.kind).or_default() += 1;
            *stats.by_author.entry(memory.author).or_default() += 1;
            if memory.status == Status::Active {
                *stats.by_freshness.entry(checker.verdict(&memory).freshness).or_default() += 1;
            }
        }
        Ok(stats)
    })
}

/// The memories that a filter picks: the journal's, and then the store's in the order of their last change.
pub fn filtered(history: &History, filter: &MemoryFilter<'_>) -> Result<Vec<Memory>> {
    let view = history.view();
    let store = memory_store(view)?;
    let access = Access::new(view)?;
    let scope = match filter.project {
        Some(name) => &view.scope_around(project_meant(view, name)?)?,
        None => access.scope,
    };
    let mut memories = Vec::new();
    if let Some(query) = filter.session {
        let session = resolve(history, query)?;
        if let Some(store) = store {
            memories = access.admit_all(store.memories_of(session.name())?);
        }
        memories.retain(|memory| filter.project.is_none() || scope.is_here(&memory.project));
    } else {
        memories = holding_in(access, scope, filter)?;
    }
    memories.retain(|memory| filter.matches(memory));
    if filter.stale {
        let mut checker = FreshnessChecker::new(view);
        memories.retain(|memory| checker.verdict(memory).freshness >= Freshness::PossiblyStale);
    }
    Ok(memories)
}

/// The memories in a project's journal, and the stored ones that hold there or, if the filter says so, anywhere.
fn holding_in(access: Access<'_>, scope: &Scope, filter: &MemoryFilter<'_>) -> Result<Vec<Memory>> {
    let journal = Journal::read(access.view, &scope.here, Extent::Whole);
    let mut memories = journal.memories(access, |entry| filter.has_kind(entry.kind))?;
    memories.reverse();
    let Some(store) = access.view.store()? else { return Ok(memories) };
    if access.grants_all(filter.all) {
        memories.extend(access.admit_all(store.memories(None)?));
    } else {
        for scope_id in access.scope_ids_in(scope, &store)? {
            memories.extend(access.admit_all(store.memories(Some(scope_id))?));
        }
    }
    Ok(memories)
}

impl MemoryFilter<'_> {
    fn has_kind(&self, kind: Kind) -> bool {
        if self.kinds.is_empty() { !kind.is_journal_only() } else { self.kinds.contains(&kind) }
    }

    fn matches(&self, memory: &Memory) -> bool {
        self.has_kind(memory.kind)
            && (self.statuses.is_empty() || self.statuses.contains(&memory.status))
            && (memory.pinned || !self.pinned)
    }
}

/// What a newcomer to a project needs first: what is pinned, and the newest of what was found out and decided.
pub fn key_findings(
    access: Access<'_>,
    project: &Checkout,
    limit: usize,
) -> Result<Vec<ShownMemory>> {
    const KINDS: [Kind; 5] =
        [Kind::Architecture, Kind::Pitfall, Kind::Decision, Kind::Finding, Kind::KnownIssue];
    let Some(store) = access.view.store()? else { return Ok(Vec::new()) };
    let mut ranked = Vec::new();
    for scope_id in access.own_scope_ids(project, &store)? {
        for kind in KINDS {
            for pinned in [true, false] {
                let newest = store.newest_active(
                    ActiveMemories { scope_id, branch: "", pinned },
                    kind,
                    limit,
                )?;
                ranked.extend(access.admit_all(newest).into_iter().enumerate());
            }
        }
    }
    // The newest of each kind comes before the second of any.
    ranked.sort_by_key(|(rank, memory)| (Reverse(memory.pinned), *rank));
    let best = ranked.iter().take(limit).map(|(_, memory)| memory);
    Ok(FreshnessChecker::new(access.view).show_all(best))
}
