//! Removes sessions for good. A tombstone keeps each from being read again.

use std::io::Write;
use std::time::Duration;

use foldhash::HashSet;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Transaction};
use segue_session::SessionName;

use crate::block_rows::remove_unused_texts;
use crate::commit::remove_session;
use crate::folder::private_file;
use crate::lock::retry_while_busy;
use crate::records::Memory;
use crate::sessions::session_name;
use crate::{Memories, Result, SessionId, Store};

/// The note that says that removed text may still be on the disk.
const UNERASED: &str = "unerased";

/// The tables that know a session by its name, and so outlast its row.
const TABLES_BY_NAME: [&str; 8] =
    ["checkpoints", "chunks", "dismissed", "distilled", "merged", "sightings", "strips", "told"];

/// Notes that [`Store::erase`] has work to do.
pub(crate) fn mark_unerased(sql: &Transaction<'_>) -> Result<()> {
    sql.execute("REPLACE INTO notes VALUES (?, randomblob(8))", [UNERASED])?;
    Ok(())
}

impl Memory {
    /// Whether somebody has pinned, accepted or otherwise changed it.
    pub fn is_curated(&self) -> bool {
        self.pinned || self.curator.is_some()
    }
}

impl Store {
    /// The names of all forgotten sessions.
    pub fn forgotten(&self) -> Result<HashSet<SessionName>> {
        let names = self.rows("SELECT name FROM forgotten", [], session_name)?;
        Ok(names.into_iter().collect())
    }

    /// Gives a new store the forgotten names of the one before it.
    pub(crate) fn add_forgotten<'a>(
        &self,
        names: impl IntoIterator<Item = &'a SessionName>,
        now: Timestamp,
    ) -> Result<()> {
        self.write(|sql| {
            for name in names {
                add_name(sql, name.as_str(), now)?;
            }
            Ok(())
        })
    }

    /// Removes sessions, so that no command finds them. [`erase`](Self::erase) then takes their text off the disk.
    pub fn forget(&self, names: &[SessionName], now: Timestamp) -> Result<()> {
        self.remove(names, now, |_| true)
    }

    /// Like [`forget`](Self::forget), for sessions that another machine has forgotten. A memory that quotes
    /// one stays if somebody has taken it up, since that machine forgets those that it knows of itself.
    pub fn follow_forgetting(&self, names: &[SessionName], now: Timestamp) -> Result<()> {
        self.remove(names, now, |quotation| !quotation.is_curated())
    }

    /// Removes sessions, with those of the memories that quote them that are to go.
    fn remove(
        &self,
        names: &[SessionName],
        now: Timestamp,
        goes: fn(&Memory) -> bool,
    ) -> Result<()> {
        self.write(|sql| {
            let mut texts = Vec::new();
            for name in names {
                Memories::within(sql).forget_quotations(name.as_str(), now, goes)?;
                texts.extend(forget_session(sql, name.as_str(), now)?);
            }
            remove_unused_texts(sql, &texts)?;
            sql.execute_batch(
                "DELETE FROM places WHERE id NOT IN (SELECT place FROM sessions WHERE place NOT NULL \
                 UNION SELECT place FROM files WHERE place NOT NULL UNION SELECT place FROM memories \
                 UNION SELECT shelf FROM wordings UNION SELECT place FROM checkpoints)",
            )?;
            mark_unerased(sql)
        })?;
        let lines: String = names.iter().map(|name| format!("\n{name}")).collect();
        let mut copy = private_file().open(self.folder.forgotten())?;
        copy.write_all(lines.as_bytes())?;
        Ok(copy.sync_all()?)
    }

    /// Takes what was forgotten off the disk, unless that has been done: out of the index, the
    /// database's unused space and its log. One that was killed halfway is done again.
    pub fn erase(&self, timeout: Duration) -> Result<()> {
        let note = "SELECT value FROM notes WHERE key = ?";
        let Some(mark) = self.rows(note, [UNERASED], |row| Ok(row.get::<_, Vec<u8>>(0)?))?.pop()
        else {
            return Ok(());
        };
        self.purge_index(timeout)?;
        // Deleted rows were overwritten, but a page that was split earlier may hold a stale copy.
        self.connection().execute_batch("VACUUM")?;
        // SQLite's own timeout does not cover another process's checkpoint, and any run may make one as it ends.
        retry_while_busy(timeout, || self.empty_log())?;
        self.write(|sql| {
            sql.execute("DELETE FROM notes WHERE key = ? AND value = ?", (UNERASED, mark))?;
            Ok(())
        })
    }
}

fn add_name(sql: &Transaction<'_>, name: &str, now: Timestamp) -> Result<()> {
    sql.prepare_cached("INSERT OR IGNORE INTO forgotten VALUES (?, ?)")?
        .execute((name, now.as_microsecond()))?;
    Ok(())
}

/// Removes all that is stored of a session, and returns the ids of its texts, which others may share.
fn forget_session(sql: &Transaction<'_>, name: &str, now: Timestamp) -> Result<Vec<i64>> {
    add_name(sql, name, now)?;
    for table in TABLES_BY_NAME {
        sql.prepare_cached(&format!("DELETE FROM {table} WHERE name = ?"))?.execute([name])?;
    }
    crate::catalog::mark_forgotten(sql, name)?;
    let mut find = sql.prepare_cached("SELECT id FROM sessions WHERE name = ?")?;
    match find.query_row([name], |row| row.get(0)).optional()? {
        Some(id) => remove_session(sql, SessionId(id)),
        None => Ok(Vec::new()),
    }
}
