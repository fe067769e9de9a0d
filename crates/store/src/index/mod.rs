//! The search index: for each term, the events that hold it.
//!
//! The index is a set of immutable tantivy *segments*, in which each searchable event is a document.
//! SQLite says where each session lies in them: a *span* ties consecutive events of a session to
//! consecutive documents of a segment. Events that no span covers are the *backlog*.
//!
//! That is what keeps the cost of a search to the sessions that it is for. [`Store::index`] opens only
//! the segments that hold them, and a lookup seeks from span to span. [`Store::catch_up`] indexes only
//! their backlog, and keeps them together in few segments.
//!
//! A segment's files are complete before one transaction makes it known, so a writer may be killed at
//! any moment and a reader takes no lock. A segment that is lost or damaged goes back into the backlog.

mod build;
mod documents;
mod files;
mod lookup;
mod merge;
mod policy;
mod postings;
mod schema;
mod snapshot;
mod tables;
mod terms;
mod write;

use std::ops::RangeInclusive;

pub use lookup::{BacklogLimit, Found, Lookup, Work};
pub use snapshot::{IndexSnapshot, MAX_UNINDEXED_BYTES};
pub use terms::TermCount;
pub use write::Effort;

use crate::SessionId;
#[cfg(doc)]
use crate::Store;

/// The sessions that a piece of work is for. Which belong together is the caller's decision.
#[derive(Clone, Copy, Debug)]
pub enum SessionSet<'a> {
    All,
    /// In any order.
    Only(&'a [SessionId]),
}

impl SessionSet<'_> {
    /// The runs of consecutive ids, in order. A query for each run reads a table as fast as one scan when
    /// most sessions are wanted, and touches little of it when few are.
    pub(crate) fn id_ranges(self) -> Vec<RangeInclusive<u32>> {
        let Self::Only(sessions) = self else { return vec![0..=u32::MAX] };
        let mut ids: Vec<u32> = sessions.iter().map(|session| session.0).collect();
        ids.sort_unstable();
        ids.chunk_by(|a, b| b - a <= 1).map(|run| run[0]..=run[run.len() - 1]).collect()
    }
}
