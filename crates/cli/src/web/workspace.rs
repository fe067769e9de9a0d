//! Each workspace as a graph, and what is new in each of its projects.

use std::f32::consts::TAU;

use maud::{Markup, html};
use segue_core::Overview;
use segue_memory::Named;

use super::layout::{self, Tone, badge, empty};
use super::{Answer, Visit, memory, timeline};
use crate::failure::Failure;
use crate::table::fit;

/// Half of a node's width and height.
const NODE: (f32, f32) = (66.0, 21.0);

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

/// The projects stand on an ellipse, with the one that most is tied to at the top.
fn graph(workspace: &Overview, visit: &Visit<'_>) -> Markup {
    let mut projects = Vec::from_iter(&workspace.projects);
    projects.sort_by_key(|project| {
        std::cmp::Reverse(
            workspace.relations.iter().filter(|relation| relation.to == project.name).count(),
        )
    });
    let count = projects.len() as f32;
    let (wide, high) = ((38.0 * count).max(150.0), (20.0 * count).max(90.0));
    let place = |index: usize| {
        let (sin, cos) = (TAU * index as f32 / count).sin_cos();
        (wide * sin, -high * cos)
    };
    let place_of = |name: &str| projects.iter().position(|project| project.name == name).map(place);
    let lowest = (0..projects.len()).map(|index| place(index).1).fold(-high, f32::max);
    let (width, height) = (2.0 * (wide + NODE.0) + 8.0, lowest + high + 2.0 * NODE.1 + 8.0);
    let edges = workspace.relations.iter().enumerate().filter_map(|(index, relation)| {
        let (from, to) = (place_of(&relation.from)?, place_of(&relation.to)?);
        let (across, down) = (to.0 - from.0, to.1 - from.1);
        let margin = ((NODE.0 + 5.0) / across.abs()).min((NODE.1 + 5.0) / down.abs());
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
        svg viewBox=(format!("{} {} {width} {height}", -width / 2.0, -high - NODE.1 - 4.0)) width=(width * 1.2) role="group" aria-label="The projects and their relations" {
            defs { marker #arrow viewBox="0 0 8 8" refX="7" refY="4" markerWidth="7" markerHeight="7" orient="auto" { path d="M0 0 8 4 0 8z" {} } }
            @for (relation, start, end, label) in edges {
                g.edge role="img" aria-label=(relation) {
                    line x1=(start.0) y1=(start.1) x2=(end.0) y2=(end.1) marker-end="url(#arrow)" {}
                    text x=(label.0) y=(label.1) { (relation.kind.words()) }
                }
            }
            @for (index, project) in projects.iter().enumerate() {
                @let (x, y) = place(index);
                a.node.here[project.here] href=(visit.link("/", &[("project", &project.path)])) {
                    rect x=(x - NODE.0) y=(y - NODE.1) width=(2.0 * NODE.0) height=(2.0 * NODE.1) rx="10" {}
                    text x=(x) y=(y) { (fit(&project.name, 16)) }
                }
            }
        }
    }
}
