//! Finds the secrets in a column whose heading names a credential: in CSV, in Markdown, in what a
//! database prints, and in an SQL `INSERT`.

use std::ops::Range;

use super::labels::{Link, is_secret};
use super::names::Name;
use super::values::{Value, skip_blanks, within, without_gutter};
use super::{Secret, line_at, range_in};

/// What parts two cells. Columns that only line up have two spaces or more between them.
const SEPARATORS: [&str; 6] = ["|", "│", ",", "\t", ";", ALIGNMENT];
const ALIGNMENT: &str = "  ";

/// A longer line is no table's heading.
const MAX_HEADING_BYTES: usize = 400;

/// The search for tables in one text, from its start to its end.
pub(super) struct Tables<'a> {
    text: &'a str,
    /// The end of the last line that was looked at.
    done: usize,
}

impl<'a> Tables<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, done: 0 }
    }

    /// Looks at the rows below a name, if it is in the heading of a table.
    pub(super) fn look_below(&mut self, name: Range<usize>, found: &mut Vec<Secret>) {
        let text = self.text;
        let after = text[name.end..].strip_prefix(['"', '`']).unwrap_or(&text[name.end..]);
        let ends_cell = after.starts_with(ALIGNMENT)
            || skip_blanks(after).starts_with(['|', '│', ',', ';', '\n', '\r', ')'])
            || after.starts_with('\t');
        if name.start < self.done || !ends_cell {
            return;
        }
        let line = line_at(text, name.start);
        self.done = line.end;
        if let Some((heading, rows)) = insertion(&text[line.start..], name.start - line.start) {
            self.search(heading, ",", rows, found);
            return;
        }
        let heading = without_gutter(&text[line.clone()]);
        let is_plain = |c: char| c.is_alphanumeric() || " _-*\"\r|│,\t;".contains(c);
        if heading.len() <= MAX_HEADING_BYTES
            && heading.chars().all(is_plain)
            && let Some(separator) =
                SEPARATORS.into_iter().find(|mark| heading.trim().contains(mark))
        {
            // A row's first cell may be a number, and no gutter.
            let content = if heading.len() < line.len() { without_gutter } else { str::trim_end };
            let rows = text[line.end..].lines().skip(1).map(content);
            self.search(heading, separator, rows.filter(|row| !is_rule(row)), found);
        }
    }

    /// Goes through the rows for as long as they have as many cells as the heading.
    fn search(
        &mut self,
        heading: &str,
        separator: &str,
        rows: impl Iterator<Item = &'a str>,
        found: &mut Vec<Secret>,
    ) {
        let names = Vec::from_iter(cells(heading, separator).map(|cell| Name::parse(cell, "")));
        for row in rows.take_while(|row| cells(row, separator).count() == names.len()) {
            self.done = self.done.max(range_in(self.text, row).end);
            for (name, cell) in names.iter().zip(cells(row, separator)) {
                if let Some(name) = name
                    && let Some(value) = Value::at(cell.trim())
                    && value.after.len() <= 2
                    && is_secret(name, Link::Position, &value)
                {
                    found.push(Secret::in_context(name.kind(), self.text, value.text));
                }
            }
        }
    }
}

fn cells<'a>(line: &'a str, separator: &str) -> impl Iterator<Item = &'a str> {
    line.split(separator).filter(move |cell| separator != ALIGNMENT || !cell.trim().is_empty())
}

/// Whether the line only parts a heading from its rows.
fn is_rule(line: &str) -> bool {
    line.contains(['-', '─']) && !line.contains(char::is_alphanumeric)
}

/// The columns and the rows of `(columns) VALUES (row), (row)`, if this position is among the columns.
fn insertion(text: &str, at: usize) -> Option<(&str, impl Iterator<Item = &str>)> {
    const MAX_ROW_BYTES: usize = 4 << 10;
    let start = text[..at].rfind('(')? + 1;
    let (columns, _) = within(&text[start..], MAX_HEADING_BYTES).split_once(')')?;
    let rest = text[start + columns.len() + 1..].trim_start();
    let (keyword, rows) = rest.split_at_checked("values".len())?;
    if !keyword.eq_ignore_ascii_case("values") {
        return None;
    }
    let mut rest = Some(rows);
    let next_row = move || {
        let inside = rest?.trim_start().strip_prefix('(')?;
        // A call such as `now()` does not end a row.
        let mut depth = 1;
        let length = within(inside, MAX_ROW_BYTES).find(|c| {
            depth += i32::from(c == '(') - i32::from(c == ')');
            depth == 0
        })?;
        rest = inside[length + 1..].strip_prefix(',');
        Some(&inside[..length])
    };
    Some((columns, std::iter::from_fn(next_row)))
}
