//! A forgetting covers only what its machine had seen.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use super::Pair;
use crate::formats::with_store_of_format_1;
use crate::story::Story;
use crate::world::{World, each, project_file};

#[test]
fn pruning_on_a_stale_machine_spares_a_memory_that_was_reopened_and_pinned() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let [id, other] = ["Is the walrus fed?", "Is the dugong fed?"].map(|text| {
        let id = laptop.remember("shop", &[text, "--kind", "question"]);
        laptop.json(&["memory", "resolve", &id]);
        id
    });
    pair.settle();
    desk.json(&["memory", "accept", &id]);
    desk.json(&["memory", "pin", &id]);
    pair.sync(desk);
    let later = [("SEGUE_NOW", "2027-12-25T09:00:00Z")];
    assert_eq!(laptop.segue_with(&later, &["-C", "shop", "memory", "prune", "--yes"]).code, 0);

    assert_eq!(pair.sync(laptop)["kept"], json!([id]));
    let synced = pair.sync(desk);
    assert_eq!([&synced["kept"], &synced["forgotten"]], [&json!([id]), &json!([other])]);
    for world in [laptop, desk] {
        let memory = world.json(&["memory", "show", &id]);
        assert_eq!(json!([memory["status"], memory["pinned"]]), json!(["active", true]));
        assert!(!world.store_holds("dugong"));
    }
    assert!(!pair.holds("dugong"));
}

#[test]
fn a_memory_that_was_reworded_elsewhere_loses_only_the_words_that_were_forgotten() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let id = &laptop.remember("shop", &["The walrus bites."]);
    pair.settle();
    desk.json(&["memory", "edit", id, "The narwhal bites."]);
    laptop.json(&["memory", "forget", id, "--yes"]);
    pair.settle();
    assert_eq!(laptop.remembered("shop", &[]), ["The narwhal bites."]);
    assert!(!pair.holds("walrus") && !laptop.store_holds("walrus") && !desk.store_holds("walrus"));

    laptop.json(&["memory", "forget", id, "--yes"]);
    pair.settle();
    assert!(!pair.holds("narwhal") && !desk.store_holds("narwhal"));
}

#[test]
fn a_session_that_went_on_elsewhere_stays_until_it_is_forgotten_again() {
    for is_sent_first in [true, false] {
        let pair @ Pair { laptop, desk, .. } = &Pair::new();
        let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
        add_subagent(laptop, &story, "Look at the otter.");
        pair.settle();
        let story = story.user("Feed the narwhal.").agent("Fed.").save();
        if is_sent_first {
            pair.sync(laptop);
        }
        desk.json(&["forget", "00000001", "--yes"]);
        pair.sync(desk);
        assert_eq!(pair.holds("walrus"), is_sent_first);
        pair.settle();
        for world in [laptop, desk] {
            assert_eq!(world.hits(&["--all", "narwhal"]), ["1:3"]);
            assert_eq!(world.hits(&["--all", "otter"]).len(), 1);
        }
        // Losing the database forgets nothing anew.
        fs::remove_file(desk.store().join("segue.db")).unwrap();
        assert_eq!(pair.sync(desk)["received"]["sessions"], 1);

        desk.json(&["forget", "00000001", "--yes"]);
        pair.sync(desk);
        assert!(pair.sync(laptop)["forgotten"].to_string().contains(&story.id));
        for word in ["walrus", "narwhal", "otter"] {
            assert!(!pair.holds(word) && !laptop.store_holds(word), "{word}");
        }
    }
}

#[test]
fn a_session_that_is_resumed_later_comes_back_unless_it_was_forgotten_on_its_own_machine() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let stories =
        [1, 2].map(|number| laptop.story(number, "shop").user("Begin.").agent("Begun.").save());
    add_subagent(laptop, &stories[0], "Look at the otter.");
    pair.settle();
    desk.json(&["forget", "00000001", "--yes"]);
    laptop.json(&["forget", "00000002", "--yes"]);
    pair.settle();
    assert!(!laptop.store_holds("Begin"));

    for story in stories {
        story.user("Feed the narwhal.").agent("Fed.").save();
    }
    assert_eq!(pair.sync(laptop)["kept"].as_array().unwrap().len(), 1);
    pair.sync(desk);
    for world in [laptop, desk] {
        assert_eq!(world.hits(&["--all", "narwhal"]), ["1:3"]);
        assert_eq!(world.hits(&["--all", "otter"]).len(), 1);
    }
}

