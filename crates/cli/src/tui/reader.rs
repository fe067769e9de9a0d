//! A transcript on screen, with tool output folded. More of it is fetched as its ends are reached.

use std::collections::VecDeque;

use ratatui::style::{Modifier, Style, Stylize};
use ratatui::text::{Line as Row, Span};
use segue_core::{Passage, ShownEvent};
use segue_session::text::counted;
use segue_session::{Line, SessionName};

use super::keys::Action;
use super::text::{self, wrap};
use super::work::Request;
use crate::view::diff::{self, Mark};

/// How many lines are fetched at a time.
const STRETCH: usize = 100;

/// What a passage is for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Join {
    At(Line),
    Before,
    After,
}

pub(super) struct Reader {
    session: SessionName,
    pub(super) title: String,
    pub(super) last_line: Line,
    items: VecDeque<Item>,
    earlier: Option<Line>,
    later: Option<Line>,
    /// An item, and one of its rows.
    cursor: (usize, usize),
    /// How far down the screen the cursor is.
    depth: usize,
    width: usize,
    is_unfolded: bool,
    /// Until it has been laid out.
    seeks_match: bool,
    /// In this direction, once more has come.
    seeks_turn: Option<isize>,
}

struct Item {
    event: ShownEvent,
    cut: usize,
    is_open: bool,
    matches: Vec<String>,
    /// Empty until they are needed at this width.
    rows: Vec<Row<'static>>,
}

impl Join {
    pub(super) fn around(self) -> (usize, usize) {
        match self {
            Self::At(_) => (STRETCH, STRETCH),
            Self::Before => (STRETCH, 0),
            Self::After => (0, STRETCH),
        }
    }
}

impl Reader {
    /// The events on that line are unfolded, and these words in them are sought out.
    pub(super) fn new(
        passage: Passage,
        title: String,
        (line, matches): (Line, Vec<String>),
    ) -> Self {
        let item = |event: &(ShownEvent, usize)| match event.0.line == line {
            true => Item { matches: matches.clone(), ..Item::new(event, true) },
            false => Item::new(event, false),
        };
        let items: VecDeque<Item> = passage.events.iter().map(item).collect();
        let place = items.iter().position(|item| item.event.line >= line);
        let (cursor, depth) = place
            .map_or(((items.len().saturating_sub(1), usize::MAX), usize::MAX), |place| {
                ((place, 0), 3)
            });
        let Passage { session, earlier, later, last_line, .. } = passage;
        Self {
            session,
            title,
            last_line,
            items,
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

    /// A passage that does not meet an end of it was asked for twice, and is passed over.
    pub(super) fn join(&mut self, passage: &Passage, join: Join) -> Option<Request> {
        let items = passage.events.iter().map(|event| Item::new(event, self.is_unfolded));
        match join {
            _ if passage.session != self.session => {}
            Join::Before if passage.later == self.earlier => {
                items.rev().for_each(|item| self.items.push_front(item));
                (self.cursor.0, self.earlier) =
                    (self.cursor.0 + passage.events.len(), passage.earlier);
            }
            Join::After if passage.earlier == self.later => {
                self.items.extend(items);
                self.later = passage.later;
            }
            _ => {}
        }
        self.seeks_turn.and_then(|step| self.perform(&Action::Turn(step), 1))
    }

    pub(super) fn line(&self) -> Line {
        self.items[self.cursor.0].event.line
    }

    pub(super) fn perform(&mut self, action: &Action, page: usize) -> Option<Request> {
        let session = self.session.clone();
        self.seeks_turn = None;
        match *action {
            Action::Move(isize::MIN) => {
                return Some(Request::Passage(session, Line(0), Join::At(Line(0))));
            }
            Action::Move(isize::MAX) => {
                return Some(Request::Passage(session, Line::MAX, Join::At(Line::MAX)));
            }
            Action::Move(rows) => {
                (_, self.depth) = (self.go(rows), self.depth.saturating_add_signed(rows))
            }
            Action::Page(pages) => self.go(pages * page as isize),
            Action::Turn(step) => {
                let onwards = (1..).map_while(|count| {
                    self.cursor
                        .0
                        .checked_add_signed(count * step)
                        .filter(|place| *place < self.items.len())
                });
                let turn = onwards.clone().find(|place| self.items[*place].event.kind == "human");
                let further = if step < 0 {
                    self.earlier.zip(Some(Join::Before))
                } else {
                    self.later.zip(Some(Join::After))
                };
                if let Some((line, join)) = further.filter(|_| turn.is_none()) {
                    self.seeks_turn = Some(step);
                    return Some(Request::Passage(session, line, join));
                }
                (self.cursor, self.depth) =
                    ((turn.or(onwards.last()).unwrap_or(self.cursor.0), 0), 1);
            }
            Action::Open => {
                let item = &mut self.items[self.cursor.0];
                (item.is_open, item.rows, self.cursor.1) = (!item.is_open, Vec::new(), 0);
            }
            Action::Unfold => {
                (self.is_unfolded, self.cursor.1) = (!self.is_unfolded, 0);
                self.items
                    .iter_mut()
                    .for_each(|item| (item.is_open, item.rows) = (self.is_unfolded, Vec::new()));
            }
            _ => {}
        }
        let earlier =
            self.earlier.filter(|_| self.cursor.0 < page).map(|line| (line, Join::Before));
        let later = self
            .later
            .filter(|_| self.cursor.0 + page >= self.items.len())
            .map(|line| (line, Join::After));
        earlier.or(later).map(|(line, join)| Request::Passage(session, line, join))
    }

    /// The rows of a screen, and which of them the cursor is on.
    pub(super) fn screen(&mut self, width: usize, height: usize) -> (Vec<Row<'static>>, usize) {
        if std::mem::replace(&mut self.width, width) != width {
            self.items.iter_mut().for_each(|item| item.rows.clear());
        }
        if std::mem::take(&mut self.seeks_match) {
            self.cursor = self.best_match().unwrap_or(self.cursor);
        }
        self.cursor.1 = self.cursor.1.min(self.rows(self.cursor.0).len() - 1);
        let mut places = VecDeque::from([self.cursor]);
        let (wanted, mut depth) = (self.depth.min(height.saturating_sub(1)), 0);
        while places.len() < height {
            let (before, after) =
                (self.beside(places[0], false), self.beside(places[places.len() - 1], true));
            match (before, after) {
                (Some(place), after) if depth < wanted || after.is_none() => {
                    (_, depth) = (places.push_front(place), depth + 1)
                }
                (_, Some(place)) => places.push_back(place),
                _ => break,
            }
        }
        self.depth = depth;
        (places.into_iter().map(|(item, row)| self.rows(item)[row].clone()).collect(), depth)
    }

    /// The first of the rows with the most words that matched.
    fn best_match(&mut self) -> Option<(usize, usize)> {
        let marked = |row: &Row<'_>| {
            row.spans
                .iter()
                .filter(|span| span.style.add_modifier.contains(Modifier::REVERSED))
                .count()
        };
        let mut counts = Vec::new();
        for item in Vec::from_iter(
            (0..self.items.len()).filter(|item| !self.items[*item].matches.is_empty()),
        ) {
            counts.extend(
                self.rows(item).iter().enumerate().map(|(index, row)| (marked(row), (item, index))),
            );
        }
        counts
            .into_iter()
            .rev()
            .filter(|(count, _)| *count > 0)
            .max_by_key(|(count, _)| *count)
            .map(|(_, place)| place)
    }

    fn go(&mut self, rows: isize) {
        for _ in 0..rows.unsigned_abs() {
            self.cursor = self.beside(self.cursor, rows > 0).unwrap_or(self.cursor);
        }
    }

    fn beside(&mut self, (item, row): (usize, usize), is_below: bool) -> Option<(usize, usize)> {
        match (is_below, self.rows(item).len()) {
            (true, count) if row < count - 1 => Some((item, row + 1)),
            (true, _) => (item + 1 < self.items.len()).then_some((item + 1, 0)),
            (false, count) if row.min(count - 1) > 0 => Some((item, row.min(count - 1) - 1)),
            (false, _) => item.checked_sub(1).map(|item| (item, self.rows(item).len() - 1)),
        }
    }

    fn rows(&mut self, index: usize) -> &[Row<'static>] {
        let item = &mut self.items[index];
        if item.rows.is_empty() {
            item.rows = item.lay_out(self.width, self.session.agent());
        }
        &item.rows
    }
}

impl Item {
    fn new((event, cut): &(ShownEvent, usize), is_open: bool) -> Self {
        Self { event: event.clone(), cut: *cut, is_open, matches: Vec::new(), rows: Vec::new() }
    }

