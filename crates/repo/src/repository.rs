//! Finds a repository's directories from the files that git and jj leave at the top of a worktree.

use std::fs;
use std::path::{Path, PathBuf};

use crate::{config, resolve};

/// A repository, as seen from the top of one of its worktrees.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Repository {
    /// The git directory that all its worktrees share, with the objects and the configuration.
    pub(crate) common: PathBuf,
    /// This worktree's git directory, with its HEAD. A jj workspace has none unless it is colocated.
    pub(crate) own: Option<PathBuf>,
    /// The folder that stands for all its worktrees.
    pub(crate) main_root: PathBuf,
}

impl Repository {
    /// The repository whose worktree, jj workspace or bare git directory is exactly this folder.
    pub(crate) fn at(root: &Path) -> Option<Self> {
        Self::of_worktree(root).or_else(|| Self::of_jj_workspace(root)).or_else(|| Self::bare(root))
    }

    /// Whether it was reached through the git directory of a bare repository, and not through a worktree.
    pub(crate) fn is_bare_here(&self) -> bool {
        self.own.as_ref() == Some(&self.common) && is_bare(&self.common)
    }

    fn of_worktree(root: &Path) -> Option<Self> {
        let own = git_directory(root)?;
        let Some(common) = shared_directory(&own) else {
            let common = resolve(&own);
            let main_root = parent_of_dot_git(&common).unwrap_or(root).to_owned();
            return Some(Self { own: Some(common.clone()), common, main_root });
        };
        let main_root = main_root(&common).unwrap_or_else(|| root.to_owned());
        Some(Self { own: Some(own), common, main_root })
    }

    fn of_jj_workspace(root: &Path) -> Option<Self> {
        let mut jj_repository = root.join(".jj").join("repo");
        // In a workspace made by `jj workspace add`, this is a file with the path of the first one's.
        if !jj_repository.metadata().ok()?.is_dir() {
            jj_repository = follow(&jj_repository, "")?;
        }
        let first_workspace = jj_repository.parent()?.parent()?;
        let common = follow(&jj_repository.join("store").join("git_target"), "")?;
        let main_root = main_root(&common).unwrap_or_else(|| first_workspace.to_owned());
        Some(Self { own: None, common, main_root })
    }

    fn bare(root: &Path) -> Option<Self> {
        // A git directory that belongs to a folder above it is found from that folder.
        if !root.join("HEAD").is_file() || !is_bare(root) || main_root(root)? != root {
            return None;
        }
        let root = root.to_owned();
        Some(Self { own: Some(root.clone()), common: root.clone(), main_root: root })
    }
}

/// The folder that holds this git directory, if it has the usual name.
pub(crate) fn parent_of_dot_git(git_directory: &Path) -> Option<&Path> {
    if git_directory.ends_with(".git") { git_directory.parent() } else { None }
}

/// The folder that a shared git directory belongs to. `None` if nothing in it says so.
fn main_root(common: &Path) -> Option<PathBuf> {
    if let Some(parent) = parent_of_dot_git(common) {
        return Some(parent.to_owned());
    }
    // `shop/.bare`, with a file `shop/.git` that names it.
    if let Some(parent) = common.parent()
        && git_directory(parent).is_some_and(|named| named == common)
    {
        return Some(parent.to_owned());
    }
    if common.ends_with(".jj/repo/store/git") {
        return common.ancestors().nth(4).map(Path::to_owned);
    }
    if is_bare(common) {
        return Some(common.to_owned());
    }
    // A submodule's git directory lies in its superproject's, and names its worktree.
    Some(resolve(&common.join(config::core(common, "worktree")?)))
}

/// The git directory that a linked worktree shares with the others. `None` for a main worktree.
fn shared_directory(own: &Path) -> Option<PathBuf> {
    if let Some(common) = follow(&own.join("commondir"), "") {
        return Some(common);
    }
    // The main worktree may have been moved or deleted, and the record of this one with it.
    let records = own.parent()?;
    if records.ends_with("worktrees") && !own.exists() {
        records.parent().map(Path::to_owned)
    } else {
        None
    }
}

/// The git directory that `.git` in this folder is or names.
fn git_directory(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if !dot_git.metadata().ok()?.is_dir() {
        return follow(&dot_git, "gitdir:");
    }
    // Sandboxes leave empty `.git` folders behind, which git passes over too.
    if dot_git.join("HEAD").exists() { Some(dot_git) } else { None }
}

fn is_bare(git_directory: &Path) -> bool {
    config::core(git_directory, "bare").is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

/// The path that a file holds after `prefix`. A relative one starts from the file's folder.
pub(crate) fn follow(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = fs::read_to_string(file).ok()?;
    Some(resolve(&file.parent()?.join(text.strip_prefix(prefix)?.trim())))
}
