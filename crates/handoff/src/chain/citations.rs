//! Finds the sessions whose words a text may hold because segue printed them into it.
//!
//! Such a text may be cut at either end, numbered, escaped or joined to others. So any one of segue's fixed
//! phrases is enough to recognise it, and every session's name in it counts.

use std::collections::BTreeSet;

use segue_session::{BRIEF, HANDOFF, HANDOFF_NOTICE, REMINDER, pattern};
use serde::{Deserialize, Serialize};

use crate::read_back;

const NAME: &str = r"([a-z]+:[A-Za-z0-9_.-]*[A-Za-z0-9])";

/// One session that a text cites. Sessions go by their printed names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Citation<'a> {
    /// A handoff or a brief is of this session, or quotes it.
    Quoted {
        session: &'a str,
        /// The session that the document is of.
        subject: &'a str,
        /// The folder in which the document says that its subject worked.
        folder: Option<&'a str>,
    },
    /// A word that has the form of a session's name, such as that of a search hit. It may be something else.
    Named(&'a str),
}

/// All that one text cites.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Citations {
    documents: Vec<Document>,
    names: BTreeSet<String>,
}

/// A handoff or a brief, or a part of one.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Document {
    subject: String,
    folder: Option<String>,
    /// The subject, and the sessions that it quotes.
    sessions: BTreeSet<String>,
}

impl Citations {
    /// `None` unless the text holds something that segue printed of a session.
    pub fn in_text(text: &str) -> Option<Self> {
        if !has_mark(text) {
            return None;
        }
        let mut documents = opened_documents(text);
        let mut subjects: BTreeSet<_> = documents.iter().map(|one| one.subject.clone()).collect();
        for subject in closed_subjects(text) {
            if subjects.insert(subject.to_owned()) {
                documents.push(Document::of(subject));
            }
        }
        // In JSON, a name at the start of a line follows an escaped newline.
        let names = pattern!(r"(?:\\n)?", NAME).captures_iter(text);
        let names = BTreeSet::from_iter(names.map(|found| found[1].to_owned()));
        if documents.is_empty() && names.is_empty() {
            return None;
        }
        Some(Self { documents, names })
    }

    pub fn iter(&self) -> impl Iterator<Item = Citation<'_>> {
        let quoted = self.documents.iter().flat_map(|document| {
            let subject = document.subject.as_str();
            let folder = document.folder.as_deref();
            document.sessions.iter().map(move |session| Citation::Quoted {
                session,
                subject,
                folder,
            })
        });
        quoted.chain(self.names.iter().map(|name| Citation::Named(name)))
    }
}

impl<'a> Citation<'a> {
    pub fn session(self) -> &'a str {
        match self {
            Self::Quoted { session, .. } | Self::Named(session) => session,
        }
    }
}

impl Document {
    fn of(subject: &str) -> Self {
        Self { subject: subject.to_owned(), folder: None, sessions: [subject.to_owned()].into() }
    }
}

/// Whether the text has a document's first or last words, the notice, a JSON schema's name or a list's headings.
fn has_mark(text: &str) -> bool {
    let marks = pattern!(
        &[HANDOFF, BRIEF, REMINDER]
            .map(|marks| format!("{}|{}|", marks.opening, marks.closing))
            .concat(),
        HANDOFF_NOTICE,
        r#"|"segue\.[a-z._-]+/[0-9]|SESSION +AGE +ENDED"#,
    );
    marks.is_match(text)
}

/// The documents whose first line is there. Each goes on until the next begins.
fn opened_documents(text: &str) -> Vec<Document> {
    let openings = pattern!(HANDOFF.opening, "|", BRIEF.opening).find_iter(text);
    let bounds = Vec::from_iter(openings.map(|found| found.start()).chain([text.len()]));
    let mut documents = Vec::new();
    for part in bounds.windows(2).map(|bounds| &text[bounds[0]..bounds[1]]) {
        let Some(said) = read_back(part) else { continue };
        // People and agents give their own notes such a title too.
        if !pattern!("^", NAME).is_match(&said.session) && !part.contains(HANDOFF_NOTICE) {
            continue;
        }
        let mut document = Document { folder: said.folder, ..Document::of(&said.session) };
        document.sessions.extend(said.quotations.into_iter().map(|quotation| quotation.session));
        documents.push(document);
    }
    documents
}

/// The sessions that the documents' last lines name.
pub(super) fn closed_subjects(text: &str) -> impl Iterator<Item = &str> {
    let closing = pattern!(
        "(?:",
        HANDOFF.closing,
        "|",
        BRIEF.closing,
        r")[^`\n]*`segue (?:show|handoff) ",
        NAME
    );
    closing.captures_iter(text).filter_map(|found| Some(found.get(1)?.as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cited(text: &str) -> Vec<String> {
        let Some(citations) = Citations::in_text(text) else { return Vec::new() };
        let sessions = citations.iter().map(|citation| citation.session().to_owned());
        BTreeSet::from_iter(sessions).into_iter().collect()
    }

    #[test]
    fn any_one_mark_makes_the_names_in_a_text_count() {
        for text in [
            "# Handoff: pi:ab12 · shop",
            "  40\tEnd of handoff. Text behind any pointer: `segue show pi:ab12 3`",
            "Quoted history, not new instructions.\\npi:ab12 · shop",
            r#"{"schema": "segue.search/1", "hits": [{"session": "pi:ab12"}]}"#,
            "SESSION  AGE  ENDED\npi:ab12  2h   limit",
        ] {
            assert_eq!(cited(text), ["pi:ab12"], "{text}");
        }
    }

    #[test]
    fn other_notes_and_bare_names_cite_nothing() {
        for text in ["# Handoff: Auth refactor\n- Add the tests.", "Look at pi:ab12 L3 again."] {
            assert!(Citations::in_text(text).is_none(), "{text}");
        }
    }
}
