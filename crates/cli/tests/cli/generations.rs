//! What a transcript has lost stays in the archive, and its pointers keep their meaning.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::story::{Story, filler, folder_holds};
use crate::world::{World, each, project_file};

const EARLIER: &str = "from an earlier version of the transcript";

fn start(world: &World) -> Story {
    world.story(1, "shop").user("Feed the walrus.").agent("Fed.")
}

fn whole(world: &World) -> Story {
    start(world).user("Never wake the otter.").run("cat log", "The otter sleeps.").agent("Quiet.")
}

/// Each way in which a transcript loses all after its start.
const LOSSES: [fn(&World); 3] = [
    |world| {
        let mut bytes = start(world).text().into_bytes();
        bytes.resize(whole(world).text().len(), 0);
        fs::write(start(world).path, bytes).unwrap();
    },
    |world| _ = start(world).save(),
    |world| {
        _ = start(world)
            .user("Brush the badger.")
            .agent("Brushed.")
            .user("Go on.")
            .agent("Done.")
            .save()
    },
];

/// The text and the note of each event that a pointer gives.
fn at(world: &World, session: &str, line: &str) -> Vec<(String, Value)> {
    let shown = world.json(&["show", session, line]);
    let events = shown["events"].as_array().unwrap().iter();
    events.map(|event| (event["text"].as_str().unwrap().into(), event["note"].clone())).collect()
}

fn assert_keeps_the_otter(world: &World) {
    let earlier = ("Never wake the otter.".to_owned(), json!(EARLIER));
    assert_eq!(at(world, "00000001", "3").last(), Some(&earlier));
    for mode in ["keyword", "literal"] {
        let hits =
            world.json(&["search", "--all", "--mode", mode, "wake the otter"])["hits"].take();
        let hit = &hits[0];
        assert_eq!(json!([hit["line"], hit["live"], hit["note"]]), json!([3, false, EARLIER]));
    }
    assert_eq!(world.json(&["list", "--all"])["sessions"].as_array().unwrap().len(), 1);
    assert!(!world.segue(&["show", "00000001"]).stdout.contains("otter"));
    assert_eq!(world.json(&["handoff", "00000001"])["rules"], json!([]));
}

#[test]
fn what_a_transcript_loses_stays_in_the_archive_until_it_is_forgotten() {
    for lose in LOSSES {
        let world = World::with_shop();
        let story = whole(&world).save();
        world.json(&["scan", "--all"]);
        world.segue(&["handoff", "00000001", "--out", "saved"]);
        lose(&world);

        world.json(&["scan", "--all"]);
        assert_keeps_the_otter(&world);
        let findings = world.json(&["verify", "saved"])["findings"].take();
        assert!(!findings.to_string().contains("quotation"), "{findings}");
        story.delete();
        assert_keeps_the_otter(&world);

        world.json(&["forget", "00000001", "--yes"]);
        assert!(!world.store_holds("otter"));
    }
}

#[test]
fn a_scan_warns_of_a_transcript_that_has_lost_its_end() {
    for lose in &LOSSES[..2] {
        let world = World::with_shop();
        whole(&world).save();
        world.json(&["scan", "--all"]);
        lose(&world);
        let warnings = world.segue(&["scan", "--all"]).stderr;
        assert!(warnings.contains("the archive keeps the rest"), "{warnings}");
    }
}

#[test]
fn blame_knows_an_edit_that_the_transcript_has_lost() {
    for lose in &LOSSES[1..] {
        let world = World::with_shop();
        let file = world.write("shop/otter.py", "sleep_until_noon()\n");
        let story = start(&world).user("Let the otter sleep.");
        let story = story.edit(file.to_str().unwrap(), "wake()", "sleep_until_noon()").save();
        world.json(&["scan", "--all"]);
        lose(&world);
        world.json(&["scan", "--all"]);
        story.delete();
        let changes =
            world.json(&["-C", "shop", "blame", "otter.py:1"])["sessions"][0]["changes"].take();
        let change = &changes[0];
        assert_eq!(
            json!([change["line"], change["basis"], change["rewound"], change["request"]]),
            json!([4, "wrote_line", true, null])
        );
    }
}

#[test]
fn a_pointer_keeps_its_meaning_before_the_archive_has_caught_up() {
    let world = World::with_shop();
    whole(&world).save();
    world.json(&["scan", "--all"]);
    world.write(".segue/config.toml", "refresh_seconds = 0");
    LOSSES[2](&world);
    let expected = [("Brush the badger.", Value::Null), ("Never wake the otter.", json!(EARLIER))];
    assert_eq!(at(&world, "00000001", "3"), expected.map(|(text, note)| (text.into(), note)));
    assert_eq!(at(&world, "00000001", "1").len(), 1);
    assert_eq!(world.hits(&["--all", "--mode", "literal", "otter sleeps"]), ["1:5"]);
    assert_eq!(world.opened().sessions().unwrap()[0].superseded.events, 0);
}

