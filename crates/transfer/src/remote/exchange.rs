//! One sync's dealings with a remote: reading its bundles, adding to them, and replacing those that must go.

use std::path::Path;

use segue_history::Progress;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::bundle::{
    BundleBuilder, BundleError, ItemHeader, MAX_BYTES, decompress_frame, framed, parse_bundle,
};
use super::cache::{BundleCache, KnownBundle, checksum, is_hex};
use super::compaction::{Cleanup, plan_rewrites};
use super::spool::Spool;
use super::storage::RemoteFile;
use super::{Item, ItemId, Key, Remote, RemoteContents, Result, SyncError};

/// The endings of a bundle's name.
const PLAIN: &str = "bundle";
const ENCRYPTED: &str = "bundle.age";

/// An open remote, with what this sync has read of it and has yet to write.
pub(crate) struct Exchange<'a> {
    remote: Remote,
    key: Option<Key>,
    progress: &'a dyn Progress,
    has_consent: bool,
    cache: BundleCache,
    /// Those that were listed, by name, and then those that were added. None moves, since an [`ItemId`] points here.
    bundles: Vec<KnownBundle>,
    spool: Spool,
    unsent: BundleBuilder,
    /// Copies of bundles that other programs have made, or are making.
    strays: Vec<String>,
    pub(crate) was_empty: bool,
    /// Text that must not stay has been taken off the remote.
    pub(crate) has_purged: bool,
    pub(crate) skipped: Vec<Skipped>,
    pub(crate) bytes_sent: u64,
    pub(crate) bytes_received: u64,
}

/// A bundle that cannot be used.
pub(crate) struct Skipped {
    pub(crate) path: String,
    pub(crate) cause: BundleError,
}

impl<'a> Exchange<'a> {
    /// Lists the remote, and fetches the bundles that are new. `folder` is where the `machine` keeps its caches.
    ///
    /// A remote that had bundles and has none is taken for a drive that is not mounted, unless it `may_be_emptied`.
    pub(crate) fn open(
        remote: Remote,
        key: Option<Key>,
        folder: &Path,
        machine: u64,
        may_be_emptied: bool,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let cache = BundleCache::open(
            folder,
            &remote.to_string(),
            key.as_ref().map_or(&[][..], Key::public),
            machine,
        )?;
        let mut exchange = Self {
            spool: Spool::new_in(folder).map_err(SyncError::io(folder))?,
            remote,
            key,
            progress,
            has_consent: false,
            cache,
            bundles: Vec::new(),
            unsent: BundleBuilder::default(),
            strays: Vec::new(),
            was_empty: false,
            has_purged: false,
            skipped: Vec::new(),
            bytes_sent: 0,
            bytes_received: 0,
        };
        let files = exchange.list()?;
        exchange.was_empty = files.is_empty();
        if !exchange.was_empty {
            exchange.cache.mark_used()?;
        } else if exchange.cache.is_used() && !may_be_emptied {
            return Err(SyncError::Emptied(exchange.remote.to_string()));
        }
        exchange.has_consent = exchange.cache.has_told() && !exchange.was_empty;
        exchange.read_tables(files)?;
        Ok(exchange)
    }

    pub(crate) fn contents(&self) -> RemoteContents {
        RemoteContents::of(self.bundles.iter().map(|bundle| &*bundle.items))
    }

    pub(crate) fn remote(&self) -> &Remote {
        &self.remote
    }

    pub(crate) fn address(&self) -> String {
        self.remote.to_string()
    }

    pub(crate) fn key_file(&self) -> Option<&Path> {
        self.key.as_ref().map(Key::file)
    }

    /// Gives an empty remote a key.
    pub(crate) fn encrypt_with(&mut self, key: Key) -> Result<()> {
        self.cache.change_key(key.public())?;
        self.key = Some(key);
        Ok(())
    }

    /// Whether the user has agreed to send from this machine to the remote, and that has not been emptied since.
    pub(crate) fn has_consent(&self) -> bool {
        self.has_consent
    }

