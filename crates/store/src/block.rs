//! How events are laid out: a turn, or about 64 kB of one, to a block.
//!
//! A block's texts are kept apart from the rest of its events. Where a block ends depends only on
//! the events in it, so a fork's texts are the very same as its parent's, and are stored once.

use std::cell::RefCell;

use jiff::Timestamp;
use segue_session::{Actor, Event, Kind, Line, Notice};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;
use zstd::bulk::{Compressor, Decompressor};

use crate::{Error, Result};

const BLOCK_BYTES: usize = 64 << 10;
const MAX_ENTRIES: usize = 1024;
const COMPRESSION_LEVEL: i32 = 1;

/// No block is this large, so one that says it is has been damaged.
const MAX_UNPACKED_BYTES: u64 = 1 << 30;

/// An event without its text.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) line: Line,
    /// Seconds since 1970, and nanoseconds.
    time: Option<(i64, i32)>,
    actor: Actor,
    pub(crate) kind: Kind,
    pub(crate) length: usize,
}

#[derive(Default)]
pub(crate) struct Block {
    pub(crate) first_event: u32,
    pub(crate) first_message: u32,
    pub(crate) entries: Vec<Entry>,
    pub(crate) text: String,
}

pub(crate) struct Packed {
    pub(crate) first_event: u32,
    pub(crate) first_message: u32,
    pub(crate) first_line: Line,
    pub(crate) entries: Vec<u8>,
    pub(crate) hash: [u8; 16],
    pub(crate) text: Vec<u8>,
}

impl Entry {
    pub(crate) fn event(self, text: &str) -> Event<'_> {
        let time = self.time.and_then(|(seconds, nanos)| Timestamp::new(seconds, nanos).ok());
        Event { line: self.line, time, actor: self.actor, kind: self.kind, text: text.into() }
    }
}

impl Block {
    pub(crate) fn ends_before(&self, event: &Event<'_>) -> bool {
        let Some(last) = self.entries.last() else { return false };
        let opens_turn = match event.kind {
            Kind::Human { .. } | Kind::Notice(Notice::Request | Notice::ApprovedPlan) => true,
            // What an agent loads as it resumes or forks belongs to the turn that follows.
            Kind::Notice(Notice::Context) => {
                matches!(last.kind, Kind::Assistant(_) | Kind::Notice(Notice::TurnEnd))
            }
            _ => false,
        };
        opens_turn || self.text.len() >= BLOCK_BYTES || self.entries.len() >= MAX_ENTRIES
    }

    pub(crate) fn push(&mut self, event: &Event<'_>) {
        self.text.push_str(&event.text);
        self.entries.push(Entry {
            line: event.line,
            time: event.time.map(|time| (time.as_second(), time.subsec_nanosecond())),
            actor: event.actor,
            kind: event.kind.clone(),
            length: event.text.len(),
        });
    }

    /// `None` if it is empty.
    pub(crate) fn pack(&self) -> Option<Packed> {
        Some(Packed {
            first_event: self.first_event,
            first_message: self.first_message,
            first_line: self.entries.first()?.line,
            entries: compress(&encode(&self.entries)),
            hash: xxh3_128(self.text.as_bytes()).to_be_bytes(),
            text: compress(self.text.as_bytes()),
        })
    }
}

pub(crate) fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("stored lists have known lengths")
}

pub(crate) fn decode<'a, T: Deserialize<'a>>(bytes: &'a [u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(Error::damaged)
}

thread_local! {
    // Setting either up costs more than a small block does.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new({
        let mut compressor = Compressor::new(COMPRESSION_LEVEL).expect("the level is valid");
        compressor.include_checksum(true).expect("checksums are supported");
        compressor
    });
    static DECOMPRESSOR: RefCell<Decompressor<'static>> = RefCell::default();
}

/// With a checksum, since SQLite has none.
pub(crate) fn compress(bytes: &[u8]) -> Vec<u8> {
    let mut packed = COMPRESSOR
        .with_borrow_mut(|zstd| zstd.compress(bytes))
        .expect("the buffer is large enough");
    packed.shrink_to_fit();
    packed
}

pub(crate) fn decompress(bytes: &[u8]) -> Result<Vec<u8>> {
    let size = zstd::zstd_safe::get_frame_content_size(bytes).ok().flatten();
    let size = size
        .filter(|size| *size < MAX_UNPACKED_BYTES)
        .ok_or_else(|| Error::damaged("a block has no size"))?;
    DECOMPRESSOR
        .with_borrow_mut(|zstd| zstd.decompress(bytes, size as usize))
        .map_err(Error::damaged)
}
