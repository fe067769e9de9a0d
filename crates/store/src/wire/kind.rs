//! An event's kind and actor.

use segue_session as domain;
use serde::{Deserialize, Serialize};

wire_enum!(Actor = domain::Actor { Main = Main, Subagent = Subagent, UserShell = UserShell });
wire_enum!(Delivery = domain::Delivery { Prompt = Prompt, MidTurn = MidTurn });
wire_enum!(Phase = domain::Phase { Commentary = Commentary, Final = Final, Unknown = Unknown });
wire_enum!(Change = domain::Change { Written = Written, Deleted = Deleted });
wire_enum!(StepStatus = domain::StepStatus {
    Pending = Pending,
    InProgress = InProgress,
    Completed = Completed,
});

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Kind {
    Human { delivery: Delivery, command: Option<String> },
    Assistant(Phase),
    Call { id: u64, tool: String, action: Action },
    Result { id: u64, outcome: Outcome },
    Plan(Vec<Step>),
    Compaction,
    Notice(Notice),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Action {
    Command { folder: Option<String> },
    Edit(Vec<FileChange>),
    Question,
    Delegate,
    Service,
    Other,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct FileChange {
    path: String,
    change: Change,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Outcome {
    Succeeded,
    Failed(Option<i32>),
    Running,
    Refused,
    Interrupted,
    Unknown,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Step {
    text: String,
    status: StepStatus,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Notice {
    TurnEnd,
    Interrupt,
    Limit,
    Error,
    Request,
    Choice,
    Handoff,
    Subagent(String),
    Context,
    Brief,
    // Format 2 added the rest.
    ProposedPlan,
    ApprovedPlan,
    PlannedIn(String),
    GoalEnded,
    Attachment(String),
}

impl From<&domain::Kind> for Kind {
    fn from(kind: &domain::Kind) -> Self {
        match kind {
            domain::Kind::Human { delivery, command } => {
                Self::Human { delivery: (*delivery).into(), command: command.clone() }
            }
            domain::Kind::Assistant(phase) => Self::Assistant((*phase).into()),
            domain::Kind::Call { id, tool, action } => {
                Self::Call { id: id.0, tool: tool.clone(), action: action.into() }
            }
            domain::Kind::Result { id, outcome } => {
                Self::Result { id: id.0, outcome: (*outcome).into() }
            }
            domain::Kind::Plan(steps) => Self::Plan(steps.iter().map(Step::from).collect()),
            domain::Kind::Compaction => Self::Compaction,
            domain::Kind::Notice(notice) => Self::Notice(notice.into()),
        }
    }
}

impl From<Kind> for domain::Kind {
    fn from(kind: Kind) -> Self {
        match kind {
            Kind::Human { delivery, command } => Self::Human { delivery: delivery.into(), command },
            Kind::Assistant(phase) => Self::Assistant(phase.into()),
            Kind::Call { id, tool, action } => {
                Self::Call { id: domain::CallId(id), tool, action: action.into() }
            }
            Kind::Result { id, outcome } => {
                Self::Result { id: domain::CallId(id), outcome: outcome.into() }
            }
            Kind::Plan(steps) => Self::Plan(steps.into_iter().map(Into::into).collect()),
            Kind::Compaction => Self::Compaction,
            Kind::Notice(notice) => Self::Notice(notice.into()),
        }
    }
}

impl From<&domain::Action> for Action {
    fn from(action: &domain::Action) -> Self {
        match action {
            domain::Action::Command { folder } => Self::Command { folder: folder.clone() },
            domain::Action::Edit(files) => Self::Edit(files.iter().map(Into::into).collect()),
            domain::Action::Question => Self::Question,
            domain::Action::Delegate => Self::Delegate,
            domain::Action::Service => Self::Service,
            domain::Action::Other => Self::Other,
        }
    }
}

impl From<Action> for domain::Action {
    fn from(action: Action) -> Self {
        match action {
            Action::Command { folder } => Self::Command { folder },
            Action::Edit(files) => Self::Edit(files.into_iter().map(Into::into).collect()),
            Action::Question => Self::Question,
            Action::Delegate => Self::Delegate,
            Action::Service => Self::Service,
            Action::Other => Self::Other,
        }
    }
}

impl From<&domain::FileChange> for FileChange {
    fn from(file: &domain::FileChange) -> Self {
        Self { path: file.path.clone(), change: file.change.into() }
    }
}

impl From<FileChange> for domain::FileChange {
    fn from(file: FileChange) -> Self {
        Self { path: file.path, change: file.change.into() }
    }
}

impl From<&domain::Step> for Step {
    fn from(step: &domain::Step) -> Self {
        Self { text: step.text.clone(), status: step.status.into() }
    }
}

impl From<Step> for domain::Step {
    fn from(step: Step) -> Self {
        Self { text: step.text, status: step.status.into() }
    }
}

impl From<domain::Outcome> for Outcome {
    fn from(outcome: domain::Outcome) -> Self {
        match outcome {
            domain::Outcome::Succeeded => Self::Succeeded,
            domain::Outcome::Failed(code) => Self::Failed(code),
            domain::Outcome::Running => Self::Running,
            domain::Outcome::Refused => Self::Refused,
            domain::Outcome::Interrupted => Self::Interrupted,
            domain::Outcome::Unknown => Self::Unknown,
        }
    }
}

impl From<Outcome> for domain::Outcome {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Succeeded => Self::Succeeded,
            Outcome::Failed(code) => Self::Failed(code),
            Outcome::Running => Self::Running,
            Outcome::Refused => Self::Refused,
            Outcome::Interrupted => Self::Interrupted,
            Outcome::Unknown => Self::Unknown,
        }
    }
}

impl From<&domain::Notice> for Notice {
    fn from(notice: &domain::Notice) -> Self {
        match notice {
            domain::Notice::TurnEnd => Self::TurnEnd,
            domain::Notice::Interrupt => Self::Interrupt,
            domain::Notice::Limit => Self::Limit,
            domain::Notice::Error => Self::Error,
            domain::Notice::Request => Self::Request,
            domain::Notice::Choice => Self::Choice,
            domain::Notice::Handoff => Self::Handoff,
            domain::Notice::Subagent(id) => Self::Subagent(id.clone()),
            domain::Notice::Context => Self::Context,
            domain::Notice::Brief => Self::Brief,
            domain::Notice::ProposedPlan => Self::ProposedPlan,
            domain::Notice::ApprovedPlan => Self::ApprovedPlan,
            domain::Notice::PlannedIn(id) => Self::PlannedIn(id.clone()),
            domain::Notice::GoalEnded => Self::GoalEnded,
            domain::Notice::Attachment(path) => Self::Attachment(path.clone()),
        }
    }
}

impl From<Notice> for domain::Notice {
    fn from(notice: Notice) -> Self {
        match notice {
            Notice::TurnEnd => Self::TurnEnd,
            Notice::Interrupt => Self::Interrupt,
            Notice::Limit => Self::Limit,
            Notice::Error => Self::Error,
            Notice::Request => Self::Request,
            Notice::Choice => Self::Choice,
            Notice::Handoff => Self::Handoff,
            Notice::Subagent(id) => Self::Subagent(id),
            Notice::Context => Self::Context,
            Notice::Brief => Self::Brief,
            Notice::ProposedPlan => Self::ProposedPlan,
            Notice::ApprovedPlan => Self::ApprovedPlan,
            Notice::PlannedIn(id) => Self::PlannedIn(id),
            Notice::GoalEnded => Self::GoalEnded,
            Notice::Attachment(path) => Self::Attachment(path),
        }
    }
}
