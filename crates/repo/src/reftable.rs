//! Reads HEAD and its log from a repository that keeps its references in git's reftable format.
//!
//! A stack of tables, each of which overrides the older ones, takes the place of `refs/` and `logs/`.
//! A table has a block of references and, further on, deflated blocks of log entries. Both are sorted by
//! name, so HEAD comes before all of `refs/` and only the start of each part is read.
//! See `Documentation/technical/reftable.adoc` in git's sources.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use miniz_oxide::inflate::TINFLStatus;
use miniz_oxide::inflate::core::{DecompressorOxide, decompress, inflate_flags};

const HEAD: &[u8] = b"HEAD";

/// A block starts with a byte for its type and three for its length.
const BLOCK_HEADER_BYTES: usize = 4;

/// A footer ends with the positions of the log and of its index, and a checksum.
const FOOTER_TAIL_BYTES: u64 = 8 + 8 + 4;

/// More than deflating adds to a block that does not compress, beyond a 16th of its length.
const DEFLATE_OVERHEAD_BYTES: usize = 128;

/// The tables of one git directory, oldest first.
pub(crate) struct Stack(Vec<PathBuf>);

/// One move of HEAD.
pub(crate) struct LogEntry {
    old_id: Vec<u8>,
    new_id: Vec<u8>,
    name: Vec<u8>,
    email: Vec<u8>,
    seconds: u64,
    /// Hours and minutes as one decimal number, such as -730.
    zone: i16,
    message: Vec<u8>,
}

impl Stack {
    pub(crate) fn open(git_directory: &Path) -> Option<Self> {
        let folder = git_directory.join("reftable");
        let names = fs::read_to_string(folder.join("tables.list")).ok()?;
        Some(Self(names.lines().map(|name| folder.join(name)).collect()))
    }

    /// The reference that HEAD names. `None` if it is detached.
    pub(crate) fn head_target(&self) -> Option<String> {
        for path in self.0.iter().rev() {
            match Table::open(path)?.head()? {
                Head::Absent => {}
                Head::Detached => return None,
                Head::Symbolic(target) => return Some(target),
            }
        }
        None
    }

    pub(crate) fn first_head_entry(&self) -> Option<LogEntry> {
        self.head_log()?.into_values().flatten().next()
    }

    pub(crate) fn last_head_entry(&self) -> Option<LogEntry> {
        self.head_log()?.into_values().flatten().next_back()
    }

    fn head_log(&self) -> Option<Log> {
        let mut log = Log::new();
        for path in &self.0 {
            Table::open(path)?.read_head_log(&mut log)?;
        }
        Some(log)
    }
}

impl LogEntry {
    pub(crate) fn time(&self) -> Option<Timestamp> {
        Timestamp::from_second(self.seconds.try_into().ok()?).ok()
    }

    /// As `logs/HEAD` would have it, so that a repository is still known after `git refs migrate`.
    pub(crate) fn line(&self) -> Vec<u8> {
        let ids = format!("{} {} ", hex::encode(&self.old_id), hex::encode(&self.new_id));
        let time = format!("> {} {:+05}", self.seconds, self.zone);
        let mut line = [ids.as_bytes(), &self.name, b" <", &self.email, time.as_bytes()].concat();
        let message = self.message.trim_ascii_end();
        if !message.is_empty() {
            line.push(b'\t');
            line.extend(message);
        }
        line
    }
}

/// Log entries by their number, which counts up. `None` stands for one that was deleted.
type Log = BTreeMap<u64, Option<LogEntry>>;

/// What one table says of HEAD.
enum Head {
    Absent,
    Detached,
    Symbolic(String),
}

/// One file of the stack. Its methods return `None` if it is damaged or of an unknown version.
struct Table {
    file: File,
    header_bytes: usize,
    id_bytes: usize,
}

