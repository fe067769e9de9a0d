//! What a search answers.

use std::ops::Range;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_history::{Session, Unread};
use segue_memory::{Freshness, MemoryId, ShownMemory};
use segue_search::Snippet;
use segue_session::{Event, Line, LineRange, Liveness, Redacted, Schema, SessionName};
use segue_store::SessionMetadata;
use serde::Serialize;

use super::request::Mode;
use crate::show;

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
    /// When all of the agents' stores were last gone through. A later change to another project's transcript may have been missed.
    #[schemars(with = "Option<String>")]
    pub last_sweep: Option<Timestamp>,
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

impl Search {
    pub(super) fn empty(mode: Mode) -> Self {
        let unread = Unread::default();
        Self {
            mode,
            note: None,
            hits: Vec::new(),
            complete: true,
            more: false,
            unread,
            last_sweep: None,
        }
    }

    pub(super) fn add_note(&mut self, note: &str) {
        self.note = Some(match self.note.take() {
            Some(before) => format!("{before}. {note}"),
            None => note.into(),
        });
    }
}

impl Hit {
    /// A hit on one line of a session, with no title, score or reasons yet.
    pub(super) fn of_event(
        session: &Session,
        metadata: &SessionMetadata,
        event: Redacted<Event<'_>>,
        snippet: impl FnOnce(&str) -> Snippet,
    ) -> Self {
        let Event { line, time, actor, .. } = *event;
        let kind = event.kind.name();
        let Snippet { text, highlights } = snippet(&show::showable(event));
        let parent = metadata.parent.as_ref().filter(|id| !id.is_empty());
        Self {
            session: Some(session.name.clone()),
            line: Some(line),
            range: Some([line; 2]),
            snippet: text,
            highlights,
            kind,
            time,
            live: true,
            note: show::note(Liveness::Live, actor),
            score: 0.0,
            similarity: None,
            reasons: Vec::new(),
            title: String::new(),
            cwd: metadata.cwd.clone().unwrap_or_default(),
            parent: parent.map(|id| SessionName::new(session.name.agent(), id)),
            transcript_gone: session.transcript.is_none(),
            machine: session.machine().map(Into::into),
            memory: None,
            freshness: None,
            details: None,
        }
    }

    pub(super) fn with_lines(self, lines: LineRange) -> Self {
        Self { range: Some([lines.first, lines.last]), ..self }
    }

    pub(super) fn with_liveness(self, liveness: Liveness) -> Self {
        if liveness == Liveness::Live {
            return self;
        }
        Self { live: false, note: show::note(liveness, Default::default()), ..self }
    }
}

/// A score with as many digits as are shown.
pub(super) fn rounded(score: f32) -> f32 {
    (score * 1000.0).round() / 1000.0
}
