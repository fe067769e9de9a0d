//! Reads what is new in one transcript into a store, a batch at a time.

use std::ops::ControlFlow;
use std::path::Path;

use foldhash::HashMap;
use segue_agents::{Follower, READER_VERSION, Transcript};
use segue_handoff::{DIGEST_VERSION, Facts, Fold, title_of};
use segue_repo::Checkout;
use segue_session::{
    Event, FileMetadata, Header, NO_BRANCH, ParseResult, REDACTION_VERSION, SessionName, Sink,
    paths,
};
use segue_store::{
    Batch, Error as StoreError, File, LastRead, SessionMetadata, SessionUpdate, Store,
    StoredSession, UNARCHIVED_REST,
};

use super::folding::{Folded, fold_of};
use crate::titles::Planning;
use crate::{Error, Result, Skip, Triage};

/// A session that was stored with other versions is read again.
pub const VERSIONS: i64 =
    (READER_VERSION as i64) << 32 | (DIGEST_VERSION as i64) << 16 | REDACTION_VERSION as i64;

/// How much of a transcript goes into one transaction, at least.
const BATCH_BYTES: u64 = 4 << 20;

/// A second reading keeps nothing unless it ends, so one of a transcript up to this size runs past its deadline.
const MAX_OVERRUN_BYTES: u64 = 64 << 20;

/// What a session says of itself when its transcript was damaged after it was archived.
const KEPT: &str = "its transcript as it is now, which lacks what was archived from it";

pub struct Ingest<'a> {
    pub store: &'a Store,
    pub triage: &'a Triage<'a>,
    pub pace: &'a Pace<'a>,
}

pub struct Pace<'a> {
    /// Told how many bytes were read after each batch, and says whether to go on.
    pub goes_on: &'a (dyn Fn(u64) -> bool + Sync),
    /// No batch may take long.
    pub is_hurried: bool,
    /// The session is at work, or was lately, so hooks will soon read it.
    pub is_recent: bool,
    /// Compare all of a file with what was read from it, however long it is.
    pub is_thorough: bool,
}

impl Pace<'_> {
    pub const WHOLE: Pace<'static> =
        Pace { goes_on: &|_| true, is_hurried: false, is_recent: false, is_thorough: false };
}

pub enum Ingested {
    /// Up to its end, unless the pace broke it off.
    StoredSession(Box<StoredSession>),
    Passed(Skip),
    /// It has to be read again from its start, and there was no time for all of it. Nothing was stored.
    Postponed,
}

