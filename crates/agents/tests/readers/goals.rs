//! Objectives and schedules: typed once, and repeated by the agent.

use insta::assert_snapshot;
use serde_json::json;

use crate::{Home, antigravity, codex, copilot, jsonl, said};

#[test]
fn copilots_objective_is_open_until_it_is_completed_or_deleted() {
    let message =
        |source, text| copilot::event("user.message", json!({"source": source, "content": text}));
    let changed = |operation, status| {
        copilot::event(
            "session.autopilot_objective_changed",
            json!({"operation": operation, "status": status}),
        )
    };
    assert_snapshot!(said(&[
        changed("create", "active"),
        message("autopilot-objective", "Autopilot objective: tests pass"),
        message("autopilot", ""),
        changed("update", "paused"),
        changed("update", "completed"),
        message("autopilot-objective", "Autopilot objective: docs build"),
        changed("delete", ""),
    ]), @"
    2 human Prompt /goal tests pass
    5 notice (end of goal) met
    6 human Prompt /goal docs build
    7 notice (end of goal) cleared
    ");
}

#[test]
fn copilots_wrapper_of_an_objective_is_no_title() {
    let home = Home::new();
    home.write(
        ".copilot/session-state/a/events.jsonl",
        jsonl(&[copilot::event("session.start", json!({}))]),
    );
    let title = |name| {
        home.write(".copilot/session-state/a/workspace.yaml", format!("name: '{name}'"));
        home.read("copilot:a").1.header.title
    };
    assert_eq!(title("Autopilot objective: tests pass"), None);
    assert_eq!(title("Fix tests").as_deref(), Some("Fix tests"));
}

#[test]
fn copilots_schedule_is_the_users_once_if_they_made_it() {
    let created = |origin| {
        copilot::event(
            "session.schedule_created",
            json!({"prompt": "Check the build.", "recurring": true, "origin": origin}),
        )
    };
    let run = || {
        copilot::event(
            "user.message",
            json!({"source": "schedule-1", "content": "[Scheduled prompt #1]\nCheck the build."}),
        )
    };
    assert_eq!(
        said(&[created("user"), run(), run(), created("model")]),
        "1 human Prompt /every Check the build.\n"
    );
}

#[test]
fn antigravitys_goal_ends_at_the_models_marker() {
    let user = |index, text| {
        antigravity::step(
            index,
            "USER_EXPLICIT",
            "USER_INPUT",
            &format!("<USER_REQUEST>\n{text}\n</USER_REQUEST>"),
        )
    };
    let reply = |index, text| antigravity::step(index, "MODEL", "PLANNER_RESPONSE", text);
    assert_snapshot!(said(&[
        user(0, "/goal\ntests pass"),
        reply(1, "I will write `<!-- GOAL_COMPLETE -->` then."),
        reply(2, "They pass.\n\n<!-- GOAL_COMPLETE -->\n"),
        user(3, "/goals is a route"),
    ]), @"
    1 human Prompt /goal tests pass
    2 assistant I will write `<!-- GOAL_COMPLETE -->` then.
    2 notice (end of turn)
    3 assistant They pass.
    3 notice (end of turn)
    3 notice (end of goal) met
    4 human Prompt /goals is a route
    ");
}

#[test]
fn codexs_long_objective_is_read_from_its_file() {
    let home = Home::new();
    let id = "aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa";
    let file = format!(".codex/attachments/{id}/goal-objective.md");
    home.write(&file, "Tests pass.\nNever round.");
    let objective =
        format!("Read the Codex goal objective file at /home/dev/{file} before continuing.");
    let updated = || {
        codex::event(
            json!({"type": "thread_goal_updated", "goal": {"objective": objective, "status": "active"}}),
        )
    };
    home.write(
        &format!(".codex/archived_sessions/rollout-2026-01-01T00-00-00-{id}.jsonl"),
        jsonl(&[updated(), updated()]),
    );
    assert_eq!(
        home.read(&format!("codex:{id}")).0,
        "1 human Prompt /goal Tests pass.⏎Never round.\n"
    );
}
