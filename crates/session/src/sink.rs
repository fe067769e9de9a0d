//! Where events go.

use std::ops::ControlFlow;

use crate::{Event, Kind};

/// A consumer of a session's events, which may stop the reader. A closure that takes an event is
/// one.
pub trait Sink {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()>;

    /// Whether the next event, of this kind, needs its text. Tool output is most of a transcript,
    /// and a reader may leave it undecoded, and the text empty, for a sink that says no.
    fn wants_text(&self, _kind: &Kind) -> bool {
        true
    }

    /// Tells about how much of the transcript is still to come, where its reader knows.
    fn bytes_left(&mut self, _bytes: u64) {}
}

impl<F: FnMut(Event<'_>) -> ControlFlow<()>> Sink for F {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self(event)
    }
}
