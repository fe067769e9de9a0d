//! Where a walk gets the rows that it compares with the disk. It asks for each only once.

use foldhash::{HashMap, HashSet};
use segue_store::{
    FolderId, FolderQuery, FolderRow, Result, TranscriptId, TranscriptQuery, TranscriptRow,
};

use super::tables::Tables;

/// The rows from before a walk.
pub(super) enum Known {
    /// A look asks the store for the few that it needs.
    Stored,
    /// A sweep loads all at once, which is quicker than by folder.
    Loaded(Box<Loaded>),
}

#[derive(Default)]
pub(super) struct Loaded {
    folders: HashMap<FolderId, FolderRow>,
    subfolders: HashMap<FolderId, Vec<FolderId>>,
    transcripts: HashMap<FolderId, Vec<TranscriptRow>>,
    /// The rows of the folders that have been visited, as they are now.
    current: HashMap<TranscriptId, TranscriptRow>,
}

/// A folder's files by id. Only a sweep has their rows, since a look does not examine them.
pub(super) type Files = HashMap<TranscriptId, Option<TranscriptRow>>;

impl Known {
    pub(super) fn load(tables: &Tables) -> Result<Self> {
        let mut all = Loaded::default();
        for row in tables.folders(FolderQuery::All)? {
            if let Some(parent) = row.parent {
                all.subfolders.entry(parent).or_default().push(row.id);
            }
            all.folders.insert(row.id, row);
        }
        let rows = tables.stored(TranscriptQuery::All)?;
        all.current.reserve(rows.len());
        for row in rows {
            all.transcripts.entry(row.folder).or_default().push(row);
        }
        Ok(Self::Loaded(all.into()))
    }

    pub(super) fn is_sweep(&self) -> bool {
        matches!(self, Self::Loaded(_))
    }

    pub(super) fn take_folder(
        &mut self,
        tables: &Tables,
        id: FolderId,
    ) -> Result<Option<FolderRow>> {
        match self {
            Self::Stored => Ok(tables.folders(FolderQuery::One(id))?.pop()),
            Self::Loaded(all) => Ok(all.folders.remove(&id)),
        }
    }

    pub(super) fn take_transcripts(
        &mut self,
        tables: &Tables,
        folder: FolderId,
    ) -> Result<Vec<TranscriptRow>> {
        match self {
            Self::Stored => tables.stored(TranscriptQuery::In(folder)),
            Self::Loaded(all) => Ok(all.transcripts.remove(&folder).unwrap_or_default()),
        }
    }

    /// A folder's subfolders and files.
    pub(super) fn take_children(
        &mut self,
        tables: &Tables,
        folder: FolderId,
    ) -> Result<(HashSet<FolderId>, Files)> {
        let Self::Loaded(all) = self else {
            let subfolders = tables.ask(|store| store.subfolder_ids(folder))?;
            let files = tables.ask(|store| store.transcript_ids(folder))?;
            let files = files.into_iter().map(|id| (id, None));
            return Ok((subfolders.into_iter().collect(), files.collect()));
        };
        let subfolders = all.subfolders.remove(&folder).unwrap_or_default();
        let files = all.transcripts.remove(&folder).unwrap_or_default();
        let files = files.into_iter().map(|row| (row.id, Some(row)));
        Ok((subfolders.into_iter().collect(), files.collect()))
    }

    /// Adds rows to a sweep's result.
    pub(super) fn keep(&mut self, rows: impl IntoIterator<Item = TranscriptRow>) {
        if let Self::Loaded(all) = self {
            all.current.extend(rows.into_iter().map(|row| (row.id, row)));
        }
    }

    /// Adds the rows of a folder that has not changed to a sweep's result.
    pub(super) fn keep_folder(&mut self, folder: FolderId) {
        if let Self::Loaded(all) = self {
            let rows = all.transcripts.remove(&folder).unwrap_or_default();
            self.keep(rows);
        }
    }

    /// A sweep's result.
    pub(super) fn into_current(self) -> Option<HashMap<TranscriptId, TranscriptRow>> {
        match self {
            Self::Stored => None,
            Self::Loaded(all) => Some(all.current),
        }
    }
}
