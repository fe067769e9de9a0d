//! Which transcripts there are in the agents' stores.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::OnceLock;

use segue_agents::{
    AGENTS, Agent, Discovery, Environment, FileStatus, ReadError, Transcript, discover_near,
};
use segue_repo::{Checkout, Relation};
use segue_session::SessionName;
use segue_store::StoredSession;

use crate::{Result, Selection, Session, Skip, View};

/// What this run has found in the agents' stores.
#[derive(Default)]
pub(crate) struct Catalog {
    discovery: OnceCell<Discovery>,
    /// The transcripts that hooks have named.
    reported: RefCell<HashMap<SessionName, Option<Transcript>>>,
    /// What this run's refreshes passed over, and for which project.
    pub(crate) skipped: RefCell<HashMap<(SessionName, Option<Checkout>), Skip>>,
}

impl View {
    /// Takes a hook's word for where its session's transcript is, which spares looking for it.
    /// Returns the name that the session goes by.
    pub fn report(&self, name: &SessionName, path: Option<PathBuf>) -> SessionName {
        let mut found =
            discover_near(&self.invocation.environment, None, [(name.clone(), path)]).transcripts;
        let transcript = if found.len() == 1 { found.pop() } else { None };
        let name = transcript.as_ref().map_or(name, |found| &found.name).clone();
        self.catalog.reported.borrow_mut().insert(name.clone(), transcript);
        name
    }

    /// Whether a hook has said that this is its own session.
    pub(crate) fn is_reported(&self, name: &SessionName) -> bool {
        self.catalog.reported.borrow().contains_key(name)
    }

    /// The transcript that a session has in its agent's store.
    pub fn transcript(&self, name: &SessionName) -> Option<Transcript> {
        if let Some(Some(reported)) = self.catalog.reported.borrow().get(name) {
            return Some(reported.clone());
        }
        let transcripts = &self.discovery().transcripts;
        let index = transcripts.binary_search_by_key(&name, |found| &found.name).ok()?;
        Some(transcripts[index].clone())
    }

    /// The stores and files of an agent that cannot be read just now.
    pub fn problems_of(&self, agent: &Agent) -> Vec<String> {
        let problems = self.discovery().problems.iter().filter(|(of, _)| of.name == agent.name);
        problems.map(|(_, problem): &(_, ReadError)| problem.to_string()).collect()
    }

