//! Makes transcripts' rows. An unarchived one is filed under the keys of the folder that it began in, so that
//! a project finds its own without opening the others.

use std::cmp::Reverse;
use std::path::Path;

use foldhash::HashSet;
use segue_agents::{Listed, read_header};
use segue_repo::Checkout;
use segue_session::{Header, SessionName, hash};
use segue_store::{
    CwdId, FolderId, FolderQuery, FolderRow, LastRead, Result, TranscriptId, TranscriptQuery,
    TranscriptRow, TranscriptState,
};

use super::walk::Walk;
use super::{Discovery, Stage};

/// Where a transcript's row is in the catalog.
pub(super) struct Slot {
    id: TranscriptId,
    folder: FolderId,
    root: FolderId,
}

impl Slot {
    pub(super) fn of(row: &TranscriptRow) -> Self {
        Self { id: row.id, folder: row.folder, root: row.root }
    }

    pub(super) fn within(folder: &FolderRow, id: TranscriptId) -> Self {
        Self { id, folder: folder.id, root: folder.root }
    }
}

impl Discovery {
    /// Records a transcript as it is now. Returns its new row, if that differs from the one before.
    pub(super) fn record(
        &mut self,
        Slot { id, folder, root }: Slot,
        Listed { name, path, status: (file_metadata, modified), is_draft, details }: Listed,
        before: Option<&TranscriptRow>,
    ) -> Result<Option<TranscriptRow>> {
        let same_content = before.filter(|row| row.file_metadata == file_metadata);
        if same_content.is_some_and(|row| row.details == details) {
            return Ok(None);
        }
        let tables = &mut self.tables;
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

    /// Reads the header of each transcript that is new or has changed. A hook reads only so many, those in
    /// folders with these labels first and then the newest.
    pub(super) fn file_new_transcripts(&mut self, own_labels: &[String]) -> Result<()> {
        let mut rows = self.tables.stored(TranscriptQuery::Unfiled)?;
        let unsaved = self.tables.unsaved();
        rows.extend(unsaved.filter(|row| row.state == TranscriptState::Unfiled).cloned());
        if self.is_agent_waiting && rows.len() > self.limits.hook_headers {
            let mut own: HashSet<FolderId> = self.tables.unsaved_folders(own_labels).collect();
            for label in own_labels {
                own.extend(
                    self.tables.folders(FolderQuery::Labelled(label))?.iter().map(|row| row.id),
                );
            }
            rows.sort_by_key(|row| (!own.contains(&row.folder), Reverse(row.modified)));
            rows.truncate(self.limits.hook_headers);
        }
        for row in rows {
            // One that cannot be read stays a candidate for every project, and is reported there.
            let Some(header) = self.header(&row) else { continue };
            let cwd = self.file_cwd(&header)?;
            self.tables.put_transcript(TranscriptRow { state: TranscriptState::Filed(cwd), ..row });
        }
        Ok(())
    }

    /// Works out every folder's keys again, since a repository can gain a remote or a superproject.
    pub(super) fn refile(&mut self) -> Result<()> {
        for cwd in self.tables.ask(|store| store.cwd_ids())? {
            if self.keyed_cwds.contains(&cwd) {
                continue;
            }
            let newest = self.tables.stored(TranscriptQuery::BeganIn { cwd, count: 1 })?.pop();
            if let Some(header) = newest.and_then(|row| self.header(&row)) {
                self.file_cwd(&header)?;
            }
        }
        Ok(())
    }

    /// Records that a session has been archived from its transcript, as that was `read`.
    pub(crate) fn note_archived(&mut self, name: &SessionName, read: &LastRead) -> Result<()> {
        if !read.at_end {
            return Ok(());
        }
        let mut rows = self.tables.named(name)?;
        let is_read = |row: &TranscriptRow| row.file_metadata == read.file_metadata;
        if !rows.iter().any(is_read) {
            // It has grown since it was examined.
            let mut walk = Walk::partial(self, &[]);
            for row in rows.iter().filter(|row| row.path == read.path) {
                walk.examine_again(row)?;
            }
            rows = self.tables.named(name)?;
        }
        let is_whole = rows.iter().any(is_read);
        for mut row in rows {
            if is_whole && row.state != TranscriptState::Archived {
                row.state = TranscriptState::Archived;
                self.tables.put_transcript(row.clone());
            }
            if let Stage::Swept(all) = &mut self.stage {
                all.insert(row.id, row);
            }
        }
        Ok(())
    }

    fn header(&mut self, row: &TranscriptRow) -> Option<Header> {
        self.work.files_opened += 1;
        read_header(&self.restore(row)?.transcript).ok()
    }

    fn file_cwd(&mut self, header: &Header) -> Result<CwdId> {
        let Some(folder) = &header.cwd else { return Ok(CwdId::NONE) };
        let cwd = CwdId(hash(&(folder, &header.git_remote)).cast_signed());
        if self.keyed_cwds.insert(cwd) {
            let now = Checkout::of(Path::new(folder));
            let began_in = now.clone().or_cloned_from(header.git_remote.as_deref());
            self.tables.put_cwd_keys(cwd, began_in.index_keys(&now))?;
        }
        Ok(cwd)
    }
}
