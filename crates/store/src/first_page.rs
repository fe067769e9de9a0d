//! Makes a new first page for a database that has lost its own.
//!
//! That page holds the file's header and the top of the schema's tree. The schema's leaves lie on other pages,
//! which migrations and `VACUUM` move, so they are found by their content. The layout is SQLite's file format.

use std::fs::{self, File, OpenOptions};
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

const PAGE_BYTES: usize = 4096;
const HEADER_BYTES: usize = 100;

/// The header's count of pages, then its first free page and its count of those.
const PAGE_COUNTS: Range<usize> = 28..40;

/// The first byte of a page in a table's tree.
const INTERIOR: u8 = 5;
const LEAF: u8 = 13;

/// The schema has a type, a name, a table's name, a root page and a statement.
const SCHEMA_COLUMNS: usize = 5;

type Page = [u8; PAGE_BYTES];

/// A page of the schema.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Leaf {
    last_row: u64,
    /// That number as the page spells it.
    key: Vec<u8>,
    page: u32,
}

/// Copies a damaged database with a new first page. Pages that it is too short to have come from an `empty` one.
pub(crate) fn copy_with_first_page(damaged: &Path, empty: &Path, copy: &Path) -> io::Result<()> {
    let empty = fs::read(empty)?;
    let length = fs::copy(damaged, copy)?;
    let mut file = OpenOptions::new().write(true).open(copy)?;
    file.seek(SeekFrom::End(0))?;
    file.write_all(empty.get(length as usize..).unwrap_or_default())?;

    let mut page = [0; PAGE_BYTES];
    page[..HEADER_BYTES].copy_from_slice(&empty[..HEADER_BYTES]);
    // With no count, SQLite goes by the file's size.
    page[PAGE_COUNTS].fill(0);
    write_tree(&mut page, &schema_leaves(copy)?);
    file.rewind()?;
    file.write_all(&page)
}

/// In the order of their rows.
fn schema_leaves(path: &Path) -> io::Result<Vec<Leaf>> {
    let mut file = BufReader::with_capacity(256 * PAGE_BYTES, File::open(path)?);
    let mut page = [0; PAGE_BYTES];
    let mut leaves = Vec::new();
    for number in 1.. {
        match file.read_exact(&mut page) {
            Ok(()) => leaves.extend(schema_leaf(&page, number)),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => break,
            Err(error) => return Err(error),
        }
    }
    leaves.sort();
    leaves.dedup_by_key(|leaf| leaf.last_row);
    // Far more than any schema of segue's has, and few enough to fit.
    leaves.truncate(100);
    Ok(leaves)
}

/// `None` unless the page is a leaf whose last row is one of the schema's.
fn schema_leaf(page: &Page, number: u32) -> Option<Leaf> {
    let short = |at: usize| Some(usize::from(u16::from_be_bytes(*page.get(at..)?.first_chunk()?)));
    if page[0] != LEAF {
        return None;
    }
    let last_cell = short(8 + 2 * short(3)?.checked_sub(1)?)?;
    let (_, at_key) = varint(page.get(last_cell..)?)?;
    let (last_row, record) = varint(at_key)?;
    let (header, values) = record.split_at_checked(usize::try_from(varint(record)?.0).ok()?)?;
    // Each number in the header ends with a byte below 128, and the first is the header's own length.
    let columns = header.iter().filter(|byte| **byte < 128).count().checked_sub(1)?;
    let is_entry =
        ["table", "index", "trigger"].iter().any(|kind| values.starts_with(kind.as_bytes()));
    if columns != SCHEMA_COLUMNS || !is_entry {
        return None;
    }
    Some(Leaf { last_row, key: at_key[..at_key.len() - record.len()].to_vec(), page: number })
}

/// Writes the top of a tree over these leaves, after the header.
fn write_tree(page: &mut Page, leaves: &[Leaf]) {
    let mut content = PAGE_BYTES;
    let mut pointers = Vec::new();
    let mut header = vec![LEAF, 0, 0, 0, 0, 0, 0, 0];
    if let Some(last) = leaves.last() {
        // SQLite takes an interior page with no cell for damage, so a sole leaf gets one too.
        for leaf in &leaves[..(leaves.len() - 1).max(1)] {
            let cell = [&leaf.page.to_be_bytes()[..], &leaf.key].concat();
            content -= cell.len();
            page[content..][..cell.len()].copy_from_slice(&cell);
            pointers.extend((content as u16).to_be_bytes());
        }
        header[0] = INTERIOR;
        header.extend(last.page.to_be_bytes());
    }
    header[3..5].copy_from_slice(&(pointers.len() as u16 / 2).to_be_bytes());
    header[5..7].copy_from_slice(&(content as u16).to_be_bytes());
    header.extend(pointers);
    page[HEADER_BYTES..][..header.len()].copy_from_slice(&header);
}

/// A number of up to eight bytes, and what follows it.
fn varint(bytes: &[u8]) -> Option<(u64, &[u8])> {
    let length = bytes.iter().take(8).position(|byte| *byte < 128)? + 1;
    let (own, rest) = bytes.split_at(length);
    Some((own.iter().fold(0, |number, byte| number << 7 | u64::from(byte & 127)), rest))
}
