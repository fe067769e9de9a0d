//! Finds the session that an argument names.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use segue_agents::{Agent, Transcript};
use segue_session::SessionName;
use segue_session::text::counted;

use crate::caller::own_sessions;
use crate::names::by_prefix;
use crate::unfinished::work_in_hand;
use crate::{Budget, Error, History, Result, SessionFilter, Source, View};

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

/// The events of the session that an argument names. What is new in it is archived first, if that is quick.
pub fn select(history: &History, query: &str) -> Result<Source> {
    match resolve(history, query)? {
        Selected::File(transcript) => history.view().source_at(transcript),
        Selected::Named(name) => refreshed(history, &name, query),
    }
}

/// Like [`select`], but with no argument it takes the session whose work is in hand.
pub fn select_work(history: &History, query: Option<&str>) -> Result<Source> {
    if let Some(query) = query {
        return select(history, query);
    }
    let name = latest(history, None, Preference::Unfinished)?;
    refreshed(history, &name, name.as_str())
}

fn refreshed(history: &History, name: &SessionName, query: &str) -> Result<Source> {
    history.refresh_session(name)?;
    history.view().source(name)?.ok_or_else(|| Error::NoSuchSession(query.to_owned()))
}

/// `query` is `last`, `agent:last`, a prefix of an id with or without its agent, or a path. An agent may name no path.
pub fn resolve(history: &History, query: &str) -> Result<Selected> {
    let view = history.view();
    let (agent, id) = match query.split_once(':') {
        Some((name, id)) if segue_agents::agent(name).is_some() => (segue_agents::agent(name), id),
        _ => (None, query),
    };
    if id.eq_ignore_ascii_case("last") {
        return Ok(Selected::Named(latest(history, agent, Preference::Newest)?));
    }
    if view.is_confined() {
        let name = by_prefix(view, agent, id, query)?;
        return match view.source(&name)? {
            Some(_) => Ok(Selected::Named(name)),
            None => Err(Error::OtherProject(view.short_name(&name))),
        };
    }
    if let Some(selected) = by_path(view, query)? {
        return Ok(selected);
    }
    if let (Some((name, _)), None) = (query.split_once(':'), agent) {
        return Err(Error::NoSuchAgent(name.to_owned()));
    }
    let unlisted =
        || segue_agents::ask_for(&view.invocation.environment, &SessionName::new(agent?.name, id));
    match by_prefix(view, agent, id, query) {
        Err(error @ Error::NoSuchSession(_)) => unlisted().map(Selected::File).ok_or(error),
        found => found.map(Selected::Named),
    }
}

/// `None` if the argument is no path, with or without `#ID`.
fn by_path(view: &View, query: &str) -> Result<Option<Selected>> {
    let path = view.invocation.path(Path::new(query));
    if path.is_file() {
        return Ok(Some(Selected::File(in_file(view, &path, None)?)));
    }
    if let Some((file, id)) = query.rsplit_once('#') {
        let file = view.invocation.path(Path::new(file));
        if file.is_file() {
            return Ok(Some(Selected::File(in_file(view, &file, Some(id))?)));
        }
    }
    if !query.contains(['/', '\\']) && !query.contains(".json") {
        return Ok(None);
    }
    if path.exists() {
        return Err(Error::NotAFile(path));
    }
    Ok(Some(Selected::Named(archived_from(view, path)?)))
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
            view.invocation.warn(format!(
                "this is the newest of the file's {count} sessions; PATH#ID names another, and \
                 `segue scan PATH` archives them all"
            ));
        }
        _ => {}
    }
    Ok(held.swap_remove(0))
}

/// The session whose transcript was at this path.
fn archived_from(view: &View, path: PathBuf) -> Result<SessionName> {
    let Some(store) = view.store()? else { return Err(Error::NoSuchFile(path)) };
    let resolved = segue_repo::resolve(&path);
    let found = store.sessions()?.into_iter().find(|stored| {
        stored.source.path.file_name() == path.file_name()
            && segue_repo::resolve(&stored.source.path) == resolved
    });
    found.map(|stored| stored.name).ok_or(Error::NoSuchFile(path))
}

/// The project's latest session but the caller's own: from this worktree if there is one, and
/// a person's before a script's.
fn latest(
    history: &History,
    agent: Option<&'static Agent>,
    preference: Preference,
) -> Result<SessionName> {
    let view = history.view();
    let invocation = &view.invocation;
    let selection = view.selection(false);
    history.refresh(&selection, &Budget::best_effort(&invocation.config))?;
    let sessions = view.sessions(&selection)?;
    let previews =
        view.previews(&sessions, &SessionFilter { agent, ..SessionFilter::default() })?;

    let own = own_sessions(view);
    let mut ranked =
        Vec::from_iter(previews.iter().filter(|preview| !own.contains(&preview.session.name)));
    ranked.sort_by_key(|preview| {
        (
            preview.is_postdated,
            preview.session.relation,
            preview.metadata.scripted,
            Reverse(preview.updated),
        )
    });
    let Some(best) = ranked.first() else {
        return Err(Error::NoSessionHere {
            project: invocation.project_root(),
            agent: agent.map(|agent| agent.name),
            own_skipped: !previews.is_empty(),
        });
    };
    let newer = ranked
        .iter()
        .filter(|preview| preview.updated > best.updated && !preview.is_postdated)
        .count();
    if newer > 0 {
        let newer = counted(newer, "newer session");
        invocation
            .warn(format!("passed over {newer} from scripts or other worktrees; see `segue list`"));
    }
    let index = if preference == Preference::Unfinished { work_in_hand(view, &ranked)? } else { 0 };
    let chosen = &ranked[index].session.name;
    if index > 0 {
        invocation.warn(format!(
            "chose {}, which stopped short and was not taken up, over the newer {}, which finished",
            view.short_name(chosen),
            view.short_name(&best.session.name)
        ));
    }
    Ok(chosen.clone())
}
