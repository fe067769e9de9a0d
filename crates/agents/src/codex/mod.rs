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

use std::path::{Path, PathBuf};

use crate::agent::uuid_at_end;
use crate::format::{ANYWHERE, Reads, Signature};
use crate::json::Fields;
use crate::side_index::{Layout, SideIndex};
use crate::{Agent, Checked, Environment, Filing, Format, Launch, StdinRoute};

pub(crate) static AGENT: Agent = Agent {
    title: "Codex",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    caller: |_, caller| caller.meta["threadId"].as_str().map(str::to_owned),
    filing,
    session_variable: Some("CODEX_THREAD_ID"),
    shell_variables: &["CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED", "CODEX_CI"],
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

const LAUNCH: Launch = Launch {
    // Its terminal interface refuses any other standard input, and attaches no text file.
    stdin: StdinRoute::Subcommand("exec"),
    route: "The prompt names a private file, which its sandbox lets the model read unasked. With `-- exec` the handoff is its standard input, and is in the first request.",
    ..Launch::new(&["codex"], &[], &["resume"])
};

static FORMAT: Format = Format {
    locations: &[ANYWHERE],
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

fn titles(environment: &Environment) -> SideIndex<String> {
    SideIndex::at(root(environment).join("session_index.jsonl"), Layout::Lines, |index| {
        let title = |line| {
            let record = Fields::parse(line);
            Some((record.text("id")?.into_string(), record.text("thread_name")?.into_string()))
        };
        index.trim_start_matches('\u{feff}').lines().filter_map(title).collect()
    })
}

fn imports(environment: &Environment) -> SideIndex<PathBuf> {
    let ledger = root(environment).join("external_agent_session_imports.json");
    SideIndex::at(ledger, Layout::Document, |ledger| {
        let records: Vec<Fields<'_>> = Fields::parse(ledger).get("records").unwrap_or_default();
        let import = |record: &Fields<'_>| {
            let source = record.text("source_path")?.into_string();
            Some((record.text("imported_thread_id")?.into_string(), source.into()))
        };
        records.iter().filter_map(import).collect()
    })
}
