//! The journal's folders, and which of their files are the latest.

use std::io;
use std::path::Path;

use segue_repo::Checkout;

use super::layout::{
    CHECKPOINTS, LOCAL, MEMORIES, NOTES, RULES, TOP, end_of, is_plain_folder, markdown_files,
    own_ending,
};
use crate::Kind;
use crate::files::text_of;

/// The size limit of one file.
pub(crate) const MAX_FILE_BYTES: u64 = 16 << 20;

/// How much of a file's end counts as its latest. segue writes no file so large.
const LATEST_BYTES: u64 = 48 << 10;

/// How many files count as the latest although their names have no date.
const UNDATED_FILES: usize = 8;

/// How much of a journal to read.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Extent {
    Whole,
    /// The newest files of each folder.
    Latest,
    /// The newest shared memories alone.
    Shared,
}

/// A folder of the journal.
pub(super) struct Folder {
    pub(super) name: &'static str,
    /// The kind of text that has no heading.
    pub(super) kind: Kind,
    /// How many of its dated files count as its latest, and how many bytes.
    latest_files: usize,
    latest_bytes: usize,
}

pub(super) const SHARED_FOLDERS: [Folder; 2] = [
    Folder { name: RULES, kind: Kind::Rule, latest_files: 40, latest_bytes: 32 << 10 },
    Folder { name: MEMORIES, kind: Kind::Finding, latest_files: 60, latest_bytes: 48 << 10 },
];

pub(super) const OTHER_FOLDERS: [Folder; 3] = [
    Folder { name: CHECKPOINTS, kind: Kind::Checkpoint, latest_files: 8, latest_bytes: 16 << 10 },
    Folder { name: NOTES, kind: Kind::Note, latest_files: 8, latest_bytes: 16 << 10 },
    Folder { name: LOCAL, kind: Kind::Note, latest_files: 1, latest_bytes: 0 },
];

impl Folder {
    /// The name and the text of each file within the extent, newest first.
    pub(super) fn read(
        &self,
        project: &Checkout,
        extent: Extent,
    ) -> Vec<(String, io::Result<String>)> {
        let path = project.root().join(TOP).join(self.name);
        if !is_plain_folder(&path) {
            return Vec::new();
        }
        let (dated, undated): (Vec<_>, Vec<_>) = markdown_files(&path)
            .into_iter()
            .partition(|name| name.starts_with(|c: char| c.is_ascii_digit()));
        if extent != Extent::Whole {
            return self.read_latest(project, &path, dated, undated);
        }
        let read = |name: String| {
            let text = text_of(&path.join(&name), MAX_FILE_BYTES);
            (name, text)
        };
        dated.into_iter().chain(undated).map(read).collect()
    }

    fn read_latest(
        &self,
        project: &Checkout,
        path: &Path,
        dated: Vec<String>,
        undated: Vec<String>,
    ) -> Vec<(String, io::Result<String>)> {
        // This clone's latest checkpoint on this branch counts, however many came after it.
        let mut own = None;
        if self.kind == Kind::Checkpoint {
            let ending = own_ending(project);
            own = dated.iter().position(|name| name.ends_with(&ending));
        }
        let mut files = Vec::new();
        let mut read = |name: String| {
            let text = end_of(&path.join(&name), LATEST_BYTES);
            let size = text.as_ref().map_or(0, String::len);
            files.push((name, text));
            size
        };
        let mut bytes = 0;
        for (index, name) in dated.into_iter().enumerate() {
            if (index < self.latest_files && bytes <= self.latest_bytes) || own == Some(index) {
                bytes += read(name);
            }
        }
        for name in undated.into_iter().take(UNDATED_FILES) {
            if bytes <= 2 * self.latest_bytes + LATEST_BYTES as usize {
                bytes += read(name);
            }
        }
        files
    }
}
