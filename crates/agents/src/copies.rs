//! Chooses among the copies that there are of one session.

use std::cmp::Ordering;
use std::path::Path;

use crate::file_metadata::FileStatus;
use crate::locations::Location;
use crate::transcript::segment_order;
use crate::{Agent, ReadError, Transcript};

/// One copy of a session.
#[derive(Clone, Debug)]
pub struct Found {
    pub transcript: Transcript,
    pub status: FileStatus,
    /// The position of its place among its agent's, the best first.
    pub(crate) rank: usize,
}

impl Found {
    /// A transcript that has no other copies to be compared with. `None` if it is gone.
    pub fn sole(transcript: Transcript) -> Option<Self> {
        Some(Self { status: transcript.file_metadata()?, transcript, rank: 0 })
    }

    /// The file that a hook names as its session's, which need not lie in a known store.
    /// `None` if it is missing, or is not where one of the agent's formats would be.
    pub fn reported(agent: &'static Agent, path: &Path) -> Result<Option<Self>, ReadError> {
        if !path.is_file() {
            return Ok(None);
        }
        let location = Location::all(agent).find(|location| location.may_be_reported(path));
        let Some(Location { format, rank, .. }) = location else { return Ok(None) };
        let found = Self::sole(Transcript::of(agent, format, path.to_owned())?);
        Ok(found.map(|found| Self { rank, ..found }))
    }

    /// With its file's status as it is now, or `None` if that is gone. A database is not opened for it.
    pub fn examined_again(self) -> Option<Self> {
        if self.transcript.format.sessions.is_some() {
            return Some(self);
        }
        Some(Self { status: self.transcript.file_metadata()?, ..self })
    }

    /// Whether its agent has no better form of transcript.
    pub fn is_in_best_form(&self) -> bool {
        self.rank == 0
    }

    /// The greater is the one to read. In one format, a later segment has the greater name and a later copy is longer.
    pub fn compare(&self, other: &Self) -> Ordering {
        let path = &self.transcript.path;
        let other_path = &other.transcript.path;
        other
            .rank
            .cmp(&self.rank)
            .then_with(|| segment_order(path).cmp(&segment_order(other_path)))
            .then_with(|| self.status.0.size.cmp(&other.status.0.size))
            .then_with(|| other_path.cmp(path))
    }
}

/// The best copy of each session, in order of name.
pub fn best_copies(mut found: Vec<Found>) -> Vec<Found> {
    found.sort_by_cached_key(|found| found.transcript.name.sort_key());
    found.dedup_by(|other, kept| {
        let is_same = other.transcript.name == kept.transcript.name;
        if is_same && other.compare(kept).is_gt() {
            std::mem::swap(other, kept);
        }
        is_same
    });
    found
}
