//! How each agent is wired, and what has been read of it.

use maud::html;
use segue_session::text::{clean, counted};
use segue_setup::{Diagnosis, WiringMode};

use super::layout::{self, Tone, advice, badge, empty};
use super::{Answer, Visit};
use crate::failure::Failure;
use crate::render;
use crate::surroundings::program;
use crate::terminal::{line, size};

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    page_with(None, visit)
}

pub(super) fn tested(visit: &Visit<'_>) -> Result<Answer, Failure> {
    page_with(Some(segue_setup::doctor(&visit.history, &program())?), visit)
}

fn page_with(diagnosis: Option<Diagnosis>, visit: &Visit<'_>) -> Result<Answer, Failure> {
    let status = segue_core::status(&visit.history, &program())?;
    let agents = status.agents.iter().map(|agent| {
        (agent, status.wiring.agents.iter().find(|wiring| wiring.agent == agent.agent))
    });
    let (found, missing): (Vec<_>, Vec<_>) = agents.partition(|(agent, wiring)| {
        agent.sessions > 0
            || !agent.skipped.is_empty()
            || wiring.is_some_and(|wiring| wiring.installed || wiring.mode != WiringMode::None)
    });
    let missing = Vec::from_iter(
        missing.iter().filter_map(|(_, wiring)| Some(segue_core::agent((*wiring)?.agent)?.title)),
    );
    let body = html! {
        header.heading {
            div {
                h1 { "Health" }
                p.about {
                    @if status.wiring.enabled { (badge(Tone::Good, "enabled")) span { "Hooks and tools answer in this project." } }
                    @else { (badge(Tone::Doubtful, "not enabled")) span { (advice("`segue setup` makes agents use segue here.")) } }
                }
            }
            form method="post" action=(visit.link("/health", &[])) { button name="do" value="Test" { "Test the wiring" } }
        }
        @if let Some(diagnosis) = diagnosis {
            ul.panel.glance.diagnosis {
                @for check in &diagnosis.checks {
                    @let tone = match check.result { "ok" => Tone::Good, "warning" => Tone::Doubtful, _ => Tone::Bad };
                    li { div { (badge(tone, check.result)) strong { (check.about) } span { (advice(&clean(&check.message))) } @if let Some(fix) = &check.fix { span.quiet { (advice(&clean(fix))) } } } }
                }
            }
        }
        @if found.is_empty() { (empty("No agent was found", "Install one and work with it once; `segue setup` then wires it.")) }
        div.grid {
            @for (agent, wiring) in &found {
                section.panel.member {
                    h2.spread {
                        (layout::agent(agent.agent))
                        @if let Some(wiring) = wiring {
                            @let tone = match wiring.mode {
                                _ if !wiring.drift.is_empty() || !wiring.steps.is_empty() => Tone::Doubtful,
                                WiringMode::Hooks | WiringMode::Mcp => Tone::Good,
                                _ => Tone::Plain,
                            };
                            (badge(tone, render::wiring::mode(wiring)))
                        }
                    }
                    p.about { span { (counted(agent.sessions, "session")) } span { (agent.archived) " archived" } @if agent.unread > 0 { span { (agent.unread) " unread" } } }
                    @for (label, notes) in wiring.iter().flat_map(|wiring| [("Drift", &wiring.drift), ("To do", &wiring.steps)]).chain([("Skipped", &agent.skipped)]) {
                        @for note in notes { p.warning { strong { (label) ": " } (advice(&clean(note))) } }
                    }
                    @for store in &agent.stores { p.path { (line(store)) } }
                }
            }
        }
        dl.panel.facts {
            dt { "Store" } dd { span.mono { (line(&status.store.path)) } " · " (size(status.store.archive_bytes + status.store.index_bytes)) }
            dt { "Configuration" } dd.mono { (line(&status.config)) }
            dt { "Search by meaning" } dd { (advice(&line(&render::embeddings::state(&status.embeddings)))) }
            dt { "Not found" } dd { (missing.join(", ")) }
        }
    };
    layout::page("Health", "Health", body)
}
