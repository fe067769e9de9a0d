//! An agent's change to one of the user's memories is itself a proposed memory, which the user reviews like any other.

use segue_history::Result;
use segue_store::Memories;

use super::change::{activate, apply, replace};
use super::review::Curation;
use crate::access::Access;
use crate::remember::twin;
use crate::{Change, Memory, MemoryError, ProposedChange, Provenance, Status};

/// Proposes that a new memory take the place of a stored one.
pub(crate) fn propose_replacement(
    access: Access<'_>,
    all: &Memories<'_>,
    target: &Memory,
    new: Memory,
) -> Result<Memory> {
    let proposes = ProposedChange { change: Change::Replace, target: target.id.clone() };
    propose(access, all, Memory { proposes: Some(proposes), ..new })
}

/// Proposes a change that needs no words.
pub(super) fn propose_curation(
    access: Access<'_>,
    all: &Memories<'_>,
    target: &Memory,
    curation: Curation,
    source: &Provenance,
) -> Result<Memory> {
    let (change, curation) = match curation {
        Curation::Pin => (Change::Pin, curation),
        Curation::Unpin => (Change::Unpin, curation),
        Curation::Resolve => (Change::Resolve, curation),
        // Accepting a proposal never destroys anything.
        Curation::Reject | Curation::Forget => (Change::Reject, Curation::Reject),
        Curation::Accept => {
            let Memory { id, status, .. } = target.clone();
            return Err(MemoryError::UsersAlone { id, status }.into());
        }
    };
    // It does not quote its target, whose words must leave the disk when that is forgotten.
    let text = format!("{} {}.", curation.verb(), target.id);
    let now = access.view.invocation.now;
    let proposal = Memory {
        scope: target.scope.clone(),
        source: source.clone(),
        proposes: Some(ProposedChange { change, target: target.id.clone() }),
        ..Memory::new(target.kind, &text, access.author(), target.project.clone(), now)
    };
    propose(access, all, proposal)
}

/// Stores a proposal, unless the same one waits already or was rejected.
pub(crate) fn propose(access: Access<'_>, all: &Memories<'_>, proposal: Memory) -> Result<Memory> {
    let mut earlier =
        all.with_wording(&proposal.text)?.into_iter().filter_map(|known| known.memory);
    let same = earlier.find(|earlier| {
        earlier.proposes == proposal.proposes
            && earlier.text == proposal.text
            && earlier.reason == proposal.reason
            && (earlier.kind, &earlier.scope) == (proposal.kind, &proposal.scope)
            && matches!(earlier.status, Status::Proposed | Status::Rejected)
    });
    let stored = match same {
        Some(Memory { id, status: status @ Status::Rejected, .. }) => {
            return Err(MemoryError::UsersAlone { id, status }.into());
        }
        Some(waiting) => Memory { id: waiting.id, status: waiting.status, ..proposal },
        None => all.add(Memory { status: Status::Proposed, superseded_by: None, ..proposal })?,
    };
    access.view.invocation.warn(format!(
        "that is for the user to decide, so it is only proposed, as {}; tell them, and they can settle it with \
         `segue memory review` in a terminal of their own",
        stored.id
    ));
    Ok(stored)
}

/// Makes the change that a proposal asks for. Returns the memory that holds afterwards.
pub(super) fn carry_out(
    access: Access<'_>,
    all: &Memories<'_>,
    proposal: &Memory,
    ProposedChange { change, target }: &ProposedChange,
) -> Result<Memory> {
    let stored = all.get(target)?;
    let curation = match change {
        Change::Replace => {
            let target = stored.filter(|target| target.status == Status::Active);
            return take_place_of(access, all, proposal, target.as_ref());
        }
        Change::Pin => Curation::Pin,
        Change::Unpin => Curation::Unpin,
        Change::Resolve => Curation::Resolve,
        Change::Reject => Curation::Reject,
    };
    let Some(target) = stored else {
        access
            .view
            .invocation
            .warn(format!("{target} was forgotten, so nothing was left to change"));
        return close(access, all, proposal, None);
    };
    close(access, all, proposal, Some(&target))?;
    apply(access, all, &target, |target| curation.apply_to(target))
}

fn take_place_of(
    access: Access<'_>,
    all: &Memories<'_>,
    proposal: &Memory,
    target: Option<&Memory>,
) -> Result<Memory> {
    let says_it_already = twin(access.view, all, proposal)?.filter(|twin| {
        twin.status == Status::Active && target.is_none_or(|target| target.id != twin.id)
    });
    let successor = match &says_it_already {
        Some(twin) => {
            close(access, all, proposal, Some(twin))?;
            twin
        }
        None => proposal,
    };
    let Some(target) = target else { return apply(access, all, successor, activate) };
    let [_, successor] = replace(access, all, target, successor)?;
    Ok(successor)
}

/// Takes a proposal that has done its work out of review.
fn close(
    access: Access<'_>,
    all: &Memories<'_>,
    proposal: &Memory,
    result: Option<&Memory>,
) -> Result<Memory> {
    apply(access, all, proposal, |proposal| {
        proposal.status = Status::Superseded;
        proposal.superseded_by = result.map(|result| result.id.clone());
    })
}
