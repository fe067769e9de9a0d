//! Workspaces and dismissed rules, taken apart into facts that are so or not.
//!
//! Each fact has a clock of its own, so two machines that add different members to a workspace keep both. A
//! change here is noticed by comparing with what the last sync saw.

use std::collections::BTreeMap;

use crate::remote::Item;
use segue_session::text::{clean, one_line};
use segue_store::Dismissal;
use segue_store::records::{Member, Named, Relation, Workspace};
use serde::{Deserialize, Serialize};

use super::{Run, hashed};
use segue_history::{Error, Result};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Fact {
    Workspace(String),
    Member(String, Member),
    Relation(String, Relation),
    Dismissal(Dismissal),
}

/// A fact as it travels.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Stated {
    fact: Fact,
    /// Its clock, whether it is so, and a hash that settles a tie.
    version: (u32, bool, u64),
}

/// A fact as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Known {
    stated: Stated,
    /// How it stood here after the last sync. A member has the place that it has on this machine.
    seen: Option<Fact>,
}

pub(super) struct Facts {
    pub(super) incoming: Vec<Stated>,
    pub(super) outgoing: usize,
}

impl Run<'_> {
    pub(super) fn compare_facts(&mut self) -> Result<Facts> {
        let workspaces = self.store.workspaces()?;
        let known = noticed(self.store.facts()?, &workspaces, &self.store.dismissed()?);
        let is_newer = |key, version| {
            known.get(key).is_none_or(|known: &Known| known.stated.version < version)
        };
        let newer =
            self.holdings.facts.iter().filter(|(key, (version, _))| is_newer(*key, *version));
        let mut incoming = Vec::new();
        for position in Vec::from_iter(newer.map(|(_, (_, position))| *position)) {
            incoming.extend(self.read::<Stated>(position)?.filter(|stated| stated.fact.is_plain()));
        }
        Ok(Facts { incoming, outgoing: self.unsent(known.into_values().collect()).len() })
    }

    pub(super) fn take_facts(&self, incoming: &[Stated]) -> Result<()> {
        let (stored, mut dismissed) = (self.store.facts::<Known>()?, self.store.dismissed()?);
        let before = dismissed.clone();
        let known =
            self.store.revise_workspaces(self.history.view().invocation.now, |workspaces| {
                let mut known = noticed(stored.clone(), workspaces, &dismissed);
                let mut changed = Vec::new();
                for stated in incoming {
                    let key = stated.fact.key();
                    if known.get(&key).is_none_or(|known| known.stated.version < stated.version) {
                        known.insert(key, Known { stated: stated.clone(), seen: None });
                        changed.extend(stated.fact.workspace());
                        if let Fact::Dismissal(dismissal) = &stated.fact {
                            dismissed.retain(|other| Fact::Dismissal(other.clone()).key() != key);
                            dismissed.extend(stated.version.1.then(|| dismissal.clone()));
                        }
                    }
                }
                changed.sort_unstable();
                changed.dedup();
                for name in changed {
                    let old =
                        workspaces.extract_if(.., |workspace| workspace.is_named(name)).next();
                    workspaces.extend(self.assembled(name, &known, old.unwrap_or_default()));
                }
                let mut now = facts_of(workspaces, &dismissed);
                known.iter_mut().for_each(|(key, known)| known.seen = now.remove(key));
                Ok::<_, Error>(known)
            })?;
        if dismissed != before {
            self.store.restore(&Vec::from_iter(
                before.into_iter().filter(|old| !dismissed.contains(old)),
            ))?;
            self.store.dismiss(&dismissed, self.history.view().invocation.now)?;
        }
        let stored =
            BTreeMap::from_iter(stored.iter().map(|known| (known.stated.fact.key(), known)));
        let changed = known.iter().filter(|(key, known)| stored.get(key) != Some(known));
        Ok(self.store.keep_facts(changed.map(|(key, known)| (*key, known)))?)
    }

    pub(super) fn send_facts(&mut self) -> Result<()> {
        for mut stated in self.unsent(self.store.facts()?) {
            if let Fact::Member(_, member) = &mut stated.fact {
                member.checkout = self.leaving(&member.checkout);
            }
            self.send(Item::Fact { key: stated.fact.key(), version: stated.version }, &stated)?;
        }
        Ok(())
    }

    /// Nothing that names a withheld project is among them.
    fn unsent(&self, known: Vec<Known>) -> Vec<Stated> {
        let (mut withheld, mut workspaces) = (Vec::new(), BTreeMap::<u64, bool>::new());
        for known in &known {
            match known.seen.as_ref().unwrap_or(&known.stated.fact) {
                fact @ Fact::Member(name, member) => {
                    let is_withheld = self.is_withheld(&member.checkout);
                    withheld.extend(is_withheld.then(|| fact.key()));
                    *workspaces.entry(Fact::Workspace(name.clone()).key()).or_insert(true) &=
                        is_withheld;
                }
                fact @ Fact::Dismissal(Dismissal { session, .. })
                    if self.withheld.contains(session) =>
                {
                    withheld.push(fact.key())
                }
                _ => {}
            }
        }
        withheld.extend(
            workspaces
                .into_iter()
                .filter_map(|(key, is_all_withheld)| is_all_withheld.then_some(key)),
        );
        let is_unsent = |Stated { fact, version }: &Stated| {
            let keys = match fact {
                Fact::Relation(name, Relation { from, to, .. }) => {
                    [from, to].map(|end| member_key(name, end))
                }
                _ => [fact.key(); 2],
            };
            self.holdings.facts.get(&fact.key()).is_none_or(|(held, _)| held < version)
                && !keys.iter().any(|key| withheld.contains(key))
        };
        known.into_iter().map(|known| known.stated).filter(is_unsent).collect()
    }

    /// One that was deleted on one machine and added to on another stays, with what was added.
    fn assembled(
        &self,
        name: &str,
        known: &BTreeMap<u64, Known>,
        old: Workspace,
    ) -> Option<Workspace> {
        let (mut new, mut exists) =
            (Workspace { name: name.into(), ..Workspace::default() }, false);
        for Stated { fact, .. } in
            known.values().map(|known| &known.stated).filter(|stated| stated.version.1)
        {
            match fact {
                _ if !fact.workspace().is_some_and(|other| new.is_named(other)) => {}
                Fact::Workspace(spelled) => (new.name, exists) = (spelled.clone(), true),
                Fact::Member(_, member) => {
                    let is_same = |own: &&Member| {
                        self.history.view().is_same_project(&own.checkout, &member.checkout)
                    };
                    new.members
                        .push(old.member(&member.name).filter(is_same).unwrap_or(member).clone());
                }
                Fact::Relation(_, relation) => new.relations.push(relation.clone()),
                Fact::Dismissal(_) => {}
            }
        }
        let has = |name: &String| new.members.iter().any(|member| member.name == *name);
        new.relations.retain(|relation| has(&relation.from) && has(&relation.to));
        new.members.sort_by(|a, b| a.name.cmp(&b.name));
        (exists || !new.members.is_empty()).then_some(new)
    }
}

