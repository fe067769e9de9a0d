//! Lists, shows and counts memories.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use segue_memory::{Freshness, Kind, Memory, Named, Status, Verdict};
use serde::Serialize;

use super::{Judge, ShownMemory};
use crate::journal::Extent;
use crate::{Face, Result, Schema, Segue};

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
    pub by_author: BTreeMap<segue_memory::Author, usize>,
    /// Of those that are active.
    pub by_freshness: BTreeMap<Freshness, usize>,
}

impl Schema for MemoryStats {
    const NAME: &'static str = "segue.memory-stats/1";
}

impl Segue {
    /// `range` picks a page.
    pub fn list_memories(
        &self,
        filter: &MemoryFilter<'_>,
        range: std::ops::Range<usize>,
    ) -> Result<MemoryList> {
        self.with_store(|| {
            let (mut all, mut judge) = (self.filtered(filter)?, Judge::new(self));
            all.reverse();
            all.sort_by_key(|memory| Reverse((memory.pinned, memory.created)));
            let page = all.iter().take(range.end).skip(range.start);
            Ok(MemoryList {
                memories: page.map(|memory| judge.shown(memory)).collect(),
                total: all.len(),
            })
        })
    }

    pub fn show_memory(&self, id: &str) -> Result<MemoryDetails> {
        self.with_store(|| {
            let (memory, mut judge) = (self.memory_with_id(id)?, Judge::new(self));
            let verdicts = judge.verdicts(&memory);
            let revisions = self.store()?.map(|store| store.revisions(&memory.id)).transpose()?.unwrap_or_default();
            let mut earlier_texts: Vec<String> = revisions.into_iter().map(|revision| revision.text).collect();
            earlier_texts.dedup();
            earlier_texts.retain(|text| *text != memory.text);
            let commit_note = memory.commit.as_ref().zip(judge.root(&memory.project)).and_then(|(commit, root)| {
                match segue_repo::descends_from(&root, commit) {
                    Some(true) => None,
                    Some(false) => Some("not in this branch's history: it was rebased, or is on another branch".into()),
                    None => Some("not in this clone: it was rebased away or never pushed, or the clone is shallow".into()),
                }
            });
            let shown = ShownMemory::new(&memory, Verdict::of_all(&verdicts));
            let cleaned = |verdict: Verdict| Verdict { reason: segue_session::text::clean_output(&verdict.reason), ..verdict };
            Ok(MemoryDetails { memory: shown, verdicts: verdicts.into_iter().map(cleaned).collect(), commit_note, earlier_texts })
        })
    }

    pub fn memory_stats(&self, filter: &MemoryFilter<'_>) -> Result<MemoryStats> {
        self.with_store(|| {
            let (mut stats, mut judge) = (MemoryStats::default(), Judge::new(self));
            stats.by_status.extend(Status::ALL.iter().map(|status| (*status, 0)));
            for memory in self.filtered(filter)? {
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
    pub(crate) fn filtered(&self, filter: &MemoryFilter<'_>) -> Result<Vec<Memory>> {
        let (store, is_all) = (self.memory_store()?, filter.all && self.face == Face::Command);
        let named = filter.project.map(|name| self.project_meant(name)).transpose()?;
        let reach =
            named.clone().map_or_else(|| self.reach(), |project| self.reach_from(project))?;
        let is_wanted = |kind: Kind| {
            if filter.kinds.is_empty() { !kind.is_journals() } else { filter.kinds.contains(&kind) }
        };
        let mut memories = Vec::new();
        if let Some(query) = filter.session {
            let (name, own) = (self.resolve(query)?.name().clone(), self.reach()?);
            memories.extend(
                store.map(|store| store.memories_of(&name)).transpose()?.into_iter().flatten(),
            );
            memories.retain(|memory| {
                (self.face == Face::Command || own.sees(memory))
                    && (named.is_none() || reach.is_here(&memory.project))
            });
        } else {
            memories = self
                .journals_memories(&self.journal(&reach.here, Extent::Whole), |entry| {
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
                && !self.config.exclude.cover_checkout(&memory.project)
        });
        if filter.stale {
            let mut judge = Judge::new(self);
            memories.retain(|memory| {
                matches!(
                    judge.verdict(memory).freshness,
                    Freshness::Stale | Freshness::PossiblyStale
                )
            });
        }
        Ok(memories)
    }
}
