//! The files of a store, which only their owner may read, and the locks on them.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use segue_session::SessionName;

use crate::lock::{FileLock, retry_while_busy};
use crate::{Error, Result};

/// How the name of a folder with a damaged database begins.
pub(crate) const SET_ASIDE: &str = "damaged-";

pub(crate) const FORGOTTEN_FILE: &str = "forgotten.txt";

/// The folder that a store is in, which need not exist.
#[derive(Clone, Debug)]
pub struct Folder(pub PathBuf);

/// One of a store's locks. They belong to the operating system, and so die with their process.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    /// Shared by all who have the database open. Recovery takes it alone.
    Use,
    Creation,
    Index,
    /// Held by the one process that works in the background.
    Background,
    /// Held by the one server that embeds.
    Embedding,
}

impl Folder {
    pub(crate) fn database(&self) -> PathBuf {
        self.0.join("segue.db")
    }

    /// SQLite's write-ahead log, and its index of that log.
    pub(crate) fn logs(&self) -> [PathBuf; 2] {
        ["segue.db-wal", "segue.db-shm"].map(|name| self.0.join(name))
    }

    pub(crate) fn index(&self) -> PathBuf {
        self.0.join("index")
    }

    /// The names of forgotten sessions, kept here too so that no damage brings one back.
    pub(crate) fn forgotten(&self) -> PathBuf {
        self.0.join(FORGOTTEN_FILE)
    }

    /// For when the database cannot be asked.
    pub fn forgotten_names(&self) -> Vec<SessionName> {
        let listed = fs::read_to_string(self.forgotten()).unwrap_or_default();
        listed.split_whitespace().map(SessionName::from_full).collect()
    }

    pub fn has_database(&self) -> bool {
        self.database().exists()
    }

    pub(crate) fn is_emptied(&self) -> bool {
        self.database().metadata().is_ok_and(|file| file.len() == 0)
    }

    /// The bytes of the database with its log, and of the index.
    pub fn sizes(&self) -> (u64, u64) {
        let size = |path: PathBuf| path.metadata().map_or(0, |metadata| metadata.len());
        let database = self.logs().into_iter().chain([self.database()]).map(size).sum();
        (database, entries(&self.index()).map(size).sum())
    }

    /// The damaged databases that were set aside.
    pub fn set_aside(&self) -> Vec<PathBuf> {
        let is_one = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(SET_ASIDE))
        };
        let mut found: Vec<PathBuf> = entries(&self.0).filter(is_one).collect();
        found.sort();
        found
    }

    /// The right to work in the background, unless another process has it. A child that is given the file keeps it.
    pub fn background_lock(&self) -> Option<File> {
        let file = private_file().open(self.lock_file(Lock::Background)).ok()?;
        file.try_lock().ok()?;
        Some(file)
    }

    pub fn embedding_lock(&self) -> Option<FileLock> {
        self.lock(Lock::Embedding, Duration::ZERO).ok()
    }

    /// Opens a file of the store to add to. It and the store's folder are created if need be.
    pub fn append_to(&self, name: &str) -> io::Result<File> {
        self.create()?;
        private_file().open(self.0.join(name))
    }

    pub fn create(&self) -> io::Result<()> {
        if self.0.is_dir() { Ok(()) } else { create_private(&self.0) }
    }

    pub(crate) fn lock(&self, lock: Lock, timeout: Duration) -> Result<FileLock> {
        retry_while_busy(timeout, || {
            match FileLock::exclusive(private_file().open(self.lock_file(lock))?) {
                Ok(lock) => Ok(lock),
                Err(TryLockError::WouldBlock) => Err(Error::Busy),
                Err(TryLockError::Error(error)) => Err(error.into()),
            }
        })
    }

    /// Takes a share in [`Lock::Use`]. Where not even its file can be had, nobody can recover either.
    pub(crate) fn share(&self) -> Result<Option<FileLock>> {
        let path = self.lock_file(Lock::Use);
        let Ok(file) = File::open(&path).or_else(|_| private_file().open(&path)) else {
            return Ok(None);
        };
        match FileLock::shared(file) {
            Err(TryLockError::WouldBlock) => Err(Error::Busy),
            taken => Ok(taken.ok()),
        }
    }

    fn lock_file(&self, lock: Lock) -> PathBuf {
        self.0.join(match lock {
            Lock::Use => "use.lock",
            Lock::Creation => "creation.lock",
            Lock::Index => "index.lock",
            Lock::Background => "background.lock",
            Lock::Embedding => "embedding.lock",
        })
    }
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Creates the folder and any above it that are missing.
pub(crate) fn create_private(folder: &Path) -> io::Result<()> {
    private_folder().recursive(true).create(folder)?;
    make_private(folder)
}

/// Creates folders that only their owner may read.
pub fn private_folder() -> DirBuilder {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder
}

/// Opens a file to add to, or creates it.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.create(true).read(true).append(true);
    options
}

/// Takes away everyone's rights but the owner's. On Windows a user's folders are private already.
pub(crate) fn make_private(path: &Path) -> io::Result<()> {
    let mut permissions = path.metadata()?.permissions();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        permissions.set_mode(permissions.mode() & 0o700);
    }
    fs::set_permissions(path, permissions)
}

pub(crate) fn remove(path: &Path) -> io::Result<()> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed,
    }
}