/// The stored facts, with the clock of each that has changed here moved on.
fn noticed(
    stored: Vec<Known>,
    workspaces: &[Workspace],
    dismissed: &[Dismissal],
) -> BTreeMap<u64, Known> {
    let (mut now, mut known) = (facts_of(workspaces, dismissed), BTreeMap::new());
    let changed = |clock: u32, fact: Fact, seen: Option<Fact>| {
        let version = (clock.saturating_add(1), seen.is_some(), hashed(&fact));
        Known { stated: Stated { fact, version }, seen }
    };
    for old in stored {
        let (key, Stated { fact, version }) = (old.stated.fact.key(), old.stated.clone());
        let seen = now.remove(&key);
        known.insert(
            key,
            if seen == old.seen {
                old
            } else {
                changed(version.0, seen.clone().unwrap_or(fact), seen)
            },
        );
    }
    known.extend(now.into_iter().map(|(key, fact)| (key, changed(0, fact.clone(), Some(fact)))));
    known
}

fn facts_of(workspaces: &[Workspace], dismissed: &[Dismissal]) -> BTreeMap<u64, Fact> {
    let mut facts = Vec::from_iter(dismissed.iter().cloned().map(Fact::Dismissal));
    for Workspace { name, members, relations } in workspaces {
        facts.push(Fact::Workspace(name.clone()));
        facts
            .extend(members.iter().map(|member| Fact::Member(name.to_lowercase(), member.clone())));
        facts.extend(
            relations.iter().map(|relation| Fact::Relation(name.to_lowercase(), relation.clone())),
        );
    }
    facts.into_iter().map(|fact| (fact.key(), fact)).collect()
}

impl Fact {
    /// The same for all that are about one thing.
    fn key(&self) -> u64 {
        match self {
            Self::Workspace(name) => hashed(&("workspace", name.to_lowercase())),
            Self::Member(name, member) => member_key(name, &member.name),
            Self::Relation(name, Relation { from, kind, to }) => {
                hashed(&("relation", name, from, kind.name(), to))
            }
            Self::Dismissal(Dismissal { session, line, words, .. }) => {
                hashed(&("dismissal", session, line, words))
            }
        }
    }

    fn workspace(&self) -> Option<&str> {
        match self {
            Self::Workspace(name) | Self::Member(name, _) | Self::Relation(name, _) => Some(name),
            Self::Dismissal(_) => None,
        }
    }

    fn is_plain(&self) -> bool {
        self.workspace().is_none_or(|name| one_line(&clean(name)) == name)
    }
}

fn member_key(workspace: &str, member: &str) -> u64 {
    hashed(&("member", workspace, member.to_lowercase()))
}
