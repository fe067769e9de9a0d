//! An event as it is shown.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_session::text::{one_line, withhold_orders};
use segue_session::{Actor, Event, Kind, Line, Liveness, Notice, Redacted};
use serde::Serialize;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShownEvent {
    pub line: Line,
    /// "human" for words that a person typed, or "assistant", "call", "result", "plan", "compaction" or "notice".
    pub kind: &'static str,
    /// A call's tool, a result's outcome, a notice's sort, or the slash command that typed words followed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    pub text: String,
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// False if it was rewound, is repeated at another line, is from an earlier version of the transcript, or is a parent's history copied into a subagent.
    pub live: bool,
    /// Says why it is not live, or that it is a subagent's or the user's own call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

impl ShownEvent {
    /// It is the result of a call that ran and failed.
    pub fn is_failure(&self) -> bool {
        self.kind == "result"
            && self
                .detail
                .as_deref()
                .is_some_and(|outcome| outcome == "failed" || outcome.starts_with("exit "))
    }
}

/// Whether an event is shown at all.
pub(crate) fn is_shown(event: &Event<'_>) -> bool {
    event.kind != Kind::Notice(Notice::TurnEnd)
}

/// An event as it is shown.
pub(crate) fn shown(event: Redacted<Event<'_>>, liveness: Liveness) -> ShownEvent {
    let detail = match &event.kind {
        Kind::Human { command, .. } => command.clone(),
        Kind::Call { tool, .. } => Some(tool.clone()),
        Kind::Result { outcome, .. } => Some(outcome.describe()),
        Kind::Notice(notice) => Some(notice.describe()),
        _ => None,
    };
    ShownEvent {
        line: event.line,
        kind: event.kind.name(),
        detail: detail.map(|detail| one_line(&detail)),
        time: event.time,
        live: liveness == Liveness::Live,
        note: note(liveness, event.actor),
        text: showable(event),
    }
}

/// The text of an event, without what reads as an order in text that anyone may have written.
pub(crate) fn showable(event: Redacted<Event<'_>>) -> String {
    let event = event.into_inner();
    let is_from_tool =
        matches!(event.kind, Kind::Result { .. } | Kind::Notice(Notice::Context | Notice::Error));
    if is_from_tool { withhold_orders(event.text.into_owned()) } else { event.text.into_owned() }
}

/// Why an event is not live, or whose it is if not the main agent's.
pub(crate) fn note(liveness: Liveness, actor: Actor) -> Option<&'static str> {
    match (liveness, actor) {
        (Liveness::Rewound, _) => Some("rewound"),
        (Liveness::Repeated, _) => Some("repeats another line"),
        (Liveness::Superseded, _) => Some("from an earlier version of the transcript"),
        (Liveness::Inherited, _) => Some("inherited from the parent"),
        (Liveness::Live, Actor::Subagent) => Some("subagent"),
        (Liveness::Live, Actor::UserShell) => Some("run by the user"),
        (Liveness::Live, Actor::Main) => None,
    }
}
