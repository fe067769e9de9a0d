//! Events on their way into the archive. They are compressed before any lock is taken.

use segue_search::{EventKind, Extent};
use segue_session::Event;

use crate::block::{Block, Packed};
use crate::{Result, SessionId, Store, StoredSession};

pub struct Batch {
    /// The session as it was stored, and its revision, if it was.
    pub(crate) known: Option<(SessionId, i64)>,
    pub(crate) old_versions: Option<i64>,
    /// These events follow the stored ones, rather than taking their place.
    pub(crate) is_append: bool,
    pub(crate) before: Extent,
    pub(crate) extent: Extent,
    sealed: Vec<Packed>,
    open: Block,
}

impl Store {
    /// For the events after those of a stored session.
    pub fn append(&self, stored: &StoredSession) -> Result<Batch> {
        // The last block is taken up again, so that blocks end where they would have in one reading.
        let last =
            stored.extent.events.checked_sub(1).map(|last| self.block(stored.id, last, true));
        Ok(Batch {
            is_append: true,
            before: stored.extent,
            extent: stored.extent,
            open: last.transpose()?.unwrap_or_default(),
            ..Batch::afresh(Some(stored))
        })
    }
}

impl Batch {
    /// For a session's first events, which replace all that is stored of it.
    pub fn afresh(stored: Option<&StoredSession>) -> Self {
        Self {
            known: stored.map(|stored| (stored.id, stored.revision)),
            old_versions: stored.map(|stored| stored.source.versions),
            is_append: false,
            before: Extent::default(),
            extent: Extent::default(),
            sealed: Vec::new(),
            open: Block::default(),
        }
    }

    /// The event must have been [`cleaned`](Event::cleaned).
    pub fn push(&mut self, event: &Event<'_>) {
        let extent = &mut self.extent;
        if self.open.ends_before(event) {
            self.sealed.extend(self.open.pack());
            (self.open.first_event, self.open.first_message) = (extent.events, extent.messages);
            self.open.entries.clear();
            self.open.text.clear();
        }
        self.open.push(event);
        let bytes = event.text.len() as u64;
        (extent.events, extent.bytes) = (extent.events + 1, extent.bytes + bytes);
        if EventKind::of(&event.kind).is_message() {
            (extent.messages, extent.message_bytes) =
                (extent.messages + 1, extent.message_bytes + bytes);
        }
    }

    /// The session's, once the batch is in.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    pub(crate) fn take_blocks(&mut self) -> Vec<Packed> {
        let mut blocks = std::mem::take(&mut self.sealed);
        blocks.extend((self.extent != self.before).then(|| self.open.pack()).flatten());
        blocks
    }
}
