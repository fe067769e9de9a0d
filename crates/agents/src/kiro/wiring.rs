//! How Kiro is made to call segue: with files of hooks from 3.0, and before that with an agent of segue's own.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::{AGENT, root};
use crate::hooks::{HookEvent, HookKind, on};
use crate::wiring::by_event;
use crate::{Checked, Hooks, Instructions, Setting, Site, Wiring};

const TURNS: [HookEvent; 3] = [
    on("SessionStart", HookKind::Start),
    on("UserPromptSubmit", HookKind::Turn),
    on("Stop", HookKind::Pause),
];

/// The event for a session's end. Only later versions know it, so it has a file to itself.
const END: HookEvent = on("SessionEnd", HookKind::End);

/// The events of 2.x, where the first may fire at every prompt.
const OF_AGENT: [HookEvent; 3] = [
    on("agentSpawn", HookKind::Turn),
    on("userPromptSubmit", HookKind::Turn),
    on("stop", HookKind::Pause),
];

pub(super) const HOOKS: Hooks = Hooks {
    // A headless run of 2.x names no session. All of its hooks have the same parent.
    unnamed_session: |environment| {
        let named = environment.variable("KIRO_SESSION_ID").and_then(|id| id.to_str());
        #[cfg(unix)]
        let process = std::os::unix::process::parent_id();
        #[cfg(not(unix))]
        let process = std::process::id();
        Some(named.map_or_else(|| format!("headless-{process}"), str::to_owned))
    },
    answer: |_, injection| injection.text.clone(),
    ..Hooks::standard(&[TURNS[0], TURNS[1], TURNS[2], END, OF_AGENT[0], OF_AGENT[1], OF_AGENT[2]])
};

pub(super) const WIRING: Wiring = Wiring {
    homes: super::roots,
    instructions: |site| {
        Instructions::own(folder(site).join("steering/segue.md"), "inclusion: always")
    },
    skills: |site| vec![folder(site).join("skills")],
    note: Some(
        "Kiro runs a project's hooks once you trust the folder; CLI 2.x runs them only as `kiro-cli --agent segue`.",
    ),
    ..Wiring::plain(settings, Checked::Docs)
};

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".kiro", root(site.environment))
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let folder = folder(site);
    let line = site.hook_line(&AGENT);
    let file = |name: &str, events: &[HookEvent]| {
        let hook = |event: &HookEvent| {
            let action = json!({"type": "command", "command": line});
            json!({"name": format!("segue-{}", event.name), "trigger": event.name, "action": action, "timeout": 10})
        };
        Setting::hooks_file(
            folder.join(name),
            &json!({"version": "v1", "hooks": Value::from_iter(events.iter().map(hook))}),
        )
    };
    let agent = json!({
        "name": "segue",
        "tools": ["*"],
        "includeMcpJson": true,
        "resources": ["file://AGENTS.md", "file://.kiro/steering/**/*.md"],
        "hooks": by_event(OF_AGENT.iter(), |_| json!({"command": line, "timeout_ms": 10_000})),
    });
    vec![
        file("hooks/segue.json", &TURNS),
        file("hooks/segue-end.json", &[END]),
        Setting::hooks_file(folder.join("agents/segue.json"), &agent),
        Setting::server(&folder.join("settings/mcp.json"), site.placed_server()),
    ]
}
