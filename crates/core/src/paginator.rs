//! Lays shown events out as text, up to a budget, and says where to go on.

use std::ops::ControlFlow;

use segue_session::{Line, text, tokens};

use crate::show::ShownEvent;

/// A longer line of text is continued on the next, so that a page can end within it.
const MAX_ROW_BYTES: usize = 4000;

/// Collects one page. Every row of quoted text is behind `> `, so none can pass for a heading.
pub struct Paginator {
    room: usize,
    /// How many bytes of the first line's text earlier pages have shown.
    offset: usize,
    page: String,
    /// The line being laid out, and how many bytes of its text have been passed.
    position: Continuation,
    is_full: bool,
}

/// Where the next page starts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Continuation {
    pub line: Line,
    pub offset: usize,
}

impl Paginator {
    pub fn new(budget: usize, offset: usize) -> Self {
        Self {
            room: budget,
            offset,
            page: String::new(),
            position: Continuation::default(),
            is_full: false,
        }
    }

    pub fn push(&mut self, event: &ShownEvent) -> ControlFlow<()> {
        if self.position.line != event.line {
            if self.position.line != Line(0) {
                self.offset = 0;
            }
            self.position = Continuation { line: event.line, offset: 0 };
        }
        // Each event counts one byte beyond its text, so that an empty one has a place too.
        let text = format!("{}\n", event.text.trim_end());
        let skipped = self.offset.saturating_sub(self.position.offset).min(text.len());
        self.position.offset += skipped;
        let mut rest = &text[text.floor_char_boundary(skipped)..];
        let mut heading = heading(event, skipped > 0);
        while !rest.is_empty() {
            // A page that is still empty takes something, whatever it is, so that paging always ends.
            let most = if self.page.is_empty() {
                (self.room / 2).clamp(16, MAX_ROW_BYTES)
            } else {
                MAX_ROW_BYTES
            };
            let row =
                rest[..rest.floor_char_boundary(most)].split_inclusive('\n').next().unwrap_or(rest);
            let quoted = if text.len() == 1 {
                String::new()
            } else {
                format!("> {row}").trim_end().to_owned() + "\n"
            };
            let piece = std::mem::take(&mut heading) + &quoted;
            let cost = tokens::count(&piece);
            if cost > self.room && !self.page.is_empty() {
                self.is_full = true;
                return ControlFlow::Break(());
            }
            self.room = self.room.saturating_sub(cost);
            self.page += &piece;
            self.position.offset += row.len();
            rest = &rest[row.len()..];
        }
        ControlFlow::Continue(())
    }

    pub fn finish(self) -> (String, Option<Continuation>) {
        (self.page, if self.is_full { Some(self.position) } else { None })
    }
}

fn heading(event: &ShownEvent, continued: bool) -> String {
    let detail = event.detail.as_deref().map(|detail| text::head(detail, 80));
    let mut notes = Vec::from_iter(detail.into_iter().chain(event.note));
    if continued {
        notes.push("continued");
    }
    let notes = if notes.is_empty() { String::new() } else { format!(" ({})", notes.join("; ")) };
    format!("{} {}{notes}\n", event.line, event.kind)
}
