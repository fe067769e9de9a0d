//! Plans that are approved in another session, by another agent's button or in a review.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{Home, codex, cursor, jsonl, kiro, said, vscode, without_calls};

const PLAN: &str = "# Coupons\n\n1. Store \"cents\".";
const ATTACHMENT: &str = "attachments/aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa/approved-plan.md";

fn thread(number: u8) -> String {
    format!("{number:08}-0000-7000-8000-000000000000")
}

/// Writes the rollout of a thread that began on this day of January, a second after the last one.
fn rollout(home: &Home, number: u8, day: u8, mut header: Value, records: &[Value]) {
    header["id"] = thread(number).into();
    let name = format!("rollout-2026-01-{day:02}T00-00-{number:02}-{}.jsonl", thread(number));
    let records = [&[codex::header(header)], records].concat();
    home.write(&format!(".codex/sessions/2026/01/{day:02}/{name}"), jsonl(&records));
}

fn proposed(plan: &str) -> Value {
    let text = format!("Here.\n<proposed_plan>\n{plan}\n</proposed_plan>");
    codex::item(json!({"type": "message", "role": "assistant", "content": [{"text": text}]}))
}

fn shop() -> Value {
    json!({"cwd": "/shop"})
}

/// The events of a thread in the shop that began last, with these prompts.
fn successor(home: &Home, prompts: &[&str]) -> String {
    rollout(home, 50, 2, shop(), &Vec::from_iter(prompts.iter().copied().map(codex::user)));
    home.read(&format!("codex:{}", thread(50))).0
}

fn inline_handover() -> String {
    format!("A previous agent produced the plan below. Implement it.\n\n{PLAN}")
}

#[test]
fn codexs_cleared_thread_is_linked_to_the_one_that_proposed_its_plan() {
    let home = Home::new();
    home.write(&format!(".codex/{ATTACHMENT}"), PLAN);
    let mut resumed = proposed("1. Something else.");
    resumed["timestamp"] = "2026-01-05T00:00:00Z".into();
    rollout(&home, 1, 1, shop(), &[proposed("1. Floats."), proposed(PLAN), resumed]);
    rollout(&home, 2, 2, shop(), &[proposed(PLAN), proposed("1. Tax.")]);
    rollout(&home, 3, 2, json!({"cwd": "/billing"}), &[proposed(PLAN)]);
    rollout(&home, 4, 2, json!({"cwd": "/shop", "parent_thread_id": thread(1)}), &[proposed(PLAN)]);
    rollout(
        &home,
        5,
        2,
        shop(),
        &[codex::user(&format!("<proposed_plan>\n{PLAN}\n</proposed_plan>"))],
    );
    rollout(&home, 51, 2, shop(), &[proposed(PLAN)]);

    let expected = format!(
        "2 notice (planned in {})\n2 plan (approved plan) # Coupons⏎⏎1. Store \"cents\".\n",
        thread(1)
    );
    let by_file = format!("Read the approved plan at /moved/.codex/{ATTACHMENT} and implement it.");
    assert_eq!(successor(&home, &[&by_file]), expected);
    assert_eq!(successor(&home, &[&inline_handover()]), expected);
}

#[test]
fn codexs_planning_thread_is_never_guessed() {
    let home = Home::new();
    let is_linked = |prompts: &[&str]| successor(&home, prompts).contains("planned in");
    rollout(&home, 1, 2, shop(), &[proposed("1. Tax.")]);
    assert!(!is_linked(&[&inline_handover()]), "no thread proposed it");
    rollout(&home, 2, 2, shop(), &[proposed(PLAN)]);
    assert!(is_linked(&[&inline_handover()]));
    assert!(!is_linked(&["Hello.", &inline_handover()]), "it did not open the thread");
    rollout(&home, 3, 2, shop(), &[proposed(PLAN)]);
    assert!(!is_linked(&[&inline_handover()]), "two threads proposed it");
}

