//! Takes a session's events one at a time, and keeps its [`Facts`].

mod branch;
mod calls;
mod checks;
mod commands;
mod direct;
mod effects;
mod last_calls;
mod messages;
mod publications;
mod records;
mod stashes;
mod statements;
mod trace;

use std::ops::ControlFlow;

use calls::Calls;
pub(crate) use calls::names_handoff;
use messages::Messages;
use records::Records;
use segue_session::{Action, Actor, Branch, Event, Header, Kind, Notice, Progress, Sink, Title};
use serde::{Deserialize, Serialize};

use crate::facts::{Facts, Position, Speaker, TodoList};
use crate::{Citations, Link, PlanningTitle, title};

/// The version of the fold. Raise it whenever the same events give other facts, or a [`Fold`] is
/// serialised otherwise.
pub const DIGEST_VERSION: u16 = 5;

/// How many versions of the to-do list are kept. Only the last live one is used, and no rewind goes
/// back past this many.
const MAX_TODO_LISTS: usize = 64;

/// A [`Sink`] that collects a session's [`Facts`] in one pass, in bounded memory.
///
/// It splits and cuts texts, so its events must be redacted already. [`read`](Self::read) sees to that.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fold {
    pub(crate) facts: Facts,
    messages: Messages,
    calls: Calls,
    records: Records,
}

impl Sink for Fold {
    fn event(&mut self, event: Event<'_>) -> ControlFlow<()> {
        self.push(&event);
        ControlFlow::Continue(())
    }

    fn wants_text(&self, kind: &Kind) -> bool {
        match kind {
            Kind::Result { id, outcome } => {
                self.calls.wants_output(*id, *outcome)
                    || self.records.wants_result(*id, &self.facts)
                    || last_calls::wants_result(*id, &self.facts)
            }
            Kind::Call { tool, action: action @ Action::Edit(_), .. } => {
                Records::wants_edit(tool, action) || !self.records.shortcuts.is_far
            }
            Kind::Notice(Notice::Context) => false,
            _ => true,
        }
    }
}

impl Fold {
    /// Starts a fold. `focus` is the topic whose turns are to be favoured, if any.
    pub fn new(focus: Option<&str>) -> Self {
        Self { messages: Messages::new(focus), ..Self::default() }
    }

    /// A fold that collects only what its [`title`](Self::title) needs.
    pub(crate) fn for_title() -> Self {
        let mut fold = Self::default();
        fold.messages.skips_rules = true;
        fold
    }

    fn push(&mut self, event: &Event<'_>) {
        self.note_citations(event);
        let facts = &mut self.facts;
        facts.progress.extend(Progress::of(event).map(|progress| (event.line, progress)));
        let speaker = match &event.kind {
            Kind::Call { id, tool, action } => {
                if event.actor != Actor::Subagent {
                    self.records.call(*id, tool, action, event, facts);
                    if self.records.shortcuts.is_far {
                        self.records.shortcuts.has_skipped_call = true;
                        facts.last_calls.clear();
                    } else {
                        last_calls::call(*id, tool, action, event, facts);
                    }
                }
                return self.calls.call(*id, tool, action, event, facts);
            }
            Kind::Result { id, outcome } => {
                self.records.result(*id, *outcome, event, facts);
                last_calls::result(*id, *outcome, event, facts);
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
            Kind::Notice(Notice::PlannedIn(id)) => {
                return facts.add_link(Some(Link::to_planning(id, event.line, event.time)));
            }
            Kind::Notice(Notice::Attachment(path)) => {
                return records::keep_document(path, event, facts);
            }
            Kind::Plan(steps) if steps.is_empty() && !event.text.is_empty() => {
                Speaker::Notice(Notice::ProposedPlan)
            }
            Kind::Plan(steps) => {
                let lists = &mut facts.todo_lists;
                lists.drain(..lists.len().saturating_sub(MAX_TODO_LISTS));
                return lists
                    .push(TodoList { position: Position::of(event), steps: steps.clone() });
            }
            Kind::Human { delivery, command } => {
                Speaker::Human { delivery: *delivery, command: command.clone() }
            }
            Kind::Assistant(phase) => Speaker::Assistant(*phase),
            Kind::Compaction => Speaker::Compaction,
            Kind::Notice(notice) => Speaker::Notice(notice.clone()),
        };
        if matches!(speaker, Speaker::Human { .. } | Speaker::Notice(Notice::Request)) {
            self.records.request(&event.text);
        }
        self.messages.push(speaker, event, facts);
    }

    /// Looks at the whole text, since what is kept of it may lack the words that show whose it is.
    fn note_citations(&mut self, event: &Event<'_>) {
        // Nothing is kept of a brief but its link.
        if event.kind != Kind::Notice(Notice::Brief)
            && self.wants_text(&event.kind)
            && let Some(citations) = Citations::in_text(&event.text)
        {
            self.facts.citations.push((event.line, citations));
        }
    }

    /// The session's title.
    pub fn title(&self, header: &Header, branch: &Branch, planning: PlanningTitle<'_>) -> Title {
        title::of_session(&self.facts, header, branch, planning)
    }

    /// The facts that are live on this branch.
    pub fn finish(self, branch: &Branch) -> Facts {
        let mut facts = self.facts;
        self.calls.finish(&mut facts);
        facts.keep_live(branch);
        facts.take_up_briefs();
        facts
    }
}