    /// It lasts beyond this sync once something has been sent.
    pub(crate) fn give_consent(&mut self) {
        self.has_consent = true;
    }

    /// The size of an item's frame.
    pub(crate) fn bytes(&self, id: ItemId) -> u64 {
        self.header(id).bytes.into()
    }

    /// An item's payload. `None` if its bundle is gone, or is skipped.
    pub(crate) fn payload(&mut self, id: ItemId) -> Result<Option<Vec<u8>>> {
        let Some(frame) = self.frame(id)? else { return Ok(None) };
        match decompress_frame(&frame) {
            Ok(payload) => Ok(Some(payload)),
            Err(cause) => {
                self.skip(&self.bundles[id.bundle].name.clone(), cause);
                Ok(None)
            }
        }
    }

    /// The same for a payload that is one JSON value.
    pub(crate) fn read_json<T: DeserializeOwned>(&mut self, id: ItemId) -> Result<Option<T>> {
        let Some(payload) = self.payload(id)? else { return Ok(None) };
        let value = serde_json::from_slice(&payload).ok();
        if value.is_none() {
            self.refuse(id);
        }
        Ok(value)
    }

    /// Reports as damaged the bundle of an item whose payload makes no sense.
    pub(crate) fn refuse(&mut self, id: ItemId) {
        self.skip(&self.bundles[id.bundle].name.clone(), BundleError::Damaged);
    }

    /// Sends an item. It is on the remote after [`finish`](Self::finish), at the latest.
    pub(crate) fn add(&mut self, item: Item, payload: &[u8]) -> Result<()> {
        self.unsent.add(item, payload)?;
        self.flush_if_full()
    }

    /// Sends a part of a session's state, which may be [second-hand](ItemHeader::is_second_hand).
    pub(crate) fn add_state(
        &mut self,
        item: Item,
        payload: &[u8],
        is_second_hand: bool,
    ) -> Result<()> {
        let (header, frame) = framed(item, payload)?;
        self.unsent.copy(ItemHeader { is_second_hand, ..header }, &frame);
        self.flush_if_full()
    }

    pub(crate) fn add_json(&mut self, item: Item, payload: &impl Serialize) -> Result<()> {
        self.add(item, &serde_json::to_vec(payload).expect("its keys are strings"))
    }

    /// Writes what is unsent, and then [rewrites](plan_rewrites) the bundles that need it.
    ///
    /// Returns the paths of those that hold text which must go, and could not be read.
    pub(crate) fn finish(&mut self, cleanup: &Cleanup<'_>) -> Result<Vec<String>> {
        self.flush()?;
        // A new key is kept even if there was nothing to encrypt.
        self.saving_key(|_| Ok(()))?;
        self.remote.remove_unfinished_writes(&self.cache.writer);
        let first_new = self.bundles.len();
        let mut replaced = Vec::new();
        let mut unreadable = Vec::new();
        let contents = self.contents();
        for rewrite in plan_rewrites(&self.bundles, &contents, cleanup, &self.cache.writer) {
            if self.copy(&rewrite.kept, &contents, cleanup)? {
                self.has_purged |= rewrite.is_urgent;
                replaced.push(rewrite.name);
            } else if rewrite.is_urgent {
                unreadable.push(self.remote.path_of(&rewrite.name));
            }
        }
        self.flush()?;
        // A new bundle has an old one's name if it came out the same.
        replaced.retain(|name| self.bundles[first_new..].iter().all(|new| new.name != *name));
        for name in replaced {
            self.remote.delete(&name)?;
            self.cache.remove(&name);
        }
        Ok(unreadable)
    }

    /// The paths of the files whose contents are not known.
    pub(crate) fn unread(&self) -> impl Iterator<Item = String> {
        let skipped = self.skipped.iter().map(|skipped| skipped.path.clone());
        skipped.chain(self.strays.iter().map(|name| self.remote.path_of(name)))
    }

