//! Which sessions are in a selection. A project has those that began in it, and those that changed its files.

use std::cmp::Reverse;

use foldhash::HashMap;
use segue_agents::{Transcript, read_header};
use segue_config::Exclusions;
use segue_repo::{Checkout, Relation};
use segue_store::{CheckoutId, SessionId, Store, StoredSession};

use crate::candidates::{Candidates, Share};
use crate::permission::Permission;
use crate::{Result, Selection, Session, Sessions, Skip, Unread, View};

impl View {
    /// The project that this run is in or, if the caller asks for `all` and may see them, every project.
    pub fn selection(&self, all: bool) -> Selection {
        if all && !self.is_confined() {
            return Selection::All;
        }
        let config = &self.invocation.config;
        if config.exclude.cover_checkout(self.here()) {
            self.invocation.warn(format!("this project is excluded in {}", config.path.display()));
        }
        Selection::Project(self.here().clone())
    }

    /// The selected sessions that the caller may see. None is excluded or forgotten.
    pub fn sessions(&self, selection: &Selection) -> Result<Sessions> {
        let mut sessions = self.inventory(selection)?;
        sessions.all.retain(|session| session.skip.is_none());
        Ok(sessions)
    }

    /// Like [`sessions`](Self::sessions), but a person also gets those that are skipped, each with the reason.
    pub fn inventory(&self, selection: &Selection) -> Result<Sessions> {
        let own;
        let selection = match selection {
            Selection::All if self.is_confined() => {
                own = Selection::Project(self.here().clone());
                &own
            }
            selection => selection,
        };
        let mut sessions = Sessions {
            all: Vec::new(),
            unchecked: 0,
            newest_unchecked: Vec::new(),
            without_folder: 0,
            forgotten: Vec::new(),
            project: selection.project().cloned(),
        };
        if self.is_confined()
            && let Some(project) = selection.project()
            && !self.scope()?.contains(project)
        {
            return Ok(sessions);
        }
        for mut session in self.placed(selection, &mut sessions)? {
            if session.skip.is_none()
                && self.is_excluded(&session, &self.invocation.config.exclude)?
            {
                session.skip = Some(Skip::Excluded);
            }
            if self.is_confined()
                && (session.skip.is_some() || !self.may_list(&session, selection)?)
            {
                continue;
            }
            sessions.all.push(session);
        }
        if self.is_confined() {
            sessions.newest_unchecked.clear();
        }
        Ok(sessions)
    }

    /// Whether the archive has all that these transcripts hold.
    pub fn are_archived(&self, transcripts: Vec<Transcript>) -> Result<bool> {
        Ok(self
            .candidates(&Selection::Files(transcripts))?
            .sessions
            .iter()
            .all(Session::is_current))
    }

    /// What an answer from the archive lacks of these sessions. It is also given as a warning.
    pub fn unread(&self, sessions: &Sessions) -> Unread {
        sessions.unread(&self.invocation, |name| self.short_name(name))
    }

    /// The project of a selection is in scope already, and a session that is named has to be looked into.
    fn may_list(&self, session: &Session, selection: &Selection) -> Result<bool> {
        if selection.project().is_some() {
            return Ok(true);
        }
        Ok(self.permission(&self.open(session)?)? == Permission::Granted)
    }

    /// The candidates that are in the selection, each with its relation. Those in doubt are counted in `doubts`.
    fn placed(&self, selection: &Selection, doubts: &mut Sessions) -> Result<Vec<Session>> {
        let mut candidates = self.candidates(selection)?;
        if let Selection::Project(_) = selection {
            self.add_outsiders(&mut candidates, selection, Share::Affordable)?;
        }
        let Candidates { mut sessions, forgotten, outsiders, .. } = candidates;
        doubts.forgotten = forgotten;
        let triage = self.triage(selection.project())?;
        let members = self.members(selection.project(), &sessions)?;
        // Where every project is wanted, a header can only show that a session is to be left out.
        let needs_headers = !matches!(selection, Selection::All) || triage.may_exclude()?;
        for session in &mut sessions {
            session.relation = members.relation(session);
            let Some(transcript) = session.unread_transcript() else { continue };
            let mut skip = match session.skip {
                None => triage.recalled(session)?,
                skip => skip,
            };
            if needs_headers && skip != Some(Skip::Elsewhere) {
                match read_header(transcript) {
                    Ok(header) => {
                        if triage.excludes(transcript, &header) {
                            skip = Some(Skip::Excluded);
                        }
                        let has_no_folder = header.cwd.is_none() && header.started.is_some();
                        doubts.without_folder +=
                            usize::from(has_no_folder && doubts.project.is_some());
                        session.relation = session.relation.min(triage.relation(&header));
                    }
                    // It may be any project's, unless the archive says whose it is.
                    Err(_) if self.is_confined() && session.relation == Relation::Unrelated => {}
                    Err(error) => self.invocation.warn(error),
                }
            }
            session.skip = skip;
            if session.relation == Relation::Unrelated && skip.is_none() {
                doubts.newest_unchecked.push((session.name.clone(), session.modified));
            }
        }
        for session in
            sessions.iter().filter(|session| session.is_current() && session.transcript.is_some())
        {
            let has_no_folder = session.stored.as_ref().is_some_and(|stored| {
                stored.metadata.cwd.is_none() && stored.metadata.ending.is_some()
            });
            doubts.without_folder += usize::from(has_no_folder && doubts.project.is_some());
        }
        let remaining = outsiders.map_or(0, |outsiders| outsiders.unsearched.remaining);
        doubts.unchecked = doubts.newest_unchecked.len() + remaining;
        doubts.newest_unchecked.sort_by_key(|(_, modified)| Reverse(*modified));
        sessions.retain(|session| {
            session.relation != Relation::Unrelated && session.skip != Some(Skip::Elsewhere)
        });
        Ok(sessions)
    }

