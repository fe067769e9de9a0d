//! Lays the app out on a frame.

use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line as Row, Span};
use ratatui::widgets::{
    Block, BorderType, Clear, HighlightSpacing, List, ListState, Padding, Paragraph,
};
use segue_memory::ShownMemory;
use segue_memory::{Freshness, Named, Status};
use segue_session::text::counted;
use segue_session::{Ending, paths};
use tui_input::Input;

use super::app::{App, Cursor};
use super::keys::{Mode, bindings};
use super::text::{self, cut, wrap};
use super::work::Entry;
use crate::terminal::{age, line, when};
use crate::view;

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
        Mode::Sessions | Mode::Searching => sessions(app, frame, [left, right]),
        Mode::Agents => {
            sessions(app, frame, [left, right]);
            agents(app, frame, body);
        }
        Mode::Memories | Mode::Editing | Mode::Forgetting => memories(app, frame, [left, right]),
    }
}

fn header(app: &App, frame: &mut Frame<'_>, area: Rect) {
    let scope =
        if app.find.all { "all projects".into() } else { crate::table::fit(&app.project, 24) };
    let mut start = Row::from(vec![" segue ".bold().reversed(), format!(" {scope}").bold()]);
    start.extend(
        app.find.agent.into_iter().flat_map(|agent| [" · ".dim(), text::agent(agent.name)]),
    );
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
        Mode::Editing => input(("Edit: ", &app.shelf.draft), true, frame, middle),
        Mode::Forgetting => {
            frame.render_widget("Forget this memory for good?".red().bold(), middle)
        }
        Mode::Searching => input(("/ ", &app.query), true, frame, middle),
        Mode::Sessions if !app.query.value().is_empty() => {
            input(("/ ", &app.query), false, frame, middle)
        }
        _ => {}
    }
}

fn input((label, input): (&str, &Input), is_active: bool, frame: &mut Frame<'_>, area: Rect) {
    let [start, field] =
        Layout::horizontal([Constraint::Length(label.len() as u16), Constraint::Fill(1)])
            .areas(area);
    let scroll = input.visual_scroll(usize::from(field.width.saturating_sub(1)));
    frame.render_widget(label.cyan().bold(), start);
    frame.render_widget(Paragraph::new(input.value()).scroll((0, scroll as u16)), field);
    if is_active {
        frame.set_cursor_position((
            field.x + input.visual_cursor().saturating_sub(scroll) as u16,
            field.y,
        ));
    }
}

fn keys(mode: Mode, width: usize) -> Rows {
    let mut rows = vec![Row::default()];
    for (key, what, _) in bindings(mode) {
        let hint = Row::from(vec![format!(" {key}").bold(), format!(" {what} ").dim()]);
        match rows.last_mut().filter(|row| row.width() + hint.width() <= width) {
            Some(row) => row.extend(hint),
            None => rows.push(hint),
        }
    }
    rows
}

