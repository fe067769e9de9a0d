//! Finds which lines of a session have events, and reads a range of them.

use std::ops::ControlFlow;

use segue_history::{Result, Source, View};
use segue_session::{Branch, Event, Line, LineRange, Liveness, ParseResult, Redacted, SessionName};

use super::event::{ShownEvent, is_shown, shown};

/// Agents write a few lines of bookkeeping for each that has an event.
const LINES_PER_EVENT: u32 = 8;

/// The lines around a range that have events.
pub(crate) struct Survey {
    /// In order.
    pub(crate) occupied: Vec<Line>,
    pub(crate) parsed: ParseResult,
    superseded: Vec<Redacted<Event<'static>>>,
}

/// The events that a request selects, ready to be read.
pub struct Excerpt<'a> {
    view: &'a View,
    /// The argument that selects the session again, quoted for a shell.
    pub handle: String,
    pub lines: LineRange,
    pub(super) only_live: bool,
    /// Results outside `lines` that belong to the calls in them.
    pub(super) results: Vec<Line>,
    source: Source,
    branch: Branch,
    /// What earlier versions of the transcript had in `lines`, in order.
    superseded: Vec<Redacted<Event<'static>>>,
}

impl Survey {
    /// Covers more than `context` lines with events on each side of the range. `wants_more` sees each
    /// event, perhaps without its text, and can make it go further.
    pub(crate) fn of(
        source: &Source,
        lines: LineRange,
        context: usize,
        mut wants_more: impl FnMut(&Event<'_>) -> bool,
    ) -> Result<Self> {
        let mut occupied = Vec::new();
        let mut lines_beyond = 0;
        let parsed = source.skim(lines.first, context, &mut |event: Event<'_>| {
            if is_shown(&event) && occupied.last() != Some(&event.line) {
                occupied.push(event.line);
                lines_beyond += usize::from(event.line > lines.last);
            }
            if !wants_more(&event) && source.is_archive() && lines_beyond > context {
                return ControlFlow::Break(());
            }
            ControlFlow::Continue(())
        })?;
        Ok(Self { occupied, parsed, superseded: Vec::new() })
    }

    /// Adds the superseded events in the range, and about `context` lines of them on each side.
    pub(crate) fn add_superseded(
        &mut self,
        source: &Source,
        lines: LineRange,
        context: usize,
    ) -> Result<()> {
        let context = u32::try_from(context.max(1)).unwrap_or(u32::MAX);
        let margin = context.saturating_mul(LINES_PER_EVENT);
        let near = LineRange {
            first: Line(lines.first.0.saturating_sub(margin)),
            last: Line(lines.last.0.saturating_add(margin)),
        };
        self.superseded = source.superseded(near, &is_shown)?;
        self.occupied.extend(self.superseded.iter().map(|event| event.line));
        self.occupied.sort_unstable();
        self.occupied.dedup();
        Ok(())
    }

    /// Every event on these lines, live or not.
    pub(crate) fn into_excerpt(
        self,
        view: &View,
        handle: String,
        source: Source,
        lines: LineRange,
    ) -> Excerpt<'_> {
        let Self { parsed, mut superseded, .. } = self;
        superseded.retain(|event| lines.contains(event.line));
        let superseded = superseded.into_iter().map(|event| view.screened(event)).collect();
        let branch = parsed.branch;
        Excerpt {
            view,
            handle,
            lines,
            only_live: false,
            results: Vec::new(),
            source,
            branch,
            superseded,
        }
    }
}

impl Excerpt<'_> {
    pub fn session(&self) -> &SessionName {
        &self.source.name
    }

    pub fn is_transcript_gone(&self) -> bool {
        self.source.transcript.is_none()
    }

    pub fn is_partial(&self) -> bool {
        self.source.is_partial()
    }

    /// Passes each event on, redacted, until the sink stops it. What a line once held follows what it holds now.
    pub fn read(&self, mut sink: impl FnMut(ShownEvent) -> ControlFlow<()>) -> Result<()> {
        let last = self.results.iter().copied().fold(self.lines.last, Line::max);
        let mut superseded = &self.superseded[..];
        let is_wanted = |event: &Event<'_>| {
            let is_selected = self.lines.contains(event.line) || self.results.contains(&event.line);
            is_selected && is_shown(event) && (!self.only_live || self.branch.is_live(event.line))
        };
        let lines = LineRange { first: self.lines.first, last };
        let mut flow = ControlFlow::Continue(());
        self.source.read_redacted(lines, is_wanted, |event| {
            let earlier = superseded.partition_point(|other| other.line < event.line);
            flow = show_superseded(&superseded[..earlier], &mut sink);
            superseded = &superseded[earlier..];
            if flow.is_continue() {
                let liveness = self.branch.liveness(event.line);
                flow = sink(shown(self.view.screened(event), liveness));
            }
            flow
        })?;
        if flow.is_continue() {
            let _ = show_superseded(superseded, &mut sink);
        }
        Ok(())
    }
}

fn show_superseded(
    events: &[Redacted<Event<'_>>],
    sink: &mut impl FnMut(ShownEvent) -> ControlFlow<()>,
) -> ControlFlow<()> {
    for event in events {
        sink(shown(event.clone(), Liveness::Superseded))?;
    }
    ControlFlow::Continue(())
}
