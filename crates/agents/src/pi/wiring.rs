//! How Pi is made to call segue.

use std::path::PathBuf;

use super::{AGENT, root};
use crate::hooks::{HookKind, on};
use crate::wiring::read_settings;
use crate::{Checked, Hooks, Instructions, Obstacle, Setting, SettingScope, Site, Wiring};

/// The events that `extension.ts` sends.
pub(super) const HOOKS: Hooks = Hooks::standard(&[
    on("SessionStart", HookKind::Start),
    on("UserPromptSubmit", HookKind::Turn),
    on("PostToolUseFailure", HookKind::Command),
    on("Stop", HookKind::Pause),
    on("PreCompact", HookKind::Compacting),
    on("SessionEnd", HookKind::End),
]);

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| vec![root(environment)],
    instructions: |site| {
        Instructions::block(if site.scope == SettingScope::User {
            folder(site).join("AGENTS.md")
        } else {
            site.agents_file()
        })
    },
    skills: |site| vec![site.common_skills(), folder(site).join("skills")],
    obstacles: |site| {
        let [trust, settings] = ["trust.json", "settings.json"]
            .map(|name| read_settings(&root(site.environment).join(name)));
        Obstacle::distrust(site, &AGENT, |folder| {
            trust[folder] == true || settings["defaultProjectTrust"] == "always"
        })
    },
    ..Wiring::plain(settings, Checked::Program("1.10.0"))
};

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".pi", root(site.environment))
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let mut server = site.server();
    // Otherwise the model is not told of the tools.
    server["exposure"] = "direct".into();
    vec![
        site.script(&folder(site).join("extensions/segue.ts"), include_str!("extension.ts")),
        Setting::server(&folder(site).join("mcp.json"), server),
    ]
}
