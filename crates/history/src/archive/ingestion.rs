//! Reads a transcript into a store, a batch at a time.
//!
//! A transcript that goes on from what is archived is appended to it. Any other needs a new generation,
//! whose batches are staged until the last one publishes it.

use segue_agents::{Follower, Stretch, Transcript};
use segue_session::{Event, FileMetadata, ParseResult, Redacted};
use segue_store::{Batch, LastRead, SessionUpdate, Staged, Store, StoredSession, UNARCHIVED_REST};

use super::describe::Described;
use super::folding::{Folded, fold_of};
use super::ingest::DAMAGED_TRANSCRIPT;
use super::{Ingest, Ingested, VERSIONS};
use crate::Result;

/// A transcript that is being read.
struct Ingestion<'a> {
    ingest: &'a Ingest<'a>,
    transcript: &'a Transcript,
    /// As it was before the reading began, so that whatever is written meanwhile counts as new next time.
    file_metadata: FileMetadata,
    follower: Follower<'a>,
    folded: Folded,
    target: Target,
}

/// Where the next batch goes.
enum Target {
    /// The archive does not have the session.
    NewSession,
    /// After the events of the published generation.
    Append(StoredSession),
    /// Into the session's next generation, after what is staged of that.
    NextGeneration(StoredSession, Option<Box<Staged>>),
}

impl Ingest<'_> {
    pub(super) fn read(
        &self,
        transcript: &Transcript,
        stored: Option<StoredSession>,
    ) -> Result<Ingested> {
        let Some(mut ingestion) = Ingestion::begin(self, transcript, stored)? else {
            return Ok(Ingested::Postponed);
        };
        loop {
            if let Some(ingested) = ingestion.next_batch()? {
                return Ok(ingested);
            }
        }
    }
}

impl<'a> Ingestion<'a> {
    /// Finds where to go on from. `None` if the work is to be left to a caller with more time.
    fn begin(
        ingest: &'a Ingest<'a>,
        transcript: &'a Transcript,
        stored: Option<StoredSession>,
    ) -> Result<Option<Self>> {
        let Ingest { store, pace, .. } = ingest;
        let (file_metadata, _) = transcript.file_metadata().unwrap_or_default();
        let ingestion = |follower, folded, target| {
            Ok(Some(Self { ingest, transcript, file_metadata, follower, folded, target }))
        };
        let Some(stored) = stored else {
            return ingestion(Follower::new(transcript), Folded::empty(), Target::NewSession);
        };
        let follower = follower_after(store, &stored, transcript, file_metadata, pace.is_thorough)?;
        if let Some(follower) = follower {
            return ingestion(follower, fold_of(store, &stored)?, Target::Append(stored));
        }

        // A newer segue that shares the store goes on from its own cursor, and would redo this one's work.
        let is_newer_segues = VERSIONS.is_older_than(stored.source.versions);
        if pace.is_best_effort && (file_metadata.size > pace.batch_bytes || is_newer_segues) {
            return Ok(None);
        }
        if let Some(staged) = store.staged(&stored)?
            && let Some(follower) =
                resume(transcript, file_metadata, &staged.source, &staged.cursor, pace.is_thorough)
        {
            let mut folded = Folded::empty();
            store.read_staged(&staged, &mut folded.fold)?;
            return ingestion(
                follower,
                folded,
                Target::NextGeneration(stored, Some(staged.into())),
            );
        }
        ingestion(Follower::new(transcript), Folded::empty(), Target::NextGeneration(stored, None))
    }

