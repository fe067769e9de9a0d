//! What a request refers to: goals, plans, the options that were picked, and attached files.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::claude::{call, chain, result, says, user, with};
use crate::{Home, codex, copilot, gemini, pi, read_file, said, without_calls};

fn attachment(fields: Value) -> Value {
    json!({"type": "attachment", "attachment": fields})
}

#[test]
fn a_goal_in_claude_code_is_set_once_and_ends() {
    let status = |met, sentinel| {
        attachment(
            json!({"type": "goal_status", "met": met, "sentinel": sentinel, "condition": "tests pass"}),
        )
    };
    let command = |words| {
        user(format!("<command-name>/goal</command-name>\n<command-args>{words}</command-args>"))
    };
    assert_snapshot!(said(&chain([
        status(false, true),
        command("tests pass"),
        status(false, false),
        status(true, false),
        command("docs build"),
        command(""),
        command("clear"),
    ])), @"
    1 human Prompt /goal tests pass
    4 notice (end of goal) met
    5 human Prompt /goal docs build
    7 notice (end of goal) cleared
    ");
}

#[test]
fn a_goal_in_codex_is_unwrapped_and_its_continuations_are_not_the_users() {
    let context = |text| {
        codex::user(&format!(
            "<codex_internal_context source=\"goal\">\n{text}\n</codex_internal_context>"
        ))
    };
    let updated = |status| {
        codex::event(
            json!({"type": "thread_goal_updated", "goal": {"objective": "Use \"cents\".", "status": status}}),
        )
    };
    assert_snapshot!(said(&[
        context(r#"User set the goal: "Use \"cents\".""#),
        updated("active"),
        context("Never stop.\n<objective>\nUse &quot;cents&quot;.\n</objective>"),
        updated("usageLimited"),
        updated("complete"),
        context("Never stop.\n<objective>\nAdd tax.\n</objective>"),
        context("User cleared the goal."),
    ]), @r#"
    1 human Prompt /goal Use "cents".
    5 notice (end of goal) met
    6 human Prompt /goal Add tax.
    7 notice (end of goal) cleared
    "#);
}

#[test]
fn claude_codes_plan_is_rejected_with_words_and_then_approved() {
    let file = "/home/dev/.claude/plans/a.md";
    assert_snapshot!(said(&chain([
        call("a", "Write", json!({"file_path": file, "content": "1. Floats."})),
        call("b", "ExitPlanMode", json!({})),
        result("b", true, "The user doesn't want to proceed. To tell you how to proceed, the user said:\nUse cents."),
        call("c", "Edit", json!({"file_path": file, "old_string": "Floats", "new_string": "Cents"})),
        call("d", "ExitPlanMode", json!({})),
        user(json!([{"type": "tool_result", "tool_use_id": "d", "content": "User has approved your plan."}, {"type": "text", "text": "Skip the docs."}])),
    ])), @"
    2 plan (proposed plan) 1. Floats.
    3 human MidTurn Use cents.
    5 plan (proposed plan) 1. Cents.
    6 plan (approved plan) 1. Cents.
    6 human Prompt Skip the docs.
    ");
}

#[test]
fn a_plan_that_opens_a_cleared_session_is_not_the_users_words() {
    let id = "22222222-2222-4222-8222-222222222222";
    let opening = "Implement the following plan:\n\nNever round.\n";
    let handover = format!(
        "{opening}\n\nFor details, read the full transcript at: /store/{id}.jsonl\n\nUser feedback on this plan: No UI."
    );
    assert_eq!(
        said(&chain([user(handover)])),
        format!(
            "1 notice (planned in {id})\n1 plan (approved plan) Never round.\n1 human MidTurn No UI.\n"
        )
    );
    let labelled = with(
        user(opening),
        json!({"planContent": "Never round.", "origin": {"kind": "auto-continuation"}}),
    );
    assert_eq!(said(&chain([labelled])), "1 plan (approved plan) Never round.\n");
    assert!(said(&chain([user(opening)])).starts_with("1 human"), "a person may write that too");
}

#[test]
fn codexs_plan_is_taken_out_of_its_answer_and_approved_by_a_button() {
    let answer = |text| {
        codex::item(json!({"type": "message", "role": "assistant", "content": [{"text": text}]}))
    };
    assert_snapshot!(said(&[
        codex::user("Implement the plan."),
        codex::event(json!({"type": "item_completed", "item": {"type": "Plan", "text": "1. Cents."}})),
        codex::event(json!({"type": "agent_message", "message": "Here it is."})),
        answer("Here it is.\n<proposed_plan>\n1. Cents.\n</proposed_plan>"),
        codex::user("Implement the plan."),
        codex::event(json!({"type": "user_message", "message": "Implement the plan."})),
        answer("I use `<proposed_plan>` tags."),
        codex::user("PLEASE IMPLEMENT THIS PLAN:\n1. Tax."),
        codex::user("A previous agent produced the plan below. Implement it in a fresh context.\n\n1. Coupons."),
    ]), @"
    1 human Prompt Implement the plan.
    3 assistant Here it is.
    4 plan (proposed plan) 1. Cents.
    5 plan (approved plan) 1. Cents.
    7 assistant I use `<proposed_plan>` tags.
    8 plan (approved plan) 1. Tax.
    9 plan (approved plan) 1. Coupons.
    ");
}

#[test]
fn copilots_plan_is_its_plan_file() {
    let answered = |text: &str| json!({"success": true, "result": {"content": text}});
    let exit =
        |text| copilot::call("exit_plan_mode", json!({"summary": "In short."}), answered(text));
    let patch = |verb: &str, body: &str| {
        let patch = format!(
            "*** Begin Patch\n*** {verb} File: /h/.copilot/session-state/1/plan.md\n{body}\n*** End Patch"
        );
        copilot::call("apply_patch", patch.into(), answered(""))
    };
    let rejected = json!({"success": false, "error": {"code": "rejected", "message": "The user rejected this tool call. User feedback: No pushing."}});
    let records = [
        &[copilot::event(
            "user.message",
            json!({"content": "Plan.", "attachments": [{"type": "file", "path": "spec.md"}]}),
        )][..],
        &exit("Plan not approved. User feedback:\nSay more."),
        &patch("Add", "+One.\n+\n+Two.\n+One."),
        &patch("Update", "@@\n-Two.\n+Cents.\n@@ heading\n One.\n+Tax."),
        &exit("Plan approved! Exited plan mode."),
        &copilot::call(
            "ask_user",
            json!({"question": "Which?", "choices": ["A", "B"]}),
            answered("User selected: B"),
        ),
        &copilot::call("bash", json!({"command": "git push"}), rejected),
    ];
    assert_snapshot!(said(&records.concat()), @"
    1 human Prompt Plan.
    1 notice (attachment spec.md)
    2 plan (proposed plan) In short.
    3 human MidTurn Say more.
    8 plan (proposed plan) One.⏎⏎Cents.⏎One.⏎Tax.
    9 plan (approved plan) One.⏎⏎Cents.⏎One.⏎Tax.
    11 notice (choice) Which?⏎B
    13 human MidTurn No pushing.
    ");
}

#[test]
fn geminis_plan_is_its_plan_file() {
    let tool = gemini::called;
    let prompt = "See @a.md\n--- Content from referenced files ---\nContent from @a.md:\nThe spec.\n--- End of content ---";
    let questions = json!({"questions": [{"question": "Which?", "options": [{"label": "A"}]}, {"question": "Why?"}]});
    assert_snapshot!(said(&[
        json!({"id": "u", "type": "user", "content": prompt}),
        tool("a", "write_file", json!({"file_path": "/h/.gemini/tmp/p/plans/a.md", "content": "1. Cents."}), ""),
        tool("b", "exit_plan_mode", json!({}), "Plan rejected. User feedback: Not yet.\n\nThe plan is stored at: a.md"),
        tool("c", "exit_plan_mode", json!({}), "Plan approved. Switching."),
        tool("d", "ask_user", questions, r#"{"answers":{"0":"A","1":"It is cheap."}}"#),
    ]), @"
    1 human Prompt See @a.md
    1 notice (attachment a.md) The spec.
    3 plan (proposed plan) 1. Cents.
    3 human MidTurn Not yet.
    4 plan (proposed plan) 1. Cents.
    4 plan (approved plan) 1. Cents.
    5 notice (choice) Which?⏎A
    5 human MidTurn It is cheap.
    ");
}

#[test]
fn opencodes_plan_is_its_plan_file() {
    let tool = |name, input: Value, metadata: Value| json!({"type": "tool", "tool": name, "callID": name, "state": {"status": "completed", "input": input, "metadata": metadata}});
    let synthetic = |text| json!({"type": "text", "synthetic": true, "text": text});
    let questions = json!({"questions": [{"question": "Which?", "options": [{"label": "A", "description": "Cheap"}]}]});
    let export = json!({"info": {"id": "ses_1", "directory": "/shop"}, "messages": [
        {"info": {"role": "user"}, "parts": [
            {"type": "text", "text": "See @a.md"},
            synthetic(r#"Called the Read tool with the following input: {"filePath":"/shop/a.md"}"#),
            synthetic("<content>\nThe spec.\n</content>"),
        ]},
        {"info": {"role": "assistant"}, "parts": [
            tool("question", questions, json!({"answers": [["A", "and soon"]]})),
            tool("write", json!({"filePath": "/shop/.opencode/plans/a.md", "content": "1. Cents."}), json!({})),
            tool("plan_exit", json!({}), json!({})),
        ]},
    ]});
    let home = Home::new();
    home.write("export.json", export);
    assert_snapshot!(without_calls(&read_file(&home.path("export.json")).0), @"
    1 human Prompt See @a.md
    1 notice (attachment /shop/a.md) The spec.
    2 notice (choice) Which?⏎A: Cheap
    2 human MidTurn and soon
    2 plan (proposed plan) 1. Cents.
    2 plan (approved plan) 1. Cents.
    ");
}

#[test]
fn cursors_button_approves_the_plan_that_was_created() {
    let message = |role, part: Value| json!({"role": role, "message": {"content": [part]}});
    let button = "<user_query>Cents\n\nImplement the plan as specified, it is attached. Do NOT edit it.</user_query>";
    assert_snapshot!(said(&[
        message("assistant", json!({"type": "tool_use", "name": "CreatePlan", "input": {"plan": "1. Cents."}})),
        message("user", json!({"type": "text", "text": button})),
    ]), @"
    1 plan (proposed plan) 1. Cents.
    2 plan (approved plan) 1. Cents.
    ");
}

#[test]
fn antigravitys_plan_is_an_artifact_that_the_user_reviews() {
    let file = "/h/.gemini/antigravity/brain/1/implementation_plan.md";
    let arguments = json!({"TargetFile": file, "CodeContent": "1. Cents.", "ArtifactMetadata": {"RequestFeedback": true}});
    let review = |index, words| {
        let content = format!(
            "Comments on artifact URI: file://{file}\n\n{words}\n\n<USER_REQUEST>\n</USER_REQUEST>"
        );
        json!({"step_index": index, "source": "USER_EXPLICIT", "type": "USER_INPUT", "content": content})
    };
    assert_snapshot!(said(&[
        json!({"step_index": 0, "source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": [{"name": "write_to_file", "args": arguments}]}),
        review(2, "Why cents?"),
        review(3, "The user has approved this document."),
    ]), @"
    1 plan (proposed plan) 1. Cents.
    2 human Prompt Why cents?
    3 plan (approved plan) 1. Cents.
    ");
}

#[test]
fn an_editors_answers_name_their_options_by_id() {
    let questions =
        json!([{"id": "q", "title": "Which?", "options": [{"id": "a", "label": "Small"}]}]);
    let message = |role, part: Value| json!({"role": role, "message": {"content": [part]}});
    let responses =
        "User questions responses:\nQuestion q: Selected option(s) a, freeform: and red";
    let cursor = [
        message(
            "assistant",
            json!({"type": "tool_use", "name": "AskQuestion", "input": {"questions": questions}}),
        ),
        message("tool", json!({"toolName": "AskQuestion", "result": responses})),
    ];
    assert_eq!(said(&cursor), "2 notice (choice) Which?⏎Small\n2 human MidTurn and red\n");

    let carousel = json!({"kind": "questionCarousel", "questions": questions, "data": {"q": {"selectedValue": "a", "freeformValue": "and red"}}});
    let vscode = json!({"version": 3, "sessionId": "1", "responderUsername": "Copilot", "requests": [{"message": {"text": "Ask."}, "response": [carousel]}]});
    assert_eq!(
        said(&[vscode]),
        "1 human Prompt Ask.\n2 notice (choice) Which?⏎Small\n2 human MidTurn and red\n"
    );
}

#[test]
fn a_choice_has_its_question_and_what_the_option_meant() {
    let options = json!([{"label": "Red, dark", "description": "Like wine"}, {"label": "Red"}, {"label": "Blue"}]);
    let questions = json!([{"id": "colour", "question": "Which?", "options": options}]);
    let details = json!({"questions": questions, "answers": {"Which?": "Red, dark, Blue"}});
    let claude = chain([
        call("a", "AskUserQuestion", json!({})),
        with(result("a", false, ""), json!({"toolUseResult": details})),
    ]);
    assert_eq!(said(&claude), "2 notice (choice) Which?⏎Red, dark: Like wine⏎Blue\n");

    assert_snapshot!(said(&[
        codex::call("a", "request_user_input", json!({"questions": questions})),
        codex::output("a", r#"{"answers":{"colour":{"answers":["Red, dark","user_note: but matte"]}}}"#),
        codex::user(r#"<send_user_message_question_reply>[{"question":"Which?","answer":"Green."}]</send_user_message_question_reply>"#),
    ]), @"
    2 notice (choice) Which?⏎Red, dark: Like wine
    2 human MidTurn but matte
    3 human MidTurn Green.
    ");
}

#[test]
fn a_file_is_attached_by_a_prompt_and_not_by_a_compaction() {
    let file = || {
        attachment(
            json!({"type": "file", "filename": "/shop/a.md", "content": {"file": {"content": "The spec."}}}),
        )
    };
    assert_snapshot!(said(&chain([
        user("Do @a.md"),
        file(),
        says("Done."),
        with(user("Summary:\nDone."), json!({"isCompactSummary": true})),
        file(),
    ])), @"
    1 human Prompt Do @a.md
    2 notice (attachment /shop/a.md) The spec.
    3 assistant Done.
    4 compaction Done.
    ");
    let prompt = pi::user("<file name=\"/shop/a.md\">\nThe spec.\n</file>\nDo it.");
    assert_eq!(
        said(&[pi::entry("a", None, prompt)]),
        "1 human Prompt Do it.\n1 notice (attachment /shop/a.md) The spec.\n"
    );
}
