//! Workspaces and dismissed rules travel as [facts](super::fact), and the greatest version of each holds.

use std::collections::{BTreeMap, BTreeSet};

use foldhash::HashSet;
use segue_history::{Error, Result, View};
use segue_store::records::Workspace;

use super::fact::{
    Fact, StoredFact, StoredFacts, VersionedFact, dismissal_key, facts_of, member_key,
    with_local_changes, workspace_key,
};
use super::syncer::Syncer;
use crate::remote::Item;

/// The facts of which one side has a greater version.
pub(super) struct SettingDiff {
    pub(super) incoming: Vec<VersionedFact>,
    pub(super) outgoing: usize,
}

pub(super) fn compare(syncer: &mut Syncer<'_>) -> Result<SettingDiff> {
    let now = facts_of(&syncer.store.workspaces()?, &syncer.store.dismissed()?);
    let own = with_local_changes(syncer.store.facts()?, now);
    let mut incoming = Vec::new();
    for (key, remote) in &syncer.remote.facts {
        if own.get(key).is_none_or(|own| own.latest.version < remote.version)
            && let Some(versioned) = syncer.exchange.read_json::<VersionedFact>(remote.id)?
            && versioned.fact.is_plain()
        {
            incoming.push(versioned);
        }
    }
    Ok(SettingDiff { incoming, outgoing: unsent(syncer, own.into_values().collect()).len() })
}

/// Applies the incoming facts, and stores the versions of all, which [`send`] then goes by.
pub(super) fn take(syncer: &Syncer<'_>, incoming: &[VersionedFact]) -> Result<()> {
    let Syncer { view, store, .. } = syncer;
    let stored: Vec<StoredFact> = store.facts()?;
    let dismissed_before = store.dismissed()?;
    let mut dismissed = dismissed_before.clone();
    let facts = store.revise_workspaces(view.invocation.now, |workspaces| {
        let mut facts = with_local_changes(stored.clone(), facts_of(workspaces, &dismissed));
        let mut changed_workspaces = BTreeSet::new();
        for versioned in incoming {
            let key = versioned.fact.key();
            if facts.get(&key).is_some_and(|own| own.latest.version >= versioned.version) {
                continue;
            }
            facts.insert(key, StoredFact { latest: versioned.clone(), seen: None });
            changed_workspaces.extend(versioned.fact.workspace());
            if let Fact::Dismissal(dismissal) = &versioned.fact {
                dismissed.retain(|other| dismissal_key(other) != key);
                if versioned.version.holds {
                    dismissed.push(dismissal.clone());
                }
            }
        }
        for name in changed_workspaces {
            let old = workspaces.extract_if(.., |workspace| workspace.is_named(name)).next();
            workspaces.extend(assemble(view, name, &facts, &old.unwrap_or_default()));
        }
        let mut now = facts_of(workspaces, &dismissed);
        for (key, fact) in &mut facts {
            fact.seen = now.remove(key);
        }
        Ok::<_, Error>(facts)
    })?;

    if dismissed != dismissed_before {
        let restored =
            Vec::from_iter(dismissed_before.into_iter().filter(|old| !dismissed.contains(old)));
        store.restore(&restored)?;
        store.dismiss(&dismissed, view.invocation.now)?;
    }
    let stored = BTreeMap::from_iter(stored.iter().map(|fact| (fact.latest.fact.key(), fact)));
    let changed = facts.iter().filter(|(key, fact)| stored.get(key) != Some(fact));
    Ok(store.keep_facts(changed.map(|(key, fact)| (*key, fact)))?)
}

pub(super) fn send(syncer: &mut Syncer<'_>) -> Result<()> {
    for mut versioned in unsent(syncer, syncer.store.facts()?) {
        if let Fact::Member(_, member) = &mut versioned.fact {
            member.checkout = syncer.portable(&member.checkout);
        }
        let item = Item::Fact { key: versioned.fact.key(), version: versioned.version };
        syncer.exchange.add_json(item, &versioned)?;
    }
    Ok(())
}

/// The facts that the remote has no such version of. Nothing that names a withheld project is among them.
fn unsent(syncer: &Syncer<'_>, facts: Vec<StoredFact>) -> Vec<VersionedFact> {
    let withheld = withheld_keys(syncer, &facts);
    let is_withheld = |fact: &Fact| match fact {
        Fact::Relation(workspace, relation) => [&relation.from, &relation.to]
            .iter()
            .any(|end| withheld.contains(&member_key(workspace, end))),
        _ => withheld.contains(&fact.key()),
    };
    let is_unsent = |VersionedFact { fact, version }: &VersionedFact| {
        let remote = syncer.remote.facts.get(&fact.key());
        remote.is_none_or(|remote| remote.version < *version) && !is_withheld(fact)
    };
    facts.into_iter().map(|stored| stored.latest).filter(is_unsent).collect()
}

/// The keys of withheld members, of workspaces that have no others, and of withheld sessions' dismissals.
fn withheld_keys(syncer: &Syncer<'_>, facts: &[StoredFact]) -> HashSet<u64> {
    let mut withheld = HashSet::default();
    let mut workspaces_to_send = HashSet::default();
    for stored in facts {
        let fact = stored.seen.as_ref().unwrap_or(&stored.latest.fact);
        match fact {
            Fact::Member(workspace, member) if syncer.withholds(&member.checkout) => {
                withheld.extend([fact.key(), workspace_key(workspace)]);
            }
            Fact::Member(workspace, _) => {
                workspaces_to_send.insert(workspace_key(workspace));
            }
            Fact::Dismissal(dismissal) if syncer.withheld.contains(&dismissal.session) => {
                withheld.insert(fact.key());
            }
            _ => {}
        }
    }
    &withheld - &workspaces_to_send
}

/// Builds a workspace from the facts that hold. One that was deleted on one machine and added to on another stays,
/// with what was added.
fn assemble(view: &View, name: &str, facts: &StoredFacts, old: &Workspace) -> Option<Workspace> {
    let mut workspace = Workspace { name: name.into(), ..Workspace::default() };
    let mut exists = false;
    for VersionedFact { fact, version } in facts.values().map(|stored| &stored.latest) {
        if !version.holds || !fact.workspace().is_some_and(|other| workspace.is_named(other)) {
            continue;
        }
        match fact {
            Fact::Workspace(spelling) => {
                workspace.name = spelling.clone();
                exists = true;
            }
            Fact::Member(_, member) => {
                // A member that this machine has already keeps its checkout here.
                let own = old.member(&member.name);
                let own = own.filter(|own| view.is_same_project(&own.checkout, &member.checkout));
                workspace.members.push(own.unwrap_or(member).clone());
            }
            Fact::Relation(_, relation) => workspace.relations.push(relation.clone()),
            Fact::Dismissal(_) => {}
        }
    }
    let has = |name: &String| workspace.members.iter().any(|member| member.name == *name);
    workspace.relations.retain(|relation| has(&relation.from) && has(&relation.to));
    workspace.members.sort_by(|a, b| a.name.cmp(&b.name));
    if exists || !workspace.members.is_empty() { Some(workspace) } else { None }
}
