//! Each workspace as a graph, and what is new in each of its projects.

use std::f32::consts::TAU;

use maud::{Markup, html};
use segue_core::Overview;
use segue_memory::Named;

use super::layout::{self, Tone, badge, empty};
use super::{Answer, Visit, memory, timeline};
use crate::failure::Failure;
use crate::table::fit;

/// Half of a node's width, and half of its height.
const NODE_X: f32 = 66.0;
const NODE_Y: f32 = 21.0;

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let workspaces = segue_core::workspaces(&visit.history, None, false)?.workspaces;
    let body = html! {
        @if workspaces.is_empty() {
            header.heading { h1 { "Workspace" } }
            (empty("This project is in no workspace", "`segue workspace create NAME . ../other` lets related projects share what they have learned."))
        }
        @for workspace in &workspaces {
            header.heading { div { h1 { (workspace.name) } p.quiet { "These projects see each other's sessions and memories." } } }
            section.panel.graph { (graph(workspace, visit)) }
            div.grid {
                @for project in &workspace.projects {
                    section.panel.member {
                        h2 {
                            a href=(visit.link("/", &[("project", &project.path)])) { (project.name) } " "
                            @if project.missing { (badge(Tone::Bad, "no longer there")) }
                        }
                        @if project.sessions.is_empty() { p.quiet { "No session yet." } }
                        @for session in &project.sessions {
                            a.clamped href=(visit.session_link(session.session.as_str())) { (session.title) }
                            p.about { (layout::agent(&session.agent)) (badge(timeline::tone(session.ending), session.ending.describe())) (layout::time(session.updated, visit)) }
                        }
                        @for finding in &project.findings {
                            a.clamped href=(memory::link(finding, visit)) { (finding.text) }
                            p.about { (memory::about(finding, visit)) }
                        }
                    }
                }
            }
        }
    };
    layout::page("Workspace", "Workspace", body)
}

/// A workspace's projects on an ellipse, with the one that most is tied to at the top.
fn graph(workspace: &Overview, visit: &Visit<'_>) -> Markup {
    let mut projects = Vec::from_iter(&workspace.projects);
    projects.sort_by_key(|project| {
        std::cmp::Reverse(
            workspace.relations.iter().filter(|relation| relation.to == project.name).count(),
        )
    });
    let count = projects.len() as f32;
    let radius_x = (38.0 * count).max(150.0);
    let radius_y = (20.0 * count).max(90.0);
    let centre = |index: usize| {
        let (sin, cos) = (TAU * index as f32 / count).sin_cos();
        (radius_x * sin, -radius_y * cos)
    };
    let centre_of =
        |name: &str| projects.iter().position(|project| project.name == name).map(centre);
    let lowest = (0..projects.len()).map(|index| centre(index).1).fold(-radius_y, f32::max);
    let width = 2.0 * (radius_x + NODE_X) + 8.0;
    let height = lowest + radius_y + 2.0 * NODE_Y + 8.0;
    let edges = workspace.relations.iter().enumerate().filter_map(|(index, relation)| {
        let from = centre_of(&relation.from)?;
        let to = centre_of(&relation.to)?;
        let across = to.0 - from.0;
        let down = to.1 - from.1;
        let margin = ((NODE_X + 5.0) / across.abs()).min((NODE_Y + 5.0) / down.abs());
        let at = |share: f32| (from.0 + across * share, from.1 + down * share);
        // Several relations between two projects have their labels one below the other.
        let is_twin = |other: &&segue_memory::Relation| {
            [&other.from, &other.to]
                .iter()
                .all(|name| [&relation.from, &relation.to].contains(name))
        };
        let twins = workspace.relations[..index].iter().filter(is_twin).count();
        Some((relation, at(margin), at(1.0 - margin), (at(0.5).0, at(0.5).1 + 15.0 * twins as f32)))
    });
    html! {
        svg viewBox=(format!("{} {} {width} {height}", -width / 2.0, -radius_y - NODE_Y - 4.0)) width=(width * 1.2) role="group" aria-label="The projects and their relations" {
            defs { marker #arrow viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0 8 4 0 8z" {} } }
            @for (relation, start, end, label) in edges {
                g.edge role="img" aria-label=(relation) {
                    line x1=(start.0) y1=(start.1) x2=(end.0) y2=(end.1) marker-end="url(#arrow)" {}
                    text x=(label.0) y=(label.1) { (relation.kind.words()) }
                }
            }
            @for (index, project) in projects.iter().enumerate() {
                @let (x, y) = centre(index);
                a.node.here[project.here] href=(visit.link("/", &[("project", &project.path)])) {
                    rect x=(x - NODE_X) y=(y - NODE_Y) width=(2.0 * NODE_X) height=(2.0 * NODE_Y) rx="10" {}
                    text x=(x) y=(y) { (fit(&project.name, 16)) }
                }
            }
        }
    }
}
