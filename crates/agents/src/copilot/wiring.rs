//! How Copilot CLI is made to call segue. VS Code reads most of the same folders.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::AGENT;
use crate::hooks::{HookKind, command, on};
use crate::json::Fields;
use crate::tools::exit_at_end;
use crate::walk::children;
use crate::wiring::{by_event, events, read_settings};
use crate::{
    Agent, Checked, Environment, Hooks, Instructions, Moment, Obstacle, Setting, SettingScope,
    Site, Wiring,
};

pub(super) const HOOKS: Hooks = Hooks {
    // It also runs a project's hooks for Claude Code and VS Code. An agent started from its shell has the variable too.
    is_calling: |environment, input| {
        let transcript = input.first(&["transcript_path"]);
        environment.variable("COPILOT_CLI").is_some()
            && input.has("timestamp")
            && transcript.is_none_or(|path| path.ends_with("events.jsonl"))
    },
    unnamed_event,
    command: ended,
    answer: |_, injection| json!({"additionalContext": injection.text}).to_string(),
    ..Hooks::standard(&[
        on("SessionStart", HookKind::Start),
        on("UserPromptSubmit", HookKind::Turn),
        on("PostToolUse", HookKind::Command).only("Bash|bash|powershell"),
        on("Stop", HookKind::Pause),
        on("PreCompact", HookKind::Compacting),
        on("SessionEnd", HookKind::End),
    ])
};

pub(super) const WIRING: Wiring = Wiring {
    homes: |environment| {
        vec![root(environment).join("session-state"), root(environment).join("config.json")]
    },
    instructions,
    skills: |site| vec![site.common_skills(), folder(site).join("skills")],
    has_plugin: |site| {
        let settings = read_settings(&root(site.environment).join("settings.json"));
        let sources = children(&root(site.environment).join("installed-plugins"));
        let mut copied = sources.flat_map(|(_, source)| children(&source));
        // One from a marketplace on this disk is used where it lies.
        let is_copied = || copied.any(|(_, plugin)| plugin.join("skills/segue").is_dir());
        settings["enabledPlugins"]["segue@segue"].as_bool().unwrap_or_else(is_copied)
    },
    obstacles: |site| {
        let config = read_settings(&root(site.environment).join("config.json"));
        let trusted = config["trustedFolders"].as_array();
        Obstacle::distrust(site, &AGENT, |folder| {
            trusted.is_some_and(|all| all.contains(&folder.into()))
        })
    },
    note: Some(
        "Copilot CLI's machine-wide files, in ~/.copilot, change only with --user; that wires it in folders that it does not trust too.",
    ),
    ..Wiring::plain(settings, Checked::Program("1.0.102"))
};

pub(crate) fn root(environment: &Environment) -> PathBuf {
    environment.folder_or("COPILOT_HOME", ".copilot")
}

fn folder(site: &Site<'_>) -> PathBuf {
    site.folder(".github", root(site.environment))
}

pub(crate) fn instructions(site: &Site<'_>) -> Option<Instructions> {
    let common = site.root.join("AGENTS.md");
    if site.scope == SettingScope::Shared
        || (site.scope == SettingScope::Private && common.exists())
    {
        return Instructions::block(common);
    }
    Instructions::own(folder(site).join("instructions/segue.instructions.md"), "applyTo: \"**\"")
}

/// The agent's hooks file. Every file in the folder is loaded, so each agent has one of its own.
pub(crate) fn owned_hooks(site: &Site<'_>, agent: &Agent, handler: &Value) -> Setting {
    let hooks = by_event(events(agent), |event| crate::wiring::matching(event, handler.clone()));
    Setting::hooks_file(
        folder(site).join(format!("hooks/segue-{}.json", agent.name)),
        &json!({"version": 1, "hooks": hooks}),
    )
}

fn settings(site: &Site<'_>) -> Vec<Setting> {
    let handler = json!({"type": "command", "bash": site.hook_line(&AGENT), "powershell": site.powershell_line(&AGENT), "timeoutSec": 10});
    let servers = match site.scope {
        // Claude Code reads `.mcp.json` too.
        SettingScope::Private => folder(site).join("mcp.json"),
        SettingScope::Shared => site.root.join(".mcp.json"),
        SettingScope::User => folder(site).join("mcp-config.json"),
    };
    vec![owned_hooks(site, &AGENT, &handler), Setting::server(&servers, site.server())]
}

/// Infers the event from a hook's input. Hooks that are registered in camel case are not told their
/// event.
fn unnamed_event(input: &Fields<'_>) -> Option<&'static str> {
    let signs = [
        ("source", "SessionStart"),
        ("prompt", "UserPromptSubmit"),
        ("toolName", "PostToolUse"),
        ("stopReason", "Stop"),
        ("trigger", "PreCompact"),
        ("reason", "SessionEnd"),
    ];
    signs.into_iter().find(|(field, _)| input.has(field)).map(|(_, event)| event)
}

fn ended(input: &Fields<'_>) -> Option<Moment> {
    let output = input.object("tool_result").first(&["text_result_for_llm"]);
    let output = output.or_else(|| input.object("toolResult").first(&["textResultForLlm"]))?;
    let has_failed = exit_at_end(&output, &["with exit code "])
        .is_some_and(|outcome| outcome != segue_session::Outcome::Succeeded);
    command(input, super::calls::split_trailer(&output).0.into(), has_failed)
}
