//! The names that sessions are printed by, and the session behind such a name.

use segue_agents::{Agent, Transcript};
use segue_repo::resolve;
use segue_session::SessionName;

use crate::{Error, Result, Source, View};

impl View {
    /// A prefix of the name that no other session on this machine has.
    pub fn short_name(&self, name: &SessionName) -> String {
        match self.discover(|discovery| discovery.names_beside(name)) {
            Ok(others) => name.shortened(&others).to_owned(),
            Err(_) => name.to_string(),
        }
    }

    /// The argument that selects this session from any folder, quoted for a shell.
    pub fn handle(&self, source: &Source) -> String {
        let is_known = || {
            self.transcript(&source.name)
                .is_some_and(|found| resolve(&found.path) == resolve(source.path()))
                && !self.is_forgotten(&source.name).unwrap_or(false)
        };
        if source.is_archive() || is_known() {
            return self.short_name(&source.name);
        }
        let address = source.transcript.as_ref().and_then(Transcript::address);
        address.and_then(|path| quoted_path(&path)).unwrap_or_else(|| source.name.to_string())
    }
}

/// `None` if the path cannot be shown as it is.
fn quoted_path(path: &str) -> Option<String> {
    // Windows takes forward slashes too, and they mean the same in each of its shells.
    let path = path.replace(std::path::MAIN_SEPARATOR, "/");
    if segue_session::text::clean(&path) != path || path.contains(['`', '\n']) {
        return None;
    }
    Some(shlex::try_quote(&path).ok()?.into_owned())
}

/// The one session whose id begins so, in any letter case. `query` is what was typed, for messages.
/// Before it is given up, all of the agents' stores are gone through, unless an agent is waiting.
pub(crate) fn by_prefix(
    view: &View,
    agent: Option<&Agent>,
    prefix: &str,
    query: &str,
) -> Result<SessionName> {
    match known_by_prefix(view, agent, prefix, query) {
        Err(Error::NoSuchSession(_)) if !view.is_agent_waiting() => {
            view.sweep()?;
            known_by_prefix(view, agent, prefix, query)
        }
        found => found,
    }
}

/// The same, among the sessions that have been discovered.
fn known_by_prefix(
    view: &View,
    agent: Option<&Agent>,
    prefix: &str,
    query: &str,
) -> Result<SessionName> {
    let missing = || Error::NoSuchSession(query.to_owned());
    if prefix.is_empty() {
        return Err(missing());
    }
    let forgotten = view.tombstones()?.starting_with(prefix)?;
    let mut found = view.discover(|discovery| discovery.names_from(prefix))?;
    if let Some(store) = view.store()? {
        found.extend(store.archived_names_from(prefix)?);
    }
    found.extend(forgotten.iter().cloned());
    found.sort();
    found.dedup();
    found.retain(|name| agent.is_none_or(|agent| agent.name == name.agent()));
    if found.iter().any(|name| name.id().len() == prefix.len()) {
        found.retain(|name| name.id().len() == prefix.len());
    }
    let (gone, mut found): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|name| forgotten.contains(name));
    match (found.len(), gone.into_iter().next()) {
        (0, Some(name)) => Err(Error::Forgotten(name)),
        (0, None) => match &view.discover(|discovery| discovery.merged_from(prefix))?[..] {
            [copy, others @ ..] if others.iter().all(|other| other == copy) => Ok(copy.clone()),
            _ => Err(missing()),
        },
        (1, _) => Ok(found.remove(0)),
        _ => {
            let mut names = Vec::new();
            for name in &found {
                if !view.is_confined() || view.source(name)?.is_some() {
                    names.push(view.short_name(name));
                }
            }
            Err(if names.is_empty() {
                missing()
            } else {
                Error::Ambiguous { query: query.to_owned(), names }
            })
        }
    }
}

/// The session behind a name that segue once printed, if it is or was here and no other has come to share the name.
pub fn named_in_document(view: &View, printed: &str) -> Option<SessionName> {
    let (agent, prefix) = printed.split_once(':')?;
    match known_by_prefix(view, Some(segue_agents::agent(agent)?), prefix, printed) {
        Ok(name) | Err(Error::Forgotten(name)) => Some(name),
        Err(_) => None,
    }
}
