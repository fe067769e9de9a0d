//! Tells that a file has changed without reading it.

use std::path::Path;

use jiff::Timestamp;
use segue_session::FileMetadata;
use walkdir::Metadata;

use crate::Format;
use crate::database::log_of;
use crate::format::{Reads, Shape};
use segue_session::hash;

/// With the time at which it was last modified.
pub type FileStatus = (FileMetadata, Timestamp);

impl Format {
    /// A file's stamp with those of the files that belong to it.
    pub(crate) fn file_metadata(
        &self,
        path: &Path,
        (mut file_metadata, mut modified): FileStatus,
    ) -> FileStatus {
        let log = matches!(self.shape, Shape::Tables(_)).then(|| log_of(path));
        let others = (self.companions)(path)
            .into_iter()
            .chain(log)
            .filter_map(|path| file_metadata_of(&path));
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

pub(crate) fn file_metadata_of(path: &Path) -> Option<FileStatus> {
    file_metadata(&walkdir::metadata(path).ok()?)
}

pub(crate) fn file_metadata(metadata: &Metadata) -> Option<FileStatus> {
    let modified: Timestamp = metadata.modified().ok()?.try_into().ok()?;
    // Programs that copy or restore a file set its modification time back, but cannot set this one.
    #[cfg(unix)]
    let (inode, touched) = {
        use walkdir::os::unix::MetadataExt;
        (metadata.ino(), (metadata.ctime() as u64) << 30 | metadata.ctime_nsec() as u64)
    };
    #[cfg(not(unix))]
    let (inode, touched) = {
        let born = metadata.created().ok().and_then(|born| Timestamp::try_from(born).ok());
        (born.map_or(0, |born| born.as_nanosecond() as u64), 0u64)
    };
    let changed = modified.as_nanosecond() as u64 ^ touched.rotate_left(32);
    Some((FileMetadata { size: metadata.len(), inode, changed }, modified))
}
