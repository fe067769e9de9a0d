//! What the archive knows of each session, apart from its events.

use std::path::PathBuf;

use foldhash::HashMap;
use jiff::Timestamp;
use rusqlite::Row;
use segue_repo::Place;
use segue_search::Extent;
use segue_session::{Branch, Ending, Reading, SessionName};

use crate::block::{decode, decompress};
use crate::{Error, Result, Store};

/// Of this store only, and new whenever the session is read afresh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PlaceId(u32);

#[derive(Clone, Debug)]
pub struct Stored {
    pub id: SessionId,
    pub(crate) revision: i64,
    pub name: SessionName,
    pub source: Source,
    /// Where it started.
    pub place: Option<PlaceId>,
    pub outline: Outline,
    pub branch: Branch,
    pub extent: Extent,
}

/// The transcript as it was when it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Source {
    pub path: PathBuf,
    pub stamp: Stamp,
    /// The reading got to the end, and was not broken off.
    pub at_end: bool,
    /// Of the code that read it. 0 is older than any.
    pub versions: i64,
}

/// Changes whenever a file does.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stamp {
    pub size: u64,
    pub inode: u64,
    pub changed: u64,
}

/// What sessions are listed and chosen by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outline {
    pub cwd: Option<String>,
    pub title: Option<String>,
    /// One to a line. The first is the last that the agent recorded, and may be empty.
    pub git_branches: String,
    pub started: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    /// `None` if it holds no conversation.
    pub ending: Option<Ending>,
    pub scripted: bool,
    pub parent: Option<String>,
    pub origin: Option<String>,
    pub forked: bool,
    pub only_imported: bool,
}

/// A stored session, with what was known at the end of its events.
#[derive(Clone, Debug)]
pub struct Archived {
    pub stored: Stored,
    pub reading: Reading,
}

/// A file that a session changed.
#[derive(Clone, Debug, PartialEq)]
pub struct File<P = Place> {
    /// As the session spelled it, made absolute.
    pub path: String,
    /// The repository that it was in, and its path there.
    pub within: Option<(P, String)>,
}

pub(crate) const COLUMNS: &str = "id, revision, sessions.name, versions, path, size, inode, changed, \
    at_end, place, cwd, title, git_branches, started, updated, ending, scripted, parent, origin, forked, \
    only_imported, branch, events, bytes, messages, message_bytes";

impl Store {
    /// In order of name.
    pub fn sessions(&self) -> Result<Vec<Stored>> {
        self.rows(&format!("SELECT {COLUMNS} FROM sessions ORDER BY name"), [], stored)
    }

    pub fn names(&self) -> Result<Vec<SessionName>> {
        self.rows("SELECT name FROM sessions", [], |row| Ok(SessionName::from_full(row.get(0)?)))
    }

    pub fn subagents(&self, parent: &SessionName) -> Result<Vec<SessionName>> {
        let sql = "SELECT name FROM sessions WHERE parent = ? AND name GLOB ? || ':*'";
        self.rows(sql, [parent.id(), parent.agent()], |row| Ok(SessionName::from_full(row.get(0)?)))
    }

