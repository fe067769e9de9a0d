//! Finds the sessions of which one side has a better state.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use segue_agents::agent;
use segue_history::{Result, Titles};
use segue_session::SessionName;
use segue_store::{SessionId, StoredSession};

use super::state::SyncState;
use crate::remote::{Rank, RemoteSession};
use crate::sync::noted::Noted;
use crate::sync::syncer::Syncer;

/// The sessions to take and to send, each in the order in which that is done.
pub(in crate::sync) struct SessionDiff<'a> {
    /// The latest first, and parents before subagents.
    pub(in crate::sync) incoming: Vec<SessionName>,
    /// The latest first.
    pub(in crate::sync) outgoing: Vec<&'a StoredSession>,
    /// Those that stay as they are here, though the remote's state has other events and is to hold there.
    pub(in crate::sync) outranked: Vec<&'a StoredSession>,
    /// The state here of at least each session that both sides have.
    pub(super) states: HashMap<SessionId, SyncState>,
}

/// Which side has the state of a session that is to hold.
#[derive(Clone, Copy, PartialEq)]
enum Better {
    Local,
    Remote,
    Neither,
}

pub(in crate::sync) fn compare<'a>(syncer: &Syncer<'a>) -> Result<SessionDiff<'a>> {
    let remote = &syncer.remote;
    let mut states = syncer.store.marks::<SyncState>()?;
    let mut titles = Titles::default();
    let mut outgoing = Vec::new();
    let mut outranked = Vec::new();
    let mut not_to_take = HashSet::default();
    for session in syncer.local.iter() {
        let name = &session.name;
        if session.transcript.is_some() {
            not_to_take.insert(name);
        }
        // A session with no request or reply is not sent.
        let Some(stored) =
            session.stored.as_deref().filter(|stored| stored.metadata.ending.is_some())
        else {
            continue;
        };
        let mut better = Better::Local;
        let mut differs = true;
        if let Some(theirs) = remote.sessions.get(name) {
            let own = match states.get(&stored.id) {
                Some(state) => *state,
                None => SyncState::compute(syncer, name, &mut titles)?,
            };
            states.insert(stored.id, own);
            better = better_side(syncer, stored, own, theirs);
            differs = own.events != theirs.events;
        }
        if better == Better::Remote && session.transcript.is_none() {
            continue;
        }
        not_to_take.insert(name);
        if better == Better::Local && syncer.may_exchange(name) {
            outgoing.push(stored);
        } else if differs && syncer.may_exchange(name) {
            outranked.push(stored);
        }
    }
    outgoing.sort_by_key(|stored| Reverse(stored.metadata.updated));

    let declined = Noted::declined_sessions(syncer)?;
    let is_wanted = |name: &&SessionName| {
        let is_readable = agent(name.agent()).is_some_and(|agent| agent.name == name.agent());
        is_readable
            && !not_to_take.contains(name)
            && !syncer.forgotten.contains(name)
            && !declined.contains(name)
    };
    let mut incoming = Vec::from_iter(remote.sessions.keys().filter(is_wanted).cloned());
    incoming.sort_by_key(|name| {
        let session = &remote.sessions[name];
        (session.parent.is_some(), Reverse(session.rank))
    });
    Ok(SessionDiff { incoming, outgoing, outranked, states })
}

fn better_side(
    syncer: &Syncer<'_>,
    stored: &StoredSession,
    own: SyncState,
    theirs: &RemoteSession,
) -> Better {
    if own.rank.state == theirs.rank.state {
        return Better::Neither;
    }
    if own.rank > theirs.rank {
        // Without the transcript, a newer segue makes no more of the same records than the remote has.
        let end = |rank: Rank| (rank.updated, rank.last_line);
        let adds_nothing = !own.rank.is_first_hand && end(own.rank) == end(theirs.rank);
        return if adds_nothing { Better::Neither } else { Better::Local };
    }
    // What was read here is only ever added to.
    let may_follow = stored.source.is_carried()
        || syncer.remote.path(&stored.name, own.events, theirs.events).is_some();
    if may_follow { Better::Remote } else { Better::Neither }
}
