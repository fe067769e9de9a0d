//! The digest's state for a stored session, without going through all its events.

use std::ops::ControlFlow;

use segue_handoff::Fold;
use segue_session::{Event, Redacted, Sink};
use segue_store::{Batch, Result, Store, StoredSession};

use super::VERSIONS;

/// The state is kept again once this much text has come since. Less is folded in a few milliseconds,
/// and the state holds a copy of the conversation, which a short session can do without.
const MAX_UNKEPT_BYTES: u64 = 1 << 20;

/// The fold of a session's events so far.
pub struct Folded {
    pub fold: Fold,
    /// How much text had gone into the state that is kept.
    kept_bytes: u64,
}

impl Folded {
    pub(super) fn empty() -> Self {
        Self { fold: Fold::default(), kept_bytes: 0 }
    }

    /// Adds an event to the batch and the fold.
    pub(super) fn take_in(
        &mut self,
        event: Redacted<Event<'_>>,
        batch: &mut Batch,
    ) -> ControlFlow<()> {
        batch.push(&event);
        self.fold.event(event.into_inner())
    }

    /// The state to keep, if it is time to, now that the session has this much text.
    pub(super) fn keep_if_due(&mut self, bytes: u64, is_recent: bool) -> Option<Vec<u8>> {
        // A recent session is read at the end of every turn and at the next one's start, while an agent waits.
        let most = if is_recent { (bytes / 32).min(MAX_UNKEPT_BYTES) } else { MAX_UNKEPT_BYTES };
        if bytes - self.kept_bytes <= most {
            return None;
        }
        self.kept_bytes = bytes;
        Some(postcard::to_stdvec(&self.fold).expect("a fold's lists have known lengths"))
    }
}

/// The fold of all the session's events.
pub fn fold_of(store: &Store, stored: &StoredSession) -> Result<Folded> {
    let mut folded = Folded::empty();
    let mut first_event = 0;
    // Only the very code that wrote a state can read it.
    if stored.source.versions == VERSIONS
        && let Some(kept) = store.fold(stored)?
        && let Ok(fold) = postcard::from_bytes(&kept.state)
    {
        folded = Folded { fold, kept_bytes: kept.bytes };
        first_event = kept.events;
    }
    store.read(stored, first_event, &mut folded.fold)?;
    Ok(folded)
}
