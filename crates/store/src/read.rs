//! Gives a stored session's events back.

use std::ops::{ControlFlow, Range};

use rusqlite::Row;
use segue_search::{DocumentMetadata, EventKind};
use segue_session::{Event, Line, Sink};

use crate::block::{Area, Block};
use crate::sessions::blob;
use crate::{Error, Result, SessionId, Store, StoredSession};

/// Whether a read needs the texts of its events, which are most of its cost.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Texts {
    With,
    Without,
}

/// Where an event stands in its session.
#[derive(Clone, Copy)]
pub(crate) struct Position {
    /// The event's own number.
    event: u32,
    /// How many human and assistant messages come before it.
    message: u32,
}

impl Store {
    /// Passes on the events from this one to the last, until the sink stops it.
    pub fn read(&self, stored: &StoredSession, first: u32, sink: &mut dyn Sink) -> Result<()> {
        self.walk(stored.id, first..stored.extent.events, Texts::With, |_, event| sink.event(event))
    }

    /// Like [`read`](Self::read), but many times quicker, and every text is empty.
    pub fn skim(&self, stored: &StoredSession, first: u32, sink: &mut dyn Sink) -> Result<()> {
        let events = first..stored.extent.events;
        self.walk(stored.id, events, Texts::Without, |_, event| sink.event(event))
    }

    /// Passes on the text of each of these events that can be searched for, with its metadata.
    pub fn read_documents(
        &self,
        session: SessionId,
        events: Range<u32>,
        mut sink: impl FnMut(DocumentMetadata, &str) -> ControlFlow<()>,
    ) -> Result<()> {
        self.walk(session, events, Texts::With, |position, event| {
            match DocumentMetadata::of(session.0, (position.event, position.message), &event) {
                Some(document) => sink(document, &event.text),
                None => ControlFlow::Continue(()),
            }
        })
    }

    /// The event that the index knows by this metadata.
    pub fn event(&self, document: &DocumentMetadata) -> Result<Event<'static>> {
        let mut found = None;
        let events = document.event..document.event + 1;
        self.walk(SessionId(document.session), events, Texts::With, |_, event| {
            found = Some(event.into_owned());
            ControlFlow::Break(())
        })?;
        found.ok_or(Error::WriteConflict)
    }

    /// The number of an event that comes at least `blocks` blocks before the first on this line, or 0.
    pub fn event_before(&self, stored: &StoredSession, line: Line, blocks: usize) -> Result<u32> {
        let sql = "SELECT first_event FROM blocks INDEXED BY blocks_by_line \
                   WHERE session = ? AND first_line < ? AND first_event < ? \
                   ORDER BY first_line DESC, first_event DESC LIMIT 1 OFFSET ?";
        let blocks = u32::try_from(blocks).unwrap_or(u32::MAX);
        let values = [stored.id.0, line.0, Area::Current.numbers().end, blocks];
        Ok(self.rows(sql, values, |row| Ok(row.get(0)?))?.pop().unwrap_or(0))
    }

    /// Passes on the events with these numbers, until the sink stops it.
    pub(crate) fn walk(
        &self,
        session: SessionId,
        events: Range<u32>,
        texts: Texts,
        mut sink: impl FnMut(Position, Event<'_>) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut next = events.start;
        while next < events.end {
            let mut block = self.block(session, next, texts)?;
            let mut message = block.first_message;
            for (number, event) in (block.first_event..events.end).zip(block.drain()) {
                let event = event?;
                let position = Position { event: number, message };
                message += u32::from(EventKind::of(&event.kind).is_message());
                if number < next {
                    continue;
                }
                next += 1;
                if sink(position, event).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The block that holds the event with this number.
    pub(crate) fn block(&self, session: SessionId, event: u32, texts: Texts) -> Result<Block> {
        let sql = "SELECT first_event, first_message, entries, \
                   CASE WHEN ?3 THEN (SELECT text FROM texts WHERE id = blocks.text) ELSE x'' END \
                   FROM blocks WHERE session = ?1 AND first_event <= ?2 ORDER BY first_event DESC LIMIT 1";
        // Copied out, so that other threads need not wait while it is decompressed.
        let copy = |row: &Row<'_>| {
            Ok((row.get(0)?, row.get(1)?, blob(row, 2)?.to_vec(), blob(row, 3)?.to_vec()))
        };
        let Some((first_event, first_message, records, text)) =
            self.rows(sql, (session.0, event, texts == Texts::With), copy)?.pop()
        else {
            return Err(self.missing(session));
        };
        let records = Block::unpack_records(&records)?;
        if (event - first_event) as usize >= records.len() {
            return Err(self.missing(session));
        }
        let text = match texts {
            Texts::With => Some(Block::unpack_text(&text)?),
            Texts::Without => None,
        };
        Ok(Block { first_event, first_message, records, text })
    }

    /// The error for events that are not there: damage, unless another process has removed their session.
    pub(crate) fn missing(&self, session: SessionId) -> Error {
        match self.rows("SELECT 1 FROM sessions WHERE id = ?", [session.0], |_| Ok(())) {
            Ok(found) if found.is_empty() => Error::WriteConflict,
            Ok(_) => Error::damaged("a session lacks some of its events"),
            Err(error) => error,
        }
    }
}
