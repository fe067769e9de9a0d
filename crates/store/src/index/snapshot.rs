//! Opens the part of the index that holds some sessions. No lock is taken and nothing is written.

use std::ops::Range;

use tantivy::DocId;

use super::files::{self, IndexFiles, OpenSegment};
use super::tables::{EventRun, Layout, Part};
use super::{SessionSet, policy};
use crate::{Result, Store};

/// Up to this much text is searched without the index, which is quicker than adding a segment.
pub const MAX_UNINDEXED_BYTES: u64 = 96 << 10;

/// Another process may merge a segment away between the reading of its name and of its files.
const ATTEMPTS: usize = 3;

/// Segments with up to this many documents between them have their checksums tested at every use.
const ALWAYS_CHECKED: u32 = 5000;

/// Every event that some sessions had at one moment, in the index or still in its backlog.
pub struct IndexSnapshot<'a> {
    pub(super) store: &'a Store,
    pub(super) parts: Vec<OpenPart>,
    /// In the order of their arrival, and then those of segments that are of no use.
    pub(super) backlog: Vec<EventRun>,
    /// A segment is missing or damaged.
    pub(super) is_damaged: bool,
}

/// What the sessions have in one segment, ready to be read.
pub(super) struct OpenPart {
    pub(super) part: Part,
    pub(super) segment: OpenSegment,
}

impl Store {
    /// Opens the segments that hold these sessions, and no others.
    pub fn index(&self, sessions: SessionSet<'_>) -> Result<IndexSnapshot<'_>> {
        for _ in 1..ATTEMPTS {
            let snapshot = self.open_layout(self.layout(sessions)?);
            if !snapshot.is_damaged {
                return Ok(snapshot);
            }
        }
        Ok(self.open_layout(self.layout(sessions)?))
    }

    /// How much text of these sessions the index lacks.
    pub fn unindexed_bytes(&self, sessions: SessionSet<'_>) -> Result<u64> {
        let folder = self.folder.index();
        let segments = self.segments()?;
        if segments.iter().all(|row| !row.is_outdated() && files::is_present(&folder, row)) {
            Ok(self.backlog(sessions)?.iter().map(|run| run.bytes).sum())
        } else {
            Ok(self.index(sessions)?.unindexed_bytes())
        }
    }

    /// Whether [`catch_up`](Self::catch_up) would be worth its time for these sessions.
    pub fn is_index_behind(&self, sessions: SessionSet<'_>) -> Result<bool> {
        match sessions {
            // All sessions are never gathered, so no segment need be opened.
            SessionSet::All => Ok(self.unindexed_bytes(sessions)? > MAX_UNINDEXED_BYTES),
            SessionSet::Only(_) => Ok(self.index(sessions)?.is_behind()),
        }
    }

    fn open_layout(&self, Layout { parts, backlog }: Layout) -> IndexSnapshot<'_> {
        let mut snapshot =
            IndexSnapshot { store: self, parts: Vec::new(), backlog, is_damaged: false };
        if parts.is_empty() {
            return snapshot;
        }
        let files = IndexFiles::open(self.folder.index()).ok();
        let documents: u64 = parts.iter().map(|part| u64::from(part.segment.documents)).sum();
        let open = |part: &Part| {
            let files = files.as_ref()?;
            let segment = files.open_segment(&part.segment).ok()?;
            let fits = part.spans.iter().all(|span| span.documents.end <= part.segment.documents);
            let is_trusted = documents > ALWAYS_CHECKED.into() || files.is_intact(&part.segment);
            if fits && is_trusted { Some(segment) } else { None }
        };
        for part in parts {
            if part.segment.is_outdated() {
                snapshot.backlog.extend(part.runs());
            } else if let Some(segment) = open(&part) {
                snapshot.parts.push(OpenPart { part, segment });
            } else {
                snapshot.backlog.extend(part.runs());
                snapshot.is_damaged = true;
            }
        }
        snapshot
    }
}

impl IndexSnapshot<'_> {
    /// How much of the sessions' text the index lacks.
    pub fn unindexed_bytes(&self) -> u64 {
        self.backlog.iter().map(|run| run.bytes).sum()
    }

    /// Whether a segment that holds some of the sessions turned out to be missing or damaged.
    pub fn is_damaged(&self) -> bool {
        self.is_damaged
    }

    /// Whether [`Store::catch_up`] would be worth its time: the backlog is large, a segment is damaged, or
    /// the sessions are scattered over many segments.
    pub fn is_behind(&self) -> bool {
        let parts: Vec<u64> = self.parts.iter().map(|open| open.part.bytes()).collect();
        let unindexed = self.unindexed_bytes();
        self.is_damaged
            || unindexed > MAX_UNINDEXED_BYTES
            || !policy::parts_to_gather(&parts, unindexed, policy::QUICK_GATHER_BYTES).is_empty()
    }
}

impl OpenPart {
    /// The sessions' documents, with spans that touch joined, in order.
    pub(super) fn document_ranges(&self) -> impl Iterator<Item = Range<DocId>> {
        let joined = self.part.spans.chunk_by(|a, b| a.documents.end == b.documents.start);
        joined.map(|spans| spans[0].documents.start..spans[spans.len() - 1].documents.end)
    }

    pub(super) fn document_count(&self) -> u32 {
        self.part.spans.iter().map(|span| span.documents.len() as u32).sum()
    }
}
