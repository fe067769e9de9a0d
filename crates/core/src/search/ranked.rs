//! Ranked search: by words, by meaning, or by both.

use std::time::Instant;

use segue_search::meaning::{Fused, fuse};
use segue_search::{EventKind, Matcher, Query, Ranked, Scope, Snippet};
use segue_session::text;

use super::meaning::{VectorHits, not_embedded};
use super::members::{Ground, Members};
use super::{Hit, Mode, Search, SearchRequest};
use crate::Result;
use crate::search::keyword::keywords;
use crate::search::meaning::finish_meaning;
use crate::search::meaning::start_meaning;
use segue_history::History;
use segue_history::Titles;
use segue_history::View;

/// Of the time budget, reading transcripts may use this share. The rest is for the index.
const READING_SHARE: f32 = 0.5;

/// Meaning can lift a session from this far down among those that keywords find.
const POOL: usize = 40;

const NO_WORDS: &str =
    "no session has these words, so the hits are only the nearest in meaning, and may be unrelated";

/// With the memories that are near in meaning, each with its score.
pub(super) fn search_ranked(
    history: &History,
    request: &SearchRequest<'_>,
    mode: Mode,
) -> Result<(Search, Vec<(i64, f32)>)> {
    let view = history.view();
    let (start, budget, mut query) =
        (Instant::now(), view.invocation.config.refresh, Query::parse(request.query));
    let pending =
        (mode != Mode::Keyword).then(|| start_meaning(view, request, mode)).transpose()?;
    let ground = request
        .filter
        .admits_sessions()
        .then(|| {
            crate::search::members::ground(
                history,
                request,
                Some(start + budget.mul_f32(READING_SHARE)),
            )
        })
        .transpose()?;
    let members = ground
        .as_ref()
        .map(|ground| crate::search::members::members(view, ground, request))
        .transpose()?;
    let within = ground.as_ref().zip(members.as_ref());
    let mut by_words = |limit| {
        let found = within.map(|(_, members)| {
            keywords(view, members, request, (&mut query, limit), start + budget)
        });
        found.transpose().map(Option::unwrap_or_default)
    };
    let pooled = (mode == Mode::Hybrid && matches!(pending, Some(Ok(_))))
        .then(|| by_words(request.limit.max(POOL)))
        .transpose()?;
    let meaning = match pending {
        Some(Ok(pending)) => Some(finish_meaning(view, pending, members.as_ref(), request)?),
        other => other.and_then(std::result::Result::err).map(Err),
    };

    let mut search = Search::empty(mode);
    let (hits, unsearched, vector_hits) = match meaning {
        Some(Ok((mut vector_hits, scale))) => {
            let (words, near) =
                (pooled.unwrap_or_default(), std::mem::take(&mut vector_hits.sessions));
            let segue_search::Ranking { hits, more } = fuse(
                &query,
                words.ranked,
                near,
                &scale,
                |document| vector_hits.is_embedded(document),
                request.limit,
            );
            // A model's similarity does not tell the nearest text from a related one.
            let is_guess = mode == Mode::Hybrid
                && !hits.is_empty()
                && hits.iter().all(|hit| hit.ranked.is_none());
            if is_guess {
                search.add_note(NO_WORDS);
            }
            if vector_hits.behind > 0 {
                search.add_note(&not_embedded(vector_hits.behind));
            }
            search.more = more || words.more;
            (
                hits,
                words.unsearched + if mode == Mode::Semantic { vector_hits.behind } else { 0 },
                vector_hits,
            )
        }
        other => {
            let words = by_words(request.limit)?;
            let why = other.and_then(std::result::Result::err);
            (search.mode, search.more) = (Mode::Keyword, words.more);
            search.note = why.map(|why| format!("only keywords were used: {why}"));
            let hits = words.ranked.into_iter().map(|ranked| Fused {
                score: ranked.score,
                ranked: Some(ranked),
                near: None,
            });
            (hits.collect(), words.unsearched, VectorHits::default())
        }
    };
    if let Some((ground, members)) = within {
        search.hits = self::hits(view, hits, members, &query)?;
        search.complete =
            ground.unread.transcripts == 0 && !view.lacks_archive()? && unsearched == 0;
    }
    drop(members);
    if let Some(Ground { unread, .. }) = ground {
        search.unread = unread;
    }
    Ok((search, vector_hits.memories))
}

