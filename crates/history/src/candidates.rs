//! Gathers the sessions that may be in a selection, from the archive and from the agents' stores.
//!
//! For one project every step is a lookup by key, so the cost follows that project.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use segue_agents::Found;
use segue_repo::Checkout;
use segue_session::{SessionName, hash};
use segue_store::StoredSession;

use crate::catalog::is_better;
use crate::discovery::{ProjectQuery, ProjectTranscripts, Unsearched};
use crate::preview::CLOCK_SKEW;
use crate::{Result, Selection, Session, Skip, View};

/// How many of a project's unarchived transcripts are looked into for its newest sessions. Most may be subagents'.
const NEWEST_UNARCHIVED: usize = 128;

/// The sessions that may be in a selection. Whether each is, only [`Membership`](crate::membership::Membership) and its header tell.
#[derive(Default)]
pub(crate) struct Candidates {
    /// In order of name.
    pub(crate) sessions: Vec<Session>,
    /// Those of them whose rows in the catalog do not say that they are archived.
    pub(crate) unarchived: HashSet<SessionName>,
    /// The forgotten sessions that still have transcripts, if a project or all are selected. They are not among the others.
    pub(crate) forgotten: Vec<Session>,
    pub(crate) outsiders: Option<Outsiders>,
    /// The catalog's numbers for the changes to the project's own transcripts.
    changes: Vec<i64>,
}

/// The candidates that began in other projects, and are still to be searched for mentions of the selected one.
pub(crate) struct Outsiders {
    pub(crate) unsearched: Unsearched,
    /// Each one's turn.
    pub(crate) order: HashMap<SessionName, usize>,
}

/// How many of the outsiders are wanted.
#[derive(Clone, Copy)]
pub(crate) enum Share {
    All,
    /// A few, or all if the history is small.
    Affordable,
}

type Archived = HashMap<SessionName, Box<StoredSession>>;

impl View {
    pub(crate) fn candidates(&self, selection: &Selection) -> Result<Candidates> {
        let mut candidates = Candidates::default();
        match selection {
            Selection::All => candidates = self.every_session()?,
            Selection::Project(project) => candidates = self.of_project(project, None)?,
            Selection::Newest { project, count } => {
                candidates = self.of_project(project, Some(*count))?;
            }
            Selection::Named(names) => {
                for name in names {
                    candidates.sessions.extend(self.find(name)?);
                }
            }
            Selection::Files(transcripts) => {
                for transcript in transcripts {
                    candidates.sessions.push(self.find_in(transcript.clone())?);
                }
            }
        }
        candidates.sessions.sort_by_cached_key(|session| session.name.sort_key());
        candidates.sessions.dedup_by(|a, b| a.name == b.name);
        self.mark_skipped(&mut candidates.sessions, selection)?;
        Ok(candidates)
    }

    /// The transcripts that may be a project's, as they are now.
    pub(crate) fn project_transcripts(&self, project: &Checkout) -> Result<ProjectTranscripts> {
        let mut checkouts = match self.store()? {
            Some(store) => self.checkouts_near(project, &store)?,
            None => Vec::new(),
        };
        checkouts.retain(|(_, checkout)| self.relations.is_member(project, checkout));
        let query = ProjectQuery { checkouts, keys: &self.keys_of(project) };
        self.discover(|discovery| discovery.look_at_project(&query))
    }

    fn every_session(&self) -> Result<Candidates> {
        self.sweep()?;
        let mut archived = Archived::default();
        for store in self.stores()? {
            add_archived(&mut archived, store.sessions()?);
        }
        let (found, unarchived) =
            self.discover(|discovery| Ok((discovery.best_copies(), discovery.unarchived())))?;
        let mut candidates = Candidates { unarchived, ..Candidates::default() };
        let forgotten = self.forgotten()?;
        for found in found {
            let name = found.transcript.name.clone();
            if forgotten.contains(&name) {
                candidates.forgotten.push(Session::new(name, Some(found), None));
                continue;
            }
            let stored = archived.remove(&name);
            candidates.sessions.push(Session::new(name, Some(found), stored));
        }
        for (name, stored) in archived {
            candidates.sessions.push(self.session_of(name, None, Some(stored))?);
        }
        Ok(candidates)
    }

    fn of_project(&self, project: &Checkout, newest: Option<u32>) -> Result<Candidates> {
        let mut archived = self.archived_in(project, newest)?;
        let ProjectTranscripts { mut found, unarchived, changes } =
            self.project_transcripts(project)?;
        if newest.is_some() {
            self.keep_newest(&mut found, &archived, &unarchived);
        }
        found.extend(self.discover(|discovery| Ok(Vec::from_iter(discovery.hosted().cloned())))?);

        let mut candidates = Candidates { unarchived, ..Candidates::default() };
        for found in found {
            let name = found.transcript.name.clone();
            let stored = match archived.remove(&name) {
                None => self.best_stored(&name)?,
                stored => stored,
            };
            let session = Session::new(name, Some(found), stored);
            if session.stored.is_none() && self.is_forgotten(&session.name)? {
                candidates.forgotten.push(session);
            } else {
                candidates.sessions.push(session);
            }
        }
        for (name, stored) in archived {
            let found = self.transcript(&name).and_then(Found::sole);
            candidates.sessions.push(self.session_of(name, found, Some(stored))?);
        }
        self.add_parents(&mut candidates.sessions)?;
        candidates.changes = changes;
        Ok(candidates)
    }

