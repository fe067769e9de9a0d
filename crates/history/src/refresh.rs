//! Archives the transcripts that have changed, newest first, on every core and within a budget.

use std::cmp::Reverse;
use std::io::ErrorKind;

use foldhash::HashSet;
use segue_agents::{ReadError, read_header};
use segue_repo::Relation;
use segue_session::SessionName;
use segue_store::{Error as StoreError, Store};

use crate::archive::Ingested;
use crate::candidates::Candidates;
use crate::source::MAX_CATCH_UP_BYTES;
use crate::subagents::subagent_names;
use crate::workers::Workers;
use crate::{
    Budget, Destination, Error, History, Result, Selection, Session, Skip, Triage, threads,
};

/// What a refresh got through. [`View::unread`](crate::View::unread) says what it left.
#[derive(Default)]
pub struct Coverage {
    /// How many transcripts were read, and how many bytes of them.
    pub transcripts: usize,
    pub bytes: u64,
    /// The sessions that it found were not to be archived.
    pub skipped: Vec<(SessionName, Skip)>,
    /// Why the store took no more, if it did not.
    pub failure: Option<StoreError>,
}

impl Coverage {
    /// Fails if the store did not take everything.
    pub fn require_stored(self) -> Result<Self> {
        match self.failure {
            Some(failure) => Err(failure.into()),
            None => Ok(self),
        }
    }
}

impl History {
    /// Archives what is new in the selected sessions, as far as the budget goes.
    pub fn refresh(&self, selection: &Selection, budget: &Budget<'_>) -> Result<Coverage> {
        let view = self.view();
        let own = Selection::Project(view.here().clone());
        let selection = if view.is_confined() && matches!(selection, Selection::All) {
            &own
        } else {
            selection
        };
        if let Selection::Project(project) = selection {
            self.adopt_lost(project, budget)?;
        }
        let mut candidates = self.candidates_to_refresh(selection, budget)?;
        let triage = view.triage(selection.project())?;
        for session in &mut candidates.sessions {
            if session.skip.is_none() && !session.is_current() && !budget.is_thorough {
                session.skip = triage.recalled(session)?;
            }
        }

        let mut outcomes = Outcomes::default();
        if pending(&candidates.sessions, budget).next().is_some() {
            let store = match budget.destination {
                Destination::Memory => Some(view.database.open_in_memory()?),
                Destination::Store | Destination::StoreOrMemory => self.store_to_refresh()?,
            };
            match store {
                Some(store) => {
                    outcomes =
                        self.read_into(&store, &triage, selection, &mut candidates, budget)?;
                }
                None => outcomes.coverage.failure = Some(StoreError::ReadOnly),
            }
        }
        if outcomes.coverage.failure.is_some() && budget.destination == Destination::StoreOrMemory {
            let in_memory = Budget { destination: Destination::Memory, ..*budget };
            return self.refresh(selection, &in_memory);
        }
        self.record(&candidates, &outcomes, &triage, selection, budget)?;
        self.note_growth(&candidates.sessions, budget)?;
        let mut coverage = outcomes.coverage;
        for session in candidates.sessions {
            let is_outsider = candidates
                .outsiders
                .as_ref()
                .is_some_and(|it| it.order.contains_key(&session.name));
            if let Some(skip @ (Skip::Excluded | Skip::Copy)) = session.skip
                && !is_outsider
            {
                coverage.skipped.push((session.name, skip));
            }
        }
        Ok(coverage)
    }

    /// Archives what is new in one session and its subagents, as far as that is quick.
    pub fn refresh_session(&self, name: &SessionName) -> Result<()> {
        let view = self.view();
        let Some(source) = view.source(name)? else { return Ok(()) };
        // An agent that is waiting leaves its subagents to the background process.
        let mut names =
            if view.is_agent_waiting() { Vec::new() } else { subagent_names(view, &source)? };
        names.push(name.clone());
        let mut sessions = view.candidates(&Selection::Named(names))?.sessions;
        sessions.retain(|session| !session.is_current());
        let (sessions, left): (Vec<_>, Vec<_>) = sessions.into_iter().partition(|session| {
            view.invocation.archives_unasked() && session.unread_bytes() <= MAX_CATCH_UP_BYTES
        });
        let budget = Budget { is_best_effort: true, ..Budget::unlimited() };
        self.note_growth(&left, &budget)?;
        if sessions.is_empty() {
            return Ok(());
        }
        let selection =
            Selection::Named(sessions.into_iter().map(|session| session.name).collect());
        // Whoever reads the session next meets the same faults, and warns of them.
        view.invocation.quietly(|| self.refresh(&selection, &budget))?;
        Ok(())
    }

