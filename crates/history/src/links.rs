//! Reads the session that a link leads to, if the caller may see it.
//!
//! Any text in a transcript can name any session, so a link gives no right to what it names.

use segue_handoff::Facts;
use segue_session::{ParseResult, SessionName};

use crate::permission::Permission;
use crate::{Error, Result, Source, View};

/// What a link leads to.
pub enum Linked {
    Session(Box<LinkedSession>),
    /// The session is not to be read, so the link has only its own text.
    Unavailable,
    /// The session is outside an agent's scope, and the link's copy of its words is left out too.
    Hidden,
}

/// A session that a link leads to, with its own facts.
pub struct LinkedSession {
    pub source: Source,
    pub facts: Facts,
    pub parsed: ParseResult,
}

/// Follows a link in the session `from`. Nobody is led to a session that is excluded or forgotten.
pub fn follow_link(view: &View, name: &SessionName, from: &Source) -> Result<Linked> {
    match read_linked(view, name, from) {
        Err(Error::Read(_)) => Ok(Linked::Unavailable),
        linked => linked,
    }
}

fn read_linked(view: &View, name: &SessionName, from: &Source) -> Result<Linked> {
    if view.is_forgotten(name)? {
        return Ok(Linked::Unavailable);
    }
    let Some(source) = view.unchecked_source(name)?.or_else(|| from.neighbour(name)) else {
        return Ok(Linked::Unavailable);
    };
    match view.permission_to_follow(&source)? {
        Permission::Granted => {
            let (facts, parsed) = view.facts(&source, None)?;
            Ok(Linked::Session(Box::new(LinkedSession { source, facts, parsed })))
        }
        Permission::Excluded | Permission::OutOfScope if view.is_confined() => Ok(Linked::Hidden),
        _ => Ok(Linked::Unavailable),
    }
}
