//! `scan`, and what works once a transcript is gone.

use std::fs;

use segue_session::{Actor, Event, Kind, Line};
use segue_store::{LastRead, SessionMetadata, SessionUpdate};
use serde_json::json;

use crate::story::filler;
use crate::world::{World, each};

#[test]
fn every_captured_session_is_told_the_same_once_its_transcript_is_gone() {
    let world = World::captured();
    world.write(".segue/config.toml", "refresh_seconds = 0");
    let names = each(&world.json(&["list", "--all"])["sessions"], "session");
    let told = || {
        let of = |name: &serde_json::Value| {
            let name = name.as_str().unwrap();
            let commands: [&[&str]; 4] = [
                &["handoff", name],
                &["handoff", name, "--focus", "coupons"],
                &["show", name],
                &["show", name, "12", "--context", "2"],
            ];
            commands.map(|command| world.segue(command).stdout)
        };
        names.as_array().unwrap().iter().map(of).collect::<Vec<_>>()
    };
    let before = told();
    assert_eq!(world.json(&["status"])["agents"][0]["archived"], 0);

    world.json(&["scan", "--all"]);
    for store in [".claude/projects", ".codex/sessions", ".pi"] {
        fs::remove_dir_all(world.home.join(store)).unwrap();
    }
    assert_eq!(told(), before);
    let list = world.json(&["list", "--all"]);
    assert_eq!(
        (each(&list["sessions"], "session"), &list["sessions"][0]["transcript_gone"]),
        (names, &json!(true))
    );
    for command in ["handoff", "show"] {
        assert!(
            world.segue(&[command, "aaaa"]).stderr.contains("is gone; this is from the archive")
        );
        assert_eq!(world.json(&[command, "aaaa"])["transcript_gone"], true);
    }
    world.segue(&["handoff", "aaaa", "--out", "saved"]);
    assert_eq!(world.segue(&["verify", "saved", "--strict"]).code, 0);
}

#[test]
fn reading_commands_archive_by_themselves() {
    for command in [&["list"][..], &["handoff"], &["show", "00000001"], &["search", "coupon"]] {
        let world = World::new();
        let story = world.story(1, "").user("Add the coupon table.").agent("Added.").save();
        world.json(command);
        story.delete();
        assert_eq!(world.hits(&["coupon"]), ["1:1"], "{command:?}");
    }
}

#[test]
fn only_what_is_new_is_read() {
    let world = World::new();
    let story = world.story(1, "").user("Start.").run("cat log", &filler(1, 50_000)).save();
    world.json(&["scan"]);
    assert_eq!(world.json(&["scan"])["read"], 0);
    let before = story.text().len();
    let story = story.agent("The walrus is back.").save();
    assert_eq!(world.json(&["scan"])["bytes"], story.text().len() - before);
    assert_eq!(world.hits(&["walrus"]), ["1:4"]);
}

#[test]
fn a_rewritten_file_is_noticed_though_its_size_and_time_are_the_same() {
    let world = World::new();
    let story =
        world.story(1, "").user("Use the walrus.").run("cat log", &filler(1, 200_000)).save();
    world.json(&["scan"]);
    let modified = story.path.metadata().unwrap().modified().unwrap();
    fs::write(&story.path, story.text().replace("walrus", "badger")).unwrap();
    fs::File::options().write(true).open(&story.path).unwrap().set_modified(modified).unwrap();
    let live = |word| each(&world.json(&["search", word])["hits"], "live");
    assert_eq!([live("walrus"), live("badger")], [json!([false]), json!([true])]);

    world.story(1, "").user("Only the otter.").save();
    assert!(world.segue(&["list"]).stderr.contains("now has 1 event where it had 3"));
    assert_eq!(
        ["walrus", "badger", "otter"].map(live),
        [false, false, true].map(|live| json!([live]))
    );
}

#[test]
fn an_emptied_transcript_takes_nothing_from_the_archive() {
    let world = World::new();
    let story = world.story(1, "").user("Use the walrus.").save();
    world.json(&["scan"]);
    fs::write(&story.path, [0; 100]).unwrap();
    assert_eq!(world.hits(&["walrus"]), ["1:1"]);
    assert!(world.segue(&["show", "00000001"]).stderr.contains("lacks what was archived"));
    story.agent("Restored.").save();
    assert_eq!(world.segue(&["show", "00000001"]).stderr, "");
}