    fn lay_out(&self, width: usize, agent: &str) -> Vec<Row<'static>> {
        const MARGIN: &str = "        ";
        let event = &self.event;
        let (is_message, detail) = (
            matches!(event.kind, "human" | "assistant"),
            event.detail.as_deref().unwrap_or(event.kind),
        );
        let label = match event.kind {
            "human" => format!("you {}", event.detail.as_deref().unwrap_or_default())
                .trim_end()
                .to_owned()
                .blue()
                .bold(),
            "assistant" => text::agent(agent).bold(),
            "result" if event.is_failure() => detail.to_owned().red(),
            "call" => detail.to_owned().into(),
            _ => detail.to_owned().dim(),
        };
        let fold = if is_message {
            ""
        } else if self.is_open {
            "▾ "
        } else {
            "▸ "
        };
        let mut heading = vec![format!("{:<7} {fold}", event.line.to_string()).dim(), label];
        heading.extend(event.note.map(|note| format!(" [{note}]").magenta()));
        if !is_message && !self.is_open {
            let count = event.text.lines().count();
            let size =
                if count > 1 { format!(" ({})", counted(count, "line")) } else { String::new() };
            heading.push(format!("{size} {}", diff::summary(event)).dim());
            return vec![text::cut(heading, width)];
        }
        let lines = if is_message {
            event.text.lines().map(|line| (Mark::Plain, line.into())).collect()
        } else {
            diff::lines(event)
        };
        let rest = (self.cut > 0).then(|| {
            (
                Mark::Checkout,
                format!("… `segue show` has {} more", crate::terminal::size(self.cut as u64)),
            )
        });
        let body = lines.into_iter().chain(rest).flat_map(|(mark, line)| {
            let style = match mark {
                Mark::Plain => Style::new(),
                Mark::Added => Style::new().green(),
                Mark::Removed => Style::new().red(),
                Mark::Checkout => Style::new().cyan(),
            };
            let mut rows = wrap(&[MARGIN.into(), Span::styled(line, style)], width, MARGIN);
            let words = rows.iter_mut().flat_map(|row| &mut row.spans);
            words
                .filter(|word| self.matches.iter().any(|found| word.content.contains(found)))
                .for_each(|word| word.style = style.reversed());
            rows
        });
        [text::cut(heading, width)]
            .into_iter()
            .chain(body)
            .chain(is_message.then(Row::default))
            .collect()
    }
}
