//! Which sessions belong to a project.

use std::fs;

use serde_json::json;

use crate::story::{Story, number};
use crate::world::World;

pub(crate) const TIME: &str = "2026-01-01T00:00:00Z";

/// Every such repository has the very same first commit.
pub(crate) fn repository(world: &World, folder: &str) {
    world.git(folder, TIME, &["init", "-q"]);
    world.git(folder, TIME, &["commit", "-q", "--allow-empty", "-m", "Start"]);
}

#[test]
fn clones_are_one_project_and_namesakes_are_two() {
    let world = World::new();
    for folder in ["a/shop", "b/shop", "c", "d"] {
        repository(&world, folder);
    }
    world.git("", TIME, &["clone", "-q", "a/shop", "second"]);
    world.git("", TIME, &["clone", "-q", "second", "third"]);
    world.git("c", TIME, &["remote", "add", "origin", "git@example.com:acme/api.git"]);
    world.git("d", TIME, &["remote", "add", "origin", "https://example.com/acme/api"]);
    for (number, folder) in (1..).zip(["a/shop/src", "b/shop", "third", "c", "d"]) {
        world.story(number, folder).user("Feed the walrus.").save();
    }
    assert_eq!(
        [world.listed("a/shop"), world.listed("second"), world.listed("b/shop"), world.listed("c")],
        [vec![3, 1], vec![3, 1], vec![2], vec![5, 4]]
    );
    assert_eq!(world.hits(&["-C", "second", "walrus"]), ["3:1", "1:1"]);
}

#[test]
fn a_project_keeps_its_sessions_through_a_rename_and_a_removed_worktree() {
    let world = World::new();
    repository(&world, "shop");
    world.git("shop", TIME, &["worktree", "add", "-q", "../side"]);
    world.write("shop/cart.py", "");
    let story = world.story(1, "shop").user("Fix the cart.").edit("cart.py", "", "x").save();
    world.story(2, "side").user("Fix the tax.").save();
    world.json(&["-C", "shop", "scan"]);
    world.git("shop", TIME, &["worktree", "remove", "../side"]);
    fs::rename(world.home.join("shop"), world.home.join("store")).unwrap();
    story.agent("Done.").save();
    assert_eq!(world.listed("store"), [2, 1]);
    assert_eq!(
        world.json(&["-C", "store", "handoff"])["repository"]["files"].as_object().unwrap().len(),
        1
    );
    assert_eq!(
        world.json(&["-C", "store", "blame", "cart.py"])["sessions"].as_array().unwrap().len(),
        1
    );

    world.git("shop", "2026-02-02T00:00:00Z", &["init", "-q"]);
    world.git("shop", "2026-02-02T00:00:00Z", &["commit", "-q", "--allow-empty", "-m", "Another"]);
    assert_eq!((world.listed("shop"), world.listed("store")), (vec![], vec![2, 1]));
}

#[test]
fn a_recorded_remote_places_a_session_whose_folder_was_never_seen() {
    let world = World::new();
    repository(&world, "shop");
    world.git("shop", TIME, &["remote", "add", "origin", "git@example.com:acme/shop.git"]);
    let id = "00000001-0000-7000-8000-000000000000";
    let header = json!({"type": "session_meta", "payload": {"id": id, "cwd": world.home.join("old"), "git": {"repository_url": "https://example.com/acme/shop"}}});
    let prompt = json!({"type": "event_msg", "payload": {"type": "user_message", "message": "Fix the cart."}});
    world.write(
        &format!(".codex/sessions/rollout-2026-07-01T00-00-00-{id}.jsonl"),
        format!("{header}\n{prompt}\n"),
    );
    assert_eq!(world.listed("shop"), [1]);
}

#[test]
fn work_is_found_from_where_it_landed() {
    let world = World::new();
    for folder in ["code/shop", "code/sdk", "code/blog"] {
        repository(&world, folder);
    }
    world.write("code/shop/cart.py", "");
    let above = world.story(3, "code").user("Feed the walrus.").save();
    world.story(1, "code/sdk").user("Wash the walrus.").edit("../shop/api.py", "", "x").save();
    world.story(2, "code/blog").user("Draw the walrus.").save();
    assert_eq!(world.listed("code/shop"), [1]);
    assert_eq!(world.count("SELECT count(*) FROM sessions"), 1, "other projects were archived");

    above.edit("shop/cart.py", "", "x").save();
    assert_eq!(world.hits(&["-C", "code/shop", "walrus"]).len(), 2);
    assert_eq!((world.listed("code/shop"), world.listed("code/sdk")), (vec![3, 1], vec![1]));
    assert!(
        world.json(&["-C", "code/shop", "handoff"])["repository"]["files"]["shop/cart.py"]
            .is_string()
    );
}

