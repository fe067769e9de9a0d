//! Archives a queue of sessions on several threads, for as long as a budget lasts.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use jiff::Timestamp;
use segue_config::Invocation;
use segue_repo::Relation;
use segue_store::Store;

use crate::activity::FRESH;
use crate::archive::{Ingest, Ingested, Pace};
use crate::{Budget, Error, Result, Session, Triage};

/// So much is read whatever the clock says, so that even a busy machine gets on.
const LEAST_BYTES: u64 = 2 << 20;

/// What the handling of one transcript counts as, beside its bytes.
const BYTES_PER_TRANSCRIPT: u64 = 20 << 10;

/// What the threads of one refresh share.
pub(crate) struct Workers<'a> {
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

impl<'a> Workers<'a> {
    pub(crate) fn new(
        store: &'a Store,
        triage: &'a Triage<'a>,
        budget: &'a Budget<'a>,
        invocation: &Invocation,
    ) -> Self {
        Self {
            store,
            triage,
            budget,
            now: invocation.now,
            least_bytes: if invocation.archives_unasked() { LEAST_BYTES } else { 0 },
            bytes_read: AtomicU64::new(0),
            bytes_spent: AtomicU64::new(0),
            has_failed: AtomicBool::new(false),
        }
    }

    pub(crate) fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Relaxed)
    }

    /// Returns what became of each session that there was time for.
    pub(crate) fn run(
        &self,
        queue: &[(usize, &Session)],
        threads: usize,
    ) -> Vec<(usize, Result<Ingested>)> {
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
