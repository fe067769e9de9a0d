//! Brings the search index up to date with the archive.

use segue_store::{Effort, Error as StoreError, MAX_UNINDEXED_BYTES, Sessions, Store};

use crate::{History, Progress, Result, WRITER_TIMEOUT, threads};

impl History {
    pub fn index(&self, store: &Store, is_thorough: bool, progress: &dyn Progress) -> Result<()> {
        let bytes = store.unindexed_bytes(Sessions::All)?;
        if bytes <= MAX_UNINDEXED_BYTES && !is_thorough {
            return Ok(());
        }
        progress.begin("Indexing", bytes);
        let effort = Effort {
            until: None,
            threads: threads(),
            timeout: WRITER_TIMEOUT,
            is_thorough,
            progress: &|bytes| progress.advance(bytes),
        };
        let done = store.catch_up(Sessions::All, &effort);
        if matches!(done, Err(StoreError::Busy)) {
            self.view().invocation.warn(
                "another segue is still building the index; searches are slower until it is done",
            );
        }
        Ok(done.or_else(unless_busy)?)
    }
}

pub fn unless_busy(error: StoreError) -> segue_store::Result<()> {
    if matches!(error, StoreError::Busy) { Ok(()) } else { Err(error) }
}
