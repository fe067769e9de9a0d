//! One project among so many others that commands see them only in part.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, SystemTime};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::brief::at_work;
use crate::hooks::{notice_at_start, start};
use crate::story::number;
use crate::world::{NOW, World};

/// More than any command goes through unasked.
const CROWD: u32 = 600;

const THREAD: &str = "019a0000-0000-7000-8000-000000000000";

/// An enabled repository called `shop`, one exclusion, and a crowd of Codex threads in other projects.
fn crowded() -> World {
    let world = World::new();
    world.git("shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
    world.enable("shop", "exclude = ['~/private']");
    for index in 0..CROWD {
        let id = format!("c{index:07x}-0000-4000-8000-00000000c0de");
        let folder = format!("2026/{:02}/{:02}", 11 + index % 2, 1 + index / 2 % 24);
        let cwd = format!("other-{}", index % 60);
        world.write(
            &rollout(&folder, &id),
            header(&world, &id, &cwd) + &request("2026-11-01T00:00:00Z", "Feed the otter."),
        );
    }
    world
}

fn rollout(day: &str, id: &str) -> String {
    format!(".codex/sessions/{day}/rollout-{}T00-00-00-{id}.jsonl", day.replace('/', "-"))
}

fn header(world: &World, id: &str, cwd: &str) -> String {
    let payload = json!({"id": id, "cwd": world.home.join(cwd)});
    format!(
        "{}\n",
        json!({"timestamp": "2026-10-01T00:00:00Z", "type": "session_meta", "payload": payload})
    )
}

fn request(time: &str, text: &str) -> String {
    format!(
        "{}\n",
        json!({"timestamp": time, "type": "event_msg", "payload": {"type": "user_message", "message": text}})
    )
}

fn set_modified(path: &std::path::Path, time: SystemTime) {
    File::options()
        .append(true)
        .open(path)
        .and_then(|file| file.set_modified(time))
        .expect("it can be set");
}

#[test]
fn commands_in_one_project_leave_the_others_alone_and_say_when_they_were_last_swept() {
    let world = crowded();
    at_work(&world, 1, "shop", 60).limit().save();
    let hours_ago =
        |hours| (NOW.parse::<Timestamp>().unwrap() - SignedDuration::from_hours(hours)).to_string();
    let earlier = &*hours_ago(3);
    assert_eq!(world.segue_with(&[("SEGUE_NOW", earlier)], &["-C", "shop", "scan"]).stderr, "");
    // Whoever went through them all would find that they have changed, and can no longer be read.
    let mut spoiled = 0;
    for file in walkdir::WalkDir::new(world.home.join(".codex")).into_iter().flatten() {
        if file.file_type().is_file() {
            fs::write(file.path(), "spoiled").unwrap();
            spoiled += 1;
        }
    }
    assert_eq!(spoiled, CROWD);
    let noticed = || world.count("SELECT count(*) FROM transcripts WHERE size = 7");

    let list = world.at("shop", &["list"]);
    assert_eq!(
        (number(&list["sessions"][0]["session"]), &list["last_sweep"]),
        (1, &json!(earlier))
    );
    assert_eq!(world.at("shop", &["search", "coupons"])["last_sweep"], earlier);
    let nothing = world.segue(&["-C", "shop", "search", "otter"]).stderr;
    assert!(nothing.contains("last checked for work here 3 hours ago"), "{nothing}");
    world.at("shop", &["brief"]);
    world.at("shop", &["show", "00000001"]);
    assert!(noticed() < i64::from(CROWD / 4), "{}", noticed());

    assert_eq!(world.at("shop", &["status"])["store"]["last_sweep"], NOW);
    assert_eq!(noticed(), i64::from(CROWD));

    // A command sweeps by itself once the last sweep is a day old.
    let tomorrow = &*hours_ago(-25);
    let list = world.segue_with(&[("SEGUE_NOW", tomorrow)], &["-C", "shop", "list", "--json"]);
    assert_eq!(serde_json::from_str::<Value>(&list.stdout).unwrap()["last_sweep"], tomorrow);
}

#[test]
fn the_start_hook_sees_a_codex_thread_that_is_resumed_after_ten_days() {
    for is_archived in [true, false] {
        let world = crowded();
        let began =
            header(&world, THREAD, "shop") + &request("2026-10-01T00:00:10Z", "Study the walrus.");
        let thread = world.write(&rollout("2026/10/01", THREAD), began);
        set_modified(&thread, SystemTime::UNIX_EPOCH + Duration::from_secs(1_790_900_000));
        // Newer sessions push it out of those that the archive is asked for.
        for session in 1..20 {
            world
                .story(session, "shop")
                .ago(600 + i64::from(session))
                .user("Count the stock.")
                .agent("Done.")
                .save();
        }
        if is_archived {
            world.at("shop", &["scan"]);
        } else {
            world.enable("shop", "exclude = ['~/private']\nrefresh_seconds = 0");
            world.at("shop", &["list"]);
        }

        let resumed =
            request("2026-12-25T07:00:00Z", "Now migrate the narwhal tables to the new schema.");
        File::options().append(true).open(&thread).unwrap().write_all(resumed.as_bytes()).unwrap();
        let brief = start(&world, &world.story(99, "shop"), "startup");
        assert!(
            brief.contains("codex:019a0000") && brief.contains("narwhal"),
            "{is_archived}: {brief}"
        );
    }
}

#[test]
fn a_forgotten_session_that_goes_on_is_reported_in_its_project() {
    let world = crowded();
    world.story(1, "shop").user("Count the stock.").agent("Done.").save();
    let story = world.story(2, "shop").user("Mind the xylophonist.").save();
    world.at("shop", &["scan"]);
    world.json(&["forget", "--yes", "00000002"]);
    let warnings = |folder: &str, command: &str| {
        world.segue(&Vec::from_iter(["-C", folder].into_iter().chain(command.split(' ')))).stderr
    };
    assert_eq!(warnings("shop", "list"), "");

    story.user("More on the xylophonist.").save();
    for command in ["list", "handoff", "search stock"] {
        let expected = "claude:00000002 has gone on since it was forgotten";
        assert!(warnings("shop", command).contains(expected), "{}", warnings("shop", command));
    }
    world.enable("shop", "");
    let notice = notice_at_start(&world);
    assert!(notice.contains("claude:00000002 has gone on since it was forgotten"), "{notice}");
    fs::create_dir(world.home.join("blog")).unwrap();
    assert!(!warnings("blog", "list").contains("forgotten"));
    assert!(world.listed("shop") == [1] && !world.store_holds("xylophonist"));
}

#[test]
fn a_transcript_from_the_future_is_not_the_latest() {
    for is_archived in [true, false] {
        let world = World::new();
        world.enable("shop", if is_archived { "" } else { "refresh_seconds = 0" });
        at_work(&world, 1, "shop", 60).limit().save();
        let touched = world.story(2, "shop").user("Count the stock.").save();
        set_modified(&touched.path, SystemTime::now() + Duration::from_secs(400 * 86_400));
        for session in 10..30 {
            world.story(session, "shop").at("2031-01-01T00:00:00Z").user("Count the days.").save();
        }
        if is_archived {
            world.at("shop", &["scan"]);
        }
        assert_eq!(world.listed("shop")[..2], [1, 2]);
        let last: Value = world.at("shop", &["handoff", "last"]);
        assert_eq!(number(&last["session"]), 1);
        let brief = start(&world, &world.story(99, "shop"), "startup");
        assert!(brief.contains("claude:00000001"), "{is_archived}: {brief}");
    }
}