impl Table {
    fn open(path: &Path) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let mut header = [0; 28];
        file.read_exact(&mut header).ok()?;
        match (&header[..5], &header[24..]) {
            (b"REFT\x01", _) => Some(Self { file, header_bytes: 24, id_bytes: 20 }),
            (b"REFT\x02", b"sha1") => Some(Self { file, header_bytes: 28, id_bytes: 20 }),
            (b"REFT\x02", b"s256") => Some(Self { file, header_bytes: 28, id_bytes: 32 }),
            _ => None,
        }
    }

    fn head(&mut self) -> Option<Head> {
        let header = self.block_header(0)?;
        if header.kind != b'r' {
            return Some(Head::Absent);
        }
        let block = self.read(header.body, header.body_bytes)?;
        let mut records = Records::of(&block)?;
        while !records.rest.is_empty() {
            let value_type = records.next_key()?;
            // The number of the update.
            records.varint()?;
            let head = match value_type {
                0..=2 => {
                    // That many ids: none for a deletion, and two for a tag with its commit.
                    records.take(usize::from(value_type) * self.id_bytes)?;
                    Head::Detached
                }
                3 => Head::Symbolic(String::from_utf8_lossy(records.string()?).into_owned()),
                _ => return None,
            };
            if records.key == HEAD {
                return Some(head);
            }
        }
        Some(Head::Absent)
    }

    fn read_head_log(&mut self, log: &mut Log) -> Option<()> {
        let footer_tail = self.file.metadata().ok()?.len().checked_sub(FOOTER_TAIL_BYTES)?;
        // It is 0 in a table with no log, and also in one that starts with it.
        let mut position = u64::from_be_bytes(self.read(footer_tail, 8)?.try_into().ok()?);
        loop {
            let header = self.block_header(position)?;
            if header.kind != b'g' {
                return Some(());
            }
            let most = header.body_bytes + header.body_bytes / 16 + DEFLATE_OVERHEAD_BYTES;
            let mut block = vec![0; header.body_bytes];
            let deflated_bytes = inflate(&self.read(header.body, most)?, &mut block)?;
            let mut records = Records::of(&block)?;
            while !records.rest.is_empty() {
                let is_deletion = records.next_key()? == 0;
                let entry =
                    if is_deletion { None } else { Some(records.log_entry(self.id_bytes)?) };
                // A key is the name, a zero, and the entry's number inverted to put the newest first.
                let (name, number) = records.key.split_last_chunk::<8>()?;
                let name = name.strip_suffix(b"\0")?;
                if name > HEAD {
                    return Some(());
                }
                // An entry from nothing to nothing only records that the log exists.
                let is_marker = entry.as_ref().is_some_and(|entry| {
                    entry.old_id.iter().chain(&entry.new_id).all(|byte| *byte == 0)
                });
                if name == HEAD && !is_marker {
                    log.insert(!u64::from_be_bytes(*number), entry);
                }
            }
            position = header.body + deflated_bytes as u64;
        }
    }

    fn block_header(&mut self, position: u64) -> Option<BlockHeader> {
        // The first block includes the file's header.
        let offset = if position == 0 { self.header_bytes } else { 0 };
        let start = position.checked_add(offset as u64)?;
        let [kind, high, middle, low] = self.read(start, BLOCK_HEADER_BYTES)?.try_into().ok()?;
        let length = u32::from_be_bytes([0, high, middle, low]) as usize;
        Some(BlockHeader {
            kind,
            body: start + BLOCK_HEADER_BYTES as u64,
            body_bytes: length.saturating_sub(offset + BLOCK_HEADER_BYTES),
        })
    }

    /// Up to this many bytes from a position.
    fn read(&mut self, position: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length);
        self.file.seek(SeekFrom::Start(position)).ok()?;
        self.file.by_ref().take(length as u64).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }
}

struct BlockHeader {
    kind: u8,
    /// The position of what follows the header.
    body: u64,
    /// Its length, once inflated.
    body_bytes: usize,
}

/// A cursor over the records of a block.
struct Records<'a> {
    rest: &'a [u8],
    /// The key of the current record.
    key: Vec<u8>,
}

impl<'a> Records<'a> {
    fn of(block: &'a [u8]) -> Option<Self> {
        // A block ends with offsets for binary search, of three bytes each, and their count.
        let (rest, count) = block.split_last_chunk::<2>()?;
        let end = rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?;
        Some(Self { rest: &rest[..end], key: Vec::new() })
    }

    /// Reads a key, which shares its start with the one before, and returns the type of its value.
    fn next_key(&mut self) -> Option<u8> {
        let shared = self.varint()?;
        let length_and_type = self.varint()?;
        let suffix = self.take((length_and_type >> 3).try_into().ok()?)?;
        self.key.truncate(shared.try_into().ok()?);
        self.key.extend(suffix);
        Some((length_and_type & 7) as u8)
    }

    fn log_entry(&mut self, id_bytes: usize) -> Option<LogEntry> {
        Some(LogEntry {
            old_id: self.take(id_bytes)?.to_vec(),
            new_id: self.take(id_bytes)?.to_vec(),
            name: self.string()?.to_vec(),
            email: self.string()?.to_vec(),
            seconds: self.varint()?,
            zone: i16::from_be_bytes(self.take(2)?.try_into().ok()?),
            message: self.string()?.to_vec(),
        })
    }

    fn string(&mut self) -> Option<&'a [u8]> {
        let length = self.varint()?;
        self.take(length.try_into().ok()?)
    }

    /// Seven bits a byte, highest first. Each continuation adds one, so no number has two spellings.
    fn varint(&mut self) -> Option<u64> {
        let mut value = 0_u64;
        loop {
            let byte = self.take(1)?[0];
            value |= u64::from(byte & 0x7f);
            if byte & 0x80 == 0 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }
}

/// Fills `inflated` from the zlib stream at the start of `deflated`, and returns the stream's length.
fn inflate(deflated: &[u8], inflated: &mut [u8]) -> Option<usize> {
    let flags = inflate_flags::TINFL_FLAG_PARSE_ZLIB_HEADER
        | inflate_flags::TINFL_FLAG_USING_NON_WRAPPING_OUTPUT_BUF;
    match decompress(&mut DecompressorOxide::new(), deflated, inflated, 0, flags) {
        (TINFLStatus::Done, read, _) => Some(read),
        _ => None,
    }
}
