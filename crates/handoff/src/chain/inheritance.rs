//! The conversation and the rules that come with a link: from the earlier session, or else from the link's text.

use jiff::Timestamp;
use segue_session::{Header, Line, paths};
use serde::{Deserialize, Serialize};

use super::Earlier;
use crate::facts::{Carried, Facts, Message, Speaker, Statement};
use crate::language::rules::Strength;
use crate::{Digest, Quotation, ReadBack, is_substantive, title_of};

/// How many of the last turns are carried on whole. Of earlier ones, only the requests are.
const MAX_WHOLE_TURNS: usize = 40;

/// The title, messages and rules that a session inherits through a link.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Inheritance {
    /// The title that the user or an agent gave the work.
    pub(crate) given_title: Option<String>,
    /// Oldest first, each with the session and line at which it was first said.
    pub(crate) messages: Vec<Message>,
    /// The rules, each with its withdrawal. Their lines are the link's.
    pub(crate) rules: Vec<(Statement, Option<Statement>)>,
}

impl Inheritance {
    /// What a handoff or a brief at this line quotes.
    pub(super) fn in_document(document: ReadBack, line: Line) -> Self {
        let messages = document.conversation.into_iter().map(|said| {
            let Quotation { session, line, text } = said.quotation;
            Message {
                line,
                time: None,
                speaker: said.speaker,
                text,
                topics: 0,
                inherited: false,
                carried: Some(Box::new(Carried { session, was_open: said.is_open })),
            }
        });
        let rules = document.rules.into_iter().map(|(rule, withdrawal)| {
            (carried(rule, line), withdrawal.map(|withdrawal| carried(withdrawal, line)))
        });
        Self { given_title: document.title, messages: messages.collect(), rules: rules.collect() }
    }

    /// The given title, or else one from the request that began the work.
    pub(crate) fn title(&self) -> Option<String> {
        let mut typed = self.messages.iter().filter(|message| message.is_human());
        let first = typed.find(|message| is_substantive(&message.text));
        self.given_title.clone().or_else(|| title_of(&first?.text))
    }

    /// Drops what was said in this session, to which the work has come back.
    pub(super) fn leave_out(&mut self, own: &str) {
        self.messages
            .retain(|message| !message.session().is_some_and(|name| own.starts_with(name)));
    }
}

impl Facts {
    /// Takes over all that held in the earlier session when the link with this number was made.
    pub fn inherit(&mut self, header: &Header, number: usize, earlier: &Earlier<'_>) {
        let link = &mut self.links[number];
        let mut then = earlier.facts.until(link.time);
        let Some(digest) = Digest::of(earlier.header, &then) else { return };
        let moved = |statement: &Statement| Statement {
            line: link.line,
            origin: statement
                .origin
                .clone()
                .or_else(|| Some((earlier.short_name.to_owned(), statement.line))),
            ..statement.clone()
        };
        let rules = digest.rules.iter().flat_map(|rule| {
            // An exception lifts its items again when the rules are next worked out.
            let exception =
                |later: &&Statement| (Statement { strength: Strength::None, ..moved(later) }, None);
            let own = (moved(rule.statement), rule.withdrawal.map(moved));
            Vec::from_iter(std::iter::once(own).chain(rule.exceptions.iter().map(exception)))
        });
        link.inheritance = Inheritance {
            given_title: digest.given_title(),
            messages: conversation(&digest, earlier.short_name),
            rules: rules.collect(),
        };
        if link.planning_session().is_some() {
            link.session = earlier.short_name.to_owned();
        }
        link.is_continued = true;
        if header.cwd != earlier.header.cwd
            && let Some(folder) = &earlier.header.cwd
        {
            for edit in &mut then.edits {
                edit.path = paths::join(folder, &edit.path);
            }
            for check in &mut then.checks {
                check.folder = paths::join(folder, &check.folder);
            }
        }
        let line = link.line;
        self.credit_earlier(line, earlier.short_name, then);
    }

    /// The facts as they stood at that time.
    fn until(&self, time: Option<Timestamp>) -> Facts {
        let is_later = |own: Option<Timestamp>| own.zip(time).is_some_and(|(own, time)| own > time);
        // Clocks run backwards in resumed files, so only a run at the very end counts as later.
        let later = self.messages.iter().rev().take_while(|message| is_later(message.time));
        let end = later.last().map_or(Line::MAX, |message| message.line);
        let mut then = self.clone();
        then.messages.retain(|message| message.line < end);
        then.progress.retain(|(line, _)| *line < end);
        then.statements.retain(|statement| statement.line < end);
        then.links.retain(|link| link.line < end);
        then.retain_work(|position| position.line < end);
        then
    }
}

/// The messages of the digest's turns, marked as this session's unless they are from one before it.
fn conversation(digest: &Digest<'_>, session: &str) -> Vec<Message> {
    let mut messages = Vec::new();
    let first_whole = digest.turns.len().saturating_sub(MAX_WHOLE_TURNS);
    for (index, turn) in digest.turns.iter().enumerate() {
        let is_whole = index >= first_whole || digest.task.holds(index);
        let rest = if is_whole { turn.rest } else { &[] };
        for message in std::iter::once(turn.request).chain(rest) {
            if message.speaker != Speaker::Compaction {
                let session = message.session().unwrap_or(session).to_owned();
                let carried = Some(Box::new(Carried { session, was_open: turn.is_open }));
                messages.push(Message { carried, ..message.clone() });
            }
        }
    }
    messages
}

fn carried(said: Quotation, line: Line) -> Statement {
    Statement {
        line,
        strength: Strength::of(&said.text).max(Strength::Plain),
        text: said.text,
        reversal: None,
        origin: Some((said.session, said.line)),
    }
}
