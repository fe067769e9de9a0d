//! Gives the text behind a pointer.

mod event;
mod excerpt;

use std::collections::HashSet;
use std::ops::ControlFlow;

pub use event::ShownEvent;
pub(crate) use event::{note, showable};
pub use excerpt::Excerpt;
pub(crate) use excerpt::Survey;
use schemars::JsonSchema;
use segue_history::select::select;
use segue_history::subagents::warn_of_damage;
use segue_history::{Error, History, Result, Source, no_conversation};
use segue_session::{CallId, Event, Kind, Line, LineRange, Outcome, Schema, SessionName};
use serde::Serialize;

/// The lines of a session that are asked for.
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

/// Finds the events that a request selects. A transcript is read to its end for this, since what is
/// live is known only there.
pub fn show<'a>(history: &'a History, request: &ShowRequest<'_>) -> Result<Excerpt<'a>> {
    history.with_store(|| excerpt(history, request))
}

fn excerpt<'a>(history: &'a History, request: &ShowRequest<'_>) -> Result<Excerpt<'a>> {
    let view = history.view();
    let source = select(history, request.session)?;
    let asked = request.lines.unwrap_or(LineRange::ALL);
    let mut results = Results::default();
    let mut survey = Survey::of(&source, asked, request.context, |event| {
        results.note(event, request.with_results && asked == LineRange::one(event.line));
        !results.awaited.is_empty()
    })?;
    if request.lines.is_some() {
        survey.add_superseded(&source, asked, request.context)?;
    }
    let session = view.short_name(&source.name);
    view.warn_if_gone(&source);
    warn_of_damage(view, &source.name, &survey.parsed.diagnostics);

    let occupied = &survey.occupied;
    let Some(&last_occupied) = occupied.last() else {
        return Err(no_conversation(&session, &survey.parsed));
    };
    let last_line = survey.parsed.last_line;
    if asked.first > last_line.max(last_occupied) {
        return Err(Error::PastTheEnd { session, line: asked.first, last: last_line });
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
    meet_damage(&source, lines.first)?;
    let mut excerpt = survey.into_excerpt(view, view.handle(&source), source, lines);
    excerpt.only_live = request.lines.is_none();
    excerpt.results = results.lines;
    Ok(excerpt)
}

/// Reads an archive up to this line. Damage can be repaired now, and not once the printing has begun.
fn meet_damage(source: &Source, line: Line) -> Result<()> {
    if source.is_archive() {
        source.read_from(line, &mut |event: Event<'_>| {
            if event.line < line { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
    }
    Ok(())
}

/// The results of the calls that were asked for.
#[derive(Default)]
struct Results {
    /// The calls that have had no final result yet.
    awaited: HashSet<CallId>,
    lines: Vec<Line>,
}

impl Results {
    fn note(&mut self, event: &Event<'_>, is_asked_for: bool) {
        match event.kind {
            Kind::Call { id, .. } if is_asked_for => {
                self.awaited.insert(id);
            }
            Kind::Result { id, outcome } if self.awaited.contains(&id) => {
                self.lines.push(event.line);
                if !matches!(outcome, Outcome::Running | Outcome::Interrupted | Outcome::Unknown) {
                    self.awaited.remove(&id);
                }
            }
            _ => {}
        }
    }
}
