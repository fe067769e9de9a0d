//! What the archive knows of each session, apart from its events.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use jiff::Timestamp;
use rusqlite::Row;
use segue_repo::Checkout;
use segue_search::{DocumentMetadata, Extent};
use segue_session::{Branch, Ending, FileMetadata, Liveness, ParseResult, SessionName};
use serde::{Deserialize, Serialize};

use crate::compress::decompress;
use crate::wire::{self, SessionRow};
use crate::{Error, Result, Store, Superseded, Versions, is_superseded};

/// The gap in a session whose reading was broken off. It follows "could not read", and travels in packs and bundles.
pub const UNARCHIVED_REST: &str = "the rest of the session, which was never archived";

/// The number of a session's published generation in this store. Each generation gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub u32);

/// The number of a checkout in this store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CheckoutId(pub(crate) u32);

/// A session's row in the archive.
#[derive(Clone, Debug)]
pub struct StoredSession {
    pub id: SessionId,
    pub(crate) revision: i64,
    pub name: SessionName,
    pub source: LastRead,
    /// Where it started.
    pub checkout: Option<CheckoutId>,
    pub metadata: SessionMetadata,
    pub branch: Branch,
    /// The size of its published generation.
    pub extent: Extent,
    pub superseded: Superseded,
}

impl StoredSession {
    /// The liveness of one of its events that the index has found.
    pub fn liveness(&self, document: &DocumentMetadata) -> Liveness {
        if is_superseded(document) {
            return Liveness::Superseded;
        }
        self.branch.liveness(document.line)
    }
}

/// The transcript as it was when it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastRead {
    pub path: PathBuf,
    pub file_metadata: FileMetadata,
    /// The reading got to the end, and was not broken off.
    pub at_end: bool,
    pub versions: Versions,
    /// The machine that read it, if it came by a sync.
    pub machine: Option<String>,
    /// Set if the transcript was found damaged, and the archived events were kept in place of its own.
    pub kept: Option<Kept>,
}

/// How much the archive had of a session when its transcript was damaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    Whole,
    Part,
}

impl LastRead {
    /// It came from another machine, and was never read from a transcript here.
    pub fn is_carried(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// Only the start of the session is archived. One that was just recovered has no versions, and is not known to be.
    pub fn is_partial(&self) -> bool {
        self.kept == Some(Kept::Part) || (!self.at_end && self.versions != Versions::default())
    }

    /// Adds the gap that a partial session has to its parse result.
    pub(crate) fn note_if_partial(&self, parsed: &mut ParseResult) {
        let gaps = &mut parsed.diagnostics.gaps;
        if self.is_partial() && gaps.iter().all(|gap| gap != UNARCHIVED_REST) {
            gaps.push(UNARCHIVED_REST.into());
        }
    }
}

/// What sessions are listed and chosen by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionMetadata {
    pub cwd: Option<String>,
    pub title: Option<String>,
    /// One to a line. The first is the one that it ended on, and is empty if that is not known.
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
    /// It holds a handoff or a brief whose work it may have gone on with.
    pub has_links: bool,
}

impl SessionMetadata {
    /// The time of the session, and of each of its events that has none of its own. A file's time
    /// is no substitute, since copying the file changes it.
    pub fn time(&self) -> Option<Timestamp> {
        self.updated.or(self.started)
    }
}

/// The state of a session's digest after its first events.
pub struct KeptFold {
    pub events: u32,
    /// How much text those events have.
    pub bytes: u64,
    pub state: Vec<u8>,
}

/// A stored session, with what was known at the end of its events.
#[derive(Clone, Debug)]
pub struct Archived {
    pub stored: StoredSession,
    pub parsed: ParseResult,
}

/// A file that a session changed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File<P = Checkout> {
    /// As the session spelled it, made absolute.
    pub path: String,
    /// The repository that it was in, and its path there.
    pub within: Option<(P, String)>,
}

pub(crate) const COLUMNS: &str = "id, revision, sessions.name, place, summary";

impl Store {
    /// In order of name. Every command loads thousands, and moving them about would take longer than that.
    pub fn sessions(&self) -> Result<Vec<Box<StoredSession>>> {
        let mut sessions = self.rows(&format!("SELECT {COLUMNS} FROM sessions"), [], |row| {
            stored(row).map(Box::new)
        })?;
        sessions.sort_by_cached_key(|stored| stored.name.sort_key());
        Ok(sessions)
    }

