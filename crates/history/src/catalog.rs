//! The view's way to what is in the agents' stores: a session's transcript, and what is archived under its name.

use std::cell::RefCell;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_agents::{Agent, Environment, Found, Transcript};
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::{Result as StoreResult, Store, StoredSession};

use crate::discovery::{Discovery, Limits, ProjectKeys, Work};
use crate::tombstones::Tombstones;
use crate::{Result, Session, Skip, View};

/// What this run has found in the agents' stores.
#[derive(Default)]
pub(crate) struct Catalog {
    /// `None` until it is needed.
    discovery: Mutex<Option<Discovery>>,
    pub(crate) limits: Limits,
    keys: RefCell<HashMap<Checkout, Rc<ProjectKeys>>>,
    /// The sessions that hooks have named as their own.
    reported: RefCell<HashMap<SessionName, Reported>>,
    /// What this run's refreshes skipped, and for which project. The store may not have taken it.
    pub(crate) skipped: RefCell<HashMap<(SessionName, Option<Checkout>), Skip>>,
    /// The projects for which this run has searched all other projects' transcripts.
    pub(crate) searched: RefCell<HashSet<Checkout>>,
}

/// The best copy of a hook's session that has been found.
#[derive(Clone)]
struct Reported {
    found: Option<Found>,
    /// The catalog may have a better one. Most hooks never need it, so it is not asked until one does.
    may_have_better: bool,
}

/// The run's [`Discovery`], in a form that threads can share.
pub(crate) struct SharedDiscovery<'a> {
    slot: &'a Mutex<Option<Discovery>>,
    environment: &'a Environment,
    store: Option<Arc<Store>>,
    tombstones: Tombstones,
    limits: Limits,
    now: Timestamp,
}

impl Catalog {
    /// Does something with the discovery, if this run has begun one.
    pub(crate) fn if_begun<T>(&self, work: impl FnOnce(&mut Discovery) -> T) -> Option<T> {
        self.discovery.lock().unwrap_or_else(PoisonError::into_inner).as_mut().map(work)
    }

    /// Drops all that was learned from the store, and lets go of that.
    pub(crate) fn reset(&self) {
        self.discovery.lock().unwrap_or_else(PoisonError::into_inner).take();
        self.skipped.take();
        self.searched.take();
    }
}

impl SharedDiscovery<'_> {
    /// Whether a session has a transcript, is archived or was forgotten.
    pub(crate) fn knows(&self, name: &SessionName) -> bool {
        self.is_archived_or_forgotten(name)
            || self.with(|discovery| discovery.best_copy(name)).is_ok_and(|found| found.is_some())
    }

    /// Asks a question. Unless an agent is waiting, new transcripts have been looked for by then.
    fn with<T>(&self, work: impl FnOnce(&mut Discovery) -> StoreResult<T>) -> StoreResult<T> {
        self.without_looking(|discovery| {
            if !self.environment.is_agent_waiting {
                discovery.look_around()?;
                discovery.ask_hosts(self.environment, |name| self.is_archived_or_forgotten(name));
            }
            work(discovery)
        })
    }

    fn without_looking<T>(&self, work: impl FnOnce(&mut Discovery) -> T) -> T {
        let mut slot = self.slot.lock().unwrap_or_else(PoisonError::into_inner);
        work(slot.get_or_insert_with(|| {
            Discovery::new(self.environment, self.store.clone(), self.limits, self.now)
        }))
    }

    fn is_archived_or_forgotten(&self, name: &SessionName) -> bool {
        self.store.as_ref().is_some_and(|store| matches!(store.stored(name), Ok(Some(_))))
            || self.tombstones.has(name).unwrap_or(false)
    }
}

impl View {
    /// Takes a hook's word for where its session's transcript is, which mostly spares looking for it.
    /// Returns the name that the session goes by.
    pub fn report(&self, name: &SessionName, path: Option<PathBuf>) -> SessionName {
        // A store that fails now fails again, where the hook can say so.
        let reported =
            self.locate(name, path).unwrap_or(Reported { found: None, may_have_better: true });
        let name = reported.found.as_ref().map_or(name, |found| &found.transcript.name).clone();
        self.catalog.reported.borrow_mut().insert(name.clone(), reported);
        name
    }

    /// Whether a hook has said that this is its own session.
    pub(crate) fn is_reported(&self, name: &SessionName) -> bool {
        self.catalog.reported.borrow().contains_key(name)
    }

    /// The transcript that a session has in its agent's store. If the store fails, it has none.
    pub fn transcript(&self, name: &SessionName) -> Option<Transcript> {
        self.try_transcript(name).unwrap_or(None)
    }

    /// The stores and files of an agent that cannot be read just now.
    pub fn problems_of(&self, agent: &Agent) -> Vec<String> {
        let of_agent = |discovery: &mut Discovery| {
            let problems = discovery.problems().filter(|(of, _)| of.name == agent.name);
            Ok(problems.map(|(_, problem)| problem.to_string()).collect())
        };
        self.discover(of_agent).unwrap_or_default()
    }

    /// When all of the agents' stores were last gone through. Since then, a change to another project's
    /// transcript may have been missed.
    pub fn last_sweep(&self) -> Result<Option<Timestamp>> {
        self.discover(|discovery| discovery.last_sweep())
    }

    /// What this run has asked of the agents' stores so far.
    pub fn work(&self) -> Work {
        self.catalog.if_begun(|discovery| discovery.work()).unwrap_or_default()
    }

