//! What is kept of calls: checks, side effects, failures and edits.

use schemars::JsonSchema;
use segue_session::{Change, Line, Outcome};
use serde::{Deserialize, Serialize};

use super::Place;
use crate::shell::{CheckKinds, EffectKind, Scope};

/// One run of a build, test or lint command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) place: Place,
    pub(crate) result: Option<Line>,
    pub(crate) command: String,
    /// Absolute, or relative to the session's folder.
    pub(crate) folder: String,
    pub(crate) scope: Scope,
    pub(crate) kinds: CheckKinds,
    pub(crate) status: Status,
    pub(crate) basis: Basis,
    /// A line of its output, and the result that holds it.
    pub(crate) evidence: Option<(Line, String)>,
    /// If it failed, a hash by which its error is known again.
    pub(crate) cause: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Failed,
    Unknown,
}

/// What a check's status rests on, or why it has none.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Basis {
    ExitCode(Option<i32>),
    Output,
    HiddenExitCode,
    /// The line failed, and it ran other commands too.
    SharedExitCode,
    NoTestRan,
    StillRunning,
    Interrupted,
    NoResult,
}

/// Something done outside the working tree.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Effect {
    pub(crate) place: Place,
    pub(crate) kind: EffectKind,
    pub(crate) call: CallText,
    /// False if the transcript does not show that it went through.
    pub(crate) certain: bool,
    /// The line of output that confirms it, such as a commit's id or a pull request's address.
    pub(crate) evidence: Option<(Line, String)>,
}

/// How a side effect stands at the end of the session.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EffectOutcome {
    /// It went through.
    Done,
    /// It was rejected, in whole or in part.
    Failed,
    /// A process that was started in the background, with no end recorded.
    Running,
    /// A process that has finished or was killed.
    Ended,
    /// The transcript does not show how it went.
    Unknown,
}

/// What to call a call by.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum CallText {
    Command(String),
    /// A tool's name, and the start of its arguments.
    Tool(String, String),
    Question(String),
    /// The paths.
    Edit(Vec<String>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) line: Line,
    pub(crate) result: Line,
    pub(crate) command: String,
    pub(crate) outcome: Outcome,
    pub(crate) error: Option<(Line, String)>,
    /// A hash by which that error is known again.
    pub(crate) cause: Option<u64>,
    pub(crate) likeness: Likeness,
    /// It only looked at something, as `ls` and `cat` do.
    pub(crate) only_looked: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Success {
    pub(crate) line: Line,
    pub(crate) likeness: Likeness,
}

/// Hashes by which a retry is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Likeness {
    /// Of all its words.
    pub(crate) same: u32,
    /// Of its program and subcommand.
    pub(crate) similar: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) place: Place,
    /// Absolute, or relative to the session's folder.
    pub(crate) path: String,
    pub(crate) change: Change,
    /// Named by `rm -rf`, so perhaps a folder of build output, or nothing at all.
    pub(crate) is_forced: bool,
}

/// A call with no result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    pub(crate) line: Line,
    pub(crate) call: CallText,
}
