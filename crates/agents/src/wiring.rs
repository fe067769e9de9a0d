//! Where an agent keeps the settings that make it call segue, and what they have to say.

use std::fs;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::hooks::{HookEvent, Sort};
use crate::{AGENTS, Agent, Environment};

/// The variables that tell segue where things are. An agent may keep them from its MCP servers.
const LOCATING_VARIABLES: [&str; 7] = [
    "SEGUE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
    "CLAUDE_CONFIG_DIR",
    "CODEX_HOME",
    "PI_CODING_AGENT_DIR",
    "PI_CODING_AGENT_SESSION_DIR",
];

pub struct Wiring {
    /// The agent's own folder, which exists once it has been run.
    pub home: fn(&Environment) -> PathBuf,
    pub settings: fn(&Site<'_>) -> Vec<Setting>,
    /// An instruction file that the agent reads, and that hides no other by being there.
    pub instructions: fn(&Site<'_>) -> PathBuf,
    /// The folders that hold a folder for each skill. New ones go into the first.
    pub skills: fn(&Site<'_>) -> Vec<PathBuf>,
    pub has_plugin: fn(&Site<'_>) -> bool,
    /// What only the user can do before the settings at this site take effect.
    pub obstacles: fn(&Site<'_>) -> Vec<Obstacle>,
}

/// Whom a setting affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// This user, in this project.
    Private,
    /// Everyone who clones the project.
    Shared,
    /// This user, in every project.
    User,
}

#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub environment: &'a Environment,
    /// The top of the worktree.
    pub root: &'a Path,
    pub reach: Reach,
    /// The segue binary.
    pub program: &'a Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Hooks,
    Mcp,
    Permissions,
    Instructions,
    Skill,
}

/// A value in a JSON or TOML file.
pub struct Setting {
    pub part: Part,
    pub file: PathBuf,
    pub path: Vec<String>,
    pub value: Value,
    /// The path leads to a list, and the value is one of its elements.
    pub is_element: bool,
}

pub struct Obstacle {
    /// What does not work until it is cleared.
    pub blocks: &'static [Part],
    /// What to do, as a sentence.
    pub step: String,
}

impl Site<'_> {
    /// The top of the main worktree, where agents look for some settings even when they run in another.
    pub fn main_root(&self) -> PathBuf {
        segue_repo::Project::of(self.root).main_root().to_owned()
    }

    /// The shell line that runs segue's hook.
    pub fn hook_line(&self, agent: &Agent) -> String {
        if self.reach == Reach::Shared {
            return if_installed(&format!("segue hook {}", agent.name));
        }
        // Windows takes forward slashes too, and its agents run hooks in a POSIX shell.
        let program = self.program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        format!("{} hook {}", shlex::try_quote(&program).unwrap_or("segue".into()), agent.name)
    }

    /// The entry for the MCP server, in the form that nearly every client takes.
    pub fn server(&self) -> Value {
        if self.reach == Reach::Shared {
            return json!({"command": "segue", "args": ["mcp"]});
        }
        let set = |name: &&str| {
            Some(((*name).to_owned(), self.environment.variable(name)?.to_str()?.into()))
        };
        let variables: Map<String, Value> = LOCATING_VARIABLES.iter().filter_map(set).collect();
        let mut server = json!({"command": self.program.to_string_lossy(), "args": ["mcp"]});
        if !variables.is_empty() {
            server["env"] = variables.into();
        }
        server
    }

    /// A handler for each of the agent's events, in the form of the standard protocol.
    pub(crate) fn hooks(&self, agent: &Agent, file: &Path) -> Vec<Setting> {
        let events = agent.hooks.iter().flat_map(|hooks| hooks.events);
        let line = self.hook_line(agent);
        events
            .map(|event| {
                Setting::element(Part::Hooks, file, &["hooks", event.name], handler(event, &line))
            })
            .collect()
    }
}

impl Setting {
    pub(crate) fn member(part: Part, file: &Path, path: &[&str], value: Value) -> Self {
        let path = path.iter().map(|key| (*key).to_owned()).collect();
        Self { part, file: file.to_owned(), path, value, is_element: false }
    }

    pub(crate) fn element(part: Part, file: &Path, path: &[&str], value: Value) -> Self {
        Self { is_element: true, ..Self::member(part, file, path, value) }
    }
}

/// The plugin's `hooks.json`. It serves every agent, so the hook tells which one is calling.
pub fn plugin_hooks() -> Value {
    let events = AGENTS.into_iter().flat_map(|agent| &agent.hooks).flat_map(|hooks| hooks.events);
    let line = if_installed("segue hook");
    let hooks: Map<String, Value> =
        events.map(|event| (event.name.to_owned(), json!([handler(event, &line)]))).collect();
    json!({"hooks": hooks})
}

fn if_installed(line: &str) -> String {
    format!("command -v segue >/dev/null 2>&1 && {line} || true")
}

fn handler(event: &HookEvent, line: &str) -> Value {
    // Codex allows a session's end no more.
    let seconds = if event.sort == Sort::End { 3 } else { 10 };
    let mut handler = json!({"hooks": [{"type": "command", "command": line, "timeout": seconds}]});
    if matches!(event.sort, Sort::CommandEnded | Sort::CommandFailed) {
        handler["matcher"] = "Bash".into();
    }
    handler
}

/// Null if the file is missing or does not parse.
pub(crate) fn read_settings(file: &Path) -> Value {
    let text = fs::read_to_string(file).unwrap_or_default();
    let text = text.trim_start_matches('\u{feff}');
    let is_toml = file.extension().is_some_and(|extension| extension == "toml");
    if is_toml { toml::from_str(text).ok() } else { serde_json::from_str(text).ok() }
        .unwrap_or_default()
}

/// The names in an object.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
