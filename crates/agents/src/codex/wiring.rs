//! How Codex is made to call segue.

use std::path::PathBuf;

use segue_repo::Project;
use serde_json::Value;

use super::{AGENT, root};
use crate::hooks::{HookKind, on};
use crate::wiring::{members, read_settings};
use crate::{Checked, Hooks, Instructions, Obstacle, Part, Setting, SettingScope, Site, Wiring};

pub(super) const HOOKS: Hooks = Hooks::standard(&[
    on("SessionStart", HookKind::Start),
    on("UserPromptSubmit", HookKind::Prompt),
    on("PostToolUse", HookKind::Command).only("Bash"),
    on("Stop", HookKind::Pause),
    on("PreCompact", HookKind::Compacting),
    on("SessionEnd", HookKind::End),
]);

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| vec![root(environment)],
    instructions: |site| Instructions::block(instructions(site)),
    skills,
    has_plugin,
    obstacles,
    ..Wiring::plain(settings, Checked::Program("0.177.3"))
};

fn folder(site: &Site<'_>) -> PathBuf {
    if site.scope == SettingScope::User { root(site.environment) } else { site.root.join(".codex") }
}

/// The folder that Codex takes for the main worktree: the one whose `.git` is, or names, the shared git
/// directory inside it. Where there is none, as beside a bare `shop.git`, each worktree stands alone.
fn main_root(site: &Site<'_>) -> PathBuf {
    let project = Project::of(site.root);
    match project.linked_to().and_then(|shared| shared.parent()) {
        Some(folder) if folder == project.main_root() => folder.to_owned(),
        _ => project.root,
    }
}

/// The hooks file to write to. In a linked worktree too, Codex runs the hooks of the main one.
fn hooks_file(site: &Site<'_>) -> PathBuf {
    folder(&Site { root: &main_root(site), ..*site }).join("hooks.json")
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let mut server = site.server();
    server["default_tools_approval_mode"] = "approve".into();
    // What is shared reaches the main worktree by being merged.
    let hooks = if site.scope == SettingScope::Shared {
        folder(site).join("hooks.json")
    } else {
        hooks_file(site)
    };
    let mut settings = site.hooks(&AGENT, &hooks);
    settings.push(Setting::member(
        Part::Mcp,
        &folder(site).join("config.toml"),
        &["mcp_servers", "segue"],
        server,
    ));
    settings
}

/// The instruction file to write to. The override is read instead of its neighbour, so it is used
/// if it is there and never made.
fn instructions(site: &Site<'_>) -> PathBuf {
    let folder = if site.scope == SettingScope::User { folder(site) } else { site.root.to_owned() };
    Some(folder.join("AGENTS.override.md"))
        .filter(|file| file.exists())
        .unwrap_or_else(|| folder.join("AGENTS.md"))
}

fn skills(site: &Site<'_>) -> Vec<PathBuf> {
    let base = if site.scope == SettingScope::User { &site.environment.home } else { site.root };
    vec![base.join(".agents").join("skills"), folder(site).join("skills")]
}

fn user_config(site: &Site<'_>) -> Value {
    read_settings(&root(site.environment).join("config.toml"))
}

fn has_plugin(site: &Site<'_>) -> bool {
    members(&user_config(site)["plugins"])
        .any(|(name, plugin)| name.starts_with("segue@") && plugin["enabled"] != false)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let config = user_config(site);
    let mut obstacles = Vec::new();
    // A worktree is trusted if its repository is.
    let is_trusted = [site.root, &main_root(site)]
        .iter()
        .any(|root| config["projects"][&*root.to_string_lossy()]["trust_level"] == "trusted");
    if site.scope != SettingScope::User && !is_trusted {
        let step =
            "Start Codex here, and say that you trust this project; until then it ignores .codex/.";
        obstacles.push(Obstacle { blocks: &[Part::Hooks, Part::Mcp], step: step.into() });
    }
    let file = instructions(site);
    let most = config["project_doc_max_bytes"].as_u64().unwrap_or(32 << 10);
    if site.scope == SettingScope::Shared && file.metadata().is_ok_and(|file| file.len() > most) {
        let step = format!(
            "Codex reads only {most} bytes of {}; shorten it, or raise project_doc_max_bytes.",
            file.display()
        );
        obstacles.push(Obstacle { blocks: &[Part::Instructions], step });
    }
    if config["features"]["hooks"] == false {
        let step = "Codex runs no hooks until you remove hooks = false from [features] in its config.toml.";
        obstacles.push(Obstacle { blocks: &[Part::Hooks], step: step.into() });
    } else if !is_approved(site, &config["hooks"]["state"]) {
        let step = "Start Codex here, and approve segue's hooks when it asks; until then it skips them without a word.";
        obstacles.push(Obstacle { blocks: &[Part::Hooks], step: step.into() });
    }
    obstacles
}

/// Whether an approval of the start hook is on record. Only Codex can tell whether its hash still holds.
fn is_approved(site: &Site<'_>, approvals: &Value) -> bool {
    let file = hooks_file(site);
    let hooks = read_settings(&file);
    let mut groups = hooks["hooks"]["SessionStart"].as_array().into_iter().flatten();
    let own = groups.position(|group| group.to_string().contains("hook codex"));
    let key = own.map(|group| format!("{}:session_start:{group}:0", file.display()));
    members(approvals).any(|(name, approval)| {
        (Some(name) == key.as_ref()
            || (name.starts_with("segue@") && name.contains(":session_start:")))
            && approval["trusted_hash"].is_string()
            && approval["enabled"] != false
    })
}
