//! What was written where and for whom, and what each file held before.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::edit::disk::{self, Rights};
use crate::edit::{Entry, Error, Result};

const FORMAT: u32 = 1;

/// An entry stays in its file for as long as any owner has a claim to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim<Owner> {
    pub owner: Owner,
    /// With its links [resolved](crate::edit::resolve).
    pub file: PathBuf,
    pub entry: Entry,
    /// If the entry is there already, segue wrote it, though the ledger has no record of that.
    #[serde(skip)]
    pub is_adopted: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Ledger<Owner> {
    format: u32,
    /// Rises before and after files are changed, so that a plan knows when it is out of date.
    #[serde(default)]
    pub(crate) revision: u64,
    pub claims: Vec<Claim<Owner>>,
    /// For each file with a claim on it, whether it existed before the first.
    pub(crate) existed: BTreeMap<PathBuf, bool>,
    /// The folders that were made for such files.
    pub(crate) folders: Vec<PathBuf>,
    #[serde(skip)]
    pub(crate) home: PathBuf,
}

impl<Owner: Serialize + DeserializeOwned> Ledger<Owner> {
    /// The ledger in this folder, which also takes the backups. It need not exist.
    pub fn open(home: &Path) -> Result<Self> {
        let (claims, existed, folders) = Default::default();
        let ledger = match disk::read(&home.join("ledger.json"))? {
            Some(bytes) => {
                serde_json::from_slice(&bytes).map_err(|error| Error::Unfit(error.to_string()))?
            }
            None => {
                Self { format: FORMAT, revision: 0, claims, existed, folders, home: PathBuf::new() }
            }
        };
        if ledger.format > FORMAT {
            return Err(Error::Unfit("it is from a newer segue".into()));
        }
        Ok(Self { home: home.to_owned(), ..ledger })
    }

    /// Whether the file is there only because of a claim.
    pub fn created(&self, file: &Path) -> bool {
        self.existed.get(file) == Some(&false)
    }

    pub fn backups(&self) -> PathBuf {
        self.home.join("backups")
    }

    pub(crate) fn save(&self) -> Result<()> {
        let json =
            serde_json::to_vec_pretty(self).map_err(|error| Error::Unfit(error.to_string()))?;
        disk::replace(&self.home.join("ledger.json"), &json, Rights::PRIVATE)
    }

    /// Waits for any other process that is applying a plan.
    pub(crate) fn lock(&self) -> Result<File> {
        std::fs::create_dir_all(&self.home)?;
        let lock = File::options().create(true).append(true).open(self.home.join("ledger.lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// `when` is "original", for before the first claim, or "previous", for before the latest change.
    pub(crate) fn backup(&self, file: &Path, when: &str) -> PathBuf {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let hash = xxh3_64(file.as_os_str().as_encoded_bytes());
        self.backups().join(format!("{}.{hash:016x}.{when}", name.trim_start_matches('.')))
    }
}
