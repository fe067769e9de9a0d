//! One session's events, from its transcript or from the archive. What follows need not know which.

use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;

use segue_agents::Transcript;
use segue_handoff::{Facts, Fold, Remark};
use segue_repo::Checkout;
use segue_session::text::counted;
use segue_session::{Event, Header, Line, LineRange, ParseResult, Redacted, SessionName, Sink};
use segue_store::{Archived, Error as StoreError, File, Store, StoredSession};

use crate::archive::{fold_of, follower_after};
use crate::{Error, Result, Session, View};

/// A transcript with more than this to catch up on is read directly, which is quicker than storing it.
pub(crate) const MAX_CATCH_UP_BYTES: u64 = 2 << 20;

/// A handle on one session's events. The archive is used only if it has all that the transcript has.
#[derive(Clone)]
pub struct Source {
    pub name: SessionName,
    /// `None` if it is gone.
    pub transcript: Option<Transcript>,
    /// The archived session, if that has all that the transcript has.
    archive: Option<(Arc<Store>, Archived)>,
    /// What the archive has of it otherwise.
    outdated: Option<Outdated>,
}

/// An archived session whose transcript has changed since.
#[derive(Clone)]
struct Outdated {
    store: Arc<Store>,
    stored: StoredSession,
    /// The transcript seems to have grown by only a little.
    lacks_little: bool,
}

impl View {
    /// Like [`source`](Self::source), for a caller who asks for permission itself.
    pub(crate) fn unchecked_source(&self, name: &SessionName) -> Result<Option<Source>> {
        let Some(session) = self.find(name)? else { return Ok(None) };
        Ok(Some(self.open(&session)?))
    }

    /// The session in this file. It is not archived, but the archive is used if it has this very file.
    pub(crate) fn source_at(&self, transcript: Transcript) -> Result<Source> {
        let source = self.open(&self.find_in(transcript.clone())?)?;
        Ok(if source.transcript.is_some() { source } else { Source::of_transcript(transcript) })
    }

    pub(crate) fn open(&self, session: &Session) -> Result<Source> {
        let mut source = Source {
            name: session.name.clone(),
            transcript: session.transcript.clone(),
            archive: None,
            outdated: None,
        };
        let Some(stored) = &session.stored else { return Ok(source) };
        let store = self.store_of(stored.id)?;
        if session.unread_transcript().is_none() {
            let archived = store.archived(&session.name)?.ok_or(StoreError::WriteConflict)?;
            source.archive = Some((store, archived));
        } else {
            let lacks_little = session.unread_bytes() <= MAX_CATCH_UP_BYTES;
            source.outdated = Some(Outdated { store, stored: (**stored).clone(), lacks_little });
        }
        Ok(source)
    }

    /// Says so if the session is read from the archive because it has to be.
    pub fn warn_if_gone(&self, source: &Source) {
        if source.transcript.is_none() && !source.is_carried() {
            let name = self.short_name(&source.name);
            self.invocation
                .warn(format!("the transcript of {name} is gone; this is from the archive"));
        }
    }
}

impl Source {
    pub(crate) fn of_transcript(transcript: Transcript) -> Self {
        Self {
            name: transcript.name.clone(),
            transcript: Some(transcript),
            archive: None,
            outdated: None,
        }
    }

    /// Another session of the same agent whose transcript lies near this one's, as in a folder of copies.
    pub(crate) fn neighbour(&self, name: &SessionName) -> Option<Self> {
        let found = self.transcript.as_ref()?.neighbour(name.id())?;
        if found.name == *name { Some(Self::of_transcript(found)) } else { None }
    }

    /// Passes on every event, until the sink stops it.
    pub fn read(&self, sink: &mut dyn Sink) -> Result<ParseResult> {
        self.read_from(Line(0), sink)
    }

    /// Like [`read`](Self::read), but may leave out events before this line.
    pub fn read_from(&self, line: Line, sink: &mut dyn Sink) -> Result<ParseResult> {
        let Some((store, Archived { stored, parsed })) = &self.archive else {
            return self.read_transcript(sink);
        };
        store.read(stored, store.event_before(stored, line, 0)?, sink)?;
        Ok(parsed.clone())
    }

