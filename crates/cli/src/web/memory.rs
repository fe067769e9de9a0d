//! What is remembered: the review queue, the lists, conflicts, and the brief that comes of them.

use maud::{Markup, html};
use segue_memory::{
    ConflictKind, ConflictsRequest, Curation, Freshness, MemoryFilter, Named, ShownMemory, Status,
};
use segue_session::text::counted;

use super::layout::{self, Tone, badge, empty, only_if};
use super::{Answer, Visit, memory_actions};
use crate::failure::Failure;
use crate::render;

const PER_PAGE: usize = 30;

const TABS: [(&str, &str); 5] = [
    ("review", "To review"),
    ("active", "Active"),
    ("conflicts", "Conflicts"),
    ("past", "Past"),
    ("brief", "Next brief"),
];

pub(super) fn page(visit: &Visit<'_>) -> Result<Answer, Failure> {
    if let Some(id) = visit.field("id") {
        return memory_actions::form(id, None, visit);
    }
    let page = visit.page()?;
    let list = |statuses, range| {
        segue_memory::list_memories(
            &visit.history,
            &MemoryFilter { statuses, ..MemoryFilter::default() },
            range,
        )
    };
    let waiting = list(&[Status::Proposed], 0..0)?.total;
    let tab = visit.field("tab").unwrap_or(if waiting > 0 { "review" } else { "active" });
    let cards = |statuses, what, next| {
        let found = list(statuses, page * PER_PAGE..(page + 1) * PER_PAGE)?;
        Ok::<_, Failure>(html! {
            @if found.memories.is_empty() { (empty(what, next)) }
            @for memory in &found.memories { (card(memory, actions(memory, &[("tab", tab), ("page", visit.field("page").unwrap_or_default())], visit), visit)) }
            (layout::pages(page, found.total > (page + 1) * PER_PAGE, |page| visit.link("/memory", &[("tab", tab), ("page", page)])))
        })
    };
    let content = match tab {
        "review" => cards(
            &[Status::Proposed],
            "Nothing waits for review",
            "`segue distill` proposes memories from your sessions.",
        )?,
        "past" => cards(
            &[Status::Resolved, Status::Superseded, Status::Rejected],
            "Nothing is past",
            "What is resolved, superseded or rejected is kept here.",
        )?,
        "conflicts" => conflicts(visit)?,
        "brief" => brief(visit)?,
        _ => cards(
            &[Status::Active],
            "Nothing is remembered yet",
            "`segue remember TEXT` records a memory, and so can any agent.",
        )?,
    };
    let body = html! {
        header.heading {
            h1 { "Memory" }
            nav.tabs aria-label="Views" {
                @for (name, label) in TABS {
                    a href=(visit.link("/memory", &[("tab", name)])) aria-current=[only_if(name == tab, "true")] {
                        (label) @if name == "review" && waiting > 0 { (badge(Tone::Accent, &waiting.to_string())) }
                    }
                }
            }
        }
        (content)
    };
    layout::page("Memory", "Memory", body)
}

fn conflicts(visit: &Visit<'_>) -> Result<Markup, Failure> {
    let found = segue_memory::conflicts(
        &visit.history,
        &ConflictsRequest { limit: PER_PAGE, ..ConflictsRequest::default() },
    )?;
    Ok(html! {
        @if found.total == 0 { (empty("No conflict was found", "Memories that repeat or contradict each other are set side by side here.")) }
        @for conflict in &found.conflicts {
            section.conflict {
                p.about {
                    @if conflict.kind == ConflictKind::Duplicate { (badge(Tone::Doubtful, "near-duplicates")) } @else { (badge(Tone::Bad, "contradiction")) }
                    span { (conflict.reason) ". The first is suggested, since " (conflict.why) "." }
                }
                div.pair {
                    @for (kept, other) in [(&conflict.keep, &conflict.supersede), (&conflict.supersede, &conflict.keep)] {
                        (card(kept, html! {
                            form.actions method="post" action=(visit.link("/memory", &[("tab", "conflicts")])) {
                                input type="hidden" name="memory" value=(other.id);
                                input type="hidden" name="successor" value=(kept.id);
                                button.primary[kept.id == conflict.keep.id] name="do" value="Supersede" { "Keep this one" }
                            }
                        }, visit))
                    }
                }
            }
        }
        @if found.total > PER_PAGE { p.quiet { (found.total - PER_PAGE) " more follow once these are resolved." } }
    })
}

