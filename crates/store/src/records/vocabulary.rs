//! The closed lists of words, each spelled the same in JSON, SQL, flags and the journal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An enum whose values have names.
pub trait Named: Copy + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    /// The name with spaces.
    fn words(self) -> String {
        self.name().replace('_', " ")
    }

    /// The value with a name, in any case, and with hyphens, spaces or nothing for its underscores.
    fn named(text: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
        let wanted = letters(text);
        let is_named = |value: &Self| value.spellings().iter().any(|name| letters(name) == wanted);
        Self::ALL.iter().copied().find(is_named)
    }

    /// The name, and then its aliases.
    fn spellings(self) -> &'static [&'static str];
}

macro_rules! named {
    ($(#[$about:meta])* $type:ident { $($(#[$each:meta])* $variant:ident = $name:literal $(| $alias:literal)*,)+ }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        pub enum $type {
            $($(#[$each])* #[serde(rename = $name)] $variant,)+
        }

        impl Named for $type {
            const ALL: &'static [Self] = &[$(Self::$variant),+];

            fn name(self) -> &'static str {
                self.spellings()[0]
            }

            fn spellings(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$name $(, $alias)*],)+
                }
            }
        }
    };
}

named! {
    /// What sort of statement a memory is.
    Kind {
        Rule = "rule",
        Preference = "preference",
        Decision = "decision",
        Finding = "finding",
        Pitfall = "pitfall",
        KnownIssue = "known_issue" | "issue",
        Architecture = "architecture" | "architecture_note",
        Change = "change",
        Question = "question",
        OpenThread = "open_thread" | "thread",
        /// Only in the journal.
        Note = "note",
        /// Only in the journal.
        Checkpoint = "checkpoint",
        /// Only in the journal, from git's hook.
        Commit = "commit",
    }
}

impl Kind {
    /// The kinds that `remember` takes.
    pub fn rememberable() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|kind| !kind.is_journal_only())
    }

    /// Whether only the journal has entries of this kind.
    pub fn is_journal_only(self) -> bool {
        matches!(self, Self::Note | Self::Checkpoint | Self::Commit)
    }

    /// The label of a memory's second text.
    pub fn label_of_reason(self) -> &'static str {
        match self {
            Self::Note => "Detail",
            Self::Checkpoint => "Next",
            _ => "Reason",
        }
    }

    /// Whether it says how to work, so it holds only where it was laid down.
    pub fn is_directive(self) -> bool {
        matches!(self, Self::Rule | Self::Preference)
    }
}

named! {
    /// Where a memory stands in its life.
    Status {
        /// It waits for review, and no agent is told of it.
        Proposed = "proposed",
        Active = "active",
        Resolved = "resolved",
        Superseded = "superseded",
        Rejected = "rejected",
    }
}

impl Status {
    /// Whether search finds memories that have this status.
    pub fn is_searched(self) -> bool {
        matches!(self, Self::Active | Self::Resolved)
    }
}

named! {
    /// What a proposal would do to a memory.
    Change {
        /// The proposal takes its place.
        Replace = "replace",
        Pin = "pin",
        Unpin = "unpin",
        Resolve = "resolve",
        Reject = "reject",
    }
}

named! {
    /// Whose word it is, the most trusted first.
    Author {
        User = "user",
        Agent = "agent",
        /// It was read from the journal, which anyone can commit to.
        Repository = "repository",
        Model = "model",
        /// segue picked it out of a session.
        Heuristic = "heuristic",
    }
}

impl Author {
    /// A phrase such as "by the user".
    pub fn describe(self) -> &'static str {
        match self {
            Self::User => "by the user",
            Self::Agent => "by an agent",
            Self::Repository => "from the journal",
            Self::Model => "by a model",
            Self::Heuristic => "from a session",
        }
    }
}

named! {
    /// How one project of a workspace depends on another.
    RelationType {
        Uses = "uses",
        DependsOn = "depends_on",
        Calls = "calls",
        Imports = "imports",
        ConsumesApi = "consumes_api",
        ProvidesApi = "provides_api",
        SharesSchemaWith = "shares_schema_with",
        Related = "related",
    }
}

named! {
    /// Whether the code that a memory names is still as it was, from best to worst.
    Freshness {
        Current = "current",
        Unknown = "unknown",
        PossiblyStale = "possibly_stale",
        Stale = "stale",
    }
}
