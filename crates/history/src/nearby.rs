//! The part of the catalog that a hook has time for. Its cost follows the project, not the history.

use std::path::PathBuf;

use jiff::{SignedDuration, Timestamp};
use segue_agents::{Near, discover_near};
use segue_repo::{Checkout, Project, Relation};
use segue_session::SessionName;
use segue_store::{CheckoutId, Heartbeat, Store, StoredSession};

use crate::Result;
use crate::View;
use crate::catalog::{Catalog, Entry};

/// How many of the newest sessions in each worktree or clone are looked at.
const NEWEST: u32 = 12;

/// How many sessions that hooks have seen, in any project.
const HEARTBEATS: u32 = 48;

/// Transcripts written this long before the newest archived record are looked at too.
const OVERLAP: SignedDuration = SignedDuration::from_hours(1);

/// An unread transcript that is older is left for the background to find.
const HORIZON: SignedDuration = SignedDuration::from_hours(7 * 24);

impl View {
    /// The project's latest sessions, archived or not, and the caller's own. It must be the first to ask for transcripts.
    pub fn latest_catalog(
        &self,
        here: &Checkout,
        own: (&SessionName, Option<&PathBuf>),
    ) -> Result<Catalog> {
        let mut stored = self.newest_here(here)?;
        let (Some(store), Some(newest)) =
            (self.store()?, stored.iter().filter_map(|stored| stored.metadata.updated).max())
        else {
            // With nothing archived to go by, every transcript has to be looked at.
            return self.catalog();
        };
        let before = |time: Timestamp, span| time.checked_sub(span).unwrap_or(time);
        let since = before(newest.min(self.invocation.now), OVERLAP)
            .max(before(self.invocation.now, HORIZON));
        let roots = [Project::of(here.root()).worktrees(), vec![here.root().to_owned()]].concat();
        let sighted = self
            .heartbeats()
            .into_iter()
            .map(|heartbeat| (heartbeat.session, heartbeat.transcript));
        let archived =
            stored.iter().map(|stored| (stored.name.clone(), stored.source.path.clone()));
        let known = sighted
            .chain(archived)
            .map(|(name, path)| (name, Some(path)))
            .chain([(own.0.clone(), own.1.cloned())]);
        let found = self.discovery.get_or_init(|| {
            discover_near(&self.invocation.environment, Some(&Near { roots: &roots, since }), known)
        });
        for transcript in &found.transcripts {
            stored.extend(store.stored(&transcript.name)?);
        }
        self.catalog_of(in_order(stored).into_iter().map(Box::new))
    }

    /// The places that are part of the project.
    pub fn checkouts_of(&self, here: &Checkout, store: &Store) -> Result<Vec<CheckoutId>> {
        let checkouts = store
            .checkouts()?
            .into_iter()
            .filter(|(_, checkout)| self.relations.of(here, checkout) != Relation::Unrelated);
        Ok(checkouts.map(|(id, _)| id).collect())
    }

    /// Those of these sessions that are in the project and not excluded, in order of name.
    pub fn within(&self, here: &Checkout, stored: Vec<StoredSession>) -> Result<Vec<Entry>> {
        let entry = |stored: StoredSession| {
            Entry::new(stored.name.clone(), None, None, Some(Box::new(stored)))
        };
        let catalog = Catalog {
            entries: in_order(stored).into_iter().map(entry).collect(),
            stores: self.store()?.into_iter().collect(),
            forgotten: Default::default(),
            lacks_archive: false,
        };
        let boundary = self.boundary(&catalog, Some(here))?;
        Ok(catalog.entries.into_iter().filter(|entry| boundary.holds(entry)).collect())
    }

    /// The newest first. They only sharpen a guess, so a store that fails gives none.
    pub fn heartbeats(&self) -> Vec<Heartbeat> {
        self.store()
            .ok()
            .flatten()
            .and_then(|store| store.heartbeats(HEARTBEATS).ok())
            .unwrap_or_default()
    }

    fn newest_here(&self, here: &Checkout) -> Result<Vec<StoredSession>> {
        let (Some(store), mut stored) = (self.store()?, Vec::new()) else { return Ok(Vec::new()) };
        for checkout in self.checkouts_of(here, &store)? {
            stored.extend(store.newest_in(checkout, NEWEST)?);
        }
        Ok(stored)
    }
}

fn in_order(mut stored: Vec<StoredSession>) -> Vec<StoredSession> {
    stored.sort_by_cached_key(|stored| stored.name.sort_key());
    stored.dedup_by(|a, b| a.name == b.name);
    stored
}
