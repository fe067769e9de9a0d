//! Projects and checkouts, on real repositories in a temporary folder.

mod adoption;
mod keys;
mod layouts;
mod reftable;

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering};

use segue_repo::{Checkout, resolve};
use tempfile::TempDir;

/// A temporary folder to run git in. All paths are relative to it.
struct Disk {
    folder: TempDir,
    /// Each command runs a second after the last, so that no two repositories begin alike.
    seconds: AtomicU32,
}

impl Disk {
    fn new() -> Self {
        let folder = TempDir::new().expect("there is a temporary folder");
        Self { folder, seconds: AtomicU32::new(1_700_000_000) }
    }

    fn path(&self, path: &str) -> PathBuf {
        resolve(&self.folder.path().join(path))
    }

    fn checkout(&self, folder: &str) -> Checkout {
        Checkout::of(&self.path(folder))
    }

    fn make_folder(&self, folder: &str) {
        fs::create_dir_all(self.path(folder)).expect("it can be made");
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().expect("it has a folder")).expect("it can be made");
        fs::write(path, text).expect("it can be written");
    }

    /// What git printed, or `None` if it failed. `line` is split at spaces.
    fn try_git(&self, folder: &str, line: &str) -> Option<String> {
        self.make_folder(folder);
        let time = format!("{} -0730", self.seconds.fetch_add(1, Ordering::Relaxed));
        let output = Command::new("git")
            .env_clear()
            .envs(
                ["PATH", "SystemRoot"]
                    .iter()
                    .filter_map(|name| Some((name, std::env::var_os(name)?))),
            )
            .env("HOME", self.folder.path())
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("GIT_AUTHOR_DATE", &time)
            .env("GIT_COMMITTER_DATE", &time)
            .current_dir(self.path(folder))
            .args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"])
            .args(["-c", "init.defaultBranch=main", "-c", "protocol.file.allow=always"])
            .args(line.split(' '))
            .output()
            .expect("git runs");
        if !output.status.success() {
            return None;
        }
        Some(String::from_utf8_lossy(&output.stdout).trim().to_owned())
    }

    fn git(&self, folder: &str, line: &str) -> String {
        self.try_git(folder, line).unwrap_or_else(|| panic!("`git {line}` failed in {folder}"))
    }

    /// Makes a repository with one commit.
    fn repository(&self, folder: &str) {
        self.git(folder, "init -q --template=");
        self.git(folder, "commit -q --allow-empty -m Start");
    }
}
