//! How each agent is really wired here, going by its own files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::edit::{Document, Ledger, State, resolve};
use schemars::JsonSchema;
use segue_agents::{Agent, Part, Reach, Site, Wiring};
use serde::Serialize;

use crate::install::kept::lasting_path;
use crate::setup::is_installed;
use crate::skills::skills;
use crate::wiring::{Owner, Piece, pieces, wirable};
use segue_history::Result;
use segue_history::View;

#[derive(Debug, Serialize, JsonSchema)]
pub struct WiringStatus {
    /// The top of this worktree.
    pub project: String,
    /// Hooks and MCP tools answer here.
    pub enabled: bool,
    pub agents: Vec<AgentWiring>,
}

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
    pub(super) in_place: Vec<(Part, Reach)>,
}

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

/// Reads each file once.
#[derive(Default)]
pub(super) struct Files(HashMap<PathBuf, std::result::Result<Document, String>>);

impl Files {
    pub(super) fn state(&mut self, piece: &Piece) -> std::result::Result<State, String> {
        let open = || Document::open(&piece.file).map_err(|error| error.to_string());
        let document = self
            .0
            .entry(piece.file.clone())
            .or_insert_with(open)
            .as_ref()
            .map_err(String::clone)?;
        document.state(&piece.entry).map_err(|error| error.to_string())
    }
}

/// `program` is the segue binary.
pub fn wiring_status(view: &View, program: &Path) -> Result<WiringStatus> {
    let (root, ledger, program) =
        (view.invocation.project_root(), crate::wiring::ledger(view)?, lasting_path(view, program));
    let site = crate::wiring::site(view, &root, Reach::Private, &program);
    let agents = wirable()
        .map(|(agent, wiring)| survey(view, agent, wiring, &site, &ledger))
        .collect::<Result<_>>()?;
    Ok(WiringStatus {
        project: root.to_string_lossy().into_owned(),
        enabled: view.require_enabled().is_ok(),
        agents,
    })
}

fn survey(
    view: &View,
    agent: &'static Agent,
    wiring: &Wiring,
    site: &Site<'_>,
    ledger: &Ledger<Owner>,
) -> Result<AgentWiring> {
    let (mut files, plugin) = (Files::default(), (wiring.has_plugin)(site));
    let (mut working, mut in_place, mut drift, mut steps) =
        (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    let (found, selected) =
        (skills(view, ledger, site.program), view.invocation.config.project(&view.invocation.cwd));
    for reach in [Reach::Private, Reach::Shared, Reach::User] {
        let site = Site { reach, ..*site };
        let owner = Owner::at(agent, &site);
        let mut pieces = pieces(wiring, &site);
        for source in selected
            .iter()
            .flat_map(|(_, project)| &project.skills)
            .filter_map(|name| found.get(name))
        {
            pieces.extend(super::skills::copies(source, wiring, &site)?);
        }
        let mut parts: Vec<Part> = Vec::new();
        for part in pieces.chunk_by(|a, b| a.part == b.part) {
            let mut is_whole = true;
            for piece in part {
                // A skill may have gained a file.
                let within = resolve(piece.folder.as_ref().unwrap_or(&piece.file));
                let is_claimed = ledger
                    .claims
                    .iter()
                    .any(|claim| claim.owner == owner && claim.file.starts_with(&within));
                let how = match files.state(piece) {
                    Ok(State::Current) => continue,
                    Ok(State::Differs) => "differs from what setup would write".to_owned(),
                    Ok(State::Missing) => "lacks what setup would write".to_owned(),
                    Err(cause) => format!("cannot be read: {cause}"),
                };
                is_whole = false;
                let note = format!("{} {how}", piece.file.display());
                drift.extend((is_claimed && !drift.contains(&note)).then_some(note));
            }
            parts.extend(is_whole.then_some(part[0].part));
        }
        in_place.extend(parts.iter().map(|part| (*part, reach)));
        if plugin && reach == Reach::User {
            parts.extend([Part::Hooks, Part::Mcp, Part::Skill]);
        }
        for obstacle in (wiring.obstacles)(&site) {
            if obstacle.blocks.iter().any(|part| parts.contains(part) && !working.contains(part)) {
                steps.push(obstacle);
            }
        }
        let is_blocked = |part: &Part| {
            (wiring.obstacles)(&site).iter().any(|obstacle| obstacle.blocks.contains(part))
        };
        parts.retain(|part| !is_blocked(part));
        for part in parts {
            working.extend((!working.contains(&part)).then_some(part));
        }
    }
    // What works by one way in needs no step for another.
    steps.retain(|obstacle| obstacle.blocks.iter().any(|part| !working.contains(part)));
    let mut steps: Vec<String> = steps.into_iter().map(|obstacle| obstacle.step).collect();
    steps.dedup();
    let answers = view.require_enabled().is_ok();
    let installed = is_installed(view, agent);
    // Agents share files of instructions and skills, which says nothing of one that is not there.
    let is_there = installed
        || in_place.iter().any(|(part, _)| matches!(part, Part::Hooks | Part::Mcp))
        || ledger.claims.iter().any(|claim| claim.owner.agent == agent.name);
    let mode = match () {
        () if !is_there => WiringMode::None,
        () if view.invocation.config.is_off(agent, &view.invocation.cwd) => WiringMode::Off,
        () if answers && working.contains(&Part::Hooks) => WiringMode::Hooks,
        () if answers && working.contains(&Part::Mcp) => WiringMode::Mcp,
        () if working.contains(&Part::Instructions) || working.contains(&Part::Skill) => {
            WiringMode::Instructions
        }
        () => WiringMode::None,
    };
    Ok(AgentWiring { agent: agent.name, installed, mode, working, plugin, drift, steps, in_place })
}
