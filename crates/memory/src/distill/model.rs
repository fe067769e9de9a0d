//! Proposes memories from a model's notes on sessions. All of them wait for review.

use jiff::Timestamp;
use segue_handoff::{Digest, Note, NoteKind};
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::{Budget, Error, History, Result, Source};
use segue_refine::{Estimate, Folded, Llm, estimate_fold, fold};
use segue_store::Store;

use super::extract::Proposal;
use super::memories::{Distilling, store_proposal};
use super::sweep::{DistillRequest, Distilled};
use crate::access::Access;
use crate::freshness::FreshnessChecker;
use crate::storage::writing;
use crate::{Author, Kind, Memory};

/// The confidence of a model's proposal.
const CONFIDENCE: f64 = 0.6;

/// Adds a model's proposals to what is `distilled`. A back end that fails ends the run, and what it gave until
/// then is kept.
pub fn distill_with(
    history: &History,
    request: &DistillRequest<'_>,
    llm: &Llm<'_>,
    distilled: &mut Distilled,
) -> Result<()> {
    let mut checker = FreshnessChecker::new(history.view());
    let mut sessions = 0;
    for source in &sources(history, request)? {
        let calls_before = llm.usage().calls;
        let folded = match history.with_store(|| fold(history, source, llm)) {
            Err(Error::Model(error)) => {
                distilled.failure =
                    Some(format!("{} failed: {error}. {}", llm.usage().backend, error.hint));
                break;
            }
            folded => folded?,
        };
        let added = writing(history, |access, store| propose(access, store, source, &folded))?;
        if llm.usage().calls > calls_before || !added.is_empty() || !request.sessions.is_empty() {
            sessions += 1;
            distilled.rejected.extend(folded.notebook.rejected);
        }
        distilled.memories.extend(checker.show_all(&added));
    }
    distilled.sessions = distilled.sessions.max(sessions);
    distilled.usage = Some(llm.usage());
    Ok(())
}

/// What [`distill_with`] would spend.
pub fn estimate_distilling(
    history: &History,
    request: &DistillRequest<'_>,
    llm: &Llm<'_>,
) -> Result<Estimate> {
    let mut estimate = llm.estimate();
    for source in &sources(history, request)? {
        estimate_fold(history.view(), source, llm, &mut estimate)?;
    }
    Ok(estimate)
}

/// The sessions that are named, or else all, the oldest first. What the model has read before costs nothing.
fn sources(history: &History, request: &DistillRequest<'_>) -> Result<Vec<Source>> {
    let view = history.view();
    history.with_store(|| {
        let mut sources = Vec::new();
        for query in request.sessions {
            sources.push(select(history, query)?);
        }
        if request.sessions.is_empty() {
            let selection = view.selection(request.all);
            history.refresh(&selection, &Budget::unlimited())?;
            let sessions = view.sessions(&selection)?;
            let mut conversations = sessions.conversations();
            conversations.sort_by_key(|stored| stored.metadata.started);
            for stored in conversations {
                sources.extend(view.source(&stored.name)?);
            }
        }
        let access = Access::new(view)?;
        for source in &sources {
            access.require_open(&project_of_session(view, source, &source.header()?))?;
        }
        Ok(sources)
    })
}

/// Stores a model's notes on a session as proposals, and returns those that are new.
fn propose(
    access: Access<'_>,
    store: &Store,
    source: &Source,
    folded: &Folded,
) -> Result<Vec<Memory>> {
    let view = access.view;
    if view.is_forgotten(&source.name)? {
        return Ok(Vec::new());
    }
    let (facts, parsed) = view.facts(source, None)?;
    let header = &parsed.header;
    let Some(digest) = &Digest::of(header, &facts) else { return Ok(Vec::new()) };
    let project = &project_of_session(view, source, header);
    let notes = folded.notebook.notes();
    let proposals = notes.iter().filter_map(|note| proposal(note, folded.time_of(note))).collect();
    let mut memories =
        Distilling { source, project, header, digest }.memories(proposals, view.invocation.now);

    // Other words for the same thing would otherwise be proposed again, even once it was rejected.
    let known = store.memories_of(&source.name)?;
    memories.retain(|new| {
        known.iter().all(|known| known.kind != new.kind || known.source.line != new.source.line)
    });
    let scope_ids = access.scope_ids_around(project, store)?;
    store.revise(|all| {
        let mut added = Vec::new();
        for memory in memories {
            added.extend(store_proposal(view, all, memory, &scope_ids)?);
        }
        Ok(added)
    })
}

fn proposal(note: &Note, time: Option<Timestamp>) -> Option<Proposal> {
    let kind = match note.kind {
        NoteKind::Goal | NoteKind::Step => return None,
        NoteKind::Next => Kind::OpenThread,
        NoteKind::Rule => Kind::Rule,
        NoteKind::Decision => Kind::Decision,
        NoteKind::DeadEnd => Kind::Pitfall,
        NoteKind::Finding => Kind::Finding,
    };
    let Note { text, reason, line, quote, .. } = note.clone();
    // The reviewer judges what the model made of the session by these words.
    let reason = format!("{} ({line} “{quote}”)", reason.unwrap_or_default());
    Some(Proposal {
        kind,
        text,
        reason: Some(reason.trim_start().to_owned()),
        line,
        time,
        author: Author::Model,
        confidence: CONFIDENCE,
        is_lasting: false,
    })
}
