//! A shell line that an MCP server runs, in each agent's way of naming and calling such a tool.

use serde_json::{Value, json};

use crate::{
    antigravity, calls, codex, copilot, cursor, events, gemini, kiro, opencode, pi, vscode,
};

/// For each agent, a transcript with one call of this tool of the server `desk`, which succeeds.
fn transcripts(tool: &str, output: &str) -> Vec<(&'static str, Vec<Value>)> {
    let input = || json!({"command": "make test"});
    let short = format!("mcp_desk_{tool}");
    let long = format!("mcp__desk__{tool}");
    let part = |role, part: Value| json!({"role": role, "content": [part]});
    let scripted = json!({"toolCalls": [{"tool": format!("desk.{tool}"), "status": "completed", "input": input()}]});
    vec![
        (
            "codex",
            vec![codex::event(
                json!({"type": "mcp_tool_call_end", "call_id": "a", "invocation": {"server": "desk", "tool": tool, "arguments": input()}, "result": {"Ok": {"content": [{"text": output}]}}}),
            )],
        ),
        (
            "pi",
            vec![
                pi::entry(
                    "a",
                    None,
                    part(
                        "assistant",
                        json!({"type": "toolCall", "id": "a", "name": long, "arguments": input()}),
                    ),
                ),
                pi::entry(
                    "b",
                    Some("a"),
                    json!({"role": "toolResult", "toolCallId": "a", "content": output}),
                ),
            ],
        ),
        (
            "opencode",
            vec![opencode::export(
                "/shop",
                &[opencode::called(&format!("desk_{tool}"), input(), output, json!({}))],
            )],
        ),
        (
            "opencode's scripts",
            vec![opencode::export(
                "/shop",
                &[opencode::called("execute", json!({"code": ""}), output, scripted)],
            )],
        ),
        (
            "copilot",
            [
                &[copilot::event("session.start", json!({}))][..],
                &copilot::call(
                    &format!("desk-{tool}"),
                    input(),
                    json!({"success": true, "result": {"content": output}}),
                ),
            ]
            .concat(),
        ),
        ("gemini", vec![gemini::called("a", &short, input(), output)]),
        ("vscode", vec![vscode::chat(&[vscode::called(&short, input(), output)])]),
        (
            "antigravity",
            vec![
                antigravity::call(
                    0,
                    "call_mcp_tool",
                    json!({"ServerName": "desk", "ToolName": tool, "Arguments": input()}),
                ),
                antigravity::step(1, "MODEL", "GENERIC", output),
            ],
        ),
        (
            "kiro",
            vec![
                kiro::in_folder(
                    json!({"type": "tool_call", "toolCallId": "a", "toolName": short, "args": input()}),
                ),
                kiro::in_folder(
                    json!({"type": "tool_result", "toolCallId": "a", "content": output, "success": true}),
                ),
            ],
        ),
        (
            "xirp",
            vec![json!({"schema": "squab.session-parsed/v1", "messages": [
                {"id": "a", "type": "tool_use", "text": "", "toolName": long, "toolInput": input()},
                {"id": "a", "type": "tool_result", "text": output},
            ]})],
        ),
    ]
}

#[test]
fn it_is_a_command_whose_outcome_is_only_what_its_output_states() {
    for (output, outcome) in
        [("1 failed", "outcome unknown"), ("Exit code: 2", "exit 2"), ("Exit code: 0", "ok")]
    {
        for (agent, records) in transcripts("run_command", output) {
            assert_eq!(
                calls(&records),
                format!("make test → ({outcome}) {output}\n"),
                "in {agent}"
            );
        }
    }
}

#[test]
fn a_tool_that_runs_nothing_keeps_its_servers_name() {
    for (agent, records) in transcripts("save_note", "Saved.") {
        let events = events(&records);
        assert!(events.contains("call mcp__desk__save_note\n"), "in {agent}: {events}");
        assert!(events.contains("result (ok) Saved.\n"), "in {agent}: {events}");
    }
}

#[test]
fn cursor_calls_it_by_name_or_through_a_gateway() {
    let input = json!({"command": "make test"});
    let named =
        cursor::tool("mcp_desk_run_command", input.clone(), json!({"output": "Exit code: 2"}), "");
    assert_eq!(cursor::in_editor(&[named]), "1 call $ make test\n1 result (exit 2) Exit code: 2\n");

    let gateway = json!({"server": "desk", "toolName": "run_command", "arguments": input});
    let call = json!({"type": "tool_use", "name": "CallMcpTool", "input": gateway});
    let transcript = [json!({"role": "assistant", "message": {"content": [call]}})];
    assert_eq!(calls(&transcript), "make test → (outcome unknown)\n");
}
