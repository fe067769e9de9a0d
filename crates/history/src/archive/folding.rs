//! The digest's state for a stored session, without going through all its events.

use segue_handoff::Fold;
use segue_store::{Result, Store, StoredSession};

use super::VERSIONS;

/// The state is kept again once this much text has come since. Less is folded in a few milliseconds,
/// and the state holds a copy of the conversation, which a short session can do without.
const MAX_UNKEPT_BYTES: u64 = 1 << 20;

pub struct Folded {
    pub fold: Fold,
    /// How much text had gone into the state that is kept.
    kept_bytes: u64,
}

impl Folded {
    pub fn empty() -> Self {
        Self { fold: Fold::default(), kept_bytes: 0 }
    }

    /// The state to keep, if it is time to, now that the session has this much text.
    pub fn keep_if_due(&mut self, bytes: u64, is_recent: bool) -> Option<Vec<u8>> {
        // A recent session is read at the end of every turn and at the next one's start, while an agent waits.
        let most = if is_recent { (bytes / 32).min(MAX_UNKEPT_BYTES) } else { MAX_UNKEPT_BYTES };
        (bytes - self.kept_bytes > most).then(|| {
            self.kept_bytes = bytes;
            postcard::to_stdvec(&self.fold).expect("a fold's lists have known lengths")
        })
    }
}

/// The fold of all the session's events.
pub fn fold_of(store: &Store, stored: &StoredSession) -> Result<Folded> {
    let kept = if stored.source.versions == VERSIONS { store.fold(stored)? } else { None };
    let kept = kept.and_then(|(events, bytes, state)| {
        Some((events, bytes, postcard::from_bytes(&state).ok()?))
    });
    let (events, kept_bytes, mut fold) = kept.unwrap_or_default();
    store.read(stored, events, &mut fold)?;
    Ok(Folded { fold, kept_bytes })
}
