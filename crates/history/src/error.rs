//! What can go wrong, each with its kind and, where there is one, the next step.

use std::io;
use std::path::PathBuf;

use segue_agents::{AGENTS, ReadError};
use segue_config::ConfigError;
use segue_session::{Line, SessionName};
use segue_store::Error as StoreError;
use segue_store::records::MemoryId;

pub type Result<T> = std::result::Result<T, Error>;

/// The one error type that reaches a front end.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] ReadError),
    /// An error of a feature that is built on the history.
    #[error("{0}")]
    Feature(Box<dyn Fault>),
    #[error("there is no {what} \"{typed}\"")]
    Unknown { what: &'static str, typed: String, choices: String },
    #[error(transparent)]
    Model(#[from] segue_models::Error),
    /// With the next step.
    #[error("{0}")]
    Usage(String, String),
    #[error("{0}")]
    Failed(String, String),
    #[error("no session matches \"{0}\"")]
    NoSuchSession(String),
    #[error("{0} was forgotten")]
    Forgotten(SessionName),
    #[error("cannot use the store{}: {cause}", folder.as_ref().map(|folder| format!(" in {}", folder.display())).unwrap_or_default())]
    Store { folder: Option<PathBuf>, cause: StoreError },
    #[error(transparent)]
    Config(#[from] ConfigError),
    #[error("no project is named \"{name}\"")]
    NoSuchProject { name: String, choices: String },
    #[error("{} is only a part of the project in {root}", folder.display())]
    PartOfProject { folder: PathBuf, root: String },
    #[error("{} projects are named \"{name}\"", roots.len())]
    AmbiguousProject { name: String, roots: Vec<String> },
    #[error("there is no file {}", .0.display())]
    NoSuchFile(PathBuf),
    #[error("{} is a folder or a pipe, not a transcript's file", .0.display())]
    NotAFile(PathBuf),
    #[error("\"{query}\" matches {} sessions", names.len())]
    Ambiguous { query: String, names: Vec<String> },
    #[error("no {}session{} was found for {}", if *own_skipped { "other " } else { "" }, agent.map(|name| format!(" of {name}")).unwrap_or_default(), project.display())]
    NoSessionHere { project: PathBuf, agent: Option<&'static str>, own_skipped: bool },
    #[error("\"{0}\" is not an agent that segue reads")]
    NoSuchAgent(String),
    #[error("{session} holds no conversation: {cause}")]
    NoConversation { session: String, cause: String },
    #[error("{line} is past the end of {session}, which is {last}")]
    PastTheEnd { session: String, line: Line, last: Line },
    #[error("segue is not set up in {}", .0.display())]
    NotEnabled(PathBuf),
    #[error("{0} is not a session of this project or its workspace")]
    OtherProject(String),
    #[error("cannot {verb} {}: {source}", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
}

/// The class of an error, which decides the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    Failed,
    Usage,
    NotFound,
}

/// The error type of a feature. Every error has a kind and, where there is one, a next step.
pub trait Fault: std::error::Error + Send + Sync + 'static {
    fn kind(&self) -> ErrorKind;
    fn hint(&self) -> Option<String>;
}

impl<F: Fault> From<F> for Error {
    fn from(fault: F) -> Self {
        Self::Feature(Box::new(fault))
    }
}

impl Error {
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Ambiguous { .. }
            | Self::AmbiguousProject { .. }
            | Self::Forgotten(_)
            | Self::NoSessionHere { .. }
            | Self::NoSuchFile(_)
            | Self::NoSuchProject { .. }
            | Self::NoSuchSession(_)
            | Self::OtherProject(_) => ErrorKind::NotFound,
            Self::NoSuchAgent(_)
            | Self::NotAFile(_)
            | Self::PartOfProject { .. }
            | Self::Unknown { .. }
            | Self::Usage(..) => ErrorKind::Usage,
            Self::Feature(error) => error.kind(),
            _ => ErrorKind::Failed,
        }
    }

    /// The next step, if there is one.
    pub fn hint(&self) -> Option<String> {
        const MAX_NAMES: usize = 8;
        let agents = || AGENTS.map(|agent| agent.name).join(", ");
        Some(match self {
            Self::Feature(error) => return error.hint(),
            Self::Read(ReadError::Io { .. }) | Self::PastTheEnd { .. } | Self::Io { .. } => {
                return None;
            }
            Self::Read(ReadError::Unknown(..)) => format!(
                "segue reads the stores of {}. Other tools can write the generic format (docs/generic-format.md).",
                agents()
            ),
            Self::Read(ReadError::Empty(_)) => {
                "The agent may not have written to it yet. `segue list` shows other sessions."
                    .into()
            }
            Self::NoSuchSession(name) if segue_agents::agent(name).is_some() => format!(
                "That agent's latest session is {name}:last. To hand work to it, use `segue handoff --to {name}`."
            ),
            Self::NoSuchSession(id) if MemoryId::may_begin_with(id) => format!(
                "If it is a memory's id, use `segue memory show {id}` or `segue memory forget {id}`."
            ),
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
            Self::Ambiguous { names, .. } | Self::AmbiguousProject { roots: names, .. } => {
                format!("Use {}", names.join(" or "))
            }
            Self::NoSuchAgent(_) => format!("The agents are {}.", agents()),
            Self::Forgotten(_) => {
                "Its transcript, if that still exists, can be read by its path.".into()
            }
            Self::Store { cause, .. } => store_hint(cause).into(),
            Self::Config(error) => error.hint().into(),
            Self::NoSuchProject { choices, .. } => {
                format!("Name its folder, or one that is known. {choices}")
            }
            Self::Model(error) => error.hint.clone(),
            Self::Unknown { choices: hint, .. } | Self::Usage(_, hint) | Self::Failed(_, hint) => {
                hint.clone()
            }
            Self::PartOfProject { root, .. } => {
                format!("Name {root} to forget all of it, or name sessions.")
            }
            Self::NotEnabled(_) => "The user can run `segue setup` there.".into(),
            Self::OtherProject(_) => "The sessions tool lists those that are.".into(),
        })
    }

    pub fn usage(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::Usage(message.into(), hint.into())
    }

    pub fn io(verb: &'static str, path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { verb, path: path.into(), source }
    }
}

impl From<StoreError> for Error {
    fn from(cause: StoreError) -> Self {
        Self::Store { folder: None, cause }
    }
}

fn store_hint(cause: &StoreError) -> &'static str {
    match cause {
        StoreError::Newer(_) => "Upgrade segue. The store was not touched.",
        StoreError::Damaged(_) => "`segue scan --check` sets it aside and recovers what it can.",
        StoreError::Busy | StoreError::WriteConflict => "Nothing was lost. Run the command again.",
        StoreError::Full => {
            "Free some space and run the command again; it goes on where it stopped."
        }
        StoreError::ReadOnly | StoreError::Other(_) => {
            "Run it outside any sandbox, with space on the disk, or set SEGUE_HOME to a folder that can be written."
        }
    }
}
