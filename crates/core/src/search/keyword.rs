//! Search by words: through the index, and straight through what it has not seen.

use std::time::{Duration, Instant};

use segue_search::{Query, Ranked, rank};
use segue_session::text::counted;
use segue_store::{BacklogLimit, Effort, Error as StoreError, Found, Lookup, Sessions, Store};

use super::SearchRequest;
use super::members::Members;
use crate::Result;
use segue_history::View;
use segue_history::threads;

/// So much is searched that way whatever the clock says.
const LEAST_BYTES: u64 = 4 << 20;

#[derive(Default)]
pub(super) struct KeywordHits {
    pub(super) ranked: Vec<Ranked>,
    pub(super) more: bool,
    /// How many sessions there was no time to go through.
    pub(super) unsearched: usize,
}

pub(super) fn keywords(
    view: &View,
    members: &Members<'_>,
    request: &SearchRequest<'_>,
    (query, limit): (&mut Query, usize),
    until: Instant,
) -> Result<KeywordHits> {
    let keyword_hits = loop {
        let may_thin = query.is_told_by_terms() && !request.filter.narrows_events();
        let Found { mut matches, left_out, unsearched, .. } =
            matches(view, members, query, may_thin.then_some(limit), until)?;
        matches.retain(|found| members.admits(&found.document, &request.filter));
        members.drop_copies(&mut matches, |found| &found.document);
        let text = |document: &_| {
            Ok::<_, crate::Error>(
                view.store_of(members.of(document).stored.id)?.event(document)?.text.into_owned(),
            )
        };
        let segue_search::Ranking { hits: ranked, more } =
            rank(query, matches, &left_out, members, limit, text)?;
        if !ranked.is_empty() || more || !query.loosen() {
            break KeywordHits { ranked, more, unsearched };
        }
        view.invocation
            .warn("nothing holds the quoted words as they stand, so they were sought one by one");
    };
    if keyword_hits.unsearched > 0 {
        view.invocation.warn(format!(
            "{} not yet indexed, and not searched; `segue scan` finishes the index",
            counted(keyword_hits.unsearched, "session")
        ));
    }
    Ok(keyword_hits)
}

fn matches(
    view: &View,
    members: &Members<'_>,
    query: &Query,
    limit: Option<usize>,
    until: Instant,
) -> Result<Found> {
    let ids = members.ids();
    let sessions = Sessions::Only(&ids);
    let lookup = |limit| {
        // The index may have had all the time that there was.
        let until = Some(until.max(Instant::now() + view.invocation.config.refresh / 4));
        let backlog = BacklogLimit { bytes: LEAST_BYTES, until };
        Lookup { query, only_messages: false, limit, backlog }
    };
    // Only the first store can have an index.
    let stores = view.stores()?;
    let Some((store, others)) = stores.split_first() else { return Ok(Found::default()) };
    let mut index = store.index(sessions)?;
    if index.is_behind() && catch_up(store, sessions, until, index.is_damaged())? {
        index = store.index(sessions)?;
    }
    let mut found = index.matches(&lookup(limit))?;
    if found.is_damaged && catch_up(store, sessions, until, true)? {
        found = store.index(sessions)?.matches(&lookup(limit))?;
    }
    for store in others {
        let more = store.index(sessions)?.matches(&lookup(None))?;
        found.matches.extend(more.matches);
        found.unsearched += more.unsearched;
    }
    Ok(found)
}

/// Whether it could. The store may be read-only, or another process may be at it.
fn catch_up(
    store: &Store,
    sessions: Sessions<'_>,
    until: Instant,
    is_thorough: bool,
) -> Result<bool> {
    if !store.is_writable() {
        return Ok(false);
    }
    let effort = Effort {
        until: Some(until),
        threads: threads(),
        timeout: Duration::ZERO,
        is_thorough,
        progress: &|_| {},
    };
    match store.catch_up(sessions, &effort) {
        Ok(()) => Ok(true),
        Err(error @ StoreError::Damaged(_)) => Err(error.into()),
        Err(_) => Ok(false),
    }
}
