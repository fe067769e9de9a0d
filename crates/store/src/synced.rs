//! What a sync keeps beside the things that it exchanges.

use foldhash::HashMap;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::memories::{from_json, to_json};
use crate::{Result, SessionId, Store, StoredSession};

impl Store {
    /// The mark that a sync gave each session, unless the session has changed since.
    pub fn marks<T: DeserializeOwned>(&self) -> Result<HashMap<SessionId, T>> {
        let sql = "SELECT body, id FROM marks JOIN sessions ON (id, sessions.revision) = (session, marks.revision)";
        let marks = self.rows(sql, [], |row| Ok((SessionId(row.get(1)?), from_json(row)?)))?;
        Ok(marks.into_iter().collect())
    }

    /// Stores how a session, as it is now, stands in a remote's terms.
    pub fn keep_mark(&self, stored: &StoredSession, mark: &impl Serialize) -> Result<()> {
        let keep = "REPLACE INTO marks SELECT id, ?2, ?3 FROM sessions WHERE id = ?1";
        self.write(|sql| {
            sql.prepare_cached(keep)?.execute((stored.id.0, stored.revision, to_json(mark)))?;
            Ok(())
        })
    }

    /// Each part of a workspace and each dismissal, as the last sync left it.
    pub fn facts<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        self.rows("SELECT body FROM facts", [], from_json)
    }

    /// Stores facts, each under its key.
    pub fn keep_facts<'a, T: Serialize + 'a>(
        &self,
        facts: impl IntoIterator<Item = (u64, &'a T)>,
    ) -> Result<()> {
        self.write_durably(|sql| {
            let mut keep = sql.prepare("REPLACE INTO facts VALUES (?, ?)")?;
            for (key, fact) in facts {
                keep.execute((key.cast_signed(), to_json(fact)))?;
            }
            Ok(())
        })
    }
}
