//! Holds the frames of the bundles that one sync has fetched, which may be more than fits in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use foldhash::HashMap;

use super::bundle::ItemHeader;

/// A temporary file. It has no name, so a kill leaves nothing behind.
pub(super) struct Spool {
    file: File,
    /// Where each frame of a bundle starts. The list is empty for a bundle that could not be had.
    offsets: HashMap<String, Vec<u64>>,
}

impl Spool {
    pub(super) fn new_in(folder: &Path) -> io::Result<Self> {
        Ok(Self { file: tempfile::tempfile_in(folder)?, offsets: HashMap::default() })
    }

    /// Whether this sync has tried to fetch the bundle.
    pub(super) fn has_tried(&self, bundle: &str) -> bool {
        self.offsets.contains_key(bundle)
    }

    pub(super) fn mark_tried(&mut self, bundle: &str) {
        self.offsets.insert(bundle.into(), Vec::new());
    }

    pub(super) fn remove(&mut self, bundle: &str) {
        self.offsets.remove(bundle);
    }

    pub(super) fn add(
        &mut self,
        bundle: &str,
        items: &[ItemHeader],
        frames: &[u8],
    ) -> io::Result<()> {
        let mut offset = self.file.seek(SeekFrom::End(0))?;
        self.file.write_all(frames)?;
        let mut offsets = Vec::new();
        for item in items {
            offsets.push(offset);
            offset += u64::from(item.bytes);
        }
        self.offsets.insert(bundle.into(), offsets);
        Ok(())
    }

    /// The frame of a bundle's item. `None` if the bundle could not be had.
    pub(super) fn frame(
        &mut self,
        bundle: &str,
        index: usize,
        bytes: u32,
    ) -> io::Result<Option<Vec<u8>>> {
        let Some(offset) = self.offsets.get(bundle).and_then(|offsets| offsets.get(index)) else {
            return Ok(None);
        };
        let mut frame = vec![0; bytes as usize];
        self.file.seek(SeekFrom::Start(*offset))?;
        self.file.read_exact(&mut frame)?;
        Ok(Some(frame))
    }
}
