//! Small things that save work, and could be lost without harm.

use foldhash::HashMap;
use rusqlite::{OptionalExtension, Transaction};

use crate::sessions::blob;
use crate::wire::{decode, encode};
use crate::{Result, Store};

/// How many lists of transcripts that were passed over are kept: one for each project in use.
const MAX_LISTS: u32 = 64;

const NOTE: &str = "SELECT value FROM notes WHERE key = ?";

impl Store {
    /// The number that is noted under this key.
    pub(crate) fn number(&self, key: &str) -> Result<Option<i64>> {
        Ok(self.rows(NOTE, [key], |row| decode(blob(row, 0)?))?.pop())
    }

    /// The transcripts that were found to be of no concern to a scan: by a hash of each one's
    /// name, its size at the time. `scope` is a hash of what that scan looked for.
    pub fn passed_over(&self, scope: u64) -> Result<HashMap<u64, u64>> {
        let list = self.rows("SELECT value FROM notes WHERE key = ?", [key(scope)], |row| {
            decode(blob(row, 0)?)
        });
        Ok(list?.pop().unwrap_or_default())
    }

    pub fn set_passed_over(&self, scope: u64, list: &HashMap<u64, u64>) -> Result<()> {
        self.write(|sql| {
            sql.execute("REPLACE INTO notes VALUES (?, ?)", (key(scope), encode(list)))?;
            let oldest = "DELETE FROM notes WHERE rowid IN \
                (SELECT rowid FROM notes WHERE key LIKE 'passed %' ORDER BY rowid DESC LIMIT -1 OFFSET ?)";
            Ok(sql.execute(oldest, [MAX_LISTS]).map(drop)?)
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

fn key(scope: u64) -> String {
    format!("passed {scope:016x}")
}
