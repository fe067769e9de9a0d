//! Gives a stored session's events back.

use std::ops::{ControlFlow, Range};

use rusqlite::Row;
use segue_search::{DocumentMetadata, EventKind};
use segue_session::{Event, Line, Sink};

use crate::block::{Block, decode, decompress};
use crate::sessions::blob;
use crate::{Error, Result, SessionId, Store, StoredSession};

impl Store {
    /// Passes on the events from this one to the last, until the sink stops it.
    pub fn read(&self, stored: &StoredSession, first: u32, sink: &mut dyn Sink) -> Result<()> {
        self.walk(stored.id, first..stored.extent.events, true, |_, event| sink.event(event))
    }

    /// Like [`read`](Self::read), but many times quicker, and every text is empty.
    pub fn skim(&self, stored: &StoredSession, first: u32, sink: &mut dyn Sink) -> Result<()> {
        self.walk(stored.id, first..stored.extent.events, false, |_, event| sink.event(event))
    }

    /// Passes on each of these events that can be searched for, with its card.
    pub fn read_documents(
        &self,
        session: SessionId,
        events: Range<u32>,
        mut sink: impl FnMut(DocumentMetadata, &str) -> ControlFlow<()>,
    ) -> Result<()> {
        self.walk(session, events, true, |position, event| {
            DocumentMetadata::of(session.0, position, &event)
                .map_or(ControlFlow::Continue(()), |document| sink(document, &event.text))
        })
    }

    pub fn event(&self, document: &DocumentMetadata) -> Result<Event<'static>> {
        let mut found = None;
        self.walk(
            SessionId(document.session),
            document.event..document.event + 1,
            true,
            |_, event| {
                found = Some(event.into_owned());
                ControlFlow::Break(())
            },
        )?;
        found.ok_or(Error::WriteConflict)
    }

    /// The number of an event that comes at least `blocks` blocks before the first on this line, or 0.
    pub fn event_before(&self, stored: &StoredSession, line: Line, blocks: usize) -> Result<u32> {
        let sql = "SELECT first_event FROM blocks WHERE session = ? AND first_line < ? \
                   ORDER BY first_line DESC, first_event DESC LIMIT 1 OFFSET ?";
        let blocks = u32::try_from(blocks).unwrap_or(u32::MAX);
        Ok(self.rows(sql, [stored.id.0, line.0, blocks], |row| Ok(row.get(0)?))?.pop().unwrap_or(0))
    }

    /// The sink gets each event with how many events, and how many messages, come before it.
    pub(crate) fn walk(
        &self,
        session: SessionId,
        mut events: Range<u32>,
        with_text: bool,
        mut sink: impl FnMut((u32, u32), Event<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        while !events.is_empty() {
            let Block { first_event, first_message, entries, text } =
                self.block(session, events.start, with_text)?;
            let (mut message, mut at) = (first_message, 0);
            for (entry, number) in entries.into_iter().zip(first_event..events.end) {
                let own = if with_text { text.get(at..at + entry.length) } else { Some("") };
                let own = own.ok_or_else(|| Error::damaged("a block does not fit its text"))?;
                let position = (number, message);
                (message, at) = (
                    message + u32::from(EventKind::of(&entry.kind).is_message()),
                    at + entry.length,
                );
                if number == events.start {
                    events.start += 1;
                    if sink(position, entry.event(own)).is_break() {
                        return Ok(());
                    }
                }
            }
        }
        Ok(())
    }

    /// The block that holds this event.
    pub(crate) fn block(&self, session: SessionId, event: u32, with_text: bool) -> Result<Block> {
        let sql = "SELECT first_event, first_message, entries, \
                   CASE WHEN ?3 THEN (SELECT text FROM texts WHERE id = blocks.text) ELSE x'' END \
                   FROM blocks WHERE session = ?1 AND first_event <= ?2 ORDER BY first_event DESC LIMIT 1";
        // Copied out, so that other threads need not wait while it is decompressed.
        let packed = |row: &Row<'_>| {
            Ok((row.get(0)?, row.get(1)?, blob(row, 2)?.to_vec(), blob(row, 3)?.to_vec()))
        };
        let Some((first_event, first_message, entries, text)) =
            self.rows(sql, (session.0, event, with_text), packed)?.pop()
        else {
            return Err(self.missing(session));
        };
        let text = if with_text { decompress(&text)? } else { text };
        let text = String::from_utf8(text).map_err(Error::damaged)?;
        let block =
            Block { first_event, first_message, entries: decode(&decompress(&entries)?)?, text };
        if ((event - first_event) as usize) < block.entries.len() {
            Ok(block)
        } else {
            Err(self.missing(session))
        }
    }

    fn missing(&self, session: SessionId) -> Error {
        match self.rows("SELECT 1 FROM sessions WHERE id = ?", [session.0], |_| Ok(())) {
            Ok(found) if found.is_empty() => Error::WriteConflict,
            Ok(_) => Error::damaged("a session lacks some of its events"),
            Err(error) => error,
        }
    }
}
