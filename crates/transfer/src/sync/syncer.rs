//! What the parts of one sync share.

use foldhash::{HashMap, HashSet};
use segue_history::{Progress, Result, Sessions, View};
use segue_repo::Checkout;
use segue_session::SessionName;
use segue_store::{Machine, Store};
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::filter::ProjectFilter;
use crate::remote::{Exchange, RemoteContents};

/// The two sides of one sync, and what is kept from crossing.
pub(super) struct Syncer<'a> {
    pub(super) view: &'a View,
    pub(super) store: &'a Store,
    pub(super) machine: Machine,
    /// This machine's sessions, as they were before this sync took any.
    pub(super) local: &'a Sessions,
    pub(super) exchange: Exchange<'a>,
    /// The remote's items, as they were before this sync added any.
    pub(super) remote: RemoteContents,
    pub(super) progress: &'a dyn Progress,
    /// The projects that are neither sent nor taken in.
    pub(super) excluded: ProjectFilter<'a>,
    /// The projects that are not sent.
    pub(super) left_out: ProjectFilter<'a>,
    /// This machine's sessions that those two cover.
    pub(super) withheld: HashSet<SessionName>,
    /// The sessions that are forgotten here or, once the forgettings are compared, will be after this sync.
    pub(super) forgotten: HashSet<SessionName>,
    /// The answers of [`portable`](Self::portable), each of which takes a run of git.
    portable: HashMap<Checkout, Checkout>,
}

impl<'a> Syncer<'a> {
    pub(super) fn new(
        view: &'a View,
        store: &'a Store,
        local: &'a Sessions,
        exchange: Exchange<'a>,
        progress: &'a dyn Progress,
    ) -> Result<Self> {
        let config = &view.invocation.config;
        let excluded = ProjectFilter::new(view, store, &config.exclude)?;
        let left_out = ProjectFilter::new(view, store, &config.sync.leave_out)?;
        let mut withheld = excluded.covered_sessions(local)?;
        withheld.extend(left_out.covered_sessions(local)?);
        Ok(Self {
            view,
            store,
            machine: view.machine(),
            forgotten: store.forgotten()?,
            local,
            remote: exchange.contents(),
            exchange,
            progress,
            excluded,
            left_out,
            withheld,
            portable: HashMap::default(),
        })
    }

    /// A checkout with the marks by which another machine knows it.
    pub(super) fn portable(&mut self, checkout: &Checkout) -> Checkout {
        let known = self.portable.entry(checkout.clone());
        known.or_insert_with(|| checkout.clone().portable()).clone()
    }

    /// Whether nothing of this project may be sent.
    pub(super) fn withholds(&self, checkout: &Checkout) -> bool {
        self.excluded.covers(checkout) || self.left_out.covers(checkout)
    }

    /// Whether a session's events may be sent, and added to.
    pub(super) fn may_exchange(&self, name: &SessionName) -> bool {
        !self.withheld.contains(name)
            && !self.forgotten.contains(name)
            && self.local.get(name).is_none_or(|session| session.skip.is_none())
    }

    pub(super) fn is_subagent(&self, name: &SessionName) -> bool {
        self.remote.sessions.get(name).is_some_and(|session| session.parent.is_some())
            || self.local.get(name).is_some_and(|session| session.parent().is_some())
    }

    pub(super) fn warn(&self, warning: String) {
        self.view.invocation.warn(warning);
    }
}

/// A hash of a value's JSON, which is the same on every machine.
pub(super) fn stable_hash(value: &impl Serialize) -> u64 {
    xxh3_64(&to_json(value))
}

pub(super) fn to_json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("its keys are strings")
}
