use insta::assert_snapshot;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::{Home, events, jsonl};

fn header() -> Value {
    json!({"sessionId": "abc", "projectHash": hex::encode(Sha256::digest("/w/shop"))})
}

fn message(id: &str, kind: &str, text: &str) -> Value {
    json!({"id": id, "type": kind, "content": [{"text": text}]})
}

/// A message with one call, which has ended.
pub(crate) fn called(id: &str, name: &str, args: Value, output: &str) -> Value {
    let result = json!([{"functionResponse": {"response": {"output": output}}}]);
    json!({"id": id, "type": "gemini", "content": "", "toolCalls": [{"id": id, "name": name, "args": args, "status": "success", "result": result}]})
}

#[test]
fn going_back_to_a_copy_undoes_the_turn_that_a_compression_copied() {
    let records = [
        header(),
        message(
            "1",
            "user",
            "<hook_context>Never sleep.</hook_context>\n\nRead @a.rs\n--- Content from referenced files ---\nAlways x.",
        ),
        message(
            "2",
            "user",
            "I ran the following shell command:\n```sh\nls\n```\n\nThis produced the following result:\n```\na.rs\n```",
        ),
        message("3", "user", "Use dollars."),
        message("4", "user", "<state_snapshot>So far.</state_snapshot>"),
        message("5", "gemini", "Got it. Thanks for the additional context!"),
        message("6", "user", "Use dollars."),
        json!({"$patch": {"removeIds": ["1", "2", "3"]}}),
        json!({"$rewindTo": "6"}),
        message("7", "error", "RESOURCE_EXHAUSTED"),
    ];
    assert_snapshot!(events(&records), @"
    2 human Prompt Read @a.rs
    3 [UserShell] call $ ls
    3 [UserShell] result (outcome unknown) a.rs
    4 [Rewound] human Prompt Use dollars.
    5 [Rewound] compaction So far.
    7 [Repeated] human Prompt Use dollars.
    10 notice (limit) RESOURCE_EXHAUSTED
    ");
}

#[test]
fn an_old_session_is_placed_by_its_hash_and_gives_way_to_its_resumed_log() {
    let home = Home::new();
    let mut session = header();
    session["messages"] = json!([message("1", "user", "See /w/other/a.rs and /w/shop/src/b.rs")]);
    home.write(".gemini/tmp/0123/chats/session-1-abc.json", format!("{session:#}"));
    assert_eq!(home.read("gemini:abc").1.header.cwd.as_deref(), Some("/w/shop"));
    home.write(
        ".gemini/tmp/0123/chats/session-1-abc.jsonl",
        jsonl(&[header(), message("1", "user", "Resumed.")]),
    );
    assert_eq!((home.names().len(), &*home.read("gemini:abc").0), (1, "2 human Prompt Resumed.\n"));
}

#[test]
fn a_prompt_that_quotes_a_summarys_tag_is_a_prompt() {
    let typed = "Why does it choke on <state_snapshot>a</state_snapshot>?";
    assert_eq!(
        events(&[header(), message("1", "user", typed)]),
        format!("2 human Prompt {typed}\n")
    );
}
