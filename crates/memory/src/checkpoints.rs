//! The latest checkpoints of a project: the journal's, and those that segue keeps before a compaction.

use std::ops::RangeInclusive;
use std::path::Path;

use jiff::Timestamp;
use segue_handoff::Remark;
use segue_history::{History, Result, View};
use segue_repo::Checkout;

use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::journal::{Extent, Journal};
use crate::list::MemoryList;
use crate::summary::automatic_checkpoint;
use crate::{Kind, Memory};

/// The latest in the journal, and then the latest that was written before a compaction.
pub fn checkpoints(history: &History) -> Result<MemoryList> {
    let view = history.view();
    history.with_store(|| {
        let latest = latest_checkpoints(Access::new(view)?)?;
        Ok(MemoryList {
            memories: FreshnessChecker::new(view).show_all(&latest),
            total: latest.len(),
        })
    })
}

pub(crate) fn latest_checkpoints(access: Access<'_>) -> Result<Vec<Memory>> {
    let journal = Journal::read(access.view, access.view.here(), Extent::Latest).into_latest();
    let mut latest = journal.memories(access, |entry| entry.kind == Kind::Checkpoint)?;
    latest.extend(automatic_checkpoint(access)?);
    Ok(latest)
}

/// A remark on the latest checkpoint on a folder's branch, if it was written between these times.
pub fn checkpoint_between(
    view: &View,
    folder: &Path,
    times: RangeInclusive<Timestamp>,
) -> Option<Remark> {
    let project = Checkout::of(folder);
    if !folder.is_dir() || !Access::may_quote_journal(view, &project) {
        return None;
    }
    let journal = Journal::read(view, &project, Extent::Latest).into_latest();
    // This branch's comes after a newer one from another.
    let checkpoint = journal.checkpoints().next_back()?;
    let time = checkpoint.time.filter(|time| times.contains(time))?;
    Some(Remark::Checkpoint {
        text: checkpoint.text.clone(),
        next: checkpoint.more.clone(),
        age: view.invocation.now.duration_since(time),
    })
}

/// Whether this project's journal has a checkpoint that is newer than a time.
pub fn has_checkpoint_after(view: &View, time: Option<Timestamp>) -> bool {
    let journal = Journal::read(view, view.here(), Extent::Latest);
    journal.checkpoints().next().is_some_and(|latest| latest.time > time)
}
