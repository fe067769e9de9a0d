//! A record of a project's folder, by which it is known again after it was moved or removed.
//!
//! A repository's first commit would be the obvious mark, but finding it walks the whole history, and
//! projects begun from one template share it. So it only shows which checkout on another machine may be the same.

use std::collections::HashSet;
use std::path::Path;
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::adoption::reflog;
use crate::git::git;
use crate::repository::parent_of_dot_git;
use crate::{Project, head, remote, resolve};

/// The most commits that a record names as its own.
const MAX_SAMPLED_COMMITS: usize = 16;

/// How many digits of their ids it keeps.
const SAMPLED_DIGITS: usize = 12;

/// A worktree or a plain folder, with the marks that it had when it was seen.
///
/// It is stored and sent as JSON, so a field is never renamed, and a new one must be optional.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    pub root: String,
    /// The git directory that its worktrees share, if it is in a repository.
    pub(crate) common: Option<String>,
    /// The first repository in its chain of clones, which may be itself: `host/path`, or a folder.
    pub(crate) source: Option<String>,
    /// A fingerprint of the root's creation, which lasts through a rename and which no copy has.
    pub(crate) folder_birth: Option<u64>,
    /// The same of the shared git directory.
    pub(crate) git_birth: Option<u64>,
    /// A fingerprint of the first entry in HEAD's log, which lasts through a move to another disk.
    pub(crate) first_entry: Option<u64>,
    /// The id of its first commit, if the checkout has been sent to another machine.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) first_commit: Option<String>,
    /// The id of the latest commit that was made in it, if it has been sent and is no clone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) own_commit: Option<String>,
    /// The short ids of some commits that were made in it, if it has been sent and has a network address.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) sampled_commits: Vec<String>,
    /// The project's main root, unless that is simply the folder that holds `.git`, or this one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) main_root: Option<String>,
    /// The checkout that has this one as a submodule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) superproject: Option<Box<Checkout>>,
}

impl Checkout {
    /// The checkout that a folder is in. The folder need not exist any more.
    pub fn of(folder: &Path) -> Self {
        // A path from another system, such as `C:\shop` on Linux, would be read as a relative one.
        if !folder.is_absolute() {
            return Self { root: text(folder), ..Self::default() };
        }
        Self::of_project(&Project::of(folder))
    }

    fn of_project(project: &Project) -> Self {
        let root = &project.root;
        let mut checkout = Self { root: text(root), folder_birth: birth(root), ..Self::default() };
        let Some(common) = project.common() else { return checkout };
        checkout.common = Some(text(common));
        checkout.source = remote::lineage(common).pop();
        checkout.git_birth = birth(common);
        checkout.first_entry = head::first_log_line(common).map(|line| xxh3_64(&line));
        if checkout.main_root() != project.main_root() {
            checkout.main_root = Some(text(project.main_root()));
        }
        checkout.superproject = project.superproject().map(|top| Box::new(Self::of_project(&top)));
        checkout
    }

    /// Adds the marks for another machine, where the others mean nothing and a clone may have another source.
    #[must_use]
    pub fn portable(mut self) -> Self {
        if self.is_foreign() || !self.is_repository() || !self.lives_on_in(&Self::of(self.root())) {
            return self;
        }
        let ask = |arguments: &[&str]| git(self.root(), arguments).unwrap_or_default();
        let roots = ask(&["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]);
        let first_commit = roots.lines().next().map(str::to_owned);
        if self.is_own_source() {
            self.own_commit = commits_made(&ask(&reflog("HEAD"))).next().map(str::to_owned);
        } else if !self.has_local_source() {
            self.sampled_commits = sample(commits_made(&ask(&reflog("--all"))));
        }
        self.first_commit = first_commit;
        self
    }

    /// Whether it is a repository's record that came by a sync.
    pub fn is_foreign(&self) -> bool {
        self.first_commit.is_some()
    }

    /// Takes the remote that a transcript recorded as the source, if the folder is gone.
    #[must_use]
    pub fn or_cloned_from(mut self, url: Option<&str>) -> Self {
        if !self.is_repository() && !self.root().exists() {
            self.source = url.and_then(remote::address);
        }
        self
    }

    pub fn root(&self) -> &Path {
        Path::new(&self.root)
    }

    /// The project's name: that of its main root, without the `.git` that a bare repository's ends in.
    pub fn name(&self) -> &str {
        let main_root = self.main_root();
        let Some(name) = main_root.file_name().and_then(|name| name.to_str()) else {
            return &self.root;
        };
        let is_git_directory = self.common() == Some(main_root);
        if is_git_directory { name.strip_suffix(".git").unwrap_or(name) } else { name }
    }

    /// Whether it was cloned from this address.
    pub fn is_clone_of(&self, url: &str) -> bool {
        self.source.is_some() && self.source == remote::address(url)
    }

    /// Whether it is anything but a plain folder.
    pub fn is_repository(&self) -> bool {
        self.common.is_some()
    }

    /// Its root, its git directory and its source.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [Some(&*self.root), self.common.as_deref(), self.source.as_deref()].into_iter().flatten()
    }

    /// A file's path from the root, with forward slashes. `None` if it lies outside.
    pub fn relative(&self, file: &Path) -> Option<String> {
        // Git tracks a link as a link, so the file's own name is not resolved.
        let file = resolve(file.parent()?).join(file.file_name()?);
        Some(file.strip_prefix(self.root()).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    pub(crate) fn common(&self) -> Option<&Path> {
        self.common.as_deref().map(Path::new)
    }

    pub(crate) fn main_root(&self) -> &Path {
        match &self.main_root {
            Some(main_root) => Path::new(main_root),
            None => self.common().and_then(parent_of_dot_git).unwrap_or(self.root()),
        }
    }
}

/// A fingerprint of when a folder was created. `None` where the file system does not record it.
pub fn birth(folder: &Path) -> Option<u64> {
    let metadata = folder.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    // The clock of a file system ticks only every few milliseconds.
    #[cfg(unix)]
    let born = (born, std::os::unix::fs::MetadataExt::ino(&metadata));
    Some(xxh3_64(format!("{born:?}").as_bytes()))
}

/// The commits that a [`reflog`] shows being made, the latest first.
fn commits_made(reflog: &str) -> impl DoubleEndedIterator<Item = &str> {
    reflog.lines().filter_map(|line| {
        let (id, reason) = line.split_once(' ')?;
        if reason.starts_with("commit") { Some(id) } else { None }
    })
}

/// Short ids from all through a history, since another clone may lack the latest commits and any that were squashed.
fn sample<'a>(latest_first: impl DoubleEndedIterator<Item = &'a str>) -> Vec<String> {
    let mut known = HashSet::new();
    let ids = Vec::from_iter(latest_first.rev().filter(|id| known.insert(*id)));
    let step = ids.len().div_ceil(MAX_SAMPLED_COMMITS).max(1);
    ids.iter().step_by(step).map(|id| id.chars().take(SAMPLED_DIGITS).collect()).collect()
}

fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
