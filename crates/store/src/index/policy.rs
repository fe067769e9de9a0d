//! Decides when to rearrange the index. Two things must stay small: the number of segments, for a search
//! of everything, and the number that one project's sessions are in.

use super::tables::SegmentRow;

/// How much indexed text a command may index again while its user waits.
pub(super) const QUICK_GATHER_BYTES: u64 = 4 << 20;

/// The same for work that nobody waits for.
pub(super) const MAX_GATHER_BYTES: u64 = 64 << 20;

/// Fewer parts than this are not worth gathering.
const LEAST_GATHERED: usize = 4;

/// So many segments of about one size are merged.
const LEAST_MERGED: usize = 10;

/// Segments are of about one size if the largest is at most this many times the smallest.
const TIER_RATIO: f64 = 1.7;

/// Segments of up to this many documents all count as one size.
const SMALL_DOCUMENTS: u32 = 10_000;

/// A merge has all its segments in memory, so none gives a segment larger than this.
const MAX_DOCUMENTS: u32 = 400_000;

/// Work with a deadline leaves segments of more documents than this for a later merge.
pub(super) const QUICK_MERGE_DOCUMENTS: u32 = 20_000;

/// A segment is rewritten once this share of its documents is dead.
const MAX_DEAD_SHARE: f64 = 0.3;

/// Which of some sessions' parts to index again together with their backlog, as indexes into `parts`.
/// All sizes are in bytes of text.
///
/// These are the smallest parts, as many as fit. None may be more than half of the whole, so text is
/// rewritten only into a part at least twice as large, which happens a logarithmic number of times.
pub(super) fn parts_to_gather(parts: &[u64], backlog: u64, max_bytes: u64) -> Vec<usize> {
    let mut smallest: Vec<usize> = (0..parts.len()).collect();
    smallest.sort_by_key(|index| parts[*index]);
    let mut rewritten = 0;
    let mut gathered = 0;
    for (index, count) in smallest.iter().zip(1..) {
        rewritten += parts[*index];
        if rewritten > max_bytes {
            break;
        }
        if count + usize::from(backlog > 0) >= LEAST_GATHERED
            && 2 * parts[*index] <= rewritten + backlog
        {
            gathered = count;
        }
    }
    smallest.truncate(gathered);
    smallest
}

/// The groups of segments that are each to become one. A group is in order of age, which keeps the
/// sessions that were indexed together next to each other.
pub(super) fn merges(mut segments: Vec<SegmentRow>) -> Vec<Vec<SegmentRow>> {
    let size = |segment: &SegmentRow| f64::from(segment.live_documents.max(SMALL_DOCUMENTS));
    segments.sort_by_key(|segment| std::cmp::Reverse(segment.live_documents));
    let mut merges = Vec::new();
    let mut rest = &mut segments[..];
    while let Some(largest) = rest.first().map(size) {
        let count = rest.partition_point(|segment| size(segment) * TIER_RATIO >= largest);
        let (tier, smaller) = rest.split_at_mut(count);
        rest = smaller;
        tier.sort_by_key(|segment| segment.id);
        if tier.len() >= LEAST_MERGED {
            merges.extend(fill_groups(tier));
        } else {
            merges.extend(tier.iter().map(|segment| vec![segment.clone()]));
        }
    }
    merges.retain(|group| group.len() > 1 || is_wasteful(&group[0]));
    merges
}

fn fill_groups(segments: &[SegmentRow]) -> Vec<Vec<SegmentRow>> {
    let documents = |group: &[SegmentRow]| group.iter().map(|row| row.live_documents).sum::<u32>();
    let mut groups: Vec<Vec<SegmentRow>> = Vec::new();
    for segment in segments.iter().cloned() {
        match groups.last_mut() {
            Some(group) if documents(group) + segment.live_documents <= MAX_DOCUMENTS => {
                group.push(segment);
            }
            _ => groups.push(vec![segment]),
        }
    }
    groups
}

fn is_wasteful(segment: &SegmentRow) -> bool {
    f64::from(segment.dead_documents()) > MAX_DEAD_SHARE * f64::from(segment.documents)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many segments go into each merge, of `count` that are all alike.
    fn merge_sizes(count: i64, documents: u32, live_documents: u32) -> Vec<usize> {
        let segment = |id| SegmentRow {
            id,
            name: String::new(),
            terms_version: 1,
            documents,
            live_documents,
        };
        merges((0..count).map(segment).collect()).iter().map(Vec::len).collect()
    }

    #[test]
    fn no_merge_grows_with_the_index_and_full_segments_are_left_alone() {
        assert!(merge_sizes(9, 30_000, 30_000).is_empty());
        assert_eq!(merge_sizes(10, 30_000, 30_000), [10]);
        assert_eq!(merge_sizes(30, 30_000, 30_000), [13, 13, 4]);
        assert!(merge_sizes(30, 390_000, 390_000).is_empty());
        assert_eq!(merge_sizes(2, 390_000, 200_000), [1, 1]);
    }

    #[test]
    fn a_project_that_grows_in_small_steps_stays_in_few_parts_and_is_seldom_rewritten() {
        const STEP: u64 = 100_000;
        const STEPS: u64 = 500;
        let mut parts: Vec<u64> = Vec::new();
        let mut rewritten = 0;
        for _ in 0..STEPS {
            let mut gathered = parts_to_gather(&parts, STEP, MAX_GATHER_BYTES);
            gathered.sort_unstable();
            let bytes: u64 = gathered.iter().rev().map(|index| parts.remove(*index)).sum();
            parts.push(bytes + STEP);
            rewritten += bytes;
            assert!(parts.len() <= 9, "{parts:?}");
        }
        assert!(rewritten <= 5 * STEP * STEPS, "{rewritten}");
    }
}
