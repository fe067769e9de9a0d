//! Styled text, fitted to a width. Only the terminal's own colours are used, so any theme can show it.

use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line as Row, Span};
use segue_core::Hit;
use segue_handoff::{Piece, pieces};
use textwrap::WordSeparator;
use textwrap::core::{Fragment, break_words};

use crate::render::{hits, sessions};
use crate::table::fit;

/// An agent's name, in its colour.
pub(super) fn agent(name: &str) -> Span<'static> {
    const COLOURS: [Color; 4] = [Color::Red, Color::Green, Color::Magenta, Color::Cyan];
    name.to_owned().fg(COLOURS[sessions::number_of(name) % COLOURS.len()])
}

/// The spans in rows of this width. Rows after the first begin with `indent`.
pub(super) fn wrap(spans: &[Span<'_>], width: usize, indent: &'static str) -> Vec<Row<'static>> {
    let mut rows = Vec::new();
    let mut row = Row::default();
    let mut used = 0;
    let room = width.saturating_sub(indent.len()).max(2);
    for span in spans {
        let text = span.content.replace('\t', "    ");
        for word in break_words(WordSeparator::UnicodeBreakProperties.find_words(&text), room) {
            if used + word.width() as usize > width && used > indent.len() {
                rows.push(std::mem::replace(&mut row, Row::from(indent)));
                used = indent.len();
            }
            used += (word.width() + word.whitespace_width()) as usize;
            row.push_span(Span::styled(format!("{}{}", word.word, word.whitespace), span.style));
        }
    }
    rows.push(row);
    rows
}

/// The spans as one row, cut to this width.
pub(super) fn cut(spans: Vec<Span<'_>>, mut width: usize) -> Row<'static> {
    let mut row = Row::default();
    for span in spans {
        if width == 0 {
            break;
        }
        row.push_span(Span::styled(
            fit(&span.content.replace(['\n', '\t'], " "), width),
            span.style,
        ));
        width = width.saturating_sub(span.width());
    }
    row
}

/// A handoff, without its Markdown.
pub(super) fn document(markdown: &str, width: usize) -> Vec<Row<'static>> {
    let row = |line: &str| {
        if let Some(quoted) = line.strip_prefix("> ") {
            return wrap(&["│ ".dim(), quoted.into()], width, "  ");
        }
        let heading = line.strip_prefix("## ").or(line.strip_prefix("# "));
        let spans = pieces(heading.unwrap_or(line)).into_iter().map(|piece| match piece {
            Piece::Plain(text) if heading.is_some() => text.bold(),
            Piece::Plain(text) => text.into(),
            Piece::Strong(text) => text.bold(),
            Piece::Quoted(text) => format!("“{text}”").into(),
            Piece::Code(text) => text.cyan(),
            Piece::Pointer { text, .. } => text.dim(),
        });
        wrap(&Vec::from_iter(spans), width, if line.starts_with(['-', ' ']) { "  " } else { "" })
    };
    markdown.lines().flat_map(row).collect()
}

/// A hit's snippet, beginning at most `lead` bytes before its first match.
pub(super) fn snippet(hit: &Hit, lead: usize) -> Vec<Span<'static>> {
    let part = |(index, (text, is_match)): (usize, (&str, bool))| {
        let is_cut = index == 0 && text.len() > lead && !hit.highlights.is_empty();
        let text = if is_cut {
            format!("…{}", segue_session::text::tail(text, lead))
        } else {
            text.into()
        };
        Span::styled(
            text.replace('\n', " "),
            if is_match { Style::new().bold().underlined() } else { Style::new() },
        )
    };
    hits::parts(hit).into_iter().enumerate().map(part).collect()
}
