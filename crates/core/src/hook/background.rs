//! The slow work that hooks and the MCP server leave to a detached process.

use std::fs::File;
use std::time::{Duration, Instant};

use jiff::SignedDuration;
use segue_memory::Status;
use segue_store::{Effort, Store};

use crate::Result;
use segue_history::Budget;
use segue_history::History;
use segue_history::View;
use segue_memory::Extent;
use segue_memory::Judge;
use segue_memory::MemoryAccess;
use segue_memory::distill_ended;
use segue_memory::journal;
use segue_memory::journals_memories;

/// How long it reads, and then how long it indexes. The next run goes on from there.
const EACH_STAGE: Duration = Duration::from_secs(20);

/// How long it judges memories, and then how long it distils.
const SHORT_STAGE: Duration = Duration::from_secs(5);

/// How long it is remembered what a session was told.
const MEMORY: SignedDuration = SignedDuration::from_hours(90 * 24);

/// The lock that the background process holds, unless one is at work or none is wanted.
pub fn claim_background(view: &View) -> Option<File> {
    let is_wanted = !view.invocation.config.refresh.is_zero() && view.require_enabled().is_ok();
    is_wanted.then(|| view.folder().create().ok().and(view.folder().background_lock()))?
}

/// Archives, indexes and distils what is new in the project, for a bounded time.
pub fn catch_up_in_background(history: &History) -> Result<()> {
    let view = history.view();
    view.require_enabled()?;
    history.with_store(|| {
        let store = history.store_to_write()?;
        let project = view.selection(false);
        history.refresh(&project, &Budget::until(Instant::now() + EACH_STAGE))?.require_stored()?;
        store.prune_heartbeats(
            view.invocation.now.checked_sub(MEMORY).unwrap_or(view.invocation.now),
        )?;

        judge_memories(history, &store, Instant::now() + SHORT_STAGE)?;
        let archived = view.sessions(&project)?;
        let own = archived.stored();
        let ids: Vec<_> = own.map(|stored| stored.id).collect();
        let sessions = segue_store::Sessions::Only(&ids);
        if store.index(sessions)?.is_behind() {
            let until = Some(Instant::now() + EACH_STAGE);
            let effort = Effort {
                until,
                threads: 1,
                timeout: Duration::ZERO,
                is_thorough: false,
                progress: &|_| {},
            };
            store.catch_up(sessions, &effort).or_else(segue_history::indexing::unless_busy)?;
        }
        // Last, since a session that ends while this process is at work can start no other.
        distill_ended(history, &store, &view.sessions(&project)?, Instant::now() + SHORT_STAGE)
    })
}

/// Works out the verdicts that hooks will ask for, the newest memories' first.
fn judge_memories(history: &History, store: &Store, until: Instant) -> Result<()> {
    let view = history.view();
    let (reach, mut judge) = (view.scope()?.clone(), Judge::new(history));
    let mut memories =
        journals_memories(view, &journal(view, &reach.here, Extent::Shared), |_| true)?;
    for scope_id in reach.scope_ids(store, true)? {
        memories.extend(
            store
                .memories(Some(scope_id))?
                .into_iter()
                .filter(|memory| memory.status == Status::Active),
        );
    }
    memories.sort_by_key(|memory| std::cmp::Reverse((memory.pinned, memory.updated)));
    memories
        .iter()
        .take_while(|_| Instant::now() < until)
        .for_each(|memory| _ = judge.verdict(memory));
    Ok(())
}
