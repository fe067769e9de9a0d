//! Search by words: through the index, and straight through what it has not seen.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use segue_search::{Matcher, Query, Ranked, rank};
use segue_session::text::counted;
use segue_store::{Effort, Error as StoreError, Found, Lookup, Store};

use super::SearchRequest;
use super::members::Members;
use crate::Result;
use segue_history::View;
use segue_history::archive::threads;
use segue_history::catalog::Catalog;
use segue_history::indexing::MAX_UNINDEXED_BYTES;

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
    (catalog, members): (&Catalog, &Members<'_>),
    request: &SearchRequest<'_>,
    (query, limit): (&mut Query, usize),
    until: Instant,
) -> Result<KeywordHits> {
    let keyword_hits = loop {
        let lookup = Lookup {
            query,
            is_wanted: &|session| members.has(session),
            only_messages: false,
            limit: (query.is_told_by_terms() && !request.filter.narrows_events()).then_some(limit),
        };
        let (Found { mut matches, left_out, .. }, unsearched) =
            matches(view, catalog, &lookup, until)?;
        matches.retain(|found| members.admits(&found.document, &request.filter));
        members.drop_copies(&mut matches, |found| &found.document);
        let text = |document: &_| {
            Ok::<_, StoreError>(
                catalog.store_of(members.of(document).stored.id).event(document)?.text.into_owned(),
            )
        };
        let (ranked, more) = rank(query, matches, &left_out, members, limit, text)?;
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

/// With the number of sessions that there was no time to go through.
fn matches(
    view: &View,
    catalog: &Catalog,
    lookup: &Lookup<'_>,
    until: Instant,
) -> Result<(Found, usize)> {
    // Only the first store can have an index.
    let mut found = catalog
        .stores
        .first()
        .map(|store| look_up(store, lookup, until))
        .transpose()?
        .unwrap_or_default();
    for store in catalog.stores.iter().skip(1) {
        found.unindexed.extend(store.unindexed()?);
    }
    let (mut matcher, mut unsearched) = (Matcher::new(lookup.query), HashSet::new());
    // The index may have had all the time that there was.
    let (until, mut bytes) = (until.max(Instant::now() + view.invocation.config.refresh / 4), 0);
    for row in found.unindexed.iter().filter(|row| (lookup.is_wanted)(row.session)) {
        let mut has_time = true;
        catalog.store_of(row.session).read_documents(
            row.session,
            row.events.clone(),
            |document, text| {
                bytes += text.len() as u64;
                has_time = bytes < LEAST_BYTES || Instant::now() < until;
                found.matches.extend(matcher.matching(document, text));
                if has_time { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            },
        )?;
        unsearched.extend((!has_time).then_some(row.session));
    }
    Ok((found, unsearched.len()))
}

/// Catches the index up first if it is far behind or damaged, and no other process is at it.
fn look_up(store: &Store, lookup: &Lookup<'_>, until: Instant) -> Result<Found> {
    let found = store.matches(lookup)?;
    let behind: u64 = found.unindexed.iter().map(|row| row.bytes).sum();
    if !store.is_writable() || (behind <= MAX_UNINDEXED_BYTES && !found.is_damaged) {
        return Ok(found);
    }
    let effort = Effort {
        until: Some(until),
        threads: threads(),
        timeout: Duration::ZERO,
        is_thorough: found.is_damaged,
        progress: &|_| {},
    };
    match store.catch_up(&effort) {
        Ok(()) => Ok(store.matches(lookup)?),
        Err(error @ StoreError::Damaged(_)) => Err(error.into()),
        Err(_) => Ok(found),
    }
}
