//! Which memories a session has been told of, and which of those are no longer as it heard them.

use crate::MemoryAccess;
use crate::brief::items::Item;
use crate::{Memory, MemoryId, Status};
use segue_repo::Checkout;
use segue_session::hash;

use crate::Judge;
use segue_history::History;
use segue_history::Result;

/// Set in each key of a memory, so that a compaction can take them all back.
pub const TOLD_OF_MEMORY: u64 = 0xffff;

/// The bits of a key that say which memory it was. The others say how that stood.
const WHICH: u64 = u64::MAX << 32;

/// Says that a session was told of a memory as it stands now.
pub fn told_key(item: &Item) -> u64 {
    hash(&item.id) & WHICH | item.state & !WHICH | TOLD_OF_MEMORY
}

fn has_heard_of(id: &MemoryId, told: &[u64]) -> bool {
    let wanted = hash(id) & WHICH | TOLD_OF_MEMORY;
    told.iter().any(|key| key & (WHICH | TOLD_OF_MEMORY) == wanted)
}

/// What was reworded, withdrawn or outgrown since the session heard it, each with any successor.
pub fn corrections(history: &History, here: &Checkout, told: &[u64]) -> Result<Vec<Item>> {
    let view = history.view();
    let Some(store) = view.store()?.filter(|_| !told.is_empty()) else { return Ok(Vec::new()) };
    let (reach, mut judge) = (view.scope_around(here.clone())?, Judge::new(history));
    let visible = |id: &MemoryId| -> Result<Option<Memory>> {
        Ok(store.memories_from(id.as_str(), 1)?.pop().filter(|memory| {
            reach.sees(memory) && !view.invocation.config.exclude.cover_checkout(&memory.project)
        }))
    };
    let mut item = |memory: &Memory| {
        let project = reach.neighbour(&memory.project).map(|neighbour| &*neighbour.name);
        Item::new(memory, &judge.verdict(memory), project, view.invocation.now)
    };
    let mut items = Vec::new();
    for id in store.memory_ids()?.iter().filter(|id| has_heard_of(id, told)) {
        let Some(memory) = visible(id)? else { continue };
        let now = item(&memory);
        if told.contains(&told_key(&now)) {
            continue;
        }
        items.push(now.into_correction(&memory));
        if let Some(successor) = memory.superseded_by.filter(|id| !has_heard_of(id, told)) {
            let active = visible(&successor)?.filter(|memory| memory.status == Status::Active);
            items.extend(active.as_ref().map(&mut item));
        }
    }
    Ok(items)
}
