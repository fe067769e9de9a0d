//! One event of a transcript as rows on screen.

use ratatui::style::{Modifier, Style, Stylize};
use ratatui::text::{Line as Row, Span};
use segue_core::ShownEvent;
use segue_session::text::counted;

use super::text::{self, wrap};
use crate::render::diff::{self, Mark};
use crate::terminal::size;

/// The room for an event's line number.
const MARGIN: &str = "        ";

/// An event, and how it is shown.
pub(super) struct EventRows {
    pub(super) event: ShownEvent,
    /// How many bytes were cut off its text.
    cut: usize,
    is_open: bool,
    /// The words that a search found in it.
    pub(super) matches: Vec<String>,
    /// Empty until they are needed at this width.
    rows: Vec<Row<'static>>,
}

impl EventRows {
    pub(super) fn new((event, cut): &(ShownEvent, usize), is_open: bool) -> Self {
        Self { event: event.clone(), cut: *cut, is_open, matches: Vec::new(), rows: Vec::new() }
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_open
    }

    pub(super) fn set_open(&mut self, is_open: bool) {
        self.is_open = is_open;
        self.forget_rows();
    }

    pub(super) fn forget_rows(&mut self) {
        self.rows.clear();
    }

    /// Its rows, of which there is at least one.
    pub(super) fn rows(&mut self, width: usize, agent: &str) -> &[Row<'static>] {
        if self.rows.is_empty() {
            self.rows = self.lay_out(width, agent);
        }
        &self.rows
    }

    fn is_message(&self) -> bool {
        matches!(self.event.kind, "human" | "assistant")
    }

    fn lay_out(&self, width: usize, agent: &str) -> Vec<Row<'static>> {
        let mut rows = vec![text::cut(self.heading(agent), width)];
        if self.is_message() {
            for line in self.event.text.lines() {
                rows.extend(self.wrapped(Mark::Plain, line, width));
            }
        } else if self.is_open {
            for (mark, line) in diff::lines(&self.event) {
                rows.extend(self.wrapped(mark, &line, width));
            }
        } else {
            return rows;
        }
        if self.cut > 0 {
            let rest = format!("… `segue show` has {} more", size(self.cut as u64));
            rows.extend(self.wrapped(Mark::Heading, &rest, width));
        }
        if self.is_message() {
            rows.push(Row::default());
        }
        rows
    }

    /// The first row, which also sums up an event that is folded.
    fn heading(&self, agent: &str) -> Vec<Span<'static>> {
        let event = &self.event;
        let detail = event.detail.as_deref().unwrap_or(event.kind).to_owned();
        let label = match event.kind {
            "human" if event.detail.is_some() => format!("you {detail}").blue().bold(),
            "human" => "you".blue().bold(),
            "assistant" => text::agent(agent).bold(),
            "result" if event.is_failure() => detail.red(),
            "call" => detail.into(),
            _ => detail.dim(),
        };
        let fold = if self.is_message() {
            ""
        } else if self.is_open {
            "▾ "
        } else {
            "▸ "
        };
        let mut heading = vec![format!("{:<7} {fold}", event.line.to_string()).dim(), label];
        if let Some(note) = event.note {
            heading.push(format!(" [{note}]").magenta());
        }
        if !self.is_message() && !self.is_open {
            let count = event.text.lines().count();
            let size =
                if count > 1 { format!(" ({})", counted(count, "line")) } else { String::new() };
            heading.push(format!("{size} {}", diff::summary(event)).dim());
        }
        heading
    }

    /// The rows of one line of its text, with the words that matched marked.
    fn wrapped(&self, mark: Mark, line: &str, width: usize) -> Vec<Row<'static>> {
        let style = match mark {
            Mark::Plain => Style::new(),
            Mark::Added => Style::new().green(),
            Mark::Removed => Style::new().red(),
            Mark::Heading => Style::new().cyan(),
        };
        let mut rows = wrap(&[MARGIN.into(), Span::styled(line, style)], width, MARGIN);
        for word in rows.iter_mut().flat_map(|row| &mut row.spans) {
            if self.matches.iter().any(|found| word.content.contains(found)) {
                word.style = style.reversed();
            }
        }
        rows
    }
}

/// How many words of a row are marked as matches.
pub(super) fn count_matches(row: &Row<'_>) -> usize {
    row.spans.iter().filter(|span| span.style.add_modifier.contains(Modifier::REVERSED)).count()
}
