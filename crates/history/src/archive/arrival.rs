//! Stores a session that another machine read, whole or not at all.

use segue_repo::Checkout;
use segue_session::{ParseResult, SessionName, Sink};
use segue_store::{Batch, File, LastRead, SessionUpdate, StoredSession};

use super::folding::Folded;
use super::ingest::into;
use super::{Ingest, VERSIONS, fold_of};
use crate::Result;

/// What a sync brings with a session's events. Its places stay as that machine saw them.
pub struct Arrival {
    pub machine: String,
    pub parsed: ParseResult,
    pub checkout: Option<Checkout>,
    pub files: Vec<File>,
    /// The events follow the stored ones.
    pub is_append: bool,
}

impl Ingest<'_> {
    /// From a pack, which `read` passes on. False if it has no more than is known of it.
    pub fn unpacked(
        &self,
        (name, known): (&SessionName, Option<&StoredSession>),
        read: impl FnOnce(&mut dyn Sink) -> Result<ParseResult>,
    ) -> Result<bool> {
        let (mut batch, mut folded) = (Batch::afresh(known), Folded::empty());
        let parsed = read(&mut into(&mut batch, &mut folded))?;
        // The same one may have been unpacked in the wrong folder.
        let is_news = known.is_none_or(|known| {
            let is_misplaced =
                known.source.machine.is_none() && known.metadata.cwd != parsed.header.cwd;
            (batch.extent().events, is_misplaced) > (known.extent.events, false)
        });
        if is_news {
            let source = LastRead { versions: VERSIONS, ..LastRead::default() };
            let summary = self.summary_of_whole((name, known), source, parsed, (&batch, folded))?;
            self.store.commit(batch, summary)?;
        }
        Ok(is_news)
    }

    /// From a sync. `None` if `read` says that it could not pass on all the events.
    pub fn arrived(
        &self,
        (name, known): (&SessionName, Option<&StoredSession>),
        Arrival { machine, parsed, checkout, files, is_append }: Arrival,
        read: impl FnOnce(&mut dyn Sink) -> Result<bool>,
    ) -> Result<Option<StoredSession>> {
        let (mut batch, mut folded) = match known.filter(|_| is_append) {
            Some(known) => (self.store.append(known)?, fold_of(self.store, known)?),
            None => (Batch::afresh(known), Folded::empty()),
        };
        if !read(&mut into(&mut batch, &mut folded))? {
            return Ok(None);
        }
        let source = LastRead { versions: VERSIONS, machine: Some(machine), ..LastRead::default() };
        let summary = self.summary_of_whole((name, known), source, parsed, (&batch, folded))?;
        Ok(Some(self.store.commit(batch, SessionUpdate { checkout, files, ..summary })?))
    }
}
