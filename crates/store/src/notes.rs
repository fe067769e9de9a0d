//! Small things that save work, and could be lost without harm.

use foldhash::HashSet;
use rusqlite::{OptionalExtension, Transaction};

use crate::sessions::blob;
use crate::wire::{decode, encode};
use crate::{Result, Store};

/// How many of sync's lists are kept. Each remote and each change of the exclusions begins new ones.
const MAX_LISTS: u32 = 64;

const NOTE: &str = "SELECT value FROM notes WHERE key = ?";

impl Store {
    /// The number that is noted under this key.
    pub(crate) fn number(&self, key: &str) -> Result<Option<i64>> {
        Ok(self.rows(NOTE, [key], |row| decode(blob(row, 0)?))?.pop())
    }

    /// A set of hashes that a sync has noted. `list` is a hash of what it is for, and of all that decided it.
    pub fn sync_list(&self, list: u64) -> Result<HashSet<u64>> {
        Ok(self.rows(NOTE, [key(list)], |row| decode(blob(row, 0)?))?.pop().unwrap_or_default())
    }

    pub fn set_sync_list(&self, list: u64, hashes: &HashSet<u64>) -> Result<()> {
        self.write(|sql| {
            sql.execute("REPLACE INTO notes VALUES (?, ?)", (key(list), encode(hashes)))?;
            let oldest = "DELETE FROM notes WHERE rowid IN \
                (SELECT rowid FROM notes WHERE key LIKE 'sync %' ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            sql.execute(oldest, [MAX_LISTS])?;
            Ok(())
        })
    }
}

/// Like [`Store::number`], within a transaction.
pub(crate) fn number(sql: &Transaction<'_>, key: &str) -> Result<Option<i64>> {
    let value = sql.prepare_cached(NOTE)?.query_row([key], |row| row.get::<_, Vec<u8>>(0));
    match value.optional()? {
        Some(value) => Ok(Some(decode(&value)?)),
        None => Ok(None),
    }
}

pub(crate) fn set_number(sql: &Transaction<'_>, key: &str, number: i64) -> Result<()> {
    sql.prepare_cached("REPLACE INTO notes VALUES (?, ?)")?.execute((key, encode(&number)))?;
    Ok(())
}

fn key(list: u64) -> String {
    format!("sync {list:016x}")
}
