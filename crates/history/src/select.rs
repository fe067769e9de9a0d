//! Finds the session that an argument names, and the name to print it by.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use segue_agents::{Agent, Transcript};
use segue_session::SessionName;
use segue_session::text::counted;

use crate::History;
use crate::View;
use crate::caller::own_sessions;
use crate::catalog::Entry;
use crate::source::Source;
use crate::unfinished::work_in_hand;
use crate::{Error, ListRequest, Result};

/// What an argument stands for.
pub enum Selected {
    Named(SessionName),
    File(Transcript),
}

/// Which of a project's sessions is meant when none is named.
#[derive(Clone, Copy, PartialEq)]
enum Preference {
    Newest,
    /// Recent work that stopped short, before newer side questions.
    Unfinished,
}

impl Selected {
    pub fn name(&self) -> &SessionName {
        match self {
            Self::Named(name) => name,
            Self::File(transcript) => &transcript.name,
        }
    }
}

impl View {
    /// A prefix of the name that no other session on this machine has.
    pub fn short_name(&self, name: &SessionName) -> String {
        // No name is cut to fewer characters than this.
        let start = name.id().get(..8).unwrap_or(name.id());
        self.names_from(start).map_or(name.as_str(), |names| name.shortened(&names)).to_owned()
    }

    /// The argument that selects this session from any folder, quoted for a shell.
    pub fn handle(&self, source: &Source) -> String {
        let is_this = |found: &Transcript| {
            found.name == source.name
                && segue_repo::resolve(&found.path) == segue_repo::resolve(source.path())
        };
        let is_forgotten =
            || self.forgotten().is_ok_and(|forgotten| forgotten.contains(&source.name));
        if source.is_archive() || (self.transcripts().iter().any(is_this) && !is_forgotten()) {
            return self.short_name(&source.name);
        }
        // Windows takes forward slashes too, and they mean the same in each of its shells.
        let Some(path) = source.transcript.as_ref().and_then(Transcript::address) else {
            return source.name.to_string();
        };
        let path = path.replace(std::path::MAIN_SEPARATOR, "/");
        let is_showable = segue_session::text::clean(&path) == path && !path.contains(['`', '\n']);
        shlex::try_quote(&path)
            .ok()
            .filter(|_| is_showable)
            .map_or_else(|| source.name.to_string(), Into::into)
    }
}

pub fn select(history: &History, query: &str) -> Result<Source> {
    let view = history.view();
    match resolve(history, query)? {
        Selected::File(transcript) => view.source_at(transcript),
        Selected::Named(name) => {
            history.refresh_session(&name)?;
            view.source(&name)?.ok_or_else(|| Error::NoSuchSession(query.to_owned()))
        }
    }
}

/// The session that the query names or, with none, the one whose work is in hand.
pub fn select_work(history: &History, query: Option<&str>) -> Result<Source> {
    let view = history.view();
    let Some(query) = query else {
        let name = latest(history, None, Preference::Unfinished)?;
        history.refresh_session(&name)?;
        return view.source(&name)?.ok_or_else(|| Error::NoSuchSession(name.to_string()));
    };
    select(history, query)
}

/// `query` is `last`, `agent:last`, a prefix of an id with or without its agent, or a path.
pub fn resolve(history: &History, query: &str) -> Result<Selected> {
    let view = history.view();
    let (agent, id) = match query.split_once(':').map(|(name, id)| (segue_agents::agent(name), id))
    {
        Some((Some(agent), id)) => (Some(agent), id),
        _ => (None, query),
    };
    if id.eq_ignore_ascii_case("last") {
        return latest(history, agent, Preference::Newest).map(Selected::Named);
    }
    if view.is_confined() {
        return within_project(view, by_prefix(history, agent, id, query)?).map(Selected::Named);
    }
    let path = view.invocation.path(Path::new(query));
    if path.is_file() {
        return in_file(view, &path, None).map(Selected::File);
    }
    let within =
        query.rsplit_once('#').map(|(file, id)| (view.invocation.path(Path::new(file)), id));
    if let Some((file, id)) = within.filter(|(file, _)| file.is_file()) {
        return in_file(view, &file, Some(id)).map(Selected::File);
    }
    if query.contains(['/', '\\']) || query.contains(".json") {
        return if path.exists() {
            Err(Error::NotAFile(path))
        } else {
            archived_from(view, path).map(Selected::Named)
        };
    }
    if let Some((name, _)) = query.split_once(':').filter(|_| agent.is_none()) {
        return Err(Error::NoSuchAgent(name.to_owned()));
    }
    let unlisted =
        || segue_agents::ask_for(&view.invocation.environment, &SessionName::new(agent?.name, id));
    match by_prefix(history, agent, id, query) {
        Err(error @ Error::NoSuchSession(_)) => unlisted().map(Selected::File).ok_or(error),
        found => found.map(Selected::Named),
    }
}

