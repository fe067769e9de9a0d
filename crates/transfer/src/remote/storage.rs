//! A folder or a bucket, as a list of named files.

use std::fmt;
use std::fs::{self, DirBuilder};
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::{ObjectStore, ObjectStoreExt};
use segue_agents::Environment;
use segue_config::Invocation;
use segue_repo::resolve;
use tokio::runtime::{Builder, Runtime};
use url::Url;

#[cfg(feature = "buckets")]
use super::bucket::open_bucket;
use super::{Result, SyncError};

/// All that segue keeps in a remote is below this, so the remote may hold other things.
const OWN_FOLDER: &str = "segue-sync";

/// The storage that machines share. Its calls block.
pub(crate) struct Remote {
    address: String,
    /// `None` for a bucket.
    folder: Option<PathBuf>,
    objects: Box<dyn ObjectStore>,
    prefix: Location,
    runtime: Runtime,
}

/// One file in a remote.
pub(crate) struct RemoteFile {
    pub(crate) name: String,
    pub(crate) bytes: u64,
    /// It changes whenever the file does.
    pub(crate) tag: String,
}

impl Remote {
    /// The remote at `s3://bucket/prefix`, a `file://` address or a folder's path. Nothing is sent yet.
    pub(crate) fn open(address: &str, invocation: &Invocation) -> Result<Self> {
        match address.trim().split_once("://") {
            None => Self::in_folder(address, address, invocation),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                Self::in_bucket(address, rest, &invocation.environment)
            }
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => {
                let url = Url::parse(address).map_err(|_| refused(address))?;
                let path = url.to_file_path().map_err(|()| refused(address))?;
                Self::in_folder(address, &path.to_string_lossy(), invocation)
            }
            Some(_) => Err(refused(address)),
        }
    }

    fn in_bucket(address: &str, path: &str, environment: &Environment) -> Result<Self> {
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        if bucket.is_empty() {
            return Err(refused(address));
        }
        let prefix = outside_own(Path::new(prefix)).to_string_lossy();
        let prefix = Location::parse(prefix).map_err(|_| refused(address))?;
        Ok(Self {
            address: format!("s3://{bucket}/{prefix}").trim_end_matches('/').to_owned(),
            folder: None,
            objects: open_bucket(bucket, environment)?,
            prefix: prefix.join(OWN_FOLDER),
            runtime: runtime(address)?,
        })
    }

    fn in_folder(address: &str, path: &str, invocation: &Invocation) -> Result<Self> {
        let folder = resolve(&invocation.path(Path::new(path)));
        // One letter before a colon is a drive, and more is a host.
        let is_host = path.split(['/', '\\']).next().is_some_and(|first| first.find(':') > Some(1));
        if path.trim().is_empty() || folder.is_file() || (is_host && !folder.exists()) {
            return Err(refused(address));
        }
        if let Some(parent) = folder.parent()
            && !parent.is_dir()
        {
            return Err(SyncError::NoFolder(parent.to_owned()));
        }
        let folder = outside_own(&folder).to_owned();
        Ok(Self {
            address: folder.to_string_lossy().into(),
            prefix: Location::from_absolute_path(folder.join(OWN_FOLDER))
                .map_err(|_| refused(address))?,
            // A bundle that replaces others is on the disk before they are deleted.
            objects: Box::new(LocalFileSystem::new().with_fsync(true)),
            folder: Some(folder),
            runtime: runtime(address)?,
        })
    }

    /// All files below segue's own folder, in order of name.
    pub(crate) fn list(&self) -> Result<Vec<RemoteFile>> {
        let objects: Vec<_> =
            self.runtime.block_on(self.objects.list(Some(&self.prefix)).try_collect())?;
        let mut listed = Vec::from_iter(objects.into_iter().filter_map(|object| {
            let name = object
                .location
                .as_ref()
                .strip_prefix(self.prefix.as_ref())?
                .strip_prefix('/')?
                .into();
            Some(RemoteFile { name, bytes: object.size, tag: unquoted(object.e_tag) })
        }));
        listed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }

    /// A file's bytes, or `None` if it is gone.
    pub(crate) fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match self
            .runtime
            .block_on(async { self.objects.get(&self.location(name)).await?.bytes().await })
        {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            bytes => Ok(Some(bytes?.into())),
        }
    }

    /// Writes a file, and returns its tag.
    pub(crate) fn put(&self, name: &str, bytes: Vec<u8>) -> Result<String> {
        if let Some(folder) = &self.folder {
            let folder = folder.join(OWN_FOLDER);
            let mut builder = DirBuilder::new();
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&folder).map_err(SyncError::io(&folder))?;
        }
        Ok(unquoted(
            self.runtime.block_on(self.objects.put(&self.location(name), bytes.into()))?.e_tag,
        ))
    }

    pub(crate) fn delete(&self, name: &str) -> Result<()> {
        match self.runtime.block_on(self.objects.delete(&self.location(name))) {
            Err(object_store::Error::NotFound { .. }) => Ok(()),
            done => Ok(done?),
        }
    }

    /// Removes what killed writes have left in a folder: files like `name#1`, which no listing shows and no
    /// forgetting would reach.
    pub(crate) fn remove_unfinished_writes(&self, writer: &str) {
        let Some(folder) = &self.folder else { return };
        let Ok(files) = folder.join(OWN_FOLDER).join(writer).read_dir() else { return };
        for file in files.flatten() {
            if file.file_name().to_string_lossy().contains('#') {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    /// The path at which a person finds a file.
    pub(crate) fn path_of(&self, name: &str) -> String {
        format!("{}/{OWN_FOLDER}/{name}", self.address)
    }

    fn location(&self, name: &str) -> Location {
        name.split('/').fold(self.prefix.clone(), Location::join)
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.address)
    }
}

#[cfg(not(feature = "buckets"))]
fn open_bucket(_bucket: &str, _environment: &Environment) -> Result<Box<dyn ObjectStore>> {
    Err(SyncError::NotBuilt("buckets"))
}

/// The path less a last part that is segue's own folder. Whoever names that means the remote that holds it.
fn outside_own(path: &Path) -> &Path {
    if path.ends_with(OWN_FOLDER) { path.parent().unwrap_or(path) } else { path }
}

fn refused(address: &str) -> SyncError {
    SyncError::Address(format!("\"{address}\""))
}

fn runtime(address: &str) -> Result<Runtime> {
    Builder::new_current_thread().enable_all().build().map_err(SyncError::io(Path::new(address)))
}

fn unquoted(tag: Option<String>) -> String {
    tag.unwrap_or_default().trim_matches('"').into()
}
