//! Rewords a memory, or replaces it by another.

use segue_history::projects::whereabouts;
use segue_history::{Error, History, Result, View};

use super::change::{Curated, apply, memory_to_change};
use crate::access::Access;
use crate::anchors::{Subject, fingerprinted, subject};
use crate::draft::{Draft, provenance_of_call};
use crate::freshness::FreshnessChecker;
use crate::remember::twin;
use crate::share::warn_if_shared;
use crate::storage::writing;
use crate::{Anchor, Memory, MemoryId, Status, input, wording};

/// The changes to make to a memory.
#[derive(Debug, Default)]
pub struct Edit {
    /// The fields to set. New files say that the memory holds for the code as it is now.
    pub draft: Draft,
    /// The memory holds for its code as that is now.
    pub confirm: bool,
}

impl Edit {
    /// An edit of the text alone.
    pub fn of_text(text: String) -> Self {
        Self { draft: Draft { text, ..Draft::default() }, confirm: false }
    }
}

/// Changes a memory in place. Its earlier states are kept as revisions.
pub fn edit_memory(history: &History, id: &str, edit: &Edit) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let old = memory_to_change(access, id)?;
        let new = edited(access, &old, edit)?;
        let stored = store.revise(|all| {
            if let Some(twin) = twin(view, all, &new)?
                && twin.id != old.id
            {
                return Err(Error::usage(
                    format!("{} says that already", twin.id),
                    format!("Use `segue memory supersede {} {}`.", old.id, twin.id),
                ));
            }
            // Another process may have pinned or accepted it since it was read.
            apply(view, all, &old, |latest| {
                *latest = Memory {
                    id: latest.id.clone(),
                    status: latest.status,
                    pinned: latest.pinned,
                    ..new
                };
            })
        })?;
        if stored != old {
            warn_if_shared(view, &old);
        } else if !edit.confirm {
            view.invocation.warn("nothing was changed; give a new text or a flag");
        }
        Ok(Curated::done(view, &[stored]))
    })
}

fn edited(access: Access<'_>, old: &Memory, Edit { draft, confirm }: &Edit) -> Result<Memory> {
    let view = access.view;
    let mut new = old.clone();
    if let Some(text) = input::optional_text(Some(&draft.text))?
        && text != old.text
    {
        new.text = text;
        new.author = access.author();
    }
    if draft.reason.is_some() {
        new.reason = input::optional_text(draft.reason.as_deref())?;
    }
    new.kind = draft.kind_or(old.kind)?;
    new.confidence = draft.confidence_or(old.confidence)?;

    let moved_to =
        draft.named_project(access)?.filter(|project| !view.is_same_project(project, &old.project));
    if moved_to.is_some() || !draft.files.is_empty() {
        let old_files = Vec::from_iter(old.anchors.iter().map(ToString::to_string));
        let files = if draft.files.is_empty() { &old_files } else { &draft.files };
        let project = moved_to.or_else(|| whereabouts(view, &old.project));
        let Subject { project, anchors } = subject(access, files, project)?;
        new.project = project;
        new.anchors = anchors;
    } else if *confirm {
        new.anchors = anchors_now(view, old).into_iter().collect::<Result<_>>()?;
    }
    if *confirm || new.anchors != old.anchors {
        new.commit = head_of_project(view, &new);
    }
    new.scope = draft.scope_or(access, &new.project, old.scope.clone())?;
    Ok(new)
}

/// Replaces a memory. `successor` is another's id, or the text of a new one with the old one's kind and files.
pub fn supersede(
    history: &History,
    id: &str,
    successor: &str,
    reason: Option<&str>,
) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let old = memory_to_change(access, id)?;
        let is_id = MemoryId::may_begin_with(successor.trim());
        let new = if is_id {
            memory_to_change(access, successor)?
        } else {
            let text = input::text(successor)?;
            Memory {
                scope: old.scope.clone(),
                source: provenance_of_call(history, None)?,
                anchors: anchors_now(view, &old).into_iter().flatten().collect(),
                reason: input::optional_text(reason)?,
                commit: head_of_project(view, &old),
                ..Memory::new(
                    old.kind,
                    &text,
                    access.author(),
                    old.project.clone(),
                    view.invocation.now,
                )
            }
        };
        if new.id == old.id || (!is_id && wording(&new.text) == wording(&old.text)) {
            return Err(Error::usage(
                "a memory cannot supersede itself",
                "Name another, or use `segue memory edit ID --confirm`.",
            ));
        }
        let pair = store.revise(|all| {
            let new = if is_id {
                new
            } else if let Some(known) = twin(view, all, &new)? {
                known
            } else {
                all.add(new)?
            };
            if !access.may_change(&new) {
                return Err(Error::usage(
                    format!("{} says that, and was rejected", new.id),
                    "Only the user can bring it back.",
                ));
            }
            let new = apply(view, all, &new, |new| {
                new.status = Status::Active;
                new.superseded_by = None;
                new.pinned |= old.pinned;
            })?;
            let old = apply(view, all, &old, |old| {
                old.status = Status::Superseded;
                old.superseded_by = Some(new.id.clone());
            })?;
            Ok([old, new])
        })?;
        warn_if_shared(view, &old);
        Ok(Curated::done(view, &pair))
    })
}

/// Each of a memory's anchors with a new fingerprint, wherever its code has gone.
fn anchors_now(view: &View, memory: &Memory) -> Vec<Result<Anchor>> {
    let mut checker = FreshnessChecker::new(view);
    let root = checker.root(&memory.project).unwrap_or_else(|| memory.project.root().to_owned());
    let anchor_now = |anchor| match checker.follow(&root, anchor, memory.commit.as_deref()) {
        Some(followed) => fingerprinted(&view.invocation, &root, &followed),
        None => Err(Error::usage(
            format!("there is no telling where the lines of {anchor} are now"),
            "Name them with --file PATH:FIRST-LAST.",
        )),
    };
    memory.anchors.iter().map(anchor_now).collect()
}

/// The HEAD of the project that a memory is about, wherever that is now.
fn head_of_project(view: &View, memory: &Memory) -> Option<String> {
    segue_repo::head(whereabouts(view, &memory.project)?.root())
}