#[test]
fn a_moved_and_compressed_file_is_not_read_again() {
    let world = World::captured();
    world.json(&["scan", "--all"]);
    let name = "rollout-2026-12-25T06-09-48-01a2abd1-e1bf-7c52-81bb-81de70925126.jsonl";
    let old = world.home.join(".codex/sessions/2026/12/25").join(name);
    let packed = zstd::encode_all(&fs::read(&old).unwrap()[..], 1).unwrap();
    let new = world.write(&format!(".codex/archived_sessions/{name}.zst"), packed);
    fs::remove_file(old).unwrap();
    let scan = world.json(&["scan", "--all"]);
    assert_eq!((&scan["read"], &scan["bytes"]), (&json!(1), &json!(0)));
    assert!(
        each(&world.json(&["list", "--all"])["sessions"], "path")
            .as_array()
            .unwrap()
            .contains(&json!(new))
    );
}

#[test]
fn a_fork_shares_its_parents_text_and_repeats_none_of_its_hits() {
    let world = World::new();
    let parent = world
        .story(2, "")
        .user("Study the walrus.")
        .run("cat log", &filler(1, 300_000))
        .agent("Done.")
        .save();
    world.json(&["scan"]);
    let bytes = || world.count("SELECT sum(length(text)) FROM texts");
    let alone = bytes();
    parent.fork(1).user("Now the otter.").save();
    world.json(&["scan"]);
    assert!(bytes() < alone + 100, "{} from {alone}", bytes());
    assert_eq!(
        (world.hits(&["walrus"]), world.hits(&["otter"])),
        (vec!["2:1".into()], vec!["1:5".into()])
    );
    assert_eq!(world.hits(&["--mode", "literal", "walrus"]), ["2:1"]);
    assert_eq!(world.hits(&["--session", "00000001", "walrus"]), ["1:1"]);
}

#[test]
fn an_imported_session_counts_once_until_it_is_continued() {
    let world = World::new();
    let original = world.story(1, "").user("Study the walrus.").agent("Done.").save();
    let id = "00000002-0000-7000-8000-000000000000";
    let record = |kind: &str, payload| {
        format!(
            "{}\n",
            json!({"timestamp": "2026-07-01T00:00:00Z", "type": kind, "payload": payload})
        )
    };
    let turn = |id: &str, text: &str| {
        record("event_msg", json!({"type": "task_started", "turn_id": id}))
            + &record("event_msg", json!({"type": "user_message", "message": text}))
    };
    let copy = record("session_meta", json!({"id": id, "cwd": world.home}))
        + &turn("external-import-turn-1", "Study the walrus.");
    let name = format!(".codex/sessions/rollout-2026-07-01T00-00-00-{id}.jsonl");
    world.write(&name, &copy);
    let ledger = json!({"records": [{"source_path": original.path, "imported_thread_id": id}]});
    world.write(".codex/external_agent_session_imports.json", ledger.to_string());
    assert_eq!((world.listed("."), world.hits(&["walrus"])), (vec![1], vec!["1:1".into()]));
    assert_eq!(world.count("SELECT count(*) FROM sessions"), 1);

    world.write(&name, copy + &turn("own", "Now the otter."));
    assert_eq!((world.listed("."), world.hits(&["walrus"])), (vec![2, 1], vec!["1:1".into()]));
    assert_eq!(world.hits(&["otter"]), ["2:5"]);
}

#[test]
fn a_transcript_from_anywhere_is_archived_and_followed() {
    let world = World::new();
    let story = world.story(1, "").user("Study the walrus.");
    let path = world.write("kept/old.txt", story.text());
    assert!(
        world
            .segue(&["scan", "kept/old.txt"])
            .stdout
            .ends_with("The archive has claude:00000001.\n")
    );
    fs::write(&path, story.agent("And the otter.").text()).unwrap();
    assert_eq!(world.hits(&["otter"]), ["1:2"]);
    fs::remove_file(&path).unwrap();
    assert_eq!(world.json(&["show", "kept/old.txt", "2"])["events"][0]["text"], "And the otter.");
    assert_eq!(world.segue(&["scan", "kept/old.txt"]).code, 3);
}

#[test]
fn a_namesake_does_not_replace_what_was_archived() {
    let world = World::new();
    for (folder, text) in [("a", "walrus"), ("b", "otter")] {
        world.write(
            &format!("{folder}/notes.jsonl"),
            json!({"type": "human", "text": text}).to_string(),
        );
    }
    world.json(&["scan", "a"]);
    let refused = world.segue(&["scan", "b"]);
    assert!(
        refused.code == 1 && refused.stderr.contains("has the same id as generic:notes"),
        "{}",
        refused.stderr
    );
    assert_eq!(world.hits(&["--all", "walrus"]).len(), 1);
}

