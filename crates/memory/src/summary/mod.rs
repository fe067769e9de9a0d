//! What segue records of a session by itself: its summary, and its checkpoint before a compaction.

mod text;

use std::time::Duration;

use segue_handoff::{Budget, Context, Digest, Facts, Handoff, MIN_BUDGET, WorkingTree};
use segue_history::caller::own_source;
use segue_history::chain::facts_in_chain;
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::subagents::facts_with_subagents;
use segue_history::{History, Result, Source, View, no_conversation};
use segue_session::text::{clean, shortened};
use segue_session::{ParseResult, Redacted};

use crate::access::Access;
use crate::{Author, Kind, Memory, Origin, Provenance};

/// The size limit of a checkpoint's next step.
const MAX_NEXT_BYTES: usize = 600;

/// The summary of the session that is named, or else of the caller's own, or else of the last.
pub(crate) fn summary_of(
    history: &History,
    access: Access<'_>,
    session: Option<&str>,
) -> Result<Memory> {
    let view = access.view;
    let own = if session.is_none() { own_source(view)? } else { None };
    let source = match own {
        Some(own) => own,
        None => select(history, session.unwrap_or("last"))?,
    };
    // Hooks will tell it in this project, so it takes nothing from a session that this one continues.
    let (facts, parsed) = facts_with_subagents(view, &source, None)?;
    let handoff = activity(view, &source, &facts, &parsed)?;
    let blank = blank_memory(access, Kind::Change, &source, &parsed)?;
    Ok(Memory {
        text: text::summary(&handoff, facts.goal().map(clean).as_deref()),
        commit: segue_repo::head(blank.project.root()),
        ..blank
    })
}

/// Records where a session stands, before a compaction. It waits so long for another writer.
pub fn keep_automatic_checkpoint(
    history: &History,
    source: &Source,
    timeout: Duration,
) -> Result<()> {
    let view = history.view();
    let Some(store) = history.store_to_refresh()? else { return Ok(()) };
    let (facts, parsed) = facts_in_chain(view, source, None)?;
    let handoff = activity(view, source, &facts, &parsed)?;
    let session = view.short_name(&source.name);
    let checkpoint = Memory {
        text: format!("Before a compaction of {session}: {}", text::progress(&handoff)),
        reason: handoff.requests.last().map(|request| shortened(&request.text, MAX_NEXT_BYTES)),
        ..blank_memory(Access::new(view)?, Kind::Checkpoint, source, &parsed)?
    };
    store.set_timeout(timeout)?;
    Ok(store.keep_checkpoint(&source.name, &Redacted::new(checkpoint))?)
}

/// The latest automatic checkpoint of the caller's project.
pub(crate) fn automatic_checkpoint(access: Access<'_>) -> Result<Option<Memory>> {
    let view = access.view;
    let Some(store) = view.store()? else { return Ok(None) };
    let mut checkpoints = Vec::new();
    for checkout in view.checkouts_of(view.here(), &store)? {
        checkpoints.extend(access.admit_all(store.latest_checkpoint(checkout)?));
    }
    let Some(mut latest) = checkpoints.into_iter().max_by_key(|checkpoint| checkpoint.created)
    else {
        return Ok(None);
    };
    // Once its session has gone on, what was next then may have been done, or called off.
    if let Some(session) = &latest.source.session
        && let Some(stored) = store.stored(session)?
        && stored.metadata.updated > Some(latest.created)
    {
        latest.reason = None;
    }
    Ok(Some(latest))
}

/// The smallest handoff of a session, for its lists of files, checks and requests.
fn activity(view: &View, source: &Source, facts: &Facts, parsed: &ParseResult) -> Result<Handoff> {
    let short_name = &view.short_name(&source.name);
    let digest =
        Digest::of(&parsed.header, facts).ok_or_else(|| no_conversation(short_name, parsed))?;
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
    Ok(segue_handoff::write(&digest, &context))
}

/// A memory of a session that lacks only its text.
fn blank_memory(
    access: Access<'_>,
    kind: Kind,
    source: &Source,
    parsed: &ParseResult,
) -> Result<Memory> {
    let project = project_of_session(access.view, source, &parsed.header);
    access.require_open(&project)?;
    let now = access.view.invocation.now;
    Ok(Memory {
        source: Provenance {
            origin: Origin::Summary,
            session: Some(source.name.clone()),
            line: Some(parsed.last_line),
            ..Provenance::default()
        },
        // The session's name seeds the id.
        ..Memory::new(kind, source.name.as_str(), Author::Heuristic, project, now)
    })
}
