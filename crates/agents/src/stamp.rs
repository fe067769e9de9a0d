//! Tells that a file has changed without reading it.

use std::path::Path;

use jiff::Timestamp;
use segue_session::Stamp;
use walkdir::Metadata;

/// With the time at which it was last modified.
pub fn stamp_of(path: &Path) -> Option<(Stamp, Timestamp)> {
    stamp(&walkdir::metadata(path).ok()?)
}

pub(crate) fn stamp(metadata: &Metadata) -> Option<(Stamp, Timestamp)> {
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
    Some((Stamp { size: metadata.len(), inode, changed }, modified))
}
