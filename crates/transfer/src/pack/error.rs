//! What can go wrong in packing and unpacking, each with its kind and next step.

use std::io;
use std::path::PathBuf;

use segue_history::{ErrorKind, Fault};
use segue_repo::GitError;

use super::format::MAX_PATCH_BYTES;

#[derive(Debug, thiserror::Error)]
pub(super) enum PackError {
    #[error("{} exists, and is not a pack", .0.display())]
    WouldOverwrite(PathBuf),
    #[error("the uncommitted changes exceed {} MiB", MAX_PATCH_BYTES >> 20)]
    ChangesTooLarge { largest: String },
    #[error("{} has no uncommitted changes that git shows", .0.display())]
    NoChangesIn(PathBuf),
    #[error("cannot unpack {}: {cause}", path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
    #[error("the home folder is no project")]
    HomeIsNoProject,
    #[error("{project} is excluded, so nothing about it is stored")]
    Excluded { project: String, config: PathBuf },
    #[error("{0}")]
    Git(#[from] GitError),
}

impl Fault for PackError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoChangesIn(_) | Self::HomeIsNoProject | Self::Excluded { .. } => {
                ErrorKind::Usage
            }
            _ => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::WouldOverwrite(_) => "Name another file.".into(),
            Self::ChangesTooLarge { largest } => {
                format!("Commit or ignore the largest, {largest}.")
            }
            Self::NoChangesIn(_) => {
                "Name a path that `git status` lists. An ignored file is never packed.".into()
            }
            Self::Unreadable { cause, .. } if cause.kind() == io::ErrorKind::FileTooLarge => {
                "Move the sessions with `segue sync`, and the changes with git.".into()
            }
            Self::Unreadable { .. } => {
                "Copy it again, or use the same segue on both machines.".into()
            }
            Self::HomeIsNoProject => {
                "Run it in your clone of the project, or name that with -C.".into()
            }
            Self::Excluded { config, .. } => format!("See exclude in {}.", config.display()),
            Self::Git(_) => "Check that `git status` works here.".into(),
        })
    }
}
