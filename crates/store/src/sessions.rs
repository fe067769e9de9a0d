//! Looks up sessions, and what is stored beside their events.

use std::sync::Arc;

use foldhash::HashMap;
use rusqlite::Row;
use segue_repo::Checkout;
use segue_session::{ParseResult, SessionName};

use crate::compress::decompress;
use crate::wire::{self, SessionRow};
use crate::{Archived, CheckoutId, Error, File, KeptFold, Result, SessionId, Store, StoredSession};

/// The columns that [`stored`] reads.
pub(crate) const COLUMNS: &str = "id, revision, sessions.name, place, summary";

impl Store {
    /// Every session, in order of name. They are boxed since sorting thousands would take longer than loading them.
    pub fn sessions(&self) -> Result<Vec<Box<StoredSession>>> {
        let mut sessions = self.rows(&format!("SELECT {COLUMNS} FROM sessions"), [], |row| {
            stored(row).map(Box::new)
        })?;
        sessions.sort_by_cached_key(|stored| stored.name.sort_key());
        Ok(sessions)
    }

    /// The session with this name.
    pub fn stored(&self, name: &SessionName) -> Result<Option<StoredSession>> {
        let sql = format!("SELECT {COLUMNS} FROM sessions WHERE name = ?");
        Ok(self.rows(&sql, [name.as_str()], stored)?.pop())
    }

    /// The name of every session.
    pub fn names(&self) -> Result<Vec<SessionName>> {
        self.rows("SELECT name FROM sessions", [], session_name)
    }

    /// The ids of the sessions that began in this checkout, without subagents.
    pub fn ids_in(&self, checkout: CheckoutId) -> Result<Vec<SessionId>> {
        self.rows(
            "SELECT id FROM sessions WHERE place = ? AND parent IS NULL",
            [checkout.0],
            |row| Ok(SessionId(row.get(0)?)),
        )
    }

    /// The session whose published generation has this id.
    pub fn with_id(&self, id: SessionId) -> Result<Option<StoredSession>> {
        let sql = format!("SELECT {COLUMNS} FROM sessions WHERE id = ?");
        Ok(self.rows(&sql, [id.0], stored)?.pop())
    }

    /// The names of a session's own subagents.
    pub fn subagents(&self, parent: &SessionName) -> Result<Vec<SessionName>> {
        let sql = "SELECT name FROM sessions WHERE parent = ? AND name GLOB ? || ':*'";
        self.rows(sql, [parent.id(), parent.agent()], session_name)
    }

