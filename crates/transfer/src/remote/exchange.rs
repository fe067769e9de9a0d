//! One sync's dealings with a remote: reading its bundles, adding to them, and replacing those that must go.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

use foldhash::HashMap;
use segue_session::REDACTION_VERSION;

use crate::remote::bundle::{self, Draft, Entry, Fault, MAX_BYTES};
use crate::remote::ledger::{Bundle, Ledger, checksum, is_hex};
use crate::remote::storage::Listed;
use crate::remote::{Error, Holdings, Item, Key, Position, Remote, Result};

const PLAIN: &str = "bundle";
const ENCRYPTED: &str = "bundle.age";

/// A machine joins its small bundles once it has this many, which keeps the listing short.
const SMALL_BYTES: u64 = 1 << 20;
const MAX_SMALL: usize = 32;

pub(crate) struct Exchange {
    remote: Remote,
    key: Option<Key>,
    ledger: Ledger,
    /// Those that were listed, by name, and then those that were added. None moves, since positions point here.
    bundles: Vec<Bundle>,
    /// The frames of the bundles that were fetched. It has no name, so a kill leaves nothing behind.
    spool: File,
    /// Where each of a bundle's frames starts in the spool. `None` if the bundle could not be had.
    spooled: HashMap<String, Option<Vec<u64>>>,
    draft: Draft,
    /// Copies of bundles that other programs have made, or are making.
    strays: Vec<String>,
    pub was_empty: bool,
    pub skipped: Vec<Skipped>,
    pub bytes_sent: u64,
    pub bytes_received: u64,
}

pub(crate) struct Skipped {
    pub bundle: String,
    pub fault: Fault,
}

impl Exchange {
    /// `folder` is this machine's, for what it has seen of any remote.
    pub(crate) fn open(remote: Remote, key: Option<Key>, folder: &Path) -> Result<Self> {
        let ledger =
            Ledger::open(folder, &remote.to_string(), key.as_ref().map_or(&[][..], Key::public))?;
        Ok(Self {
            spool: tempfile::tempfile_in(folder).map_err(Error::io(folder))?,
            remote,
            key,
            ledger,
            bundles: Vec::new(),
            spooled: HashMap::default(),
            draft: Draft::default(),
            strays: Vec::new(),
            was_empty: false,
            skipped: Vec::new(),
            bytes_sent: 0,
            bytes_received: 0,
        })
    }

