//! Columns that line up on screen, whatever the width of their characters.

use std::io::{self, Write};

use anstyle::Style;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

pub(crate) type Row = Vec<(Style, String)>;

/// The rows must be of one length.
pub(crate) fn write(rows: &[Row], out: &mut impl Write) -> io::Result<()> {
    let width = |column: usize| rows.iter().map(|row| row[column].1.width()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..rows.first().map_or(0, |row| row.len() - 1)).map(width).collect();
    for row in rows {
        for (column, (style, cell)) in row.iter().enumerate() {
            let padding = widths.get(column).map_or(0, |width| width + 2 - cell.width());
            write!(out, "{style}{cell}{style:#}{:padding$}", "")?;
        }
        writeln!(out)?;
    }
    out.flush()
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
