//! Finds the repository of a folder that was gone before it was first seen, by a commit that was made there.
//!
//! Having the commit is not enough. A short id can match by chance, and every project that was cloned
//! from a template has the template's commits.

use std::collections::HashSet;
use std::path::Path;

use jiff::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use crate::Checkout;
use crate::git::git;
use crate::head::first_moved;
use crate::log::{COMMIT_FORMAT, Commit};
use crate::objects::{Objects, is_id};

/// A commit as git confirms it: `[main 1a2b3c4] Fix the total`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PrintedCommit<'a> {
    /// Usually abbreviated.
    pub id: &'a str,
    /// It may have been cut short.
    pub subject: &'a str,
}

impl<'a> PrintedCommit<'a> {
    /// Reads the line that `git commit` prints, or one of `git log --oneline`.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (id, subject) = match line.strip_prefix('[') {
            Some(line) => {
                let (branch_and_id, subject) = line.split_once("] ")?;
                (branch_and_id.rsplit(' ').next()?, subject)
            }
            None => {
                let (id, rest) = line.split_once(' ')?;
                let decorated = rest.strip_prefix("(HEAD").and_then(|rest| rest.split_once(") "));
                (id, decorated.map_or(rest, |(_, subject)| subject))
            }
        };
        let subject = subject.trim().trim_end_matches('…');
        if subject.is_empty() || !is_id(id) {
            return None;
        }
        Some(Self { id, subject })
    }
}

impl Checkout {
    /// Whether it is a folder that was already gone when it was first seen, with no repository above it.
    pub fn is_lost(&self) -> bool {
        !self.is_repository()
            && self.source.is_none()
            && self.root().is_absolute()
            && !self.root().exists()
    }
}

/// A repository that is looking for its lost folders.
pub struct Adopter<'a> {
    checkout: &'a Checkout,
    common: &'a Path,
    objects: Objects,
}

impl<'a> Adopter<'a> {
    /// `None` for a plain folder.
    pub fn new(checkout: &'a Checkout) -> Option<Self> {
        let common = checkout.common()?;
        Some(Self { checkout, common, objects: Objects::of(common) })
    }

    /// Whether the repository has an object whose id starts so. It does not start git.
    pub fn has_object(&self, id: &str) -> bool {
        self.objects.has(id)
    }

    /// The record that a lost folder would have had as a checkout of this repository, if one of the
    /// commits that were made there shows that it was one. Git is started only for an id that matches.
    ///
    /// `edited` are the absolute paths of files that were changed there. They show where its top was.
    pub fn adopt(
        &self,
        lost: &Path,
        commits: &[PrintedCommit<'_>],
        edited: &[&str],
    ) -> Option<Checkout> {
        for printed in commits {
            let Some(commit) = self.find_commit(printed) else { continue };
            let top = top_of(lost, &commit, edited);
            let root = top.unwrap_or(lost);
            let own_reflog = git(self.checkout.root(), &reflog("HEAD")).ok();
            let is_this_worktree = logs_making_of(own_reflog, &commit);
            if !is_this_worktree && !self.is_origin_of(&commit, root) {
                continue;
            }
            let root = root.to_string_lossy().into_owned();
            let folder_birth = match self.checkout.folder_birth {
                // It was renamed, and the session's paths can be followed to where they are now.
                Some(birth) if is_this_worktree && top.is_some() => birth,
                // With no birth at all, whatever comes to stand at the lost path would be taken for it.
                _ => xxh3_64(root.as_bytes()),
            };
            return Some(Checkout {
                root,
                folder_birth: Some(folder_birth),
                ..self.checkout.clone()
            });
        }
        None
    }

    fn find_commit(&self, printed: &PrintedCommit<'_>) -> Option<Commit> {
        if !self.has_object(printed.id) {
            return None;
        }
        let revision = format!("{}^{{commit}}", printed.id);
        let log = [&["log", "--no-show-signature", "-1"][..], &COMMIT_FORMAT, &[&revision, "--"]];
        let commit = Commit::parse_all(&self.git(&log.concat())?).pop()?;
        if commit.subject.starts_with(printed.subject) { Some(commit) } else { None }
    }

    /// Whether a commit was made in one of the repository's worktrees or clones, rather than inherited.
    fn is_origin_of(&self, commit: &Commit, lost_root: &Path) -> bool {
        let has_same_name = lost_root.file_name().is_some_and(|name| name == self.checkout.name());
        if has_same_name || logs_making_of(self.git(&reflog("--all")), commit) {
            return true;
        }
        // A branch's log is deleted with it. What is left is to rule out the ways of inheriting a commit.
        let came_with_clone = began(self.common).is_none_or(|began| began >= commit.committed);
        !came_with_clone && !self.is_from_other_remote(commit)
    }

    /// Whether a remote other than `origin` has it, as one does that brings a template's updates.
    fn is_from_other_remote(&self, commit: &Commit) -> bool {
        let list =
            ["for-each-ref", "--format=%(refname)", "--contains", &commit.id, "refs/remotes"];
        self.git(&list)
            .is_none_or(|names| names.lines().any(|name| !name.starts_with("refs/remotes/origin/")))
    }

    /// Runs git in the git directory, which also works for a bare repository and for jj's.
    fn git(&self, arguments: &[&str]) -> Option<String> {
        git(self.common, &[&["--git-dir=."], arguments].concat()).ok()
    }
}

/// The vanished folder at or above `lost` from which most paths of the commit lead to edited files.
fn top_of<'a>(lost: &'a Path, commit: &Commit, edited: &[&str]) -> Option<&'a Path> {
    let edited: HashSet<&Path> = edited.iter().map(Path::new).collect();
    let matches =
        |top: &Path| commit.files.iter().filter(|path| edited.contains(&*top.join(path))).count();
    let vanished = lost.ancestors().take_while(|top| !top.exists());
    vanished.filter(|top| matches(top) > 0).max_by_key(|top| matches(top))
}

/// The arguments that list each move of these references as a commit's id and the reason.
pub(crate) fn reflog(references: &str) -> [&str; 6] {
    ["log", "--no-show-signature", "--walk-reflogs", "--format=%H %gs", references, "--"]
}

/// Whether a [`reflog`] has the `git commit` that made this commit.
fn logs_making_of(reflog: Option<String>, commit: &Commit) -> bool {
    let making = format!("{} commit", commit.id);
    reflog.is_some_and(|reflog| reflog.lines().any(|line| line.starts_with(&making)))
}

/// The earliest time at which the repository is known to have existed, to the second.
fn began(common: &Path) -> Option<Timestamp> {
    let created = common.metadata().and_then(|metadata| metadata.created()).ok();
    let created = created.and_then(|time| Timestamp::try_from(time).ok());
    let earliest = created.into_iter().chain(first_moved(common)).min()?;
    Timestamp::from_second(earliest.as_second()).ok()
}
