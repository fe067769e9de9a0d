//! Tells whether a session is still at work, from its last record and from what hooks have seen of it.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use segue_session::{Ending, SessionName};
use segue_store::Heartbeat;

use crate::{Preview, View};

/// Work that stopped longer ago is not offered for taking up. A weekend is shorter.
pub(crate) const FRESH: SignedDuration = SignedDuration::from_hours(72);

/// A file written this soon after the last record was written by the session's last call.
pub const LAST_CALL: SignedDuration = SignedDuration::from_secs(5);

/// A session that is mid-turn and has written within this long may still be at work.
const RUNNING_WITHIN: SignedDuration = SignedDuration::from_mins(5);

/// So may one whose agent is known to be open, since a build or a question can take that long.
const OPEN_WITHIN: SignedDuration = SignedDuration::from_mins(30);

/// Whoever interrupts an agent and leaves it open is mostly typing what to do instead.
const CORRECTION: SignedDuration = SignedDuration::from_mins(5);

/// How many of the latest heartbeats are looked at.
const HEARTBEATS: u32 = 48;

/// The latest heartbeats, of any project. They only sharpen a guess, so a store that fails gives none.
pub fn heartbeats(view: &View) -> Vec<Heartbeat> {
    let store = view.store().ok().flatten();
    store.and_then(|store| store.heartbeats(HEARTBEATS).ok()).unwrap_or_default()
}

/// The last time that a hook saw this session start or end.
pub fn heartbeat(view: &View, name: &SessionName) -> Option<Heartbeat> {
    view.store().ok()??.heartbeat(name).ok()?
}

/// Whether a session is in the middle of a turn that has not been given up.
pub fn seems_running(
    view: &View,
    name: &SessionName,
    ending: Ending,
    updated: Option<Timestamp>,
) -> bool {
    let Some(updated) = updated else { return false };
    let silence = view.invocation.now.duration_since(updated).abs();
    if ending != Ending::MidTurn || silence >= OPEN_WITHIN {
        return false;
    }
    match heartbeat(view, name) {
        Some(heartbeat) if heartbeat.is_open => true,
        Some(heartbeat) if heartbeat.time >= updated => false,
        _ => silence < RUNNING_WITHIN,
    }
}

/// Whether a session seems to be running, or its user seems to be correcting it.
pub fn may_be_at_work(view: &View, preview: &Preview<'_>) -> bool {
    let name = &preview.session.name;
    let is_being_corrected = || {
        preview.ending == Ending::Interrupted
            && view.invocation.now.duration_since(preview.updated) < CORRECTION
            && heartbeat(view, name).is_some_and(|heartbeat| heartbeat.is_open)
    };
    preview.session.transcript.is_some()
        && (seems_running(view, name, preview.ending, Some(preview.updated))
            || is_being_corrected())
}

/// Whether a session stopped recently enough for its work to be offered to the next one.
pub fn is_fresh(view: &View, preview: &Preview<'_>) -> bool {
    !preview.is_postdated && view.invocation.now.duration_since(preview.updated) < FRESH
}

/// When a file was last written, or the start of 1970 if that cannot be told.
pub fn modified(path: &Path) -> Timestamp {
    let time = path.metadata().and_then(|metadata| metadata.modified());
    time.ok().and_then(|time| time.try_into().ok()).unwrap_or(Timestamp::UNIX_EPOCH)
}