#[test]
fn an_earlier_copy_goes_with_a_session_that_was_never_archived() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.");
    desk.take_copy(&story);
    story.user("Again.").agent("Fed.").save();
    pair.sync(desk);
    laptop.json(&["forget", "00000001", "--yes"]);
    pair.settle();
    assert!(!pair.holds("walrus") && !desk.store_holds("walrus"));
}

#[test]
fn new_work_that_is_left_out_stays_here_while_the_old_leaves_the_remote() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("Feed the walrus.").agent("Fed.").save();
    pair.settle();
    laptop.write(".segue/config.toml", "[sync]\nleave_out = 'shop'");
    story.user("Feed the narwhal.").agent("Fed.").save();
    desk.json(&["forget", "00000001", "--yes"]);
    pair.sync(desk);
    pair.settle();
    assert_eq!(laptop.hits(&["--all", "narwhal"]), ["1:3"]);
    assert!(!pair.holds("walrus") && !pair.holds("narwhal") && !desk.store_holds("walrus"));
}

#[test]
fn a_quotation_that_was_pinned_elsewhere_outlives_its_session() {
    let pair @ Pair { laptop, desk, .. } = &Pair::new();
    let story = laptop.story(1, "shop").user("From now on, always feed the walrus first.");
    story.agent("Fed.").user("From now on, never wake the otter.").agent("Quiet.").save();
    pair.settle();
    laptop.at("shop", &["distill", "00000001"]);
    let hit = laptop.at("shop", &["search", "--only=memories", "otter"])["hits"][0].take();
    laptop.json(&["memory", "pin", hit["memory"].as_str().unwrap()]);
    desk.json(&["forget", "00000001", "--yes"]);
    pair.sync(desk);
    pair.settle();
    assert!(desk.store_holds("otter") && laptop.remembered("shop", &[]).len() == 1);
    assert!(!pair.holds("walrus") && !laptop.store_holds("walrus"));
}

#[test]
fn a_tombstone_of_format_1_covers_every_copy() {
    let sync = |world: &World, remote: &World| {
        world.json(&["sync", remote.home.join("remote").to_str().unwrap(), "--yes"])
    };
    for is_in_store in [true, false] {
        let (remote, other) = (World::new(), World::captured());
        if is_in_store {
            remote.write("remote/notes.txt", "");
            sync(&with_store_of_format_1(), &remote);
        } else {
            remote.copy(&project_file("crates/cli/tests/fixtures/remotes/1"), "remote");
        }
        assert!(sync(&other, &remote)["forgotten"].to_string().contains("codex:11111111"));
        assert!(other.segue(&["show", "codex:11111111"]).stderr.contains("was forgotten"));
    }
}

#[test]
fn a_newer_reading_of_the_same_transcripts_is_no_unseen_work() {
    let (keeper, reader, remote) =
        (with_store_of_format_1(), World::captured(), TempDir::new().unwrap());
    let sessions = each(&keeper.json(&["list", "--all"])["sessions"], "session");
    for session in sessions.as_array().unwrap() {
        keeper.json(&["forget", session.as_str().unwrap(), "--yes"]);
    }
    for world in [&keeper, &reader] {
        assert_eq!(
            world.json(&["sync", remote.path().to_str().unwrap(), "--yes"])["kept"],
            json!([])
        );
        assert_eq!(world.json(&["list", "--all"])["sessions"], json!([]));
    }
}

fn add_subagent(world: &World, parent: &Story, task: &str) {
    let subagent = world.story(1, "shop").user(task).agent("Looked.").text();
    let subagent = subagent.replace("\"cwd\"", "\"isSidechain\":true,\"agentId\":\"a1\",\"cwd\"");
    world.write(&format!(".claude/projects/any/{}/subagents/agent-a1.jsonl", parent.id), subagent);
}
