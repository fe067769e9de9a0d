//! A new generation that takes more than one transaction to write.
//!
//! Its batches are stored beside the published generation, where nothing shows them. So it outlasts
//! a deadline or a kill, and is never held in memory. Committing its last batch publishes it.

use rusqlite::{Row, Transaction, params};
use segue_search::Extent;
use segue_session::Sink;

use crate::batch::Follows;
use crate::block::Area;
use crate::block_rows::{remove_blocks, remove_unused_texts, write_blocks};
use crate::commit::require_unchanged;
use crate::compress::{compress, decompress};
use crate::read::Texts;
use crate::sessions::blob;
use crate::wire::StagedRow;
use crate::{Batch, Error, LastRead, Result, SessionId, Store, StoredSession};

/// The start of a session's next generation.
#[derive(Clone, Debug)]
pub struct Staged {
    pub(crate) session: SessionId,
    /// Changes with each batch, so that two writers cannot both add one.
    pub(crate) revision: i64,
    pub source: LastRead,
    pub extent: Extent,
    /// Where the reading of the transcript stopped.
    pub cursor: Vec<u8>,
}

impl Store {
    /// Stores a batch of a session's next generation without publishing it. A first batch discards
    /// whatever was staged before.
    ///
    /// Fails with [`Error::WriteConflict`] if the session is no longer as the batch found it.
    pub fn stage(&self, batch: Batch, source: LastRead, cursor: Vec<u8>) -> Result<Staged> {
        let Batch { base, follows, before, writer, .. } = batch;
        let base = base.expect("only a stored session has a next generation");
        assert!(follows != Follows::Current, "an append is committed, not staged");
        let extent = writer.extent;
        let blocks = writer.finish();
        let summary = StagedRow { source: source.clone(), extent }.encode();
        let packed_cursor = compress(&cursor);
        let revision = self.write(|sql| {
            require_unchanged(sql, &base, follows)?;
            let mut loosened = Vec::new();
            if follows == Follows::Nothing {
                loosened = discard_staged(sql, base.id)?;
            }
            loosened.extend(write_blocks(sql, base.id, Area::Staged, &blocks, before.events)?);
            remove_unused_texts(sql, &loosened)?;
            let upsert = "REPLACE INTO staged VALUES (?, random(), ?, ?) RETURNING revision";
            let values = params![base.id.0, summary, packed_cursor];
            Ok(sql.prepare_cached(upsert)?.query_row(values, |row| row.get(0))?)
        })?;
        Ok(Staged { session: base.id, revision, source, extent, cursor })
    }

    /// What is staged of a session's next generation, if anything is.
    pub fn staged(&self, stored: &StoredSession) -> Result<Option<Staged>> {
        let sql = "SELECT revision, summary, cursor FROM staged WHERE session = ?";
        let staged = |row: &Row<'_>| {
            let StagedRow { source, extent } = StagedRow::decode(blob(row, 1)?)?;
            let cursor = decompress(blob(row, 2)?)?;
            Ok(Staged { session: stored.id, revision: row.get(0)?, source, extent, cursor })
        };
        Ok(self.rows(sql, [stored.id.0], staged)?.pop())
    }

    /// Passes on the staged events, until the sink stops it.
    pub fn read_staged(&self, staged: &Staged, sink: &mut dyn Sink) -> Result<()> {
        let events = Area::Staged.place(0..staged.extent.events);
        self.while_staged(staged, || {
            self.walk(staged.session, events, Texts::With, |_, event| sink.event(event))
        })
    }

    /// Runs a read of staged blocks. Another process may discard them meanwhile, which is no damage.
    pub(crate) fn while_staged<T>(
        &self,
        staged: &Staged,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let read = read();
        let sql = "SELECT 1 FROM staged WHERE session = ? AND revision = ?";
        if self.rows(sql, (staged.session.0, staged.revision), |_| Ok(()))?.is_empty() {
            return Err(Error::WriteConflict);
        }
        read
    }
}

/// Removes a session's staged generation, and returns the ids of the texts that it used.
pub(crate) fn discard_staged(sql: &Transaction<'_>, session: SessionId) -> Result<Vec<i64>> {
    if sql.prepare_cached("DELETE FROM staged WHERE session = ?")?.execute([session.0])? == 0 {
        return Ok(Vec::new());
    }
    remove_blocks(sql, session, Area::Staged.numbers())
}
