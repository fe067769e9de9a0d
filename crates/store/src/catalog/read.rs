//! Queries of the catalog.

use std::sync::Arc;

use jiff::Timestamp;
use rusqlite::{Params, Row};
use segue_session::{FileMetadata, SessionName};

use super::{
    CwdId, FolderId, FolderRow, ID, TranscriptId, TranscriptRow, TranscriptState, path_from,
};
use crate::projects::IN_CHECKOUT;
use crate::sessions::{blob, unsigned};
use crate::{CheckoutId, Error, Result, Store};

/// The note that holds the time of the last sweep.
pub(super) const SWEPT: &str = "swept";

/// Which folders are wanted.
#[derive(Clone, Copy, Debug)]
pub enum FolderQuery<'a> {
    All,
    One(FolderId),
    /// The tops of all stores.
    Roots,
    /// Those that have to be listed again, whatever their state.
    Unlisted,
    /// The vacant ones that were modified last.
    Vacant {
        count: usize,
    },
    /// Those with this label, or with one that goes on from it after a `-`.
    Labelled(&'a str),
    /// Those whose labels come last of all that begin so.
    LastLabelled {
        start: &'a str,
        count: usize,
    },
    /// The last of one store to be modified before a time.
    Recent {
        root: FolderId,
        until: Timestamp,
        count: usize,
    },
    /// Those whose ids follow this one, which are a random sample.
    Slice {
        start: i64,
        count: usize,
    },
}

