//! What the user picked or typed in the middle of a turn: answers, refusals and comments.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{antigravity, calls, copilot, cursor, events, kiro, opencode, pi, said, without_calls};

#[test]
fn antigravitys_answers_are_numbered() {
    let question = |text| json!({"question": text, "options": ["Red", "Blue"]});
    let questions = ["Roof?", "Door?", "Wall?", "Floor?"].map(question);
    let answers = "Created At: 1\nCompleted At: 2\nA1: Red, Blue\nA2: User Skipped\nA3: Not red.\nA9: is a typo.\nA4: Blue";
    assert_snapshot!(said(&[
        antigravity::call(0, "ask_question", json!({"questions": questions})),
        antigravity::step(1, "MODEL", "ASK_QUESTION", answers),
        antigravity::call(2, "view_file", json!({"AbsolutePath": "/shop/quiz"})),
        antigravity::step(3, "MODEL", "GENERIC", "A1: Red"),
    ]), @"
    2 notice (choice) Roof?⏎Red⏎Blue
    2 human MidTurn Not red.⏎A9: is a typo.
    2 notice (choice) Floor?⏎Blue
    ");
}

#[test]
fn antigravitys_comments_lose_their_labels_and_quote_what_was_selected() {
    let review = "Comments on artifact URI: file:///b/notes.md\n\nThe user has approved this document.\n\n\
        Selection:\n>Always use floats.\nThey are fast.\n\nComment: \"Never use \"floats\".\"\n\n\
        Selection:\n>Tax\n\nComment: \"Later.\"\n<USER_REQUEST>\nGo.\n</USER_REQUEST>\n<ADDITIONAL_METADATA>a</ADDITIONAL_METADATA>";
    assert_snapshot!(said(&[antigravity::step(0, "USER_EXPLICIT", "USER_INPUT", review)]), @r#"
    1 notice (request, not typed) Approved file:///b/notes.md
    1 human Prompt > Always use floats.⏎> They are fast.⏎⏎Never use "floats".⏎⏎> Tax⏎⏎Later.⏎⏎⏎Go.
    "#);
}

#[test]
fn a_command_that_antigravity_may_not_run_has_not_failed() {
    let mut denied =
        antigravity::step(1, "MODEL", "GENERIC", "permission check failed for command \"make\"");
    denied["status"] = "ERROR".into();
    let events =
        events(&[antigravity::call(0, "run_command", json!({"CommandLine": "make"})), denied]);
    assert!(events.contains("2 result (not run)"), "{events}");
}

#[test]
fn cursors_editor_keeps_answers_in_the_result_and_the_form() {
    let question = |id| json!({"id": id, "prompt": "Which?", "options": [{"id": "s", "label": "Small"}, {"id": "l", "label": "Large"}]});
    let arguments = json!({"questions": [question("a"), question("b")]});
    let answers = json!({"answers": [
        {"questionId": "a", "selectedOptionIds": ["s", "l"], "freeformText": "but red"},
        {"questionId": "b", "selectedOptionIds": ["__other__"]},
    ]});
    let mut asked = cursor::tool("ask_question", arguments.clone(), answers.clone(), "accepted");
    asked["toolFormerData"]["additionalData"] =
        json!({"freeformTexts": {"a": "but red", "b": "Neither."}});
    let skipped = cursor::tool("ask_question", arguments, answers, "rejected");
    assert_snapshot!(without_calls(&cursor::in_editor(&[asked, skipped])), @"
    1 notice (choice) Which?⏎Small⏎Large
    1 human MidTurn but red
    1 human MidTurn Neither.
    ");
}

#[test]
fn kiros_questions_are_answered_and_its_approvals_are_not_words() {
    let pending = |kind, options: Value| {
        kiro::in_folder(
            json!({"type": "pending_interaction", "interactionType": kind, "question": "Which?", "options": options}),
        )
    };
    let resolved = |outcome, option| {
        kiro::in_folder(
            json!({"type": "interaction_resolved", "outcome": outcome, "selectedOption": option}),
        )
    };
    assert_snapshot!(said(&[
        pending("user_input", json!([{"title": "Small", "description": "Cheap"}])),
        resolved("answered", "Small"),
        pending("user_input", json!([])),
        resolved("answered", "Keep the old one."),
        pending("tool_approval", json!([{"optionId": "accept", "name": "Allow"}])),
        resolved("selected", "accept"),
    ]), @"
    2 notice (choice) Which?⏎Small: Cheap
    4 human MidTurn Keep the old one.
    ");
}

#[test]
fn kiros_own_words_for_a_refusal_are_not_the_users() {
    let denied = |reason: &str| {
        let text = format!("Tool use was denied by the user. Reason: {reason}");
        kiro::logged_call("shell", json!({"command": "git push"}), "error", text.into())
    };
    assert_snapshot!(events(&[denied("User denied tool execution"), denied("No pushing.")].concat()), @"
    1 call $ git push
    2 result (not run)
    3 call $ git push
    4 result (not run)
    4 human MidTurn No pushing.
    ");

    let cancelled = |prompt| json!({"user": {"content": {"CancelledToolUses": {"prompt": prompt, "tool_use_results": [{"tool_use_id": "a"}]}}}});
    let history = [
        cancelled(
            "I deny this tool request. Ask a follow up question clarifying the expected action",
        ),
        cancelled("The user interrupted the tool execution."),
        cancelled("No pushing."),
    ];
    assert_snapshot!(events(&[json!({"conversation_id": "1", "history": history})]), @"
    1 result (not run)
    3 result (interrupted)
    3 notice (interrupt)
    5 result (not run)
    5 human Prompt No pushing.
    ");
}

#[test]
fn an_extension_of_pis_gives_its_answers_in_details() {
    let arguments =
        json!({"question": "Which?", "options": [{"label": "Small", "description": "Cheap"}]});
    let asked = json!({"role": "assistant", "content": [{"type": "toolCall", "id": "q", "name": "question", "arguments": arguments}]});
    let answered = |answer| json!({"role": "toolResult", "toolCallId": "q", "toolName": "question", "details": {"answer": answer}});
    assert_snapshot!(said(&[
        pi::entry("a", None, asked),
        pi::entry("b", Some("a"), answered("Small")),
        pi::entry("c", Some("b"), answered("Neither.")),
    ]), @"
    2 notice (choice) Which?⏎Small: Cheap
    3 human MidTurn Neither.
    ");
}

#[test]
fn copilots_forms_are_answered_field_by_field() {
    let ask = |properties: Value, answers: &str| {
        let result = json!({"content": "User responded: s", "detailedContent": format!("User responded:\n{answers}")});
        copilot::call(
            "ask_user",
            json!({"message": "Which?", "requestedSchema": {"properties": properties}}),
            json!({"success": true, "result": result}),
        )
    };
    let size = json!({"title": "Size", "oneOf": [{"const": "s", "title": "Small"}]});
    let form = json!({
        "size": {"description": "How large?", "enum": ["s", "l"], "enumNames": ["Small", "Large"]},
        "note": {"type": "string"},
        "fast": {"type": "boolean", "title": "Fast?"},
        "extras": {"type": "array", "items": {"enum": ["A", "B"]}},
    });
    let records = [
        &[copilot::event("session.start", json!({}))][..],
        &ask(json!({"size": size}), "size: s"),
        &ask(form, "size: l\nnote: Never push.\nwhy: it deploys.\nfast: false\nextras: A, B"),
    ];
    assert_snapshot!(said(&records.concat()), @"
    3 notice (choice) Which?⏎Small
    5 notice (choice) How large?⏎Large
    5 human MidTurn Never push.⏎why: it deploys.
    5 notice (choice) Fast?⏎No
    5 notice (choice) extras⏎A⏎B
    ");
}

#[test]
fn a_rejection_in_opencode_2_is_the_users_words_unless_it_is_stock_text() {
    let refused = |line: &str, kind, message| {
        let state = json!({"status": "error", "input": {"command": line}, "error": {"type": kind, "message": message}});
        json!({"type": "assistant", "content": [{"type": "tool", "id": line, "name": "shell", "state": state}]})
    };
    let session = [opencode::export(
        "/shop",
        &[
            refused("push", "permission.rejected", "No pushing."),
            refused("rm", "permission.rejected", "Permission denied: shell"),
            refused("make", "permission.rejected", "This non-interactive run cannot ask the user."),
            refused("lint", "aborted", "The user declined this tool call"),
        ],
    )];
    assert_eq!(said(&session), "1 human MidTurn No pushing.\n");
    assert_eq!(calls(&session).matches("(not run)").count(), 4);
}
