//! Rewords a memory, or replaces it by another.

use segue_history::projects::whereabouts;
use segue_history::{Error, History, Result, View};

use super::change::{Curated, Outcome, apply, latest, replace, statement_to_change};
use super::proposal::propose_replacement;
use crate::access::Access;
use crate::anchors::{Subject, fingerprinted, subject};
use crate::conflicts::needs_review;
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

/// Changes a memory in place. Its earlier states are kept as revisions. An agent's edit of one of the user's is
/// proposed as its successor.
pub fn edit_memory(history: &History, id: &str, edit: &Edit) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let old = statement_to_change(access, id)?;
        let new = edited(access, &old, edit)?;
        if new == old && !edit.confirm {
            view.invocation.warn("nothing was changed; give a new text or a flag");
            return Ok(Curated::new(view, &Outcome::changed([old])));
        }
        let only_confirms = edit.draft == Draft::default();
        let needs_review = !only_confirms && needs_review(access, store, &new)?;
        let successor = as_successor(history, access, &old, new.clone())?;
        let outcome = store.revise(|all| {
            if let Some(twin) = twin(view, all, &new)?
                && twin.id != old.id
                && wording(&new.text) != wording(&old.text)
            {
                return Err(Error::usage(
                    format!("{} says that already", twin.id),
                    format!("Use `segue memory supersede {} {}`.", old.id, twin.id),
                ));
            }
            let latest = latest(all, &old)?;
            if only_confirms && !access.may_confirm(&latest) {
                access.require_right_to_change(&latest)?;
            }
            if !only_confirms && (needs_review || !access.may_change(&latest)) {
                return Ok(Outcome::proposed(propose_replacement(access, all, &old, successor)?));
            }
            // Another process may have pinned or accepted it since it was read.
            let Memory { id, status, pinned, .. } = latest;
            let stored = apply(access, all, &old, |memory| {
                *memory = Memory { id, status, pinned, ..new.clone() };
            })?;
            if new != old {
                warn_if_shared(view, &old);
            }
            Ok(Outcome::changed([stored]))
        })?;
        Ok(Curated::new(view, &outcome))
    })
}

/// A new memory of the caller's that says what `new` does, to follow `old`.
fn as_successor(
    history: &History,
    access: Access<'_>,
    old: &Memory,
    new: Memory,
) -> Result<Memory> {
    let now = access.view.invocation.now;
    // Words that are quoted from a session still go when that is forgotten.
    let source = if new.text == old.text { new.source } else { provenance_of_call(history, None)? };
    let Memory { kind, text, reason, scope, project, anchors, commit, .. } = new;
    let usual = Memory::new(kind, &text, access.author(), project, now);
    Ok(Memory { reason, scope, source, anchors, commit, ..usual })
}

fn edited(access: Access<'_>, old: &Memory, Edit { draft, confirm }: &Edit) -> Result<Memory> {
    let view = access.view;
    let mut new = old.clone();
    if let Some(text) = input::optional_text(&view.invocation, Some(&draft.text))?
        && text != old.text
    {
        new.text = text;
        new.author = access.author();
    }
    if draft.reason.is_some() {
        new.reason = input::optional_text(&view.invocation, draft.reason.as_deref())?;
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
/// An agent's replacement of one of the user's is proposed.
pub fn supersede(
    history: &History,
    id: &str,
    successor: &str,
    reason: Option<&str>,
) -> Result<Curated> {
    writing(history, |access, store| {
        let view = access.view;
        let old = statement_to_change(access, id)?;
        let is_id = MemoryId::may_begin_with(successor.trim());
        let new = if is_id {
            statement_to_change(access, successor)?
        } else {
            let reworded = Memory {
                text: input::text(&view.invocation, successor)?,
                reason: input::optional_text(&view.invocation, reason)?,
                anchors: anchors_now(view, &old).into_iter().flatten().collect(),
                commit: head_of_project(view, &old),
                ..old.clone()
            };
            as_successor(history, access, &old, reworded)?
        };
        if new.id == old.id || (!is_id && wording(&new.text) == wording(&old.text)) {
            return Err(Error::usage(
                "a memory cannot supersede itself",
                "Name another, or use `segue memory edit ID --confirm`.",
            ));
        }
        let as_told =
            Memory { status: Status::Active, pinned: new.pinned || old.pinned, ..new.clone() };
        let is_told_already = is_id && (as_told == new || new.is_users());
        let needs_review = !is_told_already && needs_review(access, store, &as_told)?;
        let proposal = as_successor(history, access, &old, new.clone())?;
        let outcome = store.revise(|all| {
            let latest = latest(all, &old)?;
            if needs_review || !access.may_change(&latest) {
                return Ok(Outcome::proposed(propose_replacement(access, all, &old, proposal)?));
            }
            let new = if is_id {
                new.clone()
            } else if let Some(known) = twin(view, all, &new)? {
                known
            } else {
                all.add(new.clone())?
            };
            if new.status != Status::Active {
                access.require_right_to_change(&new)?;
            }
            let pair = replace(access, all, &latest, &new)?;
            Result::Ok(Outcome::changed(access.admit_all(pair)))
        })?;
        Ok(Curated::new(view, &outcome))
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
