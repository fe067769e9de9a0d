//! Git overwrites an ignored file when a commit brings one, so setup hides no file that holds people's settings.

use std::fs;

use segue_core::AGENTS;
use serde_json::Value;

use super::{TIME, json, read, segue, shop, tree};
use crate::world::World;

const OWN_SETTING: &str = "\n[profiles.mine]\nmodel = 'x'\n";

/// Has a teammate commit a file, and returns whether git then merges that.
fn merges_teammates(world: &World, path: &str) -> bool {
    let _ = fs::remove_dir_all(world.home.join("teammate"));
    world.git("", TIME, &["clone", "-q", "shop", "teammate"]);
    world.write(&format!("teammate/{path}"), "theirs");
    world.git("teammate", TIME, &["add", "."]);
    world.git("teammate", TIME, &["commit", "-qm", "Share"]);
    let pull = ["-C", "shop", "pull", "-q", "--ff-only", "../teammate"];
    world.command("git").args(pull).output().unwrap().status.success()
}

fn ignored_files(world: &World) -> Vec<String> {
    let list = ["-C", "shop", "ls-files", "--others", "--ignored", "--exclude-standard"];
    let listed = world.command("git").args(list).output().unwrap().stdout;
    String::from_utf8(listed).unwrap().lines().map(str::to_owned).collect()
}

/// Leaves what a setup of version 0.1 did: lines that hide Codex's files, claimed in a ledger of format 1.
fn hide_codexs_files(world: &World) {
    let (exclude, ledger) = ("shop/.git/info/exclude", ".segue/store/wiring/ledger.json");
    let mut claims: Value = serde_json::from_str(&read(world, ledger)).unwrap();
    assert_eq!(claims["format"], 1);
    for line in ["/.codex/hooks.json", "/.codex/config.toml"] {
        let lines = read(world, exclude).replace("# segue:end", &format!("{line}\n# segue:end"));
        claims["claims"].as_array_mut().unwrap().push(json!({
            "owner": {"agent": "codex", "reach": "private", "root": world.home.join("shop")},
            "file": world.write(exclude, lines),
            "entry": {"line": line},
        }));
    }
    world.write(ledger, claims.to_string());
    assert!(ignored_files(world).contains(&".codex/config.toml".into()));
}

#[test]
fn a_merge_does_not_overwrite_what_the_user_added() {
    let world = shop(&[]);
    json(&world, "setup --yes");
    let settings = read(&world, "shop/.codex/config.toml") + OWN_SETTING;
    world.write("shop/.codex/config.toml", &settings);
    assert!(!merges_teammates(&world, ".codex/config.toml"));
    assert_eq!(read(&world, "shop/.codex/config.toml"), settings);
    assert!(merges_teammates(&world, "README.md"));
}

#[test]
fn of_every_agents_files_git_ignores_only_segues_own() {
    let world = shop(&[]);
    world.git("shop", TIME, &["config", "core.hooksPath", ".githooks"]);
    let wirable = AGENTS.iter().filter(|agent| agent.wiring.is_some()).map(|agent| agent.name);
    json(&world, &format!("setup --yes --git-hook {}", Vec::from_iter(wirable).join(" ")));
    let mut ignored = ignored_files(&world);
    ignored.retain(|path| !path.contains("/segue"));
    // Claude Code has git ignore that one itself.
    assert_eq!(ignored, [".claude/settings.local.json"]);
}

#[test]
fn the_next_setup_of_any_agent_stops_hiding_them_and_until_then_the_doctor_fails() {
    for next in ["setup --yes", "setup claude --yes"] {
        let world = shop(&[]);
        let before = tree(&world);
        json(&world, "setup --yes");
        hide_codexs_files(&world);
        let complaint = "has git ignore .codex/config.toml";
        assert!(segue(&world, "doctor").stdout.contains(complaint));

        assert!(segue(&world, next).stdout.contains("Git no longer ignores .codex/hooks.json, "));
        assert!(ignored_files(&world).iter().all(|path| !path.starts_with(".codex")));
        assert!(!segue(&world, "doctor").stdout.contains(complaint));
        world.wait_for_background();
        assert_eq!(json(&world, next)["edits"], json!([]));
        json(&world, "disconnect --all");
        assert!(tree(&world) == before, "{next}");
    }
}

#[test]
fn lines_that_hide_them_go_with_a_disconnect_and_without_a_ledger() {
    let world = shop(&[]);
    let before = tree(&world);
    json(&world, "setup --yes");
    hide_codexs_files(&world);
    json(&world, "disconnect --all");
    assert!(tree(&world) == before);

    json(&world, "setup --yes");
    hide_codexs_files(&world);
    fs::remove_dir_all(world.home.join(".segue/store/wiring")).unwrap();
    json(&world, "setup --yes");
    assert!(!read(&world, "shop/.git/info/exclude").contains(".codex"));
}

#[test]
fn the_next_agent_is_not_told_of_setups_files_as_uncommitted_work() {
    let world = World::with_shop();
    world.at("shop", &["setup", "codex", "--yes"]);
    world.story(1, "shop").ago(60).user("Mend the total of the cart.").agent("Done.").save();
    world.write("shop/notes.txt", "");
    assert!(world.home.join("shop/.codex/config.toml").exists());
    // Git gets a whole second for a recap.
    world.enable("shop", "refresh_seconds = 20");
    for command in ["handoff", "brief"] {
        let told = world.at("shop", &[command])["markdown"].to_string();
        assert!(told.contains("notes.txt") && !told.contains(".codex"), "{told}");
    }
}
