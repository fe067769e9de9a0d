//! Lists the files under a folder.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::cursor::Cursor;

use crate::ReadError;
use crate::file_metadata::{FileStatus, status_of};
use crate::transcript::stem_of_name;

/// Deeper than any agent nests its transcripts.
pub(crate) const MAX_DEPTH: usize = 7;

/// What is directly in the folder, with each one's name.
pub(crate) fn children(folder: &Path) -> impl Iterator<Item = (String, PathBuf)> + use<> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries.map(|entry| (entry.file_name().to_string_lossy().into_owned(), entry.path()))
}

/// Every `.jsonl` and `.jsonl.zst` file under the folder.
pub(crate) fn files(folder: &Path) -> impl Iterator<Item = Result<PathBuf, ReadError>> + use<> {
    walk(folder, is_jsonl, false).map(|found| found.map(|(path, _)| path))
}

pub(crate) fn is_jsonl(name: &OsStr) -> bool {
    stem_of_name(name).is_some()
}

/// Links are followed, but not in circles. Stamps take a system call each, but half the time that
/// they would take later, by path.
pub(crate) fn walk(
    folder: &Path,
    is_wanted: fn(&OsStr) -> bool,
    with_metadata: bool,
) -> impl Iterator<Item = Result<(PathBuf, Option<FileStatus>), ReadError>> + use<> {
    let mut cursor = Cursor::builder().follow_links(true).max_depth(MAX_DEPTH).build(folder);
    let step = move || {
        Some(match cursor.next()? {
            Ok(found) => {
                let entry = found.dir_entry();
                let stamped = || status_of(entry.path());
                (entry.file_type().is_file() && is_wanted(entry.file_name()))
                    .then(|| Ok((entry.path().to_owned(), with_metadata.then(stamped).flatten())))
            }
            Err(error) => error.path().map(Path::to_owned).and_then(|path| {
                let source =
                    error.into_io_error().filter(|error| error.kind() != ErrorKind::NotFound)?;
                Some(Err(ReadError::Io { path, source }))
            }),
        })
    };
    std::iter::from_fn(step).flatten()
}
