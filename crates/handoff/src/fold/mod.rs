//! Takes a session's events one at a time, and keeps its [`Facts`].

mod branch;
mod calls;
mod checks;
mod commands;
mod effects;
mod messages;
mod statements;
mod trace;

use std::ops::ControlFlow;

use segue_session::{
    Action, Actor, Branch, Event, Kind, Line, Notice, Progress, Sink, Standing, text,
};
use serde::{Deserialize, Serialize};

use crate::facts::{Facts, Message, Plan, Speaker};
use crate::history::MAX_REPLIES;
use crate::{Link, is_substantive};
use calls::Calls;
use messages::Messages;

/// Rises whenever the same events give other facts, or a [`Fold`] is serialised otherwise.
pub const DIGEST_VERSION: u16 = 1;

/// Only the last live plan is used, and no rewind goes back past this many.
const MAX_PLANS: usize = 64;

const MAX_PLAN_BYTES: usize = 8 << 10;

/// Reads a session in one pass. Tool output is never kept, and only so much of the conversation.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fold {
    facts: Facts,
    messages: Messages,
    calls: Calls,
}

impl Sink for Fold {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.push(&event);
        ControlFlow::Continue(())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Result { id, outcome } => self.calls.wants_output(*id, *outcome),
            Kind::Call { action: Action::Edit(_), .. } | Kind::Notice(Notice::Context) => false,
            _ => true,
        }
    }
}

impl Fold {
    /// `focus` is the topic whose turns are to be favoured, if any.
    pub fn new(focus: Option<&str>) -> Self {
        Self { messages: Messages::new(focus), ..Self::default() }
    }

    fn push(&mut self, event: &Event<'_>) {
        let facts = &mut self.facts;
        facts.progress.extend(Progress::of(event).map(|progress| (event.line, progress)));
        let speaker = match &event.kind {
            Kind::Call { id, tool, action } => {
                return self.calls.call(*id, tool, action, event, facts);
            }
            Kind::Result { id, outcome } => {
                return self.calls.result(*id, *outcome, event.line, &event.text, facts);
            }
            Kind::Notice(Notice::Subagent(id)) => {
                return facts.subagents.push((event.line, id.clone()));
            }
            Kind::Notice(Notice::Context | Notice::TurnEnd) => return,
            _ if event.actor != Actor::Main => return,
            Kind::Notice(Notice::Brief) => {
                return facts.add_link(Link::in_document(&event.text, event.line, event.time));
            }
            Kind::Plan(steps) => {
                let prose = if steps.is_empty() {
                    text::shortened(&event.text, MAX_PLAN_BYTES)
                } else {
                    String::new()
                };
                facts.plans.drain(..facts.plans.len().saturating_sub(MAX_PLANS));
                return facts.plans.push(Plan { line: event.line, steps: steps.clone(), prose });
            }
            Kind::Human { delivery, command } => {
                Speaker::Human { delivery: *delivery, command: command.clone() }
            }
            Kind::Assistant(phase) => Speaker::Assistant(*phase),
            Kind::Compaction => Speaker::Compaction,
            Kind::Notice(notice) => Speaker::Notice(notice.clone()),
        };
        self.messages.push(speaker, event, facts);
    }

    /// The first request from this line on that names some work, or else the first typed words, or
    /// else any request. What opens a fork may be a prompt that is repeated after the copied history.
    pub fn opening(&self, branch: &Branch, from: Line) -> Option<&str> {
        let counts = |message: &&Message| {
            message.is_request()
                && matches!(branch.standing(message.line), Standing::Live | Standing::Repeated)
        };
        let rank = |message: &&Message| {
            if message.is_human() { u8::from(!is_substantive(&message.text)) } else { 2 }
        };
        let requests = self.facts.messages.iter().filter(counts);
        let own = requests
            .clone()
            .filter(|message| message.line >= from)
            .take(MAX_REPLIES)
            .min_by_key(rank);
        own.or(requests.take(MAX_REPLIES).min_by_key(rank)).map(|message| &*message.text)
    }

    /// The facts that are live on this branch.
    pub fn finish(self, branch: &Branch) -> Facts {
        let mut facts = self.facts;
        self.calls.finish(&mut facts);
        facts.keep_live(branch);
        facts
    }
}
