//! The one place where errors become words and exit codes.

use std::io;
use std::process::ExitCode;

use segue_core::ErrorKind;

use crate::terminal::Terminal;

/// Why a command, a tool or a page did not succeed.
pub(crate) enum Failure {
    Core(segue_core::Error),
    Usage(String),
    /// A message and the next step.
    Failed(String, &'static str),
    Output(io::Error),
    /// A strict check did not hold, and the output has said why.
    Strict,
}

impl Failure {
    /// A question could not be asked. `outcome` is what holds therefore, such as "nothing was removed".
    pub(crate) fn without_terminal(outcome: &str) -> Self {
        Self::Usage(format!(
            "{outcome}: there is no terminal to ask at, so add --yes if the user has agreed"
        ))
    }

    /// What went wrong, as a phrase.
    pub(crate) fn message(&self) -> String {
        match self {
            Self::Strict => "a check did not hold".into(),
            Self::Output(error) => format!("cannot write the output: {error}"),
            Self::Usage(message) | Self::Failed(message, _) => message.clone(),
            Self::Core(error) => error.to_string(),
        }
    }

    /// The next step, if there is one.
    pub(crate) fn hint(&self) -> Option<String> {
        match self {
            Self::Strict | Self::Output(_) | Self::Usage(_) => None,
            Self::Failed(_, hint) => Some((*hint).to_owned()),
            Self::Core(error) => error.hint(),
        }
    }

    /// The message and the hint, redacted, for a front end that has one place for both.
    pub(crate) fn sentence(&self) -> String {
        let sentence = format!("Error: {}. {}", self.message(), self.hint().unwrap_or_default());
        segue_session::text::clean(sentence.trim_end())
    }

    pub(crate) fn kind(&self) -> ErrorKind {
        match self {
            Self::Strict | Self::Output(_) | Self::Failed(..) => ErrorKind::Failed,
            Self::Usage(_) => ErrorKind::Usage,
            Self::Core(error) => error.kind(),
        }
    }

    /// Prints it, and returns its exit code.
    pub(crate) fn report(self, terminal: &Terminal) -> ExitCode {
        match &self {
            // The reader has all that it wants, as `head` does.
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => {
                return ExitCode::SUCCESS;
            }
            Self::Strict => return ExitCode::FAILURE,
            _ => {}
        }
        terminal.error(&self.message(), self.hint().as_deref());
        ExitCode::from(match self.kind() {
            ErrorKind::Failed => 1,
            ErrorKind::Usage => 2,
            ErrorKind::NotFound => 3,
        })
    }
}

impl From<segue_core::Error> for Failure {
    fn from(error: segue_core::Error) -> Self {
        Self::Core(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}
