//! Decides which transcripts are not to be archived, and remembers it.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use segue_agents::{Environment, Transcript, mentions, read_header};
use segue_handoff::Facts;
use segue_repo::{Checkout, Project, Relation};
use segue_session::hash;
use segue_session::{Header, SessionName, paths};
use segue_store::{SessionUpdate, Store};

use crate::Result;
use crate::catalog::{Entry, Originals};
use segue_config::Exclusions;

/// Why a transcript is left out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Passed {
    /// The configuration says so, or it or its parent was forgotten.
    Excluded,
    /// It only repeats a session that it was imported from.
    Copy,
    /// It has nothing to do with this project.
    Elsewhere,
}

const REASONS: [Passed; 3] = [Passed::Excluded, Passed::Copy, Passed::Elsewhere];

/// Shared by the threads of one refresh.
pub struct Triage<'a> {
    exclusions: &'a Exclusions,
    forgotten: &'a HashSet<SessionName>,
    pub originals: Originals<'a>,
    /// The project that is wanted, unless all are.
    here: Option<&'a Checkout>,
    /// A session that only names the project is not to be archived.
    pub is_strict: bool,
    /// A session that changed its files from outside has to name one of these folders.
    names: Vec<String>,
    checkouts: Mutex<HashMap<PathBuf, Checkout>>,
    relations: Mutex<HashMap<Checkout, Relation>>,
    /// For each of [`REASONS`], the transcripts that were passed over before, and their sizes then.
    lists: [HashMap<u64, u64>; 3],
}

impl<'a> Triage<'a> {
    pub fn new(
        environment: &'a Environment,
        exclusions: &'a Exclusions,
        forgotten: &'a HashSet<SessionName>,
        is_known: impl Fn(&SessionName) -> bool + Sync + 'a,
        here: Option<&'a Checkout>,
    ) -> Self {
        let repository = here.filter(|here| here.is_repository());
        let folders = repository.into_iter().flat_map(|here| {
            Project::of(here.root()).worktrees().into_iter().take(1).chain([here.root().to_owned()])
        });
        let mut names: Vec<String> = folders
            .filter_map(|folder| Some(folder.file_name()?.to_string_lossy().into_owned()))
            .collect();
        names.dedup();
        Self {
            exclusions,
            forgotten,
            originals: Originals::new(environment, move |name| {
                is_known(name) || forgotten.contains(name)
            }),
            here,
            is_strict: false,
            names,
            checkouts: Mutex::default(),
            relations: Mutex::default(),
            lists: Default::default(),
        }
    }

    /// Takes in what earlier runs decided.
    pub fn recall(&mut self, store: &Store) -> Result<()> {
        for (index, reason) in REASONS.into_iter().enumerate() {
            self.lists[index] = store.passed_over(self.scope(reason))?;
        }
        Ok(())
    }

    /// Why it was passed over, if it was and has not changed since.
    pub fn recalled(&self, entry: &Entry) -> Option<Passed> {
        let (key, size) =
            (key(entry), entry.file_metadata.map(|file_metadata| file_metadata.size)?);
        REASONS
            .into_iter()
            .zip(&self.lists)
            .find(|(_, list)| list.get(&key) == Some(&size))
            .map(|(reason, _)| reason)
    }

    /// Keeps what was decided of these, which are all the transcripts that there are.
    pub fn remember(&self, store: &Store, entries: &[Entry]) -> segue_store::Result<()> {
        for (reason, known) in REASONS.into_iter().zip(&self.lists) {
            let size = |entry: &Entry| match entry.passed {
                Some(passed) => entry
                    .file_metadata
                    .filter(|_| passed == reason)
                    .map(|file_metadata| file_metadata.size),
                None => known.get(&key(entry)).copied().filter(|_| !entry.is_current()),
            };
            let list: HashMap<u64, u64> =
                entries.iter().filter_map(|entry| Some((key(entry), size(entry)?))).collect();
            if list != *known {
                store.set_passed_over(self.scope(reason), &list)?;
            }
        }
        Ok(())
    }

    /// What can be told without reading its records. `belongs` if what is stored of it is in the project.
    pub fn before_reading(
        &self,
        entry: &Entry,
        transcript: &Transcript,
        belongs: bool,
    ) -> Result<Option<Passed>> {
        if self.exclusions.patterns.is_empty() && (belongs || self.here.is_none()) {
            return Ok(None);
        }
        let header = read_header(transcript)?;
        if self.excludes(transcript, &header) {
            return Ok(Some(Passed::Excluded));
        }
        if belongs || header.cwd.is_none() || self.relation(&header) != Relation::Unrelated {
            return Ok(None);
        }
        let size = entry.file_metadata.map_or(0, |file_metadata| file_metadata.size);
        let known =
            self.lists[2].get(&key(entry)).copied().filter(|known| *known < size).unwrap_or(0);
        let names: Vec<&str> = self.names.iter().map(|name| &**name).collect();
        let may_belong = !names.is_empty() && mentions(transcript, &names, known).unwrap_or(true);
        Ok((!may_belong).then_some(Passed::Elsewhere))
    }

