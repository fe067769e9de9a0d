//! A session's tombstone says what its machine had [`Seen`]. Any machine that finds more than that in a copy, its own
//! or the remote's, lifts the tombstone, and the session stays whole. A session and its subagents share their fate.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use segue_history::Result;
use segue_session::{Event, SessionName};
use segue_store::{Maker, Seen, Tombstone};

use crate::remote::Item;
use crate::sync::sessions::read_events;
use crate::sync::syncer::Syncer;

/// How far up a subagent's parents are followed.
const MAX_DEPTH: usize = 32;

/// What the tombstones of both sides come to.
#[derive(Default)]
pub(in crate::sync) struct SessionForgettings {
    /// How many sessions have tombstones that this machine lacks.
    pub(super) incoming: usize,
    /// The tombstones that are new here, or newly lifted.
    changed: Vec<Tombstone>,
    /// The subagents that get a tombstone of their own, since they go with a session that has one.
    orphans: Vec<(SessionName, Seen)>,
    /// The sessions that are to be forgotten here.
    pub(in crate::sync) going: Vec<SessionName>,
    /// Those that were forgotten here, and come back.
    revived: Vec<SessionName>,
    /// Those that have gone on since they were forgotten, and that this machine keeps or gets back.
    pub(in crate::sync) kept: BTreeSet<SessionName>,
    /// Those whose text is to leave the remote.
    pub(in crate::sync) gone: HashSet<SessionName>,
}

/// The forgettings of one session that are in force.
enum Cover {
    Everything,
    /// The ids of its tombstones, and all that they have seen between them.
    Seen(Vec<u64>, Seen),
}

/// Where there is work that a family's tombstones do not cover.
#[derive(Default)]
struct Unseen {
    is_here: bool,
    is_in_remote: bool,
}

pub(super) fn compare(syncer: &mut Syncer<'_>) -> Result<SessionForgettings> {
    let mut diff = SessionForgettings::default();
    let tombstones = merge_tombstones(syncer, &mut diff)?;
    let covers = covers(syncer, &tombstones);
    for (head, members) in families(syncer, &covers) {
        diff.judge(syncer, &head, members, &covers)?;
    }
    for name in tombstones.keys() {
        if syncer.forgotten.contains(name) && !diff.gone.contains(name) {
            diff.revived.push(name.clone());
            diff.kept.insert(name.clone());
        }
    }
    let whole = syncer.remote.forgotten.iter();
    diff.incoming += whole.filter(|name| !syncer.forgotten.contains(name)).count();

    syncer.forgotten.extend(diff.going.iter().cloned());
    for name in &diff.revived {
        syncer.forgotten.remove(name);
    }
    syncer.remote.drop_sessions(&diff.gone);
    Ok(diff)
}

/// The tombstones of both sides, by session and id.
type Tombstones = HashMap<SessionName, BTreeMap<u64, Option<Seen>>>;

fn merge_tombstones(syncer: &mut Syncer<'_>, diff: &mut SessionForgettings) -> Result<Tombstones> {
    let mut all = Tombstones::default();
    for Tombstone { session, id, seen, .. } in syncer.store.tombstones()? {
        all.entry(session).or_default().insert(id, seen);
    }
    for ((session, id), remote) in &syncer.remote.tombstones {
        let own = all.get(session).and_then(|own| own.get(id));
        let seen = match own {
            None | Some(Some(_)) if remote.is_lifted => None,
            None => {
                let Some(seen) = syncer.exchange.read_json(remote.item)? else { continue };
                diff.incoming += 1;
                Some(seen)
            }
            Some(_) => continue,
        };
        all.entry(session.clone()).or_default().insert(*id, seen.clone());
        diff.changed.push(Tombstone { session: session.clone(), id: *id, seen, is_own: false });
    }
    Ok(all)
}

fn covers(syncer: &Syncer<'_>, tombstones: &Tombstones) -> HashMap<SessionName, Cover> {
    let mut covers = HashMap::default();
    for (name, tombstones) in tombstones {
        let (mut ids, mut all) = (Vec::new(), Seen::default());
        for (id, seen) in tombstones.iter().filter_map(|(id, seen)| Some((id, seen.as_ref()?))) {
            ids.push(*id);
            all.merge(seen);
        }
        if !ids.is_empty() {
            covers.insert(name.clone(), Cover::Seen(ids, all));
        }
    }
    let own = syncer.forgotten.iter().filter(|name| !tombstones.contains_key(name));
    covers
        .extend(own.chain(&syncer.remote.forgotten).map(|name| (name.clone(), Cover::Everything)));
    covers
}

/// The covered sessions with their subagents at any depth, each under the topmost of them that is covered.
fn families(
    syncer: &Syncer<'_>,
    covers: &HashMap<SessionName, Cover>,
) -> BTreeMap<SessionName, BTreeSet<SessionName>> {
    let mut parents = HashMap::default();
    for (name, session) in &syncer.remote.sessions {
        parents.extend(session.parent.clone().map(|parent| (name, parent)));
    }
    for session in syncer.local.iter() {
        parents.extend(session.parent().map(|parent| (&session.name, parent)));
    }
    let mut families = BTreeMap::<_, BTreeSet<_>>::new();
    for name in covers.keys().chain(parents.keys().copied()) {
        // A bundle may name parents in a circle.
        let lineage = std::iter::successors(Some(name), |name| parents.get(name)).take(MAX_DEPTH);
        if let Some(head) = lineage.filter(|name| covers.contains_key(name)).last() {
            families.entry(head.clone()).or_default().insert(name.clone());
        }
    }
    families
}

