//! Opens a store, creating it or bringing its schema up to date.

use std::fs;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, StatementStatus, Transaction, TransactionBehavior};

use crate::checkout_keys::file_unfiled_checkouts;
use crate::folder::{self, Lock};
use crate::migrate::{MIGRATIONS, format, imitate_migration, is_older, migrate, refuse_newer};
use crate::{Error, FileLock, Folder, Result, SessionId};

/// How long to wait for another process that is creating or migrating the store.
const SETUP_TIMEOUT: Duration = Duration::from_secs(2);

/// Whoever opens the store first reads its whole log, so a writer leaves none longer than this.
const MAX_LOG_BYTES: u64 = 256 << 10;

/// The size of the page cache. Most pages are read once, and a small cache spares a short command the cost of
/// fresh memory.
pub(crate) const CACHE_PAGES: u32 = 100;

const FIRST_SCRATCH_ID: u32 = 1 << 31;

/// An open store. Threads may share it, and take turns with its one connection.
pub struct Store {
    pub(crate) folder: Folder,
    connection: Mutex<Connection>,
    is_writable: bool,
    pub(crate) is_scratch: bool,
    /// How many steps SQLite has taken for queries.
    steps: AtomicU64,
    _share: Option<FileLock>,
}

impl Store {
    /// Opens the store, and creates it if there is none. One that cannot be written opens read-only.
    pub fn open(folder: &Folder) -> Result<Self> {
        Self::open_within(folder, SETUP_TIMEOUT)
    }

    /// Like [`open`](Self::open), but waits only so long for another process.
    pub fn open_within(folder: &Folder, timeout: Duration) -> Result<Self> {
        if !folder.has_database() {
            folder::create_private(&folder.0)?;
            let _lock = folder.lock(Lock::Creation, timeout)?;
            if !folder.has_database() {
                // Deleting the database takes back no `forget`.
                Self::install(folder, |new| {
                    new.add_forgotten(&folder.forgotten_names(), Timestamp::UNIX_EPOCH)
                })?;
            }
        }
        // SQLite would take an emptied database for a new one, and delete the log beside it.
        if folder.is_emptied() {
            return Err(Error::damaged("its file is empty"));
        }
        // What is still in the log is looked at below.
        if let Some(format) = peek_format(folder) {
            refuse_newer(format)?;
            if is_older(format) {
                match upgrade(folder, timeout) {
                    Ok(()) | Err(Error::ReadOnly) => {}
                    Err(error) => return Err(error),
                }
            }
        }
        let share = folder.share()?;
        let (mut connection, is_writable) = match connect(&folder.database(), timeout) {
            // With no log beside it and no right to make one, SQLite reads it only as immutable.
            Err(Error::ReadOnly) => (immutable(&folder.database())?, false),
            Err(error) => return Err(error),
            Ok(connection) => {
                let is_writable = !connection.is_readonly(rusqlite::MAIN_DB)?;
                (connection, is_writable)
            }
        };
        match format(&connection)? {
            0 => return Err(Error::damaged("it is empty, or not segue's")),
            format if is_older(format) && !is_writable => imitate_migration(&connection)?,
            format => migrate(&mut connection, MIGRATIONS, format)?,
        }
        Ok(Self { is_writable, _share: share, ..Self::over(folder, connection) })
    }

    /// Whether opening the store would raise its format, after which an older segue refuses it.
    pub fn needs_upgrade(folder: &Folder) -> bool {
        peek_format(folder).is_some_and(is_older)
    }

    /// Whether the store's format is one that this segue refuses.
    pub fn is_from_newer_segue(folder: &Folder) -> bool {
        peek_format(folder).is_some_and(|format| refuse_newer(format).is_err())
    }

    /// Builds a database under another name and then puts it in place, so that none is ever seen half made.
    pub(crate) fn install<T>(folder: &Folder, fill: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        let draft = folder.0.join("draft.db");
        let store = Self::create(folder, &draft)?;
        let filled = fill(&store)?;
        file_unfiled_checkouts(&store.connection())?;
        store.connection().pragma_update(None, "journal_mode", "wal")?;
        drop(store);
        folder::private_file().open(&draft)?.sync_all()?;
        for log in folder.logs() {
            folder::remove(&log)?;
        }
        fs::rename(draft, folder.database())?;
        Ok(filled)
    }

    fn create(folder: &Folder, path: &Path) -> Result<Self> {
        for ending in ["db", "db-wal", "db-shm"] {
            folder::remove(&path.with_extension(ending))?;
        }
        // SQLite gives its log the rights of the database.
        folder::private_file().open(path)?;
        let mut connection = Connection::open(path)?;
        connection.execute_batch("PRAGMA journal_mode = memory; PRAGMA synchronous = off")?;
        migrate(&mut connection, MIGRATIONS, 0)?;
        Ok(Self::over(folder, connection))
    }

