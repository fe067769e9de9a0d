//! Records what a look at the agents' stores has found.

use jiff::Timestamp;
use rusqlite::{Transaction, params};

use super::read::SWEPT;
use super::{
    CwdId, FolderId, FolderRow, ID, SkipRecord, TranscriptId, TranscriptRow, TranscriptState,
    path_bytes,
};
use crate::notes::{number, set_number};
use crate::open::CACHE_PAGES;
use crate::{Result, Store};

/// The note that holds the number of the last change.
const LAST_CHANGE: &str = "last change";

/// An update of more rows than this touches more pages than the usual cache holds.
const LARGE_UPDATE: usize = 200;

/// Enough for the catalog of some 50,000 transcripts.
const LARGE_CACHE_PAGES: u32 = 8000;

/// The differences between the catalog and the agents' stores.
#[derive(Debug, Default)]
pub struct CatalogUpdate<'a> {
    pub folders: Vec<&'a FolderUpdate>,
    /// New or changed. One with no number for its change is given the next.
    pub transcripts: Vec<&'a TranscriptRow>,
    /// With all that is below them.
    pub removed_folders: Vec<FolderId>,
    pub removed_transcripts: Vec<TranscriptId>,
    /// All the keys of each folder that sessions began in.
    pub cwd_keys: Vec<(CwdId, &'a [u64])>,
    /// The time of the sweep that it comes from, if it does.
    pub swept: Option<Timestamp>,
}

/// A folder that was listed.
#[derive(Clone, Debug)]
pub struct FolderUpdate {
    pub row: FolderRow,
    /// The stored fingerprint that went with the rows that the listing was compared with.
    pub before: Option<u64>,
}

impl Store {
    /// Applies it in one transaction.
    pub fn update_catalog(&self, mut update: CatalogUpdate<'_>) -> Result<()> {
        // Newer transcripts get later numbers, which is the order that they are searched in.
        update.transcripts.sort_by_key(|row| row.modified);
        update.folders.sort_by_key(|folder| folder.row.id);
        if update.transcripts.len() + update.folders.len() <= LARGE_UPDATE {
            return self.write(|sql| apply(sql, &update));
        }
        // Each statement also copies the pages that it changes to a journal, which would go to a file.
        let tune = |pages: u32, temporary: &str| {
            let pragmas = format!("PRAGMA cache_size = {pages}; PRAGMA temp_store = {temporary}");
            self.connection().execute_batch(&pragmas)
        };
        tune(LARGE_CACHE_PAGES, "memory")?;
        let written = self.write(|sql| apply(sql, &update));
        tune(CACHE_PAGES, "default")?;
        written
    }

    /// The number of the last change to any transcript.
    pub fn last_change(&self) -> Result<i64> {
        Ok(self.number(LAST_CHANGE)?.unwrap_or(0))
    }
}

/// Has a forgotten session's transcripts filed by their headers again, since the archive no longer says whose
/// they are, and notes the newest one's size so that it shows if the session goes on.
pub(crate) fn mark_forgotten(sql: &Transaction<'_>, name: &str) -> Result<()> {
    let is_named = format!("{ID} = substr(?1, instr(?1, ':') + 1) AND name = ?1 AND NOT is_draft");
    let note = format!(
        "REPLACE INTO skipped SELECT name, ?2, inode, size FROM transcripts WHERE {is_named} \
         ORDER BY modified DESC LIMIT 1"
    );
    sql.prepare_cached(&note)?.execute((name, SkipRecord::FORGOTTEN.cast_signed()))?;
    let unfile = format!("UPDATE transcripts SET change = ?2 WHERE {is_named} AND change IS NULL");
    let next = number(sql, LAST_CHANGE)?.unwrap_or(0) + 1;
    if sql.prepare_cached(&unfile)?.execute((name, next))? > 0 {
        set_number(sql, LAST_CHANGE, next)?;
    }
    Ok(())
}

