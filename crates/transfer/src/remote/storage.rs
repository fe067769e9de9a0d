//! A folder or a bucket, as a list of named files.

use std::fmt;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::{ObjectStore, ObjectStoreExt};
use segue_config::Invocation;
use segue_repo::{Project, resolve};
use segue_store::private_folder;
use tokio::runtime::{Builder, Runtime};
use url::Url;

#[cfg(feature = "buckets")]
use super::bucket::open_bucket;
use super::{Result, SyncError};

/// All that segue keeps in a remote is below this, so the remote may hold other things.
const OWN_FOLDER: &str = "segue-sync";

/// The storage that machines share. Its calls block.
pub(crate) struct Remote {
    address: Address,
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

/// What an address names.
enum Address {
    /// With its links resolved.
    Folder(PathBuf),
    Bucket {
        bucket: String,
        prefix: Location,
    },
}

impl Address {
    fn parse(address: &str, invocation: &Invocation) -> Result<Self> {
        match address.trim().split_once("://") {
            None => Self::of_folder(address, address, invocation),
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                match Location::parse(outside_own(Path::new(prefix)).to_string_lossy()) {
                    Ok(prefix) if !bucket.is_empty() => {
                        Ok(Self::Bucket { bucket: bucket.into(), prefix })
                    }
                    _ => Err(refused(address)),
                }
            }
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => {
                let url = Url::parse(address).map_err(|_| refused(address))?;
                let path = url.to_file_path().map_err(|()| refused(address))?;
                Self::of_folder(address, &path.to_string_lossy(), invocation)
            }
            Some(_) => Err(refused(address)),
        }
    }

    fn of_folder(address: &str, path: &str, invocation: &Invocation) -> Result<Self> {
        let folder = resolve(&invocation.path(Path::new(path)));
        // One letter before a colon is a drive, and more is a host.
        let is_host = path.split(['/', '\\']).next().is_some_and(|first| first.find(':') > Some(1));
        if path.trim().is_empty() || folder.is_file() || (is_host && !folder.exists()) {
            return Err(refused(address));
        }
        Ok(Self::Folder(outside_own(&folder).to_owned()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Bucket { bucket, prefix } => {
                f.write_str(format!("s3://{bucket}/{prefix}").trim_end_matches('/'))
            }
        }
    }
}

impl Remote {
    /// The remote at `s3://bucket/prefix`, a `file://` address or a folder's path. Nothing is sent yet.
    pub(crate) fn open(typed: &str, invocation: &Invocation) -> Result<Self> {
        let address = Address::parse(typed, invocation)?;
        let (objects, prefix): (Box<dyn ObjectStore>, _) = match &address {
            Address::Bucket { bucket, prefix } => {
                (open_bucket(bucket, &invocation.environment)?, prefix.clone().join(OWN_FOLDER))
            }
            Address::Folder(folder) => {
                require_fit(folder, invocation)?;
                let prefix = Location::from_absolute_path(folder.join(OWN_FOLDER));
                // A bundle that replaces others is on the disk before they are deleted.
                let objects = LocalFileSystem::new().with_fsync(true);
                (Box::new(objects), prefix.map_err(|_| refused(typed))?)
            }
        };
        Ok(Self { address, objects, prefix, runtime: runtime(typed)? })
    }

    /// The one spelling of an address, as an open remote is printed.
    pub(crate) fn address_of(typed: &str, invocation: &Invocation) -> Result<String> {
        Ok(Address::parse(typed, invocation)?.to_string())
    }

    /// Whether a file, or the link that leads to it, is in the remote's folder.
    pub(crate) fn holds(&self, file: &Path) -> bool {
        let Address::Folder(folder) = &self.address else { return false };
        let places = [resolve(file), resolve(file.parent().unwrap_or(file))];
        let own = resolve(&folder.join(OWN_FOLDER));
        places.iter().any(|place| place.starts_with(folder) || place.starts_with(&own))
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
        let put = || {
            let result =
                self.runtime.block_on(self.objects.put(&self.location(name), bytes.into()))?;
            Ok(unquoted(result.e_tag))
        };
        let Address::Folder(folder) = &self.address else { return put() };
        let own = folder.join(OWN_FOLDER);
        // It is not recursive, since the remote's own folder is gone if its drive has been unmounted.
        match private_folder().create(&own) {
            Err(cause) if cause.kind() != ErrorKind::AlreadyExists => {
                return Err(SyncError::io(&own)(cause));
            }
            _ => {}
        }
        put().inspect_err(|_| {
            // Only an empty folder can be removed.
            let file = own.join(name);
            for made in file.ancestors().skip(1).take_while(|made| made != folder) {
                let _ = fs::remove_dir(made);
            }
        })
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
        let Address::Folder(folder) = &self.address else { return };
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
        self.address.fmt(f)
    }
}

#[cfg(not(feature = "buckets"))]
fn open_bucket(
    _bucket: &str,
    _environment: &segue_agents::Environment,
) -> Result<Box<dyn ObjectStore>> {
    Err(SyncError::NotBuilt("buckets"))
}

/// Fails unless a folder exists, and is outside every worktree of the project that this run is in and of the
/// repositories around it. A worktree that is the home folder, as for dotfiles, is no reason to refuse.
fn require_fit(folder: &Path, invocation: &Invocation) -> Result<()> {
    if !folder.is_dir() {
        return Err(SyncError::NoFolder(folder.to_owned()));
    }
    let home = resolve(&invocation.environment.home);
    let own = resolve(&folder.join(OWN_FOLDER));
    for worktree in Project::of(&invocation.cwd).worktrees_with_enclosing() {
        let root = resolve(&worktree);
        if root != home && own.starts_with(&root) {
            return Err(SyncError::InWorktree { folder: folder.to_owned(), root });
        }
    }
    Ok(())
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
