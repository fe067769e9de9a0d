//! The catalog: the folders of the agents' stores and the transcripts in them, as they were last seen.
//!
//! It holds names, paths and sizes, and no text. Every query but those for all rows is a point or a range
//! of an index, so its cost follows its answer.

mod read;
mod skipped;
mod write;

use std::path::{Path, PathBuf};

use jiff::Timestamp;
pub use read::{FolderQuery, TranscriptQuery};
use segue_session::{FileMetadata, SessionName};
pub use skipped::{SkipRecord, Watermark};
pub(crate) use write::mark_forgotten;
pub use write::{CatalogUpdate, FolderUpdate};

/// A hash of a folder's agent, store and path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FolderId(pub i64);

/// A hash of a transcript's folder and its name there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TranscriptId(pub i64);

/// A hash of the folder that a session began in. The folder itself is not stored, since the session may
/// be excluded or forgotten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CwdId(pub i64);

/// A folder of an agent's store, or a database of many sessions.
#[derive(Clone, Debug, PartialEq)]
pub struct FolderRow {
    pub id: FolderId,
    /// `None` for the top of a store.
    pub parent: Option<FolderId>,
    pub root: FolderId,
    pub path: PathBuf,
    /// Whose sessions it is for, if its agent tells.
    pub label: Option<String>,
    /// Of its state when it was listed. `None` if it must be listed again.
    pub fingerprint: Option<u64>,
    pub modified: Timestamp,
    /// It is for transcripts and holds none, so nothing in it shows whose the next will be.
    pub is_vacant: bool,
}

/// One copy of a session in an agent's store.
#[derive(Clone, Debug, PartialEq)]
pub struct TranscriptRow {
    pub id: TranscriptId,
    pub folder: FolderId,
    pub root: FolderId,
    pub name: SessionName,
    pub path: PathBuf,
    pub file_metadata: FileMetadata,
    pub modified: Timestamp,
    /// It is an empty row of a database, and so no session yet.
    pub is_draft: bool,
    /// What its database says of it, in its reader's encoding.
    pub details: Vec<u8>,
    pub state: TranscriptState,
    /// The number of its last change, among all transcripts' changes. 0 if it has none.
    pub change: i64,
}

/// How a transcript's project is found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TranscriptState {
    /// Its header has not been read since it last changed.
    Unfiled,
    /// By the folder that it began in.
    Filed(CwdId),
    /// There is nothing in it that the archive lacks, and the archive says whose it is.
    Archived,
}

impl CwdId {
    /// For a transcript that names no folder, and so may be any project's.
    pub const NONE: Self = Self(0);
}

/// The id in a session's name, as the indexes spell it.
pub(crate) const ID: &str = "substr(name, instr(name, ':') + 1) COLLATE NOCASE";

fn path_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

#[cfg(unix)]
fn path_from(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_from(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
