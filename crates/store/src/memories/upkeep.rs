//! Carries memories through an upgrade, and out of a damaged database.

use std::collections::BTreeMap;

use foldhash::HashSet;
use jiff::Timestamp;
use rusqlite::Transaction;
use rusqlite::types::Value;
use segue_search::TERMS_VERSION;
use segue_session::{REDACTION_VERSION, Redacted, SessionName};

use super::{from_json, to_json};
use crate::forget::mark_unerased;
use crate::records::{Memory, MemoryId, Revision};
use crate::recover::MAX_GAP;
use crate::{Error, Memories, Result, Store};

/// The note that says by which rules the memories were redacted and indexed.
const VERSIONS: &str = "memories";

impl Store {
    /// Redacts and indexes the memories again, if the rules for either have changed.
    /// [`erase`](Self::erase) then takes the old text off the disk.
    pub fn redo_memories(&self) -> Result<()> {
        let versions = format!("{TERMS_VERSION} {REDACTION_VERSION}").into_bytes();
        let known = self.rows("SELECT value FROM notes WHERE key = ?", [VERSIONS], |row| {
            Ok(row.get::<_, Vec<u8>>(0)?)
        })?;
        if known.first().is_some_and(|note| is_up_to_date(note)) {
            return Ok(());
        }
        self.revise(|memories| {
            let sql = memories.sql;
            let revisions: Vec<Revision> = sql
                .prepare("SELECT body FROM revisions ORDER BY rowid")?
                .query_and_then([], from_json)?
                .collect::<Result<_>>()?;
            for table in ["postings", "memories", "revisions"] {
                sql.execute(&format!("DELETE FROM {table}"), [])?;
            }
            for revision in revisions {
                let redacted = Redacted::again(revision.clone());
                if *redacted != revision {
                    mark_unerased(sql)?;
                }
                memories.merge(&revision.memory.id, [redacted])?;
            }
            redact_derived(sql)?;
            sql.execute("REPLACE INTO notes VALUES (?, ?)", (VERSIONS, versions))?;
            Ok(())
        })
    }

    /// Copies the memories and workspaces that can be read of a damaged store, but no quotation of a
    /// `forgotten` session. Returns how many memories were saved.
    pub(crate) fn salvage_memories(
        &self,
        old: &Store,
        forgotten: &HashSet<SessionName>,
    ) -> Result<usize> {
        let mut found: BTreeMap<MemoryId, Salvaged> = BTreeMap::new();
        for revision in each_body::<Revision>(old, "revisions") {
            found.entry(revision.memory.id.clone()).or_default().revisions.push(revision);
        }
        for memory in each_body::<Memory>(old, "memories") {
            let salvaged = found.entry(memory.id.clone()).or_default();
            salvaged.latest = Some(memory);
        }
        found.retain(|_, salvaged| !salvaged.quotes_any(forgotten));
        self.revise(|memories| {
            copy_side_tables(old, memories)?;
            for (id, salvaged) in &found {
                memories.merge(id, salvaged.revisions.iter().cloned().map(Redacted::again))?;
                if let Some(latest) = &salvaged.latest {
                    memories.put(latest)?;
                }
            }
            Ok::<_, Error>(())
        })?;
        self.revise_workspaces(Timestamp::UNIX_EPOCH, |workspaces| {
            workspaces.extend(each_body(old, "workspaces"));
            Ok::<_, Error>(())
        })?;
        Ok(found.len())
    }
}

/// Takes the secrets out of what was worked out from sessions, and outlasts their next generations.
fn redact_derived(sql: &Transaction<'_>) -> Result<()> {
    let checkpoints: Vec<(Memory, String)> = sql
        .prepare("SELECT body, name FROM checkpoints")?
        .query_and_then([], |row| Ok((from_json(row)?, row.get(1)?)))?
        .collect::<Result<_>>()?;
    let mut changes = 0;
    for (checkpoint, name) in checkpoints {
        // It only quotes the archive, so a mistake loses nothing, and every pattern may be applied.
        let redacted = Redacted::new(checkpoint.clone());
        if *redacted != checkpoint {
            let update = "UPDATE checkpoints SET body = ? WHERE name = ?";
            changes += sql.execute(update, (to_json(&redacted), name))?;
        }
    }
    // A model's answers about an archived session go when that is redacted again.
    changes +=
        sql.execute("DELETE FROM chunks WHERE name NOT IN (SELECT name FROM sessions)", [])?;
    if changes > 0 {
        mark_unerased(sql)?;
    }
    Ok(())
}

/// What could be read of one memory. It is in two tables, so one damaged page does not lose it.
#[derive(Default)]
struct Salvaged {
    revisions: Vec<Revision>,
    latest: Option<Memory>,
}

impl Salvaged {
    fn quotes_any(&self, sessions: &HashSet<SessionName>) -> bool {
        let mut states = self.revisions.iter().map(|revision| &revision.memory).chain(&self.latest);
        states.any(|memory| {
            memory.quotes_session()
                && memory.source.session.as_ref().is_some_and(|name| sessions.contains(name))
        })
    }
}

/// Copies the tombstones and marks that keep a forgotten or rejected memory from coming back.
fn copy_side_tables(old: &Store, new: &Memories<'_>) -> Result<()> {
    // Wordings name their checkouts by id.
    for (id, checkout) in old.checkouts().unwrap_or_default() {
        new.sql
            .execute("INSERT OR IGNORE INTO places VALUES (?, ?)", (id.0, to_json(&checkout)))?;
    }
    let columns = |row: &rusqlite::Row<'_>| {
        Ok(Vec::from_iter((0..).map_while(|index| row.get::<_, Value>(index).ok())))
    };
    for table in ["wordings", "forgotten_memories", "distilled", "facts"] {
        for row in old.rows(&format!("SELECT * FROM {table}"), [], columns).unwrap_or_default() {
            let marks = vec!["?"; row.len()].join(", ");
            let insert = format!("INSERT OR IGNORE INTO {table} VALUES ({marks})");
            // A damaged row may not fit its table.
            let _ = new.sql.execute(&insert, rusqlite::params_from_iter(row));
        }
    }
    Ok(())
}

/// The JSON bodies of a table's rows. They are tried one by one, since a damaged page ends a scan.
fn each_body<T: serde::de::DeserializeOwned>(old: &Store, table: &str) -> impl Iterator<Item = T> {
    let sql = format!("SELECT body FROM {table} WHERE rowid = ?");
    let mut row = 0;
    std::iter::from_fn(move || {
        (0..MAX_GAP).find_map(|_| {
            row += 1;
            old.rows(&sql, [row], from_json).ok()?.pop()
        })
    })
}

/// Whether the note of versions names none that is lower than this program's. A newer segue's work stands.
fn is_up_to_date(note: &[u8]) -> bool {
    let note = String::from_utf8_lossy(note);
    let Some((terms, redaction)) = note.split_once(' ') else { return false };
    terms.parse().is_ok_and(|terms: u16| terms >= TERMS_VERSION)
        && redaction.parse().is_ok_and(|redaction: u16| redaction >= REDACTION_VERSION)
}
