//! Records what someone asks to be remembered.

use foldhash::HashMap;
use schemars::JsonSchema;
use segue_history::{Error, History, Result, View};
use segue_session::Schema;
use segue_store::{Memories, Store};
use serde::Serialize;

use crate::access::Access;
use crate::conflicts::{Rival, rivals, warn_of_contradiction};
use crate::curate::{propose, propose_replacement};
use crate::draft::{Draft, provenance_of_call};
use crate::freshness::FreshnessChecker;
use crate::shown::ShownMemory;
use crate::storage::writing;
use crate::summary::summary_of;
use crate::{Anchor, Memory, MemoryScope, Named, Origin, Provenance, Status, wording};

const MAX_DRAFTS: usize = 10_000;

/// The reply of `remember`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Remembered {
    #[serde(flatten)]
    pub memory: ShownMemory,
    /// The others that were recorded in the same call.
    pub findings: Vec<ShownMemory>,
    /// How many of them all were not known before.
    pub added: usize,
}

impl Schema for Remembered {
    const NAME: &'static str = "segue.remember/1";
}

/// A memory as it is once it has been recorded.
struct Recorded {
    memory: Memory,
    is_new: bool,
}

/// Records all of the drafts or none. With no drafts, it records a summary of the session.
pub fn remember(history: &History, drafts: &[Draft], session: Option<&str>) -> Result<Remembered> {
    if drafts.len() > MAX_DRAFTS {
        return Err(Error::usage(
            format!("one call records at most {MAX_DRAFTS} memories"),
            "Make several.",
        ));
    }
    writing(history, |access, store| {
        let recorded = if drafts.is_empty() {
            vec![record_summary(access, store, summary_of(history, access, session)?)?]
        } else {
            let memories = check(access, drafts, &provenance_of_call(history, session)?)?;
            let rivals = rivals(access, store, &memories)?;
            store.revise(|all| {
                let each = memories.into_iter().zip(drafts).zip(&rivals);
                each.map(|((memory, draft), rival)| {
                    record(access, all, memory, draft, rival.as_ref())
                })
                .collect::<Result<Vec<_>>>()
            })?
        };
        if let [Recorded { memory, is_new: true }] = &recorded[..]
            && memory.proposes.is_none()
        {
            warn_of_contradiction(access, store, memory)?;
        }
        let mut checker = FreshnessChecker::new(access.view);
        let mut shown = recorded.iter().map(|recorded| checker.shown(&recorded.memory));
        Ok(Remembered {
            memory: shown.next().expect("there was a draft, or else a summary"),
            findings: shown.collect(),
            added: recorded.iter().filter(|recorded| recorded.is_new).count(),
        })
    })
}

/// The memories that the drafts ask for, each with its project's HEAD.
fn check(access: Access<'_>, drafts: &[Draft], source: &Provenance) -> Result<Vec<Memory>> {
    let mut heads = HashMap::default();
    let mut memories = Vec::new();
    for (number, draft) in (1..).zip(drafts) {
        let checked = draft.to_memory(access, source);
        if checked.is_err() && drafts.len() > 1 {
            let count = drafts.len();
            let warning =
                format!("nothing was recorded, because of number {number} of the {count}");
            access.view.invocation.warn(warning);
        }
        let memory = checked?;
        let head = heads.entry(memory.project.clone());
        let commit = head.or_insert_with_key(|project| segue_repo::head(project.root())).clone();
        memories.push(Memory { commit, ..memory });
    }
    Ok(memories)
}

fn record(
    access: Access<'_>,
    all: &Memories<'_>,
    memory: Memory,
    draft: &Draft,
    rival: Option<&Rival>,
) -> Result<Recorded> {
    let known = twin(access.view, all, &memory)?;
    if let Some(rival) = rival
        && known.as_ref().is_none_or(|known| access.may_restate(known))
    {
        let proposal = match rival {
            Rival::Contradicted(users) => propose_replacement(access, all, users, memory)?,
            Rival::Alike => propose(access, all, memory)?,
        };
        return Ok(Recorded { memory: proposal, is_new: true });
    }
    let Some(known) = known else {
        return Ok(Recorded { memory: all.add(memory)?, is_new: true });
    };
    let merged = restated(access, known, memory.clone(), draft);
    all.put(&merged)?;
    // Of a twin that is out of the caller's scope, they get only their own words back.
    let own_words = Memory { id: merged.id.clone(), status: merged.status, ..memory };
    Ok(Recorded { memory: access.admit(merged).unwrap_or(own_words), is_new: false })
}

