//! What every use case starts from: the project, the binary's path and the ledger.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use segue_agents::{Agent, SettingScope, Site};
use segue_config::{Invocation, ProjectConfig};
use segue_repo::{Project, Status};
use serde::{Deserialize, Serialize};

use crate::edit::{Claim, Ledger, write_target};
use crate::error::SetupError;
use crate::install::lasting_path;

/// The project in hand, and what segue has written on this machine so far.
pub(crate) struct Context<'a> {
    pub(crate) invocation: &'a Invocation,
    pub(crate) project: Project,
    /// The path by which hooks are to call segue.
    pub(crate) program: PathBuf,
    pub(crate) ledger: Ledger<Owner>,
}

/// The agent and the project that a claim is for. It is stored in the ledger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Owner {
    pub(crate) agent: String,
    #[serde(rename = "reach")]
    pub(crate) scope: SettingScope,
    /// The top of the worktree, unless it is for every project.
    pub(crate) root: Option<PathBuf>,
}

impl<'a> Context<'a> {
    /// Reads the ledger. `program` is the running binary.
    pub(crate) fn open(invocation: &'a Invocation, program: &Path) -> Result<Self, SetupError> {
        let folder = ledger_folder(invocation);
        let ledger = Ledger::open(&folder)
            .map_err(|cause| SetupError::OwnFile { path: folder.join("ledger.json"), cause })?;
        let project = Project::of(&invocation.cwd);
        Ok(Self { invocation, project, program: lasting_path(invocation, program), ledger })
    }

    pub(crate) fn site(&self, scope: SettingScope) -> Site<'_> {
        let environment = &self.invocation.environment;
        Site { environment, root: &self.project.root, scope, program: &self.program }
    }

    /// The owner of what is written for an agent here.
    pub(crate) fn owner(&self, agent: &Agent, scope: SettingScope) -> Owner {
        let root = if scope == SettingScope::User { None } else { Some(self.project.root.clone()) };
        Owner { agent: agent.name.into(), scope, root }
    }

    /// Whether the ledger has anything that was written for an agent here.
    pub(crate) fn has_claims(&self, agent: &Agent, scope: SettingScope) -> bool {
        let owner = self.owner(agent, scope);
        self.ledger.claims.iter().any(|claim| claim.owner == owner)
    }

    /// The claims on the repository's private list of ignored files, which all its worktrees share.
    pub(crate) fn claims_on_exclude_file(&self) -> Vec<&Claim<Owner>> {
        match self.project.exclude_file() {
            Some(file) => self.ledger.claims_on(&write_target(&file)).collect(),
            None => Vec::new(),
        }
    }

    /// This project's table in the user's configuration, which is empty if there is none.
    pub(crate) fn project_config(&self) -> ProjectConfig {
        let known = self.invocation.config.project(&self.invocation.cwd);
        known.map(|(_, config)| config.clone()).unwrap_or_default()
    }
}

/// The folder in the store that holds the ledger and the backups.
pub(crate) fn ledger_folder(invocation: &Invocation) -> PathBuf {
    invocation.folders.store.join("wiring")
}

/// The untracked files of a worktree that a private setup made, as git names them. They are no one's work, and an
/// agent that is told of them might commit them.
pub fn private_files(invocation: &Invocation, root: &Path, status: &Status) -> Vec<String> {
    if status.untracked.is_empty() {
        return Vec::new();
    }
    let Ok(ledger) = Ledger::<Owner>::open(&ledger_folder(invocation)) else { return Vec::new() };
    let made = ledger
        .claims
        .iter()
        .filter(|claim| claim.owner.scope == SettingScope::Private && ledger.created(&claim.file));
    let paths = made.filter_map(|claim| relative_to(root, &claim.file));
    paths.filter(|path| status.untracked.contains(path)).collect()
}

/// A path below a folder, with the slashes that git uses.
pub(crate) fn relative_to(folder: &Path, path: &Path) -> Option<String> {
    Some(path.strip_prefix(folder).ok()?.to_str()?.replace(MAIN_SEPARATOR, "/"))
}
