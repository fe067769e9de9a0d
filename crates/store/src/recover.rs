//! Sets a damaged database aside, and builds a new one from all that can be read of it.

use std::fs;
use std::io::{Seek, SeekFrom, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use rusqlite::config::DbConfig;
use segue_session::{Line, ParseResult, SessionName};

use crate::folder::{self, Lock, SET_ASIDE};
use crate::migrate::{MIGRATIONS, add_stand_ins, migrate};
use crate::sessions::{COLUMNS, parsed, stored};
use crate::{Batch, Folder, LastRead, Result, SessionId, SessionUpdate, Store};

/// How long other processes get to close the database.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Ids are tried one by one, since a damaged page ends a scan. So many past the last found are.
pub(crate) const MAX_GAP: u32 = 20_000;

const PAGE_BYTES: usize = 4096;

#[derive(Debug)]
pub struct Recovery {
    pub set_aside: PathBuf,
    pub whole: usize,
    /// Sessions that lost some of their events.
    pub in_part: usize,
    pub memories: usize,
}

/// `None` if the store turns out to be sound, as it is when another process got here first.
///
/// The damaged database stays in place until the new one is complete.
pub fn recover(folder: &Folder, now: Timestamp) -> Result<Option<Recovery>> {
    let _alone = folder.lock(Lock::Use, TIMEOUT)?;
    let format = || {
        let store = Store::over(folder, crate::open::connect(&folder.database(), TIMEOUT)?);
        add_stand_ins(&store.connection())?;
        store.check().and(store.forgotten()).and(store.format())
    };
    if !folder.is_emptied() && format().is_ok_and(|format| format > 0) {
        return Ok(None);
    }
    let name = |attempt: u32| format!("{SET_ASIDE}{}-{attempt}", now.strftime("%Y%m%d-%H%M%S"));
    let set_aside = (1..)
        .map(|attempt| folder.0.join(name(attempt)))
        .find(|path| !path.exists())
        .unwrap_or_default();
    folder::create_private(&set_aside)?;
    let [log, _] = folder.logs();
    for file in [folder.database(), log].iter().filter(|file| file.exists()) {
        let copy = set_aside.join(file.file_name().unwrap_or_default());
        fs::copy(file, &copy)?;
        folder::make_private(&copy)?;
    }
    let mut recovery = Recovery { set_aside, whole: 0, in_part: 0, memories: 0 };
    let patched = folder.0.join("patched.db");
    Store::install(folder, |new| {
        let mut old = lenient(folder, &folder.database())?;
        // The first page leads to the rest of the schema, which lies elsewhere in a store that began in an older format.
        for format in (1..=MIGRATIONS.len()).rev() {
            if has_schema(&old) {
                break;
            }
            drop(old);
            for leftover in ["db-wal", "db-shm"] {
                folder::remove(&patched.with_extension(leftover))?;
            }
            let empty = folder.0.join("empty.db");
            folder::remove(&empty)?;
            migrate(&mut Connection::open(&empty)?, &MIGRATIONS[..format], 0)?;
            with_first_page(&folder.database(), &empty, &patched)?;
            folder::remove(&empty)?;
            let log = recovery.set_aside.join(folder.logs()[0].file_name().unwrap_or_default());
            if log.exists() {
                fs::copy(log, patched.with_extension("db-wal"))?;
            }
            old = lenient(folder, &patched)?;
        }
        // Without a schema this fails, as will every query, and nothing is salvaged.
        let _ = add_stand_ins(&old.connection());
        salvage(&old, new, now, &mut recovery)
    })?;
    for leftover in ["db", "db-wal", "db-shm"] {
        folder::remove(&patched.with_extension(leftover))?;
    }
    folder::remove(&folder.index())?;
    Ok(Some(recovery))
}

fn has_schema(store: &Store) -> bool {
    store.rows("SELECT 1 FROM sessions, readings, blocks, texts LIMIT 0", [], |_| Ok(())).is_ok()
}

/// Opens a database without the checks that would refuse a truncated one.
fn lenient(folder: &Folder, path: &Path) -> Result<Store> {
    let connection = Connection::open(path)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_WRITABLE_SCHEMA, true)?;
    Ok(Store::over(folder, connection))
}

