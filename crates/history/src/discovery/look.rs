//! Decides which folders and files are compared with the disk.
//!
//! A folder's times show new and deleted files, but not appends. So a look at a project examines all of that
//! project's files and folders, the folders in which any project's next session may appear, what was written
//! lately anywhere, and a sample of the rest that changes with the clock.

use std::path::Path;

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use segue_agents::{Found, best_copies};
use segue_repo::{Checkout, Project};
use segue_session::{SessionName, hash};
use segue_store::{
    CheckoutId, CwdId, FolderId, FolderQuery, Result, TranscriptQuery, TranscriptRow,
    TranscriptState,
};

use super::labels::{DAY, SHARED, label_of_project};
use super::walk::Walk;
use super::{Discovery, Stage, folder_id};
use crate::preview::CLOCK_SKEW;

/// A command sweeps if none has for this long, which bounds how long anything stays unnoticed.
const SWEEP_INTERVAL: SignedDuration = SignedDuration::from_hours(24);

/// A project, as the catalog is asked for it.
pub(crate) struct ProjectQuery<'a> {
    /// The stored checkouts whose sessions are its own.
    pub(crate) checkouts: Vec<(CheckoutId, Checkout)>,
    pub(crate) keys: &'a ProjectKeys,
}

/// What a project's transcripts and folders are filed under.
#[derive(Clone, PartialEq)]
pub(crate) struct ProjectKeys {
    pub(crate) search: Vec<u64>,
    labels: Vec<String>,
}

/// The transcripts that may be a project's.
pub(crate) struct ProjectTranscripts {
    /// The best copy of each session, in order of name.
    pub(crate) found: Vec<Found>,
    /// Those sessions of which the archive may lack something.
    pub(crate) unarchived: HashSet<SessionName>,
    /// The numbers of their copies' stored changes.
    pub(crate) changes: Vec<i64>,
}

impl ProjectQuery<'_> {
    /// The labels of the folders for its worktrees, and for the other clones that sessions were seen in.
    fn labels(&self) -> Vec<String> {
        let mut labels = self.keys.labels.clone();
        labels.extend(self.checkouts.iter().map(|(_, checkout)| label_of_project(checkout.root())));
        labels.sort();
        labels.dedup();
        labels
    }
}

impl ProjectKeys {
    pub(crate) fn of(project: &Checkout) -> Self {
        let mut roots = Project::of(project.root()).worktrees();
        roots.push(project.root().to_owned());
        let labels = roots.iter().map(|root| label_of_project(root)).collect();
        Self { search: project.search_keys(), labels }
    }
}

impl Discovery {
    /// Compares every folder and file with the disk, unless this run has.
    pub(crate) fn sweep(&mut self) -> Result<()> {
        self.sweep_for(&[])
    }

    /// Finds the new transcripts that can be found without knowing whose they are. It is a sweep where that
    /// is cheap, or is due.
    pub(crate) fn look_around(&mut self) -> Result<()> {
        self.look_around_for(&[])
    }

    /// Brings a session's copies up to date, and finds any that has appeared beside them.
    pub(crate) fn look_at_session(&mut self, name: &SessionName) -> Result<()> {
        self.look_around()?;
        if self.is_swept() {
            return Ok(());
        }
        let rows = self.tables.stored(TranscriptQuery::Named(name))?;
        self.examine_rows(&rows, &[])
    }

