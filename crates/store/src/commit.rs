//! Writes a batch with its cursor and its metadata, in one transaction.

use foldhash::HashSet;
use jiff::Timestamp;
use rusqlite::{OptionalExtension, Transaction, params};
use segue_repo::Checkout;
use segue_search::Extent;
use segue_session::{LineRange, ParseResult, Redacted, SessionName};

use crate::batch::{Base, Follows};
use crate::block::{Area, PackedBlock};
use crate::block_rows::{remove_blocks, remove_unused_texts, write_backlog, write_blocks};
use crate::compress::compress;
use crate::forget::mark_unerased;
use crate::lost::{LostWork, write_lost};
use crate::sessions::{COLUMNS, stored};
use crate::staged::discard_staged;
use crate::superseded::SupersededBlocks;
use crate::wire::{self, SessionRow};
use crate::{
    Batch, Error, File, LastRead, Result, SessionId, SessionMetadata, Store, StoredSession,
    Superseded,
};

/// What is known of a session at the end of a batch. Its texts come from the parse result
/// and from the events, which are both redacted.
pub struct SessionUpdate {
    pub name: SessionName,
    pub source: LastRead,
    pub metadata: SessionMetadata,
    pub parsed: Redacted<ParseResult>,
    pub cursor: Vec<u8>,
    pub checkout: Option<Checkout>,
    /// All the files that it has changed so far.
    pub files: Vec<File>,
    /// For each error that it got past, the error's hash and the lines from the failure to the pass.
    pub fixes: Vec<(u64, LineRange)>,
    /// What may show its project, if its folder is gone and no project has adopted it.
    pub lost: Option<LostWork>,
    /// The digest's state, if it is to be kept.
    pub fold: Option<Vec<u8>>,
}

/// What a commit does to a session's events.
enum Change {
    /// Adds events to the published generation.
    Append { base: Base, before: Extent, blocks: Vec<PackedBlock> },
    /// Stores a whole generation under a new id, in the place of the published one if there is one.
    Publish { base: Option<Base>, blocks: Vec<PackedBlock>, superseded: SupersededBlocks },
}

/// A [`SessionUpdate`] in the form in which it is stored.
struct Rows {
    name: SessionName,
    parent: Option<String>,
    updated: Option<Timestamp>,
    summary: Vec<u8>,
    parsed: String,
    cursor: Vec<u8>,
    checkout: Option<Checkout>,
    files: Vec<File>,
    fixes: Vec<(u64, LineRange)>,
    lost: Option<LostWork>,
    fold: Option<Vec<u8>>,
}

impl Store {
    /// Stores a batch. One that ends a new generation publishes it, and what that does not cover of
    /// the old one is kept as superseded. Every route into the archive comes through here.
    ///
    /// Fails with [`Error::WriteConflict`] if the session is no longer as the batch found it, or is forgotten.
    pub fn commit(&self, batch: Batch, mut update: SessionUpdate) -> Result<StoredSession> {
        let follows = batch.follows;
        let extent = batch.extent();
        let versions = update.source.versions;
        let base = batch.base;
        let change = self.change_of(batch)?;
        if let Some(base) = base
            && change.superseded().events > 0
        {
            // The files that superseded events changed still decide who may see the session.
            let mut earlier = self.files(base.id)?;
            let paths: HashSet<&String> = update.files.iter().map(|file| &file.path).collect();
            earlier.retain(|file| !paths.contains(&file.path));
            update.files.extend(earlier);
        }
        let rows = Rows::of(update, extent, change.superseded());
        self.write(|sql| {
            let name = rows.name.as_str();
            if sql.prepare_cached("SELECT 1 FROM forgotten WHERE name = ?")?.exists([name])? {
                return Err(Error::WriteConflict);
            }
            let id = match &change {
                Change::Append { base, before, blocks } => {
                    require_unchanged(sql, base, follows)?;
                    rows.write(sql, Some(base.id), extent)?;
                    let mut loosened = discard_staged(sql, base.id)?;
                    loosened.extend(write_blocks(
                        sql,
                        base.id,
                        Area::Current,
                        blocks,
                        before.events,
                    )?);
                    remove_unused_texts(sql, &loosened)?;
                    let events = before.events..extent.events;
                    write_backlog(sql, base.id, events, extent.bytes - before.bytes)?;
                    base.id
                }
                Change::Publish { base, blocks, superseded } => {
                    let mut loosened = Vec::new();
                    if let Some(base) = base {
                        require_unchanged(sql, base, follows)?;
                        loosened = remove_session(sql, base.id)?;
                        // The old generation may hold a secret that is only now known for one.
                        if base.versions.is_older_than(versions) {
                            mark_redacted(sql, name)?;
                        }
                    } else if sql
                        .prepare_cached("SELECT 1 FROM sessions WHERE name = ?")?
                        .exists([name])?
                    {
                        return Err(Error::WriteConflict);
                    }
                    let id = rows.write(sql, None, extent)?;
                    write_blocks(sql, id, Area::Current, blocks, 0)?;
                    write_backlog(sql, id, 0..extent.events, extent.bytes)?;
                    superseded.write(sql, id)?;
                    remove_unused_texts(sql, &loosened)?;
                    id
                }
            };
            let mut row =
                sql.prepare_cached(&format!("SELECT {COLUMNS} FROM sessions WHERE id = ?"))?;
            row.query_and_then([id.0], stored)?.next().unwrap_or(Err(Error::WriteConflict))
        })
    }

