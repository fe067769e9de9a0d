//! Lost sessions: those whose folder was gone before segue saw it, with the commits that they made.
//!
//! Each project goes through them once, in order, to see whether it has one of those commits.

use rusqlite::{Transaction, params};
use segue_repo::Checkout;

use crate::commit::checkout_id;
use crate::notes::set_number;
use crate::{Result, SessionId, Store};

/// What may show which project a lost session belongs to.
#[derive(Clone, Debug, PartialEq)]
pub struct LostWork {
    /// The folder that it began in.
    pub folder: String,
    /// The lines in which git confirmed its commits.
    pub commits: Vec<String>,
}

/// A stored session that no project has adopted.
pub struct LostSession {
    /// Its position among the lost sessions, which rises whenever one is stored.
    pub sequence: i64,
    pub id: SessionId,
    pub work: LostWork,
}

impl Store {
    /// The first `count` that this project has not been through, in order. `project` is a hash of it.
    pub fn lost_sessions(&self, project: u64, count: u32) -> Result<Vec<LostSession>> {
        let checked = self.number(&note(project))?.unwrap_or(0);
        let sql = "SELECT sequence, session, folder, commits FROM lost WHERE sequence > ? ORDER BY sequence LIMIT ?";
        self.rows(sql, (checked, count), |row| {
            let commits = row.get::<_, String>(3)?.lines().map(str::to_owned).collect();
            let work = LostWork { folder: row.get(2)?, commits };
            Ok(LostSession { sequence: row.get(0)?, id: SessionId(row.get(1)?), work })
        })
    }

    /// Notes that a project has been through the lost sessions up to this one.
    pub fn mark_lost_checked(&self, project: u64, last: &LostSession) -> Result<()> {
        self.write(|sql| set_number(sql, &note(project), last.sequence))
    }

    /// Gives a lost session this checkout, along with those of its files that lay in it.
    pub fn adopt(&self, session: SessionId, checkout: &Checkout) -> Result<()> {
        let files = self.files(session)?;
        self.write(|sql| {
            // Another process may have adopted, replaced or forgotten it.
            if sql.execute("DELETE FROM lost WHERE session = ?", [session.0])? == 0 {
                return Ok(());
            }
            let id = checkout_id(sql, checkout)?;
            // The new revision makes a writer that still takes it for lost start again.
            let update = "UPDATE sessions SET place = ?, revision = revision + 1 WHERE id = ?";
            sql.execute(update, params![id, session.0])?;
            let update = "UPDATE files SET place = ?, relative = ? WHERE session = ? AND path = ?";
            for file in files.iter().filter(|file| file.within.is_none()) {
                if let Some(relative) = checkout.relative(file.path.as_ref()) {
                    sql.execute(update, params![id, relative, session.0, file.path])?;
                }
            }
            Ok(())
        })
    }
}

/// Records a session as lost, or as not lost.
pub(crate) fn write_lost(
    sql: &Transaction<'_>,
    session: SessionId,
    work: Option<&LostWork>,
) -> Result<()> {
    sql.prepare_cached("DELETE FROM lost WHERE session = ?")?.execute([session.0])?;
    if let Some(LostWork { folder, commits }) = work {
        sql.prepare_cached("INSERT INTO lost (session, folder, commits) VALUES (?, ?, ?)")?
            .execute(params![session.0, folder, commits.join("\n")])?;
    }
    Ok(())
}

fn note(project: u64) -> String {
    format!("lost {project:016x}")
}
