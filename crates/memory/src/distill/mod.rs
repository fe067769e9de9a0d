//! Proposes memories from sessions.

pub(crate) mod extract;
pub(crate) mod model;
pub(crate) mod proposals;

use std::time::Instant;

use crate::conflicts::compare::contradicts;
use crate::distill::extract::DISTILL_VERSION;
use crate::{Kind, Memory, Origin, Status, wording};
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use segue_handoff::{Digest, Facts, Rule, rules_of};
use segue_repo::Checkout;
use segue_store::{Memories, ScopeId, Store, StoredSession};
use serde::Serialize;

use crate::distill::proposals::memories_of;
use crate::lookup::with_memories;
use crate::remember::require_open_to_memory;
use crate::remember::scope_ids_around;
use crate::{Judge, ShownMemory};
use segue_history::Budget;
use segue_history::History;
use segue_history::Sessions;
use segue_history::Source;
use segue_history::View;
use segue_history::chain::facts_in_chain;
use segue_history::projects::project_of_session;
use segue_history::select::select;
use segue_history::{Error, Result};
use segue_session::Schema;
use segue_session::hash;

/// A session that no hook saw end counts as ended after so long a silence.
const SILENCE: SignedDuration = SignedDuration::from_mins(30);

/// How many of the newest rules a session can take back.
const MAX_STANDING: usize = 200;

pub struct DistillRequest<'a> {
    /// As on the command line. With none, every session that has gone on since it was last distilled.
    pub sessions: &'a [String],
    /// Those of every project.
    pub all: bool,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Distilled {
    /// How many sessions were gone through.
    pub sessions: usize,
    /// Those that are new.
    pub memories: Vec<ShownMemory>,
    /// With `--llm`: what it cost, its items that failed a check, and why it stopped if it did.
    pub usage: Option<segue_handoff::Usage>,
    pub rejected: Vec<segue_handoff::Rejection>,
    pub failure: Option<String>,
}

impl Schema for Distilled {
    const NAME: &'static str = "segue.distill/1";
}

pub fn distill(history: &History, request: &DistillRequest<'_>) -> Result<Distilled> {
    let view = history.view();
    with_memories(history, |store| {
        let (mut distilled, mut judge) = (Distilled::default(), Judge::new(history));
        let mut note = |memories: Vec<Memory>| {
            distilled.sessions += 1;
            distilled.memories.extend(memories.iter().map(|memory| judge.shown(memory)));
        };
        for query in request.sessions {
            note(distill_one(history, store, &select(history, query)?)?);
        }
        if request.sessions.is_empty() {
            let selection = view.selection(request.all);
            history.refresh(&selection, &Budget::unlimited())?.require_stored()?;
            distill_pending(history, store, &view.sessions(&selection)?, |_| true, note)?;
        }
        Ok(distilled)
    })
}

/// Only sessions that hooks have seen: what was said before the project was set up is not acted on unasked.
pub fn distill_ended(
    history: &History,
    store: &Store,
    ground: &Sessions,
    until: Instant,
) -> Result<()> {
    let view = history.view();
    let heartbeats = segue_history::activity::heartbeats(view);
    let has_ended = |stored: &StoredSession| {
        let is_silent = stored
            .metadata
            .updated
            .is_some_and(|updated| view.invocation.now.duration_since(updated) > SILENCE);
        let heartbeat = heartbeats.iter().find(|heartbeat| heartbeat.session == stored.name);
        Instant::now() < until && heartbeat.is_some_and(|heartbeat| !heartbeat.is_open || is_silent)
    };
    store.redo_memories()?;
    distill_pending(history, store, ground, has_ended, drop)
}

/// The oldest first, so that a later session can take back an earlier one's rule.
fn distill_pending(
    history: &History,
    store: &Store,
    sessions: &Sessions,
    is_due: impl Fn(&StoredSession) -> bool,
    mut note: impl FnMut(Vec<Memory>),
) -> Result<()> {
    let view = history.view();
    let (marks, stored) = (store.distilled()?, sessions.stored());
    let mut pending: Vec<&StoredSession> = stored
        .filter(|stored| {
            stored.metadata.ending.is_some()
                && marks.get(stored.name.as_str()) != Some(&mark(stored))
        })
        .collect();
    // The machine that a session was worked on distils it, and its memories come along.
    pending.retain(|stored| stored.metadata.parent.is_none() && stored.source.machine.is_none());
    pending.sort_by_key(|stored| stored.metadata.started);
    for stored in pending.into_iter().filter(|stored| is_due(stored)) {
        let Some(source) = view.source(&stored.name)? else { continue };
        match distill_one(history, store, &source) {
            Err(error @ Error::Read(_)) => view.invocation.warn(error),
            memories => note(memories?),
        }
    }
    Ok(())
}

