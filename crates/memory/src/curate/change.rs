//! The steps that every change to a memory takes.

use schemars::JsonSchema;
use segue_history::{Result, View, WRITER_TIMEOUT};
use segue_session::Schema;
use segue_store::{Memories, Store};
use serde::Serialize;

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::lookup::memory_with_id;
use crate::share::warn_if_shared;
use crate::shown::ShownMemory;
use crate::{Author, Memory, MemoryError, Origin, Status};

/// The reply of a command that changes memories.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Curated {
    /// As they are now or, if they were removed, as they were.
    pub memories: Vec<ShownMemory>,
    /// The changes that an agent asked for and that wait for the user, since the memories are theirs.
    pub proposals: Vec<ShownMemory>,
    /// False if this only says what would be done, or if any of it was only proposed.
    pub done: bool,
}

impl Schema for Curated {
    const NAME: &'static str = "segue.curate/1";
}

impl Curated {
    pub(super) fn new(view: &View, Outcome { changed, proposed }: &Outcome) -> Self {
        let mut checker = FreshnessChecker::new(view);
        Self {
            memories: checker.show_all(changed),
            proposals: checker.show_all(proposed),
            done: proposed.is_empty(),
        }
    }

    pub(super) fn planned(view: &View, memories: Vec<Memory>) -> Self {
        Self { done: false, ..Self::new(view, &Outcome::changed(memories)) }
    }
}

/// What came of a request for changes.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) changed: Vec<Memory>,
    pub(super) proposed: Vec<Memory>,
}

impl Outcome {
    pub(super) fn changed(memories: impl Into<Vec<Memory>>) -> Self {
        Self { changed: memories.into(), proposed: Vec::new() }
    }

    pub(super) fn proposed(proposal: Memory) -> Self {
        Self { changed: Vec::new(), proposed: vec![proposal] }
    }
}

/// The memory with this id, if the caller may change it or else propose a change to it.
pub(super) fn memory_to_change(access: Access<'_>, id: &str) -> Result<Memory> {
    let memory = memory_with_id(access, id)?;
    if memory.status != Status::Active {
        access.require_right_to_change(&memory)?;
    }
    Ok(memory)
}

/// Like [`memory_to_change`], for a change to what it says.
pub(super) fn statement_to_change(access: Access<'_>, id: &str) -> Result<Memory> {
    let memory = memory_to_change(access, id)?;
    if !memory.is_statement() {
        return Err(MemoryError::NoStatement(memory.id).into());
    }
    Ok(memory)
}

/// The memory as it is now, since another process may have changed it. One from the journal is taken into the store.
pub(super) fn latest(all: &Memories<'_>, seen: &Memory) -> Result<Memory> {
    match all.get(&seen.id)? {
        Some(latest) => Ok(latest),
        None if seen.author == Author::Repository && seen.source.origin == Origin::Journal => {
            Ok(all.add(seen.clone())?)
        }
        None => Err(MemoryError::NoSuchMemory(seen.id.to_string()).into()),
    }
}

/// Applies a change to the memory's latest state, and records whose change it was.
pub(super) fn apply(
    access: Access<'_>,
    all: &Memories<'_>,
    seen: &Memory,
    change: impl FnOnce(&mut Memory),
) -> Result<Memory> {
    let before = latest(all, seen)?;
    let mut after = before.clone();
    change(&mut after);
    if after != before {
        after.updated = access.view.invocation.now;
    }
    after.curator = access.curator_after_change(&before);
    all.put(&after)?;
    Ok(after)
}

/// Makes one memory the successor of another, whose pin it inherits. Returns the old and the new.
pub(super) fn replace(
    access: Access<'_>,
    all: &Memories<'_>,
    old: &Memory,
    new: &Memory,
) -> Result<[Memory; 2]> {
    // An agent may let one of the user's take over from its own, and changes nothing in it by that.
    let new = if access.may_change(new) {
        apply(access, all, new, |new| {
            activate(new);
            new.pinned |= old.pinned;
        })?
    } else {
        new.clone()
    };
    let old = apply(access, all, old, |old| {
        old.status = Status::Superseded;
        old.superseded_by = Some(new.id.clone());
    })?;
    warn_if_shared(access.view, &old);
    Ok([old, new])
}

pub(super) fn activate(memory: &mut Memory) {
    memory.status = Status::Active;
    memory.superseded_by = None;
    memory.proposes = None;
}

/// The reply to a removal, once the text is off the disk.
pub(super) fn erased(view: &View, store: &Store, outcome: &Outcome) -> Curated {
    // Showing them caches verdicts, so it comes before the erasing.
    let curated = Curated::new(view, outcome);
    if let Err(cause) = store.erase(WRITER_TIMEOUT) {
        view.invocation.warn(format!(
            "the text may still be in the store's files until the next `segue scan`: {cause}"
        ));
    }
    curated
}

/// The other wordings that go when the caller forgets these memories.
pub(super) fn other_wordings(access: Access<'_>, going: &[Memory]) -> Result<Vec<Memory>> {
    let Some(store) = access.view.store()? else { return Ok(Vec::new()) };
    let mut others = Vec::new();
    for memory in going.iter().filter(|memory| access.may_change(memory)) {
        others.extend(access.admit_all(store.other_wordings(&memory.id)?));
    }
    others.retain(|other| going.iter().all(|memory| memory.id != other.id));
    Ok(others)
}
