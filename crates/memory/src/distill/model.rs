//! Proposes memories from a model's notes on sessions. All of them wait for review.

use crate::distill::extract::Proposal;
use crate::{Author, Kind};
use segue_handoff::{Note, NoteKind};

use crate::distill::proposals::propose;
use crate::lookup::with_memories;
use crate::remember::require_open_to_memory;
use crate::{DistillRequest, Distilled, Judge};
use segue_history::Budget;
use segue_history::History;
use segue_history::Source;
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::{Error, Result};
use segue_refine::estimate_fold;
use segue_refine::fold;
use segue_refine::{Estimate, Llm};

/// Adds to what is `distilled`. A back end that fails ends the run, and what it gave until then is kept.
pub fn distill_with(
    history: &History,
    request: &DistillRequest<'_>,
    llm: &Llm<'_>,
    distilled: &mut Distilled,
) -> Result<()> {
    let view = history.view();
    let (sources, mut judge, mut sessions) =
        (sources_to_distill(history, request)?, Judge::new(history), 0);
    for source in &sources {
        let before = llm.usage().calls;
        let folded = match history.with_store(|| fold(history, source, llm)) {
            Err(Error::Model(error)) => {
                distilled.failure =
                    Some(format!("{} failed: {error}. {}", llm.usage().backend, error.hint));
                break;
            }
            folded => folded?,
        };
        let notes = folded.notebook.notes();
        let proposals =
            || notes.iter().filter_map(|note| proposal(note, folded.time_of(note))).collect();
        let added = with_memories(history, |store| propose(view, store, source, proposals()))?;
        if llm.usage().calls > before || !added.is_empty() || !request.sessions.is_empty() {
            sessions += 1;
            distilled.rejected.extend(folded.notebook.rejected);
        }
        distilled.memories.extend(added.iter().map(|memory| judge.shown(memory)));
    }
    (distilled.sessions, distilled.usage) = (distilled.sessions.max(sessions), Some(llm.usage()));
    Ok(())
}

pub fn estimate_distilling(
    history: &History,
    request: &DistillRequest<'_>,
    llm: &Llm<'_>,
) -> Result<Estimate> {
    let view = history.view();
    let mut estimate = llm.estimate();
    sources_to_distill(history, request)?
        .iter()
        .try_for_each(|source| estimate_fold(view, source, llm, &mut estimate))?;
    Ok(estimate)
}

/// With none named, all of them, the oldest first: what the model has read before costs nothing.
fn sources_to_distill(history: &History, request: &DistillRequest<'_>) -> Result<Vec<Source>> {
    let view = history.view();
    history.with_store(|| {
        let mut sources: Vec<Source> =
            request.sessions.iter().map(|query| select(history, query)).collect::<Result<_>>()?;
        if sources.is_empty() {
            let selection = view.selection(request.all);
            history.refresh(&selection, &Budget::unlimited())?;
            let sessions = view.sessions(&selection)?;
            let mut stored = sessions.conversations();
            stored.sort_by_key(|stored| stored.metadata.started);
            sources = stored
                .into_iter()
                .filter_map(|stored| view.source(&stored.name).transpose())
                .collect::<Result<_>>()?;
        }
        for source in &sources {
            require_open_to_memory(view, &project_of_session(view, source, &source.header()?))?;
        }
        Ok(sources)
    })
}

fn proposal(note: &Note, time: Option<jiff::Timestamp>) -> Option<Proposal> {
    let kind = match note.kind {
        NoteKind::Goal | NoteKind::Step => return None,
        NoteKind::Next => Kind::OpenThread,
        NoteKind::Rule => Kind::Rule,
        NoteKind::Decision => Kind::Decision,
        NoteKind::DeadEnd => Kind::Pitfall,
        NoteKind::Finding => Kind::Finding,
    };
    let Note { text, reason, line, quote, .. } = note.clone();
    // The reviewer judges the model's reading by these words.
    let reason =
        Some(format!("{} ({line} “{quote}”)", reason.unwrap_or_default()).trim_start().to_owned());
    Some(Proposal {
        kind,
        text,
        reason,
        line,
        time,
        author: Author::Model,
        confidence: 0.6,
        is_lasting: false,
    })
}
