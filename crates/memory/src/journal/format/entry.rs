//! An entry of the journal, and the memory that it stands for.

use jiff::Timestamp;
use segue_code::Anchor;
use segue_repo::Checkout;
use segue_session::text::clean;

use crate::{Author, Kind, Memory, MemoryId, Origin, Provenance};

/// A note, a checkpoint, a commit or a shared memory, as a file has it.
#[derive(Clone, Debug, PartialEq)]
pub struct JournalEntry {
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

impl JournalEntry {
    pub fn new(kind: Kind, text: &str, time: Option<Timestamp>) -> Self {
        Self {
            kind,
            time,
            text: text.to_owned(),
            more: None,
            branch: None,
            commit: None,
            anchors: Vec::new(),
            id: None,
        }
    }

    /// The entry that shares a memory.
    pub(crate) fn of(memory: &Memory) -> Self {
        Self {
            more: memory.reason.clone(),
            commit: memory.commit.clone(),
            anchors: memory.anchors.clone(),
            id: Some(memory.id.clone()),
            ..Self::new(memory.kind, &memory.text, Some(memory.created))
        }
    }

    /// The id that its words and time give, which is the same in every clone.
    pub(crate) fn own_id(&self) -> MemoryId {
        MemoryId::of(&format!(
            "{} {} {}",
            self.text,
            self.more.as_deref().unwrap_or_default(),
            self.time.unwrap_or_default()
        ))
    }

    /// The entry as a redacted memory. It is the repository's word, whoever wrote it.
    pub(crate) fn to_memory(&self, project: &Checkout, source: Provenance) -> Memory {
        let time = self.time.unwrap_or_default();
        Memory {
            id: self.id.clone().unwrap_or_else(|| self.own_id()),
            reason: self.more.as_deref().map(clean),
            source: Provenance { origin: Origin::Journal, ..source },
            anchors: self.anchors.clone(),
            commit: self.commit.clone(),
            ..Memory::new(self.kind, &self.text, Author::Repository, project.clone(), time)
        }
    }
}
