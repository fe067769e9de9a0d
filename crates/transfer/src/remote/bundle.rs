//! The format of a bundle: a line that names it, the length of its contents in four bytes, those contents as JSON
//! in a zstd frame, and then a frame for each payload. So an entry is copied to another bundle as it is.

use std::io::Read;

use segue_session::REDACTION_VERSION;
use serde::{Deserialize, Serialize};

use crate::remote::{Error, Item, Result};

/// Its number rises only if an older reader would misread it.
const FORMAT: &[u8] = b"segue.bundle/2\n";
/// Each has only added kinds of event to the one before, so one reader serves them all.
const READABLE_FORMATS: [&[u8]; 2] = [b"segue.bundle/1\n", FORMAT];
const ANY_FORMAT: &[u8] = b"segue.bundle/";

/// Of a bundle as it is stored.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// Of one frame, unpacked.
const MAX_PAYLOAD_BYTES: u64 = MAX_BYTES / 2;

/// A bundle is closed once it has this much, or this many.
const FULL_BYTES: usize = 8 << 20;
const FULL_ENTRIES: usize = 20_000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub item: Item,
    /// The version of the rules that its payload was redacted by.
    pub redaction: u32,
    /// Of its frame.
    pub bytes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Fault {
    #[error("it is damaged, or not yet copied in full")]
    Damaged,
    #[error("a newer segue wrote it")]
    Newer,
    #[error("it is larger than a bundle may be")]
    TooLarge,
}

#[derive(Default)]
pub struct Draft {
    entries: Vec<Entry>,
    frames: Vec<u8>,
}

impl Draft {
    pub fn add(&mut self, item: Item, payload: &[u8]) -> Result<()> {
        if payload.len() as u64 > MAX_PAYLOAD_BYTES {
            return Err(Error::TooLarge);
        }
        let frame = if payload.is_empty() { Vec::new() } else { compress(payload) };
        self.copy(
            Entry { item, redaction: REDACTION_VERSION.into(), bytes: frame.len() as u32 },
            &frame,
        );
        Ok(())
    }

    pub(crate) fn copy(&mut self, entry: Entry, frame: &[u8]) {
        self.entries.push(entry);
        self.frames.extend(frame);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.frames.len() >= FULL_BYTES || self.entries.len() >= FULL_ENTRIES
    }

    pub fn finish(self) -> (Vec<Entry>, Vec<u8>) {
        let contents =
            compress(&serde_json::to_vec(&self.entries).expect("an entry's keys are strings"));
        let length = (contents.len() as u32).to_le_bytes();
        (self.entries, [FORMAT, &length, &contents, &self.frames].concat())
    }
}

/// Its entries, and their frames in a row.
pub fn parse(bytes: &[u8]) -> std::result::Result<(Vec<Entry>, &[u8]), Fault> {
    let unknown = if bytes.starts_with(ANY_FORMAT) { Fault::Newer } else { Fault::Damaged };
    let body = READABLE_FORMATS.iter().find_map(|format| bytes.strip_prefix(*format));
    let (length, rest) = body.ok_or(unknown)?.split_first_chunk().ok_or(Fault::Damaged)?;
    let (contents, frames) =
        rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(Fault::Damaged)?;
    let entries: Vec<Entry> =
        serde_json::from_slice(&payload(contents)?).map_err(|_| Fault::Damaged)?;
    let fits =
        entries.iter().map(|entry| u64::from(entry.bytes)).sum::<u64>() == frames.len() as u64;
    (fits && entries.iter().all(|entry| has_plain_names(&entry.item)))
        .then_some((entries, frames))
        .ok_or(Fault::Damaged)
}

pub fn payload(frame: &[u8]) -> std::result::Result<Vec<u8>, Fault> {
    let mut payload = Vec::new();
    let read = zstd::Decoder::with_buffer(frame)
        .and_then(|zstd| zstd.take(MAX_PAYLOAD_BYTES + 1).read_to_end(&mut payload));
    match read.map_err(|_| Fault::Damaged)? as u64 {
        ..=MAX_PAYLOAD_BYTES => Ok(payload),
        _ => Err(Fault::TooLarge),
    }
}

/// Names end up in files and in suggested commands.
fn has_plain_names(item: &Item) -> bool {
    match item {
        Item::Events { session, .. }
        | Item::Superseded { session, .. }
        | Item::Forgotten(session) => session.is_plain(),
        Item::Session { session, parent, .. } => {
            session.is_plain() && parent.iter().all(|name| name.is_plain())
        }
        Item::Memory { id, .. } | Item::ForgottenMemory(id) => {
            segue_store::records::MemoryId::parse(id.as_str()).as_ref() == Some(id)
        }
        Item::Fact { .. } => true,
    }
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 3).expect("it makes a buffer that is large enough")
}
