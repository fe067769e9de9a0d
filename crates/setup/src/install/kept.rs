//! A path to segue that outlasts an upgrade, for hooks and MCP entries.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use segue_config::Invocation;
use segue_history::{Error, Result};
use segue_repo::resolve;
use segue_store::{Folder, Store};
use tempfile::NamedTempFile;

use super::node::is_temporary;

/// The path by which hooks are to call this program.
///
/// A package manager's link on the PATH outlasts the versioned file behind it. Node's links lead to a script
/// instead, so there a copy in the store stands in.
pub(crate) fn lasting_path(invocation: &Invocation, program: &Path) -> PathBuf {
    if is_temporary(program) {
        return kept_program(invocation);
    }
    match invocation.on_path("segue") {
        Some(link) if resolve(&link) == resolve(program) => link,
        _ => program.to_owned(),
    }
}

/// Makes the copy, if this program needs one.
pub fn keep_program(invocation: &Invocation, program: &Path) -> Result<()> {
    if is_temporary(program) { copy_program(invocation, program) } else { Ok(()) }
}

/// Brings the copy up to date after an upgrade, if there is one.
pub fn renew_program(invocation: &Invocation, program: &Path) {
    if is_temporary(program) && kept_program(invocation).exists() {
        replace_copy(invocation, program);
    }
}

/// Replaces the copy if this program is about to raise the store's format or to create the store, however it was
/// installed. Hooks and tools that called the older copy would lose the archive and the memories.
pub fn renew_program_before_migration(invocation: &Invocation, program: &Path) {
    let store = store_folder(invocation);
    if kept_program(invocation).exists() && (!store.has_database() || Store::needs_upgrade(&store))
    {
        replace_copy(invocation, program);
    }
}

/// The path of the copy, which need not exist.
pub(super) fn kept_program(invocation: &Invocation) -> PathBuf {
    invocation.folders.store.join("bin").join(format!("segue{}", std::env::consts::EXE_SUFFIX))
}

fn replace_copy(invocation: &Invocation, program: &Path) {
    if let Err(error) = copy_program(invocation, program) {
        invocation.warn(format!("hooks still run the older segue: {error}"));
    }
}

/// Copies this program, unless the copy is the same already or is a newer segue.
fn copy_program(invocation: &Invocation, program: &Path) -> Result<()> {
    let copy = kept_program(invocation);
    let store = store_folder(invocation);
    // An old version that still lies in some cache must not take the hooks back to one that refuses the store.
    if is_same_file(program, &copy) || (copy.exists() && Store::is_from_newer_segue(&store)) {
        return Ok(());
    }
    store.create().and_then(|()| copy_atomically(program, &copy)).map_err(Error::io("write", &copy))
}

/// Whether two files have the same size and time, as a program and its copy do.
fn is_same_file(a: &Path, b: &Path) -> bool {
    let (Ok(a), Ok(b)) = (a.metadata(), b.metadata()) else { return false };
    a.len() == b.len() && a.modified().is_ok_and(|time| b.modified().ok() == Some(time))
}

/// Copies a file with its time. A hook that starts meanwhile runs either the old file or the new.
fn copy_atomically(from: &Path, to: &Path) -> io::Result<()> {
    let folder = to.parent().unwrap_or(to);
    fs::create_dir_all(folder)?;
    let draft = NamedTempFile::new_in(folder)?.into_temp_path();
    fs::copy(from, &draft)?;
    File::options().write(true).open(&draft)?.set_modified(from.metadata()?.modified()?)?;
    Ok(draft.persist(to)?)
}

fn store_folder(invocation: &Invocation) -> Folder {
    Folder(invocation.folders.store.clone())
}
