//! A stretch of a session, for a face that pages through it.

use std::ops::ControlFlow;

use segue_session::{Event, Line, LineRange, Liveness, SessionName};

use crate::show::{is_shown, shown, superseded_near};
use crate::{Error, Result, ShownEvent};
use segue_history::History;
use segue_history::select::select;

/// What a pointer leads to may be anywhere in its event.
const MAX_POINTED_BYTES: usize = 1 << 20;

pub struct PassageRequest<'a> {
    pub session: &'a str,
    /// [`Line::MAX`] is the end.
    pub line: Line,
    /// How many lines with events are wanted before it, and how many from it on.
    pub around: (usize, usize),
    /// The most of one event's text, unless it is on that line with others before it.
    pub max_bytes: usize,
}

pub struct Passage {
    pub session: SessionName,
    /// Rewound ones too. Each comes with the number of bytes that were cut off its text.
    pub events: Vec<(ShownEvent, usize)>,
    /// Its first line, if there are events before it.
    pub earlier: Option<Line>,
    /// The next line with events.
    pub later: Option<Line>,
    pub last_line: Line,
}

pub fn passage(history: &History, request: &PassageRequest<'_>) -> Result<Passage> {
    let view = history.view();
    let &PassageRequest { session, line, around: (before, after), max_bytes } = request;
    history.with_store(|| {
        let source = select(history, session)?;
        let (mut occupied, mut beyond) = (Vec::new(), 0);
        let parsed = source.skim(line, before + 1, &mut |event: Event<'_>| {
            if is_shown(&event) && occupied.last() != Some(&event.line) {
                occupied.push(event.line);
                beyond += usize::from(event.line >= line);
            }
            if source.is_archive() && beyond > after {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        })?;
        let superseded =
            superseded_near(&source, LineRange::one(line), before.max(after), &mut occupied)?;
        view.warn_if_gone(&source);
        let at = occupied.partition_point(|other| *other < line);
        let (start, end) = (at.saturating_sub(before), occupied.len().min(at + after));
        let lines = &occupied[start..end];
        let Some((&first, &last)) = lines.first().zip(lines.last()) else {
            return Err(Error::PastTheEnd {
                session: view.short_name(&source.name),
                line,
                last: parsed.last_line,
            });
        };
        let mut events = Vec::new();
        let mut add = |event: Event<'_>, liveness| {
            let mut event = shown(event, liveness);
            let most = if event.line == line && before > 0 { MAX_POINTED_BYTES } else { max_bytes };
            let cut = event.text.split_off(event.text.floor_char_boundary(most)).len();
            event.text.shrink_to_fit();
            events.push((event, cut));
        };
        source.read_from(first, &mut |event: Event<'_>| {
            if event.line > last {
                return ControlFlow::Break(());
            }
            if event.line >= first && is_shown(&event) {
                let liveness = parsed.branch.liveness(event.line);
                add(if source.is_clean() { event } else { event.cleaned() }, liveness);
            }
            ControlFlow::Continue(())
        })?;
        for event in superseded {
            if (first..=last).contains(&event.line) {
                add(event, Liveness::Superseded);
            }
        }
        events.sort_by_key(|(event, _)| event.line);
        let (earlier, later) = ((start > 0).then_some(first), occupied.get(end).copied());
        Ok(Passage { session: source.name, events, earlier, later, last_line: parsed.last_line })
    })
}
