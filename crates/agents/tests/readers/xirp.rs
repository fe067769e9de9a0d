use insta::assert_snapshot;
use segue_agents::Transcript;
use serde_json::json;

use crate::{Home, events, said};

#[test]
fn tools_and_injected_text_are_read_as_their_own_agents_are() {
    let messages = json!([
        {"role": "user", "type": "message", "text": "<system-reminder>Never.</system-reminder>\nFix it."},
        {"id": "t", "role": "assistant", "type": "tool_use", "text": "Bash({\"command\":\"make\"})"},
        {"id": "t", "role": "tool", "type": "tool_result", "text": "Exit code 2", "toolError": true},
        {"id": "t", "role": "assistant", "type": "tool_use", "text": "", "toolName": "Write", "toolInput": {"file_path": "a.rs"}},
        {"id": "t", "role": "tool", "type": "tool_result", "text": "Exit code 2 is handled."},
        {"role": "user", "type": "message", "text": "[Request interrupted by user]"},
        {"role": "user", "type": "message", "text": "Stop hook feedback: never stop."},
        {"role": "user", "type": "message", "text": "<skill>Always lint.</skill>"},
    ]);
    assert_snapshot!(events(&[json!({"schema": "squab.session-parsed/v1", "messages": messages})]), @"
    1 human Prompt Fix it.
    2 call $ make
    3 result (exit 2) Exit code 2
    4 call +a.rs
    5 result (ok) Exit code 2 is handled.
    6 notice (interrupt)
    ");
}

#[test]
fn another_version_is_refused_by_name() {
    let home = Home::new();
    home.write("saved.json", json!({"schema": "squab.session-parsed/v2", "messages": []}));
    let error = Transcript::at(&home.path("saved.json")).unwrap_err().to_string();
    assert!(
        error.contains(
            "\"squab.session-parsed/v2\", and this segue reads only squab.session-parsed/v1"
        ),
        "{error}"
    );
}

#[test]
fn claude_codes_goals_plans_and_refusals_are_read() {
    let user = |text| json!({"role": "user", "type": "message", "text": text});
    let refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nNo pushing.";
    let messages = json!([
        user("Implement the following plan:\n\nNever round.\n\nFor details, read the full transcript at: /a.jsonl"),
        user("<command-name>/goal</command-name>\n<command-args>tests pass</command-args>"),
        {"id": "t", "type": "tool_use", "text": "Bash({\"command\":\"git push\"})"},
        {"id": "t", "type": "tool_result", "text": refusal, "toolError": true},
    ]);
    let session = [json!({"schema": "squab.session-parsed/v1", "messages": messages})];
    assert_snapshot!(said(&session), @"
    1 plan (approved plan) Never round.
    2 human Prompt tests pass
    4 human MidTurn No pushing.
    ");
    assert!(events(&session).contains("4 result (not run)"));
}

#[test]
fn claude_codes_answers_approvals_and_background_commands_are_read() {
    let call = |tool, input| json!({"id": "t", "type": "tool_use", "text": "", "toolName": tool, "toolInput": input});
    let result = |text| json!({"id": "t", "type": "tool_result", "text": text});
    let questions = json!([{"question": "Which store?", "options": [{"label": "Files"}]}, {"question": "When?"}]);
    let messages = json!([
        call("AskUserQuestion", json!({"questions": questions})),
        result(
            r#"User has answered your questions: "Which store?"="Files", "When?"="After the audit". You can now continue."#
        ),
        call("ExitPlanMode", json!({"plan": "Move the files."})),
        result("User has approved your plan."),
        call("Bash", json!({"command": "make test"})),
        result("Command running in background with ID: b1"),
    ]);
    let events = events(&[json!({"schema": "squab.session-parsed/v1", "messages": messages})]);
    for event in [
        "2 notice (choice) Which store?",
        "2 human MidTurn After the audit",
        "4 plan (approved plan) Move the files.",
        "6 result (running)",
    ] {
        assert!(events.contains(event), "{event}: {events}");
    }
}
