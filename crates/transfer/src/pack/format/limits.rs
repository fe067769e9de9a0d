//! How large a pack may be.

use std::io::{Error, ErrorKind};

pub(crate) const MAX_PATCH_BYTES: usize = 48 << 20;

/// The longest line and the largest pack, both counted unpacked.
pub(crate) const MAX_LINE_BYTES: u64 = 80 << 20;
pub(crate) const MAX_BYTES: u64 = 2 << 30;

pub(crate) const MAX_SESSIONS: usize = 1000;

/// One of those limits.
pub(crate) enum Limit {
    Patch,
    Line,
    Whole,
    Sessions,
}

impl Limit {
    /// The error for a pack that "is" or "would be" past this limit.
    pub(crate) fn passed(self, verb: &str) -> Error {
        let most = match self {
            Self::Patch => format!("{} MiB of changes", MAX_PATCH_BYTES >> 20),
            Self::Line => format!("{} MiB in a line", MAX_LINE_BYTES >> 20),
            Self::Whole => format!("{} GiB unpacked", MAX_BYTES >> 30),
            Self::Sessions => format!("{MAX_SESSIONS} sessions"),
        };
        let message = format!("it {verb} larger than a pack may be, with more than {most}");
        Error::new(ErrorKind::FileTooLarge, message)
    }
}