    pub fn archived(&self, name: &SessionName) -> Result<Option<Archived>> {
        let sql = format!(
            "SELECT {COLUMNS}, reading FROM sessions LEFT JOIN readings ON session = id WHERE sessions.name = ?"
        );
        let archived = |row: &Row<'_>| {
            let stored = stored(row)?;
            let reading = Reading { branch: stored.branch.clone(), ..reading(row, "reading")? };
            Ok(Archived { stored, reading })
        };
        Ok(self.rows(&sql, [name.as_str()], archived)?.pop())
    }

    /// Every session's, without its branch.
    pub fn readings(&self) -> Result<Vec<(SessionId, Reading)>> {
        self.rows("SELECT session, reading FROM readings", [], |row| {
            Ok((SessionId(row.get(0)?), reading(row, "reading")?))
        })
    }

    /// Where the reading of its transcript stopped.
    pub fn cursor(&self, stored: &Stored) -> Result<Vec<u8>> {
        let sql = "SELECT cursor FROM readings JOIN sessions ON id = session WHERE id = ? AND revision = ?";
        let mut rows =
            self.rows(sql, (stored.id.0, stored.revision), |row| Ok(row.get::<_, Vec<u8>>(0)?))?;
        decompress(&rows.pop().ok_or(Error::Overtaken)?)
    }

    /// The kept state of its digest, with the number of events and of bytes that went into it.
    pub fn fold(&self, stored: &Stored) -> Result<Option<(u32, u64, Vec<u8>)>> {
        let sql = "SELECT events, bytes, fold FROM folds WHERE session = ? AND events <= ?";
        let fold = |row: &Row<'_>| Ok((row.get(0)?, unsigned(row, 1)?, decompress(blob(row, 2)?)?));
        Ok(self.rows(sql, (stored.id.0, stored.extent.events), fold)?.pop())
    }

    pub fn places(&self) -> Result<HashMap<PlaceId, Place>> {
        let entry = |row: &Row<'_>| Ok((PlaceId(row.get(0)?), place(&row.get::<_, String>(1)?)?));
        Ok(self.rows("SELECT id, place FROM places", [], entry)?.into_iter().collect())
    }

    pub fn place(&self, id: PlaceId) -> Result<Option<Place>> {
        let sql = "SELECT place FROM places WHERE id = ?";
        Ok(self.rows(sql, [id.0], |row| place(&row.get::<_, String>(0)?))?.pop())
    }

    pub fn files(&self, session: SessionId) -> Result<Vec<File>> {
        let sql = "SELECT path, places.place, relative FROM files LEFT JOIN places ON id = files.place WHERE session = ?";
        let mut known: HashMap<String, Place> = HashMap::default();
        self.rows(sql, [session.0], |row| {
            let within = match (row.get::<_, Option<String>>(1)?, row.get(2)?) {
                (Some(json), Some(relative)) => {
                    let place = known.get(&json).cloned().map_or_else(|| place(&json), Ok)?;
                    Some((known.entry(json).or_insert(place).clone(), relative))
                }
                _ => None,
            };
            Ok(File { path: row.get(0)?, within })
        })
    }

    /// The sessions that changed files in this place.
    pub fn visitors(&self, place: PlaceId) -> Result<Vec<SessionId>> {
        let sql = "SELECT DISTINCT session FROM files WHERE place = ?";
        self.rows(sql, [place.0], |row| Ok(SessionId(row.get(0)?)))
    }

    /// Each changed file whose path holds this text, with its session.
    pub fn files_like(&self, text: &str) -> Result<Vec<(SessionId, File<PlaceId>)>> {
        let sql = "SELECT session, path, place, relative FROM files WHERE instr(path, ?1) OR instr(relative, ?1)";
        self.rows(sql, [text], |row| {
            let within = row.get::<_, Option<u32>>(2)?.map(PlaceId).zip(row.get(3)?);
            Ok((SessionId(row.get(0)?), File { path: row.get(1)?, within }))
        })
    }
}

/// From a row that begins with [`COLUMNS`].
pub(crate) fn stored(row: &Row<'_>) -> Result<Stored> {
    let time = |index| {
        Ok::<_, Error>(
            row.get::<_, Option<i64>>(index)?
                .and_then(|time| Timestamp::from_microsecond(time).ok()),
        )
    };
    let ending = row.get_ref(15)?.as_str().ok();
    Ok(Stored {
        id: SessionId(row.get(0)?),
        revision: row.get(1)?,
        name: SessionName::from_full(row.get(2)?),
        source: Source {
            versions: row.get(3)?,
            path: row.get::<_, String>(4)?.into(),
            stamp: Stamp {
                size: unsigned(row, 5)?,
                inode: unsigned(row, 6)?,
                changed: unsigned(row, 7)?,
            },
            at_end: row.get(8)?,
        },
        place: row.get::<_, Option<u32>>(9)?.map(PlaceId),
        outline: Outline {
            cwd: row.get(10)?,
            title: row.get(11)?,
            git_branches: row.get(12)?,
            started: time(13)?,
            updated: time(14)?,
            ending: Ending::ALL.into_iter().find(|known| Some(known.describe()) == ending),
            scripted: row.get(16)?,
            parent: row.get(17)?,
            origin: row.get(18)?,
            forked: row.get(19)?,
            only_imported: row.get(20)?,
        },
        branch: decode(blob(row, 21)?)?,
        extent: Extent {
            events: row.get(22)?,
            bytes: unsigned(row, 23)?,
            messages: row.get(24)?,
            message_bytes: unsigned(row, 25)?,
        },
    })
}

pub(crate) fn reading(row: &Row<'_>, column: &str) -> Result<Reading> {
    serde_json::from_str(&row.get::<_, String>(column)?).map_err(Error::damaged)
}

fn place(json: &str) -> Result<Place> {
    serde_json::from_str(json).map_err(Error::damaged)
}

/// SQLite's integers have a sign, which is stored as any other bit.
pub(crate) fn unsigned(row: &Row<'_>, index: usize) -> Result<u64> {
    Ok(row.get::<_, i64>(index)?.cast_unsigned())
}

pub(crate) fn blob<'a>(row: &'a Row<'_>, index: usize) -> Result<&'a [u8]> {
    row.get_ref(index)?.as_blob().map_err(Error::damaged)
}
