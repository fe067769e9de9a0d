//! Compares folders and files with their rows, and records the differences. Sweeps and looks both do it this way.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_agents::{AgentStore, Filing, FolderState, Listed, ReadError, TranscriptFile};
use segue_store::{
    FolderId, FolderQuery, FolderRow, Result, TranscriptId, TranscriptQuery, TranscriptRow,
    TranscriptState,
};

use super::{Discovery, file_id, folder_id, id_in_database, listed};

/// The label of the folders in which any project's sessions can appear.
pub(super) const SHARED: &str = "*";

/// How the labels begin of a project's folders, which go on with its slug, and of a day's.
pub(super) const PROJECT: &str = "p:";
pub(super) const DAY: &str = "d:";

/// One pass over some folders, and over the new ones below them.
pub(super) struct Walk<'a> {
    discovery: &'a mut Discovery,
    /// The labels of the folders that a hook lists whatever that costs.
    own_labels: &'a [String],
    /// Only a sweep has it.
    snapshot: Option<Snapshot>,
    waiting: BinaryHeap<Changed>,
    /// How many folders have been listed that a hook could have left.
    optional_listings: usize,
    has_deferred: bool,
}

/// The whole catalog, which is quicker to load at once than by folder.
#[derive(Default)]
struct Snapshot {
    folders: HashMap<FolderId, FolderRow>,
    subfolders: HashMap<FolderId, Vec<FolderId>>,
    transcripts: HashMap<FolderId, Vec<TranscriptRow>>,
    /// The rows of the folders that have been visited, as they are now.
    current: HashMap<TranscriptId, TranscriptRow>,
}

