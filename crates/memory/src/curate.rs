//! Changes what is remembered.

use crate::MemoryAccess;
use crate::{Author, Freshness, Memory, MemoryId, Named, Origin, Status, wording};
use jiff::Timestamp;
use schemars::JsonSchema;
use segue_store::{Memories, Store};
use serde::Serialize;

use super::error::{checked, checked_if_any};
use super::remember::{confidence, rememberable};
use crate::anchors::anchors;
use crate::anchors::printed;
use crate::journal::warn_if_shared;
use crate::lookup::memory_with_id;
use crate::lookup::with_memories;
use crate::remember::author;
use crate::remember::require_open_to_memory;
use crate::remember::scope_named;
use crate::remember::source_of_call;
use crate::{Draft, Judge, MemoryError, ShownMemory};
use segue_history::History;
use segue_history::View;
use segue_history::WRITER_TIMEOUT;
use segue_history::projects::project_meant;
use segue_history::projects::whereabouts;
use segue_history::{Error, Result};
use segue_session::Schema;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Curation {
    Accept,
    Reject,
    Pin,
    Unpin,
    Resolve,
    Forget,
}

impl Curation {
    pub const ALL: [Self; 6] =
        [Self::Accept, Self::Reject, Self::Pin, Self::Unpin, Self::Resolve, Self::Forget];

    pub fn verb(self) -> &'static str {
        self.words().0
    }

    pub fn done(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Accept => ("Accept", "Accepted"),
            Self::Reject => ("Reject", "Rejected"),
            Self::Pin => ("Pin", "Pinned"),
            Self::Unpin => ("Unpin", "Unpinned"),
            Self::Resolve => ("Resolve", "Resolved"),
            Self::Forget => ("Forget", "Forgot"),
        }
    }
}

pub struct PruneRequest {
    /// Only memories that were last changed before this.
    pub before: Timestamp,
    /// Active ones that are stale go too, whatever their age.
    pub stale: bool,
    /// So do those that were never reviewed.
    pub proposed: bool,
    pub dry_run: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Curated {
    /// As they are now or, if they were removed, as they were.
    pub memories: Vec<ShownMemory>,
    /// False if this only says what would be done.
    pub done: bool,
}

impl Schema for Curated {
    const NAME: &'static str = "segue.curate/1";
}

/// Those that [`Curation::Forget`] would remove.
pub fn memories_to_forget(history: &History, ids: &[String]) -> Result<Curated> {
    let view = history.view();
    history.with_store(|| {
        let mut found: Vec<Memory> =
            ids.iter().map(|id| memory_to_change(view, id)).collect::<Result<_>>()?;
        found.extend(going_with(view, &found)?);
        Ok(curated(history, &found, false))
    })
}

pub fn curate(history: &History, ids: &[String], curation: Curation) -> Result<Curated> {
    let view = history.view();
    with_memories(history, |store| {
        let found: Vec<Memory> =
            ids.iter().map(|id| memory_to_change(view, id)).collect::<Result<_>>()?;
        let curation = match curation {
            Curation::Forget
                if view.is_confined() && found.iter().any(Memory::is_users_to_forget) =>
            {
                view.invocation.warn("it is the user's, so it was rejected and not erased; no agent is told of it again");
                Curation::Reject
            }
            curation => curation,
        };
        let change = |memory: &mut Memory| match curation {
            Curation::Accept => (memory.status, memory.superseded_by) = (Status::Active, None),
            Curation::Reject => memory.status = Status::Rejected,
            Curation::Resolve => memory.status = Status::Resolved,
            Curation::Pin | Curation::Unpin => memory.pinned = curation == Curation::Pin,
            Curation::Forget => {}
        };
        let each = |all: &Memories<'_>, memory: &Memory| {
            let memory = self::change(view, all, memory, change)?;
            if curation == Curation::Forget {
                all.forget(&memory.id, view.invocation.now)?;
            }
            Ok(memory)
        };
        let others =
            if curation == Curation::Forget { going_with(view, &found)? } else { Vec::new() };
        let mut changed: Vec<Memory> = store
            .revise(|all| found.iter().map(|memory| each(all, memory)).collect::<Result<_>>())?;
        changed.extend(others);
        for memory in changed
            .iter()
            .filter(|memory| curation == Curation::Pin && memory.status != Status::Active)
        {
            view.invocation.warn(format!(
                "{} is {}, and no agent is told of it until it is accepted",
                memory.id,
                memory.status.name()
            ));
        }
        for memory in changed
            .iter()
            .filter(|memory| curation == Curation::Resolve && memory.kind.is_directive())
        {
            view.invocation.warn(format!(
                "{} is a {}, and no agent is told of it now; `segue memory accept` undoes that",
                memory.id,
                memory.kind.name()
            ));
        }
        if matches!(curation, Curation::Reject | Curation::Resolve | Curation::Forget) {
            changed
                .iter()
                .for_each(|memory| warn_if_shared(view, memory, curation == Curation::Forget));
        }
        let curated = curated(history, &changed, true);
        if curation == Curation::Forget {
            erase_memories(view, store);
        }
        Ok(curated)
    })
}

