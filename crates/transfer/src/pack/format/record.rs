//! The lines of a pack.

use base64::prelude::{BASE64_STANDARD, Engine};
use segue_session::{Line, SessionName};
use segue_store::wire;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// The first line. Its number rises only if an older reader would misread it.
pub(super) const FORMAT: &str = "segue.pack/2";

/// Each has only added kinds of event to the one before, so one reader serves them all.
pub(super) const READABLE_FORMATS: [&str; 2] = ["segue.pack/1", FORMAT];

/// All that a pack holds but its sessions.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PackManifest {
    /// The first of its sessions. The others are those that the handoff points into.
    pub session: SessionName,
    pub handoff: String,
    /// The top of the project, on the machine that it comes from.
    pub root: String,
    pub branch: Option<String>,
    /// The commit that the patch is against.
    pub base: Option<String>,
    /// The sentences that the user says are no rules: each one's session, line and hash.
    #[serde(default)]
    pub dismissed: Vec<(SessionName, Line, u64)>,
    /// The sessions that the handoff points into, and that are another project's. Format 1 does not say.
    #[serde(default)]
    pub foreign_sessions: Option<Vec<SessionName>>,
    #[serde(serialize_with = "to_base64", deserialize_with = "from_base64")]
    pub patch: Vec<u8>,
}

/// Any line after the first.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record<'a> {
    Manifest(Box<PackManifest>),
    Session(SessionName),
    Event(#[serde(borrow)] wire::Event<'a>),
    /// An event that only an earlier version of the transcript had. Format 2 added it.
    Superseded(#[serde(borrow)] wire::Event<'a>),
    #[serde(rename = "reading")]
    End(Box<wire::ParseResult>),
    Sha256(String),
}

fn to_base64<S: Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(&BASE64_STANDARD.encode(bytes))
}

fn from_base64<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(serde::de::Error::custom)
}
