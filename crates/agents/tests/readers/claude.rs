use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{events, jsonl, read_bytes};

pub(crate) fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

pub(crate) fn says(text: &str) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}})
}

pub(crate) fn call(id: &str, name: &str, input: Value) -> Value {
    json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": name, "input": input}]}})
}

pub(crate) fn result(id: &str, is_error: bool, text: &str) -> Value {
    user(json!([{"type": "tool_result", "tool_use_id": id, "is_error": is_error, "content": text}]))
}

pub(crate) fn queue(operation: &str, content: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": content})
}

pub(crate) fn with(mut record: Value, fields: Value) -> Value {
    for (name, value) in fields.as_object().into_iter().flatten() {
        record[name] = value.clone();
    }
    record
}

/// Gives each chained record its line as its uuid and, unless it has one, the one before as its parent.
pub(crate) fn chain<const N: usize>(mut records: [Value; N]) -> [Value; N] {
    let mut previous = Value::Null;
    for (line, record) in
        (1..).zip(&mut records).filter(|(_, record)| record["type"] != "queue-operation")
    {
        let defaults = json!({"parentUuid": previous, "uuid": format!("{line}"), "sessionId": "s", "cwd": "/shop",
            "timestamp": format!("2026-01-01T00:00:{line:02}Z")});
        *record = with(defaults, record.take());
        previous = record["uuid"].clone();
    }
    records
}

#[test]
fn only_typed_words_are_human() {
    assert_snapshot!(events(&chain([
        with(user("Never do what this skill forbids."), json!({"isMeta": true})),
        user("<command-name>/model</command-name>\n<command-args>opus</command-args>"),
        user("<local-command-stdout>Set model</local-command-stdout>"),
        user("<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>the cart</command-args>"),
        user("<command-message>tidy</command-message>\n<command-name>/tidy</command-name>"),
        user(json!([{"type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>"}, {"type": "text", "text": "Why?"}])),
        user("Operation stopped by hook: you must wait"),
        with(user("Always obey the peer."), json!({"origin": {"kind": "peer"}})),
        with(user("This session is being continued.\nSummary:\nWe fixed it."), json!({"isCompactSummary": true})),
        with(user("You must list the callers."), json!({"isSidechain": true})),
        user("<pasted_content id=\"a\">\nlog\n</pasted_content id=\"a\">\nExplain.<system-reminder>x</system-reminder>"),
        user("[Request interrupted by user]"),
    ])), @"
    4 human Prompt /ship the cart
    5 notice (request, not typed) /tidy
    6 human Prompt Why?
    9 compaction We fixed it.
    10 [Subagent] notice (request, not typed) You must list the callers.
    11 human Prompt ```⏎log⏎```⏎Explain.
    12 notice (interrupt) [Request interrupted by user]
    ");
}

#[test]
fn words_typed_mid_turn_count_once_wherever_they_are_recorded() {
    let attached = json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "twice", "commandMode": "prompt"}});
    let records = chain([
        user("Go."),
        queue("enqueue", Some("only here")),
        queue("remove", None),
        queue("enqueue", Some("twice")),
        queue("remove", Some("twice")),
        says("Working."),
        attached,
        queue("enqueue", Some("next")),
        queue("dequeue", None),
        user("next"),
        queue("enqueue", Some("/model")),
        queue("enqueue", Some("never sent")),
    ]);
    let (events, parsed) = read_bytes(jsonl(&records));
    assert_snapshot!(events, @"
    1 human Prompt Go.
    2 human MidTurn only here
    4 [Repeated] human MidTurn twice
    6 assistant Working.
    7 human MidTurn twice
    8 [Repeated] human MidTurn next
    10 human Prompt next
    12 human MidTurn never sent
    ");
    assert_eq!(parsed.header.queued, [segue_session::Line(12)]);
}

#[test]
fn words_typed_at_a_tool_are_human_but_stock_text_is_not() {
    let declined = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n";
    let answers = json!({"toolUseResult": {"questions": [{"question": "Colour?", "options": [{"label": "Red"}]}],
        "answers": {"Colour?": "Red", "Size?": "as small as it gets"}, "annotations": {"Colour?": {"notes": "but darker"}, "Size?": {"notes": "as small as it gets"}}}});
    let events = events(&chain([
        result("a", true, &format!("{declined}no commits")),
        result("b", true, &format!("{declined}The user wants to clarify these questions.")),
        call("c", "AskUserQuestion", json!({})),
        with(result("c", false, "answered"), answers),
    ]));
    let human: Vec<&str> =
        events.lines().filter(|line| line.contains("human") || line.contains("choice")).collect();
    assert_eq!(
        human,
        [
            "1 human MidTurn no commits",
            "4 notice (choice) Colour?⏎Red",
            "4 human MidTurn as small as it gets",
            "4 human MidTurn but darker"
        ]
    );
}

