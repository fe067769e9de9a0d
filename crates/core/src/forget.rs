//! Removes sessions from the archive, and keeps them out of it.

use std::collections::BTreeSet;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_history::names::named_in_document;
use segue_history::projects::project_named;
use segue_history::select::resolve;
use segue_history::{
    Budget, Error, History, Result, Selection, Session, Sessions, View, WRITER_TIMEOUT,
};
use segue_memory::{Access, Memory, Status};
use segue_repo::Checkout;
use segue_session::text::counted;
use segue_session::{Schema, SessionName};
use segue_store::{SessionMetadata, Store};
use serde::Serialize;

use crate::error::UseCaseError;
use crate::launch::remove_handoff_files;

/// Which sessions to forget.
#[derive(Debug, Default)]
pub struct ForgetRequest<'a> {
    /// As on the command line.
    pub sessions: &'a [String],
    /// A project's folder or name.
    pub project: Option<&'a str>,
    /// The sessions whose last record is older than this, in the project or else everywhere.
    pub before: Option<Timestamp>,
    /// Whose sessions those two choose. With none, `before` takes only this machine's, since others may have gone on.
    pub machine: Option<&'a str>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Forgetting {
    /// With their subagents.
    pub sessions: Vec<SessionName>,
    /// Forks and imports of them that stay, with their own copy of the history that they share.
    pub copies: Vec<SessionName>,
    /// The sessions that stay and were given a handoff or a brief of them. It is no longer handed on, but their
    /// archived events hold its text.
    pub successors: Vec<SessionName>,
    /// The time that `--before` was taken to mean.
    #[schemars(with = "Option<String>")]
    pub before: Option<Timestamp>,
    /// False if this only says what would be forgotten.
    pub done: bool,
}

impl Schema for Forgetting {
    const NAME: &'static str = "segue.forget/1";
}

/// A session with its metadata.
struct Known<'a> {
    session: &'a Session,
    metadata: SessionMetadata,
}

impl Known<'_> {
    fn parent(&self) -> Option<SessionName> {
        Some(SessionName::new(self.session.name.agent(), self.metadata.parent.as_ref()?))
    }
}

/// Says what [`forget`] would remove.
pub fn plan_to_forget(history: &History, request: &ForgetRequest<'_>) -> Result<Forgetting> {
    let view = history.view();
    history.with_store(|| {
        let store = history.store_to_write()?;
        let mut going = BTreeSet::new();
        for query in request.sessions {
            match resolve(history, query) {
                Err(Error::Forgotten(name)) => {
                    view.invocation.warn(format!("{name} was forgotten already"))
                }
                selected => going.extend([selected?.name().clone()]),
            }
        }
        let mut project = None;
        if let Some(name) = request.project {
            let named = project.insert(project_named(view, name)?);
            // Only reading tells which sessions from elsewhere changed its files.
            history
                .refresh(&Selection::Project(named.clone()), &Budget::unlimited())?
                .require_stored()?;
        }
        let all = view.inventory(&Selection::All)?;
        let known = Vec::from_iter(
            all.iter().map(|session| Known { session, metadata: view.metadata_of(session) }),
        );
        if project.is_some() || request.before.is_some() {
            let selected =
                view.inventory(&project.clone().map_or(Selection::All, Selection::Project))?;
            let candidates =
                known.iter().filter(|known| selected.get(&known.session.name).is_some());
            going.extend(choose(view, candidates, &all, request));
        }
        add_subagents(&known, &mut going);

        check_memories(view, &store, &going, project.as_ref())?;
        Ok(Forgetting {
            copies: copies(view, &known, &going)?,
            successors: successors(view, &known, &going)?,
            sessions: going.into_iter().collect(),
            before: request.before,
            done: false,
        })
    })
}

/// Carries a plan out, and erases the text from the disk.
pub fn forget(history: &History, plan: Forgetting) -> Result<Forgetting> {
    let view = history.view();
    history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        if !plan.sessions.is_empty() {
            remove_handoff_files(view)?;
            history.forget(&plan.sessions)?;
        }
        store.erase(WRITER_TIMEOUT).map_err(|cause| match cause {
            segue_store::Error::Damaged(_) => cause.into(),
            cause => UseCaseError::Unerased(cause).into(),
        })
    })?;
    for folder in view.folder().set_aside() {
        let folder = folder.display();
        view.invocation.warn(format!(
            "the damaged store in {folder} may hold the text too; delete that folder"
        ));
    }
    Ok(Forgetting { done: true, ..plan })
}

/// Those of the candidates that are of the request's time and machine. Excluded ones are among them.
fn choose<'a>(
    view: &View,
    candidates: impl Iterator<Item = &'a Known<'a>>,
    all: &Sessions,
    request: &ForgetRequest<'_>,
) -> Vec<SessionName> {
    let machine =
        if request.before.is_some() { request.machine.or(Some("here")) } else { request.machine };
    let mut chosen = Vec::new();
    let (mut straddling, mut of_other_machines) = (0, 0);
    for known in candidates {
        // A subagent goes when its parent does.
        if known.parent().is_some_and(|parent| all.get(&parent).is_some()) {
            continue;
        }
        if let Some(before) = request.before
            && view.last_active(known.session) >= before
        {
            straddling +=
                usize::from(known.metadata.started.is_some_and(|started| started < before));
        } else if known.session.is_from(machine, &view.invocation) {
            chosen.push(known.session.name.clone());
        } else {
            of_other_machines += 1;
        }
    }
    if of_other_machines > 0 && request.machine.is_none() {
        view.invocation.warn(format!(
            "{} of other machines will stay, since work may have gone on there; --machine NAME takes them",
            counted(of_other_machines, "session")
        ));
    }
    if straddling > 0 {
        let straddling = counted(straddling, "session");
        view.invocation
            .warn(format!("{straddling} that began before then and went on after will stay whole"));
    }
    chosen
}

