//! Exchanges sessions, memories, settings and forgettings with other machines.
//!
//! Each of those has a module, which compares this machine with the remote, takes what is better there and sends
//! what is better here. This file puts those steps in order.

mod declined;
mod fact;
mod filter;
mod forgettings;
mod memories;
mod report;
mod sessions;
mod settings;
mod syncer;

use std::path::Path;

use forgettings::ForgettingDiff;
use memories::IncomingMemory;
use report::leaving_projects;
pub use report::{Exchanged, LeavingProject, SkippedBundle, Synced};
use segue_config::Invocation;
use segue_history::indexing::unless_busy;
use segue_history::{Budget, History, Progress, Result, Selection, WRITER_TIMEOUT};
use segue_store::records::Memory;
use sessions::SessionDiff;
use settings::SettingDiff;
use syncer::Syncer;

use crate::remote::{Exchange, Key, Remote, SyncError};

/// The arguments of `segue sync`.
pub struct SyncRequest<'a> {
    /// A folder or `s3://bucket/prefix`. This and the key default to those in the configuration.
    pub remote: Option<&'a str>,
    pub key: Option<&'a Path>,
    /// The key is to be made, and written to that file.
    pub is_key_new: bool,
    pub dry_run: bool,
    /// The remote was emptied on purpose, and is to be filled again.
    pub was_emptied: bool,
    /// Told what would happen before anything first goes to a remote, and says whether to go on.
    pub consent: &'a dyn Fn(&Synced) -> bool,
    pub progress: &'a dyn Progress,
}

/// How this machine and the remote differ.
struct Differences<'a> {
    forgettings: ForgettingDiff,
    sessions: SessionDiff<'a>,
    incoming_memories: Vec<IncomingMemory>,
    outgoing_memories: Vec<Memory>,
    settings: SettingDiff,
}

/// Archives all that is new, takes what the remote has better, and sends what this machine has better.
pub fn sync(history: &History, request: &SyncRequest<'_>) -> Result<Synced> {
    let view = history.view();
    let invocation = &view.invocation;
    let config = &invocation.config;
    let Some(address) = request.remote.or(config.sync.remote.as_deref()) else {
        return Err(SyncError::NoRemote { config: config.path.clone() }.into());
    };
    let key_file = request.key.map(|path| invocation.path(path)).or(config.sync.key.clone());
    history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        let remote = Remote::open(address, invocation)?;
        let mut report = Synced {
            remote: remote.to_string(),
            machine: invocation.machine(),
            encrypted: key_file.is_some(),
            ..Synced::default()
        };
        let exchange = open_exchange(invocation, remote, key_file.as_deref(), request)?;

        let budget = Budget { progress: request.progress, ..Budget::unlimited() };
        history.refresh(&Selection::All, &budget)?.require_stored()?;
        let local = view.inventory(&Selection::All)?;
        let mut syncer = Syncer::new(view, &store, &local, exchange, request.progress)?;

        let differences = compare(&mut syncer)?;
        describe(&syncer, &differences, &mut report)?;
        let needs_consent = syncer.exchange.is_new() && differences.sends_content();
        if request.dry_run || needs_consent {
            report.idle_patterns = syncer.left_out.idle_patterns(&local)?;
        }
        if !request.dry_run && (!needs_consent || (request.consent)(&report)) {
            take(&mut syncer, &differences, &mut report)?;
            send(&mut syncer, &differences, &mut report)?;
            if report.received.sessions > 0 {
                let budget = segue_history::Budget {
                    progress: request.progress,
                    ..segue_history::Budget::unlimited()
                };
                history.index(&store, segue_store::SessionSet::All, &budget)?;
            }
            store.erase(WRITER_TIMEOUT).or_else(unless_busy)?;
            report.done = true;
        }
        describe_traffic(&syncer, &mut report);
        Ok(report)
    })
}

fn open_exchange(
    invocation: &Invocation,
    remote: Remote,
    key_file: Option<&Path>,
    request: &SyncRequest<'_>,
) -> Result<Exchange> {
    let caches = invocation.folders.store.join("sync");
    let open = |key| Exchange::open(remote, key, &caches, request.was_emptied, request.progress);
    let Some(path) = key_file else { return Ok(open(None)?) };
    if !request.is_key_new {
        return Ok(open(Some(Key::read(path)?))?);
    }
    if path.exists() {
        return Err(SyncError::KeyExists(path.to_owned()).into());
    }
    // A new key's file is not written until the remote is known to take the key.
    let (key, unsaved) = Key::generate()?;
    let exchange = open(Some(key))?;
    unsaved.save(path)?;
    request.progress.announce(&format!(
        "Wrote a key to {}. Copy it to your other machines, and keep a copy: without it the remote cannot be read.",
        path.display()
    ));
    Ok(exchange)
}

