//! Changes what is remembered.

use jiff::Timestamp;
use schemars::JsonSchema;
use segue_memory::{Author, Freshness, Memory, MemoryId, Named, Origin, Status, wording};
use segue_store::{Memories, Store};
use serde::Serialize;

use super::anchors::printed;
use super::error::{checked, checked_if_any};
use super::remember::{confidence, rememberable};
use super::{Draft, Judge, MemoryError, ShownMemory};
use crate::archive::WRITER_TIMEOUT;
use crate::{Error, Face, Result, Schema, Segue};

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

impl Segue {
    /// Those that [`Curation::Forget`] would remove.
    pub fn memories_to_forget(&self, ids: &[String]) -> Result<Curated> {
        self.with_store(|| {
            let mut found: Vec<Memory> =
                ids.iter().map(|id| self.memory_to_change(id)).collect::<Result<_>>()?;
            found.extend(self.going_with(&found)?);
            Ok(self.curated(&found, false))
        })
    }

    pub fn curate(&self, ids: &[String], curation: Curation) -> Result<Curated> {
        self.with_memories(|store| {
            let found: Vec<Memory> =
                ids.iter().map(|id| self.memory_to_change(id)).collect::<Result<_>>()?;
            let curation = match curation {
                Curation::Forget if self.face == Face::Tool && found.iter().any(Memory::is_users_to_forget) => {
                    self.warn("it is the user's, so it was rejected and not erased; no agent is told of it again");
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
                let memory = self.change(all, memory, change)?;
                if curation == Curation::Forget {
                    all.forget(&memory.id, self.now)?;
                }
                Ok(memory)
            };
            let others = if curation == Curation::Forget { self.going_with(&found)? } else { Vec::new() };
            let mut changed: Vec<Memory> = store.revise(|all| {
                found.iter().map(|memory| each(all, memory)).collect::<Result<_>>()
            })?;
            changed.extend(others);
            for memory in changed
                .iter()
                .filter(|memory| curation == Curation::Pin && memory.status != Status::Active)
            {
                self.warn(format!(
                    "{} is {}, and no agent is told of it until it is accepted",
                    memory.id,
                    memory.status.name()
                ));
            }
            for memory in changed.iter().filter(|memory| curation == Curation::Resolve && memory.kind.is_directive()) {
                self.warn(format!("{} is a {}, and no agent is told of it now; `segue memory accept` undoes that", memory.id, memory.kind.name()));
            }
            if matches!(curation, Curation::Reject | Curation::Resolve | Curation::Forget) {
                changed.iter().for_each(|memory| self.warn_if_shared(memory, curation == Curation::Forget));
            }
            let curated = self.curated(&changed, true);
            if curation == Curation::Forget {
                self.erase_memories(store);
            }
            Ok(curated)
        })
    }

    /// Sets what the draft has. New files and `confirm` each say that it holds for the code as it is now.
    pub fn edit_memory(&self, id: &str, draft: &Draft, confirm: bool) -> Result<Curated> {
        self.with_memories(|store| {
            let old = self.memory_to_change(id)?;
            let mut new = old.clone();
            if let Some(text) = checked_if_any(Some(&draft.text))?.filter(|text| *text != old.text)
            {
                (new.text, new.author) = (text, self.author());
            }
            if draft.reason.is_some() {
                new.reason = checked_if_any(draft.reason.as_deref())?;
            }
            new.kind = draft.kind.as_deref().map_or(Ok(old.kind), rememberable)?;
            new.confidence = draft.confidence.map_or(Ok(old.confidence), confidence)?;
            let given =
                draft.project.as_deref().map(|name| self.project_meant(name)).transpose()?;
            let moved = given.filter(|project| !self.is_same_project(project, &old.project));
            if moved.is_some() || !draft.files.is_empty() {
                let files = if draft.files.is_empty() {
                    old.anchors.iter().map(ToString::to_string).collect()
                } else {
                    draft.files.clone()
                };
                let project = moved.or_else(|| {
                    self.whereabouts(&old.project, &segue_repo::Checkout::of(&self.cwd))
                });
                (new.project, new.anchors) = self.anchors(&files, project)?;
                self.require_open_to_memory(&new.project)?;
            } else if confirm {
                new.anchors = self.anchors_now(&old).into_iter().collect::<Result<_>>()?;
            }
            if confirm || new.anchors != old.anchors {
                new.commit =
                    Judge::new(self).root(&new.project).and_then(|root| segue_repo::head(&root));
            }
            new.scope = draft
                .scope
                .as_deref()
                .map_or(Ok(old.scope.clone()), |name| self.scope_named(name, &new.project))?;
            let edited = store.revise(|all| {
                if let Some(twin) = self.twin(all, &new)?.filter(|twin| twin.id != old.id) {
                    return Err(Error::usage(
                        format!("{} says that already", twin.id),
                        format!("Use `segue memory supersede {} {}`.", old.id, twin.id),
                    ));
                }
                self.change(all, &old, |memory| {
                    *memory = Memory {
                        id: memory.id.clone(),
                        status: memory.status,
                        pinned: memory.pinned,
                        ..new.clone()
                    }
                })
            })?;
            if edited != old {
                self.warn_if_shared(&old, false);
            } else if !confirm {
                self.warn("nothing was changed; give a new text or a flag");
            }
            Ok(self.curated(&[edited], true))
        })
    }

    /// `successor` is another memory's id, or the text of a new one that takes over the old one's kind and files.
    pub fn supersede(&self, id: &str, successor: &str, reason: Option<&str>) -> Result<Curated> {
        self.with_memories(|store| {
            let old = self.memory_to_change(id)?;
            let is_id = MemoryId::may_begin_with(successor.trim());
            let new = match is_id {
                true => self.memory_to_change(successor)?,
                false => Memory {
                    scope: old.scope.clone(),
                    source: self.source_of_call(None)?,
                    anchors: self.anchors_now(&old).into_iter().flatten().collect(),
                    reason: checked_if_any(reason)?,
                    commit: Judge::new(self)
                        .root(&old.project)
                        .and_then(|root| segue_repo::head(&root)),
                    ..Memory::new(
                        old.kind,
                        &checked(successor)?,
                        self.author(),
                        old.project.clone(),
                        self.now,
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
                    false => self.twin(all, &new)?.map_or_else(|| all.add(new.clone()), Ok)?,
                };
                if self.face == Face::Tool && !new.is_open_to_tools() {
                    return Err(Error::usage(
                        format!("{} says that, and was rejected", new.id),
                        "Only the user can bring it back.",
                    ));
                }
                let new = self.change(all, &new, |new| {
                    (new.status, new.superseded_by) = (Status::Active, None);
                    new.pinned |= old.pinned;
                })?;
                let old = self.change(all, &old, |old| {
                    (old.status, old.superseded_by) = (Status::Superseded, Some(new.id.clone()))
                })?;
                Ok::<_, crate::Error>([old, new])
            })?;
            self.warn_if_shared(&old, false);
            Ok(self.curated(&changed, true))
        })
    }

    /// Removes this project's memories that have had their day. None that is pinned goes.
    pub fn prune(&self, request: &PruneRequest) -> Result<Curated> {
        self.with_memories(|store| {
            let (mut going, mut judge) = (Vec::new(), Judge::new(self));
            for scope_id in self.reach()?.scope_ids(store, false)? {
                going.extend(store.memories(Some(scope_id))?);
            }
            going.retain(|memory| match memory.status {
                _ if memory.pinned => false,
                Status::Active => {
                    request.stale && judge.verdict(memory).freshness == Freshness::Stale
                }
                Status::Proposed if !request.proposed => false,
                _ => memory.updated <= request.before,
            });
            going.extend(self.going_with(&going)?);
            if !request.dry_run {
                store.revise(|all| {
                    // Another process may have pinned or accepted one since.
                    going.retain(|memory| {
                        all.get(&memory.id).is_ok_and(|now| now.as_ref() == Some(memory))
                    });
                    going.iter().try_for_each(|memory| all.forget(&memory.id, self.now))
                })?;
            }
            Ok(self.curated(&going, !request.dry_run))
        })
    }

    /// The other wordings that are forgotten with these.
    fn going_with(&self, going: &[Memory]) -> Result<Vec<Memory>> {
        let Some(store) = self.store()? else { return Ok(Vec::new()) };
        let mut others = Vec::new();
        for memory in going {
            others.extend(store.other_wordings(&memory.id)?);
        }
        others.retain(|other| going.iter().all(|memory| memory.id != other.id));
        Ok(others)
    }

    fn memory_to_change(&self, id: &str) -> Result<Memory> {
        let memory = self.memory_with_id(id)?;
        if self.face == Face::Tool && !memory.is_open_to_tools() {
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
        &self,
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
            after.updated = self.now;
            all.put(&after)?;
        }
        Ok(after)
    }

    /// Each of its anchors with a new print, wherever its code has gone.
    fn anchors_now(&self, memory: &Memory) -> Vec<Result<segue_code::Anchor>> {
        let mut judge = Judge::new(self);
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

    fn erase_memories(&self, store: &Store) {
        if let Err(cause) = store.erase(WRITER_TIMEOUT) {
            self.warn(format!(
                "its text may still be in the store's files until the next `segue scan`: {cause}"
            ));
        }
    }

    fn curated(&self, memories: &[Memory], done: bool) -> Curated {
        let mut judge = Judge::new(self);
        Curated { memories: memories.iter().map(|memory| judge.shown(memory)).collect(), done }
    }
}
