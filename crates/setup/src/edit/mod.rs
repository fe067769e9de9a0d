//! Plans, applies and undoes edits to files that are not segue's.
//!
//! An [`Entry`] is one thing that a file is to hold, and a [`Claim`] says who wants it there. The
//! [`Ledger`] remembers the claims that were written. [`Ledger::plan`] works out what it takes to
//! drop some claims and add others, and [`Plan::apply`] is the only place where a file is changed.

mod disk;
mod document;
mod entry;
mod json;
mod ledger;
mod marked;
mod plan;
mod script;
mod style;
mod toml;

pub use disk::{Rights, resolve};
pub use document::Document;
pub use entry::{Entry, State};
pub use ledger::{Claim, Ledger};
pub use plan::{Change, Plan};

/// Why a file was left alone.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("line {line}, column {column}: {message}")]
    Syntax { line: usize, column: usize, message: String },
    #[error("{0}")]
    Unfit(String),
    #[error("{0} changed it meanwhile")]
    Overtaken(&'static str),
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn hint(&self) -> &'static str {
        match self {
            Self::Overtaken(_) => "Nothing was lost. Run the command again.",
            Self::Io(cause) if cause.kind() == std::io::ErrorKind::StorageFull => {
                "Free some space, and run the command again."
            }
            Self::Io(_) => "See that it can be read and written, and run the command again.",
            Self::Syntax { .. } | Self::Unfit(_) => {
                "Mend or move that file, and run the command again."
            }
        }
    }

    fn syntax(text: &str, offset: usize, message: impl ToString) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Self::Syntax { line: before.split('\n').count(), column, message: message.to_string() }
    }

    fn not_a(kind: &str, path: &[String]) -> Self {
        let what = if path.is_empty() { "its top level".into() } else { path.join(".") };
        Self::Unfit(format!("{what} is not {kind}"))
    }
}
