//! Pairs calls with their results. An attempt counts for nothing until its result says so.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};
use segue_session::{Action, Actor, CallId, Event, Line, Outcome, text};
use serde::{Deserialize, Serialize};

use super::commands::{self, Run};
use super::{effects, stashes};
use crate::Link;
use crate::facts::{CallText, Edit, Facts, OpenCall, Position};
use crate::shell::{Command, Script, signs, tool_publishes};

/// How many results may wait for a call that is written after them.
const MAX_EARLY_RESULTS: usize = 8;

/// How many interim results of a running command are kept until it ends.
const MAX_POLLS: usize = 4;

/// How many finished checks are kept in case their output is read later.
const MAX_UNREAD: usize = 8;

/// How many calls may wait for their results. Beyond that, the oldest is taken as it stands.
const MAX_WAITING: usize = 256;

/// How much of a tool's arguments is kept to say which call it was.
const MAX_ARGUMENT_BYTES: usize = 600;

/// How much of a shell line is parsed.
const MAX_COMMAND_BYTES: usize = 64 << 10;

/// The calls that wait for a result, and the results that wait for a call.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    waiting: HashMap<CallId, Waiting>,
    early: VecDeque<(CallId, Outcome, Line, String)>,
    /// The waiting calls with a check whose output may still be read from a file.
    unread: VecDeque<CallId>,
    count: u32,
    failed_before: HashSet<u32>,
}

/// A call whose final result has not come.
#[derive(Clone, Serialize, Deserialize)]
struct Waiting {
    position: Position,
    actor: Actor,
    action: Action,
    call: CallText,
    script: Option<Script>,
    /// Its latest result, if that was not the last word.
    latest: Option<(Line, Outcome)>,
    /// What its earlier results printed.
    polls: Vec<(Line, String)>,
    was_running: bool,
    /// The earlier call whose log it prints.
    shows: Option<CallId>,
}

impl Calls {
    pub(super) fn call(
        &mut self,
        id: CallId,
        tool: &str,
        action: &Action,
        event: &Event<'_>,
        facts: &mut Facts,
    ) {
        if event.actor == Actor::Main {
            facts.calls.push(event.line);
        }
        self.count += 1;
        let call = match action {
            Action::Command { .. } => {
                CallText::Command(text::shortened(&event.text, MAX_COMMAND_BYTES))
            }
            Action::Question => {
                CallText::Question(text::shortened(&event.text, 4 * MAX_ARGUMENT_BYTES))
            }
            Action::Edit(files) => {
                CallText::Edit(files.iter().map(|file| file.path.clone()).collect())
            }
            _ => CallText::Tool(tool.to_owned(), text::shortened(&event.text, MAX_ARGUMENT_BYTES)),
        };
        let script =
            if let CallText::Command(line) = &call { Some(Script::parse(line)) } else { None };
        let position = Position {
            line: event.line,
            sequence: (self.count, 0),
            time: event.time,
            within: None,
        };
        let shows =
            script.as_ref().and_then(Script::printed_file).and_then(|path| self.writer_of(path));
        let waiting = Waiting {
            position,
            actor: event.actor,
            action: action.clone(),
            call,
            script,
            latest: None,
            polls: Vec::new(),
            was_running: false,
            shows,
        };
        self.waiting.insert(id, waiting);
        if self.waiting.len() > MAX_WAITING {
            let oldest = self
                .waiting
                .iter()
                .min_by_key(|(_, waiting)| waiting.position.sequence)
                .map(|(id, _)| *id);
            if let Some(oldest) = oldest.and_then(|id| self.waiting.remove(&id)) {
                oldest.record("", &mut self.failed_before, facts);
            }
        }
        let early = self.early.iter().position(|(early, ..)| *early == id);
        if let Some((_, outcome, line, output)) = early.and_then(|index| self.early.remove(index)) {
            self.result(id, outcome, line, &output, facts);
        }
    }

    pub(super) fn wants_output(&self, id: CallId, outcome: Outcome) -> bool {
        self.waiting.get(&id).is_none_or(|waiting| match &waiting.script {
            _ if waiting.may_fetch_handoff() || waiting.shows.is_some() => true,
            Some(script) => outcome != Outcome::Succeeded || script.is_noteworthy(),
            None => matches!(&waiting.call, CallText::Tool(tool, _) if waiting.action == Action::Service && tool_publishes(tool)),
        })
    }

    pub(super) fn result(
        &mut self,
        id: CallId,
        outcome: Outcome,
        line: Line,
        output: &str,
        facts: &mut Facts,
    ) {
        let Some(mut waiting) = self.waiting.remove(&id) else {
            let text = signs::searchable(output, signs::ENDS).into_owned();
            self.early.truncate(MAX_EARLY_RESULTS - 1);
            return self.early.push_front((id, outcome, line, text));
        };
        if let Some(writer) = waiting.shows.and_then(|writer| self.waiting.get_mut(&writer)) {
            writer.keep_output(line, output);
        }
        // A command that was interrupted, or whose script ended without it, may still report its end.
        let is_provisional = outcome == Outcome::Running
            || (matches!(outcome, Outcome::Interrupted | Outcome::Unknown) && output.is_empty());
        waiting.latest = Some((line, outcome));
        waiting.was_running |= outcome == Outcome::Running;
        let may_be_read = waiting.checks().any(|check| waiting.was_running || check.log.is_some());
        if !is_provisional && !may_be_read {
            return waiting.record(output, &mut self.failed_before, facts);
        }
        waiting.keep_output(line, output);
        self.waiting.insert(id, waiting);
        if may_be_read && !self.unread.contains(&id) {
            self.unread.push_back(id);
        }
        if self.unread.len() > MAX_UNREAD
            && let Some(oldest) = self.unread.pop_front()
            && self.waiting.get(&oldest).is_some_and(Waiting::has_ended)
            && let Some(oldest) = self.waiting.remove(&oldest)
        {
            oldest.record("", &mut self.failed_before, facts);
        }
    }

