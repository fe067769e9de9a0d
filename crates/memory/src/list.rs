//! Lists, shows and counts memories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::MemoryAccess;
use crate::{Freshness, Kind, Memory, Named, Status, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use crate::journal::Extent;
use crate::journal::read::journal;
use crate::journal::read::journals_memories;
use crate::lookup::memory_store;
use crate::lookup::memory_with_id;
use crate::{Judge, ShownMemory};
use segue_history::History;
use segue_history::Result;
use segue_history::projects::project_meant;
use segue_history::select::resolve;
use segue_session::Schema;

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

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct MemoryStats {
    pub total: usize,
    pub pinned: usize,
    pub by_status: BTreeMap<Status, usize>,
    pub by_kind: BTreeMap<Kind, usize>,
    pub by_author: BTreeMap<crate::Author, usize>,
    /// Of those that are active.
    pub by_freshness: BTreeMap<Freshness, usize>,
}

impl Schema for MemoryStats {
    const NAME: &'static str = "segue.memory-stats/1";
}

/// `range` picks a page.
pub fn list_memories(
    history: &History,
    filter: &MemoryFilter<'_>,
    range: std::ops::Range<usize>,
) -> Result<MemoryList> {
    history.with_store(|| {
        let (mut all, mut judge) = (filtered(history, filter)?, Judge::new(history));
        all.reverse();
        all.sort_by_key(|memory| Reverse((memory.pinned, memory.created)));
        let page = all.iter().take(range.end).skip(range.start);
        Ok(MemoryList {
            memories: page.map(|memory| judge.shown(memory)).collect(),
            total: all.len(),
        })
    })
}

pub fn show_memory(history: &History, id: &str) -> Result<MemoryDetails> {
    let view = history.view();
    history.with_store(|| {
        let (memory, mut judge) = (memory_with_id(view, id)?, Judge::new(history));
        let verdicts = judge.verdicts(&memory);
        let revisions = view.store()?.map(|store| store.revisions(&memory.id)).transpose()?.unwrap_or_default();
        let mut earlier_texts: Vec<String> = revisions.into_iter().map(|revision| revision.text).collect();
        earlier_texts.dedup();
        earlier_texts.retain(|text| *text != memory.text);
        let commit_note = memory.commit.as_ref().zip(judge.root(&memory.project)).and_then(|(commit, root)| {
            match segue_repo::descends_from(&root, commit) {
                Some(true) => None,
                Some(false) => Some("not in this branch's history: it was rebased, or is on another branch".into()),
                None if !segue_repo::Project::of(&root).is_git_worktree() => None,
                None => Some("not in this clone: it was rebased away or never pushed, or the clone is shallow".into()),
            }
        });
        let shown = ShownMemory::new(&memory, Verdict::of_all(&verdicts));
        let cleaned = |verdict: Verdict| Verdict { reason: segue_session::text::clean_output(&verdict.reason), ..verdict };
        Ok(MemoryDetails { memory: shown, verdicts: verdicts.into_iter().map(cleaned).collect(), commit_note, earlier_texts })
    })
}

pub fn memory_stats(history: &History, filter: &MemoryFilter<'_>) -> Result<MemoryStats> {
    history.with_store(|| {
        let (mut stats, mut judge) = (MemoryStats::default(), Judge::new(history));
        stats.by_status.extend(Status::ALL.iter().map(|status| (*status, 0)));
        for memory in filtered(history, filter)? {
            stats.total += 1;
            stats.pinned += usize::from(memory.pinned);
            *stats.by_status.entry(memory.status).or_default() += 1;
            *stats.by_kind.entry(memory.kind).or_default() += 1;
            *stats.by_author.entry(memory.author).or_default() += 1;
            if memory.status == Status::Active {
                *stats.by_freshness.entry(judge.verdict(&memory).freshness).or_default() += 1;
            }
        }
        Ok(stats)
    })
}

/// The journal's come first, and the store's in the order in which they were last changed.
pub fn filtered(history: &History, filter: &MemoryFilter<'_>) -> Result<Vec<Memory>> {
    let view = history.view();
    let (store, is_all) = (memory_store(view)?, filter.all && !view.is_confined());
    let named = filter.project.map(|name| project_meant(view, name)).transpose()?;
    let reach = named
        .clone()
        .map_or_else(|| view.scope().cloned(), |project| view.scope_around(project))?;
    let is_wanted = |kind: Kind| {
        if filter.kinds.is_empty() { !kind.is_journals() } else { filter.kinds.contains(&kind) }
    };
    let mut memories = Vec::new();
    if let Some(query) = filter.session {
        let (name, own) = (resolve(history, query)?.name().clone(), view.scope()?.clone());
        memories
            .extend(store.map(|store| store.memories_of(&name)).transpose()?.into_iter().flatten());
        memories.retain(|memory| {
            (!view.is_confined() || own.sees(memory))
                && (named.is_none() || reach.is_here(&memory.project))
        });
    } else {
        memories = journals_memories(view, &journal(view, &reach.here, Extent::Whole), |entry| {
            is_wanted(entry.kind)
        })?;
        memories.reverse();
        for store in store.iter() {
            let scope_ids = if is_all {
                vec![None]
            } else {
                reach.scope_ids(store, false)?.into_iter().map(Some).collect()
            };
            for scope_id in scope_ids {
                memories.extend(store.memories(scope_id)?);
            }
        }
    }
    memories.retain(|memory| {
        is_wanted(memory.kind)
            && (filter.statuses.is_empty() || filter.statuses.contains(&memory.status))
            && (memory.pinned || !filter.pinned)
            && !view.invocation.config.exclude.cover_checkout(&memory.project)
    });
    if filter.stale {
        let mut judge = Judge::new(history);
        memories.retain(|memory| {
            matches!(judge.verdict(memory).freshness, Freshness::Stale | Freshness::PossiblyStale)
        });
    }
    Ok(memories)
}
