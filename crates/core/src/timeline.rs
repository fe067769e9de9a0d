//! The projects that have sessions, and which session went on with which one's work.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use jiff::Timestamp;
use segue_handoff::{Earlier, Facts};
use segue_history::names::named_in_document;
use segue_history::{Error, History, Result, Selection, Titles, View};
use segue_repo::Checkout;
use segue_session::{Header, SessionName, paths};

use crate::list::ListedSession;

/// A project that has archived sessions.
pub struct KnownProject {
    pub name: String,
    /// The folder of its newest session, which may be gone.
    pub path: String,
    pub sessions: usize,
    pub updated: Timestamp,
    /// The most recently used first.
    pub agents: Vec<String>,
}

/// The projects with archived sessions, the most recently used first.
pub fn projects(history: &History) -> Result<Vec<KnownProject>> {
    let view = history.view();
    history.with_store(|| {
        let Some(store) = view.store()? else { return Ok(Vec::new()) };
        let checkouts = store.checkouts()?;
        let sessions = view.sessions(&Selection::All)?;
        let mut conversations = sessions.conversations();
        conversations.sort_by_key(|stored| Reverse(stored.metadata.updated));

        let mut projects: Vec<(&Checkout, KnownProject)> = Vec::new();
        let mut indexes = HashMap::new();
        for stored in conversations {
            let Some(checkout) = stored.checkout.and_then(|id| checkouts.get(&id)) else {
                continue;
            };
            let is_same = |(known, _): &(&Checkout, _)| {
                known.is_repository()
                    && checkout.is_repository()
                    && view.is_same_project(known, checkout)
            };
            let index = *indexes
                .entry(&checkout.root)
                .or_insert_with(|| projects.iter().position(is_same).unwrap_or(projects.len()));
            if index == projects.len() {
                let project = KnownProject {
                    name: paths::name(&checkout.root).into(),
                    path: checkout.root.clone(),
                    sessions: 0,
                    updated: stored.metadata.updated.unwrap_or_default(),
                    agents: Vec::new(),
                };
                projects.push((checkout, project));
            }
            let (_, project) = &mut projects[index];
            project.sessions += 1;
            if project.agents.iter().all(|agent| agent != stored.name.agent()) {
                project.agents.push(stored.name.agent().into());
            }
        }
        Ok(projects.into_iter().map(|(_, project)| project).collect())
    })
}

/// For each session, the one whose work it went on with. Only those that are archived are looked into.
pub fn predecessors(
    history: &History,
    sessions: &[ListedSession],
) -> Result<Vec<Option<SessionName>>> {
    let view = history.view();
    history.with_store(|| {
        let Some(store) = view.store()? else { return Ok(vec![None; sessions.len()]) };
        let mut cache = FactsCache { view, known: HashMap::new() };
        let mut predecessors = Vec::new();
        for ListedSession { session, .. } in sessions {
            let has_links = store.stored(session)?.is_some_and(|stored| stored.metadata.has_links);
            predecessors.push(if has_links {
                view.invocation.quietly(|| cache.predecessor(session))?
            } else {
                None
            });
        }
        Ok(predecessors)
    })
}

/// The sessions that have been read, since each link of a chain is needed twice.
struct FactsCache<'a> {
    view: &'a View,
    known: HashMap<SessionName, Rc<(Facts, Header)>>,
}

impl FactsCache<'_> {
    fn predecessor(&mut self, name: &SessionName) -> Result<Option<SessionName>> {
        let Some(own) = self.read(name)? else { return Ok(None) };
        let (facts, header) = &*own;
        for (_, link) in facts.links() {
            if let Some(earlier) = named_in_document(self.view, &link.session)
                && earlier != *name
                && let Some(theirs) = self.read(&earlier)?
                && facts.continues(
                    header,
                    &link,
                    &Earlier { short_name: &link.session, header: &theirs.1, facts: &theirs.0 },
                )
            {
                return Ok(Some(earlier));
            }
        }
        Ok(None)
    }

    /// `None` if the session is gone or cannot be read.
    fn read(&mut self, name: &SessionName) -> Result<Option<Rc<(Facts, Header)>>> {
        if !self.known.contains_key(name) {
            let (facts, parsed) =
                match self.view.source(name)?.map(|source| self.view.facts(&source, None)) {
                    None | Some(Err(Error::Read(_))) => return Ok(None),
                    Some(read) => read?,
                };
            self.known.insert(name.clone(), Rc::new((facts, parsed.header)));
        }
        Ok(self.known.get(name).cloned())
    }
}

/// The folder of the project that a session began in, unless that is this one.
pub fn other_project_of(view: &View, name: &SessionName) -> Option<String> {
    let store = view.store().ok()??;
    let checkout = store.checkout(store.stored(name).ok()??.checkout?).ok()??;
    if view.is_same_project(view.here(), &checkout) { None } else { Some(checkout.root) }
}

/// A session's title, or its name if it is not archived.
pub fn title(view: &View, name: &SessionName) -> String {
    let stored = view.store().ok().flatten().and_then(|store| store.stored(name).ok()?);
    let mut titles = Titles::default();
    let title = match stored {
        Some(stored) => titles.of_stored(view, &stored),
        None => titles.given(view, name),
    };
    title.unwrap_or_else(|| view.short_name(name))
}
