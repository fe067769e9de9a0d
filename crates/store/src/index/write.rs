//! Brings the index up to date, and takes removed sessions out of it. One process at a time does either.

use std::time::{Duration, Instant};

use super::files::IndexFiles;
use super::tables::{Layout, Part};
use super::{SessionSet, policy};
use crate::folder::{self, Lock};
use crate::{Result, Store};

/// With this much time left, nobody is taken to be waiting for the answer.
const AMPLE_TIME: Duration = Duration::from_secs(10);

/// What [`Store::catch_up`] may spend.
pub struct Effort<'a> {
    /// No more is begun after this time.
    pub until: Option<Instant>,
    pub threads: usize,
    /// How long to wait for another process that is writing to the index.
    pub timeout: Duration,
    /// Test the checksums of the sessions' segments first, and index again what a damaged one held.
    pub is_thorough: bool,
    /// Called with the size of each piece of text that has been indexed.
    pub progress: &'a (dyn Fn(u64) + Sync),
}

impl Store {
    /// Indexes what these sessions have in the backlog, and leaves that of the others alone.
    pub fn catch_up(&self, sessions: SessionSet<'_>, effort: &Effort<'_>) -> Result<()> {
        self.write_index(effort.timeout, |files| {
            self.discard_unusable(files, sessions, effort)?;
            if matches!(sessions, SessionSet::Only(_)) && effort.has_time() {
                self.requeue_scattered(sessions, effort)?;
            }
            self.index_backlog(files, sessions, effort)?;
            let mut segments = self.segments()?;
            if effort.until.is_some() {
                segments.retain(|segment| segment.live_documents <= policy::QUICK_MERGE_DOCUMENTS);
            }
            for group in policy::merges(segments) {
                self.merge(files, group)?;
            }
            Ok(())
        })
    }

    /// Rewrites each segment that has dead documents, which takes the terms of removed sessions off the disk.
    pub(crate) fn purge_index(&self, timeout: Duration) -> Result<()> {
        if !self.folder.index().exists() {
            return Ok(());
        }
        self.write_index(timeout, |files| {
            for segment in self.segments()? {
                if segment.dead_documents() > 0 {
                    self.merge(files, vec![segment])?;
                }
            }
            Ok(files.remove_all_but(&self.segments()?)?)
        })
    }

    /// Does the work under the index's lock. Whether or not it succeeds, unused files are then removed.
    fn write_index(
        &self,
        timeout: Duration,
        work: impl FnOnce(&IndexFiles) -> Result<()>,
    ) -> Result<()> {
        let _lock = self.folder.lock(Lock::Index, timeout)?;
        folder::create_private(&self.folder.index())?;
        let files = IndexFiles::open(self.folder.index())?;
        let done = work(&files);
        // Windows keeps a file that a reader has mapped. It is left for the next writer.
        _ = files.remove_all_but(&self.segments()?);
        done
    }

    fn discard_unusable(
        &self,
        files: &IndexFiles,
        sessions: SessionSet<'_>,
        effort: &Effort<'_>,
    ) -> Result<()> {
        for Part { segment, .. } in self.layout(sessions)?.parts {
            let is_usable = !segment.is_outdated()
                && files.open_segment(&segment).is_ok()
                && (!effort.is_thorough || files.is_intact(&segment));
            if !is_usable {
                self.discard_segment(&segment)?;
            }
        }
        Ok(())
    }

    /// Moves the sessions' small parts into the backlog, so that they are indexed again in one segment.
    /// Merging them would cost as much as the segments that they share with other projects.
    fn requeue_scattered(&self, sessions: SessionSet<'_>, effort: &Effort<'_>) -> Result<()> {
        let Layout { parts, backlog } = self.layout(sessions)?;
        let sizes: Vec<u64> = parts.iter().map(Part::bytes).collect();
        let unindexed = backlog.iter().map(|run| run.bytes).sum();
        let max_bytes = effort.max_gather_bytes();
        // What is requeued cannot be searched quickly until it is indexed again, behind all the rest.
        if effort.until.is_some() && unindexed > max_bytes {
            return Ok(());
        }
        let scattered = policy::parts_to_gather(&sizes, unindexed, max_bytes);
        if scattered.is_empty() {
            return Ok(());
        }
        self.requeue(&scattered.into_iter().map(|index| &parts[index]).collect::<Vec<_>>())
    }
}

impl Effort<'_> {
    pub(super) fn has_time(&self) -> bool {
        self.until.is_none_or(|until| Instant::now() < until)
    }

    fn max_gather_bytes(&self) -> u64 {
        match self.until {
            Some(until) if until < Instant::now() + AMPLE_TIME => policy::QUICK_GATHER_BYTES,
            _ => policy::MAX_GATHER_BYTES,
        }
    }
}
