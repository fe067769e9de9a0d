//! Works out which memories and sessions have text with no vectors.

use std::cmp::Reverse;

use foldhash::HashMap;
use segue_history::archive::VERSIONS;
use segue_history::{Result, Selection, Sessions, View};
use segue_memory::{Access, Memory};
use segue_session::hash;
use segue_store::{Embedded, SessionSet, Store, StoredSession, text_to_embed};

/// Up to this much text in a project, the MCP server embeds it by itself.
pub(super) const SMALL_BACKLOG_BYTES: u64 = 400 << 10;

/// What is left to embed.
pub(super) struct Backlog<'a> {
    pub(super) memories: Vec<Memory>,
    /// This project's first, and then the newest.
    pub(super) sessions: Vec<PendingSession<'a>>,
}

pub(super) struct PendingSession<'a> {
    pub(super) stored: &'a StoredSession,
    pub(super) done: Embedded,
}

/// What to make of the vectors that are in the store.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Existing {
    Count,
    /// They are another model's, and will be dropped.
    Ignore,
}

impl<'a> Backlog<'a> {
    /// The backlog of the selected sessions. The memories are those that are searched together with them.
    pub(super) fn of(
        view: &View,
        store: &Store,
        selection: &Selection,
        sessions: &'a Sessions,
        existing: Existing,
    ) -> Result<Self> {
        Ok(Self {
            memories: pending_memories(view, store, selection, existing)?,
            sessions: pending_sessions(view, store, sessions, existing)?,
        })
    }

    /// The size of its text.
    pub(super) fn bytes(&self) -> u64 {
        let sessions = self.sessions.iter().map(|session| session.done.bytes_left(session.stored));
        sessions.chain(self.memories.iter().map(|memory| memory.text.len() as u64)).sum()
    }
}

fn pending_memories(
    view: &View,
    store: &Store,
    selection: &Selection,
    existing: Existing,
) -> Result<Vec<Memory>> {
    let mut pending = Vec::new();
    let access = Access::new(view)?;
    for scope_id in access.searched_scope_ids(store, selection.project().is_none())? {
        let embedded = match existing {
            Existing::Count => store.embedded_memories(scope_id)?,
            Existing::Ignore => HashMap::default(),
        };
        for memory in store.memories(Some(scope_id))? {
            let text_hash = hash(&text_to_embed(&memory));
            // A memory of which the caller may read only a part is left for one who may read it all.
            if memory.status.is_searched()
                && embedded.get(memory.id.as_str()) != Some(&text_hash)
                && let Some(memory) = access.admit(memory)
                && hash(&text_to_embed(&memory)) == text_hash
            {
                pending.push(memory);
            }
        }
    }
    Ok(pending)
}

fn pending_sessions<'a>(
    view: &View,
    store: &Store,
    sessions: &'a Sessions,
    existing: Existing,
) -> Result<Vec<PendingSession<'a>>> {
    // Text that was redacted by older rules waits to be read again.
    let is_ready = |stored: &&StoredSession| {
        store.holds(stored.id) && !stored.source.versions.is_older_than(VERSIONS)
    };
    let ids: Vec<_> = sessions.stored().map(|stored| stored.id).collect();
    let embedded = match existing {
        Existing::Count => store.embedded(SessionSet::Only(&ids))?,
        Existing::Ignore => HashMap::default(),
    };
    let mut pending = Vec::new();
    for stored in sessions.stored().filter(is_ready) {
        let done = embedded.get(&stored.id.0).copied().unwrap_or_default();
        if done.bytes_left(stored) > 0 {
            pending.push(PendingSession { stored, done });
        }
    }
    let own = view.member_checkouts(view.here(), store)?;
    pending.sort_by_key(|PendingSession { stored, .. }| {
        let is_here = stored.checkout.is_some_and(|checkout| own.contains_key(&checkout));
        (!is_here, stored.metadata.parent.is_some(), Reverse(stored.metadata.updated))
    });
    Ok(pending)
}
