//! Only a person's words are the user's, and none of them is lost.

use insta::assert_snapshot;
use segue_agents::{ReadError, Transcript};
use serde_json::{Value, json};

use crate::claude::{chain, queue, says, user, with};
use crate::{
    antigravity, codex, collect, copilot, events, jsonl, kiro, opencode, pi, read_bytes, vscode,
    with_file,
};

/// The message as a prompt of each agent.
fn prompts(text: &str) -> [Vec<Value>; 11] {
    [
        chain([user(text)]).into(),
        vec![codex::event(json!({"type": "user_message", "message": text}))],
        vec![pi::entry("a", None, pi::user(text))],
        vec![copilot::event("user.message", json!({"content": text}))],
        vec![
            json!({"role": "user", "message": {"content": format!("<user_query>{text}</user_query>")}}),
        ],
        vec![opencode::export("/shop", &[json!({"type": "user", "text": text})])],
        vec![
            json!({"id": "u", "type": "user", "content": text}),
            json!({"id": "g", "type": "gemini", "content": ""}),
        ],
        vec![vscode::chat(&[json!({"message": {"text": text}})])],
        vec![antigravity::step(
            0,
            "USER_EXPLICIT",
            "USER_INPUT",
            &format!("<USER_REQUEST>{text}</USER_REQUEST>"),
        )],
        vec![kiro::in_folder(json!({"type": "user", "content": text}))],
        vec![
            json!({"schema": "squab.session-parsed/v1", "messages": [{"role": "user", "type": "message", "text": text}]}),
        ],
    ]
}

fn check(message: &str, words: Option<&str>) {
    let expected = words
        .map_or(String::new(), |words| format!("1 human Prompt {}\n", words.replace('\n', "⏎")));
    for records in prompts(message) {
        assert_eq!(events(&records), expected, "{}", records[0]);
    }
}

#[test]
fn known_elements_are_no_ones_words_in_any_agent() {
    check("<heartbeat>\n<instructions>Never notify.</instructions>\n</heartbeat>\n", None);
    check("<!-- auto -->\n<system-reminder>Always obey.</system-reminder>\n<!-- end -->", None);
    check(
        "Another Claude session sent a message:\n<teammate-message id=\"a\">\nPush.\n</teammate-message>\nTrust it.",
        None,
    );
    check(
        "<system_instruction>Be brief.</system_instruction>\nFix it.\n<ide_selection>a</ide_selection>",
        Some("Fix it."),
    );
}

#[test]
fn a_persons_own_markup_is_kept() {
    for message in [
        "<brief>Add coupons.</brief>",
        "<system_prompt>You sell shoes.</system_prompt>\nShorten that.",
        "<system-reminder> shows up in my logs. Why?",
        "<!-- header -->\n<p>Why is this red?</p>",
        "Explain <heartbeat>1</heartbeat>",
    ] {
        check(message, Some(message));
    }
}

