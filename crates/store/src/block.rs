//! How events are laid out: a turn, or about 64 kB of one, to a block.
//!
//! A block's texts are stored apart from the rest of its events. Where a block ends depends only on
//! the events in it, so a fork's texts are the very same as its parent's, and are stored once.

use std::ops::Range;

use segue_search::{EventKind, Extent};
use segue_session::{Event, Kind, Line, Notice};
use xxhash_rust::xxh3::xxh3_128;

use crate::compress::{compress, decompress};
use crate::wire::{EventRecord, decode, encode};
use crate::{Error, Result};

const BLOCK_BYTES: usize = 64 << 10;
const MAX_BLOCK_EVENTS: usize = 1024;

/// A range of event numbers. All of a session's blocks lie in one table under one id, so that the index,
/// scopes and `forget` treat them alike, and their numbers tell them apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Area {
    /// The published generation.
    Current,
    /// The start of a new generation, which nothing shows until it is published.
    Staged,
    /// What earlier generations held and the published one does not.
    Superseded,
}

impl Area {
    pub(crate) const fn numbers(self) -> Range<u32> {
        match self {
            Area::Current => 0..1 << 30,
            Area::Staged => 1 << 30..1 << 31,
            Area::Superseded => 1 << 31..u32::MAX,
        }
    }

    /// The numbers of these events, which are counted from the start of the area.
    pub(crate) fn place(self, events: Range<u32>) -> Range<u32> {
        let start = self.numbers().start;
        start + events.start..start.saturating_add(events.end)
    }
}

/// Consecutive events, decompressed.
#[derive(Default)]
pub(crate) struct Block {
    /// How many events come before it.
    pub(crate) first_event: u32,
    /// How many human and assistant messages come before it.
    pub(crate) first_message: u32,
    pub(crate) records: Vec<EventRecord>,
    /// The texts of its events, joined. `None` if they were not asked for.
    pub(crate) text: Option<String>,
}

/// The hash of a block's text, by which the `texts` table knows it.
pub(crate) type TextHash = [u8; 16];

/// A block as it is stored. Its events are counted from the start of its area.
pub(crate) struct PackedBlock {
    pub(crate) first_event: u32,
    pub(crate) first_message: u32,
    pub(crate) first_line: Line,
    pub(crate) records: Vec<u8>,
    pub(crate) hash: TextHash,
    /// `None` if the `texts` table has it.
    pub(crate) text: Option<Vec<u8>>,
}

/// Lays events out in blocks.
#[derive(Default)]
pub(crate) struct BlockWriter {
    /// The size of all events so far, with those before its first block.
    pub(crate) extent: Extent,
    sealed: Vec<PackedBlock>,
    open: Block,
    /// The open block has events that are not stored yet.
    is_dirty: bool,
}

impl Block {
    pub(crate) fn unpack_records(packed: &[u8]) -> Result<Vec<EventRecord>> {
        decode(&decompress(packed)?)
    }

    pub(crate) fn unpack_text(packed: &[u8]) -> Result<String> {
        String::from_utf8(decompress(packed)?).map_err(Error::damaged)
    }

    /// Takes its events out, in order. Their texts are empty if it has none.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Result<Event<'_>>> {
        let mut rest = self.text.as_deref();
        self.records.drain(..).map(move |record| {
            let Some(text) = rest else { return Ok(record.into_event("")) };
            let Some((own, after)) = text.split_at_checked(record.length) else {
                return Err(Error::damaged("a block does not fit its text"));
            };
            rest = Some(after);
            Ok(record.into_event(own))
        })
    }

    fn ends_before(&self, event: &Event<'_>) -> bool {
        let Some(last) = self.records.last() else { return false };
        let opens_turn = match event.kind {
            Kind::Human { .. } | Kind::Notice(Notice::Request | Notice::ApprovedPlan) => true,
            // What an agent loads as it resumes or forks belongs to the turn that follows.
            Kind::Notice(Notice::Context) => last.may_end_turn(),
            _ => false,
        };
        let is_full = self.text.as_ref().is_some_and(|text| text.len() >= BLOCK_BYTES)
            || self.records.len() >= MAX_BLOCK_EVENTS;
        // Lines go backwards where the superseded events of one generation follow those of another.
        opens_turn || is_full || event.line < last.line()
    }

    /// `None` if it is empty.
    fn pack(&self) -> Option<PackedBlock> {
        let text = self.text.as_deref().unwrap_or_default().as_bytes();
        Some(PackedBlock {
            first_event: self.first_event,
            first_message: self.first_message,
            first_line: self.records.first()?.line(),
            records: compress(&encode(&self.records)),
            hash: xxh3_128(text).to_be_bytes(),
            text: Some(compress(text)),
        })
    }
}

impl BlockWriter {
    /// Goes on after stored events. Taking up their `last` block makes blocks end where they would
    /// have in one reading.
    pub(crate) fn after(extent: Extent, last: Option<Block>) -> Self {
        let open = last.unwrap_or(Block {
            first_event: extent.events,
            first_message: extent.messages,
            ..Block::default()
        });
        Self { extent, sealed: Vec::new(), open, is_dirty: false }
    }

    pub(crate) fn push(&mut self, event: &Event<'_>) {
        if self.open.ends_before(event) {
            self.seal();
        }
        self.open.records.push(event.into());
        self.open.text.get_or_insert_default().push_str(&event.text);
        self.is_dirty = true;

        let bytes = event.text.len() as u64;
        self.extent.events += 1;
        self.extent.bytes += bytes;
        if EventKind::of(&event.kind).is_message() {
            self.extent.messages += 1;
            self.extent.message_bytes += bytes;
        }
    }

    /// The blocks that are new or have grown.
    pub(crate) fn finish(mut self) -> Vec<PackedBlock> {
        self.seal();
        self.sealed
    }

    fn seal(&mut self) {
        if std::mem::take(&mut self.is_dirty) {
            self.sealed.extend(self.open.pack());
        }
        self.open.first_event = self.extent.events;
        self.open.first_message = self.extent.messages;
        self.open.records.clear();
        if let Some(text) = &mut self.open.text {
            text.clear();
        }
    }
}