    pub fn stored(&self, name: &SessionName) -> Result<Option<StoredSession>> {
        Ok(self
            .rows(
                &format!("SELECT {COLUMNS} FROM sessions WHERE name = ?"),
                [name.as_str()],
                stored,
            )?
            .pop())
    }

    pub fn names(&self) -> Result<Vec<SessionName>> {
        self.rows("SELECT name FROM sessions", [], |row| {
            Ok(SessionName::from_full(row.get::<_, Arc<str>>(0)?))
        })
    }

    /// Of the sessions that began in this place, without subagents.
    pub fn ids_in(&self, checkout: CheckoutId) -> Result<Vec<SessionId>> {
        self.rows(
            "SELECT id FROM sessions WHERE place = ? AND parent IS NULL",
            [checkout.0],
            |row| Ok(SessionId(row.get(0)?)),
        )
    }

    pub fn with_id(&self, id: SessionId) -> Result<Option<StoredSession>> {
        Ok(self
            .rows(&format!("SELECT {COLUMNS} FROM sessions WHERE id = ?"), [id.0], stored)?
            .pop())
    }

    pub fn subagents(&self, parent: &SessionName) -> Result<Vec<SessionName>> {
        let sql = "SELECT name FROM sessions WHERE parent = ? AND name GLOB ? || ':*'";
        self.rows(sql, [parent.id(), parent.agent()], |row| {
            Ok(SessionName::from_full(row.get::<_, Arc<str>>(0)?))
        })
    }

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

    /// Every session's, without its branch.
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

    pub fn checkouts(&self) -> Result<HashMap<CheckoutId, Checkout>> {
        let entry =
            |row: &Row<'_>| Ok((CheckoutId(row.get(0)?), checkout(&row.get::<_, String>(1)?)?));
        Ok(self.rows("SELECT id, place FROM places", [], entry)?.into_iter().collect())
    }

    pub fn checkout(&self, id: CheckoutId) -> Result<Option<Checkout>> {
        let sql = "SELECT place FROM places WHERE id = ?";
        Ok(self.rows(sql, [id.0], |row| checkout(&row.get::<_, String>(0)?))?.pop())
    }

    pub fn files(&self, session: SessionId) -> Result<Vec<File>> {
        let sql = "SELECT path, places.place, relative FROM files LEFT JOIN places ON id = files.place WHERE session = ?";
        let mut known: HashMap<String, Checkout> = HashMap::default();
        self.rows(sql, [session.0], |row| {
            let within = match (row.get::<_, Option<String>>(1)?, row.get(2)?) {
                (Some(json), Some(relative)) => {
                    let checkout = known.get(&json).cloned().map_or_else(|| checkout(&json), Ok)?;
                    Some((known.entry(json).or_insert(checkout).clone(), relative))
                }
                _ => None,
            };
            Ok(File { path: row.get(0)?, within })
        })
    }

    /// Of the files that it changed.
    pub fn paths(&self, session: SessionId) -> Result<Vec<String>> {
        self.rows("SELECT path FROM files WHERE session = ?", [session.0], |row| Ok(row.get(0)?))
    }

    /// The sessions that changed files in this place.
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

/// From a row that begins with [`COLUMNS`].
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

pub(crate) fn parsed(row: &Row<'_>, column: &str) -> Result<ParseResult> {
    let parsed: wire::ParseResult =
        serde_json::from_str(&row.get::<_, String>(column)?).map_err(Error::damaged)?;
    Ok(parsed.into())
}

fn checkout(json: &str) -> Result<Checkout> {
    serde_json::from_str(json).map_err(Error::damaged)
}

/// SQLite's integers have a sign.
pub(crate) fn unsigned(row: &Row<'_>, index: usize) -> Result<u64> {
    Ok(row.get::<_, i64>(index)?.cast_unsigned())
}

pub(crate) fn blob<'a>(row: &'a Row<'_>, index: usize) -> Result<&'a [u8]> {
    row.get_ref(index)?.as_blob().map_err(Error::damaged)
}
