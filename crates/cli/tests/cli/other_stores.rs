//! The stores of the agents other than the first three, through the whole program.

use std::fs;

use insta::assert_snapshot;
use rusqlite::Connection;
use serde_json::json;

use crate::world::{World, each, project_file};

const DATABASE: &str = ".local/share/opencode/opencode.db";
const MAIN: &str = "opencode:ses_d5438e2d";

/// With what the real opencode, Copilot CLI and Gemini CLI wrote of one story.
fn captured() -> World {
    let (world, root) = (World::new(), project_file("crates/cli/tests/fixtures/others"));
    for file in walkdir::WalkDir::new(&root)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
    {
        let name = format!(".{}", file.path().strip_prefix(&root).expect("it is below").display());
        let bytes = fs::read(file.path()).expect("a fixture can be read");
        match name.strip_suffix(".zst") {
            Some(name) => world.write(name, zstd::decode_all(&*bytes).expect("it is whole")),
            None => world.write(&name, bytes),
        };
    }
    world
}

#[test]
fn each_agents_handoff_tells_the_story_and_is_the_same_from_the_archive() {
    let (world, mut all) = (captured(), String::new());
    world.write(".segue/config.toml", "refresh_seconds = 0");
    for session in [MAIN, "opencode:ses_d5431525", "copilot:ec24", "gemini:168d"] {
        let direct = world.segue(&["handoff", session, "--out", "saved"]).stdout;
        assert_eq!(world.segue(&["verify", "saved", "--strict"]).code, 0);
        all += &format!("{direct}\n\n");
    }
    for never_said in ["Team note", "to dollars"] {
        assert!(!all.contains(never_said), "{never_said}");
    }
    let is_subagents = |line: &&str| line.contains("every caller");
    assert!(all.lines().filter(is_subagents).all(|line| line.ends_with("” returned")), "{all}");
    assert_snapshot!("others", all + &world.transcript(&["list", "--all"]));
    let before = world.segue(&["handoff", MAIN]).stdout;
    world.write(".segue/config.toml", "");
    assert_eq!(world.json(&["scan", "--all"])["sessions"], 7);
    assert_eq!(world.json(&["scan", "--all"])["read"], 0);
    let found = each(
        &world.json(&["search", "--all", "scripts/lint.sh", "--limit", "50"])["hits"],
        "session",
    )
    .to_string();
    assert!(
        ["opencode:", "copilot:", "gemini:"].iter().all(|agent| found.contains(agent)),
        "{found}"
    );
    fs::remove_file(world.home.join(DATABASE)).unwrap();
    assert_eq!(world.segue(&["handoff", MAIN]).stdout, before);
}

#[test]
fn a_refresh_reads_only_the_session_that_changed_and_follows_a_rewrite() {
    let world = captured();
    world.json(&["scan", "--all"]);
    let change = "UPDATE part SET data = replace(data, 'What is left to do?', 'Is the zebra fed?') WHERE session_id LIKE 'ses_d5438e2d%';
                  UPDATE session SET time_updated = time_updated + 1 WHERE id LIKE 'ses_d5438e2d%'";
    Connection::open(world.home.join(DATABASE)).unwrap().execute_batch(change).unwrap();
    assert_eq!(world.json(&["scan", "--all"])["read"], 1);
    assert_eq!(each(&world.json(&["search", "--all", "zebra"])["hits"], "line"), json!([22]));
    assert!(world.segue(&["show", MAIN, "17"]).stdout.contains("Stay with euros."));
}

