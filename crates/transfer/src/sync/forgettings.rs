//! What was forgotten anywhere is forgotten everywhere.

use segue_history::Result;
use segue_session::SessionName;
use segue_store::records::MemoryId;

use super::syncer::Syncer;
use crate::remote::Item;

/// The tombstones that only one side has.
pub(super) struct ForgettingDiff {
    pub(super) incoming_sessions: Vec<SessionName>,
    pub(super) incoming_memories: Vec<MemoryId>,
    pub(super) outgoing: Vec<Item>,
}

pub(super) fn compare(syncer: &Syncer<'_>) -> Result<ForgettingDiff> {
    let sessions = syncer.store.forgotten()?;
    let memories = syncer.store.forgotten_memories()?;
    let remote_sessions = &syncer.remote.forgotten;
    let remote_memories = &syncer.remote.forgotten_memories;

    let unsent = sessions.iter().filter(|name| !remote_sessions.contains_key(name));
    let mut outgoing = Vec::from_iter(unsent.cloned().map(Item::Forgotten));
    let unsent = memories.iter().filter(|id| !remote_memories.contains_key(id));
    outgoing.extend(unsent.cloned().map(Item::ForgottenMemory));
    Ok(ForgettingDiff {
        incoming_sessions: remote_sessions
            .keys()
            .filter(|name| !sessions.contains(name))
            .cloned()
            .collect(),
        incoming_memories: remote_memories
            .keys()
            .filter(|id| !memories.contains(id))
            .cloned()
            .collect(),
        outgoing,
    })
}

/// The names of the sessions and memories that this machine has, and is about to forget.
pub(super) fn losses(syncer: &Syncer<'_>, diff: &ForgettingDiff) -> Result<Vec<String>> {
    let sessions = diff.incoming_sessions.iter().filter(|name| syncer.local.get(name).is_some());
    let mut names = Vec::from_iter(sessions.map(ToString::to_string));
    for id in &diff.incoming_memories {
        if syncer.store.revisions(id)?.memory().is_some() {
            names.push(id.to_string());
        }
    }
    names.sort();
    Ok(names)
}

/// Forgets sessions, and also their subagents, which the machine that forgot them may not have known.
pub(super) fn forget_sessions(syncer: &Syncer<'_>, incoming: &[SessionName]) -> Result<()> {
    let mut subagents = Vec::new();
    for (name, session) in &syncer.remote.sessions {
        if let Some(parent) = &session.parent {
            subagents.push((name.clone(), parent.clone()));
        }
    }
    for stored in syncer.store.sessions()? {
        if let Some(id) = &stored.metadata.parent {
            let parent = SessionName::new(stored.name.agent(), id);
            subagents.push((stored.name, parent));
        }
    }

    let mut going = incoming.to_vec();
    let mut forgotten = syncer.store.forgotten()?;
    forgotten.extend(incoming.iter().cloned());
    loop {
        let before = going.len();
        for (name, parent) in &subagents {
            if forgotten.contains(parent) && forgotten.insert(name.clone()) {
                going.push(name.clone());
            }
        }
        if going.len() == before {
            break;
        }
    }
    if !going.is_empty() {
        syncer.store.forget(&going, syncer.view.invocation.now)?;
    }
    Ok(())
}

pub(super) fn forget_memories(syncer: &Syncer<'_>, incoming: &[MemoryId]) -> Result<()> {
    syncer.store.revise(|memories| {
        for id in incoming {
            memories.forget(id, syncer.view.invocation.now)?;
        }
        Ok(())
    })
}

pub(super) fn send(syncer: &mut Syncer<'_>) -> Result<()> {
    for item in compare(syncer)?.outgoing {
        syncer.exchange.add(item, b"")?;
    }
    Ok(())
}
