//! The files of the editor's 0.x.

use std::io;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use segue_session::{CallId, Outcome, Phase};
use sha2::{Digest, Sha256};

use super::tools::prompt;
use crate::format::{Reads, Signature};
use crate::json::Fields;
use crate::markup::inner;
use crate::output::{Output, fill};
use crate::tools::{Tools, edited};
use crate::transcript::folder_name;
use crate::walk::children;
use crate::{Checked, Format, Transcript, document};

pub(super) static SESSIONS: Format = Format {
    locations: &["globalStorage/kiro.kiroagent/workspace-sessions/*/*-*.json"],
    is_resumable: false,
    ..Format::new(
        "Sessions: IDE 0.x",
        Checked::Docs,
        Signature::Document(|session| session.has("workspaceDirectory") && session.has("history")),
        Reads::Whole(read_session),
    )
};

pub(super) static CHATS: Format = Format {
    locations: &["globalStorage/kiro.kiroagent/*/{id}.chat"],
    is_retired: true,
    is_resumable: false,
    ..Format::new(
        "Chats: IDE 0.x, before February 2026",
        Checked::Docs,
        Signature::Document(|chat| chat.has("executionId") && chat.has("chat")),
        Reads::Whole(read_chat),
    )
};

/// Within a project's folder, the one that holds what the model did in each turn.
const EXECUTIONS: &str = "414d1636299d2b9e4ce7e17fb11f63e9";

const INJECTED: [&str; 5] = [
    "# System Prompt",
    "# Identity",
    "<identity>",
    "## Included Rules",
    "You are operating in a workspace",
];

/// The name of a project's folder.
fn hashed(folder: &str) -> String {
    hex::encode(&Sha256::digest(folder)[..16])
}

fn read_session(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let session = document::parse(&text)?;
    let header = out.header();
    fill(&mut header.id, session.text("sessionId").as_deref());
    fill(&mut header.cwd, session.text("workspaceDirectory").as_deref());
    fill(&mut header.title, session.text("title").as_deref());
    out.needed(&session, "history", "session");
    let executions = std::cell::LazyCell::new(|| {
        let top = transcript.path.ancestors().nth(3).unwrap_or(&transcript.path);
        let files =
            children(&top.join(hashed(&session.string("workspaceDirectory"))).join(EXECUTIONS));
        let by_id = |(_, path): (String, PathBuf)| {
            (Fields::parse(&document::sidecar(&path)).string("executionId").into_owned(), path)
        };
        files.map(by_id).collect::<HashMap<_, _>>()
    });
    for item in session.items("history") {
        let Some(entry) = out.record(item.get()) else { continue };
        let message = entry.object("message");
        if message.string("role") == "user" {
            prompt(&message.content("content"), out);
            continue;
        }
        // The entry itself is a stub.
        match entry.first(&["executionId"]).and_then(|id| executions.get(&*id)) {
            Some(file) => actions(&Fields::parse(&document::sidecar(file)), out),
            None => {
                let logged =
                    entry.list("promptLogs").pop().and_then(|log| log.first(&["completion"]));
                out.reply(Phase::Unknown, &logged.unwrap_or_else(|| message.content("content")));
            }
        }
    }
    Ok(())
}

fn actions(execution: &Fields<'_>, out: &mut Output<'_>) {
    for (nth, action) in (0..).zip(execution.list("actions")) {
        let id = CallId::at(out.line(), nth);
        let input = action.object("input");
        match (&*action.string("actionType"), input.first(&["file"])) {
            ("say", _) => out.reply(Phase::Unknown, &action.object("output").string("message")),
            ("create" | "replace", Some(file)) => {
                edited(file.into_owned(), nth, &input.string("modifiedContent"), out)
            }
            (tool, _) if !input.0.is_empty() => {
                Tools { shells: &["runCommand"], ..Tools::NONE }.call(
                    id,
                    tool,
                    &action.embedded("input"),
                    out,
                );
                out.result(id, Outcome::Unknown, crate::json::spelled(&action.embedded("output")));
            }
            _ => {}
        }
    }
}

fn read_chat(transcript: &Transcript, out: &mut Output<'_>) -> io::Result<()> {
    let text = document::load(&transcript.path)?;
    let chat = document::parse(&text)?;
    let header = out.header();
    let metadata = chat.object("metadata");
    fill(&mut header.model, metadata.text("modelId").as_deref());
    header.started = metadata.time("startTime");
    header.updated = metadata.time("endTime");
    header.cwd = project_of(&transcript.path);
    for item in chat.items("chat") {
        let Some(entry) = out.record(item.get()) else { continue };
        let text = entry.string("content");
        match &*entry.string("role") {
            "human" if INJECTED.iter().any(|start| text.trim_start().starts_with(start)) => {}
            "human" => prompt(inner(&text, "kiro-ide-message").unwrap_or(&text), out),
            "bot" if text.trim() != "I will follow these instructions." => {
                out.reply(Phase::Unknown, &text)
            }
            "bot" | "tool" => {}
            other => out.unfamiliar(other),
        }
    }
    Ok(())
}

/// The folder, among those that have a list of sessions, after which the chat's own is named.
fn project_of(chat: &Path) -> Option<String> {
    children(&chat.parent()?.with_file_name("workspace-sessions")).find_map(|(_, folder)| {
        let list = document::sidecar(&folder.join("sessions.json"));
        let sessions: Vec<Fields<'_>> = serde_json::from_str(&list).ok()?;
        let project = sessions.first()?.string("workspaceDirectory");
        let is_match = folder_name(chat, 1) == Some(&hashed(&project));
        if is_match { Some(project.into_owned()) } else { None }
    })
}