    /// The latest check whose output went to this file.
    fn writer_of(&self, path: &str) -> Option<CallId> {
        let writes = |waiting: &Waiting| {
            // An agent that runs a command in the background says where its output goes.
            let is_announced = path.ends_with(".output")
                && waiting.polls.iter().any(|(_, said)| said.contains(path));
            is_announced || waiting.checks().any(|check| check.log.as_deref() == Some(path))
        };
        self.unread.iter().rfind(|id| self.waiting.get(id).is_some_and(writes)).copied()
    }

    pub(super) fn finish(mut self, facts: &mut Facts) {
        let mut unsettled: Vec<Waiting> = self.waiting.into_values().collect();
        unsettled.sort_by_key(|waiting| waiting.position.sequence);
        for waiting in unsettled {
            if waiting.latest.is_none() && waiting.actor == Actor::Main {
                facts
                    .open_calls
                    .push(OpenCall { line: waiting.position.line, call: waiting.call.clone() });
            }
            waiting.record("", &mut self.failed_before, facts);
        }
        stashes::drop_baselines(facts);
        // Commands end in another order than they start.
        facts.checks.sort_by_key(|check| check.position.order());
        facts.failures.sort_by_key(|failure| failure.line);
        facts.successes.sort_by_key(|success| success.line);
        facts.interventions.sort_unstable();
        facts.open_calls.sort_by(|a, b| (a.line, &a.call).cmp(&(b.line, &b.call)));
    }
}

impl Waiting {
    fn checks(&self) -> impl Iterator<Item = &Command> {
        let commands = self.script.iter().flat_map(|script| &script.commands);
        commands.filter(|command| command.check.is_some())
    }

    fn has_ended(&self) -> bool {
        !matches!(self.latest, None | Some((_, Outcome::Running)))
    }

    fn keep_output(&mut self, line: Line, output: &str) {
        if !output.trim().is_empty() {
            self.polls.drain(..self.polls.len().saturating_sub(MAX_POLLS - 1));
            self.polls.push((line, signs::searchable(output, signs::ENDS).into_owned()));
        }
    }

    fn may_fetch_handoff(&self) -> bool {
        self.actor != Actor::Subagent
            && match &self.call {
                CallText::Command(line) => names_handoff(line),
                CallText::Tool(tool, arguments) => names_handoff(tool) || names_handoff(arguments),
                _ => false,
            }
    }

    fn link(&self, output: &str) -> Option<Link> {
        let (line, _) = self.latest?;
        if !self.may_fetch_handoff() {
            return None;
        }
        let is_from_segue = match (&self.call, &self.script) {
            (_, Some(script)) => script.prints_handoff(),
            (call, None) => {
                matches!(call, CallText::Tool(tool, _) if tool.ends_with("segue__handoff"))
            }
        };
        let link = Link::in_document(output, line, self.position.time)?;
        Some(if is_from_segue { link } else { link.without_text() })
    }

    fn record(self, output: &str, failed_before: &mut HashSet<u32>, facts: &mut Facts) {
        facts.add_link(self.link(output));
        let Waiting {
            position,
            actor,
            action,
            call,
            script,
            latest: result,
            polls,
            was_running,
            ..
        } = self;
        if matches!(action, Action::Delegate | Action::Service) {
            facts.interventions.push(position.order());
        }
        match (action, &call, result) {
            (
                Action::Delegate,
                _,
                None
                | Some((
                    _,
                    Outcome::Running | Outcome::Interrupted | Outcome::Refused | Outcome::Failed(_),
                )),
            ) => facts.unreported.push(position),
            (_, _, Some((_, Outcome::Refused))) => {}
            (Action::Command { folder }, CallText::Command(line), _) => {
                let folder = folder.as_deref().unwrap_or_default();
                if let Some(script) = &script {
                    let polls = &polls;
                    let run = Run {
                        position,
                        actor,
                        line,
                        script,
                        folder,
                        result,
                        polls,
                        was_running,
                        output,
                    };
                    commands::record(&run, failed_before, facts);
                }
            }
            // Some transcripts never say how an edit ended. Git is asked about its files either way.
            (Action::Edit(files), _, Some((_, Outcome::Succeeded | Outcome::Unknown))) => {
                let edits = files.into_iter().map(|file| Edit {
                    position: position.clone(),
                    path: file.path,
                    change: file.change,
                    is_forced: false,
                });
                facts.edits.extend(edits);
            }
            (Action::Service, CallText::Tool(tool, _), _) if tool_publishes(tool) => {
                effects::record_tool(position, call, result, output, facts)
            }
            _ => {}
        }
    }
}

/// Whether a tool's name, or the start of a call's text, speaks of a handoff.
pub(crate) fn names_handoff(text: &str) -> bool {
    text::head(text, MAX_ARGUMENT_BYTES).contains("handoff")
}