    pub fn after_reading(&self, summary: &SessionUpdate) -> Option<Passed> {
        let changes_excluded = self.exclusions.cover_session(None, &summary.files);
        if changes_excluded || self.is_orphan(&summary.name, &summary.parsed.header) {
            return Some(Passed::Excluded);
        }
        let changed = summary.files.iter().filter_map(|file| Some(&file.within.as_ref()?.0));
        if self.is_strict
            && summary
                .checkout
                .iter()
                .chain(changed)
                .all(|checkout| self.relation_of(checkout.clone()) == Relation::Unrelated)
        {
            return Some(Passed::Elsewhere);
        }
        (summary.metadata.only_imported && self.originals.of(&summary.name).is_some())
            .then_some(Passed::Copy)
    }

    /// Whether a session that is not stored has changed an excluded file.
    pub fn excludes_edits(&self, header: &Header, facts: &Facts) -> bool {
        let cwd = header.cwd.as_deref().unwrap_or_default();
        facts.edits().map(|edit| paths::join(cwd, edit.path)).any(|path| {
            let checkout =
                || Some(self.checkout(Path::new(&path).parent()?)).filter(Checkout::is_repository);
            self.exclusions.cover(&path)
                || checkout().is_some_and(|checkout| self.exclusions.cover_checkout(&checkout))
        })
    }

    /// Whether a session is forgotten, or would have to be read whole to know that it is not excluded.
    pub fn may_withhold(&self, name: &SessionName) -> bool {
        self.forgotten.contains(name) || !self.exclusions.patterns.is_empty()
    }

    pub fn excludes(&self, transcript: &Transcript, header: &Header) -> bool {
        self.excludes_start(&transcript.name, &transcript.path, header)
    }

    /// Whether a session is excluded by its transcript's path, its first folder or its parent.
    pub fn excludes_start(&self, name: &SessionName, path: &Path, header: &Header) -> bool {
        let is_named = || {
            self.exclusions.cover(&path.to_string_lossy())
                || [&header.cwd, &header.moved_to]
                    .into_iter()
                    .flatten()
                    .any(|folder| self.exclusions.cover(folder))
                || self
                    .home(header)
                    .is_some_and(|checkout| self.exclusions.cover_checkout(&checkout))
        };
        self.is_orphan(name, header) || (!self.exclusions.patterns.is_empty() && is_named())
    }

    /// Whether it is the subagent of a session that was forgotten.
    fn is_orphan(&self, name: &SessionName, header: &Header) -> bool {
        header
            .parent
            .as_ref()
            .is_some_and(|parent| self.forgotten.contains(&SessionName::new(name.agent(), parent)))
    }

    /// How the folder that a session started in stands to the project. With none, all are near.
    pub fn relation(&self, header: &Header) -> Relation {
        let homeless =
            if self.here.is_some() { Relation::Unrelated } else { Relation::SameWorktree };
        self.here
            .and_then(|_| self.home(header))
            .map_or(homeless, |checkout| self.relation_of(checkout))
    }

    fn relation_of(&self, checkout: Checkout) -> Relation {
        let Some(here) = self.here else { return Relation::SameWorktree };
        let mut relations = self.relations.lock().unwrap_or_else(PoisonError::into_inner);
        *relations.entry(checkout).or_insert_with_key(|checkout| here.relation(checkout))
    }

    pub fn home(&self, header: &Header) -> Option<Checkout> {
        Some(
            self.checkout(Path::new(header.cwd.as_ref()?))
                .or_cloned_from(header.git_remote.as_deref()),
        )
    }

    pub fn checkout(&self, folder: &Path) -> Checkout {
        let mut checkouts = self.checkouts.lock().unwrap_or_else(PoisonError::into_inner);
        checkouts.entry(folder.to_owned()).or_insert_with(|| Checkout::of(folder)).clone()
    }

    /// A decision lasts only while all that went into it is the same.
    fn scope(&self, reason: Passed) -> u64 {
        match reason {
            Passed::Excluded => hash(&(0, &self.exclusions.patterns)),
            Passed::Copy => hash(&1),
            Passed::Elsewhere => hash(&(2, self.here, self.is_strict)),
        }
    }
}

fn key(entry: &Entry) -> u64 {
    hash(&(&entry.name, entry.file_metadata.map(|file_metadata| file_metadata.inode)))
}
