//! What the archive knows of each session, apart from its events.

use std::path::PathBuf;

use jiff::Timestamp;
use segue_repo::Checkout;
use segue_search::{DocumentMetadata, Extent};
use segue_session::{
    Branch, Ending, FileMetadata, Liveness, ParseResult, Redact, Redacted, SessionName, Title,
};
use serde::{Deserialize, Serialize};

use crate::{Superseded, Versions, is_superseded};

/// The gap in a session whose reading was broken off. It follows "could not read", and travels in packs and bundles.
pub const UNARCHIVED_REST: &str = "the rest of the session, which was never archived";

/// The number of a session's published generation in this store. Each generation gets a new one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SessionId(pub u32);

/// The number of a checkout in this store.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CheckoutId(pub(crate) u32);

/// A session's row in the archive.
#[derive(Clone, Debug)]
pub struct StoredSession {
    pub id: SessionId,
    pub(crate) revision: i64,
    pub name: SessionName,
    pub source: LastRead,
    /// Where it started.
    pub checkout: Option<CheckoutId>,
    pub metadata: SessionMetadata,
    pub branch: Branch,
    /// The size of its published generation.
    pub extent: Extent,
    pub superseded: Superseded,
}

impl StoredSession {
    /// An event or a parse result that was read from it, as today's rules redact it.
    pub fn redacted<T: Redact>(&self, value: T) -> Redacted<T> {
        Redacted::stored(value, self.source.versions.redaction)
    }

    /// The liveness of one of its events that the index has found.
    pub fn liveness(&self, document: &DocumentMetadata) -> Liveness {
        if is_superseded(document) {
            return Liveness::Superseded;
        }
        self.branch.liveness(document.line)
    }
}

/// The transcript as it was when it was read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LastRead {
    pub path: PathBuf,
    pub file_metadata: FileMetadata,
    /// The reading got to the end, and was not broken off.
    pub at_end: bool,
    pub versions: Versions,
    /// The machine that read it, if it came by a sync.
    pub machine: Option<String>,
    /// Set if the transcript was found damaged, and the archived events were kept in place of its own.
    pub kept: Option<Kept>,
    /// The transcript was seen to be longer afterwards, by a run that had no time to read on.
    pub has_grown: bool,
}

/// How much the archive had of a session when its transcript was damaged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kept {
    Whole,
    Part,
}

impl LastRead {
    /// It came from another machine, and was never read from a transcript here.
    pub fn is_carried(&self) -> bool {
        self.path.as_os_str().is_empty()
    }

    /// Only the start of the session is archived. One that was just recovered has no versions, and is not known to be.
    pub fn is_partial(&self) -> bool {
        self.has_grown
            || self.kept == Some(Kept::Part)
            || (!self.at_end && self.versions != Versions::default())
    }

    /// Adds the gap that a partial session has to its parse result.
    pub(crate) fn note_if_partial(&self, parsed: &mut ParseResult) {
        let gaps = &mut parsed.diagnostics.gaps;
        if self.is_partial() && gaps.iter().all(|gap| gap != UNARCHIVED_REST) {
            gaps.push(UNARCHIVED_REST.into());
        }
    }
}

/// What sessions are listed and chosen by.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SessionMetadata {
    pub cwd: Option<String>,
    pub title: Title,
    /// One to a line. The first is the one that it ended on, and is empty if that is not known.
    pub git_branches: String,
    pub started: Option<Timestamp>,
    pub updated: Option<Timestamp>,
    /// `None` if it holds no conversation.
    pub ending: Option<Ending>,
    pub scripted: bool,
    pub parent: Option<String>,
    pub origin: Option<String>,
    pub forked: bool,
    pub only_imported: bool,
    /// It may have gone on with the work of a handoff or a brief, or holds what segue printed of a session.
    pub has_links: bool,
}

impl SessionMetadata {
    /// The time of the session, and of each of its events that has none of its own. A file's time
    /// is no substitute, since copying the file changes it.
    pub fn time(&self) -> Option<Timestamp> {
        self.updated.or(self.started)
    }
}

/// The state of a session's digest after its first events.
pub struct KeptFold {
    pub events: u32,
    /// How much text those events have.
    pub bytes: u64,
    pub state: Vec<u8>,
}

/// A stored session, with what was known at the end of its events.
#[derive(Clone, Debug)]
pub struct Archived {
    pub stored: StoredSession,
    pub parsed: ParseResult,
}

/// A file that a session changed. Bundles hold it under these names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct File<P = Checkout> {
    /// As the session spelled it, made absolute.
    pub path: String,
    /// The repository that it was in, and its path there.
    pub within: Option<(P, String)>,
}
