//! What can go wrong in a use case, beyond what can go wrong with the history.

use std::path::PathBuf;

use segue_agents::AGENTS;
use segue_handoff::MIN_BUDGET;
use segue_history::{ErrorKind, Fault};
use segue_store::Error as StoreError;

/// A request that a use case cannot carry out.
#[derive(Debug, thiserror::Error)]
pub enum UseCaseError {
    #[error("\"{0}\" is neither a file nor a commit, and no session changed a file of that name")]
    NothingToBlame(String),
    #[error("{path} has no line {line}")]
    NoSuchLine { path: String, line: usize },
    #[error("{} has the same id as {session}, which is another session, from {}", path.display(), known.display())]
    NameTaken { path: PathBuf, session: String, known: PathBuf },
    #[error("the sessions are forgotten, but their text may still be in the store's files: {0}")]
    Unerased(StoreError),
    #[error("there is nothing to search for")]
    EmptyQuery,
    #[error("{0} is in no transcript and not in the archive, so its handoff cannot be checked")]
    SourceGone(String),
    #[error("a budget of {0} tokens is too small to use")]
    BudgetTooSmall(usize),
    #[error("{} is not a handoff from segue: {cause}", path.display())]
    NotAHandoff { path: PathBuf, cause: String },
    #[error("{} exists and is not a handoff from segue, so it was left alone", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("segue cannot start {0}")]
    CannotLaunch(&'static str),
    #[error("its agent cannot resume {0}")]
    CannotResume(String),
    #[error("{0} is not on the PATH")]
    NotInstalled(String),
    #[error("the handoff is too long to start that agent with")]
    TooLongToLaunch,
}

impl Fault for UseCaseError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NothingToBlame(_) | Self::SourceGone(_) => ErrorKind::NotFound,
            Self::BudgetTooSmall(_)
            | Self::CannotLaunch(_)
            | Self::CannotResume(_)
            | Self::EmptyQuery
            | Self::NoSuchLine { .. } => ErrorKind::Usage,
            _ => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NothingToBlame(_) => {
                "Name a path from here, PATH:LINE, or a commit such as HEAD. A symbol goes by one of its lines.".into()
            }
            Self::NoSuchLine { .. } => return None,
            Self::NameTaken { .. } => "Give it an id of its own; with none in the file, its name is its id.".into(),
            Self::Unerased(_) => "The next `segue scan` finishes erasing it.".into(),
            Self::EmptyQuery => "Give some words, as in `segue search retry limit`.".into(),
            Self::SourceGone(_) => "It may be on another machine, or the agent may have deleted it.".into(),
            Self::BudgetTooSmall(_) => format!("Use --budget {MIN_BUDGET} or more."),
            Self::NotAHandoff { .. } => "Name a folder or file that `segue handoff --out DIR` wrote.".into(),
            Self::WouldOverwrite(_) => "Name another folder with --out.".into(),
            Self::CannotLaunch(_) => {
                let names = AGENTS.iter().filter(|agent| agent.launch.is_some()).map(|agent| agent.name);
                format!("It starts {}. For another, use --copy and paste.", Vec::from_iter(names).join(", "))
            }
            Self::CannotResume(_) => "Hand it off instead.".into(),
            Self::NotInstalled(_) => "Install it, or use --copy and paste.".into(),
            Self::TooLongToLaunch => "Use a smaller --budget.".into(),
        })
    }
}
