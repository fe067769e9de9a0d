//! Compares folders and files with their rows, and records the differences. Sweeps and looks both do it this way.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use foldhash::HashMap;
use jiff::Timestamp;
use segue_agents::{AgentStore, FolderState, Listed, ReadError, TranscriptFile};
use segue_store::{FolderId, FolderRow, Result, TranscriptId, TranscriptRow};

use super::filing::Slot;
use super::known::Known;
use super::labels::{SHARED, is_of_project, label};
use super::{Discovery, file_id, folder_id, id_in_database, listed};

/// One pass over some folders, and over the new ones below them.
pub(super) struct Walk<'a> {
    discovery: &'a mut Discovery,
    /// The labels of the folders that a hook lists whatever that costs.
    own_labels: &'a [String],
    known: Known,
    /// The last is listed first.
    waiting: BTreeMap<Priority, Changed>,
    /// How many folders have been listed that a hook could have left.
    optional_listings: usize,
    has_deferred: bool,
}

/// A folder that has to be listed.
struct Changed {
    row: FolderRow,
    before: Option<FolderRow>,
}

/// A changed folder's turn.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    /// Even a hook lists it.
    is_required: bool,
    modified: Timestamp,
    id: FolderId,
}

/// Where a folder is in the catalog.
struct Position {
    id: FolderId,
    parent: Option<FolderId>,
    root: FolderId,
    path: PathBuf,
}

impl<'a> Walk<'a> {
    /// Lists only the folders that have changed, and examines only their new files.
    pub(super) fn partial(discovery: &'a mut Discovery, own_labels: &'a [String]) -> Self {
        Self {
            discovery,
            own_labels,
            known: Known::Stored,
            waiting: BTreeMap::new(),
            optional_listings: 0,
            has_deferred: false,
        }
    }

    /// Lists every folder and examines every file. Returns all rows, unless a hook had to leave some folders.
    pub(super) fn sweep(
        discovery: &'a mut Discovery,
        own_labels: &'a [String],
    ) -> Result<Option<HashMap<TranscriptId, TranscriptRow>>> {
        let known = Known::load(&discovery.tables)?;
        let mut walk = Self { known, ..Self::partial(discovery, own_labels) };
        walk.examine_roots()?;
        walk.finish()?;
        Ok(if walk.has_deferred { None } else { walk.known.into_current() })
    }

    pub(super) fn examine_roots(&mut self) -> Result<()> {
        let stores = self.discovery.stores.iter();
        let roots: Vec<_> = stores.map(|(id, store)| (*id, store.root.clone())).collect();
        for (id, path) in roots {
            let before = self.known.take_folder(&self.discovery.tables, id)?;
            self.examine(Position { id, parent: None, root: id, path }, before)?;
        }
        Ok(())
    }

    pub(super) fn examine_folder(&mut self, row: FolderRow) -> Result<()> {
        let FolderRow { id, parent, root, .. } = row;
        self.examine(Position { id, parent, root, path: row.path.clone() }, Some(row))
    }

    /// Examines a stored folder and those above it.
    pub(super) fn examine_upwards(&mut self, id: FolderId) -> Result<()> {
        let mut next = Some(id);
        while let Some(id) = next.filter(|id| !self.discovery.examined_folders.contains(id)) {
            let Some(row) = self.known.take_folder(&self.discovery.tables, id)? else { break };
            next = row.parent;
            self.examine_folder(row)?;
        }
        Ok(())
    }

    /// Examines a stored transcript's file, or its database.
    pub(super) fn examine_transcript(&mut self, row: &TranscriptRow) -> Result<()> {
        if !row.details.is_empty() {
            return self.examine_upwards(row.folder);
        }
        if self.discovery.examined_files.insert(row.id) { self.examine_again(row) } else { Ok(()) }
    }

    /// Examines a transcript's file even if this run has. A database is not listed twice.
    pub(super) fn examine_again(&mut self, row: &TranscriptRow) -> Result<()> {
        if !row.details.is_empty() {
            return Ok(());
        }
        let file = TranscriptFile { path: row.path.clone(), status: None };
        match self.examine_file(row.root, file, Some(row)) {
            Ok(Some(now)) => _ = self.discovery.record(Slot::of(row), now, Some(row))?,
            Ok(None) => self.discovery.tables.remove_transcript(row.id),
            Err(problem) => self.report(row.root, problem),
        }
        Ok(())
    }

    /// Like [`finish`](Self::finish), for a walk that began only at a project's own folders.
    pub(super) fn finish_whatever_it_costs(&mut self) -> Result<()> {
        let waiting = std::mem::take(&mut self.waiting).into_iter();
        let required = |(priority, changed)| (Priority { is_required: true, ..priority }, changed);
        self.waiting = waiting.map(required).collect();
        self.finish()
    }

    /// Lists the folders that have changed: those that a hook must, and then the newest first.
    pub(super) fn finish(&mut self) -> Result<()> {
        while let Some((Priority { is_required, .. }, Changed { mut row, before })) =
            self.waiting.pop_last()
        {
            let store = self.store(row.root).clone();
            self.optional_listings += usize::from(!is_required);
            let is_deferred = self.discovery.is_agent_waiting
                && ((!is_required && self.optional_listings > self.discovery.limits.hook_listings)
                    || store.is_retired_database(&row.path));
            self.has_deferred |= is_deferred;
            let is_whole = if is_deferred {
                false
            } else if store.is_database(&row.path) {
                self.list_database(&store, &mut row)?
            } else {
                self.list_folder(&store, &mut row)?
            };
            if !is_whole {
                row.fingerprint = None;
            }
            self.discovery.tables.put_folder(row, before.as_ref());
        }
        Ok(())
    }

