//! An event as a block holds it, as a pack or a bundle does, and as a sync hashes it.

use std::borrow::Cow;

use jiff::Timestamp;
use segue_session::{self as domain, Line};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::encode;
use super::kind::{Actor, Kind, Notice};

/// An event in a pack or a bundle.
#[derive(Serialize, Deserialize)]
pub struct Event<'a> {
    line: u32,
    time: Option<Timestamp>,
    actor: Actor,
    kind: Kind,
    #[serde(borrow)]
    text: Cow<'a, str>,
}

/// An event in a block, whose text is stored apart from it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct EventRecord {
    line: u32,
    /// Seconds since 1970, and nanoseconds.
    time: Option<(i64, i32)>,
    actor: Actor,
    kind: Kind,
    /// The length of its text in bytes.
    pub(crate) length: usize,
}

/// The running hash of a session's events, after one more. It is the same on every machine.
pub fn digest_after(before: u64, event: &domain::Event<'_>) -> u64 {
    let time = event.time.map(Timestamp::as_nanosecond);
    let rest = encode(&(event.line.0, time, Actor::from(event.actor), Kind::from(&event.kind)));
    xxh3_64_with_seed(event.text.as_bytes(), xxh3_64_with_seed(&rest, before))
}

/// The hash of an event's line and text, by which a superseded event is known on every machine.
pub fn fingerprint(event: &domain::Event<'_>) -> u64 {
    xxh3_64_with_seed(event.text.as_bytes(), event.line.0.into())
}

impl<'a> From<&'a domain::Event<'_>> for Event<'a> {
    fn from(event: &'a domain::Event<'_>) -> Self {
        Self {
            line: event.line.0,
            time: event.time,
            actor: event.actor.into(),
            kind: (&event.kind).into(),
            text: Cow::Borrowed(&event.text),
        }
    }
}

impl<'a> From<Event<'a>> for domain::Event<'a> {
    fn from(event: Event<'a>) -> Self {
        Self {
            line: Line(event.line),
            time: event.time,
            actor: event.actor.into(),
            kind: event.kind.into(),
            text: event.text,
        }
    }
}

impl From<&domain::Event<'_>> for EventRecord {
    fn from(event: &domain::Event<'_>) -> Self {
        Self {
            line: event.line.0,
            time: event.time.map(|time| (time.as_second(), time.subsec_nanosecond())),
            actor: event.actor.into(),
            kind: (&event.kind).into(),
            length: event.text.len(),
        }
    }
}

impl EventRecord {
    pub(crate) fn line(&self) -> Line {
        Line(self.line)
    }

    /// Whether a turn can end with it.
    pub(crate) fn may_end_turn(&self) -> bool {
        matches!(self.kind, Kind::Assistant(_) | Kind::Notice(Notice::TurnEnd))
    }

    pub(crate) fn into_event(self, text: &str) -> domain::Event<'_> {
        domain::Event {
            line: Line(self.line),
            time: self.time.and_then(|(seconds, nanos)| Timestamp::new(seconds, nanos).ok()),
            actor: self.actor.into(),
            kind: self.kind.into(),
            text: text.into(),
        }
    }
}
