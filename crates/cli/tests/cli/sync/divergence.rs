//! A session that goes on at two machines keeps both continuations.

use serde_json::json;

use super::Pair;
use crate::formats::with_store_of_format_1;
use crate::world::{World, each, project_file};

/// Begins a session on the laptop, syncs it, and goes on with it on both machines with these prompts.
fn diverge(pair: &Pair, prompts: [&str; 2]) {
    let story = pair.laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    pair.settle();
    let copy = pair.desk.take_copy(&story);
    story.user(prompts[0]).agent("The dugong is fed.").save();
    copy.ago(60).user(prompts[1]).agent("The narwhal is fed.").save();
}

fn assert_has_both(world: &World) {
    for word in ["dugong", "narwhal"] {
        assert_eq!(world.hits(&["--all", word]), ["1:4"], "{word}");
        assert!(world.segue(&["show", "00000001", "1.."]).stdout.contains(word), "{word}");
    }
}

#[test]
fn both_continuations_reach_every_machine_in_either_order() {
    for is_later_first in [true, false] {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        diverge(pair, ["Feed one.", "Feed another."]);
        let (first, second) = if is_later_first { (desk, laptop) } else { (laptop, desk) };
        pair.sync(first);
        assert!(pair.run(second, &[]).stderr.contains("went on differently on another machine"));
        pair.sync(first);
        let new = &World::new();
        pair.sync(new);
        for world in [laptop, desk, new] {
            assert_has_both(world);
            assert_eq!(world.texts("00000001"), new.texts("00000001"));
            assert_eq!(pair.run(world, &[]).stdout, "Nothing is new.\n");
        }
        let live =
            |world: &World| each(&world.json(&["search", "--all", "dugong"])["hits"], "live");
        assert_eq!([laptop, desk, new].map(live), [json!([true]), json!([false]), json!([false])]);
    }
}

#[test]
fn a_continuation_that_lost_a_race_is_restored_without_its_machine() {
    let pair = &Pair::new();
    diverge(pair, ["Feed one.", "Feed another."]);
    pair.sync_unseen_by_each_other();
    let new = World::new();
    pair.sync(&new);
    assert_has_both(&new);
}

#[test]
fn a_machine_with_the_start_of_a_transcript_gets_the_rest() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    desk.take_copy(&story).user("Feed the narwhal.").agent("Fed.").save();
    pair.sync(desk);
    assert_eq!(pair.sync(laptop)["sent"]["sessions"], 0);
    assert_eq!(laptop.hits(&["--all", "narwhal"]), ["1:3"]);
}

#[test]
fn continuations_that_begin_with_the_same_words_are_kept_and_forgotten_together() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    diverge(pair, ["Go on."; 2]);
    pair.settle();
    [laptop, desk].into_iter().for_each(assert_has_both);
    desk.json(&["forget", "00000001", "--yes"]);
    pair.sync(desk);
    pair.settle();
    assert!(!pair.holds("is fed") && !laptop.store_holds("is fed") && !desk.store_holds("is fed"));
}

#[test]
fn forgetting_one_continuation_does_not_erase_an_earlier_one_that_was_not_seen() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    diverge(pair, ["Feed one.", "Feed another."]);
    desk.json(&["forget", "00000001", "--yes"]);
    pair.sync(desk);
    assert_eq!(pair.sync(laptop)["kept"].as_array().unwrap().len(), 1);
    assert_eq!(laptop.hits(&["--all", "dugong"]), ["1:4"]);
}

/// Copies a transcript to the desk in mid-turn. The laptop's agent ends that turn, and later the desk gets a prompt.
fn diverge_in_mid_turn(pair: &Pair) {
    let story = pair.laptop.story(1, "shop").user("Feed the walrus.").agent("Looking.").save();
    let copy = pair.desk.take_copy(&story);
    story.agent("The dugong is fed.").save();
    copy.ago(60).user("Go on.").agent("The narwhal is fed.").save();
}

#[test]
fn a_continuation_without_a_prompt_reaches_every_machine_in_either_order() {
    for is_later_first in [true, false] {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        diverge_in_mid_turn(pair);
        if is_later_first {
            pair.sync(desk);
        }
        pair.settle();
        let new = &World::new();
        pair.sync(new);
        for world in [laptop, desk, new] {
            assert_eq!(world.hits(&["--all", "dugong"]), ["1:3"]);
            assert_eq!(world.hits(&["--all", "narwhal"]), ["1:4"]);
        }
        new.json(&["forget", "00000001", "--yes"]);
        pair.sync(new);
        pair.settle();
        assert!(!pair.holds("is fed") && !laptop.store_holds("is fed"));
    }
}

#[test]
fn a_forgetting_spares_a_continuation_without_a_prompt_that_it_had_not_seen() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    diverge_in_mid_turn(pair);
    desk.json(&["forget", "00000001", "--yes"]);
    pair.sync(desk);
    pair.settle();
    for world in [laptop, desk] {
        assert_eq!(world.hits(&["--all", "dugong"]), ["1:3"]);
    }
}

#[test]
fn a_reply_that_was_rewritten_with_another_time_is_forgotten_with_its_session() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.");
    story.clone().agent("Fed.").save();
    pair.sync(laptop);
    story.ago(60).agent("Fed.").user("Again.").save();
    pair.sync(laptop);
    laptop.json(&["forget", "00000001", "--yes"]);
    pair.settle();
    assert!(!pair.holds("walrus") && !desk.store_holds("walrus"));
}

#[test]
fn a_newer_reading_of_the_same_transcripts_is_no_other_continuation() {
    let [reader, keeper, new] = [World::captured(), with_store_of_format_1(), World::new()];
    new.copy(&project_file("crates/cli/tests/fixtures/remotes/1"), "remote");
    let remote = new.home.join("remote");
    let sync = |world: &World| world.segue(&["sync", remote.to_str().unwrap(), "--yes"]);
    for world in [&keeper, &reader, &new, &keeper, &reader, &new] {
        let output = sync(world);
        assert!(output.code == 0 && !output.stderr.contains("went on"), "{}", output.stderr);
    }
    for world in [&keeper, &reader, &new] {
        assert_eq!(sync(world).stdout, "Nothing is new.\n");
    }
}
