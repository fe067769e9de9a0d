//! Reads files, and replaces them in one step.

use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::{EditError, Result};

/// The largest file that is edited. Claude Code's `.claude.json` can reach tens of megabytes.
const MAX_FILE_BYTES: u64 = 64 << 20;

const MAX_LINKS: usize = 40;

/// The file that a write to this path is to reach, so that a link stays a link. It need not exist.
pub fn write_target(path: &Path) -> PathBuf {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.with_file_name("").join(target);
    }
    segue_repo::resolve(&path)
}

/// A file's bytes, or `None` if there is no such file.
pub(crate) fn read(file: &Path) -> Result<Option<Vec<u8>>> {
    match file.metadata() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
        Ok(found) if !found.is_file() => Err(EditError::Unusable("it is not a file".into())),
        Ok(found) if found.len() > MAX_FILE_BYTES => {
            Err(EditError::Unusable("it is larger than 64 MiB".into()))
        }
        Ok(_) => Ok(Some(fs::read(file)?)),
    }
}

/// The permissions of a new file. One that exists keeps its owner and permissions.
#[derive(Clone, Copy, Debug)]
pub struct FileMode(u32);

impl FileMode {
    pub(crate) const PRIVATE: Self = Self(0o600);
    pub(crate) const PROGRAM: Self = Self(0o777);

    /// The permissions that another file has.
    pub fn like(file: &fs::Metadata) -> Self {
        #[cfg(unix)]
        return Self(std::os::unix::fs::MetadataExt::mode(file) & 0o777 | 0o600);
        #[cfg(not(unix))]
        return Self::default();
    }
}

impl Default for FileMode {
    fn default() -> Self {
        Self(0o666)
    }
}

/// Writes a file whole or not at all.
pub(crate) fn replace(file: &Path, bytes: &[u8], mode: FileMode) -> Result<()> {
    let folder = file.parent().unwrap_or(file);
    fs::create_dir_all(folder)?;
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(<fs::Permissions as std::os::unix::fs::PermissionsExt>::from_mode(mode.0));
    let mut draft = builder.prefix(".segue-").tempfile_in(folder)?;
    if let Ok(old) = file.metadata() {
        // Only root can give a file away, and only root would otherwise take one over.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(draft.as_file(), Some(old.uid()), Some(old.gid()));
        }
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(file).map_err(|error| error.error)?;
    Ok(())
}