#[test]
fn no_secret_reaches_the_store_and_no_other_user_can_read_it() {
    let world = World::new();
    let token = |place: &str| format!("{}_{place}aaaaaaaaaaaaaaaaaaaaaaaa", "ghp");
    let queued =
        json!({"type": "queue-operation", "operation": "enqueue", "content": token("queue")});
    let title = json!({"type": "custom-title", "customTitle": token("title")});
    let story = world
        .story(1, "")
        .user(&format!("Never print {}, the walrus.", token("user")))
        .run(
            &format!("login {}", token("command")),
            &format!("{} {}", token("output"), filler(1, 1_200_000)),
        )
        .call("TaskCreate", json!({"subject": token("task")}), "Task #1")
        .edit(&token("path"), "", &token("edit"))
        .agent(&token("agent"));
    fs::write(&story.clone().save().path, format!("{}{queued}\n{title}\n", story.text())).unwrap();
    world.json(&["scan"]);
    assert!(world.store_holds("the walrus") && world.count("SELECT count(*) FROM folds") == 1);
    assert!(!world.store_holds("aaaaaaaa"));
    assert!(
        world.hits(&[&token("user")]).is_empty()
            && world.hits(&["--mode", "literal", "useraaaa"]).is_empty()
    );
    #[cfg(unix)]
    for file in walkdir::WalkDir::new(world.store()).into_iter().flatten() {
        let mode = std::os::unix::fs::MetadataExt::mode(&file.path().metadata().unwrap());
        assert_eq!(mode & 0o077, 0, "{}", file.path().display());
    }
}

#[test]
fn after_an_upgrade_transcripts_are_read_again_and_archived_text_is_redone() {
    let world = World::new();
    world.story(1, "").user("Study the walrus.").save();
    let gone = world.story(2, "").user("Study the otter.").save();
    world.json(&["scan"]);
    gone.delete();
    // As an older segue, with laxer rules and worse titles, would have left them.
    let store = world.opened();
    for stored in store.sessions().unwrap() {
        let mut batch = store.append(&stored).unwrap();
        let event = Event {
            line: Line(1),
            time: None,
            actor: Actor::Main,
            kind: Kind::Compaction,
            text: "pg://me:hunter22@db".into(),
        };
        batch.push(&segue_session::Redacted::stored(event, u16::MAX));
        let summary = SessionUpdate {
            parsed: stored.redacted(store.archived(&stored.name).unwrap().unwrap().parsed),
            source: LastRead { versions: segue_store::Versions::from_packed(1), ..stored.source },
            metadata: SessionMetadata { title: Default::default(), ..stored.metadata },
            name: stored.name,
            cursor: Vec::new(),
            checkout: None,
            files: Vec::new(),
            fixes: Vec::new(),
            lost: None,
            fold: None,
        };
        store.commit(batch, summary).unwrap();
    }
    drop(store);
    assert!(world.store_holds("hunter22"));
    assert_eq!(world.json(&["scan"])["read"], 2);
    assert_eq!(
        each(&world.json(&["list"])["sessions"], "title"),
        json!(["Study the otter.", "Study the walrus."])
    );
    assert_eq!(world.json(&["show", "00000002"])["events"][1]["text"], "pg://me:[REDACTED]@db");
    assert!(!world.store_holds("hunter22"));
}

#[test]
fn a_long_sessions_handoff_goes_on_from_its_kept_state() {
    let world = World::new();
    let story = world
        .story(1, "")
        .user("Never touch the lockfile.")
        .run("cat log", &filler(1, 1_200_000))
        .save();
    world.json(&["scan"]);
    let story =
        story.run("cargo test", "test result: ok. 3 passed").user("Always run the linter.").save();
    world.json(&["scan"]);
    assert_eq!(world.count("SELECT events FROM folds"), 3);
    let copy = World::new();
    copy.write("a.jsonl", story.text());
    let (stored, direct) = (world.json(&["handoff"]), copy.json(&["handoff", "a.jsonl"]));
    assert_eq!(stored["rules"].as_array().unwrap().len(), 2);
    for field in ["rules", "checks", "requests", "ending"] {
        assert_eq!(stored[field], direct[field]);
    }
}
