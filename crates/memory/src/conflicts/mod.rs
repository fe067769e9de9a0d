//! The pairs of memories that repeat or contradict each other.

mod compare;
mod rivals;

use std::cmp::Reverse;

pub(crate) use compare::contradicts;
pub use compare::{ConflictKind, ConflictingPair, conflicting_pairs, keeper};
pub(crate) use rivals::{Rival, needs_review, rivals};
use schemars::JsonSchema;
use segue_history::{History, Result};
use segue_session::Schema;
use segue_session::text::shortened;
use segue_store::{ActiveMemories, Store};
use serde::Serialize;

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::list::{MemoryFilter, filtered};
use crate::shown::ShownMemory;
use crate::storage::reading;
use crate::{Memory, MemoryScope, Origin, Status};

/// How many of the newest memories of a kind a new one is compared with.
const MAX_RIVALS: usize = 100;

/// Whose memories to compare.
#[derive(Debug, Default)]
pub struct ConflictsRequest<'a> {
    /// A folder or a name, instead of this project.
    pub project: Option<&'a str>,
    /// Every project.
    pub all: bool,
    pub limit: usize,
}

/// The reply of `memory conflicts`.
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

/// Two memories that repeat or contradict each other.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Conflict {
    #[serde(rename = "type")]
    pub kind: ConflictKind,
    pub reason: String,
    /// The one that should supersede the other, and why.
    pub keep: ShownMemory,
    pub why: String,
    pub supersede: ShownMemory,
}

/// The conflicts among the active and the proposed memories.
pub fn conflicts(history: &History, request: &ConflictsRequest<'_>) -> Result<Conflicts> {
    let &ConflictsRequest { project, all, limit } = request;
    reading(history, |access| {
        let statuses = &[Status::Active, Status::Proposed];
        let mut memories =
            filtered(history, &MemoryFilter { statuses, project, all, ..MemoryFilter::default() })?;
        memories
            .retain(|memory| memory.source.origin != Origin::Summary && memory.proposes.is_none());
        memories.sort_by_key(|memory| memory.created);
        let meet = |a: &Memory, b: &Memory| match (&a.scope, &b.scope) {
            (MemoryScope::Branch(one), MemoryScope::Branch(other)) if one != other => false,
            (MemoryScope::User, _) | (_, MemoryScope::User) => true,
            (MemoryScope::Workspace(_), _) | (_, MemoryScope::Workspace(_)) if !all => true,
            _ => access.view.is_same_project(&a.project, &b.project),
        };
        let mut pairs = conflicting_pairs(&memories, meet);
        pairs.sort_by_key(|pair| (pair.kind != ConflictKind::Contradiction, Reverse(pair.later)));
        let total = pairs.len();
        let mut checker = FreshnessChecker::new(access.view);
        let conflicts =
            pairs.into_iter().take(limit).map(|pair| conflict(pair, &memories, &mut checker));
        Ok(Conflicts { conflicts: conflicts.collect(), total })
    })
}

fn conflict(
    pair: ConflictingPair,
    memories: &[Memory],
    checker: &mut FreshnessChecker<'_>,
) -> Conflict {
    let earlier = &memories[pair.earlier];
    let later = &memories[pair.later];
    let mut shown = [checker.shown(earlier), checker.shown(later)];
    let (kept, why) = keeper([(earlier, shown[0].freshness), (later, shown[1].freshness)]);
    shown.swap(0, kept);
    let [keep, supersede] = shown;
    Conflict { kind: pair.kind, reason: pair.reason, keep, why, supersede }
}

/// Warns if a new memory contradicts one that holds here, since the next brief would tell an agent both.
pub(crate) fn warn_of_contradiction(access: Access<'_>, store: &Store, new: &Memory) -> Result<()> {
    if !access.scope.is_here(&new.project) {
        return Ok(());
    }
    let mut memories = Vec::new();
    for scope_id in access.scope_ids_here(store)? {
        for pinned in [true, false] {
            let active = ActiveMemories { scope_id, branch: &access.scope.branch, pinned };
            memories.extend(access.admit_all(store.newest_active(active, new.kind, MAX_RIVALS)?));
        }
    }
    memories.retain(|memory| memory.id != new.id);
    memories.push(new.clone());
    for pair in conflicting_pairs(&memories, |_, later| later.id == new.id) {
        if pair.kind == ConflictKind::Contradiction {
            let Memory { id, text, .. } = &memories[pair.earlier];
            access.view.invocation.warn(format!(
                "it may contradict {id}, “{}”; `segue memory supersede {id} {}` replaces that",
                shortened(text, 120),
                new.id
            ));
        }
    }
    Ok(())
}
