//! Lists the files under a folder.

use std::ffi::OsStr;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::ReadError;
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
    walk(folder, is_jsonl)
}

pub(crate) fn is_jsonl(name: &OsStr) -> bool {
    stem_of_name(name).is_some()
}

/// The files under a folder whose names are wanted. Links are followed, but not in circles.
pub(crate) fn walk(
    folder: &Path,
    is_wanted: fn(&OsStr) -> bool,
) -> impl Iterator<Item = Result<PathBuf, ReadError>> + use<> {
    let entries = WalkDir::new(folder).follow_links(true).max_depth(MAX_DEPTH).into_iter();
    entries.filter_map(move |entry| match entry {
        Ok(entry) if entry.file_type().is_file() && is_wanted(entry.file_name()) => {
            Some(Ok(entry.into_path()))
        }
        Ok(_) => None,
        Err(error) => {
            let path = error.path()?.to_owned();
            let source =
                error.into_io_error().filter(|error| error.kind() != ErrorKind::NotFound)?;
            Some(Err(ReadError::Io { path, source }))
        }
    })
}
