use std::fs;

use serde_json::json;

use crate::world::{World, each, project_file};

const BEFORE: &str = "2026-01-01T00:00:00Z";
const DURING: &str = "2026-01-02T00:00:00Z";
const AFTER: &str = "2026-01-03T00:00:00Z";

/// A repository in which each of a session's files has met another fate, and is named for it.
pub(crate) fn fates() -> World {
    let world = World::new();
    let write = |name: &str, time: &str| {
        let file = fs::File::options()
            .append(true)
            .open(world.write(&format!("shop/{name}"), time))
            .expect("it was written");
        file.set_modified(
            time.parse::<jiff::Timestamp>()
                .expect("it is a time")
                .try_into()
                .expect("it is after 1970"),
        )
        .expect("it is ours");
    };
    let commit = |time: &str, names: &[&str]| {
        names.iter().for_each(|name| write(name, time));
        world.git("shop", time, &["add", "."]);
        world.git("shop", time, &["commit", "-m", time]);
    };
    world.git("shop", BEFORE, &["init"]);
    world.write("shop/.gitignore", "ignored\n");
    commit(BEFORE, &["unchanged", "dirty"]);
    commit(DURING, &["committed", "changed_since", "ignored"]);
    commit(AFTER, &["changed_since"]);
    write("dirty", DURING);
    write("dirty_changed_since", AFTER);
    write("by another hand", AFTER);
    let files = [
        "unchanged",
        "dirty",
        "committed",
        "changed_since",
        "ignored",
        "dirty_changed_since",
        "gone",
    ];
    world.session('1', "shop", DURING, &files);
    world
}

#[test]
fn each_file_is_compared_with_git() {
    let world = fates();
    let index = fs::read(world.home.join("shop/.git/index")).unwrap();
    let handoff = world.json(&["handoff", "-C", "shop"]);
    let repository = &handoff["repository"];
    let files = repository["files"].as_object().unwrap();
    assert_eq!(files.len(), 7);
    files.iter().for_each(|(name, state)| assert_eq!(state, name));
    assert_eq!(
        (&repository["branch"], &repository["other_dirty"]),
        (&json!("main"), &json!(["by another hand"]))
    );
    assert!(handoff["markdown"].as_str().unwrap().contains("; 1 commit since the session."));
    assert_eq!(
        fs::read(world.home.join("shop/.git/index")).unwrap(),
        index,
        "git must change nothing"
    );
}

#[test]
fn git_does_not_vouch_for_what_it_cannot_see() {
    let world = fates();
    world.git("shop", AFTER, &["worktree", "add", "inner"]);
    // `committed` was edited again after its commit, and that edit is no longer there.
    let path = world.session('2', "shop", "2026-01-02T12:00:00Z", &["inner/dirty", "committed"]);
    let start = fs::read_to_string(&path).unwrap().replacen("2026-01-02T12", "2026-01-01T12", 1);
    fs::write(path, start).unwrap();
    assert_eq!(
        world.json(&["handoff", "2222"])["repository"]["files"],
        json!({"committed": "unchanged"})
    );
}

#[test]
fn the_repository_is_checked_after_the_sessions_subfolder_is_deleted() {
    let world = fates();
    world.session('2', "shop/old", DURING, &["../dirty"]);
    assert_eq!(world.json(&["handoff", "2222"])["repository"]["branch"], "main");
}

#[test]
fn a_missing_git_is_said_and_is_no_error() {
    let output = fates().segue_with(&[("PATH", "")], &["handoff", "-C", "shop"]);
    assert!(
        output.code == 0 && output.stdout.contains("not checked: git could not be run"),
        "{}",
        output.stdout
    );
}