impl SessionForgettings {
    /// Decides whether a family goes or stays.
    fn judge(
        &mut self,
        syncer: &mut Syncer<'_>,
        head: &SessionName,
        members: BTreeSet<SessionName>,
        covers: &HashMap<SessionName, Cover>,
    ) -> Result<()> {
        let Cover::Seen(_, head_seen) = &covers[head] else {
            self.forget(syncer, members);
            return Ok(());
        };
        let mut unseen = Unseen::default();
        let mut orphans = Vec::new();
        for name in &members {
            match covers.get(name) {
                Some(Cover::Everything) => {}
                Some(Cover::Seen(_, seen)) => unseen.look(syncer, name, |event| seen.has(event))?,
                // A subagent that had ended by then is part of what was forgotten, known there or not.
                None => {
                    let mut seen = Seen::default();
                    unseen.look(syncer, name, |event| {
                        seen.add(event);
                        event.time <= head_seen.last_time()
                    })?;
                    orphans.push((name.clone(), seen));
                }
            }
        }

        if unseen.is_in_remote || (unseen.is_here && !syncer.withheld.contains(head)) {
            for name in members {
                match covers.get(&name) {
                    Some(Cover::Everything) => self.forget(syncer, [name]),
                    Some(Cover::Seen(ids, _)) => self.lift(name, ids),
                    None => {}
                }
            }
        } else if unseen.is_here {
            // The new work is not to be sent, so the remote has no use for the old.
            self.gone.extend(members);
        } else {
            self.orphans.extend(orphans);
            self.forget(syncer, members);
        }
        Ok(())
    }

    fn forget(&mut self, syncer: &Syncer<'_>, names: impl IntoIterator<Item = SessionName>) {
        for name in names {
            if !syncer.forgotten.contains(&name) {
                self.going.push(name.clone());
            }
            self.gone.insert(name);
        }
    }

    fn lift(&mut self, session: SessionName, ids: &[u64]) {
        let lifted = ids.iter().map(|&id| Tombstone {
            session: session.clone(),
            id,
            seen: None,
            is_own: false,
        });
        self.changed.extend(lifted);
        self.kept.insert(session);
    }

    pub(in crate::sync) fn apply(&self, syncer: &Syncer<'_>) -> Result<()> {
        let store = syncer.store;
        if !self.changed.is_empty() || !self.orphans.is_empty() {
            store.keep_tombstones(&self.changed)?;
            store.add_tombstones(&self.orphans, Maker::Sync)?;
        }
        if !self.revived.is_empty() {
            store.revive(&self.revived)?;
        }
        if !self.going.is_empty() {
            store.follow_forgetting(&self.going, syncer.view.invocation.now)?;
        }
        Ok(())
    }
}

impl Unseen {
    /// Goes through all that this machine and the remote have of a session.
    fn look(
        &mut self,
        syncer: &mut Syncer<'_>,
        name: &SessionName,
        mut is_seen: impl FnMut(&Event<'_>) -> bool,
    ) -> Result<()> {
        if let Some(stored) = syncer.local.get(name).and_then(|session| session.stored.as_ref()) {
            syncer.store.read_all(stored, |event| self.is_here |= !is_seen(event))?;
        }
        for item in syncer.remote.all_events(name) {
            read_events(syncer, &[item], |event| {
                self.is_in_remote |= !is_seen(&event);
                ControlFlow::Continue(())
            })?;
        }
        Ok(())
    }
}

/// The tombstones that the remote lacks.
pub(super) struct Unsent {
    /// Those of format 1.
    whole: Vec<SessionName>,
    tombstones: Vec<Tombstone>,
}

pub(super) fn unsent(syncer: &Syncer<'_>) -> Result<Unsent> {
    let remote = &syncer.remote;
    let mut tombstones = syncer.store.tombstones()?;
    let mut whole = syncer.store.forgotten()?;
    whole.retain(|name| !remote.forgotten.contains(name));
    let own = tombstones.iter().map(|tombstone| &tombstone.session);
    for name in own.chain(remote.tombstones.keys().map(|(name, _)| name)) {
        whole.remove(name);
    }
    tombstones.retain(|Tombstone { session, id, seen, .. }| {
        let sent = remote.tombstones.get(&(session.clone(), *id));
        sent.is_none_or(|sent| seen.is_none() && !sent.is_lifted)
    });
    Ok(Unsent { whole: whole.into_iter().collect(), tombstones })
}

impl Unsent {
    /// How many of them are in force.
    pub(super) fn count(&self) -> usize {
        let standing = self.tombstones.iter().filter(|tombstone| tombstone.seen.is_some());
        self.whole.len() + standing.count()
    }

    pub(super) fn send(self, syncer: &mut Syncer<'_>) -> Result<()> {
        for name in self.whole {
            syncer.exchange.add(Item::Forgotten(name), b"")?;
        }
        for Tombstone { session, id, seen, .. } in self.tombstones {
            match seen {
                Some(seen) => syncer.exchange.add_json(Item::Tombstone { session, id }, &seen)?,
                None => syncer.exchange.add(Item::Lifted { session, id }, b"")?,
            }
        }
        Ok(())
    }
}
