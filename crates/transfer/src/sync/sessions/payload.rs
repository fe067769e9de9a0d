//! The payloads of a session's items.

use std::ops::ControlFlow;

use segue_history::Result;
use segue_repo::Checkout;
use segue_session::{Event, ParseResult, Redacted};
use segue_store::{File, wire};
use serde::{Deserialize, Serialize};

use crate::remote::ItemId;
use crate::sync::syncer::{Syncer, to_json};

/// A chunk of events ends once it has this much.
const CHUNK_BYTES: usize = 2 << 20;

/// All that is sent of a session but its events.
#[derive(Serialize, Deserialize)]
pub(super) struct SessionDetails {
    /// The name of the machine that read it.
    pub(super) machine: String,
    /// Format 1 has none.
    #[serde(default)]
    pub(super) machine_id: Option<u64>,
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

/// Passes on the events of these items. Returns false if some could not be had, or if the sink refuses one.
pub(in crate::sync) fn read_events(
    syncer: &mut Syncer<'_>,
    items: &[ItemId],
    mut sink: impl FnMut(Event<'_>) -> ControlFlow<()>,
) -> Result<bool> {
    for &id in items {
        let Some(payload) = syncer.exchange.payload(id)? else { return Ok(false) };
        if !events_in(&payload).all(|event| event.is_ok_and(|event| sink(event).is_continue())) {
            syncer.exchange.refuse(id);
            return Ok(false);
        }
    }
    Ok(true)
}

/// A payload of [`EventLines`], redacted again. `None` if it is damaged.
pub(in crate::sync) fn redact_events(payload: &[u8]) -> Option<Vec<u8>> {
    let mut lines = EventLines::default();
    for event in events_in(payload) {
        lines.push(&Redacted::again(event.ok()?));
    }
    Some(lines.take())
}

/// The same for [`SessionDetails`].
pub(in crate::sync) fn redact_details(payload: &[u8]) -> Option<Vec<u8>> {
    let mut details: SessionDetails = serde_json::from_slice(payload).ok()?;
    details.parsed = Redacted::again(ParseResult::from(details.parsed)).into_inner().into();
    for file in &mut details.files {
        file.path = Redacted::again(std::mem::take(&mut file.path)).into_inner();
        if let Some((_, relative)) = &mut file.within {
            *relative = Redacted::again(std::mem::take(relative)).into_inner();
        }
    }
    Some(to_json(&details))
}

/// The events in a payload of [`EventLines`].
fn events_in(payload: &[u8]) -> impl Iterator<Item = serde_json::Result<Event<'_>>> {
    let events = serde_json::Deserializer::from_slice(payload).into_iter::<wire::Event<'_>>();
    events.map(|event| event.map(Event::from))
}