    /// The session that another one was imported from, if segue has it or was told to forget it.
    pub fn originals(&self) -> Result<Originals<'_>> {
        let (transcripts, store, forgotten) =
            (&self.discovery().transcripts, self.store()?, self.forgotten()?);
        Ok(Originals::new(&self.invocation.environment, move |name| {
            forgotten.contains(name)
                || transcripts.binary_search_by_key(&name, |found| &found.name).is_ok()
                || store.as_ref().is_some_and(|store| matches!(store.stored(name), Ok(Some(_))))
        }))
    }

    /// One session, in whatever project and whether or not the caller may see it.
    pub(crate) fn find(&self, name: &SessionName) -> Result<Option<Session>> {
        let stored = self.best_stored(name)?;
        let transcript = self.transcript(name).or_else(|| self.stray(stored.as_deref()?));
        let session = session_of(name.clone(), transcript, None, stored);
        let exists = session.stored.is_some()
            || (session.transcript.is_some() && !self.is_forgotten(name)?);
        Ok(exists.then_some(session))
    }

    /// The session in a file, with what is archived under its name.
    pub(crate) fn find_in(&self, transcript: Transcript) -> Result<Session> {
        let stored = self.best_stored(&transcript.name)?;
        Ok(session_of(transcript.name.clone(), Some(transcript), None, stored))
    }

    /// The sessions that may be in a selection, in order of name.
    pub(crate) fn candidates(&self, selection: &Selection) -> Result<Vec<Session>> {
        let mut sessions = Vec::new();
        match selection {
            Selection::Named(names) => {
                for name in names {
                    sessions.extend(self.find(name)?);
                }
            }
            Selection::Files(transcripts) => {
                for transcript in transcripts {
                    sessions.push(self.find_in(transcript.clone())?);
                }
            }
            Selection::All | Selection::Project(_) | Selection::Newest { .. } => {
                sessions = self.every_session()?
            }
        }
        sessions.sort_by_cached_key(|session| session.name.sort_key());
        sessions.dedup_by(|a, b| a.name == b.name);
        let skipped = self.catalog.skipped.borrow();
        for session in &mut sessions {
            if !matches!(selection, Selection::Files(_))
                && self
                    .discovery()
                    .merged
                    .get(session.name.id())
                    .is_some_and(|name| *name != session.name)
            {
                session.skip = Some(Skip::Copy);
            } else if !skipped.is_empty() {
                session.skip =
                    skipped.get(&(session.name.clone(), selection.project().cloned())).copied();
            }
        }
        Ok(sessions)
    }

    fn every_session(&self) -> Result<Vec<Session>> {
        let mut stored: HashMap<SessionName, Box<StoredSession>> = HashMap::new();
        for store in self.stores()? {
            for session in store.sessions()? {
                if session.source.at_end || !stored.contains_key(&session.name) {
                    stored.insert(session.name.clone(), session);
                }
            }
        }
        let forgotten = self.forgotten()?;
        let Discovery { transcripts, file_metadatas, .. } = self.discovery();
        let mut sessions = Vec::new();
        for (transcript, status) in transcripts.iter().zip(file_metadatas) {
            let name = &transcript.name;
            if !forgotten.contains(name) {
                sessions.push(session_of(
                    name.clone(),
                    Some(transcript.clone()),
                    *status,
                    stored.remove(name),
                ));
            }
        }
        for (name, stored) in stored {
            sessions.push(session_of(name, self.stray(&stored), None, Some(stored)));
        }
        Ok(sessions)
    }

    /// The start of a session, held in memory, is no better than what the store has of it.
    fn best_stored(&self, name: &SessionName) -> Result<Option<Box<StoredSession>>> {
        let mut best = None;
        for store in self.stores()? {
            if let Some(stored) = store.stored(name)?
                && (stored.source.at_end || best.is_none())
            {
                best = Some(Box::new(stored));
            }
        }
        Ok(best)
    }

    /// The transcript of a session that was not discovered, if it is still where it was archived from.
    fn stray(&self, stored: &StoredSession) -> Option<Transcript> {
        let source = &stored.source;
        if self.discovery().has_listed(&source.path) {
            return None;
        }
        Transcript::again(&stored.name, &source.path, source.file_metadata)
    }

    /// The names of the transcripts and archived sessions whose ids begin so in any letter case, in order.
    pub(crate) fn names_from(&self, start: &str) -> Result<Vec<SessionName>> {
        let mut names = match self.store()? {
            Some(store) => store.names()?,
            None => Vec::new(),
        };
        names.extend(self.discovery().transcripts.iter().map(|found| found.name.clone()));
        names.retain(|name| {
            name.id().get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start))
        });
        names.sort();
        names.dedup();
        Ok(names)
    }

    /// The session that stands for the one whose id begins so.
    pub(crate) fn merged_into(&self, prefix: &str) -> Option<SessionName> {
        let mut fitting = self.discovery().merged.iter().filter(|(id, _)| id.starts_with(prefix));
        match (fitting.next(), fitting.next()) {
            (Some((_, name)), None) => Some(name.clone()),
            _ => None,
        }
    }

    fn discovery(&self) -> &Discovery {
        self.catalog.discovery.get_or_init(|| {
            let is_archived = |name: &SessionName| {
                let store = self.store().ok().flatten();
                store.is_some_and(|store| matches!(store.stored(name), Ok(Some(_))))
                    || self.is_forgotten(name).unwrap_or(false)
            };
            let discovery =
                segue_agents::discover(&self.invocation.environment, true, &is_archived);
            for (_, problem) in &discovery.problems {
                self.invocation.warn(problem);
            }
            discovery
        })
    }
}

fn session_of(
    name: SessionName,
    transcript: Option<Transcript>,
    status: Option<FileStatus>,
    stored: Option<Box<StoredSession>>,
) -> Session {
    let (file_metadata, modified) = status.or_else(|| transcript.as_ref()?.file_metadata()).unzip();
    let last_record = stored.as_ref().and_then(|stored| stored.metadata.updated);
    Session {
        name,
        transcript: if file_metadata.is_some() { transcript } else { None },
        file_metadata,
        modified: modified.or(last_record).unwrap_or_default(),
        stored,
        relation: Relation::SameWorktree,
        skip: None,
    }
}

/// The sessions that others were imported from.
pub struct Originals<'a> {
    environment: &'a Environment,
    is_known: Box<dyn Fn(&SessionName) -> bool + Sync + 'a>,
    imports: OnceLock<HashMap<SessionName, PathBuf>>,
}

impl<'a> Originals<'a> {
    pub fn new(
        environment: &'a Environment,
        is_known: impl Fn(&SessionName) -> bool + Sync + 'a,
    ) -> Self {
        Self { environment, is_known: Box::new(is_known), imports: OnceLock::new() }
    }

    /// `None` unless the session was imported from one that segue has, or was told to forget.
    pub fn of(&self, name: &SessionName) -> Option<SessionName> {
        let imports = self.imports.get_or_init(|| {
            let of_agent = |agent: &'static segue_agents::Agent| {
                (agent.imports)(self.environment)
                    .into_iter()
                    .map(|(id, path)| (SessionName::new(agent.name, &id), path))
            };
            AGENTS.into_iter().flat_map(of_agent).collect()
        });
        let original = Transcript::named_by(imports.get(name)?)?;
        (self.is_known)(&original).then_some(original)
    }
}
