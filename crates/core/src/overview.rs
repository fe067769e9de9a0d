//! What a newcomer needs to know of a workspace: its topology, recent sessions and key findings.

use schemars::JsonSchema;
use segue_history::projects::whereabouts;
use segue_history::{History, Result, Selection, SessionFilter, View};
use segue_memory::{Access, Relation, ShownMemory, Workspace, find_workspaces, key_findings};
use segue_session::Schema;
use segue_session::text::clean;
use serde::Serialize;

use crate::list::{ListedSession, list_selected};

const MAX_SESSIONS: usize = 2;
const MAX_FINDINGS: usize = 3;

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
        let chosen = find_workspaces(Access::new(view)?, name, all)?;
        Ok(Workspaces {
            workspaces: chosen
                .into_iter()
                .map(|workspace| overview(view, workspace))
                .collect::<Result<_>>()?,
        })
    })
}

fn overview(view: &View, workspace: Workspace) -> Result<Overview> {
    let here = view.here();
    let mut projects = Vec::new();
    for member in &workspace.members {
        let now = whereabouts(view, &member.checkout);
        let checkout = now.as_ref().unwrap_or(&member.checkout);
        let filter = SessionFilter { limit: Some(MAX_SESSIONS), ..SessionFilter::default() };
        projects.push(MemberOverview {
            name: clean(&member.name),
            path: clean(&checkout.root),
            here: view.is_same_project(here, &member.checkout),
            missing: now.is_none(),
            sessions: list_selected(view, &Selection::Project(checkout.clone()), &filter)?.sessions,
            findings: key_findings(Access::new(view)?, checkout, MAX_FINDINGS)?,
        });
    }
    Ok(Overview { name: workspace.name, projects, relations: workspace.relations })
}
