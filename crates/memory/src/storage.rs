//! Opens the store for the use cases of this crate.

use std::sync::Arc;

use segue_history::{Error, History, Result, View};
use segue_store::{Error as StoreError, Store};

use crate::MemoryError;
use crate::access::Access;

/// The store to read, for a command that would mislead if it answered as though there were no memories.
pub(crate) fn memory_store(view: &View) -> Result<Option<Arc<Store>>> {
    view.refuse_newer_store()?;
    let Some(store) = view.store()? else { return Ok(None) };
    // If the store takes no write now, what is there is still read, and redacted on its way out.
    if store.is_writable()
        && !view.is_agent_waiting()
        && let Err(error @ StoreError::Damaged(_)) = store.redo_memories()
    {
        return Err(error.into());
    }
    Ok(Some(store))
}

/// Runs a use case that reads memories or workspaces, and again if the store had to be repaired.
pub(crate) fn reading<T>(history: &History, work: impl Fn(Access<'_>) -> Result<T>) -> Result<T> {
    history.with_store(|| {
        history.view().refuse_newer_store()?;
        work(Access::new(history.view())?)
    })
}

/// Runs a use case that changes memories or workspaces, and again if the store had to be repaired.
pub(crate) fn writing<T>(
    history: &History,
    work: impl Fn(Access<'_>, &Store) -> Result<T>,
) -> Result<T> {
    let view = history.view();
    let done = history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        work(Access::new(view)?, &store)
    });
    match done {
        Err(Error::Store { cause: StoreError::ReadOnly, .. }) if Access::may_be_sandboxed(view) => {
            Err(MemoryError::ReadOnly(view.folder().0.clone()).into())
        }
        done => done,
    }
}
