//! What is kept of each event. Every fact has a position, so that a rewind only has to filter them.

mod credit;
mod records;
mod statement;
mod work;

use jiff::Timestamp;
pub(crate) use records::*;
use segue_session::{
    Branch, Delivery, Event, GOAL_COMMAND, Line, Liveness, Notice, Phase, Progress, Step,
};
use serde::{Deserialize, Serialize};
pub(crate) use statement::*;
pub use work::*;

use crate::{Citations, Link, Quotation};

/// What a [`Fold`](crate::Fold) keeps of one session: its messages, checks, edits and side effects,
/// each list in order of position.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Facts {
    pub(crate) messages: Vec<Message>,
    pub(crate) progress: Vec<(Line, Progress)>,
    pub(crate) calls: Vec<Line>,
    pub(crate) statements: Vec<Statement>,
    pub(crate) links: Vec<Link>,
    /// The texts that hold something that segue printed, live or not.
    pub(crate) citations: Vec<(Line, Citations)>,
    pub(crate) todo_lists: Vec<TodoList>,
    pub(crate) documents: Vec<Document>,
    pub(crate) delegations: Vec<Delegation>,
    /// The last words of subagents that did not finish.
    pub(crate) unfinished_subagents: Vec<Quotation>,
    pub(crate) outputs: Vec<Output>,
    pub(crate) last_calls: Vec<LastCall>,
    pub(crate) reverts: Vec<Revert>,
    pub(crate) checks: Vec<Check>,
    pub(crate) effects: Vec<Effect>,
    pub(crate) failures: Vec<Failure>,
    pub(crate) successes: Vec<Success>,
    pub(crate) edits: Vec<Edit>,
    /// Commands such as `git pull`, which change files without naming them.
    pub(crate) upheavals: Vec<(Position, String)>,
    pub(crate) stashes: Vec<(Order, Stash)>,
    /// Edits in rewound turns. Going back does not restore files in every agent.
    pub(crate) rewound_edits: Vec<Edit>,
    /// Calls that may have done anything, such as a script, an installer or a subagent.
    pub(crate) interventions: Vec<Order>,
    pub(crate) kills: Vec<Kill>,
    pub(crate) pull_requests: Vec<PullRequest>,
    pub(crate) git_branches: Vec<ObservedBranch>,
    pub(crate) subagents: Vec<(Line, String)>,
    /// Calls that started a subagent and got no report from it.
    pub(crate) unreported: Vec<Position>,
    pub(crate) unread_subagents: usize,
    pub(crate) open_calls: Vec<OpenCall>,
}

/// The position of a call, or of a command in it, in a session.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Position {
    /// The line in this session. A subagent's calls are placed where the session last heard from
    /// it, and an earlier session's where this one took over.
    pub(crate) line: Line,
    /// Orders the calls on one line, and then the commands in one call.
    pub(crate) sequence: (u32, usize),
    pub(crate) time: Option<Timestamp>,
    /// For a call of a subagent or an earlier session, its own session and line.
    pub(crate) within: Option<Box<(String, Line)>>,
}

impl Position {
    pub(crate) fn of(event: &Event<'_>) -> Self {
        Self { line: event.line, sequence: (0, 0), time: event.time, within: None }
    }
}

/// One message of the conversation.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Message {
    pub(crate) line: Line,
    pub(crate) time: Option<Timestamp>,
    pub(crate) speaker: Speaker,
    /// The text. Where it had to be cut, ` … ` marks the gap.
    pub(crate) text: String,
    /// A bit for each of the topics in focus that it touches.
    pub(crate) topics: u16,
    /// From the parent's history, in a subagent's transcript.
    pub(crate) inherited: bool,
    /// Set if it is from an earlier session of the chain, to which its line then refers.
    pub(crate) carried: Option<Box<Carried>>,
}

/// The origin of a message from an earlier session.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Carried {
    pub(crate) session: String,
    /// It is a request that was open when its work was taken over.
    pub(crate) was_open: bool,
}

/// Who or what a message is from.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Speaker {
    Human { delivery: Delivery, command: Option<String> },
    Assistant(Phase),
    Compaction,
    Notice(Notice),
}

impl Message {
    pub(crate) fn is_human(&self) -> bool {
        matches!(self.speaker, Speaker::Human { .. })
    }

