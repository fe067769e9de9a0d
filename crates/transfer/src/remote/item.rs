//! What a bundle says of each thing in it. It holds no text, so a machine may keep it after the thing is forgotten.

use segue_session::SessionName;
use segue_store::records::MemoryId;
use serde::{Deserialize, Serialize};

/// A running hash of a session's events. Before the first it is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Digest(pub u64);

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Item {
    /// Some events in a row, which lead from one digest to another.
    Events {
        session: SessionName,
        before: Digest,
        after: Digest,
    },
    /// All else that is known of a session once its events have this digest.
    Session {
        session: SessionName,
        parent: Option<SessionName>,
        events: Digest,
        rank: Rank,
    },
    /// Some events that only earlier versions of a session's transcript had.
    Superseded {
        session: SessionName,
        /// Those of the events, and any that they had before they were redacted again.
        fingerprints: Vec<u64>,
    },
    /// All the revisions that its writer had of a memory, by their hashes.
    Memory {
        id: MemoryId,
        revisions: Vec<u64>,
    },
    /// One thing that is so or not, such as that a project is in a workspace. The greatest version holds.
    Fact {
        key: u64,
        version: (u32, bool, u64),
    },
    Forgotten(SessionName),
    ForgottenMemory(MemoryId),
}

/// Of two states of a session, the greater holds.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Rank {
    /// The time of its last record, in microseconds.
    pub updated: i64,
    pub last_line: u32,
    /// Of the code that read it.
    pub versions: i64,
    /// Its writer read it from a transcript.
    pub is_first_hand: bool,
    /// A hash of its events and its reading.
    pub state: u64,
}
