//! What can go wrong in setting up, each with its kind and next step.

use std::path::PathBuf;

use segue_agents::AGENTS;
use segue_history::{ErrorKind, Fault};

use crate::edit::EditError;

#[derive(Debug, thiserror::Error)]
pub(crate) enum SetupError {
    #[error("segue cannot wire {0}")]
    CannotWire(&'static str),
    #[error("no agent to wire was found")]
    NothingToWire,
    #[error("{} is your home folder, where agents keep their settings for every project", .0.display())]
    HomeIsNoProject(PathBuf),
    #[error("{} is no git repository", .0.display())]
    NoRepository(PathBuf),
    #[error("there is no skill named \"{name}\"")]
    NoSuchSkill { name: String, found: Vec<String> },
    #[error("{0} is not on the PATH")]
    NoInstaller(String),
    /// The ledger or the configuration cannot be read or written.
    #[error("cannot use {}: {cause}", path.display())]
    OwnFile { path: PathBuf, cause: EditError },
}

impl Fault for SetupError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::CannotWire(_)
            | Self::HomeIsNoProject(_)
            | Self::NoRepository(_)
            | Self::NoSuchSkill { .. } => ErrorKind::Usage,
            Self::NothingToWire | Self::NoInstaller(_) | Self::OwnFile { .. } => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        let wirable = AGENTS.iter().filter(|agent| agent.wiring.is_some());
        let wirable = Vec::from_iter(wirable.map(|agent| agent.name)).join(", ");
        Some(match self {
            Self::CannotWire(_) => {
                format!(
                    "It wires {wirable}. `segue setup --print` gives what to paste into another."
                )
            }
            Self::NothingToWire => {
                format!("Name one ({wirable}), which also turns on one that was disconnected.")
            }
            Self::HomeIsNoProject(_) => "Run it in a project, or add --everywhere.".into(),
            Self::NoRepository(_) => "Run `git init`, or leave out --git-hook.".into(),
            Self::NoSuchSkill { found, .. } if found.is_empty() => {
                "Put one in .segue/skills/NAME/SKILL.md.".into()
            }
            Self::NoSuchSkill { found, .. } => format!("The skills are {}.", found.join(", ")),
            Self::NoInstaller(_) => "Put it on the PATH, and run the command again.".into(),
            Self::OwnFile { cause, .. } => cause.hint().into(),
        })
    }
}
