//! Exact text, sought straight in the transcripts, and in the archive for what they no longer hold.

use std::cell::Cell;
use std::ops::ControlFlow;

use foldhash::{HashMap, HashSet};
use segue_agents::mentions;
use segue_history::{Error, NO_TITLE, Preview, Result, SessionFilter, Source, Titles, View};
use segue_search::{DocumentMetadata, Snippet};
use segue_session::{Event, Line, LineRange, Liveness, REDACTED, Redacted};

use super::reply::{Hit, Search};
use super::request::{Mode, SearchRequest};
use super::sessions::SearchedSessions;
use crate::forks::{Family, precedence};

/// Some of a session's matches may turn out to be repeats, so this many more than are wanted are kept.
const SPARE_MATCHES: usize = 1000;

/// An event that holds the text.
struct Occurrence {
    line: Line,
    /// The hash and the length of the event's text, by which its copies are known.
    fingerprint: [u32; 2],
    hit: Hit,
}

/// The search of one session.
struct SessionSearch<'a> {
    view: &'a View,
    request: &'a SearchRequest<'a>,
    preview: &'a Preview<'a>,
    /// The text may be part of the mark that stands for a secret, which no transcript holds.
    seeks_redaction: bool,
}

/// Goes through the sessions, the newest first, until it has more hits than the limit.
pub(super) fn search(
    view: &View,
    request: &SearchRequest<'_>,
    sessions: SearchedSessions,
) -> Result<Search> {
    let previews = previews(view, request, &sessions)?;
    let mut complete = sessions.unread.transcripts == 0
        && !view.lacks_archive()?
        && !previews.iter().any(|preview| preview.session.is_partial());
    let mut hits = Vec::new();
    let mut titles = Titles::default();
    'families: for family in families(&previews) {
        // A fork gives only what it adds to the sessions before it.
        let mut seen = HashSet::default();
        for preview in family {
            let mut found = match SessionSearch::new(view, request, preview).run() {
                Ok(found) => found,
                Err(error @ Error::Read(_)) => {
                    view.invocation.warn(error);
                    complete = false;
                    continue;
                }
                Err(error) => return Err(error),
            };
            found.retain(|occurrence| !seen.contains(&occurrence.fingerprint));
            if found.is_empty() {
                continue;
            }
            let title = titles.of_preview(view, preview).unwrap_or_else(|| NO_TITLE.into());
            for Occurrence { fingerprint, hit, .. } in found {
                seen.insert(fingerprint);
                hits.push(Hit { title: title.clone(), reasons: vec!["exact text".into()], ..hit });
            }
            if hits.len() > request.limit {
                break 'families;
            }
        }
    }
    drop(previews);
    let more = hits.len() > request.limit;
    hits.truncate(request.limit);
    let complete = complete && !more;
    Ok(Search { hits, complete, more, unread: sessions.unread, ..Search::empty(Mode::Literal) })
}

/// The sessions that pass the request's filter, each once. Each project's are in order of age, the newest first.
fn previews<'a>(
    view: &View,
    request: &SearchRequest<'_>,
    sessions: &'a SearchedSessions,
) -> Result<Vec<Preview<'a>>> {
    let filter = SessionFilter {
        since: request.filter.since,
        with_subagents: true,
        ..SessionFilter::default()
    };
    let mut previews = Vec::new();
    let mut seen = HashSet::default();
    for group in &sessions.groups {
        for preview in view.previews(&group.sessions, &filter)? {
            let session = preview.session;
            if seen.insert(&session.name)
                && sessions.passes_file_filter(session)
                && request.filter.admits_session(view, session, &preview.metadata)
            {
                previews.push(preview);
            }
        }
    }
    Ok(previews)
}

/// Groups each session with its forks, where the first of them stands. In a group the original comes first.
fn families<'a, 'b>(previews: &'a [Preview<'b>]) -> Vec<Vec<&'a Preview<'b>>> {
    let mut families: Vec<Vec<&Preview<'_>>> = Vec::new();
    let mut positions = HashMap::default();
    for preview in previews {
        let position = match Family::of(&preview.metadata) {
            Some(family) => *positions.entry(family).or_insert(families.len()),
            None => families.len(),
        };
        if position == families.len() {
            families.push(Vec::new());
        }
        families[position].push(preview);
    }
    for family in &mut families {
        family.sort_by_key(|preview| precedence(&preview.session.name, &preview.metadata));
    }
    families
}

