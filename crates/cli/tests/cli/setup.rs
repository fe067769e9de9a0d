mod ignoring;

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::world::{Output, World, each};

const TIME: &str = "2026-01-01T00:00:00Z";

/// A repository with these files committed, and both agents with settings of their own.
fn shop(files: &[(&str, &str)]) -> World {
    let world = World::new();
    world.write(".claude.json", "{\r\n  \"theme\": \"dark\"\r\n}");
    world.write(
        ".claude/settings.json",
        r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say done"}]}]}}"#,
    );
    world.write(".codex/config.toml", "# Mine.\nmodel = 'x'\n");
    files.iter().for_each(|(path, text)| drop(world.write(&format!("shop/{path}"), text)));
    for arguments in
        [&["init", "-q"][..], &["add", "."], &["commit", "-qm", "Start", "--allow-empty"]]
    {
        world.git("shop", TIME, arguments);
    }
    world
}

fn segue(world: &World, arguments: &str) -> Output {
    world.segue(&["-C", "shop"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

fn json(world: &World, arguments: &str) -> Value {
    world.json(&["-C", "shop"].into_iter().chain(arguments.split(' ')).collect::<Vec<_>>())
}

/// Every file and folder that is not segue's own, or git's index.
pub(crate) fn tree(world: &World) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let all = walkdir::WalkDir::new(&world.home)
        .into_iter()
        .filter_entry(|entry| entry.path() != world.home.join(".segue"));
    let all = all.flatten().filter(|entry| !entry.path().ends_with(".git/index"));
    all.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).ok())).collect()
}

fn changes(world: &World) -> String {
    String::from_utf8(
        world.command("git").args(["-C", "shop", "status", "--porcelain"]).output().unwrap().stdout,
    )
    .unwrap()
}

fn read(world: &World, path: &str) -> String {
    fs::read_to_string(world.home.join(path)).unwrap_or_default()
}

fn modes(world: &World) -> Value {
    let modes = each(&json(world, "status")["wiring"]["agents"], "mode");
    let (own, others) = modes.as_array().expect("it is a list").split_at(2);
    assert!(others.iter().all(|mode| mode == "none"), "{others:?}");
    own.into()
}

#[test]
fn it_says_what_it_did_and_what_is_left_to_the_user() {
    let world = shop(&[("AGENTS.md", "Use cents.\n")]);
    assert_snapshot!("setup", world.transcript(&["-C", "shop", "setup", "--yes"]));
    assert_eq!(modes(&world), json!(["hooks", "instructions"]));
    assert_eq!(read(&world, ".codex/config.toml"), "# Mine.\nmodel = 'x'\n");
    assert!(
        !world.home.join("shop/CLAUDE.md").exists()
            && !world.home.join("shop/AGENTS.override.md").exists()
    );
}

#[test]
fn twice_is_once_and_disconnecting_restores_every_byte() {
    let own = [
        ("CLAUDE.md", "Use cents.\r\n"),
        (".claude/settings.json", "{\n\t\"model\": \"x\"\n}\n"),
        (".codex/config.toml", "a = 1"),
    ];
    for files in [&[][..], &own] {
        for flags in [
            &[""][..],
            &[" --shared"],
            &[" --user"],
            &[" --everywhere"],
            &["", " --shared", " --user"],
        ] {
            let world = shop(files);
            let before = tree(&world);
            for flag in flags {
                json(&world, &format!("setup --yes{flag}"));
                assert_eq!(
                    json(&world, &format!("setup --yes{flag}"))["edits"],
                    json!([]),
                    "{flag}"
                );
            }
            assert_eq!(json(&world, "setup --yes")["edits"], json!([]), "{flags:?}");
            let changes_own_files = changes(&world)
                .lines()
                .any(|line| line != "?? .codex/" && line != "?? .codex/hooks.json");
            assert_eq!(changes_own_files, flags.contains(&" --shared"), "{flags:?}");
            json(&world, "disconnect codex");
            assert!(
                segue(&world, "disconnect --all --user").stderr.contains("The archive is kept")
            );
            assert!(tree(&world) == before, "{flags:?}");
            assert_eq!(json(&world, "status")["wiring"]["enabled"], false);
        }
    }
}

