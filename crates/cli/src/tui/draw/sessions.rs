//! The list of sessions or hits, the selected one's handoff, and the agents that can take it.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Stylize;
use ratatui::text::Line as Row;
use ratatui::widgets::Clear;
use segue_session::text::counted;
use segue_session::{Ending, paths};

use super::{Rows, dotted, list, page};
use crate::render;
use crate::terminal::{age, line};
use crate::tui::app::{App, Cursor};
use crate::tui::keys::Mode;
use crate::tui::text::{self, cut, wrap};
use crate::tui::work::{Found, Item};

pub(super) fn draw(app: &mut App, frame: &mut Frame<'_>, left: Rect, right: Rect) {
    let width = usize::from(left.width.saturating_sub(3));
    let (title, items) = match &app.found {
        Some(found) => {
            (title(found), found.items.iter().map(|item| item_rows(item, app, width)).collect())
        }
        None => ("Sessions".into(), Vec::new()),
    };
    list(&title, items, &mut app.cursor, frame, left);

    let title = match app.shown_handoff() {
        Some(Ok(handoff)) => format!("Handoff · {} tokens", handoff.tokens),
        _ => "Handoff".into(),
    };
    let rows = preview(app, usize::from(right.width.saturating_sub(4)));
    page(&title, rows, &mut app.cursor, frame, right);
}

fn title(found: &Found) -> String {
    let query = &found.asked.query;
    let is_search = !query.trim().is_empty();
    let mut title = counted(found.items.len(), if is_search { "hit" } else { "session" });
    if found.more {
        title = title.replacen(' ', "+ ", 1);
    }
    if is_search {
        let so_far = if found.is_complete { "" } else { " so far" };
        title += &format!("{so_far}: {query}");
        if let Some(guess) = &found.guess {
            title += &format!(" → {guess}");
        }
    }
    title
}

fn item_rows(item: &Item, app: &App, width: usize) -> Rows {
    let (title, time, cwd, state) = match item {
        Item::Session(listed) => {
            let state = render::sessions::state(listed);
            let state = if listed.ending == Ending::Finished { state.dim() } else { state.bold() };
            (&listed.title, Some(listed.updated), &listed.cwd, state)
        }
        Item::Hit(hit) => (&hit.title, hit.time, &hit.cwd, item.line().to_string().dim()),
    };
    let mut about = Vec::new();
    if let Some(session) = item.session() {
        about.push(text::agent(session.agent()));
    }
    if let Some(time) = time {
        about.push(age(time, app.now).dim());
    }
    about.push(state);
    let project = line(paths::name(cwd));
    if app.find.all || project != app.project {
        about.push(project.dim());
    }
    let mut rows = vec![cut(vec![title.into()], width), cut(dotted(about), width)];
    if let Item::Hit(hit) = item {
        rows.push(cut(text::snippet(hit, width / 4), width));
    }
    rows
}

/// The text beside the list: the selected hit, if it is one, and its session's handoff.
fn preview(app: &App, width: usize) -> Rows {
    let mut rows = Rows::new();
    if let Some(item @ Item::Hit(hit)) = app.item() {
        let reasons = format!("{} {} · {}", item.line(), hit.kind, line(&hit.reasons.join("; ")));
        rows.extend(wrap(&[reasons.dim()], width, ""));
        rows.extend(wrap(&text::snippet(hit, usize::MAX), width, ""));
        rows.push("─".repeat(width).dim().into());
    }
    rows.extend(match app.shown_handoff() {
        Some(Ok(handoff)) => text::document(&handoff.markdown, width),
        Some(Err(message)) => wrap(&[line(message).into()], width, ""),
        None if app.found.is_some() && app.item().is_none() => {
            wrap(&[advice_if_empty(app).into()], width, "")
        }
        None => vec!["Reading…".dim().into()],
    });
    rows
}

fn advice_if_empty(app: &App) -> &'static str {
    let find = &app.find;
    let is_filtered = !find.query.trim().is_empty() || find.agent.is_some();
    if find.all && is_filtered {
        "Nothing matches. Try other words, or another agent."
    } else if find.all {
        "No session was found. `segue status` says where segue looks, and `segue demo` shows it at work."
    } else if app.mode == Mode::Searching {
        "Nothing matches here. Try other words, or press Enter and then p for every project."
    } else if is_filtered {
        "Nothing matches here. Try other words, or press p for every project."
    } else {
        "No agent has worked in this project yet. Press p to see every project."
    }
}

/// Draws the agents that a session can be handed to, over the list.
pub(super) fn draw_agents(app: &App, frame: &mut Frame<'_>, body: Rect) {
    let mut items = Vec::new();
    for (number, agent) in (1..).zip(app.successors()) {
        items.push(vec![Row::from(vec![format!(" {number} ").bold(), agent.title.into()])]);
    }
    if items.is_empty() {
        let text =
            if app.handoff.is_some() { "No agent is on the PATH; c copies." } else { "Reading…" };
        items.push(vec![text.into()]);
    }
    let area = body.centered(Constraint::Length(40), Constraint::Length(items.len() as u16 + 2));
    frame.render_widget(Clear, area);
    let mut cursor = Cursor { selected: app.choice, ..Cursor::default() };
    list("Hand off to", items, &mut cursor, frame, area);
}
