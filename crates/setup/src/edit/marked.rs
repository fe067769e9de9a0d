//! The lines between a pair of markers.

use std::ops::Range;

use super::{EditError, Result};

/// The two comment lines that enclose segue's part of a text file.
pub(crate) struct Markers {
    begin: &'static str,
    end: &'static str,
}

pub(crate) const MARKDOWN: Markers =
    Markers { begin: "<!-- segue:begin -->", end: "<!-- segue:end -->" };
pub(crate) const HASH: Markers = Markers { begin: "# segue:begin", end: "# segue:end" };

impl Markers {
    /// The text between the markers.
    pub(crate) fn get<'a>(&self, text: &'a str) -> Result<Option<&'a str>> {
        Ok(self.find(text)?.map(|[begin, end]| &text[begin.end..end.start]))
    }

    /// Replaces the text between the markers, or with `None` removes the block.
    /// A new block goes at the end, after an empty line that goes away with it.
    pub(crate) fn set(&self, text: &str, inner: Option<&str>) -> Result<String> {
        let block =
            inner.map(|inner| format!("{}\n{}\n{}\n", self.begin, inner.trim_end(), self.end));
        Ok(match (self.find(text)?, block) {
            (Some([begin, end]), Some(block)) => {
                [&text[..begin.start], &block, &text[end.end..]].concat()
            }
            (Some([begin, end]), None) => {
                let mut before = &text[..begin.start];
                if before.ends_with("\n\n") {
                    before = &before[..before.len() - 1];
                }
                [before, &text[end.end..]].concat()
            }
            (None, Some(block)) if text.is_empty() => block,
            (None, Some(block)) => {
                [text, if text.ends_with('\n') { "\n" } else { "\n\n" }, &block].concat()
            }
            (None, None) => text.to_owned(),
        })
    }

    /// The lines of the two markers. With one missing or repeated, there is no telling whose text is whose.
    fn find(&self, text: &str) -> Result<Option<[Range<usize>; 2]>> {
        let mut found = Vec::new();
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if [self.begin, self.end].contains(&line.trim()) {
                if [self.begin, self.end].get(found.len()) != Some(&line.trim()) {
                    return Err(EditError::syntax(
                        text,
                        start,
                        format!("{} is out of place", line.trim()),
                    ));
                }
                found.push(start..start + line.len());
            }
            start += line.len();
        }
        match &found[..] {
            [begin] => Err(EditError::syntax(
                text,
                begin.start,
                format!("{} is missing after this", self.end),
            )),
            _ => Ok(found.try_into().ok()),
        }
    }
}
