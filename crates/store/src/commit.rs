//! Writes a batch, its cursor and its summary in one transaction.

use foldhash::HashSet;
use rusqlite::{OptionalExtension, Transaction, params};
use segue_repo::Checkout;
use segue_session::{Branch, LineRange, ParseResult, SessionName};

use crate::block::{Packed, compress, encode};
use crate::forget::mark_unerased;
use crate::sessions::{COLUMNS, stored};
use crate::{
    Batch, Error, File, LastRead, Result, SessionId, SessionMetadata, Store, StoredSession,
};

/// About the most text in one row of the index's backlog.
const BACKLOG_ROW_BYTES: u64 = 16 << 20;

/// What is known of a session at the end of a batch. Every text in it must be clean.
pub struct SessionUpdate {
    pub name: SessionName,
    pub source: LastRead,
    pub metadata: SessionMetadata,
    pub parsed: ParseResult,
    pub cursor: Vec<u8>,
    pub checkout: Option<Checkout>,
    /// All the files that it has changed so far.
    pub files: Vec<File>,
    /// For each error that it got past, the error's hash and the lines from the failure to the pass.
    pub fixes: Vec<(u64, LineRange)>,
    /// The digest's state, if it is to be kept.
    pub fold: Option<Vec<u8>>,
}

impl Store {
    /// Fails with [`Error::WriteConflict`] if the session is no longer as the batch found it, or is forgotten.
    pub fn commit(&self, mut batch: Batch, mut summary: SessionUpdate) -> Result<StoredSession> {
        let blocks = batch.take_blocks();
        let branch = std::mem::take(&mut summary.parsed.branch);
        let parsed = serde_json::to_string(&summary.parsed).expect("a reading's keys are strings");
        let cursor = compress(&std::mem::take(&mut summary.cursor));
        let fold = summary.fold.take().map(|fold| compress(&fold));
        let is_upgrade = !batch.is_append
            && batch.old_versions.is_some_and(|old| old != summary.source.versions);
        self.write(|sql| {
            let name = summary.name.as_str();
            let known = sql
                .prepare_cached("SELECT id, revision FROM sessions WHERE name = ?")?
                .query_row([name], |row| Ok((SessionId(row.get(0)?), row.get(1)?)))
                .optional()?;
            if known != batch.known
                || sql.prepare_cached("SELECT 1 FROM forgotten WHERE name = ?")?.exists([name])?
            {
                return Err(Error::WriteConflict);
            }
            let mut loosened = match known.filter(|_| !batch.is_append) {
                Some((old, _)) => remove_session(sql, old)?,
                None => Vec::new(),
            };
            let id =
                write_session(sql, known.filter(|_| batch.is_append), &batch, &summary, &branch)?;
            sql.prepare_cached("REPLACE INTO readings VALUES (?, ?, ?, ?)")?
                .execute(params![id.0, name, parsed, cursor])?;
            let (before, extent) = (batch.before, batch.extent);
            // What it replaces may hold a secret that is only now known for one.
            if is_upgrade {
                sql.execute("DELETE FROM chunks WHERE name = ?", [name])?;
                mark_unerased(sql)?;
            }
            if let Some(fold) = fold {
                sql.prepare_cached("REPLACE INTO folds VALUES (?, ?, ?, ?)")?.execute(params![
                    id.0,
                    extent.events,
                    extent.bytes.cast_signed(),
                    fold
                ])?;
            }
            for block in &blocks {
                loosened.extend(write_block(sql, id, block, block.first_event < before.events)?);
            }
            remove_unused_texts(sql, &loosened)?;
            write_files(sql, id, &summary.files)?;
            sql.prepare_cached("DELETE FROM fixes WHERE session = ?")?.execute([id.0])?;
            for (cause, lines) in &summary.fixes {
                sql.prepare_cached("REPLACE INTO fixes VALUES (?, ?, ?, ?)")?.execute((
                    id.0,
                    cause.cast_signed(),
                    lines.first.0,
                    lines.last.0,
                ))?;
            }
            if !blocks.is_empty() {
                write_backlog(sql, id, &batch)?;
            }
            let mut row =
                sql.prepare_cached(&format!("SELECT {COLUMNS} FROM sessions WHERE id = ?"))?;
            row.query_and_then([id.0], stored)?.next().unwrap_or(Err(Error::WriteConflict))
        })
    }

    /// Records which files a session has changed, though no more of it is to be stored.
    pub fn set_files(&self, stored: &StoredSession, files: &[File]) -> Result<()> {
        self.write(|sql| {
            match sql.prepare("SELECT 1 FROM sessions WHERE id = ?")?.exists([stored.id.0])? {
                true => write_files(sql, stored.id, files),
                false => Ok(()),
            }
        })
    }
}