    /// The session with this name, and its parse result.
    pub fn archived(&self, name: &SessionName) -> Result<Option<Archived>> {
        let sql = format!(
            "SELECT {COLUMNS}, reading FROM sessions LEFT JOIN readings ON session = id WHERE sessions.name = ?"
        );
        let archived = |row: &Row<'_>| {
            let stored = stored(row)?;
            let mut parsed =
                ParseResult { branch: stored.branch.clone(), ..parsed(row, "reading")? };
            stored.source.note_if_partial(&mut parsed);
            Ok(Archived { stored, parsed })
        };
        Ok(self.rows(&sql, [name.as_str()], archived)?.pop())
    }

    /// Every session's parse result, without its branch.
    pub fn parse_results(&self) -> Result<Vec<(SessionId, ParseResult)>> {
        self.rows("SELECT session, reading FROM readings", [], |row| {
            Ok((SessionId(row.get(0)?), parsed(row, "reading")?))
        })
    }

    /// Where the reading of its transcript stopped.
    pub fn cursor(&self, stored: &StoredSession) -> Result<Vec<u8>> {
        let sql = "SELECT cursor FROM readings JOIN sessions ON id = session WHERE id = ? AND revision = ?";
        let mut rows =
            self.rows(sql, (stored.id.0, stored.revision), |row| Ok(row.get::<_, Vec<u8>>(0)?))?;
        decompress(&rows.pop().ok_or(Error::WriteConflict)?)
    }

    /// The kept state of its digest, if it is long or recent enough to have one.
    pub fn fold(&self, stored: &StoredSession) -> Result<Option<KeptFold>> {
        let sql = "SELECT events, bytes, fold FROM folds WHERE session = ? AND events <= ?";
        let fold = |row: &Row<'_>| {
            Ok(KeptFold {
                events: row.get(0)?,
                bytes: unsigned(row, 1)?,
                state: decompress(blob(row, 2)?)?,
            })
        };
        Ok(self.rows(sql, (stored.id.0, stored.extent.events), fold)?.pop())
    }

    /// Every checkout that a session or a memory refers to.
    pub fn checkouts(&self) -> Result<HashMap<CheckoutId, Checkout>> {
        let pair =
            |row: &Row<'_>| Ok((CheckoutId(row.get(0)?), checkout(&row.get::<_, String>(1)?)?));
        Ok(self.rows("SELECT id, place FROM places", [], pair)?.into_iter().collect())
    }

    pub fn checkout(&self, id: CheckoutId) -> Result<Option<Checkout>> {
        let sql = "SELECT place FROM places WHERE id = ?";
        Ok(self.rows(sql, [id.0], |row| checkout(&row.get::<_, String>(0)?))?.pop())
    }

    /// The files that a session changed.
    pub fn files(&self, session: SessionId) -> Result<Vec<File>> {
        let sql = "SELECT path, places.place, relative FROM files LEFT JOIN places ON id = files.place WHERE session = ?";
        let mut known: HashMap<String, Checkout> = HashMap::default();
        self.rows(sql, [session.0], |row| {
            let path = row.get(0)?;
            let (Some(json), Some(relative)) = (row.get::<_, Option<String>>(1)?, row.get(2)?)
            else {
                return Ok(File { path, within: None });
            };
            if !known.contains_key(&json) {
                known.insert(json.clone(), checkout(&json)?);
            }
            Ok(File { path, within: Some((known[&json].clone(), relative)) })
        })
    }

    /// The paths of the files that a session changed.
    pub fn paths(&self, session: SessionId) -> Result<Vec<String>> {
        self.rows("SELECT path FROM files WHERE session = ?", [session.0], |row| Ok(row.get(0)?))
    }

    /// The sessions that changed files in this checkout.
    pub fn visitors(&self, checkout: CheckoutId) -> Result<Vec<SessionId>> {
        let sql = "SELECT DISTINCT session FROM files WHERE place = ?";
        self.rows(sql, [checkout.0], |row| Ok(SessionId(row.get(0)?)))
    }

    /// The files that these sessions changed and whose paths hold this text, each with its session.
    pub fn files_like(
        &self,
        sessions: crate::SessionSet<'_>,
        text: &str,
    ) -> Result<Vec<(SessionId, File<CheckoutId>)>> {
        let sql = "SELECT session, path, place, relative FROM files \
                   WHERE session BETWEEN ?1 AND ?2 AND (instr(path, ?3) OR instr(relative, ?3))";
        let mut files = Vec::new();
        for ids in sessions.id_ranges() {
            files.extend(self.rows(sql, (ids.start(), ids.end(), text), |row| {
                let within = row.get::<_, Option<u32>>(2)?.map(CheckoutId).zip(row.get(3)?);
                Ok((SessionId(row.get(0)?), File { path: row.get(1)?, within }))
            })?);
        }
        Ok(files)
    }
}

/// The session in a row that begins with [`COLUMNS`].
pub(crate) fn stored(row: &Row<'_>) -> Result<StoredSession> {
    let SessionRow { source, metadata, branch, extent, superseded } =
        SessionRow::decode(blob(row, 4)?)?;
    Ok(StoredSession {
        id: SessionId(row.get(0)?),
        revision: row.get(1)?,
        name: SessionName::from_full(row.get::<_, Arc<str>>(2)?),
        source,
        checkout: row.get::<_, Option<u32>>(3)?.map(CheckoutId),
        metadata,
        branch,
        extent,
        superseded,
    })
}

/// The name in a row's first column.
pub(crate) fn session_name(row: &Row<'_>) -> Result<SessionName> {
    Ok(SessionName::from_full(row.get::<_, Arc<str>>(0)?))
}

/// The parse result in a column.
pub(crate) fn parsed(row: &Row<'_>, column: &str) -> Result<ParseResult> {
    let parsed: wire::ParseResult =
        serde_json::from_str(&row.get::<_, String>(column)?).map_err(Error::damaged)?;
    Ok(parsed.into())
}

fn checkout(json: &str) -> Result<Checkout> {
    serde_json::from_str(json).map_err(Error::damaged)
}

/// A count in a column. SQLite's integers have a sign.
pub(crate) fn unsigned(row: &Row<'_>, index: usize) -> Result<u64> {
    Ok(row.get::<_, i64>(index)?.cast_unsigned())
}

pub(crate) fn blob<'a>(row: &'a Row<'_>, index: usize) -> Result<&'a [u8]> {
    row.get_ref(index)?.as_blob().map_err(Error::damaged)
}
