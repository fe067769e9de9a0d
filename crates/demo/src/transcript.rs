//! Writes what an agent did as that agent records it. Edits and commits are really made.

use std::fs;
use std::io::Result;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::World;

/// One thing that happens in a made-up session.
pub(crate) enum Step<'a> {
    User(&'a str),
    /// A remark of the agent's while it works. A `Reply` ends its turn.
    Note(&'a str),
    Reply(&'a str),
    /// A command, its exit code and its output.
    Run(&'a str, i32, &'a str),
    /// A file, and a text in it with what replaces that.
    Edit(&'a str, &'a str, &'a str),
    Commit(&'a str),
    /// A tool of segue's, its arguments and its answer.
    Tool(&'a str, &'a Value, &'a str),
    Limit,
}

/// A transcript that is being written.
pub(crate) struct Session<'a> {
    id: String,
    cwd: PathBuf,
    branch: &'a str,
    records: Vec<Value>,
    time: Timestamp,
}

/// Adds a step's records, and returns where the transcript lies in a home.
pub(crate) type Agent = fn(&mut Session<'_>, &Step<'_>) -> String;

/// Plays the steps as a session of this agent, and writes its transcript. The session's id begins
/// with `start`.
pub(crate) fn record(
    world: &World,
    agent: Agent,
    start: &str,
    project: &str,
    steps: &[Step<'_>],
) -> Result<()> {
    let branch = world.git(project, &["branch", "--show-current"])?;
    let id = format!("{start}-51a7-4c0d-9e55-0123456789ab");
    let cwd = world.home.join(project);
    let mut session =
        Session { id, cwd, branch: branch.trim(), records: Vec::new(), time: world.tick() };
    let mut path = None;
    for step in steps {
        session.time = world.tick();
        let own = match *step {
            Step::Commit(message) => {
                let output = world.git(project, &["commit", "-am", message])?;
                agent(
                    &mut session,
                    &Step::Run(&format!("git commit -am \"{message}\""), 0, &output),
                )
            }
            Step::Edit(file, old, new) => {
                let file = session.cwd.join(file);
                world.write(&file, &fs::read_to_string(&file)?.replace(old, new))?;
                agent(&mut session, &Step::Edit(&file.to_string_lossy(), old, new))
            }
            _ => agent(&mut session, step),
        };
        path.get_or_insert(own);
    }
    let text: String = session.records.iter().map(|record| format!("{record}\n")).collect();
    world.write(Path::new(&path.unwrap_or_default()), &text)
}

impl Session<'_> {
    /// The ids of the last record and of the next.
    fn ids(&self) -> (Option<String>, String) {
        let id = |number: usize| format!("{}{number:04}", &self.id[..32]);
        (self.records.len().checked_sub(1).map(id), id(self.records.len()))
    }
}

pub(crate) fn claude(session: &mut Session<'_>, step: &Step<'_>) -> String {
    let call = session.ids().1;
    let said = |text: &str, stop: &str| json!({"role": "assistant", "content": [{"type": "text", "text": text}], "stop_reason": stop});
    let used = |name: &str, input: Value, output: &str, is_error: bool| {
        vec![
            json!({"role": "assistant", "content": [{"type": "tool_use", "id": call, "name": name, "input": input}], "stop_reason": "tool_use"}),
            json!({"role": "user", "content": [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": is_error}]}),
        ]
    };
    let messages = match *step {
        Step::User(text) => vec![json!({"role": "user", "content": text})],
        Step::Note(text) => vec![said(text, "tool_use")],
        Step::Reply(text) => vec![said(text, "end_turn")],
        Step::Limit => {
            vec![said("You've hit your usage limit · resets in 4 hours", "stop_sequence")]
        }
        Step::Run(command, 0, output) => used("Bash", json!({"command": command}), output, false),
        Step::Run(command, code, output) => {
            used("Bash", json!({"command": command}), &format!("Exit code {code}\n{output}"), true)
        }
        Step::Edit(file, old, new) => used(
            "Edit",
            json!({"file_path": file, "old_string": old, "new_string": new}),
            "The file has been updated.",
            false,
        ),
        Step::Tool(name, arguments, output) => {
            used(&format!("mcp__segue__{name}"), arguments.clone(), output, false)
        }
        Step::Commit(_) => Vec::new(),
    };
    for message in messages {
        let (parent, uuid) = session.ids();
        let mut record = json!({
            "parentUuid": parent, "uuid": uuid, "type": message["role"], "message": message, "timestamp": session.time,
            "cwd": session.cwd, "sessionId": session.id, "gitBranch": session.branch,
        });
        if matches!(step, Step::Limit) {
            (record["error"], record["isApiErrorMessage"]) = (json!("rate_limit"), json!(true));
        }
        session.records.push(record);
    }
    format!(".claude/projects/{}/{}.jsonl", folder_name(&session.cwd), session.id)
}

pub(crate) fn codex(session: &mut Session<'_>, step: &Step<'_>) -> String {
    let id = session.ids().1;
    let time = session.time;
    let item = |mut item: Value| {
        item["id"] = json!(format!("exec-{id}"));
        json!({"type": "item_completed", "item": item})
    };
    let said = |text: &str, phase: &str| {
        item(
            json!({"type": "AgentMessage", "content": [{"type": "Text", "text": text}], "phase": phase}),
        )
    };
    let events = match *step {
        Step::User(text) => {
            vec![
                json!({"type": "task_started"}),
                item(json!({"type": "UserMessage", "content": [{"type": "text", "text": text}]})),
            ]
        }
        Step::Note(text) => vec![said(text, "commentary")],
        Step::Reply(text) => vec![
            said(text, "final_answer"),
            json!({"type": "task_complete", "last_agent_message": text}),
        ],
        Step::Run(command, code, output) => vec![item(json!({
            "type": "CommandExecution", "command": ["/bin/bash", "-lc", command], "source": "unified_exec_startup",
            "status": if code == 0 { "completed" } else { "failed" }, "aggregated_output": output, "exit_code": code,
        }))],
        Step::Edit(file, old, new) => {
            let diff = similar::TextDiff::from_lines(format!("{old}\n"), format!("{new}\n"))
                .unified_diff()
                .to_string();
            vec![item(
                json!({"type": "FileChange", "changes": {file: {"type": "update", "unified_diff": diff}}, "status": "completed"}),
            )]
        }
        Step::Tool(tool, arguments, output) => vec![item(json!({
            "type": "McpToolCall", "server": "segue", "tool": tool, "arguments": arguments, "status": "completed",
            "result": {"content": [{"type": "text", "text": output}]},
        }))],
        Step::Limit | Step::Commit(_) => Vec::new(),
    };
    let meta = json!({
        "id": session.id, "timestamp": time, "cwd": session.cwd, "originator": "codex-tui", "source": "cli",
        "history_mode": "paginated", "git": {"branch": session.branch},
    });
    let mut payloads = Vec::new();
    if session.records.is_empty() {
        payloads.push(("session_meta", meta));
    }
    payloads.extend(events.into_iter().map(|event| ("event_msg", event)));
    for (kind, payload) in payloads {
        session.records.push(json!({"timestamp": time, "ordinal": session.records.len(), "type": kind, "payload": payload}));
    }
    format!(
        ".codex/sessions/{}-{}.jsonl",
        time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S"),
        session.id
    )
}

pub(crate) fn pi(session: &mut Session<'_>, step: &Step<'_>) -> String {
    let call = session.ids().1;
    let time = session.time;
    let text = |text: &str| json!([{"type": "text", "text": text}]);
    let used = |name: &str, arguments: Value, output: &str, is_error: bool| {
        vec![
            json!({"role": "assistant", "content": [{"type": "toolCall", "id": call, "name": name, "arguments": arguments}], "stopReason": "toolUse"}),
            json!({"role": "toolResult", "toolCallId": call, "toolName": name, "content": text(output), "isError": is_error}),
        ]
    };
    let messages = match *step {
        Step::User(said) => vec![json!({"role": "user", "content": text(said)})],
        Step::Note(said) => {
            vec![json!({"role": "assistant", "content": text(said), "stopReason": "toolUse"})]
        }
        Step::Reply(said) => {
            vec![json!({"role": "assistant", "content": text(said), "stopReason": "stop"})]
        }
        Step::Run(command, code, output) => {
            used("bash", json!({"command": command}), output, code != 0)
        }
        Step::Edit(file, old, new) => used(
            "edit",
            json!({"path": file, "oldText": old, "newText": new}),
            "Replaced the text.",
            false,
        ),
        Step::Tool(name, arguments, output) => {
            used(&format!("mcp__segue__{name}"), arguments.clone(), output, false)
        }
        Step::Limit | Step::Commit(_) => Vec::new(),
    };
    if session.records.is_empty() {
        session.records.push(json!({"type": "session", "version": 3, "id": session.id, "timestamp": time, "cwd": session.cwd}));
    }
    for message in messages {
        let (parent, id) = session.ids();
        let parent = if session.records.len() > 1 { parent } else { None };
        session.records.push(json!({"type": "message", "id": id, "parentId": parent, "timestamp": time, "message": message}));
    }
    format!(
        ".pi/agent/sessions/-{}--/{}_{}.jsonl",
        folder_name(&session.cwd),
        time.strftime("%Y-%m-%dT%H-%M-%S-000Z"),
        session.id
    )
}

fn folder_name(cwd: &Path) -> String {
    cwd.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-")
}
