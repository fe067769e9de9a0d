//! Who is asking, and so which memories they may read and change. Nothing else in this crate decides that.

use std::path::Path;

use segue_history::{Result, Scope, View};
use segue_repo::Checkout;
use segue_store::{ScopeId, Store};

use crate::{Author, Memory, MemoryError, MemoryScope, Provenance, Status, Workspace};

/// One caller's access to the memories. Every stored memory passes [`admit`](Self::admit) on its way out.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub(crate) view: &'a View,
    /// The project that the caller is in, with its neighbours.
    pub(crate) scope: &'a Scope,
    role: Role,
}

/// The kind of caller.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    /// A person or a script.
    User,
    /// A command in an agent's shell. It can read what the user can, but its words and changes are the agent's.
    Shell,
    /// A hook or an MCP tool. Its words may have come from a web page, and nobody may be watching.
    Tool,
}

impl Role {
    fn of(view: &View) -> Self {
        if view.is_confined() {
            Self::Tool
        } else if segue_agents::is_in_shell(&view.invocation.environment) {
            Self::Shell
        } else {
            Self::User
        }
    }
}

impl<'a> Access<'a> {
    pub fn new(view: &'a View) -> Result<Self> {
        Ok(Self { view, scope: view.scope()?, role: Role::of(view) })
    }

    /// The author of what the caller writes.
    pub(crate) fn author(&self) -> Author {
        if self.role == Role::User { Author::User } else { Author::Agent }
    }

    /// The memory as the caller may read it, or `None` if they may not.
    pub fn admit(&self, memory: Memory) -> Option<Memory> {
        // What an agent elsewhere proposed for every project stays there until the user accepts it.
        let is_unaccepted = matches!(memory.status, Status::Proposed | Status::Rejected);
        if is_unaccepted && !self.may_read_project(&memory.project) {
            return None;
        }
        self.admit_told(memory)
    }

    /// Like [`admit`](Self::admit), for a memory that the caller was told of while it was active.
    pub(crate) fn admit_told(&self, memory: Memory) -> Option<Memory> {
        if self.is_excluded(&memory.project) || (self.role == Role::Tool && !self.concerns(&memory))
        {
            return None;
        }
        if self.may_read_project(&memory.project) {
            return Some(memory);
        }
        // The user made its words hold everywhere, but not the code and the session that they came from.
        Some(Memory {
            reason: if memory.quotes_session() { None } else { memory.reason },
            project: self.scope.here.clone(),
            source: Provenance { origin: memory.source.origin, ..Provenance::default() },
            anchors: Vec::new(),
            commit: None,
            ..memory
        })
    }

    /// Those of the memories that the caller may read.
    pub(crate) fn admit_all(&self, memories: impl IntoIterator<Item = Memory>) -> Vec<Memory> {
        memories.into_iter().filter_map(|memory| self.admit(memory)).collect()
    }

    /// Whether a memory holds in the caller's project or in a neighbour.
    pub fn concerns(&self, memory: &Memory) -> bool {
        match &memory.scope {
            MemoryScope::User => true,
            // An edit or a sync can leave one about a project that is not in the workspace.
            MemoryScope::Workspace(name) => {
                self.is_in_workspace(name) && self.scope.contains(&memory.project)
            }
            MemoryScope::Project | MemoryScope::Branch(_) => self.scope.contains(&memory.project),
        }
    }

    /// Whether the caller may know of a workspace.
    pub(crate) fn may_read_workspace(&self, workspace: &Workspace) -> bool {
        self.role != Role::Tool || self.is_in_workspace(&workspace.name)
    }

    /// Whether a handoff may quote the journal of the project that its session ended in. It needs no store.
    pub(crate) fn may_quote_journal(view: &View, project: &Checkout) -> bool {
        Role::of(view) != Role::Tool || view.is_same_project(view.here(), project)
    }

    pub(crate) fn is_excluded(&self, project: &Checkout) -> bool {
        self.view.invocation.config.exclude.cover_checkout(project)
    }

    /// Whether the caller may know of a project, if it is not excluded.
    pub(crate) fn may_read_project(&self, project: &Checkout) -> bool {
        self.role != Role::Tool || self.scope.contains(project)
    }

    fn is_in_workspace(&self, name: &str) -> bool {
        self.scope.workspaces.iter().any(|workspace| workspace.is_named(name))
    }

    /// Fails unless the caller may record memories about a project.
    pub(crate) fn require_open(&self, project: &Checkout) -> Result<()> {
        // An agent can get here by way of a link or a session, without knowing the project's name.
        let name = if self.role == Role::Tool { "that project" } else { project.name() };
        if self.is_excluded(project) {
            return Err(self.excluded(name).into());
        }
        if !self.may_read_project(project) {
            return Err(MemoryError::OutOfScope.into());
        }
        Ok(())
    }

    /// Fails unless the caller may record memories about a file, which they named as `typed`.
    pub(crate) fn require_open_file(&self, file: &Path, typed: &str) -> Result<()> {
        if self.view.invocation.config.exclude.cover(&file.to_string_lossy()) {
            return Err(self.excluded(typed).into());
        }
        Ok(())
    }

