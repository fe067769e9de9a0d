//! Which remote a sync goes to, and with which key.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use segue_history::{Result, View};
use serde::{Deserialize, Serialize};

use super::SyncRequest;
use crate::remote::{Exchange, Key, Remote, SyncError};

/// The file in the store's folder that names the remote of the last sync.
const LAST_REMOTE: &str = "remote.json";

/// The key beside the configuration, which a first push offers to make.
const STANDARD_KEY: &str = "sync.key";

/// A remote with its key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SyncTarget {
    pub remote: String,
    /// The file of its key. Null if none is named.
    pub key: Option<PathBuf>,
}

/// What a bare `segue sync` goes to: the remote in the configuration, or else that of the last sync that worked.
pub fn default_target(view: &View) -> Option<SyncTarget> {
    let config = &view.invocation.config.sync;
    let last = view.folder().read_json::<SyncTarget>(LAST_REMOTE);
    let mut target = match &config.remote {
        None => last?,
        Some(remote) => {
            let address = Remote::address_of(remote, &view.invocation).ok();
            let last = last.filter(|last| Some(&last.remote) == address.as_ref());
            SyncTarget { remote: remote.clone(), key: last.and_then(|last| last.key) }
        }
    };
    target.key = config.key.clone().or(target.key);
    Some(target)
}

/// The target that a request names, with the defaults for what it leaves out.
pub(super) fn requested(view: &View, request: &SyncRequest<'_>) -> Result<SyncTarget> {
    let invocation = &view.invocation;
    let config = &invocation.config;
    let mut target = match request.remote {
        Some(remote) => SyncTarget { remote: remote.into(), key: config.sync.key.clone() },
        None => default_target(view).ok_or(SyncError::NoRemote { config: config.path.clone() })?,
    };
    if let Some(path) = request.key.map(|path| invocation.path(path)) {
        if request.is_key_new && path.symlink_metadata().is_ok() {
            return Err(SyncError::KeyExists(path).into());
        }
        target.key = Some(path);
    }
    Ok(target)
}

/// Lists and reads the remote. An encrypted one for which no key is named is tried with the standard key.
pub(super) fn open<'a>(
    view: &View,
    target: &SyncTarget,
    request: &SyncRequest<'a>,
) -> Result<Exchange<'a>> {
    let caches = view.folder().0.join("sync");
    let open_with = |key_file: Option<&Path>| {
        let remote = Remote::open(&target.remote, &view.invocation)?;
        let key = match key_file {
            Some(path) => Some(key_for(&remote, path, request.is_key_new)?),
            None => None,
        };
        Exchange::open(
            remote,
            key,
            &caches,
            view.machine().id,
            request.was_emptied,
            request.progress,
        )
    };
    let standard = standard_key(view);
    let exchange = match open_with(target.key.as_deref()) {
        Err(SyncError::NeedsKey(_)) if standard.exists() => open_with(Some(&standard))?,
        opened => opened?,
    };
    if let Some(path) = exchange.key_file().filter(|path| exchange.remote().holds(path)) {
        if exchange.was_empty {
            return Err(SyncError::KeyInRemote(path.to_owned()).into());
        }
        // Refusing would protect nothing by now, and would keep the user from their backup.
        view.invocation.warn(format!(
            "the key {} is inside the remote, so whoever reads that can decrypt it; move the key elsewhere",
            path.display()
        ));
    }
    Ok(exchange)
}

/// The file of the key that a first push offers, if the remote can still be encrypted with that.
pub(super) fn key_to_offer(view: &View, exchange: &Exchange<'_>) -> Option<PathBuf> {
    let path = standard_key(view);
    let is_possible = cfg!(feature = "encryption")
        && exchange.was_empty
        && exchange.key_file().is_none()
        && !exchange.remote().holds(&path);
    if is_possible { Some(path) } else { None }
}

/// Has an empty remote encrypted with the key in this file, which is made if there is none.
pub(super) fn encrypt(exchange: &mut Exchange<'_>, path: &Path) -> Result<()> {
    if let Some(folder) = path.parent() {
        std::fs::create_dir_all(folder).map_err(SyncError::io(folder))?;
    }
    let key = key_for(exchange.remote(), path, true)?;
    Ok(exchange.encrypt_with(key)?)
}

/// Makes an exchange's remote and key the default.
pub(super) fn remember(view: &View, exchange: &Exchange<'_>) -> Result<()> {
    let target =
        SyncTarget { remote: exchange.address(), key: exchange.key_file().map(Path::to_owned) };
    let folder = view.folder();
    if folder.read_json(LAST_REMOTE).as_ref() != Some(&target) {
        folder.write_json(LAST_REMOTE, &target).map_err(SyncError::io(&folder.0))?;
    }
    Ok(())
}

fn standard_key(view: &View) -> PathBuf {
    view.invocation.folders.config.join(STANDARD_KEY)
}

/// The key in a file or, if there is none and one `may_be_new`, a key that is yet to be written there.
fn key_for(remote: &Remote, path: &Path, may_be_new: bool) -> crate::remote::Result<Key> {
    if !may_be_new || path.exists() {
        return Key::read(path);
    }
    if remote.holds(path) {
        return Err(SyncError::KeyInRemote(path.to_owned()));
    }
    Key::generate(path)
}