    /// A store in memory, for what cannot be written to the real one. It has no index, and its
    /// ids are none that a real store gives.
    pub fn scratch() -> Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        migrate(&mut connection, MIGRATIONS, 0)?;
        let start = "INSERT INTO sqlite_sequence VALUES ('sessions', ?1), ('places', ?1)";
        connection.execute(start, [FIRST_SCRATCH_ID])?;
        Ok(Self { is_scratch: true, ..Self::over(&Folder(Default::default()), connection) })
    }

    pub fn holds(&self, session: SessionId) -> bool {
        self.is_scratch == (session.0 >= FIRST_SCRATCH_ID)
    }

    /// A view of any database, such as a damaged one.
    pub(crate) fn over(folder: &Folder, connection: Connection) -> Self {
        Self {
            folder: folder.clone(),
            connection: connection.into(),
            is_writable: false,
            is_scratch: false,
            steps: AtomicU64::new(0),
            _share: None,
        }
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable
    }

    pub fn format(&self) -> Result<u32> {
        format(&self.connection())
    }

    /// How long a write waits for another process's, before it fails with [`Error::Busy`].
    pub fn set_timeout(&self, timeout: Duration) -> Result<()> {
        Ok(self.connection().busy_timeout(timeout)?)
    }

    /// Runs writes that only save later work, and so are not worth waiting for another process.
    pub fn without_waiting<T>(&self, write: impl FnOnce() -> Result<T>) -> Result<T> {
        let timeout: u32 =
            self.connection().pragma_query_value(None, "busy_timeout", |row| row.get(0))?;
        self.set_timeout(Duration::ZERO)?;
        let written = write();
        self.set_timeout(Duration::from_millis(timeout.into()))?;
        written
    }

    /// How many steps SQLite has taken for this store's queries: a measure of work that no clock affects.
    pub fn steps(&self) -> u64 {
        self.steps.load(Relaxed)
    }

    /// Moves a long log into the database. It does not wait for another process that is using the log.
    pub fn checkpoint(&self) -> Result<()> {
        let [log, _] = self.folder.logs();
        if self.is_writable && log.metadata().is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
            self.set_timeout(Duration::ZERO)?;
            self.empty_log()?;
        }
        Ok(())
    }

    /// Fails with [`Error::Busy`] if another process kept it from finishing.
    pub(crate) fn empty_log(&self) -> Result<()> {
        let is_busy: bool =
            self.connection().query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
        if is_busy { Err(Error::Busy) } else { Ok(()) }
    }

    pub(crate) fn connection(&self) -> MutexGuard<'_, Connection> {
        self.connection.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn write<T>(&self, work: impl FnOnce(&Transaction<'_>) -> Result<T>) -> Result<T> {
        let mut connection = self.connection();
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let done = work(&transaction)?;
        transaction.commit()?;
        Ok(done)
    }

    /// Like [`write`](Self::write), for what no transcript could restore: it outlasts a power cut.
    pub(crate) fn write_durably<T, E: From<Error>>(
        &self,
        work: impl FnOnce(&Transaction<'_>) -> std::result::Result<T, E>,
    ) -> std::result::Result<T, E> {
        let mut connection = self.connection();
        connection.pragma_update(None, "synchronous", "full").map_err(Error::from)?;
        let transaction = connection
            .transaction_with_behavior(TransactionBehavior::Immediate)
            .map_err(Error::from)?;
        let done = work(&transaction)?;
        transaction.commit().map_err(Error::from)?;
        connection.pragma_update(None, "synchronous", "normal").map_err(Error::from)?;
        Ok(done)
    }

    /// Every row of a query.
    pub(crate) fn rows<T>(
        &self,
        sql: &str,
        parameters: impl rusqlite::Params,
        convert: impl FnMut(&rusqlite::Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let connection = self.connection();
        let mut statement = connection.prepare_cached(sql)?;
        let rows = statement.query_and_then(parameters, convert)?.collect();
        let steps = statement.reset_status(StatementStatus::VmStep);
        self.steps.fetch_add(steps.unsigned_abs().into(), Relaxed);
        rows
    }
}

pub(crate) fn connect(path: &Path, timeout: Duration) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(path, flags)?;
    connection.busy_timeout(timeout)?;
    connection.set_prepared_statement_cache_capacity(80);
    // The log's files then stay, which is what lets a sandboxed process read beside a writer.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
    // Otherwise a query with a limit is compiled again each time that it runs.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.execute_batch(&format!(
        "PRAGMA synchronous = normal; PRAGMA foreign_keys = on; PRAGMA secure_delete = on; \
         PRAGMA wal_autocheckpoint = 6000; PRAGMA cache_size = {CACHE_PAGES}",
    ))?;
    Ok(connection)
}

fn immutable(path: &Path) -> Result<Connection> {
    let path = path.to_string_lossy().replace('%', "%25").replace('?', "%3f").replace('#', "%23");
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    Ok(Connection::open_with_flags(format!("file:{path}?immutable=1"), flags)?)
}

/// The format without what is still in the log. Reading a database as immutable leaves no trace.
fn peek_format(folder: &Folder) -> Option<u32> {
    immutable(&folder.database()).and_then(|peek| format(&peek)).ok()
}

/// Migrates a store while no other process has it open. An older segue checks the format only as it opens
/// the store, and would set about repairing whatever it could not read afterwards.
fn upgrade(folder: &Folder, timeout: Duration) -> Result<()> {
    let _turn = folder.lock(Lock::Creation, timeout)?;
    let mut connection = connect(&folder.database(), timeout)?;
    let seen = format(&connection)?;
    if is_older(seen) {
        let _alone = folder.lock(Lock::Use, timeout)?;
        migrate(&mut connection, MIGRATIONS, seen)?;
        connection.query_row("PRAGMA wal_checkpoint(PASSIVE)", [], |_| Ok(()))?;
        // Format 1 kept the lists of databases' sessions here. They only take up room if they stay.
        let _ = folder::remove(&folder.0.join("listings"));
    }
    Ok(())
}
