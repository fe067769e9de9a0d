//! The environment, the folders and the clock, which only this binary looks at.

use std::env;
use std::io::{IsTerminal, stderr, stdin, stdout};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use jiff::Timestamp;
use segue_core::{Environment, Folders, History, Invocation, Urgency, Visibility};
use segue_setup::HookLog;

use crate::failure::Failure;

/// What this process was started with. Each run begins from it: one for a command, and one for each
/// call or request of a server.
#[derive(Clone)]
pub(crate) struct Surroundings {
    pub(crate) environment: Environment,
    /// What `-C` names.
    pub(crate) directory: Option<PathBuf>,
    folders: Folders,
}

impl Surroundings {
    pub(crate) fn new(directory: Option<PathBuf>) -> Self {
        let variables = env::vars_os().collect();
        let mut environment = Environment {
            home: env::home_dir().unwrap_or_default(),
            host: sysinfo::System::host_name().unwrap_or_default(),
            variables,
            has_terminal: stdin().is_terminal() || stdout().is_terminal() || stderr().is_terminal(),
            ..Environment::default()
        };
        // On Windows the standard library ignores HOME, which agents started from Git Bash follow.
        if let Some(home) = environment.folder("HOME")
            && home.is_absolute()
        {
            environment.home = home;
        }
        Self { folders: folders(&environment), environment, directory }
    }

    /// A person's or a script's run, which begins now.
    pub(crate) fn start(&self) -> Result<History, Failure> {
        self.start_with(Visibility::Everything, Urgency::Normal)
    }

    /// A run on an agent's behalf, such as a call of a tool.
    pub(crate) fn start_for_agent(&self) -> Result<History, Failure> {
        self.start_with(Visibility::Workspace, Urgency::Normal)
    }

    /// A run that an agent is waiting for.
    pub(crate) fn start_for_hook(&self) -> Result<History, Failure> {
        self.start_with(Visibility::Workspace, Urgency::AgentWaiting)
    }

    fn start_with(&self, visibility: Visibility, urgency: Urgency) -> Result<History, Failure> {
        let directory =
            self.environment.expand(self.directory.as_deref().unwrap_or(Path::new(".")));
        let refuse = |cause: String| {
            Failure::Usage(format!("cannot work in {}: {cause}", directory.display()))
        };
        let cwd = dunce::canonicalize(&directory).map_err(|error| refuse(error.to_string()))?;
        if !cwd.is_dir() {
            return Err(refuse("it is not a folder".into()));
        }
        let history = History::new(self.invocation(cwd)?, visibility, urgency);
        segue_setup::renew_program_before_migration(history.invocation(), &program());
        Ok(history)
    }

    /// A person's run in a project, whose folder may be gone.
    pub(crate) fn start_in(&self, project: PathBuf) -> Result<History, Failure> {
        Ok(History::new(self.invocation(project)?, Visibility::Everything, Urgency::Normal))
    }

    /// What a run in this folder starts with.
    pub(crate) fn invocation(&self, cwd: PathBuf) -> Result<Invocation, Failure> {
        let invocation =
            Invocation::new(self.environment.clone(), self.folders.clone(), cwd, self.now()?);
        Ok(invocation.map_err(segue_core::Error::from)?)
    }

    /// Writes to the hooks' log, for a process that nobody is listening to.
    pub(crate) fn log(&self, message: &str) {
        HookLog::new(&self.folders).write(self.now().unwrap_or_else(|_| Timestamp::now()), message);
    }

    /// The time, or `SEGUE_NOW` if that is set.
    pub(crate) fn now(&self) -> Result<Timestamp, Failure> {
        let Some(time) = self.environment.variable("SEGUE_NOW") else {
            return Ok(Timestamp::now());
        };
        time.to_string_lossy()
            .parse()
            .map_err(|error| Failure::Usage(format!("SEGUE_NOW is not a time: {error}")))
    }
}

#[cfg(test)]
impl Surroundings {
    /// Those of a program that is started in this home, with no other variable.
    pub(crate) fn at_home(home: &Path, now: &str) -> Self {
        let variables =
            [("SEGUE_HOME".into(), home.join(".segue").into()), ("SEGUE_NOW".into(), now.into())]
                .into_iter()
                .collect();
        let environment = Environment { home: home.into(), variables, ..Environment::default() };
        Self { folders: folders(&environment), environment, directory: None }
    }
}

/// The path of this binary.
pub(crate) fn program() -> PathBuf {
    env::current_exe().unwrap_or_else(|_| "segue".into())
}

fn folders(environment: &Environment) -> Folders {
    let within = |home: PathBuf| {
        let home = std::path::absolute(&home).unwrap_or(home);
        Folders { store: home.join("store"), config: home }
    };
    if let Some(home) = environment.folder("SEGUE_HOME") {
        return within(home);
    }
    match etcetera::choose_base_strategy() {
        Ok(base) => Folders {
            config: base.config_dir().join("segue"),
            store: base.data_dir().join("segue"),
        },
        Err(_) => within(environment.home.join(".segue")),
    }
}
