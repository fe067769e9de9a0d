//! What can go wrong in a sync, each with its kind and next step.

use std::io;
use std::path::{Path, PathBuf};

use segue_history::{ErrorKind, Fault};
use segue_session::text::shortened;

pub(crate) type Result<T> = std::result::Result<T, SyncError>;

/// A failure that ends a sync.
#[derive(Debug, thiserror::Error)]
pub enum SyncError {
    #[error("there is no remote to sync with")]
    NoRemote { config: PathBuf },
    #[error("{} exists, and was left alone", .0.display())]
    KeyExists(PathBuf),
    #[error("{0} is neither a folder nor an address like s3://bucket/prefix")]
    Address(String),
    #[error("there is no folder {}", .0.display())]
    NoFolder(PathBuf),
    #[error("{} is inside the repository {}, so your whole history could be committed with it", folder.display(), root.display())]
    InWorktree { folder: PathBuf, root: PathBuf },
    #[error("the key {} is inside the remote, where whoever can read the bundles would find it", .0.display())]
    KeyInRemote(PathBuf),
    #[error("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY are not both set")]
    NoCredentials,
    #[error("{0} is not encrypted, and is not on this machine")]
    PlainHttp(String),
    #[error("cannot use the remote: {0}")]
    Remote(String),
    #[error("cannot use the key in {}: {cause}", path.display())]
    Key { path: PathBuf, cause: String },
    #[error("the remote is encrypted, as {0} shows")]
    NeedsKey(String),
    #[error("the remote is not encrypted, as {0} shows")]
    NotEncrypted(String),
    #[error("the history that was in {0} is not there")]
    Emptied(String),
    #[error("this key does not open {0}")]
    WrongKey(String),
    #[error("this segue was built without the `{0}` feature")]
    NotBuilt(&'static str),
    #[error("another sync is running on this machine")]
    Busy,
    #[error("it is larger than a bundle may be")]
    TooLarge,
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
}

impl SyncError {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }
}

impl Fault for SyncError {
    fn kind(&self) -> ErrorKind {
        match self {
            Self::NoRemote { .. } | Self::Address(_) => ErrorKind::Usage,
            _ => ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        let hint = match self {
            Self::NoRemote { config } => &format!(
                "Name a folder or s3://bucket/prefix, or set remote under [sync] in {}.",
                config.display()
            ),
            Self::KeyExists(_) => "Name another file. If it is a key, use it with --key.",
            Self::Address(_) => "Mount other storage, and name its folder.",
            Self::NoFolder(_) => {
                "The argument is the remote: mount or create its folder first. `segue status` shows the remote \
                 in use, and `segue sync --dry-run` what would be exchanged."
            }
            Self::InWorktree { .. } => "Name a folder outside it, such as one that Dropbox shares.",
            Self::KeyInRemote(_) => {
                "Keep the key outside the remote, and copy it to each machine yourself."
            }
            Self::NoCredentials => {
                "Set them, and AWS_ENDPOINT_URL for a service other than Amazon's. For a profile, \
                 `aws configure export-credentials --format env` prints them."
            }
            Self::PlainHttp(_) => "Use https, or set AWS_ALLOW_HTTP=true.",
            Self::Remote(_) => {
                "Check the address, the connection and your rights. The next sync goes on from here."
            }
            Self::Key { .. } => {
                "Name a file from `segue sync --new-key FILE` or from `age-keygen`."
            }
            Self::NeedsKey(_) | Self::WrongKey(_) => {
                "Copy the key from another machine, and name it with --key or under [sync] in config.toml."
            }
            Self::Emptied(_) => "Mount its drive. If you emptied it yourself, add --afresh.",
            Self::NotEncrypted(_) => {
                "Leave out the key, or start again in an empty folder or prefix."
            }
            Self::NotBuilt(_) => "Nothing was sent. Install segue again with that feature.",
            Self::Busy => "Wait for it to end.",
            Self::TooLarge => "Leave its project out, or forget it.",
            Self::Io { .. } => {
                "Check its rights and the free space. The next sync goes on from here."
            }
        };
        Some(hint.to_owned())
    }
}

/// The library's own message leaves out why a connection failed, and may hold a whole page from a server.
impl From<object_store::Error> for SyncError {
    fn from(error: object_store::Error) -> Self {
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = causes.last().map(ToString::to_string).unwrap_or_default();
        let mut message = error.to_string();
        if !message.contains(&cause) {
            message += &format!(": {cause}");
        }
        Self::Remote(shortened(&message, 600))
    }
}
