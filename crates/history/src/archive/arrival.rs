//! Stores a session in one transaction: from a pack, from a sync, or from the archive itself.

use std::ops::ControlFlow;

use segue_repo::Checkout;
use segue_session::{Event, ParseResult, Patterns, Redacted, SessionName, Sink};
use segue_store::{Batch, File, LastRead, SessionUpdate, StoredSession, UNARCHIVED_REST};

use super::describe::Described;
use super::folding::Folded;
use super::{Ingest, VERSIONS, fold_of};
use crate::Result;

/// A session whose events are being collected. They go in through [`Sink`], and nothing is stored
/// until the draft is committed.
pub struct Draft<'a> {
    ingest: &'a Ingest<'a>,
    name: &'a SessionName,
    stored: Option<&'a StoredSession>,
    batch: Batch,
    folded: Folded,
    patterns: Patterns,
}

/// What a sync brings with a session's events. Its checkouts stay as that machine saw them.
pub struct Arrival {
    pub machine: String,
    pub parsed: ParseResult,
    pub checkout: Option<Checkout>,
    pub files: Vec<File>,
}

impl<'a> Ingest<'a> {
    /// A draft of all of a session's events. If it is `stored`, they are its next generation.
    pub fn draft(&'a self, name: &'a SessionName, stored: Option<&'a StoredSession>) -> Draft<'a> {
        let batch = Batch::new_generation(stored);
        Draft {
            ingest: self,
            name,
            stored,
            batch,
            folded: Folded::empty(),
            patterns: Patterns::All,
        }
    }

    /// A draft of the events that follow the stored ones.
    pub fn draft_after(&'a self, stored: &'a StoredSession) -> Result<Draft<'a>> {
        Ok(Draft {
            ingest: self,
            name: &stored.name,
            stored: Some(stored),
            batch: self.store.append(stored)?,
            folded: fold_of(self.store, stored)?,
            patterns: Patterns::All,
        })
    }
}

impl Sink for Draft<'_> {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.folded.take_in(Redacted::by(self.patterns, event), &mut self.batch)
    }
}

impl Draft<'_> {
    /// Takes the events to come from an archive, so that they are only [redacted again](Redacted::again).
    #[must_use]
    pub fn of_archived_events(self) -> Self {
        Self { patterns: Patterns::Certain, ..self }
    }

    /// Adds an event that only an earlier version of the session's transcript had.
    pub fn add_superseded(&mut self, event: Event<'_>) {
        self.batch.push_superseded(&Redacted::by(self.patterns, event));
    }

    /// Stores a session from a pack. False if the archive has it in a state that is as late.
    pub fn commit_unpacked(self, parsed: ParseResult) -> Result<bool> {
        if let Some(stored) = self.stored {
            // The same one may have been unpacked in the wrong folder.
            let is_misplaced =
                stored.source.machine.is_none() && stored.metadata.cwd != parsed.header.cwd;
            // A row keeps its times to the microsecond.
            let micros = |time: Option<jiff::Timestamp>| time.map(|time| time.as_microsecond());
            let time = parsed.header.updated.or(parsed.header.started);
            let packed = (micros(time), self.batch.extent().events);
            let archived = (micros(stored.metadata.time()), stored.extent.events);
            if packed < archived || (packed == archived && !is_misplaced) {
                return Ok(false);
            }
        }
        let store = self.ingest.store;
        let source = LastRead { versions: VERSIONS, ..LastRead::default() };
        let (batch, update) = self.finish(source, parsed)?;
        store.commit(batch, update)?;
        Ok(true)
    }

    /// Stores a session from a sync.
    pub fn commit_synced(self, arrival: Arrival) -> Result<StoredSession> {
        let Arrival { machine, parsed, checkout, files } = arrival;
        let store = self.ingest.store;
        let source = LastRead { versions: VERSIONS, machine: Some(machine), ..LastRead::default() };
        let (batch, update) = self.finish(source, parsed)?;
        Ok(store.commit(batch, SessionUpdate { checkout, files, ..update })?)
    }

    pub(super) fn finish(
        mut self,
        mut source: LastRead,
        parsed: ParseResult,
    ) -> Result<(Batch, SessionUpdate)> {
        // In a pack or a bundle, only this gap says that a session is a part.
        source.at_end |= !parsed.diagnostics.gaps.iter().any(|gap| gap == UNARCHIVED_REST);
        let fold = self.folded.keep_if_due(self.batch.extent().bytes, self.ingest.pace.is_recent);
        let update = self.ingest.describe(Described {
            name: self.name,
            transcript: None,
            stored: self.stored,
            source,
            parsed: Redacted::by(self.patterns, parsed),
            fold: self.folded.fold,
        })?;
        Ok((self.batch, SessionUpdate { fold, ..update }))
    }
}