/// A folder that has to be listed.
struct Changed {
    row: FolderRow,
    before: Option<FolderRow>,
    is_required: bool,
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
            snapshot: None,
            waiting: BinaryHeap::new(),
            optional_listings: 0,
            has_deferred: false,
        }
    }

    /// Lists every folder and examines every file. Returns all rows, unless a hook had to leave some folders.
    pub(super) fn sweep(
        discovery: &'a mut Discovery,
        own_labels: &'a [String],
    ) -> Result<Option<HashMap<TranscriptId, TranscriptRow>>> {
        let mut snapshot = Snapshot::default();
        for row in discovery.tables.folders(FolderQuery::All)? {
            if let Some(parent) = row.parent {
                snapshot.subfolders.entry(parent).or_default().push(row.id);
            }
            snapshot.folders.insert(row.id, row);
        }
        for row in discovery.tables.stored(TranscriptQuery::All)? {
            snapshot.transcripts.entry(row.folder).or_default().push(row);
        }
        let mut walk = Self { snapshot: Some(snapshot), ..Self::partial(discovery, own_labels) };
        walk.examine_roots()?;
        walk.finish()?;
        Ok(if walk.has_deferred { None } else { walk.snapshot.map(|snapshot| snapshot.current) })
    }

    pub(super) fn examine_roots(&mut self) -> Result<()> {
        let stores = self.discovery.stores.iter();
        let roots: Vec<_> = stores.map(|(id, store)| (*id, store.root.clone())).collect();
        for (id, path) in roots {
            let before = self.stored_folder(id)?;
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
            let Some(row) = self.stored_folder(id)? else { break };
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
            Ok(Some(now)) => _ = self.record(row.id, (row.root, row.folder), now, Some(row))?,
            Ok(None) => self.discovery.tables.remove_transcript(row.id),
            Err(problem) => self.report(row.root, problem),
        }
        Ok(())
    }

    /// Like [`finish`](Self::finish), for a walk that began only at a project's own folders.
    pub(super) fn finish_whatever_it_costs(&mut self) -> Result<()> {
        self.waiting = self.waiting.drain().map(|it| Changed { is_required: true, ..it }).collect();
        self.finish()
    }

    /// Lists the folders that have changed: those that a hook must, and then the newest first.
    pub(super) fn finish(&mut self) -> Result<()> {
        while let Some(Changed { mut row, before, is_required }) = self.waiting.pop() {
            let store = self.store(row.root).clone();
            self.optional_listings += usize::from(!is_required);
            let is_deferred = self.discovery.is_hurried
                && ((!is_required && self.optional_listings > self.discovery.limits.hook_listings)
                    || store.is_retired_database(&row.path));
            self.has_deferred |= is_deferred;
            let is_whole = if is_deferred {
                false
            } else if store.is_database(&row.path) {
                self.list_database(&store, &row)?
            } else {
                self.list_folder(&store, &row)?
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
            Some(row) if self.snapshot.is_some() && !self.store(root).is_database(&path) => {
                row.label.clone()
            }
            Some(_) => {
                self.keep_rows(id);
                return Ok(());
            }
        };
        let is_required = label.as_deref().is_some_and(|label| self.is_required(label));
        let row =
            FolderRow { id, parent, root, path, label, fingerprint, modified: stored(modified) };
        self.waiting.push(Changed { row, before, is_required });
        Ok(())
    }

    /// False if some of it could not be read.
    fn list_folder(&mut self, store: &AgentStore, folder: &FolderRow) -> Result<bool> {
        let is_sweep = self.snapshot.is_some();
        let (mut subfolders, mut files) = self.stored_children(folder.id)?;
        let is_new = |path: &Path| !files.contains_key(&file_id(folder.id, path));
        let contents = match store.list(&folder.path, |path| is_sweep || is_new(path)) {
            Ok(contents) => contents,
            Err(problem) => {
                self.report(folder.root, problem);
                self.keep(files.into_values().flatten());
                return Ok(false);
            }
        };
        self.discovery.work.entries_listed += contents.folders.len() + contents.files.len();
        for path in contents.folders {
            let id = folder_id(folder.id, &path);
            let position = Position { id, parent: Some(folder.id), root: folder.root, path };
            if !subfolders.remove(&id) {
                self.examine(position, None)?;
            } else if is_sweep {
                let before = self.stored_folder(id)?;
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
                        self.record(id, (folder.root, folder.id), now, before.as_ref())?;
                    self.keep(changed.or(before));
                }
                Ok(None) => self.discovery.tables.remove_transcript(id),
                Err(problem) => {
                    self.report(folder.root, problem);
                    self.keep(before);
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
    fn list_database(&mut self, store: &AgentStore, database: &FolderRow) -> Result<bool> {
        let rows = match &mut self.snapshot {
            Some(snapshot) => snapshot.transcripts.remove(&database.id).unwrap_or_default(),
            None => self.discovery.tables.stored(TranscriptQuery::In(database.id))?,
        };
        let before: Vec<Listed> = rows.iter().map(listed).collect();
        let sessions = match store.list_database(&database.path, before.iter()) {
            Ok(sessions) => sessions,
            Err(problem) => {
                self.report(database.root, problem);
                self.keep(rows);
                return Ok(false);
            }
        };
        self.discovery.work.entries_listed += sessions.len();
        let mut rows: HashMap<_, _> = rows.into_iter().map(|row| (row.id, row)).collect();
        for now in sessions {
            let id = id_in_database(database.id, &now.name);
            let before = rows.remove(&id);
            let changed = self.record(id, (database.root, database.id), now, before.as_ref())?;
            self.keep(changed.or(before));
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

    /// Returns the transcript's new row, if it differs from the one before.
    fn record(
        &mut self,
        id: TranscriptId,
        (root, folder): (FolderId, FolderId),
        Listed { name, path, status: (file_metadata, modified), is_draft, details }: Listed,
        before: Option<&TranscriptRow>,
    ) -> Result<Option<TranscriptRow>> {
        let same_content = before.filter(|row| row.file_metadata == file_metadata);
        if same_content.is_some_and(|row| row.details == details) {
            return Ok(None);
        }
        let tables = &mut self.discovery.tables;
        let (state, change) = match same_content {
            Some(row) => (row.state, row.change),
            None => {
                let read = tables.ask(|store| store.stored(&name))?.map(|stored| stored.source);
                let is_archived =
                    read.is_some_and(|read| read.at_end && read.file_metadata == file_metadata);
                if is_archived || is_draft {
                    (TranscriptState::Archived, 0)
                } else {
                    (TranscriptState::Unfiled, 0)
                }
            }
        };
        let row = TranscriptRow {
            id,
            folder,
            root,
            name,
            path,
            file_metadata,
            modified,
            is_draft,
            details,
            state,
            change,
        };
        tables.put_transcript(row.clone());
        Ok(Some(row))
    }

    /// The ids of a folder's stored subfolders and files. Only a sweep has the files' rows.
    fn stored_children(&mut self, id: FolderId) -> Result<(HashSet<FolderId>, StoredFiles)> {
        let Some(snapshot) = &mut self.snapshot else {
            let tables = &self.discovery.tables;
            let subfolders = tables.ask(|store| store.subfolder_ids(id))?;
            let files = tables.ask(|store| store.transcript_ids(id))?;
            let files = files.into_iter().map(|id| (id, None));
            return Ok((subfolders.into_iter().collect(), files.collect()));
        };
        let subfolders = snapshot.subfolders.remove(&id).unwrap_or_default();
        let files = snapshot.transcripts.remove(&id).unwrap_or_default();
        let files = files.into_iter().map(|row| (row.id, Some(row)));
        Ok((subfolders.into_iter().collect(), files.collect()))
    }

    fn stored_folder(&mut self, id: FolderId) -> Result<Option<FolderRow>> {
        match &mut self.snapshot {
            Some(snapshot) => Ok(snapshot.folders.remove(&id)),
            None => Ok(self.discovery.tables.folders(FolderQuery::One(id))?.pop()),
        }
    }

    /// Adds rows to a sweep's result.
    fn keep(&mut self, rows: impl IntoIterator<Item = TranscriptRow>) {
        if let Some(snapshot) = &mut self.snapshot {
            snapshot.current.extend(rows.into_iter().map(|row| (row.id, row)));
        }
    }

    /// Adds a folder's stored rows to a sweep's result.
    fn keep_rows(&mut self, folder: FolderId) {
        let rows = self.snapshot.as_mut().and_then(|all| all.transcripts.remove(&folder));
        self.keep(rows.unwrap_or_default());
    }

    fn is_required(&self, label: &str) -> bool {
        label == SHARED || self.own_labels.iter().any(|own| is_within(label, own))
    }

    fn report(&mut self, root: FolderId, problem: ReadError) {
        let agent = self.store(root).agent;
        self.discovery.problems.push((agent, problem));
    }

    fn store(&self, root: FolderId) -> &AgentStore {
        &self.discovery.stores[&root]
    }
}

type StoredFiles = HashMap<TranscriptId, Option<TranscriptRow>>;

impl Changed {
    fn priority(&self) -> (bool, Timestamp, FolderId) {
        (self.is_required, self.row.modified, self.row.id)
    }
}

impl Ord for Changed {
    fn cmp(&self, other: &Self) -> Ordering {
        self.priority().cmp(&other.priority())
    }
}

impl PartialOrd for Changed {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Changed {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Changed {}

fn label(filing: Filing) -> Option<String> {
    match filing {
        Filing::Shared => Some(SHARED.into()),
        Filing::Project(slug) => Some(format!("{PROJECT}{slug}")),
        Filing::Day(day) => Some(format!("{DAY}{day}")),
        Filing::Unknown => None,
    }
}

/// Whether a label is a project's, or that of a folder in it.
pub(super) fn is_within(label: &str, project: &str) -> bool {
    label.strip_prefix(project).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
}

/// A time as the store gives it back, so that a row that has not changed compares equal.
fn stored(time: Timestamp) -> Timestamp {
    Timestamp::from_microsecond(time.as_microsecond()).unwrap_or(time)
}
