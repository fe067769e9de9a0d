//! How Gemini CLI is made to call segue.

use std::path::{Path, PathBuf};

use segue_session::Outcome;
use serde_json::{Value, json};

use super::tools::{ending, printed, unwrapped};
use super::{AGENT, root};
use crate::hooks::{HookEvent, HookKind, command, on};
use crate::package::{manifest, packaged};
use crate::wiring::{by_event, events, matching, members, read_settings};
use crate::{Checked, Hooks, Instructions, Obstacle, Setting, Site, Wiring};

/// Gemini CLI's hook protocol. There is no `SessionStart`: text from it makes a headless session
/// lose its first prompt when resumed.
pub(super) const HOOKS: Hooks = Hooks {
    command: |input| {
        let output = input.object("tool_response").content("llmContent");
        let output = unwrapped(&output);
        command(input, printed(output).into(), matches!(ending(output), Outcome::Failed(_)))
    },
    ..Hooks::standard(&[
        on("BeforeAgent", HookKind::Turn),
        on("AfterTool", HookKind::Command).only("run_shell_command"),
        on("AfterAgent", HookKind::Pause),
        // The automatic one fires before every call of the model.
        on("PreCompress", HookKind::Compacting).only("manual"),
        on("SessionEnd", HookKind::End),
    ])
};

pub(super) const WIRING: Wiring = Wiring {
    // Antigravity makes the folder too.
    homes: |environment| ["settings.json", "tmp"].map(|name| root(environment).join(name)).into(),
    instructions: |site| {
        Instructions::block(site.folder("", root(site.environment)).join("GEMINI.md"))
    },
    skills: |site| vec![site.common_skills(), folder(site).join("skills")],
    has_plugin: |site| root(site.environment).join("extensions/segue").is_dir(),
    obstacles,
    package,
    ..Wiring::plain(settings, Checked::Program("0.72.0"))
};

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".gemini", root(site.environment))
}

fn handler(event: &HookEvent, site: &Site<'_>) -> Value {
    matching(
        event,
        json!({"hooks": [{"name": "segue", "type": "command", "command": site.hook_line(&AGENT), "timeout": 10_000}]}),
    )
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let file = folder(site).join("settings.json");
    let mut server = site.server();
    // Otherwise each call asks, and a headless run has no such tools.
    server["trust"] = true.into();
    let mut settings = Setting::hooks(&AGENT, &file, |event| handler(event, site));
    settings.push(Setting::server(&file, server));
    settings
}

fn package() -> Vec<(&'static str, Value)> {
    packaged(|site| {
        let mut extension = manifest();
        extension["mcpServers"] = json!({"segue": site.server()});
        let hooks = by_event(events(&AGENT), |event| handler(event, site));
        vec![("gemini-extension.json", extension), ("hooks/hooks.json", json!({"hooks": hooks}))]
    })
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let [trust, settings] = ["trustedFolders.json", "settings.json"]
        .map(|name| read_settings(&root(site.environment).join(name)));
    let trusts_all = settings["security"]["folderTrust"]["enabled"] == false
        || site
            .environment
            .variable("GEMINI_CLI_TRUST_WORKSPACE")
            .is_some_and(|value| value == "true");
    Obstacle::distrust(site, &AGENT, |folder| {
        let is_parent = |(child, level): (&String, &Value)| {
            *level == "TRUST_PARENT" && Path::new(child).parent() == Some(Path::new(folder))
        };
        trusts_all || trust[folder] == "TRUST_FOLDER" || members(&trust).any(is_parent)
    })
}
