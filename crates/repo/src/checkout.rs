//! Knows a project again: in another worktree or clone, or after it was moved.
//!
//! Its first commit would be the obvious mark, but finding it walks the whole history, and projects
//! begun from one template share it. So it is the last resort, for a place on another machine.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::git::git;
use crate::{Project, objects, remote, resolve};

/// A worktree or a plain folder, with the marks that it had when it was seen. It is stored.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Checkout {
    pub root: String,
    /// The `.git` folder that its worktrees share, if it is in a repository.
    common: Option<String>,
    /// What it was cloned from, or else the repository itself.
    source: Option<String>,
    /// These two last through a rename, and no copy has them.
    folder_birth: Option<u64>,
    git_birth: Option<u64>,
    /// The first entry in HEAD's log, hashed. It lasts through a move to another disk.
    first_entry: Option<u64>,
    /// Only a place that has been sent to another machine has it.
    #[serde(skip_serializing_if = "Option::is_none")]
    first_commit: Option<String>,
}

/// How a place stands to a project, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    SameWorktree,
    /// Another worktree or another clone.
    OtherWorktree,
    Unrelated,
}

impl Checkout {
    /// The place of a folder, which need not exist any more.
    pub fn of(folder: &Path) -> Self {
        let text = |path: &Path| path.to_string_lossy().into_owned();
        // A path from another system, such as `C:\shop` on Linux, would be read as a relative one.
        if !folder.is_absolute() {
            return Self { root: text(folder), ..Self::default() };
        }
        let Project { root, common } = Project::of(folder);
        Self {
            folder_birth: birth(&root),
            root: text(&root),
            source: common.as_deref().map(remote::source),
            git_birth: common.as_deref().and_then(birth),
            first_entry: common.as_deref().and_then(first_entry),
            common: common.as_deref().map(text),
            first_commit: None,
        }
    }

    /// For another machine, where its other marks mean nothing and its clone may have another source.
    #[must_use]
    pub fn with_first_commit(mut self) -> Self {
        if self.first_commit.is_none()
            && self.is_repository()
            && self.lives_on_in(&Self::of(self.root()))
        {
            let ids =
                git(self.root(), &["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]);
            self.first_commit = ids.ok().and_then(|ids| Some(ids.lines().next()?.to_owned()));
        }
        self
    }

    /// Of a repository that is gone, a transcript may still give the remote.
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

    /// What people call the project: the name of its main worktree's folder.
    pub fn name(&self) -> &str {
        let common =
            self.common.as_deref().map(Path::new).filter(|common| common.ends_with(".git"));
        let folder = common.and_then(Path::parent).unwrap_or(self.root());
        folder.file_name().and_then(|name| name.to_str()).unwrap_or(&self.root)
    }

    /// Whether it was cloned from this address.
    pub fn is_clone_of(&self, url: &str) -> bool {
        self.source.is_some() && self.source == remote::address(url)
    }

    pub fn is_repository(&self) -> bool {
        self.common.is_some()
    }

    /// Its folder, its repository's, and what that was cloned from.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [Some(&self.root), self.common.as_ref(), self.source.as_ref()]
            .into_iter()
            .flatten()
            .map(|name| &**name)
    }

    /// A file's path from the top of this place, with forward slashes.
    pub fn relative(&self, file: &Path) -> Option<String> {
        // Git tracks a link as a link, so the file's own name is not resolved.
        let file = resolve(file.parent()?).join(file.file_name()?);
        Some(file.strip_prefix(self.root()).ok()?.to_str()?.replace(std::path::MAIN_SEPARATOR, "/"))
    }

    /// How a place that was seen at some time stands to this one, which is as it is now.
    pub fn relation(&self, then: &Checkout) -> Relation {
        if self == then {
            Relation::SameWorktree
        } else {
            self.relation_given(then, &Self::of(then.root()))
        }
    }

    /// The same, for a caller who has found out what is `now` at the other's path.
    pub fn relation_given(&self, then: &Checkout, now: &Checkout) -> Relation {
        let is_same =
            |mark: fn(&Checkout) -> Option<u64>| mark(then).is_some() && mark(then) == mark(self);
        if then.is_repository() && !then.lives_on_in(now) {
            let is_moved = is_same(|checkout| checkout.first_entry) && !then.common_exists();
            return match () {
                () if is_same(|checkout| checkout.folder_birth) => Relation::SameWorktree,
                () if is_same(|checkout| checkout.git_birth) || is_moved => Relation::OtherWorktree,
                () if then.source == self.source && !then.was_replaced() => Relation::OtherWorktree,
                () if self.shares_history_with(then) => Relation::OtherWorktree,
                () => Relation::Unrelated,
            };
        }
        let is_worktree = || {
            let worktrees = Project::of(self.root()).worktrees();
            !now.root().exists() && worktrees.iter().any(|root| now.root().starts_with(root))
        };
        match (self.is_repository(), now.is_repository()) {
            _ if is_same(|checkout| checkout.folder_birth) => Relation::SameWorktree,
            (false, false) if now.root().starts_with(self.root()) => Relation::SameWorktree,
            (true, true) if now.root == self.root => Relation::SameWorktree,
            (true, true) if now.source == self.source || self.shares_history_with(then) => {
                Relation::OtherWorktree
            }
            (true, false) if then.source == self.source || is_worktree() => Relation::OtherWorktree,
            _ => Relation::Unrelated,
        }
    }

    /// Whether what is at its path now is the same project, rather than nothing or a namesake.
    fn lives_on_in(&self, now: &Checkout) -> bool {
        let differ = |a: Option<u64>, b: Option<u64>| a.zip(b).is_some_and(|(a, b)| a != b);
        let is_other = differ(self.folder_birth, now.folder_birth)
            && differ(self.first_entry, now.first_entry)
            && (self.source != now.source || self.is_own_source());
        now.root == self.root && now.is_repository() && !is_other
    }

    /// It counts only where one of them has no address on a network to go by.
    fn shares_history_with(&self, then: &Checkout) -> bool {
        let is_local = |checkout: &Checkout| {
            checkout.source.as_ref().is_some_and(|source| {
                source.starts_with(['/', '\\']) || source.get(1..2) == Some(":")
            })
        };
        let known = self.common.as_ref().zip(then.first_commit.as_ref());
        (is_local(self) || is_local(then))
            && known.is_some_and(|(common, id)| objects::has(Path::new(common), id))
    }

    fn is_own_source(&self) -> bool {
        self.common.as_ref().map(|common| remote::top(Path::new(common)))
            == self.source.as_ref().map(PathBuf::from)
    }

    fn common_exists(&self) -> bool {
        self.common.as_ref().is_some_and(|common| Path::new(common).exists())
    }

    /// Whether its source is its own path, where another repository stands now.
    fn was_replaced(&self) -> bool {
        let now = self.common.as_ref().and_then(|common| birth(Path::new(common)));
        self.is_own_source() && now.is_some() && now != self.git_birth
    }
}

fn birth(folder: &Path) -> Option<u64> {
    let metadata = folder.metadata().ok()?;
    let born = metadata.created().ok()?.duration_since(UNIX_EPOCH).ok()?;
    // The clock of a file system ticks only every few milliseconds.
    #[cfg(unix)]
    let born = (born, std::os::unix::fs::MetadataExt::ino(&metadata));
    Some(xxh3_64(format!("{born:?}").as_bytes()))
}

fn first_entry(common: &Path) -> Option<u64> {
    let log = File::open(common.join("logs").join("HEAD")).ok()?;
    Some(xxh3_64(&BufReader::new(log).split(b'\n').next()?.ok()?))
}
