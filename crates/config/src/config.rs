//! The user's `config.toml`, and the few settings that a project may have in its own.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::time::Duration;

use segue_agents::{Agent, Environment};
use segue_handoff::MIN_BUDGET;
use segue_repo::Project;
use toml::Value;

use crate::values::{Parsed, flag, members, number, plain, table, texts};
use crate::{Exclusions, ModelConfig, SyncConfig, placement};

const DEFAULT_REFRESH: Duration = Duration::from_secs(2);
const MAX_REFRESH_SECONDS: f64 = 86_400.0;

const SETTINGS: &str = "exclude, folders, ask, refresh_seconds, brief_budget, top_ups, earlier_fixes, embeddings, llm, sync, everywhere, off and projects";

/// A configuration file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {cause}", path.display())]
pub struct ConfigError {
    pub path: PathBuf,
    pub cause: String,
}

impl ConfigError {
    /// The next step.
    pub fn hint(&self) -> &'static str {
        if self.cause.starts_with("line ") {
            r"It is TOML, as in exclude = ['~/private', 'C:\work']; backslashes need single quotes."
        } else {
            "Fix that file, and run the command again."
        }
    }
}

/// The settings in the user's `config.toml`.
pub struct Config {
    pub path: PathBuf,
    pub exclude: Exclusions,
    /// More stores, by agent.
    pub folders: HashMap<&'static str, Vec<PathBuf>>,
    /// The agents whose running programs may be asked for sessions.
    pub ask: Vec<&'static str>,
    /// How long a command may spend reading transcripts before it answers.
    pub refresh: Duration,
    pub(crate) preferences: Preferences,
    pub embeddings: ModelConfig,
    /// By the back end's name, in lower case.
    /// A fault in one matters only when it is used.
    pub llms: BTreeMap<String, Parsed<ModelConfig>>,
    pub sync: SyncConfig,
    /// Hooks and tools answer in every project that is not said otherwise of.
    pub everywhere: bool,
    /// The agents that were disconnected machine-wide.
    pub off: Vec<String>,
    /// By the top of the main worktree, as it is written.
    pub projects: BTreeMap<String, ProjectConfig>,
    /// The keys that are no settings.
    unknown: Vec<String>,
}

/// What hooks say unasked.
#[derive(Clone, Copy)]
pub struct Preferences {
    /// In tokens, if the user or the project has set one.
    pub brief_budget: Option<usize>,
    pub top_ups: bool,
    pub earlier_fixes: bool,
}

#[derive(Clone, Default)]
pub struct ProjectConfig {
    root: PathBuf,
    pub enabled: Option<bool>,
    /// The agents that were disconnected here.
    pub off: Vec<String>,
    /// Those that were disconnected machine-wide, and then named here.
    pub on: Vec<String>,
    /// The skills that every wired agent is to have.
    pub skills: Vec<String>,
    /// Commits are logged in the journal.
    pub git_hook: bool,
}

fn agent_named(name: &str) -> Parsed<&'static str> {
    let agents = || segue_agents::AGENTS.map(|agent| agent.name).join(", ");
    segue_agents::agent(name.trim())
        .map(|agent| agent.name)
        .ok_or_else(|| format!("{name} is no agent; the agents are {}", agents()))
}

/// Whether a key, which may have dots, is another form of `exclude` or a slip for it.
fn resembles_exclude(key: &str) -> bool {
    const MAX_SLIPS: usize = 2;
    let name = plain(key.rsplit('.').next().unwrap_or(key));
    name.contains("exclu") || strsim::damerau_levenshtein(&name, "exclude") <= MAX_SLIPS
}

impl Config {
    pub(crate) fn load(folder: &Path, environment: &Environment) -> Result<Self, ConfigError> {
        let path = folder.join("config.toml");
        let mut config = Self {
            path: path.clone(),
            exclude: Exclusions::default(),
            folders: HashMap::new(),
            ask: Vec::new(),
            refresh: DEFAULT_REFRESH,
            preferences: Preferences { brief_budget: None, top_ups: true, earlier_fixes: true },
            embeddings: ModelConfig::default(),
            llms: BTreeMap::new(),
            sync: SyncConfig::default(),
            everywhere: false,
            off: Vec::new(),
            projects: BTreeMap::new(),
            unknown: Vec::new(),
        };
        config.read(environment).map_err(|cause| ConfigError { path, cause })?;
        Ok(config)
    }

    /// A warning for each setting that is not known.
    pub(crate) fn warnings(&self) -> Vec<String> {
        let path = self.path.display();
        let warning =
            |key| format!("{path} has an unknown setting \"{key}\"; the settings are {SETTINGS}");
        self.unknown.iter().map(warning).collect()
    }

    /// Fails if a setting is not known. Whatever sends history somewhere asks this first.
    pub fn require_understood(&self) -> Result<(), ConfigError> {
        let Some(key) = self.unknown.first() else { return Ok(()) };
        Err(ConfigError {
            path: self.path.clone(),
            cause: format!(
                "\"{key}\" is no setting, and may be meant to keep something private, so nothing was sent"
            ),
        })
    }

