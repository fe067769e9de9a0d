//! What this machine has seen of a remote's bundles. Losing it costs only a download.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use segue_store::FileLock;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::bundle::ItemHeader;
use super::{Result, SyncError};

/// The file that says that the user has agreed to send to this remote.
const TOLD: &str = "told";

/// The file that says that the remote has had bundles, under any key.
const USED: &str = "used";

/// A bundle whose table of contents has been read.
#[derive(Serialize, Deserialize)]
pub(crate) struct KnownBundle {
    /// Its writer's folder and its checksum.
    pub(crate) name: String,
    /// The [tag](super::storage::RemoteFile::tag) that its file had.
    pub(crate) tag: String,
    pub(crate) bytes: u64,
    #[serde(rename = "entries")]
    pub(crate) items: Vec<ItemHeader>,
}

/// A folder with a file for each known bundle of one remote. While it is open, no other sync runs on this machine.
pub(crate) struct BundleCache {
    pub(crate) folder: PathBuf,
    /// The folder that this machine writes to in every remote.
    pub(crate) writer: String,
    _lock: FileLock,
}

impl BundleCache {
    /// Opens one of the caches in the folder `all`. Each key has its own, so that a new one is tried on every bundle.
    pub(crate) fn open(all: &Path, remote: &str, key: &[u8], machine: u64) -> Result<Self> {
        let folder = folder_for(&all.join(checksum(remote.as_bytes())), key)?;
        let file = File::create(all.join("lock")).map_err(SyncError::io(all))?;
        let lock = FileLock::exclusive(file).map_err(|error| match error {
            TryLockError::WouldBlock => SyncError::Busy,
            TryLockError::Error(cause) => SyncError::io(all)(cause),
        })?;
        Ok(Self { folder, writer: writer_name(&all.join("writer"), machine)?, _lock: lock })
    }

    /// Changes to the same remote's cache for another key.
    pub(crate) fn change_key(&mut self, key: &[u8]) -> Result<()> {
        self.folder = folder_for(self.folder.parent().unwrap_or(&self.folder), key)?;
        Ok(())
    }

    pub(crate) fn get(&self, name: &str) -> Option<KnownBundle> {
        serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()
    }

    pub(crate) fn keep(&self, bundle: &KnownBundle) -> Result<()> {
        write(&self.path(&bundle.name), &serde_json::to_vec(bundle).expect("its keys are strings"))
    }

    pub(crate) fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path(name));
    }

    pub(crate) fn keep_only(&self, bundles: &[KnownBundle]) {
        let kept =
            foldhash::HashSet::from_iter(bundles.iter().map(|bundle| self.path(&bundle.name)));
        let files = self.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        for path in files.filter(|path| !kept.contains(path) && !path.ends_with(TOLD)) {
            let _ = fs::remove_file(path);
        }
    }

    pub(crate) fn has_told(&self) -> bool {
        self.folder.join(TOLD).exists()
    }

    pub(crate) fn mark_told(&self) -> Result<()> {
        if self.has_told() { Ok(()) } else { write(&self.folder.join(TOLD), b"") }
    }

    pub(crate) fn is_used(&self) -> bool {
        self.folder.with_file_name(USED).exists()
    }

    pub(crate) fn mark_used(&self) -> Result<()> {
        if self.is_used() { Ok(()) } else { write(&self.folder.with_file_name(USED), b"") }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name.replace('/', "-") + ".json")
    }
}

fn folder_for(remote_folder: &Path, key: &[u8]) -> Result<PathBuf> {
    let folder = remote_folder.join(checksum(key));
    fs::create_dir_all(&folder).map_err(SyncError::io(&folder))?;
    Ok(folder)
}

/// This machine's random name. It is kept in this file with the machine's id, so that a copy of the file gets another.
fn writer_name(file: &Path, machine: u64) -> Result<String> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let machine = format!("{machine:016x}");
    // Format 1 has only the name.
    let (known, owner) = text.split_once(' ').unwrap_or((&text, &machine));
    let name = if is_hex(known, 16) && owner == machine {
        known.to_owned()
    } else {
        let number = getrandom::u64().map_err(io::Error::other).map_err(SyncError::io(file))?;
        format!("{number:016x}")
    };
    let line = format!("{name} {machine}");
    if line != text {
        write(file, line.as_bytes())?;
    }
    Ok(name)
}

/// Half of a SHA-256.
pub(crate) fn checksum(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

pub(crate) fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Writes a file whole or not at all.
fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let failed = SyncError::io(path);
    let mut file =
        tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).map_err(&failed)?;
    file.write_all(bytes).map_err(&failed)?;
    file.persist(path).map_err(|failure| failed(failure.error))?;
    Ok(())
}
