//! Takes the words of some other sessions out of one session's facts.
//!
//! They come in by a link, or as a part of any text that has [`Citations`](super::Citations).

use segue_session::Line;

use super::{Citation, Inheritance};
use crate::facts::{CallText, Facts, Statement};

/// What stands in place of a text that the reader may not see.
pub const WITHHELD_TEXT: &str = "[withheld: it quotes a session that is forgotten or out of scope]";

impl Facts {
    /// The printed names of the sessions whose words this one took over or had printed.
    pub fn cited_sessions(&self) -> Vec<String> {
        let linked = self.links().into_iter().map(|(_, link)| link.session);
        let citations = self.citations.iter().flat_map(|(_, citations)| citations.iter());
        linked.chain(citations.map(|citation| citation.session().to_owned())).collect()
    }

    /// Removes all that is quoted of the sessions whose words are withheld.
    pub fn withhold(&mut self, is_withheld: impl Fn(Citation<'_>) -> bool) {
        for link in &mut self.links {
            let subject = link.session.as_str();
            let folder = link.folder.as_deref();
            let is_theirs =
                |session: &str| is_withheld(Citation::Quoted { session, subject, folder });
            if is_theirs(subject) {
                link.inheritance.given_title = None;
            }
            link.inheritance.withhold(&is_theirs);
        }
        if self.citations.is_empty() {
            return;
        }
        let mut cited = std::mem::take(&mut self.citations);
        cited.sort_by_key(|(line, _)| *line);
        let is_theirs = |line: Line| {
            let from_line = &cited[cited.partition_point(|(at, _)| *at < line)..];
            let on_line = from_line.iter().take_while(|(at, _)| *at == line);
            on_line.flat_map(|(_, citations)| citations.iter()).any(&is_withheld)
        };
        self.withhold_messages(&is_theirs);
        self.withhold_arguments(&is_theirs);
        self.withhold_outputs(&is_theirs);
        self.citations = cited;
    }

    fn withhold_messages(&mut self, is_theirs: &impl Fn(Line) -> bool) {
        for message in &mut self.messages {
            if !message.text.is_empty() && is_theirs(message.line) {
                message.text = WITHHELD_TEXT.into();
            }
        }
        self.statements.retain(|statement| !is_theirs(statement.line));
        self.todo_lists.retain(|list| !is_theirs(list.position.line));
        self.documents.retain(|document| !is_theirs(document.position.line));
    }

    /// A call stays, so that it is not made again.
    fn withhold_arguments(&mut self, is_theirs: &impl Fn(Line) -> bool) {
        let mut texts = Vec::new();
        for last in &mut self.last_calls {
            if is_theirs(last.line) {
                last.change.clear();
            }
            texts.push((last.line, last.call.arguments_mut()));
        }
        for effect in &mut self.effects {
            texts.push((effect.position.line, effect.call.arguments_mut()));
        }
        for open in &mut self.open_calls {
            texts.push((open.line, open.call.arguments_mut()));
        }
        for check in &mut self.checks {
            texts.push((check.position.line, Some(&mut check.command)));
        }
        for failure in &mut self.failures {
            texts.push((failure.line, Some(&mut failure.command)));
        }
        for delegation in &mut self.delegations {
            texts.push((delegation.position.line, Some(&mut delegation.task)));
        }
        for (line, text) in texts {
            if let Some(text) = text
                && is_theirs(line)
            {
                *text = WITHHELD_TEXT.into();
            }
        }
    }

    fn withhold_outputs(&mut self, is_theirs: &impl Fn(Line) -> bool) {
        self.outputs
            .retain(|output| !is_theirs(output.position.line) && !is_theirs(output.returned.line));
        self.pull_requests.retain(|request| !is_theirs(request.line));
        let reports = self.delegations.iter_mut().map(|delegation| &mut delegation.report);
        let answers = self.last_calls.iter_mut().map(|last| &mut last.returned);
        for returned in reports.chain(answers).flatten() {
            if is_theirs(returned.line) {
                returned.text.clear();
            }
        }
        let excerpts = (self.checks.iter_mut().map(|check| &mut check.evidence))
            .chain(self.effects.iter_mut().map(|effect| &mut effect.evidence))
            .chain(self.failures.iter_mut().map(|failure| &mut failure.error));
        for excerpt in excerpts {
            excerpt.take_if(|(line, _)| is_theirs(*line));
        }
    }
}

impl CallText {
    /// `None` for an edit, of which only the paths are kept.
    fn arguments_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::Command(text) | Self::Tool(_, text) | Self::Question(text) => Some(text),
            Self::Edit(_) => None,
        }
    }
}

impl Inheritance {
    /// Drops the words and rules of the sessions with these printed names, and a title that may be theirs.
    fn withhold(&mut self, is_withheld: &impl Fn(&str) -> bool) {
        let before = self.messages.len();
        self.messages.retain(|message| !message.session().is_some_and(is_withheld));
        if self.messages.len() < before {
            self.given_title = None;
        }
        let is_theirs = |statement: &Statement| {
            statement.origin.as_ref().is_some_and(|(name, _)| is_withheld(name))
        };
        // A rule whose withdrawal cannot be quoted must not come back into force.
        self.rules.retain(|(rule, withdrawal)| {
            !is_theirs(rule) && !withdrawal.as_ref().is_some_and(is_theirs)
        });
    }
}
