//! What git says now about the code that a session worked on.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The result of comparing a session's files with git.
#[derive(Clone, Debug)]
pub enum WorkingTree {
    Checked(Repository),
    /// Why it could not be checked, as a phrase.
    Unchecked(String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Repository {
    /// Null when HEAD is detached.
    pub branch: Option<String>,
    /// Null before the first commit.
    pub head: Option<String>,
    /// Commits that the upstream branch lacks. Null if there is no upstream.
    pub unpushed: Option<usize>,
    /// Commits made after the session's last record, newest first: a short id and the subject.
    pub commits_since: Vec<String>,
    /// False if there were too many commits to look at them all.
    pub commits_complete: bool,
    /// The session's files that lie in the repository, by their path in the handoff.
    pub files: BTreeMap<String, FileState>,
    /// Files with uncommitted changes that the transcript does not account for.
    pub other_dirty: Vec<String>,
    /// Whether any of those was written after the session.
    pub others_changed_since: bool,
}

impl Repository {
    /// Whether the code is no longer as the session left it.
    pub(crate) fn has_moved_on(&self) -> bool {
        use FileState::{ChangedSince, DirtyChangedSince, Gone, Unchanged};
        self.others_changed_since
            || !self.commits_since.is_empty()
            || self
                .files
                .values()
                .any(|state| matches!(state, Gone | DirtyChangedSince | ChangedSince | Unchanged))
    }
}

/// Where one of a session's files stands now. They are in order of how much they need attention.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum FileState {
    /// The session left it in place, and it no longer exists.
    Gone,
    /// It has uncommitted changes, and has not been written since the session.
    Dirty,
    /// It has uncommitted changes, and was written after the session.
    DirtyChangedSince,
    /// It is clean, but was written and committed after the session.
    ChangedSince,
    /// It is clean, and no commit on this branch has touched it since its last edit.
    Unchanged,
    /// It is clean, and a commit since its last edit holds it.
    Committed,
    /// It exists, and git does not track it.
    Ignored,
}

impl FileState {
    /// Every state, in order of how much it needs attention.
    pub const ALL: [Self; 7] = [
        Self::Gone,
        Self::Dirty,
        Self::DirtyChangedSince,
        Self::ChangedSince,
        Self::Unchanged,
        Self::Committed,
        Self::Ignored,
    ];

    /// The label of the files in this state in a handoff.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Gone => "gone",
            Self::Dirty => "still dirty (uncommitted)",
            Self::DirtyChangedSince => "dirty (uncommitted) and changed since",
            Self::ChangedSince => "changed since, in later commits",
            Self::Unchanged => {
                "clean but in no commit since its edit (reverted, stashed or on another branch)"
            }
            Self::Committed => "committed",
            Self::Ignored => "ignored by git",
        }
    }
}
