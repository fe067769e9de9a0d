//! Keeps a session's words from coming out by way of a later one that holds what segue printed of it.
//!
//! Nobody is handed the words of a forgotten session. Nor is an agent given those of one outside its scope.

use std::path::{Path, PathBuf};

use segue_handoff::{Citation, Citations, Facts, WITHHELD_TEXT};
use segue_repo::Checkout;
use segue_session::{Event, ParseResult, Redacted, Title};

use crate::names::named_in_document;
use crate::permission::Permission;
use crate::{Result, Source, View};

/// Whether the caller may have the words of a session that a document cites.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Access {
    Granted,
    Denied,
    /// The caller is an agent, and nothing here shows whose the session is.
    Unknown,
}

impl View {
    /// The facts of a session's live events. A `focus` is the topic whose turns are to be favoured.
    pub fn facts(&self, source: &Source, focus: Option<&str>) -> Result<(Facts, ParseResult)> {
        let (mut facts, parsed) = source.facts(focus)?;
        facts.withhold(|citation| self.withholds(citation));
        Ok((facts, parsed))
    }

    /// Whether a text holds what segue printed of a session whose words are not to be handed on.
    pub fn quotes_withheld(&self, text: &str) -> bool {
        Citations::in_text(text)
            .is_some_and(|citations| citations.iter().any(|citation| self.withholds(citation)))
    }

    /// Whether the caller may see an event's text. A person sees all that a transcript holds.
    pub fn may_see(&self, event: &Event<'_>) -> bool {
        !self.is_confined() || !self.quotes_withheld(&event.text)
    }

    /// The event, with a note in place of its text unless the caller [may see](Self::may_see) that.
    pub fn screened<'a>(&self, event: Redacted<Event<'a>>) -> Redacted<Event<'a>> {
        if !self.may_see(&event) {
            return Redacted::new(Event { text: WITHHELD_TEXT.into(), ..event.into_inner() });
        }
        event
    }

    /// The text of a title, or the session's own if that came from one that may not be the caller's to see.
    pub(crate) fn visible_title(&self, title: &Title) -> Option<String> {
        let is_granted = |name: &String| self.access(name) == Access::Granted;
        match &title.inherited {
            Some(inherited) if !inherited.sessions.iter().all(is_granted) => inherited.own.clone(),
            _ => title.text.clone(),
        }
    }

    /// Whether any session's words may be withheld from this caller.
    pub(crate) fn may_withhold(&self) -> bool {
        self.is_confined() || self.has_forgotten().unwrap_or(true)
    }

    fn withholds(&self, citation: Citation<'_>) -> bool {
        match (self.access(citation.session()), citation) {
            (Access::Granted, _) | (Access::Unknown, Citation::Named(_)) => false,
            (Access::Denied, _) => true,
            // The folder is the only evidence left, and tells nothing of others if the subject is from this machine.
            (Access::Unknown, Citation::Quoted { subject, folder, .. }) => {
                self.access(subject) != Access::Unknown
                    || !folder.is_some_and(|folder| self.is_folder_of_project(folder))
            }
        }
    }

    /// Whether a folder is in this project. One that is not on this machine is if its path ends with the
    /// project's name, or with that and one of the project's subfolders.
    fn is_folder_of_project(&self, folder: &str) -> bool {
        let exclusions = &self.invocation.config.exclude;
        if exclusions.cover(folder) {
            return false;
        }
        if !Path::new(folder).is_dir() {
            let parts = Vec::from_iter(folder.split(['/', '\\']));
            let Some(top) = parts.iter().rposition(|part| *part == self.here().name()) else {
                return false;
            };
            return self.here().root().join(PathBuf::from_iter(&parts[top + 1..])).is_dir();
        }
        self.relations.is_member(self.here(), &Checkout::of(Path::new(folder)))
    }

    /// The caller's access to the session that a document named so. If the store cannot say, there is none.
    fn access(&self, printed: &str) -> Access {
        if !self.may_withhold() {
            return Access::Granted;
        }
        if let Some(known) = self.cited_sessions.borrow().get(printed) {
            return *known;
        }
        let access = self.decide_access(printed).unwrap_or(Access::Denied);
        self.cited_sessions.borrow_mut().insert(printed.to_owned(), access);
        access
    }

    fn decide_access(&self, printed: &str) -> Result<Access> {
        let name = named_in_document(self, printed);
        if let Some(name) = &name
            && self.is_forgotten(name)?
        {
            return Ok(Access::Denied);
        }
        if !self.is_confined() {
            return Ok(Access::Granted);
        }
        let Some(name) = name else { return Ok(Access::Unknown) };
        let Some(source) = self.unchecked_source(&name)? else { return Ok(Access::Unknown) };
        Ok(match self.permission_to_follow(&source)? {
            Permission::Granted => Access::Granted,
            Permission::Excluded | Permission::OutOfScope => Access::Denied,
            Permission::Unplaced => Access::Unknown,
        })
    }
}
