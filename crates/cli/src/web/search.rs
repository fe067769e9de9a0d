//! Search, with its filters and the reasons for each rank.

use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use segue_core::{AGENTS, EventKind, Filter, Hit, Mode, Only, Search, SearchRequest};
use segue_session::paths;
use segue_session::text::counted;

use super::layout::{self, Tone, badge, empty};
use super::{Answer, Visit, memory};
use crate::failure::Failure;
use crate::render;
use crate::since::Since;
use crate::terminal::line;

const PER_PAGE: usize = 20;

const FIELDS: [&str; 8] = ["q", "all", "agent", "kind", "since", "mode", "file", "branch"];

const MODES: [(Mode, &str); 4] = [
    (Mode::Hybrid, "Words and meaning"),
    (Mode::Keyword, "Words"),
    (Mode::Semantic, "Meaning"),
    (Mode::Literal, "Exact text"),
];

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let query = visit.field("q");
    let page = visit.page()?;
    let found = match query {
        Some(query) => Some(search(query, (page + 1) * PER_PAGE, visit)?),
        None => None,
    };
    let link = |page: &str| {
        let fields = FIELDS.map(|name| (name, visit.field(name).unwrap_or_default()));
        visit.link("/search", &[&fields[..], &[("page", page)]].concat())
    };
    let body = html! {
        h1.unseen { "Search" }
        (form(visit))
        @if let Some(found) = &found {
            @let hits = found.hits.get(page * PER_PAGE..).unwrap_or_default();
            p.quiet role="status" {
                @if found.more { "The best " } (counted(found.hits.len(), "hit")) "."
                @if let Some(note) = &found.note { " Note: " (layout::advice(&line(note))) "." }
            }
            @if hits.is_empty() { (empty("Nothing was found", "Try fewer words, fewer filters, or all projects.")) }
            @for hits in render::hits::groups(hits) { (group(hits, visit)) }
            (layout::pages(page, found.more, link))
        } @else {
            (empty("Search everything that was said and done", "Ask a question, or type a name, a path or an error. Put words in quotes to find them in a row."))
        }
    };
    layout::page("Search", query.unwrap_or("Search"), body)
}

fn search(query: &str, limit: usize, visit: &Visit<'_>) -> Result<Search, Failure> {
    let kinds = Vec::from_iter(
        EventKind::ALL
            .into_iter()
            .filter(|event_kind| Some(event_kind.name()) == visit.field("kind")),
    );
    let filter = Filter {
        agent: visit.agent()?,
        since: visit.parsed::<Since>("since")?.map(|since| since.resolve(visit.now())),
        file: visit.field("file"),
        branch: visit.field("branch"),
        kinds: &kinds,
        only: if visit.field("kind") == Some("memory") { Some(Only::Memories) } else { None },
        ..Filter::default()
    };
    let mode = visit.field("mode").and_then(Mode::named);
    Ok(segue_core::search(
        &visit.history,
        &SearchRequest { query, all: visit.field("all").is_some(), mode, limit, filter },
    )?)
}

fn form(visit: &Visit<'_>) -> Markup {
    let kinds = [
        ("human", "Your words"),
        ("assistant", "Agents' words"),
        ("call", "Commands and edits"),
        ("result", "Tool output"),
        ("memory", "Memories"),
    ];
    let menus = [
        ("all", "Projects", "This project", vec![("1", "All projects")]),
        ("agent", "Agent", "Any agent", AGENTS.map(|agent| (agent.name, agent.title)).into()),
        ("kind", "Kind", "Any kind", kinds.into()),
        (
            "since",
            "Time",
            "Any time",
            vec![
                ("1d", "Past day"),
                ("7d", "Past week"),
                ("30d", "Past month"),
                ("365d", "Past year"),
            ],
        ),
        ("mode", "Mode", "Best match", MODES.map(|(mode, label)| (mode.name(), label)).into()),
    ];
    html! {
        form.search action="/search" role="search" {
            (visit.hidden(&[]))
            div.query {
                input type="search" name="q" value=[visit.field("q")] placeholder="Why did we drop the cache?" aria-label="Query" autofocus[visit.field("q").is_none()] data-key="/";
                button.primary { "Search" }
            }
            div.filters {
                @for (name, label, usual, options) in menus {
                    select name=(name) aria-label=(label) {
                        option value="" { (usual) }
                        @for (value, text) in options { option value=(value) selected[visit.field(name) == Some(value)] { (text) } }
                    }
                }
                @for (name, label) in [("file", "Changed file"), ("branch", "Branch")] {
                    input type="text" name=(name) value=[visit.field(name)] placeholder=(label) aria-label=(label);
                }
            }
        }
    }
}

/// A memory, or one session's hits.
fn group(hits: &[Hit], visit: &Visit<'_>) -> Markup {
    let first = &hits[0];
    html! {
        section.panel.hits {
            @if let Some(found) = &first.details {
                p.about { a href=(memory::link(found, visit)) { strong { "Memory" } } (memory::about(found, visit)) }
            } @else if let Some(session) = &first.session {
                h2.clamped { a href=(visit.session_link(session.as_str())) { (first.title) } }
                p.about {
                    (layout::agent(session.agent()))
                    span { (line(paths::name(&first.cwd))) }
                    @if let Some(time) = first.time { (layout::time(time, visit)) }
                    @if first.parent.is_some() { span { "subagent" } }
                }
            }
            @for hit in hits {
                div.hit {
                    p.snippet.mono[matches!(hit.kind, "call" | "result")] {
                        @for (part, is_match) in render::hits::parts(hit) { @if is_match { mark { (part) } } @else { (part) } }
                    }
                    p.about {
                        @if let Some((session, line)) = hit.session.as_ref().zip(hit.line) { a.pointer href={ (visit.pointer_link(session.as_str(), line)) (text_fragment(hit)) } { (line) } }
                        @if let Some(note) = hit.note { (badge(Tone::Doubtful, note)) }
                        @for reason in &hit.reasons { span.reason { (reason) } }
                    }
                }
            }
        }
    }
}

/// The end of an address that has the browser scroll to the match. Only a tool's text, which may be
/// long, gets one.
fn text_fragment(hit: &Hit) -> String {
    if !matches!(hit.kind, "call" | "result") {
        return String::new();
    }
    let has_match =
        |row: &&str| hit.highlights.iter().any(|found| row.contains(&hit.snippet[found.clone()]));
    let Some(row) = hit.snippet.lines().find(has_match) else { return String::new() };
    format!(":~:text={}", utf8_percent_encode(row.trim_matches([' ', '…']), NON_ALPHANUMERIC))
}
