//! A folder or a bucket, as a list of named files.

use std::fmt;
use std::fs::{self, DirBuilder};
use std::path::{Path, PathBuf};

use futures_util::TryStreamExt;
use object_store::local::LocalFileSystem;
use object_store::path::Path as Location;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::{Builder, Runtime};
use url::Url;

#[cfg(feature = "buckets")]
use crate::remote::bucket::open_bucket;
use crate::remote::{Error, Result};

/// All that segue keeps in a remote is below this, so the remote may hold other things.
const OWN_FOLDER: &str = "segue-sync";

pub(crate) struct Remote {
    address: String,
    /// `None` for a bucket.
    folder: Option<PathBuf>,
    objects: Box<dyn ObjectStore>,
    prefix: Location,
    runtime: Runtime,
}

/// Whoever names segue's own folder means the remote that holds it.
fn outside_own(path: &Path) -> &Path {
    path.parent().filter(|_| path.ends_with(OWN_FOLDER)).unwrap_or(path)
}

pub(crate) struct Listed {
    pub(crate) name: String,
    pub(crate) bytes: u64,
    /// It changes whenever the file does.
    pub(crate) tag: String,
}

impl Remote {
    /// `locate` makes a folder's path absolute. Of the variables, those that begin with `AWS_` are used.
    pub(crate) fn open<'a>(
        address: &str,
        locate: impl Fn(&Path) -> PathBuf,
        variables: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Result<Self> {
        let refused = || Error::Address(format!("\"{address}\""));
        let runtime = Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(Error::io(Path::new(address)))?;
        let path = match address.trim().split_once("://") {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("s3") => {
                let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
                let prefix = Location::parse(outside_own(Path::new(prefix)).to_string_lossy())
                    .ok()
                    .filter(|_| !bucket.is_empty())
                    .ok_or_else(refused)?;
                let address = format!("s3://{bucket}/{prefix}").trim_end_matches('/').to_owned();
                let objects = open_bucket(bucket, variables)?;
                return Ok(Self {
                    address,
                    folder: None,
                    objects,
                    prefix: prefix.join(OWN_FOLDER),
                    runtime,
                });
            }
            Some((scheme, _)) if scheme.eq_ignore_ascii_case("file") => {
                let path = Url::parse(address).ok().and_then(|url| url.to_file_path().ok());
                &path.ok_or_else(refused)?.to_string_lossy().into_owned()
            }
            Some(_) => return Err(refused()),
            None => address,
        };
        let folder = locate(Path::new(path));
        // One letter before a colon is a drive, and more is a host.
        let is_host = path.split(['/', '\\']).next().is_some_and(|first| first.find(':') > Some(1));
        if path.trim().is_empty() || folder.is_file() || (is_host && !folder.exists()) {
            return Err(refused());
        }
        if let Some(parent) = folder.parent().filter(|parent| !parent.is_dir()) {
            return Err(Error::NoFolder(parent.to_owned()));
        }
        let folder = outside_own(&folder).to_owned();
        Ok(Self {
            address: folder.to_string_lossy().into(),
            prefix: Location::from_absolute_path(folder.join(OWN_FOLDER)).map_err(|_| refused())?,
            // A bundle that replaces others is on the disk before they are deleted.
            objects: Box::new(LocalFileSystem::new().with_fsync(true)),
            folder: Some(folder),
            runtime,
        })
    }

    /// In order of name.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        let objects: Vec<_> =
            self.runtime.block_on(self.objects.list(Some(&self.prefix)).try_collect())?;
        let mut listed = Vec::from_iter(objects.into_iter().filter_map(|object| {
            let name = object
                .location
                .as_ref()
                .strip_prefix(self.prefix.as_ref())?
                .strip_prefix('/')?
                .into();
            Some(Listed { name, bytes: object.size, tag: unquoted(object.e_tag) })
        }));
        listed.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(listed)
    }

    /// `None` if it is gone.
    pub(crate) fn get(&self, name: &str) -> Result<Option<Vec<u8>>> {
        match self
            .runtime
            .block_on(async { self.objects.get(&self.location(name)).await?.bytes().await })
        {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            bytes => Ok(Some(bytes?.into())),
        }
    }

    /// Returns its tag.
    pub(crate) fn put(&self, name: &str, bytes: Vec<u8>) -> Result<String> {
        if let Some(folder) = &self.folder {
            let (folder, mut builder) = (folder.join(OWN_FOLDER), DirBuilder::new());
            #[cfg(unix)]
            std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
            builder.recursive(true).create(&folder).map_err(Error::io(&folder))?;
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

    /// In a folder a killed write leaves `name#1`, which no listing shows and no forgetting would reach.
    pub(crate) fn sweep(&self, writer: &str) {
        let files =
            self.folder.iter().flat_map(|folder| folder.join(OWN_FOLDER).join(writer).read_dir());
        for file in files
            .flatten()
            .flatten()
            .filter(|file| file.file_name().to_string_lossy().contains('#'))
        {
            let _ = fs::remove_file(file.path());
        }
    }

    /// Where a person finds it.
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
fn open_bucket<'a>(
    _bucket: &str,
    _variables: impl Iterator<Item = (&'a str, &'a str)>,
) -> Result<Box<dyn ObjectStore>> {
    Err(Error::NotBuilt("buckets"))
}

fn unquoted(tag: Option<String>) -> String {
    tag.unwrap_or_default().trim_matches('"').into()
}
