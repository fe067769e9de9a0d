//! What can go wrong, each with its kind and, where there is one, the next step.

use std::io;
use std::path::PathBuf;

use segue_agents::ReadError;
use segue_handoff::MIN_BUDGET;
use segue_session::Line;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("no session matches \"{0}\"")]
    NoSuchSession(String),
    #[error("the transcript of {0} is gone, so its handoff cannot be checked")]
    SourceGone(String),
    #[error("there is no file {}", .0.display())]
    NoSuchFile(PathBuf),
    #[error("{} is a folder or a pipe, not a transcript's file", .0.display())]
    NotAFile(PathBuf),
    #[error("\"{query}\" matches {} sessions", names.len())]
    Ambiguous { query: String, names: Vec<String> },
    #[error("no {}session was found for {}", if *own_skipped { "other " } else { "" }, project.display())]
    NoSessionHere { project: PathBuf, own_skipped: bool },
    #[error("\"{0}\" is not an agent that segue reads")]
    NoSuchAgent(String),
    #[error("{session} holds no conversation: {cause}")]
    NoConversation { session: String, cause: String },
    #[error("{line} is past the end of {session}, which is {last}")]
    PastTheEnd { session: String, line: Line, last: Line },
    #[error("a budget of {0} tokens is too small to use")]
    BudgetTooSmall(usize),
    #[error("{} is not a handoff from segue: {cause}", path.display())]
    NotAHandoff { path: PathBuf, cause: String },
    #[error("{} exists and is not a handoff from segue, so it was left alone", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("cannot {verb} {}: {source}", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    Usage,
    NotFound,
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::SourceGone(_)
            | Self::NoSuchSession(_)
            | Self::NoSuchFile(_)
            | Self::Ambiguous { .. }
            | Self::NoSessionHere { .. } => ErrorKind::NotFound,
            Self::BudgetTooSmall(_) | Self::NoSuchAgent(_) | Self::NotAFile(_) => ErrorKind::Usage,
            _ => ErrorKind::Failed,
        }
    }

    pub fn hint(&self) -> Option<String> {
        const MAX_NAMES: usize = 8;
        let agents = || segue_agents::AGENTS.map(|agent| agent.name).join(", ");
        Some(match self {
            Self::NoSuchSession(_)
            | Self::NoSuchFile(_)
            | Self::NotAFile(_)
            | Self::NoSessionHere { .. }
            | Self::NoConversation { .. } => {
                "`segue list --all` shows every session. A transcript's path works too.".into()
            }
            Self::Ambiguous { names, .. } if names.len() > MAX_NAMES => {
                format!("Use a longer prefix, such as {}", names[..MAX_NAMES].join(", "))
            }
            Self::Ambiguous { names, .. } => format!("Use {}", names.join(" or ")),
            Self::NoSuchAgent(_) => format!("The agents are {}.", agents()),
            Self::Read(ReadError::Unknown(..)) => {
                format!(
                    "segue reads JSONL from {}. Other tools can write the generic format (docs/generic-format.md).",
                    agents()
                )
            }
            Self::Read(ReadError::Empty(_)) => {
                "The agent may not have written to it yet. `segue list` shows other sessions."
                    .into()
            }
            Self::SourceGone(_) => {
                "It may be on another machine, or the agent may have deleted it.".into()
            }
            Self::BudgetTooSmall(_) => format!("Use --budget {MIN_BUDGET} or more."),
            Self::NotAHandoff { .. } => {
                "Name a folder or file that `segue handoff --out DIR` wrote.".into()
            }
            Self::WouldOverwrite(_) => "Name another folder with --out.".into(),
            Self::Read(ReadError::Io { .. }) | Self::PastTheEnd { .. } | Self::Io { .. } => {
                return None;
            }
        })
    }

    pub(crate) fn io(
        verb: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { verb, path: path.into(), source }
    }
}