/// A session that commits `src/cart.py` in this folder, and is told what git really prints.
fn committing(world: &World, number: u32, folder: &str, command: &str) -> Story {
    world.write(&format!("{folder}/src/cart.py"), number.to_string());
    world.git(folder, TIME, &["add", "."]);
    world.git(folder, "2026-06-01T12:00:00Z", &["commit", "-q", "-m", "Fix the cart"]);
    let format = if command.contains("git log") { "%h %s" } else { "[main %h] %s" };
    let log = ["-C", folder, "log", "-1", &format!("--format={format}")];
    let printed = String::from_utf8(world.command("git").args(log).output().unwrap().stdout);
    let story = world.story(number, folder).user("Feed the walrus.").edit("src/cart.py", "", "x");
    story.run(command, &printed.unwrap()).agent("Done.").save()
}

const COMMIT: &str = "git commit -am 'Fix the cart'";

#[test]
fn a_commit_shows_whose_a_session_is_whose_folder_was_gone_before_the_first_scan() {
    for first in [&["-C", "store", "list"][..], &["scan", "--all"], &["-C", "blog", "scan"]] {
        let world = World::new();
        repository(&world, "shop");
        world.git("blog", "2026-01-02T00:00:00Z", &["init", "-q"]);
        world.git("shop", TIME, &["worktree", "add", "-q", "../side"]);
        committing(&world, 1, "side", COMMIT);
        committing(&world, 2, "side", "git commit -qam 'Fix the cart' && git log --oneline -1");
        let renamed = committing(&world, 3, "shop", COMMIT);
        world.story(4, "side").user("Wash the walrus.").save();
        world.git("shop", TIME, &["worktree", "remove", "../side"]);
        fs::rename(world.home.join("shop"), world.home.join("store")).unwrap();

        world.json(first);
        assert!(world.listed("blog").is_empty());
        // Starting git for each adoption may use up the time that one `list` spends archiving.
        assert_eq!(world.hits(&["-C", "store", "walrus"]).len(), 3, "after {first:?}");
        assert_eq!(world.listed("store"), [3, 2, 1]);
        assert_eq!(world.count("SELECT count(*) FROM lost"), 0);
        let handoff = world.json(&["-C", "store", "handoff"]);
        assert_eq!(number(&handoff["session"]), 3);
        assert!(handoff["repository"]["files"]["src/cart.py"].is_string(), "{handoff}");
        let blame = world.json(&["-C", "store", "blame", "src/cart.py"]);
        assert_eq!(blame["sessions"].as_array().unwrap().len(), 3);

        // It stays adopted as it grows, and a newcomer at its path does not get it.
        renamed.user("And the seal.").save();
        world.git("shop", "2026-02-02T00:00:00Z", &["init", "-q"]);
        world.git("shop", "2026-02-02T00:00:00Z", &["commit", "-q", "--allow-empty", "-m", "New"]);
        assert_eq!(world.hits(&["-C", "store", "seal"]).len(), 1);
        assert!(world.listed("shop").is_empty());
    }
}

#[test]
fn a_project_does_not_get_the_sessions_of_its_template_or_archive_those_of_others() {
    let world = World::new();
    for folder in ["template", "other"] {
        repository(&world, folder);
    }
    committing(&world, 1, "template", COMMIT);
    committing(&world, 2, "other", COMMIT);
    world.git("", "2026-07-01T00:00:00Z", &["clone", "-q", "template", "shop"]);
    world.git("shop", TIME, &["remote", "remove", "origin"]);
    for folder in ["template", "other"] {
        fs::remove_dir_all(world.home.join(folder)).unwrap();
    }
    world.json(&["-C", "shop", "scan"]);
    assert!(world.listed("shop").is_empty());
    assert_eq!(world.count("SELECT count(*) FROM sessions WHERE name LIKE 'claude:00000002%'"), 0);

    world.json(&["scan", "--all"]);
    assert!(world.listed("shop").is_empty() && world.store_holds("] Fix the cart"));
    world.json(&["forget", "claude:00000001", "claude:00000002", "--yes"]);
    assert!(!world.store_holds("] Fix the cart"));
}
