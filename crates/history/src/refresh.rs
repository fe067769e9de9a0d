//! Archives the transcripts that have changed, newest first, on every core and within a budget.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};

use jiff::Timestamp;
use segue_repo::Relation;
use segue_session::SessionName;
use segue_store::{Error as StoreError, Store};

use crate::activity::FRESH;
use crate::archive::{Ingest, Ingested, Pace};
use crate::source::MAX_CATCH_UP_BYTES;
use crate::subagents::subagent_names;
use crate::{
    Budget, Destination, Error, History, Result, Selection, Session, Skip, Triage, threads,
};

/// So much is read whatever the clock says, so that even a busy machine gets on.
const LEAST_BYTES: u64 = 2 << 20;

/// What the handling of one transcript counts as, beside its bytes.
const BYTES_PER_TRANSCRIPT: u64 = 20 << 10;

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
        let mut sessions = view.candidates(selection)?;
        let mut triage = view.triage(selection.project())?;
        if let Some(store) = view.store()? {
            triage.recall(&store)?;
        }
        if !budget.is_thorough {
            for session in sessions.iter_mut().filter(|session| !session.is_current()) {
                session.skip = session.skip.or(triage.recalled(session));
            }
        }
        let mut coverage = Coverage::default();
        if pending(&sessions, budget).next().is_some() {
            let store = match budget.destination {
                Destination::Memory => Some(view.database.open_in_memory()?),
                Destination::Store | Destination::StoreOrMemory => self.store_to_refresh()?,
            };
            match store {
                Some(store) => {
                    coverage = self.read_into(&store, &triage, selection, &mut sessions, budget)?;
                    let is_whole = matches!(selection, Selection::All | Selection::Project(_));
                    if coverage.failure.is_none()
                        && is_whole
                        && budget.destination != Destination::Memory
                    {
                        coverage.failure = triage.remember(&store, &sessions).err();
                    }
                }
                None => coverage.failure = Some(StoreError::ReadOnly),
            }
        }
        if coverage.failure.is_some() && budget.destination == Destination::StoreOrMemory {
            return self
                .refresh(selection, &Budget { destination: Destination::Memory, ..*budget });
        }
        let mut skipped = view.catalog.skipped.borrow_mut();
        for session in sessions {
            if let Some(skip) = session.skip {
                skipped.insert((session.name.clone(), selection.project().cloned()), skip);
                if skip != Skip::Elsewhere {
                    coverage.skipped.push((session.name, skip));
                }
            }
        }
        Ok(coverage)
    }

    /// Archives what is new in one session and its subagents, as far as that is quick.
    pub fn refresh_session(&self, name: &SessionName) -> Result<()> {
        let view = self.view();
        if !view.invocation.archives_unasked() {
            return Ok(());
        }
        let Some(source) = view.source(name)? else { return Ok(()) };
        // An agent that is waiting leaves its subagents to the background process.
        let mut names =
            if view.is_agent_waiting() { Vec::new() } else { subagent_names(view, &source)? };
        names.push(name.clone());
        let mut sessions = view.candidates(&Selection::Named(names))?;
        sessions.retain(|session| {
            !session.is_current() && session.unread_bytes() <= MAX_CATCH_UP_BYTES
        });
        if sessions.is_empty() {
            return Ok(());
        }
        let selection =
            Selection::Named(sessions.into_iter().map(|session| session.name).collect());
        // Whoever reads the session next meets the same faults, and warns of them.
        view.invocation.quietly(|| {
            self.refresh(&selection, &Budget { is_best_effort: true, ..Budget::unlimited() })
        })?;
        Ok(())
    }

    fn read_into(
        &self,
        store: &Store,
        triage: &Triage<'_>,
        selection: &Selection,
        sessions: &mut [Session],
        budget: &Budget<'_>,
    ) -> Result<Coverage> {
        let view = self.view();
        let members = view.members(selection.project(), sessions)?;
        for session in sessions.iter_mut() {
            session.relation = members.relation(session);
        }
        let mut queue = Vec::from_iter(pending(sessions, budget));
        queue.sort_by_key(|(_, session)| Reverse(session.modified));
        budget
            .progress
            .begin("Reading", queue.iter().map(|(_, session)| session.unread_bytes()).sum());
        let workers = Workers {
            store,
            triage,
            budget,
            now: view.invocation.now,
            least_bytes: if view.invocation.archives_unasked() { LEAST_BYTES } else { 0 },
            bytes_read: AtomicU64::new(0),
            bytes_spent: AtomicU64::new(0),
            has_failed: AtomicBool::new(false),
        };
        let threads = if budget.is_best_effort || view.is_confined() {
            1
        } else {
            threads().min(queue.len())
        };
        let outcomes = workers.run(&queue, threads);

        let mut coverage =
            Coverage { bytes: workers.bytes_read.into_inner(), ..Coverage::default() };
        for (index, outcome) in outcomes {
            let session = &mut sessions[index];
            match outcome {
                Ok(Ingested::Skipped(skip)) => session.skip = Some(skip),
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
                Err(error) => view.invocation.warn(error),
            }
        }
        Ok(coverage)
    }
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