    /// All of a project's archived sessions with those that name no folder, or so many of the newest in each checkout.
    fn archived_in(&self, project: &Checkout, newest: Option<u32>) -> Result<Archived> {
        let now = self.invocation.now;
        let latest = now.checked_add(CLOCK_SKEW).unwrap_or(now);
        let mut archived = Archived::default();
        for store in self.stores()? {
            if newest.is_none() {
                add_archived(
                    &mut archived,
                    store.sessions_without_folder()?.into_iter().map(Box::new),
                );
            }
            for checkout in self.member_checkouts(project, &store)?.into_keys() {
                let sessions = match newest {
                    Some(count) => store.newest_in(checkout, count, latest)?,
                    None => store.sessions_in(checkout)?,
                };
                add_archived(&mut archived, sessions.into_iter().map(Box::new));
            }
        }
        Ok(archived)
    }

    /// Keeps the transcripts of the newest archived sessions, and the newest of those with something unarchived.
    fn keep_newest(
        &self,
        found: &mut Vec<Found>,
        archived: &Archived,
        unarchived: &HashSet<SessionName>,
    ) {
        let is_archived = |found: &Found| archived.contains_key(&found.transcript.name);
        found.retain(|found| is_archived(found) || unarchived.contains(&found.transcript.name));
        found.sort_by_key(|found| {
            let (_, modified) = found.status;
            let is_postdated = modified.duration_since(self.invocation.now) > CLOCK_SKEW;
            (!is_archived(found), is_postdated, Reverse(modified))
        });
        found.truncate(archived.len() + NEWEST_UNARCHIVED);
    }

    /// A session belongs to each project whose files its subagents changed, wherever it began.
    fn add_parents(&self, sessions: &mut Vec<Session>) -> Result<()> {
        let mut parents: HashSet<SessionName> =
            sessions.iter().filter_map(Session::parent).collect();
        if !parents.is_empty() {
            for session in sessions.iter() {
                parents.remove(&session.name);
            }
        }
        for parent in parents {
            sessions.extend(self.find(&parent)?);
        }
        Ok(())
    }

    /// Adds other projects' transcripts, if a repository is selected. A plain folder has only the sessions that
    /// began in it.
    pub(crate) fn add_outsiders(
        &self,
        candidates: &mut Candidates,
        selection: &Selection,
        share: Share,
    ) -> Result<()> {
        let Some(project) = selection.project() else { return Ok(()) };
        if !project.is_repository() || self.catalog.searched.borrow().contains(project) {
            return Ok(());
        }
        let context =
            hash(&(project, self.is_confined(), &self.invocation.config.exclude.patterns));
        let own = candidates.sessions.iter().chain(&candidates.forgotten);
        let own: HashSet<SessionName> = own.map(|session| session.name.clone()).collect();
        let unsearched = self.discover(|discovery| {
            let count = match share {
                Share::All => usize::MAX,
                Share::Affordable => discovery.affordable_mentions(),
            };
            discovery.unsearched(context, count, &candidates.changes, |name| own.contains(name))
        })?;
        let mut order = HashMap::default();
        let mut sessions = Vec::new();
        for name in unsearched.names().filter(|name| !own.contains(name)) {
            if !order.contains_key(name) {
                order.insert(name.clone(), order.len());
                candidates.unarchived.insert(name.clone());
                sessions.extend(self.outsider(name)?);
            }
        }
        if !sessions.is_empty() {
            self.mark_skipped(&mut sessions, selection)?;
            candidates.sessions.append(&mut sessions);
            candidates.sessions.sort_by_cached_key(|session| session.name.sort_key());
        }
        candidates.outsiders = Some(Outsiders { unsearched, order });
        Ok(())
    }

    /// Like [`find`](Self::find), but its folders are not examined. `None` if there is nothing to search.
    fn outsider(&self, name: &SessionName) -> Result<Option<Session>> {
        let listed = self.discover(|discovery| discovery.best_copy(name))?;
        let Some(found) = listed.and_then(Found::examined_again) else { return Ok(None) };
        let stored = self.best_stored(name)?;
        if stored.is_none() && self.is_forgotten(name)? {
            return Ok(None);
        }
        Ok(Some(Session::new(name.clone(), Some(found), stored)))
    }

    /// Marks those that another agent's copy stands for, and those that this run has skipped before.
    fn mark_skipped(&self, sessions: &mut [Session], selection: &Selection) -> Result<()> {
        // A hook's own session and a file that is named are taken as they are.
        let is_given = |session: &Session| {
            matches!(selection, Selection::Files(_)) || self.is_reported(&session.name)
        };
        if !sessions.iter().all(is_given) {
            self.discover(|discovery| {
                for session in sessions.iter_mut().filter(|session| !is_given(session)) {
                    if discovery.merged_into(&session.name)?.is_some() {
                        session.skip = Some(Skip::Copy);
                    }
                }
                Ok(())
            })?;
        }
        let skipped = self.catalog.skipped.borrow();
        if !skipped.is_empty() {
            for session in sessions.iter_mut().filter(|session| session.skip.is_none()) {
                let key = (session.name.clone(), selection.project().cloned());
                session.skip = skipped.get(&key).copied();
            }
        }
        Ok(())
    }
}

fn add_archived(archived: &mut Archived, sessions: impl IntoIterator<Item = Box<StoredSession>>) {
    for session in sessions {
        if is_better(&session, archived.get(&session.name).map(Box::as_ref)) {
            archived.insert(session.name.clone(), session);
        }
    }
}
