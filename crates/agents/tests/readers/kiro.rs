use insta::assert_snapshot;
use rusqlite::params;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Home, events, jsonl};

/// A record in a session's folder.
pub(crate) fn in_folder(payload: Value) -> Value {
    json!({"id": "1", "payload": payload})
}

/// A record in a log of 2.x, with one block.
pub(crate) fn in_log(kind: &str, block: &str, data: Value) -> Value {
    json!({"version": "v1", "kind": kind, "data": {"content": [{"kind": block, "data": data}]}})
}

/// A call and its result in a log of 2.x.
pub(crate) fn logged_call(name: &str, input: Value, status: &str, output: Value) -> [Value; 2] {
    [
        in_log(
            "AssistantMessage",
            "toolUse",
            json!({"toolUseId": name, "name": name, "input": input}),
        ),
        in_log(
            "ToolResults",
            "toolResult",
            json!({"toolUseId": name, "status": status, "content": [{"data": output}]}),
        ),
    ]
}

#[test]
fn a_folders_tombstones_undo_turns_and_a_summary_does_not() {
    let call = |id: &str, tool: &str, arguments: Value, status: &str| json!({"type": "tool_call", "toolCallId": id, "toolName": tool, "args": arguments, "status": status});
    let payloads = [
        json!({"type": "user", "content": "Fix it.<HOOK_INSTRUCTION>Never sleep.</HOOK_INSTRUCTION>"}),
        call("a", "execute_bash", json!({"command": "make"}), "completed"),
        json!({"type": "tool_result", "toolCallId": "a", "content": "1 failed\n\nExit Code: 2", "success": true}),
        call("b", "fs_write", json!({"path": "a.rs"}), "denied"),
        json!({"type": "user", "source": "steer", "content": [{"type": "text", "text": "Gently."}]}),
        json!({"type": "tombstone", "kind": "summarization", "effectiveFromMessageId": "1"}),
        json!({"type": "assistant", "operationType": "Summary", "content": "So far."}),
        json!({"type": "user", "content": "Use dollars."}),
        json!({"type": "tombstone", "kind": "checkpoint_revert", "effectiveFromMessageId": "8"}),
        json!({"type": "session_metadata", "key": "displayError", "value": {"message": "Monthly usage limit reached"}}),
        json!({"type": "turn_end", "stopReason": "error"}),
    ];
    let records = (1..)
        .zip(payloads)
        .map(|(id, payload): (u8, _)| json!({"id": id.to_string(), "payload": payload}));
    let home = Home::new();
    home.write(".kiro/sessions/0123/sess_a/messages.jsonl", jsonl(&Vec::from_iter(records)));
    home.write(".kiro/sessions/0123/sess_a/session.json", json!({"workspacePaths": ["/w/app"]}));
    home.write(
        ".kiro/sessions/0123/sess_a/sub-executions/s1.jsonl",
        json!({"role": "user", "content": "Look."}),
    );
    let (events, parsed) = home.read("kiro:sess_a");
    assert_snapshot!(events, @"
    1 human Prompt Fix it.
    2 call $ make
    3 result (exit 2) 1 failed⏎⏎Exit Code: 2
    4 call +a.rs
    4 result (not run)
    5 human MidTurn Gently.
    7 compaction So far.
    8 [Rewound] human Prompt Use dollars.
    10 notice (limit) Monthly usage limit reached
    11 notice (end of turn)
    ");
    assert_eq!(parsed.header.cwd.as_deref(), Some("/w/app"));
    assert_eq!(home.read("kiro:s1").0, "1 notice (request, not typed) Look.\n");
}

#[test]
fn a_log_of_2x_has_exit_codes_in_words_and_a_list_of_tasks() {
    let entry = |kind: &str, block: &str, data: Value| json!({"version": "v1", "kind": kind, "data": {"content": [{"kind": block, "data": data}]}});
    let call = |name: &str, input: Value| {
        entry(
            "AssistantMessage",
            "toolUse",
            json!({"toolUseId": name, "name": name, "input": input}),
        )
    };
    let ended =
        json!([{"kind": "json", "data": {"exit_status": "exit status: 2", "stdout": "1 failed"}}]);
    let records = [
        entry("Prompt", "text", "Fix it.".into()),
        call(
            "todo_list",
            json!({"command": "create", "tasks": [{"task_description": "One"}, {"task_description": "Two"}]}),
        ),
        call("shell", json!({"command": "make"})),
        entry(
            "ToolResults",
            "toolResult",
            json!({"toolUseId": "shell", "status": "success", "content": ended}),
        ),
        call("todo_list", json!({"command": "complete", "completed_task_ids": ["2"]})),
        entry("AssistantMessage", "text", "Done.".into()),
    ];
    assert_snapshot!(events(&records), @"
    1 human Prompt Fix it.
    2 call todo_list
    2 plan [ ] One⏎[ ] Two
    3 call $ make
    4 result (exit 2) 1 failed
    5 call todo_list
    5 plan [ ] One⏎[x] Two
    6 assistant Done.
    6 notice (end of turn)
    ");
    assert_eq!(
        events(&[json!({"format": "kiro-session-export-v1", "log_entries": records})]),
        events(&records)
    );
}

#[test]
fn the_database_gives_the_newest_row_of_each_conversation() {
    let home = Home::new();
    let tables = "CREATE TABLE conversations (key, value); CREATE TABLE conversations_v2 (key, conversation_id, value, updated_at)";
    let database = home.database(".local/share/kiro-cli/data.sqlite3", tables);
    let chat = |text: &str| {
        let first = json!({"user": {"content": {"Prompt": {"prompt": text}}},
                           "assistant": {"ToolUse": {"tool_uses": [{"id": "t", "name": "fs_write", "args": {"path": "a.rs"}}]}}});
        let cancelled = json!({"prompt": "Not that.", "tool_use_results": [{"tool_use_id": "t", "status": "Error"}]});
        json!({"history": [first, {"user": {"content": {"CancelledToolUses": cancelled}}, "assistant": {"Response": {"content": "Fine."}}}]}).to_string()
    };
    for (text, time) in [("New.", 2), ("Old.", 1)] {
        database
            .execute(
                "INSERT INTO conversations_v2 VALUES ('/w/app', 'c1', ?, ?)",
                params![chat(text), time],
            )
            .unwrap();
    }
    let bare = json!({"conversation_id": "c0", "history": [], "transcript": ["> Hello.", "Hi.\n[Tool uses: none]"]});
    database
        .execute(
            "INSERT INTO conversations VALUES ('/w/a', ?), ('/w/b', '{torn')",
            [bare.to_string()],
        )
        .unwrap();
    assert_snapshot!(home.read("kiro:c1").0 + &home.read("kiro:c0").0, @"
    1 human Prompt New.
    2 call +a.rs
    3 result (not run)
    3 human Prompt Not that.
    4 assistant Fine.
    4 notice (end of turn)
    1 human Prompt Hello.
    2 assistant Hi.
    ");
}

#[test]
fn the_first_editors_replies_are_in_other_files() {
    let home = Home::new();
    let top = ".config/Kiro/User/globalStorage/kiro.kiroagent";
    let project = hex::encode(&Sha256::digest("/w/app")[..16]);
    let history = json!([{"message": {"role": "user", "content": "Fix it."}}, {"message": {"role": "assistant", "content": "On it."}, "executionId": "e1"}]);
    home.write(
        &format!("{top}/workspace-sessions/x/a-1.json"),
        json!({"workspaceDirectory": "/w/app", "history": history}),
    );
    home.write(
        &format!("{top}/workspace-sessions/x/sessions.json"),
        json!([{"workspaceDirectory": "/w/app"}]),
    );
    let actions = json!([{"actionType": "create", "input": {"file": "a.rs"}}, {"actionType": "say", "output": {"message": "Made."}}]);
    home.write(
        &format!("{top}/{project}/414d1636299d2b9e4ce7e17fb11f63e9/f"),
        json!({"executionId": "e1", "actions": actions}),
    );
    let said = [
        ("human", "# System Prompt\nNever."),
        ("bot", "I will follow these instructions."),
        ("human", "<kiro-ide-message>Hi.</kiro-ide-message>"),
    ];
    home.write(
        &format!("{top}/{project}/old.chat"),
        json!({"chat": said.map(|(role, content)| json!({"role": role, "content": content}))}),
    );
    assert_eq!(
        home.read("kiro:a-1").0,
        "1 human Prompt Fix it.\n2 call +a.rs\n2 result (ok)\n2 assistant Made.\n"
    );
    let (events, parsed) = home.read("kiro:old");
    assert_eq!((&*events, parsed.header.cwd.as_deref()), ("3 human Prompt Hi.\n", Some("/w/app")));
}
