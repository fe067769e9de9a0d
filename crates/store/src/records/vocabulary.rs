//! The closed lists of words, each spelled the same in JSON, SQL, flags and the journal.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub trait Named: Copy + 'static {
    const ALL: &'static [Self];

    fn name(self) -> &'static str;

    /// The name with spaces.
    fn words(self) -> String {
        self.name().replace('_', " ")
    }

    /// In any case, and with hyphens, spaces or nothing for its underscores.
    fn named(text: &str) -> Option<Self> {
        let letters = |text: &str| text.replace(['_', '-', ' '], "").to_lowercase();
        let wanted = letters(text);
        let is_named = |value: &Self| value.spellings().iter().any(|name| letters(name) == wanted);
        Self::ALL.iter().copied().find(is_named)
    }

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
    /// Those that `remember` takes.
    pub fn rememberable() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied().filter(|kind| !kind.is_journals())
    }

    pub fn is_journals(self) -> bool {
        matches!(self, Self::Note | Self::Checkpoint | Self::Commit)
    }

    /// What the second text of a memory of this kind is.
    pub fn label_of_reason(self) -> &'static str {
        match self {
            Self::Note => "Detail",
            Self::Checkpoint => "Next",
            _ => "Reason",
        }
    }

    /// It says how to work, so it holds only where it was laid down.
    pub fn is_directive(self) -> bool {
        matches!(self, Self::Rule | Self::Preference)
    }
}

named! {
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
    pub fn is_searched(self) -> bool {
        matches!(self, Self::Active | Self::Resolved)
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
    /// From best to worst.
    Freshness {
        Current = "current",
        Unknown = "unknown",
        PossiblyStale = "possibly_stale",
        Stale = "stale",
    }
}
