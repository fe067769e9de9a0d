//! Finds the session that an argument names, and the name to print it by.

use std::cmp::Reverse;
use std::path::Path;

use segue_agents::{AGENTS, Agent, Transcript};
use segue_repo::resolve;
use segue_session::SessionName;
use segue_session::text::counted;

use crate::{Error, ListRequest, Result, Segue};

impl Segue {
    /// `query` is `last`, `agent:last`, a prefix of an id with or without its agent, or a path.
    pub(crate) fn select(&self, query: &str) -> Result<Transcript> {
        let (agent, id) =
            match query.split_once(':').map(|(name, id)| (segue_agents::agent(name), id)) {
                Some((Some(agent), id)) => (Some(agent), id),
                _ => (None, query),
            };
        if id.eq_ignore_ascii_case("last") {
            return self.latest(agent);
        }
        let path = self.cwd.join(self.environment.expand(Path::new(query)));
        if path.is_file() {
            return Ok(Transcript::at(
                &dunce::canonicalize(&path).map_err(Error::io("read", &path))?,
            )?);
        }
        if query.contains(['/', '\\']) || query.contains(".json") {
            return Err(if path.exists() {
                Error::NotAFile(path)
            } else {
                Error::NoSuchFile(path)
            });
        }
        if let Some((name, _)) = query.split_once(':').filter(|_| agent.is_none()) {
            return Err(Error::NoSuchAgent(name.to_owned()));
        }
        self.by_prefix(agent, id, query)
    }

    fn by_prefix(&self, agent: Option<&Agent>, prefix: &str, query: &str) -> Result<Transcript> {
        let matches = |transcript: &&Transcript| {
            let start = transcript.name.id().get(..prefix.len()).filter(|start| !start.is_empty());
            start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
                && agent.is_none_or(|agent| agent.name == transcript.agent.name)
        };
        let mut found: Vec<&Transcript> = self.transcripts().iter().filter(matches).collect();
        if found.iter().any(|transcript| transcript.name.id().len() == prefix.len()) {
            found.retain(|transcript| transcript.name.id().len() == prefix.len());
        }
        match found[..] {
            [] => Err(Error::NoSuchSession(query.to_owned())),
            [only] => Ok(only.clone()),
            _ => Err(Error::Ambiguous {
                query: query.to_owned(),
                names: found.iter().map(|found| self.short_name(&found.name)).collect(),
            }),
        }
    }

    /// The project's latest session but the caller's own: from this worktree if there is one, and
    /// a person's before a script's.
    fn latest(&self, agent: Option<&'static Agent>) -> Result<Transcript> {
        let mut glances = self.glances(&ListRequest { agent, ..ListRequest::default() });
        let own = self.own_sessions();
        let count = glances.len();
        glances.retain(|glance| !own.contains(&glance.transcript.name));
        let best = glances.iter().min_by_key(|glance| {
            (glance.relation, glance.header.scripted, Reverse(glance.updated))
        });
        let none = || Error::NoSessionHere {
            project: self.project_root(),
            own_skipped: glances.len() < count,
        };
        let best = best.ok_or_else(none)?;
        let newer = glances.iter().filter(|glance| glance.updated > best.updated).count();
        if newer > 0 {
            let newer = counted(newer, "newer session");
            self.warn(format!(
                "passed over {newer} from scripts or other worktrees; see `segue list`"
            ));
        }
        Ok(best.transcript.clone())
    }

    /// The sessions whose shell runs this process, and a subagent's parent. Agents can be nested.
    fn own_sessions(&self) -> Vec<SessionName> {
        let own = |agent: &Agent| {
            let id = self.environment.variable(agent.session_variable?)?;
            Some(SessionName::new(agent.name, id.to_str()?))
        };
        let mut names: Vec<SessionName> = AGENTS.into_iter().filter_map(own).collect();
        let callers =
            self.transcripts().iter().filter(|transcript| names.contains(&transcript.name));
        let parent = |caller: &Transcript| {
            Some(SessionName::new(
                caller.agent.name,
                &segue_agents::read_header(caller).ok()?.parent?,
            ))
        };
        names.extend(callers.filter_map(parent).collect::<Vec<_>>());
        names
    }

    /// A prefix of the name that no other session on this machine has.
    pub fn short_name(&self, name: &SessionName) -> String {
        name.shortened(self.transcripts().iter().map(|transcript| &transcript.name)).to_owned()
    }

    /// The argument that selects this transcript from any folder, quoted for a shell.
    pub(crate) fn handle(&self, transcript: &Transcript) -> String {
        let is_this = |found: &Transcript| {
            found.name == transcript.name && resolve(&found.path) == resolve(&transcript.path)
        };
        if self.transcripts().iter().any(is_this) {
            return self.short_name(&transcript.name);
        }
        // Windows takes forward slashes too, and they mean the same in each of its shells.
        let path = transcript.path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        let is_showable = segue_session::text::clean(&path) == path && !path.contains(['`', '\n']);
        shlex::try_quote(&path)
            .ok()
            .filter(|_| is_showable)
            .map_or_else(|| transcript.name.to_string(), Into::into)
    }
}
