use std::io;
use std::path::{Path, PathBuf};

pub(crate) type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0} is neither a folder nor an address like s3://bucket/prefix")]
    Address(String),
    #[error("there is no folder {}", .0.display())]
    NoFolder(PathBuf),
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

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        |cause| Self::Io { path: path.to_owned(), cause }
    }

    pub fn hint(&self) -> &'static str {
        match self {
            Self::Address(_) => "Mount other storage, and name its folder.",
            Self::NoFolder(_) => "Mount it or create it, and sync again.",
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
        }
    }
}

/// Its own message leaves out why a connection failed, and may hold a whole page from a server.
impl From<object_store::Error> for Error {
    fn from(error: object_store::Error) -> Self {
        let causes =
            std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let (message, cause) =
            (error.to_string(), causes.last().map(ToString::to_string).unwrap_or_default());
        let message =
            if message.contains(&cause) { message } else { format!("{message}: {cause}") };
        Self::Remote(segue_session::text::shortened(&message, 600))
    }
}

impl segue_history::Fault for Error {
    fn kind(&self) -> segue_history::ErrorKind {
        match self {
            Self::Address(_) => segue_history::ErrorKind::Usage,
            _ => segue_history::ErrorKind::Failed,
        }
    }

    fn hint(&self) -> Option<String> {
        Some(Error::hint(self).into())
    }
}
