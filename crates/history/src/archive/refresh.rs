//! Reads the transcripts that have changed, newest first, on every core and within a time budget.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_session::text::counted;
use segue_store::{Error as StoreError, Store, StoredSession};
use serde::Serialize;

use super::{Ingest, Ingested, Pace, Triage};
use crate::History;
use crate::View;
use crate::catalog::{Catalog, Entry};
use crate::unfinished::FRESH;
use crate::{Error, Result};

/// Each thread may hold a line of 32 MiB.
const MAX_THREADS: usize = 8;

/// For a command that can answer from the transcripts, and archives only in passing.
const HURRIED: Duration = Duration::from_millis(15);

/// So much is read whatever the clock says, so that even a busy machine gets on.
const LEAST_BYTES: u64 = 2 << 20;

/// What the handling of one transcript counts as, beside its bytes.
const BYTES_PER_TRANSCRIPT: u64 = 20 << 10;

/// How many unread sessions are named.
const MAX_NAMED: usize = 20;

/// Told how a scan is getting on.
pub trait Progress: Sync {
    /// A stage with so many bytes to go through begins.
    fn begin(&self, _stage: &'static str, _bytes: u64) {}
    fn advance(&self, _bytes: u64) {}
    /// Says what cannot wait for the end, such as what is about to cost time, traffic or money.
    fn announce(&self, _sentence: &str) {}
}

impl Progress for () {}

pub struct Refresh<'a> {
    /// The project whose sessions are wanted, unless all are.
    pub here: Option<&'a Checkout>,
    /// Only these sessions, which are in order, are wanted.
    pub only: Option<&'a [SessionName]>,
    pub until: Option<Instant>,
    pub is_hurried: bool,
    /// Look at files that seem unchanged too.
    pub is_thorough: bool,
    pub progress: &'a dyn Progress,
}

#[derive(Default)]
pub struct Refreshed {
    /// Transcripts that were read, and how many bytes of them.
    pub transcripts: usize,
    pub bytes: u64,
    /// Why the store took no more, if it did not.
    pub failure: Option<StoreError>,
}

/// What an answer may lack.
#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Unread {
    /// How many transcripts that may bear on it have not been read to their end.
    pub transcripts: usize,
    /// The newest 20 of them.
    pub sessions: Vec<SessionName>,
}

impl<'a> Refresh<'a> {
    pub fn whole(here: Option<&'a Checkout>) -> Self {
        Self { here, only: None, until: None, is_hurried: false, is_thorough: false, progress: &() }
    }

    fn covers(&self, entry: &Entry) -> bool {
        self.only.is_none_or(|only| only.binary_search(&entry.name).is_ok())
            && entry.passed.is_none()
    }

    fn wants(&self, entry: &Entry) -> bool {
        self.covers(entry)
            && (!entry.is_current() || (self.is_thorough && entry.transcript.is_some()))
    }
}

pub fn threads() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS)
}

impl History {
    /// Archives a little, for a command that does not depend on it.
    pub fn refresh_in_passing(&self, catalog: &mut Catalog, here: Option<&Checkout>) -> Result<()> {
        let until = Some(Instant::now() + HURRIED.min(self.view().invocation.config.refresh));
        self.refresh(catalog, &Refresh { until, is_hurried: true, ..Refresh::whole(here) })
            .map(drop)
    }

    /// Reads all that there is time for. What the store will not take is held in memory instead.
    pub fn refresh_to_answer(&self, catalog: &mut Catalog, refresh: &Refresh<'_>) -> Result<()> {
        if self.refresh(catalog, refresh)?.failure.is_some() {
            self.refresh_in_memory(catalog, refresh)?;
        }
        Ok(())
    }

    pub fn refresh_in_memory(&self, catalog: &mut Catalog, refresh: &Refresh<'_>) -> Result<()> {
        let scratch = Arc::new(Store::scratch()?);
        catalog.stores.push(scratch.clone());
        let triage = self.view().triage(&catalog.forgotten, refresh.here)?;
        let done = self.work(&scratch, &triage, catalog, refresh)?;
        drop(triage);
        self.take(done, catalog).map(drop)
    }

    pub fn refresh(&self, catalog: &mut Catalog, refresh: &Refresh<'_>) -> Result<Refreshed> {
        if !catalog.entries.iter().any(|entry| refresh.wants(entry)) {
            return Ok(Refreshed::default());
        }
        let forgotten = catalog.forgotten.clone();
        let mut triage = self.view().triage(&forgotten, refresh.here)?;
        if let Some(store) = catalog.stores.first() {
            triage.recall(store)?;
        }
        for entry in
            catalog.entries.iter_mut().filter(|entry| !entry.is_current() && !refresh.is_thorough)
        {
            entry.passed = entry.passed.or(triage.recalled(entry));
        }
        if !catalog.entries.iter().any(|entry| refresh.wants(entry)) {
            return Ok(Refreshed::default());
        }
        let Some(store) = self.store_to_refresh()? else {
            return Ok(Refreshed { failure: Some(StoreError::ReadOnly), ..Refreshed::default() });
        };
        catalog.stores = vec![store.clone()];
        let done = self.work(&store, &triage, catalog, refresh)?;
        let mut refreshed = self.take(done, catalog)?;
        if refreshed.failure.is_none() {
            refreshed.failure = triage.remember(&store, &catalog.entries).err();
        }
        Ok(refreshed)
    }

