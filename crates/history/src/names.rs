//! The names that sessions are printed by, and the session behind such a name.

use segue_agents::{Agent, Transcript};
use segue_repo::resolve;
use segue_session::SessionName;

use crate::{Error, Result, Source, View};

/// No id is cut to fewer characters than this.
const SHORTEST_ID: usize = 8;

impl View {
    /// A prefix of the name that no other session on this machine has.
    pub fn short_name(&self, name: &SessionName) -> String {
        let start = name.id().get(..SHORTEST_ID).unwrap_or(name.id());
        self.names_from(start).map_or(name.as_str(), |names| name.shortened(&names)).to_owned()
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
pub(crate) fn by_prefix(
    view: &View,
    agent: Option<&Agent>,
    prefix: &str,
    query: &str,
) -> Result<SessionName> {
    let missing = || Error::NoSuchSession(query.to_owned());
    if prefix.is_empty() {
        return Err(missing());
    }
    let forgotten = view.forgotten()?;
    let mut found = view.names_from(prefix)?;
    let begins_so = |name: &&SessionName| {
        name.id().get(..prefix.len()).is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    found.extend(forgotten.iter().filter(begins_so).cloned());
    found.retain(|name| agent.is_none_or(|agent| agent.name == name.agent()));
    if found.iter().any(|name| name.id().len() == prefix.len()) {
        found.retain(|name| name.id().len() == prefix.len());
    }
    let (gone, mut found): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|name| forgotten.contains(name));
    match (found.len(), gone.into_iter().next()) {
        (0, Some(name)) => Err(Error::Forgotten(name)),
        (0, None) => view.merged_into(prefix).ok_or_else(missing),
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
    match by_prefix(view, Some(segue_agents::agent(agent)?), prefix, printed) {
        Ok(name) | Err(Error::Forgotten(name)) => Some(name),
        Err(_) => None,
    }
}
