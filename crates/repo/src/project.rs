//! Which project a folder belongs to.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::repository::{Repository, follow};
use crate::{config, head};

/// A repository with all its worktrees, or a plain folder, as seen from one folder in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Project {
    /// The top of this worktree, or the plain folder.
    pub root: PathBuf,
    pub(crate) repository: Option<Repository>,
}

/// The kind of folder that a project's root is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// In no repository.
    Plain,
    /// A worktree of git's, which a colocated jj workspace is too.
    Worktree,
    /// A bare repository, or the folder whose `.git` names one.
    Bare,
    /// A jj workspace that git does not know of.
    Jujutsu,
}

impl Project {
    /// The project of a folder, which need not exist any more.
    pub fn of(folder: &Path) -> Self {
        let folder = resolve(folder);
        for root in folder.ancestors() {
            if let Some(repository) = Repository::at(root) {
                return Self { root: root.to_owned(), repository: Some(repository) };
            }
        }
        Self { root: folder, repository: None }
    }

    /// Whether it is anything but a plain folder.
    pub fn is_repository(&self) -> bool {
        self.repository.is_some()
    }

    /// Whether git can say what state the files are in.
    pub fn is_git_worktree(&self) -> bool {
        self.layout() == Layout::Worktree
    }

    /// The kind of folder that its root is.
    pub fn layout(&self) -> Layout {
        match &self.repository {
            None => Layout::Plain,
            Some(repository) if repository.own.is_none() => Layout::Jujutsu,
            Some(repository) if repository.is_bare_here() => Layout::Bare,
            Some(_) => Layout::Worktree,
        }
    }

    /// The folder that stands for all the worktrees, and is the same from each: the main worktree,
    /// the first jj workspace, or a bare repository's folder.
    pub fn main_root(&self) -> &Path {
        self.repository.as_ref().map_or(&self.root, |repository| &repository.main_root)
    }

    /// The git directory that this worktree was added to with `git worktree add`. `None` for any other.
    pub fn linked_to(&self) -> Option<&Path> {
        let repository = self.repository.as_ref()?;
        if *repository.own.as_ref()? == repository.common { None } else { Some(&repository.common) }
    }

    /// The list of what is to be ignored in this clone alone. jj reads it too.
    pub fn exclude_file(&self) -> Option<PathBuf> {
        Some(self.common()?.join("info").join("exclude"))
    }

    /// The branch that this worktree is on, without running git.
    pub fn branch(&self) -> Option<String> {
        let repository = self.repository.as_ref()?;
        // A bare repository's HEAD only names the default branch.
        if repository.is_bare_here() {
            return None;
        }
        head::branch(repository.own.as_ref()?)
    }

    /// The time of this worktree's latest commit, checkout or reset, without running git.
    pub fn head_moved(&self) -> Option<Timestamp> {
        head::last_moved(self.repository.as_ref()?.own.as_ref()?)
    }

    /// The [main root](Self::main_root), then the worktrees that git has a record of, deleted ones included.
    pub fn worktrees(&self) -> Vec<PathBuf> {
        let Some(repository) = &self.repository else { return Vec::new() };
        let mut roots = vec![repository.main_root.clone()];
        for record in repository.common.join("worktrees").read_dir().into_iter().flatten().flatten()
        {
            let dot_git = follow(&record.path().join("gitdir"), "");
            roots.extend(dot_git.as_deref().and_then(Path::parent).map(Path::to_owned));
        }
        roots
    }

    /// Its own worktrees, and those of each repository that encloses one of them.
    pub fn worktrees_with_enclosing(&self) -> BTreeSet<PathBuf> {
        let mut own = self.worktrees();
        own.push(self.root.clone());
        let mut roots = BTreeSet::new();
        for folder in BTreeSet::from_iter(own.iter().flat_map(|root| root.ancestors())) {
            let Some(repository) = Repository::at(folder) else { continue };
            roots
                .extend(Self { root: folder.to_owned(), repository: Some(repository) }.worktrees());
            roots.insert(folder.to_owned());
        }
        roots
    }

    /// The project that has this one as a submodule.
    pub fn superproject(&self) -> Option<Project> {
        self.repository.as_ref()?;
        let top = self.root.ancestors().skip(1).find(|top| top.join(".git").exists())?;
        let submodules = config::settings(&top.join(".gitmodules"), "submodule", "path");
        if !submodules.iter().any(|path| top.join(&path.value) == self.root) {
            return None;
        }
        Some(Self { root: top.to_owned(), repository: Some(Repository::at(top)?) })
    }

    /// The plain folder that was made to hold a bare repository and its worktrees, such as `shop` for
    /// `shop/shop.git` and `shop/main`. A folder that holds other folders too is not one.
    pub(crate) fn container(&self) -> Option<&Path> {
        let repository = self.repository.as_ref()?;
        if repository.main_root != repository.common {
            return None;
        }
        let container = repository.common.parent()?;
        let worktrees = self.worktrees();
        let mut has_worktree = false;
        for child in container.read_dir().ok()?.flatten() {
            let path = child.path();
            let is_hidden = child.file_name().as_encoded_bytes().starts_with(b".");
            if is_hidden || path == repository.common || !path.is_dir() {
                continue;
            }
            if !worktrees.iter().any(|root| root.starts_with(&path)) {
                return None;
            }
            has_worktree = true;
        }
        if has_worktree { Some(container) } else { None }
    }

    /// The git directory that all the repository's worktrees share.
    pub(crate) fn common(&self) -> Option<&Path> {
        Some(&self.repository.as_ref()?.common)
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
