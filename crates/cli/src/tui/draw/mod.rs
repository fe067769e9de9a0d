//! Lays the app out on a frame.

mod memories;
mod sessions;

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line as Row, Span};
use ratatui::widgets::{Block, BorderType, HighlightSpacing, List, ListState, Padding, Paragraph};
use tui_input::Input;

use super::app::{App, Cursor};
use super::keys::{Mode, bindings};
use super::text::{self, wrap};

type Rows = Vec<Row<'static>>;

pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>) {
    let width = usize::from(frame.area().width);
    let footer = match app.message.as_str() {
        "" => keys(app.mode(), width),
        message => {
            [wrap(&[" ".into(), message.bold()], width, " "), keys(app.mode(), width)].concat()
        }
    };
    let heights =
        [Constraint::Length(1), Constraint::Fill(1), Constraint::Length(footer.len() as u16)];
    let [top, body, bottom] = Layout::vertical(heights).areas(frame.area());
    app.page = usize::from(body.height).saturating_sub(3).max(1);
    header(app, frame, top);
    frame.render_widget(Paragraph::new(footer), bottom);
    let [left, right] =
        Layout::horizontal([Constraint::Length((body.width * 2 / 5).min(56)), Constraint::Fill(1)])
            .areas(body);
    match app.mode() {
        Mode::Transcript => transcript(app, frame, body),
        Mode::Sessions | Mode::Searching => sessions::draw(app, frame, left, right),
        Mode::Agents => {
            sessions::draw(app, frame, left, right);
            sessions::draw_agents(app, frame, body);
        }
        Mode::Memories | Mode::Editing | Mode::Forgetting => {
            memories::draw(app, frame, left, right)
        }
    }
}

fn header(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let scope =
        if app.find.all { "all projects".into() } else { crate::table::fit(&app.project, 24) };
    let mut start = Row::from(vec![" segue ".bold().reversed(), format!(" {scope}").bold()]);
    if let Some(agent) = app.find.agent {
        start.extend([" · ".dim(), text::agent(agent.name)]);
    }
    let state =
        app.scanned.map(|percent| format!(" reading transcripts {percent}% ")).unwrap_or_default();
    let widths = [
        Constraint::Length(start.width() as u16 + 2),
        Constraint::Fill(1),
        Constraint::Length(state.len() as u16),
    ];
    let [first, middle, last] = Layout::horizontal(widths).areas(area);
    frame.render_widget(start, first);
    frame.render_widget(state.dim(), last);
    match app.mode() {
        Mode::Editing => {
            let cursor = input("Edit: ", &app.memories.draft, frame, middle);
            frame.set_cursor_position(cursor);
        }
        Mode::Forgetting => {
            frame.render_widget("Forget this memory for good?".red().bold(), middle)
        }
        Mode::Searching => {
            let cursor = input("/ ", &app.query, frame, middle);
            frame.set_cursor_position(cursor);
        }
        Mode::Sessions if !app.query.value().is_empty() => {
            input("/ ", &app.query, frame, middle);
        }
        _ => {}
    }
}

/// Draws a field after its label, and returns where its cursor is.
fn input(label: &str, input: &Input, frame: &mut Frame<'_>, area: Rect) -> Position {
    let [start, field] =
        Layout::horizontal([Constraint::Length(label.len() as u16), Constraint::Fill(1)])
            .areas(area);
    let scroll = input.visual_scroll(usize::from(field.width.saturating_sub(1)));
    frame.render_widget(label.cyan().bold(), start);
    frame.render_widget(Paragraph::new(input.value()).scroll((0, scroll as u16)), field);
    Position::new(field.x + input.visual_cursor().saturating_sub(scroll) as u16, field.y)
}

fn keys(mode: Mode, width: usize) -> Rows {
    let mut rows = vec![Row::default()];
    for (key, what, _) in bindings(mode) {
        let hint = Row::from(vec![format!(" {key}").bold(), format!(" {what} ").dim()]);
        match rows.last_mut() {
            Some(row) if row.width() + hint.width() <= width => row.extend(hint),
            _ => rows.push(hint),
        }
    }
    rows
}

fn transcript(app: &mut App, frame: &mut Frame<'_>, area: Rect) {
    let Some(reader) = &mut app.reader else { return };
    let (rows, selected) = reader.screen(
        usize::from(area.width.saturating_sub(3)),
        usize::from(area.height.saturating_sub(2)),
    );
    let title = format!("{} of {} · {}", reader.line(), reader.last_line.0, reader.title);
    let items = rows.into_iter().map(|row| vec![row]).collect();
    list(&title, items, &mut Cursor { selected, ..Cursor::default() }, frame, area);
}

/// The parts, with a dot between each two.
fn dotted(parts: Vec<Span<'static>>) -> Vec<Span<'static>> {
    parts.into_iter().flat_map(|part| [" · ".dim(), part]).skip(1).collect()
}

fn frame_of(title: &str, area: Rect) -> Block<'static> {
    let title = crate::table::fit(title, usize::from(area.width.saturating_sub(4)));
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .title(format!(" {title} ").not_dim())
}

/// Draws a list in a frame. Each item has rows of its own.
fn list(title: &str, items: Vec<Rows>, cursor: &mut Cursor, frame: &mut Frame<'_>, area: Rect) {
    let list = List::new(items)
        .block(frame_of(title, area))
        .highlight_symbol("▌".cyan())
        .repeat_highlight_symbol(true);
    let mut state =
        ListState::default().with_offset(cursor.top).with_selected(Some(cursor.selected));
    frame.render_stateful_widget(
        list.highlight_spacing(HighlightSpacing::Always).highlight_style(Style::new().bold()),
        area,
        &mut state,
    );
    cursor.top = state.offset();
}

/// Draws a text that scrolls, in a frame.
fn page(title: &str, mut rows: Rows, cursor: &mut Cursor, frame: &mut Frame<'_>, area: Rect) {
    let hidden = rows.len().saturating_sub(usize::from(area.height.saturating_sub(2)));
    cursor.scroll = cursor.scroll.min(hidden);
    let more = if cursor.scroll < hidden { " ↓ more " } else { "" };
    let block = frame_of(title, area)
        .padding(Padding::horizontal(1))
        .title_bottom(Row::from(more).right_aligned());
    frame.render_widget(Paragraph::new(rows.split_off(cursor.scroll)).block(block), area);
}
