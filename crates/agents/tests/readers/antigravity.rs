use insta::assert_snapshot;
use rusqlite::params;
use serde_json::{Value, json};

use crate::{Home, events};

const ROOT: &str = ".gemini/antigravity-cli";

pub(crate) fn step(index: u8, source: &str, kind: &str, content: &str) -> Value {
    json!({"step_index": index, "source": source, "type": kind, "status": "DONE", "content": content})
}

pub(crate) fn call(index: u8, name: &str, arguments: Value) -> Value {
    json!({"step_index": index, "source": "MODEL", "type": "PLANNER_RESPONSE", "tool_calls": [{"name": name, "args": arguments}]})
}

/// A field of a protocol buffer that holds fewer than 128 bytes.
fn field(number: u16, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let key = number << 3 | 2;
    let bytes = bytes.as_ref();
    let key = if key < 128 { vec![key as u8] } else { vec![key as u8 | 128, (key >> 7) as u8] };
    [&key[..], &[bytes.len() as u8], bytes].concat()
}

#[test]
fn results_find_their_calls_though_steps_are_missing_late_and_in_the_background() {
    let running = json!({"step_index": 10, "source": "MODEL", "type": "RUN_COMMAND", "status": "RUNNING", "content": "Task: c/task-10"});
    let records = [
        step(
            0,
            "USER_EXPLICIT",
            "USER_INPUT",
            "<USER_REQUEST>\nFix it.\n</USER_REQUEST>\n<ADDITIONAL_METADATA>Never.</ADDITIONAL_METADATA>",
        ),
        call(1, "run_command", json!({"CommandLine": "\"make\"", "WaitMsBeforeAsync": "500"})),
        step(3, "MODEL", "RUN_COMMAND", "Created At: then\n\tThe command failed with exit code: 2"),
        step(2, "SYSTEM", "CHECKPOINT", "{{ CHECKPOINT 0 }} Truncated."),
        call(4, "write_to_file", json!({"TargetFile": "/w/never-ended.rs"})),
        step(7, "MODEL", "CODE_ACTION", "Written."),
        call(
            6,
            "write_to_file",
            json!({"TargetFile": "/h/.gemini/antigravity/brain/c/task.md", "CodeContent": "- [x] One\n- [/] Two"}),
        ),
        call(9, "run_command", json!({"CommandLine": "make test"})),
        running,
        step(
            11,
            "SYSTEM",
            "SYSTEM_MESSAGE",
            "Task id \"c/task-10\" finished with result:\nThe command exited with code 1.",
        ),
        step(12, "SYSTEM", "ERROR_MESSAGE", "You have exhausted your capacity."),
    ];
    assert_snapshot!(events(&records), @"
    1 human Prompt Fix it.
    2 call $ make
    3 result (exit 2) The command failed with exit code: 2
    5 call +/w/never-ended.rs
    6 result (ok) Written.
    7 call write_to_file
    7 plan [x] One⏎[~] Two
    8 call $ make test
    9 result (running) Task: c/task-10
    10 result (exit 1) The command exited with code 1.
    11 notice (limit) You have exhausted your capacity.
    ");
    let mut ids = Vec::new();
    let home = Home::new();
    home.write("t.jsonl", crate::jsonl(&records));
    let mut collect = |event: segue_session::Event<'_>| {
        if let segue_session::Kind::Call { id, .. } | segue_session::Kind::Result { id, .. } =
            event.kind
        {
            ids.push(id);
        }
        std::ops::ControlFlow::Continue(())
    };
    segue_agents::read(&segue_agents::Transcript::at(&home.path("t.jsonl")).unwrap(), &mut collect)
        .unwrap();
    let firsts = ids.iter().map(|id| ids.iter().position(|other| other == id).unwrap());
    assert_eq!(Vec::from_iter(firsts), [0, 0, 2, 3, 3, 5, 5, 5]);
}

#[test]
fn the_database_gives_the_folder_and_stands_in_for_a_missing_transcript() {
    let home = Home::new();
    let tables = "CREATE TABLE trajectory_meta (id); CREATE TABLE steps (idx, step_payload); CREATE TABLE trajectory_metadata_blob (id, data)";
    let database = home.database(&format!("{ROOT}/conversations/c1.db"), tables);
    let about = field(1, [field(1, "file:///w/app"), field(4, "main")].concat());
    database.execute("INSERT INTO trajectory_metadata_blob VALUES ('main', ?)", [about]).unwrap();
    let steps = [
        [vec![8, 14], field(19, field(2, "Fix it."))].concat(),
        [
            vec![8, 15],
            field(
                20,
                field(
                    7,
                    [field(2, "run_command"), field(3, r#"{"CommandLine": "make"}"#)].concat(),
                ),
            ),
        ]
        .concat(),
        [vec![8, 132, 1], field(140, field(2, field(1, "The command exited with code 2.")))]
            .concat(),
        vec![255],
    ];
    for (index, payload) in (0..).zip(steps) {
        database.execute("INSERT INTO steps VALUES (?, ?)", params![index, payload]).unwrap();
    }
    let (events, parsed) = home.read("antigravity:c1");
    assert_eq!(
        events,
        "1 human Prompt Fix it.\n2 call $ make\n3 result (exit 2) The command exited with code 2.\n"
    );
    assert_eq!(parsed.diagnostics.damaged_lines, 1);
    for name in ["transcript", "transcript_full"] {
        home.write(
            &format!("{ROOT}/brain/c1/.system_generated/logs/{name}.jsonl"),
            step(0, "USER_EXPLICIT", "USER_INPUT", name),
        );
    }
    let (events, parsed) = home.read("antigravity:c1");
    assert_eq!(
        (&*events, parsed.header.cwd.as_deref()),
        ("1 human Prompt transcript_full\n", Some("/w/app"))
    );
}

#[test]
fn an_encrypted_conversation_is_its_artifacts_and_says_that_it_is_partial() {
    let home = Home::new();
    home.write(&format!("{ROOT}/conversations/c1.pb"), "\u{1}\u{2}");
    home.write(
        &format!("{ROOT}/brain/c1/task.md"),
        "# Retries\r\n\r\n- [x] One <!-- id: 0 -->\r\n  - [ ] Two\r\n",
    );
    home.write(&format!("{ROOT}/brain/c1/task.md.metadata.json"), json!({"summary": "The tasks."}));
    home.write(
        &format!("{ROOT}/history.jsonl"),
        json!({"workspace": "/w/app", "conversationId": "c1"}),
    );
    let (events, parsed) = home.read("antigravity:c1");
    assert_eq!(events, "2 assistant The tasks.\n2 plan [x] One⏎[ ] Two\n");
    assert!(
        parsed.diagnostics.gaps[0].contains("partial")
            && parsed.header.cwd.as_deref() == Some("/w/app")
    );
}
