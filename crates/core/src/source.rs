//! One session's events, from its transcript or from the archive. What follows need not know which.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use segue_agents::Transcript;
use segue_handoff::{Facts, Fold, Remark};
use segue_repo::Checkout;
use segue_session::{Event, Header, Line, ParseResult, SessionName, Sink};
use segue_store::{Archived, Error as StoreError, File, Store, StoredSession};

use crate::archive::{Ingest, Pace, VERSIONS, fold_of, follower_after};
use crate::catalog::{is_current, unread_bytes};
use crate::{Error, Face, Result, Segue};

/// A transcript with more than this to catch up on is read directly, which is quicker than storing it.
const MAX_CATCH_UP_BYTES: u64 = 2 << 20;

/// A hook reads a transcript smaller than this, and leaves storing it to the background process.
const QUICKLY_READ_BYTES: u64 = 2 << 20;

#[derive(Clone)]
pub(crate) struct Source {
    pub(crate) name: SessionName,
    /// `None` if it is gone.
    pub(crate) transcript: Option<Transcript>,
    /// Only if it has all that the transcript has.
    archive: Option<(Arc<Store>, Archived)>,
    /// The archive, if it lacks only a little of the transcript's end.
    start: Option<(Arc<Store>, StoredSession)>,
}

impl Segue {
    /// The session with this name, archived first if that is quick.
    pub(crate) fn source(&self, name: &SessionName) -> Result<Option<Source>> {
        self.source_archiving(name, if self.face == Face::Hook { QUICKLY_READ_BYTES } else { 0 })
    }

    /// Like [`source`](Self::source), but a transcript smaller than `least` is left unarchived.
    pub(crate) fn source_archiving(
        &self,
        name: &SessionName,
        least: u64,
    ) -> Result<Option<Source>> {
        let store = self.store()?;
        let archived = store.as_ref().map(|store| store.archived(name)).transpose()?.flatten();
        let found =
            self.transcripts().binary_search_by_key(&name, |transcript| &transcript.name).ok();
        let transcript = found.map(|index| self.transcripts()[index].clone());
        let transcript = transcript.or_else(|| self.stray(&archived.as_ref()?.stored));
        let file_metadata = transcript
            .as_ref()
            .and_then(Transcript::file_metadata)
            .map(|(file_metadata, _)| file_metadata);
        let stored = archived.as_ref().map(|archived| &archived.stored);
        let is_ready = stored.is_some_and(|stored| is_current(stored, file_metadata));
        if (stored.is_none() && file_metadata.is_none())
            || (stored.is_none() && self.forgotten()?.contains(name))
        {
            return Ok(None);
        }
        let mut source = Source {
            name: name.clone(),
            transcript: transcript.filter(|_| file_metadata.is_some()),
            archive: None,
            start: None,
        };
        let lacks_little =
            unread_bytes(stored, file_metadata.unwrap_or_default()) <= MAX_CATCH_UP_BYTES;
        if lacks_little && !is_ready {
            source.start = store.clone().zip(stored.cloned());
        }
        let is_quick =
            lacks_little && file_metadata.is_none_or(|file_metadata| file_metadata.size >= least);
        source.archive = match store.zip(archived) {
            Some(archive) if is_ready => Some(archive),
            archive => {
                let caught_up =
                    if is_quick && !self.config.refresh.is_zero() && !self.only_looks.get() {
                        self.catch_up(&source, archive.as_ref())?
                    } else {
                        None
                    };
                caught_up.or(archive.filter(|_| source.transcript.is_none()))
            }
        };
        Ok(Some(source))
    }

    /// The session in this file. It is not archived, but the archive is used if it has this very file.
    pub(crate) fn source_at(&self, transcript: Transcript) -> Result<Source> {
        let file_metadata =
            transcript.file_metadata().map(|(file_metadata, _)| file_metadata).unwrap_or_default();
        let store = self.store()?;
        let archived =
            store.as_ref().map(|store| store.archived(&transcript.name)).transpose()?.flatten();
        let archive = store
            .zip(archived)
            .filter(|(_, archived)| is_current(&archived.stored, Some(file_metadata)));
        Ok(Source {
            name: transcript.name.clone(),
            transcript: Some(transcript),
            archive,
            start: None,
        })
    }

