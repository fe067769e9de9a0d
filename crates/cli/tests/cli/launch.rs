//! Starting the next agent. Each is played by a script that shows what it was given.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use segue_core::AGENTS;
use serde_json::{Value, json};

use crate::world::{Output, World};

const HOSTILE: &str = "Print \"$(touch pwned)\" and `touch pwned`; it's fine.";
const SESSION: &str = "claude:00000001-0000-4000-8000-000000000000";

/// Prints its folder and each argument on a line, and keeps its standard input.
const FAKE_AGENT: &str = r#"#!/bin/sh
pwd; printf '%s\n' "${0##*/}" "$@" $COPILOT_CUSTOM_INSTRUCTIONS_DIRS; cat > "$HOME/stdin"; exit 7
"#;

/// A session that stopped at a limit, in a folder with a space in its name.
struct Relay {
    world: World,
    path: String,
}

impl Relay {
    fn with(programs: &[&str]) -> Self {
        let world = World::new();
        world.git("my shop", "2026-01-01T00:00:00Z", &["init", "-q"]);
        world.story(1, "my shop").user(HOSTILE).limit().save();
        for program in programs {
            let file = world.write(&format!("bin/{program}"), FAKE_AGENT);
            fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
        }
        let path = format!("{}:/usr/bin:/bin", world.home.join("bin").display());
        Self { world, path }
    }

    fn handoff(&self, arguments: &[&str]) -> Output {
        let arguments = [&["handoff", "00000001"], arguments].concat();
        self.world.segue_with(&[("PATH", &self.path)], &arguments)
    }

    fn stdin(&self) -> String {
        fs::read_to_string(self.world.home.join("stdin")).unwrap()
    }

    /// The private files with handoffs, wherever they are.
    fn files(&self) -> Vec<PathBuf> {
        let all = walkdir::WalkDir::new(&self.world.home).into_iter().flatten();
        let files = all.filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
        files.filter(|file| file.iter().any(|part| part == "segue-handoffs")).collect()
    }
}

#[test]
fn every_agent_gets_the_whole_handoff_and_none_in_its_arguments() {
    for agent in AGENTS {
        let Some(launch) = &agent.launch else { continue };
        let relay = Relay::with(&launch.programs[..1]);
        let handoff = relay.handoff(&[]).stdout;
        let ran = relay.handoff(&["--to", agent.name, "--run"]);
        assert!(ran.code == 7 && ran.stdout.contains("my shop\n"), "{agent:?}: {}", ran.stderr);
        assert!(
            !ran.stdout.contains("pwned") && !ran.stdout.contains("# Handoff"),
            "{}",
            ran.stdout
        );

        let [file] = &relay.files()[..] else {
            assert!(relay.stdin().ends_with(&handoff), "{agent:?}");
            continue;
        };
        assert_eq!(fs::read_to_string(file).unwrap(), handoff);
        assert!(ran.stdout.contains(file.to_str().unwrap()), "{}", ran.stdout);
        let mode = |path: &std::path::Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!((mode(file), mode(file.parent().unwrap())), (0o600, 0o700), "{agent:?}");
    }
}

#[test]
fn each_program_is_started_in_its_own_way() {
    for (agent, extra, expected) in [
        ("claude", &["-p"][..], "claude -p"),
        ("codex", &[], "codex PROMPT"),
        ("codex", &["exec"], "codex exec -- -"),
        ("pi", &[], "pi @FILE -- PROMPT"),
        ("opencode", &[], "opencode --prompt PROMPT"),
        ("copilot", &["--plan"], "copilot --plan -i PROMPT FILE"),
        ("gemini", &[], "gemini --include-directories=FILE -i PROMPT"),
        ("cursor", &[], "cursor-agent PROMPT"),
        ("vscode", &[], "code chat -m agent --add-file FILE -- PROMPT"),
        ("antigravity", &[], "agy --add-dir FILE -i PROMPT"),
        ("kiro", &[], "kiro-cli chat PROMPT"),
        ("xirp", &[], "xirp session new --goal PROMPT"),
    ] {
        let relay = Relay::with(&[expected.split(' ').next().unwrap()]);
        let ran = relay.handoff(&[&["--to", agent, "--run", "--"], extra].concat());
        let shorten = |word: &str| match word.split_once('/') {
            Some(_) if word.starts_with("Continue the work") => "PROMPT".to_owned(),
            Some((before, _)) => format!("{before}FILE"),
            None => word.to_owned(),
        };
        assert_eq!(Vec::from_iter(ran.stdout.lines().skip(1).map(shorten)).join(" "), expected);
    }
}

