//! How Antigravity is made to call segue.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::AGENT;
use crate::hooks::{HookKind, on};
use crate::package::{manifest, packaged};
use crate::wiring::{by_event, events};
use crate::{Checked, Hooks, Instructions, Part, Setting, SettingScope, Site, Wiring};

/// Antigravity's hook protocol. It has no event for a start, a prompt, a compaction or an end. The
/// first event here fires before every call of the model.
pub(super) const HOOKS: Hooks = Hooks {
    silence: "{}",
    answer: |_, injection| {
        json!({"injectSteps": [{"ephemeralMessage": injection.text}]}).to_string()
    },
    ..Hooks::standard(&[on("PreInvocation", HookKind::Turn), on("Stop", HookKind::Pause)])
};

pub(super) const WIRING: Wiring = Wiring {
    homes: super::roots,
    instructions: |site| match site.scope {
        SettingScope::User => Instructions::block(site.environment.home.join(".gemini/GEMINI.md")),
        _ => Instructions::own(folder(site).join("rules/segue.md"), "trigger: always_on"),
    },
    skills: |site| vec![folder(site).join("skills")],
    has_plugin: |site| site.environment.home.join(".gemini/config/plugins/segue").is_dir(),
    note: Some(
        "Antigravity's machine-wide files, in ~/.gemini, change only with --user; its first editor reads no others, and later builds only in a folder that you trust.",
    ),
    package: || {
        packaged(|site| {
            let servers = json!({"mcpServers": {"segue": site.server()}});
            vec![
                ("plugin.json", manifest()),
                ("hooks.json", json!({"segue": hooks(site)})),
                ("mcp_config.json", servers),
            ]
        })
    },
    ..Wiring::plain(settings, Checked::Docs)
};

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".agents", site.environment.home.join(".gemini/config"))
}

/// The hooks file. Each command line names its event, because a hook's input does not.
fn hooks(site: &Site<'_>) -> Value {
    by_event(
        events(&AGENT),
        |event| json!({"type": "command", "command": site.hook_line_with(&format!("{} {}", AGENT.name, event.name)), "timeout": 10}),
    )
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let first_editors = site.environment.home.join(".gemini/antigravity/mcp_config.json");
    let first_editors =
        Some(first_editors).filter(|file| site.scope == SettingScope::User && file.exists());
    let servers = [folder(site).join("mcp_config.json")].into_iter().chain(first_editors);
    let hooks =
        Setting::member(Part::Hooks, &folder(site).join("hooks.json"), &["segue"], hooks(site));
    [hooks]
        .into_iter()
        .chain(servers.map(|file| Setting::server(&file, site.placed_server())))
        .collect()
}
