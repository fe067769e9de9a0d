//! Small things that save work, and could be lost without harm.

use foldhash::HashMap;
use rusqlite::{OptionalExtension, Transaction};

use crate::sessions::blob;
use crate::wire::{decode, encode};
use crate::{Result, Store};

/// How many lists of what syncs have declined are kept. Each change of the exclusions begins new ones.
const MAX_LISTS: u32 = 64;

const NOTE: &str = "SELECT value FROM notes WHERE key = ?";

impl Store {
    /// The number that is noted under this key.
    pub(crate) fn number(&self, key: &str) -> Result<Option<i64>> {
        Ok(self.rows(NOTE, [key], |row| decode(blob(row, 0)?))?.pop())
    }

    /// What syncs have not taken from the remote, by hash. `list` is a hash of all that decided it.
    pub fn declined(&self, list: u64) -> Result<HashMap<u64, u64>> {
        Ok(self.rows(NOTE, [key(list)], |row| decode(blob(row, 0)?))?.pop().unwrap_or_default())
    }

    pub fn set_declined(&self, list: u64, declined: &HashMap<u64, u64>) -> Result<()> {
        self.write(|sql| {
            sql.execute("REPLACE INTO notes VALUES (?, ?)", (key(list), encode(declined)))?;
            let oldest = "DELETE FROM notes WHERE rowid IN \
                (SELECT rowid FROM notes WHERE key LIKE 'declined %' ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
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
    format!("declined {list:016x}")
}
