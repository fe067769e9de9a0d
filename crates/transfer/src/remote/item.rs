//! What a bundle says of each thing in it. It holds no text, so a machine may keep it after the thing is forgotten.

use segue_session::{REDACTION_VERSION, SessionName};
use segue_store::Versions;
use segue_store::records::MemoryId;
use serde::{Deserialize, Serialize};

/// A running hash of a session's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct EventsHash(pub u64);

impl EventsHash {
    /// The hash before the first event.
    pub const START: Self = Self(0);
}

/// One thing in a bundle.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    /// A chunk: some events in a row, which lead from one hash to another.
    Events { session: SessionName, before: EventsHash, after: EventsHash },
    /// All else that is known of a session once its events have this hash.
    Session { session: SessionName, parent: Option<SessionName>, events: EventsHash, rank: Rank },
    /// Some events that only earlier versions of a session's transcript had.
    Superseded {
        session: SessionName,
        /// Those of the events, as they were when they were sent.
        fingerprints: Vec<u64>,
    },
    /// All the revisions that its writer had of a memory, by their hashes.
    Memory { id: MemoryId, revisions: Vec<u64> },
    /// One thing that is so or not, such as that a project is in a workspace. The greatest version holds.
    Fact { key: u64, version: FactVersion },
    /// One forgetting of a session. Its payload says what the machine had seen of that.
    Tombstone { session: SessionName, id: u64 },
    /// That tombstone is no longer in force, since the session had gone on elsewhere.
    Lifted { session: SessionName, id: u64 },
    /// Some revisions of a memory were forgotten.
    ForgottenRevisions { id: MemoryId, revisions: Vec<u64> },
    /// A tombstone of format 1, which covers every copy of the session.
    Forgotten(SessionName),
    /// The same for a memory.
    ForgottenMemory(MemoryId),
}

impl Item {
    /// The session whose text is in its payload.
    pub(crate) fn text_of(&self) -> Option<&SessionName> {
        match self {
            Self::Events { session, .. }
            | Self::Session { session, .. }
            | Self::Superseded { session, .. } => Some(session),
            _ => None,
        }
    }
}

/// One state of a fact. Of two, the greater holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(from = "(u32, bool, u64)", into = "(u32, bool, u64)")]
pub struct FactVersion {
    /// Rises with each change that a machine makes to the fact.
    pub clock: u32,
    /// Whether the fact is so. At the same clock, adding therefore wins over removing.
    pub holds: bool,
    /// A hash of the fact, which settles a tie.
    pub hash: u64,
}

impl From<(u32, bool, u64)> for FactVersion {
    fn from((clock, holds, hash): (u32, bool, u64)) -> Self {
        Self { clock, holds, hash }
    }
}

impl From<FactVersion> for (u32, bool, u64) {
    fn from(version: FactVersion) -> Self {
        (version.clock, version.holds, version.hash)
    }
}

/// How late and how good one state of a session is. Of two, the greater holds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Rank {
    /// The time of its last record, in microseconds.
    pub updated: i64,
    pub last_line: u32,
    /// The versions of the code that read it.
    pub versions: i64,
    /// Its writer had its transcript, and so could apply every rule of redaction.
    pub is_first_hand: bool,
    /// A hash of its events and its parse result.
    pub state: u64,
}

impl Rank {
    /// Whether its state was read from a transcript, by today's rules of redaction.
    pub(crate) fn is_fully_redacted(&self) -> bool {
        self.is_first_hand && Versions::from_packed(self.versions).redaction >= REDACTION_VERSION
    }
}
