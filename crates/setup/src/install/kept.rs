//! A path to segue that outlasts an upgrade, for hooks and MCP entries.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use segue_repo::resolve;
use segue_store::Store;

use super::node::is_passing;
use segue_history::View;
use segue_history::{Error, Result};

/// A package manager's link on the PATH outlasts the versioned file behind it. Node's lead to a script instead,
/// so there a copy stands in.
pub(crate) fn lasting_path(view: &View, program: &Path) -> PathBuf {
    if is_passing(program) {
        return kept_program(view);
    }
    view.invocation
        .on_path("segue")
        .filter(|found| resolve(found) == resolve(program))
        .unwrap_or_else(|| program.to_owned())
}

/// Makes the copy, if this program needs one.
pub fn keep_program(view: &View, program: &Path) -> Result<()> {
    if is_passing(program) { copy_program(view, program) } else { Ok(()) }
}

/// After an upgrade, brings the copy up to date if there is one.
pub fn renew_program(view: &View, program: &Path) {
    if is_passing(program) && kept_program(view).exists() {
        replace_copy(view, program);
    }
}

/// Replaces the copy if this program is about to raise the store's format, however it was installed.
/// Hooks and tools that called the older copy would lose the archive and the memories.
pub fn renew_program_before_migration(view: &View, program: &Path) {
    if kept_program(view).exists() && Store::needs_upgrade(&view.folder()) {
        replace_copy(view, program);
    }
}

fn replace_copy(view: &View, program: &Path) {
    if let Err(error) = copy_program(view, program) {
        view.invocation.warn(format!("hooks still run the older segue: {error}"));
    }
}

/// Does nothing if the copy is the same already.
fn copy_program(view: &View, program: &Path) -> Result<()> {
    let copy = kept_program(view);
    let mark = |path: &Path| path.metadata().and_then(|file| Ok((file.len(), file.modified()?)));
    let replace = || {
        let (folder, own) = (copy.parent().unwrap_or(&copy), mark(program)?);
        if mark(&copy).is_ok_and(|kept| kept == own) {
            return Ok(());
        }
        view.folder().create().and_then(|()| fs::create_dir_all(folder))?;
        let draft = tempfile::NamedTempFile::new_in(folder)?.into_temp_path();
        fs::copy(program, &draft)?;
        File::options().write(true).open(&draft)?.set_modified(own.1)?;
        draft.persist(&copy).map_err(io::Error::from)
    };
    replace().map_err(Error::io("write", &copy))
}

pub(super) fn kept_program(view: &View) -> PathBuf {
    view.folder().0.join("bin").join(format!("segue{}", std::env::consts::EXE_SUFFIX))
}
