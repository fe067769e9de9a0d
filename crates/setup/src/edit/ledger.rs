//! What was written where and for whom, and what each file held before.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::disk::{self, FileMode};
use super::{EditError, Fragment, Result};

const FORMAT: u32 = 1;

/// An owner's wish for a fragment in a file. The fragment stays for as long as any owner has a claim to it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim<Owner> {
    pub owner: Owner,
    /// A [`write_target`](super::write_target).
    pub file: PathBuf,
    #[serde(rename = "entry")]
    pub fragment: Fragment,
    /// If the fragment is there already, segue wrote it, though the ledger has no record of that.
    #[serde(skip)]
    pub is_adopted: bool,
}

/// Which of a file's two backups is meant.
#[derive(Clone, Copy)]
pub(crate) enum Backup {
    /// From before the first claim.
    Original,
    /// From before the latest change.
    Previous,
}

/// The record of the claims that hold, kept in a folder with the backups.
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
    /// The folder that the ledger is in.
    #[serde(skip)]
    pub(crate) home: PathBuf,
}

impl<Owner: Serialize + DeserializeOwned> Ledger<Owner> {
    /// The ledger in this folder, which also takes the backups. It need not exist.
    pub fn open(home: &Path) -> Result<Self> {
        let ledger = match disk::read(&home.join("ledger.json"))? {
            Some(bytes) => serde_json::from_slice(&bytes)
                .map_err(|error| EditError::Unusable(error.to_string()))?,
            None => Self {
                format: FORMAT,
                revision: 0,
                claims: Vec::new(),
                existed: BTreeMap::new(),
                folders: Vec::new(),
                home: PathBuf::new(),
            },
        };
        if ledger.format > FORMAT {
            return Err(EditError::Unusable("it is from a newer segue".into()));
        }
        Ok(Self { home: home.to_owned(), ..ledger })
    }

    /// Whether the file is there only because of a claim.
    pub fn created(&self, file: &Path) -> bool {
        self.existed.get(file) == Some(&false)
    }

    /// The claims on one file.
    pub fn claims_on<'a>(&'a self, file: &Path) -> impl Iterator<Item = &'a Claim<Owner>> {
        self.claims.iter().filter(move |claim| claim.file == file)
    }

    /// The folder of backups.
    pub fn backups(&self) -> PathBuf {
        self.home.join("backups")
    }

    pub(crate) fn save(&self) -> Result<()> {
        let json = serde_json::to_vec_pretty(self)
            .map_err(|error| EditError::Unusable(error.to_string()))?;
        disk::replace(&self.home.join("ledger.json"), &json, FileMode::PRIVATE)
    }

    /// Waits for any other process that is applying a plan.
    pub(crate) fn lock(&self) -> Result<File> {
        std::fs::create_dir_all(&self.home)?;
        let lock = File::options().create(true).append(true).open(self.home.join("ledger.lock"))?;
        lock.lock()?;
        Ok(lock)
    }

    /// The path of a file's backup.
    pub(crate) fn backup(&self, file: &Path, backup: Backup) -> PathBuf {
        let when = match backup {
            Backup::Original => "original",
            Backup::Previous => "previous",
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let hash = xxh3_64(file.as_os_str().as_encoded_bytes());
        self.backups().join(format!("{}.{hash:016x}.{when}", name.trim_start_matches('.')))
    }
}