impl<'a> SessionSearch<'a> {
    fn new(view: &'a View, request: &'a SearchRequest<'a>, preview: &'a Preview<'a>) -> Self {
        Self { view, request, preview, seeks_redaction: request.query.contains(&REDACTED[1..7]) }
    }

    /// The events that hold the text after redaction, so that a secret cannot be found or guessed at.
    fn run(&self) -> Result<Vec<Occurrence>> {
        let view = self.view;
        let session = self.preview.session;
        let may_be_current = self.may_be_current();
        let may_be_superseded = session
            .stored
            .as_ref()
            .is_some_and(|stored| stored.superseded.events > 0 || !session.is_current());
        if !may_be_current && !may_be_superseded {
            return Ok(Vec::new());
        }
        let Some(source) = view.source_of(session)? else { return Ok(Vec::new()) };
        let mut found = if may_be_current { self.in_current_events(&source)? } else { Vec::new() };
        if may_be_superseded {
            self.add_superseded(&source, &mut found)?;
        }
        // Only reading a session that is not archived shows whether it changed an excluded file.
        if !found.is_empty() && !session.is_current() && view.is_excluded_source(&source)? {
            return Ok(Vec::new());
        }
        Ok(found)
    }

    /// False if a look at the transcript's bytes, which is far quicker than reading it, rules the text out.
    fn may_be_current(&self) -> bool {
        let session = self.preview.session;
        let Some(transcript) = &session.transcript else { return true };
        let has_kept_events =
            session.stored.as_ref().is_some_and(|stored| stored.source.kept.is_some());
        self.seeks_redaction
            || has_kept_events
            || mentions(transcript, &[self.request.query], 0).unwrap_or(true)
    }

    fn in_current_events(&self, source: &Source) -> Result<Vec<Occurrence>> {
        let most = self.request.limit.saturating_add(SPARE_MATCHES);
        let mut candidates = Vec::new();
        let has_room = Cell::new(true);
        let is_wanted = |event: &Event<'_>| has_room.get() && self.may_hold(event);
        // It goes on to the end, since what is live is known only there.
        let parsed = source.read_redacted(LineRange::ALL, is_wanted, |event| {
            candidates.extend(self.occurrence(event));
            has_room.set(candidates.len() < most);
            ControlFlow::Continue(())
        })?;
        let mut found = Vec::new();
        for candidate in candidates {
            let liveness = parsed.branch.liveness(candidate.line);
            if liveness != Liveness::Repeated {
                found.push(Occurrence { hit: candidate.hit.with_liveness(liveness), ..candidate });
            }
        }
        Ok(found)
    }

    /// Adds the events of earlier versions of the transcript, unless the very text was found already.
    fn add_superseded(&self, source: &Source, found: &mut Vec<Occurrence>) -> Result<()> {
        let mut seen: HashSet<_> = found.iter().map(|occurrence| occurrence.fingerprint).collect();
        for event in source.superseded(LineRange::ALL, &|event| self.may_hold(event))? {
            if let Some(occurrence) = self.occurrence(event)
                && seen.insert(occurrence.fingerprint)
            {
                let hit = occurrence.hit.with_liveness(Liveness::Superseded);
                found.push(Occurrence { hit, ..occurrence });
            }
        }
        Ok(())
    }

    /// Whether an event is worth redacting, which also takes out terminal escapes that may split the text.
    fn may_hold(&self, event: &Event<'_>) -> bool {
        self.seeks_redaction
            || event.text.contains(self.request.query)
            || event.text.contains(['\x1b', '\r'])
    }

    fn occurrence(&self, event: Redacted<Event<'_>>) -> Option<Occurrence> {
        let SearchRequest { query: wanted, filter, .. } = self.request;
        let Preview { session, metadata, .. } = self.preview;
        if !event.text.contains(wanted) || !self.view.may_see(&event) {
            return None;
        }
        let document = DocumentMetadata::of(0, (0, 0), &event)?;
        if !filter.admits_event(document.event_kind, event.time, metadata) {
            return None;
        }
        Some(Occurrence {
            line: document.line,
            fingerprint: [document.hash, document.length],
            hit: Hit::of_event(session, metadata, event, |text| Snippet::of_literal(text, wanted)),
        })
    }
}
