use insta::assert_snapshot;
use serde_json::json;

use crate::{events, jsonl, read_bytes};

#[test]
fn every_record_type_is_read() {
    assert_snapshot!(events(&[
        json!({"type": "session", "format": "segue.generic/1", "id": "a", "cwd": "/shop"}),
        json!({"type": "Human", "text": "Fix it."}),
        json!({"type": "plan", "steps": [{"text": "Look", "status": "done"}]}),
        json!({"type": "edit", "path": "a.rs", "deleted": true}),
        json!({"type": "rewind", "to_line": 4}),
        json!({"type": "tool", "name": "fetch", "failed": true}),
        json!({"type": "compaction", "text": "So far."}),
        json!({"type": "command", "command": "make"}),
        json!({"type": "stop", "reason": "limit"}),
    ]), @"
    2 human Prompt Fix it.
    3 plan [x] Look
    4 [Rewound] call -a.rs
    4 [Rewound] result (ok)
    6 call fetch
    6 result (failed)
    7 compaction So far.
    8 call $ make
    9 notice (limit)
    ");
}

#[test]
fn times_are_read_in_their_usual_spellings() {
    for time in [
        json!("2026-01-01T01:00:00+01:00"),
        json!("2026-01-01 00:00"),
        json!(1_767_225_600),
        json!(1_767_225_600_000u64),
    ] {
        let (_, parsed) =
            read_bytes(jsonl(&[json!({"type": "human", "text": "Hi", "time": time})]));
        assert_eq!(parsed.header.updated.unwrap().to_string(), "2026-01-01T00:00:00Z");
    }
}