    /// Passes on events that may lack their text, from at least `before` lines with events before this one.
    /// What it returns is whole only if the sink goes on to the end, or [`is_archive`](Self::is_archive).
    pub fn skim(&self, line: Line, before: usize, sink: &mut dyn Sink) -> Result<ParseResult> {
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

    /// Passes on the wanted events on these lines, redacted, until the sink stops it. The others are
    /// not redacted, and nor are those that the archive has by today's rules already.
    pub fn read_redacted(
        &self,
        lines: LineRange,
        is_wanted: impl Fn(&Event<'_>) -> bool,
        mut sink: impl FnMut(Redacted<Event<'_>>) -> ControlFlow<()>,
    ) -> Result<ParseResult> {
        self.read_from(lines.first, &mut |event: Event<'_>| {
            if event.line > lines.last {
                return ControlFlow::Break(());
            }
            if event.line < lines.first || !is_wanted(&event) {
                return ControlFlow::Continue(());
            }
            sink(match &self.archive {
                Some((_, archived)) => archived.stored.redacted(event),
                None => Redacted::new(event),
            })
        })
    }

    /// Passes on every live event, redacted. A transcript is read twice for that.
    pub fn read_live(&self, mut sink: impl FnMut(Redacted<Event<'_>>)) -> Result<()> {
        let branch = match &self.archive {
            Some((_, archived)) => archived.parsed.branch.clone(),
            None => self.read(&mut |_: Event<'_>| ControlFlow::Continue(()))?.branch,
        };
        let is_live = |event: &Event<'_>| branch.is_live(event.line);
        self.read_redacted(LineRange::ALL, is_live, |event| {
            sink(event);
            ControlFlow::Continue(())
        })?;
        Ok(())
    }

    /// The facts of its live events, with nothing withheld. A `focus` changes what the fold keeps, so then
    /// no stored one is used.
    pub(crate) fn facts(&self, focus: Option<&str>) -> Result<(Facts, ParseResult)> {
        if focus.is_none()
            && let Some((store, Archived { stored, parsed })) = &self.archive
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
        let (Some(Outdated { store, stored, lacks_little: true }), Some(transcript)) =
            (&self.outdated, &self.transcript)
        else {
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
        let stretch = fold.read_on(|sink| follower.read(u64::MAX, sink))?;
        Ok(Some((fold, stretch.parsed)))
    }

    pub fn last_line(&self) -> Result<Line> {
        match &self.archive {
            Some((_, archived)) => Ok(archived.parsed.last_line),
            None => Ok(self.facts(None)?.1.last_line),
        }
    }

    /// Its header, with at least the session's id, folder, parent and starting time.
    pub fn header(&self) -> Result<Header> {
        match (&self.archive, &self.transcript) {
            (Some((_, archived)), _) => Ok(archived.parsed.header.clone()),
            (None, Some(transcript)) => Ok(segue_agents::read_header(transcript)?),
            (None, None) => Ok(Header::default()),
        }
    }

    /// Where it started, as that was when it was archived.
    pub fn checkout(&self) -> Option<Checkout> {
        let (store, archived) = self.archive.as_ref()?;
        store.checkout(archived.stored.checkout?).ok()?
    }

    /// The files that it changed, with the repositories that they were in. Empty if it is not archived.
    pub fn archived_files(&self) -> Result<Vec<File>> {
        match &self.archive {
            Some((store, archived)) => Ok(store.files(archived.stored.id)?),
            None => Ok(Vec::new()),
        }
    }

    /// Where its transcript is or was. Empty if it came from another machine.
    pub fn path(&self) -> &Path {
        match (&self.transcript, &self.archive) {
            (Some(transcript), _) => &transcript.path,
            (None, Some((_, archived))) => &archived.stored.source.path,
            (None, None) => Path::new(""),
        }
    }

    /// Whether it came by a sync or in a pack.
    pub fn is_carried(&self) -> bool {
        self.archive.as_ref().is_some_and(|(_, archived)| archived.stored.source.is_carried())
    }

    /// Only the start of the session can be read.
    pub fn is_partial(&self) -> bool {
        self.archive.as_ref().is_some_and(|(_, archived)| archived.stored.source.is_partial())
    }

    /// The machine that it came from, if it came by a sync.
    pub fn machine(&self) -> Option<&str> {
        self.archive.as_ref()?.1.stored.source.machine.as_deref()
    }

    /// What a reader of its handoff must know of where it comes from. `parsed` is its own.
    pub fn remarks(&self, parsed: &ParseResult) -> Vec<Remark> {
        let mut remarks = Vec::from_iter(self.machine().map(|name| Remark::RanOn(name.into())));
        if self.is_partial() {
            remarks.push(Remark::Partial);
        }
        // A handoff from the transcript is still right if the archive cannot be read.
        if let Ok(Some(lines)) = self.lost_end(parsed) {
            remarks.push(Remark::LostEnd(lines));
        }
        remarks
    }

    /// What the archive has of its session, up to date or not. A file from elsewhere that only shares
    /// the session's name has nothing there.
    pub(crate) fn stored(&self) -> Result<Option<(&Store, &StoredSession)>> {
        if let Some((store, archived)) = &self.archive {
            return Ok(Some((store, &archived.stored)));
        }
        let Some(Outdated { store, stored, .. }) = &self.outdated else { return Ok(None) };
        let cwd = &stored.metadata.cwd;
        let is_own =
            stored.source.path == self.path() || (cwd.is_some() && *cwd == self.header()?.cwd);
        Ok(if is_own { Some((store, stored)) } else { None })
    }

    /// Whether its events come from the archive, and not from its transcript.
    pub fn is_archive(&self) -> bool {
        self.archive.is_some()
    }

    fn read_transcript(&self, sink: &mut dyn Sink) -> Result<ParseResult> {
        let transcript =
            self.transcript.as_ref().ok_or_else(|| Error::NoSuchSession(self.name.to_string()))?;
        Ok(segue_agents::read(transcript, sink)?)
    }
}

/// The error for a session that holds no request or reply, with the likely cause.
pub fn no_conversation(session: &str, parsed: &ParseResult) -> Error {
    let types: Vec<&str> =
        parsed.diagnostics.unfamiliar.keys().map(String::as_str).take(5).collect();
    let cause = match parsed.last_line.0 {
        0 => "its file is empty".to_owned(),
        _ if !types.is_empty() => {
            format!("its format may be new, with records of type {}", types.join(", "))
        }
        lines => format!("no request or reply is in its {}", counted(lines as usize, "line")),
    };
    Error::NoConversation { session: session.to_owned(), cause }
}