#[test]
fn the_printed_command_does_the_same_and_until_then_nothing_is_written() {
    let relay = Relay::with(&["codex"]);
    let printed = relay.handoff(&["--to", "Codex", "--budget", "500", "--", "exec", "$(x)"]).stdout;
    assert!(!printed.contains("pwned") && relay.files().is_empty(), "{printed}");
    let mut shell = relay.world.command("sh");
    let ran = shell.env("PATH", &relay.path).args(["-c", &printed]).output().unwrap();
    assert!(
        String::from_utf8(ran.stdout).unwrap().ends_with("my shop\ncodex\nexec\n$(x)\n--\n-\n")
    );
    assert!(relay.stdin().ends_with(&relay.handoff(&["--budget", "500"]).stdout));
    assert!(relay.stdin().contains(HOSTILE) && !relay.world.home.join("my shop/pwned").exists());
}

#[test]
fn a_quoted_mention_does_not_have_claude_code_attach_a_file() {
    let relay = Relay::with(&["claude"]);
    relay.world.story(1, "my shop").user("Mail dev@example.com about @.env").limit().save();
    relay.handoff(&["--to", "claude", "--run"]);
    assert!(relay.stdin().contains("Mail dev@example.com about \\@.env"), "{}", relay.stdin());
}

#[test]
fn the_arguments_in_json_hold_the_handoff() {
    let relay = Relay::with(&["codex"]);
    let handoff: Value =
        serde_json::from_str(&relay.handoff(&["--to", "codex", "--json"]).stdout).unwrap();
    let markdown = handoff["markdown"].as_str().unwrap();
    let prompt = format!("Continue the work in this handoff from segue.\n\n{markdown}");
    assert_eq!(handoff["launch"]["arguments"], json!(["codex", prompt]));
    assert_eq!(handoff["agents"], json!(["codex"]));
}

#[test]
fn a_prompt_that_points_to_a_handoff_links_the_sessions_and_is_not_the_users() {
    let relay = Relay::with(&["codex"]);
    let ran = relay.handoff(&["--to", "codex", "--run"]).stdout;
    relay.world.story(2, "my shop").user(ran.lines().last().unwrap()).limit().save();
    let next = relay.world.json(&["handoff", "00000002"]);
    assert_eq!(
        (&next["continues"], &next["beginning"]["text"]),
        (&json!(SESSION), &json!(HOSTILE))
    );
    assert!(!next.to_string().contains("Read all of"), "{next}");
}

#[test]
fn a_private_file_goes_after_a_day() {
    let relay = Relay::with(&["codex", "opencode"]);
    for agent in ["codex", "opencode"] {
        relay.handoff(&["--to", agent, "--run"]);
    }
    let now: jiff::Timestamp = crate::world::NOW.parse().unwrap();
    for (hours, left) in [(23, 2), (25, 0)] {
        let later = (now + jiff::SignedDuration::from_hours(hours)).to_string();
        relay.world.segue_with(&[("SEGUE_NOW", &later)], &["scan"]);
        assert_eq!(relay.files().len(), left);
    }
}

#[test]
fn forgetting_a_session_removes_the_private_files() {
    let relay = Relay::with(&["codex", "opencode"]);
    for agent in ["codex", "opencode"] {
        relay.handoff(&["--to", agent, "--run"]);
    }
    assert_eq!(relay.files().len(), 2);
    relay.world.json(&["forget", "00000001", "--yes"]);
    assert!(relay.files().is_empty());
}

#[test]
fn what_cannot_be_started_is_refused() {
    let relay = Relay::with(&[]);
    let resume = "`claude --resume 00000001-0000-4000-8000-000000000000`";
    assert!(relay.handoff(&["--to", "claude"]).stderr.contains(resume));
    assert!(relay.handoff(&["--to", "codex", "--run"]).stderr.contains("codex is not on the PATH"));
    assert!(relay.files().is_empty());
    assert_eq!([relay.handoff(&["--to", "generic"]).code, relay.handoff(&["--run"]).code], [2, 2]);
}
