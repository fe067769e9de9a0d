//! Workspaces and dismissed rules, taken apart into facts that are so or not.
//!
//! Each fact has a clock of its own, so two machines that add different members to a workspace keep both. A
//! change here is noticed by comparing with what the last sync saw.

use std::collections::BTreeMap;

use segue_session::text::{clean, one_line};
use segue_store::Dismissal;
use segue_store::records::{Member, Named, Relation, Workspace};
use serde::{Deserialize, Serialize};

use super::syncer::stable_hash;
use crate::remote::FactVersion;

/// The smallest thing that is merged by itself. The strings name workspaces.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Fact {
    Workspace(String),
    Member(String, Member),
    Relation(String, Relation),
    Dismissal(Dismissal),
}

/// A fact as it travels.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct VersionedFact {
    pub(super) fact: Fact,
    pub(super) version: FactVersion,
}

/// A fact as it is stored.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct StoredFact {
    #[serde(rename = "stated")]
    pub(super) latest: VersionedFact,
    /// How it stood here after the last sync. A member has the checkout that it has on this machine.
    pub(super) seen: Option<Fact>,
}

/// Facts by their keys.
pub(super) type StoredFacts = BTreeMap<u64, StoredFact>;

impl Fact {
    /// A hash that is the same for all facts about one thing.
    pub(super) fn key(&self) -> u64 {
        match self {
            Self::Workspace(name) => workspace_key(name),
            Self::Member(name, member) => member_key(name, &member.name),
            Self::Relation(name, Relation { from, kind, to }) => {
                stable_hash(&("relation", name, from, kind.name(), to))
            }
            Self::Dismissal(dismissal) => dismissal_key(dismissal),
        }
    }

    pub(super) fn workspace(&self) -> Option<&str> {
        match self {
            Self::Workspace(name) | Self::Member(name, _) | Self::Relation(name, _) => Some(name),
            Self::Dismissal(_) => None,
        }
    }

    /// Whether its workspace's name is one that could have been given here.
    pub(super) fn is_plain(&self) -> bool {
        self.workspace().is_none_or(|name| one_line(&clean(name)) == name)
    }
}

pub(super) fn workspace_key(workspace: &str) -> u64 {
    stable_hash(&("workspace", workspace.to_lowercase()))
}

pub(super) fn member_key(workspace: &str, member: &str) -> u64 {
    stable_hash(&("member", workspace, member.to_lowercase()))
}

pub(super) fn dismissal_key(Dismissal { session, line, words, .. }: &Dismissal) -> u64 {
    stable_hash(&("dismissal", session, line, words))
}

/// The facts that are so, by their keys.
pub(super) fn facts_of(workspaces: &[Workspace], dismissed: &[Dismissal]) -> BTreeMap<u64, Fact> {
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

/// The stored facts, with a new version of each that has changed here since the last sync.
pub(super) fn with_local_changes(
    stored: Vec<StoredFact>,
    mut now: BTreeMap<u64, Fact>,
) -> StoredFacts {
    let mut facts = StoredFacts::new();
    for old in stored {
        let key = old.latest.fact.key();
        let clock = old.latest.version.clock;
        let fact = match now.remove(&key) {
            seen if seen == old.seen => old,
            Some(fact) => StoredFact::added(fact, clock),
            None => StoredFact::removed(old.latest.fact, clock),
        };
        facts.insert(key, fact);
    }
    facts.extend(now.into_iter().map(|(key, fact)| (key, StoredFact::added(fact, 0))));
    facts
}

impl StoredFact {
    fn added(fact: Fact, last_clock: u32) -> Self {
        let version = FactVersion {
            clock: last_clock.saturating_add(1),
            holds: true,
            hash: stable_hash(&fact),
        };
        Self { seen: Some(fact.clone()), latest: VersionedFact { fact, version } }
    }

    fn removed(fact: Fact, last_clock: u32) -> Self {
        let version = FactVersion {
            clock: last_clock.saturating_add(1),
            holds: false,
            hash: stable_hash(&fact),
        };
        Self { seen: None, latest: VersionedFact { fact, version } }
    }
}