    /// Lists the remote, and fetches the bundles that are new. `progress` gets the bytes of each, and of all.
    ///
    /// Unless it is to be begun `afresh`, one that had bundles and has none is taken for a drive that is not mounted.
    pub(crate) fn survey(
        &mut self,
        afresh: bool,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<()> {
        let (listed, strays): (Vec<_>, Vec<_>) =
            self.remote.list()?.into_iter().partition(|file| parts(&file.name).is_some());
        self.strays =
            strays.into_iter().map(|file| file.name).filter(|name| name.contains(PLAIN)).collect();
        if let Some(odd) =
            listed.iter().find(|file| file.name.ends_with(ENCRYPTED) != self.key.is_some())
        {
            let odd = self.remote.path_of(&odd.name);
            return Err(if self.key.is_some() {
                Error::NotEncrypted(odd)
            } else {
                Error::NeedsKey(odd)
            });
        }
        match listed.is_empty() {
            true if self.ledger.is_used() && !afresh => {
                return Err(Error::Emptied(self.remote.to_string()));
            }
            true => self.was_empty = true,
            false => self.ledger.mark_used()?,
        }
        let known = |file: &Listed| {
            self.ledger
                .get(&file.name)
                .filter(|known| (known.bytes, &known.tag) == (file.bytes, &file.tag))
        };
        let listed = Vec::from_iter(listed.into_iter().map(|file| (known(&file), file)));
        let total =
            listed.iter().filter(|(known, _)| known.is_none()).map(|(_, file)| file.bytes).sum();
        for (known, Listed { name, bytes, tag }) in listed {
            if let Some(known) = known {
                self.bundles.push(known);
                continue;
            }
            if let Some(entries) = self.fetch(&name, bytes)? {
                let bundle = Bundle { name, tag, bytes, entries };
                self.ledger.keep(&bundle)?;
                self.bundles.push(bundle);
            }
            progress(bytes, total);
        }
        self.ledger.keep_only(&self.bundles);
        Ok(())
    }

    pub(crate) fn holdings(&self) -> Holdings {
        Holdings::of(self.bundles.iter().map(|bundle| &*bundle.entries))
    }

    /// Whether nothing has gone from this machine to the remote yet, or the remote has been emptied.
    pub(crate) fn is_new(&self) -> bool {
        !self.ledger.has_told() || self.was_empty
    }

    /// Of its frame.
    pub(crate) fn bytes(&self, position: Position) -> u64 {
        self.bundles[position.bundle].entries[position.entry].bytes.into()
    }

    /// `None` if its bundle is gone or is among the skipped.
    pub(crate) fn payload(&mut self, position: Position) -> Result<Option<Vec<u8>>> {
        let payload = self.frame(position)?.map(|frame| bundle::payload(&frame));
        Ok(payload.and_then(|payload| payload.map_err(|fault| self.refuse(position, fault)).ok()))
    }

    /// For a payload that makes no sense.
    pub(crate) fn refuse(&mut self, position: Position, fault: Fault) {
        self.skip(&self.bundles[position.bundle].name.clone(), fault);
    }

    /// It is on the remote after the next [`flush`](Self::flush), at the latest.
    pub(crate) fn add(&mut self, item: Item, payload: &[u8]) -> Result<()> {
        self.draft.add(item, payload)?;
        if self.draft.is_full() { self.flush() } else { Ok(()) }
    }

    pub(crate) fn flush(&mut self) -> Result<()> {
        if self.draft.is_empty() {
            return Ok(());
        }
        let (entries, plain) = std::mem::take(&mut self.draft).finish();
        let (sealed, ending) = match &self.key {
            Some(key) => (key.seal(&plain), ENCRYPTED),
            None => (plain, PLAIN),
        };
        let (name, bytes) =
            (format!("{}/{}.{ending}", self.ledger.writer, checksum(&sealed)), sealed.len() as u64);
        let bundle = Bundle { tag: self.remote.put(&name, sealed)?, name, bytes, entries };
        self.bytes_sent += bytes;
        self.spooled.remove(&bundle.name);
        self.ledger.keep(&bundle).and_then(|()| self.ledger.mark_told())?;
        self.bundles.push(bundle);
        Ok(())
    }

    /// Replaces each bundle that holds what was forgotten, or text that has been redacted better since, whoever
    /// wrote it. This machine's own are also replaced when they are many or mostly outdated.
    ///
    /// Returns those that had to go and could not be read.
    pub(crate) fn tidy(&mut self) -> Result<Vec<String>> {
        self.flush()?;
        self.remote.sweep(&self.ledger.writer);
        let holdings = self.holdings();
        let needed = holdings.needed();
        let must_go = |position: Position, entry: &Entry| {
            holdings.is_forgotten(&entry.item)
                || (entry.redaction < REDACTION_VERSION.into() && !needed.contains(&position))
        };
        let is_own = |bundle: &Bundle| bundle.name.starts_with(&self.ledger.writer);
        let is_small = |bundle: &Bundle| is_own(bundle) && bundle.bytes < SMALL_BYTES;
        let has_many = self.bundles.iter().filter(|bundle| is_small(bundle)).count() >= MAX_SMALL;
        let mut going = Vec::new();
        for (index, bundle) in self.bundles.iter().enumerate() {
            let positions =
                (0..).map(|entry| Position { bundle: index, entry }).zip(&bundle.entries);
            let is_urgent = positions.clone().any(|(position, entry)| must_go(position, entry));
            // Another machine's may hold the start of something that it is still sending.
            let kept = Vec::from_iter(positions.filter_map(|(position, entry)| {
                (!must_go(position, entry) && (needed.contains(&position) || !is_own(bundle)))
                    .then_some(position)
            }));
            let kept_bytes: u64 = kept.iter().map(|position| self.bytes(*position)).sum();
            let is_wasteful = is_own(bundle) && bundle.bytes > 2 * kept_bytes + SMALL_BYTES;
            if is_urgent || is_wasteful || (has_many && is_small(bundle)) {
                going.push((bundle.name.clone(), kept, is_urgent));
            }
        }
        let (first_new, mut replaced, mut left) = (self.bundles.len(), Vec::new(), Vec::new());
        for (name, kept, is_urgent) in going {
            match self.copy(&kept)? {
                true => replaced.push(name),
                false => left.extend(is_urgent.then(|| self.remote.path_of(&name))),
            }
        }
        self.flush()?;
        for name in replaced
            .iter()
            .filter(|name| self.bundles[first_new..].iter().all(|new| new.name != **name))
        {
            self.remote.delete(name)?;
            self.ledger.remove(name);
        }
        Ok(left)
    }

    /// The files whose contents are not known.
    pub(crate) fn unread(&self) -> impl Iterator<Item = String> {
        let skipped = self.skipped.iter().map(|skipped| skipped.bundle.clone());
        skipped.chain(self.strays.iter().map(|name| self.remote.path_of(name)))
    }

    /// False if their bundle could not be had.
    fn copy(&mut self, positions: &[Position]) -> Result<bool> {
        for position in positions {
            let Some(frame) = self.frame(*position)? else { return Ok(false) };
            self.draft.copy(self.bundles[position.bundle].entries[position.entry].clone(), &frame);
            if self.draft.is_full() {
                self.flush()?;
            }
        }
        Ok(true)
    }

    fn frame(&mut self, position: Position) -> Result<Option<Vec<u8>>> {
        let Bundle { name, bytes, .. } = &self.bundles[position.bundle];
        let (name, bytes) = (name.clone(), *bytes);
        if !self.spooled.contains_key(&name) {
            self.fetch(&name, bytes)?;
        }
        let Some(start) =
            self.spooled[&name].as_ref().and_then(|starts| starts.get(position.entry))
        else {
            return Ok(None);
        };
        let mut frame = vec![0; self.bytes(position) as usize];
        let read = self
            .spool
            .seek(SeekFrom::Start(*start))
            .and_then(|_| self.spool.read_exact(&mut frame));
        read.map(|()| Some(frame)).map_err(Error::io(&self.ledger.folder))
    }

    /// `None` if it is skipped, or if another machine has replaced it since the listing.
    fn fetch(&mut self, name: &str, bytes: u64) -> Result<Option<Vec<Entry>>> {
        self.spooled.insert(name.into(), None);
        let stored = match bytes {
            ..=MAX_BYTES => self.remote.get(name)?.map(Ok),
            _ => Some(Err(Fault::TooLarge)),
        };
        let Some(stored) = stored else { return Ok(None) };
        self.bytes_received += stored.as_ref().map_or(0, |stored| stored.len() as u64);
        let is_whole = |stored: &[u8]| parts(name).is_some_and(|(_, sum)| sum == checksum(stored));
        let plain = match (stored, &self.key) {
            (Ok(stored), _) if !is_whole(&stored) => Err(Fault::Damaged),
            (Ok(stored), Some(key)) => {
                key.open(&stored, &self.remote.path_of(name))?.ok_or(Fault::Damaged)
            }
            (stored, _) => stored,
        };
        let (entries, frames) =
            match plain.as_deref().map_err(|fault| *fault).and_then(bundle::parse) {
                Ok(parsed) => parsed,
                Err(fault) => {
                    self.ledger.remove(name);
                    self.skip(name, fault);
                    return Ok(None);
                }
            };
        let end = self
            .spool
            .seek(SeekFrom::End(0))
            .and_then(|end| self.spool.write_all(frames).map(|()| end));
        let starts =
            entries.iter().scan(end.map_err(Error::io(&self.ledger.folder))?, |next, entry| {
                Some(std::mem::replace(next, *next + u64::from(entry.bytes)))
            });
        self.spooled.insert(name.into(), Some(starts.collect()));
        Ok(Some(entries))
    }

    fn skip(&mut self, name: &str, fault: Fault) {
        let bundle = self.remote.path_of(name);
        if self.skipped.iter().all(|known| known.bundle != bundle) {
            self.skipped.push(Skipped { bundle, fault });
        }
    }
}

/// A bundle's writer and checksum. What other programs leave beside it, such as a copy under way, has none.
fn parts(name: &str) -> Option<(&str, &str)> {
    let (writer, file) = name.split_once('/')?;
    let (sum, ending) = file.split_once('.')?;
    (is_hex(writer, 16) && is_hex(sum, 32) && [PLAIN, ENCRYPTED].contains(&ending))
        .then_some((writer, sum))
}
