//! Writes the handoff of a session.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use segue_handoff::{Budget, Context, Digest, Handoff, MIN_BUDGET, Remark};
use segue_history::activity::seems_running;
use segue_history::chain::{facts_in_chain, spell_out_names};
use segue_history::projects::{folder_now, last_folder_now};
use segue_history::select::select_work;
use segue_history::{Error, History, Result, Source, no_conversation};
use segue_memory::{checkpoint_between, handoff_from_journal, has_checkpoint_after, names_journal};
use segue_refine::{Estimate, Llm, estimate_fold, refine};

use crate::error::UseCaseError;
use crate::working_tree;

/// A checkpoint that was written this soon after a session's last record is about its work.
const CHECKPOINT_DELAY: SignedDuration = SignedDuration::from_hours(12);

/// Which session to hand off, and at what length.
#[derive(Debug)]
pub struct HandoffRequest<'a> {
    /// As on the command line: `last`, a name, a prefix or a path. With none, it is the work in hand.
    pub session: Option<&'a str>,
    pub budget: usize,
    pub focus: Option<&'a str>,
}

/// A handoff, with what is needed to start an agent on it.
#[derive(Debug)]
pub struct HandoffReply {
    pub handoff: Handoff,
    pub short_name: String,
    /// The argument that selects the session again, quoted for a shell.
    pub(crate) handle: String,
    /// Where the folder that it ended in is now.
    pub(crate) folder: Option<PathBuf>,
    /// That is not the one that it started in.
    pub(crate) has_moved: bool,
    pub source_bytes: u64,
    pub source_lines: u32,
}

/// Writes the handoff of a session, checked against git.
pub fn handoff(history: &History, request: &HandoffRequest<'_>) -> Result<HandoffReply> {
    handoff_with(history, request, None)
}

/// What it would cost to have a model add its notes.
pub fn estimate_handoff(
    history: &History,
    request: &HandoffRequest<'_>,
    llm: &Llm<'_>,
) -> Result<Estimate> {
    let view = history.view();
    history.with_store(|| {
        let mut estimate = llm.estimate();
        estimate_fold(view, &select_work(history, request.session)?, llm, &mut estimate)?;
        Ok(estimate)
    })
}

/// Like [`handoff`], with a model's notes. If the model fails, the handoff is the one without it.
pub fn handoff_with(
    history: &History,
    request: &HandoffRequest<'_>,
    llm: Option<&Llm<'_>>,
) -> Result<HandoffReply> {
    let view = history.view();
    if request.budget < MIN_BUDGET {
        return Err(UseCaseError::BudgetTooSmall(request.budget).into());
    }
    history.with_store(|| {
        let from_journal =
            |otherwise: Error| journal_reply(history, request.budget)?.ok_or(otherwise);
        if request.session.is_some_and(names_journal) {
            return from_journal(Error::usage(
                "the journal is empty",
                "`segue note` and `segue checkpoint` write to it.",
            ));
        }
        let source = match select_work(history, request.session) {
            Err(error @ Error::NoSessionHere { agent: None, .. }) => {
                return from_journal(error);
            }
            source => source?,
        };
        view.warn_if_gone(&source);
        handoff_of(history, &source, request, llm)
    })
}

/// A handoff written from the journal and git, unless the journal is empty.
fn journal_reply(history: &History, budget: usize) -> Result<Option<HandoffReply>> {
    let Some(handoff) = handoff_from_journal(history.view(), budget)? else { return Ok(None) };
    Ok(Some(HandoffReply {
        short_name: handoff.session.to_string(),
        handoff,
        handle: segue_memory::JOURNAL.into(),
        folder: None,
        has_moved: false,
        source_bytes: 0,
        source_lines: 0,
    }))
}

/// The handoff of a session that has been selected already.
pub(crate) fn handoff_of(
    history: &History,
    source: &Source,
    request: &HandoffRequest<'_>,
    llm: Option<&Llm<'_>>,
) -> Result<HandoffReply> {
    let view = history.view();
    let short_name = view.short_name(&source.name);
    let handle = view.handle(source);
    let focus = request.focus.filter(|focus| !focus.trim().is_empty());
    let (facts, parsed) = facts_in_chain(view, source, focus)?;
    let digest =
        Digest::of(&parsed.header, &facts).ok_or_else(|| no_conversation(&short_name, &parsed))?;
    if let Some(focus) = focus.filter(|_| !digest.touches_focus()) {
        view.invocation.warn(format!("no turn mentions \"{focus}\", so --focus changed nothing"));
    }
    let header = &parsed.header;
    let cwd = folder_now(view, source, header);
    let folder = last_folder_now(view, source, header);
    let is_latest = request.session.is_none_or(|query| query.eq_ignore_ascii_case("last"));
    let mut remarks = source.remarks(&parsed);
    if is_latest && has_checkpoint_after(view, header.updated) {
        remarks.push(Remark::LaterCheckpoint);
    }
    if let (Some(folder), Some(began), Some(ended)) = (&folder, digest.began(), header.updated) {
        let until = if is_latest {
            Timestamp::MAX
        } else {
            ended.saturating_add(CHECKPOINT_DELAY).unwrap_or(ended)
        };
        remarks.extend(checkpoint_between(view, folder, began..=until));
    }
    let context = Context {
        session: &source.name,
        short_name: &short_name,
        handle: &handle,
        working_tree: &working_tree::inspect(
            &view.invocation,
            cwd.as_deref(),
            folder.as_deref(),
            header,
            &digest,
        ),
        running: source.transcript.is_some()
            && seems_running(view, &source.name, digest.ending(), parsed.header.updated),
        remarks: &remarks,
        gaps: &parsed.diagnostics.shortfalls(),
        budget: Budget::of_tokens(request.budget),
    };
    let refinement = match llm {
        Some(llm) => Some(refine(history, source, &digest, llm)?),
        None => None,
    };
    let notes = refinement.as_ref().map_or(&[][..], |refinement| &refinement.notes);
    let mut handoff = segue_handoff::write_with_notes(&digest, &context, notes);
    handoff.llm = refinement;
    handoff.transcript_gone = source.transcript.is_none();
    spell_out_names(view, &mut handoff);
    handoff.agents =
        view.invocation.installed_agents().map(|agent| agent.name.to_owned()).collect();
    Ok(HandoffReply {
        handoff,
        handle,
        folder,
        has_moved: header.moved_to.is_some(),
        short_name,
        source_bytes: parsed.bytes,
        source_lines: parsed.last_line.0,
    })
}
