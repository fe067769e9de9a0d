//! What happened in a session, in terms that hold for every agent.
//!
//! The archive has its own layouts for these types. They are serialised as they stand only in cursors
//! and folds, which `READER_VERSION` and `DIGEST_VERSION` cover.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Line;

/// What agents record as the branch at a detached head, or outside any repository.
pub const NO_BRANCH: &str = "HEAD";

/// What agents that read `.git/HEAD` record in a reftable repository, whichever branch it is on.
pub const UNKNOWN_BRANCH: &str = ".invalid";

/// What a transcript says about its session as a whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Header {
    pub id: Option<String>,
    /// The folder that the session started in, spelled as its machine spelled it.
    pub cwd: Option<String>,
    /// The latest git branch that the agent itself recorded, and the line since which it has.
    /// It may be [`NO_BRANCH`].
    pub git_branch: Option<(String, Line)>,
    /// The branches that it recorded before that one.
    pub earlier_git_branches: Vec<String>,
    /// The address of the repository's remote, if the agent records it.
    pub git_remote: Option<String>,
    pub model: Option<String>,
    /// A title that the user or the agent gave the session.
    pub title: Option<String>,
    pub started: Option<Timestamp>,
    /// The latest time in any record, since clocks run backwards in resumed files.
    pub updated: Option<Timestamp>,
    /// Started by a script rather than by a person at a prompt.
    pub scripted: bool,
    /// For a subagent, the id of the session that started it.
    pub parent: Option<String>,
    /// A key that is the same in a session and in every fork of it.
    pub origin: Option<String>,
    /// It says that its history was copied from another session.
    pub forked: bool,
    /// The lines before this one were read from the files of the session that it was forked from.
    pub first_own_line: Line,
    /// Its turns so far were all imported from another agent's session.
    pub only_imported: bool,
    /// Human messages that were still waiting to be sent when the transcript ended.
    pub queued: Vec<Line>,
    /// The folder that the session last moved to, as with `/cd` or into a worktree. Relative paths
    /// in events stay relative to `cwd`.
    pub moved_to: Option<String>,
}

impl Header {
    /// The folder that the session ended in.
    pub fn last_folder(&self) -> Option<&str> {
        self.moved_to.as_deref().or(self.cwd.as_deref())
    }
}

/// One thing that happened. The text is borrowed from the transcript where it can be.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event<'a> {
    pub line: Line,
    pub time: Option<Timestamp>,
    pub actor: Actor,
    pub kind: Kind,
    #[serde(borrow)]
    pub text: Cow<'a, str>,
}

impl Event<'_> {
    /// The event with its own copy of the text.
    pub fn into_owned(self) -> Event<'static> {
        let Event { line, time, actor, kind, text } = self;
        Event { line, time, actor, kind, text: Cow::Owned(text.into_owned()) }
    }
}

/// Whose work an event belongs to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Actor {
    /// The exchange between the user and the session's own agent.
    #[default]
    Main,
    /// A subagent recorded inside its parent's transcript.
    Subagent,
    /// A shell line that the user ran directly, outside any turn.
    UserShell,
}

/// What kind of thing happened, and the details that are not text.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    /// Words that a person typed, without their wrapper. `command` is the slash command they followed.
    Human {
        delivery: Delivery,
        command: Option<String>,
    },
    Assistant(Phase),
    /// A tool call. The text is the shell line for a command, and the arguments for any other tool.
    Call {
        id: CallId,
        tool: String,
        action: Action,
    },
    /// A call's result. A call may get several, of which the last one stands.
    Result {
        id: CallId,
        outcome: Outcome,
    },
    /// The whole plan as it now stands. A plan in prose has text and no steps.
    Plan(Vec<Step>),
    /// A compaction of the context. The text is the model's summary, which may be empty.
    Compaction,
    Notice(Notice),
}

impl Kind {
    /// Every [`name`](Self::name).
    pub const NAMES: [&str; 7] =
        ["human", "assistant", "call", "result", "plan", "compaction", "notice"];
    /// An ordinary prompt.
    pub const PROMPT: Kind = Kind::Human { delivery: Delivery::Prompt, command: None };
    /// Words typed while the agent worked.
    pub const MID_TURN: Kind = Kind::Human { delivery: Delivery::MidTurn, command: None };

    /// The paths that segue acts on: those of edited files, or a command's folder.
    pub fn paths_mut(&mut self) -> Vec<&mut String> {
        match self {
            Kind::Call { action: Action::Edit(files), .. } => {
                files.iter_mut().map(|file| &mut file.path).collect()
            }
            Kind::Call { action: Action::Command { folder }, .. } => Vec::from_iter(folder),
            _ => Vec::new(),
        }
    }

    /// The word for this kind in JSON and on screen.
    pub fn name(&self) -> &'static str {
        match self {
            Kind::Human { .. } => "human",
            Kind::Assistant(_) => "assistant",
            Kind::Call { .. } => "call",
            Kind::Result { .. } => "result",
            Kind::Plan(_) | Kind::Notice(Notice::ProposedPlan | Notice::ApprovedPlan) => "plan",
            Kind::Compaction => "compaction",
            Kind::Notice(_) => "notice",
        }
    }
}

