//! The list of memories, and the selected one in full.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line as Row;
use segue_memory::{Freshness, Named, ShownMemory, Status};

use super::{Rows, dotted, list, page};
use crate::render;
use crate::terminal::{line, when};
use crate::tui::app::App;
use crate::tui::text::{cut, wrap};

const IF_EMPTY: &str = "Nothing is remembered here. `segue remember TEXT` records a memory, and `segue distill` proposes some.";

pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>, left: Rect, right: Rect) {
    let memories = &mut app.memories;
    let width = usize::from(left.width.saturating_sub(3));
    let items = memories.list.iter().flatten().map(|memory| item_rows(memory, width)).collect();
    let title = format!("{} to review · {} active", memories.proposed, memories.active);
    list(&title, items, &mut memories.cursor, frame, left);

    let width = usize::from(right.width.saturating_sub(4));
    let rows = match memories.selected() {
        Some(memory) => details(memory, app.now, width),
        None if memories.list.is_none() => vec!["Reading…".dim().into()],
        None => wrap(&[IF_EMPTY.into()], width, ""),
    };
    page("Memory", rows, &mut memories.cursor, frame, right);
}

fn item_rows(memory: &ShownMemory, width: usize) -> Rows {
    let mut about = Vec::new();
    if memory.status == Status::Proposed {
        about.push("review".magenta().bold());
    }
    if memory.pinned {
        about.push("pinned".cyan());
    }
    about.push(memory.kind.words().dim());
    if memory.freshness >= Freshness::PossiblyStale {
        about.push(memory.freshness.words().red());
    }
    vec![cut(vec![memory.text.as_str().into()], width), cut(dotted(about), width)]
}

fn details(memory: &ShownMemory, now: jiff::Timestamp, width: usize) -> Rows {
    let mut rows = Rows::new();
    for text in memory.text.lines() {
        rows.extend(wrap(&[text.bold()], width, ""));
    }
    rows.push(Row::default());

    let mut fact = |label: &str, value: &str| {
        rows.extend(wrap(
            &[format!("{label:<10} ").dim(), line(value).into()],
            width,
            "           ",
        ));
    };
    if let Some(reason) = &memory.reason {
        fact(memory.kind.label_of_reason(), reason);
    }
    if let Some(change) = render::memories::proposed_change(memory) {
        fact("Change", &change);
    }
    fact("Kind", &format!("{}, {}", memory.kind.words(), memory.status.name()));
    if !memory.files.is_empty() {
        fact("Freshness", &format!("{}: {}", memory.freshness.words(), memory.freshness_reason));
    }
    if let Some(project) = &memory.project {
        fact("About", project);
    }
    fact("Holds", &render::memories::scope(memory));
    let recorded = memory.created.map(|time| format!(", {}", when(time, now))).unwrap_or_default();
    fact("Recorded", &format!("{}{recorded}", memory.author.describe()));
    if let Some(session) = &memory.source.session {
        let pointer = memory.source.line.map(|line| line.to_string()).unwrap_or_default();
        fact("Source", &format!("{session} {pointer}"));
    }
    fact("Id", memory.id.as_str());
    rows
}
