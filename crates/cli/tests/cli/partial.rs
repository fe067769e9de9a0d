//! A reading that is cut short takes nothing from the archive, and what it leaves is shown as a part.

use std::fs;

use serde_json::json;

use crate::hooks::hook;
use crate::story::Story;
use crate::world::World;

const GAP: &str = "the rest of the session, which was never archived";

/// A session in `shop` that is longer than one batch of any reading. Each turn is four lines.
fn long_session(world: &World) -> Story {
    let mut story = world.story(1, "shop").ago(90).user("Study the walrus.");
    // A field that no reader decodes makes it long, and keeps the test quick.
    let padding = json!({"command": "ls", "padding": " ".repeat(1 << 20)});
    for _ in 0..10 {
        story = story.agent("Done.").user("Look again.").call("Bash", padding.clone(), "cart.rs");
    }
    story.agent("The otter is last.").save()
}

fn archived_events(world: &World) -> u32 {
    world.opened().sessions().unwrap()[0].extent.events
}

/// As if an older segue had read it.
fn outdate(world: &World) {
    let store = world.opened();
    let archived = store.archived(&store.names().unwrap()[0]).unwrap().unwrap();
    let (batch, stored) = (store.append(&archived.stored).unwrap(), archived.stored);
    let summary = segue_store::SessionUpdate {
        checkout: store.checkout(stored.checkout.unwrap()).unwrap(),
        name: stored.name,
        source: segue_store::LastRead {
            versions: segue_store::Versions::from_packed(1),
            ..stored.source
        },
        metadata: stored.metadata,
        parsed: segue_session::Redacted::new(archived.parsed),
        cursor: Vec::new(),
        files: Vec::new(),
        fixes: Vec::new(),
        lost: None,
        fold: None,
    };
    store.commit(batch, summary).unwrap();
}

#[test]
fn a_second_reading_replaces_the_first_only_once_it_is_whole() {
    let reword = |_: &World, story: &Story| {
        fs::write(&story.path, story.text().replace("walrus", "badger")).unwrap();
    };
    let causes: [fn(&World, &Story); 2] = [reword, |world, _| outdate(world)];
    for cause in causes {
        let world = World::new();
        let story = long_session(&world);
        world.json(&["scan", "--all"]);
        let events = archived_events(&world);
        cause(&world, &story);

        assert_eq!(world.json(&["list", "--all"])["unread"], 1);
        assert_eq!(archived_events(&world), events);
        world.enable("shop", "refresh_seconds = 0");
        hook(&world, &story, "Stop", json!({}));
        assert_eq!(archived_events(&world), events);

        assert_eq!(world.json(&["scan", "--all"])["read"], 1);
        // A kill can fall between any two transactions, so only one may change what is published.
        assert_eq!(world.count("SELECT revision FROM sessions"), 0);
        assert_eq!(world.count("SELECT count(*) FROM staged"), 0);
        story.delete();
        assert_eq!(world.hits(&["--all", "otter"]), ["1:42"]);
    }
}

#[test]
fn a_partly_archived_session_says_so_everywhere() {
    let world = World::with_shop();
    let story = long_session(&world);
    assert_eq!(world.at("shop", &["list"])["sessions"][0]["partial"], false);
    story.delete();
    let check = |world: &World| {
        let run = |arguments: &[&str]| world.segue(&[&["-C", "shop"], arguments].concat());
        for command in [&["handoff"][..], &["handoff", "--budget", "500"], &["brief"]] {
            let text = run(command).stdout;
            assert!(text.contains(GAP), "{command:?}: {text}");
        }
        let later = [("SEGUE_NOW", "2027-03-01T00:00:00Z")];
        let mention = world.segue_with(&later, &["-C", "shop", "brief"]).stdout;
        assert!(mention.contains("is only partly archived"), "{mention}");
        assert!(run(&["show", "00000001", "1"]).stderr.contains(GAP));
        assert_eq!(world.json(&["show", "00000001", "1"])["partial"], true);
        assert!(run(&["list"]).stdout.contains("partly archived"));
        for mode in ["keyword", "literal"] {
            let search = world.at("shop", &["search", "--mode", mode, "otter"]);
            assert_eq!((&search["hits"], &search["complete"]), (&json!([]), &json!(false)));
        }
    };
    check(&world);
    world.repository("other", &[]);
    assert_eq!(world.at("other", &["search", "otter"])["complete"], true);

    outdate(&world);
    check(&world);

    fs::write(&story.path, "").unwrap();
    world.json(&["scan", "--all"]);
    story.delete();
    check(&world);

    let (elsewhere, pack) = (World::with_shop(), world.home.join("work.pack"));
    world.at("shop", &["pack", "00000001", "--out", pack.to_str().unwrap()]);
    elsewhere.at("shop", &["unpack", pack.to_str().unwrap()]);
    check(&elsewhere);

    story.save();
    world.json(&["scan", "--all"]);
    assert!(!world.segue(&["handoff", "00000001"]).stdout.contains(GAP));
}