/// Sets what the draft has. New files and `confirm` each say that it holds for the code as it is now.
pub fn edit_memory(history: &History, id: &str, draft: &Draft, confirm: bool) -> Result<Curated> {
    let view = history.view();
    with_memories(history, |store| {
        let old = memory_to_change(view, id)?;
        let mut new = old.clone();
        if let Some(text) = checked_if_any(Some(&draft.text))?.filter(|text| *text != old.text) {
            (new.text, new.author) = (text, author(view));
        }
        if draft.reason.is_some() {
            new.reason = checked_if_any(draft.reason.as_deref())?;
        }
        new.kind = draft.kind.as_deref().map_or(Ok(old.kind), rememberable)?;
        new.confidence = draft.confidence.map_or(Ok(old.confidence), confidence)?;
        let given = draft.project.as_deref().map(|name| project_meant(view, name)).transpose()?;
        let moved = given.filter(|project| !view.is_same_project(project, &old.project));
        if moved.is_some() || !draft.files.is_empty() {
            let files = if draft.files.is_empty() {
                old.anchors.iter().map(ToString::to_string).collect()
            } else {
                draft.files.clone()
            };
            let project = moved.or_else(|| whereabouts(view, &old.project));
            (new.project, new.anchors) = anchors(view, &files, project)?;
            require_open_to_memory(view, &new.project)?;
        } else if confirm {
            new.anchors = anchors_now(history, &old).into_iter().collect::<Result<_>>()?;
        }
        if confirm || new.anchors != old.anchors {
            new.commit =
                Judge::new(history).root(&new.project).and_then(|root| segue_repo::head(&root));
        }
        new.scope = draft
            .scope
            .as_deref()
            .map_or(Ok(old.scope.clone()), |name| scope_named(view, name, &new.project))?;
        let edited = store.revise(|all| {
            if let Some(twin) =
                crate::remember::twin(view, all, &new)?.filter(|twin| twin.id != old.id)
            {
                return Err(Error::usage(
                    format!("{} says that already", twin.id),
                    format!("Use `segue memory supersede {} {}`.", old.id, twin.id),
                ));
            }
            change(view, all, &old, |memory| {
                *memory = Memory {
                    id: memory.id.clone(),
                    status: memory.status,
                    pinned: memory.pinned,
                    ..new.clone()
                }
            })
        })?;
        if edited != old {
            warn_if_shared(view, &old, false);
        } else if !confirm {
            view.invocation.warn("nothing was changed; give a new text or a flag");
        }
        Ok(curated(history, &[edited], true))
    })
}

/// `successor` is another memory's id, or the text of a new one that takes over the old one's kind and files.
pub fn supersede(
    history: &History,
    id: &str,
    successor: &str,
    reason: Option<&str>,
) -> Result<Curated> {
    let view = history.view();
    with_memories(history, |store| {
        let old = memory_to_change(view, id)?;
        let is_id = MemoryId::may_begin_with(successor.trim());
        let new = match is_id {
            true => memory_to_change(view, successor)?,
            false => Memory {
                scope: old.scope.clone(),
                source: source_of_call(history, None)?,
                anchors: anchors_now(history, &old).into_iter().flatten().collect(),
                reason: checked_if_any(reason)?,
                commit: Judge::new(history)
                    .root(&old.project)
                    .and_then(|root| segue_repo::head(&root)),
                ..Memory::new(
                    old.kind,
                    &checked(successor)?,
                    author(view),
                    old.project.clone(),
                    view.invocation.now,
                )
            },
        };
        if new.id == old.id || (!is_id && wording(&new.text) == wording(&old.text)) {
            return Err(Error::usage(
                "a memory cannot supersede itself",
                "Name another, or use `segue memory edit ID --confirm`.",
            ));
        }
        let changed = store.revise(|all| {
            let new = match is_id {
                true => new.clone(),
                false => crate::remember::twin(view, all, &new)?
                    .map_or_else(|| all.add(new.clone()), Ok)?,
            };
            if view.is_confined() && !new.is_open_to_tools() {
                return Err(Error::usage(
                    format!("{} says that, and was rejected", new.id),
                    "Only the user can bring it back.",
                ));
            }
            let new = change(view, all, &new, |new| {
                (new.status, new.superseded_by) = (Status::Active, None);
                new.pinned |= old.pinned;
            })?;
            let old = change(view, all, &old, |old| {
                (old.status, old.superseded_by) = (Status::Superseded, Some(new.id.clone()))
            })?;
            Ok::<_, segue_history::Error>([old, new])
        })?;
        warn_if_shared(view, &old, false);
        Ok(curated(history, &changed, true))
    })
}

