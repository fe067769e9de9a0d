//! The metadata of a segment's documents, as a file of rows of one width.
//!
//! Opening one of tantivy's columns takes time in proportion to its segment. A row here is found by its
//! offset, so a small project pays nothing for sharing a segment with large ones.

use std::ops::Range;

use segue_search::{DocumentMetadata, EventKind};
use segue_session::Line;
use tantivy::DocId;
use tantivy::directory::OwnedBytes;

/// Six numbers of four bytes, and the event's kind. The session is known from the document's span.
const ROW_BYTES: usize = 25;

pub(super) struct DocumentTable(OwnedBytes);

impl DocumentTable {
    /// `None` unless the file has exactly this many rows.
    pub(super) fn new(file: OwnedBytes, documents: u32) -> Option<Self> {
        if file.len() == documents as usize * ROW_BYTES { Some(Self(file)) } else { None }
    }

    pub(super) fn metadata(&self, document: DocId, session: u32) -> DocumentMetadata {
        let (numbers, kind) = self.rows(&(document..document + 1)).as_chunks::<4>();
        let [event, message, line, length, time, hash] =
            std::array::from_fn(|column| u32::from_le_bytes(numbers[column]));
        let event_kind = *EventKind::ALL.get(usize::from(kind[0])).unwrap_or(&EventKind::Notice);
        DocumentMetadata {
            session,
            event,
            message,
            line: Line(line),
            event_kind,
            length,
            time,
            hash,
        }
    }

    /// These rows as they are in the file.
    pub(super) fn rows(&self, documents: &Range<DocId>) -> &[u8] {
        &self.0[documents.start as usize * ROW_BYTES..documents.end as usize * ROW_BYTES]
    }
}

pub(super) fn push_row(file: &mut Vec<u8>, metadata: &DocumentMetadata) {
    let DocumentMetadata { session: _, event, message, line, event_kind, length, time, hash } =
        *metadata;
    for number in [event, message, line.0, length, time, hash] {
        file.extend(number.to_le_bytes());
    }
    file.push(event_kind as u8);
}
