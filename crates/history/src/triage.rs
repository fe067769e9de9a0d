//! Decides which transcripts are not to be archived, and recalls what earlier runs decided.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;
use segue_agents::{Transcript, mentions, read_header};
use segue_config::Exclusions;
use segue_repo::{Adopter, Checkout, Project, Relation};
use segue_session::{FileMetadata, Header, SessionName, hash};
use segue_store::{SessionUpdate, SkipRecord, Store};

use crate::adoption::may_adopt;
use crate::originals::Originals;
use crate::scope::Relations;
use crate::tombstones::Tombstones;
use crate::{Result, Session, Skip, View};

const REASONS: [Skip; 3] = [Skip::Excluded, Skip::Copy, Skip::Elsewhere];

/// Shared by the threads of one refresh.
pub struct Triage<'a> {
    exclusions: &'a Exclusions,
    tombstones: Tombstones,
    pub(crate) originals: Originals<'a>,
    /// The project that is wanted, unless all are.
    here: Option<&'a Checkout>,
    /// A session that only names the project is not to be archived.
    is_strict: bool,
    /// A session that changed its files from outside has to name one of these folders.
    names: Vec<String>,
    /// Knows a session whose folder is gone by its commits, if a repository is wanted.
    pub(crate) adopter: Option<Adopter<'a>>,
    checkouts: Mutex<HashMap<PathBuf, Checkout>>,
    relations: Relations,
    /// Has what earlier runs decided.
    store: Option<Arc<Store>>,
}

impl View {
    /// The rules by which transcripts are archived for a project, or for all.
    pub fn triage<'a>(&'a self, project: Option<&'a Checkout>) -> Result<Triage<'a>> {
        let mut names = Vec::new();
        if let Some(project) = project.filter(|project| project.is_repository()) {
            let main = Project::of(project.root()).worktrees().into_iter().take(1);
            let folders = main.chain([project.root().to_owned()]);
            names.extend(
                folders
                    .filter_map(|folder| Some(folder.file_name()?.to_string_lossy().into_owned())),
            );
            names.dedup();
        }
        Ok(Triage {
            exclusions: &self.invocation.config.exclude,
            tombstones: self.tombstones()?,
            originals: self.originals()?,
            here: project,
            is_strict: self.is_confined(),
            names,
            adopter: project.and_then(Adopter::new),
            checkouts: Mutex::default(),
            relations: self.relations.clone(),
            store: self.store()?,
        })
    }
}

