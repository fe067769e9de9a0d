//! Keys by which a store finds a project's checkouts without going through all of them.
//!
//! A checkout is filed under its [`index_keys`](Checkout::index_keys), and a project looks under its
//! [`search_keys`](Checkout::search_keys). If the two are related, they share a key. The reverse does not
//! hold, so what is found still has to pass [`membership`](Checkout::membership).

use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Checkout, Project, remote};

/// What a key is made from. Keys are stored, so these numbers never change.
#[derive(Clone, Copy)]
enum Kind {
    /// A folder's path or a network address.
    Location = 1,
    FolderBirth = 2,
    GitBirth = 3,
    FirstEntry = 4,
    /// A checkout from another machine of which any repository with no network address may be a clone.
    /// A project cannot name its own commits without running git, so it has to look at each of these.
    AnyLocalRepository = 6,
}

impl Checkout {
    /// The keys to file this checkout under, given what is at its path `now`.
    ///
    /// They stay good when its folder is renamed or deleted, gets a `git init`, a worktree or a clone.
    /// They must be made again for a link that did not exist yet and that the other side has no trace of:
    /// a remote that was added later and that some other clone has too, or a `git submodule add` of it.
    pub fn index_keys(&self, now: &Checkout) -> Vec<u64> {
        let mut keys = Keys::default();
        keys.file(self);
        if !self.is_repository() || self.lives_on_in(now) {
            keys.file(now);
            keys.add_lineage(now);
        }
        for superproject in self.superprojects(now) {
            keys.0.extend(superproject.index_keys(&Self::of(superproject.root())));
        }
        keys.finish()
    }

    /// The keys that this project, as it is now, looks under.
    pub fn search_keys(&self) -> Vec<u64> {
        let mut keys = Keys::default();
        keys.add_marks(self);
        if !self.is_repository() {
            return keys.finish();
        }
        keys.add_lineage(self);
        let project = Project::of(self.root());
        for folder in project.worktrees().iter().map(|root| &**root).chain(project.container()) {
            keys.add_folder(folder);
        }
        if self.has_local_source() && !self.is_own_source() {
            keys.add(Kind::AnyLocalRepository, &[]);
        }
        keys.finish()
    }
}

#[derive(Default)]
struct Keys(Vec<u64>);

impl Keys {
    fn file(&mut self, checkout: &Checkout) {
        self.add_marks(checkout);
        let Some(common) = checkout.common() else {
            // Any folder above it may be a plain project, or become a repository.
            for folder in checkout.root().ancestors() {
                self.add_folder(folder);
            }
            return;
        };
        self.add_folder(remote::top(common));
        if common == checkout.main_root()
            && let Some(container) = common.parent()
        {
            self.add_folder(container);
        }
        if checkout.own_commit.is_some() {
            self.add(Kind::AnyLocalRepository, &[]);
        }
    }

    /// The keys that both sides have.
    fn add_marks(&mut self, checkout: &Checkout) {
        self.add_folder(checkout.root());
        if let Some(source) = &checkout.source {
            self.add(Kind::Location, source.as_bytes());
        }
        let marks = [
            (Kind::FolderBirth, checkout.folder_birth),
            (Kind::GitBirth, checkout.git_birth),
            (Kind::FirstEntry, checkout.first_entry),
        ];
        for (kind, mark) in marks {
            if let Some(mark) = mark {
                self.add(kind, &mark.to_le_bytes());
            }
        }
    }

    /// Any repository in a chain of clones becomes its source, if that one loses or gains a remote.
    fn add_lineage(&mut self, checkout: &Checkout) {
        for location in checkout.common().map(remote::lineage).unwrap_or_default() {
            self.add(Kind::Location, location.as_bytes());
        }
    }

    fn add_folder(&mut self, folder: &Path) {
        self.add(Kind::Location, folder.to_string_lossy().as_bytes());
    }

    fn add(&mut self, kind: Kind, bytes: &[u8]) {
        self.0.push(xxh3_64_with_seed(bytes, kind as u64));
    }

    fn finish(mut self) -> Vec<u64> {
        self.0.sort_unstable();
        self.0.dedup();
        self.0
    }
}
