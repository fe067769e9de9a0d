//! What this machine has seen of a remote's bundles. Losing it costs only a download.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::remote::bundle::Entry;
use crate::remote::{Error, Result};

/// The file that says that the user has been told what goes to this remote.
const TOLD: &str = "told";

/// The one that says that the remote has had bundles, under any key.
const USED: &str = "used";

#[derive(Serialize, Deserialize)]
pub(crate) struct Bundle {
    /// Its writer's folder and its checksum.
    pub(crate) name: String,
    pub(crate) tag: String,
    pub(crate) bytes: u64,
    pub(crate) entries: Vec<Entry>,
}

pub(crate) struct Ledger {
    pub(crate) folder: PathBuf,
    /// The folder that this machine writes to in every remote.
    pub(crate) writer: String,
    _lock: File,
}

impl Ledger {
    /// Each key has its own, so that a new one is tried on every bundle.
    pub(crate) fn open(all: &Path, remote: &str, key: &[u8]) -> Result<Self> {
        let folder = all.join(checksum(remote.as_bytes())).join(checksum(key));
        fs::create_dir_all(&folder).map_err(Error::io(&folder))?;
        let lock = File::create(all.join("lock")).map_err(Error::io(all))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::Busy,
            TryLockError::Error(cause) => Error::io(all)(cause),
        })?;
        let path = all.join("writer");
        let writer = match fs::read_to_string(&path).ok().filter(|name| is_hex(name, 16)) {
            Some(name) => name,
            None => {
                let name = format!(
                    "{:016x}",
                    getrandom::u64().map_err(io::Error::other).map_err(Error::io(&path))?
                );
                write(&path, name.as_bytes()).map(|()| name)?
            }
        };
        Ok(Self { folder, writer, _lock: lock })
    }

    pub(crate) fn get(&self, name: &str) -> Option<Bundle> {
        serde_json::from_slice(&fs::read(self.path(name)).ok()?).ok()
    }

    pub(crate) fn keep(&self, bundle: &Bundle) -> Result<()> {
        write(&self.path(&bundle.name), &serde_json::to_vec(bundle).expect("its keys are strings"))
    }

    pub(crate) fn remove(&self, name: &str) {
        let _ = fs::remove_file(self.path(name));
    }

    pub(crate) fn keep_only(&self, bundles: &[Bundle]) {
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
        write(&self.folder.join(TOLD), b"").and_then(|()| self.mark_used())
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

/// Half of a SHA-256.
pub(crate) fn checksum(bytes: &[u8]) -> String {
    hex::encode(&Sha256::digest(bytes)[..16])
}

pub(crate) fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path));
    let written =
        file.and_then(|mut file| file.write_all(bytes).and_then(|()| Ok(file.persist(path)?)));
    written.map(drop).map_err(Error::io(path))
}
