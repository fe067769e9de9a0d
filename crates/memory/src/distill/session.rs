//! Distils one session: stores its proposals, and supersedes the rules that it takes back.

use jiff::Timestamp;
use segue_handoff::{Digest, Facts, Rule, rules_of};
use segue_history::chain::facts_in_chain;
use segue_history::projects::project_of_session;
use segue_history::{Result, Source};
use segue_repo::Checkout;
use segue_session::hash;
use segue_store::{ActiveMemories, Store, StoredSession};

use super::extract::{DISTILL_VERSION, proposals};
use super::memories::{Distilling, store_proposal};
use crate::access::Access;
use crate::conflicts::contradicts;
use crate::{Author, Kind, Memory, Origin, Provenance, Status, wording};

/// How many of the newest rules a session can take back.
const MAX_STANDING: usize = 200;

/// A hash that changes when a session has to be distilled again.
pub(super) fn mark(stored: &StoredSession) -> u64 {
    hash(&(DISTILL_VERSION, stored.extent.events, stored.extent.bytes))
}

/// Returns the memories that are new.
pub(super) fn distill_session(
    access: Access<'_>,
    store: &Store,
    source: &Source,
) -> Result<Vec<Memory>> {
    let view = access.view;
    let now = view.invocation.now;
    let stored = store.stored(&source.name)?;
    let (facts, parsed) = facts_in_chain(view, source, None)?;
    let header = &parsed.header;
    let project = &project_of_session(view, source, header);
    access.require_open(project)?;
    if view.is_forgotten(&source.name)? {
        return Ok(Vec::new());
    }
    let Some(digest) = &Digest::of(header, &facts) else { return Ok(Vec::new()) };
    let mut rules = rules_of(digest, &source.name);
    rules.retain(|rule| rule.session == source.name.as_str());

    let proposed = Distilling { source, project, header, digest }
        .memories(proposals(header, &facts, &rules), now);
    let scope_ids = access.scope_ids_around(project, store)?;
    // An agent can write the prompt of a scripted run, and anyone a pack, so neither takes back the user's rules.
    let is_users_voice = !header.scripted && !source.is_carried();
    let mut standing =
        if is_users_voice { standing_rules(access, store, project)? } else { Vec::new() };
    let mut undone = store.memories_of(&source.name)?;
    undone.retain(|memory| is_undone(memory, &facts));
    store.revise(|all| {
        for memory in undone {
            // Where the agent deletes an undone turn, a later one has its line.
            let source = Provenance { line: None, ..memory.source };
            all.put(&Memory { status: Status::Superseded, source, updated: now, ..memory })?;
        }
        let mut added = Vec::new();
        for memory in proposed {
            added.extend(store_proposal(view, all, memory, &scope_ids)?);
        }
        standing.extend(added.iter().filter(|memory| memory.status == Status::Active).cloned());
        let said = Said { facts: &facts, rules: &rules, added: &added };
        for seen in &standing {
            if let Some(superseded) = all.get(&seen.id)?.and_then(|rule| said.overtake(rule, now)) {
                all.put(&superseded)?;
            }
        }
        if let Some(stored) = stored {
            all.mark_distilled(&stored.name, mark(&stored))?;
        }
        // The session may have taken back one of its own.
        let mut latest = Vec::new();
        for memory in &added {
            latest.extend(all.get(&memory.id)?);
        }
        Ok(latest)
    })
}

/// The project's newest rules and preferences that are not pinned.
fn standing_rules(access: Access<'_>, store: &Store, project: &Checkout) -> Result<Vec<Memory>> {
    let mut rules = Vec::new();
    for scope_id in access.own_scope_ids(project, store)? {
        let unpinned = ActiveMemories { scope_id, branch: "", pinned: false };
        for kind in [Kind::Rule, Kind::Preference] {
            rules.extend(store.newest_active(unpinned, kind, MAX_STANDING)?);
        }
    }
    Ok(rules)
}

/// Whether a memory was distilled from a turn that has since been undone.
fn is_undone(memory: &Memory, facts: &Facts) -> bool {
    memory.source.origin == Origin::Distilled
        && memory.author != Author::Model
        && !memory.pinned
        && matches!(memory.status, Status::Active | Status::Proposed)
        && memory.source.line.is_some_and(|line| !facts.has_message(line, memory.created))
}

/// What one session said.
struct Said<'a> {
    facts: &'a Facts,
    /// The rules that were first said in it.
    rules: &'a [Rule],
    /// The memories that it has just given.
    added: &'a [Memory],
}

impl Said<'_> {
    /// The rule as superseded, if the session later withdrew it or laid down its opposite.
    fn overtake(&self, rule: Memory, now: Timestamp) -> Option<Memory> {
        // What someone asked to have remembered is theirs to take back.
        if rule.source.origin != Origin::Distilled {
            return None;
        }
        let successor = self.added.iter().find(|new| {
            new.status == Status::Active && new.created > rule.created && contradicts(&rule, new)
        });
        let updated = match successor {
            Some(successor) => successor.created,
            None => self.withdrawal_time(&rule, now)?,
        };
        let superseded_by = successor.map(|successor| successor.id.clone());
        Some(Memory { status: Status::Superseded, superseded_by, updated, ..rule })
    }

    /// When the session withdrew a rule, if that was after the rule was laid down.
    fn withdrawal_time(&self, rule: &Memory, now: Timestamp) -> Option<Timestamp> {
        let own = self.rules.iter().find(|said| wording(&said.text) == wording(&rule.text));
        let line = match own.and_then(|said| said.withdrawn.as_ref()) {
            Some(words) => words.line,
            None => self.facts.withdrawal_of(&rule.text)?,
        };
        match self.facts.time_of(line) {
            Some(time) if time <= rule.created => None,
            time => Some(time.unwrap_or(now)),
        }
    }
}
