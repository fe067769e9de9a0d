//! Sets a damaged database aside, and builds a new one from all that can be read of it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::Connection;
use rusqlite::config::DbConfig;

use crate::first_page::copy_with_first_page;
use crate::folder::{self, Lock, SET_ASIDE};
use crate::migrate::add_stand_ins;
use crate::salvage::salvage;
use crate::{Folder, Result, Store};

/// How long other processes get to close the database.
const TIMEOUT: Duration = Duration::from_secs(3);

/// Ids are tried one by one, since a damaged page ends a scan. So many past the last found are.
pub(crate) const MAX_GAP: u32 = 20_000;

/// What was saved of a damaged store.
#[derive(Debug)]
pub struct Recovery {
    pub set_aside: PathBuf,
    pub whole: usize,
    /// Sessions that lost some of their events.
    pub in_part: usize,
    pub memories: usize,
}

/// Rebuilds a damaged store. `None` if it turns out to be sound, as it is when another process got here first.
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
        if !has_schema(&old) {
            drop(old);
            copy_with_first_page(&folder.database(), &folder.0.join("draft.db"), &patched)?;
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
