//! Splits a file into lines without holding more than one, and without copying most.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// A longer line is skipped. The longest real ones hold a few images.
pub const MAX_LINE_BYTES: usize = 32 << 20;

/// For a look at one end of a file.
pub(crate) const SMALL_BUFFER: usize = 8 << 10;
/// For a whole file: few system calls, and still within the processor's cache.
pub(crate) const LARGE_BUFFER: usize = 256 << 10;

pub(crate) enum Record<'a> {
    Blank,
    TooLong,
    /// `mended` if NULs were dropped or bytes that are not UTF-8 were replaced.
    Text {
        text: Cow<'a, str>,
        mended: bool,
    },
}

pub(crate) struct Lines {
    reader: BufReader<Box<dyn Read>>,
    /// A line that does not lie whole in the reader's buffer.
    joined: Vec<u8>,
    /// How much of the reader's buffer the last line still occupies.
    lent: usize,
    pub(crate) bytes_read: u64,
}

pub(crate) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

pub(crate) fn open(path: &Path, buffer: usize) -> io::Result<Lines> {
    let file = File::open(path)?;
    let bytes: Box<dyn Read> =
        if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
    let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
    Ok(Lines::new(text, buffer))
}

impl Lines {
    pub(crate) fn new(bytes: impl Read + 'static, buffer: usize) -> Self {
        let reader = BufReader::with_capacity(buffer, Box::new(bytes) as Box<dyn Read>);
        Self { reader, joined: Vec::new(), lent: 0, bytes_read: 0 }
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Record<'_>>> {
        self.reader.consume(std::mem::take(&mut self.lent));
        self.joined.clear();
        let mut length = 0;
        loop {
            let available = self.reader.fill_buf()?;
            let end = memchr::memchr(b'\n', available).map(|at| at + 1);
            let taken = end.unwrap_or(available.len());
            self.bytes_read += taken as u64;
            if length == 0 && end.is_some() {
                self.lent = taken;
                return Ok(Some(record(&self.reader.buffer()[..taken])));
            }
            length += taken;
            if length <= MAX_LINE_BYTES {
                self.joined.extend_from_slice(&available[..taken]);
            }
            self.reader.consume(taken);
            if end.is_some() || taken == 0 {
                return Ok(match length {
                    0 => None,
                    1..=MAX_LINE_BYTES => Some(record(&self.joined)),
                    _ => Some(Record::TooLong),
                });
            }
        }
    }
}

fn record(line: &[u8]) -> Record<'_> {
    let line = line.trim_ascii();
    if line.is_empty() {
        return Record::Blank;
    }
    // After a crash, a file system may leave NULs where unwritten data was, and the next record follows them.
    let start = line.iter().position(|&byte| byte != 0).unwrap_or(line.len());
    let end = line.iter().rposition(|&byte| byte != 0).map_or(start, |last| last + 1);
    let kept = &line[start..end];
    match simdutf8::basic::from_utf8(kept) {
        Ok(text) => Record::Text { text: text.into(), mended: kept.len() < line.len() },
        Err(_) => Record::Text { text: String::from_utf8_lossy(kept), mended: true },
    }
}
