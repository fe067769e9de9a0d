//! Lines as they are compared: without blank ones, and with each one's indentation beside the last one's.

use crate::indented::indent;
use crate::sequence::{Sequence, combine};

/// A file's non-blank lines, hashed for comparison.
pub(crate) struct Lines {
    /// Each one's line number, counted from 1.
    numbers: Vec<u32>,
    texts: Sequence,
    steps: Sequence,
}

impl Lines {
    pub(crate) fn new<'a>(lines: impl IntoIterator<Item = &'a str>) -> Self {
        let mut all = Self { numbers: Vec::new(), texts: Sequence::new(), steps: Sequence::new() };
        let mut last = 0;
        for (number, line) in (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()) {
            all.numbers.push(number);
            all.texts.push(line.trim().as_bytes());
            all.steps.push(
                &(indent(line) as i64 - std::mem::replace(&mut last, indent(line) as i64))
                    .to_le_bytes(),
            );
        }
        all
    }

    pub(crate) fn len(&self) -> usize {
        self.numbers.len()
    }

    pub(crate) fn hash(&self) -> u64 {
        self.hash_of(0, self.len())
    }

    /// The first and last line of each run of so many lines that has this hash.
    pub(crate) fn runs(&self, hash: u64, count: usize) -> Vec<[u32; 2]> {
        let starts = (0..(self.len() + 1).saturating_sub(count))
            .filter(|start| count > 0 && self.hash_of(*start, count) == hash);
        starts.map(|start| [self.numbers[start], self.numbers[start + count - 1]]).collect()
    }

    fn hash_of(&self, start: usize, count: usize) -> u64 {
        combine([
            self.texts.hash(start..start + count),
            self.steps.hash(start + count.min(1)..start + count),
        ])
    }
}
