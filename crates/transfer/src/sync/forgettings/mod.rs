//! What was forgotten anywhere is forgotten everywhere, as far as the machine that forgot it had seen it.
//!
//! A tombstone of format 1 does not say what was seen, and covers every copy.

mod memories;
mod sessions;

use memories::MemoryForgettings;
use segue_history::Result;
use sessions::SessionForgettings;

use super::syncer::Syncer;

/// The tombstones that only one side has, and what follows from those of both.
pub(super) struct ForgettingDiff {
    pub(super) sessions: SessionForgettings,
    pub(super) memories: MemoryForgettings,
}

/// Also tells the syncer what is forgotten, so that the other comparisons leave that out.
pub(super) fn compare(syncer: &mut Syncer<'_>) -> Result<ForgettingDiff> {
    Ok(ForgettingDiff {
        sessions: sessions::compare(syncer)?,
        memories: memories::compare(syncer)?,
    })
}

impl ForgettingDiff {
    /// How many sessions and memories have tombstones that this machine lacks.
    pub(super) fn incoming(&self) -> usize {
        self.sessions.incoming + self.memories.incoming()
    }
}

/// How many sessions and memories have tombstones that the remote lacks.
pub(super) fn outgoing(syncer: &Syncer<'_>) -> Result<usize> {
    Ok(sessions::unsent(syncer)?.count() + memories::unsent(syncer)?.len())
}

pub(super) fn send(syncer: &mut Syncer<'_>) -> Result<()> {
    sessions::unsent(syncer)?.send(syncer)?;
    for item in memories::unsent(syncer)? {
        syncer.exchange.add(item, b"")?;
    }
    Ok(())
}
