//! The archived sessions that a ranked search looks up, and which of several copies of an event stands for all.

use foldhash::{HashMap, HashSet};
use segue_history::{Neighbour, Result, Session, View};
use segue_search::{Corpus, DocumentMetadata, Extent};
use segue_session::Liveness;
use segue_store::{SessionId, StoredSession, is_superseded};

use super::request::Filter;
use super::sessions::SearchedSessions;
use crate::forks::{Family, precedence};

/// The searched sessions that are in the archive and pass the request's filter.
pub(super) struct ArchivedSessions<'a> {
    by_id: HashMap<u32, ArchivedSession<'a>>,
    filter: &'a Filter<'a>,
    /// For each session that is searched together with a fork or an import of it, a number for its family.
    families: HashMap<u32, usize>,
}

pub(super) struct ArchivedSession<'a> {
    pub(super) session: &'a Session,
    pub(super) stored: &'a StoredSession,
    /// The related project that it is in, unless it is among the selected sessions.
    pub(super) neighbour: Option<&'a Neighbour>,
}

impl<'a> ArchivedSessions<'a> {
    pub(super) fn new(
        view: &View,
        searched: &'a SearchedSessions,
        filter: &'a Filter<'a>,
    ) -> Result<Self> {
        let originals = view.originals()?;
        let mut by_id = HashMap::default();
        let mut kin: HashMap<Family<'_>, Vec<u32>> = HashMap::default();
        for group in &searched.groups {
            for session in group.sessions.iter() {
                let Some(stored) = session.stored.as_deref() else { continue };
                if by_id.contains_key(&stored.id.0)
                    || !searched.passes_file_filter(session)
                    || !filter.admits_session(view, session, &stored.metadata)
                {
                    continue;
                }
                // An import is of the family of the session that it was made from.
                let original = originals.of(&session.name);
                let original =
                    original.and_then(|name| group.sessions.get(&name)?.stored.as_deref());
                if let Some(family) = Family::of(&original.unwrap_or(stored).metadata) {
                    kin.entry(family).or_default().push(stored.id.0);
                }
                let neighbour = group.neighbour.as_ref();
                by_id.insert(stored.id.0, ArchivedSession { session, stored, neighbour });
            }
        }
        let mut families = HashMap::default();
        for (family, ids) in kin.into_values().filter(|ids| ids.len() > 1).enumerate() {
            families.extend(ids.into_iter().map(|id| (id, family)));
        }
        Ok(Self { by_id, filter, families })
    }

    pub(super) fn stored(&self) -> impl Iterator<Item = &'a StoredSession> {
        self.by_id.values().map(|archived| archived.stored)
    }

    pub(super) fn ids(&self) -> Vec<SessionId> {
        self.stored().map(|stored| stored.id).collect()
    }

    /// The session of an event that a lookup of [`ids`](Self::ids) has found.
    pub(super) fn of(&self, document: &DocumentMetadata) -> &ArchivedSession<'a> {
        &self.by_id[&document.session]
    }

    /// Whether an event may be a hit.
    pub(super) fn admits(&self, document: &DocumentMetadata) -> bool {
        let stored = self.of(document).stored;
        stored.liveness(document) != Liveness::Repeated
            && (!self.filter.narrows_events()
                || self.filter.admits_event(
                    document.event_kind,
                    document.timestamp(),
                    &stored.metadata,
                ))
    }

    /// Keeps one of each event that is in several sessions, or in several versions of one.
    pub(super) fn drop_copies<T>(
        &self,
        found: &mut Vec<T>,
        document_of: fn(&T) -> &DocumentMetadata,
    ) {
        drop_moved(found, document_of);
        if !self.families.is_empty() {
            self.drop_inherited(found, document_of);
        }
    }

    /// Leaves an event that forks have in common to the one where it is live, and first happened.
    fn drop_inherited<T>(&self, found: &mut Vec<T>, document_of: fn(&T) -> &DocumentMetadata) {
        let key = |document: &DocumentMetadata| {
            Some((*self.families.get(&document.session)?, document.hash, document.length))
        };
        let order = |document: &DocumentMetadata| {
            let stored = self.of(document).stored;
            (stored.liveness(document), precedence(&stored.name, &stored.metadata))
        };
        let mut owners: HashMap<_, DocumentMetadata> = HashMap::default();
        for document in found.iter().map(document_of) {
            let Some(key) = key(document) else { continue };
            let owner = owners.entry(key).or_insert(*document);
            if order(document) < order(owner) {
                *owner = *document;
            }
        }
        found.retain(|one| {
            let document = document_of(one);
            key(document).is_none_or(|key| owners[&key].session == document.session)
        });
    }
}

/// Drops each superseded event whose very text its session also has on another line.
fn drop_moved<T>(found: &mut Vec<T>, document_of: fn(&T) -> &DocumentMetadata) {
    if !found.iter().map(document_of).any(is_superseded) {
        return;
    }
    let key = |document: &DocumentMetadata| (document.session, document.hash, document.length);
    let current = found.iter().map(document_of).filter(|document| !is_superseded(document));
    let mut seen: HashSet<_> = current.map(key).collect();
    found.retain(|one| !is_superseded(document_of(one)) || seen.insert(key(document_of(one))));
}

impl Corpus for ArchivedSessions<'_> {
    fn extents(&self) -> impl Iterator<Item = Extent> {
        self.stored().map(|stored| stored.extent)
    }

    fn extent(&self, session: u32) -> Extent {
        self.by_id[&session].stored.extent
    }

    fn liveness(&self, document: &DocumentMetadata) -> Liveness {
        self.of(document).stored.liveness(document)
    }
}
