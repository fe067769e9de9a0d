//! Decides whether one session is in an agent's scope. Every [`Source`] is given out through it.

use std::cell::RefCell;
use std::path::Path;

use foldhash::{HashMap, HashSet};
use segue_repo::Checkout;
use segue_session::{Header, SessionName, paths};

use crate::{Error, Result, Session, Source, View};

/// What the configuration and the scope say of a session.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Permission {
    Granted,
    /// It began in an excluded project, changed an excluded file, or is a forgotten session's subagent.
    Excluded,
    /// It neither began in the agent's scope nor changed a file there.
    OutOfScope,
    /// It records no folder, so nothing shows whose it is.
    Unplaced,
}

/// The decisions of one run. One may take reading a whole transcript.
#[derive(Default)]
pub(crate) struct Permissions(RefCell<HashMap<(SessionName, Route), Permission>>);

/// How the caller came to a session.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Route {
    Asked,
    /// By a link in another session. A neighbour's session is given this way only if that project is enabled too.
    Linked,
}

impl View {
    /// The events of the session with this name. `None` if there is none, or the caller is an agent that may not see it.
    pub fn source(&self, name: &SessionName) -> Result<Option<Source>> {
        match self.find(name)? {
            Some(session) => self.source_of(&session),
            None => Ok(None),
        }
    }

    /// The same for a session that has been looked up already.
    pub fn source_of(&self, session: &Session) -> Result<Option<Source>> {
        let source = self.open(session)?;
        let is_granted = !self.is_confined()
            || self.is_callers(&session.name)
            || self.permission(&source)? == Permission::Granted;
        Ok(if is_granted { Some(source) } else { None })
    }

    /// Whether the agent that is calling has said that this is its own session.
    fn is_callers(&self, name: &SessionName) -> bool {
        self.is_reported(name) || self.sessions_in_environment().contains(name)
    }

    /// The sessions whose shell runs this process, by their agents' variables. Agents can be nested.
    pub(crate) fn sessions_in_environment(&self) -> Vec<SessionName> {
        let session_of = |agent: &segue_agents::Agent| {
            let id = self.invocation.environment.variable(agent.session_variable?)?;
            Some(SessionName::new(agent.name, id.to_str()?))
        };
        segue_agents::AGENTS.into_iter().filter_map(session_of).collect()
    }

    pub(crate) fn permission(&self, source: &Source) -> Result<Permission> {
        self.permission_by(source, Route::Asked)
    }

    /// The same for a session that a link leads to.
    pub(crate) fn permission_to_follow(&self, source: &Source) -> Result<Permission> {
        self.permission_by(source, Route::Linked)
    }

    fn permission_by(&self, source: &Source, route: Route) -> Result<Permission> {
        let key = (source.name.clone(), route);
        if let Some(known) = self.permissions.0.borrow().get(&key) {
            return Ok(*known);
        }
        let permission = match self.judge(source, route) {
            // A transcript that cannot be read shows nothing of whose it is.
            Err(Error::Read(_)) => Permission::Unplaced,
            judged => judged?,
        };
        self.permissions.0.borrow_mut().insert(key, permission);
        Ok(permission)
    }

    fn judge(&self, source: &Source, route: Route) -> Result<Permission> {
        let admits_neighbour = |neighbour: &Checkout| {
            route == Route::Asked || self.invocation.config.is_enabled(neighbour.root())
        };
        let exclusions = &self.invocation.config.exclude;
        let triage = self.triage(None)?;
        let header = source.header()?;
        let home = source.checkout().or_else(|| triage.home(&header));
        if triage.excludes_start(&source.name, source.path(), &header)
            || home.as_ref().is_some_and(|home| exclusions.cover_checkout(home))
        {
            return Ok(Permission::Excluded);
        }
        let is_in_scope = |checkout: &Checkout| -> Result<bool> {
            let is_in = |project| self.relations.is_member(project, checkout);
            if !self.is_confined() || is_in(self.here()) {
                return Ok(true);
            }
            let mut neighbours = self.scope()?.neighbours.iter().map(|other| &other.checkout);
            Ok(neighbours.any(|neighbour| is_in(neighbour) && admits_neighbour(neighbour)))
        };
        let began_in_scope = match &home {
            Some(home) => is_in_scope(home)?,
            None => !self.is_confined(),
        };
        if began_in_scope && exclusions.patterns.is_empty() {
            return Ok(Permission::Granted);
        }

        let changes = self.changes(source)?;
        if changes.paths.iter().any(|path| exclusions.cover(path))
            || changes.checkouts.iter().any(|checkout| exclusions.cover_checkout(checkout))
        {
            return Ok(Permission::Excluded);
        }
        if began_in_scope {
            return Ok(Permission::Granted);
        }
        // A session also belongs to each project whose files it or its subagents changed.
        let mut checkouts = changes.checkouts;
        if let Some(store) = self.store()? {
            for name in store.subagents(&source.name)? {
                if let Some(subagent) = self.unchecked_source(&name)? {
                    checkouts.extend(self.changes(&subagent)?.checkouts);
                }
            }
        }
        for checkout in &checkouts {
            if is_in_scope(checkout)? {
                return Ok(Permission::Granted);
            }
        }
        Ok(if home.is_some() { Permission::OutOfScope } else { Permission::Unplaced })
    }

    /// The files that a session changed. The archive also knows the repositories that have since moved.
    fn changes(&self, source: &Source) -> Result<Changes> {
        let mut changes = Changes::default();
        for file in source.archived_files()? {
            changes.paths.push(file.path);
            changes.checkouts.extend(file.within.map(|(checkout, _)| checkout));
        }
        if source.is_archive() {
            return Ok(changes);
        }
        let (facts, parsed) = source.facts(None)?;
        let Header { cwd, moved_to, .. } = &parsed.header;
        let edited =
            facts.edits().map(|edit| paths::join(cwd.as_deref().unwrap_or_default(), edit.path));
        let edited = HashSet::from_iter(edited);
        let folders = edited.iter().filter_map(|path| Path::new(path).parent());
        let folders = HashSet::from_iter(folders.chain(moved_to.as_deref().map(Path::new)));
        changes
            .checkouts
            .extend(folders.into_iter().map(Checkout::of).filter(Checkout::is_repository));
        changes.paths.extend(edited.iter().cloned().chain(moved_to.clone()));
        Ok(changes)
    }

    /// Whether a session that may not be archived yet has to do with an excluded project.
    pub fn is_excluded_source(&self, source: &Source) -> Result<bool> {
        Ok(self.permission(source)? == Permission::Excluded)
    }
}

/// The files that a session changed, and the repositories that they are in.
#[derive(Default)]
struct Changes {
    paths: Vec<String>,
    checkouts: HashSet<Checkout>,
}