    fn examine(&mut self, position: Position, before: Option<FolderRow>) -> Result<()> {
        let Position { id, parent, root, path } = position;
        if !self.discovery.examined_folders.insert(id) {
            return Ok(());
        }
        self.discovery.work.folders_examined += 1;
        let Some(FolderState { fingerprint, modified }) = self.store(root).state(&path) else {
            return self.discovery.tables.remove_folder(id);
        };
        let unchanged =
            before.as_ref().filter(|row| fingerprint.is_some() && row.fingerprint == fingerprint);
        let label = match unchanged {
            None => label(self.store(root).filing(&path)),
            // A sweep trusts no folder's times, which some file systems do not keep.
            Some(row) if self.known.is_sweep() && !self.store(root).is_database(&path) => {
                row.label.clone()
            }
            Some(_) => {
                self.known.keep_folder(id);
                return Ok(());
            }
        };
        let is_required = label
            .as_deref()
            .is_some_and(|label| label == SHARED || is_of_project(label, self.own_labels));
        let row = FolderRow {
            id,
            parent,
            root,
            path,
            label,
            fingerprint,
            modified: stored(modified),
            is_vacant: false,
        };
        self.waiting.insert(Priority { is_required, modified, id }, Changed { row, before });
        Ok(())
    }

    /// False if some of it could not be read.
    fn list_folder(&mut self, store: &AgentStore, folder: &mut FolderRow) -> Result<bool> {
        let is_sweep = self.known.is_sweep();
        let (mut subfolders, mut files) =
            self.known.take_children(&self.discovery.tables, folder.id)?;
        let is_new = |path: &Path| !files.contains_key(&file_id(folder.id, path));
        let contents = match store.list(&folder.path, |path| is_sweep || is_new(path)) {
            Ok(contents) => contents,
            Err(problem) => {
                self.report(folder.root, problem);
                self.known.keep(files.into_values().flatten());
                return Ok(false);
            }
        };
        self.discovery.work.entries_listed += contents.folders.len() + contents.files.len();
        folder.is_vacant = contents.expects_transcripts && contents.files.is_empty();
        for path in contents.folders {
            let id = folder_id(folder.id, &path);
            let position = Position { id, parent: Some(folder.id), root: folder.root, path };
            if !subfolders.remove(&id) {
                self.examine(position, None)?;
            } else if is_sweep {
                let before = self.known.take_folder(&self.discovery.tables, id)?;
                self.examine(position, before)?;
            }
        }
        let mut is_whole = true;
        for file in contents.files {
            let id = file_id(folder.id, &file.path);
            let before = match files.remove(&id) {
                Some(None) => continue,
                known => known.flatten(),
            };
            match self.examine_file(folder.root, file, before.as_ref()) {
                Ok(Some(now)) => {
                    let changed =
                        self.discovery.record(Slot::within(folder, id), now, before.as_ref())?;
                    self.known.keep(changed.or(before));
                }
                Ok(None) => self.discovery.tables.remove_transcript(id),
                Err(problem) => {
                    self.report(folder.root, problem);
                    self.known.keep(before);
                    is_whole = false;
                }
            }
        }
        for id in files.into_keys() {
            self.discovery.tables.remove_transcript(id);
        }
        for id in subfolders {
            self.discovery.tables.remove_folder(id)?;
        }
        Ok(is_whole)
    }

    /// False if it could not be read, and then it still holds what it held before.
    fn list_database(&mut self, store: &AgentStore, database: &mut FolderRow) -> Result<bool> {
        let rows = self.known.take_transcripts(&self.discovery.tables, database.id)?;
        let before: Vec<Listed> = rows.iter().map(listed).collect();
        let sessions = match store.list_database(&database.path, before.iter()) {
            Ok(sessions) => sessions,
            Err(problem) => {
                self.report(database.root, problem);
                self.known.keep(rows);
                return Ok(false);
            }
        };
        self.discovery.work.entries_listed += sessions.len();
        // One with a label is found by that, and an editor keeps one for every folder that it has opened.
        database.is_vacant = database.label.is_none() && sessions.is_empty();
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
        for now in sessions {
            let id = id_in_database(database.id, &now.name);
            let before = rows.remove(&id);
            let changed =
                self.discovery.record(Slot::within(database, id), now, before.as_ref())?;
            self.known.keep(changed.or(before));
        }
        for id in rows.into_keys() {
            self.discovery.tables.remove_transcript(id);
        }
        Ok(true)
    }

    fn examine_file(
        &mut self,
        root: FolderId,
        file: TranscriptFile,
        before: Option<&TranscriptRow>,
    ) -> std::result::Result<Option<Listed>, ReadError> {
        self.discovery.work.files_examined += 1;
        self.store(root).examine(file, before.map(|row| (&row.name, row.file_metadata)))
    }

    fn report(&mut self, root: FolderId, problem: ReadError) {
        let agent = self.store(root).agent;
        self.discovery.problems.push((agent, problem));
    }

    fn store(&self, root: FolderId) -> &AgentStore {
        &self.discovery.stores[&root]
    }
}

/// A time as the store gives it back, so that a row that has not changed compares equal.
fn stored(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}
