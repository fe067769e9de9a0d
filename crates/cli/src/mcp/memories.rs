//! The answers of the tools that record and curate.

use std::io::Write;

use segue_core::{History, View};
use segue_memory::{
    ConflictsRequest, Curated, Curation, Draft, Edit, Kind, MemoryFilter, Named, Status, named,
    statuses,
};
use segue_session::HANDOFF_NOTICE;
use serde::Deserialize;
use serde_json::Value;

use super::tools::{Answer, parse, plain};
use crate::failure::Failure;
use crate::render;

const PER_PAGE: usize = 20;

pub(super) const ACTIONS: [&str; 11] = [
    "get",
    "list",
    "open",
    "conflicts",
    "pin",
    "unpin",
    "resolve",
    "supersede",
    "forget",
    "verify",
    "confirm",
];

pub(super) fn remember(history: &History, mut arguments: Value) -> Answer {
    let findings = arguments.as_object_mut().and_then(|all| all.remove("findings"));
    let findings: Vec<Value> = parse(findings.unwrap_or(Value::Array(Vec::new())))?;
    let has_text = !arguments["text"].is_null();
    let lead: Draft = parse(arguments)?;
    let finding = |value: Value| match value {
        Value::String(text) => Ok(Draft { text, ..Draft::default() }),
        draft => parse(draft),
    };
    let findings: Vec<Draft> = findings.into_iter().map(finding).collect::<Result<_, Failure>>()?;
    let kind = lead.kind.as_deref().and_then(Kind::named);
    let has_details = !findings.is_empty()
        || !lead.files.is_empty()
        || lead.pin
        || lead.project.is_some()
        || lead.scope.is_some();
    if let Some(kind) = kind
        && kind.is_journal_only()
        && has_details
    {
        return Err(Failure::Usage(format!(
            "a {} goes into this project's journal, and takes only a text and a reason",
            kind.name()
        )));
    }
    let journaled = match kind {
        Some(Kind::Note) => segue_memory::note(history.view(), &lead.text, lead.reason.as_deref())?,
        Some(Kind::Checkpoint) => {
            segue_memory::checkpoint(history.view(), &lead.text, lead.reason.as_deref())?
        }
        _ => {
            let remembered =
                segue_memory::remember(history, &lead.with(has_text, findings)?, None)?;
            return plain(|out| {
                render::memories::write_remembered(&remembered, history.view(), out)
            });
        }
    };
    Ok(render::memories::journaled(&journaled))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MemoryArguments {
    action: String,
    id: Option<String>,
    by: Option<String>,
    kind: Option<String>,
    status: Option<String>,
    project: Option<String>,
    page: Option<usize>,
}

pub(super) fn memory(history: &History, arguments: MemoryArguments) -> Answer {
    let needed = |value: &Option<String>, name| {
        value.clone().ok_or_else(|| Failure::Usage(format!("{} needs {name}", arguments.action)))
    };
    let id = || needed(&arguments.id, "an id");
    match &*arguments.action.to_lowercase() {
        "get" | "verify" => get(history, &id()?),
        "list" => {
            let mut kinds = Vec::new();
            if let Some(name) = &arguments.kind {
                kinds.push(named("kind", name)?);
            }
            let status = arguments.status.clone().unwrap_or_else(|| "active".into());
            list(history, &kinds, &statuses(&[status])?, &arguments)
        }
        "open" => list(history, &[Kind::OpenThread], &[Status::Active], &arguments),
        "conflicts" => conflicts(history, arguments.project.as_deref()),
        "pin" => curate(history, id()?, Curation::Pin),
        "unpin" => curate(history, id()?, Curation::Unpin),
        "resolve" => curate(history, id()?, Curation::Resolve),
        "forget" => curate(history, id()?, Curation::Forget),
        "confirm" => {
            let curated = segue_memory::edit_memory(
                history,
                &id()?,
                &Edit { confirm: true, ..Edit::default() },
            )?;
            changed("Confirmed", &curated, history.view())
        }
        "supersede" => {
            let curated =
                segue_memory::supersede(history, &id()?, &needed(&arguments.by, "by")?, None)?;
            changed("Superseded", &curated, history.view())
        }
        _ => Err(Failure::Usage(format!("the actions are {}", ACTIONS.join(", ")))),
    }
}

fn get(history: &History, id: &str) -> Answer {
    let details = segue_memory::show_memory(history, id)?;
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE}")?;
        render::memories::write_details(&details, history.view(), out)
    })
}

fn list(
    history: &History,
    kinds: &[Kind],
    statuses: &[Status],
    arguments: &MemoryArguments,
) -> Answer {
    let page = arguments.page.unwrap_or(1).max(1);
    let end = page.saturating_mul(PER_PAGE);
    let project = arguments.project.as_deref();
    let filter = MemoryFilter { kinds, statuses, project, ..MemoryFilter::default() };
    let found = segue_memory::list_memories(history, &filter, end - PER_PAGE..end)?;
    plain(|out| {
        let none = if found.memories.is_empty() { " No memories." } else { "" };
        writeln!(out, "{HANDOFF_NOTICE}{none}")?;
        render::memories::write(&found.memories, history.view(), out)?;
        if found.total > end {
            writeln!(out, "More: page {}", page + 1)?;
        }
        Ok(())
    })
}

fn conflicts(history: &History, project: Option<&str>) -> Answer {
    let found = segue_memory::conflicts(
        history,
        &ConflictsRequest { project, all: false, limit: PER_PAGE / 2 },
    )?;
    plain(|out| {
        writeln!(out, "{HANDOFF_NOTICE} {} of {} conflicts.", found.conflicts.len(), found.total)?;
        render::memories::write_conflicts(&found, history.view(), out)
    })
}

fn curate(history: &History, id: String, curation: Curation) -> Answer {
    changed(curation.done(), &segue_memory::curate(history, &[id], curation)?, history.view())
}

fn changed(verb: &str, curated: &Curated, view: &View) -> Answer {
    plain(|out| render::memories::write_curated(verb, curated, view, out))
}
