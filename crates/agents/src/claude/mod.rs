//! Claude Code. `docs/formats.md` describes its transcripts.

mod answers;
pub(crate) mod background;
mod moves;
mod own_files;
pub(crate) mod prompts;
mod queue;
mod reader;
mod replays;
mod tasks;
pub(crate) mod tools;
mod wire;
mod wiring;

use std::path::{Path, PathBuf};

use crate::agent::uuid_at_end;
use crate::format::{ANYWHERE, Reads, Signature};
use crate::json::Fields;
use crate::transcript::stem;
use crate::walk::{children, files};
use crate::{Agent, Checked, Environment, FileRoute, Filing, Format, Launch, StdinRoute};

pub(crate) static AGENT: Agent = Agent {
    title: "Claude Code",
    launch: Some(LAUNCH),
    hooks: Some(wiring::HOOKS),
    wiring: Some(wiring::WIRING),
    caller: wiring::caller,
    session_variable: Some("CLAUDE_CODE_SESSION_ID"),
    shell_variables: &["CLAUDE_CODE_CHILD_SESSION"],
    shared_variable: Some("CLAUDECODE"),
    variables: &["CLAUDE_CONFIG_DIR"],
    usual_roots: "`~/.claude/projects`",
    roots: |environment| vec![root(environment).join("projects")],
    filing: Filing::by_top_folder,

    subagent,
    subagent_folder: |transcript| Some(subagent_folder(transcript)),
    ..Agent::plain("claude", &[&FORMAT])
};

const LAUNCH: Launch = Launch {
    stdin: StdinRoute::Prompt,
    escape: without_mentions,
    file: FileRoute { mention: |path| format!("@\"{path}\""), ..FileRoute::PLAIN },
    route: "The handoff is its standard input, and is in the first request, with a backslash before each `@word`, which would attach a file. On Windows, going by its docs, it is an `@` mention of a private file.",
    ..Launch::new(&["claude"], &[], &["--resume"])
};

/// The text with each `@` that begins a word escaped as in Markdown. It would send the file of that name to the model.
fn without_mentions(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        let ends_word = |last: char| last.is_whitespace() || "\u{feff}。、？！".contains(last);
        if character == '@' && escaped.chars().next_back().is_none_or(ends_word) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

static FORMAT: Format = Format {
    locations: &[ANYWHERE],
    id_in_name,
    ..Format::new(
        "Transcripts",
        Checked::Program("2.1.358"),
        Signature::Line(recognises),
        Reads::Lines(|| Box::<reader::ClaudeReader>::default()),
    )
};

/// What a subagent's id starts with, in its file's name and in ours.
const SUBAGENT_PREFIX: &str = "agent-";

fn root(environment: &Environment) -> PathBuf {
    environment.folder("CLAUDE_CONFIG_DIR").unwrap_or_else(|| environment.home.join(".claude"))
}

fn id_in_name(stem: &str) -> Option<&str> {
    let is_id = uuid_at_end(stem) == Some(stem) || stem.starts_with(SUBAGENT_PREFIX);
    if is_id { Some(stem) } else { None }
}

fn recognises(record: &Fields<'_>) -> bool {
    let is_message = matches!(record.text("type").as_deref(), Some("user" | "assistant"));
    // Other agents have copied the idea of a parent's uuid, but give their messages `parts`.
    let has_content =
        record.get::<Fields<'_>>("message").is_some_and(|message| message.has("content"));
    is_message && has_content && (record.has("uuid") || record.has("sessionId"))
}

fn subagent_folder(transcript: &Path) -> PathBuf {
    transcript.with_extension("").join("subagents")
}

/// The ids of the subagents in one run of a workflow, which only their files' names give.
fn workflow_agents(transcript: &Path, run: &str) -> Vec<String> {
    // The id comes from the transcript, and must not lead out of the store.
    let runs = children(&subagent_folder(transcript).join("workflows"));
    let files =
        runs.filter(|(name, _)| name == run).flat_map(|(_, folder)| files(&folder)).flatten();
    let mut ids: Vec<String> = files.filter_map(|path| Some(stem(&path)?.to_owned())).collect();
    ids.retain(|id| id.starts_with(SUBAGENT_PREFIX));
    ids.sort();
    ids
}

fn subagent(transcript: &Path, id: &str) -> Option<PathBuf> {
    let name = format!("{id}.jsonl");
    // Version 2.0 kept them beside their parent, where a subagent's own subagents also are.
    let locations = [subagent_folder(transcript).join(&name), transcript.with_file_name(&name)];
    locations.into_iter().find(|path| path.is_file())
}
