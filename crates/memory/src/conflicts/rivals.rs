//! Whether an agent's memory would be told against one of the user's, and so waits for review.

use foldhash::HashSet;
use segue_history::Result;
use segue_store::{ActiveMemories, Store};

use super::MAX_RIVALS;
use super::compare::{Gist, says_opposite};
use crate::access::Access;
use crate::{Kind, Memory, MemoryScope, Status};

/// How an agent's memory stands to a pin, rule, preference or decision of the user's.
#[derive(Clone)]
pub(crate) enum Rival {
    /// It says the opposite of this one.
    Contradicted(Box<Memory>),
    /// It names one, or is a pin on the subject of one of theirs. Words alone miss many ways to say the opposite.
    Alike,
}

/// Whether a memory has a rival, or would have every project told of an agent's words.
pub(crate) fn needs_review(access: Access<'_>, store: &Store, memory: &Memory) -> Result<bool> {
    let rivals = rivals(access, store, std::slice::from_ref(memory))?;
    Ok(access.status_of_new(&memory.scope) == Status::Proposed || rivals[0].is_some())
}

/// The rival of each of these memories. The user's own have none.
pub(crate) fn rivals(
    access: Access<'_>,
    store: &Store,
    new: &[Memory],
) -> Result<Vec<Option<Rival>>> {
    let users = if access.is_user() { Vec::new() } else { standing(access, store, new)? };
    if users.is_empty() {
        return Ok(vec![None; new.len()]);
    }
    let users = Vec::from_iter(users.iter().map(Gist::of));
    Ok(new.iter().map(|memory| rival(access, &users, &Gist::of(memory))).collect())
}

fn rival(access: Access<'_>, users: &[Gist<'_>], new: &Gist<'_>) -> Option<Rival> {
    let meets = |old: &Memory| {
        let is_shared = matches!(old.scope, MemoryScope::User | MemoryScope::Workspace(_));
        is_shared || access.view.is_same_project(&old.project, &new.memory.project)
    };
    let others = || users.iter().filter(|old| old.memory.id != new.memory.id);
    if let Some(old) = others().find(|old| says_opposite(old, new) && meets(old.memory)) {
        return Some(Rival::Contradicted(Box::new(old.memory.clone())));
    }
    let is_alike = |old: &Gist<'_>| {
        new.memory.text.contains(old.memory.id.as_str())
            || (new.memory.pinned && old.memory.pinned && new.has_half_the_words_of(old))
    };
    if others().any(|old| is_alike(old) && meets(old.memory)) { Some(Rival::Alike) } else { None }
}

/// The user's pins, rules, preferences and decisions that hold in the projects of these memories.
fn standing(access: Access<'_>, store: &Store, new: &[Memory]) -> Result<Vec<Memory>> {
    let mut scope_ids = Vec::new();
    for project in HashSet::from_iter(new.iter().map(|memory| &memory.project)) {
        for scope_id in access.scope_ids_around(project, store)? {
            if !scope_ids.contains(&scope_id) {
                scope_ids.push(scope_id);
            }
        }
    }
    let mut found = Vec::new();
    for scope_id in scope_ids {
        let active = |pinned| ActiveMemories { scope_id, branch: &access.scope.branch, pinned };
        for kind in Kind::rememberable() {
            found.extend(store.newest_active(active(true), kind, MAX_RIVALS)?);
            if kind.is_directive() || kind == Kind::Decision {
                found.extend(store.newest_active(active(false), kind, MAX_RIVALS)?);
            }
        }
    }
    found.retain(Memory::is_users);
    Ok(access.admit_all(found))
}
