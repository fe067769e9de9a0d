use std::fs;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::brief::{REQUEST, RULE, at_work};
use crate::story::Story;
use crate::world::World;

fn input(world: &World, own: &Story, event: &str, mut input: Value) -> Vec<u8> {
    (input["session_id"], input["transcript_path"]) = (json!(own.id), json!(own.path));
    (input["hook_event_name"], input["cwd"]) = (json!(event), json!(world.home.join("shop")));
    input.to_string().into_bytes()
}

/// What the model is told.
fn told(world: &World, arguments: &[&str], input: &[u8]) -> String {
    let output = world.fed(&[], arguments, input);
    assert_eq!((output.code, &*output.stderr), (0, ""));
    let Ok(answer) = serde_json::from_str::<Value>(&output.stdout) else { return output.stdout };
    assert!(
        answer["systemMessage"]
            .as_str()
            .is_some_and(|line| line.starts_with("segue") && !line.contains('\n'))
    );
    answer["hookSpecificOutput"]["additionalContext"].as_str().unwrap().to_owned()
}

pub(crate) fn hook(world: &World, own: &Story, event: &str, fields: Value) -> String {
    told(world, &["hook", "claude"], &input(world, own, event, fields))
}

pub(crate) fn start(world: &World, own: &Story, source: &str) -> String {
    hook(world, own, "SessionStart", json!({"source": source}))
}

/// What the user is shown when a new session starts.
pub(crate) fn notice_at_start(world: &World) -> String {
    let call = input(world, &world.story(99, "shop"), "SessionStart", json!({"source": "startup"}));
    let answer: Value =
        serde_json::from_str(&world.fed(&[], &["hook", "claude"], &call).stdout).unwrap();
    answer["systemMessage"].as_str().unwrap().to_owned()
}

fn enabled() -> World {
    let world = World::new();
    world.enable("shop", "");
    world
}

#[test]
fn a_new_session_is_briefed_once_and_only_where_segue_is_enabled() {
    let world = World::new();
    at_work(&world, 1, "shop", 60).limit().save();
    let own = world.story(2, "shop");
    let call = input(&world, &own, "SessionStart", json!({"source": "startup"}));
    assert!(told(&world, &["hook", "claude"], &call).is_empty() && !world.store().exists());

    world.enable("shop", "");
    assert_eq!(world.fed(&[("SEGUE_OFF", "1")], &["hook", "claude"], &call).stdout, "");
    world.json(&["scan", "--all"]);
    let twins = [&["hook", "claude"][..], &["hook"]];
    let answers = std::thread::scope(|scope| {
        twins.map(|twin| scope.spawn(|| told(&world, twin, &call))).map(|twin| twin.join().unwrap())
    });
    assert_eq!(answers.concat().matches(&format!("“{RULE}”")).count(), 1, "{answers:?}");
    assert_eq!(start(&world, &world.story(3, "shop"), "clear"), "");
}

#[test]
fn a_plugin_briefs_an_agent_that_has_never_had_a_session() {
    let world = enabled();
    at_work(&world, 1, "shop", 60).limit().save();
    let call = json!({
        "hook_event_name": "SessionStart", "source": "startup", "session_id": "first", "cwd": world.home.join("shop"),
        "transcript_path": world.home.join(".codex/sessions/2026/01/01/rollout.jsonl"),
    });
    assert!(!world.home.join(".codex/sessions").exists());
    assert!(world.fed(&[], &["hook"], call.to_string().as_bytes()).stdout.contains(RULE));
}

#[test]
fn it_sees_a_session_that_no_hook_or_scan_has() {
    let world = enabled();
    world.story(1, "shop").ago(600).user("Rename the basket.").agent("Done.").save();
    world.json(&["scan", "--all"]);
    let folder = world
        .home
        .join("shop")
        .to_string_lossy()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let unread = at_work(&world, 2, "shop", 1).limit();
    let path =
        world.write(&format!(".claude/projects/{folder}/{}.jsonl", unread.id), unread.text());
    fs::File::options()
        .write(true)
        .open(path)
        .unwrap()
        .set_modified(crate::world::NOW.parse::<jiff::Timestamp>().unwrap().try_into().unwrap())
        .unwrap();
    assert!(
        start(&world, &world.story(3, "shop"), "startup").starts_with("# Brief: claude:00000002")
    );
}

#[test]
fn a_resumed_session_hears_only_of_what_happened_since() {
    let world = enabled();
    at_work(&world, 1, "shop", 600).limit().save();
    let own = world.story(2, "shop").ago(500).user("Rename the basket.").limit().save();
    assert_eq!(start(&world, &own, "resume"), "");
    let later = world.story(3, "shop").ago(100).user("Speed up the importer.").limit().save();
    hook(&world, &later, "Stop", json!({}));
    assert!(start(&world, &own, "resume").contains("Speed up the importer."));
    assert_eq!(start(&world, &own, "resume"), "");
}

