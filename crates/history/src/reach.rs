//! The projects that concern this one: those that share a workspace with it.

use segue_repo::{Checkout, Project, Relation};
use segue_store::records::{Memory, Scope, Tie, Workspace};
use segue_store::{ScopeId, Store};

use crate::Error;
use crate::Result;
use crate::View;

pub struct Reach<'a> {
    view: &'a View,
    pub here: Checkout,
    /// Empty if HEAD is detached.
    pub branch: String,
    /// Those that this project is in.
    pub workspaces: Vec<Workspace>,
    /// The nearest first, and none that is excluded.
    pub neighbours: Vec<Neighbour>,
}

pub struct Neighbour {
    pub name: String,
    pub checkout: Checkout,
    pub tie: Tie,
}

impl View {
    pub fn reach(&self) -> Result<Reach<'_>> {
        self.reach_from(Checkout::of(&self.invocation.cwd))
    }

    pub fn reach_from(&self, here: Checkout) -> Result<Reach<'_>> {
        let mut workspaces =
            self.store()?.map(|store| store.workspaces()).transpose()?.unwrap_or_default();
        let mut all = Vec::new();
        workspaces.retain(|workspace| {
            let own = workspace
                .members
                .iter()
                .find(|member| self.is_same_project(&here, &member.checkout));
            let ties = own.into_iter().flat_map(|own| workspace.ties(&own.name));
            all.extend(ties.map(|(member, tie)| Neighbour {
                name: member.name.clone(),
                checkout: member.checkout.clone(),
                tie,
            }));
            own.is_some()
        });
        all.sort_by(|a, b| b.tie.weight.total_cmp(&a.tie.weight));
        let mut neighbours: Vec<Neighbour> = Vec::new();
        for neighbour in all
            .into_iter()
            .filter(|other| !self.invocation.config.exclude.cover_checkout(&other.checkout))
        {
            if neighbours.iter().all(|known| known.checkout != neighbour.checkout) {
                neighbours.push(neighbour);
            }
        }
        let branch = Project::of(here.root()).branch().unwrap_or_default();
        Ok(Reach { view: self, here, branch, workspaces, neighbours })
    }

    pub fn is_same_project(&self, project: &Checkout, seen: &Checkout) -> bool {
        self.relations.of(project, seen) != Relation::Unrelated
    }

    /// The shelves of a project's own memories: one for each worktree, clone or earlier path.
    pub fn scope_ids_of(&self, project: &Checkout, store: &Store) -> Result<Vec<ScopeId>> {
        Ok(self.checkouts_of(project, store)?.into_iter().map(ScopeId::of_checkout).collect())
    }

    /// The place that this run is in, unless every project is wanted.
    pub fn here(&self, all: bool) -> Option<Checkout> {
        let here = (!all || self.is_confined()).then(|| Checkout::of(&self.invocation.cwd))?;
        if self.invocation.config.exclude.cover_checkout(&here) {
            self.invocation.warn(format!(
                "this project is excluded in {}",
                self.invocation.config.path.display()
            ));
        }
        Some(here)
    }

    /// Fails unless hooks and tools are to answer in this project.
    pub fn require_enabled(&self) -> Result<()> {
        if self.invocation.is_enabled() {
            Ok(())
        } else {
            Err(Error::NotEnabled(self.invocation.project_root()))
        }
    }
}

impl Reach<'_> {
    pub fn is_here(&self, checkout: &Checkout) -> bool {
        self.view.is_same_project(&self.here, checkout)
    }

    pub fn neighbour(&self, checkout: &Checkout) -> Option<&Neighbour> {
        let is_it =
            |neighbour: &&Neighbour| self.view.is_same_project(&neighbour.checkout, checkout);
        self.neighbours.iter().find(is_it).filter(|_| !self.is_here(checkout))
    }

    /// Whether an agent here may see it.
    pub fn sees(&self, memory: &Memory) -> bool {
        match &memory.scope {
            Scope::User => true,
            Scope::Workspace(name) => {
                self.workspaces.iter().any(|workspace| workspace.is_named(name))
            }
            Scope::Project | Scope::Branch(_) => {
                self.is_here(&memory.project) || self.neighbour(&memory.project).is_some()
            }
        }
    }

    /// The shelves that have memories on them: those that hold here and, if asked for, the neighbours'.
    pub fn scope_ids(&self, store: &Store, with_neighbours: bool) -> Result<Vec<ScopeId>> {
        let used = store.scope_ids()?;
        if used.is_empty() {
            return Ok(used);
        }
        let mut scope_ids = vec![ScopeId::USER];
        scope_ids
            .extend(self.workspaces.iter().map(|workspace| ScopeId::of_workspace(&workspace.name)));
        scope_ids.retain(|scope_id| used.contains(scope_id));
        for (id, checkout) in store.checkouts()? {
            let is_near = || {
                self.is_here(&checkout) || (with_neighbours && self.neighbour(&checkout).is_some())
            };
            scope_ids.extend(
                Some(ScopeId::of_checkout(id))
                    .filter(|scope_id| used.contains(scope_id) && is_near()),
            );
        }
        Ok(scope_ids)
    }
}