impl Triage<'_> {
    /// Why a session was skipped, if it was and its transcript has not changed since.
    pub(crate) fn recalled(&self, session: &Session) -> Result<Option<Skip>> {
        let skips = self.skips_of(session)?;
        let holds = |reason: &Skip| {
            let context = self.context(*reason);
            skips.iter().any(|skip| skip.context == context && skip.size == session.size())
        };
        Ok(if skips.is_empty() { None } else { REASONS.into_iter().find(holds) })
    }

    /// The record by which a later run knows that a session was skipped.
    pub(crate) fn record_of(&self, session: &Session) -> Option<SkipRecord> {
        let FileMetadata { inode, size, .. } = session.file_metadata?;
        Some(SkipRecord { context: self.context(session.skip?), inode, size })
    }

    /// The records that were made of the file that a session has now, whatever its size was then.
    fn skips_of(&self, session: &Session) -> Result<Vec<SkipRecord>> {
        let (Some(store), Some(file)) = (&self.store, session.file_metadata) else {
            return Ok(Vec::new());
        };
        let mut skips = store.skips(&session.name)?;
        skips.retain(|skip| skip.inode == file.inode);
        Ok(skips)
    }

    /// What can be told without reading its records. `belongs` if what is stored of it is in the project.
    pub(crate) fn before_reading(
        &self,
        session: &Session,
        transcript: &Transcript,
        belongs: bool,
    ) -> Result<Option<Skip>> {
        if self.exclusions.patterns.is_empty() && (belongs || self.here.is_none()) {
            return Ok(None);
        }
        let header = read_header(transcript)?;
        if self.excludes(transcript, &header) {
            return Ok(Some(Skip::Excluded));
        }
        if belongs || header.cwd.is_none() || self.relation(&header) != Relation::Unrelated {
            return Ok(None);
        }
        let context = self.context(Skip::Elsewhere);
        let searched = self.skips_of(session)?.into_iter().find(|skip| skip.context == context);
        let known =
            searched.map(|skip| skip.size).filter(|size| *size < session.size()).unwrap_or(0);
        if let Some(adopter) = &self.adopter
            && self.home(&header).is_some_and(|home| home.is_lost())
            && may_adopt(adopter, transcript, known)
        {
            return Ok(None);
        }
        let names: Vec<&str> = self.names.iter().map(|name| &**name).collect();
        let may_belong = !names.is_empty() && mentions(transcript, &names, known).unwrap_or(true);
        Ok(if may_belong { None } else { Some(Skip::Elsewhere) })
    }

    pub(crate) fn after_reading(&self, summary: &SessionUpdate) -> Option<Skip> {
        let changes_excluded = self.exclusions.cover_session(None, &summary.files);
        if changes_excluded || self.is_orphan(&summary.name, &summary.parsed.header) {
            return Some(Skip::Excluded);
        }
        let changed = summary.files.iter().filter_map(|file| Some(&file.within.as_ref()?.0));
        if self.is_strict
            && summary
                .checkout
                .iter()
                .chain(changed)
                .all(|checkout| self.relation_of(checkout.clone()) == Relation::Unrelated)
        {
            return Some(Skip::Elsewhere);
        }
        if summary.metadata.only_imported && self.originals.of(&summary.name).is_some() {
            return Some(Skip::Copy);
        }
        None
    }

    /// Whether a session is forgotten, or would have to be read whole to know that it is not excluded.
    pub(crate) fn may_withhold(&self, name: &SessionName) -> bool {
        self.is_forgotten(name) || !self.exclusions.patterns.is_empty()
    }

    /// False if [`excludes`](Self::excludes) is false of every session.
    pub(crate) fn may_exclude(&self) -> Result<bool> {
        Ok(!self.exclusions.patterns.is_empty() || !self.tombstones.is_empty()?)
    }

    pub(crate) fn excludes(&self, transcript: &Transcript, header: &Header) -> bool {
        self.excludes_start(&transcript.name, &transcript.path, header)
    }

    /// Whether a session is excluded by its transcript's path, its first folder or its parent.
    pub(crate) fn excludes_start(&self, name: &SessionName, path: &Path, header: &Header) -> bool {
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
            .is_some_and(|parent| self.is_forgotten(&SessionName::new(name.agent(), parent)))
    }

    /// If the store cannot say, the session is taken to be, which keeps its text out.
    fn is_forgotten(&self, name: &SessionName) -> bool {
        self.tombstones.has(name).unwrap_or(true)
    }

    /// How the folder that a session started in stands to the project. With none, all are near.
    pub(crate) fn relation(&self, header: &Header) -> Relation {
        let homeless =
            if self.here.is_some() { Relation::Unrelated } else { Relation::SameWorktree };
        self.here
            .and_then(|_| self.home(header))
            .map_or(homeless, |checkout| self.relation_of(checkout))
    }

    fn relation_of(&self, checkout: Checkout) -> Relation {
        let Some(here) = self.here else { return Relation::SameWorktree };
        self.relations.membership(here, &checkout)
    }

    pub(crate) fn home(&self, header: &Header) -> Option<Checkout> {
        Some(
            self.checkout(Path::new(header.cwd.as_ref()?))
                .or_cloned_from(header.git_remote.as_deref()),
        )
    }

    pub(crate) fn checkout(&self, folder: &Path) -> Checkout {
        let mut checkouts = self.checkouts.lock().unwrap_or_else(PoisonError::into_inner);
        checkouts.entry(folder.to_owned()).or_insert_with(|| Checkout::of(folder)).clone()
    }

    /// A decision lasts only while all that went into it is the same.
    fn context(&self, reason: Skip) -> u64 {
        match reason {
            Skip::Excluded => hash(&(0, &self.exclusions.patterns)),
            Skip::Copy => hash(&1),
            Skip::Elsewhere => hash(&(2, self.here, self.is_strict)),
        }
    }
}
