//! Takes a session's events one at a time, and keeps its [`Facts`].

mod calls;
mod checks;
mod commands;
mod effects;
mod messages;

use std::ops::ControlFlow;

use segue_session::{Action, Actor, Branch, Event, Kind, Notice, Progress, Sink, text};

use crate::facts::{Facts, Plan, Speaker};
use calls::Calls;
use messages::Messages;

/// Only the last live plan is used, and no rewind goes back past this many.
const MAX_PLANS: usize = 64;

const MAX_PLAN_BYTES: usize = 8 << 10;

/// Reads a session in one pass. Tool output is never kept, and only so much of the conversation.
#[derive(Default)]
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
            Kind::Result { id, outcome } => return self.calls.result(*id, *outcome, event, facts),
            Kind::Notice(Notice::Subagent(id)) => {
                return facts.subagents.push((event.line, id.clone()));
            }
            Kind::Notice(Notice::Context | Notice::TurnEnd) => return,
            _ if event.actor != Actor::Main => return,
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

    /// The facts that are live on this branch.
    pub fn finish(self, branch: &Branch) -> Facts {
        let mut facts = self.facts;
        self.calls.finish(&mut facts);
        facts.keep_live(branch);
        facts
    }
}
