//! Gives the text behind a pointer.

use std::collections::HashSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_session::text::{one_line, withhold_orders};
use segue_session::{
    Actor, Branch, Event, Kind, Line, LineRange, Liveness, Notice, Outcome, SessionName,
};
use serde::Serialize;

use crate::{Error, Result, Schema};
use segue_history::History;
use segue_history::Source;
use segue_history::no_conversation;
use segue_history::select::select;

#[derive(Debug)]
pub struct ShowRequest<'a> {
    pub session: &'a str,
    /// `None` asks for every live event.
    pub lines: Option<LineRange>,
    /// How many lines with events to add on each side.
    pub context: usize,
    /// Add the results of the calls on a single line, wherever they are.
    pub with_results: bool,
}

/// The shape of `show --json`. It can be as large as the session, so it is written event by event.
#[derive(Serialize, JsonSchema)]
pub struct Show {
    pub session: SessionName,
    /// The transcript no longer exists, and this is from the archive.
    pub transcript_gone: bool,
    /// The archive has only the start of the session.
    pub partial: bool,
    pub events: Vec<ShownEvent>,
}

impl Schema for Show {
    const NAME: &'static str = "segue.show/1";
}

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

/// The events that a request selects, ready to be read.
pub struct Excerpt {
    /// The argument that selects the session again, quoted for a shell.
    pub handle: String,
    pub lines: LineRange,
    source: Source,
    branch: Branch,
    only_live: bool,
    /// Results outside `lines` that belong to the calls in them.
    results: Vec<Line>,
    /// What earlier versions of the transcript had in `lines`, in order.
    superseded: Vec<Event<'static>>,
}

pub fn show(history: &History, request: &ShowRequest<'_>) -> Result<Excerpt> {
    history.with_store(|| excerpt(history, request))
}

/// A transcript is read to its end for this, since what is live is known only there.
fn excerpt(history: &History, request: &ShowRequest<'_>) -> Result<Excerpt> {
    let view = history.view();
    let source = select(history, request.session)?;
    let asked = request.lines.unwrap_or(LineRange::ALL);
    let (mut occupied, mut calls, mut results) = (Vec::new(), HashSet::new(), Vec::new());
    let mut lines_beyond = 0;
    let parsed = source.skim(asked.first, request.context, &mut |event: Event<'_>| {
        if is_shown(&event) && occupied.last() != Some(&event.line) {
            occupied.push(event.line);
            lines_beyond += usize::from(event.line > asked.last);
        }
        match event.kind {
            Kind::Call { id, .. }
                if request.with_results && asked == LineRange::one(event.line) =>
            {
                calls.extend([id])
            }
            Kind::Result { id, outcome } if calls.contains(&id) => {
                results.push(event.line);
                if !matches!(outcome, Outcome::Running | Outcome::Interrupted | Outcome::Unknown) {
                    calls.remove(&id);
                }
            }
            _ => {}
        }
        let has_all = source.is_archive() && calls.is_empty() && lines_beyond > request.context;
        if has_all { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    })?;
    let mut superseded = Vec::new();
    if request.lines.is_some() {
        superseded = superseded_near(&source, asked, request.context, &mut occupied)?;
    }
    let last_line =
        superseded.last().map_or(parsed.last_line, |last| last.line.max(parsed.last_line));
    let session = view.short_name(&source.name);
    view.warn_if_gone(&source);
    segue_history::subagents::warn_of_damage(view, &source.name, &parsed.diagnostics);
    if occupied.is_empty() {
        return Err(no_conversation(&session, &parsed));
    }
    if asked.first > last_line {
        return Err(Error::PastTheEnd { session, line: asked.first, last: parsed.last_line });
    }
    let start = occupied.partition_point(|line| *line < asked.first);
    let end = occupied.partition_point(|line| *line <= asked.last);
    let mut context = request.context;
    if start == end && context == 0 {
        view.invocation.warn(format!(
            "{} is bookkeeping or a copy of a nearby line; showing the nearest events",
            asked.first
        ));
        context = 1;
    }
    let lines = LineRange {
        first: occupied[start.saturating_sub(context)],
        last: occupied[end.saturating_add(context).min(occupied.len()) - 1],
    };
    if source.is_archive() {
        // Damage can be mended now, and not once the printing has begun.
        source.read_from(lines.first, &mut |event: Event<'_>| {
            if event.line < lines.first {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        })?;
    }
    let (handle, only_live) = (view.handle(&source), request.lines.is_none());
    superseded.retain(|event| lines.contains(event.line));
    Ok(Excerpt { handle, lines, source, branch: parsed.branch, only_live, results, superseded })
}

