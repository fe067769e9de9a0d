//! Related projects, and how they stand to each other.

use std::collections::{BTreeMap, VecDeque};
use std::fmt;

use schemars::JsonSchema;
use segue_repo::Checkout;
use serde::{Deserialize, Serialize};

use super::{Named, RelationType};

/// A set of projects that see each other's sessions and memories.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: String,
    pub members: Vec<Member>,
    pub relations: Vec<Relation>,
}

/// A project in a workspace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Unique in the workspace.
    pub name: String,
    #[serde(rename = "place")]
    pub checkout: Checkout,
}

/// A dependency between two members, by their names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Relation {
    pub from: String,
    #[serde(rename = "type")]
    pub kind: RelationType,
    pub to: String,
}

/// What ties another member to one.
#[derive(Clone, Debug)]
pub struct Tie {
    /// How much what is known there counts for here, where this project's own counts for 1.
    pub weight: f32,
    /// Such as "ui uses sdk".
    pub reason: String,
}

impl Workspace {
    /// Adds a project under its folder's name, with a number if that is taken. Returns the name.
    pub fn add(&mut self, checkout: Checkout) -> String {
        let numbered = (2..).map(|number| format!("{}-{number}", checkout.name()));
        let mut names = std::iter::once(checkout.name().to_owned()).chain(numbered);
        let name = names.find(|name| self.member(name).is_none()).unwrap_or_default();
        self.members.push(Member { name: name.clone(), checkout });
        name
    }

    /// Adds a relation, unless it is there.
    pub fn relate(&mut self, relation: Relation) {
        if !self.relations.contains(&relation) {
            self.relations.push(relation);
        }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    /// Removes a member, with its relations.
    pub fn remove(&mut self, name: &str) {
        self.members.retain(|member| member.name != name);
        self.relations.retain(|relation| relation.from != name && relation.to != name);
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name.to_lowercase() == name.to_lowercase())
    }

    /// The workspace without the members that `is_hidden` picks, so that no relation or tie names one.
    #[must_use]
    pub fn without(mut self, is_hidden: impl Fn(&Member) -> bool) -> Self {
        let hidden = self.members.iter().filter(|member| is_hidden(member));
        for name in Vec::from_iter(hidden.map(|member| member.name.clone())) {
            self.remove(&name);
        }
        self
    }

    /// Every other member, with its tie to the one named `own`.
    pub fn ties<'a>(&'a self, own: &'a str) -> Vec<(&'a Member, Tie)> {
        let paths = self.paths_from(own);
        let tie = |member: &Member| match paths.get(&*member.name) {
            Some(path) => Tie {
                weight: if path.len() == 1 { 0.9 } else { 0.85 },
                reason: Vec::from_iter(path.iter().map(ToString::to_string)).join(", "),
            },
            None => Tie {
                weight: 0.8,
                reason: format!("{} is in workspace {}", member.name, self.name),
            },
        };
        let others = self.members.iter().filter(|member| member.name != own);
        others.map(|member| (member, tie(member))).collect()
    }

    /// The shortest path to each member that relations lead to, in either direction.
    fn paths_from<'a>(&'a self, start: &'a str) -> BTreeMap<&'a str, Vec<&'a Relation>> {
        let mut paths = BTreeMap::from([(start, Vec::new())]);
        let mut waiting = VecDeque::from([start]);
        while let Some(name) = waiting.pop_front() {
            for relation in &self.relations {
                let other = if relation.from == name {
                    &*relation.to
                } else if relation.to == name {
                    &*relation.from
                } else {
                    continue;
                };
                if !paths.contains_key(other) {
                    paths.insert(other, [&paths[name][..], &[relation]].concat());
                    waiting.push_back(other);
                }
            }
        }
        paths
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.kind {
            RelationType::ConsumesApi => "consumes the API of".into(),
            RelationType::ProvidesApi => "provides an API to".into(),
            RelationType::SharesSchemaWith => "shares a schema with".into(),
            RelationType::Related => "is related to".into(),
            kind => kind.words(),
        };
        write!(f, "{} {verb} {}", self.from, self.to)
    }
}
