//! Exact text, sought straight in the transcripts, or in the archive for those that are gone.

use std::ops::ControlFlow;
use std::time::Instant;

use foldhash::HashSet;
use segue_agents::mentions;
use segue_search::{DocumentMetadata, Snippet};
use segue_session::{Event, LineRange, Liveness, REDACTED};

use super::{Hit, Mode, Search, SearchRequest};
use crate::{Error, Result};
use segue_history::History;
use segue_history::Preview;
use segue_history::Titles;
use segue_history::View;
use segue_history::{NO_TITLE, SessionFilter};

/// Some of a session's matches may turn out to be repeats, so this many more than are wanted are kept.
const SPARE_MATCHES: usize = 1000;

pub(super) fn search_literally(history: &History, request: &SearchRequest<'_>) -> Result<Search> {
    let view = history.view();
    // Which files a session changed, and every branch that it was on, is known only from the archive.
    let needs_archive = request.filter.file.or(request.filter.branch).is_some();
    let ground = crate::search::members::ground(
        history,
        request,
        needs_archive.then(|| Instant::now() + view.invocation.config.refresh),
    )?;
    let listed = SessionFilter {
        since: request.filter.since,
        with_subagents: true,
        ..SessionFilter::default()
    };
    let mut previews = view.previews(&ground.catalog, &listed)?;
    for (_, sessions) in &ground.neighbours {
        let known: HashSet<_> = previews.iter().map(|preview| &preview.session.name).collect();
        let theirs = view.previews(sessions, &listed)?;
        previews
            .extend(theirs.into_iter().filter(|preview| !known.contains(&preview.session.name)));
    }
    previews.retain(|preview| {
        ground.admits(preview.session)
            && request.filter.admits_session(view, preview.session, &preview.metadata)
    });
    // A session comes before its forks, which then give only what they add to it.
    let family_of =
        |preview: &Preview<'_>| (preview.metadata.origin.clone(), preview.metadata.cwd.clone());
    let mut checkouts = foldhash::HashMap::default();
    let mut order: Vec<(usize, &Preview<'_>)> = previews
        .iter()
        .enumerate()
        .map(|(index, preview)| match family_of(preview) {
            (None, _) => (index, preview),
            family => (*checkouts.entry(family).or_insert(index), preview),
        })
        .collect();
    order.sort_by_key(|(family, preview)| {
        (*family, super::precedence(preview.session, &preview.metadata))
    });

    let (mut hits, mut seen) = (Vec::new(), HashSet::default());
    let (mut titles, mut is_whole) = (Titles::default(), true);
    for (family, preview) in order {
        if hits.len() > request.limit {
            break;
        }
        let mut found = match occurrences(view, preview, request) {
            Err(error @ Error::Read(_)) => {
                view.invocation.warn(error);
                is_whole = false;
                continue;
            }
            found => found?,
        };
        found.retain(|(document, _)| !seen.contains(&(family, document.hash, document.length)));
        seen.extend(found.iter().map(|(document, _)| (family, document.hash, document.length)));
        for (_, hit) in found {
            let title = titles.of_preview(view, preview).unwrap_or_else(|| NO_TITLE.into());
            hits.extend((hits.len() <= request.limit).then(|| Hit {
                title,
                reasons: vec!["exact text".into()],
                ..hit
            }));
        }
    }
    let more = hits.len() > request.limit;
    hits.truncate(request.limit);
    let is_partial = previews.iter().any(|preview| preview.session.is_partial());
    let complete = is_whole
        && !is_partial
        && !more
        && ground.unread.transcripts == 0
        && !view.lacks_archive()?;
    drop(previews);
    Ok(Search { mode: Mode::Literal, note: None, hits, complete, more, unread: ground.unread })
}

/// The session's events with the text in them, after redaction: a secret cannot be found, or guessed at.
fn occurrences(
    view: &View,
    preview: &Preview<'_>,
    request: &SearchRequest<'_>,
) -> Result<Vec<(DocumentMetadata, Hit)>> {
    let (entry, wanted) = (preview.session, request.query);
    // The marker is not in a transcript's bytes.
    let seeks_marker = wanted.contains(&REDACTED[1..7]);
    let stored = entry.stored.as_deref();
    let is_kept = stored.is_some_and(|stored| stored.source.kept.is_some());
    let may_be_current = entry.transcript.as_ref().is_none_or(|found| {
        seeks_marker || is_kept || mentions(found, &[wanted], 0).unwrap_or(true)
    });
    let may_be_superseded =
        stored.is_some_and(|stored| stored.superseded.events > 0 || !entry.is_current());
    if !may_be_current && !may_be_superseded {
        return Ok(Vec::new());
    }
    let Some(source) = view.source_of(entry)? else { return Ok(Vec::new()) };
    let may_hold = |event: &Event<'_>| {
        seeks_marker || event.text.contains(wanted) || event.text.contains(['\x1b', '\r'])
    };
    let most = request.limit.saturating_add(SPARE_MATCHES);

    let mut placed = Vec::new();
    if may_be_current {
        let mut found = Vec::new();
        let parsed = source.read(&mut |event: Event<'_>| {
            if found.len() < most && may_hold(&event) {
                found.extend(occurrence(preview, request, event.cleaned()));
            }
            ControlFlow::Continue(())
        })?;
        for (document, hit) in found {
            let liveness = parsed.branch.liveness(document.line);
            if liveness != Liveness::Repeated {
                placed.push((document, hit.placed(LineRange::one(document.line), liveness)));
            }
        }
    }
    if may_be_superseded {
        let key = |document: &DocumentMetadata| (document.hash, document.length);
        let mut seen: HashSet<_> = placed.iter().map(|(document, _)| key(document)).collect();
        for event in source.superseded(LineRange::ALL, &may_hold)? {
            if let Some((document, hit)) = occurrence(preview, request, event)
                && seen.insert(key(&document))
            {
                let line = LineRange::one(document.line);
                placed.push((document, hit.placed(line, Liveness::Superseded)));
            }
        }
    }
    if !placed.is_empty() && !entry.is_current() && view.is_withheld(&source)? {
        return Ok(Vec::new());
    }
    Ok(placed)
}

/// The hit in a clean event, if it holds the text and passes the filter.
fn occurrence(
    preview: &Preview<'_>,
    request: &SearchRequest<'_>,
    event: Event<'_>,
) -> Option<(DocumentMetadata, Hit)> {
    let wanted = request.query;
    if !event.text.contains(wanted) {
        return None;
    }
    let document = DocumentMetadata::of(0, (0, 0), &event)?;
    let time = event.time.unwrap_or(preview.updated).as_second();
    if !request.filter.admits_event(document.event_kind, time) {
        return None;
    }
    let snippet = |text: &str| {
        let at = text.find(wanted).map(|start| start..start + wanted.len());
        Snippet::around(text, at.as_slice())
    };
    Some((document, Hit::new(preview.session, &preview.metadata, event, snippet)))
}
