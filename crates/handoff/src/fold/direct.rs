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
        let mut fold = Self::new(focus);
        let mut returned = read(&mut Direct { fold: &mut fold, takes_shortcuts: true })?;
        let lacks_calls =
            fold.records.shortcuts.has_skipped_call && fold.facts.last_calls.len() < MAX_LAST_CALLS;
        if lacks_calls || fold.records.lacks_outputs(&fold.facts) {
            fold = Self::new(focus);
            returned = fold.read_on(read)?;
        }
        fold.records.shortcuts = records::Shortcuts::default();
        Ok((fold, returned))
    }

    /// Goes on from the archived events with those of a transcript, which are not redacted yet.
    pub fn read_on<T>(&mut self, read: impl FnOnce(&mut dyn Sink) -> T) -> T {
        read(&mut Direct { fold: self, takes_shortcuts: false })
    }
}

/// Gives a fold the events of a transcript as the archive would have them. Each is redacted whole,
/// since a fold splits and cuts texts, and a piece may lack what shows it to be a secret.
struct Direct<'a> {
    fold: &'a mut Fold,
    /// The fold may skip work while the end is far off.
    takes_shortcuts: bool,
}

impl Sink for Direct<'_> {
    fn event(&mut self, mut event: Event<'_>) -> ControlFlow<()> {
        if !self.wants_text(&event.kind) {
            event.text = "".into();
        }
        self.fold.event(Redacted::new(event).into_inner())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        self.fold.wants_text(kind)
    }

    fn bytes_left(&mut self, bytes: u64) {
        self.fold.records.shortcuts.is_far = self.takes_shortcuts && bytes > CLOSING_BYTES;
    }
}