/// Removes this project's memories that have had their day. None that is pinned goes.
pub fn prune(history: &History, request: &PruneRequest) -> Result<Curated> {
    let view = history.view();
    with_memories(history, |store| {
        let (mut going, mut judge) = (Vec::new(), Judge::new(history));
        for scope_id in view.scope()?.clone().scope_ids(store, false)? {
            going.extend(store.memories(Some(scope_id))?);
        }
        going.retain(|memory| match memory.status {
            _ if memory.pinned => false,
            Status::Active => request.stale && judge.verdict(memory).freshness == Freshness::Stale,
            Status::Proposed if !request.proposed => false,
            _ => memory.updated <= request.before,
        });
        going.extend(going_with(view, &going)?);
        if !request.dry_run {
            store.revise(|all| {
                // Another process may have pinned or accepted one since.
                going.retain(|memory| {
                    all.get(&memory.id).is_ok_and(|now| now.as_ref() == Some(memory))
                });
                going.iter().try_for_each(|memory| all.forget(&memory.id, view.invocation.now))
            })?;
        }
        Ok(curated(history, &going, !request.dry_run))
    })
}

/// The other wordings that are forgotten with these.
fn going_with(view: &View, going: &[Memory]) -> Result<Vec<Memory>> {
    let Some(store) = view.store()? else { return Ok(Vec::new()) };
    let mut others = Vec::new();
    for memory in going {
        others.extend(store.other_wordings(&memory.id)?);
    }
    others.retain(|other| going.iter().all(|memory| memory.id != other.id));
    Ok(others)
}

fn memory_to_change(view: &View, id: &str) -> Result<Memory> {
    let memory = memory_with_id(view, id)?;
    if view.is_confined() && !memory.is_open_to_tools() {
        return Err(Error::usage(
            format!(
                "{} holds for every project or was rejected, so only the user can change it",
                memory.id
            ),
            "They can use `segue memory`.",
        ));
    }
    Ok(memory)
}

/// Applies a change to the memory's latest state. One from the journal is first taken into the store.
fn change(
    view: &View,
    all: &Memories<'_>,
    seen: &Memory,
    change: impl Fn(&mut Memory),
) -> Result<Memory> {
    let before = match all.get(&seen.id)? {
        Some(latest) => latest,
        None if seen.author == Author::Repository && seen.source.origin == Origin::Journal => {
            all.add(seen.clone())?
        }
        None => return Err(MemoryError::NoSuchMemory(seen.id.to_string()).into()),
    };
    let mut after = before.clone();
    change(&mut after);
    if after != before {
        after.updated = view.invocation.now;
        all.put(&after)?;
    }
    Ok(after)
}

/// Each of its anchors with a new print, wherever its code has gone.
fn anchors_now(history: &History, memory: &Memory) -> Vec<Result<segue_code::Anchor>> {
    let mut judge = Judge::new(history);
    let root = judge.root(&memory.project).unwrap_or_else(|| memory.project.root().to_owned());
    let now = |anchor| match judge.followed(&root, anchor, memory.commit.as_deref()) {
        Some(followed) => printed(&root, &followed),
        None => Err(Error::usage(
            format!("there is no telling where the lines of {anchor} are now"),
            "Name them with --file PATH:FIRST-LAST.",
        )),
    };
    memory.anchors.iter().map(now).collect()
}

fn erase_memories(view: &View, store: &Store) {
    if let Err(cause) = store.erase(WRITER_TIMEOUT) {
        view.invocation.warn(format!(
            "its text may still be in the store's files until the next `segue scan`: {cause}"
        ));
    }
}

fn curated(history: &History, memories: &[Memory], done: bool) -> Curated {
    let mut judge = Judge::new(history);
    Curated { memories: memories.iter().map(|memory| judge.shown(memory)).collect(), done }
}
