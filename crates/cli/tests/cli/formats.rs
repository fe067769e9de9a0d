//! What an earlier segue stored opens whole. `fixtures/stores` has a database of each released format.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use crate::world::{World, each, project_file};

#[test]
fn a_store_of_every_format_gives_what_its_transcripts_do() {
    for store in every("stores") {
        let (old, packed) = (World::new(), fs::File::open(store));
        old.write(".segue/store/segue.db", zstd::decode_all(packed.unwrap()).unwrap());

        assert_holds_the_fixture(&old);
    }
}

#[test]
fn the_events_that_format_2_added_open_from_a_store_a_pack_and_a_bundle() {
    let fixtures = project_file("crates/cli/tests/fixtures/format-2");
    let [stored, unpacked, synced] = [(); 3].map(|()| World::with_shop());
    let database = fs::File::open(fixtures.join("segue.db.zst")).unwrap();
    stored.write(".segue/store/segue.db", zstd::decode_all(database).unwrap());
    // It has the new events in the tables of format 1.
    stored.database().execute_batch("PRAGMA user_version = 1").unwrap();
    unpacked.at("shop", &["unpack", fixtures.join("work.pack").to_str().unwrap()]);
    synced.copy(&fixtures.join("remote"), "remote");
    synced.json(&["sync", "remote"]);
    for world in [stored, unpacked, synced] {
        let details = |session| each(&world.json(&["show", session])["events"], "detail");
        assert_eq!(details("claude:fd92c89c")[2], "proposed plan");
        let carried_out = details("claude:185cb35a");
        assert_eq!(carried_out[0], "planned in fd92c89c-3ffe-43dc-ad56-f1a37fda396d");
        assert_eq!(carried_out[1], "approved plan");
    }
}

/// The captured sessions but one, which was forgotten, with a memory and a workspace.
pub(crate) fn assert_holds_the_fixture(old: &World) {
    let fresh = World::captured();
    fresh.json(&["scan", "--all"]);
    fresh.json(&["forget", "codex:11111111", "--yes"]);
    let sessions = each(&fresh.json(&["list", "--all"])["sessions"], "session");
    assert_eq!(each(&old.json(&["list", "--all"])["sessions"], "session"), sessions);
    let mut shown = String::new();
    for session in sessions.as_array().unwrap().iter().filter_map(|name| name.as_str()) {
        let events = old.json(&["show", session])["events"].take();
        let digest = hex::encode(&Sha256::digest(events.to_string())[..8]);
        shown += &format!("{session} {} {digest}\n", events.as_array().unwrap().len());
    }
    // Today's readers make other events of the same transcripts, so the measure is the release's own answer.
    assert_eq!(shown, include_str!("../fixtures/events.txt"));
    let rules = |world: &World| world.json(&["handoff", "claude:aaaaaaaa"])["rules"].take();
    assert_eq!(rules(old), rules(&fresh));
    let hits = |world: &World| BTreeSet::from_iter(world.hits(&["--all", "coupons"]));
    assert_eq!(hits(old), hits(&fresh));
    assert!(old.segue(&["show", "codex:11111111"]).stderr.contains("was forgotten"));
    let hit = old.json(&["search", "--all", "--only=memories", "gross"])["hits"][0].take();
    let memory = old.json(&["memory", "show", hit["memory"].as_str().unwrap()]);
    assert!(
        memory["pinned"] == true
            && memory["files"][0] == "cart.rs#total"
            && memory["earlier_texts"][0] == "Totals are net."
    );
    assert_eq!(old.json(&["workspace", "show"])["workspaces"][0]["relations"][0]["type"], "uses");
    assert!(!old.segue(&["scan", "--check"]).stderr.contains("damaged"));
}

/// A home with the first format's store, and no transcript.
pub(crate) fn with_store_of_format_1() -> World {
    let world = World::new();
    let packed = fs::File::open(project_file("crates/cli/tests/fixtures/stores/1.db.zst")).unwrap();
    world.write(".segue/store/segue.db", zstd::decode_all(packed).unwrap());
    world
}

