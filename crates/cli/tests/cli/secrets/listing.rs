//! `segue secrets` says what is lying in the transcripts, and gives none of it away.

use std::fs;

use serde_json::json;

use super::MARK;
use crate::mcp::Client;
use crate::story::number;
use crate::world::{World, each};

fn token() -> String {
    format!("ghp_{MARK}{}", "a1B2".repeat(4))
}

fn planted() -> World {
    let world = World::with_shop();
    let first =
        world.story(1, "shop").user("Deploy it.").run("cat .env", &format!("GH={}", token()));
    first
        .user(&format!("Use {} and the password Walrus-Tusk9.", token()))
        .rewind_to(3)
        .user("Stop.")
        .save();
    world.story(2, "shop").user(&format!("Push with {}", token())).save();
    world.story(3, "blog").user("Log in with DB_PASSWORD=otter7otter").save();
    world
}

#[test]
fn each_secret_is_listed_once_with_where_and_when() {
    let world = planted();
    let found = world.json(&["-C", "shop", "secrets"]);
    assert_eq!(each(&found["secrets"], "kind"), json!(["GitHub token", "password"]));
    assert_eq!(each(&found["secrets"], "masked"), json!(["ghp_…a1B2", "W…"]));
    assert_eq!(each(&found["secrets"], "certain"), json!([true, false]));
    let sightings = found["secrets"][0]["sightings"].as_array().unwrap();
    assert_eq!(Vec::from_iter(sightings.iter().map(|it| number(&it["session"]))), [1, 2]);
    assert_eq!(sightings[0]["line"], 3);
    assert!(sightings[0]["time"].as_str().unwrap().starts_with("2026-06-01T13:"));
    assert_eq!(found["secrets"][0]["last_seen"], sightings[1]["time"]);
    assert_eq!(found["transcripts"], 2);

    insta::assert_snapshot!("secrets", world.transcript(&["secrets", "--all"]));
}

#[test]
fn it_changes_no_transcript_and_keeps_nothing() {
    let world = planted();
    let path = world.story(1, "shop").path;
    let before = fs::read(&path).unwrap();
    let unarchived = world.json(&["secrets", "--all"]);
    assert!(!world.store().join("segue.db").exists() || !world.store_holds(MARK));

    world.json(&["scan", "--all"]);
    let rows = || world.count("SELECT (SELECT count(*) FROM notes) + (SELECT count(*) FROM texts)");
    let rows_before = rows();
    assert_eq!(world.json(&["secrets", "--all"]), unarchived);
    assert_eq!(rows(), rows_before);
    assert!(!unarchived.to_string().contains(MARK) && !world.store_holds(MARK));
    assert_eq!(fs::read(&path).unwrap(), before);
}

#[test]
fn an_excluded_project_is_not_searched() {
    let world = planted();
    world.write(".segue/config.toml", format!("exclude = [{}]", json!(world.home.join("shop"))));
    assert_eq!(each(&world.json(&["secrets", "--all"])["secrets"], "masked"), json!(["o…"]));
}

#[test]
fn an_agent_has_no_tool_for_it() {
    let world = planted();
    world.enable("shop", "");
    let tools = each(&Client::new(&world, &[]).ask("tools/list", json!({}))["tools"], "name");
    assert!(tools.to_string().contains("search") && !tools.to_string().contains("secret"));
}