    /// The remote's bundles. It fails if one is encrypted and there is no key, or the other way round.
    fn list(&mut self) -> Result<Vec<RemoteFile>> {
        let mut bundles = Vec::new();
        for file in self.remote.list()? {
            if checksum_in(&file.name).is_some() {
                bundles.push(file);
            } else if file.name.contains(PLAIN) {
                self.strays.push(file.name);
            }
        }
        let has_key = self.key.is_some();
        if let Some(odd) = bundles.iter().find(|file| file.name.ends_with(ENCRYPTED) != has_key) {
            let path = self.remote.path_of(&odd.name);
            return Err(if has_key {
                SyncError::NotEncrypted(path)
            } else {
                SyncError::NeedsKey(path)
            });
        }
        Ok(bundles)
    }

    /// Gets each bundle's table of contents, from the cache or else from the remote.
    fn read_tables(&mut self, files: Vec<RemoteFile>) -> Result<()> {
        let cached = |file: &RemoteFile| {
            self.cache
                .get(&file.name)
                .filter(|known| known.bytes == file.bytes && known.tag == file.tag)
        };
        let files = Vec::from_iter(files.into_iter().map(|file| (cached(&file), file)));
        let to_fetch =
            files.iter().filter(|(known, _)| known.is_none()).map(|(_, file)| file.bytes).sum();
        if to_fetch > 0 {
            self.progress.begin("Fetching", to_fetch);
        }
        for (known, RemoteFile { name, bytes, tag }) in files {
            if let Some(known) = known {
                self.bundles.push(known);
                continue;
            }
            if let Some(items) = self.fetch(&name, bytes)? {
                let bundle = KnownBundle { name, tag, bytes, items };
                self.cache.keep(&bundle)?;
                self.bundles.push(bundle);
            }
            self.progress.advance(bytes);
        }
        self.cache.keep_only(&self.bundles);
        Ok(())
    }

    fn flush_if_full(&mut self) -> Result<()> {
        if self.unsent.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        if self.unsent.is_empty() {
            return Ok(());
        }
        let (items, plain) = std::mem::take(&mut self.unsent).finish();
        let (stored, ending) = match &self.key {
            Some(key) => (key.seal(&plain), ENCRYPTED),
            None => (plain, PLAIN),
        };
        let name = format!("{}/{}.{ending}", self.cache.writer, checksum(&stored));
        let bytes = stored.len() as u64;
        let tag = self.saving_key(|remote| remote.put(&name, stored))?;
        let bundle = KnownBundle { tag, name, bytes, items };
        self.bytes_sent += bytes;
        self.spool.remove(&bundle.name);
        self.cache.keep(&bundle)?;
        self.cache.mark_used()?;
        if self.has_consent {
            self.cache.mark_told()?;
        }
        self.bundles.push(bundle);
        Ok(())
    }

    /// Writes to the remote. A new key is saved first, and removed again if the write fails.
    fn saving_key<T>(&mut self, write: impl FnOnce(&Remote) -> Result<T>) -> Result<T> {
        let Some(key) = &mut self.key else { return write(&self.remote) };
        if !key.save()? {
            return write(&self.remote);
        }
        let written = write(&self.remote).inspect_err(|_| _ = std::fs::remove_file(key.file()))?;
        self.progress.announce(&format!(
            "Wrote a key to {}. Copy it to your other machines, and keep a copy: without it the remote cannot be read.",
            key.file().display()
        ));
        Ok(written)
    }

    /// Sends items again, scrubbed if they need it. Returns false, and sends none, if one could not be had.
    fn copy(
        &mut self,
        ids: &[ItemId],
        contents: &RemoteContents,
        cleanup: &Cleanup<'_>,
    ) -> Result<bool> {
        let mut copies = Vec::new();
        for &id in ids {
            let header = self.header(id).clone();
            let copy = if contents.needs_scrub(&header) {
                self.scrubbed(id, contents, cleanup)?
            } else {
                self.frame(id)?.map(|frame| (header, frame))
            };
            let Some(copy) = copy else { return Ok(false) };
            copies.push(copy);
        }
        for (header, frame) in copies {
            self.unsent.copy(header, &frame);
            self.flush_if_full()?;
        }
        Ok(true)
    }

