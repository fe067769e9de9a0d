//! The stored catalog, overlaid with the changes that have not been saved.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use jiff::{SignedDuration, Timestamp};
use segue_session::SessionName;
use segue_store::{
    CatalogUpdate, CwdId, FolderId, FolderQuery, FolderRow, FolderUpdate, Result, Store,
    TranscriptId, TranscriptQuery, TranscriptRow,
};

use super::labels::is_of_project;

/// A sweep that found nothing is worth a write only if the last that was recorded is older than this.
const SWEEP_PRECISION: SignedDuration = SignedDuration::from_mins(1);

/// A transcript's id in lower case, which is what names are looked up by, and then its row's.
type Key = (String, TranscriptId);

pub(super) struct Tables {
    store: Option<Arc<Store>>,
    /// The stores that this run has. Another, with other variables, may have filled the catalog with others.
    roots: HashSet<FolderId>,
    changes: Changes,
}

#[derive(Default)]
struct Changes {
    folders: HashMap<FolderId, FolderUpdate>,
    transcripts: BTreeMap<Key, TranscriptRow>,
    /// The ids of those.
    replaced: HashSet<TranscriptId>,
    removed_folders: HashSet<FolderId>,
    removed_transcripts: HashSet<TranscriptId>,
    cwd_keys: HashMap<CwdId, Vec<u64>>,
    swept: Option<Timestamp>,
}

impl Tables {
    pub(super) fn new(store: Option<Arc<Store>>, roots: HashSet<FolderId>) -> Self {
        Self { store, roots, changes: Changes::default() }
    }

    /// What the store answers, or else nothing.
    pub(super) fn ask<T: Default>(&self, query: impl FnOnce(&Store) -> Result<T>) -> Result<T> {
        self.store.as_deref().map_or_else(|| Ok(T::default()), query)
    }

    /// The stored folders that match.
    pub(super) fn folders(&self, query: FolderQuery<'_>) -> Result<Vec<FolderRow>> {
        let mut rows = self.ask(|store| store.folders(query))?;
        rows.retain(|row| {
            self.roots.contains(&row.root) && !self.changes.removed_folders.contains(&row.id)
        });
        Ok(rows)
    }

    /// The stored transcripts that match, but for those that have changed since.
    pub(super) fn stored(&self, query: TranscriptQuery<'_>) -> Result<Vec<TranscriptRow>> {
        let mut rows = self.ask(|store| store.transcripts(query))?;
        rows.retain(|row| self.is_unchanged(row));
        Ok(rows)
    }

    /// Whether a row from the store still holds.
    pub(super) fn is_unchanged(&self, row: &TranscriptRow) -> bool {
        self.roots.contains(&row.root)
            && !self.changes.replaced.contains(&row.id)
            && !self.changes.removed_transcripts.contains(&row.id)
    }

    /// The new and changed transcripts.
    pub(super) fn unsaved(&self) -> impl Iterator<Item = &TranscriptRow> {
        self.changes.transcripts.values().filter(|row| self.is_present(row))
    }

    /// Those of them whose ids begin so, in any letter case.
    pub(super) fn unsaved_from(&self, start: &str) -> impl Iterator<Item = &TranscriptRow> {
        let first = first_key(start);
        let rows = self.changes.transcripts.range(first.clone()..);
        let rows = rows.take_while(move |((id, _), _)| id.starts_with(&first.0));
        rows.map(|(_, row)| row).filter(|row| self.is_present(row))
    }

    /// Those of them whose ids have the most in common with this one.
    pub(super) fn unsaved_beside(&self, id: &str) -> impl Iterator<Item = &TranscriptRow> {
        let first = first_key(id);
        let last = (first.0.clone(), TranscriptId(i64::MAX));
        let rows = &self.changes.transcripts;
        let before = rows.range(..first.clone()).next_back();
        let after = rows.range((Bound::Excluded(last.clone()), Bound::Unbounded)).next();
        rows.range(first..=last).chain(before).chain(after).map(|(_, row)| row)
    }

    /// The copies of a session, stored or not.
    pub(super) fn named(&self, name: &SessionName) -> Result<Vec<TranscriptRow>> {
        let mut rows = self.stored(TranscriptQuery::Named(name))?;
        rows.extend(self.unsaved_from(name.id()).filter(|row| row.name == *name).cloned());
        Ok(rows)
    }