    /// Brings a project's transcripts up to date, and returns them. They are candidates: the keys that
    /// lead to them do not prove that they are the project's.
    pub(crate) fn look_at_project(
        &mut self,
        project: &ProjectQuery<'_>,
    ) -> Result<ProjectTranscripts> {
        let labels = &project.labels();
        self.look_around_for(labels)?;
        let mut rows = self.rows_from_store(project)?;
        if !self.looked_at.contains(project.keys) {
            self.looked_at.push(project.keys.clone());
            if !self.is_swept() {
                self.examine_rows(&rows, labels)?;
            }
            self.file_new_transcripts(labels)?;
            if self.is_swept() && !self.is_agent_waiting {
                self.refile()?;
            }
        }

        let names: HashSet<SessionName> = rows.iter().map(|row| row.name.clone()).collect();
        rows.retain(|row| self.tables.is_unchanged(row));
        // An unreadable header may be any project's. A hook has no time for those, and only leaves some unread.
        if !self.is_agent_waiting {
            rows.extend(self.tables.stored(TranscriptQuery::Unfiled)?);
        }
        for cwd in self.tables.unsaved_cwds(&project.keys.search) {
            rows.extend(self.tables.stored(TranscriptQuery::BeganIn { cwd, count: usize::MAX })?);
        }
        let mut is_own_cwd = HashMap::from_iter([(CwdId::NONE, true)]);
        for row in self.tables.unsaved() {
            let is_candidate = match row.state {
                _ if names.contains(&row.name) => true,
                TranscriptState::Archived => false,
                TranscriptState::Unfiled => !self.is_agent_waiting,
                TranscriptState::Filed(cwd) => match is_own_cwd.get(&cwd) {
                    Some(is_own) => *is_own,
                    None => {
                        let keys = self.tables.cwd_keys(cwd)?;
                        let is_own = keys.iter().any(|key| project.keys.search.contains(key));
                        *is_own_cwd.entry(cwd).or_insert(is_own)
                    }
                },
            };
            if is_candidate {
                rows.push(row.clone());
            }
        }
        self.with_all_copies(rows)
    }

    fn with_all_copies(&self, mut rows: Vec<TranscriptRow>) -> Result<ProjectTranscripts> {
        let unarchived = rows.iter().filter(|row| row.state != TranscriptState::Archived);
        let unarchived: HashSet<SessionName> = unarchived.map(|row| row.name.clone()).collect();
        rows.retain(|row| !unarchived.contains(&row.name));
        // Another copy may name another folder, or none.
        for name in &unarchived {
            rows.extend(self.tables.named(name)?);
        }
        let changes = rows.iter().map(|row| row.change).filter(|change| *change > 0).collect();
        let found = best_copies(rows.iter().filter_map(|row| self.restore(row)).collect());
        Ok(ProjectTranscripts { found, unarchived, changes })
    }

    /// The saved rows that are filed under a project, or under none.
    fn rows_from_store(&self, project: &ProjectQuery<'_>) -> Result<Vec<TranscriptRow>> {
        let mut queries = vec![TranscriptQuery::BeganIn { cwd: CwdId::NONE, count: usize::MAX }];
        queries.extend(project.keys.search.iter().map(|key| TranscriptQuery::FiledUnder(*key)));
        queries.extend(project.checkouts.iter().map(|(id, _)| TranscriptQuery::ArchivedIn(*id)));
        if !self.is_agent_waiting {
            queries.push(TranscriptQuery::ArchivedNowhere);
        }
        let mut rows = Vec::new();
        for query in queries {
            rows.extend(self.tables.ask(|store| store.transcripts(query))?);
        }
        rows.retain(|row| self.stores.contains_key(&row.root));
        rows.sort_by_key(|row| row.id);
        rows.dedup_by_key(|row| row.id);
        Ok(rows)
    }

    /// Examines these transcripts with the folders above them, and the folders with these labels.
    fn examine_rows(&mut self, rows: &[TranscriptRow], labels: &[String]) -> Result<()> {
        let mut folders = Vec::new();
        for label in labels {
            folders.extend(self.tables.folders(FolderQuery::Labelled(label))?);
        }
        let mut walk = Walk::partial(self, labels);
        for folder in folders {
            walk.examine_folder(folder)?;
        }
        for row in rows {
            walk.examine_upwards(row.folder)?;
            walk.examine_transcript(row)?;
        }
        walk.finish_whatever_it_costs()
    }

