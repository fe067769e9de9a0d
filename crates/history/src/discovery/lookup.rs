//! Finds transcripts by name, in what has been discovered so far.

use std::path::Path;

use foldhash::HashSet;
use segue_agents::{AgentStore, Environment, Found, agent, best_copies, hosted_sessions};
use segue_session::SessionName;
use segue_store::{Result, TranscriptQuery, TranscriptState};

use super::{Discovery, Stage};

impl Discovery {
    /// The best copy of a session, even if another agent's copy stands for it.
    pub(crate) fn best_copy(&self, name: &SessionName) -> Result<Option<Found>> {
        let rows = self.tables.named(name)?;
        let listed = rows.iter().filter_map(|row| self.restore(row));
        let hosted = self.hosted().filter(|found| found.transcript.name == *name).cloned();
        Ok(listed.chain(hosted).max_by(Found::compare))
    }

    /// The best copy of every session, in order of name. It is empty before a sweep.
    pub(crate) fn best_copies(&self) -> Vec<Found> {
        let Stage::Swept(rows) = &self.stage else { return Vec::new() };
        let listed = rows.values().filter_map(|row| self.restore(row));
        best_copies(listed.chain(self.hosted().cloned()).collect())
    }

    /// The sessions whose rows do not say that they are archived. It is empty before a sweep.
    pub(crate) fn unarchived(&self) -> HashSet<SessionName> {
        let Stage::Swept(rows) = &self.stage else { return HashSet::default() };
        let rows = rows.values().filter(|row| row.state != TranscriptState::Archived);
        rows.map(|row| row.name.clone()).collect()
    }

    /// The sessions that only another program can tell of. They are in no table, and may be any project's.
    pub(crate) fn hosted(&self) -> impl Iterator<Item = &Found> {
        self.hosted.iter().flat_map(|hosted| &hosted.found)
    }

    /// Asks those programs, once. A session is left to the copy of the agent that runs it, if there is one.
    pub(crate) fn ask_hosts(
        &mut self,
        environment: &Environment,
        is_archived_or_forgotten: impl Fn(&SessionName) -> bool,
    ) {
        if self.hosted.is_none() && !self.is_agent_waiting {
            let is_known = |name: &SessionName| {
                matches!(self.best_copy(name), Ok(Some(_))) || is_archived_or_forgotten(name)
            };
            self.hosted = Some(hosted_sessions(environment, is_known));
        }
    }

    /// The session that stands for this one, because it is the same work in the agent that ran it.
    pub(crate) fn merged_into(&self, name: &SessionName) -> Result<Option<SessionName>> {
        let hosts_copy = self.hosted.as_ref().and_then(|hosted| hosted.merged.get(name.id()));
        match hosts_copy.filter(|copy| *copy != name) {
            Some(copy) => Ok(Some(copy.clone())),
            None => self.engines_copy(name),
        }
    }

    /// The fuller copy of a session that its agent ran in another, if that has one.
    pub(crate) fn engines_copy(&self, name: &SessionName) -> Result<Option<SessionName>> {
        let Some(copy) = agent(name.agent()).and_then(|agent| agent.engine_name(name)) else {
            return Ok(None);
        };
        Ok(self.best_copy(&copy)?.map(|_| copy))
    }

    /// The sessions that stand for others whose ids begin so.
    pub(crate) fn merged_from(&self, start: &str) -> Result<Vec<SessionName>> {
        let merged = self.hosted.iter().flat_map(|hosted| &hosted.merged);
        let of_hosts = merged.filter(|(id, _)| id.starts_with(start));
        let mut copies = Vec::from_iter(of_hosts.map(|(_, copy)| copy.clone()));
        for name in self.listed_from(start)? {
            copies.extend(self.engines_copy(&name)?);
        }
        Ok(copies)
    }

    /// The names of the transcripts whose ids begin so, in any letter case. Some may be there twice.
    pub(crate) fn names_from(&self, start: &str) -> Result<Vec<SessionName>> {
        let hosted = self.hosted().map(|found| &found.transcript.name);
        let mut names = Vec::from_iter(hosted.filter(|name| name.id_starts_with(start)).cloned());
        for name in self.listed_from(start)? {
            if self.engines_copy(&name)?.is_none() {
                names.push(name);
            }
        }
        Ok(names)
    }

    /// Names among which are those, of transcripts and archived sessions, that have the most in common with this one.
    pub(crate) fn names_beside(&self, name: &SessionName) -> Result<Vec<SessionName>> {
        let mut names = self.tables.ask(|store| store.names_beside(name.id()))?;
        names.extend(self.tables.unsaved_beside(name.id()).map(|row| row.name.clone()));
        names.extend(self.hosted().map(|found| found.transcript.name.clone()));
        let mut apart = Vec::new();
        for other in names {
            if other.id() != name.id() || self.engines_copy(&other)?.is_none() {
                apart.push(other);
            }
        }
        Ok(apart)
    }

    /// The copies of a session whose places follow from its name, which are found without listing a store.
    pub(crate) fn direct_copies(&mut self, name: &SessionName) -> Vec<Found> {
        let mut copies = Vec::new();
        for store in self.stores.values().filter(|store| store.agent.name == name.agent()) {
            for found in store.find(name.id()) {
                match found {
                    Ok(found) => copies.push(found),
                    Err(problem) => self.problems.push((store.agent, problem)),
                }
            }
        }
        copies
    }

    /// Whether this is a database in a store, so that a session with no row is no longer in it.
    pub(crate) fn covers_database(&self, path: &Path) -> bool {
        let holds = |store: &AgentStore| path.starts_with(&store.root) && store.is_database(path);
        self.stores.values().any(holds)
    }

    fn listed_from(&self, start: &str) -> Result<Vec<SessionName>> {
        let stored = self.tables.stored(TranscriptQuery::IdPrefix(start))?;
        let rows = stored.iter().chain(self.tables.unsaved_from(start));
        Ok(rows.filter(|row| !row.is_draft).map(|row| row.name.clone()).collect())
    }
}