    /// Returns what became of each entry that there was time for, and how many bytes were read.
    fn work(
        &self,
        store: &Store,
        triage: &Triage<'_>,
        catalog: &Catalog,
        refresh: &Refresh<'_>,
    ) -> Result<Done> {
        let boundary = self.view().boundary(catalog, refresh.here)?;
        let pending = catalog.entries.iter().enumerate().filter(|(_, entry)| refresh.wants(entry));
        let mut pending: Vec<(usize, &Entry, bool)> =
            pending.map(|(index, entry)| (index, entry, boundary.holds(entry))).collect();
        pending.sort_by_key(|(_, entry, _)| Reverse(entry.modified));
        refresh
            .progress
            .begin("Reading", pending.iter().map(|(_, entry, _)| entry.unread_bytes()).sum());

        let (next, read, spent, has_failed) =
            (AtomicUsize::new(0), AtomicU64::new(0), AtomicU64::new(0), AtomicBool::new(false));
        let least = if self.view().invocation.config.refresh.is_zero() { 0 } else { LEAST_BYTES };
        let has_time = || {
            !has_failed.load(Relaxed)
                && (spent.load(Relaxed) < least
                    || refresh.until.is_none_or(|until| Instant::now() < until))
        };
        let now = self.view().invocation.now;
        let one = |entry: &Entry, belongs: bool| {
            let counted = AtomicU64::new(0);
            let goes_on = |bytes: u64| {
                let before = counted.fetch_add(bytes, Relaxed);
                refresh.progress.advance(bytes.min(entry.unread_bytes().saturating_sub(before)));
                read.fetch_add(bytes, Relaxed);
                spent.fetch_add(bytes, Relaxed);
                has_time()
            };
            let pace = Pace {
                goes_on: &goes_on,
                is_hurried: refresh.is_hurried,
                is_recent: now.duration_since(entry.modified) < FRESH,
                is_thorough: refresh.is_thorough,
            };
            let passed =
                entry.transcript.as_ref().map(|found| triage.before_reading(entry, found, belongs));
            let done = passed.transpose().and_then(|passed| match passed.flatten() {
                Some(passed) => Ok(Ingested::Passed(passed)),
                None => {
                    let stored =
                        entry.stored.as_deref().cloned().filter(|stored| store.holds(stored.id));
                    Ingest { store, triage, pace: &pace }.run(
                        &entry.name,
                        entry.transcript.as_ref(),
                        stored,
                    )
                }
            });
            refresh.progress.advance(entry.unread_bytes().saturating_sub(counted.load(Relaxed)));
            spent.fetch_add(BYTES_PER_TRANSCRIPT, Relaxed);
            has_failed.fetch_or(matches!(done, Err(Error::Store { .. })), Relaxed);
            done
        };
        let work = || {
            let claimed = std::iter::from_fn(|| {
                has_time().then(|| pending.get(next.fetch_add(1, Relaxed)))?
            });
            claimed
                .map(|(index, entry, belongs)| (*index, one(entry, *belongs)))
                .collect::<Vec<_>>()
        };
        let threads = if refresh.is_hurried || self.view().is_confined() || pending.len() < 2 {
            1
        } else {
            threads().min(pending.len())
        };
        let entries = std::thread::scope(|scope| {
            let others: Vec<_> = (1..threads).map(|_| scope.spawn(work)).collect();
            let joined = others.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            [work()].into_iter().chain(joined).flatten().collect()
        });
        Ok(Done { entries, bytes: read.into_inner() })
    }

    fn take(&self, done: Done, catalog: &mut Catalog) -> Result<Refreshed> {
        let mut refreshed = Refreshed { bytes: done.bytes, ..Refreshed::default() };
        for (index, ingested) in done.entries {
            let entry = &mut catalog.entries[index];
            match ingested {
                Ok(Ingested::Passed(passed)) => entry.passed = Some(passed),
                Ok(Ingested::Postponed) => {}
                Ok(Ingested::StoredSession(stored)) => {
                    refreshed.transcripts += 1;
                    self.view().note_if_shortened(entry.stored.as_deref(), &stored);
                    // The start of a session, held in memory, is no better than what the store has of it.
                    let is_other_store = |known: &StoredSession| {
                        !catalog.stores.last().is_some_and(|store| store.holds(known.id))
                    };
                    if stored.source.at_end || !entry.stored.as_deref().is_some_and(is_other_store)
                    {
                        entry.file_metadata =
                            entry.file_metadata.map(|_| stored.source.file_metadata);
                        entry.stored = Some(stored);
                    }
                }
                Err(error @ Error::Store { cause: StoreError::Damaged(_), .. }) => {
                    return Err(error);
                }
                Err(Error::Store { cause, .. }) => refreshed.failure = Some(cause),
                Err(error) => self.view().invocation.warn(error),
            }
        }
        Ok(refreshed)
    }

