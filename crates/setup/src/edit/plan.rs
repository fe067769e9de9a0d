//! Works out the changes that some claims call for, and makes them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use similar::TextDiff;

use crate::edit::disk::{self, Rights};
use crate::edit::entry::{hook_in, is_segue};
use crate::edit::{Claim, Document, Entry, Error, Ledger, Result, State};

pub struct Plan<Owner> {
    pub changes: Vec<Change>,
    /// The files that are left alone, with the reasons.
    pub refusals: Vec<(PathBuf, Error)>,
    /// What the files that get their first claim hold without segue.
    originals: Vec<(PathBuf, Vec<u8>)>,
    before: Ledger<Owner>,
    after: Ledger<Owner>,
}

pub struct Change {
    pub file: PathBuf,
    /// `None` where there is no file.
    pub before: Option<Vec<u8>>,
    pub after: Option<Vec<u8>>,
    rights: Rights,
}

impl<Owner: Clone + PartialEq + Serialize + DeserializeOwned> Ledger<Owner> {
    /// Plans for the claims of the owners that `gives_up` to go, and for the `wanted` ones to hold.
    /// The `spared` files stay as they are, with their claims.
    pub fn plan(
        self,
        gives_up: impl Fn(&Owner) -> bool,
        wanted: &[Claim<Owner>],
        spared: &[PathBuf],
    ) -> Plan<Owner> {
        let going = self.claims.iter().filter(|claim| gives_up(&claim.owner));
        let files: BTreeSet<PathBuf> =
            going.chain(wanted).map(|claim| claim.file.clone()).collect();
        let mut plan = Plan {
            changes: Vec::new(),
            refusals: Vec::new(),
            originals: Vec::new(),
            after: self.clone(),
            before: self,
        };
        for file in files.into_iter().filter(|file| !spared.contains(file)) {
            let wanted: Vec<_> = wanted.iter().filter(|claim| claim.file == file).collect();
            if let Err(error) = plan.add_file(&file, &gives_up, &wanted) {
                plan.refusals.push((file, error));
            }
        }
        plan
    }
}

impl<Owner: Clone + PartialEq + Serialize + DeserializeOwned> Plan<Owner> {
    fn add_file(
        &mut self,
        file: &Path,
        gives_up: &impl Fn(&Owner) -> bool,
        wanted: &[&Claim<Owner>],
    ) -> Result<()> {
        let now = Document::open(file)?;
        let old: Vec<&Claim<Owner>> =
            self.before.claims.iter().filter(|claim| claim.file == file).collect();
        let original = match self.before.existed.get(file) {
            Some(true) => now.holding(disk::read(&self.before.backup(file, "original"))?),
            Some(false) => now.holding(None),
            None => {
                let mut adopted = wanted.iter().filter(|claim| {
                    claim.is_adopted && refuse_if_foreign(&claim.entry, &now).is_ok()
                });
                let rest = adopted.try_fold(now.clone(), |document, claim| {
                    document.without(&claim.entry, &now.holding(None))
                })?;
                if rest.bytes != now.bytes && rest.is_blank() { now.holding(None) } else { rest }
            }
        };
        let mut claims: Vec<&Claim<Owner>> =
            old.iter().copied().filter(|claim| !gives_up(&claim.owner)).collect();
        let mut document = now.clone();
        for claim in wanted {
            let is_known = old.iter().any(|other| other.entry.shares_slot(&claim.entry));
            match now.state(&claim.entry)? {
                // What was there already is not segue's to remove.
                State::Current if !is_known && !claim.is_adopted => continue,
                State::Differs if !is_known => refuse_if_foreign(&claim.entry, &now)?,
                _ => {}
            }
            let earlier = old
                .iter()
                .filter(|other| other.entry.shares_slot(&claim.entry))
                .flat_map(|other| other.entry.members());
            for member in earlier
                .filter(|member| claim.entry.members().iter().all(|kept| !kept.shares_slot(member)))
            {
                document = document.without(&member, &original)?;
            }
            document = document.with(&claim.entry)?;
            claims.retain(|other| {
                other.owner != claim.owner || !other.entry.shares_slot(&claim.entry)
            });
            claims.push(claim);
        }
        let is_given_up = |claim: &&&Claim<Owner>| {
            claims.iter().all(|kept| !kept.entry.shares_slot(&claim.entry))
        };
        let (scaffolds, entries): (Vec<&Entry>, Vec<&Entry>) = old
            .iter()
            .filter(is_given_up)
            .map(|claim| &claim.entry)
            .partition(|entry| entry.is_scaffold());
        let without = |document: Document, entries: &[&Entry]| {
            entries.iter().try_fold(document, |document, entry| document.without(entry, &original))
        };
        let strip = |document: Document| {
            let rest = without(document, &entries)?;
            let bare = without(rest.clone(), &scaffolds)?;
            Ok(if bare.is_blank() { bare } else { rest })
        };
        document = strip(document)?;
        if claims.is_empty() && !old.is_empty() {
            // If the same edits lead here from the original, nobody else has touched the file.
            let replayed = old
                .iter()
                .try_fold(original.clone(), |document, claim| document.with(&claim.entry));
            let is_whole_file = matches!(old[0].entry, Entry::File { .. });
            let is_untouched = match is_whole_file {
                true => document.bytes.is_none(),
                false => {
                    replayed.and_then(strip).is_ok_and(|replayed| replayed.bytes == document.bytes)
                }
            };
            if now.bytes.is_some()
                && (is_untouched || (original.bytes.is_none() && document.is_blank()))
            {
                document = original.clone();
            }
        }

        if document.bytes != now.bytes {
            if file.metadata().is_ok_and(|file| file.permissions().readonly()) {
                return Err(Error::Unfit("it is read-only".into()));
            }
            let given = |claim: &&Claim<Owner>| match claim.entry {
                Entry::File { rights, .. } => Some(rights),
                Entry::Script(_) => Some(Rights::PROGRAM),
                _ => None,
            };
            let rights = wanted.iter().find_map(given).unwrap_or_default();
            self.changes.push(Change {
                file: file.to_owned(),
                before: now.bytes,
                after: document.bytes,
                rights,
            });
        }
        let after = &mut self.after;
        after.claims.retain(|claim| claim.file != file);
        after.claims.extend(claims.iter().map(|claim| (*claim).clone()));
        if claims.is_empty() {
            after.existed.remove(file);
        } else {
            if after.existed.insert(file.to_owned(), original.bytes.is_some()).is_none() {
                self.originals.extend(original.bytes.clone().map(|bytes| (file.to_owned(), bytes)));
            }
            let missing = file.ancestors().skip(1).filter(|folder| {
                !folder.exists() && !after.folders.iter().any(|known| known == folder)
            });
            after.folders.extend(missing.map(Path::to_owned).collect::<Vec<_>>());
        }
        Ok(())
    }

