//! Exchanges sessions, memories, settings and forgettings with other machines.
//!
//! Each of those has a module, which compares this machine with the remote, takes what is better there and sends
//! what is better here. This file puts those steps in order.

mod doubts;
mod fact;
mod filter;
mod forgettings;
mod memories;
mod noted;
mod report;
mod scrub;
mod sessions;
mod settings;
mod syncer;
mod target;

use std::collections::BTreeSet;
use std::path::Path;

pub use doubts::link;
use forgettings::ForgettingDiff;
use memories::IncomingMemory;
use report::leaving_projects;
pub use report::{Doubt, Exchanged, LeavingProject, Linked, SkippedBundle, Synced};
use segue_history::indexing::unless_busy;
use segue_history::{Budget, History, Progress, Result, Selection, WRITER_TIMEOUT};
use segue_session::SessionName;
use segue_store::SessionSet;
use segue_store::records::Memory;
use sessions::SessionDiff;
use settings::SettingDiff;
use syncer::Syncer;
pub use target::{SyncTarget, default_target};

use crate::remote::Cleanup;

/// The arguments of `segue sync`.
pub struct SyncRequest<'a> {
    /// A folder or `s3://bucket/prefix`. This and the key [have defaults](default_target).
    pub remote: Option<&'a str>,
    pub key: Option<&'a Path>,
    /// The key is to be made, and written to that file.
    pub is_key_new: bool,
    pub dry_run: bool,
    /// The remote was emptied on purpose, and is to be filled again.
    pub was_emptied: bool,
    /// Asked before anything first goes to a remote.
    pub consent: &'a dyn Fn(&FirstPush<'_>) -> Consent,
    pub progress: &'a dyn Progress,
}

/// What the user is asked to agree to.
pub struct FirstPush<'a> {
    pub plan: &'a Synced,
    /// The file of a key that the remote could be encrypted with. It is made if it does not exist.
    pub offered_key: Option<&'a Path>,
}

/// The answer to a [`FirstPush`].
#[derive(Clone, Copy, PartialEq)]
pub enum Consent {
    Refused,
    Given,
    GivenWithOfferedKey,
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
    view.invocation.config.require_understood()?;
    let target = target::requested(view, request)?;
    history.with_store(|| {
        let store = history.store_to_write()?;
        store.redo_memories()?;
        let exchange = target::open(view, &target, request)?;
        let continued = history.revive_continued(&store)?;
        let budget = Budget { progress: request.progress, ..Budget::unlimited() };
        history.refresh(&Selection::All, &budget)?.require_stored()?;
        let local = view.inventory(&Selection::All)?;
        let mut syncer = Syncer::new(view, &store, &local, exchange, request.progress)?;

        let differences = compare(&mut syncer)?;
        let mut report = describe(&syncer, &differences, &continued)?;
        let is_first_push = !syncer.exchange.has_consent() && report.sent != Exchanged::default();
        if request.dry_run || is_first_push {
            report.idle_patterns = syncer.left_out.idle_patterns(&local)?;
            report.idle_exclusions = syncer.excluded.idle_exclusions(&local)?;
        }
        if !request.dry_run && (!is_first_push || ask(&mut syncer, request, &report)?) {
            let has_arrivals = exchange_all(&mut syncer, &differences, &mut report)?;
            if has_arrivals {
                history.index(&store, SessionSet::All, &budget)?;
            }
            store.erase(WRITER_TIMEOUT).or_else(unless_busy)?;
            target::remember(view, &syncer.exchange)?;
            report.doubts = doubts::doubts(view, &store, report.received != Exchanged::default())?;
            report.done = true;
        }
        describe_traffic(&syncer, &mut report);
        Ok(report)
    })
}

/// Forgettings come first, since they decide what the others compare.
fn compare<'a>(syncer: &mut Syncer<'a>) -> Result<Differences<'a>> {
    Ok(Differences {
        forgettings: forgettings::compare(syncer)?,
        sessions: sessions::compare(syncer)?,
        incoming_memories: memories::incoming(syncer)?,
        outgoing_memories: memories::outgoing(syncer)?,
        settings: settings::compare(syncer)?,
    })
}