    /// Has [`erase`](Self::erase) take a session's earlier text off the disk, since that was not redacted as well.
    pub fn note_redacted(&self, name: &SessionName) -> Result<()> {
        self.write(|sql| mark_redacted(sql, name.as_str()))
    }

    /// Records which files a session has changed, though no more of it is to be stored.
    pub fn set_files(&self, stored: &StoredSession, files: &[File]) -> Result<()> {
        self.write(|sql| {
            if sql.prepare("SELECT 1 FROM sessions WHERE id = ?")?.exists([stored.id.0])? {
                write_files(sql, stored.id, files)?;
            }
            Ok(())
        })
    }

    /// Records that these sessions' transcripts hold more than is archived, so that each is known for a part
    /// if its transcript goes. One that has been written to since is left as it is.
    pub fn note_growth(&self, sessions: &[&StoredSession]) -> Result<()> {
        self.amend_sources(sessions, |source| source.has_grown = true)
    }

    /// Changes what is recorded of these sessions' transcripts, but for those that have been written to since.
    pub(crate) fn amend_sources(
        &self,
        sessions: &[&StoredSession],
        amend: impl Fn(&mut LastRead),
    ) -> Result<()> {
        self.write(|sql| {
            let mut update = sql
                .prepare_cached("UPDATE sessions SET summary = ? WHERE id = ? AND revision = ?")?;
            for &stored in sessions {
                let StoredSession { mut source, metadata, branch, extent, superseded, .. } =
                    stored.clone();
                amend(&mut source);
                let row = SessionRow { source, metadata, branch, extent, superseded };
                update.execute((row.encode(), stored.id.0, stored.revision))?;
            }
            Ok(())
        })
    }

    /// Works out what a batch changes, before any lock is taken.
    fn change_of(&self, batch: Batch) -> Result<Change> {
        let Batch { base, follows, before, writer, superseded } = batch;
        let blocks = writer.finish();
        let brought = superseded.finish();
        let mut generation = match (base, follows) {
            (None, _) | (_, Follows::Nothing) => Vec::new(),
            (Some(base), Follows::Staged(_)) => self.packed_blocks(base.id, Area::Staged)?,
            (Some(base), Follows::Current) => {
                // The index knows superseded events by number, so dropping some takes a new id.
                if brought.is_empty() && !self.restores_superseded(&base, &blocks)? {
                    return Ok(Change::Append { base, before, blocks });
                }
                self.packed_blocks(base.id, Area::Current)?
            }
        };
        if let Some(first) = blocks.first() {
            generation.retain(|block| block.first_event < first.first_event);
        }
        generation.extend(blocks);
        let superseded = self.supersede(base.as_ref(), &generation, brought)?;
        Ok(Change::Publish { base, blocks: generation, superseded })
    }
}

impl Change {
    /// What the session has superseded after it.
    fn superseded(&self) -> Superseded {
        match self {
            Change::Append { base, .. } => base.superseded,
            Change::Publish { superseded, .. } => superseded.total,
        }
    }
}

impl Rows {
    fn of(update: SessionUpdate, extent: Extent, superseded: Superseded) -> Self {
        let SessionUpdate {
            name,
            source,
            metadata,
            parsed,
            cursor,
            checkout,
            files,
            fixes,
            lost,
            fold,
        } = update;
        // The branch is needed wherever a session is listed, and the rest of a parse result is not.
        let mut parsed = parsed.into_inner();
        let branch = std::mem::take(&mut parsed.branch);
        Self {
            name,
            parent: metadata.parent.clone(),
            updated: metadata.updated,
            summary: SessionRow { source, metadata, branch, extent, superseded }.encode(),
            parsed: serde_json::to_string(&wire::ParseResult::from(parsed))
                .expect("a parse result's keys are strings"),
            cursor: compress(&cursor),
            checkout,
            files,
            fixes,
            lost,
            fold: fold.map(|fold| compress(&fold)),
        }
    }

