//! Reads the files of a project.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use segue_code::Code;
use segue_config::Exclusions;
use segue_repo::Checkout;
use walkdir::{DirEntry, WalkDir};

/// The size limit of a file that a memory names. A larger one is generated, or data.
const MAX_CODE_BYTES: u64 = 4 << 20;

/// How many entries of a folder that is no repository are looked at.
const MAX_WALKED: usize = 5000;

/// A file's text, in whatever encoding its byte order mark names.
pub fn text_of(path: &Path, max_bytes: u64) -> io::Result<String> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes {
        let mebibytes = max_bytes as f64 / f64::from(1 << 20);
        return Err(io::Error::other(format!("it is larger than {mebibytes} MiB")));
    }
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(file).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The code in a file of a project. `None` if it is missing, unreadable or too large.
pub(crate) fn code_at(root: &Path, path: &str) -> Option<Code> {
    let file = root.join(path);
    let metadata = file.metadata().ok()?;
    if !metadata.is_file() || metadata.len() > MAX_CODE_BYTES {
        return None;
    }
    Some(Code::new(path, &fs::read(file).ok()?))
}

/// The paths of a project's files, without those that are excluded or in a repository inside it.
pub(crate) fn files_of(project: &Checkout, exclusions: &Exclusions) -> Vec<String> {
    let mut paths = if project.is_repository() {
        segue_repo::files(project.root())
    } else {
        let walk = WalkDir::new(project.root()).into_iter().filter_entry(is_own);
        let files = walk.flatten().take(MAX_WALKED).filter(|entry| entry.file_type().is_file());
        files.filter_map(|file| project.relative(file.path())).collect()
    };
    paths.retain(|path| !is_excluded(project.root(), path, exclusions));
    paths
}

/// Whether the configuration excludes a file of a project.
pub(crate) fn is_excluded(root: &Path, path: &str, exclusions: &Exclusions) -> bool {
    !exclusions.patterns.is_empty() && exclusions.cover(&root.join(path).to_string_lossy())
}

fn is_own(entry: &DirEntry) -> bool {
    let is_hidden = entry.file_name().to_string_lossy().starts_with('.');
    entry.depth() == 0 || !(is_hidden || is_repository(entry))
}

/// Whether an entry is the top of a repository, and so of another project than the folder around it.
pub(crate) fn is_repository(entry: &DirEntry) -> bool {
    entry.file_type().is_dir() && entry.path().join(".git").exists()
}
