//! A file in which an agent notes one thing about each of many sessions, such as their titles.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use memchr::memmem;

/// After so many searches of the bytes, parsing all of them is the cheaper way to go on.
const MAX_SEARCHES: usize = 32;

/// How much of the end of a file of lines is tried first. The sessions that are asked for are mostly recent.
const TAIL_BYTES: u64 = 32 << 10;

/// The notes, by session id. They cover every project, so they are searched for an id before any is parsed.
/// A file that cannot be read holds none.
pub struct SideIndex<T> {
    path: Option<PathBuf>,
    layout: Layout,
    parse: fn(&str) -> HashMap<String, T>,
    searches: AtomicUsize,
    tail: OnceLock<Vec<u8>>,
    whole: OnceLock<Vec<u8>>,
    parsed: OnceLock<HashMap<String, T>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// A record per line. Each can be parsed alone, and the last for a session holds.
    Lines,
    Document,
}

impl<T: Clone> SideIndex<T> {
    pub(crate) fn empty() -> Self {
        Self { path: None, ..Self::at(PathBuf::new(), Layout::Document, |_| HashMap::new()) }
    }

    pub(crate) fn at(path: PathBuf, layout: Layout, parse: fn(&str) -> HashMap<String, T>) -> Self {
        Self {
            path: Some(path),
            layout,
            parse,
            searches: AtomicUsize::new(0),
            tail: OnceLock::new(),
            whole: OnceLock::new(),
            parsed: OnceLock::new(),
        }
    }

    pub fn get(&self, id: &str) -> Option<T> {
        let path = self.path.as_ref()?;
        let whole = || self.whole.get_or_init(|| std::fs::read(path).unwrap_or_default());
        if self.parsed.get().is_none() && self.searches.fetch_add(1, Relaxed) < MAX_SEARCHES {
            if self.layout == Layout::Lines {
                let tail = self.tail.get_or_init(|| last_lines(path).unwrap_or_default());
                let find_in = |bytes: &[u8]| (self.parse)(&lines_with(bytes, id)).remove(id);
                return find_in(tail).or_else(|| find_in(whole()));
            }
            memmem::find(whole(), id.as_bytes())?;
        }
        let parsed = self.parsed.get_or_init(|| (self.parse)(&String::from_utf8_lossy(whole())));
        parsed.get(id).cloned()
    }
}

/// The whole lines in the end of a file.
fn last_lines(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let start = file.metadata()?.len().saturating_sub(TAIL_BYTES);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    if start > 0 {
        bytes.drain(..memchr::memchr(b'\n', &bytes).unwrap_or(bytes.len()));
    }
    Ok(bytes)
}

fn lines_with(bytes: &[u8], id: &str) -> String {
    let mut lines = String::new();
    let mut start = 0;
    while let Some(found) = memmem::find(&bytes[start..], id.as_bytes()) {
        let (before, after) = bytes.split_at(start + found);
        let first = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
        let Some(length) = memchr::memchr(b'\n', after) else {
            return lines + &String::from_utf8_lossy(&bytes[first..]);
        };
        start = before.len() + length + 1;
        lines += &String::from_utf8_lossy(&bytes[first..start]);
    }
    lines
}
