//! Collects the changes that some claims call for, and makes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use similar::TextDiff;

use super::disk::{self, FileMode};
use super::ledger::Backup;
use super::reconcile::{Reconciled, reconcile};
use super::{Claim, Contents, EditError, Fragment, Ledger, Result};

/// Changes to files that have yet to be made, with the ledger before and after them.
pub struct EditPlan<Owner> {
    pub changes: Vec<FileChange>,
    pub refusals: Vec<Refusal>,
    /// What each file that gets its first claim holds without segue.
    originals: Vec<(PathBuf, Vec<u8>)>,
    before: Ledger<Owner>,
    after: Ledger<Owner>,
}

/// One file's bytes before and after a change. `None` stands for no file.
pub struct FileChange {
    pub file: PathBuf,
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    mode: FileMode,
}

/// A file that is left alone.
pub struct Refusal {
    pub file: PathBuf,
    pub cause: EditError,
}

impl<Owner: Clone + PartialEq + Serialize + DeserializeOwned> EditPlan<Owner> {
    /// Plans for the claims of the owners that `gives_up` names to go, and for the `wanted` ones to hold.
    /// The `spared` files stay as they are, with their claims.
    pub fn new(
        ledger: &Ledger<Owner>,
        gives_up: impl Fn(&Owner) -> bool,
        wanted: &[Claim<Owner>],
        spared: &[PathBuf],
    ) -> Self {
        let mut plan = Self {
            changes: Vec::new(),
            refusals: Vec::new(),
            originals: Vec::new(),
            before: ledger.clone(),
            after: ledger.clone(),
        };
        let going = ledger.claims.iter().filter(|claim| gives_up(&claim.owner));
        let files: BTreeSet<&PathBuf> = going.chain(wanted).map(|claim| &claim.file).collect();
        for file in files.into_iter().filter(|file| !spared.contains(file)) {
            let wanted: Vec<_> = wanted.iter().filter(|claim| claim.file == *file).collect();
            let added = reconcile(ledger, file, &gives_up, &wanted)
                .and_then(|reconciled| plan.add_file(file, reconciled, mode_for(&wanted)));
            if let Err(cause) = added {
                plan.refusals.push(Refusal { file: file.clone(), cause });
            }
        }
        plan
    }

    /// Also sets and removes members of a file that is segue's own, and so needs no claims.
    pub fn add_own(&mut self, file: &Path, set: &[Fragment], remove: &[Fragment]) -> Result<()> {
        let file = disk::write_target(file);
        let now = Contents::open(&file)?;
        let so_far = match self.changes.iter().position(|change| change.file == file) {
            Some(index) => now.holding(self.changes.remove(index).after),
            None => now.clone(),
        };
        let rest = so_far.without_all(remove, &now.holding(None))?;
        let planned = set.iter().try_fold(rest, Contents::with)?;
        if planned.bytes != now.bytes {
            let mode = FileMode::default();
            self.changes.push(FileChange { file, before: now.bytes, after: planned.bytes, mode });
        }
        Ok(())
    }

    /// Also takes fragments of segue's out of a file, whoever has a claim to them, and if nobody has.
    pub fn withdraw(&mut self, file: &Path, fragments: &[Fragment]) -> Result<()> {
        self.add_own(file, &[], fragments)?;
        let file = disk::write_target(file);
        self.after.claims.retain(|claim| {
            claim.file != file || fragments.iter().all(|gone| !gone.shares_slot(&claim.fragment))
        });
        if self.after.claims_on(&file).next().is_none() {
            self.after.existed.remove(&file);
        }
        Ok(())
    }

    /// Backs each file up and replaces it. A file that fails is added to the refusals, and the rest go on.
    pub fn apply(&mut self) -> Result<()> {
        let _lock = self.before.lock()?;
        let as_json = |ledger: &Ledger<Owner>| serde_json::to_value(ledger).ok();
        if as_json(&Ledger::open(&self.before.home)?) != as_json(&self.before) {
            return Err(EditError::WriteConflict { writer: "another segue" });
        }
        self.back_up()?;

        // While files change, the ledger has the old claims and the new. A kill then leaves claims
        // on fragments that are not there, which does no harm.
        let step = u64::from(!self.changes.is_empty());
        let mut meanwhile = self.after.clone();
        meanwhile.revision = self.before.revision + step;
        meanwhile.claims.extend(self.before.claims.iter().cloned());
        meanwhile.existed.extend(self.before.existed.clone());
        meanwhile.save()?;

        for change in std::mem::take(&mut self.changes) {
            match change.make() {
                Ok(()) => self.changes.push(change),
                Err(cause) => {
                    self.keep_old_claims(&change.file);
                    self.refusals.push(Refusal { file: change.file, cause });
                }
            }
        }
        self.remove_unused_folders();
        self.after.revision = meanwhile.revision + step;
        self.after.save()
    }