fn compare<'a>(syncer: &mut Syncer<'a>) -> Result<Differences<'a>> {
    Ok(Differences {
        forgettings: forgettings::compare(syncer)?,
        sessions: sessions::compare(syncer)?,
        incoming_memories: memories::incoming(syncer)?,
        outgoing_memories: memories::outgoing(syncer)?,
        settings: settings::compare(syncer)?,
    })
}

impl Differences<'_> {
    /// Whether anything but tombstones is to be sent.
    fn sends_content(&self) -> bool {
        !self.sessions.outgoing.is_empty()
            || !self.outgoing_memories.is_empty()
            || self.settings.outgoing > 0
    }
}

/// Puts into the report what is about to be done.
fn describe(syncer: &Syncer<'_>, differences: &Differences<'_>, report: &mut Synced) -> Result<()> {
    let Differences { forgettings, sessions, incoming_memories, outgoing_memories, settings } =
        differences;
    let is_no_subagent = |name: &&_| syncer.remote.sessions[*name].parent.is_none();
    report.received = Exchanged {
        sessions: sessions.incoming.iter().filter(is_no_subagent).count(),
        memories: incoming_memories.len(),
        settings: settings.incoming.len(),
        forgettings: forgettings.incoming_sessions.len() + forgettings.incoming_memories.len(),
    };
    report.projects =
        leaving_projects(&sessions.outgoing, outgoing_memories, &syncer.store.checkouts()?);
    report.sent = Exchanged {
        sessions: report.projects.iter().map(|project| project.sessions).sum(),
        memories: outgoing_memories.len(),
        settings: settings.outgoing,
        forgettings: forgettings.outgoing.len(),
    };
    report.left_out = syncer.withheld.len();
    report.forgotten = forgettings::losses(syncer, forgettings)?;
    report.was_empty = syncer.exchange.was_empty;
    Ok(())
}

fn take(syncer: &mut Syncer<'_>, differences: &Differences<'_>, report: &mut Synced) -> Result<()> {
    forgettings::forget_sessions(syncer, &differences.forgettings.incoming_sessions)?;
    report.received.memories = memories::take(syncer, &differences.incoming_memories)?;
    // Only now is it known which other wordings of a forgotten memory have been edited, and stay.
    forgettings::forget_memories(syncer, &differences.forgettings.incoming_memories)?;
    settings::take(syncer, &differences.settings.incoming)?;
    report.received.sessions = sessions::take(syncer, &differences.sessions)?;
    Ok(())
}

fn send(syncer: &mut Syncer<'_>, differences: &Differences<'_>, report: &mut Synced) -> Result<()> {
    // These are compared again, since what was taken may have led to more: a subagent to forget, or a displaced text.
    forgettings::send(syncer)?;
    let outgoing_memories = memories::outgoing(syncer)?;
    report.sent.memories = outgoing_memories.len();
    memories::send(syncer, &outgoing_memories)?;
    settings::send(syncer)?;

    sessions::send(syncer, &differences.sessions.outgoing)?;
    sessions::exchange_superseded(syncer, &differences.sessions.incoming)?;
    let mut unreadable = syncer.exchange.finish()?;
    if report.sent.forgettings > 0 {
        unreadable.extend(syncer.exchange.unread());
    }
    for file in unreadable {
        syncer.warn(format!("{file} could not be read, and may still hold what was forgotten"));
    }
    Ok(())
}

fn describe_traffic(syncer: &Syncer<'_>, report: &mut Synced) {
    report.bytes_sent = syncer.exchange.bytes_sent;
    report.bytes_received = syncer.exchange.bytes_received;
    for skipped in &syncer.exchange.skipped {
        let bundle = skipped.path.clone();
        let reason = skipped.cause.to_string();
        syncer.warn(format!(
            "skipped {bundle}: {reason}. Each sync tries it again, until it is deleted"
        ));
        report.skipped.push(SkippedBundle { bundle, reason });
    }
}
