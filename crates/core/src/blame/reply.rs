//! What `blame` answers.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_handoff::Quote;
use segue_history::Unread;
use segue_session::{Line, Schema, SessionName};
use serde::Serialize;

#[derive(Debug, Serialize, JsonSchema)]
pub struct Blame {
    /// The commit that was named, or that last changed the line.
    pub commit: Option<BlamedCommit>,
    /// The surest first, and then the newest.
    pub sessions: Vec<BlamedSession>,
    /// More sessions may have changed it than the limit let through.
    pub more: bool,
    /// Nothing in the project is unread.
    pub complete: bool,
    pub unread: Unread,
    /// When all of the agents' stores were last gone through. A session from another project that has
    /// changed a file here since then may be missing.
    #[schemars(with = "Option<String>")]
    pub last_sweep: Option<Timestamp>,
}

impl Schema for Blame {
    const NAME: &'static str = "segue.blame/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedCommit {
    pub id: String,
    pub subject: String,
    /// When it was authored.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedSession {
    pub session: SessionName,
    pub title: String,
    /// The surest of its changes'.
    pub basis: Basis,
    /// The last under each request, newest first.
    pub changes: Vec<BlamedChange>,
    /// The transcript no longer exists, and this is from the archive.
    pub transcript_gone: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct BlamedChange {
    /// The call or, for a subagent's, where the session last heard from that subagent.
    pub line: Line,
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    pub basis: Basis,
    /// The file, as the session knew it. Null for the making of a commit.
    pub path: Option<String>,
    /// It was made in a turn that was then rewound or lost from the transcript. Going back does not restore
    /// files in every agent.
    pub rewound: bool,
    /// The request that led to it. Null if there is none, or it was rewound.
    pub request: Option<Quote>,
}

/// How a session is tied to what was asked about, surest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// An edit of the file adds the line's text.
    WroteLine,
    /// It ran the `git commit`.
    Committed,
    /// It edited one of the commit's files, after that file's previous commit and before this one.
    EditedForCommit,
    /// It edited the file.
    Edited,
}