fn hits(view: &View, found: Vec<Fused>, members: &Members<'_>, query: &Query) -> Result<Vec<Hit>> {
    let (mut matcher, mut titles) = (Matcher::new(query), Titles::default());
    let each = |found: Fused| {
        let (document, Fused { ranked, near, score }) = (found.document(), found);
        let (member, stored) = (members.of(&document), members.of(&document).stored);
        let event = view.store_of(stored.id)?.event(&document)?;
        let event =
            segue_session::Redacted::stored(event, stored.source.versions.redaction).into_inner();
        let snippet = |text: &str| match near.filter(|_| ranked.is_none()) {
            Some(near) => Snippet::of_piece(text, near.offset, &mut matcher),
            None => Snippet::of(text, &mut matcher),
        };
        let hit = Hit::new(member.entry, &stored.metadata, event, snippet);
        let reasons = ranked.iter().flat_map(|ranked| reasons(query, ranked));
        let reasons = reasons
            .chain(near.map(|_| {
                if ranked.is_some() { "close in meaning" } else { "by meaning alone" }.into()
            }))
            .chain([event_kind(document.event_kind).into()]);
        let lines = ranked.as_ref().map(|ranked| ranked.lines).or(near.map(|near| near.lines));
        Ok(Hit {
            score: (score * 1000.0).round() / 1000.0,
            similarity: near.map(|near| near.similarity),
            reasons: reasons
                .chain(member.neighbour.map(|other| other.tie.reason.clone()))
                .collect(),
            title: titles.of_stored(view, stored).unwrap_or_else(|| segue_history::NO_TITLE.into()),
            ..hit.placed(
                lines.unwrap_or(segue_session::LineRange::one(document.line)),
                members.liveness(&document),
            )
        })
    };
    found.into_iter().map(each).collect()
}

fn event_kind(event_kind: EventKind) -> &'static str {
    match event_kind {
        EventKind::Human => "the user's own words",
        EventKind::Assistant => "the agent's words",
        _ => "not in the conversation, so it counts for less",
    }
}

fn reasons(query: &Query, ranked: &Ranked) -> Vec<String> {
    const MAX_NAMED: usize = 8;
    // Only words that matched redacted text are named, so none is a secret.
    let list = |words: &[&str]| {
        let named = words.iter().take(MAX_NAMED).map(|word| text::head(word, 60).to_owned());
        named.chain((words.len() > MAX_NAMED).then(|| "…".into())).collect::<Vec<_>>().join(", ")
    };
    let here: Vec<&str> = query.words_in(ranked.terms).collect();
    let other =
        |terms| query.words_in(terms).filter(|word| !here.contains(word)).collect::<Vec<_>>();
    let (dated, elsewhere) = (other(ranked.dated), other(ranked.in_session));
    let words = match query.word_count() {
        _ if ranked.as_typed == 1.0 => "exact phrase".to_owned(),
        1 => format!("matches {}", list(&here)),
        2 if here.len() == 2 => "both words".to_owned(),
        all if all == here.len() => format!("all {all} words"),
        all => format!("{} of {all} words: {}", here.len(), list(&here)),
    };
    let reasons = [
        Some(words),
        (ranked.as_typed > 0.0 && ranked.as_typed < 1.0)
            .then(|| "most of them as typed".to_owned()),
        (!elsewhere.is_empty()).then(|| format!("elsewhere in the session: {}", list(&elsewhere))),
        (!dated.is_empty()).then(|| format!("its date: {}", list(&dated))),
    ];
    reasons.into_iter().flatten().collect()
}