/// Which transcripts are wanted.
#[derive(Clone, Copy, Debug)]
pub enum TranscriptQuery<'a> {
    All,
    In(FolderId),
    /// The copies of one session.
    Named(&'a SessionName),
    /// Those whose ids begin so, in any letter case.
    IdPrefix(&'a str),
    /// Those of the archived sessions that began in this checkout or changed its files, and any other
    /// agent's with the same ids.
    ArchivedIn(CheckoutId),
    /// The same, for the archived sessions that name no folder.
    ArchivedNowhere,
    /// The unarchived ones that began in a folder that is filed under this key.
    FiledUnder(u64),
    /// The newest unarchived ones that began in this folder.
    BeganIn {
        cwd: CwdId,
        count: usize,
    },
    /// Those whose headers are still to be read.
    Unfiled,
    /// The unarchived ones that changed next after this change, the earliest first.
    ChangedAfter {
        change: i64,
        count: usize,
    },
    /// The unarchived ones that changed last up to this change, the latest first.
    ChangedUpTo {
        change: i64,
        count: usize,
    },
    /// The last to be modified before a time.
    Recent {
        until: Timestamp,
        count: usize,
    },
    /// Those whose ids follow this one, which are a random sample.
    Slice {
        start: i64,
        count: usize,
    },
}

impl Store {
    pub fn folders(&self, query: FolderQuery<'_>) -> Result<Vec<FolderRow>> {
        match query {
            FolderQuery::All => self.folders_where("true", []),
            FolderQuery::One(id) => self.folders_where("id = ?", [id.0]),
            FolderQuery::Roots => self.folders_where("parent IS NULL", []),
            FolderQuery::Unlisted => self.folders_where("fingerprint IS NULL", []),
            FolderQuery::Vacant { count } => {
                self.folders_where("is_vacant ORDER BY modified DESC LIMIT ?", [limit(count)])
            }
            FolderQuery::Labelled(label) => {
                self.folders_where("label >= ?1 AND label < ?1 || '.'", [label])
            }
            FolderQuery::LastLabelled { start, count } => self.folders_where(
                "label >= ?1 AND label < ?1 || '~' ORDER BY label DESC LIMIT ?2",
                (start, limit(count)),
            ),
            FolderQuery::Recent { root, until, count } => self.folders_where(
                "root = ? AND modified <= ? ORDER BY modified DESC LIMIT ?",
                [root.0, until.as_microsecond(), limit(count)],
            ),
            FolderQuery::Slice { start, count } => {
                slice(start, count, |condition, values| self.folders_where(condition, values))
            }
        }
    }

    pub fn transcripts(&self, query: TranscriptQuery<'_>) -> Result<Vec<TranscriptRow>> {
        match query {
            TranscriptQuery::All => self.transcripts_where("true", []),
            TranscriptQuery::In(folder) => self.transcripts_where("folder = ?", [folder.0]),
            TranscriptQuery::Named(name) => self
                .transcripts_where(&format!("{ID} = ? AND name = ?"), [name.id(), name.as_str()]),
            TranscriptQuery::IdPrefix(start) => {
                self.transcripts_where(&format!("{ID} >= ?1 AND {ID} < ?1 || '~'"), [start])
            }
            TranscriptQuery::ArchivedIn(checkout) => self.transcripts_of(IN_CHECKOUT, [checkout.0]),
            TranscriptQuery::ArchivedNowhere => self.transcripts_of("place IS NULL", []),
            TranscriptQuery::FiledUnder(key) => self.transcripts_where(
                "change NOT NULL AND cwd IN (SELECT cwd FROM cwd_keys WHERE key = ?)",
                [key.cast_signed()],
            ),
            TranscriptQuery::BeganIn { cwd, count } => self.transcripts_where(
                "change NOT NULL AND cwd = ? ORDER BY modified DESC LIMIT ?",
                [cwd.0, limit(count)],
            ),
            TranscriptQuery::Unfiled => {
                self.transcripts_where("change NOT NULL AND cwd IS NULL", [])
            }
            TranscriptQuery::ChangedAfter { change, count } => {
                self.transcripts_where("change > ? ORDER BY change LIMIT ?", [change, limit(count)])
            }
            TranscriptQuery::ChangedUpTo { change, count } => self.transcripts_where(
                "change <= ? ORDER BY change DESC LIMIT ?",
                [change, limit(count)],
            ),
            TranscriptQuery::Recent { until, count } => self.transcripts_where(
                "modified <= ? ORDER BY modified DESC LIMIT ?",
                [until.as_microsecond(), limit(count)],
            ),
            TranscriptQuery::Slice { start, count } => {
                slice(start, count, |condition, values| self.transcripts_where(condition, values))
            }
        }
    }

    /// The ids of a folder's subfolders, which come from an index alone.
    pub fn subfolder_ids(&self, folder: FolderId) -> Result<Vec<FolderId>> {
        self.rows("SELECT id FROM folders WHERE parent = ?", [folder.0], |row| {
            Ok(FolderId(row.get(0)?))
        })
    }

    /// The ids of a folder's transcripts, which come from an index alone.
    pub fn transcript_ids(&self, folder: FolderId) -> Result<Vec<TranscriptId>> {
        self.rows("SELECT id FROM transcripts WHERE folder = ?", [folder.0], |row| {
            Ok(TranscriptId(row.get(0)?))
        })
    }

    /// Whether the catalog has more folders and transcripts than this.
    pub fn catalog_exceeds(&self, rows: usize) -> Result<bool> {
        let sql = "SELECT 1 FROM transcripts UNION ALL SELECT 1 FROM folders LIMIT 1 OFFSET ?";
        Ok(!self.rows(sql, [limit(rows)], |_| Ok(()))?.is_empty())
    }

    /// The folders that unarchived transcripts are filed under.
    pub fn cwd_ids(&self) -> Result<Vec<CwdId>> {
        self.rows("SELECT DISTINCT cwd FROM cwd_keys", [], |row| Ok(CwdId(row.get(0)?)))
    }

    /// The keys that such a folder is filed under, in order.
    pub fn cwd_keys(&self, cwd: CwdId) -> Result<Vec<u64>> {
        let mut keys =
            self.rows("SELECT key FROM cwd_keys WHERE cwd = ?", [cwd.0], |row| unsigned(row, 0))?;
        keys.sort_unstable();
        Ok(keys)
    }

    /// When every folder of the agents' stores was last listed.
    pub fn last_sweep(&self) -> Result<Option<Timestamp>> {
        let Some(time) = self.number(SWEPT)? else { return Ok(None) };
        Ok(Some(Timestamp::from_microsecond(time).map_err(Error::damaged)?))
    }

    fn folders_where(&self, condition: &str, values: impl Params) -> Result<Vec<FolderRow>> {
        self.rows(&format!("SELECT * FROM folders WHERE {condition}"), values, folder)
    }

    /// The transcripts with the ids of the archived sessions that meet a condition. SQLite sorts each `IN` list,
    /// so it reads each page once. A join would read them in random order.
    fn transcripts_of(&self, condition: &str, values: impl Params) -> Result<Vec<TranscriptRow>> {
        let session_ids = format!("SELECT {ID} FROM sessions WHERE {condition}");
        let row_ids = format!("SELECT id FROM transcripts WHERE {ID} IN ({session_ids})");
        self.transcripts_where(&format!("id IN ({row_ids})"), values)
    }

    fn transcripts_where(
        &self,
        condition: &str,
        values: impl Params,
    ) -> Result<Vec<TranscriptRow>> {
        self.rows(&format!("SELECT * FROM transcripts WHERE {condition}"), values, transcript)
    }
}

/// The rows from an id on, going round to the first.
fn slice<T>(
    start: i64,
    count: usize,
    rows: impl Fn(&str, [i64; 3]) -> Result<Vec<T>>,
) -> Result<Vec<T>> {
    let range = "id BETWEEN ? AND ? ORDER BY id LIMIT ?";
    let mut found = rows(range, [start, i64::MAX, limit(count)])?;
    if found.len() < count && start > i64::MIN {
        found.extend(rows(range, [i64::MIN, start - 1, limit(count - found.len())])?);
    }
    Ok(found)
}

fn limit(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

fn folder(row: &Row<'_>) -> Result<FolderRow> {
    Ok(FolderRow {
        id: FolderId(row.get(0)?),
        parent: row.get::<_, Option<i64>>(1)?.map(FolderId),
        root: FolderId(row.get(2)?),
        path: path_from(blob(row, 3)?),
        label: row.get(4)?,
        fingerprint: row.get::<_, Option<i64>>(5)?.map(i64::cast_unsigned),
        modified: Timestamp::from_microsecond(row.get(6)?).map_err(Error::damaged)?,
        is_vacant: row.get(7)?,
    })
}

fn transcript(row: &Row<'_>) -> Result<TranscriptRow> {
    let change: Option<i64> = row.get(11)?;
    let state = match (change, row.get(12)?) {
        (None, _) => TranscriptState::Archived,
        (Some(_), None) => TranscriptState::Unfiled,
        (Some(_), Some(cwd)) => TranscriptState::Filed(CwdId(cwd)),
    };
    Ok(TranscriptRow {
        id: TranscriptId(row.get(0)?),
        folder: FolderId(row.get(1)?),
        root: FolderId(row.get(2)?),
        name: SessionName::from_full(row.get::<_, Arc<str>>(3)?),
        path: path_from(blob(row, 4)?),
        file_metadata: FileMetadata {
            size: unsigned(row, 5)?,
            inode: unsigned(row, 6)?,
            changed: unsigned(row, 7)?,
        },
        modified: Timestamp::from_microsecond(row.get(8)?).map_err(Error::damaged)?,
        is_draft: row.get(9)?,
        details: blob(row, 10)?.to_vec(),
        state,
        change: change.unwrap_or(0),
    })
}
