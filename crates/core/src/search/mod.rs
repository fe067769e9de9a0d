//! Finds events and memories by their words and their meaning.

pub(crate) mod completion;
pub(crate) mod keyword;
pub(crate) mod literal;
pub(crate) mod meaning;
pub(crate) mod members;
pub(crate) mod memories;
pub(crate) mod ranked;

use std::ops::Range;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_agents::Agent;
use segue_memory::{Freshness, MemoryId};
use segue_search::{EventKind, Query, Snippet};
use segue_session::{Event, Line, LineRange, Liveness, SessionName};
use segue_store::SessionMetadata;
use serde::Serialize;

pub(crate) use members::precedence;

use crate::embed::has_embeddings;
use crate::search::literal::search_literally;
use crate::search::memories::add_memories;
use crate::search::ranked::search_ranked;
use crate::{Error, Result, Schema, Unread, show};
use segue_history::History;
use segue_history::Session;
use segue_history::View;
use segue_memory::ShownMemory;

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

#[derive(Debug, Default)]
pub struct Filter<'a> {
    pub agent: Option<&'static Agent>,
    /// A name, or `here`.
    pub machine: Option<&'a str>,
    pub since: Option<Timestamp>,
    /// Events before this.
    pub until: Option<Timestamp>,
    /// Sessions that were on this git branch at any time.
    pub branch: Option<&'a str>,
    /// Sessions that changed this file, or a file in this folder.
    pub file: Option<&'a str>,
    /// This session, in whatever project, with its subagents.
    pub session: Option<&'a str>,
    /// Of events and of memories. With none of either, every kind.
    pub kinds: &'a [EventKind],
    pub memory_kinds: &'a [segue_memory::Kind],
    pub only: Option<Only>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Only {
    /// With the journal.
    Memories,
    Sessions,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Search {
    /// The one that was used. A query with no letter or digit is always sought literally.
    pub mode: Mode,
    /// Why meaning played no part or a smaller one than it could, or that the query was cut.
    pub note: Option<String>,
    /// Best first, with each session's together.
    pub hits: Vec<Hit>,
    /// Everything in scope was searched: nothing is unread or archived only in part, and a literal search did not stop at its limit.
    pub complete: bool,
    /// There are more hits than the limit let through.
    pub more: bool,
    pub unread: Unread,
}

impl Schema for Search {
    const NAME: &'static str = "segue.search/1";
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Hit {
    /// Null, with its line and range, for a memory that comes from no session.
    pub session: Option<SessionName>,
    pub line: Option<Line>,
    /// The first and last line of the passage that matched.
    pub range: Option<[Line; 2]>,
    /// An unbroken part of the event's text, with `…` at an end that was cut.
    pub snippet: String,
    /// The matches in the snippet, as offsets in bytes of UTF-8.
    pub highlights: Vec<Range<usize>>,
    /// As in `show`, or a memory's kind.
    pub kind: &'static str,
    #[schemars(with = "Option<String>")]
    pub time: Option<Timestamp>,
    /// False if it was rewound, is from an earlier version of the transcript, or is a parent's history copied into a subagent.
    pub live: bool,
    /// Says why it is not live, or that it is a subagent's or the user's own call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
    /// Its session's best. It orders the hits of one search, and means nothing beyond it.
    pub score: f32,
    /// Its passage's cosine with the query, if it is close in meaning.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub similarity: Option<f32>,
    /// Why it ranks where it does.
    pub reasons: Vec<String>,
    pub title: String,
    /// The folder that the session started in. Empty if the transcript does not say.
    pub cwd: String,
    /// For a subagent, the session that started it.
    pub parent: Option<SessionName>,
    /// The transcript no longer exists, and this is from the archive.
    pub transcript_gone: bool,
    /// The machine that the session came from, if it came by a sync.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    /// The id, the freshness and all else of a memory, if the hit is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub memory: Option<MemoryId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub freshness: Option<Freshness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub details: Option<ShownMemory>,
}

pub fn search(history: &History, request: &SearchRequest<'_>) -> Result<Search> {
    let view = history.view();
    if request.query.trim().is_empty() {
        return Err(Error::EmptyQuery);
    }
    history.with_store(|| {
        view.refuse_newer_store()?;
        let query = Query::parse(request.query);
        let mode = match request.mode {
            _ if query.terms().is_empty() => Mode::Literal,
            None if has_embeddings(view)? && !segue_search::is_exact(request.query) => Mode::Hybrid,
            asked => asked.unwrap_or(Mode::Keyword),
        };
        let (mut search, near) = match mode {
            Mode::Literal if request.filter.admits_sessions() => {
                (search_literally(history, request)?, Vec::new())
            }
            Mode::Literal => (Search::empty(mode), Vec::new()),
            _ => search_ranked(history, request, mode)?,
        };
        if request.filter.admits_memories() {
            add_memories(history, &mut search, request, &near)?;
        }
        if query.is_cut && matches!(search.mode, Mode::Keyword | Mode::Hybrid) {
            search.add_note(
                "only the start of the query was sought: at most 64 terms, from its first 8 KiB",
            );
        }
        Ok(search)
    })
}

/// Whether every project's memories are wanted.
fn searches_all(view: &View, request: &SearchRequest<'_>) -> bool {
    !view.is_confined() && (request.all || request.filter.session.is_some())
}

impl Search {
    fn empty(mode: Mode) -> Self {
        Self {
            mode,
            note: None,
            hits: Vec::new(),
            complete: true,
            more: false,
            unread: Unread::default(),
        }
    }

    fn add_note(&mut self, note: &str) {
        self.note =
            Some(self.note.take().map_or(note.into(), |before| format!("{before}. {note}")));
    }
}

impl Filter<'_> {
    fn admits_sessions(&self) -> bool {
        self.only != Some(Only::Memories)
            && (!self.kinds.is_empty() || self.memory_kinds.is_empty())
    }

    fn admits_memories(&self) -> bool {
        self.only != Some(Only::Sessions)
            && self.machine.is_none()
            && (self.kinds.is_empty() || !self.memory_kinds.is_empty())
    }

    fn admits_session(&self, view: &View, entry: &Session, metadata: &SessionMetadata) -> bool {
        entry.is_from(self.machine, &view.invocation)
            && self.agent.is_none_or(|agent| agent.name == entry.name.agent())
            && self
                .branch
                .is_none_or(|wanted| metadata.git_branches.lines().any(|branch| branch == wanted))
    }

    fn narrows_events(&self) -> bool {
        !self.kinds.is_empty() || self.since.or(self.until).is_some()
    }

    /// `time` is in seconds, and is its session's if the event has none.
    fn admits_event(&self, event_kind: EventKind, time: i64) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&event_kind))
            && self.since.is_none_or(|since| time >= since.as_second())
            && self.until.is_none_or(|until| time < until.as_second())
    }
}

