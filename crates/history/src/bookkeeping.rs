//! What a refresh writes for later runs, beside sessions: the catalog, skips, watermarks and unread growth.
//!
//! None of it is needed for this run's answer, so a store that is busy, full or read-only is not an error here.

use std::sync::Arc;

use foldhash::HashSet;
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::{Error as StoreError, Store};

use crate::candidates::{Candidates, Share};
use crate::refresh::Outcomes;
use crate::{Budget, Destination, History, Result, Selection, Session, Skip, Triage};

/// Another project's transcript that is smaller is searched whole when it grows, and needs no record of its size.
const LARGE_TRANSCRIPT_BYTES: u64 = 64 << 10;

impl History {
    /// Goes through all of the agents' stores and all stored checkouts. The next refresh saves what it found.
    pub fn sweep(&self) -> Result<()> {
        let view = self.view();
        view.sweep()?;
        self.try_to_write(&Budget::unlimited(), |store| refile(store, store.checkouts()?))
    }

    /// The sessions that a refresh has to consider. For a project, one with no limits begins with a sweep.
    pub(crate) fn candidates_to_refresh(
        &self,
        selection: &Selection,
        budget: &Budget<'_>,
    ) -> Result<Candidates> {
        let view = self.view();
        let Some(project) = selection.project() else { return view.candidates(selection) };
        if budget.deadline.is_none() && !budget.is_best_effort {
            self.sweep()?;
        } else if let Some(store) = view.store()? {
            // A repository that has gained a remote is then found from its new clones.
            let mut own = view.checkouts_near(project, &store)?;
            own.retain(|(_, checkout)| checkout.root == project.root);
            self.try_to_write(budget, |store| refile(store, own))?;
        }
        let mut candidates = view.candidates(selection)?;
        // Saving gives the new changes their numbers, which the watermark goes by.
        self.try_to_write(budget, |store| self.save_catalog(store))?;
        let share = if budget.is_best_effort { Share::Affordable } else { Share::All };
        view.add_outsiders(&mut candidates, selection, share)?;
        Ok(candidates)
    }

    /// Keeps what a refresh has decided of its candidates, for this run and in the store.
    pub(crate) fn record(
        &self,
        candidates: &Candidates,
        outcomes: &Outcomes,
        triage: &Triage<'_>,
        selection: &Selection,
        budget: &Budget<'_>,
    ) -> Result<()> {
        let catalog = &self.view().catalog;
        let Candidates { sessions, unarchived, outsiders, .. } = candidates;
        let is_settled = |session: &Session| {
            session.skip.is_some()
                || session.is_current()
                || outcomes.unreadable.contains(&session.name)
        };
        let is_open = |name: &SessionName| {
            let index = sessions.binary_search_by_key(&name, |session| &session.name);
            outsiders.as_ref().is_some_and(|outsiders| outsiders.order.contains_key(name))
                && index.is_ok_and(|index| !is_settled(&sessions[index]))
        };
        let mut watermark = None;
        let mut covered = HashSet::default();
        if let Some((outsiders, project)) = outsiders.as_ref().zip(selection.project()) {
            let unsearched = &outsiders.unsearched;
            let advanced = unsearched.advanced(is_open);
            if unsearched.is_worth_storing(advanced) {
                watermark = Some((unsearched.context, advanced));
            }
            covered.extend(
                unsearched.covered_by(advanced).filter(|name| outsiders.order.contains_key(*name)),
            );
            if unsearched.remaining == 0 && !unsearched.names().any(is_open) {
                catalog.searched.borrow_mut().insert(project.clone());
            }
        }

        let mut skips = Vec::new();
        for session in outcomes.skipped.iter().map(|index| &sessions[*index]) {
            let is_cheap =
                session.skip == Some(Skip::Elsewhere) && session.size() < LARGE_TRANSCRIPT_BYTES;
            if !(is_cheap && covered.contains(&session.name)) {
                skips.extend(triage.record_of(session).map(|skip| (session.name.clone(), skip)));
            }
            let key = (session.name.clone(), selection.project().cloned());
            catalog.skipped.borrow_mut().extend(session.skip.map(|skip| (key, skip)));
        }
        if budget.destination == Destination::Memory {
            return Ok(());
        }

        self.try_to_write(budget, |store| {
            let archived = sessions.iter().filter(|session| {
                session.transcript.is_some()
                    && session.is_current()
                    && unarchived.contains(&session.name)
            });
            for stored in archived.filter_map(|session| session.stored.as_ref()) {
                if store.holds(stored.id) {
                    let noted =
                        catalog.if_begun(|it| it.note_archived(&stored.name, &stored.source));
                    noted.unwrap_or(Ok(()))?;
                }
            }
            self.save_catalog(store)?;
            if !skips.is_empty() {
                store.record_skips(&skips)?;
            }
            match watermark {
                Some((context, watermark)) => store.set_watermark(context, watermark),
                None => Ok(()),
            }
        })
    }

    /// Marks the archived sessions whose transcripts have grown, and are being left unread.
    pub(crate) fn note_growth(&self, sessions: &[Session], budget: &Budget<'_>) -> Result<()> {
        let mut grown = Vec::from_iter(sessions.iter().filter_map(|session| {
            let stored = session.stored.as_deref()?;
            let is_longer = session.file_metadata?.size > stored.source.file_metadata.size;
            let is_news = is_longer && session.skip.is_none() && !stored.source.is_partial();
            if is_news { Some(stored) } else { None }
        }));
        if grown.is_empty() {
            return Ok(());
        }
        let Some(store) = self.view().store()? else { return Ok(()) };
        grown.retain(|stored| store.holds(stored.id));
        self.try_to_write(budget, |store| store.note_growth(&grown))
    }

    /// Writes if there is a store, or a transcript to make one for. Only damage is an error.
    fn try_to_write(
        &self,
        budget: &Budget<'_>,
        write: impl FnOnce(&Arc<Store>) -> segue_store::Result<()>,
    ) -> Result<()> {
        let view = self.view();
        let has_found_any =
            || view.catalog.if_begun(|discovery| discovery.has_unsaved()) == Some(true);
        if budget.destination == Destination::Memory
            || !(view.folder().has_database() || has_found_any())
        {
            return Ok(());
        }
        let Some(store) = self.store_to_refresh()? else { return Ok(()) };
        let written = if budget.is_best_effort {
            store.without_waiting(|| write(&store))
        } else {
            write(&store)
        };
        match written {
            Err(error @ StoreError::Damaged(_)) => Err(error.into()),
            _ => Ok(()),
        }
    }
}

/// Files stored checkouts under the keys that they have now.
fn refile(
    store: &Store,
    checkouts: impl IntoIterator<Item = (segue_store::CheckoutId, Checkout)>,
) -> segue_store::Result<()> {
    let keyed = |(id, then): (_, Checkout)| (id, then.index_keys(&Checkout::of(then.root())));
    store.refile_checkouts(checkouts.into_iter().map(keyed).collect())
}
