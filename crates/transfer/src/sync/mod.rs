//! Exchanges sessions, memories, workspaces and forgettings with other machines.
//!
//! Each of those has a module, which compares this machine with the remote's holdings, takes what is better
//! there and sends what is better here.

pub(crate) mod declined;
pub(crate) mod facts;
pub(crate) mod forgettings;
pub(crate) mod memories;
pub(crate) mod report;
pub(crate) mod sessions;
pub(crate) mod superseded;
mod withheld;

use std::path::Path;

use crate::remote::bundle::Fault;
use crate::remote::{Exchange, Holdings, Item, Key, Position, Remote, UnsavedKey};
use foldhash::{HashMap, HashSet};
use segue_history::Selection;
use segue_repo::{Checkout, resolve};
use segue_session::SessionName;
use segue_store::Store;
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use report::{Exchanged, LeavingProject, SkippedBundle, Synced};

use self::withheld::Withheld;
use segue_history::History;
use segue_history::Sessions;
use segue_history::{Budget, WRITER_TIMEOUT};
use segue_history::{Error, Progress, Result};

pub struct SyncRequest<'a> {
    /// A folder or `s3://bucket/prefix`. This and the key default to those in the configuration.
    pub remote: Option<&'a str>,
    pub key: Option<&'a Path>,
    /// The key is to be made, and written to that file.
    pub is_key_new: bool,
    pub dry_run: bool,
    /// The remote was emptied on purpose.
    pub afresh: bool,
    /// Told what would happen before anything first goes to a remote, and says whether to go on.
    pub consent: &'a dyn Fn(&Synced) -> bool,
    pub progress: &'a dyn Progress,
}

/// One sync.
struct Run<'a> {
    history: &'a History,
    store: &'a Store,
    progress: &'a dyn Progress,
    exchange: Exchange,
    /// As they were before this sync added any.
    holdings: Holdings,
    /// Each place as it leaves this machine.
    abroad: HashMap<Checkout, Checkout>,
    /// Neither is sent, and the first is not taken in.
    excluded: Withheld<'a>,
    left_out: Withheld<'a>,
    /// The sessions here that those two cover.
    withheld: HashSet<SessionName>,
}

pub fn sync(history: &History, request: &SyncRequest<'_>) -> Result<Synced> {
    let view = history.view();
    let settings = &view.invocation.config.sync;
    let address = request.remote.or(settings.remote.as_deref()).ok_or_else(|| {
        let hint = format!(
            "Name a folder or s3://bucket/prefix, or set remote under [sync] in {}.",
            view.invocation.config.path.display()
        );
        Error::Usage("there is no remote to sync with".into(), hint)
    })?;
    let key_file = request.key.map(|path| view.invocation.path(path)).or(settings.key.clone());
    history.with_store(|| {
 let store = &*history.store_to_write()?;
 store.redo_memories()?;
        let variables = view
            .invocation
            .environment
            .variables
            .iter()
            .filter_map(|(name, value)| name.to_str().zip(value.to_str()));
        let remote = Remote::open(address, |path| resolve(&view.invocation.path(path)), variables)?;
        let report = Synced::new(remote.to_string(), view.invocation.machine(), key_file.is_some());
        let key = key_file.as_deref().map(|path| self::key(path, request.is_key_new));
        let (key, unsaved) = key.transpose()?.unzip();
        let mut exchange = Exchange::open(remote, key, &view.folder().0.join("sync"))?;
        let mut has_begun = false;
        exchange.survey(request.afresh, |bytes, total| {
            if !std::mem::replace(&mut has_begun, true) {
                request.progress.begin("Fetching", total);
            }
            request.progress.advance(bytes);
        })?;
        if let Some((unsaved, path)) = unsaved.flatten().zip(key_file.as_deref()) {
            unsaved.save(path)?;
            request.progress.announce(&format!(
                "Wrote a key to {}. Copy it to your other machines, and keep a copy: without it the remote cannot be read.",
                path.display()
            ));
        }
        let budget = Budget { progress: request.progress, ..Budget::unlimited() };
        history.refresh(&Selection::All, &budget)?.require_stored()?;
        let catalog = view.inventory(&Selection::All)?;
        let (holdings, progress, abroad) =
            (exchange.holdings(), request.progress, HashMap::default());
        let (excluded, left_out) = (
            Withheld::new(history, &view.invocation.config.exclude, store)?,
            Withheld::new(history, &settings.leave_out, store)?,
        );
        let withheld =
            &excluded.sessions(&catalog, store)? | &left_out.sessions(&catalog, store)?;
        Run {
            history: history,
            store,
            progress,
            exchange,
            holdings,
            abroad,
            excluded,
            left_out,
            withheld,
        }
        .go(&catalog, request, report)
    })
}