    /// Archives what is new in one session, if that is quick.
    pub fn refresh_session(&self, name: &SessionName) -> Result<()> {
        let Some(source) = self.view().source(name)? else { return Ok(()) };
        let stored = match self.view().store()? {
            Some(store) => store.stored(name)?,
            None => None,
        };
        let file = source
            .transcript
            .as_ref()
            .and_then(|found| found.file_metadata())
            .map(|(file, _)| file);
        if stored.as_ref().is_some_and(|stored| crate::catalog::is_current(stored, file))
            || crate::catalog::unread_bytes(stored.as_ref(), file.unwrap_or_default())
                > crate::source::MAX_CATCH_UP_BYTES
            || self.view().invocation.config.refresh.is_zero()
        {
            return Ok(());
        }
        let Some(store) = self.store_to_refresh()? else { return Ok(()) };
        let forgotten = self.view().forgotten()?;
        let triage = self.view().triage(&forgotten, None)?;
        if let Some(transcript) = &source.transcript
            && triage.excludes(transcript, &segue_agents::read_header(transcript)?)
        {
            return Ok(());
        }
        let pace = Pace {
            goes_on: &|_| false,
            is_hurried: true,
            is_recent: self.view().is_agent_waiting(),
            is_thorough: false,
        };
        let ingest = Ingest { store: &store, triage: &triage, pace: &pace };
        match ingest.run(name, source.transcript.as_ref(), stored) {
            Err(error @ Error::Store { cause: StoreError::Damaged(_), .. }) => Err(error),
            // Whatever else goes wrong, the transcript is there to be read or to say why not.
            _ => Ok(()),
        }
    }
}

impl View {
    pub fn triage<'a>(
        &'a self,
        forgotten: &'a foldhash::HashSet<SessionName>,
        here: Option<&'a Checkout>,
    ) -> Result<Triage<'a>> {
        let (transcripts, store) = (self.transcripts(), self.store()?);
        let is_known = move |name: &SessionName| {
            transcripts.binary_search_by_key(&name, |found| &found.name).is_ok()
                || store.as_ref().is_some_and(|store| matches!(store.archived(name), Ok(Some(_))))
        };
        let mut triage = Triage::new(
            &self.invocation.environment,
            &self.invocation.config.exclude,
            forgotten,
            is_known,
            here,
        );
        triage.is_strict = self.is_confined();
        Ok(triage)
    }

    /// The archive follows a transcript that was rewritten, and may have held the only copy of the rest.
    pub fn note_if_shortened(&self, before: Option<&StoredSession>, after: &StoredSession) {
        let is_rewritten = |before: &&StoredSession| {
            after.source.at_end
                && after.source.file_metadata.size < before.source.file_metadata.size
        };
        let before = before.filter(is_rewritten).map_or(0, |before| before.extent.events);
        if after.extent.events < before {
            self.invocation.warn(format!(
                "the transcript of {} was rewritten, and the archive now has {} of it where it had {before}",
                self.short_name(&after.name),
                counted(after.extent.events as usize, "event")
            ));
        }
    }

    /// What a refresh has left, which is also given as a warning.
    pub fn unread(&self, catalog: &Catalog, refresh: &Refresh<'_>) -> Result<Unread> {
        let is_left = |entry: &&Entry| {
            entry.transcript.is_some() && !entry.is_current() && refresh.wants(entry)
        };
        let mut left: Vec<&Entry> = catalog.entries.iter().filter(is_left).collect();
        left.sort_by_key(|entry| Reverse(entry.modified));
        if let Some(newest) = left.first() {
            let all = if refresh.here.is_none() { " --all" } else { "" };
            self.invocation.warn(format!(
                "{} not yet read, the newest of them {}; `segue scan{all}` reads the rest",
                counted(left.len(), "transcript"),
                self.short_name(&newest.name)
            ));
        }
        left.extend(self.partly_archived(catalog, refresh)?);
        left.sort_by_key(|entry| Reverse(entry.modified));
        Ok(Unread {
            transcripts: left.len(),
            sessions: left.iter().take(MAX_NAMED).map(|entry| entry.name.clone()).collect(),
        })
    }

    /// The wanted sessions whose transcripts went before all of them was archived. It warns of them.
    fn partly_archived<'c>(
        &self,
        catalog: &'c Catalog,
        refresh: &Refresh<'_>,
    ) -> Result<Vec<&'c Entry>> {
        let mut partial: Vec<&Entry> = catalog
            .entries
            .iter()
            .filter(|entry| entry.is_partial() && refresh.covers(entry))
            .collect();
        if !partial.is_empty() {
            let boundary = self.boundary(catalog, refresh.here)?;
            partial.retain(|entry| boundary.holds(entry));
        }
        if let Some(newest) = partial.iter().max_by_key(|entry| entry.modified) {
            self.invocation.warn(format!(
                "only the start of {} was archived before the transcript went, the newest being {}",
                counted(partial.len(), "session"),
                self.short_name(&newest.name)
            ));
        }
        Ok(partial)
    }
}

struct Done {
    entries: Vec<(usize, Result<Ingested>)>,
    bytes: u64,
}
