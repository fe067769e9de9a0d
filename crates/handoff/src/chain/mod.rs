//! What a session takes over from the one before it.
//!
//! A handoff, a brief or a plan from another session is a [`Link`]. [`uptake`] decides whether its work
//! was continued. It starts with what its own text says, and gets all that the earlier session has if
//! that can be read ([`Facts::inherit`]).

mod citations;
mod dismissal;
mod inheritance;
mod uptake;
mod withholding;

pub use citations::{Citation, Citations};
pub use dismissal::{is_same_rule, rule_key};
use inheritance::Inheritance;
use jiff::Timestamp;
use segue_session::{Header, Line};
use serde::{Deserialize, Serialize};
pub use withholding::WITHHELD_TEXT;

use crate::facts::{Facts, Position};
use crate::read_back;

/// The most links that are kept. A session that looks at more handoffs keeps the first and the
/// latest.
const MAX_LINKS: usize = 16;

/// A reference to an earlier session: a handoff, a brief or a plan that appears in this one's
/// transcript.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Link {
    /// The earlier session, by the name that was printed, which is mostly a prefix. That of a
    /// [planning session](Self::planning_session) is its id alone until it has been read.
    pub session: String,
    /// The folder in which the text says that it worked.
    folder: Option<String>,
    pub(crate) line: Line,
    time: Option<Timestamp>,
    kind: LinkKind,
    /// The work was really taken up.
    pub(crate) is_continued: bool,
    pub(crate) inheritance: Inheritance,
}

/// The kind of document that a link came from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum LinkKind {
    Handoff,
    /// A brief with unfinished work in it.
    Brief,
    /// A brief of finished work, or one that only names the session.
    Mention,
    /// A plan that is carried out with the context cleared.
    Plan,
}

/// The session that a link leads to.
pub struct Earlier<'a> {
    pub short_name: &'a str,
    pub header: &'a Header,
    pub facts: &'a Facts,
}

impl Link {
    /// The link in a text. `None` unless it holds a handoff, or a brief that names a session.
    pub(crate) fn in_document(text: &str, line: Line, time: Option<Timestamp>) -> Option<Self> {
        let said = read_back(text).filter(|said| said.session.contains(':'))?;
        let kind = if !said.is_brief {
            LinkKind::Handoff
        } else if said.has_open_request() {
            LinkKind::Brief
        } else {
            LinkKind::Mention
        };
        let session = said.session.clone();
        let folder = said.folder.clone();
        // A cut in the middle of two documents leaves the start of one and the end of the other.
        let is_spliced =
            citations::closed_subjects(text).next().is_some_and(|last| !last.starts_with(&session));
        let inheritance =
            if is_spliced { Inheritance::default() } else { Inheritance::in_document(said, line) };
        Some(Self {
            session,
            folder,
            line,
            time,
            kind,
            is_continued: kind == LinkKind::Handoff,
            inheritance,
        })
    }

    /// A link to the session of the same agent in which this one's plan was made.
    pub(crate) fn to_planning(id: &str, line: Line, time: Option<Timestamp>) -> Self {
        let session = id.to_owned();
        let inheritance = Inheritance::default();
        Self {
            session,
            folder: None,
            line,
            time,
            kind: LinkKind::Plan,
            is_continued: false,
            inheritance,
        }
    }

    /// The id of the session, of the same agent, in which the plan was made. `None` once that has been read.
    pub fn planning_session(&self) -> Option<&str> {
        if self.kind == LinkKind::Plan && !self.is_continued { Some(&self.session) } else { None }
    }

    /// The link without what its text says. Anyone may have written a file that looks like a
    /// handoff, so only the session that it names is believed.
    pub(crate) fn without_text(self) -> Self {
        Self { is_continued: false, inheritance: Inheritance::default(), ..self }
    }
}

impl Facts {
    pub(crate) fn add_link(&mut self, link: Option<Link>) {
        self.links.extend(link);
        if self.links.len() > MAX_LINKS {
            self.links.remove(MAX_LINKS / 2);
        }
    }

    /// Removes the links to the session itself. A session that fetches its own handoff, or is
    /// reminded of it, takes nothing over.
    pub fn leave_out_links_to(&mut self, own: &str) {
        self.links.retain(|link| !own.starts_with(&link.session));
        for link in &mut self.links {
            link.inheritance.leave_out(own);
        }
    }

    /// Whether the fact at this place came from an earlier session.
    pub(crate) fn is_carried(&self, position: &Position) -> bool {
        position.within.is_some() && self.links.iter().any(|link| link.line == position.line)
    }
}