/// A session has one summary, which a later call brings up to date.
fn record_summary(access: Access<'_>, store: &Store, summary: Memory) -> Result<Recorded> {
    store.revise(|all| {
        let of_session = match &summary.source.session {
            Some(session) => all.of_session(session)?,
            None => Vec::new(),
        };
        let earlier = of_session.into_iter().find(|known| known.source.origin == Origin::Summary);
        let Some(mut memory) = earlier else {
            return Ok(Recorded { memory: all.add(summary)?, is_new: true });
        };
        if memory.text != summary.text {
            access.require_right_to_change(&memory)?;
            let Memory { text, source, commit, updated, .. } = summary;
            memory = Memory { text, source, commit, updated, ..memory };
            all.put(&memory)?;
        }
        Ok(Recorded { memory, is_new: false })
    })
}

/// The stored memory that says the same in the same scope, an active one first. A proposed change is none until the
/// user has rejected it.
pub(crate) fn twin(view: &View, all: &Memories<'_>, memory: &Memory) -> Result<Option<Memory>> {
    let is_shared = matches!(memory.scope, MemoryScope::User | MemoryScope::Workspace(_));
    let is_twin = |known: &Memory| {
        known.scope == memory.scope
            && (known.proposes.is_none() || known.status == Status::Rejected)
            && wording(&known.text) == wording(&memory.text)
            && (is_shared || view.is_same_project(&memory.project, &known.project))
    };
    let same_words = all.with_wording(&memory.text)?.into_iter().filter_map(|known| known.memory);
    Ok(same_words.filter(is_twin).min_by_key(|twin| twin.status != Status::Active))
}

/// A memory after it was said again, which adds what is new and says that it holds for the code as it is now.
fn restated(access: Access<'_>, known: Memory, again: Memory, draft: &Draft) -> Memory {
    let view = access.view;
    let mut merged = known.clone();
    if access.may_restate(&known) {
        if draft.kind.is_some() {
            merged.kind = again.kind;
        }
        merged.reason = again.reason.or(merged.reason);
        merged.status = Status::Active;
        merged.superseded_by = None;
        merged.proposes = None;
        merged.curator = access.curator_after_change(&known);
        merged.pinned |= again.pinned;
        merged.author = known.author.min(again.author);
        merged.confidence = draft.confidence.unwrap_or(known.confidence.max(again.confidence));
        if known.source.origin != Origin::Stated {
            merged.source = again.source;
        }
    } else if known.status != Status::Active {
        view.invocation.warn(format!(
            "{} says the same and is {}, which only the user can change",
            known.id,
            known.status.name()
        ));
        return known;
    }
    if !again.anchors.is_empty() && view.is_same_project(&again.project, &known.project) {
        // The same symbol in another file, with the first file gone, has moved.
        let replaces = |new: &Anchor, old: &Anchor| {
            (&new.symbol, new.lines) == (&old.symbol, old.lines)
                && (new.path == old.path || !again.project.root().join(&old.path).is_file())
        };
        let mut anchors = again.anchors;
        if !access.may_restate(&known) {
            // Tied to more code, one of the user's could be made to seem stale.
            anchors.retain(|new| known.anchors.iter().any(|old| replaces(new, old)));
        }
        if !anchors.is_empty() {
            merged.anchors.retain(|old| !anchors.iter().any(|new| replaces(new, old)));
            merged.anchors.extend(anchors);
            merged.commit = again.commit;
        }
    }
    if merged != known {
        merged.updated = view.invocation.now;
    }
    merged
}
