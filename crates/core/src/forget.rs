//! Removes sessions from the archive, and keeps them out of it.

use std::collections::BTreeSet;
use std::path::Path;

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_memory::{Memory, Status};
use segue_repo::{Checkout, Relation};
use segue_session::SessionName;
use segue_session::text::counted;
use segue_store::{SessionMetadata, Store};
use serde::Serialize;

use crate::{Error, Result, Schema};
use segue_config::Exclusions;
use segue_history::History;
use segue_history::View;
use segue_history::archive::{Refresh, WRITER_TIMEOUT};
use segue_history::boundary::Boundary;
use segue_history::catalog::{Catalog, Entry};
use segue_history::projects::project_named;
use segue_history::select::resolve;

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
    /// False if this only says what would be forgotten.
    pub done: bool,
}

impl Schema for Forgetting {
    const NAME: &'static str = "segue.forget/1";
}

/// Says what [`forget`](Self::forget) would remove.
pub fn plan_to_forget(history: &History, request: &ForgetRequest<'_>) -> Result<Forgetting> {
    let view = history.view();
    history.with_store(|| {
        history.store_to_write()?;
        let mut catalog = view.catalog()?;
        let mut chosen = BTreeSet::new();
        for query in request.sessions {
            match resolve(history, query) {
                Err(Error::Forgotten(name)) => {
                    view.invocation.warn(format!("{name} was forgotten already"))
                }
                selected => chosen.extend([selected?.name().clone()]),
            }
        }
        let project =
            request.project.map(|name| project_named(view, name, &catalog)).transpose()?;
        if project.is_some() {
            // Only reading tells which sessions from elsewhere changed its files.
            history
                .refresh(&mut catalog, &Refresh::whole(project.as_ref()))?
                .failure
                .map_or(Ok(()), Err)?;
        }
        let outlines: Vec<(&Entry, SessionMetadata)> =
            catalog.entries.iter().map(|entry| (entry, view.metadata_of(entry))).collect();
        if project.is_some() || request.before.is_some() {
            chosen.extend(choose(view, &catalog, &outlines, project.as_ref(), request)?);
        }
        let parent = |entry: &Entry, metadata: &SessionMetadata| {
            Some(SessionName::new(entry.name.agent(), metadata.parent.as_ref()?))
        };
        while let subagents @ [_, ..] = &outlines
            .iter()
            .filter(|(entry, metadata)| {
                !chosen.contains(&entry.name)
                    && parent(entry, metadata).is_some_and(|name| chosen.contains(&name))
            })
            .collect::<Vec<_>>()[..]
        {
            chosen.extend(subagents.iter().map(|(entry, _)| entry.name.clone()));
        }

        let triage = view.triage(&catalog.forgotten, None)?;
        let (going, staying): (Vec<_>, Vec<_>) =
            outlines.iter().partition(|(entry, _)| chosen.contains(&entry.name));
        let families: BTreeSet<_> = going
            .iter()
            .filter_map(|(_, metadata)| Some((metadata.origin.as_ref()?, &metadata.cwd)))
            .collect();
        let is_copy = |(entry, metadata): &&&(&Entry, SessionMetadata)| {
            metadata
                .origin
                .as_ref()
                .is_some_and(|origin| families.contains(&(origin, &metadata.cwd)))
                || (entry.stored.is_some()
                    && triage.originals.of(&entry.name).is_some_and(|name| chosen.contains(&name)))
        };
        let copies = staying.iter().filter(is_copy).map(|(entry, _)| entry.name.clone()).collect();
        for store in &catalog.stores {
            warn_of_memories(view, store, &chosen, project.as_ref())?;
        }
        Ok(Forgetting { sessions: chosen.into_iter().collect(), copies, done: false })
    })
}

pub fn forget(history: &History, plan: Forgetting) -> Result<Forgetting> {
    let view = history.view();
    history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        if !plan.sessions.is_empty() {
            store.forget(&plan.sessions, view.invocation.now)?;
        }
        store.erase(WRITER_TIMEOUT).map_err(|cause| match cause {
            segue_store::Error::Damaged(_) => cause.into(),
            cause => Error::Unerased(cause),
        })
    })?;
    for folder in view.folder().set_aside() {
        view.invocation.warn(format!(
            "the damaged store in {} may hold the text too; delete that folder",
            folder.display()
        ));
    }
    Ok(Forgetting { done: true, ..plan })
}

fn warn_of_memories(
    view: &View,
    store: &Store,
    going: &BTreeSet<SessionName>,
    project: Option<&Checkout>,
) -> Result<()> {
    let mut proposals = 0;
    for name in going {
        for memory in store.memories_of(name)? {
            proposals += usize::from(memory.status == Status::Proposed && memory.quotes_session());
            let fate = if memory.quotes_session() {
                "quotes it, and goes too"
            } else {
                "was asked for, and stays"
            };
            if memory.status == Status::Active {
                let pinned = if memory.pinned { "pinned " } else { "" };
                view.invocation.warn(format!(
                    "{pinned}memory {} from {} {fate}",
                    memory.id,
                    view.short_name(name)
                ));
            }
        }
    }
    if proposals > 0 {
        view.invocation
            .warn(format!("{} from there will go too", counted(proposals, "unreviewed proposal")));
    }
    let is_kept = |memory: &Memory| {
        !memory.quotes_session()
            && project.is_some_and(|project| view.is_same_project(project, &memory.project))
    };
    if project.is_some() && store.memories(None)?.iter().any(is_kept) {
        view.invocation.warn("the project's own memories stay; `segue memory list --project` shows them, for `segue memory forget`");
    }
    Ok(())
}

/// The sessions of a project, or from before a time, or both. Excluded ones are among them.
fn choose(
    view: &View,
    catalog: &Catalog,
    outlines: &[(&Entry, SessionMetadata)],
    project: Option<&Checkout>,
    request: &ForgetRequest<'_>,
) -> Result<Vec<SessionName>> {
    let nothing = Exclusions::default();
    let boundary = Boundary::new(catalog, project, &nothing, &view.relations)?;
    let (before, machine) = (request.before, request.machine.or(request.before.map(|_| "here")));
    let (mut chosen, mut straddling, mut others) = (Vec::new(), 0, 0);
    for (entry, metadata) in outlines {
        let began_here = || {
            let home = metadata
                .cwd
                .as_deref()
                .filter(|_| entry.stored.is_none())
                .map(|cwd| Checkout::of(Path::new(cwd)));
            project
                .zip(home)
                .is_some_and(|(project, home)| project.relation(&home) != Relation::Unrelated)
        };
        let belongs = project.is_none()
            || entry.stored.as_ref().is_some_and(|stored| boundary.surrounds(stored))
            || began_here();
        // A subagent goes when its parent does.
        let has_parent = metadata
            .parent
            .as_ref()
            .is_some_and(|id| catalog.get(&SessionName::new(entry.name.agent(), id)).is_some());
        match before {
            _ if !belongs || has_parent => {}
            Some(before) if view.last_active(entry) >= before => {
                straddling += usize::from(metadata.started.is_some_and(|started| started < before))
            }
            _ if !view.is_from(entry, machine) => others += 1,
            _ => chosen.push(entry.name.clone()),
        }
    }
    if others > 0 && request.machine.is_none() {
        let others = counted(others, "session");
        view.invocation.warn(format!("{others} of other machines will stay, since work may have gone on there; --machine NAME takes them"));
    }
    if straddling > 0 {
        view.invocation.warn(format!(
            "{} that began before then and went on after will stay whole",
            counted(straddling, "session")
        ));
    }
    Ok(chosen)
}
