//! What older rules stored is redacted again: by all patterns where the transcript is left, and by the
//! certain ones where it is gone.

use std::fs;

use segue_session::{Actor, Event, Kind, Line, Redacted};
use segue_store::{Batch, LastRead, SessionUpdate, Versions};
use serde_json::json;

use crate::migration::format_1;
use crate::world::{World, each};

const TYPED: &str = "Keep credentials: 'include'. The password for staging is walrus77tusk.";
const AS_ARCHIVED: &str =
    "Keep credentials: '[REDACTED]'. The password for staging is walrus77tusk.";

/// A token of a format that the first rules lacked.
fn token() -> String {
    format!("squ_{}", "0a1b".repeat(10))
}

/// Puts a session into the archive as the first rules would have left it.
fn archive_by_old_rules(world: &World, text: &str) {
    world.json(&["scan", "--all"]);
    let store = world.opened();
    let stored = store.sessions().unwrap().remove(0);
    let parsed = stored.redacted(store.archived(&stored.name).unwrap().unwrap().parsed);
    drop(store);
    world
        .database()
        .execute_batch("PRAGMA foreign_keys = ON; DELETE FROM sessions; DELETE FROM texts")
        .unwrap();

    let mut batch = Batch::new_generation(None);
    let event = Event {
        line: Line(1),
        time: None,
        actor: Actor::Main,
        kind: Kind::PROMPT,
        text: text.into(),
    };
    batch.push(&Redacted::stored(event, u16::MAX));
    let versions = Versions { redaction: 1, ..stored.source.versions };
    let update = SessionUpdate {
        parsed,
        source: LastRead { versions, ..stored.source },
        metadata: stored.metadata,
        name: stored.name,
        cursor: Vec::new(),
        checkout: None,
        files: Vec::new(),
        fixes: Vec::new(),
        lost: None,
        fold: None,
    };
    world.opened().commit(batch, update).unwrap();
}

fn first_line(world: &World) -> serde_json::Value {
    each(&world.json(&["show", "00000001", "1"])["events"], "text")
}

#[test]
fn a_transcript_is_read_again_and_the_old_line_is_not_kept() {
    let world = World::new();
    let story = world.story(1, "").user(TYPED).save();
    archive_by_old_rules(&world, AS_ARCHIVED);
    assert!(world.store_holds("walrus77tusk"));
    let expected = json!(["Keep credentials: 'include'. The password for staging is [REDACTED]."]);

    world.write(".segue/config.toml", "refresh_seconds = 0");
    assert_eq!(first_line(&world), expected);
    world.json(&["scan", "--all"]);
    story.delete();
    assert_eq!(first_line(&world), expected);
    assert!(!world.store_holds("walrus77tusk"));
}

#[test]
fn a_line_that_an_older_reader_worded_otherwise_is_kept_without_its_secret() {
    let world = World::new();
    world.story(1, "").user(TYPED).save();
    archive_by_old_rules(&world, &format!("<wrapper>{AS_ARCHIVED}"));
    world.json(&["scan", "--all"]);
    assert!(world.store_holds("<wrapper>Keep") && !world.store_holds("walrus77tusk"));
}

#[test]
fn without_a_transcript_only_certain_shapes_go() {
    let world = World::new();
    let story = world.story(1, "").user(TYPED).save();
    archive_by_old_rules(&world, &format!("{AS_ARCHIVED} {}", token()));
    story.delete();
    let expected = json!([format!("{AS_ARCHIVED} [REDACTED]")]);

    assert_eq!(first_line(&world), expected);
    world.json(&["scan", "--all"]);
    assert_eq!(first_line(&world), expected);
    assert!(!world.store_holds(&token()));
}

#[test]
fn a_scan_takes_a_secret_out_of_memories_and_checkpoints() {
    let world = World::with_shop();
    world.enable("shop", "");
    let story = world.story(1, "shop").user("Deploy with SLOT today.").limit().save();
    crate::hooks::hook(&world, &story, "PreCompact", json!({}));
    world.remember("shop", &["Sonar takes SLOT, and the password is PLAIN."]);
    let database = world.database();
    for table in ["revisions", "memories", "checkpoints"] {
        let plant = format!(
            "UPDATE {table} SET body = replace(replace(body, 'SLOT', ?), 'PLAIN', 'otter77') WHERE body LIKE '%SLOT%'"
        );
        assert_eq!(database.execute(&plant, [token()]).unwrap(), 1, "{table}");
    }
    database.execute_batch("DELETE FROM notes WHERE key = 'memories'").unwrap();
    drop(database);

    world.json(&["scan", "--all"]);
    assert!(!world.store_holds(&token()));
    assert!(world.store_holds("Sonar takes [REDACTED], and the password is otter77."));
    assert_eq!(world.count("SELECT count(*) FROM checkpoints WHERE body LIKE '%[REDACTED]%'"), 1);
}

/// Words in the released store. They are no shorter than what the tests put in their place.
const RELEASED_WORDS: &str = "subtracted as cents instead of applied as a percentage";

/// The released store, with other words in the place of [`RELEASED_WORDS`].
fn format_1_with(words: &str) -> World {
    let world = format_1(0);
    let database = world.database();
    let mut rows = database.prepare("SELECT id, text FROM texts").unwrap();
    let rows = rows.query_map([], |row| Ok((row.get::<_, i64>(0)?, row.get::<_, Vec<u8>>(1)?)));
    for (id, packed) in Vec::from_iter(rows.unwrap().flatten()) {
        let text = String::from_utf8(zstd::decode_all(&*packed).unwrap()).unwrap();
        let text = text.replace(RELEASED_WORDS, &format!("{words:0$}", RELEASED_WORDS.len()));
        let packed = zstd::bulk::compress(text.as_bytes(), 1).unwrap();
        database.execute("UPDATE texts SET text = ? WHERE id = ?", (packed, id)).unwrap();
    }
    assert!(world.store_holds(words));
    world
}

#[test]
fn a_store_of_format_1_is_redacted_again_without_its_transcripts() {
    let world = format_1_with(&token());
    world.json(&["scan", "--all"]);
    assert!(!world.store_holds(&token()));
    assert!(!world.hits(&["--all", "--mode=literal", "[REDACTED]"]).is_empty());
}

#[test]
fn a_store_of_format_1_is_redacted_again_from_its_transcripts() {
    let words = "the password for it is walrus77tusk";
    let (world, captured) = (format_1_with(words), World::captured());
    world.copy(&captured.home.join(".pi"), ".pi");
    let padded = format!("{words:0$}", RELEASED_WORDS.len());
    let files = walkdir::WalkDir::new(&world.home).into_iter().flatten();
    for file in files.filter(|file| file.path().extension().is_some_and(|it| it == "jsonl")) {
        let text = fs::read_to_string(file.path()).unwrap();
        fs::write(file.path(), text.replace(RELEASED_WORDS, &padded)).unwrap();
    }
    world.json(&["scan", "--all"]);
    assert!(!world.store_holds("walrus77tusk"));
    assert!(world.store_holds("the password for it is [REDACTED]"));
}