impl Ingest<'_> {
    /// With no transcript, it redacts and digests the archived events again.
    pub fn run(
        &self,
        name: &SessionName,
        transcript: Option<&Transcript>,
        mut stored: Option<StoredSession>,
    ) -> Result<Ingested> {
        loop {
            let done = match (transcript, &stored) {
                (Some(transcript), _) => self.read(transcript, stored.take()),
                (None, Some(stored)) => self.rewrite(
                    stored,
                    LastRead { versions: VERSIONS, ..stored.source.clone() },
                    None,
                ),
                (None, None) => return Ok(Ingested::Passed(Skip::Excluded)),
            };
            if !matches!(done, Err(Error::Store { cause: StoreError::WriteConflict, .. })) {
                return done;
            }
            // Another process got a batch in first, so this one goes on from there.
            if self.store.forgotten()?.contains(name) {
                return Ok(Ingested::Passed(Skip::Excluded));
            }
            stored = self.store.archived(name)?.map(|archived| archived.stored);
            let is_done = |stored: &StoredSession| {
                crate::session::is_current(
                    stored,
                    transcript
                        .and_then(Transcript::file_metadata)
                        .map(|(file_metadata, _)| file_metadata),
                )
            };
            if let Some(stored) =
                stored.take_if(|stored| is_done(stored) || !(self.pace.goes_on)(0))
            {
                return Ok(Ingested::StoredSession(Box::new(stored)));
            }
        }
    }

    fn read(&self, transcript: &Transcript, mut stored: Option<StoredSession>) -> Result<Ingested> {
        // Taken first, so that whatever is written during the reading counts as new next time.
        let file_metadata = transcript.file_metadata().unwrap_or_default().0;
        let source = |at_end| LastRead {
            path: transcript.path.clone(),
            file_metadata,
            at_end,
            versions: VERSIONS,
            machine: None,
        };
        let resumed = match &stored {
            Some(stored) => follower_after(
                self.store,
                stored,
                transcript,
                file_metadata,
                self.pace.is_thorough,
            )?,
            None => None,
        };
        let mut append_to = stored.clone().filter(|_| resumed.is_some());
        let is_replacement = stored.is_some() && resumed.is_none();
        if is_replacement && self.pace.is_hurried && file_metadata.size > BATCH_BYTES {
            return Ok(Ingested::Postponed);
        }
        let mut follower = resumed.unwrap_or_else(|| Follower::new(transcript));
        let mut folded = append_to
            .as_ref()
            .map_or_else(|| Ok(Folded::empty()), |stored| fold_of(self.store, stored))?;
        let mut done = follower.bytes_read();
        loop {
            let mut batch = append_to.as_ref().map_or_else(
                || Ok(Batch::afresh(stored.as_ref())),
                |stored| self.store.append(stored),
            )?;
            // Each batch stores the reader's whole state, so batches grow with the session.
            let bytes =
                if self.pace.is_hurried { BATCH_BYTES } else { (2 * BATCH_BYTES).max(done / 8) };
            let mut stretch = follower.read(bytes, &mut into(&mut batch, &mut folded))?;
            // The archive may hold the only copy, so what replaces it goes in whole, in one transaction.
            while is_replacement && !stretch.at_end {
                let read =
                    stretch.parsed.bytes - std::mem::replace(&mut done, stretch.parsed.bytes);
                let may_overrun = !self.pace.is_hurried && file_metadata.size <= MAX_OVERRUN_BYTES;
                if !(self.pace.goes_on)(read) && !may_overrun {
                    return Ok(Ingested::Postponed);
                }
                stretch = follower.read(bytes, &mut into(&mut batch, &mut folded))?;
            }
            // A long session's fold is most of the memory, so no more than two copies are held at a time.
            let keep =
                |folded: &mut Folded| folded.keep_if_due(batch.extent().bytes, self.pace.is_recent);
            let (last_fold, state) = match stretch.at_end {
                true => (Some(keep(&mut folded)), std::mem::take(&mut folded.fold)),
                false => (None, folded.fold.clone()),
            };
            let (facts, title) =
                self.finish(state, &stretch.parsed, &transcript.name, Some(transcript));
            if let Some(stored) = stored.as_ref().filter(|_| append_to.is_none())
                && self.would_lose(stored, &stretch.parsed, facts.ending().is_none())?
            {
                return self.rewrite(stored, source(true), Some(KEPT));
            }
            let read = stretch.parsed.bytes - std::mem::replace(&mut done, stretch.parsed.bytes);
            let summary = self.summary(
                &transcript.name,
                source(stretch.at_end),
                stretch.parsed,
                (&facts, title),
                stored.as_ref(),
            )?;
            drop(facts);
            if let Some(passed) = self.triage.after_reading(&summary) {
                // What was stored before it went where it is excluded stays hidden without its transcript.
                if let Some(stored) = &stored {
                    self.store.set_files(stored, &summary.files)?;
                }
                return Ok(Ingested::Passed(passed));
            }
            let fold = last_fold.unwrap_or_else(|| keep(&mut folded));
            let committed = self
                .store
                .commit(batch, SessionUpdate { cursor: follower.cursor(), fold, ..summary })?;
            if !(self.pace.goes_on)(read) || stretch.at_end {
                return Ok(Ingested::StoredSession(Box::new(committed)));
            }
            (stored, append_to) = (Some(committed.clone()), Some(committed));
        }
    }

    /// Whether the transcript was emptied, or has lost an earlier file, since it was archived.
    fn would_lose(
        &self,
        stored: &StoredSession,
        parsed: &ParseResult,
        is_empty: bool,
    ) -> Result<bool> {
        let gaps = |parsed: &ParseResult| {
            parsed
                .diagnostics
                .gaps
                .iter()
                .filter(|gap| ![KEPT, UNARCHIVED_REST].contains(&gap.as_str()))
                .count()
        };
        let has_new_gap = gaps(parsed) > 0
            && self
                .store
                .archived(&stored.name)?
                .is_some_and(|archived| gaps(&archived.parsed) == 0);
        Ok(stored.metadata.ending.is_some() && (is_empty || has_new_gap))
    }

    /// Stores the archived events again, as this version of segue would have.
    fn rewrite(
        &self,
        stored: &StoredSession,
        source: LastRead,
        gap: Option<&str>,
    ) -> Result<Ingested> {
        let mut parsed =
            self.store.archived(&stored.name)?.ok_or(StoreError::WriteConflict)?.parsed;
        let gaps = &mut parsed.diagnostics.gaps;
        gaps.extend(gap.filter(|gap| gaps.iter().all(|known| known != gap)).map(str::to_owned));
        let (mut batch, mut folded) = (Batch::afresh(Some(stored)), Folded::empty());
        self.store.read(stored, 0, &mut into(&mut batch, &mut folded))?;
        let summary =
            self.summary_of_whole((&stored.name, Some(stored)), source, parsed, (&batch, folded))?;
        let done = self.store.commit(batch, summary)?;
        (self.pace.goes_on)(stored.extent.bytes);
        Ok(Ingested::StoredSession(Box::new(done)))
    }

    /// For a session that is stored in one transaction.
    pub(super) fn summary_of_whole(
        &self,
        (name, known): (&SessionName, Option<&StoredSession>),
        source: LastRead,
        parsed: ParseResult,
        (batch, mut folded): (&Batch, Folded),
    ) -> Result<SessionUpdate> {
        let fold = folded.keep_if_due(batch.extent().bytes, self.pace.is_recent);
        let (facts, title) = self.finish(folded.fold, &parsed, name, None);
        let is_partial = parsed.diagnostics.gaps.iter().any(|gap| gap == UNARCHIVED_REST);
        let source = LastRead { at_end: source.at_end || !is_partial, ..source };
        Ok(SessionUpdate { fold, ..self.summary(name, source, parsed, (&facts, title), known)? })
    }

    /// The live facts, and the title.
    fn finish(
        &self,
        fold: Fold,
        parsed: &ParseResult,
        name: &SessionName,
        transcript: Option<&Transcript>,
    ) -> (Facts, Option<String>) {
        let ParseResult { header, branch, .. } = parsed;
        let planning = Planning { store: Some(self.store), triage: self.triage, header };
        let inherited = |id: &str| planning.title(&SessionName::new(name.agent(), id), transcript);
        let title = fold.title(header, branch, &inherited);
        (fold.finish(branch), title)
    }

    /// With no cursor and no fold.
    fn summary(
        &self,
        name: &SessionName,
        source: LastRead,
        mut parsed: ParseResult,
        (facts, title): (&Facts, Option<String>),
        stored: Option<&StoredSession>,
    ) -> Result<SessionUpdate> {
        parsed.header = parsed.header.cleaned();
        // A repository that was moved or removed is known only by what was seen of it before.
        let stored = stored.filter(|stored| stored.metadata.cwd == parsed.header.cwd);
        let known = stored
            .and_then(|stored| stored.checkout)
            .map(|id| self.store.checkout(id))
            .transpose()?;
        let checkout = known
            .flatten()
            .filter(Checkout::is_repository)
            .or_else(|| self.triage.home(&parsed.header));
        let known =
            stored.map(|stored| self.store.files(stored.id)).transpose()?.unwrap_or_default();
        let metadata = metadata(&parsed.header, Some(facts));
        Ok(SessionUpdate {
            name: name.clone(),
            source,
            metadata: SessionMetadata { title, ..metadata },
            checkout,
            files: self.files(&parsed.header, facts, known),
            fixes: facts.fixes(),
            parsed,
            cursor: Vec::new(),
            fold: None,
        })
    }

    fn files(&self, header: &Header, facts: &Facts, known: Vec<File>) -> Vec<File> {
        let mut known: HashMap<String, File> =
            known.into_iter().map(|file| (file.path.clone(), file)).collect();
        let mut paths: Vec<&str> = facts.edits().map(|edit| edit.path).collect();
        paths.sort_unstable();
        paths.dedup();
        let cwd = header.cwd.as_deref().unwrap_or_default();
        let mut paths: Vec<String> = paths.into_iter().map(|path| paths::join(cwd, path)).collect();
        paths.sort_unstable();
        paths.dedup();
        let locate = |path: String| {
            let checkout = Path::new(&path)
                .parent()
                .map(|folder| self.triage.checkout(folder))
                .filter(Checkout::is_repository);
            let within = checkout
                .and_then(|checkout| Some((checkout.relative(Path::new(&path))?, checkout)));
            File { path, within: within.map(|(relative, checkout)| (checkout, relative)) }
        };
        // Moving to a folder makes the session that project's too, as changing a file there does.
        paths.extend(header.moved_to.as_ref().map(|folder| paths::join(folder, ".git")));
        paths.into_iter().map(|path| known.remove(&path).unwrap_or_else(|| locate(path))).collect()
    }
}

