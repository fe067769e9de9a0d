//! How Claude Code is made to call segue.

use std::path::PathBuf;

use segue_repo::Project;

use super::{AGENT, root};
use crate::hooks::{HookKind, on};
use crate::wiring::{members, read_settings};
use crate::{
    Caller, Checked, Environment, Hooks, Instructions, Obstacle, Part, Setting, SettingScope, Site,
    Wiring,
};

pub(super) const HOOKS: Hooks = Hooks::standard(&[
    on("SessionStart", HookKind::Start),
    on("UserPromptSubmit", HookKind::Prompt),
    on("PostToolUseFailure", HookKind::Command).only("Bash"),
    on("Stop", HookKind::Pause),
    on("StopFailure", HookKind::Pause),
    on("PreCompact", HookKind::Compacting),
    on("SessionEnd", HookKind::End),
]);

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| vec![root(environment)],
    instructions: |site| Instructions::block(instructions(site)),
    skills: |site| vec![folder(site).join("skills")],
    local_settings: Some(LOCAL_SETTINGS),
    has_plugin,
    obstacles,
    ..Wiring::plain(settings, Checked::Program("2.1.358"))
};

const LOCAL_SETTINGS: &str = "settings.local.json";

/// The permissions that setup grants. Even tools that only read need permission, and a plugin's
/// have another name. The commands are not allowed, since they can read every project.
const ALLOWED: [&str; 2] = ["mcp__segue", "mcp__plugin_segue_segue"];

fn folder(site: &Site<'_>) -> PathBuf {
    if site.scope == SettingScope::User {
        root(site.environment)
    } else {
        site.root.join(".claude")
    }
}

fn settings_file(site: &Site<'_>) -> PathBuf {
    folder(site).join(if site.scope == SettingScope::Private {
        LOCAL_SETTINGS
    } else {
        "settings.json"
    })
}

fn state_file(environment: &Environment) -> PathBuf {
    environment
        .folder("CLAUDE_CONFIG_DIR")
        .unwrap_or_else(|| environment.home.clone())
        .join(".claude.json")
}

/// A linked worktree shares the key of the main one, or of the git directory if that is not named `.git`.
fn project_key(site: &Site<'_>) -> String {
    let project = Project::of(site.root);
    let folder = match project.linked_to() {
        Some(shared) if shared.ends_with(".git") => project.main_root(),
        Some(shared) => shared,
        None => &project.root,
    };
    folder.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let file = settings_file(site);
    let state = state_file(site.environment);
    let project = project_key(site);
    let (servers, path) = match site.scope {
        SettingScope::Private => (state, &["projects", &project, "mcpServers", "segue"][..]),
        SettingScope::Shared => (site.root.join(".mcp.json"), &["mcpServers", "segue"][..]),
        SettingScope::User => (state, &["mcpServers", "segue"][..]),
    };
    let mut settings = site.hooks(&AGENT, &file);
    settings.push(Setting::member(Part::Mcp, &servers, path, site.server()));
    settings.extend(ALLOWED.map(|tool| {
        Setting::element(Part::Permissions, &file, &["permissions", "allow"], tool.into())
    }));
    settings
}

/// The instruction file to write to. `AGENTS.md` is read only while there is no CLAUDE file, so the
/// first of those would hide it.
fn instructions(site: &Site<'_>) -> PathBuf {
    let has = |name: &&str| site.root.join(name).exists();
    match site.scope {
        SettingScope::Private => folder(site).join("rules").join("segue.md"),
        SettingScope::Shared => match ["CLAUDE.md", ".claude/CLAUDE.md"].into_iter().find(has) {
            None if has(&"CLAUDE.local.md") => folder(site).join("rules").join("segue.md"),
            file => site.root.join(file.unwrap_or("AGENTS.md")),
        },
        SettingScope::User => folder(site).join("CLAUDE.md"),
    }
}

/// The settings that hold in the project, the strongest first.
fn layers(site: &Site<'_>) -> [(PathBuf, serde_json::Value); 3] {
    [SettingScope::Private, SettingScope::Shared, SettingScope::User].map(|scope| {
        let file = settings_file(&Site { scope, ..*site });
        (file.clone(), read_settings(&file))
    })
}

fn has_plugin(site: &Site<'_>) -> bool {
    let layers = layers(site);
    let mut plugins = layers.iter().flat_map(|(_, settings)| members(&settings["enabledPlugins"]));
    plugins.find(|(name, _)| name.starts_with("segue@")).is_some_and(|(_, is_on)| *is_on == true)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let layers = layers(site);
    let switch = layers.iter().find(|(_, settings)| settings["disableAllHooks"].is_boolean());
    let hooks =
        switch.filter(|(_, settings)| settings["disableAllHooks"] == true).map(|(file, _)| {
            Obstacle {
                blocks: &[Part::Hooks],
                step: format!(
                    "Claude Code runs no hooks until you remove disableAllHooks from {}.",
                    file.display()
                ),
            }
        });
    let is_approved = |settings: &serde_json::Value| {
        let named = settings["enabledMcpjsonServers"].as_array();
        settings["enableAllProjectMcpServers"] == true
            || named.is_some_and(|names| names.contains(&"segue".into()))
    };
    let mut obstacles = Vec::from_iter(hooks);
    if site.scope != SettingScope::Shared {
        return obstacles;
    }
    let state = read_settings(&state_file(site.environment));
    let project = &state["projects"][project_key(site)];
    // In a folder that it does not trust, it also ignores the shared permissions.
    let is_ready = project["hasTrustDialogAccepted"] == true
        && (is_approved(project) || layers.iter().any(|(_, settings)| is_approved(settings)));
    if !is_ready {
        let step =
            "Start Claude Code here, trust the folder, and approve the segue server when it asks.";
        obstacles.push(Obstacle { blocks: &[Part::Mcp], step: step.into() });
    }
    obstacles
}

/// The id of the session that is calling the MCP server. The server outlives `/clear`, so its
/// variable goes stale. The process's own record does not.
pub(super) fn caller(environment: &Environment, caller: &Caller<'_>) -> Option<String> {
    let record = root(environment).join("sessions").join(format!("{}.json", caller.process?));
    read_settings(&record)["sessionId"].as_str().map(str::to_owned)
}
