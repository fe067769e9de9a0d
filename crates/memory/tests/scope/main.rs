//! An agent gets nothing of a project outside its scope, and its work does not touch that project's rows.

#![expect(clippy::unwrap_used, reason = "a helper that fails has failed its test")]

mod cost;
mod leaks;

use std::fs;
use std::path::PathBuf;

use segue_agents::Environment;
use segue_config::{Folders, Invocation};
use segue_history::{History, Urgency, Visibility};
use segue_memory::{Draft, remember};

/// A temporary home, whose projects are plain folders.
struct World {
    home: PathBuf,
    _folder: tempfile::TempDir,
}

impl World {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { home: dunce::canonicalize(folder.path()).unwrap(), _folder: folder }
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn exclude(&self, folder: &str) {
        self.write(".segue/config.toml", &format!("exclude = ['~/{folder}']"));
    }

    fn run(&self, project: &str, visibility: Visibility, urgency: Urgency) -> History {
        let cwd = self.home.join(project);
        fs::create_dir_all(&cwd).unwrap();
        let environment = Environment { home: self.home.clone(), ..Environment::default() };
        let folders =
            Folders { config: self.home.join(".segue"), store: self.home.join(".segue/store") };
        let now = "2026-12-25T09:00:00Z".parse().unwrap();
        History::new(Invocation::new(environment, folders, cwd, now).unwrap(), visibility, urgency)
    }

    fn user(&self, project: &str) -> History {
        self.run(project, Visibility::Everything, Urgency::Normal)
    }

    fn tool(&self, project: &str) -> History {
        self.run(project, Visibility::Workspace, Urgency::Normal)
    }

    fn hook(&self, project: &str) -> History {
        self.run(project, Visibility::Workspace, Urgency::AgentWaiting)
    }
}

fn draft(text: &str, scope: &str) -> Draft {
    Draft { text: text.into(), scope: Some(scope.into()), ..Draft::default() }
}

/// Returns its id.
fn record(history: &History, draft: Draft) -> String {
    remember(history, &[draft], None).unwrap().memory.id.to_string()
}
