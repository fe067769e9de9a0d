//! Opens the store when it is first needed, and remembers how that went.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use segue_store::{Error, Folder, Result, Store};

use crate::Urgency;

/// Lock timeout for commands that write only to save later work.
const READER_TIMEOUT: Duration = Duration::from_millis(50);

/// Lock timeout for commands that must write, such as `scan` and `forget`.
pub const WRITER_TIMEOUT: Duration = Duration::from_secs(30);

/// How long a hook waits for another process that is creating the store.
const HOOK_OPEN_TIMEOUT: Duration = Duration::from_millis(150);

/// One run's connection to the store.
pub(crate) struct Database {
    pub(crate) folder: Folder,
    urgency: Urgency,
    /// `None` until it has been tried.
    opened: RefCell<Option<Result<Arc<Store>>>>,
    /// Holds what the store would not take, or is not to keep.
    in_memory: OnceCell<Arc<Store>>,
}

impl Database {
    pub(crate) fn new(folder: PathBuf, urgency: Urgency) -> Self {
        Self {
            folder: Folder(folder),
            urgency,
            opened: RefCell::default(),
            in_memory: OnceCell::new(),
        }
    }

    /// The store, which is created if there is none.
    pub(crate) fn open(&self) -> Result<Arc<Store>> {
        let open = || {
            let store = match self.urgency {
                Urgency::AgentWaiting => Store::open_within(&self.folder, HOOK_OPEN_TIMEOUT)?,
                Urgency::Normal => Store::open(&self.folder)?,
            };
            store.set_timeout(READER_TIMEOUT)?;
            Ok(Arc::new(store))
        };
        self.opened.borrow_mut().get_or_insert_with(open).clone()
    }

    /// The store, if this run has opened it.
    pub(crate) fn if_open(&self) -> Option<Arc<Store>> {
        self.opened.borrow().clone()?.ok()
    }

    /// Lets go of the store, so that the next [`open`](Self::open) tries again.
    pub(crate) fn close(&self) {
        self.opened.take();
    }

    /// Makes every later [`open`](Self::open) fail for this reason.
    pub(crate) fn give_up(&self, reason: String) {
        self.opened.replace(Some(Err(Error::Other(reason))));
    }

    /// The store in memory, if this run has made one.
    pub(crate) fn in_memory(&self) -> Option<Arc<Store>> {
        self.in_memory.get().cloned()
    }

    pub(crate) fn open_in_memory(&self) -> Result<Arc<Store>> {
        if let Some(store) = self.in_memory() {
            return Ok(store);
        }
        let store = Arc::new(Store::scratch()?);
        Ok(self.in_memory.get_or_init(|| store).clone())
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if let Some(Ok(store)) = self.opened.take() {
            // If this fails, the next process only takes a little longer to start.
            let _ = store.checkpoint();
        }
    }
}