    /// The new and changed folders that are for the projects with these labels.
    pub(super) fn unsaved_folders(&self, labels: &[String]) -> impl Iterator<Item = FolderId> {
        let is_own = |label: &str| is_of_project(label, labels);
        let rows = self.changes.folders.values().map(|folder| &folder.row);
        rows.filter(move |row| row.label.as_deref().is_some_and(is_own)).map(|row| row.id)
    }

    /// The folders that sessions began in whose unsaved keys include any of these.
    pub(super) fn unsaved_cwds(&self, keys: &[u64]) -> Vec<CwdId> {
        let filed = self.changes.cwd_keys.iter();
        let under = filed.filter(|(_, own)| own.iter().any(|key| keys.contains(key)));
        under.map(|(cwd, _)| *cwd).collect()
    }

    /// In order.
    pub(super) fn cwd_keys(&self, cwd: CwdId) -> Result<Vec<u64>> {
        match self.changes.cwd_keys.get(&cwd) {
            Some(keys) => Ok(keys.clone()),
            None => self.ask(|store| store.cwd_keys(cwd)),
        }
    }

    pub(super) fn last_sweep(&self) -> Result<Option<Timestamp>> {
        self.ask(Store::last_sweep)
    }

    pub(super) fn put_folder(&mut self, row: FolderRow, before: Option<&FolderRow>) {
        if before != Some(&row) {
            let before = before.and_then(|before| before.fingerprint);
            self.changes.folders.insert(row.id, FolderUpdate { row, before });
        }
    }

    pub(super) fn put_transcript(&mut self, row: TranscriptRow) {
        self.changes.replaced.insert(row.id);
        self.changes.transcripts.insert((row.name.id().to_ascii_lowercase(), row.id), row);
    }

    pub(super) fn put_cwd_keys(&mut self, cwd: CwdId, mut keys: Vec<u64>) -> Result<()> {
        keys.sort_unstable();
        keys.dedup();
        if keys != self.cwd_keys(cwd)? {
            self.changes.cwd_keys.insert(cwd, keys);
        }
        Ok(())
    }

    pub(super) fn remove_transcript(&mut self, id: TranscriptId) {
        self.changes.removed_transcripts.insert(id);
    }

    /// With all that is below it.
    pub(super) fn remove_folder(&mut self, id: FolderId) -> Result<()> {
        self.changes.removed_folders.insert(id);
        let transcripts = self.ask(|store| store.transcript_ids(id))?;
        self.changes.removed_transcripts.extend(transcripts);
        for subfolder in self.ask(|store| store.subfolder_ids(id))? {
            self.remove_folder(subfolder)?;
        }
        Ok(())
    }

    pub(super) fn note_sweep(&mut self, now: Timestamp) -> Result<()> {
        let is_recorded = |last| now.duration_since(last).abs() < SWEEP_PRECISION;
        if !self.changes.is_empty() || !self.last_sweep()?.is_some_and(is_recorded) {
            self.changes.swept = Some(now);
        }
        Ok(())
    }

    pub(super) fn discard_changes(&mut self) {
        self.changes = Changes::default();
    }

    /// The changes stay in memory if the store does not take them.
    pub(super) fn save(&mut self, store: Arc<Store>) -> Result<()> {
        let store = self.store.insert(store).clone();
        let changes = &self.changes;
        if changes.is_empty() {
            return Ok(());
        }
        let is_kept = |folder: &&FolderUpdate| !changes.removed_folders.contains(&folder.row.id);
        store.update_catalog(CatalogUpdate {
            folders: changes.folders.values().filter(is_kept).collect(),
            transcripts: self.unsaved().collect(),
            removed_folders: changes.removed_folders.iter().copied().collect(),
            removed_transcripts: changes.removed_transcripts.iter().copied().collect(),
            cwd_keys: changes.cwd_keys.iter().map(|(cwd, keys)| (*cwd, &keys[..])).collect(),
            swept: changes.swept,
        })?;
        self.discard_changes();
        Ok(())
    }

    fn is_present(&self, row: &TranscriptRow) -> bool {
        !self.changes.removed_transcripts.contains(&row.id)
    }
}

impl Changes {
    fn is_empty(&self) -> bool {
        self.folders.is_empty()
            && self.transcripts.is_empty()
            && self.removed_folders.is_empty()
            && self.removed_transcripts.is_empty()
            && self.cwd_keys.is_empty()
            && self.swept.is_none()
    }
}

/// The first key that an id with this start can have.
fn first_key(start: &str) -> Key {
    (start.to_ascii_lowercase(), TranscriptId(i64::MIN))
}
