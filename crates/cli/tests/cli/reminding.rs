//! What hooks do with memories.

use serde_json::json;

use crate::brief::{REQUEST, at_work};
use crate::hooks::{hook, start};
use crate::shop::CART;
use crate::world::World;

fn enabled() -> World {
    let world = World::with_shop();
    world.enable("shop", "");
    world
}

#[test]
fn pins_outlast_a_clear_and_a_compaction_and_are_not_repeated_on_resuming() {
    let world = enabled();
    world.remember("shop", &["Money is cents.", "--pin"]);
    world.remember("shop", &["Tax is rounded last."]);
    let own = world.story(1, "shop").user("Look around.").agent("Done.").save();
    let has =
        |told: String| ["Money is cents.", "Tax is rounded last."].map(|text| told.contains(text));
    assert_eq!(has(start(&world, &own, "startup")), [true, true]);
    assert_eq!(start(&world, &own, "resume"), "");
    assert_eq!(has(start(&world, &own.compacted("We looked.").save(), "compact")), [true, false]);
    assert_eq!(has(start(&world, &world.story(2, "shop"), "clear")), [true, false]);
}

#[test]
fn a_resumed_session_is_told_once_of_each_memory_that_is_no_longer_as_it_heard() {
    let world = enabled();
    let remember = |text| world.remember("shop", &[text]);
    let [database, port, flaky, _] =
        ["Use SQLite.", "The port is 3000.", "The cart test is flaky.", "Money is cents."]
            .map(remember);
    let own = world.story(1, "shop").user("Look around.").agent("Done.").save();
    assert!(start(&world, &own, "startup").contains("Money is cents."));
    let unheard = remember("Tax is rounded last.");
    world.at("shop", &["memory", "reject", &unheard]);
    assert_eq!(start(&world, &own, "resume"), "");

    let successor = remember("Use Postgres.");
    world.at("shop", &["memory", "supersede", &database, &successor]);
    world.at("shop", &["memory", "edit", &port, "The port is 4000."]);
    world.at("shop", &["memory", "resolve", &flaky]);
    let told = start(&world, &own, "resume");
    let mut lines: Vec<&str> = told.lines().filter(|line| line.starts_with("- ")).collect();
    lines.sort_unstable();
    let expected = [
        (format!("- **Changed:** {port} "), "“The port is 4000.”"),
        (format!("- **No longer holds (resolved):** {flaky} "), "“The cart test is flaky.”"),
        (format!("- **Superseded by {successor}:** {database} "), "“Use SQLite.”"),
        (format!("- {successor} "), "“Use Postgres.”"),
    ];
    assert_eq!(lines.len(), expected.len(), "{told}");
    for (line, (opening, text)) in lines.iter().zip(expected) {
        assert!(line.starts_with(&opening) && line.ends_with(text), "{told}");
    }
    assert_eq!(start(&world, &own, "resume"), "");
}

#[test]
fn a_hook_that_has_no_verdict_says_so_and_the_next_one_has_it() {
    let world = enabled();
    world.remember("shop", &["Totals are gross.", "--file", "cart.rs#total"]);
    world.write(
        "shop/cart.rs",
        CART.replace('1', "3") + &"// Too long to parse at a glance.\n".repeat(1000),
    );
    assert!(
        start(&world, &world.story(1, "shop"), "startup")
            .contains("(freshness unknown: cart.rs has changed")
    );
    assert!(
        start(&world, &world.story(2, "shop"), "startup")
            .contains("(**stale**: cart.rs#total has changed)")
    );
}

#[test]
fn a_prompt_gets_a_related_projects_finding_once_but_not_its_rules() {
    let world = enabled();
    world.repository("sdk", &[("up.ts", "function uploadSessionImage() {}")]);
    world.json(&["workspace", "create", "studio", "shop", "sdk"]);
    world.remember("sdk", &["It drops large files.", "--file", "up.ts#uploadSessionImage"]);
    world.remember(
        "sdk",
        &["Always benchmark it.", "--kind", "rule", "--file", "up.ts#uploadSessionImage"],
    );
    let prompt =
        |text| hook(&world, &world.story(1, "shop"), "UserPromptSubmit", json!({"prompt": text}));
    assert_eq!(prompt("Make the large button blue."), "");
    let told = prompt("Call uploadSessionImage from the profile page.");
    assert!(told.contains("finding, about sdk") && !told.contains("benchmark"), "{told}");
    assert_eq!(prompt("Now test uploadSessionImage with a mock."), "");
    start(&world, &world.story(1, "shop"), "compact");
    assert_eq!(prompt("Now test uploadSessionImage with a mock."), told);
}

#[test]
fn a_session_is_distilled_when_it_ends_and_an_older_one_is_not() {
    let world = enabled();
    world.story(1, "shop").user("From now on use tabs.").agent("Yes.").save();
    let own = world
        .story(2, "shop")
        .ago(2)
        .user("From now on write British English.")
        .agent("Yes.")
        .save();
    start(&world, &own, "startup");
    hook(&world, &own, "Stop", json!({}));
    assert_eq!(world.remembered("shop", &[]), [""; 0]);
    hook(&world, &own, "SessionEnd", json!({}));
    assert_eq!(world.remembered("shop", &[]), ["From now on write British English."]);
    world.at("shop", &["dismiss", "00000002", "1"]);
    assert_eq!(world.remembered("shop", &[]), [""; 0]);
}

#[test]
fn the_automatic_checkpoint_waits_for_another_writer() {
    let world = enabled();
    let own = at_work(&world, 1, "shop", 2).save();
    world.json(&["scan", "--all"]);
    let writer = world.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    std::thread::spawn(move || {
        std::thread::sleep(std::time::Duration::from_millis(500));
        drop(writer);
    });
    hook(&world, &own, "PreCompact", json!({}));
    assert_eq!(world.count("SELECT count(*) FROM checkpoints"), 1);
}

#[test]
fn the_automatic_checkpoint_stays_in_the_store_behind_the_users() {
    let world = enabled();
    let own = at_work(&world, 1, "shop", 2).save();
    hook(&world, &own, "PreCompact", json!({}));
    assert!(!world.home.join("shop/.segue").exists());
    let earlier = [("SEGUE_NOW", "2026-12-24T09:00:00Z")];
    world.segue_with(&earlier, &["-C", "shop", "checkpoint", "Mine."]);
    let both = world.at("shop", &["checkpoint"])["memories"].take();
    assert!(
        both[0]["text"] == "Mine." && both[1]["reason"].as_str().unwrap().contains(REQUEST),
        "{both}"
    );
    assert!(world.brief_at("shop").contains("“Mine.”"));
}