/// The superseded events on these lines, and on about `context` lines with events on each side.
/// Their lines are added to the `occupied` ones.
pub(crate) fn superseded_near(
    source: &Source,
    lines: LineRange,
    context: usize,
    occupied: &mut Vec<Line>,
) -> Result<Vec<Event<'static>>> {
    /// Agents write a few lines of bookkeeping for each that has an event.
    const LINES_PER_EVENT: u32 = 8;
    let margin = u32::try_from(context.max(1)).unwrap_or(u32::MAX).saturating_mul(LINES_PER_EVENT);
    let near = LineRange {
        first: Line(lines.first.0.saturating_sub(margin)),
        last: Line(lines.last.0.saturating_add(margin)),
    };
    let superseded = source.superseded(near, &is_shown)?;
    occupied.extend(superseded.iter().map(|event| event.line));
    occupied.sort_unstable();
    occupied.dedup();
    Ok(superseded)
}

impl Excerpt {
    pub fn session(&self) -> &SessionName {
        &self.source.name
    }

    pub fn is_transcript_gone(&self) -> bool {
        self.source.transcript.is_none()
    }

    pub fn is_partial(&self) -> bool {
        self.source.is_partial()
    }

    /// Passes each event on, redacted, until the sink stops it.
    pub fn read(&self, mut sink: impl FnMut(ShownEvent) -> ControlFlow<()>) -> Result<()> {
        let last =
            self.results.last().map_or(self.lines.last, |result| self.lines.last.max(*result));
        let mut superseded = self.superseded.iter().peekable();
        // Each follows what its line holds now.
        let mut superseded_before =
            |line: Line, sink: &mut dyn FnMut(ShownEvent) -> ControlFlow<()>| {
                while let Some(event) = superseded.next_if(|event| event.line < line) {
                    sink(shown(event.clone(), Liveness::Superseded))?;
                }
                ControlFlow::Continue(())
            };
        let mut flow = ControlFlow::Continue(());
        self.source.read_from(self.lines.first, &mut |event: Event<'_>| {
            if event.line > last {
                return ControlFlow::Break(());
            }
            let liveness = self.branch.liveness(event.line);
            let is_selected = self.lines.contains(event.line) || self.results.contains(&event.line);
            if !is_selected || !is_shown(&event) || (self.only_live && liveness != Liveness::Live) {
                return ControlFlow::Continue(());
            }
            flow = superseded_before(event.line, &mut sink);
            if flow.is_continue() {
                let event = if self.source.is_clean() { event } else { event.cleaned() };
                flow = sink(shown(event, liveness));
            }
            flow
        })?;
        if flow.is_continue() {
            let _ = superseded_before(Line::MAX, &mut sink);
        }
        Ok(())
    }
}

pub(crate) fn is_shown(event: &Event<'_>) -> bool {
    event.kind != Kind::Notice(Notice::TurnEnd)
}

/// The event must be clean.
pub(crate) fn shown(event: Event<'_>, liveness: Liveness) -> ShownEvent {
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

/// The text of a clean event, without what reads as an order in text that anyone may have written.
pub(crate) fn showable(event: Event<'_>) -> String {
    let is_from_tool =
        matches!(event.kind, Kind::Result { .. } | Kind::Notice(Notice::Context | Notice::Error));
    if is_from_tool { withhold_orders(event.text.into_owned()) } else { event.text.into_owned() }
}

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