fn sessions(app: &mut App, frame: &mut Frame<'_>, [left, right]: [Rect; 2]) {
    let (width, find) = (usize::from(left.width.saturating_sub(3)), &app.find);
    let (title, items) = app.found.as_ref().map_or(("Sessions".into(), Vec::new()), |found| {
        let is_search = !found.asked.query.trim().is_empty();
        let count = counted(found.entries.len(), if is_search { "hit" } else { "session" });
        let count = if found.more { count.replacen(' ', "+ ", 1) } else { count };
        let guess = found.guess.as_ref().map(|guess| format!(" → {guess}")).unwrap_or_default();
        let so_far = if found.is_complete { "" } else { " so far" };
        let title = if is_search {
            format!("{count}{so_far}: {}{guess}", found.asked.query)
        } else {
            count
        };
        (title, found.entries.iter().map(|entry| entry_rows(entry, app, width)).collect())
    });
    let width = usize::from(right.width.saturating_sub(4));
    let mut rows = match (app.entry(), app.shown_handoff()) {
        (_, Some(Ok(handoff))) => text::document(&handoff.markdown, width),
        (_, Some(Err(message))) => wrap(&[line(message).into()], width, ""),
        (None, _) if app.found.is_some() => {
            let advice = match (find.query.trim().is_empty() && find.agent.is_none(), find.all) {
                _ if app.mode == Mode::Searching && !find.all => {
                    "Nothing matches here. Try other words, or press Enter and then p for every project."
                }
                (true, true) => {
                    "No session was found. `segue status` says where segue looks, and `segue demo` shows it at work."
                }
                (true, false) => {
                    "No agent has worked in this project yet. Press p to see every project."
                }
                (false, true) => "Nothing matches. Try other words, or another agent.",
                (false, false) => {
                    "Nothing matches here. Try other words, or press p for every project."
                }
            };
            wrap(&[advice.into()], width, "")
        }
        _ => vec!["Reading…".dim().into()],
    };
    if let Some(Entry::Hit(hit)) = app.entry() {
        let reasons = format!(
            "{} {} · {}",
            app.entry().map(Entry::line).unwrap_or_default(),
            hit.kind,
            line(&hit.reasons.join("; "))
        );
        let rule = vec!["─".repeat(width).dim().into()];
        rows = [
            wrap(&[reasons.dim()], width, ""),
            wrap(&text::snippet(hit, usize::MAX), width, ""),
            rule,
            rows,
        ]
        .concat();
    }
    let tokens = app
        .shown_handoff()
        .and_then(|handoff| handoff.as_ref().ok())
        .map(|handoff| format!(" · {} tokens", handoff.tokens));
    list((&title, items), &mut app.cursor, frame, left);
    page((&format!("Handoff{}", tokens.unwrap_or_default()), rows), &mut app.cursor, frame, right);
}

fn entry_rows(entry: &Entry, app: &App, width: usize) -> Rows {
    let (title, time, cwd, state) = match entry {
        Entry::Session(listed) => {
            let state = view::sessions::state(listed);
            (
                &listed.title,
                Some(listed.updated),
                &listed.cwd,
                if listed.ending == Ending::Finished { state.dim() } else { state.bold() },
            )
        }
        Entry::Hit(hit) => (&hit.title, hit.time, &hit.cwd, entry.line().to_string().dim()),
    };
    let about = [
        entry.session().map(|session| text::agent(session.agent())),
        time.map(|time| age(time, app.now).dim()),
        Some(state),
        Some(line(paths::name(cwd)))
            .filter(|name| app.find.all || *name != app.project)
            .map(Stylize::dim),
    ];
    let mut rows = vec![cut(vec![title.into()], width), cut(dotted(about), width)];
    if let Entry::Hit(hit) = entry {
        rows.push(cut(text::snippet(hit, width / 4), width));
    }
    rows
}

fn agents(app: &App, frame: &mut Frame<'_>, body: Rect) {
    let rows = (1..).zip(app.successors()).map(|(number, agent): (u8, _)| {
        vec![Row::from(vec![format!(" {number} ").bold(), agent.title.into()])]
    });
    let mut rows = Vec::from_iter(rows);
    if rows.is_empty() {
        rows.push(vec![
            if app.handoff.is_some() { "No agent is on the PATH; c copies." } else { "Reading…" }
                .into(),
        ]);
    }
    let area = body.centered(Constraint::Length(40), Constraint::Length(rows.len() as u16 + 2));
    frame.render_widget(Clear, area);
    list(
        ("Hand off to", rows),
        &mut Cursor { selected: app.choice, ..Cursor::default() },
        frame,
        area,
    );
}

fn transcript(app: &mut App, frame: &mut Frame<'_>, area: Rect) {
    let Some(reader) = &mut app.reader else { return };
    let (rows, selected) = reader.screen(
        usize::from(area.width.saturating_sub(3)),
        usize::from(area.height.saturating_sub(2)),
    );
    let title = format!("{} of {} · {}", reader.line(), reader.last_line.0, reader.title);
    list(
        (&title, rows.into_iter().map(|row| vec![row]).collect()),
        &mut Cursor { selected, ..Cursor::default() },
        frame,
        area,
    );
}