    fn read_into(
        &self,
        store: &Store,
        triage: &Triage<'_>,
        selection: &Selection,
        Candidates { sessions, outsiders, .. }: &mut Candidates,
        budget: &Budget<'_>,
    ) -> Result<Outcomes> {
        let view = self.view();
        let members = view.members(selection.project(), sessions)?;
        for session in sessions.iter_mut() {
            session.relation = members.relation(session);
        }
        let mut queue = Vec::from_iter(pending(sessions, budget));
        queue.sort_by_key(|(_, session)| {
            let turn = outsiders.as_ref().and_then(|outsiders| outsiders.order.get(&session.name));
            (turn, Reverse(session.modified))
        });
        budget
            .progress
            .begin("Reading", queue.iter().map(|(_, session)| session.unread_bytes()).sum());
        let workers = Workers::new(store, triage, budget, &view.invocation);
        let threads = if budget.is_best_effort || view.is_confined() {
            1
        } else {
            threads().min(queue.len())
        };
        let results = workers.run(&queue, threads);

        let mut outcomes = Outcomes::default();
        let coverage = &mut outcomes.coverage;
        coverage.bytes = workers.bytes_read();
        for (index, result) in results {
            let session = &mut sessions[index];
            match result {
                Ok(Ingested::Skipped(skip)) => {
                    session.skip = Some(skip);
                    outcomes.skipped.push(index);
                }
                Ok(Ingested::Postponed) => {}
                Ok(Ingested::Stored(stored)) => {
                    coverage.transcripts += 1;
                    view.warn_if_shortened(session.stored.as_deref(), &stored);
                    session.file_metadata =
                        session.file_metadata.map(|_| stored.source.file_metadata);
                    session.stored = Some(stored);
                }
                Err(error @ Error::Store { cause: StoreError::Damaged(_), .. }) => {
                    return Err(error);
                }
                Err(Error::Store { cause, .. }) => coverage.failure = Some(cause),
                Err(error) => {
                    if !is_passing(&error) {
                        outcomes.unreadable.insert(session.name.clone());
                    }
                    if !view.is_confined() || is_known_member(session, triage) {
                        view.invocation.warn(error);
                    }
                }
            }
        }
        Ok(outcomes)
    }
}

/// What became of the candidates that were read.
#[derive(Default)]
pub(crate) struct Outcomes {
    pub(crate) coverage: Coverage,
    /// The indexes of those that were found not to be wanted.
    pub(crate) skipped: Vec<usize>,
    /// Those that will not be readable until they change.
    pub(crate) unreadable: HashSet<SessionName>,
}

/// Whether a session is the project's, by what is archived of it or by its header.
fn is_known_member(session: &Session, triage: &Triage<'_>) -> bool {
    let header = session.transcript.as_ref().and_then(|transcript| read_header(transcript).ok());
    session.relation != Relation::Unrelated
        || header.is_some_and(|header| triage.relation(&header) != Relation::Unrelated)
}

/// Whether the next attempt may well succeed.
fn is_passing(error: &Error) -> bool {
    let Error::Read(ReadError::Io { source, .. }) = error else { return false };
    matches!(source.kind(), ErrorKind::ResourceBusy | ErrorKind::TimedOut | ErrorKind::Interrupted)
}

/// The sessions that are to be read, each with its index.
fn pending<'a>(
    sessions: &'a [Session],
    budget: &Budget<'_>,
) -> impl Iterator<Item = (usize, &'a Session)> {
    let is_thorough = budget.is_thorough;
    sessions.iter().enumerate().filter(move |(_, session)| {
        session.skip.is_none()
            && (!session.is_current() || (is_thorough && session.transcript.is_some()))
    })
}
