//! Accepts, rejects, pins, resolves and forgets memories.

use segue_history::{History, Result, View, WRITER_TIMEOUT};
use segue_store::Store;

use super::change::{Curated, apply, memory_to_change, other_wordings};
use crate::access::Access;
use crate::share::{warn_if_forgotten_is_shared, warn_if_shared};
use crate::storage::{reading, writing};
use crate::{Memory, Named, Status};

/// A change that needs nothing but the memory's id.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curation {
    Accept,
    Reject,
    Pin,
    Unpin,
    Resolve,
    Forget,
}

impl Curation {
    pub const ALL: [Self; 6] =
        [Self::Accept, Self::Reject, Self::Pin, Self::Unpin, Self::Resolve, Self::Forget];

    /// The imperative, such as "Forget".
    pub fn verb(self) -> &'static str {
        match self {
            Self::Accept => "Accept",
            Self::Reject => "Reject",
            Self::Pin => "Pin",
            Self::Unpin => "Unpin",
            Self::Resolve => "Resolve",
            Self::Forget => "Forget",
        }
    }

    /// The past tense, such as "Forgot".
    pub fn done(self) -> &'static str {
        match self {
            Self::Accept => "Accepted",
            Self::Reject => "Rejected",
            Self::Pin => "Pinned",
            Self::Unpin => "Unpinned",
            Self::Resolve => "Resolved",
            Self::Forget => "Forgot",
        }
    }

    fn apply_to(self, memory: &mut Memory) {
        match self {
            Self::Accept => {
                memory.status = Status::Active;
                memory.superseded_by = None;
            }
            Self::Reject => memory.status = Status::Rejected,
            Self::Resolve => memory.status = Status::Resolved,
            Self::Pin => memory.pinned = true,
            Self::Unpin => memory.pinned = false,
            Self::Forget => {}
        }
    }
}

/// The memories that [`Curation::Forget`] would remove.
pub fn memories_to_forget(history: &History, ids: &[String]) -> Result<Curated> {
    reading(history, |access| {
        let mut going = memories_to_change(access, ids)?;
        going.extend(other_wordings(access, &going)?);
        Ok(Curated::planned(access.view, &going))
    })
}

/// Makes one change to each of these memories, or to none.
pub fn curate(history: &History, ids: &[String], curation: Curation) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let memories = memories_to_change(access, ids)?;
        if curation != Curation::Forget {
            return change_all(view, store, &memories, curation);
        }
        if memories.iter().all(|memory| access.may_erase(memory)) {
            return forget_all(access, store, &memories);
        }
        view.invocation.warn(
            "it is the user's, so it was rejected and not erased; no agent is told of it again",
        );
        change_all(view, store, &memories, Curation::Reject)
    })
}

fn memories_to_change(access: Access<'_>, ids: &[String]) -> Result<Vec<Memory>> {
    ids.iter().map(|id| memory_to_change(access, id)).collect()
}

fn change_all(
    view: &View,
    store: &Store,
    memories: &[Memory],
    curation: Curation,
) -> Result<Curated> {
    let changed: Vec<Memory> = store.revise(|all| {
        let change = |memory| apply(view, all, memory, |memory| curation.apply_to(memory));
        memories.iter().map(change).collect::<Result<_>>()
    })?;
    for memory in &changed {
        let Memory { id, status, kind, .. } = memory;
        if curation == Curation::Pin && *status != Status::Active {
            let status = status.name();
            view.invocation
                .warn(format!("{id} is {status}, and no agent is told of it until it is accepted"));
        }
        if curation == Curation::Resolve && kind.is_directive() {
            let kind = kind.name();
            view.invocation.warn(format!(
                "{id} is a {kind}, and no agent is told of it now; `segue memory accept` undoes that"
            ));
        }
        if matches!(curation, Curation::Reject | Curation::Resolve) {
            warn_if_shared(view, memory);
        }
    }
    Ok(Curated::done(view, &changed))
}

fn forget_all(access: Access<'_>, store: &Store, memories: &[Memory]) -> Result<Curated> {
    let view = access.view;
    let others = other_wordings(access, memories)?;
    let mut gone = Vec::new();
    store.revise(|all| {
        for memory in memories {
            // An entry of the journal is stored first, so that its wording gets a tombstone.
            let latest = apply(view, all, memory, |_| {})?;
            all.forget(&latest.id, view.invocation.now)?;
            gone.push(latest);
        }
        Result::Ok(())
    })?;
    gone.extend(others);
    for memory in &gone {
        warn_if_forgotten_is_shared(view, memory);
    }
    // Showing them caches verdicts, so it comes before the erasing.
    let curated = Curated::done(view, &gone);
    if let Err(cause) = store.erase(WRITER_TIMEOUT) {
        view.invocation.warn(format!(
            "its text may still be in the store's files until the next `segue scan`: {cause}"
        ));
    }
    Ok(curated)
}
