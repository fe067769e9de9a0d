//! Which memories a session has been told of, and which of those are no longer as it heard them.
//!
//! The store keeps a key for each thing that a session was told. A memory's has three fields: 32 bits of its
//! id's hash, 16 bits of its state, and [`TOLD_OF_MEMORY`].

use segue_history::{Result, View};
use segue_session::hash;

use super::item::BriefItem;
use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::{Memory, MemoryId, Status};

/// The bits that are set in the key of every memory, so that a compaction can take them all back.
pub const TOLD_OF_MEMORY: u64 = 0xffff;

/// The bits of a key that say which memory it is of.
const ID_BITS: u64 = u64::MAX << 32;

impl BriefItem {
    /// The key that says that a session was told of the memory as it stands now.
    pub fn told_key(&self) -> u64 {
        hash(&self.id) & ID_BITS | self.state & !ID_BITS | TOLD_OF_MEMORY
    }
}

/// Whether a session was told of a memory, in whatever state.
fn has_heard_of(id: &MemoryId, told: &[u64]) -> bool {
    let wanted = hash(id) & ID_BITS | TOLD_OF_MEMORY;
    told.iter().any(|key| key & (ID_BITS | TOLD_OF_MEMORY) == wanted)
}

/// The memories that were reworded, withdrawn or outgrown since a session heard them, each with any successor.
pub fn corrections(view: &View, told: &[u64]) -> Result<Vec<BriefItem>> {
    if told.is_empty() {
        return Ok(Vec::new());
    }
    let Some(store) = view.store()? else { return Ok(Vec::new()) };
    let access = Access::new(view)?;
    let mut heard = Vec::new();
    for scope_id in access.searched_scope_ids(&store, false)? {
        heard.extend(store.memory_ids(scope_id)?.into_iter().filter(|id| has_heard_of(id, told)));
    }
    heard.sort();

    let mut checker = FreshnessChecker::new(view);
    let mut item_of = |memory: &Memory| {
        let project = access.scope.neighbour(&memory.project).map(|neighbour| &*neighbour.name);
        BriefItem::new(memory, &checker.verdict(memory), project, view.invocation.now)
    };
    let mut items = Vec::new();
    for id in &heard {
        let Some(memory) = store.memory(id)?.and_then(|memory| access.admit_told(memory)) else {
            continue;
        };
        let item = item_of(&memory);
        if told.contains(&item.told_key()) {
            continue;
        }
        items.push(item.into_correction(&memory));
        if let Some(id) = &memory.superseded_by
            && !has_heard_of(id, told)
            && let Some(successor) = store.memory(id)?.and_then(|memory| access.admit(memory))
            && successor.status == Status::Active
            && access.concerns(&successor)
        {
            items.push(item_of(&successor));
        }
    }
    Ok(items)
}