/// Copies a database, with the first page of an empty one and any others that it is too short to have.
/// The tables start at the same pages in both.
fn with_first_page(damaged: &Path, empty: &Path, copy: &Path) -> Result<()> {
    const PAGE_COUNT: std::ops::Range<usize> = 28..32;
    let mut empty = fs::read(empty)?;
    // With none given, SQLite goes by the file's size.
    empty[PAGE_COUNT].fill(0);
    let length = fs::copy(damaged, copy)?;
    let mut file = fs::OpenOptions::new().write(true).open(copy)?;
    file.seek(SeekFrom::End(0))?;
    file.write_all(empty.get(length as usize..).unwrap_or_default())?;
    file.rewind()?;
    Ok(file.write_all(&empty[..PAGE_BYTES])?)
}

fn salvage(old: &Store, new: &Store, now: Timestamp, recovery: &mut Recovery) -> Result<()> {
    let mut forgotten = old.forgotten().unwrap_or_default();
    forgotten.extend(new.folder.forgotten_names());
    new.add_tombstones(&forgotten, now)?;
    new.dismiss(&old.dismissed().unwrap_or_default(), now)?;
    recovery.memories = new.salvage_memories(old, &forgotten)?;
    let (mut id, mut last_found) = (0, 0);
    while id < last_found + MAX_GAP {
        id += 1;
        let Some((batch, summary)) = session(old, SessionId(id)) else { continue };
        last_found = id;
        if !forgotten.contains(&summary.name) && new.archived(&summary.name)?.is_none() {
            let is_whole = summary.parsed.diagnostics.gaps.iter().all(|gap| !gap.ends_with(LOST));
            *(if is_whole { &mut recovery.whole } else { &mut recovery.in_part }) += 1;
            new.commit(batch, summary)?;
        }
    }
    Ok(())
}

const LOST: &str = "lost when the store was damaged";

/// It comes back with no cursor and the oldest of versions, so that it is read again if it can be.
fn session(old: &Store, id: SessionId) -> Option<(Batch, SessionUpdate)> {
    let row = format!("SELECT {COLUMNS} FROM sessions WHERE id = ?");
    let row = old.rows(&row, [id.0], stored).unwrap_or_default().pop();
    let read = old.rows("SELECT name, reading FROM readings WHERE session = ?", [id.0], |row| {
        Ok((SessionName::from_full(row.get::<_, Arc<str>>(0)?), parsed(row, "reading")?))
    });
    let (name, mut parsed) = read.unwrap_or_default().pop().or_else(|| {
        let row = row.as_ref()?;
        let mut parsed = ParseResult::default();
        let (header, metadata) = (&mut parsed.header, row.metadata.clone());
        (header.cwd, header.parent) = (metadata.cwd, metadata.parent);
        (header.started, header.updated) = (metadata.started, metadata.updated);
        Some((row.name.clone(), parsed))
    })?;

    let starts = "SELECT first_event FROM blocks WHERE session = ? ORDER BY 1";
    let starts = old.rows(starts, [id.0], |row| Ok(row.get::<_, u32>(0)?));
    let (mut batch, mut last_line) = (Batch::afresh(None), Line(0));
    let mut is_whole = row.is_some();
    for start in starts.unwrap_or_default() {
        let read = old.block(id, start, false).and_then(|block| {
            old.walk(id, start..start + block.entries.len() as u32, true, |_, event| {
                last_line = event.line;
                batch.push(&event);
                ControlFlow::Continue(())
            })
        });
        is_whole &= read.is_ok();
    }
    if !is_whole || row.as_ref().is_some_and(|row| row.extent != batch.extent()) {
        let what = if row.is_some() { "some events" } else { "which turns were rewound" };
        parsed.diagnostics.gaps.push(format!("{what}, {LOST}"));
    }
    if let Some(row) = &row {
        row.source.note_if_partial(&mut parsed);
    }
    parsed.last_line = parsed.last_line.max(last_line);
    parsed.branch = row.as_ref().map(|row| row.branch.clone()).unwrap_or_default();
    let summary = SessionUpdate {
        name,
        source: LastRead {
            path: row.as_ref().map(|row| row.source.path.clone()).unwrap_or_default(),
            machine: row.as_ref().and_then(|row| row.source.machine.clone()),
            ..LastRead::default()
        },
        checkout: row.as_ref().and_then(|row| old.checkout(row.checkout?).ok()?),
        metadata: row.map(|row| row.metadata).unwrap_or_default(),
        parsed,
        cursor: Vec::new(),
        files: old.files(id).unwrap_or_default(),
        fixes: Vec::new(),
        fold: None,
    };
    Some((batch, summary))
}