    fn add_file(
        &mut self,
        file: &Path,
        reconciled: Reconciled<'_, Owner>,
        mode: FileMode,
    ) -> Result<()> {
        let Reconciled { original, now, planned, claims } = reconciled;
        if planned.bytes != now.bytes {
            if file.metadata().is_ok_and(|file| file.permissions().readonly()) {
                return Err(EditError::Unusable("it is read-only".into()));
            }
            let file = file.to_owned();
            self.changes.push(FileChange { file, before: now.bytes, after: planned.bytes, mode });
        }

        let ledger = &mut self.after;
        ledger.claims.retain(|claim| claim.file != file);
        if claims.is_empty() {
            ledger.existed.remove(file);
            return Ok(());
        }
        ledger.claims.extend(claims.into_iter().cloned());
        let is_first = ledger.existed.insert(file.to_owned(), original.bytes.is_some()).is_none();
        if is_first && let Some(bytes) = original.bytes {
            self.originals.push((file.to_owned(), bytes));
        }
        for folder in file.ancestors().skip(1) {
            if !folder.exists() && !ledger.folders.iter().any(|known| known == folder) {
                ledger.folders.push(folder.to_owned());
            }
        }
        Ok(())
    }

    fn back_up(&self) -> Result<()> {
        let save = |file, backup, bytes| {
            disk::replace(&self.before.backup(file, backup), bytes, FileMode::PRIVATE)
        };
        for (file, bytes) in &self.originals {
            save(file, Backup::Original, bytes)?;
        }
        for change in &self.changes {
            if let Some(bytes) = &change.before {
                save(&change.file, Backup::Previous, bytes)?;
            }
        }
        Ok(())
    }

    /// Has the ledger say what it did before of a file that could not be changed.
    fn keep_old_claims(&mut self, file: &Path) {
        self.after.claims.retain(|claim| claim.file != file);
        self.after.claims.extend(self.before.claims_on(file).cloned());
        self.after.existed.remove(file);
        if let Some(existed) = self.before.existed.get(file) {
            self.after.existed.insert(file.to_owned(), *existed);
        }
    }

    /// Removes the folders that segue made and that are empty again, the deepest first.
    fn remove_unused_folders(&mut self) {
        let Ledger { folders, existed, .. } = &mut self.after;
        folders.sort_by(|a, b| b.cmp(a));
        folders.retain(|folder| {
            let is_used = existed.keys().any(|file| file.starts_with(folder));
            is_used || (fs::remove_dir(folder).is_err() && folder.exists())
        });
    }
}

/// The permissions that a file gets if these claims create it.
fn mode_for<Owner>(claims: &[&Claim<Owner>]) -> FileMode {
    let given = claims.iter().find_map(|claim| match claim.fragment {
        Fragment::File { mode, .. } => Some(mode),
        Fragment::Script(_) => Some(FileMode::PROGRAM),
        _ => None,
    });
    given.unwrap_or_default()
}

impl FileChange {
    /// The change in the unified format, without the lines that name the file.
    pub fn diff(&self) -> String {
        let before = String::from_utf8_lossy(self.before.as_deref().unwrap_or_default());
        let after = String::from_utf8_lossy(self.after.as_deref().unwrap_or_default());
        TextDiff::from_lines(&*before, &*after).unified_diff().context_radius(1).to_string()
    }

    fn make(&self) -> Result<()> {
        if disk::read(&self.file)? != self.before {
            return Err(EditError::WriteConflict { writer: "another program" });
        }
        match &self.after {
            Some(bytes) => disk::replace(&self.file, bytes, self.mode),
            None => Ok(fs::remove_file(&self.file)?),
        }
    }
}
