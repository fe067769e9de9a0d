//! What refreshes have decided not to archive, so that they need not decide it again.
//!
//! A decision lasts only while all that went into it is the same, so each is stored under a context, which
//! is a hash of that.

use segue_session::SessionName;

use crate::sessions::unsigned;
use crate::{Result, Store};

/// How many watermarks are kept: a few for each project in use.
const MAX_WATERMARKS: u32 = 512;

/// A transcript that was left unarchived, as it was then.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SkipRecord {
    pub context: u64,
    pub inode: u64,
    pub size: u64,
}

impl SkipRecord {
    /// The context of the record that is made when a session is forgotten.
    pub const FORGOTTEN: u64 = 0;
}

/// The changes to transcripts that have been searched for mentions of a project: above `low`, and up to `high`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Watermark {
    pub low: i64,
    pub high: i64,
}

impl Store {
    pub fn skips(&self, name: &SessionName) -> Result<Vec<SkipRecord>> {
        self.rows(
            "SELECT context, inode, size FROM skipped WHERE name = ?",
            [name.as_str()],
            |row| {
                Ok(SkipRecord {
                    context: unsigned(row, 0)?,
                    inode: unsigned(row, 1)?,
                    size: unsigned(row, 2)?,
                })
            },
        )
    }

    pub fn record_skips(&self, skips: &[(SessionName, SkipRecord)]) -> Result<()> {
        self.write(|sql| {
            let mut replace = sql.prepare_cached("REPLACE INTO skipped VALUES (?, ?, ?, ?)")?;
            for (name, SkipRecord { context, inode, size }) in skips {
                let [context, inode, size] = [context, inode, size].map(|it| it.cast_signed());
                replace.execute((name.as_str(), context, inode, size))?;
            }
            Ok(())
        })
    }

    pub fn watermark(&self, context: u64) -> Result<Option<Watermark>> {
        let sql = "SELECT low, high FROM watermarks WHERE context = ?";
        let mut rows = self.rows(sql, [context.cast_signed()], |row| {
            Ok(Watermark { low: row.get(0)?, high: row.get(1)? })
        })?;
        Ok(rows.pop())
    }

    pub fn set_watermark(&self, context: u64, Watermark { low, high }: Watermark) -> Result<()> {
        self.write(|sql| {
            let context = context.cast_signed();
            let update = "UPDATE watermarks SET (low, high) = (?2, ?3) WHERE context = ?1";
            if sql.execute(update, [context, low, high])? == 0 {
                let prune = "DELETE FROM watermarks WHERE context IN \
                    (SELECT context FROM watermarks ORDER BY high DESC LIMIT -1 OFFSET ?)";
                sql.execute(prune, [MAX_WATERMARKS])?;
                sql.execute("INSERT INTO watermarks VALUES (?, ?, ?)", [context, low, high])?;
            }
            Ok(())
        })
    }

    /// How many unarchived transcripts changed outside the watermark.
    pub fn count_beyond(&self, Watermark { low, high }: Watermark) -> Result<usize> {
        let sql = "SELECT (SELECT count(*) FROM transcripts WHERE change <= ?) \
                        + (SELECT count(*) FROM transcripts WHERE change > ?)";
        let mut counts = self.rows(sql, [low, high], |row| Ok(row.get::<_, u32>(0)?))?;
        Ok(counts.pop().unwrap_or(0) as usize)
    }
}