#[test]
fn nothing_changes_without_consent() {
    let world = shop(&[]);
    let before = tree(&world);
    assert_eq!(segue(&world, "setup").code, 2);
    assert!(segue(&world, "setup --dry-run").stdout.contains("+<!-- segue:begin -->"));
    assert!(segue(&world, "setup --print").stdout.contains("\"-C\""));
    assert_eq!(world.segue(&["setup", "--yes"]).code, 2);
    assert!(tree(&world) == before && !world.home.join(".segue").exists());
}

#[test]
fn shared_files_name_no_path_enable_no_clone_and_are_quiet_without_segue() {
    let world = shop(&[("AGENTS.md", "Use cents.\n")]);
    json(&world, "setup --shared --yes");
    assert_eq!(read(&world, "shop/AGENTS.md").matches("segue:begin").count(), 1);
    for arguments in
        [&["add", "."][..], &["commit", "-qm", "Wire"], &["clone", "-q", ".", "../clone"]]
    {
        world.git("shop", TIME, arguments);
    }
    let mut cloned =
        tree(&world).into_iter().filter(|(path, _)| path.starts_with(world.home.join("clone")));
    assert!(cloned.all(|(_, bytes)| {
        !String::from_utf8_lossy(&bytes.unwrap_or_default()).contains(env!("CARGO_BIN_EXE_segue"))
    }));
    assert_eq!(world.json(&["-C", "clone", "status"])["wiring"]["enabled"], false);
    assert_eq!(
        each(&world.json(&["-C", "clone", "setup", "--yes"])["edits"], "path")
            .as_array()
            .unwrap()
            .len(),
        1
    );

    let settings: Value =
        serde_json::from_str(&read(&world, "clone/.claude/settings.json")).unwrap();
    let line = settings["hooks"]["Stop"][0]["hooks"][0]["command"].as_str().unwrap();
    let output = world.command("sh").args(["-c", &format!("PATH=/none; {line}")]).output().unwrap();
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty());

    json(&world, "disconnect codex");
    assert!(read(&world, "shop/AGENTS.md").contains("segue:begin"));
}

#[test]
fn a_disconnected_agent_stays_off_until_it_is_named_and_machine_wide_files_need_user() {
    let world = shop(&[]);
    json(&world, "setup --everywhere --yes");
    assert!(segue(&world, "disconnect claude").stdout.contains("goes with --user"));
    assert!(read(&world, ".claude/settings.json").contains("hook claude"));
    assert_eq!(json(&world, "setup --yes")["agents"], json!(["codex"]));
    assert_eq!(modes(&world)[0], "off");
    let probe = json!({"hook_event_name": "SegueProbe", "session_id": "a"}).to_string();
    let answers = |folder| {
        !world.fed(&[], &["-C", folder, "hook", "claude"], probe.as_bytes()).stdout.is_empty()
    };
    assert!(!answers("shop") && answers(".codex"));
    json(&world, "setup claude --yes");
    assert!(answers("shop"));
}

#[test]
fn a_file_that_does_not_parse_is_left_alone_and_the_rest_is_done() {
    let world = shop(&[]);
    world.write("shop/.codex/hooks.json", "{\n  \"hooks\": {,\n}");
    let output = segue(&world, "setup --yes");
    assert!(
        output.code == 1 && output.stderr.contains("hooks.json was left alone: line 2, column 13"),
        "{}",
        output.stderr
    );
    assert_eq!(
        (read(&world, "shop/.codex/hooks.json").len(), &modes(&world)[0]),
        (17, &json!("hooks"))
    );
}

#[test]
fn no_file_that_people_write_instructions_in_is_hidden_from_git() {
    let world = shop(&[]);
    json(&world, "setup --yes");
    assert!(!world.home.join("shop/AGENTS.md").exists());
    world.write("shop/AGENTS.md", "Use cents.\n");
    json(&world, "setup --yes");
    assert!(
        changes(&world) == "?? .codex/\n?? AGENTS.md\n"
            && read(&world, "shop/AGENTS.md").contains("segue:begin")
    );
}