/// What the threads of one refresh share.
struct Workers<'a> {
    store: &'a Store,
    triage: &'a Triage<'a>,
    budget: &'a Budget<'a>,
    now: Timestamp,
    least_bytes: u64,
    bytes_read: AtomicU64,
    /// Those, and what each transcript counts as.
    bytes_spent: AtomicU64,
    has_failed: AtomicBool,
}

impl Workers<'_> {
    /// Returns what became of each session that there was time for.
    fn run(&self, queue: &[(usize, &Session)], threads: usize) -> Vec<(usize, Result<Ingested>)> {
        let next = AtomicUsize::new(0);
        let work = || {
            let mut outcomes = Vec::new();
            while self.has_time()
                && let Some((index, session)) = queue.get(next.fetch_add(1, Relaxed))
            {
                outcomes.push((*index, self.read(session)));
            }
            outcomes
        };
        std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let mut outcomes = work();
            for thread in others {
                outcomes
                    .extend(thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            outcomes
        })
    }

    fn has_time(&self) -> bool {
        !self.has_failed.load(Relaxed)
            && (self.bytes_spent.load(Relaxed) < self.least_bytes || self.budget.has_time())
    }

    fn read(&self, session: &Session) -> Result<Ingested> {
        let progress = self.budget.progress;
        let counted = AtomicU64::new(0);
        let goes_on = |bytes: u64| {
            let before = counted.fetch_add(bytes, Relaxed);
            progress.advance(bytes.min(session.unread_bytes().saturating_sub(before)));
            self.bytes_read.fetch_add(bytes, Relaxed);
            self.bytes_spent.fetch_add(bytes, Relaxed);
            self.has_time()
        };
        let pace = Pace {
            goes_on: &goes_on,
            batch_bytes: self.budget.batch_bytes,
            is_best_effort: self.budget.is_best_effort,
            is_recent: self.now.duration_since(session.modified) < FRESH,
            is_thorough: self.budget.is_thorough,
        };
        let outcome = self.ingest(session, &pace);
        progress.advance(session.unread_bytes().saturating_sub(counted.load(Relaxed)));
        self.bytes_spent.fetch_add(BYTES_PER_TRANSCRIPT, Relaxed);
        self.has_failed.fetch_or(matches!(outcome, Err(Error::Store { .. })), Relaxed);
        outcome
    }

    fn ingest(&self, session: &Session, pace: &Pace<'_>) -> Result<Ingested> {
        let Self { store, triage, .. } = *self;
        if let Some(transcript) = &session.transcript
            && let Some(skip) = triage.before_reading(
                session,
                transcript,
                session.relation != Relation::Unrelated,
            )?
        {
            return Ok(Ingested::Skipped(skip));
        }
        let stored = session.stored.as_deref().filter(|stored| store.holds(stored.id));
        Ingest { store, triage, pace }.run(
            &session.name,
            session.transcript.as_ref(),
            stored.cloned(),
        )
    }
}
