//! What ranking knows of an event without its text.

use jiff::Timestamp;
use segue_session::{Event, HANDOFF, HANDOFF_NOTICE, Kind, Line, Notice};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// A set of a query's terms, a bit for each.
pub type Terms = u64;

pub(crate) const BITS: usize = Terms::BITS as usize;

/// The number of each term in a set, the lowest first.
pub(crate) fn each(mut terms: Terms) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if terms == 0 {
            return None;
        }
        let term = terms.trailing_zeros() as usize;
        terms &= terms - 1;
        Some(term)
    })
}

/// Adds one to the count of each term in a set.
pub(crate) fn count_terms(counts: &mut [u32; BITS], terms: Terms) {
    for term in each(terms) {
        counts[term] += 1;
    }
}

/// What is known of a searchable event without its text. It is stored field by field with each vector.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct DocumentMetadata {
    /// Whatever number the caller knows the session by.
    pub session: u32,
    /// How many events come before it in its session.
    pub event: u32,
    /// How many human and assistant messages come before it.
    pub message: u32,
    pub line: Line,
    pub event_kind: EventKind,
    /// The length of its text, in bytes.
    pub length: u32,
    /// Seconds since 1970, or 0 if it is not recorded.
    pub time: u32,
    /// A hash of its text.
    pub hash: u32,
}

/// An event that holds some of a query's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Match {
    pub document: DocumentMetadata,
    /// The terms that it holds at least once, twice and three times.
    pub held: [Terms; 3],
}

/// An event's kind, in the order of [`Kind::NAMES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum EventKind {
    Human,
    Assistant,
    Call,
    Result,
    Plan,
    Compaction,
    Notice,
}

impl DocumentMetadata {
    /// The metadata of an event at this position, or `None` if searches are not to find it.
    pub fn of(session: u32, (event, message): (u32, u32), of: &Event<'_>) -> Option<Self> {
        if of.text.is_empty() || is_echo(of) {
            return None;
        }
        Some(Self {
            session,
            event,
            message,
            line: of.line,
            event_kind: EventKind::of(&of.kind),
            length: u32::try_from(of.text.len()).unwrap_or(u32::MAX),
            time: of.time.and_then(|time| u32::try_from(time.as_second()).ok()).unwrap_or(0),
            hash: xxh3_64(of.text.as_bytes()) as u32,
        })
    }

    /// When the event happened, if that is recorded.
    pub fn timestamp(&self) -> Option<Timestamp> {
        if self.time == 0 { None } else { Timestamp::from_second(self.time.into()).ok() }
    }
}

/// Whether it is a search made with segue, or something that segue printed. An agent that searches
/// would otherwise find its own question first.
fn is_echo(event: &Event<'_>) -> bool {
    let opening = &event.text[..event.text.floor_char_boundary(500)];
    match event.kind {
        Kind::Notice(Notice::Handoff | Notice::Brief) => true,
        Kind::Call { ref tool, .. } => {
            ["segue search ", "segue blame ", "segue__search("]
                .iter()
                .any(|call| opening.contains(call))
                || tool.ends_with("segue__search")
        }
        Kind::Result { .. } | Kind::Notice(_) => opening.lines().any(|line| {
            // A script prints a tool's result inside its JSON.
            let line = line.strip_prefix(r#"{"content":[{"type":"text","text":""#).unwrap_or(line);
            [HANDOFF_NOTICE, HANDOFF.opening, r#"{"schema":"segue."#]
                .iter()
                .any(|start| line.starts_with(start))
        }),
        _ => false,
    }
}

impl EventKind {
    pub const ALL: [Self; 7] = [
        Self::Human,
        Self::Assistant,
        Self::Call,
        Self::Result,
        Self::Plan,
        Self::Compaction,
        Self::Notice,
    ];

    pub fn of(kind: &Kind) -> Self {
        match kind {
            Kind::Human { .. } => Self::Human,
            Kind::Assistant(_) => Self::Assistant,
            Kind::Call { .. } => Self::Call,
            Kind::Result { .. } => Self::Result,
            Kind::Plan(_) | Kind::Notice(Notice::ProposedPlan | Notice::ApprovedPlan) => Self::Plan,
            Kind::Compaction => Self::Compaction,
            Kind::Notice(_) => Self::Notice,
        }
    }

    pub fn name(self) -> &'static str {
        Kind::NAMES[self as usize]
    }

    pub fn is_message(self) -> bool {
        matches!(self, Self::Human | Self::Assistant)
    }

    /// How many times a term counts in one event. That a log repeats a word says nothing.
    pub fn most_repeats(self) -> u8 {
        if self.is_message() { 3 } else { 1 }
    }
}
