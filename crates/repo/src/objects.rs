//! Looks for an object in a repository's files, for callers that have no time to start git.

use std::cmp::Ordering;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

use crate::config;

/// The fewest digits that git abbreviates an id to by default.
const MIN_DIGITS: usize = 7;

/// A pack index of version 2 has eight bytes, 256 running counts by first byte, and then the ids in order.
const FIRST_ID_OFFSET: u64 = 8 + 4 * 256;

/// Whether the repository in this git directory has an object whose id starts with these digits.
pub(crate) fn has(common: &Path, id: &str) -> bool {
    if !is_id(id) {
        return false;
    }
    let objects = common.join("objects");
    let (folder, rest) = id.split_at(2);
    if file_names(&objects.join(folder)).any(|name| name.starts_with(rest)) {
        return true;
    }
    let format = config::settings(&common.join("config"), "extensions", "objectformat").pop();
    let id_bytes = if format.is_some_and(|format| format.value == "sha256") { 32 } else { 20 };
    let packs = objects.join("pack");
    file_names(&packs)
        .filter(|name| name.ends_with(".idx"))
        .any(|name| is_in_pack(&packs.join(name), id, id_bytes).unwrap_or(false))
}

/// Whether the text is an object's id, whole or abbreviated.
pub(crate) fn is_id(text: &str) -> bool {
    text.len() >= MIN_DIGITS && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

fn file_names(folder: &Path) -> impl Iterator<Item = String> {
    let files = folder.read_dir().into_iter().flatten().flatten();
    files.filter_map(|file| file.file_name().into_string().ok())
}

/// A binary search of a pack's index.
fn is_in_pack(index: &Path, id: &str, id_bytes: usize) -> io::Result<bool> {
    let mut file = File::open(index)?;
    let mut read_at = |position: u64, buffer: &mut [u8]| {
        file.seek(SeekFrom::Start(position))?;
        file.read_exact(buffer)
    };
    let mut count = [0; 4];
    read_at(FIRST_ID_OFFSET - 4, &mut count)?;
    let mut range = 0..u64::from(u32::from_be_bytes(count));
    let mut listed = vec![0; id_bytes];
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        read_at(FIRST_ID_OFFSET + middle * id_bytes as u64, &mut listed)?;
        let mut digits = hex::encode(&listed);
        digits.truncate(id.len());
        match digits.as_str().cmp(id) {
            Ordering::Less => range.start = middle + 1,
            Ordering::Equal => return Ok(true),
            Ordering::Greater => range.end = middle,
        }
    }
    Ok(false)
}
