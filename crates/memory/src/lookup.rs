//! Records, finds and curates memories: those in the store, and those shared in the journal.

use std::sync::Arc;

use crate::MemoryAccess;
use crate::{Memory, MemoryId, Named, Status};
use segue_store::{Error as StoreError, Store};

use crate::MemoryError;
use crate::journal::Extent;
use crate::journal::read::journals_memories;
use crate::summary::automatic_checkpoint;
use segue_history::History;
use segue_history::View;
use segue_history::choices::unknown;
use segue_history::{Error, Result};

/// The value with this name, or else an error that offers them all.
pub fn named<T: Named>(what: &'static str, typed: &str) -> Result<T> {
    T::named(typed).ok_or_else(|| unknown(what, typed, T::ALL.iter().map(|value| value.name())))
}

/// For a filter: with no names, the active and the proposed, and `all` stands for every one.
pub fn statuses(typed: &[String]) -> Result<Vec<Status>> {
    match typed {
        [] => Ok(vec![Status::Active, Status::Proposed]),
        _ if typed.iter().any(|name| name.eq_ignore_ascii_case("all")) => Ok(Vec::new()),
        _ => typed.iter().map(|name| named("status", name)).collect(),
    }
}

/// The store, for a command that would mislead if it answered as though there were no memories.
pub fn memory_store(view: &View) -> Result<Option<Arc<Store>>> {
    view.refuse_newer_store()?;
    let store = view.store()?;
    if let Some(store) =
        store.as_ref().filter(|store| store.is_writable() && !view.is_agent_waiting())
    {
        // If the store takes no write now, what is there is still read, and redacted on its way out.
        if let Err(error @ StoreError::Damaged(_)) = store.redo_memories() {
            return Err(error.into());
        }
    }
    Ok(store)
}

/// Runs a use case that changes memories or workspaces.
pub fn with_memories<T>(history: &History, work: impl Fn(&Store) -> Result<T>) -> Result<T> {
    let view = history.view();
    let done = history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        work(&store)
    });
    done.map_err(|error| match error {
        Error::Store { cause: StoreError::ReadOnly, .. } if !view.is_confined() => {
            MemoryError::ReadOnly(view.folder().0.clone()).into()
        }
        other => other,
    })
}

/// Whether an argument of `verify` is a memory's id rather than a saved handoff's path.
pub fn names_memory(view: &View, typed: &std::path::Path) -> bool {
    !view.invocation.path(typed).exists() && typed.to_str().is_some_and(MemoryId::may_begin_with)
}

/// The memory with this id, or the only one whose id begins so.
pub(crate) fn memory_with_id(view: &View, typed: &str) -> Result<Memory> {
    const MAX_NAMED: u32 = 8;
    let (start, store, reach) =
        (typed.trim().to_ascii_lowercase(), memory_store(view)?, view.scope()?.clone());
    let missing = || Error::from(MemoryError::NoSuchMemory(typed.to_owned()));
    if !MemoryId::may_begin_with(&start) || start.len() < 3 {
        return Err(missing());
    }
    let mut found = store
        .as_ref()
        .map(|store| store.memories_from(&start, MAX_NAMED))
        .transpose()?
        .unwrap_or_default();
    found.retain(|memory| {
        !view.invocation.config.exclude.cover_checkout(&memory.project)
            && (!view.is_confined() || reach.sees(memory))
    });
    if found.is_empty() {
        for project in
            [&reach.here].into_iter().chain(reach.neighbours.iter().map(|other| &other.checkout))
        {
            let journal = crate::journal::read::journal(view, project, Extent::Whole);
            found.extend(journals_memories(view, &journal, |_| true)?);
        }
        found.extend(automatic_checkpoint(view, &reach.here)?);
        found.retain(|memory| memory.id.as_str().starts_with(&start));
    }
    if found.len() > 1 {
        let ids =
            found.iter().take(MAX_NAMED as usize).map(|memory| memory.id.to_string()).collect();
        return Err(MemoryError::Ambiguous { typed: typed.to_owned(), ids }.into());
    }
    found.pop().ok_or_else(missing)
}

/// For a name that has to be kept as it is, and so cannot be redacted.
pub(crate) fn refuse_secret(name: &str) -> segue_history::Result<()> {
    match segue_session::redact(name) {
        redacted if redacted == name => Ok(()),
        redacted => Err(segue_history::Error::usage(
            format!("the name {redacted} seems to hold a secret"),
            "Use another.",
        )),
    }
}
