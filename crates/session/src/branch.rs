//! Which lines are on the branch that a session ended on.

use serde::{Deserialize, Serialize};

use crate::{Line, LineRange};

/// Whether an event counts towards what a session did, and why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Liveness {
    Live,
    /// A parent's history, copied into a subagent's transcript.
    Inherited,
    /// The user went back to before it.
    Rewound,
    /// The same words stand at another line, which counts instead.
    Repeated,
    /// Only an earlier version of the transcript had it. Its line may now hold another event, so no
    /// [`Branch`] marks it.
    Superseded,
}

/// The lines that are not live. Where marks overlap, the greater [`Liveness`] holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Branch {
    /// For each of [`MARKED`], sorted ranges that neither overlap nor touch.
    marks: [Vec<LineRange>; 3],
}

const MARKED: [Liveness; 3] = [Liveness::Inherited, Liveness::Rewound, Liveness::Repeated];

impl Branch {
    /// Marks these lines as not live.
    pub fn mark(&mut self, range: LineRange, liveness: Liveness) {
        let Some(index) = MARKED.iter().position(|marked| *marked == liveness) else { return };
        if range.first > range.last {
            return;
        }
        let ranges = &mut self.marks[index];
        let from = ranges.partition_point(|other| other.last.next() < range.first);
        let to = ranges.partition_point(|other| other.first <= range.last.next());
        let merged = ranges[from..to].iter().fold(range, |all, other| LineRange {
            first: all.first.min(other.first),
            last: all.last.max(other.last),
        });
        ranges.splice(from..to, [merged]);
    }

    /// The lines that have been given this mark, in order.
    pub fn marked(&self, liveness: Liveness) -> &[LineRange] {
        match MARKED.iter().position(|marked| *marked == liveness) {
            Some(index) => &self.marks[index],
            None => &[],
        }
    }

    pub fn liveness(&self, line: Line) -> Liveness {
        let covers = |ranges: &[LineRange]| {
            let index = ranges.partition_point(|range| range.last < line);
            ranges.get(index).is_some_and(|range| range.contains(line))
        };
        let marked = MARKED.iter().zip(&self.marks).rev().find(|(_, ranges)| covers(ranges));
        marked.map_or(Liveness::Live, |(liveness, _)| *liveness)
    }

    pub fn is_live(&self, line: Line) -> bool {
        self.liveness(line) == Liveness::Live
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_line_has_the_greatest_liveness_that_it_was_given(
            marks in prop::collection::vec((1..40u32, 1..40u32, 0..3usize), 0..12),
        ) {
            let mut branch = Branch::default();
            for &(first, last, kind) in &marks {
                branch.mark(LineRange { first: Line(first), last: Line(last) }, MARKED[kind]);
            }
            for line in 1..41 {
                let given = marks.iter().filter(|(first, last, _)| (*first..=*last).contains(&line));
                let expected = given.map(|mark| MARKED[mark.2]).max().unwrap_or(Liveness::Live);
                prop_assert_eq!(branch.liveness(Line(line)), expected);
            }
        }
    }
}
