//! Codex. `docs/formats.md` describes its rollouts.

mod attachments;
mod cells;
mod items;
mod messages;
mod outcome;
mod patch;
mod planning;
mod processes;
pub(crate) mod prompts;
mod reader;
mod script;
mod subagents;
mod thread;
mod tools;
mod wire;
mod wiring;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::SignedDuration;

use crate::agent::uuid_at_end;
use crate::format::{ANYWHERE, Reads, Signature};
use crate::json::Fields;
use crate::lines::{self, Record};
use crate::walk::children;
use crate::{Agent, Checked, Environment, Filing, Format, Launch, Near};

pub(crate) static AGENT: Agent = Agent {
    title: "Codex",
    launch: Some(Launch::new(&["codex"], &[], &["resume"])),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    caller: |_, caller| caller.meta["threadId"].as_str().map(str::to_owned),
    near,
    filing,
    session_variable: Some("CODEX_THREAD_ID"),
    variables: &["CODEX_HOME"],
    usual_roots: "`~/.codex/sessions`, `~/.codex/archived_sessions`",
    roots: |environment| STORES.iter().map(|store| root(environment).join(store)).collect(),

    newest: thread::newest,
    parts: thread::parts,
    subagent: thread::subagent,
    titles,
    imports,
    ..Agent::plain("codex", &[&FORMAT])
};

static FORMAT: Format = Format {
    places: &[ANYWHERE],
    id_in_name,
    ..Format::new(
        "Rollouts",
        Checked::Program("0.177.3"),
        Signature::Line(recognises),
        Reads::Lines(|| Box::<reader::CodexReader>::default()),
    )
};

const STORES: [&str; 2] = ["sessions", "archived_sessions"];

fn root(environment: &Environment) -> PathBuf {
    environment.folder("CODEX_HOME").unwrap_or_else(|| environment.home.join(".codex"))
}

/// A rollout is filed under the local day on which it began, and may be written to for days after.
fn near(store: &Path, near: &Near<'_>) -> Vec<PathBuf> {
    let first = near.since.checked_sub(SignedDuration::from_hours(3 * 24)).unwrap_or(near.since);
    let mut folders = vec![(store.to_owned(), true)];
    for part in ["%Y", "%m", "%d"].map(|format| first.strftime(format).to_string()) {
        // Only the folders on the way to the first day hold earlier ones.
        let later = |(folder, is_first): (PathBuf, bool)| {
            let kept = children(&folder)
                .filter(|(name, _)| name.len() == part.len() && (!is_first || *name >= part));
            kept.map(|(name, folder)| (folder, is_first && name == part)).collect::<Vec<_>>()
        };
        folders = folders.into_iter().flat_map(later).collect();
    }
    folders.into_iter().map(|(folder, _)| folder).collect()
}

/// A rollout is filed under the year, the month and the day on which it began.
fn filing(_: &Path, relative: &Path) -> Filing {
    let parts: Vec<_> = relative.iter().map(|part| part.to_string_lossy()).collect();
    if !parts.iter().all(|part| part.bytes().all(|byte| byte.is_ascii_digit())) {
        return Filing::Unknown;
    }
    if parts.len() < 3 { Filing::Shared } else { Filing::Day(parts.join("-")) }
}

/// The thread's id in `rollout-<time>-<thread>` or `rollout-<time>-<thread>_<segment>`.
fn id_in_name(stem: &str) -> Option<&str> {
    uuid_at_end(stem.strip_prefix("rollout-")?.split('_').next()?)
}

fn recognises(record: &Fields<'_>) -> bool {
    match record.text("type").as_deref() {
        Some("session_meta" | "response_item" | "event_msg" | "turn_context") => {
            record.has("payload")
        }
        // The oldest rollouts have no envelope.
        // Other programs store such items too, each with its session or its time.
        Some(_) if ["sessionId", "session_id", "timestamp"].iter().any(|name| record.has(name)) => {
            false
        }
        Some("message") => record.has("role") && record.get::<Vec<Fields<'_>>>("content").is_some(),
        Some("function_call" | "function_call_output") => record.has("call_id"),
        _ => record.has("record_type"),
    }
}

fn titles(environment: &Environment) -> HashMap<String, String> {
    let mut titles = HashMap::new();
    let index = root(environment).join("session_index.jsonl");
    let Ok(mut lines) = lines::open(&index, lines::SMALL_BUFFER) else { return titles };
    while let Ok(Some(record)) = lines.next() {
        if let Record::Text { text, .. } = record {
            let entry = Fields::parse(&text);
            let title = entry.text("id").zip(entry.text("thread_name"));
            titles.extend(title.map(|(id, title)| (id.into_string(), title.into_string())));
        }
    }
    titles
}

fn imports(environment: &Environment) -> HashMap<String, PathBuf> {
    let ledger = root(environment).join("external_agent_session_imports.json");
    let ledger = fs::read_to_string(ledger).unwrap_or_default();
    let records: Vec<Fields<'_>> = Fields::parse(&ledger).get("records").unwrap_or_default();
    let entry = |record: &Fields<'_>| {
        let (id, source) = record.text("imported_thread_id").zip(record.text("source_path"))?;
        Some((id.into_string(), source.into_string().into()))
    };
    records.iter().filter_map(entry).collect()
}
