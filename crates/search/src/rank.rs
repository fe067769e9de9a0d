//! Chooses the hits, and checks the likeliest against their text for what terms cannot tell.

use std::cmp::Ordering;

use foldhash::HashMap;
use segue_session::LineRange;

use crate::score::{Passage, passages};
use crate::{Corpus, DocumentMetadata, Match, Query, TermStatistics, Terms};

/// How much of a rank comes from the session as a whole. The rest is from its best passage.
const SESSION_SHARE: f32 = 0.4;

/// What a passage gains by holding the whole query as typed.
const AS_TYPED: f32 = 1.0;

/// How many events with most of the words are read to see if they have them as typed.
const MAX_CHECKED: usize = 24;

/// A session's further hits must score this share of its first.
const FURTHER: f32 = 0.5;

/// A hit by keywords.
#[derive(Debug)]
pub struct Ranked {
    pub document: DocumentMetadata,
    /// Its own line, and a neighbouring message's if that matches too.
    pub lines: LineRange,
    /// The score of its session's best hit: at most 1, and 1 more for holding the query as typed.
    pub score: f32,
    /// The terms in those lines.
    pub terms: Terms,
    /// The terms in its whole session.
    pub in_session: Terms,
    /// The terms that name its date.
    pub dated: Terms,
    /// The share of the query that it holds as typed, or 1 if it holds all that was quoted.
    pub as_typed: f32,
}

/// The best hits of a search, grouped by session.
pub struct Ranking<Hit> {
    pub hits: Vec<Hit>,
    /// There are more than the limit let through.
    pub more: bool,
}

/// The matches with their scores. A match, its passage and its score have the same index.
struct Scored {
    matches: Vec<Match>,
    passages: Vec<Passage>,
    scores: Vec<f32>,
    /// The share of the query that a match holds as typed, for those that were read and do.
    as_typed: HashMap<usize, f32>,
}

/// One session's matches, as indexes.
struct SessionMatches<'a> {
    best: usize,
    all: &'a mut [usize],
}

/// A hit after its session's first.
struct Further {
    /// The session's position in the ranking.
    position: usize,
    index: usize,
}

/// Scores the matches and chooses up to `limit` hits. `text` reads an event.
pub fn rank<E>(
    query: &Query,
    mut matches: Vec<Match>,
    left_out: &TermStatistics,
    corpus: &impl Corpus,
    limit: usize,
    text: impl FnMut(&DocumentMetadata) -> Result<String, E>,
) -> Result<Ranking<Ranked>, E> {
    matches.sort_by_key(|found| (found.document.session, found.document.event));
    let passages = passages(query, &matches, left_out, corpus);
    let scores = passages
        .iter()
        .map(|passage| (1.0 - SESSION_SHARE) * passage.own + SESSION_SHARE * passage.session)
        .collect();
    let mut scored = Scored { matches, passages, scores, as_typed: HashMap::default() };
    let candidates = if query.quoted.is_empty() {
        scored.reward_as_typed(query, text)?;
        (0..scored.matches.len()).collect()
    } else {
        scored.find_quoted(query, limit, text)?;
        scored.as_typed.keys().copied().collect()
    };
    Ok(scored.choose(candidates, limit))
}

impl<Hit> Default for Ranking<Hit> {
    fn default() -> Self {
        Self { hits: Vec::new(), more: false }
    }
}

impl Scored {
    /// The better comes first, and of equals the newer.
    fn order(&self, a: usize, b: usize) -> Ordering {
        let age = |index: usize| {
            let document = &self.matches[index].document;
            (document.time, document.line, index)
        };
        self.scores[b].total_cmp(&self.scores[a]).then_with(|| age(b).cmp(&age(a)))
    }

    /// Reads the matches, the best first, until enough of them turn out to hold what was quoted.
    fn find_quoted<E>(
        &mut self,
        query: &Query,
        limit: usize,
        mut text: impl FnMut(&DocumentMetadata) -> Result<String, E>,
    ) -> Result<(), E> {
        let mut best_first: Vec<usize> = (0..self.matches.len()).collect();
        best_first.sort_by(|a, b| self.order(*a, *b));
        let mut per_session: HashMap<u32, usize> = HashMap::default();
        for index in best_first {
            if per_session.len() > limit {
                break;
            }
            let document = &self.matches[index].document;
            let has_room = per_session.get(&document.session).is_none_or(|count| *count <= limit);
            if has_room && query.is_quoted_in(&text(document)?) {
                *per_session.entry(document.session).or_default() += 1;
                self.as_typed.insert(index, 1.0);
            }
        }
        Ok(())
    }

