//! Finds a session's title: the one that its agent keeps, its own, or that of the session that planned its work.

use std::collections::HashMap;

use segue_agents::{ReadError, SideIndex, Transcript, read_head};
use segue_handoff::TitleFinder;
use segue_session::{Header, SessionName};
use segue_store::{Store, StoredSession};

use crate::links::is_forgotten_name;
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
            // It may be named for the work that it took over, from a session that has been forgotten since.
            if stored.metadata.has_links && view.has_forgotten().unwrap_or(true) {
                return from_archive(view, stored).ok()?;
            }
            stored.metadata.title.clone()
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
        self.given(view, name).or_else(|| {
            from_start(view, transcript, preview).unwrap_or_else(|error| {
                view.invocation.warn(error);
                None
            })
        })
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
) -> Result<Option<String>, ReadError> {
    let mut finder = TitleFinder::default();
    let mut header = read_head(transcript, &mut finder)?;
    header.title = preview.metadata.title.clone().or(header.title);
    Ok(found(view, finder, &header, &transcript.name, Some(transcript)))
}

/// The stored title or, if that is a forgotten session's, the one that the first archived events give without it.
fn from_archive(view: &View, stored: &StoredSession) -> crate::Result<Option<String>> {
    let store = view.store_of(stored.id)?;
    let Some(archived) = store.archived(&stored.name)? else { return Ok(None) };
    let mut finder = TitleFinder::default();
    store.read(stored, 0, &mut finder)?;
    let mut is_forgotten = is_forgotten_name(view);
    let mut has_withheld = false;
    finder.withhold(|printed| {
        // A link to the session in which a plan was made has only that one's id.
        let is_withheld = is_forgotten(printed)
            || is_forgotten(SessionName::new(stored.name.agent(), printed).as_str());
        has_withheld |= is_withheld;
        is_withheld
    });
    if !has_withheld {
        return Ok(stored.metadata.title.clone());
    }
    Ok(found(view, finder, &archived.parsed.header, &stored.name, None))
}

fn found(
    view: &View,
    mut finder: TitleFinder,
    header: &Header,
    name: &SessionName,
    transcript: Option<&Transcript>,
) -> Option<String> {
    finder.withhold(is_forgotten_name(view));
    finder.title(header, &|id| {
        let store = view.store().ok()?;
        let planning =
            Planning { store: store.as_deref(), triage: &view.triage(None).ok()?, header };
        planning.title(&SessionName::new(name.agent(), id), transcript)
    })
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
    /// From the archive, or else from its transcript, if that lies near the successor's.
    pub(crate) fn title(&self, name: &SessionName, near: Option<&Transcript>) -> Option<String> {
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
