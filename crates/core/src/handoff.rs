//! Writes the handoff of a session.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use segue_handoff::{Budget, Context, Digest, Handoff, MIN_BUDGET, Remark};
use segue_session::ParseResult;
use segue_session::text::counted;

use crate::journal::names_journal;
use crate::llm::{Estimate, Llm};
use crate::source::Source;
use crate::{Error, Result, Schema, Segue, working_tree};

/// A checkpoint that was written this soon after a session's last record is about its work.
const CHECKPOINT_DELAY: SignedDuration = SignedDuration::from_hours(12);

#[derive(Debug)]
pub struct HandoffRequest<'a> {
    /// As on the command line: `last`, a name, a prefix or a path. With none, it is the work in hand.
    pub session: Option<&'a str>,
    pub budget: usize,
    pub focus: Option<&'a str>,
}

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

impl Schema for Handoff {
    const NAME: &'static str = "segue.handoff/1";
}

impl Segue {
    pub fn handoff(&self, request: &HandoffRequest<'_>) -> Result<HandoffReply> {
        self.handoff_with(request, None)
    }

    pub fn estimate_handoff(
        &self,
        request: &HandoffRequest<'_>,
        llm: &Llm<'_>,
    ) -> Result<Estimate> {
        self.with_store(|| {
            let mut estimate = llm.estimate();
            self.estimate_fold(&self.select_work(request.session)?, llm, &mut estimate)?;
            Ok(estimate)
        })
    }

    /// If the model fails, the handoff is the one without it.
    pub fn handoff_with(
        &self,
        request: &HandoffRequest<'_>,
        llm: Option<&Llm<'_>>,
    ) -> Result<HandoffReply> {
        if request.budget < MIN_BUDGET {
            return Err(Error::BudgetTooSmall(request.budget));
        }
        self.with_store(|| {
            let from_journal =
                |otherwise: Error| self.handoff_from_journal(request.budget)?.ok_or(otherwise);
            if request.session.is_some_and(names_journal) {
                return from_journal(Error::usage(
                    "the journal is empty",
                    "`segue note` and `segue checkpoint` write to it.",
                ));
            }
            let source = match self.select_work(request.session) {
                Err(error @ Error::NoSessionHere { agent: None, .. }) => {
                    return from_journal(error);
                }
                source => source?,
            };
            self.note_if_gone(&source);
            self.handoff_of(&source, request, llm)
        })
    }

    pub(crate) fn handoff_of(
        &self,
        source: &Source,
        request: &HandoffRequest<'_>,
        llm: Option<&Llm<'_>>,
    ) -> Result<HandoffReply> {
        let (short_name, handle) = (self.short_name(&source.name), self.handle(source));
        let focus = request.focus.filter(|focus| !focus.trim().is_empty());
        let (facts, parsed) = self.facts_in_chain(source, focus)?;
        let digest = Digest::of(&parsed.header, &facts)
            .ok_or_else(|| no_conversation(&short_name, &parsed))?;
        if let Some(focus) = focus.filter(|_| !digest.touches_focus()) {
            self.warn(format!("no turn mentions \"{focus}\", so --focus changed nothing"));
        }
        let header = &parsed.header;
        let (cwd, folder) = (self.folder_now(source, header), self.last_folder_now(source, header));
        let is_latest = request.session.is_none_or(|query| query.eq_ignore_ascii_case("last"));
        let mut remarks = source.remarks();
        if is_latest && self.has_checkpoint_after(header.updated) {
            remarks.push(Remark::LaterCheckpoint);
        }
        if let (Some(folder), Some(began), Some(ended)) = (&folder, digest.began(), header.updated)
        {
            let until = if is_latest {
                Timestamp::MAX
            } else {
                ended.saturating_add(CHECKPOINT_DELAY).unwrap_or(ended)
            };
            remarks.extend(self.checkpoint_between(folder, began..=until));
        }
        let context = Context {
            session: &source.name,
            short_name: &short_name,
            handle: &handle,
            working_tree: &working_tree::inspect(
                cwd.as_deref(),
                folder.as_deref(),
                header,
                &digest,
            ),
            running: source.transcript.is_some()
                && self.seems_running(&source.name, digest.ending(), parsed.header.updated),
            remarks: &remarks,
            gaps: &parsed.diagnostics.shortfalls(),
            budget: Budget::of_tokens(request.budget),
        };
        let refinement = llm.map(|llm| self.refine(source, &digest, llm)).transpose()?;
        let notes = refinement.as_ref().map_or(&[][..], |refinement| &refinement.notes);
        let mut handoff = segue_handoff::write_with_notes(&digest, &context, notes);
        handoff.llm = refinement;
        handoff.transcript_gone = source.transcript.is_none();
        self.spell_out_names(&mut handoff);
        handoff.agents = self.installed_agents().map(|agent| agent.name.to_owned()).collect();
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
}

pub(crate) fn no_conversation(session: &str, parsed: &ParseResult) -> Error {
    let types: Vec<&str> =
        parsed.diagnostics.unfamiliar.keys().map(String::as_str).take(5).collect();
    let cause = match parsed.last_line.0 {
        0 => "its file is empty".to_owned(),
        _ if !types.is_empty() => {
            format!("its format may be new, with records of type {}", types.join(", "))
        }
        lines => format!("no request or reply is in its {}", counted(lines as usize, "line")),
    };
    Error::NoConversation { session: session.to_owned(), cause }
}
