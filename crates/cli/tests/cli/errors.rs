use insta::assert_snapshot;

use crate::world::World;

#[test]
fn each_error_names_its_cause_and_has_its_exit_code() {
    let world = World::captured();
    world.write("empty.jsonl", "");
    world.write("notes.jsonl", "{\"note\": 1}\n");
    world.write(
        "silent.jsonl",
        "{\"type\":\"session\",\"format\":\"segue.generic/1\"}\n{\"type\":\"prompt\"}\n",
    );
    world.write("mine/handoff.md", "My own notes.");
    let runs: [&[&str]; 13] = [
        &["handoff"],
        &["handoff", "01a2abd1"],
        &["handoff", "9999"],
        &["handoff", "cursed:last"],
        &["handoff", "missing.jsonl"],
        &["handoff", "empty.jsonl"],
        &["handoff", "notes.jsonl"],
        &["handoff", "silent.jsonl"],
        &["handoff", "aaaa", "--budget", "299"],
        &["handoff", "aaaa", "--out", "mine"],
        &["show", "aaaa", "9999"],
        &["verify", "mine"],
        &["list", "--since", "01/02/2026"],
    ];
    let all = runs.map(|arguments| {
        format!("$ segue {}\n{}\n\n", arguments.join(" "), world.transcript(arguments))
    });
    assert_snapshot!("errors", all.concat());
}
