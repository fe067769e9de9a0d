//! Accepts, rejects, pins, resolves and forgets memories.

use segue_history::{History, Result, View};
use segue_store::{Memories, Store};

use super::change::{
    Curated, Outcome, activate, apply, erased, latest, memory_to_change, other_wordings,
};
use super::proposal::{carry_out, propose_curation};
use crate::access::Access;
use crate::conflicts::rivals;
use crate::draft::provenance_of_call;
use crate::share::{warn_if_forgotten_is_shared, warn_if_shared};
use crate::storage::{reading, writing};
use crate::{Memory, MemoryId, Named, Provenance, Status};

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

    pub(super) fn apply_to(self, memory: &mut Memory) {
        match self {
            Self::Accept => activate(memory),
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
        going.retain(|memory| access.may_change(memory));
        going.extend(other_wordings(access, &going)?);
        Ok(Curated::planned(access.view, going))
    })
}

/// Makes one change to each of these memories, or to none. An agent's change to one of the user's is proposed.
pub fn curate(history: &History, ids: &[String], curation: Curation) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let memories = memories_to_change(access, ids)?;
        let contested = contested_pins(access, store, &memories, curation)?;
        let needs_review =
            !contested.is_empty() || memories.iter().any(|memory| !access.may_change(memory));
        let source =
            if needs_review { provenance_of_call(history, None)? } else { Provenance::default() };
        // The store forgets them with the memories, and they are reported too.
        let others = match curation {
            Curation::Forget => other_wordings(access, &memories)?,
            _ => Vec::new(),
        };
        let mut outcome = store
            .revise(|all| change_all(access, all, &memories, &contested, curation, &source))?;
        outcome.changed.extend(others);
        for memory in &outcome.changed {
            warn_of_consequences(view, memory, curation);
        }
        Ok(match curation {
            Curation::Forget => erased(view, store, &outcome),
            _ => Curated::new(view, &outcome),
        })
    })
}

fn memories_to_change(access: Access<'_>, ids: &[String]) -> Result<Vec<Memory>> {
    ids.iter().map(|id| memory_to_change(access, id)).collect()
}

/// Those of the memories that an agent would pin against one of the user's.
fn contested_pins(
    access: Access<'_>,
    store: &Store,
    memories: &[Memory],
    curation: Curation,
) -> Result<Vec<MemoryId>> {
    if curation != Curation::Pin {
        return Ok(Vec::new());
    }
    let pinned = Vec::from_iter(memories.iter().map(|old| Memory { pinned: true, ..old.clone() }));
    let each = pinned.iter().zip(rivals(access, store, &pinned)?);
    Ok(each.filter(|(_, rival)| rival.is_some()).map(|(memory, _)| memory.id.clone()).collect())
}

fn change_all(
    access: Access<'_>,
    all: &Memories<'_>,
    memories: &[Memory],
    contested: &[MemoryId],
    curation: Curation,
    source: &Provenance,
) -> Result<Outcome> {
    // An entry of the journal is stored even to be forgotten, so that its wording gets a tombstone.
    let now_stored: Vec<Memory> =
        memories.iter().map(|seen| latest(all, seen)).collect::<Result<_>>()?;
    let mut outcome = Outcome::default();
    for (seen, memory) in memories.iter().zip(now_stored) {
        if !access.may_change(&memory) || contested.contains(&memory.id) {
            outcome.proposed.push(propose_curation(access, all, seen, curation, source)?);
        } else if curation == Curation::Forget {
            all.forget(&memory.id, access.view.invocation.now)?;
            outcome.changed.push(memory);
        } else if let (Curation::Accept, Some(proposed)) = (curation, &memory.proposes) {
            outcome.changed.push(carry_out(access, all, &memory, proposed)?);
        } else {
            outcome.changed.push(apply(access, all, &memory, |memory| curation.apply_to(memory))?);
        }
    }
    Ok(outcome)
}

fn warn_of_consequences(view: &View, memory: &Memory, curation: Curation) {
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
    if curation == Curation::Forget {
        warn_if_forgotten_is_shared(view, memory);
    } else if matches!(status, Status::Rejected | Status::Resolved) {
        warn_if_shared(view, memory);
    }
}