/// One that is new comes with its file, which is not written until the remote is known to take the key.
fn key(path: &Path, is_new: bool) -> Result<(Key, Option<UnsavedKey>)> {
    if !is_new {
        return Ok((Key::read(path)?, None));
    }
    if path.exists() {
        return Err(Error::Failed(
            format!("{} exists, and was left alone", path.display()),
            "Name another file. If it is a key, use it with --key.".into(),
        ));
    }
    let (key, unsaved) = Key::generate()?;
    Ok((key, Some(unsaved)))
}

impl Run<'_> {
    fn go(
        mut self,
        catalog: &Sessions,
        request: &SyncRequest<'_>,
        mut report: Synced,
    ) -> Result<Synced> {
        let (forgettings, sessions) =
            (self.compare_forgettings()?, self.compare_sessions(catalog)?);
        let (memories, facts) = (self.compare_memories()?, self.compare_facts()?);
        report.received = Exchanged {
            sessions: sessions
                .incoming
                .iter()
                .filter(|name| self.holdings.sessions[*name].parent.is_none())
                .count(),
            memories: memories.incoming.len(),
            settings: facts.incoming.len(),
            forgettings: forgettings.incoming(),
        };
        report.sent = Exchanged {
            settings: facts.outgoing,
            forgettings: forgettings.outgoing(),
            ..Exchanged::default()
        };
        report.count_leaving(&sessions.outgoing, &memories.outgoing, &self.store.checkouts()?);
        report.left_out = self.withheld.len();
        (report.forgotten, report.was_empty) =
            (self.going(&forgettings, catalog)?, self.exchange.was_empty);
        let is_first = self.exchange.is_new()
            && (report.sent.memories + report.sent.settings + sessions.outgoing.len() > 0);
        if request.dry_run || is_first {
            report.idle_patterns = self.left_out.idle_patterns(catalog, self.store)?;
        }
        if request.dry_run || (is_first && !(request.consent)(&report)) {
            return Ok(self.finish(report));
        }

        self.forget_sessions(&forgettings)?;
        report.received.memories = self.take_memories(&memories.incoming)?;
        self.forget_memories(&forgettings)?;
        self.take_facts(&facts.incoming)?;
        report.received.sessions = self.take_sessions(&sessions.incoming, &sessions.marks)?;

        // What was taken may have led to more: a subagent to forget, or a displaced text.
        self.send_forgettings()?;
        let memories = self.compare_memories()?;
        report.sent.memories = memories.outgoing.len();
        self.send_memories(&memories.outgoing)?;
        self.send_facts()?;
        self.send_sessions(&sessions.outgoing)?;
        self.exchange_superseded(catalog, &sessions.incoming)?;
        let mut left = self.exchange.tidy()?;
        left.extend(self.exchange.unread().filter(|_| report.sent.forgettings > 0));
        for file in left {
            self.history
                .view()
                .invocation
                .warn(format!("{file} could not be read, and may still hold what was forgotten"));
        }
        if report.received.sessions > 0 {
            self.history.index(self.store, false, self.progress)?;
        }
        self.store.erase(WRITER_TIMEOUT).or_else(segue_history::indexing::unless_busy)?;
        Ok(Synced { done: true, ..self.finish(report) })
    }

    fn finish(self, report: Synced) -> Synced {
        let Exchange { skipped, bytes_sent, bytes_received, .. } = self.exchange;
        let skipped = Vec::from_iter(skipped.into_iter().map(|skipped| SkippedBundle {
            bundle: skipped.bundle,
            reason: skipped.fault.to_string(),
        }));
        for SkippedBundle { bundle, reason } in &skipped {
            self.history.view().invocation.warn(format!(
                "skipped {bundle}: {reason}. Each sync tries it again, until it is deleted"
            ));
        }
        Synced { skipped, bytes_sent, bytes_received, ..report }
    }

    /// `None` if its bundle is gone, or is skipped.
    fn read<T: DeserializeOwned>(&mut self, position: Position) -> Result<Option<T>> {
        let parsed =
            self.exchange.payload(position)?.map(|payload| serde_json::from_slice(&payload));
        Ok(parsed.and_then(|parsed| {
            parsed.map_err(|_| self.exchange.refuse(position, Fault::Damaged)).ok()
        }))
    }

    fn send(&mut self, item: Item, payload: &impl Serialize) -> Result<()> {
        Ok(self.exchange.add(item, &serde_json::to_vec(payload).expect("its keys are strings"))?)
    }

    fn leaving(&mut self, checkout: &Checkout) -> Checkout {
        self.abroad
            .entry(checkout.clone())
            .or_insert_with(|| checkout.clone().with_first_commit())
            .clone()
    }

    fn is_withheld(&self, checkout: &Checkout) -> bool {
        self.excluded.covers(checkout) || self.left_out.covers(checkout)
    }
}

/// The same on every machine.
fn hashed(value: &impl Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(value).expect("its keys are strings"))
}
