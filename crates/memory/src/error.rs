//! What can go wrong with memories, workspaces and the journal.

use std::path::PathBuf;

use crate::MAX_TEXT_BYTES;

use segue_history::{ErrorKind, Fault};

#[derive(Debug, thiserror::Error)]
pub enum MemoryError {
    #[error("no memory has the id \"{0}\"")]
    NoSuchMemory(String),
    #[error("\"{typed}\" begins the ids of several memories")]
    Ambiguous { typed: String, ids: Vec<String> },
    #[error("there is no text to record")]
    Empty,
    #[error("the text is longer than {} KiB", MAX_TEXT_BYTES >> 10)]
    TooLong,
    #[error("nothing was recorded: the store in {} is read-only here, as it is in an agent's sandbox", .0.display())]
    ReadOnly(PathBuf),
    #[error("{} is a link or a file, so the journal was not written", .0.display())]
    JournalBlocked(PathBuf),
}

impl Fault for MemoryError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoSuchMemory(_) | Self::Ambiguous { .. } => ErrorKind::NotFound,
            Self::Empty | Self::TooLong => ErrorKind::Usage,
            Self::ReadOnly(_) | Self::JournalBlocked(_) => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::NoSuchMemory(_) => "`segue memory list` shows the ids.".into(),
            Self::Ambiguous { ids, .. } => format!("Use {}", ids.join(" or ")),
            Self::Empty => "Give a sentence or two.".into(),
            Self::TooLong => "Put it in a file of the project, and record where that is.".into(),
            Self::ReadOnly(_) => {
                "Call segue's MCP tool `remember` (or `memory`), which runs outside the sandbox, or use `segue note`.".into()
            }
            Self::JournalBlocked(_) => "Put a plain folder in its place.".into(),
        })
    }
}

/// The text, redacted, if it is neither blank nor too long.
pub(crate) fn checked(text: &str) -> Result<String, MemoryError> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(MemoryError::TooLong);
    }
    Some(segue_session::text::clean(text).trim().to_owned())
        .filter(|text| !text.is_empty())
        .ok_or(MemoryError::Empty)
}

/// The same for a text that may be left out.
pub(crate) fn checked_if_any(text: Option<&str>) -> Result<Option<String>, MemoryError> {
    text.filter(|text| !text.trim().is_empty()).map(checked).transpose()
}
