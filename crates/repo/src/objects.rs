//! Looks for objects in a repository's files, for callers that have no time to start git.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::config;

/// The fewest digits that git abbreviates an id to by default.
const MIN_DIGITS: usize = 7;

/// How many digits of an id are compared. They fill a `u64`.
const MAX_DIGITS: usize = 16;

/// A pack index of version 2 has eight bytes, 256 running counts by first byte, and then the ids in order.
const COUNTS_OFFSET: usize = 8;
const IDS_OFFSET: usize = COUNTS_OFFSET + 4 * 256;

/// The ids of a repository's objects, loose and packed.
pub(crate) struct Objects {
    common: PathBuf,
    /// For each first byte, the starts of the ids in order. Each is read when it is first needed.
    buckets: Vec<OnceLock<Vec<u64>>>,
}

impl Objects {
    /// Those of the repository in this git directory.
    pub(crate) fn of(common: &Path) -> Self {
        Self { common: common.to_owned(), buckets: vec![OnceLock::new(); 256] }
    }

    /// Whether there is one whose id starts with these digits.
    pub(crate) fn has(&self, id: &str) -> bool {
        let Some(lowest) = start_of(id) else { return false };
        let first_byte = lowest.to_be_bytes()[0];
        let bucket = self.buckets[usize::from(first_byte)].get_or_init(|| self.read(first_byte));
        let unknown_bits = 4 * MAX_DIGITS.saturating_sub(id.len());
        bucket
            .binary_search_by_key(&(lowest >> unknown_bits), |start| start >> unknown_bits)
            .is_ok()
    }

    fn read(&self, first_byte: u8) -> Vec<u64> {
        let objects = self.common.join("objects");
        let folder = format!("{first_byte:02x}");
        let loose = file_names(&objects.join(&folder));
        let mut starts: Vec<u64> =
            loose.filter_map(|rest| start_of(&format!("{folder}{rest}"))).collect();

        let format = config::settings(&self.common.join("config"), "extensions", "objectformat");
        let id_bytes = if format.iter().any(|format| format.value == "sha256") { 32 } else { 20 };
        let packs = objects.join("pack");
        for index in file_names(&packs).filter(|name| name.ends_with(".idx")) {
            let ids = packed_ids(&packs.join(index), first_byte, id_bytes).unwrap_or_default();
            let ids = ids.chunks_exact(id_bytes).filter_map(|id| id.first_chunk());
            starts.extend(ids.map(|start| u64::from_be_bytes(*start)));
        }
        starts.sort_unstable();
        starts
    }
}

/// Whether the text is an object's id, whole or abbreviated.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() >= MIN_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The first eight bytes of an id, with zeros for the digits that an abbreviation lacks.
fn start_of(id: &str) -> Option<u64> {
    if !is_id(id) {
        return None;
    }
    let digits = &id[..id.len().min(MAX_DIGITS)];
    Some(u64::from_str_radix(digits, 16).ok()? << (4 * (MAX_DIGITS - digits.len())))
}

fn file_names(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().into_string().ok())
}

/// The ids with this first byte in a pack's index, end to end.
fn packed_ids(index: &Path, first_byte: u8, id_bytes: usize) -> io::Result<Vec<u8>> {
    let mut file = File::open(index)?;
    let mut header = [0; IDS_OFFSET];
    file.read_exact(&mut header)?;
    let (counts, _) = header[COUNTS_OFFSET..].as_chunks();
    let bytes_through =
        |byte: u8| u64::from(u32::from_be_bytes(counts[usize::from(byte)])) * id_bytes as u64;
    let start = first_byte.checked_sub(1).map_or(0, bytes_through);
    file.seek(SeekFrom::Start(IDS_OFFSET as u64 + start))?;
    let mut ids = Vec::new();
    file.take(bytes_through(first_byte).saturating_sub(start)).read_to_end(&mut ids)?;
    Ok(ids)
}
