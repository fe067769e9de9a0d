//! What hooks remember from one call to the next. Losing it costs a repeated line at worst.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::Row;
use segue_session::SessionName;

use crate::sessions::unsigned;
use crate::{Error, Result, Store};

/// The last time that a hook saw a session start or end.
#[derive(Clone, Debug)]
pub struct Heartbeat {
    pub session: SessionName,
    pub transcript: PathBuf,
    pub time: Timestamp,
    pub is_open: bool,
}

impl Store {
    pub fn record_heartbeat(&self, heartbeat: &Heartbeat) -> Result<()> {
        let Heartbeat { session, transcript, time, is_open } = heartbeat;
        let row = (session.as_str(), transcript.to_string_lossy(), time.as_microsecond(), is_open);
        self.write(|sql| {
            sql.execute("REPLACE INTO sightings VALUES (?, ?, ?, ?)", row)?;
            Ok(())
        })
    }

    pub fn heartbeat(&self, session: &SessionName) -> Result<Option<Heartbeat>> {
        let sql = "SELECT * FROM sightings WHERE name = ?";
        Ok(self.rows(sql, [session.as_str()], heartbeat)?.pop())
    }

    /// The latest of any session, the newest first.
    pub fn heartbeats(&self, count: u32) -> Result<Vec<Heartbeat>> {
        self.rows("SELECT * FROM sightings ORDER BY time DESC LIMIT ?", [count], heartbeat)
    }

    /// The keys of what the session has been told.
    pub fn told(&self, session: &SessionName) -> Result<Vec<u64>> {
        self.rows("SELECT key FROM told WHERE name = ?", [session.as_str()], |row| unsigned(row, 0))
    }

    /// Records that the session is being told these things. False, and nothing is recorded, if it was
    /// told any before: of two hooks that run at once, only one speaks.
    pub fn tell(&self, session: &SessionName, keys: &[u64], now: Timestamp) -> Result<bool> {
        self.write(|sql| {
            let mut known = sql.prepare("SELECT 1 FROM told WHERE name = ? AND key = ?")?;
            for key in keys {
                if known.exists((session.as_str(), key.cast_signed()))? {
                    return Ok(false);
                }
            }
            let mut insert = sql.prepare("INSERT OR IGNORE INTO told VALUES (?, ?, ?)")?;
            for key in keys {
                insert.execute((session.as_str(), key.cast_signed(), now.as_microsecond()))?;
            }
            Ok(true)
        })
    }

    /// Takes back the keys that have all of these bits.
    pub fn untell(&self, session: &SessionName, bits: u64) -> Result<()> {
        self.write(|sql| {
            let delete = "DELETE FROM told WHERE name = ?1 AND key & ?2 = ?2";
            sql.execute(delete, (session.as_str(), bits.cast_signed()))?;
            Ok(())
        })
    }

    /// Drops what is remembered of the sessions that no hook has seen since then.
    pub fn prune_heartbeats(&self, before: Timestamp) -> Result<()> {
        self.write(|sql| {
            sql.execute("DELETE FROM sightings WHERE time < ?", [before.as_microsecond()])?;
            let stale =
                "DELETE FROM told WHERE time < ? AND name NOT IN (SELECT name FROM sightings)";
            sql.execute(stale, [before.as_microsecond()])?;
            Ok(())
        })
    }
}

fn heartbeat(row: &Row<'_>) -> Result<Heartbeat> {
    Ok(Heartbeat {
        session: SessionName::from_full(row.get::<_, Arc<str>>(0)?),
        transcript: row.get::<_, String>(1)?.into(),
        time: Timestamp::from_microsecond(row.get(2)?).map_err(Error::damaged)?,
        is_open: row.get(3)?,
    })
}
