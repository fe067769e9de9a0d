//! The section of a model's notes.

use super::page::Section;
use super::{Writer, quote};
use crate::Note;

const HEADING: &str =
    "## Written by a model (its quotations were checked; the rest is its reading)";

impl Writer<'_> {
    /// Offers the latest `count` notes of each kind, with quotations of up to `limit` bytes.
    pub(super) fn notes(&mut self, count: usize, limit: usize) {
        self.page.set_heading(Section::Notes, HEADING);
        let kinds = self.notes.chunk_by(|a, b| a.kind == b.kind).scan(0, |end, notes| {
            *end += notes.len();
            Some((*end - notes.len()..*end).rev().take(count).enumerate())
        });
        let mut order: Vec<(usize, usize)> = kinds.flatten().collect();
        order.sort_unstable();
        for (_, index) in order {
            let Note { kind, text, reason, line, quote } = &self.notes[index];
            let why = reason
                .as_ref()
                .map(|reason| format!(" Why: {}", quote::name(reason)))
                .unwrap_or_default();
            let item = format!(
                "- {}: {}{why} ({line} {})",
                kind.label(),
                quote::name(text),
                quote::opening(quote, limit)
            );
            self.page.grow((Section::Notes, index as u64, 0), item);
        }
    }
}
