//! The journal's format: Markdown with a heading for each entry, and a list of its fields.
//!
//! ```markdown
//! ## Checkpoint, 2026-12-25 09:00:00 UTC
//!
//! The discount applies before tax.
//!
//! - Next: Cover refunds.
//! - Branch: main
//! ```

mod parse;
mod render;

use jiff::Timestamp;
use segue_code::Anchor;
use segue_repo::Checkout;

pub use parse::{Parsed, read};
pub use render::write;

use crate::{Author, Kind, Memory, MemoryId, Origin, Source};

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub kind: Kind,
    pub time: Option<Timestamp>,
    pub text: String,
    /// A note's detail, a checkpoint's next step, or any other kind's reason.
    pub more: Option<String>,
    pub branch: Option<String>,
    pub commit: Option<String>,
    pub anchors: Vec<Anchor>,
    /// Only a shared memory has one written down.
    pub id: Option<MemoryId>,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    More,
    Branch,
    Commit,
    File,
    Id,
}

const FIELDS: [(&str, Field); 7] = [
    ("Detail", Field::More),
    ("Next", Field::More),
    ("Reason", Field::More),
    ("Branch", Field::Branch),
    ("Commit", Field::Commit),
    ("File", Field::File),
    ("Id", Field::Id),
];

/// What git puts around the sides of a conflict.
const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

impl Entry {
    pub fn new(kind: Kind, text: &str, time: Option<Timestamp>) -> Self {
        let (more, branch, commit, anchors, id) = Default::default();
        Self { kind, time, text: text.to_owned(), more, branch, commit, anchors, id }
    }

    pub fn of(memory: &Memory) -> Self {
        Self {
            more: memory.reason.clone(),
            commit: memory.commit.clone(),
            anchors: memory.anchors.clone(),
            id: Some(memory.id.clone()),
            ..Self::new(memory.kind, &memory.text, Some(memory.created))
        }
    }

    /// The same in every clone.
    pub fn own_id(&self) -> MemoryId {
        MemoryId::of(&format!(
            "{} {} {}",
            self.text,
            self.more.as_deref().unwrap_or_default(),
            self.time.unwrap_or_default()
        ))
    }

    /// Redacted, and as the repository's word, whoever wrote it.
    pub fn to_memory(&self, project: &Checkout, source: Source) -> Memory {
        let time = self.time.unwrap_or_default();
        Memory {
            id: self.id.clone().unwrap_or_else(|| self.own_id()),
            reason: self.more.as_deref().map(segue_session::text::clean),
            source: Source { origin: Origin::Journal, ..source },
            anchors: self.anchors.clone(),
            commit: self.commit.clone(),
            ..Memory::new(self.kind, &self.text, Author::Repository, project.clone(), time)
        }
    }
}

/// A line such as `- Next: …`, as its field and its value. People also write `**Next:**`.
fn field(line: &str) -> Option<(Field, &str)> {
    let (label, value) = line.split_once(':').filter(|(label, _)| label.len() < 20)?;
    let label = label.trim_matches(|c: char| c.is_whitespace() || "-*_".contains(c));
    let (_, field) = FIELDS.iter().find(|(name, _)| name.eq_ignore_ascii_case(label))?;
    Some((*field, value.strip_prefix("**").unwrap_or(value).trim()))
}

/// The text of a heading.
fn heading(line: &str) -> Option<&str> {
    let rest = line.trim_start_matches('#');
    (rest.len() < line.len() && (rest.is_empty() || rest.starts_with(char::is_whitespace)))
        .then(|| rest.trim())
}

fn is_merge_marker(line: &str) -> bool {
    MERGE_MARKERS.iter().any(|marker| line.starts_with(marker))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") && line.matches("```").count() == 1
}

/// Whether it is a heading as segue writes them, which ends even a block of code that was left open.
fn is_own_heading(line: &str) -> bool {
    line.starts_with("## ") && line.ends_with(" UTC")
}
