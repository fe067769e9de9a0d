//! A transcript on screen, with tool output folded. More of it is fetched as its ends are reached.

use std::collections::VecDeque;

use ratatui::text::Line as Row;
use segue_core::Passage;
use segue_session::{Line, SessionName};

use super::event_rows::{EventRows, count_matches};
use super::keys::Action;
use super::work::Request;

/// How many lines are fetched at a time.
const FETCHED_LINES: usize = 100;

/// What a passage is fetched for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    /// A new reader, which opens at this line.
    At(Line),
    /// What comes before the reader's events.
    Before,
    /// What comes after them.
    After,
}

/// The part of a session that has been fetched, and a cursor in it.
pub(super) struct Reader {
    session: SessionName,
    pub(super) title: String,
    pub(super) last_line: Line,
    /// Never empty.
    events: VecDeque<EventRows>,
    /// The line to fetch earlier events from, if there are any.
    earlier: Option<Line>,
    /// The line to fetch later events from, if there are any.
    later: Option<Line>,
    cursor: Position,
    /// How far down the screen the cursor is.
    depth: usize,
    width: usize,
    is_unfolded: bool,
    /// The cursor is to go to the best match, once the events have been laid out.
    seeks_match: bool,
    /// The cursor is to go to the next turn in this direction, once more has come.
    seeks_turn: Option<isize>,
}

/// One row of one of a reader's events.
#[derive(Clone, Copy)]
struct Position {
    event: usize,
    row: usize,
}

impl Join {
    /// How many lines are wanted before the one that is asked for, and how many from it on.
    pub(super) fn around(self) -> (usize, usize) {
        match self {
            Self::At(_) => (FETCHED_LINES, FETCHED_LINES),
            Self::Before => (FETCHED_LINES, 0),
            Self::After => (0, FETCHED_LINES),
        }
    }
}

impl Reader {
    /// A reader at this line. The events on it are unfolded, and these words in them are marked.
    pub(super) fn new(passage: Passage, title: String, line: Line, matches: &[String]) -> Self {
        let mut events =
            VecDeque::from_iter(passage.events.iter().map(|event| EventRows::new(event, false)));
        for rows in events.iter_mut().filter(|rows| rows.event.line == line) {
            rows.set_open(true);
            rows.matches = matches.to_vec();
        }
        let (cursor, depth) = match events.iter().position(|rows| rows.event.line >= line) {
            Some(event) => (Position { event, row: 0 }, 3),
            None => {
                (Position { event: events.len().saturating_sub(1), row: usize::MAX }, usize::MAX)
            }
        };
        let Passage { session, earlier, later, last_line, .. } = passage;
        Self {
            session,
            title,
            last_line,
            events,
            earlier,
            later,
            cursor,
            depth,
            width: 80,
            is_unfolded: false,
            seeks_match: true,
            seeks_turn: None,
        }
    }

    /// Adds a passage at one end. One that does not meet it was asked for twice, and is passed over.
    pub(super) fn join(&mut self, passage: &Passage, join: Join) -> Option<Request> {
        let events = passage.events.iter().map(|event| EventRows::new(event, self.is_unfolded));
        match join {
            _ if passage.session != self.session => {}
            Join::Before if passage.later == self.earlier => {
                for event in events.rev() {
                    self.events.push_front(event);
                }
                self.cursor.event += passage.events.len();
                self.earlier = passage.earlier;
            }
            Join::After if passage.earlier == self.later => {
                self.events.extend(events);
                self.later = passage.later;
            }
            _ => {}
        }
        self.perform(&Action::Turn(self.seeks_turn?), 1)
    }

    /// The line that the cursor is on.
    pub(super) fn line(&self) -> Line {
        self.events[self.cursor.event].event.line
    }

    /// Performs an action on a screen of `page` rows. Returns the request for more, if more is needed.
    pub(super) fn perform(&mut self, action: &Action, page: usize) -> Option<Request> {
        self.seeks_turn = None;
        match *action {
            Action::Move(isize::MIN) => return self.fetch(Join::At(Line(0))),
            Action::Move(isize::MAX) => return self.fetch(Join::At(Line::MAX)),
            Action::Move(rows) => {
                self.go(rows);
                self.depth = self.depth.saturating_add_signed(rows);
            }
            Action::Page(pages) => self.go(pages * page as isize),
            Action::Turn(step) => {
                if let Some(request) = self.go_to_turn(step) {
                    return Some(request);
                }
            }
            Action::Open => {
                let rows = &mut self.events[self.cursor.event];
                rows.set_open(!rows.is_open());
                self.cursor.row = 0;
            }
            Action::Unfold => {
                self.is_unfolded = !self.is_unfolded;
                self.cursor.row = 0;
                for rows in &mut self.events {
                    rows.set_open(self.is_unfolded);
                }
            }
            _ => {}
        }
        if self.cursor.event < page && self.earlier.is_some() {
            self.fetch(Join::Before)
        } else if self.cursor.event + page >= self.events.len() {
            self.fetch(Join::After)
        } else {
            None
        }
    }

