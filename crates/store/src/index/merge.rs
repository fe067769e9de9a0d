//! Rewrites segments as one, without their dead documents.

use tantivy::directory::OwnedBytes;
use tantivy::fastfield::AliveBitSet;

use super::files::IndexFiles;
use super::tables::{NewSegment, SegmentRow, Span};
use crate::{Result, Store};

impl Store {
    /// A segment that is outdated or damaged goes back into the backlog instead: a merge would give its
    /// faults a new version and new checksums.
    pub(super) fn merge(&self, files: &IndexFiles, segments: Vec<SegmentRow>) -> Result<()> {
        let mut sources = Vec::new();
        let mut live_sets = Vec::new();
        let mut rows = Vec::new();
        let mut spans = Vec::new();
        let mut documents = 0;
        for segment in segments {
            let own_spans = self.spans_in(&segment)?;
            if own_spans.is_empty() || segment.is_outdated() || !files.is_intact(&segment) {
                self.discard_segment(&segment)?;
                continue;
            }
            let table = files.open_segment(&segment)?.documents;
            live_sets.push(live_set(&segment, &own_spans));
            for span in own_spans {
                rows.extend_from_slice(table.rows(&span.documents));
                let first = documents;
                documents += span.documents.len() as u32;
                spans.push(Span { run: span.run, documents: first..documents });
            }
            sources.push(segment);
        }
        if sources.is_empty() {
            return Ok(());
        }
        let name = files.finish(files.merge(&sources, live_sets)?, &rows)?;
        self.replace_segments(&sources, &NewSegment { name, documents, spans })
    }
}

/// The documents that are in the spans, or `None` if all are, which tantivy merges faster.
fn live_set(segment: &SegmentRow, spans: &[Span]) -> Option<AliveBitSet> {
    let live = || spans.iter().flat_map(|span| span.documents.clone());
    if live().count() == segment.documents as usize {
        return None;
    }
    // tantivy makes one only from its serialised form: the number of bits, and then whole words of them.
    let mut bits = vec![0u8; segment.documents.div_ceil(64) as usize * 8];
    for document in live() {
        bits[document as usize / 8] |= 1 << (document % 8);
    }
    let serialised = [&segment.documents.to_le_bytes()[..], &bits].concat();
    Some(AliveBitSet::open(OwnedBytes::new(serialised)))
}