    /// The header and the frame that replace an item's. Its hashes stay, so no machine takes it for a new one.
    fn scrubbed(
        &mut self,
        id: ItemId,
        contents: &RemoteContents,
        cleanup: &Cleanup<'_>,
    ) -> Result<Option<(ItemHeader, Vec<u8>)>> {
        let mut item = self.header(id).item.clone();
        if let Item::Memory { id, revisions } = &mut item {
            revisions.retain(|hash| !contents.is_forgotten(id, *hash));
        }
        let Some(payload) = self.payload(id)?.and_then(|payload| (cleanup.scrub)(&item, &payload))
        else {
            return Ok(None);
        };
        let is_second_hand = matches!(item, Item::Events { .. } | Item::Session { .. });
        let (header, frame) = framed(item, &payload)?;
        Ok(Some((ItemHeader { is_second_hand, ..header }, frame)))
    }

    fn header(&self, id: ItemId) -> &ItemHeader {
        &self.bundles[id.bundle].items[id.index]
    }

    fn frame(&mut self, id: ItemId) -> Result<Option<Vec<u8>>> {
        let name = self.bundles[id.bundle].name.clone();
        if !self.spool.has_tried(&name) {
            self.fetch(&name, self.bundles[id.bundle].bytes)?;
        }
        let frame = self.spool.frame(&name, id.index, self.header(id).bytes);
        frame.map_err(SyncError::io(&self.cache.folder))
    }

    /// Puts a bundle into the spool, and returns its table of contents.
    /// `None` if it is skipped, or if another machine has replaced it since the listing.
    fn fetch(&mut self, name: &str, bytes: u64) -> Result<Option<Vec<ItemHeader>>> {
        self.spool.mark_tried(name);
        if bytes > MAX_BYTES {
            self.discard(name, BundleError::TooLarge);
            return Ok(None);
        }
        let Some(stored) = self.remote.get(name)? else { return Ok(None) };
        self.bytes_received += stored.len() as u64;
        let Some(plain) = self.unseal(name, stored)? else {
            self.discard(name, BundleError::Damaged);
            return Ok(None);
        };
        match parse_bundle(&plain) {
            Ok((items, frames)) => {
                self.spool.add(name, &items, frames).map_err(SyncError::io(&self.cache.folder))?;
                Ok(Some(items))
            }
            Err(cause) => {
                self.discard(name, cause);
                Ok(None)
            }
        }
    }

    /// Checks a bundle against its name, and decrypts it if there is a key. `None` if it is damaged.
    fn unseal(&self, name: &str, stored: Vec<u8>) -> Result<Option<Vec<u8>>> {
        if checksum_in(name) != Some(&checksum(&stored)) {
            return Ok(None);
        }
        match &self.key {
            Some(key) => key.open(&stored, &self.remote.path_of(name)),
            None => Ok(Some(stored)),
        }
    }

    /// Skips a bundle that cannot be read at all, and has the next sync fetch it again.
    fn discard(&mut self, name: &str, cause: BundleError) {
        self.cache.remove(name);
        self.skip(name, cause);
    }

    fn skip(&mut self, name: &str, cause: BundleError) {
        let path = self.remote.path_of(name);
        if self.skipped.iter().all(|known| known.path != path) {
            self.skipped.push(Skipped { path, cause });
        }
    }
}

/// The checksum in a bundle's name. What other programs leave beside bundles, such as a copy under way, has none.
fn checksum_in(name: &str) -> Option<&str> {
    let (writer, file) = name.split_once('/')?;
    let (sum, ending) = file.split_once('.')?;
    let is_bundle = is_hex(writer, 16) && is_hex(sum, 32) && [PLAIN, ENCRYPTED].contains(&ending);
    if is_bundle { Some(sum) } else { None }
}
