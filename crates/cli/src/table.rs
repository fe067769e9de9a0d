//! Columns that line up on screen, whatever the width of their characters.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::terminal::DIM;

/// The cells of one row, each with its style.
pub(crate) type Row = Vec<(Style, String)>;

/// The width below which no column is cut.
const LEAST_WIDTH: usize = 8;

/// The row that names the columns.
pub(crate) fn headings(names: &[&str]) -> Row {
    names.iter().map(|name| (DIM, (*name).to_owned())).collect()
}

/// Writes rows, which must be of one length. In a terminal, they are cut to fit it.
pub(crate) fn write(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let widths = widths(rows, crate::terminal::columns().unwrap_or(usize::MAX));
    for row in rows {
        for (column, ((style, cell), width)) in row.iter().zip(&widths).enumerate() {
            let cell = fit(cell, *width);
            let padding =
                if column + 1 < row.len() { (width + 2).saturating_sub(cell.width()) } else { 0 };
            write!(out, "{style}{cell}{style:#}{:padding$}", "")?;
        }
        writeln!(out)?;
    }
    out.flush()
}

/// The width of each column. The widest give way, and the last counts for half. The first, which
/// names the row, is never cut.
fn widths(rows: &[Row], room: usize) -> Vec<usize> {
    let width = |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0);
    let mut widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let last = widths.len().saturating_sub(1);
    for _ in room..widths.iter().sum::<usize>() + 2 * last {
        let spare = (1..widths.len()).filter(|column| widths[*column] > LEAST_WIDTH);
        let Some(widest) =
            spare.max_by_key(|column| widths[*column] >> usize::from(*column == last))
        else {
            break;
        };
        widths[widest] -= 1;
    }
    widths
}

/// The text cut to a number of columns on screen.
pub(crate) fn fit(text: &str, columns: usize) -> String {
    if text.width() <= columns {
        return text.to_owned();
    }
    let mut used = 0;
    let fitting = text.chars().take_while(|c| {
        used += c.width().unwrap_or(0);
        used < columns
    });
    fitting.chain(['…']).collect()
}
