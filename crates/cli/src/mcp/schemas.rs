//! The tools' schemas, which every request of an agent pays for.

use rmcp::model::{Tool, ToolAnnotations};
use segue_memory::{Kind, Named};
use serde_json::{Value, json};

use super::memories::ACTIONS;

pub(super) fn list() -> Vec<Tool> {
    let [text, number, flag] = ["string", "integer", "boolean"].map(|kind| json!({"type": kind}));
    let described =
        |kind: &str, description: &str| json!({"type": kind, "description": description});
    let tool =
        |name: &'static str, description: &'static str, required: &[&str], properties: Value| {
            let mut schema = serde_json::Map::from_iter([
                ("type".into(), "object".into()),
                ("properties".into(), properties),
            ]);
            if !required.is_empty() {
                schema.insert("required".into(), required.into());
            }
            Tool::new(name, description, schema)
                .with_annotations(ToolAnnotations::new().read_only(true))
        };
    vec![
        tool(
            "sessions",
            "List this project's sessions from every agent, newest first.",
            &[],
            json!({"agent": text, "page": number}),
        ),
        tool(
            "search",
            "Search past sessions and memories by a question, identifier, path or error.",
            &["query"],
            json!({
                "query": text, "session": text, "agent": text, "file": described("string", "sessions that changed it"),
                "since": described("string", "3d, 2026-06-22"), "literal": flag, "page": number,
            }),
        ),
        tool(
            "show",
            "Read the text behind a pointer.",
            &["session"],
            json!({"session": text, "lines": described("string", "995 or 990..999"), "context": number, "offset": number}),
        ),
        tool(
            "handoff",
            "Get where a session stopped, its rules, requests and checks, to continue its work.",
            &[],
            json!({
                "session": described("string", "default: the work in hand"), "budget": described("integer", "tokens"), "focus": text,
                "manifest": described("boolean", "ids and show calls, no text"), "correlation_id": text,
                "brief": described("boolean", "what a new session is told"),
            }),
        ),
        tool("status", "Describe the related repositories, what is unread, and how agents are wired.", &[], json!({})),
        tool(
            "remember",
            "Record what later sessions should know. With no text, a summary of this session.",
            &[],
            json!({
                "text": text,
                "kind": {"type": "string", "enum": Kind::rememberable().chain([Kind::Note, Kind::Checkpoint]).map(Kind::name).collect::<Vec<_>>()},
                "reason": described("string", "why; a note's detail; a checkpoint's next step"),
                "files": {"type": "array", "items": text, "description": "PATH#SYMBOL it is true of"},
                "project": described("string", "if about a related repository"),
                "scope": described("string", "project, branch, workspace, user"),
                "pin": flag,
                "findings": {"type": "array", "items": {"type": "object", "properties": {"text": text, "kind": text, "files": {"type": "array", "items": text}}}},
            }),
        )
        .with_annotations(ToolAnnotations::new().destructive(false).open_world(false)),
        tool(
            "memory",
            "Read or curate memories.",
            &["action"],
            json!({
                "action": {"type": "string", "enum": ACTIONS},
                "id": text,
                "by": described("string", "successor's id or text"),
                "kind": text, "status": text, "project": text, "page": number,
            }),
        )
        .with_annotations(ToolAnnotations::new().open_world(false)),
    ]
}

/// An argument that this tool takes, and that is not worth its tokens in the list.
pub(super) fn unlisted(tool: &str) -> Option<(String, Value)> {
    match tool {
        "show" => Some(("line".into(), json!({"type": "string"}))),
        "remember" => Some(("confidence".into(), json!({"type": "number"}))),
        _ => None,
    }
}