fn write_session(
    sql: &Transaction<'_>,
    known: Option<(SessionId, i64)>,
    batch: &Batch,
    summary: &SessionUpdate,
    branch: &Branch,
) -> Result<SessionId> {
    // A path that is not Unicode is kept for show only. Its file is found again by its session's name.
    let source = LastRead {
        path: summary.source.path.to_string_lossy().into_owned().into(),
        ..summary.source.clone()
    };
    let packed = encode(&(source, &summary.metadata, branch, batch.extent));
    let checkout =
        summary.checkout.as_ref().map(|checkout| checkout_id(sql, checkout)).transpose()?;
    let upsert = "INSERT INTO sessions VALUES (?, ?, 0, ?3, ?4, ?5, ?6) ON CONFLICT (id) DO UPDATE \
                  SET (revision, place, parent, updated, summary) = (revision + 1, ?3, ?4, ?5, ?6) RETURNING id";
    let values = params![
        known.map(|(id, _)| id.0),
        summary.name.as_str(),
        checkout,
        summary.metadata.parent,
        summary.metadata.updated.map(jiff::Timestamp::as_second),
        packed
    ];
    Ok(SessionId(sql.prepare_cached(upsert)?.query_row(values, |row| row.get(0))?))
}

/// Returns the text of the block that it replaces, if `is_replacement`.
fn write_block(
    sql: &Transaction<'_>,
    session: SessionId,
    block: &Packed,
    is_replacement: bool,
) -> Result<Option<i64>> {
    let replaced = is_replacement
        .then(|| {
            sql.prepare_cached("SELECT text FROM blocks WHERE session = ? AND first_event = ?")?
                .query_row([session.0, block.first_event], |row| row.get(0))
        })
        .transpose()?;
    let shared: Option<i64> = sql
        .prepare_cached("SELECT id FROM texts WHERE hash = ?")?
        .query_row([block.hash], |row| row.get(0))
        .optional()?;
    let text = match shared {
        Some(id) => id,
        None => sql
            .prepare_cached("INSERT INTO texts (hash, text) VALUES (?, ?)")?
            .insert(params![block.hash, block.text])?,
    };
    sql.prepare_cached("REPLACE INTO blocks VALUES (?, ?, ?, ?, ?, ?)")?.execute(params![
        session.0,
        block.first_event,
        block.first_message,
        block.first_line.0,
        text,
        block.entries
    ])?;
    Ok(replaced)
}

/// Asks the index to take in a batch's events. It shares out and breaks off its work by rows, so a large batch has several.
fn write_backlog(sql: &Transaction<'_>, session: SessionId, batch: &Batch) -> Result<()> {
    let (first, end) = (batch.before.events, batch.extent.events);
    let (events, bytes) = (u64::from(end - first), batch.extent.bytes - batch.before.bytes);
    let rows = bytes.div_ceil(BACKLOG_ROW_BYTES).min(events).max(1);
    let start_of = |row: u64| first + (events * row / rows) as u32;
    let mut insert = sql.prepare_cached(
        "INSERT INTO backlog (session, first_event, end_event, bytes) VALUES (?, ?, ?, ?)",
    )?;
    for row in 0..rows {
        insert.execute(params![
            session.0,
            start_of(row),
            start_of(row + 1),
            (bytes / rows).cast_signed()
        ])?;
    }
    Ok(())
}

fn write_files(sql: &Transaction<'_>, session: SessionId, files: &[File]) -> Result<()> {
    let mut known = sql.prepare_cached("SELECT path FROM files WHERE session = ?")?;
    let mut known: HashSet<String> =
        known.query_map([session.0], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    for file in files.iter().filter(|file| !known.remove(&file.path)) {
        let checkout =
            file.within.as_ref().map(|(checkout, _)| checkout_id(sql, checkout)).transpose()?;
        let relative = file.within.as_ref().map(|(_, relative)| relative);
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

/// Returns its texts, which other sessions may share.
pub(crate) fn remove_session(sql: &Transaction<'_>, session: SessionId) -> Result<Vec<i64>> {
    let mut texts = sql.prepare_cached("SELECT text FROM blocks WHERE session = ?")?;
    let texts = texts.query_map([session.0], |row| row.get(0))?.collect::<rusqlite::Result<_>>()?;
    sql.prepare_cached("DELETE FROM sessions WHERE id = ?")?.execute([session.0])?;
    Ok(texts)
}

pub(crate) fn remove_unused_texts(sql: &Transaction<'_>, texts: &[i64]) -> Result<()> {
    let mut remove = sql.prepare_cached(
        "DELETE FROM texts WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM blocks WHERE text = ?1)",
    )?;
    texts.iter().try_for_each(|text| Ok(remove.execute([text]).map(drop)?))
}
