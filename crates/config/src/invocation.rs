//! One run of segue: where and when it was started, and with which settings.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use segue_agents::{AGENTS, Agent, Environment};
use segue_repo::{Checkout, Project};
use segue_session::text::{clean, one_line, shortened};

use crate::values::table;
use crate::{Config, ConfigError, Preferences};

const MAX_MACHINE_NAME_BYTES: usize = 64;

/// The folders in which segue keeps its own files.
#[derive(Clone, Debug)]
pub struct Folders {
    pub config: PathBuf,
    pub store: PathBuf,
}

/// What one run was started with, and the warnings that it has given so far.
pub struct Invocation {
    pub environment: Environment,
    pub folders: Folders,
    pub cwd: PathBuf,
    pub now: Timestamp,
    pub config: Config,
    warnings: Mutex<Vec<String>>,
}

impl Invocation {
    /// Loads the configuration.
    pub fn new(
        mut environment: Environment,
        folders: Folders,
        cwd: PathBuf,
        now: Timestamp,
    ) -> Result<Self, ConfigError> {
        let config = Config::load(&folders.config, &environment)?;
        let warnings = config.warnings();
        environment.folders = config.folders.clone();
        environment.may_ask = config.ask.clone();
        Ok(Self { environment, folders, cwd, now, config, warnings: warnings.into() })
    }

    /// Records something that went wrong without stopping the work. Each warning is kept once.
    pub fn warn(&self, warning: impl ToString) {
        let warning = warning.to_string();
        let mut warnings = self.warnings();
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// The warnings since the last call.
    pub fn take_warnings(&self) -> Vec<String> {
        std::mem::take(&mut self.warnings())
    }

    /// Does some work and drops its warnings, because the user did not ask for that work.
    pub fn quietly<T>(&self, work: impl FnOnce() -> T) -> T {
        let before = self.warnings().len();
        let done = work();
        self.warnings().truncate(before);
        done
    }

    fn warnings(&self) -> MutexGuard<'_, Vec<String>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A path as the user typed it, made absolute.
    pub fn path(&self, typed: &Path) -> PathBuf {
        self.cwd.join(self.environment.expand(typed))
    }

    /// The top of the worktree, or the plain folder, that this run is in.
    pub fn project_root(&self) -> PathBuf {
        Project::of(&self.cwd).root
    }

    /// Whether hooks and tools are to answer in this project.
    pub fn is_enabled(&self) -> bool {
        let exclude = &self.config.exclude;
        let is_excluded =
            || !exclude.patterns.is_empty() && exclude.cover_checkout(&Checkout::of(&self.cwd));
        self.config.is_enabled(&self.cwd) && !is_excluded()
    }

    /// False if the user has left all archiving to `scan`.
    pub fn archives_unasked(&self) -> bool {
        !self.config.refresh.is_zero()
    }

    /// What hooks say unasked here. Anyone can commit a project's file, so that can only make them say less.
    pub fn preferences(&self) -> Preferences {
        let users = self.config.preferences;
        let mut projects = users;
        let path = self.project_root().join(".segue").join("config.toml");
        let mut read = || -> Result<(), String> {
            for (key, value) in &table(&path)? {
                projects.set(key, value)?;
            }
            Ok(())
        };
        if let Err(cause) = read() {
            self.warn(ConfigError { path, cause });
        }
        Preferences {
            brief_budget: users.brief_budget.into_iter().chain(projects.brief_budget).min(),
            top_ups: users.top_ups && projects.top_ups,
            earlier_fixes: users.earlier_fixes && projects.earlier_fixes,
        }
    }

    /// The name that this machine's sessions go by.
    pub fn machine(&self) -> String {
        let given = self.environment.variable("SEGUE_MACHINE").and_then(|name| name.to_str());
        let host = self.environment.host.split('.').next().filter(|host| !host.is_empty());
        machine_name(given.or(self.config.sync.machine.as_deref()).or(host).unwrap_or("unnamed"))
    }

    /// The agents whose programs are on the PATH.
    pub fn installed_agents(&self) -> impl Iterator<Item = &'static Agent> {
        AGENTS.into_iter().filter(|agent| {
            agent.launch.as_ref().is_some_and(|launch| self.on_path(launch.programs[0]).is_some())
        })
    }

    /// Where the PATH has this program.
    pub fn on_path(&self, program: &str) -> Option<PathBuf> {
        which::which_in(program, self.environment.variable("PATH"), &self.cwd).ok()
    }
}

/// Any text, made fit to be a machine's name.
pub fn machine_name(text: &str) -> String {
    shortened(&one_line(&clean(text)), MAX_MACHINE_NAME_BYTES)
}

/// The words as one command line for a POSIX shell.
pub fn quoted<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    shlex::Quoter::new().allow_nul(true).join(words).unwrap_or_default()
}
