//! What can go wrong with memories, workspaces and the journal.

use std::path::PathBuf;

use segue_history::{ErrorKind, Fault};

use crate::{MAX_TEXT_BYTES, MemoryId, Status};

/// An error that only this crate raises.
#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    #[error("no memory has the id \"{0}\"")]
    NoSuchMemory(String),
    #[error("\"{typed}\" begins the ids of several memories")]
    Ambiguous { typed: String, ids: Vec<String> },
    #[error("no rule was first said at {0}")]
    NoSuchRule(String),
    #[error("{pointer} has {} rules: “{}”", rules.len(), rules.join("”, “"))]
    SeveralRules { pointer: String, rules: Vec<String> },
    #[error("{id} {}, and an agent is asking", why_users_alone(*status))]
    UsersAlone { id: MemoryId, status: Status },
    #[error("only the user can dismiss or restore a rule of theirs, and an agent is asking")]
    UsersRule,
    #[error("{0} only asks for a change to another memory")]
    NoStatement(MemoryId),
    #[error("there is no text to record")]
    Empty,
    #[error("the text is longer than {} KiB", MAX_TEXT_BYTES >> 10)]
    TooLong,
    #[error("{name} is excluded, so nothing about it is stored")]
    Excluded { name: String, config: PathBuf },
    #[error("that project shares no workspace with this project")]
    OutOfScope,
    #[error("nothing was recorded: the store in {} is read-only here, as it is in an agent's sandbox", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} is a link or a file, so the journal was not written", .0.display())]
    JournalBlocked(PathBuf),
}

fn why_users_alone(status: Status) -> &'static str {
    match status {
        Status::Proposed => "waits for review, so only the user can settle it",
        Status::Rejected => "was rejected, so only the user can change it",
        _ => "is the user's, so only the user can do that to it",
    }
}

impl Fault for MemoryError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoSuchMemory(_)
            | Self::Ambiguous { .. }
            | Self::NoSuchRule(_)
            | Self::SeveralRules { .. } => ErrorKind::NotFound,
            Self::Empty
            | Self::TooLong
            | Self::Excluded { .. }
            | Self::OutOfScope
            | Self::UsersAlone { .. }
            | Self::UsersRule
            | Self::NoStatement(_) => ErrorKind::Usage,
            Self::ReadOnly(_) | Self::JournalBlocked(_) => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoSuchMemory(_) => "`segue memory list` shows the ids.".into(),
            Self::Ambiguous { ids, .. } => format!("Use {}", ids.join(" or ")),
            Self::NoSuchRule(_) => {
                "Use the pointer before the rule in `segue handoff`, with the session that it names.".into()
            }
            Self::SeveralRules { .. } => "Add some words of the one that you mean.".into(),
            Self::UsersAlone { .. } | Self::UsersRule => {
                "Tell the user, who can run segue in a terminal of their own, outside the agent.".into()
            }
            Self::NoStatement(_) => "Accept it or reject it.".into(),
            Self::Empty => "Give a sentence or two.".into(),
            Self::TooLong => "Put it in a file of the project, and record where that is.".into(),
            Self::Excluded { config, .. } => format!("See exclude in {}.", config.display()),
            Self::OutOfScope => "The user can run `segue workspace create`.".into(),
            Self::ReadOnly(_) => {
                "Call segue's MCP tool `remember` (or `memory`), which runs outside the sandbox, or use `segue note`.".into()
            }
            Self::JournalBlocked(_) => "Put a plain folder in its place.".into(),
        })
    }
}
