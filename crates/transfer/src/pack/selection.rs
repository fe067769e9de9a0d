//! Decides which of a worktree's dirty files belong in a pack.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_config::Invocation;
use segue_repo::{Status, resolve};
use segue_session::paths;
use segue_session::text::printable;
use serde::Serialize;

use super::error::PackError;

/// A changed or untracked file that a pack does not carry.
#[derive(Debug, Serialize, JsonSchema)]
pub struct LeftOut {
    /// From the top of the repository.
    pub path: String,
    pub reason: LeftOutReason,
}

/// Why a file is not in a pack.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutReason {
    /// Its name or its text suggests a secret.
    Secret,
    /// Git does not track it, and nothing shows that this work made it.
    Untracked,
    /// It is in a repository of the whole home folder, and has nothing to do with this work.
    Unrelated,
    /// It is ignored, a repository, a pack, changed only in the index, or not named in UTF-8.
    Unsupported,
}

impl LeftOut {
    pub(super) fn new(path: &str, reason: LeftOutReason) -> Self {
        Self { path: printable(path).into(), reason }
    }
}

/// What is known of a worktree's files. All paths are from its top.
pub(super) struct FileSelection {
    /// The files that the work made or changed.
    pub(super) touched: HashSet<String>,
    /// The files and folders that the user asked for.
    pub(super) asked: Vec<String>,
    /// The folder whose tracked changes belong to the work, touched or not.
    pub(super) area: Option<String>,
}

impl FileSelection {
    /// Why a dirty file stays behind, whatever it holds. `None` if it is wanted.
    pub(super) fn objection(&self, status: &Status, path: &str) -> Option<LeftOutReason> {
        if self.touched.contains(path) || self.asked.iter().any(|asked| is_within(asked, path)) {
            None
        } else if status.untracked.contains(path) {
            Some(LeftOutReason::Untracked)
        } else if self.area.as_ref().is_some_and(|area| is_within(area, path)) {
            None
        } else {
            Some(LeftOutReason::Unrelated)
        }
    }

    /// Whether the user asked for this very file. To ask for a folder is not to ask for the secrets in it.
    pub(super) fn is_named(&self, path: &str) -> bool {
        self.asked.iter().any(|asked| asked == path)
    }
}

/// The paths that the user gave, each of which must have a dirty file at or under it.
///
/// One is taken from the current folder, or else from the worktree's top, as a pack's report names it.
pub(super) fn asked_paths(
    invocation: &Invocation,
    root: &Path,
    status: &Status,
    given: &[PathBuf],
) -> Result<Vec<String>, PackError> {
    let has_changes = |asked: &String| status.dirty.iter().any(|path| is_within(asked, path));
    let find = |given: &PathBuf| {
        let candidates = [invocation.path(given), root.join(given)];
        let mut inside = candidates.iter().filter_map(|path| relative(root, &resolve_folder(path)));
        inside.find(has_changes).ok_or_else(|| PackError::NoChangesIn(given.clone()))
    };
    given.iter().map(find).collect()
}

/// The path with the links in its folder resolved. A link at its end is itself the file.
fn resolve_folder(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) => resolve(folder).join(name),
        None => resolve(path),
    }
}

/// A path from the top of the worktree, if it lies in that.
pub(super) fn relative(root: &Path, path: &Path) -> Option<String> {
    paths::inside(&root.to_string_lossy(), &path.to_string_lossy())
}

fn is_within(folder: &str, path: &str) -> bool {
    Path::new(path).starts_with(folder)
}
