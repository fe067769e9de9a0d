//! A store of format 1 becomes one of format 2 whole or not at all, and is read where it cannot.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::Instant;

use serde_json::json;

use crate::formats::assert_holds_the_fixture;
use crate::world::{World, each, project_file};

const DATABASE: &str = ".segue/store/segue.db";
const LOG: &str = ".segue/store/segue.db-wal";

/// The released store, with so many more checkouts that migrating it takes a while.
pub(crate) fn format_1(checkouts: u32) -> World {
    let world = World::new();
    let packed = File::open(project_file("crates/cli/tests/fixtures/stores/1.db.zst"));
    world.write(DATABASE, zstd::decode_all(packed.expect("it exists")).expect("it is whole"));
    let mut database = world.database();
    let sql = database.transaction().expect("it can be written");
    for number in 0..checkouts {
        let checkout = json!({"root": format!("/nowhere/project-{number}")}).to_string();
        sql.execute("INSERT INTO places (place) VALUES (?)", [checkout]).expect("it is new");
    }
    sql.commit().expect("it can be written");
    world
}

fn put_back(world: &World, database: &[u8], log: &[u8]) {
    fs::remove_dir_all(world.store()).expect("it exists");
    world.write(DATABASE, database);
    world.write(LOG, log);
}

/// The store's format, after checking that it is sound and wholly in that format.
fn sound_format(world: &World, sessions: i64) -> i64 {
    assert_eq!(world.count("SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'"), 0);
    assert_eq!(world.count("SELECT count(*) FROM sessions"), sessions);
    let format = world.count("PRAGMA user_version");
    let has_keys = world.count("SELECT count(*) FROM sqlite_master WHERE name = 'checkout_keys'");
    assert_eq!(has_keys, format - 1);
    if format == 2 {
        let unfiled =
            "SELECT count(*) FROM places WHERE id NOT IN (SELECT place FROM checkout_keys)";
        assert_eq!(world.count(unfiled), 0);
    }
    format
}

#[test]
fn a_migration_that_is_killed_leaves_one_format_or_the_other() {
    let world = format_1(600);
    let sessions = world.count("SELECT count(*) FROM sessions");
    let before = fs::read(world.home.join(DATABASE)).unwrap();
    let began = Instant::now();
    world.json(&["workspace", "show"]);
    let mut whole_run = began.elapsed();
    let mut killed = 0;
    for round in 0..16 {
        put_back(&world, &before, &[]);
        let mut command = world.command(env!("CARGO_BIN_EXE_segue"));
        let mut run = command.args(["workspace", "show"]).stdout(Stdio::null()).spawn().unwrap();
        let delay = whole_run * round / 16;
        std::thread::sleep(delay);
        run.kill().unwrap();
        if run.wait().unwrap().success() {
            // The machine was busier when the run was timed.
            whole_run = whole_run.min(delay);
        } else {
            killed += 1;
        }
        sound_format(&world, sessions);
        drop(world.opened());
        assert_eq!(sound_format(&world, sessions), 2);
    }
    assert!(killed >= 4, "only {killed} runs were still at work");
    assert_holds_the_fixture(&world);
}

/// A migration writes its log from start to end, and then copies that into the database from start to end.
#[test]
fn every_state_that_a_migration_passes_through_opens_whole() {
    let world = format_1(100);
    let sessions = world.count("SELECT count(*) FROM sessions");
    let before = fs::read(world.home.join(DATABASE)).unwrap();
    drop(world.opened());
    let log = fs::read(world.home.join(LOG)).unwrap();
    let after = fs::read(world.home.join(DATABASE)).unwrap();
    assert!(!log.is_empty() && after != before);

    for written in (0..log.len()).step_by(log.len() / 20) {
        put_back(&world, &before, &log[..written]);
        assert_eq!(sound_format(&world, sessions), 1);
        put_back(&world, &before, &log[..written]);
        drop(world.opened());
        assert_eq!(sound_format(&world, sessions), 2);
    }
    for copied in (0..after.len()).step_by(8 * 4096) {
        let database = [&after[..copied], before.get(copied..).unwrap_or_default()].concat();
        put_back(&world, &database, &log);
        drop(world.opened());
        assert_eq!(sound_format(&world, sessions), 2);
    }
}

#[test]
fn a_store_is_not_migrated_while_an_older_segue_has_it_open() {
    let world = format_1(0);
    world.story(1, "").user("Study the walrus.").save();
    let share = File::open(world.write(".segue/store/use.lock", "")).unwrap();
    share.lock_shared().unwrap();
    let list = world.segue(&["list"]);
    assert!(list.stdout.contains("walrus") && list.stderr.contains("only transcripts were read"));
    assert_eq!(world.count("PRAGMA user_version"), 1);

    drop(share);
    assert_eq!(world.segue(&["list"]).stderr, "");
    assert_eq!(world.count("PRAGMA user_version"), 2);
}

#[test]
fn a_store_that_began_in_format_1_is_recovered_without_its_first_page() {
    type History = fn(&World);
    let histories: [History; 3] = [
        |_| {},
        |world| drop(world.opened()),
        |world| {
            drop(world.opened());
            world.database().execute_batch("VACUUM").expect("it is sound");
        },
    ];
    for (index, history) in histories.into_iter().enumerate() {
        let world = format_1(0);
        history(&world);
        let sessions = world.count("SELECT count(*) FROM sessions");
        let mut bytes = fs::read(world.home.join(DATABASE)).unwrap();
        bytes[..4096].fill(0);
        world.write(DATABASE, bytes);

        let scan = world.segue(&["scan", "--check"]);
        let recovered = format!("Recovered {sessions} sessions whole");
        assert!(scan.stderr.contains(&recovered), "{index}: {}", scan.stderr);
        assert_eq!(sound_format(&world, sessions), 2);
        assert_eq!(world.count("SELECT count(*) FROM memories"), 1, "{index}");
    }
}

#[cfg(unix)]
#[test]
fn a_store_that_cannot_be_written_is_read_in_format_1() {
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::os::unix::process::CommandExt;

    let [world, migrated] = [40, 40].map(format_1);
    let program = world.home.join("segue");
    if fs::hard_link(env!("CARGO_BIN_EXE_segue"), &program).is_err() {
        fs::copy(env!("CARGO_BIN_EXE_segue"), &program).unwrap();
    }
    for home in [&world, &migrated] {
        home.story(1, "").user("Feed the otter with coupons.").save();
    }
    let chmod = |mode: &str| {
        let status = world.command("chmod").args(["-R", mode, ".segue", ".claude"]).status();
        assert!(status.unwrap().success());
    };
    fs::set_permissions(&world.home, PermissionsExt::from_mode(0o755)).unwrap();
    chmod("a+rX,a-w");
    for (arguments, list) in [
        (&["list", "--json"][..], "sessions"),
        (&["list", "--all", "--json"], "sessions"),
        (&["search", "--all", "--mode=literal", "--limit=99", "coupons", "--json"], "hits"),
    ] {
        let mut command = world.command(&program);
        if world.home.metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        let output = command.args(arguments).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
        let answer: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        let expected = migrated.json(&arguments[..arguments.len() - 1]);
        assert_eq!(each(&answer[list], "session"), each(&expected[list], "session"));
    }
    chmod("u+w");
    assert_eq!(world.count("PRAGMA user_version"), 1);
}
