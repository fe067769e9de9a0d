//! Splits a file into lines without holding more than one, and without copying most.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde::de::IgnoredAny;

use crate::buffered::Buffered;
use crate::prefix::Prefix;

/// The longest line that is read; a longer one is skipped. The longest real ones hold a few images.
pub const MAX_LINE_BYTES: usize = 32 << 20;

/// The buffer size for a look at one end of a file.
pub(crate) const SMALL_BUFFER: usize = 8 << 10;
/// The buffer size for a whole file: few system calls, and still within the processor's cache.
pub(crate) const LARGE_BUFFER: usize = 256 << 10;

/// One line of a file.
pub(crate) enum Record<'a> {
    Blank,
    TooLong,
    /// A last line with no newline that is not a whole record. It does not count as read.
    Unfinished,
    /// A line of text. It is `repaired` if NULs were dropped or bytes that are not UTF-8 were
    /// replaced.
    Text {
        text: Cow<'a, str>,
        repaired: bool,
    },
}

/// A streaming reader of a file's lines.
pub(crate) struct Lines {
    reader: Buffered,
    /// A line that does not lie whole in the reader's buffer.
    joined: Vec<u8>,
    /// How much of the reader's buffer the last line still occupies.
    lent: usize,
    pub(crate) bytes_read: u64,
    /// The file's size when it was opened, if that says how much there is to read.
    pub(crate) size: Option<u64>,
    /// The end was reached. What is written later may finish the last line, and is left for the
    /// next read.
    pub(crate) is_over: bool,
    /// If set, every byte that counts as read is added to it.
    pub(crate) prefix: Option<Prefix>,
}

pub(crate) fn is_compressed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

pub(crate) fn open(path: &Path, buffer: usize) -> io::Result<Lines> {
    Ok(Lines::new(text(path)?, buffer))
}

/// The file's content as UTF-8, whether it is compressed or saved in another encoding.
pub(crate) fn text(path: &Path) -> io::Result<impl Read + use<>> {
    let file = File::open(path)?;
    let bytes: Box<dyn Read> =
        if is_compressed(path) { Box::new(zstd::Decoder::new(file)?) } else { Box::new(file) };
    Ok(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes))
}

impl Lines {
    pub(crate) fn new(bytes: impl Read + 'static, buffer: usize) -> Self {
        let reader = Buffered::new(bytes, buffer);
        Self {
            reader,
            joined: Vec::new(),
            lent: 0,
            bytes_read: 0,
            size: None,
            is_over: false,
            prefix: None,
        }
    }

    /// Resumes after a prefix whose bytes have been taken from `rest`.
    pub(crate) fn after(prefix: Prefix, rest: impl Read + 'static) -> Self {
        Self { bytes_read: prefix.len(), prefix: Some(prefix), ..Self::new(rest, LARGE_BUFFER) }
    }

    /// Passes the end of a line whose record was read before its newline was written. False if
    /// more than white space follows, which makes it another line than the one that was read.
    pub(crate) fn close_line(&mut self) -> io::Result<bool> {
        Ok(matches!(self.next()?, None | Some(Record::Blank)))
    }

    pub(crate) fn next(&mut self) -> io::Result<Option<Record<'_>>> {
        self.reader.consume(std::mem::take(&mut self.lent));
        self.joined.clear();
        let mut length = 0;
        while !self.is_over {
            let available = self.reader.fill()?;
            let end = memchr::memchr(b'\n', available).map(|at| at + 1);
            let taken = end.unwrap_or(available.len());
            if length == 0 && end.is_some() {
                self.lent = taken;
                let line = &self.reader.buffer()[..taken];
                pass(line, &mut self.bytes_read, &mut self.prefix);
                return Ok(Some(record(line)));
            }
            length += taken;
            self.is_over = taken == 0;
            self.joined.extend_from_slice(&available[..taken]);
            self.reader.consume(taken);
            let is_too_long = length > MAX_LINE_BYTES;
            if is_too_long || end.is_some() {
                pass(&self.joined, &mut self.bytes_read, &mut self.prefix);
            }
            if is_too_long {
                self.joined.clear();
            }
            if end.is_some() || taken == 0 {
                return Ok(match length {
                    0 => None,
                    _ if is_too_long => Some(Record::TooLong),
                    _ if end.is_some() => Some(record(&self.joined)),
                    _ => Some(self.unterminated()),
                });
            }
        }
        Ok(None)
    }

    fn unterminated(&mut self) -> Record<'_> {
        let record = record(&self.joined);
        if let Record::Text { text, .. } = &record
            && !(text.ends_with('}') && serde_json::from_str::<IgnoredAny>(text).is_ok())
        {
            return Record::Unfinished;
        }
        pass(&self.joined, &mut self.bytes_read, &mut self.prefix);
        record
    }
}

fn pass(bytes: &[u8], count: &mut u64, prefix: &mut Option<Prefix>) {
    *count += bytes.len() as u64;
    if let Some(prefix) = prefix {
        prefix.add(bytes);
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
        Ok(text) => Record::Text { text: text.into(), repaired: kept.len() < line.len() },
        Err(_) => Record::Text { text: String::from_utf8_lossy(kept), repaired: true },
    }
}
