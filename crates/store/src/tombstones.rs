//! What each forgetting of a session covers, and taking one back.

use rusqlite::Row;
use segue_session::SessionName;

use crate::folder::FORGOTTEN_FILE;
use crate::memories::to_json;
use crate::sessions::{session_name, unsigned};
use crate::{Error, Result, Seen, Store};

/// One forgetting of a session, on any machine.
#[derive(Clone, Debug)]
pub struct Tombstone {
    pub session: SessionName,
    /// A random number, which tells it from other forgettings of the same session.
    pub id: u64,
    /// What it covers. `None` once it is lifted, because the session had gone on elsewhere.
    pub seen: Option<Seen>,
    /// The user forgot the session on this machine.
    pub is_own: bool,
}

/// Who has a tombstone made on this machine.
#[derive(Clone, Copy, PartialEq)]
pub enum Maker {
    User,
    /// It follows from another machine's.
    Sync,
}

impl Store {
    /// Every tombstone, standing or lifted.
    pub fn tombstones(&self) -> Result<Vec<Tombstone>> {
        self.rows("SELECT name, id, seen, is_own FROM tombstones", [], tombstone)
    }

    /// Makes a tombstone for each session, which covers what was seen of it.
    pub fn add_tombstones(&self, sessions: &[(SessionName, Seen)], maker: Maker) -> Result<()> {
        self.write(|sql| {
            let mut insert = sql.prepare("INSERT INTO tombstones VALUES (?, random(), ?, ?)")?;
            for (name, seen) in sessions {
                insert.execute((name.as_str(), to_json(seen), maker == Maker::User))?;
            }
            Ok(())
        })
    }

    /// Stores tombstones that were made or lifted elsewhere.
    pub fn keep_tombstones(&self, tombstones: &[Tombstone]) -> Result<()> {
        self.write(|sql| {
            let mut replace = sql.prepare("REPLACE INTO tombstones VALUES (?, ?, ?, ?)")?;
            for Tombstone { session, id, seen, is_own } in tombstones {
                replace.execute((
                    session.as_str(),
                    id.cast_signed(),
                    seen.as_ref().map(to_json),
                    is_own,
                ))?;
            }
            Ok(())
        })
    }

    /// Lets forgotten sessions be archived again.
    pub fn revive(&self, names: &[SessionName]) -> Result<()> {
        let mut listed = self.folder.forgotten_names();
        listed.retain(|name| !names.contains(name));
        let lines: String = listed.iter().map(|name| format!("\n{name}")).collect();
        self.folder.replace(FORGOTTEN_FILE, lines.as_bytes())?;

        self.write(|sql| {
            for name in names {
                sql.execute("DELETE FROM forgotten WHERE name = ?", [name.as_str()])?;
                sql.execute("DELETE FROM skipped WHERE name = ?", [name.as_str()])?;
            }
            Ok(())
        })
    }
}

fn tombstone(row: &Row<'_>) -> Result<Tombstone> {
    let seen = match row.get::<_, Option<String>>(2)? {
        Some(json) => Some(serde_json::from_str(&json).map_err(Error::damaged)?),
        None => None,
    };
    Ok(Tombstone { session: session_name(row)?, id: unsigned(row, 1)?, seen, is_own: row.get(3)? })
}
