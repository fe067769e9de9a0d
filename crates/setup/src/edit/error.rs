//! What can go wrong in editing a file.

use std::io;

pub(super) type Result<T> = std::result::Result<T, EditError>;

/// The reason why a file was left alone.
#[derive(Debug, thiserror::Error)]
pub enum EditError {
    #[error("line {line}, column {column}: {message}")]
    Syntax { line: usize, column: usize, message: String },
    #[error("{0}")]
    Unusable(String),
    #[error("{writer} changed it meanwhile")]
    WriteConflict { writer: &'static str },
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl EditError {
    /// The next step, as a sentence.
    pub fn hint(&self) -> &'static str {
        match self {
            Self::WriteConflict { .. } => "Nothing was lost. Run the command again.",
            Self::Io(cause) if cause.kind() == io::ErrorKind::StorageFull => {
                "Free some space, and run the command again."
            }
            Self::Io(_) => "See that it can be read and written, and run the command again.",
            Self::Syntax { .. } | Self::Unusable(_) => {
                "Repair or move that file, and run the command again."
            }
        }
    }

    /// A syntax error at a byte offset of the text.
    pub(super) fn syntax(text: &str, offset: usize, message: impl ToString) -> Self {
        let before = &text[..text.floor_char_boundary(offset)];
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Self::Syntax { line: before.split('\n').count(), column, message: message.to_string() }
    }

    /// The value at a path is not of the kind that an edit needs.
    pub(super) fn not_a(kind: &str, path: &[String]) -> Self {
        let what = if path.is_empty() { "its top level".into() } else { path.join(".") };
        Self::Unusable(format!("{what} is not {kind}"))
    }
}