#[test]
fn a_plans_file_is_read_only_from_codexs_own_folder() {
    let home = Home::new();
    home.write(&format!("elsewhere/{ATTACHMENT}"), PLAN);
    let path = home.path(&format!("elsewhere/{ATTACHMENT}"));
    let prompt = format!("Read the approved plan at {} and implement it.", path.display());
    assert_eq!(successor(&home, &[&prompt]), format!("2 notice (request, not typed) {prompt}\n"));
    let gaps = home.read(&format!("codex:{}", thread(50))).1.diagnostics.gaps;
    assert_eq!(gaps, ["the approved plan, whose file is not in Codex's folder"]);

    let typed = "Read the approved plan at docs/approved-plan.md and implement it.";
    assert_eq!(successor(&home, &[typed]), format!("2 human Prompt {typed}\n"));
}

#[test]
fn kiros_planner_hands_its_plan_over() {
    let prompt = |text: &str| [kiro::in_log("Prompt", "text", text.into())];
    let switch = |plan, approved| {
        kiro::logged_call(
            "switch_to_execution",
            json!({"plan": plan}),
            "success",
            json!({"approved": approved}),
        )
    };
    let records = [
        &prompt("Implement this plan:\n1. Mine.")[..],
        &switch("1. Floats.", false),
        &switch("1. Cents.", true),
        &prompt("Implement this plan:\n1. Cents."),
    ];
    assert_snapshot!(said(&records.concat()), @"
    1 human Prompt Implement this plan:⏎1. Mine.
    2 plan (proposed plan) 1. Floats.
    4 plan (proposed plan) 1. Cents.
    6 plan (approved plan) 1. Cents.
    ");

    let call = || {
        kiro::in_folder(
            json!({"type": "tool_call", "toolCallId": "a", "toolName": "switch_to_execution", "args": {"plan": "1. Cents."}}),
        )
    };
    let result = |success| {
        kiro::in_folder(json!({"type": "tool_result", "toolCallId": "a", "success": success}))
    };
    assert_snapshot!(said(&[call(), result(false), call(), result(true)]), @"
    1 plan (proposed plan) 1. Cents.
    3 plan (proposed plan) 1. Cents.
    4 plan (approved plan) 1. Cents.
    ");
}

#[test]
fn vs_codes_plan_agent_proposes_and_its_button_approves() {
    let request = |agent: &str, text, answer| json!({"message": {"text": text}, "modeInfo": {"modeInstructions": {"name": agent}}, "response": [{"value": answer}], "result": {}});
    assert_snapshot!(said(&[vscode::chat(&[
        request("Docs", "Start implementation", "## Plan: a heading"),
        request("Plan", "Plan it.", "I looked.\n## Plan: Cents\n1. Go."),
        request("", "Start implementation", ""),
    ])]), @"
    1 human Prompt Start implementation
    2 assistant ## Plan: a heading
    2 notice (end of turn)
    3 human Prompt Plan it.
    4 assistant I looked.
    4 plan (proposed plan) ## Plan: Cents⏎1. Go.
    4 notice (end of turn)
    5 plan (approved plan) ## Plan: Cents⏎1. Go.
    5 notice (end of turn)
    ");
}

#[test]
fn a_review_in_vs_code_approves_only_by_an_action() {
    let review =
        |plan, verdict: Value| json!({"kind": "planReview", "content": plan, "data": verdict});
    let reviews = [
        review("1. Floats.", json!({"rejected": true, "feedback": "No floats."})),
        review("1. Pence.", json!({"rejected": false, "feedback": "Cents."})),
        review("1. Cents.", json!({"rejected": false, "action": "Approve"})),
    ];
    assert_snapshot!(said(&[vscode::chat(&[json!({"message": {"text": "Plan."}, "response": reviews})])]), @"
    1 human Prompt Plan.
    1 plan (proposed plan) 1. Floats.
    1 human MidTurn No floats.
    1 plan (proposed plan) 1. Pence.
    1 human MidTurn Cents.
    1 plan (proposed plan) 1. Cents.
    1 plan (approved plan) 1. Cents.
    ");
}

#[test]
fn cursors_plan_is_proposed_while_it_waits_for_review() {
    let call = json!({"name": "create_plan", "status": "running", "params": json!({"plan": "1. Cents."}).to_string()});
    let events = cursor::in_editor(&[json!({"type": 2, "toolFormerData": call})]);
    assert_eq!(without_calls(&events), "1 plan (proposed plan) 1. Cents.\n");
}
