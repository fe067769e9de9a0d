//! The answers of the tools that record and curate.

use std::io::Write;

use segue_core::History;
use segue_memory::{Curation, Draft, MemoryFilter, named, statuses};
use segue_memory::{Kind, Named, Status};
use segue_session::HANDOFF_NOTICE;
use serde::Deserialize;
use serde_json::Value;

use super::tools::{Answer, parse, plain};
use crate::failure::Failure;
use crate::view;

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
    let journaled = match lead.kind.as_deref().and_then(Kind::named) {
        Some(kind)
            if kind.is_journals()
                && (!findings.is_empty()
                    || !lead.files.is_empty()
                    || lead.pin
                    || lead.project.is_some()
                    || lead.scope.is_some()) =>
        {
            return Err(Failure::Usage(format!(
                "a {} goes into this project's journal, and takes only a text and a reason",
                kind.name()
            )));
        }
        Some(Kind::Note) => segue_memory::note(history, &lead.text, lead.reason.as_deref())?,
        Some(Kind::Checkpoint) => {
            segue_memory::checkpoint(history, &lead.text, lead.reason.as_deref())?
        }
        _ => {
            let remembered =
                segue_memory::remember(history, &lead.with(has_text, findings)?, None)?;
            return plain(|out| view::memories::write_remembered(&remembered, history, out));
        }
    };
    Ok(view::memories::journaled(&journaled))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Memory {
    action: String,
    id: Option<String>,
    by: Option<String>,
    kind: Option<String>,
    status: Option<String>,
    project: Option<String>,
    page: Option<usize>,
}

pub(super) fn memory(history: &History, arguments: Memory) -> Answer {
    let Memory { action, id, by, kind, status, project, page } = arguments;
    let needed = |value: &Option<String>, name| {
        value.clone().ok_or_else(|| Failure::Usage(format!("{action} needs {name}")))
    };
    let curate = |curation: Curation| {
        Ok::<_, Failure>((
            curation.done(),
            segue_memory::curate(history, &[needed(&id, "an id")?], curation)?,
        ))
    };
    let (project, page) = (project.as_deref(), page.unwrap_or(1).max(1));
    let list = |kinds: &[Kind], statuses: &[Status]| {
        let end = page.saturating_mul(PER_PAGE);
        let found = segue_memory::list_memories(
            history,
            &MemoryFilter { kinds, statuses, project, ..MemoryFilter::default() },
            end - PER_PAGE..end,
        )?;
        plain(|out| {
            writeln!(
                out,
                "{HANDOFF_NOTICE}{}",
                if found.memories.is_empty() { " No memories." } else { "" }
            )?;
            view::memories::write(&found.memories, history, out)?;
            if found.total > end { writeln!(out, "More: page {}", page + 1) } else { Ok(()) }
        })
    };
    let (verb, curated) = match &*action.to_lowercase() {
        "get" | "verify" => {
            let details = segue_memory::show_memory(history, &needed(&id, "an id")?)?;
            return plain(|out| {
                writeln!(out, "{HANDOFF_NOTICE}")
                    .and_then(|()| view::memories::write_details(&details, history, out))
            });
        }
        "list" => {
            let kinds = kind.map(|name| named("kind", &name)).transpose()?;
            return list(
                kinds.as_slice(),
                &statuses(&[status.unwrap_or_else(|| "active".into())])?,
            );
        }
        "open" => return list(&[Kind::OpenThread], &[Status::Active]),
        "conflicts" => {
            let found = segue_memory::conflicts(history, project, false, PER_PAGE / 2)?;
            return plain(|out| {
                writeln!(
                    out,
                    "{HANDOFF_NOTICE} {} of {} conflicts.",
                    found.conflicts.len(),
                    found.total
                )?;
                view::memories::write_conflicts(&found, history, out)
            });
        }
        "pin" => curate(Curation::Pin)?,
        "unpin" => curate(Curation::Unpin)?,
        "resolve" => curate(Curation::Resolve)?,
        "forget" => curate(Curation::Forget)?,
        "confirm" => (
            "Confirmed",
            segue_memory::edit_memory(history, &needed(&id, "an id")?, &Draft::default(), true)?,
        ),
        "supersede" => (
            "Superseded",
            segue_memory::supersede(history, &needed(&id, "an id")?, &needed(&by, "by")?, None)?,
        ),
        _ => return Err(Failure::Usage(format!("the actions are {}", ACTIONS.join(", ")))),
    };
    plain(|out| view::memories::write_curated(verb, &curated, history, out))
}
