//! Finds each session's windows that are nearest to a query, by comparing it with all of them.

use foldhash::HashMap;
use rayon::prelude::*;
use segue_session::LineRange;

use super::{QueryVector, Window};
use crate::DocumentMetadata;

/// Some windows in a row from one session, and their vectors end to end.
#[derive(Debug, Default)]
pub struct VectorBlock {
    pub windows: Vec<Window>,
    pub vectors: Vec<u8>,
}

/// A hit by meaning.
#[derive(Clone, Copy, Debug)]
pub struct Near {
    /// The message, and the piece of it, that brings the window near.
    pub document: DocumentMetadata,
    pub offset: u32,
    pub lines: LineRange,
    pub similarity: f32,
}

/// The nearest windows of each session, among the blocks that were scanned so far.
pub struct Nearest<'a> {
    query_vector: &'a QueryVector,
    per_session: usize,
    /// The nearest first, and none overlaps another.
    pub sessions: HashMap<u32, Vec<Near>>,
    /// The sum of the similarities of all windows.
    pub(super) sum: f64,
    pub(super) count: usize,
}

impl VectorBlock {
    pub fn each(&self) -> impl Iterator<Item = (&Window, &[u8])> {
        self.windows
            .iter()
            .zip(self.vectors.chunks((self.vectors.len() / self.windows.len().max(1)).max(1)))
    }
}

impl<'a> Nearest<'a> {
    pub fn new(query_vector: &'a QueryVector, per_session: usize) -> Self {
        Self { query_vector, per_session, sessions: HashMap::default(), sum: 0.0, count: 0 }
    }

    /// Compares the query with these blocks, each of which comes with its session. Returns false if their vectors are not comparable with the query's.
    pub fn scan(
        &mut self,
        vector_blocks: &[(u32, VectorBlock)],
        admits: impl Fn(&DocumentMetadata) -> bool,
    ) -> bool {
        let scores = vector_blocks.par_iter().map(|(_, vector_block)| {
            vector_block.each().map(|(_, vector)| self.query_vector.similarity(vector)).collect()
        });
        let Some(scores) = scores.collect::<Option<Vec<Vec<f32>>>>() else { return false };
        for ((session, vector_block), scores) in vector_blocks.iter().zip(scores) {
            self.choose(*session, vector_block, &scores, &admits);
        }
        true
    }

    fn choose(
        &mut self,
        session: u32,
        vector_block: &VectorBlock,
        scores: &[f32],
        admits: impl Fn(&DocumentMetadata) -> bool,
    ) {
        self.sum += f64::from(scores.iter().sum::<f32>());
        self.count += scores.len();
        let best = self.sessions.entry(session).or_default();
        for (index, (window, &similarity)) in vector_block.windows.iter().zip(scores).enumerate() {
            if best.len() >= self.per_session
                && best.last().is_none_or(|last| last.similarity >= similarity)
            {
                continue;
            }
            // Each of its two pieces is in one other window, and the nearer of those tells which matters.
            let before = index.checked_sub(1).filter(|before| {
                scores.get(index + 1).is_some_and(|after| scores[*before] > *after)
            });
            let own = &vector_block.windows[before.unwrap_or(index)];
            let lines = LineRange { first: window.from, last: window.document.line };
            let near = Near {
                document: DocumentMetadata { session, ..own.document },
                offset: own.offset,
                lines,
                similarity,
            };
            let is_outdone = |other: &Near| other.overlaps(lines) && other.similarity >= similarity;
            if admits(&near.document) && !best.iter().any(is_outdone) {
                best.retain(|other| !other.overlaps(lines));
                best.insert(best.partition_point(|other| other.similarity >= similarity), near);
                best.truncate(self.per_session);
            }
        }
    }
}

impl Near {
    pub fn overlaps(&self, lines: LineRange) -> bool {
        self.lines.first <= lines.last && lines.first <= self.lines.last
    }
}
