use std::fs;

use serde_json::json;

use crate::story::filler;
use crate::world::World;

#[test]
fn the_text_leaves_the_disk_and_no_scan_brings_it_back() {
    let world = World::new();
    let story = world
        .story(1, "")
        .user("Mind the xylophonist.")
        .edit("xylophonist.py", "", "x")
        .run("cat log", &filler(1, 200_000))
        .save();
    world.story(2, "").user("Mind the walrus.").save();
    world.json(&["scan"]);
    let story = story.agent("The xylophonist is minded.").save();
    world.json(&["scan"]);
    assert!(world.store_holds("xylophonist") && world.count("SELECT count(*) FROM segments") > 0);

    assert_eq!(world.json(&["forget", "00000001", "--dry-run"])["done"], false);
    assert_eq!(world.listed("."), [2, 1]);
    assert_eq!(world.json(&["forget", "00000001"])["done"], true);
    assert!(!world.store_holds("xylophonist") && !world.store_holds("ylophon"));

    let story = story.user("More on the xylophonist.").save();
    world.json(&["scan", "--all"]);
    assert!(
        world
            .segue(&["scan", story.path.to_str().unwrap()])
            .stderr
            .contains("was forgotten, and stays so")
    );
    assert_eq!((world.listed("."), world.hits(&["walrus"])), (vec![2], vec!["2:1".into()]));
    assert!(
        world.hits(&["xylophonist"]).is_empty()
            && world.hits(&["--mode", "literal", "xylophonist"]).is_empty()
    );
    assert_eq!(world.segue(&["show", "00000001"]).code, 3);
    assert!(story.path.exists() && !world.store_holds("xylophonist"));
}

#[test]
fn a_project_goes_by_folder_or_by_a_name_that_only_it_has() {
    let world = World::new();
    for (number, folder) in (1..).zip(["a/shop", "b/shop", "a/blog", "a/gone"]) {
        world.story(number, folder).user("Feed the walrus.").save();
    }
    assert_eq!(world.segue(&["forget", "--project", "shop"]).code, 3);
    assert_eq!(world.segue(&["forget", "--project", "nothing"]).code, 3);
    fs::remove_dir(world.home.join("a/gone")).unwrap();
    for project in ["a/shop", "blog", "a/gone"] {
        assert_eq!(
            world.json(&["forget", "--project", project])["sessions"].as_array().unwrap().len(),
            1,
            "{project}"
        );
    }
    assert_eq!(world.hits(&["--all", "walrus"]), ["2:1"]);
}

#[test]
fn a_date_takes_what_ended_before_it_read_or_not() {
    let world = World::new();
    world.story(1, "a").at("2026-01-01T00:00:00Z").user("Feed the walrus.").save();
    world.json(&["scan", "--all"]);
    world.story(2, "b").at("2026-01-02T00:00:00Z").user("Feed the walrus.").save();
    world
        .story(3, "b")
        .at("2026-01-03T00:00:00Z")
        .user("Feed the walrus.")
        .at("2026-03-01T00:00:00Z")
        .agent("Fed.")
        .save();
    assert!(
        world
            .segue(&["forget", "--before", "2026-02-01"])
            .stderr
            .contains("1 session that began before then")
    );
    assert_eq!(world.hits(&["--all", "walrus"]), ["3:1"]);
    assert_eq!(world.segue(&["forget"]).code, 2);
}

#[test]
fn subagents_go_too_and_a_fork_that_stays_is_named() {
    let world = World::captured();
    world.json(&["scan", "--all"]);
    let forgetting = world.json(&["forget", "aaaa"]);
    assert_eq!(forgetting["sessions"][1], "claude:agent-aac82bd0fbe1b480c");
    assert_eq!(forgetting["copies"], json!(["claude:ffffffff-ffff-4fff-8fff-ffffffffffff"]));
    world.json(&["scan", "--all", "--check"]);
    assert!(world.segue(&["show", "ffff"]).stdout.contains("The discount test fails."));
}

#[test]
fn an_empty_name_or_a_subfolder_forgets_no_project() {
    let world = World::new();
    world.git("shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
    world.story(1, "shop/docs").user("Feed the walrus.").save();
    for (name, code) in [("", 3), ("docs", 2)] {
        assert_eq!(world.segue(&["-C", "shop", "forget", "--project", name]).code, code);
    }
    assert_eq!(world.listed("shop"), [1]);
}

#[test]
fn deleting_the_database_brings_no_forgotten_session_back() {
    let world = World::new();
    world.story(1, "").user("Feed the walrus.").save();
    world.story(2, "").user("Wash the walrus.").save();
    world.json(&["forget", "00000001"]);
    std::fs::remove_file(world.store().join("segue.db")).unwrap();
    world.json(&["scan"]);
    assert_eq!(world.hits(&["walrus"]), ["2:1"]);
}
