//! Brings one session in a store up to date with its transcript, or with this version of segue.

use segue_agents::{READER_VERSION, Transcript};
use segue_handoff::DIGEST_VERSION;
use segue_session::{REDACTION_VERSION, SessionName};
use segue_store::{Error as StoreError, Kept, LastRead, Store, StoredSession, Versions};

use crate::session::is_current;
use crate::{Error, Result, Skip, Triage};

/// This program's versions. A session that was stored with older ones is read again.
pub const VERSIONS: Versions =
    Versions { reader: READER_VERSION, digest: DIGEST_VERSION, redaction: REDACTION_VERSION };

/// How much of a transcript goes into one transaction, unless a test wants less.
pub const BATCH_BYTES: u64 = 4 << 20;

/// The gap in a session whose transcript was damaged after it was archived.
pub(super) const DAMAGED_TRANSCRIPT: &str =
    "its transcript as it is now, which lacks what was archived from it";

/// A writer of sessions into one store.
pub struct Ingest<'a> {
    pub store: &'a Store,
    pub triage: &'a Triage<'a>,
    pub pace: &'a Pace<'a>,
}

/// How much an [`Ingest`] may do at a time.
pub struct Pace<'a> {
    /// Told how many bytes were read after each batch, and says whether to go on.
    pub goes_on: &'a (dyn Fn(u64) -> bool + Sync),
    /// The least that a batch takes of a transcript.
    pub batch_bytes: u64,
    /// The caller can answer without the archive, so no step may take long.
    pub is_best_effort: bool,
    /// The session is at work, or was lately, so hooks will soon read it.
    pub is_recent: bool,
    /// Compare all of a file with what was read from it, however long it is.
    pub is_thorough: bool,
}

impl Pace<'_> {
    /// Reads to the end, however long that takes.
    pub const WHOLE: Pace<'static> = Pace {
        goes_on: &|_| true,
        batch_bytes: BATCH_BYTES,
        is_best_effort: false,
        is_recent: false,
        is_thorough: false,
    };
}

/// What became of a session.
pub enum Ingested {
    /// It is stored up to its end, unless the pace broke it off.
    Stored(Box<StoredSession>),
    Skipped(Skip),
    /// It needs a new generation, and there was no time for all of that. The old one still stands.
    Postponed,
}

impl Ingest<'_> {
    /// Archives what is new in a transcript. With none, it redacts and digests the archived events again.
    pub fn run(
        &self,
        name: &SessionName,
        transcript: Option<&Transcript>,
        mut stored: Option<StoredSession>,
    ) -> Result<Ingested> {
        loop {
            let ingested = match (transcript, stored) {
                (Some(transcript), stored) => self.read(transcript, stored),
                (None, Some(stored)) => {
                    self.rewrite(&stored, LastRead { versions: VERSIONS, ..stored.source.clone() })
                }
                (None, None) => return Ok(Ingested::Skipped(Skip::Excluded)),
            };
            if !matches!(ingested, Err(Error::Store { cause: StoreError::WriteConflict, .. })) {
                return ingested;
            }
            // Another process got a batch in first, so this one goes on from there.
            if self.store.forgotten_at(name)?.is_some() {
                return Ok(Ingested::Skipped(Skip::Excluded));
            }
            stored = self.store.stored(name)?;
            let file = transcript.and_then(Transcript::file_metadata).map(|(file, _)| file);
            let is_done =
                |stored: &mut StoredSession| is_current(stored, file) || !(self.pace.goes_on)(0);
            if let Some(stored) = stored.take_if(is_done) {
                return Ok(Ingested::Stored(Box::new(stored)));
            }
        }
    }

    /// Keeps the archived events as the session's own, in place of those of a damaged transcript.
    pub(super) fn keep_archived(
        &self,
        stored: &StoredSession,
        source: LastRead,
    ) -> Result<Ingested> {
        let kept = if stored.source.is_partial() { Kept::Part } else { Kept::Whole };
        self.rewrite(stored, LastRead { kept: Some(kept), ..source })
    }

    /// Stores the archived events again, as this version of segue would have.
    fn rewrite(&self, stored: &StoredSession, source: LastRead) -> Result<Ingested> {
        let archived = self.store.archived(&stored.name)?.ok_or(StoreError::WriteConflict)?;
        let mut parsed = archived.parsed;
        let gaps = &mut parsed.diagnostics.gaps;
        if source.kept.is_some() && !gaps.iter().any(|gap| gap == DAMAGED_TRANSCRIPT) {
            gaps.push(DAMAGED_TRANSCRIPT.into());
        }
        let mut draft = self.draft(&stored.name, Some(stored)).of_archived_events();
        self.store.read(stored, 0, &mut draft)?;
        let (batch, update) = draft.finish(source, parsed)?;
        let committed = self.store.commit(batch, update)?;
        (self.pace.goes_on)(stored.extent.bytes);
        Ok(Ingested::Stored(Box::new(committed)))
    }
}
