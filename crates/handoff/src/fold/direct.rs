//! Folds a session straight from its transcript, without the work that later events would undo.
//!
//! Commands' output and edits are most of a transcript, and only the last few are kept. So they are left
//! undecoded until the end is near, and the rare session that then has too few is read again.

use std::ops::ControlFlow;

use segue_session::{Event, Kind, Redacted, Sink};

use super::last_calls::MAX_LAST_CALLS;
use super::{Fold, records};

/// From how far before the transcript's end outputs and edits are kept. That holds hundreds of
/// commands.
const CLOSING_BYTES: u64 = 8 << 20;

impl Fold {
    /// Folds the events that `read` passes on, and returns the fold with `read`'s result. `read`
    /// may be called twice.
    pub fn read<T, E>(
        focus: Option<&str>,
        mut read: impl FnMut(&mut dyn Sink) -> Result<T, E>,
    ) -> Result<(Self, T), E> {
        let mut direct = Direct(Self::new(focus));
        direct.0.records.shortcuts.defers_reports = true;
        let mut returned = read(&mut direct)?;
        let Direct(mut fold) = direct;
        let lacks_calls =
            fold.records.shortcuts.has_skipped_call && fold.facts.last_calls.len() < MAX_LAST_CALLS;
        if lacks_calls || fold.records.lacks_outputs(&fold.facts) {
            fold = Self::new(focus);
            returned = read(&mut fold)?;
        } else {
            fold.records.shortcuts = records::Shortcuts::default();
            records::cut_reports(&mut fold.facts);
        }
        fold.redact_messages(0);
        Ok((fold, returned))
    }

    /// Goes on from the archived events with those of a transcript, which are not redacted yet.
    pub fn read_on<T>(&mut self, read: impl FnOnce(&mut dyn Sink) -> T) -> T {
        let archived = self.facts.messages.len();
        let returned = read(self);
        self.redact_messages(archived);
        returned
    }

    /// What is quoted of a message depends on its length and words, so it has to be as the archive has it.
    /// Only the messages that were kept are looked at, which are a small part of a long transcript.
    fn redact_messages(&mut self, first: usize) {
        for message in self.facts.messages.iter_mut().skip(first) {
            message.text = Redacted::new(std::mem::take(&mut message.text)).into_inner();
        }
    }
}

/// A fold that skips work while the end is far off.
struct Direct(Fold);

impl Sink for Direct {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.0.event(event)
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        self.0.wants_text(kind)
    }

    fn bytes_left(&mut self, bytes: u64) {
        self.0.records.shortcuts.is_far = bytes > CLOSING_BYTES;
    }
}
