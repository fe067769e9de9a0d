//! The sessions that a search goes through, and which of several copies of an event stands for all.

use std::time::Instant;

use foldhash::{HashMap, HashSet};
use segue_search::{DocumentMetadata, Extent, Scope};
use segue_session::Liveness;
use segue_store::{Embedded, SessionId, SessionMetadata, StoredSession, is_superseded};

use super::{Filter, SearchRequest};
use crate::{Result, Unread};
use segue_history::Budget;
use segue_history::History;
use segue_history::Neighbour;
use segue_history::View;
use segue_history::select::Selected;
use segue_history::select::resolve;
use segue_history::subagents::subagent_names;
use segue_history::{Destination, Selection};
use segue_history::{Session, Sessions};

/// What a request names, brought up to date as far as there was time.
pub(super) struct Ground {
    pub(super) catalog: Sessions,
    /// The projects that share a workspace with it, each with its sessions.
    pub(super) neighbours: Vec<(Neighbour, Sessions)>,
    /// The sessions that changed the file, if one is named.
    changers: Option<HashSet<SessionId>>,
    pub(super) unread: Unread,
}

pub(super) struct Members<'a> {
    by_id: HashMap<u32, Member<'a>>,
    has_families: bool,
}

pub(super) struct Member<'a> {
    pub(super) entry: &'a Session,
    pub(super) stored: &'a StoredSession,
    /// The related project that it is in, if it is not in this one.
    pub(super) neighbour: Option<&'a Neighbour>,
    /// Shared with its forks and imports, if any of them is searched too.
    family: Option<usize>,
}

/// With no deadline, transcripts are archived only in passing, and none counts as unread.
pub(super) fn ground(
    history: &History,
    request: &SearchRequest<'_>,
    until: Option<Instant>,
) -> Result<Ground> {
    let view = history.view();
    let mut budget = match until {
        Some(deadline) => Budget::for_answer(deadline),
        None => Budget::best_effort(&view.invocation.config),
    };
    let selection = match request.filter.session {
        None => view.selection(request.all),
        Some(query) => match resolve(history, query)? {
            Selected::Named(name) => {
                let source = view
                    .source(&name)?
                    .ok_or_else(|| crate::Error::NoSuchSession(query.to_owned()))?;
                Selection::Named([subagent_names(view, &source)?, vec![name]].concat())
            }
            Selected::File(found) => {
                // Only `scan` archives a file from elsewhere.
                let is_this = |known: segue_agents::Transcript| {
                    segue_repo::resolve(&known.path) == found.path
                };
                if !view.transcript(&found.name).is_some_and(is_this)
                    || view.is_forgotten(&found.name)?
                {
                    budget = Budget {
                        destination: Destination::Memory,
                        deadline: until,
                        ..Budget::unlimited()
                    };
                }
                Selection::Files([found.subagents(), vec![found]].concat())
            }
        },
    };
    let mut neighbours = Vec::new();
    let mut elsewhere = 0;
    for neighbour in if selection.project().is_some() { &view.scope()?.neighbours[..] } else { &[] }
    {
        let theirs = Selection::Project(neighbour.checkout.clone());
        // A tool archives only its own project. Each has half of the time that is left, so that this one has some.
        let deadline = if view.is_confined() { None } else { until };
        if let Some(deadline) = deadline {
            history.refresh(
                &theirs,
                &Budget::until(deadline - deadline.saturating_duration_since(Instant::now()) / 2),
            )?;
        }
        let sessions = view.sessions(&theirs)?;
        if deadline.is_some() {
            elsewhere = view.unread(&sessions).transcripts.max(elsewhere);
        }
        neighbours.push((neighbour.clone(), sessions));
    }
    history.refresh(&selection, &budget)?;
    let catalog = view.sessions(&selection)?;
    let mut unread = if until.is_some() { view.unread(&catalog) } else { Unread::default() };
    unread.transcripts = unread.transcripts.max(elsewhere);
    let changers =
        request.filter.file.map(|path| crate::changed::changers(view, path)).transpose()?;
    let changers = changers.map(|changers| changers.into_keys().collect());
    Ok(Ground { catalog, neighbours, changers, unread })
}

