//! A memory as every front end presents it.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_session::text::{clean, clean_output};
use serde::Serialize;

use crate::verdict::Verdict;
use crate::{
    Author, Freshness, Kind, Memory, MemoryId, MemoryScope, ProposedChange, Provenance, Status,
};

/// A memory with its freshness.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShownMemory {
    pub id: MemoryId,
    pub kind: Kind,
    pub text: String,
    /// Why it is so. For a note this is its detail, and for a checkpoint the next step.
    pub reason: Option<String>,
    pub status: Status,
    pub pinned: bool,
    pub freshness: Freshness,
    pub freshness_reason: String,
    pub author: Author,
    /// From 0 to 1.
    pub confidence: f64,
    /// "user", "workspace", "project" or "branch".
    pub scope: &'static str,
    /// The workspace or the branch that the scope names.
    pub scope_name: Option<String>,
    /// The name of the project that it is about, and its folder at the time. Null for the user's scope.
    pub project: Option<String>,
    pub project_path: Option<String>,
    pub source: Provenance,
    /// Each as `PATH`, `PATH#SYMBOL` or `PATH:FIRST-LAST`.
    pub files: Vec<String>,
    /// The project's HEAD when it was last known to be true.
    pub commit: Option<String>,
    pub superseded_by: Option<MemoryId>,
    /// What accepting it does to another memory, if it is an agent's change to one of the user's.
    pub proposes: Option<ShownChange>,
    /// Null for an entry of the journal that has no date.
    #[schemars(with = "Option<String>")]
    pub created: Option<Timestamp>,
    #[schemars(with = "Option<String>")]
    pub updated: Option<Timestamp>,
}

/// A proposed change, with the words that it would affect.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ShownChange {
    #[serde(flatten)]
    pub proposed: ProposedChange,
    /// What the target says now. Null if it was forgotten.
    pub target_text: Option<String>,
}

impl ShownMemory {
    /// It is redacted again, since a store that cannot be written has not had the latest rules applied.
    pub fn new(memory: &Memory, verdict: Verdict) -> Self {
        // Anyone may have written to the journal, as to a web page.
        let cleaned = if memory.author == Author::Repository { clean_output } else { clean };
        let project = if memory.scope == MemoryScope::User { None } else { Some(&memory.project) };
        let known = |time: Timestamp| if time > Timestamp::UNIX_EPOCH { Some(time) } else { None };
        Self {
            id: memory.id.clone(),
            kind: memory.kind,
            text: cleaned(&memory.text),
            reason: memory.reason.as_deref().map(cleaned),
            status: memory.status,
            pinned: memory.pinned,
            freshness: verdict.freshness,
            freshness_reason: cleaned(&verdict.reason),
            author: memory.author,
            confidence: memory.confidence,
            scope: memory.scope.name(),
            scope_name: memory.scope.branch().or(memory.scope.workspace()).map(clean),
            project: project.map(|project| clean(project.name())),
            project_path: project.map(|project| clean(&project.root)),
            source: memory.source.clone(),
            files: memory.anchors.iter().map(|anchor| cleaned(&anchor.to_string())).collect(),
            commit: memory.commit.clone(),
            superseded_by: memory.superseded_by.clone(),
            proposes: memory
                .proposes
                .clone()
                .map(|proposed| ShownChange { proposed, target_text: None }),
            created: known(memory.created),
            updated: known(memory.updated),
        }
    }
}
