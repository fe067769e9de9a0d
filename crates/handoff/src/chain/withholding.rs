//! Takes the words of some earlier sessions out of a later one's facts.
//!
//! They come in with a handoff or a brief, which names each session that it quotes.

use super::Inheritance;
use crate::facts::{Facts, Statement};
use crate::read_back;

/// A session that a handoff or a brief is of, or quotes. Sessions go by their printed names.
#[derive(Clone, Copy, Debug)]
pub struct Citation<'a> {
    pub session: &'a str,
    /// The session that the document is of.
    pub subject: &'a str,
    /// The folder in which the document says that its subject worked.
    pub folder: Option<&'a str>,
}

/// Whether a text holds a handoff or a brief that cites a session whose words are withheld.
pub fn quotes_any(text: &str, mut is_withheld: impl FnMut(Citation<'_>) -> bool) -> bool {
    let Some(document) = read_back(text) else { return false };
    let subject = document.session.as_str();
    let folder = document.folder.as_deref();
    let quoted = document.quotations.iter().map(|quotation| quotation.session.as_str());
    let mut cited = std::iter::once(subject).chain(quoted);
    cited.any(|session| is_withheld(Citation { session, subject, folder }))
}

impl Facts {
    /// Removes all that is quoted of the sessions whose words are withheld.
    pub fn withhold(&mut self, mut is_withheld: impl FnMut(Citation<'_>) -> bool) {
        for link in &mut self.links {
            let subject = link.session.as_str();
            let folder = link.folder.as_deref();
            let mut is_theirs = |session: &str| is_withheld(Citation { session, subject, folder });
            if is_theirs(subject) {
                link.inheritance.given_title = None;
            }
            link.inheritance.withhold(&mut is_theirs);
        }
        let mut is_theirs = |text: &str| quotes_any(text, &mut is_withheld);
        self.outputs.retain(|output| !is_theirs(&output.returned.text));
        self.documents.retain(|document| !is_theirs(&document.text));
        for delegation in &mut self.delegations {
            if let Some(report) = &mut delegation.report
                && is_theirs(&report.text)
            {
                report.text.clear();
            }
        }
        for returned in self.last_calls.iter_mut().filter_map(|call| call.returned.as_mut()) {
            if is_theirs(&returned.text) {
                returned.text.clear();
            }
        }
    }
}

impl Inheritance {
    /// Drops the words and rules of the sessions with these printed names, and a title that may be theirs.
    fn withhold(&mut self, is_withheld: &mut impl FnMut(&str) -> bool) {
        let before = self.messages.len();
        self.messages.retain(|message| !message.session().is_some_and(&mut *is_withheld));
        if self.messages.len() < before {
            self.given_title = None;
        }
        let mut is_theirs = |statement: &Statement| {
            statement.origin.as_ref().is_some_and(|(name, _)| is_withheld(name))
        };
        // A rule whose withdrawal cannot be quoted must not come back into force.
        self.rules.retain(|(rule, withdrawal)| {
            !is_theirs(rule) && !withdrawal.as_ref().is_some_and(&mut is_theirs)
        });
    }
}