#[test]
fn a_handoff_says_that_the_archive_has_a_lost_end_until_it_is_put_back() {
    for (lose, config) in LOSSES[..2].iter().zip(["", "refresh_seconds = 0"]) {
        let world = World::with_shop();
        whole(&world).save();
        world.json(&["scan", "--all"]);
        world.write(".segue/config.toml", config);
        lose(&world);
        let handoff = || world.segue(&["handoff", "00000001"]).stdout;
        assert!(handoff().contains("holds more of it: `segue show claude:00000001 3..6`"));
        world.json(&["scan", "--all"]);

        whole(&world).save();
        world.json(&["scan", "--all"]);
        assert!(!handoff().contains("holds more"));
        assert_eq!(at(&world, "00000001", "3").len(), 1);
        assert_eq!(world.opened().sessions().unwrap()[0].superseded.events, 0);
    }
}

#[test]
fn what_a_transcript_loses_reaches_every_machine_and_leaves_all_when_forgotten() {
    for lose in LOSSES {
        let [laptop, desk, late] = [(); 3].map(|()| World::with_shop());
        let remote = TempDir::new().unwrap();
        let sync = |world: &World| world.json(&["sync", remote.path().to_str().unwrap(), "--yes"]);
        whole(&laptop).save();
        sync(&laptop);
        sync(&desk);
        lose(&laptop);
        for world in [&laptop, &desk, &late] {
            sync(world);
        }
        for world in [&laptop, &desk, &late] {
            let at_the_pointer = at(world, "00000001", "3");
            let copies = at_the_pointer.iter().filter(|(text, _)| text == "Never wake the otter.");
            assert_eq!(copies.count(), 1);
            assert_eq!(world.hits(&["--all", "wake"]), ["1:3"]);
            let again = sync(world);
            assert_eq!(json!([again["bytes_sent"], again["bytes_received"]]), json!([0, 0]));
        }

        desk.json(&["forget", "00000001", "--yes"]);
        sync(&desk);
        sync(&late);
        assert!(!folder_holds(remote.path(), "otter") && !late.store_holds("otter"));
    }
}

#[test]
fn what_was_lost_before_the_first_sync_or_pack_travels_too() {
    let [laptop, synced, unpacked] = [(); 3].map(|()| World::with_shop());
    whole(&laptop).save();
    laptop.json(&["scan", "--all"]);
    LOSSES[2](&laptop);
    let paths = ["remote", "work.pack"].map(|name| laptop.home.join(name));
    let [remote, pack] = paths.each_ref().map(|path| path.to_str().unwrap());
    fs::create_dir(remote).unwrap();
    laptop.json(&["sync", remote, "--yes"]);
    synced.json(&["sync", remote, "--yes"]);
    laptop.at("shop", &["pack", "00000001", "--out", pack]);
    unpacked.at("shop", &["unpack", pack]);
    assert_keeps_the_otter(&synced);
    assert_keeps_the_otter(&unpacked);
}

#[test]
fn a_turn_that_copilot_cli_has_rewound_is_still_found() {
    const FILE: &str = "session-state/ec2483eb-6e6b-4a0b-be0e-eea0d3902e3c/events.jsonl";
    let world = World::new();
    let captured = project_file("crates/cli/tests/fixtures/others/copilot").join(FILE);
    let captured = fs::read_to_string(captured).unwrap();
    world.write(&format!(".copilot/{FILE}"), &captured);
    world.json(&["scan", "--all"]);

    // `/rewind` cuts the file before a prompt, and writing goes on from there.
    let lines: Vec<&str> = captured.split_inclusive('\n').collect();
    let prompt = lines[127].replace("Stay with euros. Run the lint script.", &filler(1, 80_000));
    let rewound = lines[..127].concat() + &prompt;
    assert!(rewound.len() > captured.len());
    world.write(&format!(".copilot/{FILE}"), rewound);

    let at_the_prompt = at(&world, "copilot:ec24", "128");
    assert!(at_the_prompt[0].0.starts_with('w') && at_the_prompt[0].1.is_null());
    assert_eq!(at_the_prompt[1], ("Stay with euros. Run the lint script.".into(), json!(EARLIER)));
    assert_eq!(at(&world, "copilot:ec24", "156"), [("What is left to do?".into(), json!(EARLIER))]);
    let hits = world.json(&["search", "--all", "\"Stay with euros\""])["hits"].take();
    assert_eq!(each(&hits, "line"), json!([128]));
}

#[test]
fn an_emptied_transcript_is_still_searched_literally() {
    let world = World::with_shop();
    let story = whole(&world).save();
    world.json(&["scan", "--all"]);
    fs::write(&story.path, "").unwrap();
    world.json(&["scan", "--all"]);
    assert_eq!(world.hits(&["--all", "--mode", "literal", "otter sleeps"]), ["1:5"]);
}

#[test]
fn a_damaged_store_keeps_what_it_had_superseded() {
    let world = World::with_shop();
    let story = whole(&world).save();
    world.story(2, "shop").user("Count the seals.").save();
    world.json(&["scan", "--all"]);
    LOSSES[1](&world);
    world.json(&["scan", "--all"]);
    story.delete();
    let damage = "UPDATE blocks SET entries = x'00' \
                  WHERE session = (SELECT id FROM sessions WHERE name LIKE 'claude:00000002%')";
    world.database().execute_batch(damage).unwrap();
    assert!(world.segue(&["scan", "--all", "--check"]).stderr.contains("was damaged"));
    assert_eq!(at(&world, "00000001", "3"), [("Never wake the otter.".into(), json!(EARLIER))]);
}
