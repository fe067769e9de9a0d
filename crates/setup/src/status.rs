//! How each agent is really wired here, going by its own files.

use std::path::Path;

use schemars::JsonSchema;
use segue_agents::{Agent, Obstacle, Part, SettingScope, Wiring};
use segue_config::Invocation;
use segue_history::Result;
use serde::Serialize;

use crate::context::{Context, Owner};
use crate::edit::{Presence, write_target};
use crate::requirements::{
    FileCache, Requirement, by_part, is_installed, requirements, runs_segue, wirable_agents,
};
use crate::rewire::push_new;
use crate::skills::{Skill, find_skills};

/// The parts that segue's plugin gives an agent.
const PLUGIN_PARTS: [Part; 3] = [Part::Hooks, Part::Mcp, Part::Skill];

/// How the agents are wired in one worktree.
#[derive(Debug, Serialize, JsonSchema)]
pub struct WiringStatus {
    /// The top of this worktree.
    pub project: String,
    /// Hooks and MCP tools answer here.
    pub enabled: bool,
    pub agents: Vec<AgentWiring>,
}

/// How one agent is wired.
#[derive(Debug, Serialize, JsonSchema)]
pub struct AgentWiring {
    pub agent: &'static str,
    pub installed: bool,
    /// The best way in that works.
    pub mode: WiringMode,
    /// The parts that are in place, with nothing known to stand in their way.
    pub working: Vec<Part>,
    pub plugin: bool,
    /// Files that no longer hold what `segue setup` would write, each with how.
    pub drift: Vec<String>,
    /// What only the user can do.
    pub steps: Vec<String>,
    /// The reach of each part that is in the agent's files as it should be.
    #[serde(skip)]
    pub(crate) in_place: Vec<(Part, SettingScope)>,
}

/// The way in which an agent reaches segue.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WiringMode {
    Hooks,
    Mcp,
    Instructions,
    /// It was disconnected.
    Off,
    None,
}

impl AgentWiring {
    pub fn has_mcp(&self) -> bool {
        self.working.contains(&Part::Mcp)
    }
}

/// Reads the agents' files. `program` is the segue binary.
pub fn wiring_status(invocation: &Invocation, program: &Path) -> Result<WiringStatus> {
    status_in(&Context::open(invocation, program)?)
}

pub(crate) fn status_in(context: &Context<'_>) -> Result<WiringStatus> {
    let selected = context.project_config().skills;
    let mut skills = find_skills(context);
    skills.retain(|skill| selected.contains(&skill.name));
    let is_enabled = context.invocation.is_enabled();
    let mut survey = Survey { context, skills, is_enabled, files: FileCache::default() };
    let mut agents = Vec::new();
    for (agent, wiring) in wirable_agents() {
        agents.push(survey.agent(agent, wiring)?);
    }
    let project = context.project.root.to_string_lossy().into_owned();
    Ok(WiringStatus { project, enabled: is_enabled, agents })
}

/// What is known of the project while its agents are looked at.
struct Survey<'a> {
    context: &'a Context<'a>,
    /// The skills that every agent is to have.
    skills: Vec<Skill>,
    is_enabled: bool,
    files: FileCache,
}

impl Survey<'_> {
    fn agent(&mut self, agent: &'static Agent, wiring: &Wiring) -> Result<AgentWiring> {
        let context = self.context;
        let mut status = AgentWiring {
            agent: agent.name,
            installed: is_installed(context.invocation, agent),
            mode: WiringMode::None,
            working: Vec::new(),
            plugin: (wiring.has_plugin)(&context.site(SettingScope::Private)),
            drift: Vec::new(),
            steps: Vec::new(),
            in_place: Vec::new(),
        };
        let mut in_the_way: Vec<Obstacle> = Vec::new();
        for scope in [SettingScope::Private, SettingScope::Shared, SettingScope::User] {
            let mut parts = self.parts_in_place(agent, wiring, scope, &mut status.drift)?;
            status.in_place.extend(parts.iter().map(|part| (*part, scope)));
            if status.plugin && scope == SettingScope::User {
                parts.extend(PLUGIN_PARTS);
            }
            let mut obstacles = (wiring.obstacles)(&context.site(scope));
            obstacles.retain(|obstacle| {
                obstacle
                    .blocks
                    .iter()
                    .any(|part| parts.contains(part) && !status.working.contains(part))
            });
            for part in parts {
                if !obstacles.iter().any(|obstacle| obstacle.blocks.contains(&part)) {
                    push_new(&mut status.working, part);
                }
            }
            in_the_way.extend(obstacles);
        }
        // What works by one way in needs no step for another.
        in_the_way
            .retain(|obstacle| obstacle.blocks.iter().any(|part| !status.working.contains(part)));
        status.steps = in_the_way.into_iter().map(|obstacle| obstacle.step).collect();
        status.steps.dedup();
        status.mode = self.mode(agent, &status);
        Ok(status)
    }

    /// The parts whose requirements are all met at one reach. What setup wrote and has changed since goes into `drift`.
    fn parts_in_place(
        &mut self,
        agent: &Agent,
        wiring: &Wiring,
        scope: SettingScope,
        drift: &mut Vec<String>,
    ) -> Result<Vec<Part>> {
        let site = self.context.site(scope);
        let owner = self.context.owner(agent, scope);
        let mut all = requirements(wiring, &site);
        for skill in &self.skills {
            all.extend(skill.copies(wiring, &site)?);
        }
        let mut parts = Vec::new();
        for (part, needed) in by_part(&all) {
            let mut is_whole = true;
            for requirement in needed {
                let how = match self.files.presence(requirement) {
                    Ok(Presence::Current) => continue,
                    Ok(Presence::Differs) => "differs from what setup would write".to_owned(),
                    Ok(Presence::Missing) => "lacks what setup would write".to_owned(),
                    Err(cause) => format!("cannot be read: {cause}"),
                };
                is_whole = false;
                if self.was_written(requirement, &owner) {
                    push_new(drift, format!("{} {how}", requirement.file.display()));
                }
            }
            if is_whole {
                parts.push(part);
            }
        }
        Ok(parts)
    }

    /// Whether setup wrote to the requirement's file or, since a skill may gain a file, to its skill's folder.
    fn was_written(&self, requirement: &Requirement, owner: &Owner) -> bool {
        let within = write_target(requirement.skill_folder.as_ref().unwrap_or(&requirement.file));
        let claims = &self.context.ledger.claims;
        claims.iter().any(|claim| claim.owner == *owner && claim.file.starts_with(&within))
    }

    fn mode(&self, agent: &Agent, status: &AgentWiring) -> WiringMode {
        let Invocation { config, cwd, .. } = self.context.invocation;
        let works = |part| status.working.contains(&part);
        // Agents share files of instructions and skills, which says nothing of one that is not there.
        let is_there = status.installed
            || status.in_place.iter().any(|(part, _)| runs_segue(*part))
            || self.context.ledger.claims.iter().any(|claim| claim.owner.agent == agent.name);
        if !is_there {
            WiringMode::None
        } else if config.is_off(agent, cwd) {
            WiringMode::Off
        } else if self.is_enabled && works(Part::Hooks) {
            WiringMode::Hooks
        } else if self.is_enabled && works(Part::Mcp) {
            WiringMode::Mcp
        } else if works(Part::Instructions) || works(Part::Skill) {
            WiringMode::Instructions
        } else {
            WiringMode::None
        }
    }
}
