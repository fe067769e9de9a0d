//! Events on their way into the archive. They are compressed before any lock is taken.

use segue_search::Extent;
use segue_session::{Event, Redacted};

use crate::block::{Area, BlockWriter};
use crate::read::Texts;
use crate::{Result, SessionId, Staged, Store, StoredSession, Superseded, Versions};

/// Consecutive events of one session, to be given to [`Store::commit`] or [`Store::stage`].
pub struct Batch {
    /// The session as it was stored when the batch began, if it was.
    pub(crate) base: Option<Base>,
    pub(crate) follows: Follows,
    /// The size of the events that it follows.
    pub(crate) before: Extent,
    pub(crate) writer: BlockWriter,
    /// The superseded events that come with it from another store.
    pub(crate) superseded: BlockWriter,
}

/// What a commit needs to know of the session that it changes.
#[derive(Clone, Copy)]
pub(crate) struct Base {
    pub(crate) id: SessionId,
    pub(crate) revision: i64,
    pub(crate) versions: Versions,
    pub(crate) superseded: Superseded,
}

/// The events that come before those of a batch.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Follows {
    /// None: the batch begins a new generation.
    Nothing,
    /// Those of the published generation.
    Current,
    /// Those of the staged generation, at this revision.
    Staged(i64),
}

impl Store {
    /// A batch for the events after those of a stored session.
    pub fn append(&self, stored: &StoredSession) -> Result<Batch> {
        Ok(Batch {
            base: Some(stored.into()),
            follows: Follows::Current,
            before: stored.extent,
            writer: self.writer_after(stored.id, Area::Current, stored.extent)?,
            superseded: BlockWriter::default(),
        })
    }

    /// A batch for the events after those that are staged for a session.
    pub fn append_staged(&self, stored: &StoredSession, staged: &Staged) -> Result<Batch> {
        Ok(Batch {
            base: Some(stored.into()),
            follows: Follows::Staged(staged.revision),
            before: staged.extent,
            writer: self.while_staged(staged, || {
                self.writer_after(stored.id, Area::Staged, staged.extent)
            })?,
            superseded: BlockWriter::default(),
        })
    }

    fn writer_after(&self, session: SessionId, area: Area, extent: Extent) -> Result<BlockWriter> {
        let start = area.numbers().start;
        let Some(last_event) = extent.events.checked_sub(1) else {
            return Ok(BlockWriter::default());
        };
        let mut last = self.block(session, start + last_event, Texts::With)?;
        last.first_event -= start;
        Ok(BlockWriter::after(extent, Some(last)))
    }
}

impl Batch {
    /// A batch for a session's first events. If the session is stored, they begin its next generation.
    pub fn new_generation(stored: Option<&StoredSession>) -> Self {
        Self {
            base: stored.map(Base::from),
            follows: Follows::Nothing,
            before: Extent::default(),
            writer: BlockWriter::default(),
            superseded: BlockWriter::default(),
        }
    }

    pub fn push(&mut self, event: &Redacted<Event<'_>>) {
        self.writer.push(event);
    }

    /// Adds an event that another copy of the session has superseded.
    pub fn push_superseded(&mut self, event: &Redacted<Event<'_>>) {
        self.superseded.push(event);
    }

    /// The size of its generation, once the batch is in.
    pub fn extent(&self) -> Extent {
        self.writer.extent
    }
}

impl From<&StoredSession> for Base {
    fn from(stored: &StoredSession) -> Self {
        Self {
            id: stored.id,
            revision: stored.revision,
            versions: stored.source.versions,
            superseded: stored.superseded,
        }
    }
}
