//! Opens the store when it is first needed, and does without it when it cannot be had.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use foldhash::HashSet;
use segue_session::SessionName;
use segue_session::text::counted;
use segue_store::{Error as StoreError, Folder, Store};

use crate::History;
use crate::Urgency;
use crate::View;
use crate::{Error, Result};

/// How long a command that only came to read waits for its turn to write.
const READER_TIMEOUT: Duration = Duration::from_millis(50);

/// How long a hook waits for another process that is creating the store.
const HOOK_OPEN_TIMEOUT: Duration = Duration::from_millis(150);

/// How long `scan` and `forget` do.
pub const WRITER_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Access {
    pub folder: Folder,
    /// `None` until it has been tried.
    opened: RefCell<Option<segue_store::Result<Arc<Store>>>>,
}

impl Access {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder: Folder(folder), opened: RefCell::default() }
    }

    fn open(&self, urgency: Urgency) -> segue_store::Result<Arc<Store>> {
        let open = || {
            let store = match urgency {
                Urgency::AgentWaiting => Store::open_within(&self.folder, HOOK_OPEN_TIMEOUT)?,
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

impl History {
    /// The store, created if need be, unless it cannot be written.
    pub fn store_to_refresh(&self) -> Result<Option<Arc<Store>>> {
        match self.view().access.open(self.view().urgency) {
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            opened => Ok(opened.ok().filter(|store| store.is_writable())),
        }
    }

    /// For a command whose job is to write.
    pub fn store_to_write(&self) -> Result<Arc<Store>> {
        let give_up = std::time::Instant::now() + WRITER_TIMEOUT;
        // Another process is mending or creating it.
        while matches!(self.view().access.open(self.view().urgency), Err(StoreError::Busy))
            && std::time::Instant::now() < give_up
        {
            self.view().access.opened.take();
            std::thread::sleep(READER_TIMEOUT);
        }
        let store = self.view().access.open(self.view().urgency)?;
        store.set_timeout(WRITER_TIMEOUT)?;
        if store.is_writable() { Ok(store) } else { Err(StoreError::ReadOnly.into()) }
    }

    /// Runs a use case, and again if the store had to be mended or changed under it.
    pub fn with_store<T>(&self, work: impl Fn() -> Result<T>) -> Result<T> {
        let done = match work() {
            Err(Error::Store { cause: StoreError::WriteConflict, .. }) => work(),
            Err(Error::Store { cause: StoreError::Damaged(fault), .. }) => {
                self.repair(&fault);
                work()
            }
            done => done,
        };
        done.map_err(|error| match error {
            Error::Store { cause, .. } => self.view().located(cause),
            other => other,
        })
    }

    fn repair(&self, fault: &str) {
        if self.view().is_agent_waiting() {
            let cause = StoreError::Other(format!("it is damaged ({fault})"));
            return drop(self.view().access.opened.replace(Some(Err(cause))));
        }
        self.view().access.opened.take();
        match segue_store::recover(&self.view().folder(), self.view().invocation.now) {
            Ok(None) => {}
            Ok(Some(recovery)) => self.view().invocation.warn(format!(
                "the store was damaged ({fault}), and has been set aside in {}. Recovered {} whole and {} in \
                 part, and {} of its memories; the rest is read again wherever its transcript still exists",
                recovery.set_aside.display(),
                counted(recovery.whole, "session"),
                recovery.in_part, recovery.memories )),
            Err(error) => {
                let cause = format!("it is damaged ({fault}), and could not be mended yet: {error}");
                self.view().access.opened.replace(Some(Err(StoreError::Other(cause))));
            }
        }
    }
}

impl View {
    /// The store, if there is one that can be read.
    pub fn store(&self) -> Result<Option<Arc<Store>>> {
        if !self.folder().has_database() {
            return Ok(None);
        }
        match self.access.open(self.urgency) {
            Ok(store) => Ok(Some(store)),
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            Err(error) => {
                self.invocation
                    .warn(format!("{}; only transcripts were read", self.located(error)));
                Ok(None)
            }
        }
    }

    /// For a command that would mislead if it answered without the store.
    pub fn refuse_newer_store(&self) -> Result<()> {
        match self.folder().has_database().then(|| self.access.open(self.urgency)) {
            Some(Err(error @ StoreError::Newer(_))) => Err(error.into()),
            _ => Ok(()),
        }
    }

    pub fn forgotten(&self) -> Result<HashSet<SessionName>> {
        match self.store()? {
            Some(store) => Ok(store.forgotten()?),
            None => Ok(self.folder().forgotten_names().into_iter().collect()),
        }
    }

    pub fn located(&self, cause: StoreError) -> Error {
        Error::Store { folder: Some(self.folder().0.clone()), cause }
    }
}
