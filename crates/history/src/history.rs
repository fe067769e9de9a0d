//! The history as one run may change it.

use std::sync::Arc;

use segue_config::Invocation;
use segue_session::text::counted;
use segue_store::{Error as StoreError, Store, retry_while_busy};

use crate::database::WRITER_TIMEOUT;
use crate::{Error, Limits, Result, Urgency, View, Visibility};

/// One run's access to the transcripts and the store. A function that only reads takes its [`View`].
pub struct History {
    view: View,
}

impl History {
    /// Nothing is opened until it is needed.
    pub fn new(mut invocation: Invocation, visibility: Visibility, urgency: Urgency) -> Self {
        invocation.environment.is_agent_waiting = urgency == Urgency::AgentWaiting;
        Self { view: View::new(invocation, visibility, urgency) }
    }

    /// With other bounds on what is done for the sake of other projects.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.view.catalog.limits = limits;
        self
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    /// The environment, folder, time and configuration of this run.
    pub fn invocation(&self) -> &Invocation {
        &self.view.invocation
    }

    /// The store, created if need be, for a write that can be left out. `None` if it cannot be written.
    pub fn store_to_refresh(&self) -> Result<Option<Arc<Store>>> {
        match self.view.database.open() {
            Ok(store) if store.is_writable() => Ok(Some(store)),
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            _ => Ok(None),
        }
    }

    /// The store, created if need be, for a command whose job is to write.
    pub fn store_to_write(&self) -> Result<Arc<Store>> {
        let database = &self.view.database;
        // It is busy while another process is repairing or creating it.
        let store = retry_while_busy(WRITER_TIMEOUT, || {
            let opened = database.open();
            if matches!(opened, Err(StoreError::Busy)) {
                database.close();
            }
            opened
        })?;
        store.set_timeout(WRITER_TIMEOUT)?;
        if !store.is_writable() {
            return Err(StoreError::ReadOnly.into());
        }
        // What is written next may bear on the catalog's rows, as forgetting does.
        self.save_catalog(&store)?;
        self.take_over_if_copied(&store)?;
        Ok(store)
    }

    /// Runs a use case, and once more if another process changed the store under it or it had to be repaired.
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
            Error::Store { cause, .. } => self.view.located(cause),
            other => other,
        })
    }

    /// Writes what this run has discovered in the agents' stores to the catalog.
    pub(crate) fn save_catalog(&self, store: &Arc<Store>) -> segue_store::Result<()> {
        self.view.catalog.if_begun(|discovery| discovery.save(store.clone())).unwrap_or(Ok(()))
    }

    fn repair(&self, fault: &str) {
        let View { database, invocation, .. } = &self.view;
        self.view.catalog.reset();
        if self.view.is_agent_waiting() {
            return database.give_up(format!("it is damaged ({fault})"));
        }
        database.close();
        match segue_store::recover(&database.folder, invocation.now) {
            Ok(None) => {}
            Ok(Some(recovery)) => invocation.warn(format!(
                "the store was damaged ({fault}), and has been set aside in {}. Recovered {} whole and {} in \
                 part, and {} of its memories; the rest is read again wherever its transcript still exists",
                recovery.set_aside.display(),
                counted(recovery.whole, "session"),
                recovery.in_part,
                recovery.memories
            )),
            Err(error) => database
                .give_up(format!("it is damaged ({fault}), and could not be repaired yet: {error}")),
        }
    }
}

impl Drop for History {
    /// Keeps what the run has discovered, if it has the store open and need not wait for it.
    fn drop(&mut self) {
        if let Some(store) = self.view.database.if_open().filter(|store| store.is_writable()) {
            // If this fails, the next run only has to discover it again.
            let _ = store.without_waiting(|| self.save_catalog(&store));
        }
    }
}