    /// Whether it asks the agent for something.
    pub(crate) fn is_request(&self) -> bool {
        matches!(
            self.speaker,
            Speaker::Human { .. }
                | Speaker::Notice(Notice::Request | Notice::Handoff | Notice::ApprovedPlan)
        )
    }

    /// Whether it is the template that the user typed `next` into.
    pub(crate) fn is_template_of(&self, next: &Message) -> bool {
        self.is(&Notice::Request)
            && next.is_human()
            && (self.session(), self.line) == (next.session(), next.line)
    }

    /// Whether it sets an objective that stays open until it is met.
    pub(crate) fn is_goal(&self) -> bool {
        matches!(&self.speaker, Speaker::Human { command: Some(name), .. } if name == GOAL_COMMAND)
    }

    pub(crate) fn is(&self, notice: &Notice) -> bool {
        matches!(&self.speaker, Speaker::Notice(own) if own == notice)
    }

    /// The earlier session that it was said in.
    pub(crate) fn session(&self) -> Option<&str> {
        self.carried.as_ref().map(|carried| &*carried.session)
    }

    pub(crate) fn is_assistant(&self) -> bool {
        matches!(self.speaker, Speaker::Assistant(_))
    }
}

/// One version of the agent's to-do list.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TodoList {
    pub(crate) position: Position,
    pub(crate) steps: Vec<Step>,
}

impl Facts {
    /// Drops the facts that are not live. What the user told a subagent's parent binds it too, and stays.
    pub(crate) fn keep_live(&mut self, branch: &Branch) {
        let live = |line: Line| branch.is_live(line);
        self.messages.retain_mut(|message| {
            message.inherited = branch.liveness(message.line) == Liveness::Inherited;
            live(message.line) || (message.inherited && message.is_human())
        });
        self.statements.retain(|statement| branch.liveness(statement.line) <= Liveness::Inherited);
        self.links.retain(|link| branch.liveness(link.line) <= Liveness::Inherited);
        let is_rewound = |edit: &&Edit| branch.liveness(edit.position.line) == Liveness::Rewound;
        self.rewound_edits = self.edits.iter().filter(is_rewound).cloned().collect();
        self.edits.retain(|edit| live(edit.position.line));
        // A rewind takes back no commit and stops no process.
        self.effects.retain(|effect| {
            matches!(branch.liveness(effect.position.line), Liveness::Live | Liveness::Rewound)
        });
        self.upheavals.retain(|(position, _)| live(position.line));
        self.checks.retain(|check| live(check.position.line));
        self.progress.retain(|(line, _)| live(*line));
        self.calls.retain(|line| live(*line));
        self.todo_lists.retain(|list| live(list.position.line));
        self.documents.retain(|document| live(document.position.line));
        self.delegations.retain(|delegation| live(delegation.position.line));
        self.outputs.retain(|output| live(output.position.line));
        self.last_calls.retain(|last| live(last.line));
        self.reverts.retain(|revert| live(revert.position.line));
        self.failures.retain(|failure| live(failure.line));
        self.successes.retain(|success| live(success.line));
        self.interventions.retain(|(line, _)| live(*line));
        self.pull_requests.retain(|request| live(request.position.line));
        self.git_branches.retain(|observed| live(observed.line));
        self.subagents.retain(|(line, _)| live(*line));
        self.unreported.retain(|position| live(position.line));
        self.open_calls.retain(|call| live(call.line));
    }

    /// The subagents that have transcripts of their own, each with the line of the last news of it.
    pub fn subagents(&self) -> Vec<(Line, String)> {
        let mut seen = foldhash::HashSet::default();
        self.subagents.iter().rev().filter(|(_, id)| seen.insert(id)).cloned().collect()
    }

    /// Whether any call started a subagent and got no report from it.
    pub fn has_unreported_subagents(&self) -> bool {
        !self.unreported.is_empty()
    }

    /// The line of the call that started a subagent at about this time, and never heard from it.
    pub fn unreported_call(&self, started: Timestamp) -> Option<Line> {
        let is_just_before =
            |called: Timestamp| (0..60).contains(&started.duration_since(called).as_secs());
        self.unreported
            .iter()
            .filter(|position| position.time.is_some_and(is_just_before))
            .map(|position| position.line)
            .max()
    }

    /// Notes that so many subagents' transcripts could not be found, and their edits are missing.
    pub fn note_unread_subagents(&mut self, count: usize) {
        self.unread_subagents += count;
    }
}