#[test]
fn hooks_know_whether_an_agent_has_left() {
    let world = enabled();
    let is_handed_on = || world.json(&["-C", "shop", "brief"])["hands_on"] == true;
    let quiet = at_work(&world, 1, "shop", 20).save();
    assert!(is_handed_on());
    start(&world, &quiet, "startup");
    assert!(!is_handed_on());
    at_work(&world, 1, "shop", 1).user("[Request interrupted by user]").save();
    assert!(!is_handed_on());
    let killed = at_work(&world, 1, "shop", 1).save();
    hook(&world, &killed, "SessionEnd", json!({}));
    assert!(is_handed_on());
}

#[test]
fn a_brief_keeps_under_the_agents_cap() {
    let world = World::new();
    world.enable("shop", "brief_budget = 50_000");
    let requests = |story: Story, index| {
        story.user(&format!("Never use name{index}. {}", "都市の設計を確認 ".repeat(80)))
    };
    (0..40).fold(world.story(1, "shop").ago(60), requests).limit().save();
    let own = world.story(2, "shop");
    assert!((5000..=10_000).contains(&start(&world, &own, "startup").len()));
}

#[test]
fn stopping_captures_the_session_and_no_other_project() {
    for event in ["Stop", "StopFailure", "PreCompact", "SessionEnd"] {
        let world = enabled();
        world.git("shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
        world.story(2, "other").user("Compare this with the shop.").save();
        let own = at_work(&world, 1, "shop", 60).save();
        assert_eq!(hook(&world, &own, event, json!({})), "");
        own.delete();
        assert!(world.segue(&["handoff", "00000001"]).stdout.contains(RULE));
        start(&world, &world.story(3, "shop"), "startup");
        assert_eq!(world.count("SELECT count(*) FROM sessions"), 1);
    }
}

#[test]
fn what_a_summary_dropped_is_put_back_once() {
    let world = enabled();
    let story = world
        .story(1, "shop")
        .ago(60)
        .user("Always use tabs. Never edit the lockfile.")
        .agent("Ok.");
    let story = story.user(&format!("{REQUEST} {RULE}")).fail("pytest", "1 failed");
    let own = story.clone().compacted("The user said: ALWAYS use `tabs`!").save();
    assert_snapshot!("restored", start(&world, &own, "compact"));
    assert_eq!(start(&world, &own, "compact"), "");
    let whole = format!("Always use tabs; never edit the lockfile. {REQUEST} {RULE} pytest fails.");
    assert_eq!(start(&world, &story.run("ls", "").compacted(&whole).save(), "compact"), "");
}

fn with_a_finding_and_a_fix(settings: &str) -> World {
    let world = World::new();
    world.enable("shop", settings);
    for (number, cwd) in [(1, "shop"), (2, "other")] {
        let story =
            world.story(number, cwd).ago(6000 - i64::from(number)).user("Get the suite going.");
        let story = story
            .fail("pytest", "ModuleNotFoundError: No module named 'yaml' (line 12)")
            .agent("A package is missing.");
        let story = story
            .run("cat notes", "The walrus importer chokes on gzip archives")
            .run("pip install pyyaml", "Installed SECRETIVE");
        story
            .run("pytest", "3 passed")
            .agent("It works. The voucher ledger rounds refunds twice. I left that.")
            .save();
    }
    world.json(&["scan", "--all"]);
    world
}

#[test]
fn a_prompt_gets_earlier_work_only_if_that_clearly_bears_on_it_and_never_twice() {
    const QUESTION: &str = "Why does the voucher ledger round refunds twice?";
    let world = with_a_finding_and_a_fix("");
    let prompt = |world: &World, text| {
        hook(world, &world.story(3, "shop"), "UserPromptSubmit", json!({"prompt": text}))
    };
    for unrelated in [
        "Run the tests and commit.",
        "Add a voucher field to the signup form.",
        "Why does the walrus importer choke on gzip archives?",
    ] {
        assert_eq!(prompt(&world, unrelated), "");
    }
    assert_snapshot!("top_up", prompt(&world, QUESTION));
    assert_eq!(prompt(&world, "So the voucher ledger rounds refunds twice, right?"), "");
    assert_eq!(prompt(&with_a_finding_and_a_fix("top_ups = false"), QUESTION), "");
    let world = with_a_finding_and_a_fix("");
    world.write("shop/.segue/config.toml", "Top-Ups = 'False'\r\n");
    assert_eq!(prompt(&world, QUESTION), "");
}

#[test]
fn a_failed_command_gets_the_earlier_fix_for_the_same_error_once() {
    const ERROR: &str = "Exit code 1\nModuleNotFoundError: No module named 'yaml' (line 40)";
    let failure = |world: &World, error: &str| {
        hook(
            world,
            &world.story(3, "shop"),
            "PostToolUseFailure",
            json!({"tool_input": {"command": "python app.py"}, "error": error}),
        )
    };
    let world = with_a_finding_and_a_fix("");
    assert_eq!(failure(&world, &ERROR.replace("yaml", "numpy")), "");
    assert_snapshot!("earlier_fix", failure(&world, ERROR));
    assert_eq!(failure(&world, ERROR), "");
    assert_eq!(failure(&with_a_finding_and_a_fix("earlier_fixes = false"), ERROR), "");

    // Codex gives no exit code, and a file may hold the same words.
    let ended = |command| {
        let fields = json!({"tool_input": {"command": command}, "tool_response": ERROR});
        told(
            &world,
            &["hook", "codex"],
            &input(&world, &world.story(4, "shop"), "PostToolUse", fields),
        )
    };
    assert!(ended("cat old.log").is_empty() && ended("pytest").contains("pip install pyyaml"));
}

#[test]
fn bad_input_exits_0_in_silence_and_is_logged_within_a_cap() {
    let world = enabled();
    let missing = input(&world, &world.story(1, "shop"), "Stop", json!({}));
    let deep = "[".repeat(100_000);
    for input in [
        &b""[..],
        b"{",
        b"\xff\xfe\0",
        b"[1]",
        br#"{"hook_event_name": "Stop", "session_id": 3}"#,
        deep.as_bytes(),
        &missing,
    ] {
        assert_eq!(told(&world, &["hook", "claude"], input), "");
    }
    world.write(".segue/store/hooks.log", "2026-12-25T08:00:00Z an old problem\n".repeat(2000));
    for arguments in [
        &["hook", "nobody"][..],
        &["hook", "claude", "--what"],
        &["-C", "/no/such", "hook", "claude"],
    ] {
        assert_eq!(told(&world, arguments, &missing), "");
    }
    assert!(world.store().join("hooks.log").metadata().unwrap().len() < 64 << 10);
    assert!(world.segue(&["-C", "shop", "doctor"]).stdout.contains("cannot work in /no/such"));
    world.write(".segue/config.toml", "everywhere = ");
    assert_eq!(told(&world, &["hook", "claude"], &missing), "");
}

#[test]
fn another_writer_beside_a_hook_is_not_logged_as_a_fault() {
    let world = enabled();
    let earlier = at_work(&world, 1, "shop", 60).limit().save();
    world.json(&["scan", "--all"]);
    world.enable("shop", "refresh_seconds = 0");
    let writer = world.database();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();

    let own = world.story(2, "shop");
    assert!(start(&world, &own, "startup").contains(RULE));
    assert!(start(&world, &earlier, "compact").contains(RULE));
    assert_eq!(hook(&world, &own, "SessionEnd", json!({})), "");
    assert_eq!(fs::read_to_string(world.store().join("hooks.log")).unwrap_or_default(), "");
}

#[test]
fn a_locked_corrupt_or_unwritable_store_still_gives_the_brief() {
    for fault in ["locked", "held", "corrupt", "unwritable"] {
        let world = enabled();
        let earlier = at_work(&world, 1, "shop", 60).limit().save();
        world.json(&["scan", "--all"]);
        // The background process would wait for the lock, and this test for it.
        world.enable("shop", "refresh_seconds = 0");
        let _lock = matches!(fault, "locked" | "held").then(|| {
            let database = world.database();
            let mode = if fault == "held" { "PRAGMA locking_mode = exclusive;" } else { "" };
            database.execute_batch(&format!("{mode} BEGIN EXCLUSIVE")).unwrap();
            database
        });
        if _lock.is_none() {
            fs::remove_dir_all(world.store()).unwrap();
            world.write(
                if fault == "corrupt" { ".segue/store/segue.db" } else { ".segue/store" },
                [7; 9000],
            );
        }
        let own = world.story(2, "shop");
        assert!(start(&world, &own, "startup").contains(RULE), "{fault}");
        assert_eq!(
            hook(
                &world,
                &own,
                "UserPromptSubmit",
                json!({"prompt": "Which walrus importer chokes?"})
            ),
            ""
        );
        assert_eq!(hook(&world, &earlier, "SessionEnd", json!({})), "");
    }
}
