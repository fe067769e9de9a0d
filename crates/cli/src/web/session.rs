//! One session: its handoff, and its checks, claims and files at a glance.

use maud::{Markup, html};
use segue_core::{DEFAULT_BUDGET, Handoff, HandoffRequest, MIN_BUDGET};
use segue_handoff::{Status, Verdict};
use segue_session::{Line, SessionName};

use super::layout::{self, Tone, badge, only_if};
use super::{Answer, Visit, prose, timeline};
use crate::failure::Failure;
use crate::terminal::line;

const MAX_BUDGET: usize = 16_000;

/// The most rows of each list beside the handoff.
const MAX_ROWS: usize = 12;

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let asked = match visit.field("budget") {
        Some(text) => Some(crate::input::parse_budget(text).map_err(Failure::Usage)?),
        None => None,
    };
    let budget = asked.unwrap_or(DEFAULT_BUDGET).min(MAX_BUDGET);
    let reply = segue_core::handoff(
        &visit.history,
        &HandoffRequest { session: Some(visit.session()?), budget, focus: None },
    )?;
    let handoff = &reply.handoff;
    let title = segue_core::title(visit.view(), &handoff.session);
    visit.adopt(&handoff.session);
    let about = html! {
        (badge(timeline::tone(handoff.ending), handoff.ending.describe()))
        @if let Some(time) = handoff.updated { (layout::time(time, visit)) }
        @if let Some(earlier) = &handoff.continues {
            a.chain href=(visit.session_link(earlier)) { "took over from " (visit.view().short_name(&SessionName::from_full(&**earlier))) }
        }
    };
    let body = html! {
        (heading(&handoff.session, &title, about, "Handoff", visit))
        div.columns {
            section.panel aria-label="Handoff" {
                form.toolbar action="/session" {
                    (visit.hidden(&[("session", handoff.session.as_str())]))
                    label for="budget" { "Budget" }
                    input #budget type="range" name="budget" min=(MIN_BUDGET) max=(MAX_BUDGET) step="100" value=(budget) autofocus[asked.is_some()] data-submits;
                    span.figure { (handoff.tokens) " of " output for="budget" { (budget) } " tokens" }
                    noscript { button { "Apply" } }
                    button type="button" data-copy=(handoff.markdown) { "Copy" }
                }
                (prose::document(&handoff.markdown, handoff.session.as_str(), visit))
            }
            aside {
                (summary_panels(handoff, visit))
                section.panel {
                    h2 { "Continue" }
                    p.command { code { "segue handoff " (reply.short_name) " --to " (successor(handoff)) " --run" } }
                }
            }
        }
    };
    layout::page("Timeline", &title, body)
}

fn successor(handoff: &Handoff) -> &str {
    handoff
        .agents
        .iter()
        .find(|agent| *agent != handoff.session.agent())
        .map_or("AGENT", |agent| agent)
}

/// The top of a session's two pages. `tab` is the one that this is.
pub(super) fn heading(
    session: &SessionName,
    title: &str,
    about: Markup,
    tab: &str,
    visit: &Visit<'_>,
) -> Markup {
    html! {
        header.heading {
            div {
                h1.clamped { (title) }
                p.about { (layout::agent(session.agent())) span.mono { (line(&visit.view().short_name(session))) } (about) }
            }
            nav.tabs aria-label="Views" {
                @for (name, path) in [("Handoff", "/session"), ("Transcript", "/transcript")] {
                    a href=(visit.link(path, &[("session", session.as_str())])) aria-current=[only_if(name == tab, "true")] { (name) }
                }
            }
        }
    }
}

fn summary_panels(handoff: &Handoff, visit: &Visit<'_>) -> Markup {
    let checks = handoff.checks.iter().filter(|check| !check.superseded).map(|check| {
        let state = match check.status {
            Status::Passed if check.edited_since => badge(Tone::Doubtful, "passed, then edited"),
            Status::Passed => badge(Tone::Good, "passed"),
            Status::Failed => badge(Tone::Bad, "failed"),
            Status::Unknown => badge(Tone::Plain, "unknown"),
        };
        (html! { (state) code.clamped { (check.command) } }, check.line)
    });
    let claims = handoff.claims.iter().map(|claim| {
        let tone = match claim.verdict {
            Verdict::Confirmed => Tone::Good,
            Verdict::Outdated | Verdict::Unsupported => Tone::Doubtful,
            Verdict::Contradicted => Tone::Bad,
        };
        (html! { (badge(tone, claim.verdict.describe())) q.clamped { (claim.text) } }, claim.line)
    });
    let files = handoff
        .files
        .iter()
        .map(|file| (html! { span.mono.deleted[file.deleted] { (file.path) } }, file.line));
    let lists: [(_, _, Vec<(Markup, Line)>); 3] = [
        ("Checks", "No build, test or lint was run.", checks.collect()),
        ("Claims", "The agent did not say that any check passes.", claims.collect()),
        ("Changed files", "No edit is recorded.", files.collect()),
    ];
    html! {
        @for (name, if_none, rows) in lists {
            section.panel {
                h2 { (name) }
                @if rows.is_empty() { p.quiet { (if_none) } }
                ul.glance {
                    @for (row, line) in rows.iter().take(MAX_ROWS) {
                        li { div { (row) } a.pointer href=(visit.pointer_link(handoff.session.as_str(), *line)) { (line) } }
                    }
                }
                @if rows.len() > MAX_ROWS { p.quiet { "And " (rows.len() - MAX_ROWS) " more." } }
            }
        }
    }
}
