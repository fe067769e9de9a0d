//! What the archive has of earlier versions of a transcript.
//!
//! That is its superseded events. But a transcript that was rewritten may be read directly before the
//! archive has caught up, and then it is also those of the published generation that the transcript lacks.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use segue_session::text::counted;
use segue_session::{Event, Line, LineRange, ParseResult, Redacted, covers};
use segue_store::{Error as StoreError, Store, StoredSession};

use crate::archive::follower_after;
use crate::{Result, Source, View};

/// How much archived text is fetched at a time, to be compared with a transcript.
const FETCH_BYTES: usize = 1 << 20;

/// How a source stands to the published generation of its session.
#[derive(PartialEq)]
enum Agreement {
    /// It begins with that one's events.
    Continues,
    /// It was rewritten, or an older segue read it.
    Differs,
    /// Another process is archiving it.
    Unknown,
}

impl View {
    /// Warns if a refresh has found that a transcript lost events.
    pub(crate) fn warn_if_shortened(&self, before: Option<&StoredSession>, after: &StoredSession) {
        // A newer reader may find fewer events in the same file.
        if let Some(before) = before
            && after.extent.events < before.extent.events
            && after.source.file_metadata != before.source.file_metadata
            && after.source.file_metadata.size <= before.source.file_metadata.size
        {
            self.invocation.warn(format!(
                "the transcript of {} was rewritten, and now has {} where it had {}; the archive keeps the rest",
                self.short_name(&after.name),
                counted(after.extent.events as usize, "event"),
                before.extent.events
            ));
        }
    }
}

impl Source {
    /// The `wanted` events on these lines that the session once had and this source does not. They are
    /// in order of line.
    pub fn superseded(
        &self,
        lines: LineRange,
        wanted: &dyn Fn(&Event<'_>) -> bool,
    ) -> Result<Vec<Redacted<Event<'static>>>> {
        let Some((store, stored)) = self.stored()? else { return Ok(Vec::new()) };
        let mut found = Candidates { stored, lines, wanted, by_line: BTreeMap::new() };
        store.read_superseded(stored, lines, |event| {
            found.add(event);
            ControlFlow::Continue(())
        })?;
        if !self.is_archive() {
            let mut unfetched = stored.extent.events;
            if self.agreement(store, stored)? != Agreement::Continues {
                unfetched = store.event_before(stored, lines.first, 0)?;
            }
            found.drop_covered(self, Published { store, stored, unfetched })?;
        }
        Ok(found.by_line.into_values().flatten().collect())
    }

    /// The lines past this source's end that the archive has. `parsed` is the source's.
    pub(crate) fn lost_end(&self, parsed: &ParseResult) -> Result<Option<LineRange>> {
        let Some((store, stored)) = self.stored()? else { return Ok(None) };
        let end = last_intact_line(parsed);
        let mut last = stored.superseded.last_line;
        if !self.is_archive()
            && let Some(archived) = store.archived(&self.name)?
            && last_intact_line(&archived.parsed) > end.max(last)
            && self.agreement(store, &archived.stored)? == Agreement::Differs
        {
            last = last_intact_line(&archived.parsed);
        }
        Ok(if last > end { Some(LineRange { first: end.next(), last }) } else { None })
    }

    fn agreement(&self, store: &Store, stored: &StoredSession) -> Result<Agreement> {
        let Some(transcript) = &self.transcript else { return Ok(Agreement::Continues) };
        let (now, _) = transcript.file_metadata().unwrap_or_default();
        match follower_after(store, stored, transcript, now, false) {
            Ok(Some(_)) => Ok(Agreement::Continues),
            Ok(None) => Ok(Agreement::Differs),
            Err(StoreError::WriteConflict) => Ok(Agreement::Unknown),
            Err(error) => Err(error.into()),
        }
    }
}

/// A zeroed tail reads as one damaged line.
fn last_intact_line(parsed: &ParseResult) -> Line {
    if parsed.diagnostics.first_damaged == Some(parsed.last_line) {
        return parsed.last_line.previous();
    }
    parsed.last_line
}

/// Archived events that a source may lack.
struct Candidates<'a> {
    stored: &'a StoredSession,
    lines: LineRange,
    wanted: &'a dyn Fn(&Event<'_>) -> bool,
    by_line: BTreeMap<Line, Vec<Redacted<Event<'static>>>>,
}

/// The events of a published generation that are yet to become candidates.
struct Published<'a> {
    store: &'a Store,
    stored: &'a StoredSession,
    /// The number of the first of them.
    unfetched: u32,
}

impl Candidates<'_> {
    /// Returns how much text it has added.
    fn add(&mut self, event: Event<'_>) -> usize {
        if !self.lines.contains(event.line) || event.text.is_empty() || !(self.wanted)(&event) {
            return 0;
        }
        let event = self.stored.redacted(event).into_owned();
        let bytes = event.text.len();
        self.by_line.entry(event.line).or_default().push(event);
        bytes
    }

    /// Adds the published events, and drops each candidate that the source covers. The two are gone
    /// through side by side, so that neither is held in memory.
    fn drop_covered(&mut self, source: &Source, mut published: Published<'_>) -> Result<()> {
        let mut fetched = self.fetch(&mut published);
        if self.by_line.is_empty() {
            return fetched.map(|_| ());
        }
        source.read(&mut |event: Event<'_>| {
            while fetched.as_ref().is_ok_and(|line| *line <= event.line && *line < Line::MAX) {
                fetched = self.fetch(&mut published);
            }
            if fetched.is_err() || event.line > self.lines.last {
                return ControlFlow::Break(());
            }
            if let Some(candidates) = self.by_line.get_mut(&event.line) {
                let event = Redacted::new(event);
                candidates.retain(|candidate| !covers(&event.text, &candidate.text));
            }
            ControlFlow::Continue(())
        })?;
        while fetched? < Line::MAX {
            fetched = self.fetch(&mut published);
        }
        Ok(())
    }

    /// Adds some more of the published events. Returns the line that it got to, or [`Line::MAX`] at the end.
    fn fetch(&mut self, published: &mut Published<'_>) -> Result<Line> {
        let mut bytes = 0;
        let mut reached = Line::MAX;
        published.store.read(published.stored, published.unfetched, &mut |event: Event<'_>| {
            if event.line > self.lines.last {
                return ControlFlow::Break(());
            }
            if bytes >= FETCH_BYTES {
                reached = event.line;
                return ControlFlow::Break(());
            }
            published.unfetched += 1;
            bytes += self.add(event);
            ControlFlow::Continue(())
        })?;
        Ok(reached)
    }
}