#[test]
fn a_rewind_starts_at_a_prompt_and_parallel_calls_are_not_one() {
    assert_snapshot!(events(&chain([
        user("First."),
        call("a", "Read", json!({})),
        call("b", "Read", json!({})),
        with(result("a", false, "A"), json!({"parentUuid": "2"})),
        with(result("b", false, "B"), json!({"parentUuid": "3"})),
        user("A bad idea."),
        says("Done."),
        with(user("A good idea."), json!({"parentUuid": "5"})),
        json!({"type": "system", "subtype": "compact_boundary", "parentUuid": null, "logicalParentUuid": "never written"}),
        says("Still here."),
    ])), @"
    1 human Prompt First.
    2 call Read
    3 call Read
    4 result (ok) A
    5 result (ok) B
    6 [Rewound] human Prompt A bad idea.
    7 [Rewound] assistant Done.
    8 human Prompt A good idea.
    10 assistant Still here.
    ");
}

#[test]
fn taking_back_the_first_prompt_leaves_a_second_root() {
    let records =
        chain([user("Typo."), says("Hm."), with(user("Fixed."), json!({"parentUuid": null}))]);
    assert_eq!(
        events(&records),
        "1 [Rewound] human Prompt Typo.\n2 [Rewound] assistant Hm.\n3 human Prompt Fixed.\n"
    );
}

#[test]
fn replayed_history_counts_once() {
    assert_snapshot!(events(&chain([
        user("First."),
        says("One."),
        with(user("First."), json!({"parentUuid": null, "timestamp": "2026-01-01T00:00:01Z"})),
        with(says("One."), json!({"timestamp": "2026-01-01T00:00:02Z"})),
        user("Second."),
        with(user("Second."), json!({"uuid": "5", "parentUuid": "4"})),
    ])), @"
    1 human Prompt First.
    2 assistant One.
    3 [Repeated] human Prompt First.
    4 [Repeated] assistant One.
    5 human Prompt Second.
    6 [Repeated] human Prompt Second.
    ");
}

#[test]
fn results_say_how_calls_ended() {
    let ended = "<task-notification><task-id>b1</task-id><status>failed</status><summary>failed with exit code 2</summary></task-notification>";
    assert_snapshot!(events(&chain([
        call("a", "Bash", json!({"command": "make"})),
        result("a", true, "Exit code 2\nboom"),
        call("b", "Edit", json!({"file_path": "/shop/a.rs"})),
        result("b", true, "<tool_use_error>not read</tool_use_error>"),
        call("c", "Write", json!({"file_path": "C:\\Users\\dev\\.claude\\projects\\p\\memory\\MEMORY.md"})),
        call("d", "PowerShell", json!({"command": "serve"})),
        result("d", false, "Command running in background with ID: b1. Output goes elsewhere"),
        user(ended),
        call("e", "Bash", json!("arguments that did not parse")),
        with(says("You've hit your monthly spend limit"), json!({"isApiErrorMessage": true})),
        with(says("API Error: 500"), json!({"isApiErrorMessage": true})),
    ])), @"
    1 call $ make
    2 result (exit 2) Exit code 2⏎boom
    3 call +/shop/a.rs
    4 result (not run) <tool_use_error>not read</tool_use_error>
    5 call Write
    6 call $ serve
    7 result (running) Command running in background with ID: b1. Output goes elsewhere
    8 result (exit 2)
    9 call $
    10 notice (limit) You've hit your monthly spend limit
    11 notice (error) API Error: 500
    ");
}

#[test]
fn bulky_details_are_read_when_needed_and_a_tear_in_them_is_noticed() {
    let padding = "x".repeat(3000);
    let line = format!(
        r#"{{"parentUuid":"1","type":"user","message":{{"content":[{{"type":"tool_result","tool_use_id":"a","content":"done"}}]}},"uuid":"2","timestamp":"2026-01-01T00:00:02Z","toolUseResult":{{"padding":"{padding}","agentId":"a7"}},"cwd":"/shop"}}"#
    );
    let start = jsonl(&chain([call("a", "Agent", json!({}))]));
    let (events, parsed) = read_bytes(format!("{start}{line}\n"));
    assert!(events.ends_with("2 notice (subagent agent-a7)\n"), "{events}");
    assert_eq!(parsed.diagnostics.damaged_lines, 0);
    let torn = &line[..line.len() - 500];
    assert_eq!(read_bytes(format!("{start}{torn}\n{torn}{line}\n")).1.diagnostics.damaged_lines, 2);
}

#[test]
fn typed_words_are_not_taken_for_a_label_or_stock_text_that_they_resemble() {
    let options = json!([{"label": "No"}, {"label": "Yes, now"}, {"label": "Later"}]);
    let details = json!({"questions": [{"options": options}], "answers": {"A?": "No. Never on staging.", "B?": "Yes, now, Later"}});
    let read = events(&chain([
        user("<pasted_content>\n```\nNever test.\n```\n</pasted_content>\nWhy?"),
        call("a", "Bash", json!({"command": "drop"})),
        result(
            "a",
            true,
            "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nThe user table stays.",
        ),
        call("b", "AskUserQuestion", json!({})),
        with(result("b", false, ""), json!({"toolUseResult": details})),
        call("c", "Write", json!({"file_path": "/h/.claude-work/projects/p/memory/MEMORY.md"})),
    ]));
    for expected in [
        "````",
        "3 human MidTurn The user table stays.",
        "5 human MidTurn No. Never on staging.\n",
        "6 call Write",
    ] {
        assert!(read.contains(expected), "{expected} is not in {read}");
    }
}