    /// One session, in whatever project and whether or not the caller may see it.
    pub(crate) fn find(&self, name: &SessionName) -> Result<Option<Session>> {
        let stored = self.best_stored(name)?;
        let found = self.try_transcript(name)?.and_then(Found::sole);
        let session = self.session_of(name.clone(), found, stored)?;
        if session.stored.is_none() && (session.transcript.is_none() || self.is_forgotten(name)?) {
            return Ok(None);
        }
        Ok(Some(session))
    }

    /// The session in a file, with what is archived under its name.
    pub(crate) fn find_in(&self, transcript: Transcript) -> Result<Session> {
        let name = transcript.name.clone();
        let stored = self.best_stored(&name)?;
        Ok(Session::new(name, Found::sole(transcript), stored))
    }

    /// A session whose transcript was not discovered may still have it where it was archived from.
    pub(crate) fn session_of(
        &self,
        name: SessionName,
        mut found: Option<Found>,
        stored: Option<Box<StoredSession>>,
    ) -> Result<Session> {
        if let (None, Some(StoredSession { source, .. })) = (&found, stored.as_deref())
            && source.path.exists()
            && !self.discover(|discovery| Ok(discovery.covers_database(&source.path)))?
        {
            let stray = Transcript::again(&name, &source.path, source.file_metadata);
            found = stray.and_then(Found::sole);
        }
        Ok(Session::new(name, found, stored))
    }

    pub(crate) fn best_stored(&self, name: &SessionName) -> Result<Option<Box<StoredSession>>> {
        let mut best = None;
        for store in self.stores()? {
            if let Some(stored) = store.stored(name)?
                && is_better(&stored, best.as_deref())
            {
                best = Some(Box::new(stored));
            }
        }
        Ok(best)
    }

    /// What a project is looked up by. It is worked out once.
    pub(crate) fn keys_of(&self, project: &Checkout) -> Rc<ProjectKeys> {
        let mut keys = self.catalog.keys.borrow_mut();
        keys.entry(project.clone()).or_insert_with(|| Rc::new(ProjectKeys::of(project))).clone()
    }

    /// Asks the discovery something, and warns of what it could not read. An agent is not told, since
    /// that may be any project's.
    pub(crate) fn discover<T>(
        &self,
        work: impl FnOnce(&mut Discovery) -> StoreResult<T>,
    ) -> Result<T> {
        let shared = self.shared_discovery()?;
        Ok(shared.with(|discovery| {
            let answer = work(discovery)?;
            if !self.is_confined() {
                for problem in discovery.take_new_problems() {
                    self.invocation.warn(problem);
                }
            }
            Ok(answer)
        })?)
    }

    /// Lists every folder of the agents' stores, unless this run has.
    pub(crate) fn sweep(&self) -> Result<()> {
        Ok(self.shared_discovery()?.without_looking(Discovery::sweep)?)
    }

    pub(crate) fn shared_discovery(&self) -> Result<SharedDiscovery<'_>> {
        Ok(SharedDiscovery {
            slot: &self.catalog.discovery,
            environment: &self.invocation.environment,
            store: self.store()?,
            tombstones: self.tombstones()?,
            limits: self.catalog.limits,
            now: self.invocation.now,
        })
    }

    fn try_transcript(&self, name: &SessionName) -> Result<Option<Transcript>> {
        if let Some(found) = self.reported_copy(name)? {
            return Ok(Some(found.transcript));
        }
        self.discover(|discovery| {
            if !self.is_agent_waiting() {
                discovery.look_at_session(name)?;
            }
            if discovery.engines_copy(name)?.is_some() {
                return Ok(None);
            }
            Ok(discovery.best_copy(name)?.map(|found| found.transcript))
        })
    }

    /// The best copy of a hook's session that can be found from its path or its name alone.
    fn locate(&self, name: &SessionName, path: Option<PathBuf>) -> Result<Reported> {
        let Some(agent) = segue_agents::agent(name.agent()) else {
            return Ok(Reported { found: None, may_have_better: false });
        };
        let found = path.as_ref().and_then(|path| Found::reported(agent, path).ok()?);
        let is_best = |found: &Option<Found>| found.as_ref().is_some_and(Found::is_in_best_form);
        // Where there is one form, a file that is missing has yet to be written.
        if is_best(&found) || (path.is_some() && agent.has_one_place()) {
            return Ok(Reported { found, may_have_better: false });
        }
        let direct = self.discover(|discovery| Ok(discovery.direct_copies(name)))?;
        let found = found.into_iter().chain(direct).max_by(Found::compare);
        Ok(Reported { may_have_better: !is_best(&found), found })
    }

    /// The best copy of a session, if a hook has named it.
    fn reported_copy(&self, name: &SessionName) -> Result<Option<Found>> {
        let Some(reported) = self.catalog.reported.borrow().get(name).cloned() else {
            return Ok(None);
        };
        if !reported.may_have_better {
            return Ok(reported.found);
        }
        self.project_transcripts(self.here())?;
        let listed = self.discover(|discovery| {
            discovery.look_at_session(name)?;
            discovery.best_copy(name)
        })?;
        let found = reported.found.into_iter().chain(listed).max_by(Found::compare);
        let settled = Reported { found: found.clone(), may_have_better: false };
        self.catalog.reported.borrow_mut().insert(name.clone(), settled);
        Ok(found)
    }
}

/// Whether a copy from a later one of the run's stores replaces the one that is known. The start of a session,
/// held in memory, is no better than what the store has of it.
pub(crate) fn is_better(later: &StoredSession, known: Option<&StoredSession>) -> bool {
    later.source.at_end || known.is_none()
}
