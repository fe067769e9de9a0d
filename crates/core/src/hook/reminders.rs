//! Reminds a session of the memories that clearly bear on its prompt.

use segue_history::Result;
use segue_memory::{
    Access, BriefItem, Fit, FreshnessChecker, Memory, MemoryScope, Nearby, RecallRequest, Recalled,
    Status, recall, reminder,
};
use segue_search::Query;

use super::context::{Hook, HookReply};

const MAX_MEMORIES: usize = 3;
const MAX_OF_A_KIND: usize = 2;

/// A further memory must score this share of the first.
const RUNNER_UP: f32 = 0.7;

/// `None` if no memory bears on the query. The reply says nothing if the session knows them all.
pub(super) fn remind(hook: &Hook<'_>, query: &Query, told: &[u64]) -> Result<Option<HookReply>> {
    let scope = hook.view.scope()?;
    let mut checker = FreshnessChecker::new(hook.view);
    let bears = |memory: &Memory, fit: &Fit| {
        let holds_here = !memory.kind.is_directive()
            || memory.scope != MemoryScope::Project
            || scope.is_here(&memory.project);
        fit.bears()
            && holds_here
            && memory.status == Status::Active
            && memory.source.session.as_ref() != Some(&hook.own)
    };
    let request = RecallRequest {
        query,
        nearby: Nearby::default(),
        branch: None,
        all: false,
        limit: 2 * MAX_MEMORIES,
        is_wanted: &bears,
    };
    let mut found = recall(Access::new(hook.view)?, &request, &mut checker)?;
    let Some(best) = found.first().map(|best| best.fit.score) else { return Ok(None) };
    found.retain(|other| other.fit.score >= RUNNER_UP * best);
    found.sort_by_key(|found| !found.memory.pinned);

    let mut items = Vec::new();
    for (index, Recalled { memory, verdict, neighbour, .. }) in
        found.iter().enumerate().take(MAX_MEMORIES)
    {
        let of_its_kind =
            found[..index].iter().filter(|earlier| earlier.memory.kind == memory.kind).count();
        let item = BriefItem::new(memory, verdict, neighbour.as_deref(), hook.view.invocation.now);
        if of_its_kind < MAX_OF_A_KIND && !told.contains(&item.told_key()) {
            items.push(item);
        }
    }
    let mut reply = HookReply::default();
    if hook.is_first_to_tell(&Vec::from_iter(items.iter().map(BriefItem::told_key))) {
        let ids = Vec::from_iter(items.iter().map(|item| item.id.as_str()));
        let notice = format!("segue reminded the agent of {}.", ids.join(", "));
        let lines = String::from_iter(items.iter().map(|item| &*item.line));
        reply = HookReply::saying(reminder("memories that may bear on this", &lines), notice);
    }
    Ok(Some(HookReply { leaves_work: checker.is_behind(), ..reply }))
}
