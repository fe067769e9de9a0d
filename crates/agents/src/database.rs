//! Reads another program's SQLite database, while that program may be writing to it.
//!
//! Each query is a transaction of its own, so a writer never waits longer than for one of them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params, Row};

/// How long a writer is waited for, before its database counts as locked.
const TIMEOUT: Duration = Duration::from_millis(250);

/// A read-only connection to an agent's database.
pub(crate) struct Database(Connection);

impl Database {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        // With no log beside it nobody has it open, and to read it the usual way would leave one there.
        let is_closed = !log_of(path).exists() && opening(path)?.get(18) == Some(&2);
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection =
            Connection::open_with_flags(format!("file:{name}?immutable={is_closed}"), flags);
        let connection = connection.map_err(io::Error::other)?;
        connection.busy_timeout(TIMEOUT).map_err(io::Error::other)?;
        Ok(Self(connection))
    }

    pub(crate) fn has(&self, table: &str) -> io::Result<bool> {
        Ok(self
            .text("SELECT name FROM sqlite_master WHERE type = 'table' AND name = ?", [table])?
            .is_some())
    }

    pub(crate) fn rows<T>(
        &self,
        query: &str,
        parameters: impl Params,
        each: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> io::Result<Vec<T>> {
        let rows =
            || self.0.prepare_cached(query)?.query_map(parameters, each)?.collect::<Result<_, _>>();
        rows().map_err(|error| match error {
            rusqlite::Error::SqlInputError { msg, .. } => unfamiliar(&msg),
            other if other.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
                io::Error::new(io::ErrorKind::ResourceBusy, other)
            }
            other => io::Error::other(other),
        })
    }

    /// The first column of the only row. `None` if there is no row, or nothing in it.
    pub(crate) fn text(&self, query: &str, parameters: impl Params) -> io::Result<Option<String>> {
        Ok(self.rows(query, parameters, |row| text(row, 0))?.pop().filter(|text| !text.is_empty()))
    }

    /// Like [`text`](Self::text), for a column of bytes.
    pub(crate) fn bytes(
        &self,
        query: &str,
        parameters: impl Params,
    ) -> io::Result<Option<Vec<u8>>> {
        Ok(self.rows(query, parameters, |row| Ok(bytes(row, 0)?.to_vec()))?.pop())
    }
}

/// A column as text. Programs store JSON as text or as a blob. Null reads as empty.
pub(crate) fn text(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(bytes(row, column)?).into_owned())
}

fn bytes<'a>(row: &'a Row<'_>, column: usize) -> rusqlite::Result<&'a [u8]> {
    Ok(match row.get_ref(column)? {
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes,
        _ => &[],
    })
}

pub(crate) fn is_database(path: &Path) -> bool {
    opening(path).is_ok_and(|bytes| bytes.starts_with(b"SQLite format 3\0"))
}

/// The write-ahead log, where a database's latest changes are.
pub(crate) fn log_of(path: &Path) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push("-wal");
    name.into()
}

/// The error for a store that is sound, and not laid out as any known version's.
pub(crate) fn unfamiliar(how: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("it is in an unfamiliar format ({how})"))
}

fn opening(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(20).read_to_end(&mut bytes).map(|_| bytes)
}
