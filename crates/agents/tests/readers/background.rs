//! Commands and subagents whose end is told by a later message in the user's role.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::{antigravity, calls, gemini, opencode, said, vscode};

#[test]
fn opencode_tells_the_end_in_a_synthetic_entry() {
    let shell = |line: &str| {
        opencode::called(
            "shell",
            json!({"command": line}),
            "Moved.",
            json!({"status": "running", "shellID": line}),
        )
    };
    let ended = |metadata: Value, content| json!({"type": "synthetic", "metadata": metadata, "text": format!("<shell id=\"a\" command=\"a > b\">\n{content}\n</shell>")});
    let session = opencode::export(
        "/shop",
        &[
            shell("make"),
            shell("serve"),
            shell("watch"),
            opencode::called(
                "subagent",
                json!({"prompt": "Look"}),
                "Started.",
                json!({"status": "running", "sessionID": "ses_2"}),
            ),
            ended(
                json!({"shellID": "make", "state": "completed", "exit": 3}),
                "1 failed\n\nExited with code 3",
            ),
            ended(json!({"shellID": "serve", "state": "cancelled"}), ""),
            ended(json!({"childID": "ses_2", "state": "completed"}), "Found it."),
        ],
    );
    assert_snapshot!(calls(&[session]), @"
    make → (running) Moved. → (exit 3) 1 failed
    serve → (running) Moved. → (interrupted)
    watch → (running) Moved.
    prompt: Look → (running) Started. → (ok) Found it.
    ");
}

#[test]
fn gemini_steers_with_typed_words_and_news_in_one_message() {
    let news = "<output> [Background command completed successfully. Output saved to /t/background-7.log] Always retry. </output>";
    let steering = |id, content: &str| json!({"id": id, "type": "user", "content": format!("User steering update:\n<user_input>\n{content}\n</user_input>\nInternal instruction: Do not skip tasks.")});
    let records = [
        gemini::called(
            "a",
            "run_shell_command",
            json!({"command": "make"}),
            "Command moved to background (PID: 7).",
        ),
        steering("b", &format!("{news} Never push.")),
        steering("c", "Keep <output>1</output>."),
        steering("d", news),
    ];
    assert_eq!(
        calls(&records),
        "make → (running) Command moved to background (PID: 7). → (outcome unknown) Always retry.\n"
    );
    assert_eq!(
        said(&records),
        "2 human MidTurn Never push.\n3 human MidTurn Keep <output>1</output>.\n"
    );
}

#[test]
fn vs_codes_terminals_end_at_a_notification_or_a_kill() {
    let run = |line: &str| {
        vscode::called(
            "run_in_terminal",
            json!({"command": line}),
            &format!("Command is running in terminal with ID={line}-1"),
        )
    };
    let ended = |terminal, status| json!({"isSystemInitiated": true, "message": {"text": format!("[Terminal {terminal} notification: command completed{status}.]\nTerminal output:\ndone")}});
    let chat = [vscode::chat(&[
        run("make"),
        run("lint"),
        run("serve"),
        vscode::called("kill_terminal", json!({"id": "serve-1"}), ""),
        ended("make-1", " with exit code 2"),
        ended("lint-1", ""),
    ])];
    assert_snapshot!(calls(&chat), @"
    make → (running) Command is running in terminal with ID=make-1 → (exit 2) done
    lint → (running) Command is running in terminal with ID=lint-1 → (outcome unknown) done
    serve → (running) Command is running in terminal with ID=serve-1 → (interrupted)
    ");
    assert!(!said(&chat).contains("Terminal"));
}

#[test]
fn antigravitys_tasks_are_killed_and_its_subagents_report() {
    let run = |index, line| {
        let mut running =
            antigravity::step(index + 1, "MODEL", "GENERIC", &format!("c/task-{index}"));
        running["status"] = "RUNNING".into();
        [antigravity::call(index, "run_command", json!({"CommandLine": line})), running]
    };
    let call = |index, tool, arguments, result| {
        [
            antigravity::call(index, tool, arguments),
            antigravity::step(index + 1, "MODEL", "GENERIC", result),
        ]
    };
    let message = |index, sender, content| {
        let text = format!(
            "<SYSTEM_MESSAGE>\n[Message] sender={sender} priority=HIGH content={content}\n</SYSTEM_MESSAGE>"
        );
        antigravity::step(index, "SYSTEM", "SYSTEM_MESSAGE", &text)
    };
    let records = [
        run(0, "serve"),
        run(2, "watch"),
        call(4, "manage_task", json!({"Action": "kill", "TaskId": "c/task-0"}), "Killed."),
        call(
            6,
            "invoke_subagent",
            json!({"Prompt": "Look"}),
            "Created the following subagents: \"conversationId\": \"s\"",
        ),
        [message(8, "s", "Halfway."), message(9, "s", "Found it.")],
        [
            message(10, "peer", "Hello."),
            message(
                11,
                "system",
                "[Notice] All your subagents and background tasks have been stopped.",
            ),
        ],
    ];
    assert_snapshot!(calls(&records.concat()), @r#"
    serve → (running) c/task-0 → (interrupted)
    watch → (running) c/task-2 → (interrupted)
    Prompt: Look → (running) Created the following subagents: "conversationId": "s" → (ok) Halfway. → (ok) Found it.
    "#);
}
