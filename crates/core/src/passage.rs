//! A stretch of a session, for a front end that pages through it.

use std::ops::ControlFlow;

use segue_history::select::select;
use segue_history::{Error, History, Result};
use segue_session::{Line, LineRange, SessionName};

use crate::show::{ShownEvent, Survey};

/// What a pointer leads to may be anywhere in its event.
const MAX_POINTED_BYTES: usize = 1 << 20;

/// The lines around one line of a session.
pub struct PassageRequest<'a> {
    pub session: &'a str,
    /// [`Line::MAX`] is the end.
    pub line: Line,
    /// How many lines with events are wanted before it, and how many from it on.
    pub around: (usize, usize),
    /// The most of one event's text, unless it is on that line with others before it.
    pub max_bytes: usize,
}

/// Consecutive events of a session.
pub struct Passage {
    pub session: SessionName,
    /// Those that are not live too. Each comes with the number of bytes that were cut off its text.
    pub events: Vec<(ShownEvent, usize)>,
    /// Its first line, if there are events before it.
    pub earlier: Option<Line>,
    /// The next line with events.
    pub later: Option<Line>,
    pub last_line: Line,
}

/// Reads the events around a line.
pub fn passage(history: &History, request: &PassageRequest<'_>) -> Result<Passage> {
    history.with_store(|| read_passage(history, request))
}

fn read_passage(history: &History, request: &PassageRequest<'_>) -> Result<Passage> {
    let view = history.view();
    let &PassageRequest { session, line, around: (before, after), max_bytes } = request;
    let source = select(history, session)?;
    // One more than is wanted tells whether there are others.
    let context = before.max(after).saturating_add(1);
    let mut survey = Survey::of(&source, LineRange::one(line), context, |_| false)?;
    survey.add_superseded(&source, LineRange::one(line), context)?;
    view.warn_if_gone(&source);

    let last_line = survey.parsed.last_line;
    let at = survey.occupied.partition_point(|other| *other < line);
    let start = at.saturating_sub(before);
    let end = survey.occupied.len().min(at + after);
    if start == end {
        let session = view.short_name(&source.name);
        return Err(Error::PastTheEnd { session, line, last: last_line });
    }
    let lines = LineRange { first: survey.occupied[start], last: survey.occupied[end - 1] };
    let earlier = if start > 0 { Some(lines.first) } else { None };
    let later = survey.occupied.get(end).copied();

    let excerpt = survey.into_excerpt(view, session.into(), source, lines);
    let mut events = Vec::new();
    excerpt.read(|mut event| {
        let most = if event.line == line && before > 0 { MAX_POINTED_BYTES } else { max_bytes };
        let cut = event.text.split_off(event.text.floor_char_boundary(most)).len();
        event.text.shrink_to_fit();
        events.push((event, cut));
        ControlFlow::Continue(())
    })?;
    Ok(Passage { session: excerpt.session().clone(), events, earlier, later, last_line })
}
