//! The part of a worktree that a piece of work is about.

use std::path::{Path, PathBuf};

use crate::resolve;

/// The folder whose uncommitted changes have to do with work that was done in `folder`, in the worktree at `root`.
///
/// That is the whole worktree, unless it spans the `home` folder, as one of dotfiles does. It then holds much that is
/// not one project, so only the work's own folder counts, and the home folder is none.
pub fn area_of_work(root: &Path, folder: &Path, home: &Path) -> Option<PathBuf> {
    let (folder, home) = (resolve(folder), resolve(home));
    if !home.starts_with(root) {
        Some(root.to_owned())
    } else if home.starts_with(&folder) {
        None
    } else {
        Some(folder)
    }
}
