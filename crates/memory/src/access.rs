//! Which memories are in a project's scope.

use segue_history::{Result, View};
use segue_repo::Checkout;
use segue_store::{ScopeId, Store};

use crate::{Memory, Scope};

/// The memories' side of a project's scope.
pub trait MemoryAccess {
    fn sees(&self, memory: &Memory) -> bool;
    fn scope_ids(&self, store: &Store, with_neighbours: bool) -> Result<Vec<ScopeId>>;
}

/// The scope ids of a project's own memories: one for each worktree, clone or earlier path.
pub fn scope_ids_of(view: &View, project: &Checkout, store: &Store) -> Result<Vec<ScopeId>> {
    Ok(view.checkouts_of(project, store)?.into_iter().map(ScopeId::of_checkout).collect())
}

impl MemoryAccess for segue_history::Scope {
    /// Whether an agent here may see it.
    fn sees(&self, memory: &Memory) -> bool {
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
    fn scope_ids(&self, store: &Store, with_neighbours: bool) -> Result<Vec<ScopeId>> {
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