    fn excluded(&self, name: &str) -> MemoryError {
        MemoryError::Excluded {
            name: name.to_owned(),
            config: self.view.invocation.config.path.clone(),
        }
    }

    /// Whether the caller is the user, who alone settles proposals and dismisses rules.
    pub(crate) fn is_user(&self) -> bool {
        self.role == Role::User
    }

    /// Whether the caller may edit, pin, resolve, replace or remove a memory, with no review.
    pub(crate) fn may_change(&self, memory: &Memory) -> bool {
        let is_open_to_agents =
            !memory.is_users() && !matches!(memory.status, Status::Proposed | Status::Rejected);
        match self.role {
            Role::User => true,
            Role::Shell => is_open_to_agents,
            Role::Tool => is_open_to_agents && self.concerns(memory),
        }
    }

    /// Fails unless the caller may make any change to a memory, with no review.
    pub fn require_right_to_change(&self, memory: &Memory) -> Result<()> {
        if self.may_change(memory) {
            return Ok(());
        }
        Err(MemoryError::UsersAlone { id: memory.id.clone(), status: memory.status }.into())
    }

    /// The curator that a memory has once the caller has changed it.
    pub(crate) fn curator_after_change(&self, memory: &Memory) -> Option<Author> {
        if self.is_user() || !memory.is_users() { Some(self.author()) } else { memory.curator }
    }

    /// Whether the caller may say that a memory holds for its code as that is now. It leaves the words alone.
    pub(crate) fn may_confirm(&self, memory: &Memory) -> bool {
        // Of one that holds for every project, a tool may not have been shown the code.
        self.may_change(memory)
            || (memory.status == Status::Active && memory.scope != MemoryScope::User)
    }

    /// Whether the caller's saying a memory again may change more than the code that it names.
    pub(crate) fn may_restate(&self, memory: &Memory) -> bool {
        // To say what was distilled is to record it, which needs no review.
        let is_distilled = memory.status == Status::Proposed && memory.quotes_session();
        (is_distilled && !memory.is_users())
            || (self.may_change(memory) && (self.is_user() || memory.status != Status::Superseded))
    }

    /// The status of a new memory. An agent works in one project, so what it would have all told waits for review.
    pub(crate) fn status_of_new(&self, scope: &MemoryScope) -> Status {
        if *scope == MemoryScope::User && self.role != Role::User {
            Status::Proposed
        } else {
            Status::Active
        }
    }

    /// Whether a read-only store may be so because of an agent's sandbox, which its tools run outside of.
    pub(crate) fn may_be_sandboxed(view: &View) -> bool {
        Role::of(view) != Role::Tool
    }

    /// The scope ids of a project's own memories: one for each worktree, clone or earlier path.
    pub(crate) fn own_scope_ids(&self, project: &Checkout, store: &Store) -> Result<Vec<ScopeId>> {
        let checkouts = self.view.checkouts_of(project, store)?;
        Ok(checkouts.into_iter().map(ScopeId::of_checkout).collect())
    }

    /// The scope ids of all that holds in a project: the user's, its workspaces' and its own. Some may be empty.
    pub(crate) fn scope_ids_in(&self, scope: &Scope, store: &Store) -> Result<Vec<ScopeId>> {
        let mut scope_ids = vec![ScopeId::USER];
        for workspace in
            scope.workspaces.iter().filter(|workspace| self.may_read_workspace(workspace))
        {
            scope_ids.push(ScopeId::of_workspace(&workspace.name));
        }
        scope_ids.extend(self.own_scope_ids(&scope.here, store)?);
        Ok(scope_ids)
    }

    /// The same for any project.
    pub(crate) fn scope_ids_around(
        &self,
        project: &Checkout,
        store: &Store,
    ) -> Result<Vec<ScopeId>> {
        if *project == self.scope.here {
            return self.scope_ids_in(self.scope, store);
        }
        self.scope_ids_in(&self.view.scope_around(project.clone())?, store)
    }

    /// The scope ids that have memories which hold in the caller's project.
    pub(crate) fn scope_ids_here(&self, store: &Store) -> Result<Vec<ScopeId>> {
        in_use(self.scope_ids_in(self.scope, store)?, store)
    }

    /// The scope ids that a search goes through: also the neighbours' or, if it is of `all` and may be, every one.
    pub fn searched_scope_ids(&self, store: &Store, all: bool) -> Result<Vec<ScopeId>> {
        if self.grants_all(all) {
            return Ok(store.scope_ids()?);
        }
        let mut scope_ids = self.scope_ids_in(self.scope, store)?;
        for neighbour in &self.scope.neighbours {
            scope_ids.extend(self.own_scope_ids(&neighbour.checkout, store)?);
        }
        in_use(scope_ids, store)
    }

    /// Whether the caller asks for every project's memories, and may have them.
    pub(crate) fn grants_all(&self, all: bool) -> bool {
        all && self.role != Role::Tool
    }
}

/// The scope ids that have a memory, each once.
fn in_use(scope_ids: Vec<ScopeId>, store: &Store) -> Result<Vec<ScopeId>> {
    let mut used = Vec::new();
    for scope_id in scope_ids {
        if !used.contains(&scope_id) && store.has_memories(scope_id)? {
            used.push(scope_id);
        }
    }
    Ok(used)
}
