//! The law of keys: a project finds every checkout that is related to it, and as a rule no other.

use std::fs;

use fastrand::Rng;
use segue_repo::{Checkout, Relation};

use crate::Disk;

/// A checkout as a store has it.
struct Filed {
    checkout: Checkout,
    keys: Vec<u64>,
}

/// A disk that changes at random, and the checkouts that were seen on it along the way.
struct History {
    disk: Disk,
    random: Rng,
    /// Every folder that there has been.
    folders: Vec<String>,
    filed: Vec<Filed>,
    steps: Vec<String>,
}

impl History {
    fn new(seed: u64) -> Self {
        let history = Self {
            disk: Disk::new(),
            random: Rng::with_seed(seed),
            folders: vec!["code/first".into(), "code/notes".into(), "code/notes/old".into()],
            filed: Vec::new(),
            steps: Vec::new(),
        };
        history.disk.repository("code/first");
        history.disk.make_folder("code/notes/old");
        history
    }

    /// Makes one change. One that does not fit the folder fails and changes nothing.
    fn change(&mut self) {
        let disk = &self.disk;
        let number = self.steps.len();
        let old = self.random.choice(&self.folders).expect("there are some").clone();
        if !disk.path(&old).is_dir() {
            return;
        }
        let mut new = format!("code/{number}");
        let old_path = disk.path(&old).display().to_string();
        let new_path = disk.path(&new).display().to_string();
        let action = self.random.u8(0..11);
        match action {
            0 => disk.repository(&new),
            1 => {
                new = format!("{old}/{number}");
                disk.make_folder(&new);
            }
            2 if !disk.checkout(&old).is_repository() => disk.repository(&old),
            3 => _ = disk.try_git("", &format!("clone -q --template= {old_path} {new_path}")),
            4 => _ = disk.try_git(&old, &format!("worktree add -q --detach {new_path}")),
            5 => fs::rename(old_path, new_path).expect("it can be renamed"),
            6 => fs::remove_dir_all(old_path).expect("it can be removed"),
            7 => _ = disk.try_git(&old, &format!("remote add origin git@example.com:{number}")),
            8 => {
                disk.try_git(&new, &format!("clone -q --template= --bare {old_path} shop.git"));
                disk.try_git(&new, "--git-dir=shop.git worktree add -q --detach main");
                self.folders.push(format!("{new}/main"));
            }
            9 => {
                disk.repository(&new);
                disk.try_git(&new, &format!("submodule add -q {old_path} lib"));
                self.folders.push(format!("{new}/lib"));
            }
            _ => {
                // Another project takes its place.
                fs::rename(old_path, new_path).expect("it can be renamed");
                disk.repository(&old);
            }
        }
        self.steps.push(format!("{action}: {old}, {new}"));
        self.folders.push(new);
    }

    fn file_some(&mut self) {
        for _ in 0..3 {
            let folder = self.random.choice(&self.folders).expect("there are some");
            let mut checkout = self.disk.checkout(folder);
            if self.random.u8(0..8) == 0 {
                checkout = checkout.portable();
            }
            let keys = checkout.index_keys(&Checkout::of(checkout.root()));
            self.filed.push(Filed { checkout, keys });
        }
    }

    /// Checks the law for each pair, and returns how many were related.
    fn check(&self, seed: u64) -> usize {
        let mut related = 0;
        let folders = self.folders.iter().filter(|folder| self.disk.path(folder).is_dir());
        let projects = folders.map(|folder| self.disk.checkout(folder));
        let projects: Vec<_> = projects.map(|here| (here.search_keys(), here)).collect();
        for Filed { checkout: then, keys } in &self.filed {
            let now = Checkout::of(then.root());
            let fresh_keys = then.index_keys(&now);
            for (wanted, here) in &projects {
                let membership = here.membership(then, &now);
                assert!(membership <= here.relation_given(then, &now));
                if membership == Relation::Unrelated {
                    continue;
                }
                related += 1;
                for keys in [keys, &fresh_keys] {
                    assert!(
                        keys.iter().any(|key| wanted.contains(key)),
                        "seed {seed}: {here:#?} misses {then:#?}, now {now:#?}, after {:#?}",
                        self.steps
                    );
                }
            }
        }
        related
    }
}

#[test]
fn a_related_checkout_shares_a_key_whatever_has_changed_since_it_was_filed() {
    let mut related = 0;
    for seed in 0..12 {
        let mut history = History::new(seed);
        for _ in 0..12 {
            history.file_some();
            history.change();
            related += history.check(seed);
        }
    }
    assert!(related > 1000, "only {related} pairs were related");
}

#[test]
fn unrelated_projects_share_no_key() {
    let disk = Disk::new();
    let folders = ["code/shop", "code/blog", "old/shop", "code/notes", "code/drafts", "code/gone"];
    for folder in &folders[..3] {
        disk.repository(folder);
    }
    disk.git("code/blog", "remote add origin git@example.com:acme/blog");
    disk.make_folder("code/notes");
    disk.make_folder("code/drafts");
    for here in folders {
        let wanted = disk.checkout(here).search_keys();
        for other in folders {
            let then = disk.checkout(other);
            let is_found = then.index_keys(&then).iter().any(|key| wanted.contains(key));
            assert_eq!(is_found, here == other, "{here} and {other}");
        }
    }
}

#[test]
fn a_remote_that_was_added_later_is_a_key_once_the_checkout_is_filed_again() {
    let disk = Disk::new();
    disk.repository("shop");
    disk.repository("copy");
    let then = disk.checkout("shop");
    for folder in ["shop", "copy"] {
        disk.git(folder, "remote add origin git@example.com:acme/shop");
    }
    let wanted = disk.checkout("copy").search_keys();
    assert!(then.index_keys(&disk.checkout("shop")).iter().any(|key| wanted.contains(key)));
}
