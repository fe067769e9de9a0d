//! The projects that concern one project: itself, and those that share a workspace with it.

use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use segue_config::Config;
use segue_repo::{Checkout, Project, Relation};
use segue_store::records::{Tie, Workspace};

use crate::project_links::Links;

/// A project with its neighbours. An agent may read what is in its project's scope, and nothing else.
#[derive(Clone)]
pub struct Scope {
    pub here: Checkout,
    /// Empty if HEAD is detached.
    pub branch: String,
    /// The workspaces that the project is in.
    pub workspaces: Vec<Workspace>,
    /// The nearest first, and none that is excluded.
    pub neighbours: Vec<Neighbour>,
    relations: Relations,
}

/// A project that shares a workspace with another.
#[derive(Clone)]
pub struct Neighbour {
    pub name: String,
    pub checkout: Checkout,
    pub tie: Tie,
}

impl Scope {
    pub(crate) fn new(
        here: Checkout,
        all_workspaces: Vec<Workspace>,
        config: &Config,
        relations: Relations,
    ) -> Self {
        let mut workspaces = Vec::new();
        let mut tied = Vec::new();
        for workspace in all_workspaces {
            let mut members = workspace.members.iter();
            let Some(own) =
                members.find(|member| relations.is_same_project(&here, &member.checkout))
            else {
                continue;
            };
            // A tie's reason names each project on the way.
            let own = own.name.clone();
            let workspace = workspace.without(|member| {
                member.name != own && config.exclude.cover_checkout(&member.checkout)
            });
            for (member, tie) in workspace.ties(&own) {
                tied.push(Neighbour {
                    name: member.name.clone(),
                    checkout: member.checkout.clone(),
                    tie,
                });
            }
            workspaces.push(workspace);
        }
        tied.sort_by(|a, b| b.tie.weight.total_cmp(&a.tie.weight));
        let mut neighbours: Vec<Neighbour> = Vec::new();
        for neighbour in tied {
            if neighbours.iter().all(|known| known.checkout != neighbour.checkout) {
                neighbours.push(neighbour);
            }
        }
        let branch = Project::of(here.root()).branch().unwrap_or_default();
        Self { here, branch, workspaces, neighbours, relations }
    }

    /// Whether a checkout is part of the project itself.
    pub fn is_here(&self, checkout: &Checkout) -> bool {
        self.relations.is_same_project(&self.here, checkout)
    }

    /// The neighbour that a checkout is part of.
    pub fn neighbour(&self, checkout: &Checkout) -> Option<&Neighbour> {
        if self.is_here(checkout) {
            return None;
        }
        let is_it = |other: &&Neighbour| self.relations.is_same_project(&other.checkout, checkout);
        self.neighbours.iter().find(is_it)
    }

    /// Whether a checkout is part of the project or of a neighbour.
    pub fn contains(&self, checkout: &Checkout) -> bool {
        self.is_here(checkout) || self.neighbour(checkout).is_some()
    }
}

/// How checkouts stand to projects. It is a cache, since each answer takes several system calls.
#[derive(Clone)]
pub(crate) struct Relations {
    pub(crate) links: Arc<Links>,
    /// What is at each checkout's path now.
    now: Arc<Mutex<HashMap<String, Checkout>>>,
    identities: Arc<Mutex<HashMap<(Checkout, Checkout), Relation>>>,
    memberships: Arc<Mutex<HashMap<(Checkout, Checkout), Relation>>>,
}

impl Relations {
    pub(crate) fn new(links: Links) -> Self {
        Self {
            links: links.into(),
            now: Arc::default(),
            identities: Arc::default(),
            memberships: Arc::default(),
        }
    }

    /// Whether the sessions in a checkout are a project's.
    pub(crate) fn is_member(&self, project: &Checkout, seen: &Checkout) -> bool {
        self.membership(project, seen) != Relation::Unrelated
    }

    pub(crate) fn is_same_project(&self, project: &Checkout, seen: &Checkout) -> bool {
        self.cached(&self.identities, project, seen, Checkout::relation_given)
            != Relation::Unrelated
    }

    /// How the sessions of a checkout stand to a project, which counts those of its submodules as its own.
    pub(crate) fn membership(&self, project: &Checkout, seen: &Checkout) -> Relation {
        self.cached(&self.memberships, project, seen, Checkout::membership)
    }

    fn cached(
        &self,
        known: &Mutex<HashMap<(Checkout, Checkout), Relation>>,
        project: &Checkout,
        seen: &Checkout,
        relate: fn(&Checkout, &Checkout, &Checkout) -> Relation,
    ) -> Relation {
        if project == seen {
            return Relation::SameWorktree;
        }
        let mut known = known.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry((project.clone(), seen.clone())).or_insert_with(|| {
            let mut now = self.now.lock().unwrap_or_else(PoisonError::into_inner);
            let now = now.entry(seen.root.clone()).or_insert_with(|| Checkout::of(seen.root()));
            match (relate(project, seen, now), self.links.decision(project, seen)) {
                (Relation::Unrelated, Some(true)) => Relation::OtherWorktree,
                (Relation::OtherWorktree, Some(false)) => Relation::Unrelated,
                (relation, _) => relation,
            }
        })
    }
}
