//! A subagent's task is its call's text, and its report is the text of that call's last result.

use insta::assert_snapshot;
use serde_json::json;

use crate::claude::{call, chain, result, user, with};
use crate::{Home, calls, codex, copilot, jsonl, opencode, read_file};

#[test]
fn claude_codes_subagents_report_by_result_notification_or_message() {
    let task = |id, prompt| call(id, "Agent", json!({"prompt": prompt, "name": id}));
    let answered = |id, details| {
        with(result(id, false, "For the model alone."), json!({"toolUseResult": details}))
    };
    assert_snapshot!(calls(&chain([
        task("a", "List callers."),
        answered("a", json!({"agentId": "1", "content": [{"text": "Two callers."}]})),
        task("b", "Review."),
        answered("b", json!({"agentId": "2", "isAsync": true})),
        task("c", "Port."),
        answered("c", json!({"agentId": "3", "isAsync": true})),
        task("tester", "Test."),
        answered("tester", json!({"status": "teammate_spawned"})),
        user("<task-notification><task-id>2</task-id><status>completed</status><summary>Agent done</summary><result>One flaw.</result></task-notification>"),
        user("<task-notification><task-id>3</task-id><status>failed</status><summary>Agent failed: limit</summary></task-notification>"),
        user("<teammate-message teammate_id=\"tester\">\nAll green.\n</teammate-message>"),
        user("<teammate-message teammate_id=\"tester\">\n{\"type\":\"idle_notification\"}\n</teammate-message>"),
    ])), @"
    List callers.⏎name: a → (ok) Two callers.
    Review.⏎name: b → (running) → (ok) One flaw.
    Port.⏎name: c → (running) → (failed) Agent failed: limit
    Test.⏎name: tester → (running) → (ok) All green.
    ");
}

#[test]
fn a_workflows_agents_are_the_sessions_own() {
    let home = Home::new();
    let records = chain([
        call("a", "Workflow", json!({"script": "agent('Add hints')"})),
        with(
            result("a", false, "Launched."),
            json!({"toolUseResult": {"taskId": "w", "runId": "wf_1"}}),
        ),
        user(
            "<task-notification><task-id>w</task-id><status>completed</status><result>Hints added.</result></task-notification>",
        ),
    ]);
    home.write("s.jsonl", jsonl(&records));
    for file in ["wf_1/agent-7", "wf_1/journal", "wf_2/agent-8"] {
        home.write(
            &format!("s/subagents/workflows/{file}.jsonl"),
            jsonl(&chain([user("Add hints")])),
        );
    }
    assert_snapshot!(read_file(&home.path("s.jsonl")).0, @"
    1 call Workflow
    2 result (running)
    3 result (ok) Hints added.
    3 notice (subagent agent-7)
    ");
    let transcript = segue_agents::Transcript::at(&home.path("s.jsonl")).unwrap();
    assert_eq!(
        transcript.subagent("agent-7").unwrap().path,
        home.path("s/subagents/workflows/wf_1/agent-7.jsonl")
    );
}

#[test]
fn codexs_subagents_are_followed_by_id_or_name() {
    use codex::{call, item, output, user};
    let spawn = |id, message| call(id, "spawn_agent", json!({"message": message}));
    let report = "Message Type: FINAL_ANSWER\nSender: /root/audit\nPayload:\nNo flaws.";
    assert_snapshot!(calls(&[
        spawn("a", "Review."),
        output("a", r#"{"agent_id":"1"}"#),
        spawn("b", "Port."),
        output("b", r#"{"agent_id":"2"}"#),
        spawn("c", "Measure."),
        output("c", r#"{"agent_id":"3"}"#),
        spawn("d", "One more."),
        output("d", "collab spawn failed: limit"),
        call("w", "wait_agent", json!({})),
        output("w", r#"{"status":{"1":{"completed":"One flaw."},"2":{"errored":"quota"}}}"#),
        user(r#"<subagent_notification>{"agent_path":"1","status":{"completed":"One flaw."}}</subagent_notification>"#),
        call("x", "close_agent", json!({"target": "1"})),
        output("x", r#"{"previous_status":{"completed":"One flaw."}}"#),
        call("y", "close_agent", json!({"target": "3"})),
        output("y", r#"{"previous_status":"running"}"#),
        call("e", "spawn_agent", json!({"task_name": "audit", "message": "gAAAAAB"})),
        output("e", r#"{"task_name":"/root/audit"}"#),
        item(json!({"type": "agent_message", "author": "/root/audit", "content": [{"text": report}]})),
        call("f", "followup_task", json!({"target": "/root/audit", "message": "Again."})),
        output("f", ""),
    ]), @"
    Review. → (running) → (ok) One flaw.
    Port. → (running) → (failed) quota
    Measure. → (running) → (interrupted)
    One more. → (not run) collab spawn failed: limit
    audit → (running) → (ok) No flaws.
    /root/audit⏎Again. → (running)
    ");
}

#[test]
fn copilots_background_subagent_reports_in_its_last_message() {
    let of_subagent = |kind, data| with(copilot::event(kind, data), json!({"agentId": "look"}));
    let started = json!({"success": true, "result": {"content": "Agent started in background."}});
    let records = [
        &copilot::call("task", json!({"prompt": "Look."}), started)[..],
        &[
            of_subagent("subagent.started", json!({"toolCallId": "task"})),
            of_subagent("assistant.message", json!({"content": "Found it."})),
            of_subagent("subagent.completed", json!({"toolCallId": "task"})),
        ],
    ];
    assert_snapshot!(calls(&records.concat()), @"prompt: Look. → (running) Agent started in background. → (ok) Found it.");
}

#[test]
fn opencodes_reports_lose_their_wrappers() {
    let delegated =
        |tool, report| opencode::called(tool, json!({"prompt": tool}), report, json!({}));
    let session = opencode::export(
        "/shop",
        &[
            delegated("task", "task_id: 1\n<task_result>\nFound it.\n</task_result>"),
            delegated(
                "subagent",
                "<subagent sessionID=\"1\" state=\"completed\">\nFixed it.\n</subagent>",
            ),
        ],
    );
    assert_eq!(
        calls(&[session]),
        "prompt: task → (ok) Found it.\nprompt: subagent → (ok) Fixed it.\n"
    );
}