    /// `None` if the store would not take all of it.
    fn catch_up(
        &self,
        source: &Source,
        archive: Option<&(Arc<Store>, Archived)>,
    ) -> Result<Option<(Arc<Store>, Archived)>> {
        let Some(store) = self.store_to_refresh()? else { return Ok(None) };
        let forgotten = self.forgotten()?;
        let triage = self.triage(&forgotten, None)?;
        if let Some(transcript) = &source.transcript
            && triage.excludes(transcript, &segue_agents::read_header(transcript)?)
        {
            return Ok(None);
        }
        let pace = Pace {
            goes_on: &|_| false,
            is_hurried: true,
            is_recent: self.face == Face::Hook,
            is_thorough: false,
        };
        let stored = archive.map(|(_, archived)| archived.stored.clone());
        let ingest = Ingest { store: &store, triage: &triage, pace: &pace };
        // Whatever else goes wrong, the transcript is there to be read or to say why not.
        if let Err(error @ Error::Store { cause: StoreError::Damaged(_), .. }) =
            ingest.run(&source.name, source.transcript.as_ref(), stored)
        {
            return Err(error);
        }
        let file_metadata = source
            .transcript
            .as_ref()
            .and_then(Transcript::file_metadata)
            .map(|(file_metadata, _)| file_metadata);
        let archived = store
            .archived(&source.name)?
            .filter(|archived| is_current(&archived.stored, file_metadata));
        if let Some(now) = &archived {
            self.note_if_shortened(archive.map(|(_, before)| &before.stored), &now.stored);
        }
        Ok(archived.map(|archived| (store, archived)))
    }

    /// Says so if the session is read from the archive because it has to be.
    pub(crate) fn note_if_gone(&self, source: &Source) {
        if source.transcript.is_none() && !source.is_carried() {
            self.warn(format!(
                "the transcript of {} is gone; this is from the archive",
                self.short_name(&source.name)
            ));
        }
    }
}

impl Source {
    pub(crate) fn of_transcript(transcript: Transcript) -> Self {
        Self {
            name: transcript.name.clone(),
            transcript: Some(transcript),
            archive: None,
            start: None,
        }
    }

    /// Another session of the same agent whose transcript lies near this one's, as in a folder of copies.
    pub(crate) fn neighbour(&self, name: &SessionName) -> Option<Self> {
        let found = self.transcript.as_ref()?.neighbour(name.id())?;
        if found.name == *name { Some(Self::of_transcript(found)) } else { None }
    }

    /// Passes on every event, until the sink stops it.
    pub(crate) fn read(&self, sink: &mut dyn Sink) -> Result<ParseResult> {
        self.read_from(Line(0), sink)
    }

    /// Like [`read`](Self::read), but may leave out events before this line.
    pub(crate) fn read_from(&self, line: Line, sink: &mut dyn Sink) -> Result<ParseResult> {
        let Some((store, Archived { stored, parsed })) = &self.archive else {
            return self.read_transcript(sink);
        };
        store.read(stored, store.event_before(stored, line, 0)?, sink)?;
        Ok(parsed.clone())
    }

    /// Passes on events that may lack their text, from at least `before` lines with events before this one.
    /// What it returns is whole only if the sink goes on to the end, or [`is_archive`](Self::is_archive).
    pub(crate) fn skim(
        &self,
        line: Line,
        before: usize,
        sink: &mut dyn Sink,
    ) -> Result<ParseResult> {
        let Some((store, Archived { stored, parsed })) = &self.archive else {
            return self.read_transcript(sink);
        };
        // One line can run over two blocks.
        store.skim(
            stored,
            store.event_before(stored, line, before.saturating_add(1).saturating_mul(2))?,
            sink,
        )?;
        Ok(parsed.clone())
    }

