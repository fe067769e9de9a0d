//! Tells whether a file still begins with the bytes that were read from it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use crate::lines::{self, LARGE_BUFFER, Lines};

/// The size of the windows that are hashed separately.
const WINDOW: u64 = 1 << 20;

/// The longest prefix that is compared whole. Of a longer file that has only grown, just the two
/// ends of what was read are compared.
const MAX_COMPARED_BYTES: u64 = 32 << 20;

/// Hashes bytes as they are read.
#[derive(Default)]
pub(crate) struct Prefix {
    /// Without the hash of the window that is still open.
    sums: Sums,
    open: Xxh3,
}

/// A [`Prefix`], as it is stored.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sums {
    length: u64,
    windows: Vec<u64>,
    /// The last byte is not a newline.
    pub(crate) is_mid_line: bool,
}

impl Prefix {
    pub(crate) fn len(&self) -> u64 {
        self.sums.length
    }

    pub(crate) fn add(&mut self, mut bytes: &[u8]) {
        while let Some(last) = bytes.last() {
            self.sums.is_mid_line = *last != b'\n';
            let room = WINDOW - self.sums.length % WINDOW;
            let (fitting, rest) = bytes.split_at(bytes.len().min(room as usize));
            self.open.update(fitting);
            self.sums.length += fitting.len() as u64;
            if self.sums.length.is_multiple_of(WINDOW) {
                self.sums.windows.push(self.open.digest());
                self.open.reset();
            }
            bytes = rest;
        }
    }

    pub(crate) fn sums(&self) -> Sums {
        let mut sums = self.sums.clone();
        sums.windows.push(self.open.digest());
        sums
    }

    /// Adds bytes from the reader until it is this long, or there are no more.
    fn fill(&mut self, reader: &mut impl Read, length: u64) -> io::Result<()> {
        let mut reader = reader.take(length - self.len());
        let mut buffer = vec![0; LARGE_BUFFER];
        loop {
            match reader.read(&mut buffer)? {
                0 => return Ok(()),
                count => self.add(&buffer[..count]),
            }
        }
    }
}

impl Sums {
    pub(crate) fn is_empty(&self) -> bool {
        self.length == 0
    }

    /// The lines after these bytes, if the file still begins with them. `has_only_grown` if it is
    /// the same file as then, and longer.
    pub(crate) fn rest(&self, path: &Path, has_only_grown: bool) -> io::Result<Option<Lines>> {
        // Offsets count decoded bytes, so in a file with a byte order mark the ends will not match.
        if has_only_grown
            && self.length > MAX_COMPARED_BYTES
            && let Some(lines) = self.rest_by_ends(path)?
        {
            return Ok(Some(lines));
        }
        let mut text = lines::text(path)?;
        let mut prefix = Prefix::default();
        prefix.fill(&mut text, self.length)?;
        if prefix.sums() != *self {
            return Ok(None);
        }
        Ok(Some(Lines::after(prefix, text)))
    }

    fn rest_by_ends(&self, path: &Path) -> io::Result<Option<Lines>> {
        let mut file = File::open(path)?;
        let mut prefix = Prefix::default();
        prefix.fill(&mut file, WINDOW)?;
        let taken_on_trust = (self.length / WINDOW - 1) as usize;
        prefix.sums.windows.extend(self.windows.iter().take(taken_on_trust).skip(1));
        prefix.sums.length = file.seek(SeekFrom::Start(taken_on_trust as u64 * WINDOW))?;
        prefix.fill(&mut file, self.length)?;
        if prefix.sums() != *self {
            return Ok(None);
        }
        Ok(Some(Lines::after(prefix, file)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_is_trusted_in_the_middle_only_if_it_has_only_grown() {
        let mut bytes = b"{}\n".repeat(MAX_COMPARED_BYTES as usize / 3 + 1000);
        let mut prefix = Prefix::default();
        prefix.add(&bytes);
        bytes.extend(b"{\"new\":1}\n");
        let file = tempfile::NamedTempFile::new().unwrap();
        let goes_on = |changed: Option<usize>, has_only_grown| {
            let mut bytes = bytes.clone();
            if let Some(at) = changed {
                bytes[at] = b'x';
            }
            std::fs::write(&file, bytes).unwrap();
            let Some(mut lines) = prefix.sums().rest(file.path(), has_only_grown).unwrap() else {
                return false;
            };
            matches!(lines.next(), Ok(Some(lines::Record::Text { text, .. })) if text.contains("new"))
        };
        let middle = 9 << 20;
        let end = prefix.len() as usize - 2;
        assert!(goes_on(None, true) && goes_on(Some(middle), true));
        assert!(!goes_on(Some(0), true) && !goes_on(Some(end), true));
        assert!(!goes_on(Some(middle), false));
    }
}