impl Hit {
    /// With no title, score or reasons yet. `event` must be clean.
    fn new(
        entry: &Session,
        metadata: &SessionMetadata,
        event: Event<'_>,
        snippet: impl FnOnce(&str) -> Snippet,
    ) -> Self {
        let (line, time, kind) = (event.line, event.time, event.kind.name());
        let note = show::note(Liveness::Live, event.actor);
        let Snippet { text, highlights } = snippet(&show::showable(event));
        Self {
            session: Some(entry.name.clone()),
            line: Some(line),
            range: Some([line; 2]),
            memory: None,
            freshness: None,
            details: None,
            snippet: text,
            highlights,
            kind,
            time,
            live: true,
            note,
            score: 0.0,
            similarity: None,
            reasons: Vec::new(),
            title: String::new(),
            cwd: metadata.cwd.clone().unwrap_or_default(),
            parent: metadata
                .parent
                .as_ref()
                .filter(|id| !id.is_empty())
                .map(|id| SessionName::new(entry.name.agent(), id)),
            transcript_gone: entry.transcript.is_none(),
            machine: entry.machine().map(Into::into),
        }
    }

    fn placed(self, lines: LineRange, liveness: Liveness) -> Self {
        let live = liveness == Liveness::Live;
        let note = if live { self.note } else { show::note(liveness, Default::default()) };
        Self { range: Some([lines.first, lines.last]), live, note, ..self }
    }
}
