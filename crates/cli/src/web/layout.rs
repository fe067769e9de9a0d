//! The frame around every page, and the small parts that several pages have.

use jiff::Timestamp;
use maud::{DOCTYPE, Markup, html};
use segue_session::text::clean;

use super::{Answer, Visit};
use crate::failure::Failure;
use crate::render;
use crate::terminal::when;

const SECTIONS: [(&str, &str); 5] = [
    ("Timeline", "/"),
    ("Search", "/search"),
    ("Memory", "/memory"),
    ("Workspace", "/workspace"),
    ("Health", "/health"),
];

/// A page's own content, without the frame.
pub(super) struct Page {
    section: &'static str,
    title: String,
    body: Markup,
}

/// The colour of a badge.
#[derive(Clone, Copy)]
pub(super) enum Tone {
    Plain,
    Good,
    Doubtful,
    Bad,
    Accent,
}

pub(super) fn page(section: &'static str, title: &str, body: Markup) -> Result<Answer, Failure> {
    Ok(Answer::Page(Page { section, title: title.into(), body }))
}

pub(super) fn failed(failure: &Failure) -> Page {
    let hint = failure.hint().unwrap_or("Go back, and try again.".into());
    let body =
        html! { h1 { "That did not work" } (empty(&clean(&failure.message()), &clean(&hint))) };
    Page { section: "", title: "Error".into(), body }
}

pub(super) fn frame(Page { section, title, body }: Page, visit: &Visit<'_>) -> Markup {
    let notices = visit.site.notices.take();
    let asset = |path| visit.link(path, &[("project", "")]);
    html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · segue" }
                link rel="stylesheet" href=(asset("/style.css"));
                link rel="icon" href=(asset("/icon.svg"));
                script src=(asset("/keys.js")) defer {}
            }
            body {
                a.skip href="#main" { "Skip to the content" }
                header.top {
                    a.brand href=(visit.link("/", &[])) { img src=(asset("/icon.svg")) alt="" width="24" height="24"; "segue" }
                    a.project href=(visit.link("/projects", &[])) title="Choose another project" { (visit.project_name()) }
                    nav aria-label="Sections" {
                        @for (name, path) in SECTIONS {
                            a href=(visit.link(path, &[])) aria-current=[only_if(name == section, "page")] data-key=[only_if(name == "Search", "/")] { (name) }
                        }
                    }
                }
                main #main {
                    @for notice in notices { p.notice role="status" { (clean(&notice)) } }
                    (body)
                    @for warning in visit.view().invocation.take_warnings() { p.warning { "Note: " (advice(&clean(&warning))) "." } }
                }
            }
        }
    }
}

/// The value of an attribute that is left out unless the condition holds.
pub(super) fn only_if(condition: bool, value: &str) -> Option<&str> {
    if condition { Some(value) } else { None }
}

/// The class that gives an element its agent's colour.
pub(super) fn colour(agent: &str) -> String {
    format!("agent-{}", render::sessions::number_of(agent))
}

pub(super) fn agent(name: &str) -> Markup {
    html! { span.agent.(colour(name)) { (segue_core::agent(name).map_or(name, |agent| agent.title)) } }
}

pub(super) fn badge(tone: Tone, text: &str) -> Markup {
    let class = match tone {
        Tone::Plain => "plain",
        Tone::Good => "good",
        Tone::Doubtful => "doubtful",
        Tone::Bad => "bad",
        Tone::Accent => "accent",
    };
    html! { span.badge.(class) { (text) } }
}

pub(super) fn time(time: Timestamp, visit: &Visit<'_>) -> Markup {
    html! { time datetime=(time) title=(local(time, "%Y-%m-%d %H:%M")) { (when(time, visit.now())) } }
}

pub(super) fn local(time: Timestamp, format: &str) -> String {
    jiff::tz::TimeZone::system().to_datetime(time).strftime(format).to_string()
}

/// What there is none of, and what to do about it.
pub(super) fn empty(what: &str, next: &str) -> Markup {
    html! { div.empty { strong { (what) } p { (advice(next)) } } }
}

/// A sentence with commands in backticks.
pub(super) fn advice(text: &str) -> Markup {
    html! { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } }
}

/// Links to the pages on either side. `link` takes a page's number.
pub(super) fn pages(page: usize, has_more: bool, link: impl Fn(&str) -> String) -> Markup {
    html! {
        nav.pages aria-label="Pages" {
            @if page > 0 { a.button rel="prev" href=(link(&page.to_string())) { "Previous" } }
            @if has_more { a.button rel="next" href=(link(&(page + 2).to_string())) { "Next" } }
        }
    }
}
