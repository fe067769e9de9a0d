//! The parts of one line of a handoff or a brief, for reading it back and for showing it.

use segue_session::{Line, pattern};

/// One part of a line: plain text, a quotation, code or a pointer.
#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Plain(&'a str),
    Strong(&'a str),
    /// A quotation, without its marks.
    Quoted(&'a str),
    Code(&'a str),
    Pointer {
        text: &'a str,
        /// The session, unless it is the document's own.
        session: Option<&'a str>,
        line: Line,
    },
}

/// Splits a line into its pieces. Nothing inside a quotation is taken for a mark.
pub fn pieces(line: &str) -> Vec<Piece<'_>> {
    let marks = pattern!(
        r"(?:^|[ (])((?:([a-z]+:[A-Za-z0-9_.-]+) )?L([0-9]+))|“|`+|\*\*[A-Za-z][A-Za-z ,.-]*\*\*"
    );
    let mut pieces = Vec::new();
    let mut done = 0;
    let mut at = 0;
    while let Some(found) = marks.captures_at(line, at) {
        let mark = found.get(1).unwrap_or(found.get_match());
        let rest = &line[mark.end()..];
        at = mark.end();
        let mut up_to = |closing: &str| {
            let text = rest.split_once(closing).map_or(rest, |(text, _)| text);
            at = line.len().min(at + text.len() + closing.len());
            text
        };
        let piece = match (found.get(3), mark.as_str()) {
            // A name such as `L2cache.rs` only looks like a pointer.
            (Some(_), _)
                if !rest.starts_with([' ', ':', ';', ',', ')'])
                    && !rest.starts_with(". ")
                    && !matches!(rest, "" | ".") =>
            {
                continue;
            }
            (Some(number), text) => Piece::Pointer {
                text,
                session: found.get(2).map(|session| session.as_str()),
                line: Line(number.as_str().parse().unwrap_or(0)),
            },
            (None, "“") => Piece::Quoted(up_to("”")),
            (None, strong) if strong.starts_with('*') => Piece::Strong(strong.trim_matches('*')),
            (None, fence) => Piece::Code(up_to(fence)),
        };
        pieces.extend([Piece::Plain(&line[done..mark.start()]), piece]);
        done = at;
    }
    pieces.push(Piece::Plain(&line[done..]));
    pieces.retain(|piece| *piece != Piece::Plain(""));
    pieces
}

#[cfg(test)]
mod tests {
    use super::Piece::*;
    use super::*;

    #[test]
    fn quoted_text_holds_no_pointer_and_no_emphasis() {
        assert_eq!(
            pieces("**Stopped.** pi:ab L2 “L3 **x**” `L4` L5cache"),
            [
                Strong("Stopped."),
                Plain(" "),
                Pointer { text: "pi:ab L2", session: Some("pi:ab"), line: Line(2) },
                Plain(" "),
                Quoted("L3 **x**"),
                Plain(" "),
                Code("L4"),
                Plain(" L5cache"),
            ]
        );
    }
}