    /// The stored checkouts that are part of a project itself.
    pub fn checkouts_of(&self, project: &Checkout, store: &Store) -> Result<Vec<CheckoutId>> {
        let mut checkouts = self.checkouts_near(project, store)?;
        checkouts.retain(|(_, checkout)| self.is_same_project(project, checkout));
        Ok(checkouts.into_iter().map(|(id, _)| id).collect())
    }

    /// The stored checkouts whose sessions are a project's, each with its relation to that.
    pub fn member_checkouts(
        &self,
        project: &Checkout,
        store: &Store,
    ) -> Result<HashMap<CheckoutId, Relation>> {
        let mut members = HashMap::default();
        for (id, checkout) in self.checkouts_near(project, store)? {
            let relation = self.relations.membership(project, &checkout);
            if relation != Relation::Unrelated {
                members.insert(id, relation);
            }
        }
        Ok(members)
    }

    /// The stored checkouts that may have to do with a project. Every one that does is among them.
    pub(crate) fn checkouts_near(
        &self,
        project: &Checkout,
        store: &Store,
    ) -> Result<Vec<(CheckoutId, Checkout)>> {
        let mut keys = self.keys_of(project).search.clone();
        for linked in self.relations.links.of(project) {
            keys.extend(linked.index_keys(linked));
        }
        Ok(store.checkouts_under(&keys, self.catalog.limits.few_checkouts)?)
    }

    pub(crate) fn members(
        &self,
        project: Option<&Checkout>,
        sessions: &[Session],
    ) -> Result<Membership> {
        let mut members = Membership { is_everywhere: project.is_none(), ..Membership::default() };
        let Some(project) = project else { return Ok(members) };
        for store in self.stores()? {
            for (id, relation) in self.member_checkouts(project, &store)? {
                members.checkouts.insert(id, relation);
                for visitor in store.visitors(id)? {
                    members.visit(visitor, relation);
                }
            }
        }
        for session in sessions {
            let Some(stored) = &session.stored else { continue };
            let Some((relation, parent)) =
                members.visitors.get(&stored.id).copied().zip(session.parent())
            else {
                continue;
            };
            if let Ok(index) = sessions.binary_search_by_key(&&parent, |session| &session.name)
                && let Some(parent) = &sessions[index].stored
            {
                members.visit(parent.id, relation);
            }
        }
        Ok(members)
    }

    /// Whether patterns cover what is archived of a session: its transcript, its folder or a file that it changed.
    pub fn is_excluded(&self, session: &Session, exclusions: &Exclusions) -> Result<bool> {
        match &session.stored {
            Some(stored) => self.covers(exclusions, stored),
            None => Ok(false),
        }
    }

    /// Whether an archived session is a project's own, and is not excluded. Its transcript is not looked for.
    pub fn is_in_project(&self, stored: &StoredSession, project: &Checkout) -> Result<bool> {
        let store = self.store_of(stored.id)?;
        let is_member = |checkout: &Checkout| self.relations.is_member(project, checkout);
        let began_there = match stored.checkout {
            Some(id) => store.checkout(id)?.as_ref().is_some_and(is_member),
            None => false,
        };
        let belongs = began_there
            || store
                .files(stored.id)?
                .iter()
                .filter_map(|file| file.within.as_ref())
                .any(|(checkout, _)| is_member(checkout));
        Ok(belongs && !self.covers(&self.invocation.config.exclude, stored)?)
    }

    fn covers(&self, exclusions: &Exclusions, stored: &StoredSession) -> Result<bool> {
        if exclusions.patterns.is_empty() {
            return Ok(false);
        }
        let store = self.store_of(stored.id)?;
        let home = match stored.checkout {
            Some(id) => store.checkout(id)?,
            None => None,
        };
        Ok(exclusions.cover(&stored.source.path.to_string_lossy())
            || home.is_some_and(|home| exclusions.cover_checkout(&home))
            || exclusions.cover_session(stored.metadata.cwd.as_deref(), &store.files(stored.id)?))
    }
}

/// The archived sessions of one project, or of all.
#[derive(Default)]
pub(crate) struct Membership {
    is_everywhere: bool,
    checkouts: HashMap<CheckoutId, Relation>,
    /// The sessions that changed files in those, or whose subagents did.
    visitors: HashMap<SessionId, Relation>,
}

impl Membership {
    fn visit(&mut self, session: SessionId, relation: Relation) {
        let nearest = self.visitors.entry(session).or_insert(relation);
        *nearest = relation.min(*nearest);
    }

    /// By what is archived of it.
    pub(crate) fn relation(&self, session: &Session) -> Relation {
        if self.is_everywhere {
            return Relation::SameWorktree;
        }
        let Some(stored) = &session.stored else { return Relation::Unrelated };
        let home = stored.checkout.and_then(|checkout| self.checkouts.get(&checkout));
        match home.into_iter().chain(self.visitors.get(&stored.id)).min() {
            None => Relation::Unrelated,
            // Work from another machine has no worktree here, and is gone on with in any.
            Some(_) if stored.source.machine.is_some() => Relation::SameWorktree,
            Some(nearest) => *nearest,
        }
    }
}
