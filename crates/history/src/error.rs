//! What can go wrong, each with its kind and, where there is one, the next step.

use std::io;
use std::path::PathBuf;

use segue_agents::{Agent, ReadError};
use segue_config::ConfigError;
use segue_handoff::MIN_BUDGET;
use segue_session::{Line, SessionName};
use segue_store::Error as StoreError;

pub type Result<T> = std::result::Result<T, Error>;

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
    #[error("a budget of {0} tokens is too small to use")]
    BudgetTooSmall(usize),
    #[error("{} is not a handoff from segue: {cause}", path.display())]
    NotAHandoff { path: PathBuf, cause: String },
    #[error("{} exists and is not a handoff from segue, so it was left alone", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("segue is not set up in {}", .0.display())]
    NotEnabled(PathBuf),
    #[error("{0} is not a session of this project or its workspace")]
    OtherProject(String),
    #[error("segue cannot start {0}")]
    CannotLaunch(&'static str),
    #[error("its agent cannot resume {0}")]
    CannotResume(String),
    #[error("{0} is not on the PATH")]
    NotInstalled(String),
    #[error("the handoff is too long to pass as an argument")]
    TooLongToLaunch,
    #[error("cannot {verb} {}: {source}", path.display())]
    Io { verb: &'static str, path: PathBuf, source: io::Error },
}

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
            Self::SourceGone(_)
            | Self::NoSuchSession(_)
            | Self::Forgotten(_)
            | Self::NoSuchProject { .. }
            | Self::OtherProject(_)
            | Self::AmbiguousProject { .. }
            | Self::NothingToBlame(_)
            | Self::NoSuchFile(_)
            | Self::Ambiguous { .. }
            | Self::NoSessionHere { .. } => ErrorKind::NotFound,
            Self::BudgetTooSmall(_)
            | Self::Usage(..)
            | Self::Unknown { .. }
            | Self::NoSuchAgent(_)
            | Self::NotAFile(_)
            | Self::EmptyQuery
            | Self::CannotLaunch(_)
            | Self::CannotResume(_)
            | Self::PartOfProject { .. }
            | Self::NoSuchLine { .. } => ErrorKind::Usage,
            Self::Feature(error) => error.kind(),
            _ => ErrorKind::Failed,
        }
    }

    pub fn hint(&self) -> Option<String> {
        const MAX_NAMES: usize = 8;
        let agents = || segue_agents::AGENTS.map(|agent| agent.name).join(", ");
        let those = |can: fn(&Agent) -> bool| {
            segue_agents::AGENTS
                .into_iter()
                .filter(|agent| can(agent))
                .map(|agent| agent.name)
                .collect::<Vec<_>>()
                .join(", ")
        };
        Some(match self {
            Self::NoSuchSession(name) if segue_agents::agent(name).is_some() => {
                format!("That agent's latest session is {name}:last. To hand work to it, use `segue handoff --to {name}`.")
            }
            Self::NoSuchSession(id) if segue_store::records::MemoryId::may_begin_with(id) => {
                format!("If it is a memory's id, use `segue memory show {id}` or `segue memory forget {id}`.")
            }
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
                    "segue reads the stores of {}. Other tools can write the generic format (docs/generic-format.md).",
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
            Self::Forgotten(_) => "Its transcript, if that still exists, can be read by its path.".into(),
            Self::Store { cause, .. } => match cause {
                StoreError::Newer(_) => "Upgrade segue. The store was not touched.",
                StoreError::Damaged(_) => "`segue scan --check` sets it aside and recovers what it can.",
                StoreError::Busy | StoreError::WriteConflict => "Nothing was lost. Run the command again.",
                StoreError::Full => "Free some space and run the command again; it goes on where it stopped.",
                StoreError::ReadOnly | StoreError::Other(_) => {
                    "Run it outside any sandbox, with space on the disk, or set SEGUE_HOME to a folder that can be written."
                }
            }
            .into(),
            Self::Config(error) if !error.cause.starts_with("line ") => "Mend that file, and run the command again.".into(),
            Self::Config(_) => {
                r"It is TOML, as in exclude = ['~/private', 'C:\work']; backslashes need single quotes.".into()
            }
            Self::NoSuchProject { choices, .. } => format!("Name its folder, or one that is known. {choices}"),
            Self::Feature(error) => return error.hint(),
            Self::Unknown { choices, .. } => choices.clone(),
            Self::Model(error) => error.hint.clone(),
            Self::Usage(_, hint) | Self::Failed(_, hint) => hint.clone(),
            Self::PartOfProject { root, .. } => format!("Name {root} to forget all of it, or name sessions."),
            Self::AmbiguousProject { roots, .. } => format!("Use {}", roots.join(" or ")),
            Self::NothingToBlame(_) => "Name a path from here, PATH:LINE, or a commit such as HEAD. A symbol goes by one of its lines.".into(),
            Self::NameTaken { .. } => "Give it an id of its own; with none in the file, its name is its id.".into(),
            Self::Unerased(_) => "The next `segue scan` finishes erasing it.".into(),
            Self::NotEnabled(_) => "The user can run `segue setup` there.".into(),
            Self::OtherProject(_) => "The sessions tool lists those that are.".into(),
            Self::CannotLaunch(_) => format!("It starts {}. For another, use --copy and paste.", those(|agent| agent.launch.is_some())),
            Self::CannotResume(_) => "Hand it off instead.".into(),
            Self::NotInstalled(_) => "Install it, or use --copy and paste.".into(),
            Self::TooLongToLaunch => "Use a smaller --budget.".into(),
            Self::EmptyQuery => "Give some words, as in `segue search retry limit`.".into(),
            Self::Read(ReadError::Io { .. }) | Self::PastTheEnd { .. } | Self::NoSuchLine { .. } | Self::Io { .. } => {
                return None;
            }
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