#[test]
fn what_the_user_made_of_segues_entries_is_kept() {
    let world = shop(&[]);
    let own_hook =
        json!({"hooks": [{"type": "command", "command": "segue hook claude && say done"}]});
    let own_server = json!({"command": "segue", "args": ["mcp"], "alwaysLoad": true});
    world.write(".claude/settings.json", json!({"hooks": {"Stop": [own_hook]}}).to_string());
    world.write(".claude.json", json!({"mcpServers": {"segue": own_server}}).to_string());
    json(&world, "setup --user --yes");
    let edit = |path, from, to| world.write(path, read(&world, path).replacen(from, to, 1));
    edit(
        ".codex/config.toml",
        "[mcp_servers.segue]",
        "# model = 'old'\n[mcp_servers.segue]\nenabled = false",
    );
    edit(".claude/settings.json", "\"timeout\": 10", "\"timeout\": 60");
    edit(".claude.json", "{", "{\"new\": 1, ");
    assert_eq!(json(&world, "setup --user --yes")["edits"], json!([]));

    json(&world, "disconnect --all --user");
    let value = |path| serde_json::from_str::<Value>(&read(&world, path)).unwrap();
    assert_eq!(value(".claude/settings.json"), json!({"hooks": {"Stop": [own_hook]}}));
    assert_eq!(value(".claude.json"), json!({"new": 1, "mcpServers": {"segue": own_server}}));
    assert_eq!(read(&world, ".codex/config.toml"), "# Mine.\nmodel = 'x'\n# model = 'old'\n");
}

#[test]
fn a_project_that_moved_and_its_worktrees_can_be_unwired() {
    let world = shop(&[]);
    json(&world, "setup --yes");
    fs::rename(world.home.join("shop"), world.home.join("store")).unwrap();
    for file in
        ["store/.claude/settings.local.json", "store/.codex/hooks.json", "store/.codex/config.toml"]
    {
        world.write(file, read(&world, file).replace(env!("CARGO_BIN_EXE_segue"), "/old/segue"));
    }
    world.git("store", TIME, &["worktree", "add", "-q", "../side"]);
    ["store", "side"].iter().for_each(|folder| drop(world.json(&["-C", folder, "setup", "--yes"])));
    world.json(&["-C", "side", "disconnect", "--all"]);
    let files = tree(&world).into_iter().filter(|(path, _)| {
        ["store", "side"].iter().any(|folder| path.starts_with(world.home.join(folder)))
    });
    let wired = files.filter(|(_, bytes)| {
        String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()).contains("segue")
    });
    assert_eq!(wired.map(|(path, _)| path).collect::<Vec<_>>(), [] as [PathBuf; 0]);
}

#[test]
fn naming_an_agent_turns_on_that_agent_in_that_project() {
    let world = shop(&[]);
    json(&world, "setup --everywhere --yes");
    json(&world, "disconnect --all");
    json(&world, "setup claude --yes");
    assert_eq!(modes(&world), json!(["hooks", "off"]));
    json(&world, "disconnect claude --user");
    json(&world, "setup claude --yes");
    assert_eq!(modes(&world)[0], "hooks");
    assert_eq!(world.json(&["-C", ".codex", "status"])["wiring"]["agents"][0]["mode"], "off");
}

