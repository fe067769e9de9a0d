//! The projects that have sessions, and which session went on with which one's work.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use jiff::Timestamp;
use segue_handoff::{Earlier, Facts};
use segue_repo::Checkout;
use segue_session::{Header, SessionName, paths};

use crate::{Error, ListedSession, Result};
use segue_history::History;
use segue_history::View;
use segue_history::chain::named_in_document;
use segue_history::title::Titles;

pub struct KnownProject {
    pub name: String,
    /// The folder of its newest session, which may be gone.
    pub path: String,
    pub sessions: usize,
    pub updated: Timestamp,
    /// The most recently used first.
    pub agents: Vec<String>,
}

/// Those with archived sessions, the most recently used first.
pub fn projects(history: &History) -> Result<Vec<KnownProject>> {
    let view = history.view();
    history.with_store(|| {
        let (catalog, mut projects) = (view.catalog()?, Vec::<(&Checkout, KnownProject)>::new());
        let boundary = view.boundary(&catalog, None)?;
        let checkouts =
            view.store()?.map(|store| store.checkouts()).transpose()?.unwrap_or_default();
        let mut stored = boundary.conversations(&catalog);
        stored.sort_by_key(|stored| Reverse(stored.metadata.updated));
        let mut indexes = HashMap::new();
        for session in stored {
            let Some(checkout) = session.checkout.and_then(|id| checkouts.get(&id)) else {
                continue;
            };
            let index = *indexes.entry(&checkout.root).or_insert_with(|| {
                let is_same = |(known, _): &(&Checkout, _)| {
                    known.is_repository()
                        && checkout.is_repository()
                        && view.is_same_project(known, checkout)
                };
                projects.iter().position(is_same).unwrap_or_else(|| {
                    let (name, path, updated) = (
                        paths::name(&checkout.root).into(),
                        checkout.root.clone(),
                        session.metadata.updated.unwrap_or_default(),
                    );
                    projects.push((
                        checkout,
                        KnownProject { name, path, sessions: 0, updated, agents: Vec::new() },
                    ));
                    projects.len() - 1
                })
            });
            let (project, agent) = (&mut projects[index].1, session.name.agent().to_owned());
            project.sessions += 1;
            project.agents.extend((!project.agents.contains(&agent)).then_some(agent));
        }
        Ok(projects.into_iter().map(|(_, project)| project).collect())
    })
}

/// For each, the session whose work it went on with. Only those that are archived are looked into.
pub fn predecessors(
    history: &History,
    sessions: &[ListedSession],
) -> Result<Vec<Option<SessionName>>> {
    let view = history.view();
    history.with_store(|| {
        let Some(store) = view.store()? else { return Ok(vec![None; sessions.len()]) };
        let mut known = HashMap::new();
        let each = |ListedSession { session, .. }: &ListedSession| match store.stored(session)? {
            Some(stored) if stored.metadata.has_links => {
                view.invocation.quietly(|| predecessor(history, session, &mut known))
            }
            _ => Ok(None),
        };
        sessions.iter().map(each).collect()
    })
}

fn predecessor(
    history: &History,
    name: &SessionName,
    known: &mut HashMap<SessionName, Rc<(Facts, Header)>>,
) -> Result<Option<SessionName>> {
    let view = history.view();
    let mut read = |name: &SessionName| {
        if !known.contains_key(name) {
            match view.source(name)?.map(|source| source.facts(None)) {
                None | Some(Err(Error::Read(_))) => {}
                Some(read) => drop(known.insert(
                    name.clone(),
                    read.map(|(facts, parsed)| Rc::new((facts, parsed.header)))?,
                )),
            }
        }
        Ok::<_, Error>(known.get(name).cloned())
    };
    let Some(own) = read(name)? else { return Ok(None) };
    for (_, link) in own.0.links() {
        let Some(earlier) =
            named_in_document(history, &link.session).filter(|earlier| earlier != name)
        else {
            continue;
        };
        let is_continued = |theirs: Rc<(Facts, Header)>| {
            own.0.continues(
                &own.1,
                &link,
                &Earlier { short_name: &link.session, header: &theirs.1, facts: &theirs.0 },
            )
        };
        if read(&earlier)?.is_some_and(is_continued) {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

/// The folder of the project that it began in, unless that is this one.
pub fn other_project_of(view: &View, name: &SessionName) -> Option<String> {
    let store = view.store().ok()??;
    let checkout = store.checkout(store.stored(name).ok()??.checkout?).ok()??;
    (!view.is_same_project(&Checkout::of(&view.invocation.cwd), &checkout)).then_some(checkout.root)
}

/// Its name stands in for that of a session that is not archived.
pub fn title(view: &View, name: &SessionName) -> String {
    let own = || view.store().ok()??.stored(name).ok()??.metadata.title;
    Titles::default().of(view, name, || own().or_else(|| Some(view.short_name(name))))
}
