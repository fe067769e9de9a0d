//! A file in which an agent notes one thing about each of many sessions, such as their titles.

use std::collections::HashMap;
use std::path::Path;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memchr::memmem;

/// After so many searches of the bytes, parsing all of them is the cheaper way to go on.
const MAX_SEARCHES: usize = 32;

/// The notes, by session id. They cover every project, so they are searched for an id before any is parsed.
pub struct SideIndex<T> {
    bytes: Vec<u8>,
    layout: Layout,
    parse: fn(&str) -> HashMap<String, T>,
    searches: AtomicUsize,
    parsed: OnceLock<HashMap<String, T>>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Layout {
    /// A record per line, each of which can be parsed alone.
    Lines,
    Document,
}

impl<T: Clone> SideIndex<T> {
    pub(crate) fn empty() -> Self {
        Self::of(Vec::new(), Layout::Document, |_| HashMap::new())
    }

    /// A file that cannot be read holds nothing.
    pub(crate) fn read(path: &Path, layout: Layout, parse: fn(&str) -> HashMap<String, T>) -> Self {
        Self::of(std::fs::read(path).unwrap_or_default(), layout, parse)
    }

    pub fn get(&self, id: &str) -> Option<T> {
        if self.parsed.get().is_none() && self.searches.fetch_add(1, Relaxed) < MAX_SEARCHES {
            let lines = self.lines_with(id);
            if lines.is_empty() || self.layout == Layout::Lines {
                return (self.parse)(&lines).remove(id);
            }
        }
        let parsed =
            self.parsed.get_or_init(|| (self.parse)(&String::from_utf8_lossy(&self.bytes)));
        parsed.get(id).cloned()
    }

    fn of(bytes: Vec<u8>, layout: Layout, parse: fn(&str) -> HashMap<String, T>) -> Self {
        Self { bytes, layout, parse, searches: AtomicUsize::new(0), parsed: OnceLock::new() }
    }

    fn lines_with(&self, id: &str) -> String {
        let mut lines = String::new();
        let mut start = 0;
        while let Some(found) = memmem::find(&self.bytes[start..], id.as_bytes()) {
            let (before, after) = self.bytes.split_at(start + found);
            let first = memchr::memrchr(b'\n', before).map_or(0, |newline| newline + 1);
            let Some(length) = memchr::memchr(b'\n', after) else {
                return lines + &String::from_utf8_lossy(&self.bytes[first..]);
            };
            start = before.len() + length + 1;
            lines += &String::from_utf8_lossy(&self.bytes[first..start]);
        }
        lines
    }
}
