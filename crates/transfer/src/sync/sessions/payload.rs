//! The payloads of a session's items.

use segue_repo::Checkout;
use segue_session::{Event, Redacted};
use segue_store::{File, wire};
use serde::{Deserialize, Serialize};

/// A chunk of events ends once it has this much.
const CHUNK_BYTES: usize = 2 << 20;

/// All that is sent of a session but its events.
#[derive(Serialize, Deserialize)]
pub(super) struct SessionDetails {
    pub(super) machine: String,
    #[serde(rename = "reading")]
    pub(super) parsed: wire::ParseResult,
    #[serde(rename = "place")]
    pub(super) checkout: Option<Checkout>,
    pub(super) files: Vec<File>,
}

/// Some events, each as a line of JSON.
#[derive(Default)]
pub(super) struct EventLines(Vec<u8>);

impl EventLines {
    pub(super) fn push(&mut self, event: &Redacted<Event<'_>>) {
        serde_json::to_writer(&mut self.0, &wire::Event::from(&**event))
            .expect("an event's keys are strings");
        self.0.push(b'\n');
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn is_full(&self) -> bool {
        self.0.len() >= CHUNK_BYTES
    }

    /// The payload so far, after which it is empty again.
    pub(super) fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.0)
    }
}

/// The events in a payload of [`EventLines`].
pub(super) fn events_in(payload: &[u8]) -> impl Iterator<Item = serde_json::Result<Event<'_>>> {
    let events = serde_json::Deserializer::from_slice(payload).into_iter::<wire::Event<'_>>();
    events.map(|event| event.map(Event::from))
}
