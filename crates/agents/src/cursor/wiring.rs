//! How Cursor is made to call segue.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::AGENT;
use crate::hooks::{HookEvent, HookKind, command, failed_command, on};
use crate::json::{self, Fields};
use crate::package::{manifest, packaged};
use crate::wiring::{by_event, events, matching};
use crate::{Checked, Hooks, Instructions, Part, Setting, SettingScope, Site, Wiring};

/// Cursor's hook protocol. Its hook for prompts cannot add context.
pub(super) const HOOKS: Hooks = Hooks {
    // It also runs the hooks for Claude Code.
    is_calling: |_, input| input.has("cursor_version"),
    command: |input| {
        if let Some(error) = input.first(&["error_message", "error"]) {
            return failed_command(input, error);
        }
        let json = input.embedded("tool_output");
        let result = Fields::parse(&json);
        let output = json::join(
            ["stdout", "stderr", "output"].iter().filter_map(|name| result.first(&[name])),
        );
        command(input, output, result.get::<i32>("exitCode").is_some_and(|code| code != 0))
    },
    answer: |_, injection| json!({"additional_context": injection.text}).to_string(),
    project_variable: Some("CURSOR_PROJECT_DIR"),
    ..Hooks::standard(&[
        on("sessionStart", HookKind::Start),
        on("postToolUse", HookKind::Command).only("Shell"),
        on("postToolUseFailure", HookKind::Command).only("Shell"),
        on("stop", HookKind::Pause),
        on("preCompact", HookKind::Compacting),
        on("sessionEnd", HookKind::End),
    ])
};

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| (AGENT.roots)(environment),
    // The user's own rules are not files.
    instructions: |site| {
        let front_matter =
            "description: Earlier sessions and memories, through segue\nalwaysApply: true";
        if site.scope == SettingScope::User {
            return None;
        }
        Instructions::own(folder(site).join("rules/segue.mdc"), front_matter)
    },
    skills: |site| vec![site.common_skills(), folder(site).join("skills")],
    has_plugin: |site| home(site).join("plugins/local/segue").is_dir(),
    note: Some(
        "Cursor runs a project's hooks once you trust the workspace, and its program needs `agent mcp enable segue`.",
    ),
    package,
    ..Wiring::plain(settings, Checked::Docs)
};

fn home(site: &Site<'_>) -> PathBuf {
    site.environment.folder_or("CURSOR_CONFIG_DIR", ".cursor")
}

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".cursor", home(site))
}

fn handler(event: &HookEvent, site: &Site<'_>) -> Value {
    matching(event, json!({"command": site.hook_line(&AGENT), "timeout": 10}))
}

/// The MCP entry. Cursor may start a server in the home folder.
fn server(site: &Site<'_>) -> Value {
    let mut server = site.placed_server();
    if site.scope != SettingScope::Private {
        server["args"] = json!(["mcp", "-C", "${workspaceFolder}"]);
    }
    server
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let file = folder(site).join("hooks.json");
    let mut settings = vec![Setting::scaffold(Part::Hooks, &file, "version", 1.into())];
    settings.extend(Setting::hooks(&AGENT, &file, |event| handler(event, site)));
    settings.push(Setting::server(&folder(site).join("mcp.json"), server(site)));
    settings
}

fn package() -> Vec<(&'static str, Value)> {
    packaged(|site| {
        vec![
            (".cursor-plugin/plugin.json", manifest()),
            (
                "hooks/hooks.json",
                json!({"version": 1, "hooks": by_event(events(&AGENT), |event| handler(event, site))}),
            ),
            ("mcp.json", json!({"mcpServers": {"segue": server(site)}})),
        ]
    })
}
