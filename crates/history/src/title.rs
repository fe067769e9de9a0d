//! Finds a session's title: the one that its agent keeps, its own, or that of the session that planned its work.

use std::collections::HashMap;

use segue_agents::{ReadError, Transcript, read_head};
use segue_handoff::TitleFinder;
use segue_session::{Header, SessionName};
use segue_store::Store;

use crate::View;
use crate::archive::Triage;
use crate::glance::Glance;

/// How many planning sessions in a row are looked through for the first one's title.
const MAX_PLANNING_SESSIONS: usize = 8;

/// The titles that agents keep outside their transcripts, read when first needed.
#[derive(Default)]
pub struct Titles(HashMap<&'static str, HashMap<String, String>>);

impl Titles {
    pub fn of(
        &mut self,
        view: &View,
        name: &SessionName,
        own: impl FnOnce() -> Option<String>,
    ) -> String {
        self.given(view, name).or_else(own).unwrap_or_else(|| "(no request)".into())
    }

    pub fn given(&mut self, view: &View, name: &SessionName) -> Option<String> {
        let agent = segue_agents::agent(name.agent())?;
        let titles = self
            .0
            .entry(agent.name)
            .or_insert_with(|| (agent.titles)(&view.invocation.environment));
        segue_handoff::title_of(titles.get(name.id())?)
    }
}

impl View {
    /// From the archive, or else from the start of its transcript.
    pub fn own_title(&self, glance: &Glance<'_>) -> Result<Option<String>, ReadError> {
        let Some(transcript) = glance.entry.transcript.as_ref() else {
            return Ok(glance.metadata.title.clone());
        };
        if glance.entry.is_current() {
            return Ok(glance.metadata.title.clone());
        }
        let mut finder = TitleFinder::default();
        let mut header = read_head(transcript, &mut finder)?;
        header.title = glance.metadata.title.clone().or(header.title);
        Ok(finder.title(&header, &|id| {
            let (store, forgotten) = (self.store().ok()?, self.forgotten().ok()?);
            let triage = self.triage(&forgotten, None).ok()?;
            let search = Planning { store: store.as_deref(), triage: &triage, header: &header };
            search.title(&SessionName::new(transcript.agent.name, id), Some(transcript))
        }))
    }
}

/// Looks up the session in which another one's plan was made. It must have begun in the same folder,
/// since a transcript can name any session.
pub struct Planning<'a> {
    pub store: Option<&'a Store>,
    pub triage: &'a Triage<'a>,
    /// Of the session that carries the plan out.
    pub header: &'a Header,
}

impl Planning<'_> {
    /// From the archive, or else from its transcript, if that lies near the successor's.
    pub fn title(&self, name: &SessionName, near: Option<&Transcript>) -> Option<String> {
        self.title_within(MAX_PLANNING_SESSIONS, name, near)
    }

    fn title_within(
        &self,
        sessions: usize,
        name: &SessionName,
        near: Option<&Transcript>,
    ) -> Option<String> {
        if let Some(stored) = self.store.and_then(|store| store.stored(name).ok()?) {
            return if stored.metadata.cwd == self.header.cwd {
                stored.metadata.title
            } else {
                None
            };
        }
        if sessions == 0 || self.triage.may_withhold(name) {
            return None;
        }
        let transcript = near?.neighbour(name.id())?;
        let mut finder = TitleFinder::default();
        let header = read_head(&transcript, &mut finder).ok()?;
        if header.cwd != self.header.cwd {
            return None;
        }
        finder.title(&header, &|id| {
            self.title_within(sessions - 1, &SessionName::new(name.agent(), id), Some(&transcript))
        })
    }
}
