//! Looks sessions up by their ids, in any letter case and whatever their agent.

use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Row;
use segue_session::SessionName;

use crate::catalog::ID;
use crate::{Error, Result, Store};

impl Store {
    /// The archived sessions whose ids begin so.
    pub fn archived_names_from(&self, start: &str) -> Result<Vec<SessionName>> {
        self.names_in("sessions", start)
    }

    /// The forgotten sessions whose ids begin so.
    pub fn forgotten_names_from(&self, start: &str) -> Result<Vec<SessionName>> {
        self.names_in("forgotten", start)
    }

    /// Of the archived sessions and the transcripts, those whose ids have the most in common with this one.
    pub fn names_beside(&self, id: &str) -> Result<Vec<SessionName>> {
        let mut parts = Vec::new();
        for table in ["sessions", "transcripts"] {
            let from = format!("SELECT name FROM {table} WHERE {ID}");
            parts.push(format!("SELECT * FROM ({from} < ?1 ORDER BY {ID} DESC LIMIT 1)"));
            parts.push(format!("SELECT * FROM ({from} > ?1 ORDER BY {ID} LIMIT 1)"));
            parts.push(format!("{from} = ?1"));
        }
        self.rows(&parts.join(" UNION ALL "), [id], name)
    }

    pub fn has_forgotten(&self) -> Result<bool> {
        Ok(!self.rows("SELECT 1 FROM forgotten LIMIT 1", [], |_| Ok(()))?.is_empty())
    }

    /// When the session was forgotten, if it was. It is the epoch if that has been lost.
    pub fn forgotten_at(&self, name: &SessionName) -> Result<Option<Timestamp>> {
        let sql = "SELECT time FROM forgotten WHERE name = ?";
        let mut times = self.rows(sql, [name.as_str()], |row| {
            Timestamp::from_microsecond(row.get(0)?).map_err(Error::damaged)
        })?;
        Ok(times.pop())
    }

    fn names_in(&self, table: &str, start: &str) -> Result<Vec<SessionName>> {
        let sql = format!("SELECT name FROM {table} WHERE {ID} >= ?1 AND {ID} < ?1 || '~'");
        self.rows(&sql, [start], name)
    }
}

fn name(row: &Row<'_>) -> Result<SessionName> {
    Ok(SessionName::from_full(row.get::<_, Arc<str>>(0)?))
}
