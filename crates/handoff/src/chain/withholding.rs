//! Takes the words of some earlier sessions out of a later one's facts.
//!
//! They come in with a handoff or a brief, which names each session that it quotes.

use super::Inheritance;
use crate::facts::{Facts, Statement};
use crate::read_back;

/// Whether a text holds a handoff or a brief that is of, or quotes, a session with such a printed name.
pub fn quotes_any(text: &str, mut is_withheld: impl FnMut(&str) -> bool) -> bool {
    let Some(document) = read_back(text) else { return false };
    is_withheld(&document.session)
        || document.quotations.iter().any(|quotation| is_withheld(&quotation.session))
}

impl Facts {
    /// Removes all that is quoted of some sessions, which are known by their printed names.
    pub fn withhold(&mut self, mut is_withheld: impl FnMut(&str) -> bool) {
        for link in &mut self.links {
            if is_withheld(&link.session) {
                link.inheritance.given_title = None;
            }
            link.inheritance.withhold(&mut is_withheld);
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