#[cfg(unix)]
#[test]
fn a_skill_from_the_users_home_stays_private() {
    use std::os::unix::fs::PermissionsExt;
    let world = shop(&[]);
    let source = world.write(".claude/skills/mine/SKILL.md", "Mine.");
    fs::set_permissions(source, fs::Permissions::from_mode(0o600)).unwrap();
    json(&world, "setup --shared --yes --skill mine");
    let copy = world.home.join("shop/.agents/skills/mine/SKILL.md");
    assert_eq!(copy.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    world.git("shop", TIME, &["add", "."]);
    assert!(changes(&world).contains("skills/segue") && !changes(&world).contains("mine"));
}

#[test]
fn selected_skills_are_kept_in_step() {
    let world = shop(&[
        (".segue/skills/deploy/SKILL.md", "One."),
        (".claude/skills/lint/SKILL.md", "Lint."),
        (".segue/skills/idle/SKILL.md", ""),
    ]);
    assert!(
        segue(&world, "setup --yes --skill deplyo")
            .stderr
            .contains("The skills are deploy, idle, lint.")
    );
    json(&world, "setup --yes --skill deploy --skill lint");
    let copies = [
        ".claude/skills/deploy",
        ".agents/skills/deploy",
        ".agents/skills/lint",
        ".agents/skills/idle",
    ];
    let copies = || copies.map(|folder| read(&world, &format!("shop/{folder}/SKILL.md")));
    assert_eq!(
        (copies(), changes(&world)),
        (["One.", "One.", "Lint.", ""].map(String::from), "?? .codex/\n".into())
    );

    world.write("shop/.segue/skills/deploy/SKILL.md", "Two.");
    assert!(segue(&world, "status").stdout.contains("deploy/SKILL.md differs"));
    json(&world, "setup --yes --no-skill lint");
    assert_eq!(copies(), ["Two.", "Two.", "", ""]);
    json(&world, "disconnect --all");
    assert_eq!(
        (copies(), read(&world, "shop/.claude/skills/lint/SKILL.md")),
        ([""; 4].map(String::from), "Lint.".into())
    );
}

#[cfg(unix)]
#[test]
fn the_doctor_runs_the_wiring_and_gives_a_fix_for_each_failure() {
    let world = shop(&[]);
    assert!(segue(&world, "doctor").stdout.contains("Fix: Run `segue setup`"));
    json(&world, "setup claude --yes");
    let healthy = segue(&world, "doctor");
    world.wait_for_background();
    assert!(
        healthy.code == 0
            && healthy.stdout.contains("hook answered")
            && healthy.stdout.contains("server answered"),
        "{}",
        healthy.stdout
    );

    let settings = read(&world, "shop/.claude/settings.local.json");
    world.write(
        "shop/.claude/settings.local.json",
        settings.replace(env!("CARGO_BIN_EXE_segue"), "touch pwned; segue"),
    );
    let drifted = segue(&world, "doctor");
    assert!(
        drifted.code == 1
            && drifted.stdout.contains("settings.local.json lacks")
            && !world.home.join("shop/pwned").exists()
    );

    json(&world, "setup --shared --yes");
    let unreachable =
        world.segue_with(&[("PATH", "/usr/bin:/bin")], &["-C", "shop", "doctor"]).stdout;
    world.wait_for_background();
    for said in ["its hook does not work", "Fix: Put segue on the PATH.", "approve segue's hooks"] {
        assert!(unreachable.contains(said), "{unreachable}");
    }
}

#[test]
fn private_files_that_were_committed_since_are_left_alone() {
    let world = shop(&[]);
    json(&world, "setup --yes");
    world.git("shop", TIME, &["add", "-f", "."]);
    world.git("shop", TIME, &["commit", "-qm", "Keep"]);
    json(&world, "setup --yes");
    assert_eq!(changes(&world), "");
}

#[test]
fn a_removed_worktree_leaves_nothing_after_a_disconnect() {
    let world = shop(&[]);
    let (settings, exclude) =
        (read(&world, ".claude.json"), read(&world, "shop/.git/info/exclude"));
    world.git("shop", TIME, &["worktree", "add", "-q", "../side"]);
    world.json(&["-C", "side", "setup", "--yes"]);
    world.git("shop", TIME, &["worktree", "remove", "--force", "../side"]);
    json(&world, "disconnect --all");
    assert_eq!(
        (read(&world, ".claude.json"), read(&world, "shop/.git/info/exclude")),
        (settings, exclude)
    );
    assert!(!world.home.join("shop/.codex").exists() && !world.home.join("side").exists());
}

#[test]
fn disconnecting_all_names_only_the_agents_that_were_wired() {
    let world = shop(&[]);
    json(&world, "setup codex --yes");
    assert_eq!(json(&world, "disconnect --all")["agents"], json!(["codex"]));
}
