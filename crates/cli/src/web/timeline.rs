//! A project's sessions in time, with the chains of handoffs, and the list of projects.

use maud::{Markup, html};
use segue_core::{AGENTS, ListRequest, ListedSession};
use segue_session::text::counted;
use segue_session::{Ending, SessionName};

use super::layout::{self, Tone, badge, colour, empty, local};
use super::{Answer, Visit};
use crate::failure::Failure;
use crate::terminal::line;
use crate::view;

const PER_PAGE: usize = 30;

/// Chains beyond so many side by side are told in words alone.
const LANES: usize = 4;

/// From a row down to the row whose work it went on with.
#[derive(Debug, PartialEq)]
struct Link {
    rows: (usize, usize),
    lane: usize,
}

pub(super) fn sessions(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let (page, agent, project) = (visit.page()?, visit.agent()?, visit.project_name());
    let list = segue_core::list(
        &visit.history,
        &ListRequest { agent, limit: Some((page + 1) * PER_PAGE), ..ListRequest::default() },
    )?;
    let sessions = list.sessions.get(page * PER_PAGE..).unwrap_or_default();
    let predecessors = segue_core::predecessors(&visit.history, sessions)?;
    let row_of = |earlier: &Option<SessionName>| {
        sessions.iter().position(|other| Some(&other.session) == earlier.as_ref())
    };
    let links = lay_out(predecessors.iter().map(row_of));
    let chosen = agent.map_or("", |agent| agent.name);
    let unfiltered = agent
        .map(|_| {
            segue_core::list(
                &visit.history,
                &ListRequest { limit: Some(0), ..ListRequest::default() },
            )
        })
        .transpose()?;
    let agents = AGENTS
        .into_iter()
        .filter(|agent| unfiltered.as_ref().unwrap_or(&list).agents.contains(&agent.name));
    let day = |row: usize| local(sessions[row].updated, "%b %-d, %Y");
    let body = html! {
        header.heading {
            div { h1 { (project) } p.path { (line(&visit.history.view().invocation.project_root().to_string_lossy())) } }
            nav.tabs aria-label="Agents" {
                a href=(visit.link("/", &[])) aria-current=[agent.is_none().then_some("true")] { "All" }
                @for agent in agents {
                    a href=(visit.link("/", &[("agent", agent.name)])) aria-current=[(agent.name == chosen).then_some("true")] { (layout::agent(agent.name)) }
                }
            }
        }
        (reading(list.unread > 0, false, visit))
        @if sessions.is_empty() {
            (empty("No session is here yet", "Sessions appear as soon as an agent has worked in this folder. `segue demo` shows a made-up history."))
            p.centred { a.button href=(visit.link("/projects", &[])) { "Choose another project" } }
        }
        ol.timeline {
            @for (row, (session, earlier)) in sessions.iter().zip(&predecessors).enumerate() {
                li.(colour(&session.agent)) {
                    time datetime=(session.updated) {
                        @if row == 0 || day(row) != day(row - 1) { strong { (local(session.updated, "%b %-d")) span.year { (local(session.updated, ", %Y")) } } }
                        (local(session.updated, "%H:%M"))
                    }
                    div.rail aria-hidden="true" {
                        @for Link { rows: (top, bottom), lane } in links.iter().filter(|link| (link.rows.0..=link.rows.1).contains(&row)) {
                            i.link.(format!("lane-{lane}")).top[row == *top].bottom[row == *bottom] {}
                        }
                        i.dot {}
                    }
                    (card(session, earlier.as_ref(), visit))
                }
            }
        }
        (layout::pages(page, list.more, |page| visit.link("/", &[("agent", chosen), ("page", page)])))
    };
    layout::page("Timeline", &project, body)
}

fn card(session: &ListedSession, earlier: Option<&SessionName>, visit: &Visit<'_>) -> Markup {
    html! {
        a.card href=(visit.session_link(session.session.as_str())) {
            span.title { (session.title) }
            span.about {
                (layout::agent(&session.agent))
                (badge(if session.running { Tone::Accent } else { tone(session.ending) }, view::sessions::state(session)))
                @if let Some(branch) = &session.branch { span.mono { (branch) } }
                @if session.synced { span { "on " (session.machine) } } @else if session.transcript_gone { span { "archived" } }
                @if let Some(earlier) = earlier { span.chain { "took over from " (visit.history.view().short_name(earlier)) } }
            }
        }
    }
}

pub(super) fn tone(ending: Ending) -> Tone {
    match ending {
        Ending::Finished => Tone::Plain,
        Ending::Limit | Ending::Error => Tone::Bad,
        _ => Tone::Doubtful,
    }
}

/// For each row, the row of its predecessor.
fn lay_out(predecessors: impl Iterator<Item = Option<usize>>) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for (row, other) in predecessors.enumerate().filter_map(|(row, other)| Some((row, other?))) {
        let rows = (row.min(other), row.max(other));
        let is_free = |lane: &usize| {
            links
                .iter()
                .all(|link| link.lane != *lane || link.rows.1 <= rows.0 || rows.1 <= link.rows.0)
        };
        links.extend((0..LANES).find(is_free).map(|lane| Link { rows, lane }));
    }
    links
}

pub(super) fn projects(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let projects = segue_core::projects(&visit.history)?;
    let body = html! {
        header.heading { h1 { "Projects" } }
        (reading(true, true, visit))
        @if projects.is_empty() { (empty("No session is archived yet", "Reload in a moment. `segue status` says where segue looks for transcripts.")) }
        div.grid {
            @for project in &projects {
                a.card href=(visit.link("/", &[("project", &project.path)])) {
                    span.title { (line(&project.name)) }
                    span.path.clamped { (line(&project.path)) }
                    span.about { span { (counted(project.sessions, "session")) } (layout::time(project.updated, visit)) }
                    span.about { @for agent in &project.agents { (layout::agent(agent)) } }
                }
            }
        }
    };
    layout::page("", "Projects", body)
}

/// Starts a scan if one is due, and says how far the one in hand is.
fn reading(is_due: bool, all: bool, visit: &Visit<'_>) -> Markup {
    let percent = visit.site.scanner.percent();
    if is_due {
        visit.site.scanner.scan(visit.history.view().invocation.cwd.as_path().into(), all);
    }
    html! { @if let Some(percent) = percent { p.notice { "Transcripts are still being read (" (percent) "%), so some may be missing. Reload to see more." } } }
}

#[cfg(test)]
mod tests {
    #[test]
    fn chains_that_cross_get_lanes_of_their_own() {
        let links = super::lay_out([Some(2), Some(3), Some(4), None, None].into_iter());
        assert_eq!(Vec::from_iter(links.iter().map(|link| link.lane)), [0, 1, 0]);
    }
}