fn apply(sql: &Transaction<'_>, update: &CatalogUpdate<'_>) -> Result<()> {
    for id in &update.removed_folders {
        sql.prepare_cached("DELETE FROM folders WHERE id = ?")?.execute([id.0])?;
    }
    for id in &update.removed_transcripts {
        sql.prepare_cached("DELETE FROM transcripts WHERE id = ?")?.execute([id.0])?;
    }
    for folder in &update.folders {
        write_folder(sql, folder)?;
    }
    write_transcripts(sql, &update.transcripts)?;
    for (cwd, keys) in &update.cwd_keys {
        sql.prepare_cached("DELETE FROM cwd_keys WHERE cwd = ?")?.execute([cwd.0])?;
        let mut insert = sql.prepare_cached("INSERT OR IGNORE INTO cwd_keys VALUES (?, ?)")?;
        for key in *keys {
            insert.execute([key.cast_signed(), cwd.0])?;
        }
    }
    let Some(time) = update.swept else { return Ok(()) };
    sql.execute_batch(
        "DELETE FROM cwd_keys WHERE NOT EXISTS \
           (SELECT 1 FROM transcripts WHERE change NOT NULL AND cwd = cwd_keys.cwd)",
    )?;
    if !update.removed_folders.is_empty() || !update.removed_transcripts.is_empty() {
        sql.execute_batch("DELETE FROM skipped WHERE name NOT IN (SELECT name FROM transcripts)")?;
    }
    set_number(sql, SWEPT, time.as_microsecond())
}

/// If another process has listed the folder meanwhile and seen something else, the rows are a mixture of
/// the two listings. The folder is then left with no fingerprint, to be listed again.
fn write_folder(sql: &Transaction<'_>, FolderUpdate { row, before }: &FolderUpdate) -> Result<()> {
    let upsert = "INSERT INTO folders VALUES (?, ?, ?, ?, ?5, ?6, ?7, ?8) ON CONFLICT DO UPDATE \
         SET (label, modified, is_vacant) = (?5, ?7, ?8), \
         fingerprint = iif(fingerprint IS ?9 OR fingerprint IS ?6, ?6, NULL)";
    sql.prepare_cached(upsert)?.execute(params![
        row.id.0,
        row.parent.map(|parent| parent.0),
        row.root.0,
        path_bytes(&row.path),
        row.label,
        row.fingerprint.map(u64::cast_signed),
        row.modified.as_microsecond(),
        row.is_vacant,
        before.map(u64::cast_signed),
    ])?;
    Ok(())
}

fn write_transcripts(sql: &Transaction<'_>, rows: &[&TranscriptRow]) -> Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let mut last_change = number(sql, LAST_CHANGE)?.unwrap_or(0);
    let mut stored = sql.prepare_cached("SELECT 1 FROM sessions WHERE name = ?")?;
    let mut replace = sql.prepare_cached(
        "REPLACE INTO transcripts VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    for row in rows {
        let change = match (row.state, row.change) {
            // It may have been forgotten since it was examined.
            (TranscriptState::Archived, _)
                if row.is_draft || stored.exists([row.name.as_str()])? =>
            {
                None
            }
            (_, 0) => {
                last_change += 1;
                Some(last_change)
            }
            (_, change) => Some(change),
        };
        let cwd = match row.state {
            TranscriptState::Filed(cwd) => Some(cwd.0),
            TranscriptState::Unfiled | TranscriptState::Archived => None,
        };
        replace.execute(params![
            row.id.0,
            row.folder.0,
            row.root.0,
            row.name.as_str(),
            path_bytes(&row.path),
            row.file_metadata.size.cast_signed(),
            row.file_metadata.inode.cast_signed(),
            row.file_metadata.changed.cast_signed(),
            row.modified.as_microsecond(),
            row.is_draft,
            row.details,
            change,
            cwd,
        ])?;
    }
    set_number(sql, LAST_CHANGE, last_change)
}
