//! Follows a session that can be read only from its start, and passes on no event twice.

use std::ops::ControlFlow;

use segue_session::{Event, ParseResult, Sink};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::output::Output;
use crate::transcript::Part;
use crate::{ReadError, Stretch, Transcript};

pub(crate) type Read = fn(&Transcript, &mut Output<'_>) -> std::io::Result<()>;

/// An incremental reader that parses the whole session each time, and skips the events already
/// passed on.
pub(crate) struct Replay<'a> {
    transcript: &'a Transcript,
    read: Read,
    pub(crate) passed: Passed,
}

/// The count and hash of the events that have been passed on, which serve as the cursor.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Passed {
    events: u64,
    hash: u64,
    pub(crate) bytes: u64,
}

impl<'a> Replay<'a> {
    pub(crate) fn new(transcript: &'a Transcript, read: Read) -> Self {
        Self { transcript, read, passed: Passed::default() }
    }

    /// Resumes from a cursor. `None` unless the session still begins with the same events.
    pub(crate) fn resume(self, cursor: &[u8]) -> Option<Self> {
        let passed: Passed = postcard::from_bytes(cursor).ok()?;
        if passed.events == 0 {
            return None;
        }
        let mut seen = Passed::default();
        let mut compare = |event: Event<'_>| {
            if seen.events == passed.events {
                return ControlFlow::Break(());
            }
            seen.add(&event);
            ControlFlow::Continue(())
        };
        whole(self.transcript, self.read, &mut compare).ok()?;
        if seen.hash == passed.hash { Some(Self { passed, ..self }) } else { None }
    }

    /// Passes on about this many more bytes of text.
    pub(crate) fn read(&mut self, bytes: u64, sink: &mut dyn Sink) -> Result<Stretch, ReadError> {
        let before = self.passed;
        let mut seen = Passed::default();
        let mut sent = 0;
        let mut at_end = true;
        let mut is_same = before.events == 0;
        let mut rest = |event: Event<'_>| {
            let is_new = seen.events >= before.events;
            if is_new && (sent > bytes || !is_same) {
                at_end = false;
                return ControlFlow::Break(());
            }
            seen.add(&event);
            if !is_new {
                is_same = seen.hash == before.hash;
                return ControlFlow::Continue(());
            }
            sent += event.text.len() as u64;
            sink.event(event)
        };
        let mut parsed = whole(self.transcript, self.read, &mut rest)?;
        if !is_same {
            return Err(ReadError::io(&self.transcript.path)(std::io::Error::other(
                "it was rewritten meanwhile",
            )));
        }
        parsed.bytes = parsed.bytes.max(before.bytes);
        self.passed = Passed { bytes: parsed.bytes, ..seen };
        Ok(Stretch { parsed, at_end })
    }
}

impl Passed {
    fn add(&mut self, event: &Event<'_>) {
        let bytes = postcard::to_stdvec(event).expect("an event's lists have known lengths");
        self.events += 1;
        self.hash = xxh3_64_with_seed(&bytes, self.hash);
    }
}

pub(crate) fn whole(
    transcript: &Transcript,
    read: Read,
    sink: &mut dyn Sink,
) -> Result<ParseResult, ReadError> {
    let mut out = Output::new(Part::whole(&transcript.path), sink);
    transcript.describe(out.header());
    read(transcript, &mut out).map_err(ReadError::io(&transcript.path))?;
    Ok(out.parsed)
}