    fn read(&mut self, environment: &Environment) -> Parsed<()> {
        let mut patterns = Vec::new();
        let settings = table(&self.path)?;
        placement::check(&settings)?;
        for (key, value) in settings {
            match &*plain(&key) {
                "exclude" => patterns.extend(texts(&key, value)?),
                "ask" => {
                    self.ask = texts(&key, value)?
                        .iter()
                        .map(|name| agent_named(name))
                        .collect::<Parsed<_>>()?
                }
                "folders" => {
                    let base = self.path.parent().unwrap_or(&self.path);
                    for (name, folders) in members(&key, value)? {
                        let folders = texts(&name, folders)?
                            .into_iter()
                            .map(|folder| base.join(environment.expand(Path::new(&folder))));
                        self.folders.entry(agent_named(&name)?).or_default().extend(folders);
                    }
                }
                "refresh_seconds" => {
                    let seconds = number(&value)
                        .filter(|seconds| (0.0..=MAX_REFRESH_SECONDS).contains(seconds));
                    let seconds = seconds
                        .ok_or(format!("{key} must be a number from 0 to {MAX_REFRESH_SECONDS}"))?;
                    self.refresh = Duration::from_secs_f64(seconds);
                }
                "embeddings" => self.embeddings = ModelConfig::read(&key, value)?,
                "llm" => {
                    for (name, settings) in members(&key, value)? {
                        // A line that is added at the end of the file may land here. No model takes a list.
                        for (key, value) in settings.as_table().into_iter().flatten() {
                            if value.is_array() || resembles_exclude(key) {
                                self.unknown.push(format!("llm.{name}.{key}"));
                            }
                        }
                        self.llms.insert(
                            name.to_lowercase(),
                            ModelConfig::read(&format!("llm.{name}"), settings),
                        );
                    }
                }
                "sync" => {
                    self.sync = SyncConfig::read(
                        value,
                        self.path.parent().unwrap_or(&self.path),
                        environment,
                    )?
                }
                "everywhere" => self.everywhere = flag(&key, &value)?,
                "off" => self.off = texts(&key, value)?,
                "projects" => {
                    for (root, settings) in members(&key, value)? {
                        let mut project = ProjectConfig {
                            root: environment.expand(Path::new(&root)),
                            ..ProjectConfig::default()
                        };
                        for (key, value) in members(&root, settings)? {
                            match &*plain(&key) {
                                "enabled" => project.enabled = Some(flag(&key, &value)?),
                                "off" => project.off = texts(&key, value)?,
                                "on" => project.on = texts(&key, value)?,
                                "git_hook" => project.git_hook = flag(&key, &value)?,
                                "skills" => project.skills = texts(&key, value)?,
                                _ => self.unknown.push(format!("projects.{root}.{key}")),
                            }
                        }
                        self.projects.insert(root, project);
                    }
                }
                _ if self.preferences.set(&key, &value)? => {}
                _ => self.unknown.push(key),
            }
        }
        self.exclude = Exclusions::new(patterns, environment)?;
        if let Some(key) = self.unknown.iter().find(|key| resembles_exclude(key)) {
            return Err(format!("\"{key}\" is no setting, and seems to be meant as \"exclude\""));
        }
        Ok(())
    }

    /// The settings of the project that a folder is in, with their key. A repository inside a plain
    /// folder is a project of its own.
    pub fn project(&self, folder: &Path) -> Option<(&String, &ProjectConfig)> {
        let project = Project::of(folder);
        let holds = |root: &Path| {
            if project.is_repository() {
                root == project.main_root()
            } else {
                project.root.starts_with(root)
            }
        };
        let named = self.projects.iter().rev();
        named
            .clone()
            .find(|(_, known)| holds(&known.root))
            .or_else(|| named.clone().find(|(_, known)| holds(&segue_repo::resolve(&known.root))))
            // Segue 0.1 enabled each worktree of a bare repository, and each jj workspace, by itself.
            .or_else(|| named.clone().find(|(_, known)| known.root == project.root))
    }

    /// Whether hooks and tools were turned on for this folder's project.
    pub fn is_enabled(&self, folder: &Path) -> bool {
        self.project(folder).and_then(|(_, project)| project.enabled).unwrap_or(self.everywhere)
    }

    pub fn is_off(&self, agent: &Agent, folder: &Path) -> bool {
        let names = |list: &[String]| list.iter().any(|name| name.eq_ignore_ascii_case(agent.name));
        let here = self.project(folder).map(|(_, project)| project);
        here.is_some_and(|here| names(&here.off))
            || (names(&self.off) && !here.is_some_and(|here| names(&here.on)))
    }
}

impl Preferences {
    /// False if the key is not one of these.
    pub(crate) fn set(&mut self, key: &str, value: &Value) -> Parsed<bool> {
        match &*plain(key) {
            "top_ups" => self.top_ups = flag(key, value)?,
            "earlier_fixes" => self.earlier_fixes = flag(key, value)?,
            "brief_budget" => {
                let tokens = number(value)
                    .map(|tokens| tokens as usize)
                    .filter(|tokens| *tokens >= MIN_BUDGET);
                let cause = format!("{key} must be a number of tokens, {MIN_BUDGET} or more");
                self.brief_budget = Some(tokens.ok_or(cause)?);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
