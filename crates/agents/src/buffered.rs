//! A buffered reader whose buffer starts on a page boundary.
//!
//! A large allocation starts 16 bytes into a page, and some AMD processors copy four times slower to
//! a place so slightly ahead of its source. With `BufReader` that cost a tenth of a handoff's time.

use std::io::{self, Read};
use std::ops::Range;

const PAGE_BYTES: usize = 4096;

/// A `BufReader` with a page-aligned buffer.
pub(crate) struct Buffered {
    source: Box<dyn Read>,
    storage: Vec<u8>,
    /// The part of `storage` that is read into.
    aligned: Range<usize>,
    /// The part that has been read, and not yet consumed.
    unread: Range<usize>,
}

impl Buffered {
    pub(crate) fn new(source: impl Read + 'static, capacity: usize) -> Self {
        let storage = vec![0; capacity + PAGE_BYTES];
        let start = PAGE_BYTES - storage.as_ptr().addr() % PAGE_BYTES;
        Self { source: Box::new(source), storage, aligned: start..start + capacity, unread: 0..0 }
    }

    /// The bytes that wait to be consumed.
    pub(crate) fn buffer(&self) -> &[u8] {
        &self.storage[self.unread.clone()]
    }

    /// The unread bytes, after reading more if there are none. Empty at the end of the source.
    pub(crate) fn fill(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            let length = self.source.read(&mut self.storage[self.aligned.clone()])?;
            self.unread = self.aligned.start..self.aligned.start + length;
        }
        Ok(self.buffer())
    }

    pub(crate) fn consume(&mut self, bytes: usize) {
        self.unread.start += bytes;
    }
}
