//! A memory, its id, its scope and where it came from.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_code::Anchor;
use segue_repo::Checkout;
use segue_session::text::clean;
use segue_session::{Line, Patterns, Redact, SessionName};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Author, Change, Kind, Status};

/// The size limit of a memory's text, its reason, or a part of a journal entry.
pub const MAX_TEXT_BYTES: usize = 16 << 10;

/// One durable statement, with its evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub id: MemoryId,
    pub kind: Kind,
    pub text: String,
    pub reason: Option<String>,
    pub status: Status,
    pub pinned: bool,
    pub author: Author,
    /// From 0 to 1.
    pub confidence: f64,
    pub scope: MemoryScope,
    /// The project that it is about.
    pub project: Checkout,
    pub source: Provenance,
    /// The code that it names, each with a fingerprint of how that stood.
    pub anchors: Vec<Anchor>,
    /// That project's HEAD when the memory was last known to be true.
    pub commit: Option<String>,
    pub superseded_by: Option<MemoryId>,
    /// The most trusted of those who have pinned, accepted or otherwise changed it. Format 1 does not say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub curator: Option<Author>,
    /// What accepting it does to another memory.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proposes: Option<ProposedChange>,
    pub created: Timestamp,
    pub updated: Timestamp,
}

/// A change to a memory that an agent asked for, and that only the user can make.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ProposedChange {
    pub change: Change,
    /// The memory that it would change.
    pub target: MemoryId,
}

/// `m` and ten letters or digits, the same on every machine.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct MemoryId(String);

/// Where a memory holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MemoryScope {
    User,
    Workspace(String),
    Project,
    Branch(String),
}

/// Where a memory came from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "Source")]
pub struct Provenance {
    pub origin: Origin,
    pub session: Option<SessionName>,
    /// In that session or, if there is a file, in that.
    pub line: Option<Line>,
    /// The journal's file that it was read from.
    pub file: Option<String>,
    /// The branch that it was written on there, if that is another than this.
    pub branch: Option<String>,
}

/// How a memory came to be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// Someone asked for it to be remembered.
    #[default]
    Stated,
    /// It is quoted from the session.
    Distilled,
    /// It sums the session up.
    Summary,
    Journal,
}

impl Memory {
    /// An active memory that holds in its project.
    pub fn new(kind: Kind, text: &str, author: Author, project: Checkout, now: Timestamp) -> Self {
        let text = clean(text).trim().to_owned();
        Self {
            id: MemoryId::of(&format!("{text} {} {now}", project.root)),
            kind,
            text,
            reason: None,
            status: Status::Active,
            pinned: false,
            author,
            confidence: match author {
                Author::User => 1.0,
                Author::Agent => 0.8,
                Author::Repository | Author::Model => 0.7,
                Author::Heuristic => 0.5,
            },
            scope: MemoryScope::Project,
            project,
            source: Provenance::default(),
            anchors: Vec::new(),
            commit: None,
            superseded_by: None,
            curator: None,
            proposes: None,
            created: now,
            updated: now,
        }
    }

    /// Whether the user wrote it, pinned it, changed it, or made it hold for every project.
    pub fn is_users(&self) -> bool {
        let is_curated_by_user = match self.curator {
            Some(curator) => curator == Author::User,
            None => self.pinned,
        };
        self.author == Author::User || is_curated_by_user || self.scope == MemoryScope::User
    }

    /// Whether it says something itself, rather than only asking for a change to another.
    pub fn is_statement(&self) -> bool {
        self.proposes.as_ref().is_none_or(|proposed| proposed.change == Change::Replace)
    }

    /// Whether its text comes from its session, and so goes when that is forgotten.
    pub fn quotes_session(&self) -> bool {
        matches!(self.source.origin, Origin::Distilled | Origin::Summary)
    }
}

impl Redact for Memory {
    fn redact(&mut self, patterns: Patterns) {
        self.text.redact(patterns);
        self.reason.redact(patterns);
    }
}

/// A hash that is the same for the same words, whatever their case, spacing and full stop. It is stored.
pub fn wording(text: &str) -> u64 {
    let words: Vec<&str> = text
        .trim_end_matches(|c: char| c.is_whitespace() || ".!。".contains(c))
        .split_whitespace()
        .collect();
    xxh3_64(words.join(" ").to_lowercase().as_bytes())
}

impl MemoryId {
    const DIGITS: &str = "0123456789abcdefghjkmnpqrstvwxyz";
    const LENGTH: usize = 10;

    /// The id that a text hashes to.
    pub fn of(seed: &str) -> Self {
        let hash = xxh3_64(seed.as_bytes());
        let digit =
            |index: usize| char::from(Self::DIGITS.as_bytes()[(hash >> (5 * index)) as usize % 32]);
        Self(std::iter::once('m').chain((0..Self::LENGTH).map(digit)).collect())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        if text.len() != 1 + Self::LENGTH || !Self::may_begin_with(&text) {
            return None;
        }
        Some(Self(text))
    }

    /// Whether a text is an id, or the start of one.
    pub fn may_begin_with(text: &str) -> bool {
        let is_digit = |c: char| Self::DIGITS.contains(c.to_ascii_lowercase());
        text.starts_with(['m', 'M']) && text.len() <= 1 + Self::LENGTH && text.chars().all(is_digit)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for MemoryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl MemoryScope {
    pub const NAMES: [&str; 4] = ["user", "workspace", "project", "branch"];

    pub fn name(&self) -> &'static str {
        match self {
            Self::User => "user",
            Self::Workspace(_) => "workspace",
            Self::Project => "project",
            Self::Branch(_) => "branch",
        }
    }

    pub fn branch(&self) -> Option<&str> {
        if let Self::Branch(name) = self { Some(name) } else { None }
    }

    pub fn workspace(&self) -> Option<&str> {
        if let Self::Workspace(name) = self { Some(name) } else { None }
    }
}