pub(super) fn members<'a>(
    view: &View,
    ground: &'a Ground,
    request: &SearchRequest<'_>,
) -> Result<Members<'a>> {
    let catalog = &ground.catalog;
    let originals = view.originals()?;
    let mut families: HashMap<(&str, Option<&str>), Vec<u32>> = HashMap::default();
    let mut by_id = HashMap::default();
    let theirs = ground.neighbours.iter().flat_map(|(neighbour, sessions)| {
        let only_theirs = sessions.iter().filter(|session| catalog.get(&session.name).is_none());
        only_theirs.map(move |session| (session, Some(neighbour)))
    });
    for (entry, neighbour) in catalog.iter().map(|session| (session, None)).chain(theirs) {
        if !ground.admits(entry)
            || entry.stored.as_ref().is_some_and(|stored| by_id.contains_key(&stored.id.0))
        {
            continue;
        }
        let Some(stored) = entry
            .stored
            .as_ref()
            .filter(|stored| request.filter.admits_session(view, entry, &stored.metadata))
        else {
            continue;
        };
        let original =
            originals.of(&entry.name).and_then(|name| catalog.get(&name)?.stored.as_ref());
        if let SessionMetadata { origin: Some(origin), cwd, .. } =
            &original.unwrap_or(stored).metadata
        {
            families.entry((origin, cwd.as_deref())).or_default().push(stored.id.0);
        }
        by_id.insert(stored.id.0, Member { entry, stored, neighbour, family: None });
    }
    families.retain(|_, members| members.len() > 1);
    for (family, members) in families.values().enumerate() {
        members
            .iter()
            .for_each(|id| _ = by_id.entry(*id).and_modify(|member| member.family = Some(family)));
    }
    Ok(Members { by_id, has_families: !families.is_empty() })
}

impl Ground {
    pub(super) fn admits(&self, entry: &Session) -> bool {
        let has_changed = |changers: &HashSet<SessionId>| {
            entry.stored.as_ref().is_some_and(|stored| changers.contains(&stored.id))
        };
        self.changers.as_ref().is_none_or(has_changed)
    }
}

/// Of sessions with the same history, the least is the one that it happened in.
pub(crate) fn precedence<'a>(entry: &'a Session, metadata: &SessionMetadata) -> impl Ord + use<'a> {
    (metadata.forked, metadata.started, &entry.name)
}

impl<'a> Members<'a> {
    pub(super) fn ids(&self) -> Vec<SessionId> {
        self.by_id.keys().map(|id| SessionId(*id)).collect()
    }

    pub(super) fn of(&self, document: &DocumentMetadata) -> &Member<'a> {
        &self.by_id[&document.session]
    }

    pub(super) fn admits(&self, document: &DocumentMetadata, filter: &Filter<'_>) -> bool {
        let time = if document.time > 0 {
            document.time.into()
        } else {
            self.of(document).stored.metadata.time().unwrap_or_default().as_second()
        };
        self.liveness(document) != Liveness::Repeated
            && filter.admits_event(document.event_kind, time)
    }

    /// How many have messages with no vector.
    pub(super) fn behind(&self, embedded: &HashMap<u32, Embedded>) -> usize {
        let done = |id| embedded.get(id).map_or(0, |done| done.message_bytes);
        self.by_id
            .iter()
            .filter(|(id, member)| done(id) < member.stored.extent.message_bytes)
            .count()
    }

    /// Keeps one of each event that forks have in common: where it is live, and first happened.
    pub(super) fn drop_copies<T>(
        &self,
        matches: &mut Vec<T>,
        document_of: fn(&T) -> &DocumentMetadata,
    ) {
        self.drop_moved(matches, document_of);
        if !self.has_families {
            return;
        }
        let key = |document: &DocumentMetadata| {
            Some((self.of(document).family?, document.hash, document.length))
        };
        let order = |document: &DocumentMetadata| {
            (
                self.liveness(document),
                precedence(self.of(document).entry, &self.of(document).stored.metadata),
            )
        };
        let mut owners: HashMap<_, DocumentMetadata> = HashMap::default();
        for document in matches.iter().map(document_of) {
            if let Some(owner) = key(document).map(|key| owners.entry(key).or_insert(*document))
                && order(document) < order(owner)
            {
                *owner = *document;
            }
        }
        matches.retain(|found| {
            key(document_of(found))
                .is_none_or(|key| owners[&key].session == document_of(found).session)
        });
    }

    /// Drops each superseded event whose very text its session also has on another line.
    fn drop_moved<T>(&self, matches: &mut Vec<T>, document_of: fn(&T) -> &DocumentMetadata) {
        if !matches.iter().map(document_of).any(is_superseded) {
            return;
        }
        let key = |document: &DocumentMetadata| (document.session, document.hash, document.length);
        let current = matches.iter().map(document_of).filter(|document| !is_superseded(document));
        let mut seen: HashSet<_> = current.map(key).collect();
        matches.retain(|found| {
            !is_superseded(document_of(found)) || seen.insert(key(document_of(found)))
        });
    }
}

impl Scope for Members<'_> {
    fn extents(&self) -> impl Iterator<Item = Extent> {
        self.by_id.values().map(|member| member.stored.extent)
    }

    fn extent(&self, session: u32) -> Extent {
        self.by_id[&session].stored.extent
    }

    fn liveness(&self, document: &DocumentMetadata) -> Liveness {
        self.of(document).stored.liveness(document)
    }
}