/// The session in a file whose id begins so, or else its newest.
fn in_file(view: &View, path: &Path, id: Option<&str>) -> Result<Transcript> {
    let path = dunce::canonicalize(path).map_err(Error::io("read", path))?;
    let mut held = Transcript::all_at(&path)?;
    held.retain(|found| found.name.id().starts_with(id.unwrap_or_default()));
    match (id, held.len()) {
        (Some(id), 0) => return Err(Error::NoSuchSession(format!("{}#{id}", path.display()))),
        (Some(id), 2..) => {
            let names = held.iter().filter_map(Transcript::address).collect();
            return Err(Error::Ambiguous { query: id.to_owned(), names });
        }
        (None, count @ 2..) => {
            let is_own = |found: &Transcript| {
                segue_agents::read_header(found).is_ok_and(|header| header.parent.is_none())
            };
            held.drain(..held.iter().position(is_own).unwrap_or(0));
            view.invocation.warn(format!("this is the newest of the file's {count} sessions; PATH#ID names another, and `segue scan PATH` archives them all"));
        }
        _ => {}
    }
    Ok(held.swap_remove(0))
}

fn within_project(view: &View, name: SessionName) -> Result<SessionName> {
    let (mut catalog, here) = (view.catalog()?, view.here(false));
    let parent = catalog.get(&name).and_then(Entry::parent);
    catalog.entries.retain(|entry| entry.name == name || Some(&entry.name) == parent.as_ref());
    let request = ListRequest { with_subagents: true, ..ListRequest::default() };
    let neighbours = view.reach()?.neighbours.into_iter().map(|neighbour| neighbour.checkout);
    for project in here.into_iter().chain(neighbours) {
        if !view.glances(&catalog, Some(&project), &request)?.is_empty() {
            return Ok(name);
        }
    }
    Err(Error::OtherProject(view.short_name(&name)))
}

/// The session whose transcript was at this path.
fn archived_from(view: &View, path: PathBuf) -> Result<SessionName> {
    let sessions = view.store()?.map(|store| store.sessions()).transpose()?.unwrap_or_default();
    let (resolved, mut sessions) = (segue_repo::resolve(&path), sessions.into_iter());
    let found = sessions.find(|stored| {
        stored.source.path.file_name() == path.file_name()
            && segue_repo::resolve(&stored.source.path) == resolved
    });
    found.map(|stored| stored.name).ok_or(Error::NoSuchFile(path))
}

pub fn by_prefix(
    history: &History,
    agent: Option<&Agent>,
    prefix: &str,
    query: &str,
) -> Result<SessionName> {
    let view = history.view();
    let matches = |name: &&SessionName| {
        let start = name.id().get(..prefix.len()).filter(|start| !start.is_empty());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
            && agent.is_none_or(|agent| agent.name == name.agent())
    };
    // A hook has no time to load every name, and its agent spells the id as it is.
    let names = if view.is_agent_waiting() { view.names_from(prefix)? } else { view.names()? };
    let forgotten = view.forgotten()?;
    let mut found: Vec<&SessionName> = names.iter().chain(&forgotten).filter(matches).collect();
    if found.iter().any(|name| name.id().len() == prefix.len()) {
        found.retain(|name| name.id().len() == prefix.len());
    }
    let (gone, found): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|name| forgotten.contains(name));
    match (&found[..], gone.first()) {
        ([], Some(name)) => Err(Error::Forgotten(name.to_string())),
        ([], None) => {
            merged_into(view, prefix).ok_or_else(|| Error::NoSuchSession(query.to_owned()))
        }
        ([only], _) => Ok((*only).clone()),
        _ => Err(Error::Ambiguous {
            query: query.to_owned(),
            names: found.iter().map(|name| view.short_name(name)).collect(),
        }),
    }
}

/// The session that stands for the one whose id begins so.
fn merged_into(view: &View, prefix: &str) -> Option<SessionName> {
    let mut fitting = view.discovery(false).merged.iter().filter(|(id, _)| id.starts_with(prefix));
    fitting.next().filter(|_| fitting.next().is_none()).map(|(_, name)| name.clone())
}

/// The project's latest session but the caller's own: from this worktree if there is one, and
/// a person's before a script's.
fn latest(
    history: &History,
    agent: Option<&'static Agent>,
    preference: Preference,
) -> Result<SessionName> {
    let view = history.view();
    let (mut catalog, here) = (view.catalog()?, view.here(false));
    history.refresh_in_passing(&mut catalog, here.as_ref())?;
    let mut glances =
        view.glances(&catalog, here.as_ref(), &ListRequest { agent, ..ListRequest::default() })?;
    let own = own_sessions(view);
    let count = glances.len();
    glances.retain(|glance| !own.contains(&glance.entry.name));
    let mut ranked = Vec::from_iter(&glances);
    ranked
        .sort_by_key(|glance| (glance.relation, glance.metadata.scripted, Reverse(glance.updated)));
    let none = || Error::NoSessionHere {
        project: view.invocation.project_root(),
        agent: agent.map(|agent| agent.name),
        own_skipped: glances.len() < count,
    };
    let best = ranked.first().ok_or_else(none)?;
    let newer = glances.iter().filter(|glance| glance.updated > best.updated).count();
    if newer > 0 {
        let newer = counted(newer, "newer session");
        view.invocation
            .warn(format!("passed over {newer} from scripts or other worktrees; see `segue list`"));
    }
    let index = if preference == Preference::Unfinished { work_in_hand(view, &ranked)? } else { 0 };
    let chosen = &ranked[index].entry.name;
    if index > 0 {
        let (chosen, newest) = (view.short_name(chosen), view.short_name(&best.entry.name));
        view.invocation.warn(format!(
            "chose {chosen}, which stopped short and was not taken up, over the newer {newest}, which finished"
        ));
    }
    Ok(chosen.clone())
}