#[test]
fn a_store_that_is_locked_or_torn_costs_only_itself_and_status_says_why() {
    let world = captured();
    let writer = Connection::open(world.home.join(DATABASE)).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    world.write(
        ".config/Code/User/workspaceStorage/1/chatSessions/torn.json",
        r#"{"requests": [{"mess"#,
    );
    world.write(".config/Cursor/User/globalStorage/state.vscdb", "No database. ".repeat(100));
    assert_eq!(world.json(&["list", "--all"])["sessions"].as_array().unwrap().len(), 5);
    let status = world.transcript(&["status"]);
    let skipped: Vec<&str> = status.lines().filter(|line| line.starts_with("Skipped")).collect();
    assert_snapshot!(skipped.join("\n"), @"
    Skipped for opencode: cannot read ~/.local/share/opencode/opencode.db: database is locked
    Skipped for cursor: cannot read ~/.config/Cursor/User/globalStorage/state.vscdb: file is not a database
    Skipped for vscode: cannot read ~/.config/Code/User/workspaceStorage/1/chatSessions/torn.json: it is half-written (line 1)
    ");
    drop(writer);
    assert_eq!(world.json(&["list", "--all"])["sessions"].as_array().unwrap().len(), 7);
}

#[test]
fn a_store_elsewhere_is_named_by_its_path_or_in_the_configuration() {
    let world = captured();
    for (from, to) in [(DATABASE, "copy.db"), (".copilot", "backup")] {
        fs::rename(world.home.join(from), world.home.join(to)).unwrap();
    }
    let newest = world.segue(&["handoff", "copy.db"]);
    assert!(
        newest.stdout.contains("gift card") && newest.stderr.contains("PATH#ID"),
        "{}",
        newest.stderr
    );
    assert!(
        world
            .segue(&["handoff", "copy.db#ses_d5438e"])
            .stdout
            .contains("copy.db#ses_d5438e2d8ffePLPVmIZLXikn0m")
    );
    assert_eq!(
        [
            world.segue(&["handoff", "copy.db#ses_"]).code,
            world.segue(&["handoff", "copilot:ec24"]).code
        ],
        [3, 3]
    );
    assert_eq!(world.json(&["scan", "copy.db"])["sessions"], 2);
    for folder in ["~/backup", "~/backup/session-state"] {
        world.write(".segue/config.toml", format!("[folders]\nCopilot = '{folder}'"));
        assert_eq!(
            world.json(&["list", "--all", "--agent", "copilot"])["sessions"][0]["transcript_gone"],
            false
        );
    }
    world.write(".segue/config.toml", "[folders]\npilot = '~'");
    assert!(world.segue(&["list"]).stderr.contains("pilot is no agent"));
}

#[cfg(unix)]
#[test]
fn a_session_of_xirps_is_its_agents_copy_or_else_what_xirp_prints() {
    use std::os::unix::fs::PermissionsExt;
    let world = World::new();
    let program = |path: &str, script: String| {
        fs::set_permissions(
            world.write(path, format!("#!/bin/sh\n{script}\n")),
            fs::Permissions::from_mode(0o755),
        )
        .unwrap();
    };
    let [moved, own] = [1, 2]
        .map(|number| world.story(number, "shop").user("Fix the cart.").agent("Done.").save());
    world.json(&["scan", "--all"]);
    moved.delete();
    let sessions = json!([
        {"id": "x1", "currentAgent": "claude", "cliSessionId": own.id, "originalCliSessionId": moved.id},
        {"id": "x2", "currentAgent": "other", "cliSessionId": "unknown", "worktreePath": world.home.join("shop")},
    ]);
    program(".local/bin/xirp", format!("echo '{sessions}'"));
    let parsed = json!({"schema": "squab.session-parsed/v1", "messages": [{"role": "user", "type": "message", "text": "Feed the zebra."}]});
    program("squab", format!("[ \"$1\" = session-parse ] && [ \"$2\" != x9 ] && echo '{parsed}'"));
    let segue = |arguments: &[&str]| {
        world.segue_with(
            &[("CHIRP_SQUAB_PATH", "~/squab")],
            &[&["-C", "shop", "--json"], arguments].concat(),
        )
    };
    fs::create_dir_all(world.home.join("shop")).unwrap();
    let listed: serde_json::Value = serde_json::from_str(&segue(&["list"]).stdout).unwrap();
    assert_eq!(
        each(&listed["sessions"], "session"),
        json!([format!("claude:{}", own.id), "xirp:x2"])
    );
    assert!(segue(&["handoff", "xirp:x1"]).stdout.contains(&own.id));
    assert!(
        ["xirp:x2", "xirp:unlisted"]
            .iter()
            .all(|name| segue(&["handoff", name]).stdout.contains("Feed the zebra."))
    );
    assert_eq!(segue(&["handoff", "xirp:x9"]).code, 3);
}

#[test]
fn a_renamed_field_is_owned_up_to_and_never_makes_a_failure_pass() {
    let copilot = ".copilot/session-state/ec2483eb-6e6b-4a0b-be0e-eea0d3902e3c/events.jsonl";
    let gemini = ".gemini/tmp/shop/chats/session-2026-12-25T06-07-168da781.jsonl";
    let cases = [
        (copilot, "copilot:ec24", &["arguments", "command", "toolCallId", "summaryContent"][..]),
        (gemini, "gemini:168d", &["toolCalls", "args", "result", "output", "text", "id"]),
    ];
    let world = captured();
    for (file, session, keys) in cases {
        let text = fs::read_to_string(world.home.join(file)).unwrap();
        for key in keys {
            world.write(file, text.replace(&format!("\"{key}\":"), &format!("\"{key}2\":")));
            let handoff = world.segue(&["handoff", session]).stdout;
            assert!(handoff.contains("format may have changed"), "{key}: {handoff}");
            assert!(!handoff.contains("lint.sh` passed"), "{key}: {handoff}");
        }
    }
}

#[test]
fn a_plan_that_was_locked_is_read_once_it_is_free() {
    let world = captured();
    let plan = ".copilot/session-state/ec2483eb-6e6b-4a0b-be0e-eea0d3902e3c/session.db";
    let writer = Connection::open(world.home.join(plan)).unwrap();
    writer.execute_batch("PRAGMA journal_mode = delete; BEGIN EXCLUSIVE").unwrap();
    assert!(world.segue(&["scan", "--all"]).stderr.contains("database is locked"));
    drop(writer);
    assert_eq!(world.json(&["scan", "--all"])["read"], 1);
    assert!(world.segue(&["handoff", "copilot:ec24"]).stdout.contains("## To-do list"));
}

#[test]
fn a_rule_goes_with_the_turn_that_was_cut_from_its_transcript() {
    let world = World::with_shop();
    let opening = || world.story(1, "shop").user("Fix the cart.").agent("Done.");
    opening().user("From now on, always use dollars for prices.").agent("Noted.").save();
    world.at("shop", &["distill"]);
    assert!(world.brief_at("shop").contains("dollars"));
    opening().at("2026-03-09T15:00:00Z").user("Delete the staging database.").agent("No.").save();
    world.at("shop", &["distill"]);
    assert!(!world.brief_at("shop").contains("dollars"));
}

#[test]
fn a_database_that_is_locked_still_holds_what_it_held() {
    let world = captured();
    world.write(".segue/config.toml", "refresh_seconds = 0");
    world.json(&["list", "--all"]);
    let opencode = || {
        let agents = world.json(&["status"])["agents"].take();
        agents
            .as_array()
            .unwrap()
            .iter()
            .find(|status| status["agent"] == "opencode")
            .unwrap()
            .clone()
    };
    let before = opencode();
    assert!(before["unread"].as_u64() > Some(0) && before["archived"] == 0, "{before}");

    let writer = Connection::open(world.home.join(DATABASE)).unwrap();
    writer.execute_batch("UPDATE session SET title = 'Changed'; BEGIN EXCLUSIVE").unwrap();
    let locked = opencode();
    assert!(locked["skipped"].to_string().contains("locked"), "{locked}");
    assert_eq!(locked["unread"], before["unread"]);
}

#[test]
fn a_session_that_the_editor_ran_in_copilot_cli_is_listed_once() {
    let world = World::new();
    let start =
        serde_json::json!({"type": "session.start", "data": {"context": {"cwd": world.home}}});
    let events = format!(
        "{start}\n{}\n",
        r#"{"type":"user.message","data":{"content":"Feed the walrus."}}"#
    );
    let listed = || crate::world::each(&world.json(&["list"])["sessions"], "session").to_string();
    world.write(
        ".config/Code/User/workspaceStorage/1/GitHub.copilot-chat/transcripts/d1.jsonl",
        &events,
    );
    assert_eq!(listed(), r#"["vscode:d1"]"#);
    world.write(".copilot/session-state/d1/events.jsonl", &events);
    assert_eq!(listed(), r#"["copilot:d1"]"#);
}
