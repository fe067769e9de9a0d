//! Exact text, sought straight in the transcripts, or in the archive for those that are gone.

use std::ops::ControlFlow;
use std::time::Instant;

use foldhash::HashSet;
use segue_agents::mentions;
use segue_search::{DocumentMetadata, Snippet};
use segue_session::{Event, LineRange, Liveness, REDACTED};

use super::{Hit, Mode, Search, SearchRequest};
use crate::{Error, ListRequest, Result};
use segue_history::History;
use segue_history::View;
use segue_history::glance::Glance;
use segue_history::source::Source;
use segue_history::title::Titles;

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
    let listed =
        ListRequest { since: request.filter.since, with_subagents: true, ..ListRequest::default() };
    let mut glances = view.glances(&ground.catalog, ground.here.as_ref(), &listed)?;
    for neighbour in &ground.neighbours {
        let known: HashSet<_> = glances.iter().map(|glance| &glance.entry.name).collect();
        let theirs = view.glances(&ground.catalog, Some(&neighbour.checkout), &listed)?;
        glances.extend(theirs.into_iter().filter(|glance| !known.contains(&glance.entry.name)));
    }
    glances.retain(|glance| {
        ground.admits(glance.entry)
            && request.filter.admits_session(view, glance.entry, &glance.metadata)
    });
    // A session comes before its forks, which then give only what they add to it.
    let family_of =
        |glance: &Glance<'_>| (glance.metadata.origin.clone(), glance.metadata.cwd.clone());
    let mut checkouts = foldhash::HashMap::default();
    let mut order: Vec<(usize, &Glance<'_>)> = glances
        .iter()
        .enumerate()
        .map(|(index, glance)| match family_of(glance) {
            (None, _) => (index, glance),
            family => (*checkouts.entry(family).or_insert(index), glance),
        })
        .collect();
    order.sort_by_key(|(family, glance)| {
        (*family, super::precedence(glance.entry, &glance.metadata))
    });

    let (mut hits, mut seen) = (Vec::new(), HashSet::default());
    let (mut titles, mut is_whole) = (Titles::default(), true);
    for (family, glance) in order {
        if hits.len() > request.limit {
            break;
        }
        let mut found = match occurrences(view, glance, request) {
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
            let title =
                titles.of(view, &glance.entry.name, || view.own_title(glance).ok().flatten());
            hits.extend((hits.len() <= request.limit).then(|| Hit {
                title,
                reasons: vec!["exact text".into()],
                ..hit
            }));
        }
    }
    let more = hits.len() > request.limit;
    hits.truncate(request.limit);
    let is_partial = glances.iter().any(|glance| glance.entry.is_partial());
    let complete = is_whole
        && !is_partial
        && !more
        && ground.unread.transcripts == 0
        && !ground.catalog.lacks_archive;
    drop(glances);
    Ok(Search { mode: Mode::Literal, note: None, hits, complete, more, unread: ground.unread })
}

/// The session's events with the text in them, after redaction: a secret cannot be found, or guessed at.
fn occurrences(
    view: &View,
    glance: &Glance<'_>,
    request: &SearchRequest<'_>,
) -> Result<Vec<(DocumentMetadata, Hit)>> {
    let (entry, wanted) = (glance.entry, request.query);
    let source = match &entry.transcript {
        // The marker is not in the transcript's bytes.
        Some(found)
            if !wanted.contains(&REDACTED[1..7])
                && !mentions(found, &[wanted], 0).unwrap_or(true) =>
        {
            None
        }
        Some(found) => Some(Source::of_transcript(found.clone())),
        None => view.source(&entry.name)?,
    };
    let Some(source) = source else { return Ok(Vec::new()) };
    let mut found = Vec::new();
    let parsed = source.read(&mut |event: Event<'_>| {
        let has_room = found.len() < request.limit.saturating_add(SPARE_MATCHES);
        let may_hold = event.text.contains(wanted)
            || event.text.contains(['\x1b', '\r'])
            || wanted.contains(&REDACTED[1..7]);
        let time = event.time.unwrap_or(glance.updated).as_second();
        if let Some(event) = (has_room && may_hold)
            .then(|| event.cleaned())
            .filter(|event| event.text.contains(wanted))
            && let Some(document) = DocumentMetadata::of(0, (0, 0), &event)
                .filter(|document| request.filter.admits_event(document.event_kind, time))
        {
            let snippet = |text: &str| {
                let at = text.find(wanted).map(|start| start..start + wanted.len());
                Snippet::around(text, at.as_slice())
            };
            found.push((document, Hit::new(entry, &glance.metadata, event, snippet)));
        }
        ControlFlow::Continue(())
    })?;
    if !found.is_empty()
        && !entry.is_current()
        && !view.invocation.config.exclude.patterns.is_empty()
    {
        let (forgotten, (facts, _)) = (view.forgotten()?, source.facts(None)?);
        if view.triage(&forgotten, None)?.excludes_edits(&parsed.header, &facts) {
            return Ok(Vec::new());
        }
    }
    let placed = found.into_iter().filter_map(|(document, hit)| {
        let liveness = parsed.branch.liveness(document.line);
        (liveness != Liveness::Repeated)
            .then(|| (document, hit.placed(LineRange::one(document.line), liveness)))
    });
    Ok(placed.collect())
}
