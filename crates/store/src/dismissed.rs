//! The sentences that the user says are no rules.

use std::sync::Arc;

use jiff::Timestamp;
use segue_session::{Line, SessionName};

use crate::sessions::unsigned;
use crate::{Result, Store};

/// A sentence that was wrongly taken for a rule.
#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Dismissal {
    /// Where it was first said.
    pub session: SessionName,
    pub line: Line,
    /// A hash of the sentence.
    pub words: u64,
    /// The session's origin, which its forks have too.
    pub origin: Option<String>,
}

impl Store {
    /// Every dismissal. They are few, and one holds wherever its sentence was handed on.
    pub fn dismissed(&self) -> Result<Vec<Dismissal>> {
        self.rows("SELECT name, line, words, origin FROM dismissed", [], |row| {
            let session = SessionName::from_full(row.get::<_, Arc<str>>(0)?);
            Ok(Dismissal {
                session,
                line: Line(row.get(1)?),
                words: unsigned(row, 2)?,
                origin: row.get(3)?,
            })
        })
    }

    pub fn dismiss(&self, dismissals: &[Dismissal], now: Timestamp) -> Result<()> {
        self.write(|sql| {
            let mut insert =
                sql.prepare("INSERT OR IGNORE INTO dismissed VALUES (?, ?, ?, ?, ?)")?;
            for Dismissal { session, line, words, origin } in dismissals {
                insert.execute((
                    session.as_str(),
                    line.0,
                    words.cast_signed(),
                    origin,
                    now.as_microsecond(),
                ))?;
            }
            Ok(())
        })
    }

    /// Undoes dismissals.
    pub fn restore(&self, dismissals: &[Dismissal]) -> Result<()> {
        self.write(|sql| {
            let mut delete =
                sql.prepare("DELETE FROM dismissed WHERE (name, line, words) = (?, ?, ?)")?;
            for Dismissal { session, line, words, .. } in dismissals {
                delete.execute((session.as_str(), line.0, words.cast_signed()))?;
            }
            Ok(())
        })
    }
}