    /// Also sets and removes members of a file that is segue's own, with no claims.
    pub fn add_own(&mut self, file: &Path, set: &[Entry], remove: &[Entry]) -> Result<()> {
        let file = disk::resolve(file);
        let now = Document::open(&file)?;
        let rest = remove
            .iter()
            .try_fold(now.clone(), |document, entry| document.without(entry, &now.holding(None)))?;
        let document = set.iter().try_fold(rest, Document::with)?;
        if document.bytes != now.bytes {
            self.changes.push(Change {
                file,
                before: now.bytes,
                after: document.bytes,
                rights: Rights::default(),
            });
        }
        Ok(())
    }

    /// Backs each file up and replaces it. A file that fails is added to the refusals, and the rest go on.
    pub fn apply(&mut self) -> Result<()> {
        let _lock = self.before.lock()?;
        let as_json = |ledger: &Ledger<Owner>| serde_json::to_value(ledger).ok();
        if as_json(&Ledger::open(&self.before.home)?) != as_json(&self.before) {
            return Err(Error::Overtaken("another segue"));
        }
        let originals = self.originals.iter().map(|(file, bytes)| (file, "original", bytes));
        let previous = self
            .changes
            .iter()
            .filter_map(|change| Some((&change.file, "previous", change.before.as_ref()?)));
        for (file, when, bytes) in originals.chain(previous) {
            disk::replace(&self.before.backup(file, when), bytes, Rights::PRIVATE)?;
        }
        // A kill from here on leaves claims on entries that are not there, which does no harm.
        let (mut both, step) = (self.after.clone(), u64::from(!self.changes.is_empty()));
        (both.revision, self.after.revision) =
            (self.before.revision + step, self.before.revision + 2 * step);
        both.claims.extend(self.before.claims.iter().cloned());
        both.existed.extend(self.before.existed.clone());
        both.save()?;

        for change in std::mem::take(&mut self.changes) {
            match change.make() {
                Ok(()) => self.changes.push(change),
                Err(error) => {
                    let (before, after, file) = (&self.before, &mut self.after, &change.file);
                    after.claims.retain(|claim| claim.file != *file);
                    after
                        .claims
                        .extend(before.claims.iter().filter(|claim| claim.file == *file).cloned());
                    after.existed.remove(file);
                    after
                        .existed
                        .extend(before.existed.get(file).map(|existed| (file.clone(), *existed)));
                    self.refusals.push((change.file, error));
                }
            }
        }
        // The deepest first. Only an empty folder can be removed.
        let Ledger { folders, existed, .. } = &mut self.after;
        folders.sort_by(|a, b| b.cmp(a));
        folders.retain(|folder| {
            existed.keys().any(|file| file.starts_with(folder))
                || (fs::remove_dir(folder).is_err() && folder.exists())
        });
        self.after.save()
    }
}

/// An older entry of segue's may be replaced, but nothing else that has the same name.
fn refuse_if_foreign(entry: &Entry, document: &Document) -> Result<()> {
    let runs_segue = |server: &Value| {
        let lists =
            ["command", "args"].into_iter().filter_map(|key| server[key].as_array()).flatten();
        let mut words = [&server["command"]].into_iter().chain(lists).filter_map(Value::as_str);
        hook_in(server).is_some() || (server["url"].is_null() && words.any(is_segue))
    };
    match entry {
        _ if document.state(entry)? != State::Differs => Ok(()),
        Entry::File { .. } => Err(Error::Unfit("segue did not write it".into())),
        Entry::Member { path, .. } if !document.at(path)?.is_some_and(runs_segue) => {
            Err(Error::Unfit(format!("{} is there already, and is not segue's", path.join("."))))
        }
        _ => Ok(()),
    }
}

impl Change {
    /// In the unified format, without the lines that name the file.
    pub fn diff(&self) -> String {
        let [before, after] = [&self.before, &self.after]
            .map(|bytes| String::from_utf8_lossy(bytes.as_deref().unwrap_or_default()));
        TextDiff::from_lines(&*before, &*after).unified_diff().context_radius(1).to_string()
    }

    fn make(&self) -> Result<()> {
        if disk::read(&self.file)? != self.before {
            return Err(Error::Overtaken("another program"));
        }
        match &self.after {
            Some(bytes) => disk::replace(&self.file, bytes, self.rights),
            None => Ok(fs::remove_file(&self.file)?),
        }
    }
}
