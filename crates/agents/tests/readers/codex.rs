use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{events, jsonl, read_bytes, read_file, write};

pub(crate) fn item(payload: Value) -> Value {
    json!({"timestamp": "2026-01-01T00:00:00Z", "type": "response_item", "payload": payload})
}

pub(crate) fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

pub(crate) fn header(payload: Value) -> Value {
    json!({"type": "session_meta", "payload": payload})
}

pub(crate) fn user(text: &str) -> Value {
    item(
        json!({"type": "message", "role": "user", "content": [{"type": "input_text", "text": text}]}),
    )
}

pub(crate) fn call(id: &str, name: &str, arguments: Value) -> Value {
    item(
        json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}),
    )
}

pub(crate) fn output(id: &str, text: &str) -> Value {
    item(json!({"type": "function_call_output", "call_id": id, "output": text}))
}

#[test]
fn typed_words_are_unwrapped_and_counted_once() {
    assert_snapshot!(events(&[
        user("# AGENTS.md instructions for /shop\nNever guess."),
        user("<subagent_notification>You must stop</subagent_notification>"),
        user("# Context from my IDE setup:\n## Open tabs: a\n## My request for Codex:\nFix it.\n"),
        event(json!({"type": "user_message", "message": "Fix it."})),
        user("<in-app-browser-context>page</in-app-browser-context>\n## My request:\nAnd this."),
        event(json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "And this."}]}})),
        user("<my_spec>typed in tags</my_spec>"),
        event(json!({"type": "user_message", "message": "<my_spec>typed in tags</my_spec>"})),
        event(json!({"type": "agent_message", "message": "Yes."})),
        item(json!({"type": "message", "role": "assistant", "content": [{"text": "Yes."}]})),
        user("\n## User Input\n\n```text\nPhase 2\n```\nYou MUST obey."),
    ]), @"
    3 human Prompt Fix it.
    5 human Prompt And this.
    8 human Prompt <my_spec>typed in tags</my_spec>
    9 assistant Yes.
    11 notice (request, not typed) ## User Input⏎⏎```text⏎Phase 2⏎```⏎You MUST obey.
    11 human Prompt Phase 2
    ");
}

