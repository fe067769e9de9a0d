//! The format of a bundle: a line that names it, the length of its table of contents in four bytes, that table as
//! JSON in a zstd frame, and then a frame for each payload. So an item is copied to another bundle as it is.

use std::io::Read;

use segue_session::REDACTION_VERSION;
use segue_store::records::MemoryId;
use serde::{Deserialize, Serialize};

use super::{Item, Result, SyncError};

/// The first line. Its number rises only if an older reader would misread it.
const FORMAT: &[u8] = b"segue.bundle/2\n";
/// Each has only added kinds of event and of item to the one before, so one reader serves them all.
const READABLE_FORMATS: [&[u8]; 2] = [b"segue.bundle/1\n", FORMAT];
const ANY_FORMAT: &[u8] = b"segue.bundle/";

/// The largest bundle that is read, as it is stored.
pub(crate) const MAX_BYTES: u64 = 256 << 20;
/// The largest payload, uncompressed.
const MAX_PAYLOAD_BYTES: u64 = MAX_BYTES / 2;

/// A bundle is closed once it has this many bytes, or this many items.
const FULL_BYTES: usize = 8 << 20;
const FULL_ITEMS: usize = 20_000;

/// One row of a bundle's table of contents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ItemHeader {
    pub item: Item,
    /// The version of the rules that its payload was redacted by.
    pub redaction: u32,
    /// It is part of a session's state that was redacted without the transcript. It may hold a secret that only
    /// its surroundings give away, and so goes as soon as there is a better state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_second_hand: bool,
    /// The size of its frame.
    pub bytes: u32,
}

/// The reason why a bundle is skipped.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum BundleError {
    #[error("it is damaged, or not yet copied in full")]
    Damaged,
    #[error("a newer segue wrote it")]
    Newer,
    #[error("it is larger than a bundle may be")]
    TooLarge,
}

/// A bundle that is being filled.
#[derive(Default)]
pub struct BundleBuilder {
    items: Vec<ItemHeader>,
    frames: Vec<u8>,
}

impl BundleBuilder {
    /// Adds an item whose payload was redacted by today's rules.
    pub fn add(&mut self, item: Item, payload: &[u8]) -> Result<()> {
        let (header, frame) = framed(item, payload)?;
        self.copy(header, &frame);
        Ok(())
    }

    /// Adds an item that is [`framed`] already.
    pub(crate) fn copy(&mut self, header: ItemHeader, frame: &[u8]) {
        self.items.push(header);
        self.frames.extend(frame);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub(crate) fn is_full(&self) -> bool {
        self.frames.len() >= FULL_BYTES || self.items.len() >= FULL_ITEMS
    }

    /// The table of contents, and the bundle's bytes.
    pub fn finish(self) -> (Vec<ItemHeader>, Vec<u8>) {
        let contents =
            compress(&serde_json::to_vec(&self.items).expect("a header's keys are strings"));
        let length = (contents.len() as u32).to_le_bytes();
        (self.items, [FORMAT, &length, &contents, &self.frames].concat())
    }
}

/// The header and the frame for a payload that was redacted by today's rules.
pub(crate) fn framed(item: Item, payload: &[u8]) -> Result<(ItemHeader, Vec<u8>)> {
    if payload.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(SyncError::TooLarge);
    }
    let frame = if payload.is_empty() { Vec::new() } else { compress(payload) };
    let header = ItemHeader {
        item,
        redaction: REDACTION_VERSION.into(),
        is_second_hand: false,
        bytes: frame.len() as u32,
    };
    Ok((header, frame))
}

/// A bundle's table of contents, and its frames in a row.
pub fn parse_bundle(bytes: &[u8]) -> std::result::Result<(Vec<ItemHeader>, &[u8]), BundleError> {
    let unknown =
        if bytes.starts_with(ANY_FORMAT) { BundleError::Newer } else { BundleError::Damaged };
    let body = READABLE_FORMATS.iter().find_map(|format| bytes.strip_prefix(*format));
    let (length, rest) = body.ok_or(unknown)?.split_first_chunk().ok_or(BundleError::Damaged)?;
    let (contents, frames) =
        rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(BundleError::Damaged)?;
    let items: Vec<ItemHeader> =
        serde_json::from_slice(&decompress_frame(contents)?).map_err(|_| BundleError::Damaged)?;
    let fits =
        items.iter().map(|header| u64::from(header.bytes)).sum::<u64>() == frames.len() as u64;
    if !fits || !items.iter().all(|header| has_plain_names(&header.item)) {
        return Err(BundleError::Damaged);
    }
    Ok((items, frames))
}

/// The payload in a frame.
pub fn decompress_frame(frame: &[u8]) -> std::result::Result<Vec<u8>, BundleError> {
    let mut payload = Vec::new();
    let decoder = zstd::Decoder::with_buffer(frame).map_err(|_| BundleError::Damaged)?;
    decoder
        .take(MAX_PAYLOAD_BYTES + 1)
        .read_to_end(&mut payload)
        .map_err(|_| BundleError::Damaged)?;
    if payload.len() as u64 > MAX_PAYLOAD_BYTES {
        return Err(BundleError::TooLarge);
    }
    Ok(payload)
}

/// Whether its names are safe in the files and suggested commands that they end up in.
fn has_plain_names(item: &Item) -> bool {
    match item {
        Item::Events { session, .. }
        | Item::Superseded { session, .. }
        | Item::Tombstone { session, .. }
        | Item::Lifted { session, .. }
        | Item::Forgotten(session) => session.is_plain(),
        Item::Session { session, parent, .. } => {
            session.is_plain() && parent.iter().all(|name| name.is_plain())
        }
        Item::Memory { id, .. }
        | Item::ForgottenRevisions { id, .. }
        | Item::ForgottenMemory(id) => MemoryId::parse(id.as_str()).as_ref() == Some(id),
        Item::Fact { .. } => true,
    }
}

fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 3).expect("it makes a buffer that is large enough")
}
