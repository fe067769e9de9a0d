//! Which project a folder belongs to.

use std::fs;
use std::path::{Path, PathBuf};

/// A git repository with all its worktrees, or a plain folder, as seen from one place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The top of this worktree, or the plain folder.
    pub root: PathBuf,
    /// The `.git` folder that all the repository's worktrees share.
    common: Option<PathBuf>,
}

/// How a folder stands to a project, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    SameWorktree,
    OtherWorktree,
    Unrelated,
}

impl Project {
    /// The project of a folder, which need not exist any more.
    pub fn of(folder: &Path) -> Self {
        let folder = resolve(folder);
        let repository = folder.ancestors().find_map(|root| Some((root, common_folder(root)?)));
        match repository {
            Some((root, common)) => Self { root: root.to_owned(), common: Some(common) },
            None => Self { root: folder, common: None },
        }
    }

    pub fn is_repository(&self) -> bool {
        self.common.is_some()
    }

    /// How a session that started in `folder` stands to this project.
    pub fn relation(&self, folder: &Path) -> Relation {
        // A path from another system, such as `C:\shop` on Linux, would be read as a relative one.
        if !folder.is_absolute() {
            return Relation::Unrelated;
        }
        let other = Self::of(folder);
        match (&self.common, &other.common) {
            (None, None) if other.root.starts_with(&self.root) => Relation::SameWorktree,
            (Some(_), Some(_)) if self.root == other.root => Relation::SameWorktree,
            (Some(common), Some(others)) if common == others => Relation::OtherWorktree,
            (Some(common), None) if worktrees(common).any(|root| other.root.starts_with(root)) => {
                Relation::OtherWorktree
            }
            _ => Relation::Unrelated,
        }
    }
}

/// The path with the links resolved in as much of it as still exists.
pub fn resolve(path: &Path) -> PathBuf {
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(dunce::canonicalize(existing).ok()?.components().chain(rest.components()).collect())
    });
    resolved.unwrap_or_else(|| path.to_owned())
}

/// The shared `.git` folder, if `root` is the top of a worktree.
fn common_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        // Sandboxes leave empty `.git` folders behind, which git passes over too.
        return dot_git.join("HEAD").exists().then(|| resolve(&dot_git));
    }
    // A linked worktree or a submodule has a file that names its own folder inside the shared one.
    let own = root.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim());
    let common =
        fs::read_to_string(own.join("commondir")).map(|relative| own.join(relative.trim()));
    Some(resolve(&common.unwrap_or(own)))
}

/// The linked worktrees that git still has a record of, deleted ones included.
fn worktrees(common: &Path) -> impl Iterator<Item = PathBuf> {
    common.join("worktrees").read_dir().into_iter().flatten().flatten().filter_map(|record| {
        let dot_git = fs::read_to_string(record.path().join("gitdir")).ok()?;
        Some(resolve(record.path().join(dot_git.trim()).parent()?))
    })
}
