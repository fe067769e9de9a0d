//! The stores that the real agents wrote. `fixtures/README.md` tells what happened in each session.

use insta::assert_snapshot;

use crate::world::World;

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