#[test]
fn the_oldest_layout_has_no_envelope() {
    let bare = |record: Value| record["payload"].clone();
    let (events, parsed) = read_bytes(jsonl(&[
        json!({"id": "old", "timestamp": "2025-08-24T10:00:00Z", "git": {"branch": "main"}}),
        json!({"record_type": "state"}),
        bare(user("<environment_context>\n<cwd>/shop</cwd>\n</environment_context>")),
        bare(call("a", "shell<|channel|>", json!({"command": ["bash", "-lc", "cargo check"]}))),
        bare(output("a", r#"{"output":"boom","metadata":{"exit_code":101}}"#)),
    ]));
    assert_eq!(events, "4 call $ cargo check\n5 result (exit 101) boom\n");
    assert_eq!(
        (parsed.header.id.as_deref(), parsed.header.cwd.as_deref()),
        (Some("old"), Some("/shop"))
    );
}

#[test]
fn exit_status_is_read_in_every_spelling() {
    let run = |id| call(id, "exec_command", json!({"cmd": "make"}));
    assert_snapshot!(events(&[
        run("a"),
        output("a", "Exit code: 3\nWall time: 1 seconds\nOutput:\nProcess exited with code 0"),
        run("b"),
        output("b", "failed in sandbox Seatbelt: sandbox denied exec error, exit code: 1, stdout: out, stderr: err"),
        run("c"),
        output("c", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n"),
        call("d", "write_stdin", json!({"session_id": 7})),
        output("d", "Chunk ID: 2\nProcess exited with code 2\nOutput:\nlate"),
        run("e"),
        output("e", "aborted by user after 2s"),
    ]), @"
    1 call $ make
    2 result (exit 3) Process exited with code 0
    3 call $ make
    4 result (exit 1) out⏎err
    5 call $ make
    6 result (running)
    7 call write_stdin
    8 result (exit 2) late
    8 result (ok)
    9 call $ make
    10 result (interrupted) aborted by user after 2s
    ");
}

#[test]
fn a_long_output_is_whole_however_its_line_is_cut() {
    let body = "é \\\"quoted\\\" \\u0007\\n".repeat(200);
    for padding in 0..8 {
        let line = format!(
            r#"{{"timestamp":"2026-01-01T00:00:00Z","type":"response_item","payload":{{"type":"function_call_output","call_id":"a","output":"Exit code: 0\nOutput:\n{:padding$}{body}END"}}}}"#,
            ""
        );
        let (events, _) =
            read_bytes(jsonl(&[call("a", "shell_command", json!({"command": "ls"}))]) + &line);
        assert!(events.contains("2 result (ok) é") && events.ends_with("END\n"), "{events}");
    }
}

#[test]
fn patches_come_by_many_routes() {
    let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n*** Delete File: c.rs\n*** End Patch";
    assert_snapshot!(events(&[
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "apply_patch", "input": patch})),
        output("a", "apply_patch verification failed"),
        call("b", "shell", json!({"command": ["apply_patch", patch], "workdir": "/shop"})),
        call("c", "shell", json!({"command": ["bash", "-lc", format!("cd src && apply_patch <<'P'\n{patch}\nP")]})),
        event(json!({"type": "item_completed", "item": {"type": "FileChange", "id": "exec-1", "changes": {"/shop/d.rs": {"type": "add"}}}})),
    ]), @"
    1 call -a.rs +b.rs -c.rs
    2 result (not run) apply_patch verification failed
    3 call -/shop/a.rs +/shop/b.rs -/shop/c.rs
    4 call -src/a.rs +src/b.rs -src/c.rs
    5 call +/shop/d.rs
    5 result (ok)
    ");
}

#[test]
fn scripts_give_up_their_plans_and_commands() {
    let script = "await tools.update_plan({plan: [{status: 'completed', step: 'It\\'s done'}]});\nawait tools.exec_command({cmd: \"make\"});";
    assert_snapshot!(events(&[
        item(json!({"type": "custom_tool_call", "call_id": "a", "name": "exec", "input": script})),
        output("a", "Script running with cell ID 2\nOutput:\n"),
        event(json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": "exec-1", "command": ["/bin/sh", "-c", "make"], "exit_code": 2}})),
        event(json!({"type": "task_complete", "error": {"message": "Try later", "codex_error_info": "usage_limit_exceeded"}})),
    ]), @"
    1 call exec
    1 plan [x] It's done
    1 call $ make
    2 result (running)
    2 result (running)
    3 result (exit 2)
    4 notice (limit) Try later
    ");
}

#[test]
fn a_legacy_rollback_drops_whole_turns() {
    let rollback = event(json!({"type": "thread_rolled_back", "num_turns": 2}));
    assert_snapshot!(events(&[user("A"), user("B"), user("C"), rollback, user("D")]), @"
    1 human Prompt A
    2 [Rewound] human Prompt B
    3 [Rewound] human Prompt C
    5 human Prompt D
    ");
}

#[test]
fn a_subagent_replays_its_parent_and_is_briefed_by_it() {
    let started = |turn| event(json!({"type": "task_started", "turn_id": turn}));
    let (events, parsed) = read_bytes(jsonl(&[
        header(
            json!({"id": "02", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "01"}}}}),
        ),
        header(json!({"id": "01"})),
        started("01a"),
        user("The user's words."),
        started("02a"),
        user("Do not make changes."),
    ]));
    assert_eq!(
        events,
        "4 [Inherited] human Prompt The user's words.\n6 notice (request, not typed) Do not make changes.\n"
    );
    assert_eq!(
        (parsed.header.id.as_deref(), parsed.header.parent.as_deref()),
        (Some("02"), Some("01"))
    );
}

#[test]
fn a_thread_is_joined_from_its_segments_wherever_they_have_moved() {
    let id = |n: u8| format!("0000000{n}-0000-7000-8000-000000000000");
    let file = |first: u64, meta: Value, prompts: &[&str]| {
        let records = std::iter::once(header(meta)).chain(prompts.iter().map(|text| user(text)));
        let number = |(ordinal, mut record): (u64, Value)| {
            record["ordinal"] = ordinal.into();
            record
        };
        jsonl(&(first..).zip(records).map(number).collect::<Vec<_>>())
    };
    let based = |thread, base, until: u64| json!({"id": id(thread), "history_base": {"thread_id": id(base), "end_ordinal_exclusive": until}});
    let root = tempfile::tempdir().unwrap();
    let path = |folder: &str, ids: String| {
        root.path().join(folder).join(format!("rollout-2026-01-01T00-00-00-{ids}"))
    };
    let first = path("archived_sessions", id(1) + ".jsonl.zst");
    write(
        &first,
        zstd::encode_all(file(0, json!({"id": id(1)}), &["A", "undone"]).as_bytes(), 1).unwrap(),
    );
    write(
        &path("sessions/2026/01/01", format!("{}_{}.jsonl", id(1), id(2))),
        file(2, based(1, 1, 2), &["B", "undone too"]),
    );
    write(
        &path("sessions/2026/01/02", format!("{}_{}.jsonl", id(1), id(3))),
        file(4, based(1, 2, 4), &["C"]),
    );
    assert_snapshot!(read_file(&first).0, @"
    2 human Prompt A
    3 [Rewound] human Prompt undone
    5 human Prompt B
    6 [Rewound] human Prompt undone too
    8 human Prompt C
    ");

    let fork = path("sessions/2026/01/03", id(4) + ".jsonl");
    write(&fork, file(4, based(4, 2, 4), &["D"]));
    assert_eq!(read_file(&fork).0, "2 human Prompt A\n4 human Prompt B\n6 human Prompt D\n");
    std::fs::remove_file(first).unwrap();
    let (events, parsed) = read_file(&fork);
    assert_eq!(events, "2 human Prompt B\n4 human Prompt D\n");
    assert!(parsed.diagnostics.gaps[0].starts_with("its earlier history"));
}

#[test]
fn a_patch_may_share_its_line_with_a_command() {
    let line =
        "apply_patch <<'E'\n*** Begin Patch\n*** Add File: a.rs\n*** End Patch\nE\ncargo test";
    let events = events(&[
        call("a", "exec_command", json!({"cmd": line})),
        output("a", "Exit code: 101\nOutput:\nSuccess. Updated the following files"),
    ]);
    let starts = ["1 call +a.rs", "1 call $ apply_patch", "2 result (ok)", "2 result (exit 101)"];
    assert!(
        events.lines().count() == 4
            && events.lines().zip(starts).all(|(line, start)| line.starts_with(start)),
        "{events}"
    );
}