/// Adds the subagents of those that are going, and theirs in turn.
fn add_subagents(known: &[Known<'_>], going: &mut BTreeSet<SessionName>) {
    loop {
        let before = going.len();
        for known in known {
            if known.parent().is_some_and(|parent| going.contains(&parent)) {
                going.insert(known.session.name.clone());
            }
        }
        if going.len() == before {
            return;
        }
    }
}

/// The forks and imports that stay.
fn copies(
    view: &View,
    known: &[Known<'_>],
    going: &BTreeSet<SessionName>,
) -> Result<Vec<SessionName>> {
    let family =
        |known: &Known<'_>| Some((known.metadata.origin.clone()?, known.metadata.cwd.clone()));
    let (gone, staying): (Vec<_>, Vec<_>) =
        known.iter().partition(|known| going.contains(&known.session.name));
    let families = BTreeSet::from_iter(gone.into_iter().filter_map(family));
    let originals = view.originals()?;
    let is_copy = |known: &&Known<'_>| {
        let Session { name, stored, .. } = known.session;
        family(known).is_some_and(|family| families.contains(&family))
            || (stored.is_some()
                && originals.of(name).is_some_and(|original| going.contains(&original)))
    };
    Ok(staying.into_iter().filter(is_copy).map(|known| known.session.name.clone()).collect())
}

/// The sessions that stay, and hold a handoff or a brief of one that is going.
fn successors(
    view: &View,
    known: &[Known<'_>],
    going: &BTreeSet<SessionName>,
) -> Result<Vec<SessionName>> {
    let starts = known
        .iter()
        .filter(|known| going.contains(&known.session.name))
        .map(|known| known.metadata.started);
    let earliest = starts.min().flatten();
    let mut successors = Vec::new();
    for Known { session, metadata } in known {
        let may_hold = match session.unread_transcript() {
            Some(transcript) => {
                earliest.is_none_or(|start| view.last_active(session) >= start)
                    && may_name(transcript, going)
            }
            None => metadata.has_links && metadata.updated >= earliest,
        };
        if !may_hold || going.contains(&session.name) {
            continue;
        }
        let facts = match view.source(&session.name)?.map(|source| view.facts(&source, None)) {
            None | Some(Err(Error::Read(_))) => continue,
            Some(read) => read?.0,
        };
        let is_going = |printed: &str| {
            named_in_document(view, printed).is_some_and(|name| going.contains(&name))
        };
        if facts.cited_sessions().iter().any(|printed| is_going(printed)) {
            successors.push(session.name.clone());
        }
    }
    Ok(successors)
}

/// Whether a transcript's bytes may hold one of these names. With many names, it is quicker to read it.
fn may_name(transcript: &segue_agents::Transcript, names: &BTreeSet<SessionName>) -> bool {
    const MAX_SOUGHT: usize = 8;
    if names.len() > MAX_SOUGHT {
        return true;
    }
    let ids = Vec::from_iter(
        names.iter().map(|name| name.shortened([]).split_once(':').map_or("", |(_, id)| id)),
    );
    segue_agents::mentions(transcript, &ids, 0).unwrap_or(true)
}

/// Says what becomes of the memories from these sessions. Fails if one would go that the caller may not remove.
fn check_memories(
    view: &View,
    store: &Store,
    going: &BTreeSet<SessionName>,
    project: Option<&Checkout>,
) -> Result<()> {
    let invocation = &view.invocation;
    let access = Access::new(view)?;
    let mut proposals = 0;
    for name in going {
        for memory in store.memories_of(name)? {
            proposals += usize::from(memory.status == Status::Proposed && memory.quotes_session());
            if memory.status == Status::Active {
                if memory.quotes_session() {
                    access.require_right_to_change(&memory)?;
                }
                let pinned = if memory.pinned { "pinned " } else { "" };
                let fate = if memory.quotes_session() {
                    "quotes it, and goes too"
                } else {
                    "was asked for, and stays"
                };
                invocation.warn(format!(
                    "{pinned}memory {} from {} {fate}",
                    memory.id,
                    view.short_name(name)
                ));
            }
        }
    }
    if proposals > 0 {
        invocation
            .warn(format!("{} from there will go too", counted(proposals, "unreviewed proposal")));
    }
    let Some(project) = project else { return Ok(()) };
    let stays = |memory: &Memory| {
        !memory.quotes_session() && view.is_same_project(project, &memory.project)
    };
    if store.memories(None)?.iter().any(stays) {
        invocation.warn(
            "the project's own memories stay; `segue memory list --project` shows them, for `segue memory forget`",
        );
    }
    Ok(())
}
