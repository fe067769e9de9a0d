//! The steps that every change to a memory takes.

use schemars::JsonSchema;
use segue_history::{Error, Result, View};
use segue_session::Schema;
use segue_store::Memories;
use serde::Serialize;

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::lookup::memory_with_id;
use crate::shown::ShownMemory;
use crate::{Author, Memory, MemoryError, Origin};

/// The reply of a command that changes memories.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Curated {
    /// As they are now or, if they were removed, as they were.
    pub memories: Vec<ShownMemory>,
    /// False if this only says what would be done.
    pub done: bool,
}

impl Schema for Curated {
    const NAME: &'static str = "segue.curate/1";
}

impl Curated {
    pub(super) fn done(view: &View, memories: &[Memory]) -> Self {
        Self { memories: FreshnessChecker::new(view).show_all(memories), done: true }
    }

    pub(super) fn planned(view: &View, memories: &[Memory]) -> Self {
        Self { done: false, ..Self::done(view, memories) }
    }
}

/// The memory with this id, if the caller may change it.
pub(super) fn memory_to_change(access: Access<'_>, id: &str) -> Result<Memory> {
    let memory = memory_with_id(access, id)?;
    if !access.may_change(&memory) {
        return Err(Error::usage(
            format!(
                "{} holds for every project or was rejected, so only the user can change it",
                memory.id
            ),
            "They can use `segue memory`.",
        ));
    }
    Ok(memory)
}

/// Applies a change to the memory's latest state. One from the journal is first taken into the store.
pub(super) fn apply(
    view: &View,
    all: &Memories<'_>,
    seen: &Memory,
    change: impl FnOnce(&mut Memory),
) -> Result<Memory> {
    let before = match all.get(&seen.id)? {
        Some(latest) => latest,
        None if seen.author == Author::Repository && seen.source.origin == Origin::Journal => {
            all.add(seen.clone())?
        }
        None => return Err(MemoryError::NoSuchMemory(seen.id.to_string()).into()),
    };
    let mut after = before.clone();
    change(&mut after);
    if after != before {
        after.updated = view.invocation.now;
        all.put(&after)?;
    }
    Ok(after)
}

/// The other wordings that are forgotten with these memories.
pub(super) fn other_wordings(access: Access<'_>, going: &[Memory]) -> Result<Vec<Memory>> {
    let Some(store) = access.view.store()? else { return Ok(Vec::new()) };
    let mut others = Vec::new();
    for memory in going {
        others.extend(access.admit_all(store.other_wordings(&memory.id)?));
    }
    others.retain(|other| going.iter().all(|memory| memory.id != other.id));
    Ok(others)
}
