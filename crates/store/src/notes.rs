//! Small things that save work, and could be lost without harm.

use foldhash::HashMap;

use crate::block::{decode, encode};
use crate::sessions::blob;
use crate::{Result, Store};

/// How many lists of transcripts that were passed over are kept: one for each project in use.
const MAX_LISTS: u32 = 64;

impl Store {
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

fn key(scope: u64) -> String {
    format!("passed {scope:016x}")
}
