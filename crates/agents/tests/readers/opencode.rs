use insta::assert_snapshot;
use rusqlite::{Connection, params};
use serde_json::{Value, json};

use crate::Home;

const SESSION: &str = "(id, parent_id, directory DEFAULT '/shop', title, revert, time_created DEFAULT 0, time_updated DEFAULT 0)";

pub(crate) fn store(home: &Home) -> Connection {
    let tables = format!(
        "CREATE TABLE session {SESSION}; CREATE TABLE message (id, session_id, time_created, time_updated, data);
         CREATE TABLE part (id, message_id, time_created, time_updated, data); INSERT INTO session (id) VALUES ('ses_a'), ('ses_b')"
    );
    home.database(".local/share/opencode/opencode.db", &tables)
}

/// Ids count down, as they do once their clock has wrapped around.
pub(crate) fn add(store: &Connection, session: &str, number: i64, message: Value, parts: &[Value]) {
    let id = format!("{session}{}", 100 - number);
    store
        .execute(
            "INSERT INTO message VALUES (?, ?, ?3, ?3, ?4)",
            params![id, session, number, message.to_string()],
        )
        .expect("it fits");
    for (index, part) in (0..).zip(parts) {
        store
            .execute(
                "INSERT INTO part VALUES (?, ?, ?3, ?3, ?4)",
                params![index, id, number, part.to_string()],
            )
            .expect("it fits");
    }
}

pub(crate) fn say(store: &Connection, session: &str, number: i64, text: &str) {
    add(store, session, number, json!({"role": "user"}), &[json!({"type": "text", "text": text})]);
}

fn tool(name: &str, state: Value) -> Value {
    json!({"type": "tool", "tool": name, "callID": name, "state": state})
}

/// An export of 2.x, whose session is now in this folder.
pub(crate) fn export(folder: &str, entries: &[Value]) -> Value {
    json!({"info": {"id": "ses_1", "location": {"directory": folder}}, "messages": entries})
}

/// An entry of 2.x with one completed call.
pub(crate) fn called(name: &str, input: Value, output: &str, metadata: Value) -> Value {
    let state = json!({"status": "completed", "input": input, "content": [{"text": output}], "metadata": metadata});
    json!({"type": "assistant", "content": [{"type": "tool", "id": input.to_string(), "name": name, "state": state}]})
}

#[test]
fn refusals_limits_own_commands_and_a_pending_undo_are_told_apart() {
    let home = Home::new();
    let store = store(&home);
    let assistant = json!({"role": "assistant"});
    say(&store, "ses_a", 1, r#""Call it \"cart\" please""#);
    let patch = json!({"patchText": "*** Begin Patch\n*** Delete File: old.rs\n*** End Patch"});
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: not that one";
    let calls = [
        tool("apply_patch", json!({"status": "completed", "input": patch, "output": "Done"})),
        tool("edit", json!({"status": "error", "input": {"filePath": "a.rs"}, "error": refusal})),
        tool("bash", json!({"status": "running", "input": {"command": "make"}})),
    ];
    add(&store, "ses_a", 2, assistant.clone(), &calls);
    add(
        &store,
        "ses_a",
        3,
        json!({"role": "assistant", "error": {"name": "APIError", "data": {"message": "Slow down", "statusCode": 429}}}),
        &[],
    );
    add(
        &store,
        "ses_a",
        4,
        json!({"role": "user"}),
        &[
            json!({"type": "text", "synthetic": true, "text": "The following tool was executed by the user"}),
        ],
    );
    add(
        &store,
        "ses_a",
        5,
        assistant,
        &[tool(
            "bash",
            json!({"status": "completed", "input": {"command": "ls"}, "metadata": {"exit": 2}}),
        )],
    );
    say(&store, "ses_a", 6, "Undone.");
    store.execute(r#"UPDATE session SET revert = '{"messageID": "ses_a94"}'"#, []).unwrap();
    assert_snapshot!(home.read("opencode:ses_a").0, @r#"
    1 human Prompt Call it "cart" please
    2 call -old.rs
    2 result (ok) Done
    2 call +a.rs
    2 result (not run) The user rejected permission to use this specific tool call with the following feedback: not that one
    2 human MidTurn not that one
    2 call $ make
    3 notice (limit) Slow down
    5 [UserShell] call $ ls
    5 [UserShell] result (exit 2)
    6 [Rewound] human Prompt Undone.
    "#);
    assert_eq!(home.names(), ["opencode:ses_a"]);
}

#[test]
fn a_session_that_both_generations_have_is_read_from_the_one_that_went_on() {
    let home = Home::new();
    let store = store(&home);
    say(&store, "ses_a", 1, "First.");
    let second = format!(
        r#"CREATE TABLE session_v2 {SESSION}; CREATE TABLE session_message (id, session_id, type, seq, time_updated, data);
           INSERT INTO session_v2 (id) VALUES ('ses_a'); INSERT INTO session_message VALUES ('m', 'ses_a', 'user', 4, 5, '{{"text": "Second."}}')"#
    );
    store.execute_batch(&second).unwrap();
    assert_eq!(
        (home.names().len(), &*home.read("opencode:ses_a").0),
        (1, "1 human Prompt Second.\n")
    );
    say(&store, "ses_a", 9, "First again.");
    assert!(home.read("opencode:ses_a").0.ends_with("2 human Prompt First again.\n"));
}

#[test]
fn a_file_per_record_is_read_in_order_of_time_and_a_torn_one_costs_its_line() {
    let home = Home::new();
    let write = |path: &str, text: String| {
        home.write(&format!(".local/share/opencode/storage/{path}.json"), text)
    };
    write(
        "session/p/ses_a",
        json!({"id": "ses_a", "projectID": "p", "directory": "/shop"}).to_string(),
    );
    for (id, time, text) in [("msg_b", 1, "One."), ("msg_a", 2, "Two.")] {
        write(
            &format!("message/ses_a/{id}"),
            format!("{:#}", json!({"role": "user", "time": {"created": time}})),
        );
        write(&format!("part/{id}/prt"), json!({"type": "text", "text": text}).to_string());
    }
    write("message/ses_a/msg_0", r#"{"role": "us"#.into());
    let (events, parsed) = home.read("opencode:ses_a");
    assert_eq!(
        (&*events, parsed.diagnostics.damaged_lines),
        ("1 human Prompt One.\n2 human Prompt Two.\n", 1)
    );
}
