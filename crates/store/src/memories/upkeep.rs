//! Carries memories through an upgrade, and out of a damaged database.

use std::collections::BTreeMap;

use crate::records::{Memory, MemoryId, Revision};
use foldhash::HashSet;
use jiff::Timestamp;
use rusqlite::types::Value;
use segue_search::TERMS_VERSION;
use segue_session::{REDACTION_VERSION, SessionName};

use super::from_json;
use crate::forget::mark_unerased;
use crate::recover::MAX_GAP;
use crate::{Error, Result, Store};

/// The note that says by which rules the memories were redacted and indexed.
const VERSIONS: &str = "memories";

impl Store {
    /// Redacts and indexes the memories again, if the rules for either have changed.
    pub fn redo_memories(&self) -> Result<()> {
        let versions = format!("{TERMS_VERSION} {REDACTION_VERSION}").into_bytes();
        let known = self.rows("SELECT value FROM notes WHERE key = ?", [VERSIONS], |row| {
            Ok(row.get::<_, Vec<u8>>(0)?)
        })?;
        if known.contains(&versions) {
            return Ok(());
        }
        self.revise(|memories| {
            let sql = memories.sql;
            let revisions: Vec<Revision> =
                sql.prepare("SELECT body FROM revisions ORDER BY rowid")?.query_and_then([], from_json)?.collect::<Result<_>>()?;
            sql.execute_batch("DELETE FROM postings; DELETE FROM memories; DELETE FROM revisions; DELETE FROM checkpoints")?;
            for revision in revisions {
                let cleaned = revision.clone().cleaned();
                memories.merge(&cleaned.memory.id, [cleaned.clone()])?;
                if cleaned != revision {
                    mark_unerased(sql)?;
                }
            }
            Ok(sql.execute("REPLACE INTO notes VALUES (?, ?)", (VERSIONS, versions)).map(drop)?)
        })
    }

    /// Returns how many were saved. Each is in two tables, so one damaged page loses none.
    pub(crate) fn salvage_memories(
        &self,
        old: &Store,
        sessions: &HashSet<SessionName>,
    ) -> Result<usize> {
        let mut states: BTreeMap<MemoryId, (Vec<Revision>, Option<Memory>)> = BTreeMap::new();
        for revision in each_body::<Revision>(old, "revisions") {
            states.entry(revision.memory.id.clone()).or_default().0.push(revision);
        }
        for memory in each_body::<Memory>(old, "memories") {
            states.entry(memory.id.clone()).or_default().1 = Some(memory.clone());
        }
        let is_forgotten = |memory: &Memory| {
            memory.quotes_session()
                && memory.source.session.as_ref().is_some_and(|name| sessions.contains(name))
        };
        states.retain(|_, (revisions, latest)| {
            !revisions.iter().map(|found| &found.memory).chain(&*latest).any(is_forgotten)
        });
        self.revise(|memories| {
            // Wordings name their places by id.
            for (id, checkout) in old.checkouts().unwrap_or_default() {
                memories.sql.execute(
                    "INSERT OR IGNORE INTO places VALUES (?, ?)",
                    (id.0, super::to_json(&checkout)),
                )?;
            }
            for table in ["wordings", "forgotten_memories", "distilled", "facts"] {
                let columns = |row: &rusqlite::Row<'_>| {
                    Ok((0..).map_while(|index| row.get::<_, Value>(index).ok()).collect::<Vec<_>>())
                };
                for row in
                    old.rows(&format!("SELECT * FROM {table}"), [], columns).unwrap_or_default()
                {
                    let insert = format!(
                        "INSERT OR IGNORE INTO {table} VALUES ({})",
                        vec!["?"; row.len()].join(", ")
                    );
                    // A damaged row may not fit its table.
                    let _ = memories.sql.execute(&insert, rusqlite::params_from_iter(row));
                }
            }
            states.iter().try_for_each(|(id, (revisions, latest))| {
                memories.merge(id, revisions.iter().cloned())?;
                latest.iter().try_for_each(|latest| memories.put(latest))
            })
        })?;
        self.revise_workspaces(Timestamp::UNIX_EPOCH, |workspaces| {
            workspaces.extend(each_body(old, "workspaces"));
            Ok::<_, Error>(states.len())
        })
    }
}

/// Rows are tried one by one, since a damaged page ends a scan.
fn each_body<T: serde::de::DeserializeOwned>(old: &Store, table: &str) -> impl Iterator<Item = T> {
    let (sql, mut row) = (format!("SELECT body FROM {table} WHERE rowid = ?"), 0);
    std::iter::from_fn(move || {
        (0..MAX_GAP).find_map(|_| {
            row += 1;
            old.rows(&sql, [row], from_json).ok()?.pop()
        })
    })
}