/// One for each format.
pub(crate) fn every(kind: &str) -> Vec<PathBuf> {
    let folder = project_file("crates/cli/tests/fixtures").join(kind);
    let all = Vec::from_iter(folder.read_dir().unwrap().map(|entry| entry.unwrap().path()));
    assert!(!all.is_empty());
    all
}

#[test]
fn superseded_events_of_format_2_open_from_a_pack_and_a_bundle() {
    let fixtures = project_file("crates/cli/tests/fixtures/format-2/superseded");
    let [unpacked, synced] = [(); 2].map(|()| World::with_shop());
    unpacked.at("shop", &["unpack", fixtures.join("work.pack").to_str().unwrap()]);
    synced.copy(&fixtures.join("remote"), "remote");
    synced.json(&["sync", "remote"]);
    for world in [unpacked, synced] {
        let events = world.json(&["show", "claude:00000001", "3..4"])["events"].take();
        let texts = ["Brush the badger.", "Never wake the otter.", "Quiet."];
        assert_eq!(each(&events, "text"), serde_json::json!(texts));
        assert_eq!(each(&events, "live"), serde_json::json!([true, false, false]));
    }
}

#[test]
fn a_journal_of_every_format_opens_whole() {
    for journal in every("journals") {
        let world = World::with_shop();
        world.copy(&journal, "shop/.segue");
        let hits = |query| {
            world.at("shop", &["search", "--only=memories", query])["hits"][0]["details"].take()
        };
        let (decision, note, checkpoint) = (hits("gross"), hits("cache"), hits("invoices"));
        assert_eq!(
            [&decision["kind"], &decision["reason"], &decision["files"][0], &decision["freshness"]],
            ["decision", "The law says so.", "cart.rs#total", "current"]
        );
        assert_eq!(
            [&note["reason"], &checkpoint["reason"], &hits("migrations")["kind"]],
            ["Redis needed a server.", "Credit notes", "rule"]
        );
    }
}

#[test]
fn a_configuration_of_every_format_is_understood() {
    for config in every("configs") {
        let world = World::with_shop();
        world.write(".segue/config.toml", fs::read(config).unwrap());
        let status = world.segue(&["-C", "shop", "status", "--json"]);
        assert_eq!((status.code, &*status.stderr), (0, ""));
        assert!(
            ["~/clients", "http://127.0.0.1:9/v1", "\"enabled\":true"]
                .iter()
                .all(|text| status.stdout.contains(text)),
            "{}",
            status.stdout
        );
        fs::create_dir(world.home.join("Dropbox")).unwrap();
        assert!(world.segue(&["sync"]).stderr.contains("sync.key"));
    }
}

#[test]
fn a_saved_handoff_of_every_format_is_still_checked() {
    for folder in every("handoffs") {
        let worlds = [World::captured(), with_store_of_format_1()];
        for name in ["handoff.md", "handoff.json"] {
            let saved = fs::read_to_string(folder.join(name)).unwrap();
            for world in &worlds {
                world.write(name, &saved);
                assert_eq!(world.json(&["verify", name])["findings"], serde_json::json!([]));
                world.write(name, saved.replace("coupon", "rebate"));
                assert_ne!(world.json(&["verify", name])["findings"], serde_json::json!([]));
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn a_setup_of_every_format_is_undone() {
    for folder in every("setups") {
        let world = World::with_shop();
        let places =
            [".segue/store/wiring/ledger.json", "shop/.claude/settings.local.json", ".claude.json"];
        let [_, settings, servers] = places.map(|place| {
            let name = place.rsplit('/').next().unwrap().trim_start_matches('.');
            let text = fs::read_to_string(folder.join(name)).unwrap();
            world.write(place, text.replace("/nowhere", world.home.to_str().unwrap()))
        });
        world.at("shop", &["disconnect", "--all", "--yes"]);
        assert_eq!(
            fs::read_to_string(settings).unwrap(),
            "{\n  // Mine.\n  \"model\": \"opus\"\n}\n"
        );
        assert!(!servers.exists());
    }
}
