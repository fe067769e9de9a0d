//! Carries a piece of work to another machine: its handoff, its sessions and its uncommitted changes.

pub(crate) mod format;
pub(crate) mod unpack;
pub(crate) mod write;

use schemars::JsonSchema;
use segue_repo::{GitError, PatchedFile};
use segue_session::text::printable;
use segue_session::{Action, Event, Kind};
use serde::Serialize;

pub use unpack::{Changes, Unpacked};
pub use write::Packed;

use segue_history::Error;

#[derive(Debug, Serialize, JsonSchema)]
pub struct CarriedFile {
    /// From the top of the repository.
    pub path: String,
    /// In lines. Both are null for a binary file.
    pub added: Option<usize>,
    pub removed: Option<usize>,
}

/// Git lists a file twice if it has become a link.
fn carried(mut files: Vec<PatchedFile>) -> Vec<CarriedFile> {
    files.dedup_by(|a, b| a.path == b.path);
    let each = |PatchedFile { path, lines }| CarriedFile {
        path: printable(&path).into(),
        added: lines.map(|lines| lines.0),
        removed: lines.map(|lines| lines.1),
    };
    files.into_iter().map(each).collect()
}

/// Its text stays as it was said. Only the paths that segue acts on are moved.
fn relocated(mut event: Event<'_>, moved: impl Fn(&str) -> Option<String>) -> Event<'_> {
    let paths = match &mut event.kind {
        Kind::Call { action: Action::Edit(files), .. } => {
            files.iter_mut().map(|file| &mut file.path).collect()
        }
        Kind::Call { action: Action::Command { folder }, .. } => Vec::from_iter(folder),
        _ => Vec::new(),
    };
    for path in paths {
        *path = moved(path).unwrap_or(std::mem::take(path));
    }
    event
}

fn of_git(error: GitError) -> Error {
    Error::Failed(error.to_string(), "Check that `git status` works here.".into())
}
