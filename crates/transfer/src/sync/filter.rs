//! The projects that the configuration keeps on this machine, or off it.

use std::path::Path;

use foldhash::HashSet;
use segue_agents::read_header;
use segue_config::Exclusions;
use segue_history::{Result, Session, Sessions, Skip, View};
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::Store;
use walkdir::WalkDir;

/// How far below a pattern's folder clones are looked for.
const MAX_DEPTH: usize = 3;

/// The projects that some patterns cover. A pattern names paths here, and a project has other paths elsewhere,
/// so each clone that a pattern covers stands for its whole project.
pub(super) struct ProjectFilter<'a> {
    view: &'a View,
    store: &'a Store,
    pub(super) patterns: &'a Exclusions,
    clones: Vec<Checkout>,
}

impl<'a> ProjectFilter<'a> {
    pub(super) fn new(view: &'a View, store: &'a Store, patterns: &'a Exclusions) -> Result<Self> {
        let mut clones = Vec::from_iter(store.checkouts()?.into_values());
        clones.retain(|checkout| patterns.cover_checkout(checkout));
        for pattern in &patterns.patterns {
            let folder = view.invocation.environment.expand(pattern.trim().as_ref());
            if folder.is_absolute() {
                clones.extend(clones_below(&folder));
            }
        }
        clones.retain(Checkout::is_repository);
        Ok(Self { view, store, patterns, clones })
    }

    /// A project that only may be a covered one is covered too.
    pub(super) fn covers(&self, checkout: &Checkout) -> bool {
        let stands_for_it = |clone: &Checkout| {
            self.view.is_same_project(clone, checkout) || self.view.is_in_doubt(clone, checkout)
        };
        self.patterns.cover_checkout(checkout) || self.clones.iter().any(stands_for_it)
    }

    /// The sessions that began in a covered project or changed its files, with their parents and subagents.
    pub(super) fn covered_sessions(&self, sessions: &Sessions) -> Result<HashSet<SessionName>> {
        let mut names = HashSet::default();
        if self.patterns.patterns.is_empty() {
            return Ok(names);
        }
        let mut checkouts = self.store.checkouts()?;
        checkouts.retain(|_, checkout| self.covers(checkout));
        let mut visitors = HashSet::default();
        for checkout in checkouts.keys() {
            visitors.extend(self.store.visitors(*checkout)?);
        }
        for session in sessions.iter() {
            let is_in_project = session.stored.as_ref().is_some_and(|stored| {
                visitors.contains(&stored.id)
                    || stored.checkout.is_some_and(|id| checkouts.contains_key(&id))
            });
            if is_in_project
                || session.skip == Some(Skip::Excluded)
                || self.view.is_excluded(session, self.patterns)?
            {
                names.insert(session.name.clone());
            }
        }
        add_relatives(&mut names, sessions);
        Ok(names)
    }

    /// The patterns that cover no project or session in the store.
    pub(super) fn idle_patterns(&self, sessions: &Sessions) -> Result<Vec<String>> {
        let checkouts = self.store.checkouts()?;
        let is_stored =
            |name: &SessionName| sessions.get(name).is_some_and(|session| session.skip.is_none());
        let mut idle = Vec::new();
        for pattern in self.patterns.apart(&self.view.invocation.environment) {
            let alone = ProjectFilter::new(self.view, self.store, &pattern)?;
            if !checkouts.values().any(|checkout| alone.covers(checkout))
                && !alone.covered_sessions(sessions)?.iter().any(is_stored)
            {
                idle.extend(pattern.patterns);
            }
        }
        Ok(idle)
    }

    /// Like [`idle_patterns`](Self::idle_patterns), for those of `exclude`. What they cover is kept out of the
    /// store, so this also goes by what is on the disk, and by where the excluded sessions began.
    pub(super) fn idle_exclusions(&self, sessions: &Sessions) -> Result<Vec<String>> {
        let environment = &self.view.invocation.environment;
        let excluded = sessions.iter().filter(|session| session.skip == Some(Skip::Excluded));
        let folders = HashSet::from_iter(excluded.filter_map(StartingFolder::of));
        // Such a session was excluded for a file that it changed, and only reading all of it would show which.
        let has_visitor = folders.iter().any(|folder| !folder.is_covered_by(self.patterns));
        let unknown_to_store = self.idle_patterns(sessions)?;

        let mut idle = Vec::new();
        for alone in self.patterns.apart(environment) {
            let Some(pattern) = alone.patterns.first() else { continue };
            let path = environment.expand(pattern.trim().as_ref());
            let may_cover_files = if path.is_absolute() { path.exists() } else { has_visitor };
            if unknown_to_store.contains(pattern)
                && !may_cover_files
                && !folders.iter().any(|folder| folder.is_covered_by(&alone))
            {
                idle.push(pattern.clone());
            }
        }
        Ok(idle)
    }
}

/// Where a session began, by the start of its transcript.
#[derive(PartialEq, Eq, Hash)]
struct StartingFolder {
    path: String,
    checkout: Checkout,
}

impl StartingFolder {
    fn of(session: &Session) -> Option<Self> {
        let header = read_header(session.transcript.as_ref()?).ok()?;
        let path = header.cwd?;
        let checkout = Checkout::of(Path::new(&path)).or_cloned_from(header.git_remote.as_deref());
        Some(Self { path, checkout })
    }

    fn is_covered_by(&self, patterns: &Exclusions) -> bool {
        patterns.cover(&self.path) || patterns.cover_checkout(&self.checkout)
    }
}

fn clones_below(folder: &Path) -> Vec<Checkout> {
    let mut clones = Vec::new();
    let mut walk = WalkDir::new(folder).max_depth(MAX_DEPTH).into_iter();
    while let Some(found) = walk.next() {
        let Ok(found) = found else { continue };
        if found.file_type().is_dir() && found.path().join(".git").exists() {
            clones.push(Checkout::of(found.path()));
            walk.skip_current_dir();
        }
    }
    clones
}

/// A session and its subagents quote each other, so each that is named takes the others with it.
fn add_relatives(names: &mut HashSet<SessionName>, sessions: &Sessions) {
    let pairs = Vec::from_iter(
        sessions.iter().filter_map(|session| Some((&session.name, session.parent()?))),
    );
    loop {
        let before = names.len();
        for (subagent, parent) in &pairs {
            if names.contains(*subagent) != names.contains(parent) {
                names.extend([(*subagent).clone(), parent.clone()]);
            }
        }
        if names.len() == before {
            return;
        }
    }
}
