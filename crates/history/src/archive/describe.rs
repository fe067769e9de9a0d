//! Works out what is stored beside a session's events: its metadata, its checkout and its files.

use std::path::Path;

use foldhash::HashMap;
use segue_agents::Transcript;
use segue_handoff::{Facts, Fold, title_of};
use segue_repo::Checkout;
use segue_session::{Header, NO_BRANCH, ParseResult, Redacted, SessionName, Title, paths};
use segue_store::{File, LastRead, SessionMetadata, SessionUpdate, StoredSession};

use super::Ingest;
use crate::Result;
use crate::adoption::place_if_lost;
use crate::titles::Planning;

/// A session as far as it has been read.
pub(super) struct Described<'a> {
    pub(super) name: &'a SessionName,
    pub(super) transcript: Option<&'a Transcript>,
    /// What the archive has of it already.
    pub(super) stored: Option<&'a StoredSession>,
    pub(super) source: LastRead,
    pub(super) parsed: Redacted<ParseResult>,
    pub(super) fold: Fold,
}

impl Ingest<'_> {
    /// The update for a session, with no cursor and no fold.
    pub(super) fn describe(&self, session: Described<'_>) -> Result<SessionUpdate> {
        let Described { name, transcript, stored, source, parsed, fold } = session;
        let planning =
            Planning { store: Some(self.store), triage: self.triage, header: &parsed.header };
        let inherited = |id: &str| planning.title(SessionName::new(name.agent(), id), transcript);
        let title = fold.title(&parsed.header, &parsed.branch, &inherited);
        let facts = fold.finish(&parsed.branch);

        // A repository that was moved or removed is known only by what was seen of it before.
        let mut known_checkout = None;
        let mut known_files = Vec::new();
        if let Some(stored) = stored.filter(|stored| stored.metadata.cwd == parsed.header.cwd) {
            if let Some(id) = stored.checkout {
                known_checkout = self.store.checkout(id)?.filter(Checkout::is_repository);
            }
            known_files = self.store.files(stored.id)?;
        }
        let mut update = SessionUpdate {
            name: name.clone(),
            source,
            metadata: SessionMetadata { title, ..metadata(parsed.header(), Some(&facts)) },
            checkout: known_checkout.or_else(|| self.triage.home(&parsed.header)),
            files: self.changed_files(&parsed.header, &facts, known_files),
            fixes: facts.fixes(),
            parsed,
            cursor: Vec::new(),
            lost: None,
            fold: None,
        };
        place_if_lost(&mut update, &facts, self.triage.adopter.as_ref());
        Ok(update)
    }

    /// The files that a session changed. Only those that are not `known` are looked for on disk.
    fn changed_files(&self, header: &Header, facts: &Facts, known: Vec<File>) -> Vec<File> {
        let cwd = header.cwd.as_deref().unwrap_or_default();
        let mut edited: Vec<&str> = facts.edits().map(|edit| edit.path).collect();
        edited.sort_unstable();
        edited.dedup();
        let mut absolute: Vec<String> = edited.iter().map(|path| paths::join(cwd, path)).collect();
        absolute.sort_unstable();
        absolute.dedup();
        // Moving to a folder makes the session that project's too, as changing a file there does.
        if let Some(folder) = &header.moved_to {
            absolute.push(paths::join(folder, ".git"));
        }
        let mut known: HashMap<String, File> =
            known.into_iter().map(|file| (file.path.clone(), file)).collect();
        let file = |path: String| match known.remove(&path) {
            Some(file) => file,
            None => File { within: self.repository_of(Path::new(&path)), path },
        };
        absolute.into_iter().map(file).collect()
    }

    /// The repository that a file is in, and its path there.
    fn repository_of(&self, file: &Path) -> Option<(Checkout, String)> {
        let checkout = self.triage.checkout(file.parent()?);
        if !checkout.is_repository() {
            return None;
        }
        let relative = checkout.relative(file)?;
        Some((checkout, relative))
    }
}

/// A session's metadata, as far as its header tells or else with its facts.
pub fn metadata(header: Redacted<&Header>, facts: Option<&Facts>) -> SessionMetadata {
    SessionMetadata {
        cwd: header.cwd.clone(),
        title: Title { text: header.title.as_deref().and_then(title_of), inherited: None },
        git_branches: git_branches(&header, facts),
        started: header.started,
        updated: header.updated.or(header.started),
        ending: facts.and_then(Facts::ending),
        scripted: header.scripted,
        parent: header.parent.clone(),
        origin: header.origin.clone(),
        forked: header.forked,
        only_imported: header.only_imported,
        has_links: facts.is_some_and(|facts| !facts.cited_sessions().is_empty()),
    }
}

/// Every branch that a session was on, one to a line, and first the one that it ended on.
fn git_branches(header: &Header, facts: Option<&Facts>) -> String {
    let recorded =
        header.git_branch.as_ref().map(|(name, _)| &**name).filter(|name| *name != NO_BRANCH);
    let last = match facts {
        Some(facts) => facts.last_branch(header).map(|(name, _)| name),
        None => recorded,
    };
    let mut branches = vec![last.unwrap_or_default()];
    let earlier = header.earlier_git_branches.iter().map(|name| &**name);
    let switched_to = facts.into_iter().flat_map(Facts::git_branches);
    for name in recorded.into_iter().chain(earlier).chain(switched_to) {
        if !branches.contains(&name) {
            branches.push(name);
        }
    }
    let lines: Vec<String> = branches.iter().map(|name| name.replace('\n', " ")).collect();
    lines.join("\n")
}
