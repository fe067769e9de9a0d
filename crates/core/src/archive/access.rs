//! Opens the store when it is first needed, and does without it when it cannot be had.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use segue_session::SessionName;
use segue_session::text::counted;
use segue_store::{Error as StoreError, Folder, Store};

use crate::{Error, Face, Result, Segue};

/// How long a command that only came to read waits for its turn to write.
const READER_TIMEOUT: Duration = Duration::from_millis(50);

/// How long a hook waits for another process that is creating the store.
const HOOK_OPEN_TIMEOUT: Duration = Duration::from_millis(150);

/// How long `scan` and `forget` do.
pub(crate) const WRITER_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct Access {
    pub(crate) folder: Folder,
    /// `None` until it has been tried.
    opened: RefCell<Option<segue_store::Result<Arc<Store>>>>,
}

impl Access {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder: Folder(folder), opened: RefCell::default() }
    }

    fn open(&self, face: Face) -> segue_store::Result<Arc<Store>> {
        let open = || {
            let store = match face {
                Face::Hook => Store::open_within(&self.folder, HOOK_OPEN_TIMEOUT)?,
                _ => Store::open(&self.folder)?,
            };
            store.set_timeout(READER_TIMEOUT)?;
            Ok(Arc::new(store))
        };
        self.opened.borrow_mut().get_or_insert_with(open).clone()
    }
}

impl Drop for Access {
    fn drop(&mut self) {
        if let Some(Ok(store)) = self.opened.take() {
            // If this fails, the next process only takes a little longer to start.
            let _ = store.checkpoint();
        }
    }
}

impl Segue {
    /// The store, if there is one that can be read.
    pub(crate) fn store(&self) -> Result<Option<Arc<Store>>> {
        if !self.access.folder.has_database() {
            return Ok(None);
        }
        match self.access.open(self.face) {
            Ok(store) => Ok(Some(store)),
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            Err(error) => {
                self.warn(format!("{}; only transcripts were read", self.located(error)));
                Ok(None)
            }
        }
    }

    /// The store, created if need be, unless it cannot be written.
    pub(crate) fn store_to_refresh(&self) -> Result<Option<Arc<Store>>> {
        match self.access.open(self.face) {
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            opened => Ok(opened.ok().filter(|store| store.is_writable())),
        }
    }

    /// For a command whose job is to write.
    pub(crate) fn store_to_write(&self) -> Result<Arc<Store>> {
        let give_up = std::time::Instant::now() + WRITER_TIMEOUT;
        // Another process is mending or creating it.
        while matches!(self.access.open(self.face), Err(StoreError::Busy))
            && std::time::Instant::now() < give_up
        {
            self.access.opened.take();
            std::thread::sleep(READER_TIMEOUT);
        }
        let store = self.access.open(self.face)?;
        store.set_timeout(WRITER_TIMEOUT)?;
        if store.is_writable() { Ok(store) } else { Err(StoreError::ReadOnly.into()) }
    }

    /// For a command that would mislead if it answered without the store.
    pub(crate) fn refuse_newer_store(&self) -> Result<()> {
        match self.access.folder.has_database().then(|| self.access.open(self.face)) {
            Some(Err(error @ StoreError::Newer(_))) => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub(crate) fn forgotten(&self) -> Result<HashSet<SessionName>> {
        match self.store()? {
            Some(store) => Ok(store.forgotten()?),
            None => Ok(self.access.folder.forgotten_names().into_iter().collect()),
        }
    }

    /// Runs a use case, and again if the store had to be mended or changed under it.
    pub(crate) fn with_store<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let done = match work() {
            Err(Error::Store { cause: StoreError::WriteConflict, .. }) => work(),
            Err(Error::Store { cause: StoreError::Damaged(fault), .. }) => {
                self.repair(&fault);
                work()
            }
            done => done,
        };
        done.map_err(|error| match error {
            Error::Store { cause, .. } => self.located(cause),
            other => other,
        })
    }

    fn repair(&self, fault: &str) {
        if self.face == Face::Hook {
            let cause = StoreError::Other(format!("it is damaged ({fault})"));
            return drop(self.access.opened.replace(Some(Err(cause))));
        }
        self.access.opened.take();
        match segue_store::recover(&self.access.folder, self.now) {
            Ok(None) => {}
            Ok(Some(recovery)) => self.warn(format!(
                "the store was damaged ({fault}), and has been set aside in {}. Recovered {} whole and {} in \
                 part, and {} of its memories; the rest is read again wherever its transcript still exists",
                recovery.set_aside.display(),
                counted(recovery.whole, "session"),
                recovery.in_part, recovery.memories )),
            Err(error) => {
                let cause = format!("it is damaged ({fault}), and could not be mended yet: {error}");
                self.access.opened.replace(Some(Err(StoreError::Other(cause))));
            }
        }
    }

    pub(crate) fn located(&self, cause: StoreError) -> Error {
        Error::Store { folder: Some(self.access.folder.0.clone()), cause }
    }
}
