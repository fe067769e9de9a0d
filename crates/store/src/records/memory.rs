//! One durable item, with its evidence. It is stored as JSON, so a field may be added but none renamed.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_code::Anchor;
use segue_repo::Checkout;
use segue_session::text::clean;
use segue_session::{Line, SessionName};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{Author, Kind, Status};

/// The most that a memory's text, its reason or a part of a journal entry may have.
pub const MAX_TEXT_BYTES: usize = 16 << 10;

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
    pub scope: Scope,
    /// The project that it is about.
    pub project: Checkout,
    pub source: Source,
    pub anchors: Vec<Anchor>,
    /// That project's HEAD when the memory was last known to be true.
    pub commit: Option<String>,
    pub superseded_by: Option<MemoryId>,
    pub created: Timestamp,
    pub updated: Timestamp,
}

/// `m` and ten letters or digits, the same on every machine.
#[derive(
    Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(transparent)]
pub struct MemoryId(String);

/// Where it holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    User,
    Workspace(String),
    Project,
    Branch(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Source {
    pub origin: Origin,
    pub session: Option<SessionName>,
    /// In that session or, if there is a file, in that.
    pub line: Option<Line>,
    /// The journal's file that it was read from.
    pub file: Option<String>,
    /// The branch that it was written on there, if that is another than this.
    pub branch: Option<String>,
}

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
    /// Active, and for its project.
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
            scope: Scope::Project,
            project,
            source: Source::default(),
            anchors: Vec::new(),
            commit: None,
            superseded_by: None,
            created: now,
            updated: now,
        }
    }

    /// Whether its text comes from its session, and so goes when that is forgotten.
    pub fn quotes_session(&self) -> bool {
        matches!(self.source.origin, Origin::Distilled | Origin::Summary)
    }

    /// Redacted by today's rules.
    #[must_use]
    pub fn cleaned(self) -> Self {
        Self { text: clean(&self.text), reason: self.reason.as_deref().map(clean), ..self }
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

    pub fn of(seed: &str) -> Self {
        let hash = xxh3_64(seed.as_bytes());
        let digit =
            |index: usize| char::from(Self::DIGITS.as_bytes()[(hash >> (5 * index)) as usize % 32]);
        Self(std::iter::once('m').chain((0..Self::LENGTH).map(digit)).collect())
    }

    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().to_ascii_lowercase();
        (text.len() == 1 + Self::LENGTH && Self::may_begin_with(&text)).then_some(Self(text))
    }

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

impl Scope {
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
