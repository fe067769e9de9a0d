//! Where the journal's entries go.
//!
//! Each clone writes to files of its own on each branch, and to none that git tracks, so a merge has
//! nothing to reconcile. Names begin with the time, so the newest entries are found without reading the rest.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use segue_history::{Error, Result};
use segue_repo::{Checkout, Project};
use segue_session::{Redacted, hash};

use super::format::{JournalEntry, write};
use crate::files::text_of;
use crate::{Kind, Memory, MemoryError, MemoryId};

pub(super) const TOP: &str = ".segue";
pub(super) const NOTES: &str = "notes";
pub(super) const CHECKPOINTS: &str = "checkpoints";
pub(super) const MEMORIES: &str = "memories";
/// Apart from the other memories, so that no number of those crowds a rule out of a brief.
pub(super) const RULES: &str = "rules";
/// Git ignores this one.
pub(super) const LOCAL: &str = "local";

/// The size at which a file is left, and another begun.
const FULL_BYTES: u64 = 16 << 10;

/// How many folders up a journal is looked for.
const MAX_ABOVE: usize = 4;

/// Appends text to this clone's current file for a kind of entry, and returns its path.
pub(super) fn append(
    project: &Checkout,
    kind: Kind,
    text: &str,
    now: Timestamp,
) -> Result<PathBuf> {
    let folder =
        create(project.root(), if kind == Kind::Checkpoint { CHECKPOINTS } else { NOTES })?;
    let path = current_file(project, &folder, now);
    // One write to the end of a file is never mixed with another process's.
    let appended = File::options().create(true).append(true).open(&path).and_then(|mut file| {
        file.write_all(text.as_bytes())?;
        file.sync_all()
    });
    appended.map_err(Error::io("write", &path))?;
    Ok(path)
}

/// This clone's file of today if that can take more, or else a new one whose name sorts after it.
fn current_file(project: &Checkout, folder: &Path, now: Timestamp) -> PathBuf {
    let ending = own_ending(project);
    let today = now.strftime("%Y-%m-%d").to_string();
    let is_own = |name: &String| name.starts_with(&today) && name.ends_with(&ending);
    let latest = markdown_files(folder).into_iter().find(is_own).map(|name| folder.join(name));
    if let Some(latest) = &latest
        && !is_tracked(project, latest)
        && has_room(latest)
    {
        return latest.clone();
    }
    std::iter::successors(Some(now), |time| time.checked_add(SignedDuration::from_secs(1)).ok())
        .map(|time| folder.join(format!("{}{ending}", time.strftime("%Y-%m-%d-%H%M%S"))))
        .find(|path| latest.as_ref().is_none_or(|latest| path > latest) && has_room(path))
        .unwrap_or_default()
}

fn has_room(path: &Path) -> bool {
    let Ok(file) = path.symlink_metadata() else { return true };
    // An editor may have saved the file in another encoding.
    file.is_file() && file.len() < FULL_BYTES && fs::read_to_string(path).is_ok()
}

fn is_tracked(project: &Checkout, file: &Path) -> bool {
    let Some(path) = project.relative(file) else { return false };
    project.is_repository()
        && segue_repo::tracked(project.root(), &[&path]).is_ok_and(|tracked| !tracked.is_empty())
}

/// How the names end of the files that this clone writes on this branch.
pub(super) fn own_ending(here: &Checkout) -> String {
    format!("-{:06x}.md", hash(&(here, Project::of(here.root()).branch())) >> 40)
}

/// The folder that has a project's journal. A plain folder has no top, so the nearest journal above it serves.
pub(crate) fn home_of(project: &Checkout) -> Checkout {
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
pub(crate) fn shared_file(root: &Path, id: &MemoryId) -> Option<PathBuf> {
    let ending = format!("-{id}.md");
    for name in [RULES, MEMORIES] {
        let folder = root.join(TOP).join(name);
        if is_plain_folder(&folder)
            && let Some(file) = markdown_files(&folder).iter().find(|file| file.ends_with(&ending))
        {
            return Some(folder.join(file));
        }
    }
    None
}

/// Writes a memory to a file of its own, and returns its path.
pub(crate) fn write_shared(root: &Path, memory: &Redacted<Memory>) -> Result<PathBuf> {
    let folder = create(root, if memory.kind.is_directive() { RULES } else { MEMORIES })?;
    let path = shared_file(root, &memory.id).unwrap_or_else(|| {
        folder.join(format!("{}-{}.md", memory.created.strftime("%Y-%m-%d"), memory.id))
    });
    let mut draft = tempfile::Builder::new();
    // It is committed, like any other file of the project.
    #[cfg(unix)]
    draft.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let written = draft.tempfile_in(&folder).and_then(|mut file| {
        file.write_all(write(&JournalEntry::of(memory)).trim_start().as_bytes())?;
        Ok(file.persist(&path)?)
    });
    written.map_err(Error::io("write", &path))?;
    Ok(path)
}

/// Creates a folder of the journal. It refuses a link, which in a cloned repository could lead anywhere.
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

/// Creates a file, unless it exists.
pub(super) fn write_once(path: &Path, text: &str) -> Result<()> {
    match File::create_new(path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        file => file
            .and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::io("write", path)),
    }
}

/// Whether it is a folder, and no link to one.
pub(super) fn is_plain_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| found.is_dir())
}

/// The folder's Markdown files, the newest first. Links are passed over.
pub(super) fn markdown_files(folder: &Path) -> Vec<String> {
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

/// The whole entries within so many bytes of a file's end.
pub(super) fn end_of(path: &Path, bytes: u64) -> io::Result<String> {
    let mut file = File::open(path)?;
    if file.metadata()?.len() <= bytes {
        return text_of(path, bytes);
    }
    file.seek(io::SeekFrom::End(-bytes.cast_signed()))?;
    let mut end = Vec::new();
    file.read_to_end(&mut end)?;
    let text = String::from_utf8_lossy(&end);
    Ok(text[text.find("\n#").unwrap_or(text.len())..].to_owned())
}
