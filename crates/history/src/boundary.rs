//! Which archived sessions belong to a project: those that began in it, and those that changed its files.

use std::cell::RefCell;

use foldhash::{HashMap, HashSet};
use segue_repo::{Checkout, Relation};
use segue_store::{CheckoutId, SessionId, StoredSession};

use crate::Result;
use crate::View;
use crate::archive::Passed;
use crate::catalog::{Catalog, Entry};
use segue_config::Exclusions;

pub struct Boundary<'a> {
    is_everywhere: bool,
    exclusions: &'a Exclusions,
    /// The places that are part of the project.
    checkouts: HashMap<CheckoutId, Relation>,
    /// The sessions that changed files in those, or whose subagents did.
    visitors: HashMap<SessionId, Relation>,
    excluded_checkouts: HashSet<CheckoutId>,
    excluded_visitors: HashSet<SessionId>,
}

/// How each place that was asked about stands to each project.
#[derive(Default)]
pub struct Relations {
    known: RefCell<HashMap<(Checkout, Checkout), Relation>>,
    /// What is at each path now.
    now: RefCell<HashMap<String, Checkout>>,
}

impl Relations {
    pub fn of(&self, here: &Checkout, checkout: &Checkout) -> Relation {
        if here == checkout {
            return Relation::SameWorktree;
        }
        *self.known.borrow_mut().entry((here.clone(), checkout.clone())).or_insert_with(|| {
            let mut now = self.now.borrow_mut();
            here.relation_given(
                checkout,
                now.entry(checkout.root.clone()).or_insert_with(|| Checkout::of(checkout.root())),
            )
        })
    }
}

impl View {
    /// Around the project of `here`, or around all.
    pub fn boundary(&self, catalog: &Catalog, here: Option<&Checkout>) -> Result<Boundary<'_>> {
        Boundary::new(catalog, here, &self.invocation.config.exclude, &self.relations)
    }
}

impl<'a> Boundary<'a> {
    pub fn new(
        catalog: &Catalog,
        here: Option<&Checkout>,
        exclusions: &'a Exclusions,
        relations: &Relations,
    ) -> Result<Self> {
        let mut boundary = Self {
            is_everywhere: here.is_none(),
            exclusions,
            checkouts: HashMap::default(),
            visitors: HashMap::default(),
            excluded_checkouts: HashSet::default(),
            excluded_visitors: HashSet::default(),
        };
        for store in
            catalog.stores.iter().filter(|_| here.is_some() || !exclusions.patterns.is_empty())
        {
            for (id, checkout) in store.checkouts()? {
                if exclusions.cover_checkout(&checkout) {
                    boundary.excluded_checkouts.insert(id);
                    boundary.excluded_visitors.extend(store.visitors(id)?);
                }
                if let Some(relation) = here
                    .map(|here| relations.of(here, &checkout))
                    .filter(|relation| *relation != Relation::Unrelated)
                {
                    boundary.checkouts.insert(id, relation);
                    store
                        .visitors(id)?
                        .into_iter()
                        .for_each(|visitor| boundary.visit(visitor, relation));
                }
            }
        }
        let stored = catalog.entries.iter().filter_map(|entry| entry.stored.as_ref());
        for stored in stored.filter(|_| !exclusions.patterns.is_empty()) {
            if catalog
                .store_of(stored.id)
                .paths(stored.id)?
                .iter()
                .any(|path| exclusions.cover(path))
            {
                boundary.excluded_visitors.insert(stored.id);
            }
        }
        for entry in &catalog.entries {
            let relation =
                entry.stored.as_ref().and_then(|stored| boundary.visitors.get(&stored.id)).copied();
            let parent = relation.and_then(|_| catalog.get(&entry.parent()?)?.stored.as_ref());
            if let Some((parent, relation)) = parent.zip(relation) {
                boundary.visit(parent.id, relation);
            }
        }
        Ok(boundary)
    }

    fn visit(&mut self, session: SessionId, relation: Relation) {
        let nearest = self.visitors.entry(session).or_insert(relation);
        *nearest = relation.min(*nearest);
    }

    /// By what is archived of it.
    pub fn holds(&self, entry: &Entry) -> bool {
        self.relation(entry) != Relation::Unrelated
    }

    /// The archived sessions within it that hold a conversation, without subagents.
    pub fn conversations<'c>(&self, catalog: &'c Catalog) -> Vec<&'c StoredSession> {
        let stored = catalog
            .entries
            .iter()
            .filter(|entry| self.holds(entry))
            .filter_map(|entry| entry.stored.as_deref());
        stored
            .filter(|stored| stored.metadata.ending.is_some() && stored.metadata.parent.is_none())
            .collect()
    }

    pub fn relation(&self, entry: &Entry) -> Relation {
        entry
            .stored
            .as_ref()
            .filter(|_| !self.excludes(entry))
            .map_or(Relation::Unrelated, |stored| self.nearest(stored))
    }

    /// Like [`holds`](Self::holds), even if it is excluded.
    pub fn surrounds(&self, stored: &StoredSession) -> bool {
        self.nearest(stored) != Relation::Unrelated
    }

    fn nearest(&self, stored: &StoredSession) -> Relation {
        if self.is_everywhere {
            return Relation::SameWorktree;
        }
        let home = stored.checkout.and_then(|checkout| self.checkouts.get(&checkout));
        let nearest = home.into_iter().chain(self.visitors.get(&stored.id)).copied().min();
        // Work from another machine has no worktree here, and is gone on with in any.
        let is_synced = stored.source.machine.is_some();
        nearest.map_or(Relation::Unrelated, |nearest| {
            if is_synced { Relation::SameWorktree } else { nearest }
        })
    }

    pub fn includes(&self, checkout: CheckoutId) -> bool {
        self.checkouts.contains_key(&checkout)
    }

    pub fn excludes(&self, entry: &Entry) -> bool {
        let is_named = |stored: &StoredSession| {
            self.excluded_visitors.contains(&stored.id)
                || stored
                    .checkout
                    .is_some_and(|checkout| self.excluded_checkouts.contains(&checkout))
                || stored.metadata.cwd.as_deref().is_some_and(|cwd| self.exclusions.cover(cwd))
                || self.exclusions.cover(&stored.source.path.to_string_lossy())
        };
        entry.passed == Some(Passed::Excluded)
            || (!self.exclusions.patterns.is_empty()
                && entry.stored.as_deref().is_some_and(is_named))
    }
}
