//! Chooses the hits, and checks the likeliest against their text for what terms cannot tell.

use foldhash::HashMap;
use segue_session::LineRange;

use crate::score::{Passage, passages};
use crate::{DocumentMetadata, Match, Query, Scope, TermStatistics, Terms};

/// How much of a rank comes from the session as a whole. The rest is from its best passage.
const SESSION_SHARE: f32 = 0.4;

/// What a passage gains by holding the whole query as typed.
const AS_TYPED: f32 = 1.0;

/// How many events with most of the words are read to see if they have them as typed.
const MAX_CHECKED: usize = 24;

/// A session's further hits must score this share of its first.
const FURTHER: f32 = 0.5;

#[derive(Debug)]
pub struct Ranked {
    pub document: DocumentMetadata,
    /// Its own line, and a neighbouring message's if that matches too.
    pub lines: LineRange,
    /// Its session's, of at most 1, and 1 more for holding the query as typed.
    pub score: f32,
    /// The terms in those lines, in its whole session, and that name its date.
    pub terms: Terms,
    pub in_session: Terms,
    pub dated: Terms,
    /// The share of the query that it holds as typed, or 1 if it holds all that was quoted.
    pub as_typed: f32,
}

/// The best hits, grouped by session, and whether there are more.
pub fn rank<E>(
    query: &Query,
    mut matches: Vec<Match>,
    left_out: &TermStatistics,
    scope: &impl Scope,
    limit: usize,
    mut text: impl FnMut(&DocumentMetadata) -> Result<String, E>,
) -> Result<(Vec<Ranked>, bool), E> {
    matches.sort_by_key(|found| (found.document.session, found.document.event));
    let passages = passages(query, &matches, left_out, scope);
    let mut scores: Vec<f32> = passages
        .iter()
        .map(|passage| (1.0 - SESSION_SHARE) * passage.own + SESSION_SHARE * passage.session)
        .collect();
    // Of equals, the newer comes first.
    let order = |scores: &[f32], a: usize, b: usize| {
        let key =
            |index: usize| (matches[index].document.time, matches[index].document.line, index);
        scores[b].total_cmp(&scores[a]).then_with(|| key(b).cmp(&key(a)))
    };

    let mut exact: HashMap<usize, f32> = HashMap::default();
    let mut candidates: Vec<usize> = (0..matches.len()).collect();
    if !query.quoted.is_empty() {
        candidates.sort_by(|a, b| order(&scores, *a, *b));
        let mut counts: HashMap<u32, usize> = HashMap::default();
        for index in candidates {
            let document = &matches[index].document;
            if counts.len() > limit {
                break;
            }
            if counts.get(&document.session).is_none_or(|count| *count <= limit) {
                let text = text(document)?;
                if query.is_quoted_in(&text) {
                    *counts.entry(document.session).or_default() += 1;
                    exact.insert(index, 1.0);
                }
            }
        }
        candidates = exact.keys().copied().collect();
    } else if let Some(whole) = &query.whole {
        let words = |index: usize| query.words_in(matches[index].held[0]).count();
        let likely = candidates.iter().map(|index| (words(*index), *index));
        let mut likely: Vec<_> =
            likely.filter(|(words, _)| 2 * words > query.word_count()).collect();
        let likelier = |a: &(usize, usize), b: &(usize, usize)| {
            b.0.cmp(&a.0).then_with(|| order(&scores, a.1, b.1))
        };
        if likely.len() > MAX_CHECKED {
            likely.select_nth_unstable_by(MAX_CHECKED, likelier);
        }
        for (_, index) in likely.into_iter().take(MAX_CHECKED) {
            if let Some((_, share)) = whole.echo(&text(&matches[index].document)?) {
                scores[index] += AS_TYPED * share * share;
                exact.insert(index, share);
            }
        }
    }

    candidates.sort_by_key(|index| matches[*index].document.session);
    let sessions = candidates
        .chunk_by_mut(|a, b| matches[*a].document.session == matches[*b].document.session);
    let mut sessions: Vec<(usize, &mut [usize])> = sessions
        .filter_map(|all| Some((all.iter().copied().min_by(|a, b| order(&scores, *a, *b))?, all)))
        .collect();
    sessions.sort_by(|a, b| order(&scores, a.0, b.0));
    let mut has_more = sessions.len() > limit;
    sessions.truncate(limit);

    // While other sessions wait, further hits in the best ones get a quarter of the room.
    let mut further = Vec::new();
    for (place, (first, all)) in sessions.iter_mut().enumerate() {
        all.sort_by(|a, b| order(&scores, *a, *b));
        let others = apart(all, &passages, &matches).skip(1).take(limit);
        let good = others.filter(|index| passages[*index].own >= FURTHER * passages[*first].own);
        further.extend(good.map(|index| (place, index)));
    }
    further.sort_by(|a, b| order(&scores, a.1, b.1));
    let outrank_last = sessions.last().map_or(0, |(last, _)| {
        further.iter().filter(|(_, index)| scores[*index] > scores[*last]).count()
    });
    let room = (limit - sessions.len()).max(outrank_last.min(limit / 4));
    has_more |= further.len() + sessions.len() > limit;
    further.truncate(room);
    sessions.truncate(limit - further.len());

    let mut hits = Vec::new();
    for (place, (first, all)) in sessions.iter().enumerate() {
        let in_session = all.iter().fold(0, |terms, index| terms | matches[*index].held[0]);
        let others = further.iter().filter(|(of, _)| *of == place).map(|(_, index)| index);
        for index in [first].into_iter().chain(others) {
            let Passage { best, beside, dated, .. } = passages[*index];
            let (best, beside) = (&matches[best], &matches[beside.unwrap_or(best)]);
            let (a, b) = (best.document.line, beside.document.line);
            hits.push(Ranked {
                document: best.document,
                lines: LineRange { first: a.min(b), last: a.max(b) },
                score: scores[*first],
                terms: best.held[0] | beside.held[0],
                in_session,
                dated,
                as_typed: exact.get(index).copied().unwrap_or(0.0),
            });
        }
    }
    Ok((hits, has_more))
}

/// Those of a session's passages that repeat neither the line nor the text of an earlier one.
fn apart<'a>(
    indexes: &'a [usize],
    passages: &'a [Passage],
    matches: &'a [Match],
) -> impl Iterator<Item = usize> + 'a {
    let mut shown: Vec<&DocumentMetadata> = Vec::new();
    indexes.iter().copied().filter(move |index| {
        let document = &matches[*index].document;
        let is_new =
            shown.iter().all(|other| other.line != document.line && other.hash != document.hash);
        if is_new {
            shown.push(document);
            shown.extend(passages[*index].beside.map(|beside| &matches[beside].document));
        }
        is_new
    })
}
