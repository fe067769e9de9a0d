//! Points a session to what the project's other sessions said on the topic of its prompt.

use foldhash::{HashMap, HashSet};
use jiff::Timestamp;
use segue_handoff::{Passage, earlier_work, typed};
use segue_history::{Error, Result, View};
use segue_search::{Bearing, DocumentMetadata, EventKind, Query, bearing};
use segue_session::{Actor, Liveness, hash};
use segue_store::{
    BacklogLimit, Lookup, MAX_UNINDEXED_BYTES, SessionId, SessionSet, Store, StoredSession,
};

use super::context::{Hook, HookReply};
use super::keys;

const MAX_PASSAGES: usize = 2;

/// How much text that the index has not seen is gone through, the newest first.
const MAX_DIRECT_BYTES: u64 = 4 * MAX_UNINDEXED_BYTES;

/// An index that lacks more than this is caught up in the background.
const MAX_LAG_BYTES: u64 = 2 * MAX_UNINDEXED_BYTES;

pub(super) fn point_to(
    hook: &Hook<'_>,
    store: &Store,
    query: &Query,
    told: &[u64],
) -> Result<HookReply> {
    let view = hook.view;
    let own = store.stored(&hook.own)?;
    let mut others = Vec::new();
    for checkout in view.member_checkouts(view.here(), store)?.into_keys() {
        others.extend(store.ids_in(checkout)?);
    }
    others.retain(|id| own.as_ref().is_none_or(|own| own.id != *id));
    let index = store.index(SessionSet::Only(&others))?;
    let backlog = BacklogLimit { bytes: MAX_DIRECT_BYTES, until: None };
    let found = index.matches(&Lookup { query, only_messages: true, limit: None, backlog })?;
    let leaves_work = index.unindexed_bytes() > MAX_LAG_BYTES;

    let family = own.and_then(|own| own.metadata.origin);
    let mut sessions = HashMap::default();
    let paragraphs = |document: &DocumentMetadata| {
        let Some(stored) = store.with_id(SessionId(document.session))? else {
            return Ok::<_, Error>(Vec::new());
        };
        let is_news = stored.liveness(document) == Liveness::Live
            && (family.is_none() || stored.metadata.origin != family)
            && !told.contains(&keys::handed_on(&stored.name));
        if !is_news || !view.is_in_project(&stored, view.here())? {
            return Ok(Vec::new());
        }
        let event = store.event(document)?;
        if event.actor != Actor::Main || !view.may_see(&event) {
            return Ok(Vec::new());
        }
        sessions.insert(document.session, stored);
        Ok(typed(&event.text).into_iter().map(str::to_owned).collect())
    };
    let mut bearings = bearing(query, &found.matches, others.len(), paragraphs)?;
    let mut seen = HashSet::default();
    bearings.retain(|found| seen.insert(hash(&found.passage)));
    bearings.truncate(MAX_PASSAGES);

    // Each stands for its topic, so if one was told before, so was the topic.
    if !hook.is_first_to_tell(&Vec::from_iter(
        bearings.iter().map(|found| keys::message(found.document.hash)),
    )) {
        return Ok(HookReply { injection: None, leaves_work });
    }
    let passages = Vec::from_iter(
        bearings.into_iter().map(|found| passage(view, &sessions[&found.document.session], found)),
    );
    let pointers = Vec::from_iter(
        passages.iter().map(|passage| format!("{} {}", passage.short_name, passage.line)),
    );
    let notice = format!("segue pointed the agent to earlier work: {}.", pointers.join(", "));
    Ok(HookReply { leaves_work, ..HookReply::saying(earlier_work(&passages), notice) })
}

fn passage(view: &View, stored: &StoredSession, Bearing { document, passage }: Bearing) -> Passage {
    let now = view.invocation.now;
    let time = match document.time {
        0 => stored.metadata.updated,
        seconds => Timestamp::from_second(seconds.into()).ok(),
    };
    Passage {
        short_name: view.short_name(&stored.name),
        line: document.line,
        age: now.duration_since(time.unwrap_or(now)),
        is_users: document.event_kind == EventKind::Human,
        text: passage,
    }
}
