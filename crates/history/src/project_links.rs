//! The user's word on whether a project from another machine is one that they have here.

use std::sync::OnceLock;

use segue_repo::{Checkout, Relation};
use segue_store::Folder;
use serde::{Deserialize, Serialize};

use crate::{Error, History, Result, View};

/// The file in the store's folder that holds the links.
const FILE: &str = "links.json";

/// A decision that two projects are one, or that they are not.
#[derive(Clone, Serialize, Deserialize)]
struct Link {
    project: Checkout,
    other: Checkout,
    is_same: bool,
}

/// The links as they were when this run first needed them. Threads can share it.
pub(crate) struct Links {
    folder: Folder,
    links: OnceLock<Vec<Link>>,
}

impl Links {
    pub(crate) fn new(folder: Folder) -> Self {
        Self { folder, links: OnceLock::new() }
    }

    /// Whether the user has said that these two are one project. `None` if they have not said.
    pub(crate) fn decision(&self, a: &Checkout, b: &Checkout) -> Option<bool> {
        let link = self.all().iter().find(|link| link.joins(a, b) || link.joins(b, a))?;
        Some(link.is_same)
    }

    /// The projects that are linked to this one.
    pub(crate) fn of(&self, project: &Checkout) -> impl Iterator<Item = &Checkout> {
        let links = self.all().iter().filter(|link| link.is_same && link.is_of(project));
        links.map(|link| &link.other)
    }

    fn all(&self) -> &[Link] {
        self.links.get_or_init(|| self.folder.read_json(FILE).unwrap_or_default())
    }
}

impl Link {
    fn joins(&self, project: &Checkout, other: &Checkout) -> bool {
        self.other.records_same(other) && self.is_of(project)
    }

    fn is_of(&self, project: &Checkout) -> bool {
        project.relation(&self.project) != Relation::Unrelated
    }
}

impl View {
    /// Whether a checkout from another machine may be this project, and neither evidence nor the user says.
    pub fn is_in_doubt(&self, project: &Checkout, seen: &Checkout) -> bool {
        project.may_be(seen)
            && !self.is_same_project(project, seen)
            && self.relations.links.decision(project, seen).is_none()
    }
}

impl History {
    /// Records that the project in hand is, or is not, the one that has this folder or name on another machine.
    /// Returns that one's folder.
    pub fn link_project(&self, typed: &str, is_same: bool) -> Result<String> {
        let view = self.view();
        let here = view.here();
        let mut others = Vec::from_iter(self.store_to_write()?.checkouts()?.into_values());
        others.retain(|other| {
            let is_named = other.root == typed || other.name().eq_ignore_ascii_case(typed);
            is_named
                && match here.relation(other) {
                    Relation::SameWorktree => false,
                    Relation::OtherWorktree => other.is_foreign(),
                    Relation::Unrelated => true,
                }
        });
        others.sort_by(|a, b| a.root.cmp(&b.root));
        let Some(first) = others.first() else {
            return Err(Error::NoSuchProject { name: typed.into(), choices: String::new() });
        };
        if others.iter().any(|other| other.root != first.root && !other.records_same(first)) {
            let mut roots = Vec::from_iter(others.iter().map(|other| other.root.clone()));
            roots.dedup();
            return Err(Error::AmbiguousProject { name: typed.into(), roots });
        }

        let mut links = view.relations.links.all().to_vec();
        for other in &others {
            links.retain(|link| !link.joins(here, other));
            links.push(Link { project: here.clone(), other: other.clone(), is_same });
        }
        view.folder().write_json(FILE, &links).map_err(|cause| view.located(cause.into()))?;
        Ok(first.root.clone())
    }
}