/// When a person's words reached the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Delivery {
    Prompt,
    /// Typed while the agent worked, or in answer to one of its calls.
    MidTurn,
}

/// Whether an assistant message closes its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Commentary,
    Final,
    /// The transcript does not say.
    Unknown,
}

/// Pairs a call with its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CallId(pub u64);

impl CallId {
    /// The id of a call that the transcript names.
    pub fn of(vendor_id: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(vendor_id.as_bytes()))
    }

    /// The id of a call that the transcript does not name: the `nth` on its line.
    pub fn at(line: Line, nth: u32) -> Self {
        Self(u64::from(line.0) << 32 | u64::from(nth))
    }
}

/// What a call sets out to do. Whether it did is in its result.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Action {
    /// Runs a shell line, in `folder` if one is recorded.
    Command {
        folder: Option<String>,
    },
    Edit(Vec<FileChange>),
    /// Asks the user, and waits.
    Question,
    /// Starts a subagent.
    Delegate,
    /// Calls a tool of an MCP server.
    Service,
    Other,
}

/// A file that an edit changes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Absolute, or relative to the session's folder.
    pub path: String,
    pub change: Change,
}

/// What an edit does to a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Change {
    Written,
    Deleted,
}

/// How a call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Succeeded,
    /// It ran and failed, with the exit code if one is recorded.
    Failed(Option<i32>),
    /// It goes on in the background.
    Running,
    /// It never ran: the user or a policy declined it, or the call was malformed.
    Refused,
    /// It was stopped before its end.
    Interrupted,
    Unknown,
}

impl Outcome {
    /// The outcome of a command that exited with this code.
    pub fn of_exit_code(code: i32) -> Self {
        if code == 0 { Outcome::Succeeded } else { Outcome::Failed(Some(code)) }
    }

    /// The phrase for the outcome, such as "exit 2".
    pub fn describe(self) -> String {
        match self {
            Outcome::Succeeded => "ok".into(),
            Outcome::Failed(Some(code)) => format!("exit {code}"),
            Outcome::Failed(None) => "failed".into(),
            Outcome::Running => "running".into(),
            Outcome::Refused => "not run".into(),
            Outcome::Interrupted => "interrupted".into(),
            Outcome::Unknown => "outcome unknown".into(),
        }
    }
}

/// One step of a to-do list.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub text: String,
    pub status: StepStatus,
}

/// How far a step has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum StepStatus {
    Pending,
    InProgress,
    Completed,
}

impl StepStatus {
    /// The status as a Markdown checkbox.
    pub fn checkbox(self) -> &'static str {
        match self {
            StepStatus::Pending => "[ ]",
            StepStatus::InProgress => "[~]",
            StepStatus::Completed => "[x]",
        }
    }
}

/// Something that neither the user typed nor the model said.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Notice {
    /// The agent finished its turn.
    TurnEnd,
    Interrupt,
    /// A usage, rate or spend limit stopped the turn.
    Limit,
    Error,
    /// A request that nobody typed out: a bare slash command, a template, a parent agent's brief.
    Request,
    /// What the user picked from a menu.
    Choice,
    /// A handoff from segue that was pasted into a prompt.
    Handoff,
    /// News of the subagent with this id, which has a transcript of its own.
    Subagent(String),
    /// Anything else put before the model, such as instruction files and hook output.
    Context,
    /// A brief from segue, or a handoff that a hook put before the model.
    Brief,
    /// A plan that the agent put to the user for approval. The text is the plan, whole.
    ProposedPlan,
    /// The user accepted a plan through the agent's own controls. The text is the plan, whole. It
    /// is a request, and may open a session whose context was cleared for it.
    ApprovedPlan,
    /// The session carries out a plan that was made in the same agent's session with this id.
    PlannedIn(String),
    /// The objective that was set with [`GOAL_COMMAND`] was met or cleared. The text says which.
    GoalEnded,
    /// The file at this path, which the agent attached because a prompt named it.
    Attachment(String),
}

/// The `command` of a human message whose text is an objective that stays open until it is met.
pub const GOAL_COMMAND: &str = "/goal";

impl Notice {
    /// The phrase for the notice on screen.
    pub fn describe(&self) -> String {
        let word = match self {
            Notice::Subagent(id) => return format!("subagent {id}"),
            Notice::PlannedIn(id) => return format!("planned in {id}"),
            Notice::Attachment(path) => return format!("attachment {path}"),
            Notice::ProposedPlan => "proposed plan",
            Notice::ApprovedPlan => "approved plan",
            Notice::GoalEnded => "end of goal",
            Notice::TurnEnd => "end of turn",
            Notice::Interrupt => "interrupt",
            Notice::Limit => "limit",
            Notice::Error => "error",
            Notice::Request => "request, not typed",
            Notice::Choice => "choice",
            Notice::Handoff => "handoff",
            Notice::Context => "context",
            Notice::Brief => "brief",
        };
        word.to_owned()
    }
}
