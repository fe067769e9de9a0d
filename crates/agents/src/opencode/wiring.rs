//! How opencode is made to call segue.

use std::path::PathBuf;

use serde_json::json;

use crate::hooks::{HookKind, on};
use crate::{Checked, Environment, Hooks, Instructions, Part, Setting, SettingScope, Site, Wiring};

const SCHEMA: &str = "https://opencode.ai/config.json";

/// The events that `plugin.ts` sends.
pub(super) const HOOKS: Hooks = Hooks::standard(&[
    on("SessionStart", HookKind::Start),
    on("UserPromptSubmit", HookKind::Turn),
    on("PostToolUseFailure", HookKind::Command),
    on("Stop", HookKind::Pause),
    on("PreCompact", HookKind::Compacting),
]);

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| vec![config(environment), super::data(environment)],
    instructions: |site| {
        Instructions::block(if site.scope == SettingScope::User {
            users_instructions(site)
        } else {
            site.agents_file()
        })
    },
    skills: |site| vec![site.common_skills(), folder(site).join("skills")],
    ..Wiring::plain(settings, Checked::Program("1.19.5, 2.2.5"))
};

fn config(environment: &Environment) -> PathBuf {
    environment.folder_or("XDG_CONFIG_HOME", ".config").join("opencode")
}

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".opencode", config(site.environment))
}

/// The user's instruction file. opencode reads Claude Code's while it has none of its own.
fn users_instructions(site: &Site<'_>) -> PathBuf {
    let own = folder(site).join("AGENTS.md");
    let claudes = site.environment.home.join(".claude/CLAUDE.md");
    if claudes.exists() && !own.exists() { claudes } else { own }
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let top = if site.scope == SettingScope::User { folder(site) } else { site.root.to_owned() };
    let file = Some(top.join("opencode.jsonc"))
        .filter(|file| file.exists())
        .unwrap_or_else(|| top.join("opencode.json"));
    let usual = site.server();
    let mut server = json!({"type": "local", "command": [usual["command"], "mcp"]});
    if let Some(variables) = usual.get("env") {
        server["environment"] = variables.clone();
    }
    // opencode adds this to a file that lacks it, and the file would then outlast segue's entry.
    let schema = Setting::scaffold(Part::Mcp, &file, "$schema", SCHEMA.into());
    vec![
        site.script(&folder(site).join("plugins/segue.ts"), include_str!("plugin.ts")),
        Setting::member(Part::Mcp, &file, &["mcp", "segue"], server),
        schema,
    ]
}
