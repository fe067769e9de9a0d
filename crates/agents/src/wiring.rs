//! Where an agent keeps the settings that make it call segue, and what they have to say.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::hooks::{HookEvent, HookKind};
use crate::{AGENTS, Agent, Checked, Environment, document};

/// The variables that tell segue where things are, beside the agents' own. An agent may keep them from its MCP servers.
const LOCATING_VARIABLES: [&str; 3] = ["SEGUE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// An agent's description for setup: which files make it call segue, and what they must hold.
pub struct Wiring {
    /// The agent's own folders, one of which exists once it has been run.
    pub homes: fn(&Environment) -> Vec<PathBuf>,
    /// Its program on the PATH shows that it is installed too.
    pub is_shown_by_program: bool,
    pub settings: fn(&Site<'_>) -> Vec<Setting>,
    /// An instruction file that the agent reads, and that hides no other by being there.
    pub instructions: fn(&Site<'_>) -> Option<Instructions>,
    /// The folders that hold a folder for each skill. New ones go into the first.
    pub skills: fn(&Site<'_>) -> Vec<PathBuf>,
    /// The name of a project's settings file that is never to be committed, and that the agent itself has git ignore.
    pub local_settings: Option<&'static str>,
    pub has_plugin: fn(&Site<'_>) -> bool,
    /// What only the user can do before the settings at this site take effect.
    pub obstacles: fn(&Site<'_>) -> Vec<Obstacle>,
    /// What to know of a project's files that segue cannot see for itself, as a sentence.
    pub note: Option<&'static str>,
    /// The files of its plugin package, beside the skill. With none it takes the common one, if any.
    pub package: fn() -> Vec<(&'static str, Value)>,
    pub checked: Checked,
}

/// An instruction file in which segue tells the agent about itself.
pub struct Instructions {
    pub file: PathBuf,
    /// If the file is segue's own, what it begins with. Otherwise segue has a block in it.
    pub front_matter: Option<&'static str>,
}

impl Instructions {
    pub(crate) fn block(file: PathBuf) -> Option<Self> {
        Some(Self { file, front_matter: None })
    }

    pub(crate) fn own(file: PathBuf, front_matter: &'static str) -> Option<Self> {
        Some(Self { file, front_matter: Some(front_matter) })
    }
}

impl Wiring {
    /// The defaults, which each agent's description overrides where it differs.
    pub(crate) const fn plain(settings: fn(&Site<'_>) -> Vec<Setting>, checked: Checked) -> Self {
        Self {
            homes: |_| Vec::new(),
            is_shown_by_program: true,
            settings,
            instructions: |_| None,
            skills: |site| vec![site.common_skills()],
            local_settings: None,
            has_plugin: |_| false,
            obstacles: |_| Vec::new(),
            note: None,
            package: Vec::new,
            checked,
        }
    }
}

/// Whom a setting affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SettingScope {
    /// This user, in this project.
    Private,
    /// Everyone who clones the project.
    Shared,
    /// This user, in every project.
    User,
}

/// Where setup is installing, and for whom.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub environment: &'a Environment,
    /// The top of the worktree.
    pub root: &'a Path,
    pub scope: SettingScope,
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

/// Something that one of the agent's files is to hold.
pub struct Setting {
    pub part: Part,
    pub file: PathBuf,
    pub content: Content,
}

pub enum Content {
    /// The value at a path, in JSON or TOML.
    Member(Vec<String>, Value),
    /// What a JSON file needs at its top beside segue's entries, such as its version.
    Scaffold(&'static str, Value),
    /// An element of the list at a path.
    Element(Vec<String>, Value),
    /// The whole of a file that is segue's own.
    File(String),
}

/// Something that the user must do before a setting takes effect.
pub struct Obstacle {
    /// What does not work until it is cleared.
    pub blocks: &'static [Part],
    /// What to do, as a sentence.
    pub step: String,
}

impl Site<'_> {
    /// The folder in the project, or for every project the user's.
    pub(crate) fn folder(&self, project: &str, user: PathBuf) -> PathBuf {
        if self.scope == SettingScope::User { user } else { self.root.join(project) }
    }

    /// The folder of skills that most agents read.
    pub(crate) fn common_skills(&self) -> PathBuf {
        self.folder(".agents", self.environment.home.join(".agents")).join("skills")
    }

    /// The instruction file of an agent that reads `CLAUDE.md` only while there is no `AGENTS.md`.
    pub(crate) fn agents_file(&self) -> PathBuf {
        let [agents, claude] = ["AGENTS.md", "CLAUDE.md"].map(|name| self.root.join(name));
        if claude.exists() && !agents.exists() { claude } else { agents }
    }

    /// How files name the binary. Windows takes forward slashes too.
    fn program_name(&self) -> String {
        let path = || self.program.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if self.scope == SettingScope::Shared { "segue".into() } else { path() }
    }

    /// The line that runs segue's hook in a POSIX shell.
    pub fn hook_line(&self, agent: &Agent) -> String {
        self.hook_line_with(agent.name)
    }

    pub(crate) fn hook_line_with(&self, arguments: &str) -> String {
        let program = self.program_name();
        let line =
            format!("{} hook {arguments}", shlex::try_quote(&program).unwrap_or("segue".into()));
        if self.scope == SettingScope::Shared { if_installed(&line) } else { line }
    }

    /// The line that runs segue's hook in PowerShell.
    pub(crate) fn powershell_line(&self, agent: &Agent) -> String {
        format!(
            "try {{ & '{}' hook {} }} catch {{}}",
            self.program_name().replace('\'', "''"),
            agent.name
        )
    }

    /// A script that an agent runs in its own process, with the code that calls segue in place of its import.
    pub(crate) fn script(&self, file: &Path, source: &str) -> Setting {
        let program = format!("PROGRAM = {}", Value::from(self.program_name()));
        let shared = include_str!("script.ts")
            .replace(r#"PROGRAM = "segue""#, &program)
            .replace("export ", "");
        let own = source.split_once('\n').map_or(source, |(_import, own)| own);
        Setting { part: Part::Hooks, file: file.to_owned(), content: Content::File(shared + own) }
    }

    /// The entry for the MCP server, in the form that nearly every client takes.
    pub fn server(&self) -> Value {
        if self.scope == SettingScope::Shared {
            return json!({"command": "segue", "args": ["mcp"]});
        }
        let set = |name: &&str| {
            Some(((*name).to_owned(), self.environment.variable(name)?.to_str()?.into()))
        };
        let variables: Map<String, Value> = LOCATING_VARIABLES
            .iter()
            .chain(AGENTS.iter().flat_map(|agent| agent.variables))
            .filter_map(set)
            .collect();
        let mut server = json!({"command": self.program.to_string_lossy(), "args": ["mcp"]});
        if !variables.is_empty() {
            server["env"] = variables.into();
        }
        server
    }

    /// The entry for the MCP server, for an agent that may start it in any folder.
    pub(crate) fn placed_server(&self) -> Value {
        let mut server = self.server();
        if self.scope == SettingScope::Private {
            server["args"] = json!(["mcp", "-C", self.root.to_string_lossy()]);
        }
        server
    }

    /// A handler for each of the agent's events, in the form of the standard protocol.
    pub(crate) fn hooks(&self, agent: &Agent, file: &Path) -> Vec<Setting> {
        let line = self.hook_line(agent);
        Setting::hooks(agent, file, |event| handler(event, &line))
    }
}

impl Setting {
    pub(crate) fn member(part: Part, file: &Path, path: &[&str], value: Value) -> Self {
        Self { part, file: file.to_owned(), content: Content::Member(owned(path), value) }
    }

    pub(crate) fn scaffold(part: Part, file: &Path, key: &'static str, value: Value) -> Self {
        Self { part, file: file.to_owned(), content: Content::Scaffold(key, value) }
    }

    pub(crate) fn element(part: Part, file: &Path, path: &[&str], value: Value) -> Self {
        Self { part, file: file.to_owned(), content: Content::Element(owned(path), value) }
    }

    /// The MCP entry, where nearly every client has it.
    pub(crate) fn server(file: &Path, server: Value) -> Self {
        Self::member(Part::Mcp, file, &["mcpServers", "segue"], server)
    }

    /// An element for each of the agent's events, in a file that others write to.
    pub(crate) fn hooks(
        agent: &Agent,
        file: &Path,
        handler: impl Fn(&HookEvent) -> Value,
    ) -> Vec<Self> {
        events(agent)
            .map(|event| Self::element(Part::Hooks, file, &["hooks", event.name], handler(event)))
            .collect()
    }

    /// A file of hooks that is segue's own.
    pub(crate) fn hooks_file(file: PathBuf, value: &Value) -> Self {
        Self { part: Part::Hooks, file, content: Content::File(format!("{value:#}\n")) }
    }
}

impl Obstacle {
    /// The obstacle, if it applies, that an agent ignores a project's files until the user trusts
    /// the project.
    pub(crate) fn distrust(
        site: &Site<'_>,
        agent: &Agent,
        is_trusted: impl Fn(&str) -> bool,
    ) -> Vec<Self> {
        let step = format!(
            "Start {} here, and say that you trust this folder; until then it ignores the project's hooks and MCP servers.",
            agent.title
        );
        let is_clear = site.scope == SettingScope::User
            || site.root.ancestors().filter_map(Path::to_str).any(is_trusted);
        if is_clear {
            return Vec::new();
        }
        vec![Self { blocks: &[Part::Hooks, Part::Mcp], step }]
    }
}

fn owned(path: &[&str]) -> Vec<String> {
    path.iter().map(|key| (*key).to_owned()).collect()
}

pub(crate) fn events(agent: &Agent) -> impl Iterator<Item = &'static HookEvent> + use<'_> {
    agent.hooks.iter().flat_map(|hooks| hooks.events)
}

/// For each event, a list of its one handler.
pub(crate) fn by_event<'a>(
    events: impl Iterator<Item = &'a HookEvent>,
    handler: impl Fn(&HookEvent) -> Value,
) -> Value {
    events.map(|event| (event.name, json!([handler(event)]))).collect()
}

pub(crate) fn if_installed(line: &str) -> String {
    format!("command -v segue >/dev/null 2>&1 && {line} || true")
}

pub(crate) fn handler(event: &HookEvent, line: &str) -> Value {
    // Codex allows a session's end no more.
    let seconds = if event.kind == HookKind::End { 3 } else { 10 };
    matching(event, json!({"hooks": [{"type": "command", "command": line, "timeout": seconds}]}))
}

/// The handler with the event's matcher, if that has one.
pub(crate) fn matching(event: &HookEvent, mut handler: Value) -> Value {
    if let Some(matcher) = event.matcher {
        handler["matcher"] = matcher.into();
    }
    handler
}

/// Parses a settings file. Null if it is missing or does not parse.
pub(crate) fn read_settings(file: &Path) -> Value {
    let text = document::sidecar(file);
    let is_toml = file.extension().is_some_and(|extension| extension == "toml");
    if is_toml {
        toml::from_str(&text).ok()
    } else {
        jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok()
    }
    .unwrap_or_default()
}

/// An object's members.
pub(crate) fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
