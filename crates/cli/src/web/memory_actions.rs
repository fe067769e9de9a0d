//! One memory's forms, and what they do.

use maud::html;
use segue_memory::{Curation, Draft, Edit, Kind, Named};

use super::{Answer, Visit, layout, memory};
use crate::failure::Failure;

/// Does what a form's button says.
pub(super) fn change(visit: &Visit<'_>) -> Result<Answer, Failure> {
    let field = |name| visit.field(name).unwrap_or_default();
    let history = &visit.history;
    let id = field("memory");
    let verb = field("do");
    let curation = Curation::ALL.into_iter().find(|curation| curation.verb() == verb);
    let (done, result) = match (curation, verb) {
        (Some(curation), _) => {
            (curation.done(), segue_memory::curate(history, &[id.into()], curation))
        }
        (None, "Edit") => {
            let draft = Draft {
                text: field("text").into(),
                kind: visit.field("kind").map(Into::into),
                reason: visit.sent("reason").map(Into::into),
                ..Draft::default()
            };
            let confirm = visit.field("confirm").is_some();
            ("Edited", segue_memory::edit_memory(history, id, &Edit { draft, confirm }))
        }
        (None, "Supersede") => {
            ("Superseded", segue_memory::supersede(history, id, field("successor"), None))
        }
        _ => return Err(Failure::Usage("the form names no action".into())),
    };
    if let Err(error) = result {
        // The form comes back with what was typed.
        return form(id, Some(error.into()), visit);
    }
    visit.site.notices.add(format!("{done} {id}."));
    for warning in visit.view().invocation.take_warnings() {
        visit.site.notices.add(warning);
    }
    let id = if curation == Some(Curation::Forget) { "" } else { field("id") };
    Ok(Answer::GoTo(
        visit.link("/memory", &[("id", id), ("tab", field("tab")), ("page", field("page"))]),
    ))
}

pub(super) fn form(
    id: &str,
    failure: Option<Failure>,
    visit: &Visit<'_>,
) -> Result<Answer, Failure> {
    let details = segue_memory::show_memory(&visit.history, id)?;
    let shown = &details.memory;
    let here = memory::link(shown, visit);
    let named = html! { input type="hidden" name="memory" value=(shown.id); };
    let body = html! {
        header.heading { div { h1 { "Memory" } p.path { (shown.id) } } a.button href=(visit.link("/memory", &[])) { "All memories" } }
        @if let Some(failure) = failure { p.notice.bad role="alert" { (layout::advice(&failure.sentence())) } }
        (memory::card(shown, memory::actions(shown, &[("id", shown.id.as_str())], visit), visit))
        div.columns {
            form.panel.stacked method="post" action=(here) {
                h2 { "Edit" }
                (named)
                label { "Text" textarea name="text" rows="4" required { (visit.sent("text").unwrap_or(&shown.text)) } }
                label { (shown.kind.label_of_reason()) textarea name="reason" rows="2" { (visit.sent("reason").or(shown.reason.as_deref()).unwrap_or_default()) } }
                label { "Kind" select name="kind" { @for kind in Kind::rememberable() { option value=(kind.name()) selected[kind == shown.kind] { (kind.words()) } } } }
                @if !shown.files.is_empty() { label.inline { input type="checkbox" name="confirm"; "It still holds for the code as it is now" } }
                div.actions { button.primary name="do" value="Edit" { "Save" } }
            }
            aside {
                @if details.verdicts.len() > 1 || !details.earlier_texts.is_empty() || shown.superseded_by.is_some() {
                    section.panel {
                        h2 { "Evidence and history" }
                        @for verdict in &details.verdicts { p.quiet { (verdict.freshness.words()) ": " (verdict.reason) } }
                        @for text in &details.earlier_texts { p.quiet { "Earlier: " q { (text) } } }
                        @if let Some(successor) = &shown.superseded_by { p { a href=(visit.link("/memory", &[("id", successor.as_str())])) { "Superseded by " (successor) } } }
                    }
                }
                form.panel.stacked method="post" action=(here) {
                    h2 { "Supersede" }
                    (named)
                    label { "A new text, or another memory's id" textarea name="successor" rows="2" required { (visit.sent("successor").unwrap_or_default()) } }
                    div.actions { button name="do" value="Supersede" { "Supersede" } }
                }
                form.panel.stacked method="post" action=(here) {
                    h2 { "Forget" }
                    (named)
                    label.inline { input type="checkbox" required; "Erase it for good, with its history" }
                    div.actions { button.danger name="do" value="Forget" { "Forget" } }
                }
            }
        }
    };
    layout::page("Memory", "Memory", body)
}
