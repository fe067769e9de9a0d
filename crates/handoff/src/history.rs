//! What [`Facts`] say of a session's whole course, where a digest tells only what holds at its end.

use jiff::Timestamp;
use segue_session::{Change, Ending, Line, Notice, Progress};

use crate::Facts;
use crate::facts::{EffectOutcome, Message, Speaker, Statement};
use crate::language::requests::is_substantive;
use crate::language::withdrawals::{Reversal, Stance};
use crate::shell::EffectKind;

/// How many replies such as "yes" are passed over in search of a request that names some work.
const MAX_REPLIES: usize = 5;

/// One change to one file.
#[derive(Clone, Copy, Debug)]
pub struct Edited<'a> {
    /// Absolute, or relative to the session's folder.
    pub path: &'a str,
    pub line: Line,
    pub time: Option<Timestamp>,
    pub deleted: bool,
    pub rewound: bool,
    /// For a subagent's edit, its own session and line.
    pub within: Option<&'a (String, Line)>,
}

/// A request that a person made.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The earlier session that it was made in, if it was handed on from there.
    pub session: Option<&'a str>,
    pub line: Line,
    pub text: &'a str,
}

/// A message of the agent's.
#[derive(Clone, Copy, Debug)]
pub struct Reply<'a> {
    pub line: Line,
    pub time: Option<Timestamp>,
    pub text: &'a str,
    /// It is the agent's last word before the user's next, rather than said while at work.
    pub closes_turn: bool,
}

impl Facts {
    /// All that the agent said.
    pub fn replies(&self) -> impl Iterator<Item = Reply<'_>> {
        let said = self.messages.iter().enumerate().filter(|(_, message)| message.is_assistant());
        said.map(|(index, message)| {
            let next = self.messages[index + 1..]
                .iter()
                .find(|next| next.is_request() || next.is_assistant());
            let call = self.calls.get(self.calls.partition_point(|call| *call < message.line));
            let goes_on = next.is_some_and(Message::is_assistant)
                || call.is_some_and(|call| next.is_none_or(|next| *call < next.line));
            Reply {
                line: message.line,
                time: message.time,
                text: &message.text,
                closes_turn: !goes_on,
            }
        })
    }

    /// Where the user took back for good a rule of an earlier session. Leave to break it once is not that.
    pub fn withdrawal_of(&self, rule: &str) -> Option<Line> {
        let is_for_good = |statement: &&Statement| match statement.reversal {
            Some(Reversal::Retraction) => true,
            Some(Reversal::Permission) => ["no longer", "any more", "anymore", "from now on"]
                .iter()
                .any(|words| statement.text.to_lowercase().contains(words)),
            _ => false,
        };
        let mut later = self.statements.iter().rev().filter(is_for_good).peekable();
        let rule = later.peek().map(|_| Stance::of(rule))?;
        later
            .find(|statement| Stance::of(&statement.text).reverses(&rule, statement.reversal))
            .map(|statement| statement.line)
    }

    /// The time of the message on this line.
    pub fn time_of(&self, line: Line) -> Option<Timestamp> {
        self.messages.get(self.messages.partition_point(|message| message.line < line))?.time
    }

    /// Whether a live message is at this line, and is the one of that time as far as its own time tells.
    pub fn has_message(&self, line: Line, time: Timestamp) -> bool {
        let from = &self.messages[self.messages.partition_point(|message| message.line < line)..];
        let mut there = from.iter().take_while(|message| message.line == line);
        there.any(|message| message.time.is_none_or(|own| own == time))
    }

    /// The first typed request that names some work.
    pub fn goal(&self) -> Option<&str> {
        let typed = self.messages.iter().filter(|message| message.is_human());
        typed.map(|message| &*message.text).find(|text| is_substantive(text))
    }

    /// How the session's last turn ended. `None` if nobody said or did anything in it.
    pub fn ending(&self) -> Option<Ending> {
        let steps = self.progress.iter().map(|(_, progress)| *progress);
        steps.fold(Progress::Closed, Progress::followed_by).ending()
    }

    /// The line of the last message or call, a compaction aside.
    pub fn last_activity(&self) -> Option<Line> {
        self.progress.last().map(|(line, _)| *line)
    }

    /// The line of the last compaction.
    pub fn last_compaction(&self) -> Option<Line> {
        self.messages
            .iter()
            .rfind(|message| matches!(message.speaker, Speaker::Compaction))
            .map(|message| message.line)
    }

    /// Each branch that git named in the session's commands.
    pub fn git_branches(&self) -> impl Iterator<Item = &str> {
        self.git_branches.iter().filter_map(|observed| observed.name.as_deref())
    }

    /// Live edits, then rewound ones.
    pub fn edits(&self) -> impl Iterator<Item = Edited<'_>> {
        let live = self.edits.iter().map(|edit| (edit, false));
        let all = live.chain(self.rewound_edits.iter().map(|edit| (edit, true)));
        all.map(|(edit, rewound)| Edited {
            path: &edit.path,
            line: edit.position.line,
            time: edit.position.time,
            deleted: edit.change == Change::Deleted,
            rewound,
            within: edit.position.within.as_deref(),
        })
    }

    /// Each `git commit` that went through or may have: its line, its time, and what git printed.
    pub fn commits(&self) -> impl Iterator<Item = (Line, Option<Timestamp>, Option<&str>)> {
        let commits = self.effects.iter().filter(|effect| effect.kind == EffectKind::Commit);
        commits.filter(|effect| effect.outcome != EffectOutcome::Failed).map(|effect| {
            (
                effect.position.line,
                effect.position.time,
                effect.evidence.as_ref().map(|(_, said)| &**said),
            )
        })
    }

    /// The request that led to the work at this line: the last before it that names some work, in
    /// this session or the one that it was started for.
    pub fn request_before(&self, line: Line) -> Option<Request<'_>> {
        let own = &self.messages[..self.messages.partition_point(|message| message.line <= line)];
        let link = self.opening_link().filter(|link| link.line <= line);
        let carried = link.into_iter().flat_map(|link| &link.inheritance.messages);
        let is_request = |message: &&Message| message.is_request() && !message.is(&Notice::Handoff);
        let requests = carried.chain(own).rev().filter(is_request);
        let names_work = |message: &&Message| !message.is_human() || is_substantive(&message.text);
        let request =
            requests.clone().take(MAX_REPLIES).find(names_work).or(requests.clone().next())?;
        Some(Request { session: request.session(), line: request.line, text: &request.text })
    }
}
