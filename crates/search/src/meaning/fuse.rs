//! Orders sessions by the sum of their scores for words and for meaning, each from 0 to 1.

use foldhash::HashMap;

use super::{Near, Nearest};
use crate::{DocumentMetadata, Query, Ranked, Terms};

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
    /// Its session's.
    pub score: f32,
}

impl Scale {
    /// `others` are the similarities of memories. Nothing below the `floor` is near.
    pub fn of(nearest: &Nearest<'_>, others: &[f32], floor: f32) -> Self {
        let best = nearest.sessions.values().filter_map(|near| Some(near.first()?.similarity));
        let high = best.chain(others.iter().copied()).fold(f32::MIN, f32::max);
        let (sum, count) = (
            nearest.total.0 + f64::from(others.iter().sum::<f32>()),
            nearest.total.1 + others.len(),
        );
        Self { low: ((sum / count.max(1) as f64) as f32).min(high - 0.01), high, floor }
    }

    /// `None` if it is no nearer than most.
    pub fn score(&self, similarity: f32) -> Option<f32> {
        (similarity >= self.floor && similarity > self.low)
            .then(|| (similarity - self.low) / (self.high - self.low))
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

/// The best hits, grouped by session, and whether there are more. `ranked` is grouped so too.
pub fn fuse(
    (ranked, query): (Vec<Ranked>, &Query),
    (mut near, scale): (HashMap<u32, Vec<Near>>, &Scale),
    is_embedded: impl Fn(&DocumentMetadata) -> bool,
    limit: usize,
) -> (Vec<Fused>, bool) {
    let mut worded: HashMap<u32, Vec<Ranked>> = HashMap::default();
    ranked.into_iter().for_each(|hit| worded.entry(hit.document.session).or_default().push(hit));
    let mut ids: Vec<u32> = worded.keys().chain(near.keys()).copied().collect();
    ids.sort_unstable();
    ids.dedup();
    let each = |id: u32| {
        let hits = (worded.remove(&id).unwrap_or_default(), near.remove(&id).unwrap_or_default());
        session(hits, (scale, query.names), &is_embedded)
    };
    let mut sessions: Vec<Vec<Fused>> =
        ids.into_iter().map(each).filter(|hits| !hits.is_empty()).collect();
    sessions.sort_by(|a, b| {
        b[0].score.total_cmp(&a[0].score).then(b[0].document().time.cmp(&a[0].document().time))
    });

    let total: usize = sessions.iter().map(Vec::len).sum();
    // While other sessions wait, further hits in the best ones get a quarter of the room.
    let further = (total - sessions.len()).min(limit.saturating_sub(sessions.len()).max(limit / 4));
    sessions.truncate(limit - further);
    let seconds = sessions
        .iter()
        .enumerate()
        .flat_map(|(place, hits)| (1..hits.len()).map(move |nth| (nth, place)));
    let mut seconds: Vec<(usize, usize)> = seconds.collect();
    seconds.sort_unstable_by_key(|(nth, place)| (nth + place, *place));
    let mut counts = vec![1; sessions.len()];
    seconds.into_iter().take(further).for_each(|(_, place)| counts[place] += 1);
    let hits: Vec<Fused> = sessions
        .into_iter()
        .zip(counts)
        .flat_map(|(hits, count)| hits.into_iter().take(count))
        .collect();
    let has_more = total > hits.len();
    (hits, has_more)
}

/// One session's hits, the best first.
fn session(
    (ranked, mut near): (Vec<Ranked>, Vec<Near>),
    (scale, names): (&Scale, Terms),
    is_embedded: impl Fn(&DocumentMetadata) -> bool,
) -> Vec<Fused> {
    near.retain(|near| scale.score(near.similarity).is_some());
    let meant = |near: &Near| scale.score(near.similarity).unwrap_or(0.0);
    let words = ranked.first().map_or(0.0, |first| first.score);
    // What has no vector yet is not held back for that.
    let least = ranked.first().map_or(0.0, |first| match first.as_typed >= AS_TYPED {
        true => 1.0,
        false if is_embedded(&first.document) => 0.0,
        false => words.min(1.0),
    });
    // A model knows an identifier only by its parts, so what has the very one is not outranked for them.
    let named = |terms: Terms| f32::from(terms & names != 0);
    let held = ranked.iter().fold(0, |held, hit| held | hit.terms | hit.in_session);
    let score = words + near.first().map_or(0.0, meant).max(least) + named(held);
    let mut hits: Vec<(f32, Fused)> = Vec::new();
    for (place, ranked) in (1u16..).zip(ranked) {
        let near = near
            .iter()
            .position(|near| near.overlaps(ranked.lines))
            .map(|index| near.remove(index));
        let own = words / f32::from(place)
            + named(ranked.terms)
            + near.as_ref().map_or(0.0, meant).max(if place == 1 { least } else { 0.0 });
        hits.push((own, Fused { ranked: Some(ranked), near, score }));
    }
    hits.extend(
        near.into_iter()
            .map(|near| (meant(&near), Fused { ranked: None, near: Some(near), score })),
    );
    hits.sort_by(|a, b| b.0.total_cmp(&a.0));
    hits.into_iter().map(|(_, hit)| hit).collect()
}