    fn sweep_for(&mut self, own_labels: &[String]) -> Result<()> {
        if self.is_swept() {
            return Ok(());
        }
        self.tables.discard_changes();
        self.examined_folders.clear();
        self.examined_files.clear();
        self.looked_at.clear();
        self.problems.clear();
        self.problems_taken = (0, 0);
        self.hosted = None;
        self.stage = match Walk::sweep(self, own_labels)? {
            Some(rows) => Stage::Swept(rows),
            None => Stage::Shared,
        };
        if self.is_swept() {
            self.remove_lost_stores()?;
            self.tables.note_sweep(self.now)?;
        }
        Ok(())
    }

    fn look_around_for(&mut self, own_labels: &[String]) -> Result<()> {
        if !matches!(self.stage, Stage::Nothing) {
            return Ok(());
        }
        let limits = self.limits;
        let is_recent = |time: Timestamp| self.now.duration_since(time).abs() < SWEEP_INTERVAL;
        if !self.tables.ask(|store| store.catalog_exceeds(limits.small_catalog))?
            || (!self.is_agent_waiting && !self.tables.last_sweep()?.is_some_and(is_recent))
        {
            return self.sweep_for(own_labels);
        }
        self.stage = Stage::Shared;

        let start = hash(&self.now).cast_signed();
        // A file that was modified later has a wrong time, and was not written lately.
        let until = self.now.checked_add(CLOCK_SKEW).unwrap_or(self.now);
        let count = if self.is_agent_waiting { limits.hook_open_folders } else { usize::MAX };
        let mut queries = vec![
            FolderQuery::Labelled(SHARED),
            FolderQuery::LastLabelled { start: DAY, count },
            FolderQuery::Vacant { count },
            FolderQuery::Slice { start, count: limits.sample },
        ];
        let count = limits.recent_folders;
        queries.extend(self.stores.keys().map(|&root| FolderQuery::Recent { root, until, count }));
        if !self.is_agent_waiting {
            queries.push(FolderQuery::Unlisted);
        }
        let mut folders = Vec::new();
        for query in queries {
            folders.extend(self.tables.folders(query)?);
        }

        let count = limits.recent_transcripts;
        let mut rows = self.tables.stored(TranscriptQuery::Recent { until, count })?;
        let mut active: Vec<FolderId> = rows.iter().map(|row| row.folder).collect();
        rows.extend(self.tables.stored(TranscriptQuery::Slice { start, count: limits.sample })?);
        for heartbeat in self.tables.ask(|store| store.heartbeats(count as u32))? {
            rows.extend(self.tables.stored(TranscriptQuery::Named(&heartbeat.session))?);
            active.extend(self.folders_above(&heartbeat.transcript));
        }

        let mut walk = Walk::partial(self, own_labels);
        walk.examine_roots()?;
        for folder in folders {
            walk.examine_folder(folder)?;
        }
        for id in active {
            walk.examine_upwards(id)?;
        }
        for row in &rows {
            walk.examine_transcript(row)?;
        }
        walk.finish()
    }

    /// The ids that the folders on the way to a file have, if it is in a store.
    fn folders_above(&self, file: &Path) -> Vec<FolderId> {
        let mut ids = Vec::new();
        for (root, store) in &self.stores {
            let Ok(relative) = file.strip_prefix(&store.root) else { continue };
            let mut id = *root;
            for name in relative.parent().into_iter().flatten() {
                id = folder_id(id, Path::new(name));
                ids.push(id);
            }
        }
        ids
    }

    /// A store that only this run lacks keeps its rows, since a run with other variables may have it.
    fn remove_lost_stores(&mut self) -> Result<()> {
        for root in self.tables.ask(|store| store.folders(FolderQuery::Roots))? {
            if !self.stores.contains_key(&root.id) && !root.path.exists() {
                self.tables.remove_folder(root.id)?;
            }
        }
        Ok(())
    }
}