    /// The request for a passage. `None` if the session has no more on that side.
    fn fetch(&self, join: Join) -> Option<Request> {
        let line = match join {
            Join::At(line) => line,
            Join::Before => self.earlier?,
            Join::After => self.later?,
        };
        Some(Request::Passage(self.session.clone(), line, join))
    }

    /// Moves to the user's next turn in this direction, or to that end of the session. Returns the
    /// request for more if neither has been fetched yet.
    fn go_to_turn(&mut self, step: isize) -> Option<Request> {
        let is_turn = |index: &usize| self.events[*index].event.kind == "human";
        let (turn, end, join) = if step < 0 {
            ((0..self.cursor.event).rfind(is_turn), 0, Join::Before)
        } else {
            (
                (self.cursor.event + 1..self.events.len()).find(is_turn),
                self.events.len() - 1,
                Join::After,
            )
        };
        if turn.is_none()
            && let Some(request) = self.fetch(join)
        {
            self.seeks_turn = Some(step);
            return Some(request);
        }
        self.cursor = Position { event: turn.unwrap_or(end), row: 0 };
        self.depth = 1;
        None
    }

    /// The rows of a screen, and which of them the cursor is on.
    pub(super) fn screen(&mut self, width: usize, height: usize) -> (Vec<Row<'static>>, usize) {
        if self.width != width {
            self.width = width;
            for rows in &mut self.events {
                rows.forget_rows();
            }
        }
        if std::mem::take(&mut self.seeks_match) {
            self.cursor = self.best_match().unwrap_or(self.cursor);
        }
        self.cursor.row = self.cursor.row.min(self.last_row(self.cursor.event));
        let wanted_depth = self.depth.min(height.saturating_sub(1));
        let mut shown = VecDeque::from([self.cursor]);
        self.depth = 0;
        while shown.len() < height {
            match (self.above(shown[0]), self.below(shown[shown.len() - 1])) {
                (Some(above), below) if self.depth < wanted_depth || below.is_none() => {
                    shown.push_front(above);
                    self.depth += 1;
                }
                (_, Some(below)) => shown.push_back(below),
                _ => break,
            }
        }
        let rows = shown.into_iter().map(|Position { event, row }| self.rows(event)[row].clone());
        (rows.collect(), self.depth)
    }

    /// The first of the rows with the most words that matched.
    fn best_match(&mut self) -> Option<Position> {
        let mut best = None;
        let mut most = 0;
        for event in 0..self.events.len() {
            if self.events[event].matches.is_empty() {
                continue;
            }
            for (row, count) in self.rows(event).iter().map(count_matches).enumerate() {
                if count > most {
                    most = count;
                    best = Some(Position { event, row });
                }
            }
        }
        best
    }

    fn go(&mut self, rows: isize) {
        for _ in 0..rows.unsigned_abs() {
            let next = if rows > 0 { self.below(self.cursor) } else { self.above(self.cursor) };
            self.cursor = next.unwrap_or(self.cursor);
        }
    }

    fn above(&mut self, Position { event, row }: Position) -> Option<Position> {
        let row = row.min(self.last_row(event));
        if row > 0 {
            return Some(Position { event, row: row - 1 });
        }
        let event = event.checked_sub(1)?;
        Some(Position { event, row: self.last_row(event) })
    }

    fn below(&mut self, Position { event, row }: Position) -> Option<Position> {
        if row < self.last_row(event) {
            Some(Position { event, row: row + 1 })
        } else if event + 1 < self.events.len() {
            Some(Position { event: event + 1, row: 0 })
        } else {
            None
        }
    }

    fn last_row(&mut self, event: usize) -> usize {
        self.rows(event).len() - 1
    }

    fn rows(&mut self, event: usize) -> &[Row<'static>] {
        self.events[event].rows(self.width, self.session.agent())
    }
}
