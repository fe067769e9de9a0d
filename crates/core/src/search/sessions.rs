//! Decides which sessions a search goes through. They all come from the view, and so are in the caller's scope.

use std::time::Instant;

use foldhash::HashSet;
use segue_agents::Transcript;
use segue_history::select::Selected;
use segue_history::subagents::subagent_names;
use segue_history::{
    Budget, Destination, Error, History, Neighbour, Result, Selection, Session, Sessions, Unread,
    View,
};
use segue_store::SessionId;

use super::request::SearchRequest;
use crate::changed::changers;

/// The selected sessions and, if they are a project's, those of the other projects in its workspaces.
#[derive(Default)]
pub(super) struct SearchedSessions {
    /// The selected sessions first, and then the nearest neighbour's.
    pub(super) groups: Vec<Group>,
    /// The sessions that changed the file, if the request names one.
    changers: Option<HashSet<SessionId>>,
    pub(super) unread: Unread,
}

pub(super) struct Group {
    /// `None` for the selected sessions.
    pub(super) neighbour: Option<Neighbour>,
    pub(super) sessions: Sessions,
}

impl SearchedSessions {
    /// Archives what is new in the sessions that a request is about, and lists them. `named` is the one in its filter.
    ///
    /// A search with no deadline reads the transcripts itself. Little is archived for it, and none counts as unread.
    pub(super) fn refresh(
        history: &History,
        request: &SearchRequest<'_>,
        named: Option<&Selected>,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let view = history.view();
        let selection = match named {
            Some(named) => with_subagents(view, named)?,
            None => view.selection(request.all),
        };
        // An agent archives only its own project.
        if let Some(deadline) = deadline
            && !view.is_confined()
        {
            for neighbour in neighbours(view, &selection)? {
                // Each gets half of the time that is left, so that the project itself has some.
                let halfway = deadline - deadline.saturating_duration_since(Instant::now()) / 2;
                history.refresh(
                    &Selection::Project(neighbour.checkout.clone()),
                    &Budget::until(halfway),
                )?;
            }
        }
        let budget = match (named, deadline) {
            (Some(Selected::File(file)), _) if is_foreign(view, file)? => {
                Budget { destination: Destination::Memory, deadline, ..Budget::unlimited() }
            }
            (_, Some(deadline)) => Budget::for_answer(deadline),
            (_, None) => Budget::best_effort(&view.invocation.config),
        };
        history.refresh(&selection, &budget)?;

        let mut searched = Self::of(view, &selection)?;
        if deadline.is_some() {
            searched.unread = searched.count_unread(view);
            view.warn_if_continued(&searched.groups[0].sessions)?;
        }
        if let Some(path) = request.filter.file {
            searched.changers = Some(changers(view, &searched.ids(), path)?.into_keys().collect());
        }
        Ok(searched)
    }

    /// The sessions as they are, with nothing archived.
    pub(super) fn of(view: &View, selection: &Selection) -> Result<Self> {
        let mut groups = vec![Group { neighbour: None, sessions: view.sessions(selection)? }];
        for neighbour in neighbours(view, selection)? {
            let sessions = view.sessions(&Selection::Project(neighbour.checkout.clone()))?;
            groups.push(Group { neighbour: Some(neighbour.clone()), sessions });
        }
        Ok(Self { groups, ..Self::default() })
    }

    /// The ids of those that are archived. One that is in several groups is repeated.
    pub(super) fn ids(&self) -> Vec<SessionId> {
        self.groups
            .iter()
            .flat_map(|group| group.sessions.stored())
            .map(|stored| stored.id)
            .collect()
    }

    /// Whether a session changed the file that the request names, if it names one.
    pub(super) fn passes_file_filter(&self, session: &Session) -> bool {
        let Some(changers) = &self.changers else { return true };
        session.stored.as_ref().is_some_and(|stored| changers.contains(&stored.id))
    }

    /// What the archive lacks. A transcript may bear on several of the projects, so their counts are not added up.
    fn count_unread(&self, view: &View) -> Unread {
        let mut unread = Unread::default();
        let mut most = 0;
        for group in &self.groups {
            let count = match group.neighbour {
                None => {
                    unread = view.unread(&group.sessions);
                    unread.transcripts
                }
                // An agent is not told to scan a project that it does not work in.
                Some(_) if view.is_confined() => {
                    let is_unread =
                        |session: &&Session| !session.is_current() || session.is_partial();
                    group.sessions.iter().filter(is_unread).count()
                }
                Some(_) => view.unread(&group.sessions).transcripts,
            };
            most = most.max(count);
        }
        Unread { transcripts: most, ..unread }
    }
}

/// The projects that are searched beside a selection.
fn neighbours<'a>(view: &'a View, selection: &Selection) -> Result<&'a [Neighbour]> {
    if selection.project().is_some() { Ok(&view.scope()?.neighbours) } else { Ok(&[]) }
}

fn with_subagents(view: &View, named: &Selected) -> Result<Selection> {
    match named {
        Selected::Named(name) => {
            let Some(source) = view.source(name)? else {
                return Err(Error::NoSuchSession(name.to_string()));
            };
            let mut names = subagent_names(view, &source)?;
            names.push(name.clone());
            Ok(Selection::Named(names))
        }
        Selected::File(file) => {
            let mut files = file.subagents();
            files.push(file.clone());
            Ok(Selection::Files(files))
        }
    }
}

/// Whether a file is from outside the agents' stores, or of a forgotten session. A search must not archive it.
fn is_foreign(view: &View, file: &Transcript) -> Result<bool> {
    let known = view.transcript(&file.name);
    let is_known = known.is_some_and(|known| segue_repo::resolve(&known.path) == file.path);
    Ok(!is_known || view.is_forgotten(&file.name)?)
}
