//! A temporary home with a clock of its own.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use jiff::{SignedDuration, Timestamp};
use segue_agents::Environment;
use segue_config::{Folders, Invocation};
use segue_history::{Budget, History, Selection, Urgency, Visibility};
use tempfile::TempDir;

pub(crate) struct World {
    _folder: TempDir,
    pub(crate) home: PathBuf,
    pub(crate) now: Timestamp,
    /// The name of the folder that segue keeps its store in.
    pub(crate) store: &'static str,
}

impl World {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = segue_repo::resolve(folder.path());
        Self { _folder: folder, home, now: "2026-06-01T12:00:00Z".parse().unwrap(), store: "store" }
    }

    /// Moves the clock on, and returns its time.
    pub(crate) fn tick(&mut self) -> Timestamp {
        self.now += SignedDuration::from_mins(40);
        self.now
    }

    pub(crate) fn write(&self, path: impl AsRef<Path>, text: &str) {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub(crate) fn configure(&self, settings: &str) {
        self.write("config/config.toml", settings);
    }

    /// Makes a git repository with one commit.
    pub(crate) fn repository(&self, name: &str) {
        self.write(format!("{name}/ledger.py"), name);
        for arguments in
            [&["init", "-q", "-b", "main"][..], &["add", "."], &["commit", "-q", "-m", name]]
        {
            let mut git = Command::new("git");
            git.current_dir(self.home.join(name))
                .env("HOME", &self.home)
                .env("GIT_CONFIG_NOSYSTEM", "1");
            git.args(["-c", "user.name=dev", "-c", "user.email=dev@example.com"]).args(arguments);
            assert!(git.status().unwrap().success());
        }
    }

    /// A person's run in a project.
    pub(crate) fn person(&self, project: &str) -> History {
        self.run(project, Visibility::Everything, Urgency::Normal)
    }

    pub(crate) fn run(&self, project: &str, visibility: Visibility, urgency: Urgency) -> History {
        let variables = env::var_os("PATH").map(|path| ("PATH".into(), path)).into_iter().collect();
        let environment =
            Environment { home: self.home.clone(), variables, ..Environment::default() };
        let folders =
            Folders { config: self.home.join("config"), store: self.home.join(self.store) };
        let invocation =
            Invocation::new(environment, folders, self.home.join(project), self.now).unwrap();
        History::new(invocation, visibility, urgency)
    }

    /// Archives every project's sessions, in batches of this size.
    pub(crate) fn archive(&self, batch_bytes: u64) {
        let budget = Budget { batch_bytes, ..Budget::unlimited() };
        self.person("").refresh(&Selection::All, &budget).unwrap().require_stored().unwrap();
    }
}
