//! Setup, hooks and launches for the agents whose protocols are not Claude Code's.

use std::fs;

use serde_json::{Value, json};

use crate::brief::{RULE, at_work};
use crate::setup::tree;
use crate::world::World;

const AGENTS: [&str; 8] =
    ["pi", "opencode", "copilot", "gemini", "cursor", "vscode", "antigravity", "kiro"];

fn shop(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.repository("shop", &[("cart.rs", "")]);
    files.iter().for_each(|(path, text)| drop(world.write(path, text)));
    world
}

fn status(world: &World, agent: &str) -> Value {
    let all = world.at("shop", &["status"])["wiring"]["agents"].take();
    all.as_array()
        .into_iter()
        .flatten()
        .find(|status| status["agent"] == agent)
        .cloned()
        .unwrap_or_default()
}

#[test]
fn each_agent_is_wired_at_each_reach_and_leaves_no_trace_when_disconnected() {
    let world = shop(&[
        ("shop/.vscode/mcp.json", "// Mine.\r\n{\"inputs\": [], \"servers\": {}}\r\n"),
        ("shop/.cursor/hooks.json", r#"{"version": 1, "hooks": {"stop": [{"command": "mine"}]}}"#),
        (".gemini/config/mcp_config.json", ""),
        (".copilot/config.json", "// Trust.\n{\"trustedFolders\": [\"/\"]}"),
        (".gemini/trustedFolders.json", r#"{"/": "TRUST_FOLDER"}"#),
        (".pi/agent/trust.json", r#"{"/": true}"#),
    ]);
    let before = tree(&world);
    for flags in [&[][..], &["--shared"], &["--user"]] {
        let setup = [&["setup", "--yes"], flags, &AGENTS].concat();
        let report = world.at("shop", &setup);
        let mut paths =
            report["edits"].as_array().unwrap().iter().map(|edit| edit["path"].as_str().unwrap());
        assert_eq!(
            paths.any(|path| !path.contains("shop") && !path.contains(".segue")),
            flags == ["--user"]
        );
        assert_eq!(
            report["notes"].to_string().contains("change only with --user"),
            flags != ["--user"]
        );
        assert_eq!(world.at("shop", &setup)["edits"], json!([]), "{flags:?}");
        for agent in AGENTS {
            let status = status(&world, agent);
            assert!(
                status["mode"] == "hooks"
                    && status["working"].to_string().contains("mcp")
                    && status["drift"] == json!([]),
                "{status}"
            );
        }
        if cfg!(unix) && flags.is_empty() {
            assert_eq!(world.at("shop", &["doctor"])["healthy"], true);
            world.wait_for_background();
        }
        world.at("shop", &["disconnect", "--all", "--user", "--yes"]);
        assert_eq!(tree(&world), before, "{flags:?}");
    }
}

#[test]
fn one_block_in_agents_md_stays_until_its_last_reader_is_disconnected() {
    let (world, readers) =
        (shop(&[("shop/AGENTS.md", "Mine.\n")]), ["codex", "opencode", "copilot", "pi"]);
    let blocks = || {
        fs::read_to_string(world.home.join("shop/AGENTS.md"))
            .unwrap()
            .matches("segue:begin")
            .count()
    };
    world.at("shop", &[&["setup", "--yes", "--shared"][..], &readers].concat());
    for agent in readers {
        assert_eq!(blocks(), 1, "{agent}");
        world.at("shop", &["disconnect", agent, "--yes"]);
    }
    assert_eq!(blocks(), 0);
}

#[test]
fn each_protocol_gets_the_brief_once_and_in_its_own_form() {
    let world = World::new();
    world.enable("shop", "");
    at_work(&world, 1, "shop", 60).limit().save();
    let cwd = world.home.join("shop");
    let standard = |event: &str, id: &str| json!({"hook_event_name": event, "session_id": id, "cwd": cwd, "prompt": "Hello.", "timestamp": "now"});
    let nested = "/hookSpecificOutput/additionalContext";
    let calls = [
        ("gemini", standard("BeforeAgent", "a"), nested),
        (
            "vscode",
            json!({"hookEventName": "SessionStart", "sessionId": "b", "cwd": cwd, "source": "new"}),
            nested,
        ),
        ("copilot", json!({"sessionId": "c", "cwd": cwd, "source": "new"}), "/additionalContext"),
        (
            "cursor",
            json!({"hook_event_name": "sessionStart", "conversation_id": "d", "workspace_roots": [cwd]}),
            "/additional_context",
        ),
        (
            "antigravity pre-invocation",
            json!({"conversationId": "e", "workspacePaths": [cwd]}),
            "/injectSteps/0/ephemeralMessage",
        ),
        ("kiro", standard("agentSpawn", "f"), ""),
        ("kiro", standard("SessionStart", "g"), ""),
        // Cursor and Copilot CLI run the hooks that were written for Claude Code.
        (
            "claude",
            json!({"hook_event_name": "sessionStart", "session_id": "h", "workspace_roots": [cwd], "cursor_version": "3"}),
            "/additional_context",
        ),
        ("claude", standard("SessionStart", "copilot"), "/additionalContext"),
    ];
    for (words, input, pointer) in calls {
        let variables =
            Vec::from_iter((input["session_id"] == "copilot").then_some(("COPILOT_CLI", "1")));
        let call = || {
            world.fed(
                &variables,
                &Vec::from_iter(["hook"].into_iter().chain(words.split(' '))),
                format!("\u{feff}{input}").as_bytes(),
            )
        };
        let (first, second) = (call(), call());
        let answer = serde_json::from_str(&first.stdout).unwrap_or(Value::from(first.stdout));
        let text = answer.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        assert!(text.starts_with("# Brief:") && text.contains(RULE), "{words}: {answer}");
        assert_eq!(
            (&*second.stdout, &*second.stderr),
            (if words.starts_with("anti") { "{}" } else { "" }, ""),
            "{words}"
        );
    }
}

#[test]
fn a_compaction_that_no_hook_announces_is_made_good_at_the_next_prompt() {
    let world = World::new();
    world.enable("shop", "");
    let cwd = world.home.join("shop");
    let mut log = vec![
        json!({"type": "session.start", "data": {"context": {"cwd": cwd}}}),
        json!({"type": "user.message", "data": {"content": RULE}}),
    ];
    let prompt = |log: &[Value]| {
        world.write(
            ".copilot/session-state/a/events.jsonl",
            log.iter().map(|line| format!("{line}\n")).collect::<String>(),
        );
        let input = json!({"hook_event_name": "UserPromptSubmit", "session_id": "a", "cwd": cwd, "prompt": "Go on."});
        world.fed(&[], &["hook", "copilot"], input.to_string().as_bytes()).stdout
    };
    assert_eq!(prompt(&log), "");
    log.push(json!({"type": "session.compaction_complete", "data": {"success": true, "summaryContent": "Work was done."}}));
    assert!(prompt(&log).contains(RULE));
    assert_eq!(prompt(&log), "");
}

#[test]
fn an_editor_with_no_program_gets_a_paste() {
    let world = World::new();
    at_work(&world, 1, "shop", 60).limit().save();
    fs::create_dir_all(world.home.join("shop")).unwrap();
    let pasted =
        world.segue_with(&[("PATH", "")], &["-C", "shop", "handoff", "--to", "cursor", "--json"]);
    let launch = serde_json::from_str::<Value>(&pasted.stdout).unwrap()["launch"].take();
    assert!(
        launch["instruction"]
            .as_str()
            .unwrap()
            .starts_with("Paste the handoff into a new chat in Cursor")
    );
}

#[test]
fn a_files_version_stays_for_the_users_own_hooks_whatever_it_is() {
    let (world, file) = (shop(&[]), "shop/.cursor/hooks.json");
    let read =
        || serde_json::from_slice::<Value>(&fs::read(world.home.join(file)).unwrap()).unwrap();
    world.at("shop", &["setup", "cursor", "--yes"]);
    let mut hooks = read();
    hooks["hooks"]["afterFileEdit"] = json!([{"command": "mine"}]);
    world.write(file, hooks.to_string());
    world.at("shop", &["disconnect", "cursor", "--yes"]);
    assert_eq!(read(), json!({"version": 1, "hooks": {"afterFileEdit": [{"command": "mine"}]}}));
    world.write(file, r#"{"version": 2}"#);
    world.at("shop", &["setup", "cursor", "--yes"]);
    assert!(read()["version"] == 2 && read()["hooks"].is_object());
}

#[test]
fn a_shared_instruction_file_says_nothing_of_agents_that_are_not_installed() {
    let world = shop(&[("shop/AGENTS.md", "Mine.\n"), (".config/opencode/opencode.json", "{}")]);
    world.at("shop", &["setup", "--yes"]);
    let checks = world.at("shop", &["doctor"])["checks"].take();
    assert!(!checks.to_string().contains("warning"), "{checks}");
    world.wait_for_background();
}
