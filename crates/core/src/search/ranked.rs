//! Ranked search: by words, by meaning, or by both. Where meaning cannot play its part, words answer alone.

use segue_history::indexing::SearchIndex;
use segue_history::{NO_TITLE, Result, Titles, View};
use segue_search::meaning::{Fused, fuse};
use segue_search::{Corpus, Matcher, Query, Snippet};
use segue_session::LineRange;

use super::archived::{ArchivedSession, ArchivedSessions};
use super::keyword::{self, KeywordHits};
use super::meaning::{NearMemory, QueryEmbedding, VectorHits, not_embedded};
use super::reasons::reasons;
use super::reply::{Hit, Search, rounded};
use super::request::{Mode, SearchRequest};
use crate::embed::{OrWhyNot, WhyNot};

/// Meaning can lift a session from this far down among those that keywords find.
const POOL: usize = 40;

const NO_WORDS: &str =
    "no session has these words, so the hits are only the nearest in meaning, and may be unrelated";

/// One ranked search, of sessions that are archived and indexed as far as there was time.
pub(super) struct RankedSearch<'a> {
    pub(super) view: &'a View,
    pub(super) request: &'a SearchRequest<'a>,
    pub(super) mode: Mode,
    pub(super) sessions: &'a ArchivedSessions<'a>,
    pub(super) index: &'a SearchIndex<'a>,
}

impl RankedSearch<'_> {
    /// Returns the sessions' hits, and the memories that are near in meaning. There is an `embedding`
    /// unless only keywords were asked for.
    pub(super) fn run(
        &self,
        mut query: Query,
        embedding: Option<OrWhyNot<QueryEmbedding>>,
    ) -> Result<(Search, Vec<NearMemory>)> {
        let embedding = match embedding {
            Some(Ok(embedding)) => embedding,
            Some(Err(why)) => return Ok((self.by_keywords(&mut query, Some(why))?, Vec::new())),
            None => return Ok((self.by_keywords(&mut query, None)?, Vec::new())),
        };
        // The words are sought first, while the model is still at work.
        let keyword_hits = if self.mode == Mode::Hybrid {
            self.keyword_hits(&mut query, self.request.limit.max(POOL))?
        } else {
            KeywordHits::default()
        };
        match embedding.search(self.view, self.request, self.sessions)? {
            Ok(mut vector_hits) => {
                let memories = std::mem::take(&mut vector_hits.memories);
                Ok((self.fused(&query, keyword_hits, vector_hits)?, memories))
            }
            Err(why) => Ok((self.by_keywords(&mut query, Some(why))?, Vec::new())),
        }
    }

    fn keyword_hits(&self, query: &mut Query, limit: usize) -> Result<KeywordHits> {
        keyword::search(self.view, self.index, self.sessions, self.request, query, limit)
    }

    /// `why` says why meaning plays no part, if it was meant to.
    fn by_keywords(&self, query: &mut Query, why: Option<WhyNot>) -> Result<Search> {
        let KeywordHits { ranking, unsearched } = self.keyword_hits(query, self.request.limit)?;
        Ok(Search {
            note: why.map(|WhyNot(why)| format!("only keywords were used: {why}")),
            hits: self.hits(query, ranking.hits.into_iter().map(Fused::from))?,
            more: ranking.more,
            complete: unsearched == 0,
            ..Search::empty(Mode::Keyword)
        })
    }

    fn fused(
        &self,
        query: &Query,
        keyword_hits: KeywordHits,
        vector_hits: VectorHits,
    ) -> Result<Search> {
        let KeywordHits { ranking: by_words, unsearched } = keyword_hits;
        let VectorHits { sessions: near, scale, coverage, .. } = vector_hits;
        let is_embedded = |document: &_| coverage.includes(document);
        let ranking = fuse(query, by_words.hits, near, &scale, is_embedded, self.request.limit);

        let mut search = Search::empty(self.mode);
        // A model's similarity does not tell the nearest text from a related one.
        let has_no_words =
            !ranking.hits.is_empty() && ranking.hits.iter().all(|hit| hit.ranked.is_none());
        if self.mode == Mode::Hybrid && has_no_words {
            search.add_note(NO_WORDS);
        }
        if coverage.behind > 0 {
            search.add_note(&not_embedded(coverage.behind));
        }
        search.complete = unsearched == 0 && (self.mode == Mode::Hybrid || coverage.behind == 0);
        search.more = ranking.more || by_words.more;
        search.hits = self.hits(query, ranking.hits)?;
        Ok(search)
    }

    /// Reads the chosen events from the archive, and shows each.
    fn hits(&self, query: &Query, chosen: impl IntoIterator<Item = Fused>) -> Result<Vec<Hit>> {
        let mut matcher = Matcher::new(query);
        let mut titles = Titles::default();
        let mut hits = Vec::new();
        for found in chosen {
            let document = found.document();
            let ArchivedSession { session, stored, neighbour } = *self.sessions.of(&document);
            let event = self.view.store_of(stored.id)?.event(&document)?;
            // That it matches would tell what it says.
            if !self.view.may_see(&event) {
                continue;
            }
            let event = stored.redacted(event);
            let snippet = |text: &str| match (&found.ranked, found.near) {
                (None, Some(near)) => Snippet::of_piece(text, near.offset, &mut matcher),
                _ => Snippet::of(text, &mut matcher),
            };
            let lines = match (&found.ranked, found.near) {
                (Some(ranked), _) => ranked.lines,
                (None, Some(near)) => near.lines,
                (None, None) => LineRange::one(document.line),
            };
            let hit = Hit::of_event(session, &stored.metadata, event, snippet)
                .with_lines(lines)
                .with_liveness(self.sessions.liveness(&document));
            hits.push(Hit {
                score: rounded(found.score),
                similarity: found.near.map(|near| near.similarity),
                reasons: reasons(query, &found, neighbour),
                title: titles.of_stored(self.view, stored).unwrap_or_else(|| NO_TITLE.into()),
                ..hit
            });
        }
        Ok(hits)
    }
}
