//! A session's events, a page at a time.

use maud::{Markup, html};
use segue_core::{PassageRequest, ShownEvent};
use segue_session::text::counted;
use segue_session::{Line, LineRange, SessionName};

use super::layout::{self, Tone, badge, local};
use super::{Answer, Visit, prose, session};
use crate::failure::Failure;
use crate::render::diff::{self, Mark};
use crate::terminal::size;

/// The lines with events on a page, and how many of them come before a pointer's.
const PAGE: usize = 80;
const LEAD: usize = 10;

/// The most of one event's text on a page, and on a page of its own.
const MAX_BYTES: usize = 12 << 10;
const MAX_WHOLE_BYTES: usize = 4 << 20;

/// The most lines of an edit that is shown unfolded.
const SHORT_EDIT: usize = 30;

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let at = |name| Ok::<_, Failure>(visit.parsed::<LineRange>(name)?.map(|lines| lines.first));
    let target = at("line")?.or(at("whole")?);
    let (line, around, max_bytes) = match (target, at("before")?) {
        (Some(line), _) if visit.field("whole").is_some() => (line, (0, 1), MAX_WHOLE_BYTES),
        (Some(line), _) => (line, (LEAD, PAGE - LEAD), MAX_BYTES),
        (None, Some(line)) => (line, (PAGE, 0), MAX_BYTES),
        (None, None) => (at("from")?.unwrap_or_default(), (0, PAGE), MAX_BYTES),
    };
    let passage = segue_core::passage(
        &visit.history,
        &PassageRequest { session: visit.session()?, line, around, max_bytes },
    )?;
    let name = passage.session.as_str();
    let title = segue_core::title(visit.view(), &passage.session);
    visit.adopt(&passage.session);
    let link = |field, line: Line| {
        visit.link("/transcript", &[("session", name), (field, &line.0.to_string())])
    };
    let pages = html! {
        nav.pages aria-label="Pages" {
            @if let Some(first) = passage.earlier {
                a.button href=(link("from", Line(1))) { "Start" }
                a.button rel="prev" href=(link("before", first)) { "Earlier" }
            }
            @if let Some(next) = passage.later {
                a.button rel="next" href=(link("from", next)) { "Later" }
                a.button href=(link("before", passage.last_line.next())) { "End" }
            }
        }
    };
    // A pointer may name a line that holds no event.
    let marked = target.and_then(|line| {
        passage.events.iter().map(|(event, _)| event.line).find(|own| *own >= line)
    });
    let body = html! {
        (session::heading(&passage.session, &title, html! { span { (counted(passage.last_line.0 as usize, "line")) } }, "Transcript", visit))
        div.spread {
            form.inline action="/transcript" {
                (visit.hidden(&[("session", name)]))
                input type="number" name="line" min="1" max=(passage.last_line.0) placeholder="Line" aria-label="Line" required;
                button { "Go" }
            }
            (pages)
        }
        ol.events {
            @for events in passage.events.chunk_by(|a, b| a.0.line == b.0.line) {
                @let line = events[0].0.line;
                @let is_marked = Some(line) == marked;
                @let anchor = if is_marked { target.unwrap_or(line) } else { line };
                li id=(anchor) .marked[is_marked] {
                    a.pointer href=(visit.pointer_link(name, line)) { (line) }
                    div {
                        @for (event, cut) in events {
                            @let rest = html! { @if *cut > 0 { p.quiet { a href=(link("whole", line)) { (size(*cut as u64)) " more" } } } };
                            (shown(event, &passage.session, is_marked, rest))
                        }
                    }
                }
            }
        }
        (pages)
    };
    layout::page("Timeline", &title, body)
}

fn shown(event: &ShownEvent, session: &SessionName, is_marked: bool, rest: Markup) -> Markup {
    let note = html! { @if let Some(note) = event.note { (badge(Tone::Doubtful, note)) } };
    if matches!(event.kind, "human" | "assistant") {
        let is_users = event.kind == "human";
        return html! {
            article.message.users[is_users].rewound[!event.live] {
                header.about {
                    @if is_users { strong { "You" } } @else { (layout::agent(session.agent())) }
                    @if let Some(command) = &event.detail { code { (command) } }
                    @if let Some(time) = event.time { time datetime=(time) { (local(time, "%b %-d, %H:%M")) } }
                    (note)
                }
                @if is_users { p.typed { (event.text) } } @else { div.prose { (prose::markdown(&event.text)) } }
                (rest)
            }
        };
    }
    let lines = diff::lines(event);
    let count = |wanted| lines.iter().filter(|(mark, _)| *mark == wanted).count();
    let added = count(Mark::Added);
    let removed = count(Mark::Removed);
    let is_short_edit = event.kind == "call" && added + removed > 0 && lines.len() <= SHORT_EDIT;
    html! {
        details.tool.(event.kind).failed[event.is_failure()].rewound[!event.live] open[is_marked || is_short_edit] {
            summary {
                strong { (event.detail.as_deref().unwrap_or(event.kind)) }
                (note)
                span.mono { (diff::summary(event)) }
                @if added + removed > 0 { span.size { ins { "+" (added) } " " del { "−" (removed) } } }
                @else if lines.len() > 1 { span.size { (counted(lines.len(), "line")) } }
            }
            pre tabindex="0" {
                @for (mark, line) in &lines {
                    @match mark {
                        Mark::Plain => { (line) "\n" }
                        Mark::Added => ins { (line) "\n" },
                        Mark::Removed => del { (line) "\n" },
                        Mark::Heading => b { (line) "\n" },
                    }
                }
            }
            (rest)
        }
    }
}
