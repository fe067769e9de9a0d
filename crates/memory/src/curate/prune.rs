//! Removes the memories that no longer matter.

use jiff::Timestamp;
use segue_history::{History, Result};

use super::change::{Curated, Outcome, erased, other_wordings};
use crate::freshness::FreshnessChecker;
use crate::storage::writing;
use crate::{Freshness, Memory, Status};

/// Which memories `prune` removes, beside those that are resolved, superseded or rejected.
pub struct PruneRequest {
    /// Only memories that were last changed before this.
    pub before: Timestamp,
    /// Active ones that are stale go too, whatever their age.
    pub stale: bool,
    /// So do those that were never reviewed.
    pub proposed: bool,
    pub dry_run: bool,
}

/// Forgets the requested memories that hold in this project. None that is pinned goes, and for an agent
/// none of the user's.
pub fn prune(history: &History, request: &PruneRequest) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let mut going = Vec::new();
        for scope_id in access.scope_ids_here(store)? {
            going.extend(access.admit_all(store.memories(Some(scope_id))?));
        }
        let mut checker = FreshnessChecker::new(view);
        going.retain(|memory| {
            !memory.pinned && access.may_change(memory) && request.covers(memory, &mut checker)
        });
        going.extend(other_wordings(access, &going)?);
        if request.dry_run {
            return Ok(Curated::planned(view, going));
        }
        store.revise(|all| {
            // Another process may have pinned or accepted one since.
            going
                .retain(|memory| all.get(&memory.id).is_ok_and(|now| now.as_ref() == Some(memory)));
            going.iter().try_for_each(|memory| all.forget(&memory.id, view.invocation.now))
        })?;
        Ok(erased(view, store, &Outcome::changed(going)))
    })
}

impl PruneRequest {
    fn covers(&self, memory: &Memory, checker: &mut FreshnessChecker<'_>) -> bool {
        let is_old = memory.updated <= self.before;
        match memory.status {
            Status::Active => self.stale && checker.verdict(memory).freshness == Freshness::Stale,
            Status::Proposed => self.proposed && is_old,
            Status::Resolved | Status::Superseded | Status::Rejected => is_old,
        }
    }
}
