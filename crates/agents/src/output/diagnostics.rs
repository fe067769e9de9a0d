//! Records what a reader did not expect: damage, unfamiliar records, missing fields and gaps.

use std::borrow::Cow;

use segue_session::text;

use super::Output;
use crate::json::Fields;

/// How many unfamiliar record types are told apart. A file of noise has no end of them.
const MAX_UNFAMILIAR_TYPES: usize = 32;

impl Output<'_> {
    /// The text of a field that a record cannot be without. If it is missing, the format has changed.
    pub(crate) fn needed<'a>(&mut self, record: &Fields<'a>, name: &str, of: &str) -> Cow<'a, str> {
        self.needs(record, &[name], of);
        record.content(name)
    }

    /// Whether a record has one of these fields, which it cannot be without.
    pub(crate) fn needs(&mut self, record: &Fields<'_>, names: &[&str], of: &str) -> bool {
        let is_there = names.iter().any(|name| record.has(name));
        if !is_there {
            self.lacks(of, names[0]);
        }
        is_there
    }

    /// Counts a record of the kind `of` that lacks a field that it needs.
    pub(crate) fn lacks(&mut self, of: &str, name: &str) {
        self.parsed.diagnostics.lacking += 1;
        self.unfamiliar(&format!("{of} without {name}"));
    }

    /// Records a gap in the history. `what` is a phrase that follows "could not read".
    pub(crate) fn gap(&mut self, what: &str) {
        let gaps = &mut self.parsed.diagnostics.gaps;
        if !gaps.iter().any(|known| known == what) {
            gaps.push(what.to_owned());
        }
    }

    /// Counts the current line as damaged.
    pub(crate) fn damaged(&mut self) {
        let diagnostics = &mut self.parsed.diagnostics;
        diagnostics.damaged_lines += 1;
        diagnostics.first_damaged.get_or_insert(self.parsed.last_line);
    }

    /// Counts a record of a type that the reader does not know.
    pub(crate) fn unfamiliar(&mut self, record_type: &str) {
        let counts = &mut self.parsed.diagnostics.unfamiliar;
        let name = text::clean(text::head(record_type, 200));
        let name = text::head(&name, 60);
        let name = if counts.len() < MAX_UNFAMILIAR_TYPES || counts.contains_key(name) {
            name
        } else {
            "…"
        };
        *counts.entry(name.to_owned()).or_default() += 1;
    }
}