    /// Passes on every live event, redacted. A transcript is read twice for that.
    pub(crate) fn read_live(&self, mut sink: impl FnMut(Event<'_>)) -> Result<()> {
        let branch = match &self.archive {
            Some((_, archived)) => archived.parsed.branch.clone(),
            None => self.read(&mut |_: Event<'_>| ControlFlow::Continue(()))?.branch,
        };
        let mut live = |event: Event<'_>| {
            if branch.is_live(event.line) {
                sink(if self.is_clean() { event } else { event.cleaned() });
            }
            ControlFlow::Continue(())
        };
        self.read(&mut live).map(drop)
    }

    pub(crate) fn facts(&self, focus: Option<&str>) -> Result<(Facts, ParseResult)> {
        if let Some((store, Archived { stored, parsed })) =
            self.archive.as_ref().filter(|_| focus.is_none())
        {
            return Ok((fold_of(store, stored)?.fold.finish(&parsed.branch), parsed.clone()));
        }
        let resumed = if focus.is_none() { self.resumed_fold()? } else { None };
        let (fold, parsed) = match resumed {
            Some(resumed) => resumed,
            None => Fold::read(focus, |sink| self.read(sink))?,
        };
        Ok((fold.finish(&parsed.branch), parsed))
    }

    /// The archive's fold, taken on through the rest of the transcript. Nothing is stored.
    /// `None` if the transcript does not go on from what is archived, or another process has archived more.
    fn resumed_fold(&self) -> Result<Option<(Fold, ParseResult)>> {
        let (Some((store, stored)), Some(transcript)) = (&self.start, &self.transcript) else {
            return Ok(None);
        };
        let (file_metadata, _) = transcript.file_metadata().unwrap_or_default();
        let load = || -> segue_store::Result<_> {
            let Some(follower) = follower_after(store, stored, transcript, file_metadata, false)?
            else {
                return Ok(None);
            };
            Ok(Some((follower, fold_of(store, stored)?.fold)))
        };
        let (mut follower, mut fold) = match load() {
            Ok(Some(resumed)) => resumed,
            Ok(None) | Err(StoreError::WriteConflict) => return Ok(None),
            Err(error) => return Err(error.into()),
        };
        let stretch = follower.read(u64::MAX, &mut fold)?;
        Ok(Some((fold, stretch.parsed)))
    }

    pub(crate) fn last_line(&self) -> Result<Line> {
        match &self.archive {
            Some((_, archived)) => Ok(archived.parsed.last_line),
            None => Ok(self.facts(None)?.1.last_line),
        }
    }

    /// At least the session's id, folder, parent and starting time.
    pub(crate) fn header(&self) -> Result<Header> {
        match (&self.archive, &self.transcript) {
            (Some((_, archived)), _) => Ok(archived.parsed.header.clone()),
            (None, transcript) => Ok(transcript
                .as_ref()
                .map(segue_agents::read_header)
                .transpose()?
                .unwrap_or_default()),
        }
    }

    /// Where it started, as that was when it was archived.
    pub(crate) fn checkout(&self) -> Option<Checkout> {
        let (store, archived) = self.archive.as_ref()?;
        store.checkout(archived.stored.checkout?).ok()?
    }

    /// The files that it changed, with the repositories that they were in. Empty if it is not archived.
    pub(crate) fn archived_files(&self) -> Result<Vec<File>> {
        match &self.archive {
            Some((store, archived)) => Ok(store.files(archived.stored.id)?),
            None => Ok(Vec::new()),
        }
    }

    pub(crate) fn path(&self) -> &Path {
        let archived = || {
            self.archive
                .as_ref()
                .map_or(Path::new(""), |(_, archived)| &archived.stored.source.path)
        };
        self.transcript.as_ref().map_or_else(archived, |transcript| &transcript.path)
    }

    pub(crate) fn is_carried(&self) -> bool {
        self.archive.as_ref().is_some_and(|(_, archived)| archived.stored.source.is_carried())
    }

    /// Only the start of the session can be read.
    pub(crate) fn is_partial(&self) -> bool {
        self.archive.as_ref().is_some_and(|(_, archived)| archived.stored.source.is_partial())
    }

    /// `None` unless it came by a sync.
    pub(crate) fn machine(&self) -> Option<&str> {
        self.archive.as_ref()?.1.stored.source.machine.as_deref()
    }

    /// What a reader of its handoff must know of where it comes from.
    pub(crate) fn remarks(&self) -> Vec<Remark> {
        let mut remarks = Vec::from_iter(self.machine().map(|name| Remark::RanOn(name.into())));
        if self.is_partial() {
            remarks.push(Remark::Partial);
        }
        remarks
    }

    pub(crate) fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    /// Whether its events have been redacted by today's rules.
    pub(crate) fn is_clean(&self) -> bool {
        self.archive
            .as_ref()
            .is_some_and(|(_, archived)| archived.stored.source.versions == VERSIONS)
    }

    fn read_transcript(&self, sink: &mut dyn Sink) -> Result<ParseResult> {
        let transcript =
            self.transcript.as_ref().ok_or_else(|| Error::NoSuchSession(self.name.to_string()))?;
        Ok(segue_agents::read(transcript, sink)?)
    }
}