    /// Reads the matches with the most words, and raises those that have them in a row.
    fn reward_as_typed<E>(
        &mut self,
        query: &Query,
        mut text: impl FnMut(&DocumentMetadata) -> Result<String, E>,
    ) -> Result<(), E> {
        let Some(whole) = &query.whole else { return Ok(()) };
        let word_counts = self.matches.iter().map(|found| query.words_in(found.held[0]).count());
        let mut likely: Vec<(usize, usize)> =
            word_counts.enumerate().filter(|(_, words)| 2 * words > query.word_count()).collect();
        if likely.len() > MAX_CHECKED {
            likely.select_nth_unstable_by(MAX_CHECKED, |(a, a_words), (b, b_words)| {
                b_words.cmp(a_words).then_with(|| self.order(*a, *b))
            });
        }
        for (index, _) in likely.into_iter().take(MAX_CHECKED) {
            if let Some((_, share)) = whole.echo(&text(&self.matches[index].document)?) {
                self.scores[index] += AS_TYPED * share * share;
                self.as_typed.insert(index, share);
            }
        }
        Ok(())
    }

    /// Gives each of the best sessions a hit, and fills what room is left with further ones.
    fn choose(&self, mut candidates: Vec<usize>, limit: usize) -> Ranking<Ranked> {
        let session_of = |index: &usize| self.matches[*index].document.session;
        candidates.sort_by_key(session_of);
        let mut sessions = Vec::new();
        for all in candidates.chunk_by_mut(|a, b| session_of(a) == session_of(b)) {
            if let Some(best) = all.iter().copied().min_by(|a, b| self.order(*a, *b)) {
                sessions.push(SessionMatches { best, all });
            }
        }
        sessions.sort_by(|a, b| self.order(a.best, b.best));
        let has_more_sessions = sessions.len() > limit;
        sessions.truncate(limit);

        let mut further = self.further_hits(&mut sessions, limit);
        let more = has_more_sessions || further.len() + sessions.len() > limit;
        // While other sessions wait, further hits in the best ones get a quarter of the room.
        let outrank_last = sessions.last().map_or(0, |last| {
            further.iter().filter(|hit| self.scores[hit.index] > self.scores[last.best]).count()
        });
        further.truncate((limit - sessions.len()).max(outrank_last.min(limit / 4)));
        sessions.truncate(limit - further.len());

        let mut hits = Vec::new();
        for (position, session) in sessions.iter().enumerate() {
            let score = self.scores[session.best];
            let terms = session.all.iter().fold(0, |all, index| all | self.matches[*index].held[0]);
            hits.push(self.hit(session.best, score, terms));
            let own = further.iter().filter(|hit| hit.position == position);
            hits.extend(own.map(|hit| self.hit(hit.index, score, terms)));
        }
        Ranking { hits, more }
    }

    /// The hits that are nearly as good as their session's first, the best first.
    fn further_hits(&self, sessions: &mut [SessionMatches<'_>], limit: usize) -> Vec<Further> {
        let mut further = Vec::new();
        for (position, session) in sessions.iter_mut().enumerate() {
            session.all.sort_by(|a, b| self.order(*a, *b));
            let least = FURTHER * self.passages[session.best].own;
            for index in self.distinct(session.all).skip(1).take(limit) {
                if self.passages[index].own >= least {
                    further.push(Further { position, index });
                }
            }
        }
        further.sort_by(|a, b| self.order(a.index, b.index));
        further
    }

    /// Those of a session's passages that repeat neither the line nor the text of an earlier one.
    fn distinct(&self, indexes: &[usize]) -> impl Iterator<Item = usize> {
        let mut shown: Vec<&DocumentMetadata> = Vec::new();
        indexes.iter().copied().filter(move |index| {
            let document = &self.matches[*index].document;
            let is_new = shown
                .iter()
                .all(|other| other.line != document.line && other.hash != document.hash);
            if is_new {
                shown.push(document);
                shown.extend(
                    self.passages[*index].beside.map(|beside| &self.matches[beside].document),
                );
            }
            is_new
        })
    }

    fn hit(&self, index: usize, score: f32, in_session: Terms) -> Ranked {
        let passage = &self.passages[index];
        let best = &self.matches[passage.best];
        let beside = &self.matches[passage.beside.unwrap_or(passage.best)];
        let lines = [best.document.line, beside.document.line];
        Ranked {
            document: best.document,
            lines: LineRange { first: lines[0].min(lines[1]), last: lines[0].max(lines[1]) },
            score,
            terms: best.held[0] | beside.held[0],
            in_session,
            dated: passage.dated,
            as_typed: self.as_typed.get(&index).copied().unwrap_or(0.0),
        }
    }
}
