//! How Copilot Chat in VS Code is made to call segue.

use std::path::PathBuf;

use serde_json::json;

use super::{AGENT, PRODUCTS};
use crate::hooks::{HookKind, on};
use crate::{
    Checked, Environment, Hooks, Part, Setting, SettingScope, Site, Wiring, copilot, editor,
};

const CHAT: &str = "globalStorage/github.copilot-chat";

pub(super) const HOOKS: Hooks = Hooks {
    // It also runs the hooks for Copilot CLI, and can be set to run those for Claude Code.
    is_calling: |_, input| {
        input.has("hookEventName")
            || input.string("transcript_path").to_lowercase().contains("copilot-chat")
    },
    ..Hooks::standard(&[
        on("SessionStart", HookKind::Start),
        on("UserPromptSubmit", HookKind::Turn),
        on("PostToolUse", HookKind::Command),
        on("Stop", HookKind::Pause),
        on("PreCompact", HookKind::Compacting),
    ])
};

pub(super) const WIRING: Wiring = Wiring {
    // The editor is used without Copilot too.
    homes: |environment| (AGENT.roots)(environment).iter().map(|user| user.join(CHAT)).collect(),
    is_shown_by_program: false,
    instructions: copilot::instructions,
    note: Some(
        "VS Code asks before it starts a workspace's MCP server, and an organisation can turn its hooks off.",
    ),
    ..Wiring::plain(settings, Checked::Docs)
};

/// The first of its `User` folders that has had Copilot Chat, or else the plain editor's.
fn profile(environment: &Environment) -> PathBuf {
    let usual =
        || editor::settings_folders(environment).swap_remove(0).join(PRODUCTS[0]).join("User");
    let mut all = (AGENT.roots)(environment).into_iter();
    all.find(|user| user.join(CHAT).is_dir()).unwrap_or_else(usual)
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let handler = json!({"type": "command", "command": site.hook_line(&AGENT), "windows": site.powershell_line(&AGENT), "timeout": 10});
    let mut server = site.server();
    server["type"] = "stdio".into();
    if site.scope == SettingScope::User {
        server["args"] = json!(["mcp", "-C", "${workspaceFolder}"]);
    }
    let servers = site.folder(".vscode", profile(site.environment)).join("mcp.json");
    vec![
        copilot::owned_hooks(site, &AGENT, &handler),
        Setting::member(Part::Mcp, &servers, &["servers", "segue"], server),
    ]
}