/// A follower that goes on where the archive ends. `None` if the transcript no longer begins as it did,
/// or was read by other versions. `now` is its stamp. Unless `is_thorough`, a file that has only grown is compared at its ends.
pub fn follower_after<'a>(
    store: &Store,
    stored: &StoredSession,
    transcript: &'a Transcript,
    now: FileMetadata,
    is_thorough: bool,
) -> segue_store::Result<Option<Follower<'a>>> {
    if stored.source.versions != VERSIONS {
        return Ok(None);
    }
    let then = stored.source.file_metadata;
    let has_only_grown = then == now || (then.inode == now.inode && then.size < now.size);
    Ok(Follower::resume(transcript, &store.cursor(stored)?, has_only_grown && !is_thorough))
}

/// Nothing reaches the batch or the fold before it is redacted.
pub(super) fn into<'a>(
    batch: &'a mut Batch,
    folded: &'a mut Folded,
) -> impl FnMut(Event<'_>) -> ControlFlow<()> + 'a {
    |event| {
        let event = event.cleaned();
        batch.push(&event);
        folded.fold.event(event)
    }
}

/// `header` must be clean.
pub fn metadata(header: &Header, facts: Option<&Facts>) -> SessionMetadata {
    let recorded =
        header.git_branch.as_ref().map(|(name, _)| &**name).filter(|name| *name != NO_BRANCH);
    let last = facts.map_or(recorded, |facts| facts.last_branch(header).map(|(name, _)| name));
    let mut branches = vec![last.unwrap_or_default()];
    let earlier =
        recorded.into_iter().chain(header.earlier_git_branches.iter().map(|name| &**name));
    for name in earlier.chain(facts.into_iter().flat_map(Facts::git_branches)) {
        branches.extend((!branches.contains(&name)).then_some(name));
    }
    SessionMetadata {
        cwd: header.cwd.clone(),
        title: header.title.as_deref().and_then(title_of),
        git_branches: branches
            .iter()
            .map(|name| name.replace('\n', " "))
            .collect::<Vec<_>>()
            .join("\n"),
        started: header.started,
        updated: header.updated,
        ending: facts.and_then(Facts::ending),
        scripted: header.scripted,
        parent: header.parent.clone(),
        origin: header.origin.clone(),
        forked: header.forked,
        only_imported: header.only_imported,
        has_links: facts.is_some_and(|facts| !facts.links().is_empty()),
    }
}
