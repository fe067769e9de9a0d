//! Finds the memory that an id names, in the store or in a journal.

use segue_history::{Result, View};
use segue_session::text::clean;

use crate::access::Access;
use crate::journal::{Extent, Journal};
use crate::storage::memory_store;
use crate::summary::automatic_checkpoint;
use crate::{Memory, MemoryError, MemoryId};

/// The shortest prefix that names a memory.
const MIN_PREFIX_BYTES: usize = 3;

/// How many ids an error offers.
const MAX_OFFERED: usize = 8;

/// The memory with this id, or the only one whose id begins so.
pub(crate) fn memory_with_id(access: Access<'_>, typed: &str) -> Result<Memory> {
    let prefix = typed.trim().to_ascii_lowercase();
    let store = memory_store(access.view)?;
    let missing = || MemoryError::NoSuchMemory(typed.to_owned()).into();
    if !MemoryId::may_begin_with(&prefix) || prefix.len() < MIN_PREFIX_BYTES {
        return Err(missing());
    }
    let mut found = match store {
        Some(store) => access.admit_all(store.memories_with_prefix(&prefix)?),
        None => Vec::new(),
    };
    if found.is_empty() {
        for journal in Journal::read_with_neighbours(access, Extent::Whole) {
            found.extend(journal.memories(access, |_| true)?);
        }
        found.extend(automatic_checkpoint(access)?);
        found.retain(|memory| memory.id.as_str().starts_with(&prefix));
    }
    if found.len() > 1 {
        let ids = found.iter().take(MAX_OFFERED).map(|memory| memory.id.to_string()).collect();
        return Err(MemoryError::Ambiguous { typed: typed.to_owned(), ids }.into());
    }
    found.pop().ok_or_else(missing)
}

/// What a stored memory says, if it is there and the caller may read it.
pub(crate) fn text_of_stored(view: &View, id: &MemoryId) -> Option<String> {
    let memory = view.store().ok()??.revisions(id).ok()?.memory()?;
    Some(clean(&Access::new(view).ok()?.admit(memory)?.text))
}
