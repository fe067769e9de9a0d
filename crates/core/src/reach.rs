//! The projects that concern this one: those that share a workspace with it.

use segue_memory::{Memory, Scope, Tie, Workspace};
use segue_repo::{Checkout, Project, Relation};
use segue_store::{ScopeId, Store};

use crate::{Result, Segue};

pub(crate) struct Reach<'a> {
    segue: &'a Segue,
    pub(crate) here: Checkout,
    /// Empty if HEAD is detached.
    pub(crate) branch: String,
    /// Those that this project is in.
    pub(crate) workspaces: Vec<Workspace>,
    /// The nearest first, and none that is excluded.
    pub(crate) neighbours: Vec<Neighbour>,
}

pub(crate) struct Neighbour {
    pub(crate) name: String,
    pub(crate) checkout: Checkout,
    pub(crate) tie: Tie,
}

impl Segue {
    pub(crate) fn reach(&self) -> Result<Reach<'_>> {
        self.reach_from(Checkout::of(&self.cwd))
    }

    pub(crate) fn reach_from(&self, here: Checkout) -> Result<Reach<'_>> {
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
        for neighbour in
            all.into_iter().filter(|other| !self.config.exclude.cover_checkout(&other.checkout))
        {
            if neighbours.iter().all(|known| known.checkout != neighbour.checkout) {
                neighbours.push(neighbour);
            }
        }
        let branch = Project::of(here.root()).branch().unwrap_or_default();
        Ok(Reach { segue: self, here, branch, workspaces, neighbours })
    }

    pub(crate) fn is_same_project(&self, project: &Checkout, seen: &Checkout) -> bool {
        self.relations.of(project, seen) != Relation::Unrelated
    }

    /// The shelves of a project's own memories: one for each worktree, clone or earlier path.
    pub(crate) fn scope_ids_of(&self, project: &Checkout, store: &Store) -> Result<Vec<ScopeId>> {
        Ok(self.checkouts_of(project, store)?.into_iter().map(ScopeId::of_checkout).collect())
    }
}

impl Reach<'_> {
    pub(crate) fn is_here(&self, checkout: &Checkout) -> bool {
        self.segue.is_same_project(&self.here, checkout)
    }

    pub(crate) fn neighbour(&self, checkout: &Checkout) -> Option<&Neighbour> {
        let is_it =
            |neighbour: &&Neighbour| self.segue.is_same_project(&neighbour.checkout, checkout);
        self.neighbours.iter().find(is_it).filter(|_| !self.is_here(checkout))
    }

    /// Whether an agent here may see it.
    pub(crate) fn sees(&self, memory: &Memory) -> bool {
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
    pub(crate) fn scope_ids(&self, store: &Store, with_neighbours: bool) -> Result<Vec<ScopeId>> {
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
