//! Workspaces, each stored whole.

use jiff::Timestamp;
use rusqlite::Connection;

use crate::memories::{from_json, to_json};
use crate::records::Workspace;
use crate::{Error, Result, Store};

impl Store {
    /// Every workspace, in order of name.
    pub fn workspaces(&self) -> Result<Vec<Workspace>> {
        all(&self.connection())
    }

    /// Changes the list of workspaces, with no other writer in between.
    pub fn revise_workspaces<T, E: From<Error>>(
        &self,
        now: Timestamp,
        revise: impl FnOnce(&mut Vec<Workspace>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        self.write_durably(|sql| {
            let before = all(sql)?;
            let mut after = before.clone();
            let done = revise(&mut after)?;
            // A deleted workspace keeps its row, with no body.
            for old in before.iter().filter(|old| !after.contains(old)) {
                replace(sql, &old.name, None, now)?;
            }
            for new in after.iter().filter(|new| !before.contains(new)) {
                replace(sql, &new.name, Some(to_json(new)), now)?;
            }
            Ok(done)
        })
    }
}

fn all(sql: &Connection) -> Result<Vec<Workspace>> {
    sql.prepare_cached("SELECT body FROM workspaces WHERE body NOT NULL ORDER BY name")?
        .query_and_then([], from_json)?
        .collect()
}

fn replace(sql: &Connection, name: &str, body: Option<String>, now: Timestamp) -> Result<()> {
    let row = (name.to_lowercase(), now.as_microsecond(), body);
    sql.execute("REPLACE INTO workspaces VALUES (?, ?, ?)", row)?;
    Ok(())
}
