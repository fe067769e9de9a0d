//! The pairs of memories that repeat or contradict each other.

pub mod compare;

use crate::MemoryAccess;
use crate::conflicts::compare::{Sort, find, keeper};
use crate::{Memory, Scope, Status};
use schemars::JsonSchema;
use segue_store::Store;
use serde::Serialize;

use crate::list::filtered;
use crate::{Judge, MemoryFilter, ShownMemory};
use segue_history::History;
use segue_history::Result;
use segue_history::View;
use segue_session::Schema;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Conflicts {
    /// Contradictions first, and then the newest.
    pub conflicts: Vec<Conflict>,
    /// How many there are, of which the limit may have let fewer through.
    pub total: usize,
}

impl Schema for Conflicts {
    const NAME: &'static str = "segue.conflicts/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Conflict {
    #[serde(rename = "type")]
    pub sort: Sort,
    pub reason: String,
    /// The one that should supersede the other, and why.
    pub keep: ShownMemory,
    pub why: String,
    pub supersede: ShownMemory,
}

/// How many of the newest memories of a kind a new one is held against.
const MAX_RIVALS: usize = 100;

/// Otherwise the next brief would tell an agent both.
pub(super) fn warn_of_contradiction(view: &View, store: &Store, new: &Memory) -> Result<()> {
    let (reach, mut memories) = (view.scope()?.clone(), Vec::new());
    for scope_id in
        reach.scope_ids(store, false)?.into_iter().filter(|_| reach.is_here(&new.project))
    {
        for pinned in [true, false] {
            memories.extend(store.newest_active(
                (scope_id, &reach.branch),
                new.kind,
                pinned,
                MAX_RIVALS,
            )?);
        }
    }
    memories.retain(|memory| memory.id != new.id);
    memories.push(new.clone());
    let found = find(&memories, |_, later| later.id == new.id).into_iter();
    for conflict in found.filter(|conflict| conflict.sort == Sort::Contradiction) {
        let Memory { id, text, .. } = &memories[conflict.pair[0]];
        let text = segue_session::text::shortened(text, 120);
        view.invocation.warn(format!(
            "it may contradict {id}, “{text}”; `segue memory supersede {id} {}` replaces that",
            new.id
        ));
    }
    Ok(())
}

pub fn conflicts(
    history: &History,
    project: Option<&str>,
    all: bool,
    limit: usize,
) -> Result<Conflicts> {
    let view = history.view();
    history.with_store(|| {
        let statuses = &[Status::Active, Status::Proposed];
        let mut memories =
            filtered(history, &MemoryFilter { statuses, project, all, ..MemoryFilter::default() })?;
        memories.retain(|memory| memory.source.origin != crate::Origin::Summary);
        memories.sort_by_key(|memory| memory.created);
        let meet = |a: &Memory, b: &Memory| match (&a.scope, &b.scope) {
            (Scope::Branch(one), Scope::Branch(other)) if one != other => false,
            (Scope::User, _) | (_, Scope::User) => true,
            (Scope::Workspace(_), _) | (_, Scope::Workspace(_)) if !all => true,
            _ => view.is_same_project(&a.project, &b.project),
        };
        let (mut found, mut judge) = (find(&memories, meet), Judge::new(history));
        found.sort_by_key(|conflict| {
            (conflict.sort != Sort::Contradiction, std::cmp::Reverse(conflict.pair[1]))
        });
        let total = found.len();
        let conflicts = found.into_iter().take(limit).map(|conflict| {
            let mut pair =
                conflict.pair.map(|index| (&memories[index], judge.shown(&memories[index])));
            let (kept, why) =
                keeper(pair.each_ref().map(|(memory, shown)| (*memory, shown.freshness)));
            pair.swap(0, kept);
            let [(_, keep), (_, supersede)] = pair;
            Conflict { sort: conflict.sort, reason: conflict.reason, keep, why, supersede }
        });
        Ok(Conflicts { conflicts: conflicts.collect(), total })
    })
}