fn brief(visit: &Visit<'_>) -> Result<Markup, Failure> {
    let brief = segue_core::brief(&visit.history, None)?;
    Ok(html! {
        @if brief.markdown.is_empty() {
            (empty("A new session would be told nothing", "A brief has the last session's state, and the memories that are pinned or relevant."))
        } @else {
            section.panel {
                div.toolbar {
                    span { "What a new session here is told, word for word" }
                    span.figure { (counted(brief.tokens, "token")) }
                    button type="button" data-copy=(brief.markdown) { "Copy" }
                }
                pre.brief { (brief.markdown) }
            }
        }
        @if visit.view().require_enabled().is_err() { p.warning { (layout::advice("No agent gets it until `segue setup` has been run here.")) } }
    })
}

pub(super) fn link(memory: &ShownMemory, visit: &Visit<'_>) -> String {
    visit.link("/memory", &[("id", memory.id.as_str())])
}

pub(super) fn card(memory: &ShownMemory, actions: Markup, visit: &Visit<'_>) -> Markup {
    html! {
        article.panel.memory {
            p.about { (about(memory, visit)) }
            p.typed.statement { (memory.text) }
            @if let Some(reason) = &memory.reason { p.typed.quiet { (memory.kind.label_of_reason()) ": " (reason) } }
            @if let Some(change) = render::memories::proposed_change(memory) { p.typed.warning { (change) } }
            @if !memory.files.is_empty() { p.quiet.mono { (memory.freshness_reason) } }
            (actions)
        }
    }
}

pub(super) fn about(memory: &ShownMemory, visit: &Visit<'_>) -> Markup {
    let tone = match memory.freshness {
        Freshness::Current => Tone::Good,
        Freshness::Unknown => Tone::Plain,
        Freshness::PossiblyStale => Tone::Doubtful,
        Freshness::Stale => Tone::Bad,
    };
    html! {
        (badge(Tone::Plain, &memory.kind.words()))
        @if memory.pinned { (badge(Tone::Accent, "pinned")) }
        @if memory.status != Status::Active { (badge(Tone::Doubtful, memory.status.name())) }
        @if !memory.files.is_empty() { (badge(tone, &memory.freshness.words())) }
        @if let Some(project) = memory.project.as_ref().filter(|project| **project != visit.project_name()) { span { "about " (project) } }
        @if memory.scope != "project" { span { (render::memories::scope(memory)) } }
        span { (memory.author.describe()) }
        @if let Some(time) = memory.created { (layout::time(time, visit)) }
        @if let Some((session, line)) = memory.source.session.as_ref().zip(memory.source.line) {
            a.pointer href=(visit.pointer_link(session.as_str(), line)) { (session.agent()) " " (line) }
        }
    }
}

/// A memory's buttons. `back` are the fields of the page to return to.
pub(super) fn actions(memory: &ShownMemory, back: &[(&str, &str)], visit: &Visit<'_>) -> Markup {
    let curations: &[Curation] = match memory.status {
        Status::Proposed => &[Curation::Accept, Curation::Reject],
        Status::Active if memory.pinned => &[Curation::Unpin, Curation::Resolve],
        Status::Active => &[Curation::Pin, Curation::Resolve],
        _ => &[Curation::Accept],
    };
    html! {
        form.actions method="post" action=(visit.link("/memory", back)) {
            input type="hidden" name="memory" value=(memory.id);
            @for curation in curations {
                button.primary[*curation == Curation::Accept && memory.status == Status::Proposed] name="do" value=(curation.verb()) { (curation.verb()) }
            }
            @if visit.field("id").is_none() { a.button href=(link(memory, visit)) { "Edit…" } }
        }
    }
}
