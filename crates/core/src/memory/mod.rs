//! Records, finds and curates memories: those in the store, and those shared in the journal.

mod anchors;
mod conflicts;
mod curate;
mod distill;
mod error;
mod freshness;
mod list;
mod proposals;
mod recall;
mod recollect;
mod remember;
mod shown;
mod suggest;
mod summary;
mod told;

use std::sync::Arc;

use segue_memory::{Memory, MemoryId, Named, Status};
use segue_store::{Error as StoreError, Store};

pub use conflicts::{Conflict, Conflicts};
pub use curate::{Curated, Curation, PruneRequest};
pub use distill::{DistillRequest, Distilled};
pub use error::MemoryError;
pub(crate) use error::{checked, checked_if_any};
pub(crate) use freshness::Judge;
pub use list::{MemoryDetails, MemoryFilter, MemoryList, MemoryStats};
pub(crate) use recall::{Nearby, Recalled};
pub(crate) use recollect::Wanted;
pub use remember::{Draft, Remembered};
pub use shown::ShownMemory;
pub(crate) use told::{TOLD_OF_MEMORY, told_key};

use crate::journal::Extent;
use crate::{Error, Face, Result, Segue, choices};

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

pub(crate) fn unknown(
    what: &'static str,
    typed: &str,
    all: impl IntoIterator<Item = impl Into<String>>,
) -> Error {
    let plural = if what == "status" { "statuses".into() } else { format!("{what}s") };
    MemoryError::Unknown {
        what,
        typed: typed.to_owned(),
        choices: choices::offer(&plural, typed, all),
    }
    .into()
}

impl Segue {
    /// The store, for a command that would mislead if it answered as though there were no memories.
    pub(crate) fn memory_store(&self) -> Result<Option<Arc<Store>>> {
        self.refuse_newer_store()?;
        let store = self.store()?;
        if let Some(store) =
            store.as_ref().filter(|store| store.is_writable() && self.face != Face::Hook)
        {
            // If the store takes no write now, what is there is still read, and redacted on its way out.
            if let Err(error @ StoreError::Damaged(_)) = store.redo_memories() {
                return Err(error.into());
            }
        }
        Ok(store)
    }

    /// Runs a use case that changes memories or workspaces.
    pub(crate) fn with_memories<T>(&self, work: impl Fn(&Store) -> Result<T>) -> Result<T> {
        let done = self.with_store(|| {
            let store = self.store_to_write()?;
            store.redo_memories()?;
            work(&store)
        });
        done.map_err(|error| match error {
            Error::Store { cause: StoreError::ReadOnly, .. } if self.face == Face::Command => {
                MemoryError::ReadOnly(self.access.folder.0.clone()).into()
            }
            other => other,
        })
    }

    /// Whether an argument of `verify` is a memory's id rather than a saved handoff's path.
    pub fn names_memory(&self, typed: &std::path::Path) -> bool {
        !self.path(typed).exists() && typed.to_str().is_some_and(MemoryId::may_begin_with)
    }

    /// The memory with this id, or the only one whose id begins so.
    pub(crate) fn memory_with_id(&self, typed: &str) -> Result<Memory> {
        const MAX_NAMED: u32 = 8;
        let (start, store, reach) =
            (typed.trim().to_ascii_lowercase(), self.memory_store()?, self.reach()?);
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
            !self.config.exclude.cover_checkout(&memory.project)
                && (self.face == Face::Command || reach.sees(memory))
        });
        if found.is_empty() {
            for project in [&reach.here]
                .into_iter()
                .chain(reach.neighbours.iter().map(|other| &other.checkout))
            {
                let journal = self.journal(project, Extent::Whole);
                found.extend(self.journals_memories(&journal, |_| true)?);
            }
            found.extend(self.automatic_checkpoint(&reach.here)?);
            found.retain(|memory| memory.id.as_str().starts_with(&start));
        }
        if found.len() > 1 {
            let ids =
                found.iter().take(MAX_NAMED as usize).map(|memory| memory.id.to_string()).collect();
            return Err(MemoryError::Ambiguous { typed: typed.to_owned(), ids }.into());
        }
        found.pop().ok_or_else(missing)
    }
}

/// For a name that has to be kept as it is, and so cannot be redacted.
pub(crate) fn refuse_secret(name: &str) -> crate::Result<()> {
    match segue_session::redact(name) {
        redacted if redacted == name => Ok(()),
        redacted => Err(crate::Error::usage(
            format!("the name {redacted} seems to hold a secret"),
            "Use another.",
        )),
    }
}