fn memories(app: &mut App, frame: &mut Frame<'_>, [left, right]: [Rect; 2]) {
    let (width, [proposed, active]) = (usize::from(left.width.saturating_sub(3)), app.shelf.totals);
    let item = |memory: &ShownMemory| {
        let about = [
            (memory.status == Status::Proposed).then(|| "review".magenta().bold()),
            memory.pinned.then(|| "pinned".cyan()),
            Some(memory.kind.words().dim()),
            (memory.freshness >= Freshness::PossiblyStale).then(|| memory.freshness.words().red()),
        ];
        vec![cut(vec![memory.text.as_str().into()], width), cut(dotted(about), width)]
    };
    let items = app.shelf.memories.iter().flatten().map(item).collect();
    let width = usize::from(right.width.saturating_sub(4));
    let rows = match app.memory() {
        Some(memory) => memory_rows(memory, app, width),
        None if app.shelf.memories.is_none() => vec!["Reading…".dim().into()],
        None => wrap(&["Nothing is remembered here. `segue remember TEXT` records a memory, and `segue distill` proposes some.".into()], width, ""),
    };
    list(
        (&format!("{proposed} to review · {active} active"), items),
        &mut app.shelf.cursor,
        frame,
        left,
    );
    page(("Memory", rows), &mut app.shelf.cursor, frame, right);
}

fn memory_rows(memory: &ShownMemory, app: &App, width: usize) -> Rows {
    let source = memory.source.session.as_ref().map(|session| {
        format!("{session} {}", memory.source.line.map(|line| line.to_string()).unwrap_or_default())
    });
    let recorded =
        memory.created.map(|time| format!(", {}", when(time, app.now))).unwrap_or_default();
    let facts = [
        (memory.kind.label_of_reason(), memory.reason.clone()),
        ("Kind", Some(format!("{}, {}", memory.kind.words(), memory.status.name()))),
        (
            "Freshness",
            (!memory.files.is_empty())
                .then(|| format!("{}: {}", memory.freshness.words(), memory.freshness_reason)),
        ),
        ("About", memory.project.clone()),
        ("Holds", Some(view::memories::scope(memory))),
        ("Recorded", Some(format!("{}{recorded}", memory.author.describe()))),
        ("Source", source),
        ("Id", Some(memory.id.to_string())),
    ];
    let facts = facts.into_iter().filter_map(|(label, value)| {
        Some(wrap(&[format!("{label:<10} ").dim(), line(&value?).into()], width, "           "))
    });
    let text = memory.text.lines().flat_map(|text| wrap(&[text.bold()], width, ""));
    text.chain([Row::default()]).chain(facts.flatten()).collect()
}

fn dotted<const N: usize>(parts: [Option<Span<'static>>; N]) -> Vec<Span<'static>> {
    parts.into_iter().flatten().flat_map(|part| [" · ".dim(), part]).skip(1).collect()
}

fn frame_of(title: &str, area: Rect) -> Block<'static> {
    let title = crate::table::fit(title, usize::from(area.width.saturating_sub(4)));
    Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(Style::new().dim())
        .title(format!(" {title} ").not_dim())
}

fn list((title, items): (&str, Vec<Rows>), cursor: &mut Cursor, frame: &mut Frame<'_>, area: Rect) {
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

fn page((title, mut rows): (&str, Rows), cursor: &mut Cursor, frame: &mut Frame<'_>, area: Rect) {
    let hidden = rows.len().saturating_sub(usize::from(area.height.saturating_sub(2)));
    cursor.scroll = cursor.scroll.min(hidden);
    let more = if cursor.scroll < hidden { " ↓ more " } else { "" };
    let block = frame_of(title, area)
        .padding(Padding::horizontal(1))
        .title_bottom(Row::from(more).right_aligned());
    frame.render_widget(Paragraph::new(rows.split_off(cursor.scroll)).block(block), area);
}
