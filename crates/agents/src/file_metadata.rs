//! Tells that a file has changed without reading it.

use std::fs::{DirEntry, Metadata};
use std::io;
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::SystemTime;

use jiff::Timestamp;
use segue_session::{FileMetadata, hash};

use crate::Format;
use crate::database::log_of;
use crate::format::{Reads, Signature};

/// A file's metadata, with the time at which it was last modified.
pub type FileStatus = (FileMetadata, Timestamp);

impl Format {
    /// A file's status, combined with those of the files that belong to it.
    pub(crate) fn file_metadata(
        &self,
        path: &Path,
        (mut file_metadata, mut modified): FileStatus,
    ) -> FileStatus {
        let log = matches!(self.signature, Signature::Tables(_)).then(|| log_of(path));
        let others =
            (self.companions)(path).into_iter().chain(log).filter_map(|path| status_of(&path));
        // To open a database makes an empty log, and changes nothing.
        for (other, time) in others.filter(|(other, _)| other.size > 0) {
            file_metadata.changed = hash(&(file_metadata.changed, other.changed, other.size));
            modified = modified.max(time);
        }
        if let Reads::Whole(_) = self.reads {
            // Each version has to be read from its start, as another file would.
            file_metadata.inode = hash(&(self.name, file_metadata.changed, file_metadata.size));
        }
        (file_metadata, modified)
    }
}

pub(crate) fn status_of(path: &Path) -> Option<FileStatus> {
    status(&path.metadata().ok()?)
}

pub(crate) fn status(metadata: &Metadata) -> Option<FileStatus> {
    let modified: Timestamp = metadata.modified().ok()?.try_into().ok()?;
    // Programs that copy or restore a file set its modification time back, but cannot set this one.
    #[cfg(unix)]
    let (inode, touched) =
        (metadata.ino(), (metadata.ctime() as u64) << 30 | metadata.ctime_nsec() as u64);
    #[cfg(not(unix))]
    let (inode, touched) = {
        let born = metadata.created().ok().and_then(|born| Timestamp::try_from(born).ok());
        (born.map_or(0, |born| born.as_nanosecond() as u64), 0u64)
    };
    let changed = modified.as_nanosecond() as u64 ^ touched.rotate_left(32);
    Some((FileMetadata { size: metadata.len(), inode, changed }, modified))
}

/// The time of the last change by the file system's own clock, which no program can set.
#[cfg(unix)]
pub(crate) fn last_touched(metadata: &Metadata) -> Option<SystemTime> {
    let seconds = metadata.ctime().try_into().ok()?;
    let since_epoch = std::time::Duration::new(seconds, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(since_epoch)
}

#[cfg(not(unix))]
pub(crate) fn last_touched(metadata: &Metadata) -> Option<SystemTime> {
    metadata.modified().ok()
}

/// The metadata of a file in a folder that is being listed. On Windows a listing is out of date for open files.
pub(crate) fn entry_metadata(entry: &DirEntry) -> io::Result<Metadata> {
    if cfg!(windows) { entry.path().metadata() } else { entry.metadata() }
}
