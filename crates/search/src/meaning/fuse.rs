//! Orders sessions by the sum of their scores for words and for meaning, each from 0 to 1.

use foldhash::HashMap;

use super::{Near, Nearest};
use crate::{DocumentMetadata, Query, Ranked, Ranking, Terms};

/// A hit that holds this much of the query as typed is not to be outranked for its meaning.
const AS_TYPED: f32 = 0.6;

/// Makes a similarity a score. Models differ in range, so the best is 1 and the mean is 0.
#[derive(Clone, Copy)]
pub struct Scale {
    low: f32,
    high: f32,
    floor: f32,
}

/// One hit, found by its words, its meaning or both.
pub struct Fused {
    pub ranked: Option<Ranked>,
    pub near: Option<Near>,
    /// The score of its session.
    pub score: f32,
}

impl Scale {
    /// The scale of one search. `others` are the similarities of memories. Nothing below the `floor` is near.
    pub fn of(nearest: &Nearest<'_>, others: &[f32], floor: f32) -> Self {
        let best = nearest.sessions.values().filter_map(|near| Some(near.first()?.similarity));
        let high = best.chain(others.iter().copied()).fold(f32::MIN, f32::max);
        let sum = nearest.sum + f64::from(others.iter().sum::<f32>());
        let count = nearest.count + others.len();
        Self { low: ((sum / count.max(1) as f64) as f32).min(high - 0.01), high, floor }
    }

    /// A score from 0 to 1, or `None` if it is no nearer than most.
    pub fn score(&self, similarity: f32) -> Option<f32> {
        if similarity >= self.floor && similarity > self.low {
            Some((similarity - self.low) / (self.high - self.low))
        } else {
            None
        }
    }
}

impl Fused {
    pub fn document(&self) -> DocumentMetadata {
        let document = self
            .ranked
            .as_ref()
            .map(|ranked| ranked.document)
            .or(self.near.map(|near| near.document));
        document.expect("a hit is found in some way")
    }
}

impl From<Ranked> for Fused {
    fn from(ranked: Ranked) -> Self {
        Self { score: ranked.score, ranked: Some(ranked), near: None }
    }
}

/// Chooses up to `limit` hits from those by keywords, and from each session's by meaning.
pub fn fuse(
    query: &Query,
    keyword_hits: Vec<Ranked>,
    mut vector_hits: HashMap<u32, Vec<Near>>,
    scale: &Scale,
    is_embedded: impl Fn(&DocumentMetadata) -> bool,
    limit: usize,
) -> Ranking<Fused> {
    let mut by_session: HashMap<u32, Vec<Ranked>> = HashMap::default();
    for hit in keyword_hits {
        by_session.entry(hit.document.session).or_default().push(hit);
    }
    let mut ids: Vec<u32> = by_session.keys().chain(vector_hits.keys()).copied().collect();
    ids.sort_unstable();
    ids.dedup();
    let mut sessions: Vec<Vec<Fused>> = Vec::new();
    for id in ids {
        let ranked = by_session.remove(&id).unwrap_or_default();
        let near = vector_hits.remove(&id).unwrap_or_default();
        sessions.push(fuse_session(query, ranked, near, scale, &is_embedded));
    }
    sessions.retain(|hits| !hits.is_empty());
    sessions.sort_by(|a, b| {
        b[0].score.total_cmp(&a[0].score).then(b[0].document().time.cmp(&a[0].document().time))
    });
    choose(sessions, limit)
}

/// Gives each of the best sessions a hit, and fills what room is left with further ones.
fn choose(mut sessions: Vec<Vec<Fused>>, limit: usize) -> Ranking<Fused> {
    let total: usize = sessions.iter().map(Vec::len).sum();
    // While other sessions wait, further hits in the best ones get a quarter of the room.
    let room = (total - sessions.len()).min(limit.saturating_sub(sessions.len()).max(limit / 4));
    sessions.truncate(limit - room);
    // A further hit waits behind those that are higher in their session, or in a higher session.
    let mut further: Vec<(usize, usize)> = Vec::new();
    for (position, hits) in sessions.iter().enumerate() {
        further.extend((1..hits.len()).map(|nth| (nth + position, position)));
    }
    further.sort_unstable();
    let mut counts = vec![1; sessions.len()];
    for (_, position) in further.into_iter().take(room) {
        counts[position] += 1;
    }
    let hits: Vec<Fused> = sessions
        .into_iter()
        .zip(counts)
        .flat_map(|(hits, count)| hits.into_iter().take(count))
        .collect();
    Ranking { more: total > hits.len(), hits }
}

/// One session's hits, the best first.
fn fuse_session(
    query: &Query,
    ranked: Vec<Ranked>,
    mut near: Vec<Near>,
    scale: &Scale,
    is_embedded: impl Fn(&DocumentMetadata) -> bool,
) -> Vec<Fused> {
    near.retain(|near| scale.score(near.similarity).is_some());
    let meaning = |near: &Near| scale.score(near.similarity).unwrap_or(0.0);
    let words = ranked.first().map_or(0.0, |first| first.score);
    let least_meaning = match ranked.first() {
        Some(first) if first.as_typed >= AS_TYPED => 1.0,
        // What has no vector yet is not held back for that.
        Some(first) if !is_embedded(&first.document) => words.min(1.0),
        _ => 0.0,
    };
    // A model knows an identifier only by its parts, so what has the very one is not outranked for them.
    let named = |terms: Terms| f32::from(terms & query.names != 0);
    let held = ranked.iter().fold(0, |held, hit| held | hit.terms | hit.in_session);
    let score = words + near.first().map_or(0.0, meaning).max(least_meaning) + named(held);

    let mut hits: Vec<(f32, Fused)> = Vec::new();
    for (position, ranked) in (1u16..).zip(ranked) {
        let overlapping = near.iter().position(|near| near.overlaps(ranked.lines));
        let near = overlapping.map(|index| near.remove(index));
        let least = if position == 1 { least_meaning } else { 0.0 };
        let own = words / f32::from(position)
            + named(ranked.terms)
            + near.as_ref().map_or(0.0, meaning).max(least);
        hits.push((own, Fused { ranked: Some(ranked), near, score }));
    }
    for near in near {
        hits.push((meaning(&near), Fused { ranked: None, near: Some(near), score }));
    }
    hits.sort_by(|a, b| b.0.total_cmp(&a.0));
    hits.into_iter().map(|(_, hit)| hit).collect()
}
