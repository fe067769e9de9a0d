//! Real processes that are killed, race each other, or meet a store that is locked, full or damaged.

use std::fs;
use std::process::{Child, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::story::filler;
use crate::world::World;

const SESSIONS: u32 = 24;

fn history(world: &World) {
    for number in 1..=SESSIONS {
        let story = world.story(number, "").user(&format!("Feed walrus{number} today."));
        story.run("cat log", &filler(number, 12_000)).agent("Fed today.").save();
    }
}

fn start(world: &World, arguments: &[&str]) -> Child {
    let mut command = world.command(env!("CARGO_BIN_EXE_segue"));
    command.args(arguments).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().expect("it starts")
}

/// Every session is there once, in the archive and in the index, and nothing had to be repaired.
fn assert_whole(world: &World) {
    world.json(&["scan", "--all"]);
    let search = world.json(&["search", "today", "--limit", "100", "--kind", "human"]);
    assert_eq!(
        (search["hits"].as_array().map(Vec::len), &search["complete"]),
        (Some(SESSIONS as usize), &json!(true))
    );
    assert_eq!(
        world
            .opened()
            .sessions()
            .expect("it opens")
            .iter()
            .map(|stored| stored.extent.events)
            .sum::<u32>(),
        4 * SESSIONS
    );
    let checked = world.segue(&["scan", "--all", "--check"]);
    assert_eq!((checked.code, &*checked.stderr), (0, ""));
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let world = World::new();
    history(&world);
    let began = std::time::Instant::now();
    world.json(&["scan", "--all"]);
    let (mut whole_run, mut killed) = (began.elapsed(), 0);
    for round in 0..12u32 {
        // Each round is killed a little later, first from nothing and then from where it was killed.
        fs::remove_dir_all(world.store()).unwrap();
        for (is_from_nothing, delay) in [(true, whole_run * round / 12), (false, whole_run / 8)] {
            let mut scan = start(&world, &["scan", "--all"]);
            std::thread::sleep(delay);
            scan.kill().unwrap();
            if !scan.wait().unwrap().success() {
                killed += 1;
            } else if is_from_nothing {
                // The machine was busier when the run was timed.
                whole_run = whole_run.min(delay);
            }
        }
        assert_whole(&world);
    }
    assert!(killed >= 6, "only {killed} scans were still at work");
}

#[test]
fn a_killed_forget_is_finished_by_the_next_scan() {
    let world = World::new();
    history(&world);
    world.json(&["scan"]);
    for number in 1..=8 {
        let mut forget = start(&world, &["forget", "--yes", &format!("{number:08}")]);
        while world.count("SELECT count(*) FROM forgotten") < number {
            std::thread::sleep(Duration::from_millis(1));
        }
        std::thread::sleep(Duration::from_millis(3 * (number as u64 - 1)));
        forget.kill().unwrap();
        forget.wait().unwrap();
        world.json(&["scan"]);
        assert!(!world.store_holds(&format!("walrus{number} ")), "{number}");
    }
    assert_eq!(
        world.hits(&["today", "--kind", "human", "--limit", "100"]).len(),
        SESSIONS as usize - 8
    );
}

#[test]
fn eight_processes_at_once_store_everything_once() {
    let world = World::new();
    history(&world);
    let commands: [&[&str]; 4] =
        [&["scan", "--all"], &["search", "today"], &["scan"], &["handoff"]];
    let running: Vec<Child> =
        commands.iter().cycle().take(8).map(|command| start(&world, command)).collect();
    for process in running {
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    assert_whole(&world);
}

#[test]
fn readers_answer_in_full_while_a_writer_holds_every_lock() {
    let world = World::new();
    history(&world);
    world.json(&["scan"]);
    world.story(99, "").user("Feed the otter.").run("cat log", &filler(1, 120_000)).save();
    let (writer, index) =
        (world.database(), fs::File::open(world.store().join("index.lock")).unwrap());
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    index.lock().unwrap();
    let search = world.json(&["search", "otter", "walrus3"]);
    assert_eq!(
        (search["hits"].as_array().map(Vec::len), &search["complete"]),
        (Some(2), &json!(true))
    );
    assert_eq!((world.listed(".")[0], world.segue(&["handoff"]).code), (99, 0));
}

#[test]
fn reading_commands_answer_where_no_store_can_be_made() {
    let world = World::new();
    history(&world);
    world.write(".segue", "a file where the folder would be");
    assert_eq!(
        (world.hits(&["walrus3"]), world.listed(".").len()),
        (vec!["3:1".into()], SESSIONS as usize)
    );
    assert_eq!(
        [&["handoff"][..], &["status"], &["scan"]].map(|command| world.segue(command).code),
        [0, 0, 1]
    );
}

/// Root may write anywhere, so it runs the command as nobody.
#[cfg(unix)]
#[test]
fn a_read_only_store_is_read_and_what_is_new_is_still_found() {
    use std::os::unix::fs::MetadataExt;
    use std::os::unix::process::CommandExt;
    let world = World::new();
    history(&world);
    world.json(&["scan"]);
    world.story(3, "").delete();
    world.story(99, "").user("Feed the otter.").save();
    let program = world.home.join("segue");
    fs::hard_link(env!("CARGO_BIN_EXE_segue"), &program)
        .or_else(|_| fs::copy(env!("CARGO_BIN_EXE_segue"), &program).map(drop))
        .unwrap();
    let chmod = |mode: &str| {
        assert!(
            world
                .command("chmod")
                .args(["-R", mode, ".segue", ".claude"])
                .status()
                .unwrap()
                .success()
        )
    };
    fs::set_permissions(&world.home, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    for keeps_log in [true, false] {
        if !keeps_log {
            world.count("SELECT count(*) FROM sessions");
            assert!(!world.store().join("segue.db-wal").exists());
        }
        chmod("a+rX,a-w");
        let run = |arguments: &[&str]| {
            let mut command = world.command(&program);
            if world.home.metadata().unwrap().uid() == 0 {
                command.uid(65534);
            }
            command.args(arguments).output().unwrap()
        };
        let (search, scan) = (run(&["search", "otter", "walrus3", "--json"]), run(&["scan"]));
        let remember = run(&["remember", "Otters bite."]);
        chmod("u+w");
        let found: Value = serde_json::from_slice(&search.stdout).unwrap_or_default();
        assert_eq!(
            (found["hits"].as_array().map(Vec::len), &found["complete"]),
            (Some(2), &json!(true)),
            "{search:?}"
        );
        assert!(String::from_utf8_lossy(&scan.stderr).contains("it is read-only"), "{scan:?}");
        assert!(
            remember.status.code() == Some(1)
                && String::from_utf8_lossy(&remember.stderr).contains("MCP tool `remember`"),
            "{remember:?}"
        );
    }
}

/// A limit on the size of files fails a write as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_fails_the_scan_and_harms_nothing() {
    let world = World::new();
    history(&world);
    let limited = |blocks: u32, command: &str| {
        let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {command}");
        world.command("sh").args(["-c", &script, env!("CARGO_BIN_EXE_segue")]).output().unwrap()
    };
    for blocks in [8, 200, 400] {
        let scan = limited(blocks, "scan");
        assert!(
            scan.status.code() == Some(1)
                && scan.stderr.starts_with(b"Error: cannot use the store"),
            "{scan:?}"
        );
        let search = limited(blocks, "search walrus1");
        assert!(String::from_utf8_lossy(&search.stdout).contains("claude:00000001"), "{search:?}");
    }
    assert_whole(&world);
}

#[test]
fn a_store_from_a_newer_segue_is_refused_untouched() {
    let world = World::new();
    history(&world);
    world.json(&["scan"]);
    world.database().pragma_update(None, "user_version", 999).unwrap();
    let files = || {
        let files = walkdir::WalkDir::new(world.store()).sort_by_file_name().into_iter().flatten();
        files.map(|file| (fs::read(file.path()).ok(), file.into_path())).collect::<Vec<_>>()
    };
    let before = files();
    for command in [
        &["scan"][..],
        &["search", "today"],
        &["status"],
        &["forget", "--yes", "00000001"],
        &["blame", "."],
    ] {
        let output = world.segue(command);
        assert!(
            output.code == 1 && output.stderr.contains("a newer segue"),
            "{command:?}: {}",
            output.stderr
        );
    }
    let handoff = world.segue(&["handoff"]);
    assert!(handoff.code == 0 && handoff.stderr.contains("a newer segue"));
    assert!(files() == before);
}

#[test]
fn a_damaged_store_is_set_aside_and_what_can_be_read_is_kept() {
    type Damage = fn(&mut Vec<u8>);
    // Each with how many sessions must survive it.
    let damages: [(Damage, usize); 5] = [
        (|bytes| bytes[..100].fill(7), 21),
        (|bytes| bytes[..4096].fill(0), 21),
        (|bytes| bytes[200_000..204_000].fill(7), 15),
        (|bytes| bytes.truncate(bytes.len() - 9000), 1),
        (Vec::clear, 0),
    ];
    for (index, (damage, least)) in damages.into_iter().enumerate() {
        let world = World::new();
        history(&world);
        world.json(&["scan"]);
        world.json(&["forget", "--yes", "00000001"]);
        (3..=SESSIONS).for_each(|number| world.story(number, "").delete());
        world.count("SELECT count(*) FROM sessions");
        let path = world.store().join("segue.db");
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(&path, &bytes).unwrap();

        let scan = world.segue(&["scan", "--check"]);
        assert!(
            scan.code == 0 && scan.stderr.contains("has been set aside"),
            "{index}: {}",
            scan.stderr
        );
        let set_aside = world.json(&["status"])["store"]["set_aside"][0]
            .as_str()
            .map(std::path::PathBuf::from)
            .unwrap();
        assert!(fs::read(set_aside.join("segue.db")).unwrap() == bytes);
        let listed = world.listed(".");
        assert!(
            listed.len() > least && listed.contains(&2) && !listed.contains(&1),
            "{index}: {listed:?}"
        );
        assert_eq!(world.segue(&["scan", "--check"]).stderr, "");
    }
}

#[test]
fn a_reading_command_repairs_the_damage_that_it_meets() {
    let world = World::new();
    history(&world);
    world.json(&["scan"]);
    world.database().execute("UPDATE texts SET text = zeroblob(40)", []).unwrap();
    let output = world.segue(&["search", "walrus3"]);
    assert!(
        output.stdout.contains("Feed walrus3") && output.stderr.contains("has been set aside"),
        "{}",
        output.stderr
    );
    world.database().execute("UPDATE texts SET text = zeroblob(40)", []).unwrap();
    assert!(world.segue(&["show", "00000003", "1"]).stdout.contains("Feed walrus3"));
}

#[test]
fn a_damaged_or_foreign_index_is_built_again() {
    let (world, other) = (World::new(), World::new());
    history(&world);
    other.story(1, "").user("Feed walrus3 today.").run("cat log", &filler(1, 200_000)).save();
    other.json(&["scan"]);
    let index = world.store().join("index");
    let damage = |change: fn(&mut Vec<u8>)| {
        for file in index
            .read_dir()
            .unwrap()
            .flatten()
            .filter(|file| file.path().extension().is_some_and(|ending| ending == "idx"))
        {
            let mut bytes = fs::read(file.path()).unwrap();
            change(&mut bytes);
            fs::write(file.path(), bytes).unwrap();
        }
    };
    let faults: [&dyn Fn(); 4] = [
        &|| damage(|bytes| bytes[10..2000].fill(0x81)),
        &|| damage(Vec::clear),
        &|| fs::remove_dir_all(&index).unwrap(),
        &|| {
            fs::remove_dir_all(&index)
                .and_then(|()| fs::rename(other.store().join("index"), &index))
                .unwrap()
        },
    ];
    for fault in faults {
        world.json(&["scan"]);
        fault();
        assert_eq!(world.hits(&["walrus3"]), ["3:1"]);
        assert_eq!(world.json(&["status"])["store"]["unindexed_bytes"], 0);
    }
}

#[test]
fn an_emptied_database_is_recovered_from_its_log() {
    let world = World::new();
    let story = world.story(1, "").user("Feed the walrus.").save();
    world.json(&["scan"]);
    story.delete();
    fs::write(world.store().join("segue.db"), "").unwrap();
    assert!(world.segue(&["list"]).stderr.contains("Recovered 1 session whole"));
    assert_eq!(world.hits(&["walrus"]), ["1:1"]);
}
