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

    assert_eq!(world.json(&["forget", "--yes", "00000001", "--dry-run"])["done"], false);
    assert_eq!(world.listed("."), [2, 1]);
    assert_eq!(world.json(&["forget", "--yes", "00000001"])["done"], true);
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
    assert_eq!(world.segue(&["forget", "--yes", "--project", "shop"]).code, 3);
    assert_eq!(world.segue(&["forget", "--yes", "--project", "nothing"]).code, 3);
    fs::remove_dir(world.home.join("a/gone")).unwrap();
    for project in ["a/shop", "blog", "a/gone"] {
        assert_eq!(
            world.json(&["forget", "--yes", "--project", project])["sessions"]
                .as_array()
                .unwrap()
                .len(),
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
            .segue(&["forget", "--yes", "--before", "2026-02-01"])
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
    let forgetting = world.json(&["forget", "--yes", "aaaa"]);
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
        assert_eq!(world.segue(&["-C", "shop", "forget", "--yes", "--project", name]).code, code);
    }
    assert_eq!(world.listed("shop"), [1]);
}

#[test]
fn deleting_the_database_brings_no_forgotten_session_back() {
    let world = World::new();
    world.story(1, "").user("Feed the walrus.").save();
    world.story(2, "").user("Wash the walrus.").save();
    world.json(&["forget", "--yes", "00000001"]);
    std::fs::remove_file(world.store().join("segue.db")).unwrap();
    world.json(&["scan"]);
    assert_eq!(world.hits(&["walrus"]), ["2:1"]);
}

#[test]
fn without_a_terminal_nothing_is_destroyed_unless_told_yes() {
    let world = World::with_shop();
    world.story(1, "shop").ago(60).user("Feed the walrus.").save();
    let id = world.remember("shop", &["The narwhal is shy."]);
    world.at("shop", &["memory", "resolve", &id]);
    for (arguments, named) in [
        (&["forget", "00000001"][..], "1 session (claude:00000001)"),
        (&["forget", "--project", ".", "--json"], "1 session (claude:00000001)"),
        (&["memory", "forget", &id], "narwhal"),
        (&["memory", "prune", "--before", "0d"], "narwhal"),
    ] {
        let output = world.fed(&[], &[&["-C", "shop"], arguments].concat(), b"y\n");
        assert_eq!((output.code, &*output.stdout), (2, ""), "{arguments:?}");
        assert!(output.stderr.contains(named) && output.stderr.contains("add --yes"));
    }
    assert_eq!(world.listed("shop"), [1]);
    assert_eq!(world.remembered("shop", &["--status", "all"]), ["The narwhal is shy."]);
}

#[test]
fn the_cut_off_is_always_shown_and_never_guessed() {
    let world = World::new();
    world.story(1, "shop").ago(60).user("Feed the walrus.").save();
    let said = |arguments: &[&str]| world.transcript(arguments);
    for command in [&["forget"][..], &["memory", "prune"]] {
        let refused = said(&[command, &["--before", "6M", "--yes"]].concat());
        assert!(refused.contains("6m for minutes, or 6mo") && refused.ends_with("[exit 2]"));
        let months = said(&[command, &["--before", "6mo", "--yes"]].concat());
        assert!(months.contains("2026-06-25 09:00 UTC"), "{months}");
    }
    let plan = world.json(&["forget", "--before", "6m", "--dry-run"]);
    assert_eq!(plan["before"], "2026-12-25T08:54:00Z");
    for flags in [&["--dry-run"][..], &[], &["--yes"]] {
        let minutes = said(&[&["forget", "--before", "6m"], flags].concat());
        assert!(minutes.contains("00000001) last active before 2026-12-25 08:54 UTC"), "{minutes}");
    }
}
