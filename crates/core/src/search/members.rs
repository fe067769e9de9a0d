//! The sessions that a search goes through, and which of several copies of an event stands for all.

use std::time::Instant;

use foldhash::{HashMap, HashSet};
use segue_repo::Checkout;
use segue_search::{DocumentMetadata, Extent, Scope};
use segue_session::{Liveness, SessionName};
use segue_store::{Embedded, SessionId, SessionMetadata, StoredSession};

use super::{Filter, SearchRequest};
use crate::{Result, Unread};
use segue_history::History;
use segue_history::View;
use segue_history::archive::Refresh;
use segue_history::catalog::{Catalog, Entry};
use segue_history::reach::Neighbour;
use segue_history::select::Selected;
use segue_history::select::resolve;

/// What a request names, brought up to date as far as there was time.
pub(super) struct Ground {
    pub(super) catalog: Catalog,
    /// The project, unless the request is for all or for one session.
    pub(super) here: Option<Checkout>,
    /// The projects that share a workspace with it.
    pub(super) neighbours: Vec<Neighbour>,
    /// That session and its subagents, in order.
    only: Option<Vec<SessionName>>,
    /// The sessions that changed the file, if one is named.
    changers: Option<HashSet<SessionId>>,
    pub(super) unread: Unread,
}

pub(super) struct Members<'a> {
    by_id: HashMap<u32, Member<'a>>,
    has_families: bool,
}

pub(super) struct Member<'a> {
    pub(super) entry: &'a Entry,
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
    let selected = request.filter.session.map(|query| resolve(history, query)).transpose()?;
    let here = view.here(request.all || selected.is_some());
    let neighbours = here
        .clone()
        .map(|here| view.reach_from(here))
        .transpose()?
        .map_or(Vec::new(), |reach| reach.neighbours);
    let mut elsewhere = 0;
    // A tool archives only its own project. Each has half of the time that is left, so that this one has some.
    for neighbour in neighbours.iter().filter(|_| !view.is_confined()) {
        let Some(until) = until else { break };
        let until = Some(until - until.saturating_duration_since(Instant::now()) / 2);
        let (mut catalog, refresh) =
            (view.catalog()?, Refresh { until, ..Refresh::whole(Some(&neighbour.checkout)) });
        history.refresh(&mut catalog, &refresh)?;
        elsewhere = view.unread(&catalog, &refresh)?.transcripts.max(elsewhere);
    }
    let mut catalog = view.catalog()?;
    let only = selected.as_ref().map(|selected| with_subagents(selected, &catalog));
    let refresh = Refresh { only: only.as_deref(), until, ..Refresh::whole(here.as_ref()) };
    let is_this = |entry: &Entry, path| {
        entry.transcript.as_ref().is_some_and(|known| segue_repo::resolve(&known.path) == path)
    };
    match selected {
        // Only `scan` archives a file from elsewhere.
        Some(Selected::File(found))
            if !catalog
                .get(&found.name)
                .is_some_and(|entry| is_this(entry, found.path.clone())) =>
        {
            catalog.forgotten.remove(&found.name);
            found
                .subagents()
                .into_iter()
                .chain([found])
                .for_each(|transcript| catalog.adopt(transcript));
            history.refresh_in_memory(&mut catalog, &refresh)?;
        }
        _ if until.is_some() => history.refresh_to_answer(&mut catalog, &refresh)?,
        _ => history.refresh_in_passing(&mut catalog, here.as_ref())?,
    }
    let mut unread =
        if until.is_some() { view.unread(&catalog, &refresh)? } else { Unread::default() };
    unread.transcripts = unread.transcripts.max(elsewhere);
    let changers = request
        .filter
        .file
        .map(|path| crate::changed::changers(view, &catalog, path))
        .transpose()?;
    let changers = changers.map(|changers| changers.into_keys().collect());
    Ok(Ground { catalog, here, neighbours, only, changers, unread })
}

pub(super) fn members<'a>(
    view: &View,
    ground: &'a Ground,
    request: &SearchRequest<'_>,
) -> Result<Members<'a>> {
    let catalog = &ground.catalog;
    let boundary = view.boundary(catalog, ground.here.as_ref())?;
    let originals = view.originals(catalog);
    let mut families: HashMap<(&str, Option<&str>), Vec<u32>> = HashMap::default();
    let mut by_id = HashMap::default();
    let around = ground
        .neighbours
        .iter()
        .map(|neighbour| Ok((view.boundary(catalog, Some(&neighbour.checkout))?, neighbour)));
    let around: Vec<_> = around.collect::<Result<_>>()?;
    for entry in catalog.entries.iter().filter(|entry| ground.admits(entry)) {
        let neighbour = match around.iter().find(|(other, _)| other.holds(entry)) {
            _ if boundary.holds(entry) => None,
            Some((_, neighbour)) => Some(*neighbour),
            None => continue,
        };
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

/// In order.
fn with_subagents(selected: &Selected, catalog: &Catalog) -> Vec<SessionName> {
    let name = selected.name();
    let transcript = match selected {
        Selected::File(transcript) => Some(transcript),
        Selected::Named(_) => catalog.get(name).and_then(|entry| entry.transcript.as_ref()),
    };
    let filed = transcript
        .into_iter()
        .flat_map(|transcript| transcript.subagents())
        .map(|found| found.name);
    let archived = catalog.entries.iter().filter(|entry| entry.parent().as_ref() == Some(name));
    let mut names: Vec<_> =
        filed.chain(archived.map(|entry| entry.name.clone())).chain([name.clone()]).collect();
    names.sort();
    names
}

impl Ground {
    pub(super) fn admits(&self, entry: &Entry) -> bool {
        let has_changed = |changers: &HashSet<SessionId>| {
            entry.stored.as_ref().is_some_and(|stored| changers.contains(&stored.id))
        };
        self.only.as_ref().is_none_or(|only| only.binary_search(&entry.name).is_ok())
            && self.changers.as_ref().is_none_or(has_changed)
    }
}

/// Of sessions with the same history, the least is the one that it happened in.
pub(crate) fn precedence<'a>(entry: &'a Entry, metadata: &SessionMetadata) -> impl Ord + use<'a> {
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
            self.of(document).entry.modified.as_second()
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
}

impl Scope for Members<'_> {
    fn extents(&self) -> impl Iterator<Item = Extent> {
        self.by_id.values().map(|member| member.stored.extent)
    }

    fn extent(&self, session: u32) -> Extent {
        self.by_id[&session].stored.extent
    }

    fn liveness(&self, document: &DocumentMetadata) -> Liveness {
        self.of(document).stored.branch.liveness(document.line)
    }
}
