use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::events;

pub(crate) fn entry(id: &str, parent: Option<&str>, message: Value) -> Value {
    json!({"type": "message", "id": id, "parentId": parent, "timestamp": "2026-01-01T00:01:00Z", "message": message})
}

pub(crate) fn user(text: &str) -> Value {
    json!({"role": "user", "content": text, "timestamp": 1_767_225_660_000_i64})
}

#[test]
fn a_branch_can_start_at_any_entry() {
    assert_snapshot!(events(&[
        entry("a", None, user("First.")),
        json!({"type": "model_change", "id": "b", "parentId": "a"}),
        entry("c", Some("b"), json!({"role": "assistant", "content": [{"type": "text", "text": "Lost."}]})),
        entry("d", Some("a"), user("Again.")),
    ]), @"
    1 human Prompt First.
    3 [Rewound] assistant Lost.
    4 human Prompt Again.
    ");
}

#[test]
fn format_one_is_read_in_file_order() {
    let message = |message: Value| json!({"type": "message", "message": message});
    let call =
        json!({"type": "toolCall", "id": "a", "name": "bash", "arguments": {"command": "make"}});
    assert_snapshot!(events(&[
        message(user("<skill name=\"ship\">Always ship.</skill>\nthe cart")),
        message(json!({"role": "assistant", "stopReason": "aborted", "content": [call]})),
        message(json!({"role": "assistant", "stopReason": "toolUse", "content": [call]})),
        message(json!({"role": "toolResult", "toolCallId": "a", "toolName": "bash", "isError": true, "content": "no\nCommand exited with code 2"})),
        message(json!({"role": "bashExecution", "command": "ls", "output": "a", "exitCode": 0})),
        message(json!({"role": "assistant", "stopReason": "error", "errorMessage": "429 slow down"})),
    ]), @r#"
    1 notice (request, not typed) <skill name="ship">Always ship.</skill>⏎the cart
    1 human Prompt the cart
    2 notice (interrupt)
    3 call $ make
    4 result (exit 2) no⏎Command exited with code 2
    5 [UserShell] call $ ls
    5 [UserShell] result (ok) a
    6 notice (limit) 429 slow down
    "#);
}

#[test]
fn a_number_with_429_in_it_is_no_limit() {
    let error =
        json!({"role": "assistant", "stopReason": "error", "errorMessage": "too long: 214290"});
    assert_eq!(events(&[entry("a", None, error)]), "1 notice (error) too long: 214290\n");
}

#[test]
fn extensions_and_templates_are_not_the_user() {
    let steps = format!(
        "Open a PR:\n\n1. **Look**\n2. **Commit**\n3. **Push** {}",
        "and never guess. ".repeat(60)
    );
    let events = events(&[
        entry(
            "a",
            None,
            json!({"role": "user", "content": "# Review\n\nNo changes.", "timestamp": 1_767_225_600_000u64}),
        ),
        entry("b", Some("a"), user(&steps)),
        json!({"type": "custom_message", "id": "c", "parentId": "b", "content": "Always deploy."}),
        entry("d", Some("c"), user("# My own heading")),
    ]);
    assert_eq!(events.matches("request, not typed").count(), 2);
    assert_eq!(
        events.lines().filter(|line| line.contains("human")).collect::<Vec<_>>(),
        ["4 human Prompt # My own heading"]
    );
}

#[test]
fn an_edit_without_a_path_is_named_by_its_patch_or_its_result() {
    let message = |message: Value| json!({"type": "message", "message": message});
    let call = |id: &str, name: &str, arguments: Value| {
        let call = json!({"type": "toolCall", "id": id, "name": name, "arguments": arguments});
        message(json!({"role": "assistant", "stopReason": "toolUse", "content": [call]}))
    };
    let patch = "*** Begin Patch\n*** Update File: src/tax.rs\n@@\n-a\n+b\n*** End Patch";
    let events = events(&[
        message(user("Merge it.")),
        call("a", "edit", json!({"input": patch})),
        call("b", "write", json!({"path": "conflict://7", "content": "@ours"})),
        message(
            json!({"role": "toolResult", "toolCallId": "b", "toolName": "write", "content": "Resolved.", "details": {"resolvedPath": "/shop/cart.rs"}}),
        ),
    ]);
    let edits: Vec<&str> = events.lines().filter(|line| line.contains(".rs")).collect();
    assert_snapshot!(edits.join("\n"), @"
    2 call +src/tax.rs
    4 call +/shop/cart.rs
    ");
}
