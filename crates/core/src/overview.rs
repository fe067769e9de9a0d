//! What a newcomer needs to know of a workspace: its topology, recent sessions and key findings.

use std::cmp::Reverse;

use schemars::JsonSchema;
use segue_memory::{Kind, Relation, Workspace};
use segue_session::text::clean;
use serde::Serialize;

use crate::list::list_selected;
use crate::{ListedSession, Result, Schema};
use segue_history::History;
use segue_history::projects::whereabouts;
use segue_history::{Selection, SessionFilter};
use segue_memory::Judge;
use segue_memory::ShownMemory;

const MAX_SESSIONS: usize = 2;
const MAX_FINDINGS: usize = 3;

/// In order of how much a newcomer needs them.
const KEY_KINDS: [Kind; 5] =
    [Kind::Architecture, Kind::Pitfall, Kind::Decision, Kind::Finding, Kind::KnownIssue];

#[derive(Debug, Serialize, JsonSchema)]
pub struct Workspaces {
    pub workspaces: Vec<Overview>,
}

impl Schema for Workspaces {
    const NAME: &'static str = "segue.workspaces/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Overview {
    pub name: String,
    pub projects: Vec<MemberOverview>,
    pub relations: Vec<Relation>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct MemberOverview {
    pub name: String,
    pub path: String,
    /// It is the project that this is run in.
    pub here: bool,
    /// Its folder is no longer there.
    pub missing: bool,
    /// Its newest.
    pub sessions: Vec<ListedSession>,
    /// What is pinned, and the newest of what was found out and decided.
    pub findings: Vec<ShownMemory>,
}

/// The one that is named, or all, or else this project's.
pub fn workspaces(history: &History, name: Option<&str>, all: bool) -> Result<Workspaces> {
    let view = history.view();
    history.with_store(|| {
        let chosen = segue_memory::find_workspaces(view, name, all)?;
        Ok(Workspaces {
            workspaces: chosen
                .into_iter()
                .map(|workspace| overview(history, workspace))
                .collect::<Result<_>>()?,
        })
    })
}

fn overview(history: &History, workspace: Workspace) -> Result<Overview> {
    let view = history.view();
    let here = view.here();
    let mut judge = Judge::new(history);
    let mut projects = Vec::new();
    for member in workspace
        .members
        .iter()
        .filter(|member| !view.invocation.config.exclude.cover_checkout(&member.checkout))
    {
        let now = whereabouts(view, &member.checkout);
        let checkout = now.as_ref().unwrap_or(&member.checkout);
        let mut findings = Vec::new();
        if let Some(store) = &view.store()? {
            for (scope_id, kind) in segue_memory::scope_ids_of(view, checkout, store)?
                .into_iter()
                .flat_map(|scope_id| KEY_KINDS.map(|kind| (scope_id, kind)))
            {
                for pinned in [true, false] {
                    let newest = store.newest_active((scope_id, ""), kind, pinned, MAX_FINDINGS)?;
                    findings.extend(newest.into_iter().enumerate());
                }
            }
        }
        // The newest of each kind comes before the second of any.
        findings.sort_by_key(|(rank, memory)| (Reverse(memory.pinned), *rank));
        let filter = SessionFilter { limit: Some(MAX_SESSIONS), ..SessionFilter::default() };
        projects.push(MemberOverview {
            name: clean(&member.name),
            path: clean(&checkout.root),
            here: view.is_same_project(here, &member.checkout),
            missing: now.is_none(),
            sessions: list_selected(view, &Selection::Project(checkout.clone()), &filter)?.sessions,
            findings: findings
                .iter()
                .take(MAX_FINDINGS)
                .map(|(_, memory)| judge.shown(memory))
                .collect(),
        });
    }
    Ok(Overview { name: workspace.name, projects, relations: workspace.relations })
}
