//! Commands whose end is told by something other than their own call's result.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::claude::{call, chain, queue, result, user};
use crate::{calls, copilot, events, pi};

fn notification(task: &str, status: &str, summary: &str) -> String {
    format!(
        "<task-notification>\n<task-id>{task}</task-id>\n<status>{status}</status>\n<summary>{summary}</summary>\n</task-notification>"
    )
}

#[test]
fn claude_codes_background_commands_end_once() {
    let run = |id, line| call(id, "Bash", json!({"command": line}));
    let started = |id| result(id, false, &format!("Command in background, ID: {id}"));
    let failed =
        notification("a", "failed", "Background command \"exit code 9\" failed with exit code 2");
    let calls = calls(&chain([
        run("a", "make test"),
        started("a"),
        call("p", "TaskOutput", json!({"task_id": "a"})),
        result("p", false, "<status>running</status>\n<output>\nso far\n</output>"),
        queue("enqueue", Some(&failed)),
        user(failed.clone()),
        call("r", "Read", json!({"file_path": "/tmp/tasks/a.output"})),
        result("r", false, "     1→so far\n    12\t1 failed"),
        run("b", "serve"),
        started("b"),
        call("k", "TaskStop", json!({"task_id": "b"})),
        result("k", false, "stopped"),
        run("c", "watch"),
        started("c"),
        user(notification("c", "failed", "failed with exit code 143")),
        run("d", "tail log"),
        started("d"),
        call("g", "TaskOutput", json!({"task_id": "d"})),
        result("g", true, "<tool_use_error>No task found with ID: d</tool_use_error>"),
        run("e", "cat note"),
        result("e", false, "Command palette, ID: 4"),
    ]));
    assert_snapshot!(calls, @"
    make test → (running) Command in background, ID: a → (running) so far → (exit 2) → (exit 2) so far⏎1 failed
    serve → (running) Command in background, ID: b → (interrupted)
    watch → (running) Command in background, ID: c → (interrupted)
    tail log → (running) Command in background, ID: d → (outcome unknown)
    cat note → (ok) Command palette, ID: 4
    ");
}

#[test]
fn an_mcp_servers_shell_command_has_an_outcome_only_if_it_states_one() {
    assert_snapshot!(calls(&chain([
        call("a", "mcp__ctx__execute", json!({"language": "shell", "code": "pytest"})),
        result("a", false, "1 failed"),
        call("b", "mcp__desk__run_command", json!({"command": "make test"})),
        result("b", false, "boom\nExit code: 2"),
        call("c", "mcp__ssh__exec", json!({"command": "git push"})),
        call("d", "mcp__ide__execute_command", json!({"command": "editor.save"})),
    ])), @"
    pytest → (outcome unknown) 1 failed
    make test → (exit 2) boom⏎Exit code: 2
    ");
}

#[test]
fn copilots_shells_are_followed_by_their_id() {
    let said = |text: &str| json!({"success": true, "result": {"content": text}});
    let news = json!({"kind": {"type": "shell_completed", "shellId": "2", "exitCode": 0}});
    let records = [
        &[copilot::event("user.message", json!({"content": "Test."}))][..],
        &copilot::call(
            "bash",
            json!({"command": "make test"}),
            said("<command with shellId: 0 is still running after 30 seconds.>"),
        ),
        &copilot::call(
            "read_bash",
            json!({"shellId": "0"}),
            said("1 failed\n<shellId: 0 completed with exit code 2>"),
        ),
        &copilot::call(
            "powershell",
            json!({"command": "serve"}),
            said("<command started in background with shellId: web>"),
        ),
        &copilot::call(
            "stop_powershell",
            json!({"shellId": "web"}),
            said("<command with id: web stopped>"),
        ),
        &copilot::call(
            "local_shell",
            json!({"command": "build"}),
            said("started in 2s\n<command with shellId: 2 is still running>"),
        ),
        &[copilot::event("system.notification", news)],
    ];
    assert_snapshot!(calls(&records.concat()), @"
    make test → (running) → (exit 2) 1 failed
    serve → (running) → (interrupted)
    build → (running) started in 2s → (ok)
    ");
}

#[test]
fn pis_scripts_list_their_calls() {
    let nested: Value = json!({"calls": [
        {"name": "write", "status": "ok", "arguments": {"path": "a.py"}},
        {"name": "bash", "status": "ok", "arguments": {"command": "lint"}},
        {"name": "bash", "status": "error", "arguments": {"command": "test"}, "error": "cut\nCommand exited with code 2"},
        {"name": "edit", "status": "ok", "argumentsBytes": 90_000},
    ]});
    let printed = json!([{"text": r#"{"output":"clean"}"#}, {"text": r#"{"output":"1 failed"}"#}]);
    let message =
        json!({"role": "toolResult", "toolCallId": "s", "content": printed, "nestedCalls": nested});
    assert_snapshot!(events(&[pi::entry("a", None, message)]), @r#"
    1 call +a.py
    1 result (ok)
    1 call $ lint
    1 result (ok) clean
    1 call $ test
    1 result (exit 2) 1 failed
    1 result (ok) {"output":"clean"}⏎{"output":"1 failed"}
    "#);
}
