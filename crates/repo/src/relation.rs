//! Decides whether a checkout that was seen earlier is part of a project.
//!
//! Three checkouts take part. `self` is the project as it is now, `then` is the record of a folder as it
//! was seen, and `now` is whatever stands at that folder's path today. Each way in which they can be
//! related needs a key in [`keys`](crate::keys), or the store will not offer the checkout.

use std::path::Path;

use crate::checkout::birth;
use crate::objects::Objects;
use crate::{Checkout, Project, remote};

/// How a checkout stands to a project, nearest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Relation {
    SameWorktree,
    /// Another worktree or another clone.
    OtherWorktree,
    Unrelated,
}

impl Checkout {
    /// Whether `then` is this project, and if so whether it is this worktree.
    pub fn relation(&self, then: &Checkout) -> Relation {
        if self == then {
            return Relation::SameWorktree;
        }
        self.relation_given(then, &Self::of(then.root()))
    }

    /// Like [`relation`](Self::relation), for a caller that knows what is `now` at the other's path.
    pub fn relation_given(&self, then: &Checkout, now: &Checkout) -> Relation {
        if marks_match(self.folder_birth, then.folder_birth) {
            // The very same folder, whatever it is called today.
            Relation::SameWorktree
        } else if then.is_repository() && !then.lives_on_in(now) {
            self.relation_by_marks(then)
        } else if now.is_repository() {
            self.relation_to_repository(then, now)
        } else {
            self.relation_to_folder(then, now)
        }
    }

    /// How the sessions of a checkout stand to this project.
    ///
    /// It is wider than [`relation_given`](Self::relation_given). Work in a submodule counts as its
    /// superproject's too, and work in the folder around a bare repository and its worktrees as that
    /// repository's. Those are not the same project, since their paths start from another root.
    pub fn membership(&self, then: &Checkout, now: &Checkout) -> Relation {
        let mut relation = self.relation_given(then, now);
        for superproject in then.superprojects(now) {
            relation = relation.min(self.relation(superproject));
        }
        if relation == Relation::Unrelated && (self.lies_in(now) || now.lies_in(self)) {
            return Relation::OtherWorktree;
        }
        relation
    }

    /// Whether a repository on another machine may be this one, or just as well another from the same template:
    /// they have their first commit in common, or only their origin. Two different network addresses leave no doubt.
    pub fn may_be(&self, then: &Checkout) -> bool {
        if self.has_local_source() || then.has_local_source() {
            self.has_any_commit(then.first_commit.as_slice())
        } else {
            self.source == then.source && self.may_share_only_template(then)
        }
    }

    /// Whether two records are of one repository or plain folder by their marks alone, on whichever machine that is.
    pub fn records_same(&self, other: &Checkout) -> bool {
        marks_match(self.git_birth, other.git_birth)
            || (self.root == other.root && self.folder_birth == other.folder_birth)
    }

    /// For a repository that has left its path. Only its marks say what became of it.
    fn relation_by_marks(&self, then: &Checkout) -> Relation {
        let was_renamed = marks_match(self.git_birth, then.git_birth);
        // A copy has the same log, so this counts only if the original is gone, and not if it is on another machine.
        let changed_disks = marks_match(self.first_entry, then.first_entry)
            && !then.is_foreign()
            && !then.common().is_some_and(Path::exists);
        // One path on two machines need not hold the same thing.
        let is_source_comparable = !then.is_foreign() || !then.has_local_source();
        let is_clone = self.source == then.source
            && is_source_comparable
            && !then.was_replaced()
            && !self.may_share_only_template(then);
        if was_renamed || changed_disks || is_clone || self.was_cloned_from(then) {
            Relation::OtherWorktree
        } else {
            Relation::Unrelated
        }
    }

    /// For a folder that is in a repository now: the one that it was in, or one made since.
    fn relation_to_repository(&self, then: &Checkout, now: &Checkout) -> Relation {
        if !self.is_repository() {
            Relation::Unrelated
        } else if self.root == now.root {
            Relation::SameWorktree
        } else if self.source == now.source || self.was_cloned_from(then) {
            Relation::OtherWorktree
        } else {
            Relation::Unrelated
        }
    }

