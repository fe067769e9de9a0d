//! What is known of a session only once its transcript has been read to the end.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Branch, Header, Line};

/// Everything about a transcript but its events.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ParseResult {
    pub header: Header,
    pub branch: Branch,
    pub diagnostics: Diagnostics,
    pub last_line: Line,
    /// How many bytes were read, after decompression.
    pub bytes: u64,
}

/// What a transcript held that its reader did not expect.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Diagnostics {
    /// Lines that were skipped or repaired: torn, too long, NUL-filled, or not UTF-8 or JSON.
    pub damaged_lines: usize,
    pub first_damaged: Option<Line>,
    /// Record types that the reader does not know, with their counts.
    pub unfamiliar: BTreeMap<String, usize>,
    /// Parts of the history that are missing altogether, each described in a phrase.
    pub gaps: Vec<String>,
    /// How many times a record lacked a field that it needs. Each kind is among the unfamiliar.
    pub lacking: usize,
}

impl Diagnostics {
    /// The gaps that a handoff must report, each as a phrase that follows "could not read".
    pub fn shortfalls(&self) -> Vec<String> {
        let mut shortfalls = self.gaps.clone();
        if self.lacking > 0 {
            let records = crate::text::counted(self.lacking, "record");
            shortfalls.push(format!("all of {records}, whose format may have changed"));
        }
        shortfalls
    }
}

/// The metadata by which a change to a file is detected without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FileMetadata {
    pub size: u64,
    pub inode: u64,
    pub changed: u64,
}
