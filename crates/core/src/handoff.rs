//! Writes the handoff of a session.

use std::collections::HashSet;

use segue_agents::{Reading, Transcript};
use segue_handoff::{Context, Digest, Facts, Fold, Handoff, MIN_BUDGET};
use segue_session::SessionName;
use segue_session::text::counted;

use crate::{Error, Result, Schema, Segue, working_tree};

#[derive(Debug)]
pub struct HandoffRequest<'a> {
    /// As on the command line: `last`, a name, a prefix or a path.
    pub session: &'a str,
    pub budget: usize,
    pub focus: Option<&'a str>,
}

#[derive(Debug)]
pub struct HandoffReply {
    pub handoff: Handoff,
    pub short_name: String,
    pub source_bytes: u64,
    pub source_lines: u32,
}

impl Schema for Handoff {
    const NAME: &'static str = "segue.handoff/1";
}

impl Segue {
    pub fn handoff(&self, request: &HandoffRequest<'_>) -> Result<HandoffReply> {
        if request.budget < MIN_BUDGET {
            return Err(Error::BudgetTooSmall(request.budget));
        }
        self.handoff_of(&self.select(request.session)?, request)
    }

    pub(crate) fn handoff_of(
        &self,
        transcript: &Transcript,
        request: &HandoffRequest<'_>,
    ) -> Result<HandoffReply> {
        let short_name = self.short_name(&transcript.name);
        let focus = request.focus.filter(|focus| !focus.trim().is_empty());
        let (facts, reading) = self.facts(transcript, focus, &mut HashSet::new())?;
        let digest = Digest::of(&reading.header, &facts)
            .ok_or_else(|| no_conversation(&short_name, &reading))?;
        if let Some(focus) = focus.filter(|_| !digest.touches_focus()) {
            self.warn(format!("no turn mentions \"{focus}\", so --focus changed nothing"));
        }
        let context = Context {
            session: &transcript.name,
            short_name: &short_name,
            handle: &self.handle(transcript),
            working_tree: &working_tree::inspect(&reading.header, &digest),
            running: self.seems_running(digest.ending(), reading.header.updated),
            gaps: &reading.surprises.gaps,
            budget: request.budget,
        };
        let mut handoff = segue_handoff::write(&digest, &context);
        // A rule from another handoff comes with the short name that was printed there.
        for rule in handoff.rules.iter_mut().filter(|rule| rule.session != transcript.name.as_str())
        {
            let mut named = self
                .transcripts()
                .iter()
                .filter(|other| other.name.as_str().starts_with(&rule.session));
            if let (Some(source), None) = (named.next(), named.next()) {
                rule.session = source.name.to_string();
            }
        }
        Ok(HandoffReply {
            handoff,
            short_name,
            source_bytes: reading.bytes,
            source_lines: reading.last_line.0,
        })
    }

    /// The session's facts with its subagents' credited to it. `seen` keeps a circle of subagents finite.
    fn facts(
        &self,
        transcript: &Transcript,
        focus: Option<&str>,
        seen: &mut HashSet<SessionName>,
    ) -> Result<(Facts, Reading)> {
        seen.insert(transcript.name.clone());
        let mut fold = Fold::new(focus);
        let reading = segue_agents::read(transcript, &mut fold)?;
        self.warn_of(&self.short_name(&transcript.name), &reading.surprises);
        let mut facts = fold.finish(&reading.branch);
        let reported: Vec<_> = facts
            .subagents()
            .into_iter()
            .map(|(line, id)| (line, self.subagent(transcript, &id)))
            .collect();
        facts.note_unread_subagents(
            reported.iter().filter(|(_, subagent)| subagent.is_none()).count(),
        );
        let mut subagents: Vec<_> =
            reported.into_iter().filter_map(|(line, subagent)| Some((line, subagent?))).collect();
        // One that was still at work when the session stopped is named nowhere in it.
        if facts.has_unreported_subagents() {
            subagents.extend(transcript.subagents().into_iter().filter_map(|subagent| {
                let started = segue_agents::read_header(&subagent).ok()?.started?;
                Some((facts.unreported_call(started)?, subagent))
            }));
        }
        for (line, subagent) in subagents {
            if !seen.contains(&subagent.name) {
                match self.facts(&subagent, None, seen) {
                    Ok((theirs, _)) => facts.credit(line, &self.short_name(&subagent.name), theirs),
                    Err(error) => self.warn(error),
                }
            }
        }
        Ok((facts, reading))
    }

    /// Looks among the discovered transcripts first, since asking the agent may walk its store again.
    pub(crate) fn subagent(&self, parent: &Transcript, id: &str) -> Option<Transcript> {
        let (name, all) = (SessionName::new(parent.agent.name, id), self.transcripts());
        let found = all.binary_search_by_key(&&name, |transcript| &transcript.name).ok();
        found.map(|index| all[index].clone()).or_else(|| parent.subagent(id))
    }
}

pub(crate) fn no_conversation(session: &str, reading: &Reading) -> Error {
    let types: Vec<&str> =
        reading.surprises.unfamiliar.keys().map(String::as_str).take(5).collect();
    let cause = match reading.last_line.0 {
        0 => "its file is empty".to_owned(),
        _ if !types.is_empty() => {
            format!("its format may be new, with records of type {}", types.join(", "))
        }
        lines => format!("no request or reply is in its {}", counted(lines as usize, "line")),
    };
    Error::NoConversation { session: session.to_owned(), cause }
}