/// A report of what is about to be done. The `continued` sessions have been revived already.
fn describe(
    syncer: &Syncer<'_>,
    differences: &Differences<'_>,
    continued: &[SessionName],
) -> Result<Synced> {
    let Differences { forgettings, sessions, incoming_memories, outgoing_memories, settings } =
        differences;
    let mut leaving = sessions.outgoing.clone();
    if !syncer.exchange.has_consent() {
        // These may have gone another way here.
        leaving.extend(sessions.outranked.iter().filter(|stored| !stored.source.is_carried()));
    }
    let projects = leaving_projects(&leaving, outgoing_memories, &syncer.store.checkouts()?);
    let lost_sessions =
        forgettings.sessions.going.iter().filter(|name| syncer.local.get(name).is_some());
    let kept_sessions =
        forgettings.sessions.kept.iter().chain(continued).filter(|name| !syncer.is_subagent(name));
    Ok(Synced {
        remote: syncer.exchange.address(),
        machine: syncer.machine.name.clone(),
        encrypted: syncer.exchange.key_file().is_some(),
        received: Exchanged {
            sessions: sessions.incoming.iter().filter(|name| !syncer.is_subagent(name)).count(),
            memories: incoming_memories.len(),
            settings: settings.incoming.len(),
            forgettings: forgettings.incoming(),
        },
        sent: Exchanged {
            sessions: projects.iter().map(|project| project.sessions).sum(),
            memories: outgoing_memories.len(),
            settings: settings.outgoing,
            forgettings: forgettings::outgoing(syncer)?,
        },
        projects,
        left_out: syncer.withheld.len(),
        forgotten: names(lost_sessions, &forgettings.memories.lost),
        kept: names(kept_sessions, &forgettings.memories.kept),
        was_empty: syncer.exchange.was_empty,
        ..Synced::default()
    })
}

/// The names of some sessions and memories, in order.
fn names<'a>(
    sessions: impl Iterator<Item = &'a SessionName>,
    memories: &[impl ToString],
) -> Vec<String> {
    let names = sessions.map(ToString::to_string).chain(memories.iter().map(ToString::to_string));
    BTreeSet::from_iter(names).into_iter().collect()
}

/// Asks for consent to a first push, and returns whether it was given.
fn ask(syncer: &mut Syncer<'_>, request: &SyncRequest<'_>, plan: &Synced) -> Result<bool> {
    let offered_key = target::key_to_offer(syncer.view, &syncer.exchange);
    let consent = (request.consent)(&FirstPush { plan, offered_key: offered_key.as_deref() });
    match (consent, offered_key) {
        (Consent::Refused, _) => return Ok(false),
        (Consent::GivenWithOfferedKey, Some(path)) => target::encrypt(&mut syncer.exchange, &path)?,
        _ => {}
    }
    syncer.exchange.give_consent();
    Ok(true)
}

/// Takes and sends, and returns whether any session got new events here.
fn exchange_all(
    syncer: &mut Syncer<'_>,
    differences: &Differences<'_>,
    report: &mut Synced,
) -> Result<bool> {
    let Differences { forgettings, sessions, .. } = differences;
    syncer.store.set_owner(&syncer.machine)?;
    take(syncer, differences, report)?;
    if syncer.exchange.has_consent() {
        send(syncer, differences, report)?;
    }

    let merged = sessions::merge(syncer, sessions)?;
    describe_divergence(syncer, sessions, &merged, report);
    let changed = Vec::from_iter(sessions.incoming.iter().chain(&merged.enlarged));
    sessions::exchange_superseded(syncer, sessions, &changed)?;

    let mut unreadable = syncer.exchange.finish(&Cleanup {
        forgotten: &forgettings.sessions.gone,
        unmerged: &merged.unmerged,
        scrub: scrub::scrub,
    })?;
    merged.compared.save(syncer.store)?;
    if report.sent.forgettings > 0 || syncer.exchange.has_purged {
        unreadable.extend(syncer.exchange.unread());
    }
    for file in unreadable {
        syncer.warn(format!(
            "{file} could not be read, and may still hold what was forgotten or redacted"
        ));
    }
    Ok(!changed.is_empty())
}

fn take(syncer: &mut Syncer<'_>, differences: &Differences<'_>, report: &mut Synced) -> Result<()> {
    let forgettings = &differences.forgettings;
    forgettings.memories.forget_revisions(syncer)?;
    forgettings.sessions.apply(syncer)?;
    report.received.memories = memories::take(syncer, &differences.incoming_memories)?;
    forgettings.memories.forget_whole(syncer)?;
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
    report.sent.sessions = sessions::send(syncer, &differences.sessions.outgoing)?;
    Ok(())
}

/// Counts and names the sessions that have gone on both here and elsewhere.
fn describe_divergence(
    syncer: &Syncer<'_>,
    sessions: &SessionDiff<'_>,
    merged: &sessions::Merged,
    report: &mut Synced,
) {
    let is_conversation = |name: &&SessionName| !syncer.is_subagent(name);
    let incoming = BTreeSet::from_iter(&sessions.incoming);
    let enlarged = merged.enlarged.iter().filter(|name| !incoming.contains(name));
    let enlarged = BTreeSet::from_iter(enlarged.filter(is_conversation));
    let sent = BTreeSet::from_iter(merged.sent.iter().filter(is_conversation));
    report.received.sessions += enlarged.len();
    report.sent.sessions += sent.len();
    for name in enlarged.union(&sent) {
        let name = syncer.view.short_name(name);
        syncer.warn(format!(
            "{name} went on differently on another machine; `segue show {name} 1..` has both continuations"
        ));
    }
}

fn describe_traffic(syncer: &Syncer<'_>, report: &mut Synced) {
    report.encrypted = syncer.exchange.key_file().is_some();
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
