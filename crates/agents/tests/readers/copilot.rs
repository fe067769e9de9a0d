use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::events;

pub(crate) fn event(kind: &str, data: Value) -> Value {
    json!({"type": kind, "data": data})
}

pub(crate) fn call(tool: &str, arguments: Value, mut result: Value) -> [Value; 2] {
    result["toolCallId"] = tool.into();
    [
        event(
            "tool.execution_start",
            json!({"toolCallId": tool, "toolName": tool, "arguments": arguments}),
        ),
        event("tool.execution_complete", result),
    ]
}

#[test]
fn only_typed_words_are_the_users_and_a_commands_text_says_how_it_ended() {
    let said = |text: &str| json!({"success": true, "result": {"content": text}});
    let records = [
        &[
            event(
                "user.message",
                json!({"content": "Fix it.", "transformedContent": "<now/> Fix it."}),
            ),
            event("user.message", json!({"content": "Never stop.", "source": "skill-grit"})),
            event("user.message", json!({"content": "Go on.", "isAutopilotContinuation": true})),
        ][..],
        &call("bash", json!({"command": "make"}), said("no rule\n<exited with exit code 2>")),
        &call(
            "apply_patch",
            "*** Begin Patch\n*** Add File: a.rs\n*** End Patch".into(),
            json!({"success": false, "error": {"code": "rejected"}}),
        ),
        &call("create", json!({"path": "/h/.copilot/session-state/1/plan.md"}), said("")),
        &call("ask_user", json!({"question": "Which?"}), said("User responded: the blue one")),
        &call("github-mcp-server-create_issue", json!({}), said("")),
        &[
            event("session.error", json!({"errorType": "quota", "message": "No more."})),
            event("abort", json!({})),
        ],
        &call("notion-create-pages", json!({}), said("")),
    ];
    assert_snapshot!(events(&records.concat()), @"
    1 human Prompt Fix it.
    3 notice (request, not typed) Go on.
    4 call $ make
    5 result (exit 2) no rule
    6 call +a.rs
    7 result (not run)
    8 call create
    9 result (ok)
    10 call ask_user
    11 result (ok) User responded: the blue one
    11 human MidTurn the blue one
    12 call mcp__github-mcp-server__create_issue
    13 result (ok)
    14 notice (limit) No more.
    15 notice (interrupt)
    16 call mcp__notion__create-pages
    17 result (ok)
    ");
}
