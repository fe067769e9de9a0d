//! Related projects, and how they stand to each other. A workspace is stored as JSON.

use std::collections::VecDeque;
use std::fmt;

use schemars::JsonSchema;
use segue_repo::Checkout;
use serde::{Deserialize, Serialize};

use super::{Named, RelationType};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Workspace {
    pub name: String,
    pub members: Vec<Member>,
    pub relations: Vec<Relation>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Member {
    /// Unique in the workspace.
    pub name: String,
    #[serde(rename = "place")]
    pub checkout: Checkout,
}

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
    /// Adds a project under its folder's name, with a number if that is taken.
    pub fn add(&mut self, checkout: Checkout) {
        let numbered = (2..).map(|number| format!("{}-{number}", checkout.name()));
        let mut names = std::iter::once(checkout.name().to_owned()).chain(numbered);
        let name = names.find(|name| self.member(name).is_none()).unwrap_or_default();
        self.members.push(Member { name, checkout });
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    pub fn remove(&mut self, name: &str) {
        self.members.retain(|member| member.name != name);
        self.relations.retain(|relation| relation.from != name && relation.to != name);
    }

    pub fn member(&self, name: &str) -> Option<&Member> {
        self.members.iter().find(|member| member.name.to_lowercase() == name.to_lowercase())
    }

    /// Every other member, by the shortest way along relations in either direction.
    pub fn ties<'a>(&'a self, own: &'a str) -> Vec<(&'a Member, Tie)> {
        let mut reached: Vec<(&str, Vec<&Relation>)> = vec![(own, Vec::new())];
        let mut waiting = VecDeque::from([0]);
        while let Some(index) = waiting.pop_front() {
            let (name, way) = reached[index].clone();
            for relation in self
                .relations
                .iter()
                .filter(|relation| relation.from == name || relation.to == name)
            {
                let other = if relation.from == name { &relation.to } else { &relation.from };
                if reached.iter().all(|(known, _)| known != other) {
                    waiting.push_back(reached.len());
                    reached.push((other, [&way[..], &[relation]].concat()));
                }
            }
        }
        let tie = |member: &Member| match reached.iter().find(|(name, _)| *name == member.name) {
            Some((_, way)) => Tie {
                weight: if way.len() == 1 { 0.9 } else { 0.85 },
                reason: way.iter().map(ToString::to_string).collect::<Vec<_>>().join(", "),
            },
            None => Tie {
                weight: 0.8,
                reason: format!("{} is in workspace {}", member.name, self.name),
            },
        };
        self.members
            .iter()
            .filter(|member| member.name != own)
            .map(|member| (member, tie(member)))
            .collect()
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