    /// Reads and stores one batch. `None` if another is to follow.
    fn next_batch(&mut self) -> Result<Option<Ingested>> {
        let Ingest { store, triage, pace } = self.ingest;
        let bytes_before = self.follower.bytes_read();
        let mut batch = self.target.batch(store)?;
        let mut sink = |event: Event<'_>| self.folded.take_in(Redacted::new(event), &mut batch);
        // Each batch stores the reader's whole state, so batches grow with the session.
        let batch_bytes = if pace.is_best_effort {
            pace.batch_bytes
        } else {
            pace.batch_bytes.saturating_mul(2).max(bytes_before / 8)
        };
        let Stretch { parsed, at_end } = self.follower.read(batch_bytes, &mut sink)?;
        let bytes_read = parsed.bytes.saturating_sub(bytes_before);
        let source = self.source(at_end);
        let is_staging = !at_end && matches!(self.target, Target::NextGeneration(..));

        // A long session's fold is most of the memory, so no more than two copies are held at a time.
        let mut kept_fold = None;
        let fold = if at_end {
            kept_fold = self.folded.keep_if_due(batch.extent().bytes, pace.is_recent);
            std::mem::take(&mut self.folded.fold)
        } else {
            self.folded.fold.clone()
        };
        let update = self.ingest.describe(Described {
            name: &self.transcript.name,
            transcript: Some(self.transcript),
            stored: self.target.stored(),
            source: source.clone(),
            parsed: Redacted::new(parsed),
            fold,
        })?;
        if let Target::NextGeneration(stored, _) = &self.target
            && at_end
            && is_damaged(store, stored, &update)?
        {
            return self.ingest.keep_archived(stored, source).map(Some);
        }
        if let Some(skip) = triage.after_reading(&update) {
            // What was stored before it went where it is excluded stays hidden without its transcript.
            if let Some(stored) = self.target.stored() {
                store.set_files(stored, &update.files)?;
            }
            return Ok(Some(Ingested::Skipped(skip)));
        }

        let cursor = self.follower.cursor();
        if is_staging && let Target::NextGeneration(_, staged) = &mut self.target {
            *staged = Some(store.stage(batch, source, cursor)?.into());
            return Ok(if (pace.goes_on)(bytes_read) { None } else { Some(Ingested::Postponed) });
        }
        if !at_end {
            kept_fold = self.folded.keep_if_due(batch.extent().bytes, pace.is_recent);
        }
        let stored = store.commit(batch, SessionUpdate { cursor, fold: kept_fold, ..update })?;
        if !(pace.goes_on)(bytes_read) || at_end {
            return Ok(Some(Ingested::Stored(Box::new(stored))));
        }
        self.target = Target::Append(stored);
        Ok(None)
    }

    fn source(&self, at_end: bool) -> LastRead {
        LastRead {
            path: self.transcript.path.clone(),
            file_metadata: self.file_metadata,
            at_end,
            versions: VERSIONS,
            ..LastRead::default()
        }
    }
}

impl Target {
    fn stored(&self) -> Option<&StoredSession> {
        match self {
            Target::NewSession => None,
            Target::Append(stored) | Target::NextGeneration(stored, _) => Some(stored),
        }
    }

    fn batch(&self, store: &Store) -> segue_store::Result<Batch> {
        match self {
            Target::NewSession => Ok(Batch::new_generation(None)),
            Target::Append(stored) => store.append(stored),
            Target::NextGeneration(stored, None) => Ok(Batch::new_generation(Some(stored))),
            Target::NextGeneration(stored, Some(staged)) => store.append_staged(stored, staged),
        }
    }
}

/// Whether the transcript was emptied, or has lost an earlier file, since it was archived. It would
/// then make a worse handoff than the archive does.
fn is_damaged(store: &Store, stored: &StoredSession, update: &SessionUpdate) -> Result<bool> {
    if stored.metadata.ending.is_none() {
        return Ok(false);
    }
    if update.metadata.ending.is_none() {
        return Ok(true);
    }
    let lacks_a_file = |parsed: &ParseResult| {
        let is_the_archives = |gap: &String| gap == DAMAGED_TRANSCRIPT || gap == UNARCHIVED_REST;
        !parsed.diagnostics.gaps.iter().all(is_the_archives)
    };
    Ok(lacks_a_file(&update.parsed)
        && store.archived(&stored.name)?.is_some_and(|archived| !lacks_a_file(&archived.parsed)))
}

/// A follower that goes on where the archive ends. `None` if the transcript, whose metadata is `now`, no longer
/// begins as it did. Unless `is_thorough`, a file that has only grown is compared at its ends.
pub fn follower_after<'a>(
    store: &Store,
    stored: &StoredSession,
    transcript: &'a Transcript,
    now: FileMetadata,
    is_thorough: bool,
) -> segue_store::Result<Option<Follower<'a>>> {
    Ok(resume(transcript, now, &stored.source, &store.cursor(stored)?, is_thorough))
}

fn resume<'a>(
    transcript: &'a Transcript,
    now: FileMetadata,
    source: &LastRead,
    cursor: &[u8],
    is_thorough: bool,
) -> Option<Follower<'a>> {
    // Only the very code that wrote a cursor or a fold can read it.
    if source.versions != VERSIONS {
        return None;
    }
    let then = source.file_metadata;
    let has_only_grown = then == now || (then.inode == now.inode && then.size < now.size);
    Follower::resume(transcript, cursor, has_only_grown && !is_thorough)
}