/// Returns the memories that are new.
fn distill_one(history: &History, store: &Store, source: &Source) -> Result<Vec<Memory>> {
    let view = history.view();
    let stored = store.stored(&source.name)?;
    let (facts, parsed) = facts_in_chain(history.view(), source, None)?;
    let project = project_of_session(view, source, &parsed.header);
    require_open_to_memory(view, &project)?;
    let is_forgotten = view.forgotten()?.contains(&source.name);
    let Some(digest) = Digest::of(&parsed.header, &facts).filter(|_| !is_forgotten) else {
        return Ok(Vec::new());
    };
    let rules = rules_of(&digest, &source.name);
    let own: Vec<Rule> =
        rules.into_iter().filter(|rule| rule.session == source.name.as_str()).collect();

    let proposed = memories_of(
        view,
        (source, &project),
        (&parsed.header, &digest),
        extract::proposals(&parsed.header, &facts, &own),
    );
    let scope_ids = scope_ids_around(view, &project, store)?;
    let mut standing = Vec::new();
    for scope_id in crate::scope_ids_of(view, &project, store)? {
        for kind in [Kind::Rule, Kind::Preference] {
            standing.extend(store.newest_active((scope_id, ""), kind, false, MAX_STANDING)?);
        }
    }
    let mut undone = store.memories_of(&source.name)?;
    undone.retain(|memory| is_undone(memory, &facts));
    store.revise(|all| {
        // Where the agent deletes an undone turn, a later one has its line.
        for memory in undone {
            let source = crate::Source { line: None, ..memory.source };
            all.put(&Memory {
                status: Status::Superseded,
                source,
                updated: view.invocation.now,
                ..memory
            })?;
        }
        let mut added = Vec::new();
        for memory in proposed {
            added.extend(admit_proposal(view, all, memory, &scope_ids)?);
        }
        standing.extend(added.iter().filter(|memory| memory.status == Status::Active).cloned());
        // What someone asked to have remembered, or pinned, is theirs to take back.
        for rule in standing.iter().filter_map(|seen| all.get(&seen.id).transpose()) {
            let rule = rule?;
            let is_later = |time: Option<Timestamp>| time.is_none_or(|time| time > rule.created);
            let successor = added.iter().find(|new| {
                new.status == Status::Active
                    && is_later(Some(new.created))
                    && contradicts(&rule, new)
            });
            let here = own
                .iter()
                .find(|said| wording(&said.text) == wording(&rule.text))
                .and_then(|said| said.withdrawn.as_ref());
            let withdrawal =
                here.map(|words| words.line).or_else(|| facts.withdrawal_of(&rule.text));
            let withdrawn = withdrawal
                .map(|line| facts.time_of(line))
                .filter(|time| is_later(*time))
                .map(|time| time.unwrap_or(view.invocation.now));
            if let Some(updated) = successor
                .map(|new| new.created)
                .or(withdrawn)
                .filter(|_| rule.source.origin == Origin::Distilled)
            {
                all.put(&Memory {
                    status: Status::Superseded,
                    superseded_by: successor.map(|new| new.id.clone()),
                    updated,
                    ..rule
                })?;
            }
        }
        stored.map(|stored| all.mark_distilled(stored.name.as_str(), mark(&stored))).transpose()?;
        added
            .iter()
            .filter_map(|memory| all.get(&memory.id).transpose())
            .map(|memory| Ok(memory?))
            .collect()
    })
}

/// `None` if its words are known, unless the user has laid down again what they once took back.
pub(super) fn admit_proposal(
    view: &View,
    all: &Memories<'_>,
    memory: Memory,
    scope_ids: &[ScopeId],
) -> Result<Option<Memory>> {
    let own_scope_id = all.scope_id(&memory)?;
    let mut known = all.worded(&memory.text)?;
    known.retain(|known| known.scope_id == own_scope_id || scope_ids.contains(&known.scope_id));
    if known.is_empty() {
        return Ok(Some(all.add(memory)?));
    }
    let Some(twin) = crate::remember::twin(view, all, &memory)?
        .filter(|twin| memory.status == Status::Active && twin.source.origin == Origin::Distilled)
    else {
        return Ok(None);
    };
    let is_back = twin.status == Status::Superseded && memory.created > twin.updated;
    let again = Memory { id: twin.id.clone(), pinned: twin.pinned, ..memory };
    if is_back || (twin.status == Status::Active && again.created > twin.created) {
        all.put(&again)?;
    }
    Ok(is_back.then_some(again))
}

/// Of the memory that was distilled from this rule, if there is one.
pub(crate) fn set_status_of_rule(
    view: &View,
    all: &Memories<'_>,
    rule: &Rule,
    project: &Checkout,
    status: Status,
) -> Result<()> {
    let is_it = |memory: &Memory| {
        memory.source.origin == Origin::Distilled
            && memory.status != status
            && !memory.pinned
            && view.is_same_project(project, &memory.project)
    };
    let mut found =
        all.worded(&rule.text)?.into_iter().filter_map(|known| known.memory).filter(is_it);
    Ok(found.try_for_each(|memory| {
        all.put(&Memory { status, updated: view.invocation.now, ..memory })
    })?)
}

/// Whether it was distilled from a turn that has since been undone.
fn is_undone(memory: &Memory, facts: &Facts) -> bool {
    memory.source.origin == Origin::Distilled
        && memory.author != crate::Author::Model
        && !memory.pinned
        && matches!(memory.status, Status::Active | Status::Proposed)
        && memory.source.line.is_some_and(|line| !facts.has_message(line, memory.created))
}

fn mark(stored: &StoredSession) -> u64 {
    hash(&(DISTILL_VERSION, stored.extent.events, stored.extent.bytes))
}
