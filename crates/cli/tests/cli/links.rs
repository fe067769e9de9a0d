//! A link in a transcript leads to no session that the caller may not see.

use serde_json::json;

use crate::hooks::start;
use crate::mcp::Client;
use crate::story::{Story, number};
use crate::world::World;

const MARKER: &str = "walrus";
const EXCLUDED: &str = "exclude = ['~/vault']";
const ENABLED: &str = "[projects.'~/vault']\nenabled = true";

/// Session 1 holds the marker, in the project `vault`. Returns its handoff.
fn with_vault(edited: &str) -> (World, String) {
    let world = World::with_shop();
    world.repository("vault", &[("ledger.py", "")]);
    let story = world.story(1, "vault").ago(90);
    let story = story.user("Move the walrus ledger to the new schema. Never rename the walrus.");
    story.edit(world.home.join(edited).to_str().unwrap(), "a", "b").limit().save();
    world.write(".segue/config.toml", "refresh_seconds = 0");
    let handoff = world.segue(&["handoff", "00000001"]).stdout;
    (world, handoff)
}

/// Session 2, in `shop`, sees only the first and last line of the handoff.
fn print_ends(world: &World, handoff: &str) -> Story {
    let ends = [handoff.lines().next().unwrap(), handoff.lines().last().unwrap()].join("\n");
    assert!(!ends.contains(MARKER));
    let story = world.story(2, "shop").ago(60).user("Go on.");
    story.run("segue handoff 00000001 | sed -n '1p;$p'", &ends).limit().save()
}

/// All that tools and hooks in `shop` tell of session 2.
fn told_to_agents(world: &World, linking: &Story) -> String {
    let handoff = Client::new(world, &[]).call("handoff", json!({"session": "00000002"})).unwrap();
    let brief = start(world, &world.story(3, "shop"), "startup");
    assert!(brief.contains("00000002"), "{brief}");
    [handoff, brief, start(world, linking, "compact")].concat()
}

#[test]
fn agents_are_told_nothing_of_another_project_by_way_of_a_link() {
    for settings in ["", ENABLED, EXCLUDED] {
        for (is_archived, is_pasted) in [(false, false), (true, false), (true, true)] {
            let (world, handoff) = with_vault("vault/ledger.py");
            if is_archived {
                world.json(&["scan", "--all"]);
            }
            world.enable("shop", settings);
            let linking = if is_pasted {
                world.story(2, "shop").ago(60).user(&handoff).agent("On it.").limit().save()
            } else {
                print_ends(&world, &handoff)
            };
            let told = told_to_agents(&world, &linking);
            assert!(!told.contains(MARKER), "{settings:?} {is_archived} {is_pasted}: {told}");
            let archived =
                world.count("SELECT count(*) FROM sessions WHERE name LIKE '%:00000001%'");
            assert_eq!(archived, i64::from(is_archived));
        }
    }
}

#[test]
fn agents_are_led_to_a_session_that_changed_their_project() {
    let (world, handoff) = with_vault("shop/cart.rs");
    world.enable("shop", "");
    assert!(told_to_agents(&world, &print_ends(&world, &handoff)).contains(MARKER));
}

#[test]
fn agents_are_led_into_their_workspace_only_where_it_is_enabled() {
    for (settings, is_led) in [("", false), (ENABLED, true)] {
        let (world, handoff) = with_vault("vault/ledger.py");
        world.enable("shop", settings);
        world.json(&["workspace", "create", "store", "shop", "vault"]);
        assert_eq!(told_to_agents(&world, &print_ends(&world, &handoff)).contains(MARKER), is_led);
    }
}

#[test]
fn the_user_is_led_to_any_project_but_not_to_what_is_excluded_or_forgotten() {
    let (world, handoff) = with_vault("vault/ledger.py");
    print_ends(&world, &handoff);
    let is_led = || world.segue(&["handoff", "00000002"]).stdout.contains(MARKER);
    assert!(is_led());
    for settings in [EXCLUDED, "exclude = ['~/vault/ledger.py']"] {
        world.write(".segue/config.toml", settings);
        assert!(!is_led(), "{settings}");
    }
    world.write(".segue/config.toml", "");
    world.json(&["forget", "--yes", "00000001"]);
    assert!(!is_led());
}

#[test]
fn a_forgotten_sessions_words_are_not_handed_on_by_the_one_that_took_its_handoff() {
    for (is_archived, is_pasted) in [(false, false), (false, true), (true, false), (true, true)] {
        let (world, handoff) = with_vault("vault/ledger.py");
        let successor = world.story(2, "vault").ago(60);
        let successor = if is_pasted {
            successor.user(&handoff)
        } else {
            successor.user("Go on.").run("segue handoff", &handoff)
        };
        let edited = world.home.join("vault/ledger.py");
        let successor = successor.edit(edited.to_str().unwrap(), "b", "c").limit().save();
        if is_archived {
            world.json(&["scan", "--all"]);
        }
        let handed_on = || {
            let commands = [&["handoff", "00000002", "--json"][..], &["brief"], &["list"]];
            commands.map(|command| world.segue(&[&["-C", "vault"], command].concat()).stdout)
        };
        assert!(handed_on().iter().all(|said| said.contains(MARKER)));

        let report = world.segue(&["forget", "--yes", "00000001"]).stdout;
        assert!(report.contains("went to 1 session (claude:00000002)"), "{report}");
        let before_scan = handed_on();
        world.json(&["scan", "--all"]);
        let blamed = world.segue(&["-C", "vault", "blame", "ledger.py", "--json"]).stdout;
        for said in before_scan.into_iter().chain(handed_on()).chain([blamed]) {
            assert!(said.contains("00000002") && !said.contains(MARKER), "{said}");
        }
        world.write(".segue/config.toml", "[projects.'~/vault']\nenabled = true");
        assert!(!start(&world, &successor, "compact").contains(MARKER));
    }
}

#[test]
fn what_a_command_printed_of_another_project_is_withheld_from_agents() {
    for command in [
        "list --all",
        "list --all --json",
        "search --all ledger",
        "search --all ledger --json",
        "-C vault blame ledger.py",
        "-C vault brief",
    ] {
        let (world, _) = with_vault("vault/ledger.py");
        world.json(&["scan", "--all"]);
        let printed = world.segue(&Vec::from_iter(command.split(' '))).stdout;
        assert!(printed.contains(MARKER), "{command}: {printed}");
        world.story(2, "shop").ago(60).user("Look around.").run("./look", &printed).limit().save();

        world.enable("shop", "");
        let mut client = Client::new(&world, &[]);
        let shown = client.call("show", json!({"session": "00000002", "lines": "3"})).unwrap();
        let handoff = client.call("handoff", json!({"session": "00000002"})).unwrap();
        assert!(
            shown.contains("[withheld") && !handoff.contains(MARKER),
            "{command}: {shown}{handoff}"
        );

        let successors = world.json(&["forget", "--yes", "00000001"])["successors"].take();
        assert_eq!(number(&successors[0]), 2, "{command}");
    }
}

#[test]
fn notes_that_only_have_a_handoffs_title_are_not_withheld() {
    let world = World::with_shop();
    let notes = "# Handoff: Walrus feeding\n- Thaw the herring first.";
    world
        .story(1, "shop")
        .user("Read notes.md and go on.")
        .run("cat notes.md", notes)
        .limit()
        .save();
    world.enable("shop", "");
    let handoff = Client::new(&world, &[]).call("handoff", json!({"session": "00000001"})).unwrap();
    assert!(handoff.contains("Thaw the herring first."), "{handoff}");
}
