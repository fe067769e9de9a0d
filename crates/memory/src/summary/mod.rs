//! What segue records of a session by itself: its summary, and its checkpoint before a compaction.

mod text;

use crate::{Author, Kind, Memory, Origin};
use segue_handoff::{Budget, Context, Digest, Handoff, MIN_BUDGET, WorkingTree};
use segue_repo::Checkout;
use segue_session::text::{clean, shortened};
use segue_store::Store;

use crate::remember::require_open_to_memory;
use segue_history::History;
use segue_history::Result;
use segue_history::Source;
use segue_history::View;
use segue_history::caller::own_source;
use segue_history::chain::facts_in_chain;
use segue_history::no_conversation;
use segue_history::projects::project_of_session;
use segue_history::select::select;

const MAX_NEXT_BYTES: usize = 600;

/// A session has one summary, which a later call brings up to date. Says whether it is new.
pub(super) fn record_summary(
    history: &History,
    store: &Store,
    session: Option<&str>,
) -> Result<(Memory, bool)> {
    let view = history.view();
    let own = if session.is_some() { None } else { own_source(view)? };
    let source = own.map_or_else(|| select(history, session.unwrap_or("last")), Ok)?;
    let (handoff, goal, blank) = activity(history, &source, Kind::Change)?;
    let summary = Memory {
        text: text::summary(&handoff, goal.as_deref()),
        commit: segue_repo::head(blank.project.root()),
        ..blank
    };
    store.revise(|all| {
        let earlier = all
            .of_session(source.name.as_str())?
            .into_iter()
            .find(|known| known.source.origin == Origin::Summary);
        match earlier {
            Some(known) if known.text == summary.text => Ok((known, false)),
            Some(known) => {
                let Memory { text, source, commit, updated, .. } = summary;
                let revised = Memory { text, source, commit, updated, ..known };
                all.put(&revised)?;
                Ok((revised, false))
            }
            None => Ok((all.add(summary)?, true)),
        }
    })
}

pub fn keep_automatic_checkpoint(history: &History, source: &Source) -> Result<()> {
    let view = history.view();
    let Some(store) = history.store_to_refresh()? else { return Ok(()) };
    let (handoff, _, blank) = activity(history, source, Kind::Checkpoint)?;
    let next = handoff.requests.last().map(|request| shortened(&request.text, MAX_NEXT_BYTES));
    let text = format!(
        "Before a compaction of {}: {}",
        view.short_name(&source.name),
        text::progress(&handoff)
    );
    Ok(store.keep_checkpoint(&source.name, &Memory { text, reason: next, ..blank })?)
}

/// The project's latest.
pub(crate) fn automatic_checkpoint(view: &View, project: &Checkout) -> Result<Option<Memory>> {
    let (Some(store), mut all) = (view.store()?, Vec::new()) else { return Ok(None) };
    for checkout in view.checkouts_of(project, &store)? {
        all.extend(store.latest_checkpoint(checkout)?);
    }
    let Some(mut latest) = all.into_iter().max_by_key(|checkpoint| checkpoint.created) else {
        return Ok(None);
    };
    // Once its session has gone on, what was next then may have been done, or called off.
    let stored =
        latest.source.session.as_ref().map(|name| store.stored(name)).transpose()?.flatten();
    latest
        .reason
        .take_if(|_| stored.is_some_and(|stored| stored.metadata.updated > Some(latest.created)));
    Ok(Some(latest))
}

/// With the session's goal, and a memory of it that lacks only its text.
fn activity(
    history: &History,
    source: &Source,
    kind: Kind,
) -> Result<(Handoff, Option<String>, Memory)> {
    let view = history.view();
    let (facts, parsed) = facts_in_chain(history.view(), source, None)?;
    let short_name = &view.short_name(&source.name);
    let digest =
        Digest::of(&parsed.header, &facts).ok_or_else(|| no_conversation(short_name, &parsed))?;
    let context = Context {
        session: &source.name,
        short_name,
        handle: short_name,
        working_tree: &WorkingTree::Unchecked(String::new()),
        running: false,
        remarks: &[],
        gaps: &[],
        budget: Budget::of_tokens(MIN_BUDGET),
    };
    let project = project_of_session(view, source, &parsed.header);
    require_open_to_memory(view, &project)?;
    let mut memory =
        Memory::new(kind, source.name.as_str(), Author::Heuristic, project, view.invocation.now);
    memory.source = crate::Source {
        origin: Origin::Summary,
        session: Some(source.name.clone()),
        line: Some(parsed.last_line),
        ..Default::default()
    };
    Ok((segue_handoff::write(&digest, &context), facts.goal().map(clean), memory))
}
