//! What is kept of calls: checks, side effects, failures and edits.

use schemars::JsonSchema;
use segue_session::{Change, Line, Outcome};
use serde::{Deserialize, Serialize};

use super::Position;
use crate::shell::{CheckKinds, CheckScope, EffectKind, Supervisor};

/// One run of a build, test or lint command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Check {
    pub(crate) position: Position,
    pub(crate) result: Option<Line>,
    pub(crate) command: String,
    /// Absolute, or relative to the session's folder.
    pub(crate) folder: String,
    pub(crate) scope: CheckScope,
    /// The names of the variables that were set for it.
    pub(crate) variables: Vec<String>,
    /// If `grep` kept only the lines of its output that hold certain names, those names.
    pub(crate) searched_for: Vec<String>,
    pub(crate) kinds: CheckKinds,
    pub(crate) status: Status,
    pub(crate) basis: Basis,
    /// The tool itself reported failures, so the command was right and the code was not.
    pub(crate) is_reported: bool,
    /// A line of its output, and the result that holds it.
    pub(crate) evidence: Option<(Line, String)>,
    /// If it failed, a hash by which its error is known again.
    pub(crate) cause: Option<u64>,
    /// Hashes of the tests that it names as failing.
    pub(crate) failing_tests: Vec<u64>,
}

impl Check {
    /// Whether it ran to its end.
    pub(crate) fn is_finished(&self) -> bool {
        !matches!(self.basis, Basis::StillRunning | Basis::Interrupted | Basis::NoResult)
    }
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
    /// A compiler or a linter printed nothing.
    Silence,
    /// The program, the task or a file was not found, or a flag was wrong.
    NotStarted,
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
    pub(crate) position: Position,
    pub(crate) kind: EffectKind,
    pub(crate) call: CallText,
    /// As its own call showed it. A later command may have stopped a process.
    pub(crate) outcome: EffectOutcome,
    /// The line of output that shows how it went, such as a commit's id or a rejection.
    pub(crate) evidence: Option<(Line, String)>,
    pub(crate) process: Option<Process>,
}

/// What is known of a process that was left running.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Process {
    pub(crate) supervisor: Supervisor,
    /// It is of a kind that goes on until it is stopped.
    pub(crate) serves: bool,
    /// The command left it behind on purpose, as with `&`, and the agent is not told when it ends.
    pub(crate) is_detached: bool,
}

/// A command that stops processes.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Kill {
    pub(crate) position: Position,
    pub(crate) supervisor: Supervisor,
    /// The words that name what it stops.
    pub(crate) targets: Vec<String>,
    pub(crate) succeeded: bool,
}

/// A pull request that a call opened or worked on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct PullRequest {
    pub(crate) position: Position,
    pub(crate) number: u32,
    /// Its address or, if none was printed, the command that gives its number.
    pub(crate) text: String,
    /// The line that holds that text.
    pub(crate) line: Line,
}

/// The branch that a folder was on after a command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ObservedBranch {
    pub(crate) line: Line,
    /// Absolute, or relative to the session's folder.
    pub(crate) folder: String,
    /// `None` if the command may have switched to a branch that it did not name, or to none.
    pub(crate) name: Option<String>,
}

/// The sort key of a [`Position`].
pub(crate) type Order = (Line, (u32, usize));

impl Position {
    pub(crate) fn order(&self) -> Order {
        (self.line, self.sequence)
    }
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

/// The text by which a call is quoted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum CallText {
    Command(String),
    /// A tool's name, and the start of its arguments.
    Tool(String, String),
    Question(String),
    /// The paths of the edited files.
    Edit(Vec<String>),
}

/// A failed command that is not a check.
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

/// A command that succeeded after a similar one had failed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Success {
    pub(crate) line: Line,
    pub(crate) likeness: Likeness,
}

/// Hashes by which a retry is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Likeness {
    /// A hash of all its words.
    pub(crate) same: u32,
    /// A hash of its program and subcommand.
    pub(crate) similar: u32,
}

/// One change to one file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Edit {
    pub(crate) position: Position,
    /// Absolute, or relative to the session's folder.
    pub(crate) path: String,
    pub(crate) change: Change,
    /// Named by `rm -rf`, so perhaps a folder of build output, or nothing at all.
    pub(crate) is_forced: bool,
}

/// What `git stash` did with the uncommitted changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Stash {
    Saved,
    Restored,
}

/// A call with no result.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenCall {
    pub(crate) line: Line,
    pub(crate) call: CallText,
}
