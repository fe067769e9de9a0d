//! A project's sessions in time, with the chains of handoffs, and the list of projects.

use maud::{Markup, html};
use segue_core::{AGENTS, ListRequest, ListedSession};
use segue_session::text::counted;
use segue_session::{Ending, SessionName};

use super::layout::{self, Tone, badge, colour, empty, local, only_if};
use super::{Answer, Visit};
use crate::failure::Failure;
use crate::render;
use crate::terminal::line;

const PER_PAGE: usize = 30;

/// The most chains that are drawn side by side. The others are told in words alone.
const LANES: usize = 4;

/// The line from a row to the row whose work it went on with.
#[derive(Debug, PartialEq)]
struct Link {
    top: usize,
    bottom: usize,
    lane: usize,
}

pub(super) fn sessions(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let page = visit.page()?;
    let agent = visit.agent()?;
    let project = visit.project_name();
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
    let with_sessions = if agent.is_some() {
        let unfiltered = ListRequest { limit: Some(0), ..ListRequest::default() };
        segue_core::list(&visit.history, &unfiltered)?.agents
    } else {
        list.agents.clone()
    };
    let agents = AGENTS.into_iter().filter(|agent| with_sessions.contains(&agent.name));
    let invocation = &visit.view().invocation;
    let scan_notice = scan_notice(visit);
    if list.unread > 0 {
        visit.site.scanner.scan(invocation.cwd.clone(), false);
    }
    let day = |row: usize| local(sessions[row].updated, "%b %-d, %Y");
    let body = html! {
        header.heading {
            div { h1 { (project) } p.path { (line(&invocation.project_root().to_string_lossy())) } }
            nav.tabs aria-label="Agents" {
                a href=(visit.link("/", &[])) aria-current=[only_if(agent.is_none(), "true")] { "All" }
                @for agent in agents {
                    a href=(visit.link("/", &[("agent", agent.name)])) aria-current=[only_if(agent.name == chosen, "true")] { (layout::agent(agent.name)) }
                }
            }
        }
        (scan_notice)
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
                        @for Link { top, bottom, lane } in links.iter().filter(|link| (link.top..=link.bottom).contains(&row)) {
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
                (badge(if session.running { Tone::Accent } else { tone(session.ending) }, render::sessions::state(session)))
                @if let Some(branch) = &session.branch { span.mono { (branch) } }
                @if session.synced { span { "on " (session.machine) } } @else if session.transcript_gone { span { "archived" } }
                @if let Some(earlier) = earlier { span.chain { "took over from " (visit.view().short_name(earlier)) } }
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

/// The links between rows, given the row of each one's predecessor.
fn lay_out(predecessors: impl Iterator<Item = Option<usize>>) -> Vec<Link> {
    let mut links: Vec<Link> = Vec::new();
    for (row, other) in predecessors.enumerate() {
        let Some(other) = other else { continue };
        let top = row.min(other);
        let bottom = row.max(other);
        let is_free = |lane: &usize| {
            links.iter().all(|link| link.lane != *lane || link.bottom <= top || bottom <= link.top)
        };
        if let Some(lane) = (0..LANES).find(is_free) {
            links.push(Link { top, bottom, lane });
        }
    }
    links
}

pub(super) fn projects(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let projects = segue_core::projects(&visit.history)?;
    let scan_notice = scan_notice(visit);
    visit.site.scanner.scan(visit.view().invocation.cwd.clone(), true);
    let body = html! {
        header.heading { h1 { "Projects" } }
        (scan_notice)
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

/// Says how far the scan in hand is, if there is one.
fn scan_notice(visit: &Visit<'_>) -> Markup {
    let percent = visit.site.scanner.percent();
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