#[test]
fn json_follows_the_contract_at_any_budget() {
    let sample = project_file("samples/usage-limit.jsonl");
    let handoff = World::new().json(&["handoff", sample.to_str().unwrap(), "--budget", "300"]);
    let real_count = tiktoken_rs::o200k_base_singleton()
        .encode_ordinary(handoff["markdown"].as_str().unwrap())
        .len();
    assert!(real_count <= 300 && handoff["tokens"] == real_count);
    assert_eq!(handoff["schema"], "segue.handoff/1");
    assert_eq!(handoff["session"], "claude:5e9e0000-7a11-4c0d-9e55-0123456789ab");
    assert_eq!((&handoff["ending"], &handoff["running"]), (&json!("limit"), &json!(false)));
    assert_eq!(each(&handoff["requests"], "line"), json!([15, 20]));
    assert_eq!(each(&handoff["rules"], "line"), json!([1, 20]));
    assert_eq!(
        each(&handoff["files"], "path"),
        json!(["src/export.rs", "src/credit.rs", "src/main.rs"])
    );
    assert_eq!(each(&handoff["claims"], "verdict"), json!(["outdated"]));
    assert_eq!(
        (each(&handoff["checks"], "command"), each(&handoff["checks"], "status")),
        (json!(["cargo test"]), json!(["failed"]))
    );
}

#[test]
fn a_subagents_edits_are_credited_to_its_parent() {
    let world = World::captured();
    let path = world.home.join(".claude/projects/shop/aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa/subagents/agent-aac82bd0fbe1b480c.jsonl");
    fs::write(
        &path,
        fs::read_to_string(&path)
            .unwrap()
            .replace("git grep", "sed -i s/a/b/ callers.py && git grep"),
    )
    .unwrap();
    let handoff = world.json(&["handoff", "aaaa"]);
    assert_eq!(each(&handoff["files"], "path"), json!(["cart.py", "coupons.py", "callers.py"]));
    assert!(
        handoff["markdown"]
            .as_str()
            .unwrap()
            .contains("callers.py (claude:agent-aac82bd0fbe1b480c L")
    );
}

#[test]
fn a_session_that_wrote_a_moment_ago_may_be_running() {
    let world = World::new();
    world.write(
        "a.jsonl",
        r#"{"type":"human","time":"2026-12-25T08:59:50Z","text":"Start the work."}"#,
    );
    assert_eq!(world.json(&["handoff", "a.jsonl"])["running"], true);
}

#[test]
fn a_pasted_handoff_is_not_the_users_words() {
    let world = World::captured();
    let pasted = format!("Carry on.\n\n{}", world.segue(&["handoff", "aaaa"]).stdout);
    world.write("next.jsonl", json!({"type": "human", "text": pasted}).to_string());
    let handoff = world.json(&["handoff", "next.jsonl", "--out", "saved"]);
    assert_eq!(each(&handoff["requests"], "text"), json!(["Carry on."]));
    assert_eq!(
        (each(&handoff["rules"], "session"), each(&handoff["rules"], "line")),
        (json!(["claude:aaaaaaaa-aaaa-4aaa-8aaa-aaaaaaaaaaaa"]), json!([6]))
    );
    assert_eq!(world.segue(&["verify", "saved", "--strict"]).code, 0);

    let (cut_short, _) = pasted.split_once("End of handoff").unwrap();
    world.write("next.jsonl", json!({"type": "human", "text": cut_short}).to_string());
    assert_eq!(world.json(&["handoff", "next.jsonl"])["rules"], handoff["rules"]);
}

#[cfg(target_os = "linux")]
#[test]
fn copy_goes_to_the_clipboard_program() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::captured();
    let fake = world.write("bin/wl-copy", "#!/bin/sh\ncat > \"$HOME/clipboard\"\n");
    fs::set_permissions(fake, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap());
    let output = world.segue_with(&[("PATH", &path)], &["handoff", "aaaa", "--copy"]);
    assert_eq!(fs::read_to_string(world.home.join("clipboard")).unwrap(), output.stdout);
}

#[test]
fn an_error_that_was_got_past_is_told_once_and_as_history() {
    let world = World::new();
    let (old, new) = ("error: no module named quince found", "error: the kumquat table is missing");
    let story = world.story(1, "shop").user("Mend the build.").fail("make", old).fail("make", old);
    story.fail("make", new).agent("Stuck.").save();
    let handoff = world.segue(&["handoff", "00000001"]).stdout;
    let (current, earlier) = handoff.split_once("## Errors on the way").unwrap();
    assert!(current.contains(new) && !current.contains(old) && !earlier.contains(new), "{handoff}");
    assert!(earlier.matches(old).count() == 1 && earlier.contains("- L4 `make`, L5"), "{handoff}");
}
