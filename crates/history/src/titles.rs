//! Finds a session's title: the one that its agent keeps, its own, or that of the session that planned its work.

use std::collections::HashMap;

use segue_agents::{ReadError, SideIndex, Transcript, read_head};
use segue_handoff::TitleFinder;
use segue_session::{Header, SessionName, Title};
use segue_store::{Store, StoredSession};

use crate::archive::VERSIONS;
use crate::{Preview, Triage, View};

/// What stands for the title of a session that has none.
pub const NO_TITLE: &str = "(no request)";

/// How many planning sessions in a row are looked through for the first one's title.
const MAX_PLANNING_SESSIONS: usize = 8;

/// The titles that agents keep outside their transcripts, read when first needed.
#[derive(Default)]
pub struct Titles(HashMap<&'static str, SideIndex<String>>);

impl Titles {
    /// The title of an archived session, if it has one.
    pub fn of_stored(&mut self, view: &View, stored: &StoredSession) -> Option<String> {
        self.given(view, &stored.name).or_else(|| {
            // What an older segue stored does not say whose words a title is, until it is digested again.
            let is_outdated = stored.source.versions.digest < VERSIONS.digest;
            if is_outdated && stored.metadata.has_links && view.may_withhold() {
                return None;
            }
            view.visible_title(&stored.metadata.title)
        })
    }

    /// The title of a listed session, if it has one that the caller may see.
    pub fn of_preview(&mut self, view: &View, preview: &Preview<'_>) -> Option<String> {
        let name = &preview.session.name;
        let Some(transcript) = preview.session.unread_transcript() else {
            return self.of_stored(view, preview.session.stored.as_ref()?);
        };
        // Only reading it shows whether it has changed an excluded file.
        if view.is_confined() && !view.invocation.config.exclude.patterns.is_empty() {
            view.source(name).ok()??;
        }
        if let Some(given) = self.given(view, name) {
            return Some(given);
        }
        match from_start(view, transcript, preview) {
            Ok(title) => view.visible_title(&title),
            Err(error) => {
                view.invocation.warn(error);
                None
            }
        }
    }

    /// The title that the agent keeps outside a session's transcript.
    pub fn given(&mut self, view: &View, name: &SessionName) -> Option<String> {
        let agent = segue_agents::agent(name.agent())?;
        let titles = self
            .0
            .entry(agent.name)
            .or_insert_with(|| (agent.titles)(&view.invocation.environment));
        segue_handoff::title_of(&titles.get(name.id())?)
    }
}

/// The title that the first events of an unread transcript give.
fn from_start(
    view: &View,
    transcript: &Transcript,
    preview: &Preview<'_>,
) -> Result<Title, ReadError> {
    let mut finder = TitleFinder::default();
    let mut header = read_head(transcript, &mut finder)?;
    header.title = preview.metadata.title.text.clone().or(header.title);
    Ok(finder.title(&header, &|id| {
        let store = view.store().ok()?;
        let triage = &view.triage(None).ok()?;
        let planning = Planning { store: store.as_deref(), triage, header: &header };
        planning.title(SessionName::new(transcript.name.agent(), id), Some(transcript))
    }))
}

/// Looks up the session in which another one's plan was made. It must have begun in the same folder,
/// since a transcript can name any session.
pub(crate) struct Planning<'a> {
    pub(crate) store: Option<&'a Store>,
    pub(crate) triage: &'a Triage<'a>,
    /// Of the session that carries the plan out.
    pub(crate) header: &'a Header,
}

impl Planning<'_> {
    /// Its name and title: from the archive, or else from its transcript, if that lies near the successor's.
    pub(crate) fn title(
        &self,
        name: SessionName,
        near: Option<&Transcript>,
    ) -> Option<(SessionName, Title)> {
        self.title_within(MAX_PLANNING_SESSIONS, name, near)
    }

    fn title_within(
        &self,
        sessions: usize,
        name: SessionName,
        near: Option<&Transcript>,
    ) -> Option<(SessionName, Title)> {
        if let Some(stored) = self.store.and_then(|store| store.stored(&name).ok()?) {
            if stored.metadata.cwd != self.header.cwd {
                return None;
            }
            return Some((name, stored.metadata.title));
        }
        if sessions == 0 || self.triage.may_withhold(&name) {
            return None;
        }
        let transcript = near?.neighbour(name.id())?;
        let mut finder = TitleFinder::default();
        let header = read_head(&transcript, &mut finder).ok()?;
        if header.cwd != self.header.cwd {
            return None;
        }
        let title = finder.title(&header, &|id| {
            self.title_within(sessions - 1, SessionName::new(name.agent(), id), Some(&transcript))
        });
        Some((name, title))
    }
}
