//! Which project a folder belongs to.

use std::fs;
use std::path::{Path, PathBuf};

/// A git repository with all its worktrees, or a plain folder, as seen from one place in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The top of this worktree, or the plain folder.
    pub root: PathBuf,
    /// The `.git` folder that all the repository's worktrees share.
    pub(crate) common: Option<PathBuf>,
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

    /// The top of the main worktree, which stands for all of them.
    pub fn main_root(&self) -> &Path {
        let main = self.common.as_deref().filter(|common| common.ends_with(".git"));
        main.and_then(Path::parent).unwrap_or(&self.root)
    }

    /// The list of what git is to ignore in this clone alone.
    pub fn exclude_file(&self) -> Option<PathBuf> {
        Some(self.common.as_ref()?.join("info").join("exclude"))
    }

    /// The branch that this worktree is on, without running git.
    pub fn branch(&self) -> Option<String> {
        let head = fs::read_to_string(own_folder(&self.root)?.join("HEAD")).ok()?;
        Some(head.trim().strip_prefix("ref: refs/heads/")?.to_owned())
    }

    /// Git writes to this file at each commit, checkout and reset.
    pub fn head_log(&self) -> Option<PathBuf> {
        Some(own_folder(&self.root)?.join("logs").join("HEAD"))
    }

    /// The tops of the repository's worktrees that git has a record of, deleted ones included.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let Some(common) = &self.common else { return Vec::new() };
        let records = common.join("worktrees").read_dir().into_iter().flatten().flatten();
        let linked = records.filter_map(|record| {
            let dot_git = fs::read_to_string(record.path().join("gitdir")).ok()?;
            Some(resolve(record.path().join(dot_git.trim()).parent()?))
        });
        let main = common.parent().filter(|_| common.ends_with(".git"));
        main.map(Path::to_owned).into_iter().chain(linked).collect()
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

/// The worktree's own `.git` folder, if `root` is the top of one.
fn own_folder(root: &Path) -> Option<PathBuf> {
    let dot_git = root.join(".git");
    if dot_git.metadata().ok()?.is_dir() {
        // Sandboxes leave empty `.git` folders behind, which git passes over too.
        return dot_git.join("HEAD").exists().then_some(dot_git);
    }
    // A linked worktree or a submodule has a file that names its own folder inside the shared one.
    Some(root.join(fs::read_to_string(dot_git).ok()?.strip_prefix("gitdir:")?.trim()))
}

/// The shared `.git` folder, if `root` is the top of a worktree.
pub(crate) fn common_folder(root: &Path) -> Option<PathBuf> {
    let own = own_folder(root)?;
    let common =
        fs::read_to_string(own.join("commondir")).map(|relative| own.join(relative.trim()));
    Some(resolve(&common.unwrap_or(own)))
}
