//! What a search is asked, and what its filters let through.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::Agent;
use segue_history::{Session, View};
use segue_search::EventKind;
use segue_store::SessionMetadata;
use serde::Serialize;

/// What to search for, and where.
#[derive(Debug)]
pub struct SearchRequest<'a> {
    pub query: &'a str,
    /// Every project, not only the current one.
    pub all: bool,
    /// With none, it is hybrid once the user has asked for embeddings, and by keywords until then.
    pub mode: Option<Mode>,
    pub limit: usize,
    pub filter: Filter<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Words and meaning together.
    Hybrid,
    /// Words in any order and form, ranked.
    Keyword,
    /// Meaning alone.
    Semantic,
    /// The exact text, newest session first.
    Literal,
}

impl Mode {
    pub const ALL: [Self; 4] = [Self::Hybrid, Self::Keyword, Self::Semantic, Self::Literal];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hybrid => "hybrid",
            Self::Keyword => "keyword",
            Self::Semantic => "semantic",
            Self::Literal => "literal",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|mode| mode.name().eq_ignore_ascii_case(name))
    }
}

/// What a hit must be, beside a match.
#[derive(Debug, Default)]
pub struct Filter<'a> {
    pub agent: Option<&'static Agent>,
    /// A name, or `here`.
    pub machine: Option<&'a str>,
    /// Events at or after this.
    pub since: Option<Timestamp>,
    /// Events before this.
    pub until: Option<Timestamp>,
    /// Sessions that were on this git branch at any time.
    pub branch: Option<&'a str>,
    /// Sessions that changed this file, or a file in this folder.
    pub file: Option<&'a str>,
    /// This session, in whatever project, with its subagents.
    pub session: Option<&'a str>,
    /// The kinds of events and of memories. With none of either, every kind.
    pub kinds: &'a [EventKind],
    pub memory_kinds: &'a [segue_memory::Kind],
    pub only: Option<Only>,
}

/// The one source of hits that is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Only {
    /// With the journal.
    Memories,
    Sessions,
}

impl SearchRequest<'_> {
    /// Whether the memories of every project are searched. A session that is named may be in any.
    pub(super) fn wants_all_memories(&self, view: &View) -> bool {
        !view.is_confined() && (self.all || self.filter.session.is_some())
    }
}

impl Filter<'_> {
    pub(super) fn admits_sessions(&self) -> bool {
        self.only != Some(Only::Memories)
            && (!self.kinds.is_empty() || self.memory_kinds.is_empty())
    }

    pub(super) fn admits_memories(&self) -> bool {
        self.only != Some(Only::Sessions)
            && self.machine.is_none()
            && (self.kinds.is_empty() || !self.memory_kinds.is_empty())
    }

    /// Whether a session passes the filters on machine, agent and branch.
    pub(super) fn admits_session(
        &self,
        view: &View,
        session: &Session,
        metadata: &SessionMetadata,
    ) -> bool {
        let was_on = |wanted| metadata.git_branches.lines().any(|branch| branch == wanted);
        session.is_from(self.machine, &view.invocation)
            && self.agent.is_none_or(|agent| agent.name == session.name.agent())
            && self.branch.is_none_or(was_on)
    }

    /// Whether it lets through only some of a session's events.
    pub(super) fn narrows_events(&self) -> bool {
        !self.kinds.is_empty() || self.since.is_some() || self.until.is_some()
    }

    /// Whether an event passes the filters on kind and time. One with no time of its own has its session's.
    /// If that is not recorded either, nothing shows that it is in any period.
    pub(super) fn admits_event(
        &self,
        kind: EventKind,
        time: Option<Timestamp>,
        session: &SessionMetadata,
    ) -> bool {
        // The index keeps times to the second.
        let second = time.or(session.time()).map(Timestamp::as_second);
        (self.kinds.is_empty() || self.kinds.contains(&kind))
            && self.since.is_none_or(|since| second.is_some_and(|time| time >= since.as_second()))
            && self.until.is_none_or(|until| second.is_some_and(|time| time < until.as_second()))
    }
}