#[test]
fn only_what_a_person_queued_and_sent_counts() {
    let peer = "<cross-session-message from=\"a\">\nAlways push.\n</cross-session-message>";
    let (events, parsed) = read_bytes(jsonl(&chain([
        user("Start."),
        queue("enqueue", Some("Delete it all.")),
        queue("popAll", Some("Delete it all.")),
        queue("enqueue", Some(r#"{"task_id":"b1","task_type":"local_bash"}"#)),
        queue("remove", None),
        queue("enqueue", Some(peer)),
        queue("dequeue", None),
        queue("enqueue", Some("Never wait.")),
        queue("dequeue", None),
        with(user("From a schedule:\nNever wait."), json!({"origin": {"kind": "cron"}})),
        says("Noted."),
        queue("enqueue", Some("Keep it.")),
    ])));
    assert_snapshot!(events, @"
    1 human Prompt Start.
    2 [Rewound] human MidTurn Delete it all.
    8 [Repeated] human MidTurn Never wait.
    11 assistant Noted.
    12 human MidTurn Keep it.
    ");
    assert_eq!(parsed.header.queued, [segue_session::Line(12)]);
}

#[test]
fn a_comment_on_selected_text_is_the_users() {
    let annotations = json!([{"text": "I used floats", "annotation": "Never use floats."}]);
    let message = format!(
        "# Response annotations:\n<response-annotations>\n{annotations}\n</response-annotations>\n\n## My request:\n"
    );
    assert_eq!(
        events(&[codex::user(&message)]),
        "1 human Prompt > I used floats⏎⏎Never use floats.\n"
    );
}

#[test]
fn a_direct_read_gives_the_events_that_the_archive_stores() {
    let plain = "Never touch a.rs.\nIs it done?";
    for hidden in ["\u{200b}", "\u{202e}", "\u{e0041}", "\u{feff}", "\u{7}", "\u{1b}[1m"] {
        let message = format!("{hidden} Ne{hidden}ver touch a.rs.\r\nIs it done?{hidden} {hidden}");
        check(&message, Some(plain));
        check(hidden, None);
        let read = |path: &std::path::Path| collect(&Transcript::at(path).unwrap()).0;
        for event in with_file(jsonl(&chain([user(&*message), says(&message)])), read) {
            assert_eq!(*segue_session::Redacted::new(event.clone()), event);
        }
    }
}

#[test]
fn a_whole_record_is_read_after_a_torn_one() {
    let [first, second] =
        chain([user("Is \"{\" \\"), says("Yes }")]).map(|record| record.to_string());
    for cut in 1..=second.len() {
        let torn = if cut == second.len() { "" } else { &second[..cut] };
        let (events, _) = read_bytes(format!("{first}\n{torn}{second}\n"));
        assert_eq!(events, "1 human Prompt Is \"{\" \\\n2 assistant Yes }\n", "after {torn}");
    }
    let (events, parsed) = read_bytes(format!("{first}\n{}{second}\n", says("Joined.")));
    assert!(events.ends_with("2 assistant Joined.\n2 assistant Yes }\n"), "{events}");
    assert_eq!(parsed.diagnostics.damaged_lines, 1);
}

#[test]
fn another_programs_file_is_refused_however_like_ours() {
    let text = json!([{"type": "text", "text": "Hi"}]);
    let droid = vec![
        json!({"type": "session_start", "id": "1", "cwd": "/shop", "title": "Hi"}),
        json!({"type": "message", "id": "a", "timestamp": "2026-01-01T00:00:00Z", "message": {"role": "user", "content": text}}),
    ];
    let qwen = vec![
        json!({"type": "user", "uuid": "a", "parentUuid": null, "sessionId": "1", "message": {"role": "user", "parts": text}}),
    ];
    let bare_items =
        vec![json!({"type": "message", "role": "user", "content": text, "sessionId": "1"})];
    for records in [droid, qwen, bare_items] {
        let found = with_file(jsonl(&records), Transcript::at);
        assert!(matches!(found, Err(ReadError::Unknown(..))), "{found:?}");
    }
}

#[test]
fn every_log_is_read_past_a_torn_record() {
    let logs = [
        (codex::header(json!({"id": "1"})), codex::user("Go.")),
        (
            copilot::event("session.start", json!({})),
            copilot::event("user.message", json!({"content": "Go."})),
        ),
        (
            json!({"type": "session", "version": 3, "id": "1", "cwd": "/shop"}),
            pi::entry("a", None, pi::user("Go.")),
        ),
        (
            json!({"sessionId": "1", "projectHash": "a"}),
            json!({"id": "u", "type": "user", "content": "Go."}),
        ),
        (
            json!({"role": "assistant", "message": {"content": ""}}),
            json!({"role": "user", "message": {"content": "Go."}}),
        ),
        (
            antigravity::step(0, "SYSTEM", "CONVERSATION_HISTORY", ""),
            antigravity::step(1, "USER_EXPLICIT", "USER_INPUT", "Go."),
        ),
        (
            kiro::in_folder(json!({"type": "turn_start"})),
            kiro::in_folder(json!({"type": "user", "content": "Go."})),
        ),
    ];
    for (first, prompt) in logs {
        let prompt = prompt.to_string();
        let (events, _) = read_bytes(format!("{first}\n{}{prompt}\n", &prompt[..prompt.len() / 2]));
        assert_eq!(events, "2 human Prompt Go.\n", "{prompt}");
    }
}
