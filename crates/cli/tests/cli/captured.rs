//! The stores that the real agents wrote. `fixtures/README.md` tells what happened in each session.

use std::fs;

use insta::assert_snapshot;
use serde_json::json;

use crate::world::{World, each, fixtures};

#[test]
fn every_session_is_listed_with_its_ending() {
    assert_snapshot!("list", World::captured().transcript(&["list", "--all"]));
}

#[test]
fn every_handoff_tells_its_story_and_verifies() {
    let world = World::captured();
    let list = world.json(&["list", "--all"]);
    let sessions = list["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|session| session["session"].as_str().unwrap());
    let mut all = String::new();
    for session in sessions.chain(["codex:01a2abd1-818f", "claude:agent-aac8"]) {
        all += &(world.segue(&["handoff", session, "--out", "saved"]).stdout + "\n\n");
        let verified = world.segue(&["verify", "saved", "--strict"]);
        assert_eq!(verified.code, 0, "{}{}", verified.stdout, verified.stderr);
    }
    for injected in
        ["Team note", "Use four spaces", "Money is integer cents", "drone delivery", "to dollars"]
    {
        assert!(!all.contains(injected), "{injected}");
    }
    assert_snapshot!("handoffs", all);
}

/// Rewrites the fixture whose name has these characters in it.
fn rewrite(world: &World, name: &str, change: impl Fn(Vec<&str>) -> String) {
    let (relative, _) = fixtures()
        .find(|(relative, _)| relative.to_string_lossy().ends_with(name))
        .expect("there is such a fixture");
    let path = world.home.join(format!(".{}", relative.display()));
    let text = fs::read_to_string(&path).expect("it was copied");
    fs::write(path, change(text.lines().collect())).expect("it is ours");
}

#[test]
fn a_subagent_that_never_reported_is_still_credited() {
    let world = World::captured();
    rewrite(&world, "aac82bd0fbe1b480c.jsonl", |lines| {
        lines.join("\n").replace("git grep", "echo x > sub.py && git grep")
    });
    rewrite(&world, "aaaaaaaaaaaa.jsonl", |lines| lines[..94].join("\n"));
    assert_eq!(
        each(&world.json(&["handoff", "aaaa"])["files"], "path"),
        json!(["sub.py", "cart.py"])
    );
}

#[test]
fn a_torn_header_does_not_cost_a_thread_its_history() {
    let world = World::captured();
    let torn = |lines: Vec<&str>| format!("{}\n{}", &lines[0][..40], lines[1..].join("\n"));
    rewrite(&world, "5b7c6f4867d0.jsonl", torn);
    rewrite(&world, "ee2fd8163871.jsonl", torn);
    let thread = world.json(&["handoff", "01a2abd2"]);
    assert_eq!(each(&thread["rules"], "line"), json!([13, 26]));
    assert_eq!(each(&thread["files"], "path"), json!(["test_shipping.py", "shipping.py"]));
    assert!(
        world
            .segue(&["handoff", "01a2abd1-b883"])
            .stdout
            .contains("Incomplete: could not read its earlier history")
    );
}

#[test]
fn a_thread_that_was_rewound_and_then_left_is_listed() {
    let world = World::captured();
    rewrite(&world, "5b7c6f4867d0.jsonl", |lines| lines[0].to_owned());
    let list = world.json(&["list", "--all", "--limit", "1"]);
    assert_eq!(
        (each(&list["sessions"], "title"), each(&list["sessions"], "ending")),
        (json!(["shipping-work"]), json!(["finished"]))
    );
}

#[test]
fn a_subagent_is_not_handed_its_own_parent() {
    let world = World::captured();
    for name in ["84c95264641e.jsonl", "0d7c1c58cf4f.jsonl"] {
        rewrite(&world, name, |lines| {
            lines.join("\n").replace("\"/nowhere/shop\"", &json!(world.home).to_string())
        });
    }
    assert_eq!(world.segue(&["handoff"]).code, 0);
    assert_eq!(
        world
            .segue_with(
                &[("CODEX_THREAD_ID", "01a2abd1-818f-7160-bd13-0d7c1c58cf4f")],
                &["handoff"]
            )
            .code,
        3
    );
}
