//! Keeps a session's words from coming out by way of a later one that holds its handoff or its brief.
//!
//! Nobody is handed the words of a forgotten session. Nor is an agent given those of one outside its scope.

use segue_handoff::{Facts, quotes_any};
use segue_session::{Event, ParseResult, Redacted, Title};

use crate::names::named_in_document;
use crate::permission::Permission;
use crate::{Result, Source, View};

/// What an agent is shown in place of a text that it may not see.
const WITHHELD_TEXT: &str = "[withheld: it quotes a session that is forgotten or out of scope]";

impl View {
    /// The facts of a session's live events. A `focus` is the topic whose turns are to be favoured.
    pub fn facts(&self, source: &Source, focus: Option<&str>) -> Result<(Facts, ParseResult)> {
        let (mut facts, parsed) = source.facts(focus)?;
        facts.withhold(|printed| self.withholds(printed));
        Ok((facts, parsed))
    }

    /// Whether a text holds a handoff or a brief with words that are not to be handed on.
    pub fn quotes_withheld(&self, text: &str) -> bool {
        quotes_any(text, |printed| self.withholds(printed))
    }

    /// An event as the caller may see it. A person sees all that a transcript holds.
    pub fn screened<'a>(&self, event: Redacted<Event<'a>>) -> Redacted<Event<'a>> {
        if self.is_confined() && self.quotes_withheld(&event.text) {
            return Redacted::new(Event { text: WITHHELD_TEXT.into(), ..event.into_inner() });
        }
        event
    }

    /// The text of a title, or the session's own if that came from one that is withheld.
    pub(crate) fn visible_title(&self, title: &Title) -> Option<String> {
        match &title.inherited {
            Some(inherited) if inherited.sessions.iter().any(|name| self.withholds(name)) => {
                inherited.own.clone()
            }
            _ => title.text.clone(),
        }
    }

    /// Whether any session's words may be withheld from this caller.
    pub(crate) fn may_withhold(&self) -> bool {
        self.is_confined() || self.has_forgotten().unwrap_or(true)
    }

    /// Whether the words of the session that a document named so are withheld. If the store cannot say, they are.
    fn withholds(&self, printed: &str) -> bool {
        if let Some(known) = self.withheld_names.borrow().get(printed) {
            return *known;
        }
        let is_withheld = self.may_withhold() && self.is_withheld_name(printed).unwrap_or(true);
        self.withheld_names.borrow_mut().insert(printed.to_owned(), is_withheld);
        is_withheld
    }

    fn is_withheld_name(&self, printed: &str) -> Result<bool> {
        let Some(name) = named_in_document(self, printed) else { return Ok(false) };
        if self.is_forgotten(&name)? {
            return Ok(true);
        }
        if !self.is_confined() {
            return Ok(false);
        }
        let Some(source) = self.unchecked_source(&name)? else { return Ok(false) };
        Ok(matches!(
            self.permission_to_follow(&source)?,
            Permission::Excluded | Permission::OutOfScope
        ))
    }
}