    /// For a folder that was never seen in a repository, perhaps because it was gone by then.
    fn relation_to_folder(&self, then: &Checkout, now: &Checkout) -> Relation {
        if self.is_repository() {
            if self.source == then.source || self.had_worktree_around(now.root()) {
                return Relation::OtherWorktree;
            }
        } else if now.root().starts_with(self.root()) {
            return Relation::SameWorktree;
        }
        Relation::Unrelated
    }

    /// Whether what is at its path now is the same repository, rather than nothing or a namesake.
    pub(crate) fn lives_on_in(&self, now: &Checkout) -> bool {
        let is_namesake = marks_differ(self.folder_birth, now.folder_birth)
            && marks_differ(self.first_entry, now.first_entry)
            && (self.source != now.source || self.is_own_source());
        now.root == self.root && now.is_repository() && !is_namesake
    }

    /// The checkouts that have it as a submodule at any depth, as they were seen and as they are.
    pub(crate) fn superprojects<'a>(&'a self, now: &'a Checkout) -> Vec<&'a Checkout> {
        let chain = |checkout: &'a Checkout| {
            std::iter::successors(checkout.superproject.as_deref(), |top| {
                top.superproject.as_deref()
            })
        };
        let mut superprojects: Vec<&Checkout> = chain(self).collect();
        if self.superproject != now.superproject && (!self.is_repository() || self.lives_on_in(now))
        {
            superprojects.extend(chain(now));
        }
        superprojects
    }

    /// Whether it has no network address to go by.
    pub(crate) fn has_local_source(&self) -> bool {
        self.source
            .as_ref()
            .is_some_and(|source| source.starts_with(['/', '\\']) || source.get(1..2) == Some(":"))
    }

    /// Whether the other is the plain folder that holds just this bare repository and its worktrees.
    fn lies_in(&self, folder: &Checkout) -> bool {
        !folder.is_repository()
            && self.common().and_then(Path::parent) == Some(folder.root())
            && Project::of(self.root()).container() == Some(folder.root())
    }

    /// Whether the folder went with a worktree that was deleted, and that git still has a record of.
    fn had_worktree_around(&self, folder: &Path) -> bool {
        !folder.exists()
            && Project::of(self.root()).worktrees().iter().any(|root| folder.starts_with(root))
    }

    /// Whether it is a clone, by way of a folder or a git bundle, that has what was last committed in a repository
    /// on another machine. Two projects from one template have only the template's commits in common.
    fn was_cloned_from(&self, then: &Checkout) -> bool {
        self.has_local_source()
            && !self.is_own_source()
            && self.has_any_commit(then.own_commit.as_slice())
    }

    /// Whether the origin that it shares with a repository on another machine may be a template's, which both have
    /// kept: they are named neither alike nor after it, and that one has commits of its own of which this one has none.
    fn may_share_only_template(&self, then: &Checkout) -> bool {
        let origin = self.source.as_deref().and_then(|source| source.rsplit('/').next());
        let has_origins_name = |checkout: &Checkout| {
            origin.is_some_and(|name| name.eq_ignore_ascii_case(checkout.name()))
        };
        !then.sampled_commits.is_empty()
            && !self.name().eq_ignore_ascii_case(then.name())
            && !has_origins_name(self)
            && !has_origins_name(then)
            && !self.has_any_commit(&then.sampled_commits)
    }

    fn has_any_commit(&self, ids: &[String]) -> bool {
        let Some(common) = self.common() else { return false };
        if ids.is_empty() {
            return false;
        }
        let objects = Objects::of(common);
        ids.iter().any(|id| objects.has(id))
    }

    /// Whether it is no clone.
    pub(crate) fn is_own_source(&self) -> bool {
        self.common().map(remote::top) == self.source.as_deref().map(Path::new)
    }

    /// Whether its source is its own path, where another repository stands now.
    fn was_replaced(&self) -> bool {
        let git_birth_now = self.common().and_then(birth);
        self.is_own_source() && git_birth_now.is_some() && git_birth_now != self.git_birth
    }
}

/// Whether both marks are known, and equal.
fn marks_match(a: Option<u64>, b: Option<u64>) -> bool {
    a.is_some() && a == b
}

/// Whether both marks are known, and unequal.
fn marks_differ(a: Option<u64>, b: Option<u64>) -> bool {
    a.is_some() && b.is_some() && a != b
}
