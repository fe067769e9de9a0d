//! The folder that the program, from 3.0, and the editor, from 1.0, keep for each session.

use std::collections::BTreeMap;
use std::path::Path;

use segue_session::{
    CallId, Header, Kind, Line, LineRange, Liveness, Notice, Outcome, Phase, hash,
};
use serde::{Deserialize, Serialize};

use super::tools::{Calls, TOOLS, without_hooks};
use crate::format::{Reads, Signature};
use crate::json::{Fields, Text};
use crate::output::{Output, Reader, fill, update};
use crate::questions::Questions;
use crate::tools::exit_at_end;
use crate::transcript::folder_name;
use crate::{Checked, Format, document};

pub(super) static FORMAT: Format = Format {
    locations: &["sessions/*/{id}/messages.jsonl", "sessions/*/*/sub-executions/{id}.jsonl"],
    describe,
    companions: |path| vec![path.with_file_name("session.json")],
    ..Format::new(
        "Session folders: CLI 3.x, IDE 1.x",
        Checked::Docs,
        Signature::Line(|record| {
            record.has("id") && !record.has("type") && record.object("payload").has("type")
        }),
        Reads::Lines(|| Box::<FolderReader>::default()),
    )
};

const BOOKKEEPING: [&str; 12] = [
    "turn_start",
    "session_start",
    "agent_note",
    "steering_inclusion",
    "usage_summary",
    "session_event",
    "pending_interaction",
    "interaction_resolved",
    "ContextualHookInvoked",
    "sub_agent_progress",
    "sub_agent_complete",
    "mode_change",
];

fn describe(path: &Path, header: &mut Header) {
    let is_subagent = folder_name(path, 1) == Some("sub-executions");
    let Some(folder) = path.ancestors().nth(1 + usize::from(is_subagent)) else { return };
    let json = document::sidecar(&folder.join("session.json"));
    let session = Fields::parse(&json);
    fill(
        &mut header.cwd,
        session
            .get::<Vec<Text<'_>>>("workspacePaths")
            .unwrap_or_default()
            .first()
            .map(|folder| &**folder),
    );
    if is_subagent {
        return fill(&mut header.parent, folder_name(folder, 0));
    }
    fill(&mut header.id, session.text("id").as_deref());
    update(&mut header.title, session.text("title").as_deref());
    update(&mut header.model, session.text("modelId").as_deref());
}

/// The state of the reader of a session's folder.
#[derive(Default, Serialize, Deserialize)]
struct FolderReader {
    calls: Calls,
    /// Each record's line, by the hash of its id.
    lines: BTreeMap<u64, Line>,
    /// The calls that were declined and wait for a result.
    declined: Vec<CallId>,
    /// The last question put to the user.
    question: Questions,
    /// The turn's error has been told.
    has_failed: bool,
}

impl Reader for FolderReader {
    fn record(&mut self, json: &str, out: &mut Output<'_>) -> serde_json::Result<()> {
        let record: Fields<'_> = serde_json::from_str(json)?;
        out.set_time(record.time("timestamp"));
        self.lines.entry(hash(&record.string("id"))).or_insert(out.line());
        // The first editors wrote a role and its content, with no envelope.
        let payload =
            if record.has("payload") { record.object("payload") } else { Fields(record.0.clone()) };
        let kind = payload.first(&["type", "role"]).unwrap_or_default();
        match &*kind {
            "user" => {
                let text = out.needed(&payload, "content", &kind);
                fill(&mut out.header().origin, record.text("id").as_deref());
                match &*payload.string("source") {
                    "steer" => {
                        let typed = without_hooks(&text, out);
                        out.human(Kind::MID_TURN, &typed);
                    }
                    _ if payload.at("_meta", &["kiro"]).has("syntheticUserMessageReason") => {
                        out.notice(Notice::Request, text)
                    }
                    _ => self.calls.prompt(&text, out),
                }
            }
            "assistant" => {
                match (&*payload.string("operationType"), out.needed(&payload, "content", &kind)) {
                    ("Reasoning", _) => {}
                    ("Summary", text) => out.emit(Kind::Compaction, text),
                    (_, text) => out.reply(Phase::Unknown, &text),
                }
            }
            "tool_call" => self.call(&payload, out),
            "tool_result" => self.result(&record.string("id"), &payload, out),
            "pending_interaction" if payload.string("interactionType") == "user_input" => {
                self.question = Questions::of(&payload)
            }
            "interaction_resolved" if payload.string("outcome") == "answered" => {
                self.question.answer("0", &payload.string("selectedOption"), out)
            }
            "turn_end" => {
                match (&*payload.string("stopReason"), std::mem::take(&mut self.has_failed)) {
                    ("cancelled", _) => out.notice(Notice::Interrupt, ""),
                    ("error", false) => out.notice(Notice::Error, ""),
                    _ => out.notice(Notice::TurnEnd, ""),
                }
            }
            "session_metadata" if payload.string("key") == "displayError" => {
                self.has_failed = true;
                out.failure("", &payload.object("value").string("message"));
            }
            "tombstone" if payload.string("kind") == "checkpoint_revert" => {
                if let Some(&first) =
                    self.lines.get(&hash(&payload.string("effectiveFromMessageId")))
                {
                    out.parsed
                        .branch
                        .mark(LineRange { first, last: out.line() }, Liveness::Rewound);
                }
            }
            "sub_agent_start" => {
                if let Some(id) = payload.first(&["subSessionId"]) {
                    out.notice(Notice::Subagent(id.into()), "");
                }
            }
            "session_metadata" | "tombstone" => {}
            other if BOOKKEEPING.contains(&other) => {}
            other => out.unfamiliar(other),
        }
        Ok(())
    }
}

impl FolderReader {
    fn call(&mut self, call: &Fields<'_>, out: &mut Output<'_>) {
        let id = call.string("toolCallId");
        let tool = out.needed(call, "toolName", "tool_call");
        let mut json = call.embedded("args");
        if let Some(path) = call.first(&["filePath"])
            && Fields::parse(&json).first(TOOLS.path).is_none()
        {
            json = serde_json::json!({"path": path}).to_string().into();
        }
        self.calls.call(&id, &tool, &json, out);
        if call.string("status") == "denied" {
            self.declined.push(CallId::of(&id));
            out.result(CallId::of(&id), Outcome::Refused, "");
        }
    }

    fn result(&mut self, record: &str, result: &Fields<'_>, out: &mut Output<'_>) {
        let id = result.string("toolCallId");
        let text = result.content("content");
        let is_declined =
            self.declined.extract_if(.., |known| *known == CallId::of(&id)).count() > 0;
        let is_command = self.calls.is_command(&id);
        let text = without_hooks(&text, out);
        if is_declined {
            return;
        }
        let outcome = match exit_at_end(&text, &["Exit Code: "]) {
            _ if record.ends_with("-result-synthetic") => Outcome::Interrupted,
            Some(outcome) if is_command => outcome,
            _ if result.get("success") == Some(false) => Outcome::Failed(None),
            _ if is_command => Outcome::Unknown,
            _ => Outcome::Succeeded,
        };
        self.calls.result(&id, outcome, &[text], out);
    }
}