    /// Writes them for this session, or else for a new id, which is returned.
    fn write(
        &self,
        sql: &Transaction<'_>,
        session: Option<SessionId>,
        extent: Extent,
    ) -> Result<SessionId> {
        let checkout = match &self.checkout {
            Some(checkout) => Some(checkout_id(sql, checkout)?),
            None => None,
        };
        let upsert = "INSERT INTO sessions VALUES (?, ?, 0, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE \
                      SET (revision, place, parent, updated, summary) = (revision + 1, ?3, ?4, ?5, ?6) RETURNING id";
        let values = params![
            session.map(|session| session.0),
            self.name.as_str(),
            checkout,
            self.parent,
            self.updated.map(Timestamp::as_second),
            self.summary
        ];
        let id = SessionId(sql.prepare_cached(upsert)?.query_row(values, |row| row.get(0))?);

        let values = params![id.0, self.name.as_str(), self.parsed, self.cursor];
        sql.prepare_cached("REPLACE INTO readings VALUES (?, ?, ?, ?)")?.execute(values)?;
        if let Some(fold) = &self.fold {
            let values = params![id.0, extent.events, extent.bytes.cast_signed(), fold];
            sql.prepare_cached("REPLACE INTO folds VALUES (?, ?, ?, ?)")?.execute(values)?;
        }
        write_files(sql, id, &self.files)?;
        write_lost(sql, id, self.lost.as_ref())?;
        sql.prepare_cached("DELETE FROM fixes WHERE session = ?")?.execute([id.0])?;
        for (cause, lines) in &self.fixes {
            let values = (id.0, cause.cast_signed(), lines.first.0, lines.last.0);
            sql.prepare_cached("REPLACE INTO fixes VALUES (?, ?, ?, ?)")?.execute(values)?;
        }
        Ok(id)
    }
}

/// Fails with [`Error::WriteConflict`] if another process has changed what a batch builds on.
pub(crate) fn require_unchanged(
    sql: &Transaction<'_>,
    base: &Base,
    follows: Follows,
) -> Result<()> {
    let session = "SELECT 1 FROM sessions WHERE id = ? AND revision = ?";
    let mut is_unchanged = sql.prepare_cached(session)?.exists((base.id.0, base.revision))?;
    if let Follows::Staged(revision) = follows {
        let staged = "SELECT 1 FROM staged WHERE session = ? AND revision = ?";
        is_unchanged &= sql.prepare_cached(staged)?.exists((base.id.0, revision))?;
    }
    if is_unchanged { Ok(()) } else { Err(Error::WriteConflict) }
}

/// Drops what a model made of a session's earlier text, and notes that this text may still be on the disk.
fn mark_redacted(sql: &Transaction<'_>, name: &str) -> Result<()> {
    sql.execute("DELETE FROM chunks WHERE name = ?", [name])?;
    mark_unerased(sql)
}

/// Makes these the files that a session has changed.
fn write_files(sql: &Transaction<'_>, session: SessionId, files: &[File]) -> Result<()> {
    let mut known = sql.prepare_cached("SELECT path FROM files WHERE session = ?")?;
    let mut known: HashSet<String> =
        known.query_map([session.0], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    for file in files {
        if known.remove(&file.path) {
            continue;
        }
        let (checkout, relative) = match &file.within {
            Some((checkout, relative)) => (Some(checkout_id(sql, checkout)?), Some(relative)),
            None => (None, None),
        };
        sql.prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?)")?
            .execute(params![session.0, file.path, checkout, relative])?;
    }
    for path in known {
        sql.prepare_cached("DELETE FROM files WHERE session = ? AND path = ?")?
            .execute(params![session.0, path])?;
    }
    Ok(())
}

pub(crate) fn checkout_id(sql: &Transaction<'_>, checkout: &Checkout) -> Result<i64> {
    let json = serde_json::to_string(checkout).expect("a place's keys are strings");
    let known = sql
        .prepare_cached("SELECT id FROM places WHERE place = ?")?
        .query_row([&json], |row| row.get(0));
    match known.optional()? {
        Some(id) => Ok(id),
        None => {
            let id =
                sql.prepare_cached("INSERT INTO places (place) VALUES (?)")?.insert([&json])?;
            crate::checkout_keys::file_checkout(sql, id, checkout)?;
            Ok(id)
        }
    }
}

/// Removes a session with all its generations, and returns the ids of its texts, which others may share.
pub(crate) fn remove_session(sql: &Transaction<'_>, session: SessionId) -> Result<Vec<i64>> {
    let texts = remove_blocks(sql, session, 0..u32::MAX)?;
    sql.prepare_cached("DELETE FROM sessions WHERE id = ?")?.execute([session.0])?;
    Ok(texts)
}
