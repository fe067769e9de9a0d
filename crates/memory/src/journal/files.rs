//! Where the journal's entries go.
//!
//! Each clone writes to files of its own on each branch, and to none that git tracks, so a merge has
//! nothing to reconcile. Names begin with the time, so the newest entries are found without reading the rest.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use crate::journal::format::{Entry, write};
use crate::{Kind, Memory, MemoryId};
use encoding_rs_io::DecodeReaderBytes;
use jiff::{SignedDuration, Timestamp};
use segue_repo::{Checkout, Project};

use crate::MemoryError;
use segue_history::{Error, Result};
use segue_session::hash;

pub(super) const TOP: &str = ".segue";
pub(super) const NOTES: &str = "notes";
pub(super) const CHECKPOINTS: &str = "checkpoints";
pub(super) const MEMORIES: &str = "memories";
/// Apart from the other memories, so that no number of those crowds a rule out of a brief.
pub(super) const RULES: &str = "rules";
/// Git ignores this one.
pub(super) const LOCAL: &str = "local";

/// A file that has grown to this is left, and another begun.
const FULL_BYTES: u64 = 16 << 10;

/// How many folders up a journal is looked for.
const MAX_ABOVE: usize = 4;

pub(super) fn append(here: &Checkout, kind: Kind, text: &str, now: Timestamp) -> Result<PathBuf> {
    let folder = create(here.root(), if kind == Kind::Checkpoint { CHECKPOINTS } else { NOTES })?;

    let ending = own_ending(here);
    let today = now.strftime("%Y-%m-%d").to_string();
    let latest =
        names(&folder).into_iter().find(|name| name.starts_with(&today) && name.ends_with(&ending));
    let later = std::iter::successors(Some(now), |time| {
        time.checked_add(SignedDuration::from_secs(1)).ok()
    });
    let fresh = later.map(|time| format!("{}{ending}", time.strftime("%Y-%m-%d-%H%M%S")));
    let fresh = fresh.filter(|name| latest.as_ref().is_none_or(|latest| name > latest));
    // An editor may have saved the file in another encoding.
    let has_room = |path: &PathBuf| match path.symlink_metadata() {
        Ok(file) => file.is_file() && file.len() < FULL_BYTES && fs::read_to_string(path).is_ok(),
        Err(_) => true,
    };
    let is_tracked = |name: &String| {
        let path = here.relative(&folder.join(name)).filter(|_| here.is_repository());
        path.is_some_and(|path| {
            segue_repo::tracked(here.root(), &[&path]).is_ok_and(|tracked| !tracked.is_empty())
        })
    };
    let path = latest
        .clone()
        .filter(|name| !is_tracked(name))
        .into_iter()
        .chain(fresh)
        .map(|name| folder.join(name))
        .find(has_room)
        .unwrap_or_default();
    // One write to the end of a file is never mixed with another process's.
    let appended = File::options().create(true).append(true).open(&path).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    appended.map_err(Error::io("write", &path))?;
    Ok(path)
}

/// How the names end of the files that this clone writes on this branch.
pub(super) fn own_ending(here: &Checkout) -> String {
    format!("-{:06x}.md", hash(&(here, Project::of(here.root()).branch())) >> 40)
}

/// A plain folder has no top, so the nearest journal above it serves.
pub(super) fn home_of(project: &Checkout) -> Checkout {
    let has_journal = |folder: &&Path| {
        [NOTES, CHECKPOINTS, MEMORIES, RULES]
            .iter()
            .any(|name| folder.join(TOP).join(name).is_dir())
    };
    let found = if project.is_repository() {
        None
    } else {
        project.root().ancestors().take(MAX_ABOVE).find(has_journal)
    };
    found.map_or_else(|| project.clone(), Checkout::of)
}

/// The file that a memory was shared in.
pub(super) fn shared_file(root: &Path, id: &MemoryId) -> Option<PathBuf> {
    let mut folders = [RULES, MEMORIES]
        .into_iter()
        .map(|name| root.join(TOP).join(name))
        .filter(|folder| is_plain_folder(folder));
    folders.find_map(|folder| {
        Some(
            folder.join(
                names(&folder).into_iter().find(|name| name.ends_with(&format!("-{id}.md")))?,
            ),
        )
    })
}

pub(super) fn write_shared(root: &Path, memory: &Memory) -> Result<PathBuf> {
    let folder = create(root, if memory.kind.is_directive() { RULES } else { MEMORIES })?;
    let path = shared_file(root, &memory.id).unwrap_or_else(|| {
        folder.join(format!("{}-{}.md", memory.created.strftime("%Y-%m-%d"), memory.id))
    });
    let mut draft = tempfile::Builder::new();
    // It is committed, like any other file of the project.
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let written = draft.tempfile_in(&folder).and_then(|mut file| {
        file.write_all(write(&Entry::of(memory)).trim_start().as_bytes())?;
        Ok(file.persist(&path)?)
    });
    written.map_err(Error::io("write", &path))?;
    Ok(path)
}

/// A cloned repository could have a link here that leads anywhere.
pub(super) fn create(root: &Path, name: &str) -> Result<PathBuf> {
    let mut folder = root.to_owned();
    for name in [TOP, name] {
        folder.push(name);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
                return Err(Error::io("create", folder)(error));
            }
            _ if !is_plain_folder(&folder) => {
                return Err(MemoryError::JournalBlocked(folder).into());
            }
            _ => {}
        }
    }
    Ok(folder)
}

pub(super) fn write_once(path: &Path, text: &str) -> Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::io("write", path)),
    }
}

pub(super) fn is_plain_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// The folder's Markdown files, the newest first. Links are passed over.
pub(super) fn names(folder: &Path) -> Vec<String> {
    let files = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
    let mut names: Vec<String> =
        files.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| {
        Path::new(name).extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md"))
    });
    names.sort_unstable_by(|a, b| b.cmp(a));
    names
}

/// A file's text, in whatever encoding its byte order mark names.
pub fn text_of(path: &Path, max_bytes: u64) -> io::Result<String> {
    let file = File::open(path)?;
    if file.metadata()?.len() > max_bytes {
        return Err(io::Error::other(format!(
            "it is larger than {} MiB",
            max_bytes as f64 / f64::from(1 << 20)
        )));
    }
    let mut bytes = Vec::new();
    DecodeReaderBytes::new(file).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// The whole entries within so many bytes of a file's end.
pub(super) fn end_of(path: &Path, bytes: u64) -> io::Result<String> {
    let (mut file, mut end) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() <= bytes {
        return text_of(path, bytes);
    }
    file.seek(io::SeekFrom::End(-bytes.cast_signed()))?;
    file.read_to_end(&mut end)?;
    let text = String::from_utf8_lossy(&end);
    Ok(text[text.find("\n#").unwrap_or(text.len())..].to_owned())
}
